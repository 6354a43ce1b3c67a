/* Subgroup instructions. A subgroup is the 16 lanes, so a ballot is the low half of its first word. */
#include "compiler/lower/numbers/subgroup.h"
#include "compiler/spirv/numbers/numbers.h"

enum { LAST_LANE = ABI_LANES - 1, QUAD_LANES = 4 };

/* Moves every part of an operand across lanes: from `lane`, or without one from (own lane & keep) ^ flip. */
static void emit_move(struct spirv_parser *p, uint32_t index, struct ir_value *lane, uint32_t keep, uint32_t flip)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = spirv_result_type(p);
    spirv_result_scalar(p);
    struct ir_value **from = spirv_parts(p, index, type);
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++) {
        const bool is_bool = from[i]->type == IR_BOOL;
        struct ir_value *part = is_bool ? spirv_as_integer(b, from[i]) : from[i];
        part = lane ? ir_shuffle(b, part, lane) : ir_swizzle_bits(b, part, keep, flip);
        parts[i] = is_bool ? ir_ine_imm(b, part, 0) : part;
    }
    spirv_define(p, parts, type->part_count);
}

static void emit_shuffle(struct spirv_parser *p, uint32_t index, struct ir_value *lane)
{
    emit_move(p, index, lane, 0, 0);
}

static struct ir_value *first_active_lane(struct ir_builder *b)
{
    return ir_ctz(b, ir_ballot(b, ir_bool(b, true)));
}

/* From the lane whose index is (own lane & keep) ^ the operand. */
static void emit_flip(struct spirv_parser *p, uint32_t keep, struct ir_value *flip)
{
    struct ir_builder *b = &p->b;
    if (ir_is_constant(flip))
        emit_move(p, 4, NULL, keep, flip->imm.bits & LAST_LANE);
    else
        emit_shuffle(p, 4, ir_ixor(b, ir_iand_imm(b, ir_lane_index(b), keep), flip));
}

static void emit_relative(struct spirv_parser *p, enum ir_op op, uint32_t cluster)
{
    struct ir_builder *b = &p->b;
    struct ir_value *delta = spirv_read_word(p, 5, SPIRV_AS_UNSIGNED);
    struct ir_value *own = ir_lane_index(b);
    struct ir_value *within = ir_iand_imm(b, ir_alu(b, op, own, delta, NULL), cluster - 1);
    emit_shuffle(p, 4, cluster == ABI_LANES ? within : ir_ior(b, within, ir_iand_imm(b, own, ABI_LANES - cluster)));
}

static uint32_t read_cluster(struct spirv_parser *p, uint32_t index)
{
    const uint32_t size = index < p->instr.count ? spirv_read_constant(p, index) : ABI_LANES;
    SPIRV_REQUIRE(p, util_is_power_of_two(size), "a cluster's size is not a power of two");
    return MIN(size, ABI_LANES);
}

static enum spirv_class class_of(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_type *scalar = spirv_any_operand(p, index).type->scalar;
    return scalar && scalar->kind == SPIRV_FLOAT  ? SPIRV_AS_FLOAT
           : scalar && scalar->kind == SPIRV_BOOL ? SPIRV_AS_BOOL
                                                  : SPIRV_AS_UNSIGNED;
}

static void emit_all_equal(struct spirv_parser *p, uint32_t index)
{
    struct ir_builder *b = &p->b;
    const enum spirv_class class = class_of(p, index);
    const struct spirv_numbers x = spirv_read(p, index, class);
    struct ir_value *equal = ir_bool(b, true);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *own = class == SPIRV_AS_BOOL ? spirv_as_integer(b, x.at[i]) : x.at[i];
        struct ir_value *first = ir_read_first(b, own);
        equal = ir_iand(b, equal, class == SPIRV_AS_FLOAT ? ir_feq(b, own, first) : ir_ieq(b, own, first));
    }
    spirv_write_scalar(p, ir_all(b, equal));
}

static void emit_ballot(struct spirv_parser *p, uint32_t index)
{
    struct ir_builder *b = &p->b;
    struct ir_value *bits = ir_ballot(b, spirv_read_condition(p, index));
    spirv_write(p, &(struct spirv_numbers){.count = 4, .at = {bits, ir_u32(b, 0), ir_u32(b, 0), ir_u32(b, 0)}});
}

static struct ir_value *read_ballot(struct spirv_parser *p, uint32_t index)
{
    return ir_iand_imm(&p->b, spirv_read_sized(p, index, SPIRV_AS_UNSIGNED, 4, 32).at[0], ABI_ALL_LANES);
}

static void write_count(struct spirv_parser *p, struct ir_value *count)
{
    spirv_write_scalar(p, spirv_resize(&p->b, count, spirv_result_scalar(p)->bits, true));
}

