/* scoria-shader: checks, dumps and runs one entry point of a SPIR-V module, on the driver's compiler and back ends.
 *
 * Whatever goes wrong ends the process, with one line that names the cause and the remedy. Memory lasts until then. */
#pragma once
#include "compiler/spirv/reflect.h"
#include "opencl/opencl.h"
#include <stdio.h>

enum { TOOL_EXIT_FAILURE = 1, TOOL_EXIT_USAGE = 2 };

struct tool_words {
    const char **at;
    uint32_t count;
};

struct tool_options {
    const char *path, *entry, *after;
    struct tool_words arguments, outputs, prints, constants;
    uint32_t global[3], local[3], groups[3]; /* Zero where not given. */
    uint32_t dimensions;
    uint32_t timed_runs;
    bool unchecked;
};

/* support.c */

PRINTF_LIKE(1) _Noreturn void tool_fail(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void tool_fail_usage(const char *format, ...);
/* It fails the process when it runs out of memory. */
struct util_arena *tool_arena(void);
/* Zeroed, and aligned to 64 bytes. */
void *tool_alloc(size_t size_bytes);
PRINTF_LIKE(1) char *tool_format(const char *format, ...);
/* A whole number from 0 to `most` that is all of the text. */
bool tool_parse_count(const char *text, uint64_t most, uint64_t *count);

struct tool_bytes {
    uint8_t *data;
    size_t size;
};

/* A zero byte follows the contents. */
struct tool_bytes tool_read_file(const char *path);
/* The file holds either what it did before, or both parts. */
void tool_replace_file(const char *path, const char *header, size_t header_bytes, struct tool_bytes contents);

/* module.c */

struct tool_module {
    const char *path;
    struct tool_bytes bytes;
    const struct spirv_entry *entries;
    uint32_t entry_count;
};

/* An entry point, and a request for it that is complete but for a kernel's sizes. */
struct tool_program {
    const struct tool_module *module;
    const struct spirv_entry *entry;
    const struct spirv_signature *signature;
    struct spirv_request request;
    struct opencl_options kernel;
    struct lower_binding *bindings; /* By parameter. */
    uint32_t set_bytes[ABI_MAX_SETS];
};

struct tool_module *tool_open_module(const char *path);
const struct spirv_entry *tool_choose_entry(const struct tool_module *module, const char *name);
struct tool_program *tool_prepare(const struct tool_module *module, const struct spirv_entry *entry,
                                  const struct tool_options *options);
struct shader *tool_translate(const struct tool_program *program);
/* As "argument 2 (weights)". */
const char *tool_parameter_name(const struct tool_program *program, uint32_t index);
/* As "buffer of float32 x 4". */
const char *tool_parameter_type(const struct spirv_parameter *parameter);
const char *tool_field_type(struct spirv_field field);

/* values.c and npy.c */

struct tool_value {
    struct tool_bytes bytes; /* Local memory has only a size. */
    /* What a .npy file said; NULL otherwise. */
    const char *shape;
    struct spirv_field element;
};

struct tool_value tool_parse_value(const struct tool_program *program, uint32_t index, const char *text);
void tool_print_value(const struct spirv_parameter *parameter, const struct tool_value *value);
void tool_save_value(const struct spirv_parameter *parameter, const struct tool_value *value, const char *path);
/* Stores a number in a field's type. Returns where it ends in the text, or NULL if there is none that fits. */
const char *tool_parse_number(const char *text, struct spirv_field field, uint8_t *bytes);

bool tool_is_npy(const char *path);
struct tool_value tool_read_npy(const char *path);
void tool_write_npy(const char *path, const struct tool_value *value);

/* prints.c: writes a kernel's printf output to stdout, by work-item. Returns false if some of it found no room. */
bool tool_flush_prints(const struct spirv_signature *signature, struct tool_bytes records);

/* The commands. */
void tool_check(const struct tool_options *options);
void tool_dump(const struct tool_options *options);
void tool_run(const struct tool_options *options);
