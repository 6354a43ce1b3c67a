/* The sweep that gives each instruction its registers and assembles it.
 *
 * An input that is at home stays there if the instruction can read memory, unless it is wanted again soon and a
 * register is free. A result takes the register of an input that ends here, so most copies are no instruction. */
#include "abi/abi.h"
#include "direct/machine/registers.h"
#include "direct/machine/steps.h"

enum { SOON_INSTRS = 16 };

static const uint8_t argument_registers[] = {X86_RDI, X86_RSI, X86_RDX, X86_RCX};
static const uint8_t saved_registers[] = {X86_RBP, X86_RBX, X86_R12, X86_R13, X86_R14, X86_R15, X86_RAX};

static bool ends_here(const struct direct_registers *r, direct_reg reg)
{
    return r->list->lives[reg].end == r->place && reg >= DIRECT_PARAMETER;
}

/* How little it costs to overwrite the register that holds it. */
static uint32_t fitness_as_result(const struct direct_registers *r, direct_reg reg)
{
    return !direct_is_held(r, reg) ? 1 : ends_here(r, reg) ? 2 : 0;
}

static void swap_inputs(struct direct_instr *instr, enum x86_field a, enum x86_field b)
{
    direct_reg first = instr->in[a];
    instr->in[a] = instr->in[b];
    instr->in[b] = first;
}

/* It comes as reg += vvvv * rm. The order 213 is reg = vvvv * reg + rm, and 132 is reg = reg * rm + vvvv. */
static void order_multiply_add(const struct direct_registers *r, struct direct_instr *instr)
{
    enum { TO_213 = 1, TO_132 };
    if (fitness_as_result(r, instr->in[X86_RM]) > fitness_as_result(r, instr->in[X86_VVVV]))
        swap_inputs(instr, X86_VVVV, X86_RM);
    bool into_factor = fitness_as_result(r, instr->in[X86_VVVV]) > fitness_as_result(r, instr->in[X86_REG]);
    if (into_factor)
        swap_inputs(instr, X86_REG, X86_VVVV);
    bool swaps = !direct_is_held(r, instr->in[X86_VVVV]);
    if (swaps)
        swap_inputs(instr, X86_VVVV, X86_RM);
    instr->mnemonic += !into_factor ? 0 : swaps ? TO_213 : TO_132;
}

static void order_inputs(const struct direct_registers *r, struct direct_instr *instr, uint32_t row_flags)
{
    if (row_flags & X86_MULTIPLY_ADD) {
        order_multiply_add(r, instr);
    } else if (row_flags & X86_COMMUTES && !(instr->flags & (DIRECT_MEMORY | DIRECT_AT_HOME))) {
        if (!(row_flags & X86_TIED) && !direct_is_held(r, instr->in[X86_VVVV]))
            swap_inputs(instr, X86_VVVV, X86_RM);
        else if (row_flags & X86_TIED &&
                 fitness_as_result(r, instr->in[X86_RM]) > fitness_as_result(r, instr->in[X86_REG]))
            swap_inputs(instr, X86_REG, X86_RM);
    }
}

static bool is_read_at_home(const struct direct_registers *r, const struct direct_instr *instr,
                            const struct x86_row *row)
{
    direct_reg reg = instr->in[X86_RM];
    if (instr->flags & (DIRECT_MEMORY | DIRECT_AT_HOME) || row->flags & (X86_NO_MEMORY | X86_TO_RM))
        return instr->flags & DIRECT_AT_HOME;
    if (!reg || direct_is_held(r, reg))
        return false;
    bool has_room = __builtin_popcountll(r->usable[r->list->virtuals.items[reg].class] & ~r->now.held) > 1;
    return !has_room || ends_here(r, reg) || r->list->lives[reg].next_use > r->place + SOON_INSTRS;
}

/* A register for a result that starts as `source`. `overwritten` says that the source is not needed afterwards. */
static uint32_t start_as(struct direct_registers *r, direct_reg def, direct_reg source, bool overwritten)
{
    if (source == def)
        return direct_fetch(r, source);
    uint32_t from = r->where[source].real;
    if (overwritten && from != DIRECT_NOWHERE && def != DIRECT_RAX) {
        direct_drop(r, source);
        return from;
    }
    uint32_t real = def == DIRECT_RAX ? X86_RAX : direct_make_room(r, def);
    if (from == DIRECT_NOWHERE)
        direct_assemble_load(r, real, source);
    else
        direct_assemble_move(r, real, from);
    return real;
}

