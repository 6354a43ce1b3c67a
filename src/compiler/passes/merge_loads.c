/* Loads of neighbouring bytes or words become one, where each lane has an address of its own: a small vector, a struct,
 * or an unrolled loop over an array. Such a load costs about the same for 16 bytes as for one.
 *
 * The result is exact. The wide load passes or fails its bounds check as a whole, which is what the narrow ones do
 * unless a lane lies across an end of the range. Then a loop reads the items one by one. */
#include "compiler/passes/steps.h"

enum { MAX_BYTES = 16, MAX_LOOK_AHEAD = 256 };

struct group {
    const struct ir_value *loads[MAX_BYTES]; /* In the order of their addresses. */
    uint32_t item_bytes, size_bytes;
};

struct split_offset {
    const struct ir_value *variable; /* Or NULL. */
    uint32_t constant;
};

static struct split_offset offset_of(const struct ir_value *load)
{
    const struct ir_value *offset = load->src[IR_SOURCE_OFFSET];
    if (ir_is_constant(offset))
        return (struct split_offset){NULL, (uint32_t)offset->imm.bits};
    if (offset->op == IR_OP_iadd && ir_is_constant(offset->src[1]))
        return (struct split_offset){offset->src[0], (uint32_t)offset->src[1]->imm.bits};
    return (struct split_offset){offset, 0};
}

/* Lanes that are contiguous, or read one place, are served well as they are. So are those that a hint says may be. */
static bool is_worth_merging(const struct ir_value *load)
{
    const struct ir_access access = load->imm.access;
    const struct ir_shape base = load->src[IR_SOURCE_BASE]->shape, offset = load->src[IR_SOURCE_OFFSET]->shape;
    const bool scattered = MIN(base.run, offset.run) == 1;
    const bool hinted =
        access.flags & IR_OFTEN_NEAR || (access.flags & IR_OFTEN_CONTIGUOUS && offset_of(load).variable);
    if (access.count > 1 || access.bytes > 4 || access.flags & IR_VOLATILE)
        return false;
    return scattered ? !hinted : (uint32_t)base.stride + (uint32_t)offset.stride > access.bytes;
}

static bool differs_by_a_constant(const struct ir_value *load, const struct ir_value *other)
{
    return other->op == IR_OP_load && other->imm.bits == load->imm.bits &&
           other->src[IR_SOURCE_MASK] == load->src[IR_SOURCE_MASK] &&
           other->src[IR_SOURCE_BASE] == load->src[IR_SOURCE_BASE] &&
           other->src[IR_SOURCE_LIMIT] == load->src[IR_SOURCE_LIMIT] &&
           offset_of(other).variable == offset_of(load).variable;
}

static bool may_move_above(const struct ir_value *load, const struct ir_value *instr)
{
    const bool is_control =
        ir_opens_scope(instr) || instr->op == IR_OP_else || instr->op == IR_OP_end || instr->op == IR_OP_break;
    const bool orders =
        ir_op_infos[instr->op].flags & IR_EFFECT || (instr->op == IR_OP_load && instr->imm.access.flags & IR_VOLATILE);
    return !is_control && (!orders || ir_is_pure(load));
}

static struct group find_group(const struct ir_cloner *cloner, const struct ir_value *first)
{
    struct group group = {{first}, first->imm.access.bytes};
    const struct ir_value *instr = first->next;
    for (uint32_t i = 0; i < MAX_LOOK_AHEAD && instr && may_move_above(first, instr); i++, instr = instr->next) {
        if (!differs_by_a_constant(first, instr) || cloner->copies[instr->id])
            continue;
        const uint32_t distance_bytes = offset_of(instr).constant - offset_of(first).constant;
        if (distance_bytes && distance_bytes < MAX_BYTES && distance_bytes % group.item_bytes == 0)
            group.loads[distance_bytes / group.item_bytes] = instr;
    }
    while (group.size_bytes < MAX_BYTES && group.loads[group.size_bytes / group.item_bytes])
        group.size_bytes += group.item_bytes;
    group.size_bytes &= ~3U;
    return group;
}

/* Whether any lane, active or not, has some of its bytes inside the range and some outside. */
static struct ir_value *any_straddles(struct ir_builder *b, struct ir_address address, uint32_t size_bytes)
{
    struct ir_value *last = ir_iadd_imm(b, address.offset, size_bytes - 1);
    struct ir_value *past_an_end = ir_umin(b, last, ir_isub(b, last, address.limit));
    return ir_ine_imm(b, ir_lane_bits(b, ir_ule_imm(b, past_an_end, size_bytes - 2)), 0);
}

/* Each item enters at the top, and the earlier ones move down. */
static void load_in_turn(struct ir_builder *b, const struct group *group, struct ir_address address,
                         struct ir_value *const *variables)
{
    const uint32_t bits = 8 * group->item_bytes;
    struct ir_for items;
    struct ir_value *done_bytes = ir_push_for(b, &items, ir_u32(b, 0), ir_u32(b, group->size_bytes), group->item_bytes);
    address.offset = ir_iadd(b, address.offset, done_bytes);
    struct ir_value *above = bits < 32 ? ir_load_narrow(b, group->item_bytes, address) : ir_load(b, IR_U32, address);
    for (uint32_t i = group->size_bytes / 4; i-- > 0;) {
        struct ir_value *word = ir_get(b, variables[i]);
        struct ir_value *kept = bits < 32 ? ir_ushr_imm(b, word, bits) : ir_u32(b, 0);
        ir_set(b, variables[i], ir_ior(b, kept, ir_ishl_imm(b, above, 32 - bits)));
        above = word;
    }
    ir_pop_for(b, &items);
}

static void load_group(struct ir_builder *b, const struct group *group, struct ir_address address,
                       struct ir_value **words)
{
    const uint32_t word_count = group->size_bytes / 4;
    ir_load_words(b, word_count, address, words);
    if (!address.limit)
        return;
    struct ir_value *variables[MAX_BYTES / 4];
    for (uint32_t i = 0; i < word_count; i++)
        variables[i] = ir_variable_from(b, words[i]);
    ir_push_if_odds(b, any_straddles(b, address, group->size_bytes), IR_RARELY);
    load_in_turn(b, group, address, variables);
    ir_pop(b);
    for (uint32_t i = 0; i < word_count; i++)
        words[i] = ir_get(b, variables[i]);
}

bool ir_merge_loads(struct ir_cloner *cloner, const struct ir_value *load, struct ir_value *const *sources)
{
    const struct group group = is_worth_merging(load) ? find_group(cloner, load) : (struct group){0};
    if (group.size_bytes <= group.item_bytes)
        return false;

    struct ir_builder *b = cloner->b;
    const uint32_t flags = load->imm.access.flags & ~(uint32_t)IR_OFTEN_CONTIGUOUS;
    const struct ir_address address = {sources[IR_SOURCE_BASE], sources[IR_SOURCE_OFFSET],
                                       flags & IR_BOUNDED ? sources[IR_SOURCE_LIMIT] : NULL, sources[IR_SOURCE_MASK],
                                       flags};
    struct ir_value *words[MAX_BYTES / 4];
    load_group(b, &group, address, words);
    for (uint32_t at = 0; at < group.size_bytes; at += group.item_bytes) {
        const struct ir_value *item = group.loads[at / group.item_bytes];
        struct ir_value *bits =
            group.item_bytes < 4 ? ir_ubits(b, words[at / 4], at % 4 * 8, 8 * group.item_bytes) : words[at / 4];
        cloner->copies[item->id] = ir_bitcast(b, bits, item->type);
    }
    return true;
}
