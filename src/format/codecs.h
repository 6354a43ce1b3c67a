/* What the block decoders share. */
#pragma once
#include "format/decode.h"

/* A block of 16 bytes as one little-endian number. */
__extension__ typedef unsigned __int128 format_bits;

static inline format_bits format_load_bits(const uint8_t *block)
{
    format_bits bits;
    memcpy(&bits, block, sizeof(bits));
    return bits;
}

static inline uint64_t format_load_half_block(const uint8_t *block)
{
    uint64_t bits;
    memcpy(&bits, block, sizeof(bits));
    return bits;
}

/* `count` is below 32. */
static inline uint32_t format_field(uint64_t bits, uint32_t first, uint32_t count)
{
    return (uint32_t)(bits >> first) & ((1U << count) - 1);
}

/* Removes the lowest `count` bits, and returns them. */
static inline uint32_t format_take(format_bits *bits, uint32_t count)
{
    uint32_t taken = format_field((uint64_t)*bits, 0, count);
    *bits >>= count & 31;
    return taken;
}

static inline int32_t format_sign_extend(uint32_t value, uint32_t bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

/* From four bits or more to eight, by repeating the upper ones. */
static inline uint32_t format_widen(uint32_t value, uint32_t bits)
{
    return value << (8 - bits) | value >> (2 * bits - 8);
}

static inline uint32_t format_rgba(uint32_t red, uint32_t green, uint32_t blue, uint32_t alpha)
{
    return red | green << 8 | blue << 16 | alpha << 24;
}

static inline uint32_t format_rgba_clamped(int32_t red, int32_t green, int32_t blue, int32_t alpha)
{
    return format_rgba(CLAMP(red, 0, 255), CLAMP(green, 0, 255), CLAMP(blue, 0, 255), CLAMP(alpha, 0, 255));
}

/* RGBA8 colours from one to another, with the channels spread over 16 bits each so that one product scales all four. */
struct format_ramp {
    uint64_t start, step;
};

#define FORMAT_SPREAD_BYTES UINT64_C(0x00ff00ff00ff00ff)

static inline struct format_ramp format_ramp(uint32_t from, uint32_t to)
{
    uint64_t spread_from = (from | (uint64_t)from << 24) & FORMAT_SPREAD_BYTES;
    uint64_t spread_to = (to | (uint64_t)to << 24) & FORMAT_SPREAD_BYTES;
    return (struct format_ramp){64 * spread_from + UINT64_C(0x0020002000200020), spread_to - spread_from};
}

/* (from * (64 - weight) + to * weight + 32) / 64 in each channel. The borrows in `step` cancel in the sum. */
static inline uint32_t format_ramp_at(struct format_ramp ramp, uint32_t weight)
{
    uint64_t spread = (ramp.start + ramp.step * weight) >> 6 & FORMAT_SPREAD_BYTES;
    return (uint32_t)(spread | spread >> 24);
}

void format_decode_bc6h(const uint8_t *block, bool is_signed, uint16_t texels[16][4]);
void format_decode_bc7(const uint8_t *block, uint32_t texels[16]);
void format_decode_etc2_color(const uint8_t *block, bool punch_through, uint32_t texels[16]);
void format_decode_etc2_rgba(const uint8_t *block, uint32_t texels[16]);
void format_decode_astc(const struct format_info *format, const uint8_t *block, void *texels);

/* One channel of 16 bits, written to every `stride`-th word. */
void format_decode_eac(const uint8_t *block, bool is_signed, uint16_t *texels, size_t stride);
