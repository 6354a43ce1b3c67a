#include "blob.h"
#include "direct/direct.h"
#include "interp/interp.h"
#include <stdlib.h>

enum { MAX_INSTRS = 8192 };

struct blob {
    struct test *t;
    uint32_t count;
    struct ir_flat_instr instrs[MAX_INSTRS];
    uint32_t sources[MAX_INSTRS][IR_FLAT_MAX_SOURCES];
};

static const union ir_immediate no_immediate;

uint32_t blob_emit(struct blob *blob, enum ir_op op, enum ir_type type, struct ir_shape shape, union ir_immediate imm,
                   uint32_t source_count, const uint32_t *sources)
{
    EXPECT(blob->count < MAX_INSTRS);
    blob->instrs[blob->count] = (struct ir_flat_instr){op, type, (uint16_t)source_count, .shape = shape, .imm = imm};
    for (uint32_t i = 0; i < source_count; i++)
        blob->sources[blob->count][i] = sources[i];
    return blob->count++;
}

struct blob *blob_new(struct test *t)
{
    struct blob *blob = test_alloc(t, sizeof(*blob));
    blob->t = t;
    blob_emit(blob, IR_OP_parameter, IR_U64, IR_UNIFORM, (union ir_immediate){ABI_PARAMETER_ARGUMENTS}, 0, NULL);
    blob_emit(blob, IR_OP_label, IR_VOID, IR_UNIFORM, no_immediate, 0, NULL);
    return blob;
}

uint32_t blob_constant(struct blob *blob, enum ir_type type, uint64_t bits)
{
    return blob_emit(blob, IR_OP_constant, type, IR_UNIFORM, (union ir_immediate){bits}, 0, NULL);
}

uint32_t blob_op(struct blob *blob, enum ir_op op, enum ir_type type, struct ir_shape shape, uint32_t a, uint32_t b)
{
    uint32_t count = op < IR_TABLE_OP_COUNT                   ? ir_op_infos[op].source_count
                     : op == IR_OP_shuffle || op == IR_OP_set ? 2
                                                              : 1;
    return blob_emit(blob, op, type, shape, no_immediate, count, (uint32_t[IR_FLAT_MAX_SOURCES]){a, b});
}

/* Fills the four sources that every access has. */
static union ir_immediate address(struct blob *blob, enum ir_type type, bool per_lane, size_t offset_bytes,
                                  uint32_t *sources)
{
    uint8_t bytes = (uint8_t)ir_type_bytes(type);
    sources[IR_SOURCE_MASK] = blob_constant(blob, IR_BOOL, true);
    sources[IR_SOURCE_BASE] = BLOB_ARGUMENTS;
    sources[IR_SOURCE_LIMIT] = sources[IR_SOURCE_OFFSET] = blob_constant(blob, IR_U32, offset_bytes);
    if (per_lane) {
        struct ir_shape shape = {ABI_LANES, bytes};
        uint32_t lane =
            blob_emit(blob, IR_OP_lane_index, IR_U32, (struct ir_shape){ABI_LANES, 1}, no_immediate, 0, NULL);
        uint32_t step = blob_op(blob, IR_OP_imul, IR_U32, shape, lane, blob_constant(blob, IR_U32, bytes));
        sources[IR_SOURCE_OFFSET] = blob_op(blob, IR_OP_iadd, IR_U32, shape, step, sources[IR_SOURCE_OFFSET]);
    }
    return (union ir_immediate){.access = {bytes, 1}};
}

uint32_t blob_load(struct blob *blob, enum ir_type type, struct ir_shape shape, size_t offset_bytes)
{
    bool uniform = ir_shape_is_uniform(shape);
    uint32_t sources[4];
    union ir_immediate imm = address(blob, type, !uniform, offset_bytes, sources);
    uint32_t value =
        blob_emit(blob, IR_OP_load, type == IR_BOOL ? IR_U32 : type, uniform ? shape : IR_VARYING, imm, 4, sources);
    if (type == IR_BOOL)
        return blob_op(blob, IR_OP_ine, IR_BOOL, shape, value, blob_constant(blob, IR_U32, 0));
    if (uniform || shape.run == 1)
        return value;
    return blob_emit(blob, IR_OP_assume, type, shape, (union ir_immediate){.shape = shape}, 1, &value);
}

