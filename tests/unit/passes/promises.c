/* What each pass promises to remove or keep. That none changes a result is the random programs' part. */
#include "compiler/passes/steps.h"
#include "machine.h"

static struct ir_value *input(struct ir_builder *b, size_t index)
{
    return ir_load_field(b, IR_U32, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), 4 * index);
}

static void output(struct ir_builder *b, struct ir_value *value)
{
    ir_store_lanes(b, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), 64, value);
}

static const struct ir_flat_instr *stored_value(const struct ir_flat *flat)
{
    const struct ir_flat_instr *instr = &ir_flat_instrs(flat)[flat->instr_count - 1];
    while (instr->op != IR_OP_store)
        instr--;
    return &ir_flat_instrs(flat)[ir_flat_sources(flat, instr)[IR_SOURCE_VALUE]];
}

TEST(variables_and_constant_branches_vanish)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *x = ir_variable_from(&b, ir_u32(&b, 5));
    ir_push_if(&b, ir_ult_imm(&b, ir_get(&b, x), 9));
    ir_set(&b, x, ir_imul_imm(&b, ir_get(&b, x), 3));
    ir_push_else(&b);
    ir_set(&b, x, input(&b, 0));
    ir_pop(&b);
    output(&b, ir_get(&b, x));

    struct ir_function *fn = ir_optimize(b.fn);
    EXPECT_EQ(machine_count(fn, IR_OP_variable) + machine_count(fn, IR_OP_if) + machine_count(fn, IR_OP_load), 0);
    EXPECT(ir_is_bits(fn->last->src[IR_SOURCE_VALUE], 15));
}

TEST(a_loop_that_nothing_needs_goes_but_an_endless_one_stays)
{
    struct ir_builder b = machine_builder(t);
    struct ir_for loop;
    ir_push_for(&b, &loop, ir_u32(&b, 0), input(&b, 0), 1);
    ir_pop_for(&b, &loop);
    EXPECT(!ir_optimize(b.fn)->first);

    ir_push_loop(&b, IR_LOOP_UNBOUNDED);
    ir_pop(&b);
    EXPECT_EQ(machine_count(ir_optimize(b.fn), IR_OP_loop), 1);
}

TEST(a_short_counted_loop_unrolls_to_its_sum)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *sum = ir_variable(&b, IR_U32);
    struct ir_for loop;
    struct ir_value *index = ir_push_for(&b, &loop, ir_u32(&b, 1), ir_u32(&b, 11), 1);
    ir_set(&b, sum, ir_iadd(&b, ir_get(&b, sum), index));
    ir_pop_for(&b, &loop);
    output(&b, ir_get(&b, sum));

    const struct ir_flat *flat = ir_compile(b.fn, IR_EFFORT_FULL);
    EXPECT_EQ(machine_count_flat(flat, IR_OP_branch), 0);
    EXPECT_EQ(stored_value(flat)->imm.bits, 55);
}

TEST(an_invariant_load_leaves_its_loop)
{
    struct ir_builder b = machine_builder(t);
    struct ir_for loop;
    struct ir_value *index = ir_push_for(&b, &loop, ir_u32(&b, 0), input(&b, 0), 1);
    struct ir_value *invariant = ir_imul_imm(&b, input(&b, 1), 3), *variant = ir_ixor(&b, invariant, index);
    output(&b, variant);
    ir_pop_for(&b, &loop);

    ir_hoist_invariants(b.fn);
    EXPECT(!invariant->scope);
    EXPECT(variant->scope == loop.loop);
}

TEST(a_counter_is_uniform_inside_a_divergent_loop_and_varying_after_it)
{
    struct ir_builder b = machine_builder(t);
    struct ir_for loop;
    struct ir_value *index = ir_push_for(&b, &loop, ir_u32(&b, 0), ir_lane_index(&b), 1);
    ir_store(&b, (struct ir_address){.base = ir_parameter(&b, ABI_PARAMETER_ARGUMENTS)}, index);
    ir_pop_for(&b, &loop);
    output(&b, ir_get(&b, loop.counter));

    struct ir_function *fn = ir_optimize(b.fn);
    ir_find_shapes(fn);
    IR_FOR_EACH(instr, fn) {
        if (instr->op == IR_OP_store)
            EXPECT_EQ(ir_shape_is_uniform(instr->src[IR_SOURCE_VALUE]->shape), instr->scope != NULL);
    }
}

TEST(an_address_that_grows_with_the_lane_is_affine)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *first = input(&b, 0);
    output(&b, ir_imul_imm(&b, ir_iadd(&b, first, ir_lane_index(&b)), 12));
    struct ir_shape shape = stored_value(ir_compile(b.fn, IR_EFFORT_QUICK))->shape;
    EXPECT_EQ(shape.run, ABI_LANES);
    EXPECT_EQ(shape.stride, 12);
}

TEST(a_check_goes_only_where_the_offset_cannot_reach_the_limit)
{
    struct ir_builder b = machine_builder(t);
    struct ir_value *offset = ir_imul_imm(&b, ir_iand_imm(&b, input(&b, 0), 15), 4);
    struct ir_address address = {ir_parameter(&b, ABI_PARAMETER_ARGUMENTS), offset, ir_u32(&b, 64)};
    EXPECT(!(ir_load(&b, IR_U32, address)->imm.access.flags & IR_BOUNDED));
    address.limit = ir_u32(&b, 63);
    EXPECT(ir_load(&b, IR_U32, address)->imm.access.flags & IR_BOUNDED);
}
