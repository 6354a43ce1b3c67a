/* The forms of a value, and the ways from one to another; see value.h. */
#include "direct/select/vector.h"

struct direct_value *direct_new_value(struct direct_selector *s, enum ir_type type, struct ir_shape shape)
{
    struct direct_value *value = util_arena_take(s->list->arena, sizeof(*value), sizeof(uint64_t));
    *value = (struct direct_value){(uint8_t)type, .shape = shape};
    return value;
}

/* What each lane of a vector has beyond the start of its run. */
static direct_reg ramp(struct direct_selector *s, const struct direct_value *value, uint32_t vector)
{
    uint8_t bytes[DIRECT_MAX_VECTOR_BYTES];
    uint32_t lanes = direct_vector_lanes(s, value->type), size_bytes = ir_type_bytes(value->type);
    for (uint32_t i = 0; i < lanes; i++) {
        int64_t distance = (int64_t)value->shape.stride * ((vector * lanes + i) & (value->shape.run - 1));
        memcpy(bytes + i * size_bytes, &distance, size_bytes);
    }
    return direct_vector_constant(s->list, bytes);
}

static void spread(struct direct_selector *s, struct direct_value *value)
{
    if (value->type == IR_BOOL && s->avx512) {
        value->vectors[0] = direct_op(s->list, X86_kmov_bits, 4, value->starts[0], 0, 0);
        return;
    }
    direct_reg runs[SOA_MAX_STARTS] = {0};
    for (uint32_t run = 0; run < soa_run_count(value->shape); run++)
        runs[run] = direct_broadcast(s, value->type, value->starts[run]);
    enum x86_mnemonic add = value->type == IR_U64 ? X86_vpaddq : X86_vpaddd;
    DIRECT_FOR_EACH_VECTOR(s, value, i) {
        direct_reg starts = direct_merge_runs(s, value->type, value->shape.run, runs, i);
        value->vectors[i] = value->shape.stride ? direct_vector_op(s, add, starts, ramp(s, value, i), 0) : starts;
    }
}

const struct direct_value *direct_finish(struct direct_selector *s, struct direct_value *value)
{
    if (!value->vectors[0])
        spread(s, value);
    for (uint32_t i = 1; direct_is_uniform(value) && i < DIRECT_MAX_VECTORS; i++)
        value->vectors[i] = value->vectors[0];
    if (value->starts[0] || !direct_has_starts(value->type, value->shape))
        return value;

    if (value->type == IR_BOOL) {
        direct_take_test(s, value, direct_vote(s, value, SOA_ANY_LANE));
        return value;
    }
    for (uint32_t run = soa_run_count(value->shape); run--;)
        value->starts[run] = direct_lane(s, value, run * value->shape.run);
    return value;
}

const struct direct_value *direct_constant(struct direct_selector *s, enum ir_type type, uint64_t bits)
{
    struct direct_value *value = direct_new_value(s, type, IR_UNIFORM);
    bool wide = ir_type_bytes(type) == 8;
    value->is_constant = true;
    value->bits = type == IR_BOOL ? bits != 0 : wide ? bits : (uint32_t)bits;
    bits = type == IR_BOOL && bits ? UINT32_MAX : value->bits;
    if (!ir_type_is_float(type))
        value->starts[0] = direct_number(s->list, DIRECT_GENERAL, bits);
    value->vectors[0] = type == IR_BOOL && s->avx512 ? direct_number(s->list, DIRECT_MASK, bits)
                                                     : direct_splat(s, wide ? bits : bits << 32 | bits);
    return direct_finish(s, value);
}

const struct direct_value *direct_lane_constants(struct direct_selector *s, const uint32_t lanes[ABI_LANES])
{
    struct direct_value *value = direct_new_value(s, IR_U32, IR_VARYING);
    for (uint32_t i = 0; i < direct_vector_count(s, IR_U32); i++)
        value->vectors[i] = direct_vector_constant(s->list, lanes + (size_t)i * direct_vector_lanes(s, IR_U32));
    return value;
}

const struct direct_value *direct_uniform(struct direct_selector *s, enum ir_type type, direct_reg start)
{
    struct direct_value *value = direct_new_value(s, type, IR_UNIFORM);
    value->starts[0] = start;
    return direct_finish(s, value);
}

const struct direct_value *direct_view(struct direct_selector *s, const struct direct_value *value, enum ir_type type,
                                       struct ir_shape shape)
{
    if (type == value->type && shape.run == value->shape.run && shape.stride == value->shape.stride)
        return value;
    struct direct_value *view = direct_new_value(s, type, shape);
    memcpy(view->vectors, value->vectors, sizeof(view->vectors));
    for (uint32_t run = 0; value->starts[0] && direct_has_starts(type, shape) && run < soa_run_count(shape); run++)
        view->starts[run] = direct_lane(s, value, run * shape.run);
    return direct_finish(s, view);
}

const struct direct_value *direct_spread_anew(struct direct_selector *s, const struct direct_value *value)
{
    if (value->is_constant || !value->starts[0])
        return value;
    struct direct_value *copy = direct_new_value(s, value->type, value->shape);
    memcpy(copy->starts, value->starts, sizeof(copy->starts));
    return direct_finish(s, copy);
}

struct direct_address direct_lane_at_home(const struct direct_selector *s, const struct direct_value *value,
                                          uint32_t lane)
{
    uint32_t offset_bytes = lane * ir_type_bytes(value->type);
    return (struct direct_address){value->vectors[offset_bytes >> (s->avx512 ? 6 : 5)],
                                   .displacement = (int32_t)(offset_bytes & (s->vector_bytes - 1)), .at_home = true};
}