static void emit_bit_test(struct spirv_parser *p, struct ir_value *lane)
{
    struct ir_builder *b = &p->b;
    spirv_write_scalar(p, ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, read_ballot(p, 4), lane), 1), 0));
}

static void emit_bit_count(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *bits = read_ballot(p, 5);
    const uint32_t operation = spirv_word(p, 4);
    if (operation != SpvGroupOperationReduce) {
        struct ir_value *end = ir_u32(b, operation == SpvGroupOperationInclusiveScan ? 2 : 1);
        bits = ir_iand(b, bits, ir_isub_imm(b, ir_ishl(b, end, ir_lane_index(b)), 1));
    }
    write_count(p, ir_popcount(b, bits));
}

static void emit_reduction(struct spirv_parser *p, enum ir_op op, enum spirv_class class)
{
    struct ir_builder *b = &p->b;
    const uint32_t operation = spirv_word(p, 4);
    SPIRV_REQUIRE(p, spirv_read_constant(p, 3) == SpvScopeSubgroup, "its scope is not the subgroup");
    SPIRV_REQUIRE(p, operation <= SpvGroupOperationClusteredReduce, "group operation %u is not supported", operation);
    struct spirv_numbers x = spirv_read(p, 5, class);
    for (uint32_t i = 0; i < x.count; i++) {
        struct ir_value *value = class == SPIRV_AS_BOOL ? spirv_as_integer(b, x.at[i]) : x.at[i];
        if (operation == SpvGroupOperationInclusiveScan || operation == SpvGroupOperationExclusiveScan)
            value = lower_subgroup_scan(b, op, value, x.bits, operation == SpvGroupOperationInclusiveScan);
        else
            value = lower_subgroup_reduce(b, op, value, x.bits, read_cluster(p, 6));
        x.at[i] = class == SPIRV_AS_BOOL ? ir_ine_imm(b, value, 0) : value;
    }
    spirv_write(p, &x);
}

