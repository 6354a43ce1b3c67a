/* An image view as IR: its levels, the addresses of its texels, and their words. */
#pragma once
#include "compiler/lower/image/form.h"
#include "compiler/lower/texel/format.h"

struct image_view {
    struct ir_builder *b;
    struct abi_image_key key;
    struct ir_value *descriptor;
    const struct format_info *format;  /* Of the blocks in memory. */
    const struct format_info *decoded; /* Of the words that a tap gives. */
    bool residency;                    /* A tap's word is then 1 for a hole, and otherwise 0, as a float. */
    uint32_t plane;
    /* How many texels of the descriptor's extent make one of this view, as powers of two: for chroma. */
    uint32_t shifts[2];
};

/* Returns false when the key is null, or one that the operation cannot use. */
bool image_view_init(struct image_view *view, struct ir_builder *b, const struct image_operation *operation);

/* Whether each row ends in a copy of its first texel. */
static inline bool image_wraps(const struct image_view *view)
{
    const struct format_info *format = view->format;
    return view->key.wraps && (format->kind == FORMAT_PLAIN || format->kind == FORMAT_SHARED_EXPONENT);
}

#define IMAGE_FIELD(view, member)                                                                                      \
    ir_load_field((view)->b, IR_U32, (view)->descriptor, offsetof(struct abi_image_descriptor, member))

/* One level in each lane. */
struct image_level {
    struct ir_value *size[3]; /* Width, height and sheets. */
    struct ir_value *base;    /* U64, the same in all lanes. */
    struct ir_value *offset, *row_stride, *sheet_stride;
};

/* `index` is a level of the view, or NULL for its first. */
struct image_level image_level(const struct image_view *view, struct ir_value *index);

/* Fetches and gathers read zero from the levels below this one. */
struct ir_value *image_lowest_level(const struct image_view *view);

/* A texel inside its level. */
struct image_tap {
    struct ir_value *x, *y;
    struct ir_value *sheet, *sample; /* NULL is zero. */
    struct ir_value *words[4];       /* Filled by image_load_taps(). */
};

struct ir_address image_tap_address(const struct image_view *view, const struct image_level *level,
                                    const struct image_tap *tap);

/* Loads up to four taps. Lanes outside `mask` read zero, and their taps may be anywhere; without a mask, even the
 * taps of inactive lanes are inside the level. `flags` are added to the loads' own. */
void image_load_taps(const struct image_view *view, const struct image_level *level, struct image_tap *taps,
                     uint32_t tap_count, struct ir_value *mask, uint32_t flags);

/* Loads the first tap of an image that wraps, and for the second whatever follows it in the row. */
void image_load_pair(const struct image_view *view, const struct image_level *level, struct image_tap pair[2]);

/* Zero or one, as a channel of the view. */
struct ir_value *image_channel_constant(const struct image_view *view, uint32_t value);
/* Gives each channel that the format lacks its default. */
void image_fill_missing_channels(const struct image_view *view, struct ir_value *channels[4]);
void image_unpack_tap(const struct image_view *view, const struct image_tap *tap, struct ir_value *channels[4]);

static inline uint32_t image_swizzle_source(const struct image_view *view, uint32_t component)
{
    uint32_t source = view->key.swizzle >> component * ABI_SWIZZLE_BITS & ((1U << ABI_SWIZZLE_BITS) - 1);
    return MIN(source, (uint32_t)ABI_SWIZZLE_ONE);
}

void image_swizzle(const struct image_view *view, struct ir_value *channels[4]);
