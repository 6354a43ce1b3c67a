/* Flat IR written by hand, so that no pass stands between a test and a back end, and every back end to run it on. */
#pragma once
#include "harness/test.h"
#include "program/code/llvm.h"

struct blob;

enum { BLOB_ARGUMENTS = 0 }; /* The first value of every blob. */

struct blob *blob_new(struct test *t);
/* Each returns the value's index. Constants, parameters and variables are moved to the front at the end. */
uint32_t blob_emit(struct blob *blob, enum ir_op op, enum ir_type type, struct ir_shape shape, union ir_immediate imm,
                   uint32_t source_count, const uint32_t *sources);
uint32_t blob_constant(struct blob *blob, enum ir_type type, uint64_t bits);
uint32_t blob_op(struct blob *blob, enum ir_op op, enum ir_type type, struct ir_shape shape, uint32_t a, uint32_t b);
/* The items at this offset in the arguments: one if the shape is uniform, and 16 if not. A BOOL is kept as a U32. */
uint32_t blob_load(struct blob *blob, enum ir_type type, struct ir_shape shape, size_t offset_bytes);
void blob_store(struct blob *blob, size_t offset_bytes, uint32_t value);
/* For a label that comes later. */
void blob_set_source(struct blob *blob, uint32_t instr, uint32_t source, uint32_t value);
/* Jumps to a new block, and returns its label. */
uint32_t blob_next_block(struct blob *blob);
/* Ends the function. */
const struct ir_flat *blob_finish(struct blob *blob);

/* A test body that runs once for the interpreter and the direct back end at each instruction set, and for LLVM's code
 * at each width of a slice. */
#define TEST_EACH_BACK_END(name)                                                                                       \
    static void name(struct test *t, enum blob_back_end back_end);                                                     \
    BLOB_CASE_(name, interpreted, BLOB_INTERP)                                                                         \
    BLOB_CASE_(name, interpreted_avx2, BLOB_INTERP_AVX2)                                                               \
    BLOB_CASE_(name, interpreted_baseline, BLOB_INTERP_BASELINE)                                                       \
    BLOB_CASE_(name, direct, BLOB_DIRECT)                                                                              \
    BLOB_CASE_(name, direct_avx2, BLOB_DIRECT_AVX2)                                                                    \
    BLOB_CASE_(name, compiled, BLOB_JIT)                                                                               \
    BLOB_CASE_(name, compiled_avx2_gathers, BLOB_JIT_AVX2_GATHERS)                                                     \
    BLOB_CASE_(name, compiled_4_wide, BLOB_JIT_4_WIDE)                                                                 \
    BLOB_CASE_(name, compiled_16_wide, BLOB_JIT_16_WIDE)                                                               \
    static void name(struct test *t, enum blob_back_end back_end)
#define BLOB_CASE_(name, suffix, back_end)                                                                             \
    TEST(name##_##suffix)                                                                                              \
    {                                                                                                                  \
        blob_choose(back_end);                                                                                         \
        name(t, back_end);                                                                                             \
    }

enum blob_back_end {
    BLOB_INTERP,
    BLOB_INTERP_AVX2,
    BLOB_INTERP_BASELINE,
    BLOB_DIRECT,
    BLOB_DIRECT_AVX2,
    BLOB_JIT,
    BLOB_JIT_AVX2_GATHERS,
    BLOB_JIT_4_WIDE,
    BLOB_JIT_16_WIDE,
};
void blob_choose(enum blob_back_end back_end);

struct blob_code;
struct blob_code *blob_compile(struct test *t, enum blob_back_end back_end, const struct ir_flat *flat);
void blob_run(const struct blob_code *code, void *arguments, struct abi_worker *worker);

/* Adds `addend` to the first 16 words of its arguments. */
const struct ir_flat *blob_adder(struct test *t, uint32_t addend);
void blob_expect_adder(const struct program_mapping *code, uint32_t addend);
