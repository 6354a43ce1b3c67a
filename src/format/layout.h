/* Where an image's texels are in memory.
 *
 * A sheet is a layer, a cube's face, or one step of depth, and holds its samples one after another. A plane holds its
 * layers, a layer its chain of levels, and a level of a volume its sheets. So layers are equally far apart in every
 * level. A linear sample is rows of texel blocks. A tiled one is rows of 4x4 stamps,
 * padded to whole stamps, and each stamp is 16 texel blocks in quad order:
 *
 *      0  1  4  5
 *      2  3  6  7
 *      8  9 12 13
 *     10 11 14 15
 *
 * An image with sparse residency is paged: each level is rows of pages, and in a volume slabs of those. A page is a
 * small tiled image, or a stack of them, and starts at a multiple of its size in the address space. The strides of rows
 * and sheets then lead from page to page.
 * A linear image may *wrap*: each row then ends in a copy of its first block, and has no other padding. So the two
 * texels that a filter wants of a row are always neighbours in memory. Whoever writes a first block calls
 * format_wrap().
 *
 * A layout depends on the size of a texel block and on each level's extent in blocks, never on the format, so images
 * alias as Vulkan requires. Samples start at multiples of FORMAT_ALIGNMENT_BYTES. */
#pragma once
#include "format/format.h"
#include "util/holes.h"

enum {
    FORMAT_MAX_LEVELS = 15,
    FORMAT_MAX_EXTENT = UINT16_MAX, /* And the most layers. */
    FORMAT_MAX_SAMPLES = 16,
    FORMAT_STAMP_SIZE = 4,
    FORMAT_STAMP_BLOCKS = FORMAT_STAMP_SIZE * FORMAT_STAMP_SIZE,
    FORMAT_ALIGNMENT_BYTES = 64,
    FORMAT_ROW_ALIGNMENT_BYTES = 16,
    FORMAT_MAX_PAIRED_BYTES = 8, /* Two such blocks are one load. */
};

/* How texel blocks are ordered in memory. */
enum format_tiling { FORMAT_LINEAR, FORMAT_TILED, FORMAT_PAGED, FORMAT_PAGED_VOLUME, FORMAT_TILING_COUNT };

/* Vulkan's standard sparse block, in texel blocks, as powers of two. */
struct format_page_shape {
    uint32_t x, y, z;
};

static inline struct format_page_shape format_page_shape(enum format_tiling tiling, uint32_t block_bytes)
{
    const uint32_t bits = UTIL_SPARSE_PAGE_SHIFT - util_log2(block_bytes);
    if (tiling == FORMAT_PAGED)
        return (struct format_page_shape){(bits + 1) / 2, bits / 2, 0};
    return (struct format_page_shape){(bits + 2) / 3, (bits + 1) / 3, bits / 3};
}

static inline bool format_loads_in_pairs(uint32_t block_bytes)
{
    return util_is_power_of_two(block_bytes) && block_bytes <= FORMAT_MAX_PAIRED_BYTES;
}

struct format_level {
    uint64_t offset_bytes; /* From the start of the plane. */
    uint64_t sheet_stride_bytes, sample_stride_bytes;
    uint32_t row_stride_bytes; /* When tiled, from one row of stamps to the next. */
    uint32_t width, height;    /* In the plane's texels. */
    uint32_t width_blocks, height_blocks;
    uint32_t sheets;
};

/* One plane. */
struct format_layout {
    VkFormat format;
    uint32_t block_bytes;
    uint32_t level_count, samples;
    enum format_tiling tiling;
    bool wraps;
    bool volume;           /* Sheets are steps of depth, and halve with each level. */
    uint64_t offset_bytes; /* From the start of an image that is not disjoint. */
    uint64_t size_bytes;
    struct format_level levels[FORMAT_MAX_LEVELS];
};

