#include "machine.h"
#include "interp/interp.h"
#include "program/code/llvm.h"
#include <stdlib.h>

struct owned_arena {
    struct util_arena arena;
    jmp_buf never_reached;
};

static void free_arena(void *arena)
{
    util_arena_free(arena);
}

struct ir_builder machine_builder(struct test *t)
{
    struct owned_arena *owned = test_alloc(t, sizeof(*owned));
    owned->arena.on_failure = &owned->never_reached;
    test_defer(t, free_arena, &owned->arena);
    return ir_builder_for(ir_function_new(&owned->arena));
}

struct reference {
    struct test *t;
    uint64_t (*rows)[MACHINE_MAX_LANES]; /* By id. */
    uint64_t *waiting;                   /* By a construct's id: the lanes that have broken out of it. */
    uint64_t arguments;
};

static uint64_t lane_value(const struct reference *r, const struct ir_value *value, uint64_t lane)
{
    if (ir_is_floating(value))
        return ir_is_constant(value) ? value->imm.bits : r->arguments;
    return r->rows[value->id][lane];
}

static uint64_t access_memory(const struct reference *r, const struct ir_value *instr, uint64_t lane)
{
    struct ir_access access = instr->imm.access;
    uint64_t offset = lane_value(r, instr->src[IR_SOURCE_OFFSET], lane), loaded = 0;
    bool outside =
        (access.flags & IR_BOUNDED) && offset + access.bytes > lane_value(r, instr->src[IR_SOURCE_LIMIT], lane);
    if (outside || !lane_value(r, instr->src[IR_SOURCE_MASK], lane))
        return 0;
    void *address = (void *)(uintptr_t)(lane_value(r, instr->src[IR_SOURCE_BASE], lane) + offset);
    if (instr->op == IR_OP_load) {
        memcpy(&loaded, address, access.bytes);
    } else {
        uint64_t stored = lane_value(r, instr->src[IR_SOURCE_VALUE], lane);
        memcpy(address, &stored, access.bytes);
    }
    return loaded;
}

static uint64_t compute(const struct reference *r, const struct ir_value *instr, uint64_t lane, uint64_t mask)
{
    uint64_t sources[3] = {0}, first_lane = lane / ABI_LANES * ABI_LANES, bits = 0;
    for (uint32_t i = 0; i < MIN(instr->source_count, 3); i++)
        sources[i] = lane_value(r, instr->src[i], lane);
    if (instr->op < IR_TABLE_OP_COUNT)
        return ir_evaluate(instr->op, ir_instance_type(instr->op, instr->src), sources);

    switch (instr->op) {
    case IR_OP_variable: return 0;
    case IR_OP_get:
    case IR_OP_assume: return sources[0];
    case IR_OP_lane_index: return lane % ABI_LANES;
    case IR_OP_active: return mask >> lane & 1;
    case IR_OP_shuffle: return lane_value(r, instr->src[0], first_lane + sources[1] % ABI_LANES);
    case IR_OP_lane_bits:
        for (uint64_t i = 0; i < ABI_LANES; i++)
            bits |= lane_value(r, instr->src[0], first_lane + i) << i;
        return bits;
    case IR_OP_load:
    case IR_OP_store: return mask >> lane & 1 ? access_memory(r, instr, lane) : 0;
    default: FAIL("the reference lacks %s", ir_op_infos[instr->op].name);
    }
}

static uint64_t run_scope(struct reference *r, const struct ir_value *first, uint64_t mask);

