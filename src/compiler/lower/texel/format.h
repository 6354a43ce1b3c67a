/* Texels as IR: where they are, how they are loaded and stored, and how their bits become numbers and back.
 *
 * A texel's words are its bytes as little-endian U32, format_word_count() of them, with zeros past the last byte.
 * Its channels are red, green, blue and alpha; depth or stencil is red. A channel is a U32 in the integer formats,
 * extended as the format says, and an F32 in the others. Channels of 64 bits are U64 or F64. */
#pragma once
#include "compiler/ir/builder.h"
#include "format/layout.h"

/* Any texel size. Bounds are checked for each piece of up to 16 bytes; each piece that is out of bounds reads zero. */
void lower_load_texel(struct ir_builder *b, uint32_t block_bytes, struct ir_address address, struct ir_value **words);
/* A texel and the one after it, of an access without bounds. */
void lower_load_pair(struct ir_builder *b, uint32_t block_bytes, struct ir_address address, struct ir_value **first,
                     struct ir_value **second);
void lower_store_texel(struct ir_builder *b, uint32_t block_bytes, struct ir_address address,
                       struct ir_value *const *words);

/* For plain formats and the shared exponent. A channel that the format lacks reads as 0, or as 1 for alpha. sRGB is
 * decoded. Zero, one and minus one are exact. */
void lower_unpack(struct ir_builder *b, const struct format_info *format, struct ir_value *const *words,
                  struct ir_value *channels[4]);
/* The inverse, but not for the scaled formats, which only vertices have. Channels may come as U32 or F32 alike: the
 * format says what their bits mean. Those that it lacks may be NULL. Floats are clamped to a normalized format's range
 * and rounded to nearest; integers lose their upper bits. */
void lower_pack(struct ir_builder *b, const struct format_info *format, struct ir_value *const channels[4],
                struct ir_value **words);
/* Clamps integer channels to the format's range, for the writers that must saturate. Other formats are left alone. */
void lower_clamp_integers(struct ir_builder *b, const struct format_info *format, struct ir_value *channels[4]);

/* The lesser or the greater of two words of depth or stencil, by the mode. */
struct ir_value *lower_extreme(struct ir_builder *b, const struct format_info *format, VkResolveModeFlagBits mode,
                               struct ir_value *first, struct ir_value *second);

/* lower_pack() on constants, done at once. A depth goes in float32[0] and a stencil value in uint32[0], with their
 * plane's format. Returns false when there is no memory. */
MUST_USE bool lower_pack_constant(const struct format_info *format, const VkClearColorValue *value,
                                  uint32_t words[FORMAT_MAX_TEXEL_WORDS]);

/* One channel, between F32 and a U32 of `bits` bits (24 at most). An SNORM code is extended with its sign. */
struct ir_value *lower_unorm_to_float(struct ir_builder *b, struct ir_value *code, uint32_t bits);
struct ir_value *lower_snorm_to_float(struct ir_builder *b, struct ir_value *code, uint32_t bits);
struct ir_value *lower_float_to_unorm(struct ir_builder *b, struct ir_value *value, uint32_t bits);
struct ir_value *lower_float_to_snorm(struct ir_builder *b, struct ir_value *value, uint32_t bits);
/* Between a byte of sRGB and a linear F32, without tables. Every byte survives the round trip. */
struct ir_value *lower_srgb8_to_linear(struct ir_builder *b, struct ir_value *code);
struct ir_value *lower_linear_to_srgb8(struct ir_builder *b, struct ir_value *value);

/* A texel block's offset in its surface (format/layout.h) is the sum of these two U32. */
struct ir_value *lower_x_offset(struct ir_builder *b, enum format_tiling tiling, uint32_t block_bytes,
                                struct ir_value *x);
struct ir_value *lower_y_offset(struct ir_builder *b, enum format_tiling tiling, uint32_t block_bytes,
                                struct ir_value *y, struct ir_value *row_stride_bytes);

/* Splits a coordinate below 65,536 into its block and its place in that block. */
struct lower_block_coord {
    struct ir_value *block, *within;
};
struct lower_block_coord lower_split_coord(struct ir_builder *b, struct ir_value *coord, uint32_t block_size);

/* One texel of a compressed format. */
struct lower_compressed_tap {
    struct ir_value *offset;   /* U32: of the block, from the base. */
    struct ir_value *x, *y;    /* U32: within the block. */
    struct ir_value *words[2]; /* The result: the texel's words in the format's `decoded` format. */
};

/* BC1 to BC5 are decoded where they are read, from the words of the tap's block. */
static inline bool lower_is_s3tc(const struct format_info *format)
{
    return format->codec >= FORMAT_CODEC_BC1_RGB && format->codec <= FORMAT_CODEC_BC5;
}

void lower_decode_s3tc(struct ir_builder *b, const struct format_info *format, struct ir_value *const *block,
                       struct lower_compressed_tap *tap);

/* For the other formats. Reads up to four taps with one call, so ask for a filter's footprint at once. `base` is a U64
 * that may differ between lanes. Every active lane's blocks must be readable, unless its base is zero: it then reads
 * zero. */
void lower_fetch_compressed(struct ir_builder *b, const struct format_info *format, struct ir_value *base,
                            struct lower_compressed_tap *taps, uint32_t tap_count);