direct_reg direct_lane(struct direct_selector *s, const struct direct_value *value, uint32_t lane)
{
    uint32_t size_bytes = ir_type_bytes(value->type);
    if (value->starts[0]) {
        direct_reg start = value->starts[lane >> util_log2(value->shape.run)];
        int64_t distance = (int64_t)value->shape.stride * (lane & (value->shape.run - 1));
        if (!distance)
            return start;
        return direct_op(s->list, X86_add, size_bytes, start,
                         direct_number(s->list, DIRECT_GENERAL, (uint64_t)distance), 0);
    }
    struct direct_address address = direct_lane_at_home(s, value, direct_is_uniform(value) ? 0 : lane);
    if (address.displacement)
        return direct_memory_op(s->list, X86_mov, size_bytes, 0, address, 0);
    return direct_op(s->list, size_bytes == 8 ? X86_vmovq_to : X86_vmovd_to, DIRECT_QUAD_BYTES, address.base, 0, 0);
}

void direct_to_row(struct direct_selector *s, uint32_t row, const struct direct_value *value)
{
    for (uint32_t i = 0; i < direct_vector_count(s, value->type); i++)
        direct_memory_op(s->list, X86_vmovups_to, s->vector_bytes, value->vectors[i],
                         direct_row(row, i * s->vector_bytes), 0);
}

const struct direct_value *direct_from_row(struct direct_selector *s, uint32_t row, enum ir_type type)
{
    struct direct_value *value = direct_new_value(s, type, IR_VARYING);
    DIRECT_FOR_EACH_VECTOR(s, value, i)
        value->vectors[i] =
            direct_memory_op(s->list, X86_vmovups, s->vector_bytes, 0, direct_row(row, i * s->vector_bytes), 0);
    return value;
}

struct direct_address direct_in_row(uint32_t row, enum ir_type type, direct_reg lane)
{
    struct direct_address address = direct_row(row, 0);
    address.index = lane;
    address.scale = (uint8_t)ir_type_bytes(type);
    return address;
}

struct direct_test direct_compare(direct_reg a, enum x86_condition condition, direct_reg b, uint32_t size_bytes)
{
    return (struct direct_test){X86_cmp, (uint8_t)size_bytes, (uint8_t)condition, a, b};
}

struct direct_test direct_compare_with(direct_reg a, enum x86_condition condition, int32_t imm, uint32_t size_bytes)
{
    return (struct direct_test){X86_cmp_imm, (uint8_t)size_bytes, (uint8_t)condition, a, .imm = imm};
}

struct direct_test direct_vote(struct direct_selector *s, const struct direct_value *mask, enum soa_vote vote)
{
    bool all = vote == SOA_ALL_LANES;
    if (mask->starts[0])
        return mask->test.condition ? mask->test : direct_compare_with(mask->starts[0], X86_NOT_EQUAL, 0, 4);
    if (mask->lane_bits)
        return direct_compare_with(mask->lane_bits, all ? X86_EQUAL : X86_NOT_EQUAL, all ? ABI_ALL_LANES : 0, 4);
    uint8_t condition = all ? X86_BELOW : X86_NOT_EQUAL;
    direct_reg folded = mask->vectors[0];
    if (s->avx512)
        return (struct direct_test){X86_kortest, 4, condition, folded, folded};
    if (folded != mask->vectors[1])
        folded = direct_vector_op(s, all ? X86_vpand : X86_vpor, folded, mask->vectors[1], 0);
    return (struct direct_test){X86_vtestps, 32, condition, folded, all ? direct_splat(s, UINT64_MAX) : folded};
}

struct direct_test direct_negated(struct direct_test test)
{
    test.condition ^= 1;
    return test;
}

static void set_flags(struct direct_selector *s, struct direct_test test)
{
    direct_op(s->list, test.mnemonic, test.size_bytes, test.a, test.b, test.imm);
}

void direct_branch_if(struct direct_selector *s, struct direct_test test, uint32_t label)
{
    set_flags(s, test);
    direct_branch(s->list, test.condition, label);
}

direct_reg direct_choose(struct direct_selector *s, struct direct_test test, direct_reg if_so, direct_reg if_not)
{
    set_flags(s, test);
    struct direct_instr move = direct_instr(X86_cmov, 8, if_so, if_not);
    move.condition = test.condition ^ 1;
    return direct_emit(s->list, move);
}

void direct_take_test(struct direct_selector *s, struct direct_value *value, struct direct_test test)
{
    value->test = test;
    value->starts[0] = direct_choose(s, test, direct_number(s->list, DIRECT_GENERAL, UINT32_MAX),
                                     direct_number(s->list, DIRECT_GENERAL, 0));
}

direct_reg direct_lane_bits(struct direct_selector *s, const struct direct_value *mask)
{
    struct direct_list *list = s->list;
    if (mask->lane_bits)
        return mask->lane_bits;
    if (mask->starts[0])
        return direct_op(list, X86_and_imm, 4, mask->starts[0], 0, ABI_ALL_LANES);
    if (s->avx512)
        return direct_op(list, X86_kmov_to_bits, 4, mask->vectors[0], 0, 0);
    direct_reg low = direct_vector_op(s, X86_vmovmskps, mask->vectors[0], 0, 0);
    direct_reg high = direct_vector_op(s, X86_vmovmskps, mask->vectors[1], 0, 0);
    return direct_op(list, X86_or, 4, direct_op(list, X86_shl_imm, 4, high, 0, ABI_LANES / 2), low, 0);
}
