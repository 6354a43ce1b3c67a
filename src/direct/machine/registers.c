/* Moving values between registers and their homes; see registers.h. */
#include "direct/machine/registers.h"

static enum direct_class class_of_real(uint32_t real)
{
    return real >= DIRECT_FIRST_MASK ? DIRECT_MASK : real >= DIRECT_FIRST_VECTOR ? DIRECT_VECTOR : DIRECT_GENERAL;
}

static struct x86_instr transfer(const struct direct_registers *r, uint32_t real, bool to_memory)
{
    static const uint8_t mnemonics[DIRECT_CLASS_COUNT][2] = {
        {X86_mov, X86_mov_to}, {X86_vmovups, X86_vmovups_to}, {X86_kmov, X86_kmov_to}};
    enum direct_class class = class_of_real(real);
    uint8_t size_bytes = (uint8_t)(class == DIRECT_VECTOR ? r->list->vector_bytes : sizeof(uint64_t));
    return (struct x86_instr){mnemonics[class][to_memory], size_bytes, {[X86_REG] = direct_encoding_of(real)}};
}

/* A slot that another value has left may be written again on a loop's next round, so a lasting value takes a new one.
 */
static uint32_t take_slot(struct direct_registers *r, const struct direct_virtual *virtual)
{
    bool is_vector = virtual->class == DIRECT_VECTOR;
    if (r->free_slots[is_vector].count && !virtual->lasting)
        return r->free_slots[is_vector].items[--r->free_slots[is_vector].count];
    uint32_t slot = r->frame_bytes;
    r->frame_bytes += r->list->vector_bytes;
    for (uint32_t word = slot + sizeof(uint64_t); !is_vector && word < r->frame_bytes; word += sizeof(uint64_t))
        UTIL_PUSH(r->list->arena, &r->free_slots[false]) = word;
    return slot;
}

void direct_address_home(struct direct_registers *r, direct_reg reg, struct x86_instr *instr)
{
    const struct direct_virtual *virtual = &r->list->virtuals.items[reg];
    struct direct_whereabouts *where = &r->where[reg];
    if (!where->has_home) {
        uint32_t size_bytes = virtual->class == DIRECT_VECTOR ? r->list->vector_bytes : sizeof(uint64_t);
        where->home = virtual->constant ? direct_pool(r->assembler, virtual->constant, size_bytes)
                                        : take_slot(r, virtual);
        where->has_home = true;
    }
    instr->memory = true;
    instr->registers[X86_RM] = virtual->constant ? X86_RIP : X86_RBP;
    instr->displacement += (int32_t)where->home;
}

void direct_assemble_move(struct direct_registers *r, uint32_t to, uint32_t from)
{
    struct x86_instr instr = transfer(r, to, false);
    instr.registers[X86_RM] = direct_encoding_of(from);
    if (to != from)
        direct_assemble(r->assembler, &instr);
}

/* Some constants take no load. */
static bool make_constant(const struct direct_registers *r, const struct direct_virtual *virtual, uint8_t number,
                          struct x86_instr *instr)
{
    static const uint8_t zeros[64];
    uint64_t bits;
    memcpy(&bits, virtual->constant, sizeof(bits));
    if (virtual->class == DIRECT_GENERAL && bits <= UINT32_MAX)
        *instr = (struct x86_instr){X86_mov_imm, 4, {[X86_RM] = number}, .imm = (int32_t)bits};
    else if (virtual->class == DIRECT_VECTOR && !memcmp(virtual->constant, zeros, r->list->vector_bytes))
        *instr = (struct x86_instr){X86_vpxor, 16, {number, number, number}};
    else
        return false;
    return true;
}

void direct_assemble_load(struct direct_registers *r, uint32_t real, direct_reg reg)
{
    const struct direct_virtual *virtual = &r->list->virtuals.items[reg];
    struct x86_instr instr = transfer(r, real, false);
    if (!virtual->constant || !make_constant(r, virtual, direct_encoding_of(real), &instr))
        direct_address_home(r, reg, &instr);
    direct_assemble(r->assembler, &instr);
}

void direct_assemble_store(struct direct_registers *r, direct_reg reg, uint32_t real)
{
    struct x86_instr instr = transfer(r, real, true);
    direct_address_home(r, reg, &instr);
    direct_assemble(r->assembler, &instr);
}

void direct_hold(struct direct_registers *r, uint32_t real, direct_reg reg, bool dirty)
{
    r->where[reg].real = (uint8_t)real;
    r->now.holders[real] = reg;
    r->now.held |= DIRECT_BIT(real);
    r->now.dirty |= (uint64_t)dirty << real;
}

void direct_drop(struct direct_registers *r, direct_reg reg)
{
    if (reg < DIRECT_PARAMETER)
        return;
    uint64_t others = ~DIRECT_BIT(r->where[reg].real);
    r->now.held &= others;
    r->now.dirty &= others;
    r->where[reg].real = DIRECT_NOWHERE;
}

void direct_clean(struct direct_registers *r, direct_reg reg)
{
    uint32_t real = r->where[reg].real;
    if (r->now.dirty & DIRECT_BIT(real))
        direct_assemble_store(r, reg, real);
    r->now.dirty &= ~DIRECT_BIT(real);
}

void direct_release(struct direct_registers *r, direct_reg reg)
{
    const struct direct_virtual *virtual = &r->list->virtuals.items[reg];
    direct_drop(r, reg);
    if (r->where[reg].has_home && !virtual->constant)
        UTIL_PUSH(r->list->arena, &r->free_slots[virtual->class == DIRECT_VECTOR]) = r->where[reg].home;
}

uint32_t direct_make_room(struct direct_registers *r, direct_reg reg)
{
    const struct direct_life *lives = r->list->lives;
    uint64_t usable = r->usable[r->list->virtuals.items[reg].class], vacant = usable & ~r->now.held;
    if (vacant) {
        uint32_t expected = r->where[lives[reg].feeds ? lives[reg].feeds : reg].expected;
        return vacant & DIRECT_BIT(expected) ? expected : (uint32_t)__builtin_ctzll(vacant);
    }
    /* One that is at home already leaves for nothing, so it counts as twice as far from its next use. */
    uint32_t victim = 0;
    uint64_t farthest = 0;
    UTIL_FOR_EACH_BIT(real, usable & ~r->locked) {
        uint64_t distance = (uint64_t)(lives[r->now.holders[real]].next_use - r->place + 1)
                            << !(r->now.dirty >> real & 1);
        if (distance >= farthest) {
            farthest = distance;
            victim = (uint32_t)real;
        }
    }
    direct_clean(r, r->now.holders[victim]);
    direct_drop(r, r->now.holders[victim]);
    return victim;
}

uint32_t direct_fetch(struct direct_registers *r, direct_reg reg)
{
    if (!direct_is_held(r, reg)) {
        uint32_t real = direct_make_room(r, reg);
        direct_assemble_load(r, real, reg);
        direct_hold(r, real, reg, false);
    }
    r->locked |= DIRECT_BIT(r->where[reg].real);
    return r->where[reg].real;
}