static void define(struct direct_registers *r, direct_reg def, uint32_t real)
{
    if (def < DIRECT_PARAMETER)
        return;
    direct_drop(r, def);
    direct_hold(r, real, def, true);
    r->list->lives[def].next_use = r->list->uses[r->place].of_def;
}

static uint32_t place_result(struct direct_registers *r, const struct direct_instr *instr, enum x86_field field)
{
    if (instr->in[field])
        return start_as(r, instr->def, instr->in[field], ends_here(r, instr->in[field]));
    for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
        if (ends_here(r, instr->in[i]))
            direct_drop(r, instr->in[i]);
    }
    if (direct_is_held(r, instr->def))
        return r->where[instr->def].real;
    return direct_make_room(r, instr->def);
}

static void allocate_instr(struct direct_registers *r, struct direct_instr instr)
{
    order_inputs(r, &instr, x86_rows[instr.mnemonic].flags);
    const struct x86_row *row = &x86_rows[instr.mnemonic];
    enum x86_field written = instr.def ? x86_written_field(row) : X86_FIELD_COUNT;
    bool at_home = is_read_at_home(r, &instr, row);

    uint8_t numbers[DIRECT_INPUT_COUNT] = {0};
    for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
        if (instr.in[i] && !(i == X86_RM && at_home) && !(instr.def && i == written))
            numbers[i] = instr.in[i] == DIRECT_POOL ? X86_RIP : direct_encoding_of(direct_fetch(r, instr.in[i]));
    }
    struct x86_instr out = {
        .mnemonic = instr.mnemonic,
        .size_bytes = instr.size_bytes,
        .registers = {numbers[X86_REG], numbers[X86_VVVV], numbers[X86_RM]},
        .mask = numbers[DIRECT_MASK_INPUT],
        .condition = instr.condition,
        .index = numbers[DIRECT_INDEX],
        .scale = instr.scale,
        .memory = instr.flags & DIRECT_MEMORY,
        .zeroing = instr.flags & DIRECT_ZEROING,
        .displacement = instr.displacement,
        .imm = instr.imm,
    };
    if (at_home) {
        direct_clean(r, instr.in[X86_RM]);
        direct_address_home(r, instr.in[X86_RM], &out);
    }
    if (instr.def) {
        uint32_t real = place_result(r, &instr, written);
        out.registers[written] = direct_encoding_of(real);
        define(r, instr.def, real);
    }
    direct_assemble(r->assembler, &out);
}

static void allocate_copy(struct direct_registers *r, const struct direct_instr *instr)
{
    direct_reg source = instr->in[X86_RM];
    direct_drop(r, instr->def);
    bool overwritten = instr->mnemonic == DIRECT_TAKE || ends_here(r, source);
    define(r, instr->def, start_as(r, instr->def, source, overwritten));
}

static void assemble_plain(struct direct_registers *r, enum x86_mnemonic mnemonic, uint8_t number)
{
    direct_assemble(r->assembler, &(struct x86_instr){(uint8_t)mnemonic, 8, {[X86_RM] = number}});
}

/* Everything that the callee may overwrite goes home, and the arguments come from there. */
static void allocate_call(struct direct_registers *r, const struct direct_instr *instr)
{
    uint64_t overwritten = r->now.held;
    for (uint32_t i = 0; i < ARRAY_COUNT(saved_registers); i++)
        overwritten &= ~DIRECT_BIT(saved_registers[i]);
    UTIL_FOR_EACH_BIT(real, overwritten) {
        direct_clean(r, r->now.holders[real]);
        direct_drop(r, r->now.holders[real]);
    }
    for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
        uint32_t real = i < ARRAY_COUNT(argument_registers) ? argument_registers[i] : X86_RAX;
        if (direct_is_held(r, instr->in[i]))
            direct_assemble_move(r, real, r->where[instr->in[i]].real);
        else
            direct_assemble_load(r, real, instr->in[i]);
    }
    assemble_plain(r, X86_vzeroupper, 0);
    assemble_plain(r, X86_call, X86_RAX);
}

