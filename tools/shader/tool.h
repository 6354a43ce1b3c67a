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
/* A copy without the blanks around it. */
const char *tool_trim(const char *text);
/* A whole number from 0 to `most` that is all of the text, but for blanks. */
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

/* constants.c */
struct spirv_specialization tool_parse_constant(const struct tool_module *module, const char *text);

/* text.c */

/* In any letter case. */
bool tool_has_ending(const char *path, const char *ending);
bool tool_has_text_ending(const char *path);
bool tool_looks_like_text(struct tool_bytes bytes);
/* Finds the numbers in text that a zero byte follows. Returns why it is no list of numbers, or NULL. */
const char *tool_split_numbers(struct tool_bytes text, bool may_have_heading, struct tool_words *words);
/* Stores a word in a field's type, if it is a number that fits. */
bool tool_parse_number(const char *word, struct spirv_field field, uint8_t *bytes);
void tool_print_number(FILE *file, struct spirv_field field, const uint8_t *bytes);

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

bool tool_is_npy(const char *path);
bool tool_starts_as_npy(struct tool_bytes file);
struct tool_value tool_parse_npy(const char *path, struct tool_bytes file);
void tool_write_npy(const char *path, const struct tool_value *value);

/* prints.c: writes a kernel's printf output to stdout, by work-item. Returns false if some of it found no room. */
bool tool_flush_prints(const struct spirv_signature *signature, struct tool_bytes records);

/* The commands. */
void tool_check(const struct tool_options *options);
void tool_dump(const struct tool_options *options);
void tool_run(const struct tool_options *options);