void blob_store(struct blob *blob, size_t offset_bytes, uint32_t value)
{
    if (blob->instrs[value].type == IR_BOOL) {
        uint32_t choice[3] = {value, blob_constant(blob, IR_U32, 1)};
        choice[2] = blob_constant(blob, IR_U32, 0);
        value = blob_emit(blob, IR_OP_select, IR_U32, blob->instrs[value].shape, no_immediate, 3, choice);
    }
    uint32_t sources[5] = {[IR_SOURCE_VALUE] = value};
    union ir_immediate imm = address(blob, blob->instrs[value].type, true, offset_bytes, sources);
    blob_emit(blob, IR_OP_store, IR_VOID, IR_VARYING, imm, 5, sources);
}

void blob_set_source(struct blob *blob, uint32_t instr, uint32_t source, uint32_t value)
{
    blob->sources[instr][source] = value;
}

uint32_t blob_next_block(struct blob *blob)
{
    blob_op(blob, IR_OP_jump, IR_VOID, IR_UNIFORM, blob->count + 1, 0);
    return blob_emit(blob, IR_OP_label, IR_VOID, IR_UNIFORM, no_immediate, 0, NULL);
}

static bool comes_first(const struct ir_flat_instr *instr)
{
    return instr->op == IR_OP_constant || instr->op == IR_OP_parameter || instr->op == IR_OP_variable;
}

const struct ir_flat *blob_finish(struct blob *blob)
{
    blob_emit(blob, IR_OP_exit, IR_VOID, IR_UNIFORM, no_immediate, 0, NULL);
    uint32_t *places = test_alloc(blob->t, blob->count * sizeof(*places)), placed = 0;
    for (int first = 1; first >= 0; first--) {
        for (uint32_t i = 0; i < blob->count; i++) {
            if (comes_first(&blob->instrs[i]) == first)
                places[i] = placed++;
        }
    }

    uint32_t instr_bytes = sizeof(blob->instrs[0]) + sizeof(blob->sources[0]);
    uint32_t size_bytes = (uint32_t)util_align(sizeof(struct ir_flat) + (size_t)blob->count * instr_bytes, 64);
    struct ir_flat *flat = test_alloc(blob->t, size_bytes);
    *flat = (struct ir_flat){size_bytes, blob->count, blob->count * IR_FLAT_MAX_SOURCES, size_bytes};
    struct ir_flat_instr *instrs = (struct ir_flat_instr *)(flat + 1);
    uint32_t *sources = (uint32_t *)(instrs + blob->count);
    for (uint32_t i = 0; i < blob->count; i++) {
        instrs[places[i]] = blob->instrs[i];
        instrs[places[i]].first_source = i * IR_FLAT_MAX_SOURCES;
        for (uint32_t source = 0; source < blob->instrs[i].source_count; source++)
            sources[i * IR_FLAT_MAX_SOURCES + source] = places[blob->sources[i][source]];
    }
    return flat;
}

void blob_choose(enum blob_back_end back_end)
{
    if (back_end == BLOB_INTERP_BASELINE)
        setenv("SCORIA_ISA", "baseline", true);
    else if (back_end != BLOB_INTERP && back_end != BLOB_DIRECT && back_end != BLOB_JIT)
        setenv("SCORIA_ISA", "avx2", true);
    bool direct = back_end == BLOB_DIRECT || back_end == BLOB_DIRECT_AVX2;
    if (direct ? !direct_is_available() : back_end >= BLOB_JIT && util_isa() == UTIL_ISA_BASELINE)
        test_skip("the processor cannot run compiled code");
}

