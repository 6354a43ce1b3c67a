/* Control flow. The first edge to a label says where the values are there, and every later one moves them to match.
 *
 * At the top of a loop, what does not change in it is stored once, so that the loop can evict it for nothing, and what
 * the loop will not need soon leaves its register. */
#include "direct/machine/registers.h"

/* In a longer loop than this, a value that is first used later than this is likely to be evicted before. */
enum { SHORT_LOOP_INSTRS = 120 };

static uint64_t live_at(const struct direct_registers *r, uint32_t label)
{
    const struct direct_list *list = r->list;
    uint64_t live = 0;
    UTIL_FOR_EACH_BIT(real, r->now.held) {
        direct_reg reg = r->now.holders[real];
        uint32_t phi_label = list->virtuals.items[reg].phi_label, place = list->labels.items[label].place;
        const struct direct_life *life = &list->lives[reg];
        bool lives = phi_label ? phi_label == label
                               : life->end > place && (life->start < place || list->virtuals.items[reg].lasting);
        live |= (uint64_t)lives << real;
    }
    return live;
}

static void record(struct direct_registers *r, uint32_t label)
{
    if (!r->at_labels[label])
        r->at_labels[label] = util_arena_take(r->list->arena, sizeof(r->now), sizeof(uint64_t));
    struct direct_holdings *holdings = r->at_labels[label];
    *holdings = r->now;
    holdings->held = live_at(r, label);
    holdings->dirty &= holdings->held;
    UTIL_FOR_EACH_BIT(real, holdings->held)
        r->where[holdings->holders[real]].expected = (uint8_t)real;
}

/* What an edge has to do, in this order. The first is by source, and the others are by destination. */
struct transfers {
    uint64_t stores, moves, loads;
};

static struct transfers find_transfers(const struct direct_registers *r, uint32_t label)
{
    const struct direct_holdings *wanted = r->at_labels[label];
    struct transfers t = {.stores = r->now.dirty & live_at(r, label)};
    UTIL_FOR_EACH_BIT(real, wanted->held) {
        uint32_t from = r->where[wanted->holders[real]].real;
        if (from == DIRECT_NOWHERE)
            t.loads |= DIRECT_BIT(real);
        else if (from != real)
            t.moves |= DIRECT_BIT(real);
        if (wanted->dirty & DIRECT_BIT(real))
            t.stores &= ~DIRECT_BIT(from);
    }
    return t;
}

static void assemble_transfers(struct direct_registers *r, const struct direct_holdings *wanted, struct transfers t)
{
    UTIL_FOR_EACH_BIT(real, t.stores)
        direct_assemble_store(r, r->now.holders[real], (uint32_t)real);
    while (t.moves) {
        uint64_t sources = 0;
        UTIL_FOR_EACH_BIT(real, t.moves)
            sources |= DIRECT_BIT(r->where[wanted->holders[real]].real);
        uint64_t ready = t.moves & ~sources;
        UTIL_FOR_EACH_BIT(real, ready)
            direct_assemble_move(r, (uint32_t)real, r->where[wanted->holders[real]].real);
        if (!ready) {
            /* Only cycles are left. One value goes by way of its home. */
            ready = t.moves & -t.moves;
            direct_reg reg = wanted->holders[__builtin_ctzll(ready)];
            if (r->now.dirty & ~t.stores & DIRECT_BIT(r->where[reg].real))
                direct_assemble_store(r, reg, r->where[reg].real);
            t.loads |= ready;
        }
        t.moves &= ~ready;
    }
    UTIL_FOR_EACH_BIT(real, t.loads)
        direct_assemble_load(r, (uint32_t)real, wanted->holders[real]);
}

void direct_leave_for(struct direct_registers *r, uint32_t label, uint32_t condition)
{
    uint32_t target = direct_target_of(label, r->list->labels.items[label].place < r->place);
    struct transfers t = {0};
    if (r->at_labels[label])
        t = find_transfers(r, label);
    else
        record(r, label);

    bool skips = condition && (t.stores | t.moves | t.loads);
    uint32_t skip = skips ? direct_begin_skip(r->assembler, condition ^ 1) : 0;
    assemble_transfers(r, r->at_labels[label], t);
    direct_assemble_jump(r->assembler, skips ? 0 : condition, target);
    if (skips)
        direct_end_skip(r->assembler, skip);
}

static void prepare_loop(struct direct_registers *r, const struct direct_label *top)
{
    uint32_t horizon = MIN(top->loop_end, top->place + SHORT_LOOP_INSTRS);
    UTIL_FOR_EACH_BIT(real, r->now.held) {
        direct_reg reg = r->now.holders[real];
        if (r->list->virtuals.items[reg].phi_label) {
            r->now.dirty |= DIRECT_BIT(real);
            continue;
        }
        direct_clean(r, reg);
        if (r->list->lives[reg].next_use > horizon)
            direct_drop(r, reg);
    }
}

void direct_arrive_at(struct direct_registers *r, uint32_t label)
{
    const struct direct_label *facts = &r->list->labels.items[label];
    const struct direct_holdings *holdings = r->at_labels[label];
    UTIL_FOR_EACH_BIT(real, r->now.held)
        direct_drop(r, r->now.holders[real]);
    UTIL_FOR_EACH_BIT(real, holdings ? holdings->held : 0)
        direct_hold(r, (uint32_t)real, holdings->holders[real], holdings->dirty >> real & 1);

    direct_place_target(r->assembler, direct_target_of(label, false), facts->cold);
    if (!facts->loop_end)
        return;
    if (!facts->small)
        prepare_loop(r, facts);
    record(r, label);
    direct_place_target(r->assembler, direct_target_of(label, true), facts->cold);
}
