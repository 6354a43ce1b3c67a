/* The frame through which a caller and a function that stays exchange values, and the globals that go through it. */
#pragma once
#include "compiler/spirv/parser.h"

/* A place in the frame: a value for each lane, or one for all. */
struct spirv_row {
    uint32_t offset_bytes;
    uint8_t type; /* enum ir_type */
    bool is_uniform;
};

/* What a function takes from around it. */
struct spirv_import {
    struct ir_value *global; /* A variable of the body, or the address of its scratch or data. NULL for an input. */
    uint32_t slot, vertex;
    bool is_written;
    struct spirv_row row;
};

struct spirv_frame {
    uint32_t size_bytes;
    UTIL_ARRAY(struct spirv_import) imports;
};

struct spirv_frame spirv_new_frame(void);
struct spirv_row spirv_add_row(struct spirv_frame *frame, enum ir_type type, bool is_uniform);
struct ir_value *spirv_load_row(struct ir_builder *b, struct ir_value *address, struct spirv_row row);
void spirv_store_row(struct ir_builder *b, struct ir_value *address, struct spirv_row row, struct ir_value *value);

/* A copy of a draft that stands alone: it finds in the frame whatever the draft used of the body's, and leaves there
 * what it changed. Returns NULL if the draft does what only a body can. */
struct ir_function *spirv_close_function(struct spirv_parser *p, const struct ir_function *draft,
                                         struct spirv_frame *frame);

/* The caller's side, before and after the call. */
void spirv_store_imports(struct ir_builder *b, struct ir_value *address, const struct spirv_frame *frame);
void spirv_load_exports(struct ir_builder *b, struct ir_value *address, const struct spirv_frame *frame);
