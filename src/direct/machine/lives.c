/* A register lives from its first definition to its last use, or to the end of the outermost loop that holds a use and
 * not that definition. A phi lives to the end of each basic block that sets it. */
#include "direct/machine/steps.h"

static void find_loops(struct direct_list *list)
{
    for (uint32_t place = 0; place < list->instrs.count; place++) {
        const struct direct_instr *instr = &list->instrs.items[place];
        if (instr->mnemonic < DIRECT_LABEL || instr->mnemonic > DIRECT_BRANCH)
            continue;
        struct direct_label *label = &list->labels.items[instr->imm];
        if (instr->mnemonic == DIRECT_LABEL)
            label->place = place;
        else if (label->place)
            label->loop_end = place;
    }
}

struct loops {
    struct loop {
        uint32_t top, end;
    } *open;
    uint32_t depth;
};

static void enter_loop(struct loops *loops, const struct direct_label *label)
{
    /* A loop that goes round from inside another one lasts as long as that does. */
    for (uint32_t i = loops->depth; i && loops->open[i - 1].end < label->loop_end; i--)
        loops->open[i - 1].end = label->loop_end;
    loops->open[loops->depth++] = (struct loop){label->place, label->loop_end};
}

static void note_use(const struct loops *loops, struct direct_life *life, uint32_t place)
{
    if (life->end > place)
        return;
    life->end = place;
    for (uint32_t i = loops->depth; i && loops->open[i - 1].top > life->start; i--)
        life->end = loops->open[i - 1].end;
}

static void find_ends(struct direct_list *list)
{
    struct loops loops = {UTIL_NEW(list->arena, struct loop, list->labels.count)};
    for (uint32_t place = 0; place < list->instrs.count; place++) {
        const struct direct_instr *instr = &list->instrs.items[place];
        while (loops.depth && loops.open[loops.depth - 1].end < place)
            loops.depth--;
        if (instr->mnemonic == DIRECT_LABEL && list->labels.items[instr->imm].loop_end)
            enter_loop(&loops, &list->labels.items[instr->imm]);
        for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
            if (instr->in[i])
                note_use(&loops, &list->lives[instr->in[i]], place);
        }
        struct direct_life *life = &list->lives[instr->def];
        life->start = life->end ? life->start : place;
        life->end = MAX(life->end, place);
    }
}

static void find_next_uses(struct direct_list *list)
{
    uint32_t block_end = 0;
    for (uint32_t place = list->instrs.count; place--;) {
        const struct direct_instr *instr = &list->instrs.items[place];
        struct direct_uses *uses = &list->uses[place];
        struct direct_life *life = &list->lives[instr->def];
        if (instr->mnemonic == DIRECT_JUMP)
            block_end = place;
        if (list->virtuals.items[instr->def].phi_label) {
            life->next_use = block_end;
            life->end = MAX(life->end, block_end);
            list->lives[instr->in[X86_RM]].feeds = instr->def;
        }
        uses->first_to_end = DIRECT_NO_REG;
        uses->of_def = life->next_use;
        for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++)
            uses->of_inputs[i] = list->lives[instr->in[i]].next_use;
        for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++)
            list->lives[instr->in[i]].next_use = place;
    }
}

void direct_find_lives(struct direct_list *list)
{
    list->lives = UTIL_NEW(list->arena, struct direct_life, list->virtuals.count);
    list->uses = util_arena_take(list->arena, list->instrs.count * sizeof(*list->uses), sizeof(uint32_t));
    find_loops(list);
    find_ends(list);
    /* After its last use, a register that still lives is needed on a loop's next round. */
    for (direct_reg reg = 0; reg < list->virtuals.count; reg++)
        list->lives[reg].next_use = list->lives[reg].end + 1;
    find_next_uses(list);

    for (direct_reg reg = DIRECT_PARAMETER; reg < list->virtuals.count; reg++) {
        struct direct_life *life = &list->lives[reg];
        if (list->virtuals.items[reg].lasting) {
            life->end = UINT32_MAX;
        } else if (life->end || reg < DIRECT_FIRST_FREE_REG) {
            life->next_to_end = list->uses[life->end].first_to_end;
            list->uses[life->end].first_to_end = reg;
        }
    }
}
