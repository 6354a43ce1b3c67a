/* Selection emits every form of a value that might serve. Only what an effect depends on stays.
 *
 * With AVX2 a value takes two of 16 registers, so only eight fit. Work on the second half of the lanes is therefore put
 * off until something needs it, or until enough has gathered: each half then has nearly all the registers in turn, and
 * the two are still close enough for the processor to overlap them. */
#include "direct/machine/steps.h"

enum { MAX_PUT_OFF = 24 };

struct marker {
    const struct direct_list *list;
    bool *needed;      /* By place. */
    bool *defs_needed; /* By register. */
    uint32_t *stack, depth;
};

static void need(struct marker *m, uint32_t place)
{
    if (!m->needed[place])
        m->stack[m->depth++] = place;
    m->needed[place] = true;
}

static bool *find_needed(const struct direct_list *list)
{
    const struct direct_instr *instrs = list->instrs.items;
    struct marker m = {list, UTIL_NEW(list->arena, bool, list->instrs.count),
                       UTIL_NEW(list->arena, bool, list->virtuals.count),
                       util_arena_take(list->arena, list->instrs.count * sizeof(uint32_t), sizeof(uint32_t))};
    for (uint32_t place = 0; place < list->instrs.count; place++) {
        if (instrs[place].flags & DIRECT_EFFECT)
            need(&m, place);
    }
    while (m.depth) {
        uint32_t place = m.stack[--m.depth];
        if (direct_reads_flags(&instrs[place]))
            need(&m, place - 1);
        for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
            direct_reg reg = instrs[place].in[i];
            if (m.defs_needed[reg])
                continue;
            m.defs_needed[reg] = true;
            for (uint32_t def = list->virtuals.items[reg].last_def; def; def = instrs[def - 1].earlier_def)
                need(&m, def - 1);
        }
    }
    return m.needed;
}

struct orderer {
    struct direct_instr *next; /* The list is rewritten in place. */
    struct direct_instr put_off[MAX_PUT_OFF];
    uint32_t count;
    bool *is_put_off; /* By register. */
};

static void catch_up(struct orderer *o)
{
    for (uint32_t i = 0; i < o->count; i++) {
        o->is_put_off[o->put_off[i].def] = false;
        *o->next++ = o->put_off[i];
    }
    o->count = 0;
}

static bool reads_what_is_put_off(const struct orderer *o, const struct direct_instr *instr)
{
    bool reads = false;
    for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++)
        reads |= o->is_put_off[instr->in[i]];
    return reads;
}

void direct_prune_and_order(struct direct_list *list)
{
    const bool *needed = find_needed(list);
    struct orderer o = {.next = list->instrs.items, .is_put_off = UTIL_NEW(list->arena, bool, list->virtuals.count)};
    for (uint32_t place = 0; place < list->instrs.count; place++) {
        if (!needed[place])
            continue;
        struct direct_instr instr = list->instrs.items[place];
        bool about_flags = direct_reads_flags(&instr) ||
                           (place + 1 < list->instrs.count && direct_reads_flags(&list->instrs.items[place + 1]));
        bool keeps_its_place = instr.flags & DIRECT_EFFECT || instr.earlier_def || !instr.def || about_flags;
        bool waits = !keeps_its_place && instr.flags & DIRECT_SECOND_HALF;
        if (o.count && (waits ? o.count == MAX_PUT_OFF : keeps_its_place || reads_what_is_put_off(&o, &instr)))
            catch_up(&o);
        if (waits) {
            o.is_put_off[instr.def] = true;
            o.put_off[o.count++] = instr;
        } else {
            *o.next++ = instr;
        }
    }
    list->instrs.count = (uint32_t)(o.next - list->instrs.items);
}