static bool emit_arithmetic(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpGroupIAdd:
    case SpvOpGroupIAddNonUniformAMD:
    case SpvOpGroupNonUniformIAdd: emit_reduction(p, IR_OP_iadd, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupNonUniformIMul: emit_reduction(p, IR_OP_imul, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupSMin:
    case SpvOpGroupSMinNonUniformAMD:
    case SpvOpGroupNonUniformSMin: emit_reduction(p, IR_OP_imin, SPIRV_AS_SIGNED); break;
    case SpvOpGroupSMax:
    case SpvOpGroupSMaxNonUniformAMD:
    case SpvOpGroupNonUniformSMax: emit_reduction(p, IR_OP_imax, SPIRV_AS_SIGNED); break;
    case SpvOpGroupUMin:
    case SpvOpGroupUMinNonUniformAMD:
    case SpvOpGroupNonUniformUMin: emit_reduction(p, IR_OP_umin, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupUMax:
    case SpvOpGroupUMaxNonUniformAMD:
    case SpvOpGroupNonUniformUMax: emit_reduction(p, IR_OP_umax, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupFAdd:
    case SpvOpGroupFAddNonUniformAMD:
    case SpvOpGroupNonUniformFAdd: emit_reduction(p, IR_OP_fadd, SPIRV_AS_FLOAT); break;
    case SpvOpGroupNonUniformFMul: emit_reduction(p, IR_OP_fmul, SPIRV_AS_FLOAT); break;
    case SpvOpGroupFMin:
    case SpvOpGroupFMinNonUniformAMD:
    case SpvOpGroupNonUniformFMin: emit_reduction(p, IR_OP_fmin, SPIRV_AS_FLOAT); break;
    case SpvOpGroupFMax:
    case SpvOpGroupFMaxNonUniformAMD:
    case SpvOpGroupNonUniformFMax: emit_reduction(p, IR_OP_fmax, SPIRV_AS_FLOAT); break;
    case SpvOpGroupNonUniformBitwiseAnd: emit_reduction(p, IR_OP_iand, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupNonUniformBitwiseOr: emit_reduction(p, IR_OP_ior, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupNonUniformBitwiseXor: emit_reduction(p, IR_OP_ixor, SPIRV_AS_UNSIGNED); break;
    case SpvOpGroupNonUniformLogicalAnd: emit_reduction(p, IR_OP_iand, SPIRV_AS_BOOL); break;
    case SpvOpGroupNonUniformLogicalOr: emit_reduction(p, IR_OP_ior, SPIRV_AS_BOOL); break;
    case SpvOpGroupNonUniformLogicalXor: emit_reduction(p, IR_OP_ixor, SPIRV_AS_BOOL); break;
    default: return false;
    }
    return true;
}

static bool emit_quad(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    switch (p->instr.op) {
    case SpvOpGroupNonUniformQuadBroadcast:
        emit_flip(p, ABI_LANES - QUAD_LANES, ir_iand_imm(b, spirv_read_word(p, 5, SPIRV_AS_UNSIGNED), QUAD_LANES - 1));
        break;
    case SpvOpGroupNonUniformQuadSwap:
        emit_move(p, 4, NULL, LAST_LANE, (spirv_read_constant(p, 5) + 1) % QUAD_LANES);
        break;
    case SpvOpGroupNonUniformQuadAllKHR:
    case SpvOpGroupNonUniformQuadAnyKHR: {
        const enum ir_op op = p->instr.op == SpvOpGroupNonUniformQuadAllKHR ? IR_OP_iand : IR_OP_ior;
        struct ir_value *own = spirv_as_integer(b, spirv_read_condition(p, 3));
        spirv_write_scalar(p, ir_ine_imm(b, lower_subgroup_reduce(b, op, own, 32, QUAD_LANES), 0));
        break;
    }
    default: return false;
    }
    p->shader->info.fragment.needs_helpers |= p->shader->info.stage == SHADER_FRAGMENT;
    return true;
}

static bool emit_basic(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    switch (p->instr.op) {
    case SpvOpGroupNonUniformElect: {
        struct ir_value *first = first_active_lane(b);
        spirv_write_scalar(p, ir_ieq(b, ir_lane_index(b), first));
        break;
    }
    case SpvOpSubgroupAllKHR: spirv_write_scalar(p, ir_all(b, spirv_read_condition(p, 3))); break;
    case SpvOpGroupAll:
    case SpvOpGroupNonUniformAll: spirv_write_scalar(p, ir_all(b, spirv_read_condition(p, 4))); break;
    case SpvOpSubgroupAnyKHR: spirv_write_scalar(p, ir_any(b, spirv_read_condition(p, 3))); break;
    case SpvOpGroupAny:
    case SpvOpGroupNonUniformAny: spirv_write_scalar(p, ir_any(b, spirv_read_condition(p, 4))); break;
    case SpvOpSubgroupAllEqualKHR: emit_all_equal(p, 3); break;
    case SpvOpGroupNonUniformAllEqual: emit_all_equal(p, 4); break;
    case SpvOpSubgroupBallotKHR: emit_ballot(p, 3); break;
    case SpvOpGroupNonUniformBallot: emit_ballot(p, 4); break;
    case SpvOpSubgroupFirstInvocationKHR: emit_shuffle(p, 3, first_active_lane(b)); break;
    case SpvOpGroupNonUniformBroadcastFirst: emit_shuffle(p, 4, first_active_lane(b)); break;
    case SpvOpSubgroupReadInvocationKHR: emit_shuffle(p, 3, spirv_read_word(p, 4, SPIRV_AS_UNSIGNED)); break;
    case SpvOpGroupBroadcast:
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformShuffle: emit_shuffle(p, 4, spirv_read_word(p, 5, SPIRV_AS_UNSIGNED)); break;
    case SpvOpGroupNonUniformShuffleXor: emit_flip(p, LAST_LANE, spirv_read_word(p, 5, SPIRV_AS_UNSIGNED)); break;
    case SpvOpGroupNonUniformShuffleUp: emit_relative(p, IR_OP_isub, ABI_LANES); break;
    case SpvOpGroupNonUniformShuffleDown: emit_relative(p, IR_OP_iadd, ABI_LANES); break;
    case SpvOpGroupNonUniformRotateKHR: emit_relative(p, IR_OP_iadd, read_cluster(p, 6)); break;
    case SpvOpGroupNonUniformInverseBallot: emit_bit_test(p, ir_lane_index(b)); break;
    case SpvOpGroupNonUniformBallotBitExtract: emit_bit_test(p, spirv_read_word(p, 5, SPIRV_AS_UNSIGNED)); break;
    case SpvOpGroupNonUniformBallotBitCount: emit_bit_count(p); break;
    case SpvOpGroupNonUniformBallotFindLSB: write_count(p, ir_ctz(b, read_ballot(p, 4))); break;
    case SpvOpGroupNonUniformBallotFindMSB:
        write_count(p, ir_isub(b, ir_u32(b, 31), ir_clz(b, read_ballot(p, 4))));
        break;
    default: return false;
    }
    return true;
}

bool spirv_emit_group(struct spirv_parser *p)
{
    const bool known = emit_basic(p) || emit_arithmetic(p) || emit_quad(p);
    p->shader->info.uses_subgroups |= known;
    return known;
}