struct format_image_shape {
    VkFormat format;
    VkExtent3D extent;
    uint32_t levels, layers, samples;
    enum format_tiling tiling;
    bool volume;
    bool only_sampled; /* No shader or pass writes it. Planes of small blocks then wrap, in place of being tiled. */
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

/* Fills all but `memory`, which becomes NULL. Returns false for an unknown format, or a shape that is empty or too
 * large to address. */
MUST_USE bool format_image_init(struct format_image *image, const struct format_image_shape *shape);

/* What vkGetImageSubresourceLayout reports, with the offset counted from the start of the plane. `size` is also what a
 * host copy with VK_HOST_IMAGE_COPY_MEMCPY_BIT moves. */
VkSubresourceLayout format_subresource_layout(const struct format_layout *layout, uint32_t level, uint32_t layer);

/* Pixels in memory, from some sheet of one level on. Transfers, attachments and windows work on these, and descriptors
 * are made from them. Whoever uses one knows its extent. A row and a column alone name a block of the first sample of
 * the first sheet, and need only the first four members. */
struct format_surface {
    uint8_t *memory;           /* NULL: there is none. */
    uint32_t row_stride_bytes; /* When tiled, from one row of stamps to the next. */
    uint32_t block_bytes;
    enum format_tiling tiling;
    VkFormat format; /* Of one plane: never a combined depth and stencil format. */
    uint32_t samples;
    uint32_t wrap_column; /* Zero unless the rows wrap. */
    uint64_t sample_stride_bytes, sheet_stride_bytes;
};

/* `memory` is where a sheet starts. */
static inline uint64_t format_sheet_offset(const struct format_surface *surface, uint32_t sheet)
{
    if (surface->tiling != FORMAT_PAGED_VOLUME)
        return sheet * surface->sheet_stride_bytes;
    const uint64_t in_pages =
        (uint64_t)sheet * (UTIL_SPARSE_PAGE_BYTES >> format_page_shape(surface->tiling, surface->block_bytes).z);
    const uint64_t slabs = ((uintptr_t)surface->memory % UTIL_SPARSE_PAGE_BYTES + in_pages) / UTIL_SPARSE_PAGE_BYTES;
    return in_pages + slabs * (surface->sheet_stride_bytes - UTIL_SPARSE_PAGE_BYTES);
}

/* The same surface from a later sheet or sample on. */
static inline struct format_surface format_surface_from(struct format_surface surface, uint32_t sheet, uint32_t sample)
{
    surface.memory += format_sheet_offset(&surface, sheet) + sample * surface.sample_stride_bytes;
    return surface;
}

static inline struct format_surface format_surface(const struct format_image *image, uint32_t plane, uint32_t level,
                                                   uint32_t sheet)
{
    const struct format_layout *layout = &image->planes[plane];
    const struct format_level *at = &layout->levels[level];
    uint8_t *memory = image->memory[plane];
    const struct format_surface first = {
        .memory = memory ? memory + at->offset_bytes : NULL,
        .row_stride_bytes = at->row_stride_bytes,
        .block_bytes = layout->block_bytes,
        .tiling = layout->tiling,
        .format = layout->format,
        .samples = layout->samples,
        .wrap_column = layout->wraps ? at->width_blocks : 0,
        .sample_stride_bytes = at->sample_stride_bytes,
        .sheet_stride_bytes = at->sheet_stride_bytes,
    };
    return memory ? format_surface_from(first, sheet, 0) : first;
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

/* The page of a paged surface that a block is in, as a tiled surface. The coordinates become those within it. */
struct format_surface format_page_at(const struct format_surface *surface, uint32_t *x, uint32_t *y);

static inline uint8_t *format_block_address(const struct format_surface *surface, uint32_t x, uint32_t y)
{
    struct format_surface page;
    if (UNLIKELY(surface->tiling >= FORMAT_PAGED)) {
        page = format_page_at(surface, &x, &y);
        surface = &page;
    }
    if (surface->tiling == FORMAT_LINEAR)
        return surface->memory + (size_t)y * surface->row_stride_bytes + (size_t)x * surface->block_bytes;
    return surface->memory + (size_t)(y / FORMAT_STAMP_SIZE) * surface->row_stride_bytes +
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

/* Keeps a surface wrapping once this rectangle of it has been written. */
void format_wrap(const struct format_surface *surface, struct format_rect written);
