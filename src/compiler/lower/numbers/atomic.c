/* Each is a loop of compare-exchanges. All lanes try at once, which is enough where their addresses differ. Those that
 * failed then try one at a time, in ascending order, so 16 lanes on one address take 31 tries and not 136. */
#include "compiler/lower/numbers/atomic.h"
#include "compiler/lower/numbers/math.h"

static struct ir_value *combine(struct ir_builder *b, enum lower_float_atomic atomic, struct ir_value *old,
                                struct ir_value *value)
{
    switch (atomic) {
    case LOWER_FLOAT_ADD: return ir_fadd(b, old, value);
    case LOWER_FLOAT_MIN: return lower_nmin(b, old, value);
    case LOWER_FLOAT_MAX: return lower_nmax(b, old, value);
    default: return value;
    }
}

/* `shift` is where the half lies in its word. */
static struct ir_value *update_half(struct ir_builder *b, enum lower_float_atomic atomic, struct ir_value *word,
                                    struct ir_value *shift, struct ir_value *half)
{
    struct ir_value *old = ir_ubits(b, ir_ushr(b, word, shift), 0, 16);
    if (atomic != LOWER_FLOAT_EXCHANGE) {
        struct ir_value *number = ir_half2f(b, old);
        half = ir_f2half(b, combine(b, atomic, number, ir_half2f(b, half)));
    }
    return ir_ixor(b, word, ir_ishl(b, ir_ixor(b, old, half), shift));
}

/* The aligned word around a half. Only the half is held to the limit: the rest is written back as it was. */
static struct ir_address word_around(struct ir_builder *b, struct ir_address half, struct ir_value **shift)
{
    struct ir_value *offset = ir_zext(b, half.offset);
    struct ir_value *where = ir_iadd(b, half.base, offset);
    struct ir_address word = {ir_iand_imm(b, where, ~3), .mask = half.mask, .flags = half.flags & ~IR_READABLE};
    if (half.limit) {
        struct ir_value *inside = ir_iadd_imm(b, offset, sizeof(uint16_t));
        inside = ir_ule(b, inside, ir_zext(b, half.limit));
        word.mask = half.mask ? ir_iand(b, half.mask, inside) : inside;
    }
    *shift = ir_ishl_imm(b, ir_iand_imm(b, ir_narrow(b, where), 2), 3);
    return word;
}

struct ir_value *lower_float_atomic(struct ir_builder *b, enum lower_float_atomic atomic, struct ir_address address,
                                    struct ir_value *value)
{
    const enum ir_type type = value->type == IR_F64 ? IR_U64 : IR_U32;
    struct ir_value *shift = NULL;
    if (value->type == IR_U32)
        address = word_around(b, address, &shift);

    struct ir_value *result = ir_variable(b, type);
    struct ir_value *all_try = ir_variable_from(b, ir_bool(b, true));
    struct ir_value *loop = ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *lane = ir_lane_index(b);
    struct ir_value *is_first = ir_ieq(b, lane, ir_read_first(b, lane));
    ir_push_if(b, ir_ior(b, is_first, ir_get(b, all_try)));
    /* A lane that is masked or out of bounds reads zero both times, and so is done. */
    struct ir_value *old = ir_load(b, type, address);
    struct ir_value *updated = shift ? update_half(b, atomic, old, shift, value)
                                     : ir_bitcast(b, combine(b, atomic, ir_bitcast(b, old, value->type), value), type);
    struct ir_value *seen = ir_atomic(b, IR_ATOMIC_COMPARE_EXCHANGE, address, updated, old);
    ir_set(b, result, old);
    ir_break_if(b, loop, ir_ieq(b, seen, old));
    ir_pop(b);
    ir_set(b, all_try, ir_bool(b, false));
    ir_pop(b);

    old = ir_get(b, result);
    return shift ? ir_ubits(b, ir_ushr(b, old, shift), 0, 16) : ir_bitcast(b, old, value->type);
}