/* Returns the lanes that reach its end. */
static uint64_t run_construct(struct reference *r, const struct ir_value *opener, uint64_t mask)
{
    if (opener->op == IR_OP_subgroups) {
        for (uint32_t lane = 0; lane < MACHINE_MAX_LANES; lane++)
            r->rows[opener->id][lane] = lane / ABI_LANES;
        run_scope(r, opener->next, (UINT64_C(1) << ABI_LANES * opener->imm.bits) - 1);
        return mask;
    }
    if (opener->op == IR_OP_if) {
        uint64_t taken = 0;
        UTIL_FOR_EACH_BIT(lane, mask) {
            taken |= lane_value(r, opener->src[0], lane) << lane;
        }
        uint64_t arrived = run_scope(r, opener->next, taken);
        return arrived |
               (opener->end->op == IR_OP_else ? run_scope(r, opener->end->next, mask & ~taken) : mask & ~taken);
    }
    r->waiting[opener->id] = 0;
    do
        mask = run_scope(r, opener->next, mask);
    while (mask && opener->op == IR_OP_loop);
    return mask | r->waiting[opener->id];
}

static uint64_t run_scope(struct reference *r, const struct ir_value *first, uint64_t mask)
{
    for (const struct ir_value *instr = first; mask && instr && instr->op != IR_OP_else && instr->op != IR_OP_end;
         instr = ir_next_in_scope(instr)) {
        if (ir_opens_scope(instr)) {
            mask = run_construct(r, instr, mask);
        } else if (instr->op == IR_OP_break) {
            r->waiting[instr->src[0]->id] |= mask;
            mask = 0;
        } else if (instr->op == IR_OP_set) {
            UTIL_FOR_EACH_BIT(lane, mask) {
                r->rows[instr->src[0]->id][lane] = lane_value(r, instr->src[1], lane);
            }
        } else if (instr->op == IR_OP_scratch) {
            uint8_t *memory = test_alloc(r->t, MACHINE_MAX_SUBGROUPS * instr->imm.bits);
            for (uint32_t lane = 0; lane < MACHINE_MAX_LANES; lane++)
                r->rows[instr->id][lane] =
                    (uintptr_t)(memory + (instr->scope ? lane / ABI_LANES * instr->imm.bits : 0));
        } else if (instr->op != IR_OP_barrier) {
            for (uint32_t lane = 0; lane < MACHINE_MAX_LANES; lane++)
                r->rows[instr->id][lane] = compute(r, instr, lane, mask);
        }
    }
    return mask;
}

void machine_run_reference(struct test *t, const struct ir_function *fn, void *arguments)
{
    struct reference r = {t, util_arena_alloc(fn->arena, fn->value_count * sizeof(*r.rows)),
                          UTIL_NEW(fn->arena, uint64_t, fn->value_count), (uintptr_t)arguments};
    run_scope(&r, fn->first, ABI_ALL_LANES);
}

void machine_run_flat(struct test *t, const struct ir_flat *flat, void *arguments)
{
    atomic_uint cancel = 0;
    struct abi_worker worker = {.cancel = &cancel};
    void *scratch = memset(test_alloc(t, flat->scratch_bytes + 1), 0xcd, flat->scratch_bytes);
    if (util_options()->tier == UTIL_TIER_JIT && util_isa() != UTIL_ISA_BASELINE) {
        struct program_mapping code;
        struct gallivm_output output;
        EXPECT_MSG(program_llvm_generate(flat, program_llvm_target(), GALLIVM_CODE, NULL, &output) == PROGRAM_CODE_OK,
                   "%s", output.message);
        EXPECT_EQ(program_map_code(output.bytes, output.size_bytes, &code), PROGRAM_CODE_OK);
        free(output.bytes);
        code.entry(arguments, &worker, scratch, ABI_ALL_LANES);
        program_unmap_code(&code);
    } else {
        struct interp_code *code = interp_translate(flat);
        EXPECT(code);
        void *registers = memset(test_alloc(t, interp_register_bytes(code) + 1), 0xcd, interp_register_bytes(code));
        interp_run(code, registers, arguments, &worker, scratch, ABI_ALL_LANES);
        interp_free(code);
    }
}

uint32_t machine_count(const struct ir_function *fn, enum ir_op op)
{
    uint32_t count = 0;
    IR_FOR_EACH(instr, fn) {
        count += instr->op == op;
    }
    return count;
}

uint32_t machine_count_flat(const struct ir_flat *flat, enum ir_op op)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < flat->instr_count; i++)
        count += ir_flat_instrs(flat)[i].op == op;
    return count;
}
