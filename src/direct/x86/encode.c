/* One encoder for all rows: prefixes, the opcode, ModRM with its index and displacement, and the immediate. */
#include "direct/x86/encode.h"

/* Numbered as VEX has them. */
enum prefix { PREFIX_NP, PREFIX_66, PREFIX_F3, PREFIX_F2, PREFIX_LOCK };
enum map { MAP_NONE, MAP_0F, MAP_0F38, MAP_0F3A };
/* The W bit: clear, set, set for a size of 8, or set in EVEX alone. */
enum { W0, W1, WS, WE };

#define LEGACY(prefix, map) false, PREFIX_##prefix, MAP_##map
#define VEX(prefix, map) true, PREFIX_##prefix, MAP_##map
#define SAME ""

const struct x86_row x86_rows[X86_MNEMONIC_COUNT] = {
#define X86(id, name, evex_name, encoding, opcode, w, reg, vvvv, rm, memory_bytes, flags)                              \
    {name, evex_name, encoding, opcode, w, {X86_##reg, X86_##vvvv, X86_##rm}, memory_bytes, flags},
#include "direct/x86/instructions.def"
#undef X86
};
UTIL_ASSERT_FITS(X86_MNEMONIC_COUNT, 8);

uint32_t x86_kind_bytes(enum x86_kind kind, uint32_t size_bytes)
{
    switch (kind) {
    case X86_G8: return 1;
    case X86_G16: return 2;
    case X86_G32: return 4;
    case X86_G64: return 8;
    case X86_H: return size_bytes / 2;
    case X86_Q: return size_bytes / 4;
    case X86_X: return 16;
    default: return size_bytes;
    }
}

bool x86_needs_evex(const struct x86_instr *instr)
{
    const struct x86_row *row = &x86_rows[instr->mnemonic];
    if (!row->evex_name || !row->name)
        return row->evex_name;
    uint32_t numbers = instr->registers[X86_REG] | instr->registers[X86_VVVV];
    numbers |= instr->memory ? 0 : instr->registers[X86_RM];
    return numbers >= 16 || instr->mask || instr->size_bytes == 64;
}

/* The fields' numbers, whose upper bits go into the prefix. */
struct numbers {
    uint32_t reg, vvvv, index, base;
    bool w;
};

static uint8_t *put_legacy_prefixes(uint8_t *at, const struct x86_row *row, struct numbers n)
{
    static const uint8_t prefixes[] = {
        [PREFIX_66] = 0x66, [PREFIX_F3] = 0xf3, [PREFIX_F2] = 0xf2, [PREFIX_LOCK] = 0xf0};
    if (row->prefix)
        *at++ = prefixes[row->prefix];
    uint32_t rex = n.w << 3 | (n.reg >> 3) << 2 | (n.index >> 3) << 1 | n.base >> 3;
    if (rex || (row->kinds[X86_REG] == X86_G8 && n.reg >= X86_RSP))
        *at++ = (uint8_t)(0x40 | rex);
    if (row->map)
        *at++ = 0x0f;
    return at;
}

static uint8_t *put_vex(uint8_t *at, const struct x86_instr *instr, const struct x86_row *row, struct numbers n)
{
    bool long_form = instr->size_bytes == 32 || row->kinds[X86_VVVV] == X86_K;
    uint32_t last = (~n.vvvv & 15) << 3 | long_form << 2 | row->prefix;
    if (row->map == MAP_0F && !n.w && (n.index | n.base) < 8) {
        *at++ = 0xc5;
        *at++ = (uint8_t)((~n.reg & 8) << 4 | last);
        return at;
    }
    *at++ = 0xc4;
    *at++ = (uint8_t)((~n.reg & 8) << 4 | (~n.index & 8) << 3 | (~n.base & 8) << 2 | row->map);
    *at++ = (uint8_t)(n.w << 7 | last);
    return at;
}

static uint8_t *put_evex(uint8_t *at, const struct x86_instr *instr, const struct x86_row *row, struct numbers n)
{
    uint32_t x = instr->memory ? n.index : n.base >> 1;
    uint32_t v = row->flags & X86_VECTOR_INDEX ? n.index : n.vvvv;
    *at++ = 0x62;
    *at++ = (uint8_t)((~n.reg & 8) << 4 | (~x & 8) << 3 | (~n.base & 8) << 2 | (~n.reg & 16) | row->map);
    *at++ = (uint8_t)(n.w << 7 | (~n.vvvv & 15) << 3 | 4 | row->prefix);
    *at++ = (uint8_t)(instr->zeroing << 7 | instr->size_bytes / 32 << 5 | (~v & 16) >> 1 | instr->mask);
    return at;
}

static uint8_t *put_word(uint8_t *at, int32_t word)
{
    memcpy(at, &word, sizeof(word));
    return at + sizeof(word);
}

/* A displacement of one byte counts in units, which are bytes except in EVEX. */
static uint8_t *put_address(uint8_t *at, const struct x86_instr *instr, uint32_t reg, uint32_t unit_log2)
{
    uint32_t base = instr->registers[X86_RM];
    if (base == X86_RIP) {
        *at++ = (uint8_t)(reg << 3 | X86_RBP);
        return put_word(at, instr->displacement);
    }
    int32_t units = instr->displacement >> unit_log2;
    bool is_short = units == (int8_t)units && !(instr->displacement & ((1 << unit_log2) - 1));
    uint32_t mode = !instr->displacement && (base & 7) != X86_RBP ? 0 : is_short ? 1 : 2;
    if (instr->scale || (base & 7) == X86_RSP) {
        *at++ = (uint8_t)(mode << 6 | reg << 3 | X86_RSP);
        uint32_t index = instr->scale ? util_log2(instr->scale) << 3 | (instr->index & 7) : X86_RSP;
        *at++ = (uint8_t)(index << 3 | (base & 7));
    } else {
        *at++ = (uint8_t)(mode << 6 | reg << 3 | (base & 7));
    }
    if (mode == 1)
        *at++ = (uint8_t)units;
    return mode == 2 ? put_word(at, instr->displacement) : at;
}

static uint32_t imm_bytes(const struct x86_instr *instr, uint32_t flags)
{
    if (flags & X86_SHORT_IMM)
        return instr->imm == (int8_t)instr->imm ? 1 : 4;
    return flags & X86_IMM32 ? 4 : !!(flags & (X86_IMM8 | X86_IMM_REGISTER));
}

struct x86_length x86_encode(const struct x86_instr *instr, uint8_t bytes[X86_MAX_BYTES])
{
    const struct x86_row *row = &x86_rows[instr->mnemonic];
    bool evex = x86_needs_evex(instr);
    enum x86_kind reg_kind = row->kinds[X86_REG];
    struct numbers n = {
        .reg = reg_kind >= X86_D0 ? reg_kind - X86_D0 : instr->registers[X86_REG],
        .vvvv = instr->registers[X86_VVVV],
        .index = instr->scale ? instr->index : 0,
        .base = instr->registers[X86_RM] & (instr->memory ? 15 : 31),
        .w = row->w == W1 || (row->w == WS && instr->size_bytes == 8) || (row->w == WE && evex),
    };
    uint8_t *at = evex       ? put_evex(bytes, instr, row, n)
                  : row->vex ? put_vex(bytes, instr, row, n)
                             : put_legacy_prefixes(bytes, row, n);

    uint32_t immediate = imm_bytes(instr, row->flags);
    *at++ = (uint8_t)(row->opcode | instr->condition | (row->flags & X86_SHORT_IMM && immediate == 1 ? 2 : 0));
    if (instr->memory) {
        uint32_t unit = row->memory_bytes ? row->memory_bytes : x86_kind_bytes(row->kinds[X86_RM], instr->size_bytes);
        at = put_address(at, instr, n.reg & 7, evex ? util_log2(unit) : 0);
    } else if (reg_kind != X86_NO) {
        *at++ = (uint8_t)(0xc0 | (n.reg & 7) << 3 | (n.base & 7));
    } else if (row->kinds[X86_RM] != X86_NO) {
        at[-1] |= n.base & 7; /* The register is part of the opcode. Valgrind knows no other `pop`. */
    }
    if (immediate == 4)
        at = put_word(at, instr->imm);
    else if (immediate)
        *at++ = (uint8_t)(row->flags & X86_IMM_REGISTER ? instr->mask << 4 : instr->imm);
    return (struct x86_length){(uint8_t)(at - bytes), (uint8_t)immediate};
}