/* With the return address, the pushes keep the stack aligned to 16 bytes. */
static void assemble_entry(struct direct_registers *r, uint32_t frame_offset)
{
    direct_place_target(r->assembler, 0, false);
    for (uint32_t i = 0; i < ARRAY_COUNT(saved_registers); i++)
        assemble_plain(r, X86_push, saved_registers[i]);
    direct_assemble(r->assembler, &(struct x86_instr){X86_lea,
                                                      8,
                                                      {X86_RBP, 0, argument_registers[ABI_PARAMETER_SCRATCH]},
                                                      .memory = true,
                                                      .displacement = (int32_t)frame_offset});
    for (uint32_t i = 0; i < ARRAY_COUNT(argument_registers); i++)
        direct_hold(r, argument_registers[i], DIRECT_PARAMETER + i, true);
}

static void assemble_return(struct direct_registers *r)
{
    assemble_plain(r, X86_vzeroupper, 0);
    for (uint32_t i = ARRAY_COUNT(saved_registers); i--;)
        assemble_plain(r, X86_pop, saved_registers[i]);
    assemble_plain(r, X86_ret, 0);
}

static struct direct_registers begin(const struct direct_list *list, struct direct_assembler *assembler)
{
    bool avx512 = list->vector_bytes == 64;
    struct direct_registers r = {
        .list = list,
        .assembler = assembler,
        .usable = {[DIRECT_GENERAL] = 0xffff & ~(DIRECT_BIT(X86_RAX) | DIRECT_BIT(X86_RSP) | DIRECT_BIT(X86_RBP)),
                   [DIRECT_VECTOR] = (uint64_t)(avx512 ? UINT32_MAX : UINT16_MAX) << DIRECT_FIRST_VECTOR,
                   [DIRECT_MASK] = UINT64_C(0xfe) << DIRECT_FIRST_MASK},
        .where = util_arena_take(list->arena, list->virtuals.count * sizeof(*r.where), sizeof(uint32_t)),
        .frame_bytes = DIRECT_ROW_COUNT * DIRECT_ROW_BYTES,
        .at_labels = UTIL_NEW(list->arena, struct direct_holdings *, list->labels.count),
    };
    for (direct_reg reg = 0; reg < list->virtuals.count; reg++)
        r.where[reg] = (struct direct_whereabouts){DIRECT_NOWHERE, DIRECT_NOWHERE};
    r.where[DIRECT_FRAME].real = X86_RBP;
    r.where[DIRECT_RAX].real = X86_RAX;
    r.where[DIRECT_RDX].real = X86_RDX;
    return r;
}

uint32_t direct_allocate(const struct direct_list *list, struct direct_assembler *assembler, uint32_t frame_offset)
{
    struct direct_registers r = begin(list, assembler);
    assemble_entry(&r, frame_offset);
    for (; r.place < list->instrs.count; r.place++) {
        const struct direct_instr *instr = &list->instrs.items[r.place];
        const struct direct_uses *uses = &list->uses[r.place];
        r.locked = 0;
        for (uint32_t i = 0; i < DIRECT_INPUT_COUNT; i++) {
            r.locked |= DIRECT_BIT(r.where[instr->in[i]].real);
            list->lives[instr->in[i]].next_use = uses->of_inputs[i];
        }
        switch (instr->mnemonic) {
        case DIRECT_COPY:
        case DIRECT_TAKE: allocate_copy(&r, instr); break;
        case DIRECT_LABEL: direct_arrive_at(&r, (uint32_t)instr->imm); break;
        case DIRECT_JUMP:
        case DIRECT_BRANCH: direct_leave_for(&r, (uint32_t)instr->imm, instr->condition); break;
        case DIRECT_CALL: allocate_call(&r, instr); break;
        case DIRECT_RETURN: assemble_return(&r); break;
        default: allocate_instr(&r, *instr); break;
        }
        for (direct_reg reg = uses->first_to_end; reg; reg = list->lives[reg].next_to_end)
            direct_release(&r, reg);
    }
    return r.frame_bytes;
}
