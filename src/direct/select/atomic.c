/* Atomics, in ascending lane order; see access.h.
 *
 * Lanes that share an address combine their values first and update memory once, which other threads cannot tell from
 * 16 updates in a row. Owned memory takes plain loads and stores. */
#include "direct/select/access.h"

enum { VALUE_ROW = DIRECT_ITEM_ROWS, COMPARAND_ROW, RESULT_ROW };

static direct_reg update_owned(struct direct_selector *s, const struct direct_access *access, struct direct_address at,
                               direct_reg value, direct_reg comparand)
{
    direct_reg old = direct_read_item(s, access, at);
    if (access->ir.atomic == IR_ATOMIC_COMPARE_EXCHANGE)
        value = direct_choose(s, direct_compare(old, X86_EQUAL, comparand, access->ir.bytes), value, old);
    else if (access->ir.atomic != IR_ATOMIC_EXCHANGE)
        value = direct_combine(s, soa_atomic_op(access->ir), access->ir.bytes, old, value);
    direct_write_item(s, access, at, value);
    return old;
}

/* One lane's update. Returns the old value. */
static direct_reg update(struct direct_selector *s, const struct direct_access *access, struct direct_address at,
                         direct_reg value, direct_reg comparand)
{
    struct direct_list *list = s->list;
    uint32_t size_bytes = access->ir.bytes;
    if (access->ir.flags & IR_OWNED)
        return update_owned(s, access, at, value, comparand);
    if (access->ir.atomic == IR_ATOMIC_ADD || access->ir.atomic == IR_ATOMIC_EXCHANGE)
        return direct_memory_op(list, access->ir.atomic == IR_ATOMIC_ADD ? X86_xadd : X86_xchg, size_bytes, value, at,
                                0);

    direct_copy(list, DIRECT_RAX, comparand ? comparand : direct_read_item(s, access, at));
    if (comparand) {
        direct_memory_op(list, X86_cmpxchg, size_bytes, value, at, 0);
    } else {
        uint32_t retry = direct_new_label(list, false);
        list->labels.items[retry].small = true;
        direct_label(list, retry);
        direct_reg combined = direct_combine(s, soa_atomic_op(access->ir), size_bytes, DIRECT_RAX, value);
        direct_memory_op(list, X86_cmpxchg, size_bytes, combined, at, 0);
        direct_branch(list, X86_NOT_EQUAL, retry);
    }
    return direct_copy(list, DIRECT_NO_REG, DIRECT_RAX);
}

static void put_in_row(struct direct_selector *s, uint32_t row, const struct direct_value *operand)
{
    if (!direct_is_uniform(operand))
        direct_to_row(s, row, operand);
}

static direct_reg in_lane(struct direct_selector *s, uint32_t row, const struct direct_value *operand, direct_reg lane)
{
    if (direct_is_uniform(operand))
        return operand->starts[0];
    return direct_memory_op(s->list, X86_mov, ir_type_bytes(operand->type), 0, direct_in_row(row, operand->type, lane),
                            0);
}

static void note_result(struct direct_selector *s, const struct direct_access *access, direct_reg lane, direct_reg old)
{
    direct_memory_op(s->list, X86_mov_to, access->ir.bytes, old, direct_in_row(RESULT_ROW, access->type, lane), 0);
}

static const struct direct_value *update_once(struct direct_selector *s, const struct direct_access *access,
                                              const struct direct_value *live, bool used)
{
    struct direct_list *list = s->list;
    enum ir_op op = soa_atomic_op(access->ir);
    put_in_row(s, VALUE_ROW, access->values[0]);
    direct_reg identity = direct_number(list, DIRECT_GENERAL, soa_atomic_identity(access->ir));
    direct_reg total = direct_copy(list, DIRECT_NO_REG, identity);
    struct direct_lane_loop loop = direct_for_each_lane(s, live);
    if (used)
        note_result(s, access, loop.lane, total);
    direct_copy(list, total,
                direct_combine(s, op, access->ir.bytes, total, in_lane(s, VALUE_ROW, access->values[0], loop.lane)));
    direct_next_lane(s, &loop);

    /* With no live lane, the update goes to the frame. */
    struct direct_address at = direct_only_pointer(s, access, direct_row(COMPARAND_ROW, 0));
    direct_reg old = update(s, access, at, total, DIRECT_NO_REG);
    if (!used)
        return NULL;
    const struct direct_value *before = direct_uniform(s, access->type, old);
    return direct_apply(s, op, before, direct_from_row(s, RESULT_ROW, access->type));
}

static const struct direct_value *update_each_lane(struct direct_selector *s, const struct direct_access *access,
                                                   const struct direct_value *live, bool used)
{
    bool compares = access->ir.atomic == IR_ATOMIC_COMPARE_EXCHANGE;
    struct direct_pointers pointers = direct_lane_pointers(s, access);
    direct_to_row(s, DIRECT_ADDRESS_ROW, pointers.lanes);
    put_in_row(s, VALUE_ROW, access->values[0]);
    if (compares)
        put_in_row(s, COMPARAND_ROW, access->values[1]);

    struct direct_lane_loop loop = direct_for_each_lane(s, live);
    struct direct_address at = direct_pointer_in_loop(s, &pointers, &loop);
    direct_reg comparand = compares ? in_lane(s, COMPARAND_ROW, access->values[1], loop.lane) : DIRECT_NO_REG;
    direct_reg old = update(s, access, at, in_lane(s, VALUE_ROW, access->values[0], loop.lane), comparand);
    if (used)
        note_result(s, access, loop.lane, old);
    direct_next_lane(s, &loop);
    return used ? direct_from_row(s, RESULT_ROW, access->type) : NULL;
}

const struct direct_value *direct_atomic(struct direct_selector *s, const struct direct_access *access, bool used)
{
    const struct direct_value *live = direct_live_lanes(s, access);
    const struct direct_value *seen =
        access->plan.way == SOA_ONCE ? update_once(s, access, live, used) : update_each_lane(s, access, live, used);
    return used ? direct_keep_lanes(s, live, seen) : NULL;
}
