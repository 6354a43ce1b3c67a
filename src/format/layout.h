/* Where an image's texels are in memory.
 *
 * A plane holds its levels one after another, a level its slices (layers, or steps of depth), and a slice its samples.
 * One sample of one slice is a surface. A linear surface is rows of texel blocks. A tiled one is rows of 4x4 patches,
 * padded to whole patches, and each patch is 16 texel blocks in quad order:
 *
 *      0  1  4  5
 *      2  3  6  7
 *      8  9 12 13
 *     10 11 14 15
 *
 * A layout depends on the size of a texel block and on each level's extent in blocks, never on the format or the
 * usage, so images alias as Vulkan requires. Surfaces start at multiples of FORMAT_ALIGNMENT_BYTES. */
#pragma once
#include "format/format.h"

enum {
    FORMAT_MAX_LEVELS = 15,
    FORMAT_PATCH_SIZE = 4,
    FORMAT_PATCH_BLOCKS = FORMAT_PATCH_SIZE * FORMAT_PATCH_SIZE,
    FORMAT_ALIGNMENT_BYTES = 64,
    FORMAT_ROW_ALIGNMENT_BYTES = 16,
};

struct format_level {
    uint64_t offset_bytes; /* From the start of the plane. */
    uint64_t slice_stride_bytes, sample_stride_bytes;
    uint32_t row_stride_bytes; /* When tiled, from one row of patches to the next. */
    uint32_t width, height;    /* In the plane's texels. */
    uint32_t width_blocks, height_blocks;
    uint32_t slices;
};

/* One plane. */
struct format_layout {
    VkFormat format;
    uint32_t block_bytes;
    uint32_t level_count, samples;
    bool tiled;
    bool volume;           /* Slices are steps of depth, and halve with each level. */
    uint64_t offset_bytes; /* From the start of an image that is not disjoint. */
    uint64_t size_bytes;
    struct format_level levels[FORMAT_MAX_LEVELS];
};

struct format_image_shape {
    VkFormat format;
    VkExtent3D extent;
    uint32_t levels, layers, samples;
    bool tiled, volume;
    /* For a linear image of one level whose maker chose them; otherwise zero. */
    uint32_t row_stride_bytes[FORMAT_MAX_PLANES];
};

struct format_image {
    VkFormat format;
    uint32_t plane_count;
    uint64_t size_bytes; /* Of all planes. */
    struct format_layout planes[FORMAT_MAX_PLANES];
    uint8_t *memory[FORMAT_MAX_PLANES]; /* Where each plane starts. The owner sets these when memory is bound. */
};

/* Fills all but `memory`, which becomes NULL. */
void format_image_init(struct format_image *image, const struct format_image_shape *shape);

/* What vkGetImageSubresourceLayout reports, with the offset counted from the start of the plane. `size` is also what a
 * host copy with VK_HOST_IMAGE_COPY_MEMCPY_BIT moves. */
VkSubresourceLayout format_subresource_layout(const struct format_layout *layout, uint32_t level, uint32_t layer);

/* One sample of one slice. */
struct format_surface {
    uint8_t *memory;
    size_t row_stride_bytes;
    uint32_t block_bytes;
    bool tiled;
};

static inline struct format_surface format_surface(const struct format_layout *layout, uint8_t *plane_memory,
                                                   uint32_t level, uint32_t slice, uint32_t sample)
{
    const struct format_level *at = &layout->levels[level];
    return (struct format_surface){
        .memory = plane_memory + at->offset_bytes + slice * at->slice_stride_bytes + sample * at->sample_stride_bytes,
        .row_stride_bytes = at->row_stride_bytes,
        .block_bytes = layout->block_bytes,
        .tiled = layout->tiled,
    };
}

/* In a tiled surface, block (x, y) is number format_tiled_x(x) + format_tiled_y(y) of row y / 4. */
static inline uint32_t format_tiled_x(uint32_t x)
{
    return (x & 1) | (x & 2) << 1 | (x & ~3U) << 2;
}

static inline uint32_t format_tiled_y(uint32_t y)
{
    return (y & 1) << 1 | (y & 2) << 2;
}

static inline uint8_t *format_block_address(const struct format_surface *surface, uint32_t x, uint32_t y)
{
    if (!surface->tiled)
        return surface->memory + y * surface->row_stride_bytes + (size_t)x * surface->block_bytes;
    return surface->memory + y / FORMAT_PATCH_SIZE * surface->row_stride_bytes +
           (size_t)(format_tiled_x(x) + format_tiled_y(y)) * surface->block_bytes;
}

/* A rectangle of texel blocks. */
struct format_rect {
    uint32_t x, y, width, height;
};

/* Copies `from` of `source` to (x, y) of `target`. Both have blocks of one size, and either may be tiled. Like the
 * fill, it runs on the caller's thread and writes no block outside its rectangle. */
void format_copy_rect(const struct format_surface *target, uint32_t x, uint32_t y, const struct format_surface *source,
                      struct format_rect from);
void format_fill_rect(const struct format_surface *target, struct format_rect rect, const void *block);