struct blob_code {
    struct interp_code *bytecode;
    void *registers, *scratch;
    struct program_mapping machine_code;
};

static void free_code(void *argument)
{
    struct blob_code *code = argument;
    interp_free(code->bytecode);
    program_unmap_code(&code->machine_code);
}

static void compile_directly(struct test *t, const struct ir_flat *flat, struct blob_code *code)
{
    jmp_buf on_failure;
    struct util_arena arena = {.on_failure = &on_failure};
    if (setjmp(on_failure))
        FAIL("no memory to compile");
    struct direct_code made = direct_compile(&arena, flat);
    EXPECT_EQ(program_map_code(made.bytes, made.size_bytes, &code->machine_code), PROGRAM_CODE_OK);
    code->scratch = memset(test_alloc(t, made.scratch_bytes), 0xa5, made.scratch_bytes);
    util_arena_free(&arena);
}

struct blob_code *blob_compile(struct test *t, enum blob_back_end back_end, const struct ir_flat *flat)
{
    struct blob_code *code = test_alloc(t, sizeof(*code));
    test_defer(t, free_code, code);
    if (back_end < BLOB_DIRECT) {
        code->bytecode = interp_translate(flat);
        EXPECT(code->bytecode);
        code->registers = test_alloc(t, interp_register_bytes(code->bytecode));
        return code;
    }
    if (back_end < BLOB_JIT) {
        compile_directly(t, flat, code);
        return code;
    }

    struct gallivm_target target = program_llvm_target();
    target.gathers = back_end == BLOB_JIT_AVX2_GATHERS;
    target.slice_lanes = back_end == BLOB_JIT_4_WIDE ? 4 : back_end == BLOB_JIT_16_WIDE ? 16 : target.slice_lanes;
    struct gallivm_output output;
#ifdef __x86_64__
    if (back_end == BLOB_JIT_16_WIDE) {
        /* Few machines can run code for AVX-512, but all can see that it compiles and links. */
        struct gallivm_target widest = {UTIL_ISA_AVX512, ABI_LANES, .gathers = flat->instr_count % 2};
        EXPECT_MSG(program_llvm_generate(flat, widest, GALLIVM_CODE, NULL, &output) == PROGRAM_CODE_OK, "%s",
                   output.message);
        free(output.bytes);
    }
#endif
    EXPECT_MSG(program_llvm_generate(flat, target, GALLIVM_CODE, NULL, &output) == PROGRAM_CODE_OK, "%s",
               output.message);
    EXPECT_EQ(program_map_code(output.bytes, output.size_bytes, &code->machine_code), PROGRAM_CODE_OK);
    free(output.bytes);
    return code;
}

void blob_run(const struct blob_code *code, void *arguments, struct abi_worker *worker)
{
    if (code->bytecode)
        EXPECT(interp_run(code->bytecode, code->registers, arguments, worker, NULL, ABI_ALL_LANES) > 0);
    else
        code->machine_code.entry(arguments, worker, code->scratch, ABI_ALL_LANES);
}

const struct ir_flat *blob_adder(struct test *t, uint32_t addend)
{
    struct blob *blob = blob_new(t);
    uint32_t words = blob_load(blob, IR_U32, IR_VARYING, 0);
    blob_store(blob, 0, blob_op(blob, IR_OP_iadd, IR_U32, IR_VARYING, words, blob_constant(blob, IR_U32, addend)));
    return blob_finish(blob);
}

void blob_expect_adder(const struct program_mapping *code, uint32_t addend)
{
    uint32_t words[ABI_LANES] = {[ABI_LANES - 1] = 100};
    code->entry(words, NULL, NULL, ABI_ALL_LANES);
    EXPECT_EQ(words[0], addend);
    EXPECT_EQ(words[ABI_LANES - 1], addend + 100);
}
