/* Works out the layout that layout.h describes. Three extents of 16 bits, the samples and a block's
 * bytes make less than 2^58, so once those are checked no product overflows. */
#include "format/layout.h"

static uint32_t level_extent(uint32_t extent, uint32_t level)
{
    return MAX(extent >> level, 1U);
}

static struct format_level lay_out_level(const struct format_image_shape *shape, uint32_t plane, bool wraps,
                                         uint32_t level)
{
    const struct format_plane *source = &format_info(shape->format)->planes[plane];
    const struct format_info *info = format_info(source->format);
    struct format_level at = {
        .width = level_extent(DIV_ROUND_UP(shape->extent.width, 1U << source->shift_x), level),
        .height = level_extent(DIV_ROUND_UP(shape->extent.height, 1U << source->shift_y), level),
        .sheets = shape->volume ? level_extent(shape->extent.depth, level) : shape->layers,
    };
    at.width_blocks = DIV_ROUND_UP(at.width, info->block_width);
    at.height_blocks = DIV_ROUND_UP(at.height, info->block_height);

    uint32_t rows = at.height_blocks;
    if (wraps) {
        at.row_stride_bytes = (at.width_blocks + 1) * info->block_bytes;
    } else if (shape->tiling >= FORMAT_PAGED) {
        const struct format_page_shape page = format_page_shape(shape->tiling, info->block_bytes);
        rows = DIV_ROUND_UP(rows, 1U << page.y);
        at.row_stride_bytes = DIV_ROUND_UP(at.width_blocks, 1U << page.x) * UTIL_SPARSE_PAGE_BYTES;
    } else if (shape->tiling == FORMAT_TILED) {
        rows = DIV_ROUND_UP(rows, FORMAT_STAMP_SIZE);
        at.row_stride_bytes =
            DIV_ROUND_UP(at.width_blocks, FORMAT_STAMP_SIZE) * FORMAT_STAMP_BLOCKS * info->block_bytes;
    } else if (shape->row_stride_bytes[plane]) {
        at.row_stride_bytes = shape->row_stride_bytes[plane];
    } else {
        /* A row is also a whole number of blocks: applications divide its stride by their size. */
        uint32_t unit_bytes = FORMAT_ROW_ALIGNMENT_BYTES;
        while (unit_bytes % info->block_bytes)
            unit_bytes += FORMAT_ROW_ALIGNMENT_BYTES;
        at.row_stride_bytes = DIV_ROUND_UP(at.width_blocks * info->block_bytes, unit_bytes) * unit_bytes;
    }
    at.sample_stride_bytes = util_align((uint64_t)rows * at.row_stride_bytes, FORMAT_ALIGNMENT_BYTES);
    at.sheet_stride_bytes = at.sample_stride_bytes * shape->samples;
    return at;
}

static bool is_count(uint32_t count, uint32_t largest)
{
    return count >= 1 && count <= largest;
}

static bool is_in_range(const struct format_image_shape *shape)
{
    return format_info(shape->format)->plane_count && is_count(shape->extent.width, FORMAT_MAX_EXTENT) &&
           is_count(shape->extent.height, FORMAT_MAX_EXTENT) && is_count(shape->extent.depth, FORMAT_MAX_EXTENT) &&
           is_count(shape->layers, shape->volume ? 1 : FORMAT_MAX_EXTENT) &&
           is_count(shape->levels, FORMAT_MAX_LEVELS) && is_count(shape->samples, FORMAT_MAX_SAMPLES) &&
           util_is_power_of_two(shape->samples);
}

/* How many times its sheet stride a level of one layer takes. */
static uint32_t slab_count(const struct format_layout *layout, const struct format_level *level)
{
    if (layout->tiling == FORMAT_PAGED_VOLUME)
        return DIV_ROUND_UP(level->sheets, 1U << format_page_shape(layout->tiling, layout->block_bytes).z);
    return layout->volume ? level->sheets : 1;
}

bool format_image_init(struct format_image *image, const struct format_image_shape *shape)
{
    const struct format_info *info = format_info(shape->format);
    *image = (struct format_image){.format = shape->format, .plane_count = info->plane_count};
    if (!is_in_range(shape))
        return false;

    for (uint32_t plane = 0; plane < info->plane_count; plane++) {
        struct format_layout *layout = &image->planes[plane];
        layout->format = info->planes[plane].format;
        layout->block_bytes = format_info(layout->format)->block_bytes;
        layout->level_count = shape->levels;
        layout->samples = shape->samples;
        layout->wraps =
            shape->only_sampled && shape->tiling == FORMAT_TILED && format_loads_in_pairs(layout->block_bytes);
        layout->tiling = layout->wraps ? FORMAT_LINEAR : shape->tiling;
        layout->volume = shape->volume;
        layout->offset_bytes = image->size_bytes;
        for (uint32_t level = 0; level < shape->levels; level++) {
            struct format_level *at = &layout->levels[level];
            *at = lay_out_level(shape, plane, layout->wraps, level);
            at->offset_bytes = layout->size_bytes;
            layout->size_bytes += at->sheet_stride_bytes * slab_count(layout, at);
        }
        if (!shape->volume) {
            for (uint32_t level = 0; level < shape->levels; level++)
                layout->levels[level].sheet_stride_bytes = layout->size_bytes;
            layout->size_bytes *= shape->layers;
        }
        image->size_bytes += layout->size_bytes;
    }
    /* Shaders find a row by an offset of 32 bits. */
    return image->planes[0].levels[0].sample_stride_bytes <= UINT64_C(1) << 32;
}

VkSubresourceLayout format_subresource_layout(const struct format_layout *layout, uint32_t level, uint32_t layer)
{
    const struct format_level *at = &layout->levels[level];
    return (VkSubresourceLayout){
        .offset = at->offset_bytes + layer * at->sheet_stride_bytes,
        .size = at->sample_stride_bytes * layout->samples * slab_count(layout, at),
        .rowPitch = layout->tiling == FORMAT_TILED ? at->row_stride_bytes / FORMAT_STAMP_SIZE : at->row_stride_bytes,
        .arrayPitch = at->sheet_stride_bytes,
        .depthPitch = at->sheet_stride_bytes,
    };
}

struct format_surface format_page_at(const struct format_surface *surface, uint32_t *x, uint32_t *y)
{
    const struct format_page_shape shape = format_page_shape(surface->tiling, surface->block_bytes);
    struct format_surface page = *surface;
    page.memory +=
        (size_t)(*y >> shape.y) * surface->row_stride_bytes + (size_t)(*x >> shape.x) * UTIL_SPARSE_PAGE_BYTES;
    page.row_stride_bytes = FORMAT_STAMP_SIZE * surface->block_bytes << shape.x;
    page.tiling = FORMAT_TILED;
    *x %= 1U << shape.x;
    *y %= 1U << shape.y;
    return page;
}
