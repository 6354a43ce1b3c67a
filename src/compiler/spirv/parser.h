/* The state of one translation, and checked access to the module's instructions and ids.
 *
 * module/ reads the module once, in order: it builds types, constants and variables, and notes where each function and
 * block is. flow/ then walks the entry point as an interpreter would, stepping into calls, and hands each instruction
 * to the file that knows it. That file emits IR and binds the result's id.
 *
 * Whatever is wrong with the module ends in spirv_fail(), which does not return; all memory is the arena's, so nothing
 * is left behind. */
#pragma once
#include "compiler/spirv/spirv.h"
#include <spirv/unified1/spirv.h>

/* What an id is bound to; values.h reads and makes these. */
struct spirv_value {
    const struct spirv_type *type;
    struct ir_value **parts;               /* NULL if there is a `pointer`, or if it is `stored`. */
    const struct spirv_pointer *pointer;   /* For a pointer that is known by more than its parts. */
    const struct spirv_pointer *stored;    /* Where a large aggregate is; see memory/aggregates.h. */
    struct ir_value **factors;             /* Two for each part of a product that may fuse with a sum. */
    const struct spirv_variable *resource; /* The variable that an image came from, or NULL. */
    bool coherent;
    bool owns_storage; /* `stored` is a temporary that was made for this id. */
};

enum spirv_set {
    SPIRV_SET_IGNORED,
    SPIRV_SET_GLSL,
    SPIRV_SET_AMD_BALLOT,
    SPIRV_SET_AMD_GCN,
    SPIRV_SET_AMD_TRINARY,
    SPIRV_SET_AMD_VERTEX_PARAMETER,
    SPIRV_SET_PRINTF,
    SPIRV_SET_DEBUG_INFO,
    SPIRV_SET_DIALECT,
};

/* The operands of OpExtInst start here. */
enum { SPIRV_EXT_OPERANDS = 5 };

enum spirv_id_kind {
    SPIRV_ID_UNSET,
    SPIRV_ID_TYPE,
    SPIRV_ID_CONSTANT,
    SPIRV_ID_VALUE,
    SPIRV_ID_GLOBAL, /* A variable whose pointer is made anew wherever it is used. */
    SPIRV_ID_FUNCTION,
    SPIRV_ID_BLOCK,
    SPIRV_ID_SET,
};

struct spirv_id {
    enum spirv_id_kind kind;
    uint32_t offset; /* Of the instruction that defines it, or zero. */
    struct spirv_decoration *decorations;
    const char *name;                   /* From OpName, or the text of an OpString. */
    const struct ir_function *bound_in; /* For a value that is not global. */
    struct spirv_variable *variable;    /* The one that it is, or points into. */
    /* What the survey finds out about a large aggregate. */
    bool is_large, outlives_write;
    uint32_t writes_before, use_count;
    void *dialect_data;
    union {
        struct spirv_type *type;
        struct spirv_value value;
        struct spirv_function *function;
        struct spirv_block *block;
        enum spirv_set set;
    };
};

struct spirv_instr {
    SpvOp op;
    uint32_t offset, count; /* In words. */
    const uint32_t *words;
};

struct spirv_parser {
    struct util_arena *arena;
    const struct spirv_request *request;
    struct spirv_error *error;
    jmp_buf on_error;

    const uint32_t *words;
    uint32_t word_count, id_bound;
    struct spirv_id **ids;
    struct spirv_instr instr; /* The one being read, which a failure names. */
    uint64_t work;            /* Toward SPIRV_MAX_INLINED_SIZE. */

    /* The module. */
    uint32_t entry_offset; /* Of the chosen OpEntryPoint. */
    UTIL_ARRAY(uint32_t) mode_offsets, global_ids;
    uint32_t workgroup_size_id;
    bool has_large_types;
    uint32_t surveyed_writes;                 /* Instructions so far that may change memory, or end a block. */
    bool may_clip, may_cull, may_size_points; /* By its capabilities. */
    uint32_t fast_math[3];                    /* What floats of 16, 32 and 64 bits allow by default. */

    const struct spirv_dialect *dialect; /* The request's. */
    void *dialect_data;

    /* The shader. */
    struct shader *shader;
    struct ir_builder b;
    UTIL_ARRAY(struct spirv_variable *) outputs;
    struct ir_value *helper, *discarded; /* Variables of a fragment shader. */
    bool may_discard;
    struct ir_value *ray_end; /* An intersection shader's variable: how far its ray still goes. */
    const struct spirv_pointer *hit_attributes;
    UTIL_ARRAY(struct ir_function *) functions; /* Those that are finished, beside the body. */
    uint32_t global_value_count;                /* The body's values below this id were made before the entry point. */
    uint32_t call_count;
    struct ir_value *function_scope;         /* Of the call that is being walked, or NULL. */
    uint32_t private_bytes, temporary_bytes; /* For each invocation, in that call and those around it. */
    uint32_t declared_shared_bytes;
    struct spirv_variable *shared_blocks; /* The memory that all workgroup variables of a Block type share. */

    /* For the checks. */
    const char *file; /* With the line, where the current instruction came from; or NULL. */
    uint32_t line;
    /* For SCORIA_CHECK: variables that say what orders this invocation, and where the workgroup counts its releases. */
    struct {
        struct ir_value *barriers, *subgroup_barriers;
        struct ir_value *has_fenced, *releases_seen, *releases_acquired;
        uint32_t releases_offset_bytes;
    } order;
    bool zeroes_shared;
};

struct spirv_parser *spirv_new_parser(struct util_arena *arena, const struct spirv_request *request,
                                      struct spirv_error *error);
/* Checks the header and the instructions' lengths. */
void spirv_open_module(struct spirv_parser *p);

static inline bool spirv_stage_has(const struct spirv_parser *p, enum shader_trait trait)
{
    return shader_stage_has(p->shader->info.stage, trait);
}

/* Word indices count from the opcode's word. */

PRINTF_LIKE(2) _Noreturn void spirv_fail(struct spirv_parser *p, const char *format, ...);
#define SPIRV_REQUIRE(p, condition, ...) (LIKELY(condition) ? (void)0 : spirv_fail(p, __VA_ARGS__))

/* Counts work that can outgrow the module, so that no module takes long to refuse. */
void spirv_charge(struct spirv_parser *p, uint64_t work);
struct spirv_instr spirv_instr_at(const struct spirv_parser *p, uint32_t offset);
bool spirv_has_result(SpvOp op, bool *has_type);

static inline uint32_t spirv_word(struct spirv_parser *p, uint32_t index)
{
    SPIRV_REQUIRE(p, index < p->instr.count, "an operand is missing");
    return p->instr.words[index];
}

/* The literal string at a word; `next` gets the index of the word after it. */
const char *spirv_string(struct spirv_parser *p, uint32_t index, uint32_t *next);
struct spirv_id *spirv_id(struct spirv_parser *p, uint32_t id);
/* The id in a word, which must be of this kind. */
struct spirv_id *spirv_id_of_kind(struct spirv_parser *p, uint32_t index, enum spirv_id_kind kind);

const char *spirv_capability_name(uint32_t capability);
const char *spirv_built_in_name(uint32_t built_in);
const char *spirv_model_name(uint32_t model);
const char *spirv_mode_name(uint32_t mode);
const char *spirv_storage_name(uint32_t storage);
