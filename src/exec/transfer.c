/* The transfers that move bytes unchanged: copies, fills and clears. Each becomes bands of rows that do not overlap,
 * so the result does not depend on which thread takes which. */
#include "compiler/lower/texel/format.h"
#include "exec/transfer_internal.h"
#include "program/program.h"

enum {
    BAND_BYTES = 128 << 10,   /* Long enough to hide the hand-off, and short enough to end together. */
    SERIAL_BYTES = 512 << 10, /* Less than this is done before another thread would be awake. */
    MEMORY_ROW_BYTES = 16 << 10,
};

struct band_items {
    const struct exec_bands *bands;
    uint32_t band_rows, bands_per_surface;
};

static void run_band_item(void *context, uint32_t item, uint32_t seat)
{
    const struct band_items *items = context;
    const struct exec_bands *bands = items->bands;
    uint32_t row = (bands->first_row & -FORMAT_STAMP_SIZE) + item % items->bands_per_surface * items->band_rows;
    bands->run(bands->job, item / items->bands_per_surface, MAX(row, bands->first_row),
               MIN(row + items->band_rows, bands->end_row), seat);
}

void exec_run_bands(const struct exec_transfer_context *context, const struct exec_bands *bands)
{
    if (bands->first_row >= bands->end_row)
        return;
    if (!context || bands->row_cost_bytes * (bands->end_row - bands->first_row) * bands->surface_count < SERIAL_BYTES) {
        for (uint32_t surface = 0; surface < bands->surface_count; surface++)
            bands->run(bands->job, surface, bands->first_row, bands->end_row, 0);
        return;
    }
    struct band_items items = {bands, util_align(DIV_ROUND_UP(BAND_BYTES, bands->row_cost_bytes), FORMAT_STAMP_SIZE)};
    items.bands_per_surface = DIV_ROUND_UP(bands->end_row - (bands->first_row & -FORMAT_STAMP_SIZE), items.band_rows);
    util_pool_run(context->pool, items.bands_per_surface * bands->surface_count, run_band_item, &items);
}

struct exec_sheets exec_sheets(const struct format_image *image, VkImageAspectFlags aspect,
                               const VkImageSubresourceLayers *subresource, uint32_t z, uint32_t depth)
{
    uint32_t plane = format_aspect_plane(format_info(image->format), aspect);
    const struct format_level *level = &image->planes[plane].levels[subresource->mipLevel];
    bool volume = image->planes[plane].volume;
    uint32_t first = volume ? z : subresource->baseArrayLayer;
    uint32_t count = volume ? depth : MIN(subresource->layerCount, level->sheets - first);
    return (struct exec_sheets){format_surface(image, plane, subresource->mipLevel, first), count, level, volume};
}

/* Plain memory is cut into rows of MEMORY_ROW_BYTES, of which the last may be short. */
static void run_on_memory(const struct exec_transfer_context *context, exec_band_fn *run, const void *job,
                          uint64_t size_bytes)
{
    exec_run_bands(context,
                   &(struct exec_bands){run, job, 1, 0, DIV_ROUND_UP(size_bytes, MEMORY_ROW_BYTES), MEMORY_ROW_BYTES});
}

static void copy_memory_band(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat)
{
    const struct exec_memory_copy *copy = job;
    uint64_t start = (uint64_t)first_row * MEMORY_ROW_BYTES;
    uint64_t end = MIN((uint64_t)end_row * MEMORY_ROW_BYTES, copy->size_bytes);
    assert(copy->target && copy->source);
    memmove((uint8_t *)copy->target + start, (const uint8_t *)copy->source + start, end - start);
    util_clear_holes((uint8_t *)copy->target + start, end - start);
}

static void copy_memory(const struct exec_transfer_context *context, const struct exec_memory_copy *copy)
{
    run_on_memory(context, copy_memory_band, copy, copy->size_bytes);
}

static void fill_memory_band(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat)
{
    const struct exec_memory_fill *fill = job;
    uint64_t start = (uint64_t)first_row * MEMORY_ROW_BYTES;
    uint64_t end = MIN((uint64_t)end_row * MEMORY_ROW_BYTES, fill->size_bytes);
    const struct format_surface words = {(uint8_t *)fill->target + start, .block_bytes = sizeof(fill->word)};
    format_fill_rect(&words, (struct format_rect){0, 0, (end - start) / sizeof(fill->word), 1}, &fill->word);
    util_clear_holes(words.memory, end - start);
}

/* A region's sheets, in an image or in plain memory. */
struct stack {
    struct format_surface first;
    uint32_t x, y; /* Where the region starts in each, in blocks. */
};

static struct stack image_stack(const struct exec_sheets *sheets, VkOffset3D offset)
{
    const struct format_info *format = format_info(sheets->surface.format);
    return (struct stack){sheets->surface, (uint32_t)offset.x / format->block_width,
                          (uint32_t)offset.y / format->block_height};
}

/* `index` counts the samples of all sheets. */
static struct format_surface stack_surface(const struct stack *stack, uint32_t index)
{
    return format_surface_from(stack->first, index / stack->first.samples, index % stack->first.samples);
}

struct stack_copy {
    struct stack target, source;
    uint32_t width;
    uint32_t first_row; /* Bands are cut at the stamps of a tiled side, so rows are counted as that side does. */
};

static void copy_stack_band(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat)
{
    const struct stack_copy *copy = job;
    struct format_surface target = stack_surface(&copy->target, surface);
    struct format_surface source = stack_surface(&copy->source, surface);
    uint32_t y = first_row - copy->first_row;
    format_copy_rect(&target, copy->target.x, copy->target.y + y, &source,
                     (struct format_rect){copy->source.x, copy->source.y + y, copy->width, end_row - first_row});
    format_wrap(&target, (struct format_rect){copy->target.x, copy->target.y + y, copy->width, end_row - first_row});
}

/* The extent is in texels of the plane that `sheets` are from. */
static void copy_stack(const struct exec_transfer_context *context, struct stack target, struct stack source,
                       const struct exec_sheets *sheets, VkExtent3D extent)
{
    const struct format_info *format = format_info(sheets->surface.format);
    struct stack_copy copy = {target, source, DIV_ROUND_UP(extent.width, format->block_width),
                              target.first.tiling != FORMAT_LINEAR ? target.y : source.y};
    exec_run_bands(context, &(struct exec_bands){
                                .run = copy_stack_band,
                                .job = &copy,
                                .surface_count = sheets->count * sheets->surface.samples,
                                .first_row = copy.first_row,
                                .end_row = copy.first_row + DIV_ROUND_UP(extent.height, format->block_height),
                                .row_cost_bytes = (uint64_t)copy.width * format->block_bytes,
                            });
}

static void copy_memory_image(const struct exec_transfer_context *context, const struct exec_memory_image_copy *copy,
                              bool to_image)
{
    struct exec_sheets sheets = exec_sheets(copy->image, copy->subresource.aspectMask, &copy->subresource,
                                            (uint32_t)copy->offset.z, copy->extent.depth);
    if (copy->raw) {
        uint64_t sheet_bytes = sheets.surface.samples * sheets.surface.sample_stride_bytes;
        const bool in_slabs = sheets.surface.tiling == FORMAT_PAGED_VOLUME;
        const uint32_t step =
            in_slabs ? 1U << format_page_shape(sheets.surface.tiling, sheets.surface.block_bytes).z : 1;
        for (uint32_t i = 0; i * step < sheets.count; i++) {
            uint8_t *texels = format_surface_from(sheets.surface, i * step, 0).memory;
            uint8_t *bytes = (uint8_t *)copy->memory + i * sheet_bytes;
            copy_memory(context,
                        &(struct exec_memory_copy){to_image ? texels : bytes, to_image ? bytes : texels, sheet_bytes});
        }
        return;
    }

    const struct format_info *format = format_info(sheets.surface.format);
    uint64_t row_length = copy->row_length ? copy->row_length : copy->extent.width;
    uint64_t image_height = copy->image_height ? copy->image_height : copy->extent.height;
    uint64_t row_bytes = DIV_ROUND_UP(row_length, format->block_width) * format->block_bytes;
    struct stack memory = {{
        .memory = copy->memory,
        .row_stride_bytes = (uint32_t)row_bytes,
        .block_bytes = format->block_bytes,
        .tiling = FORMAT_LINEAR,
        .samples = 1,
        .sheet_stride_bytes = row_bytes * DIV_ROUND_UP(image_height, format->block_height),
    }};
    struct stack image = image_stack(&sheets, copy->offset);
    copy_stack(context, to_image ? image : memory, to_image ? memory : image, &sheets, copy->extent);
}

void exec_copy_image(const struct exec_transfer_context *context, const struct exec_image_copy *copy)
{
    const VkImageCopy *region = &copy->region;
    /* The two sides' aspects differ only where each has one. */
    bool same_aspects = region->srcSubresource.aspectMask == region->dstSubresource.aspectMask;
    UTIL_FOR_EACH_BIT(bit, region->srcSubresource.aspectMask) {
        VkImageAspectFlags aspect = 1U << bit;
        struct exec_sheets source = exec_sheets(copy->source, aspect, &region->srcSubresource,
                                                (uint32_t)region->srcOffset.z, region->extent.depth);
        struct exec_sheets target = exec_sheets(copy->target, same_aspects ? aspect : region->dstSubresource.aspectMask,
                                                &region->dstSubresource, (uint32_t)region->dstOffset.z, source.count);
        copy_stack(context, image_stack(&target, region->dstOffset), image_stack(&source, region->srcOffset), &source,
                   region->extent);
    }
}

struct stack_fill {
    struct stack target;
    uint32_t width;
    const uint32_t *texel;
};

static void fill_stack_band(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat)
{
    const struct stack_fill *fill = job;
    struct format_surface target = stack_surface(&fill->target, surface);
    const struct format_rect rows = {0, first_row, fill->width, end_row - first_row};
    format_fill_rect(&target, rows, fill->texel);
    format_wrap(&target, rows);
}

static void clear_sheets(const struct exec_transfer_context *context, const struct exec_sheets *sheets,
                         const uint32_t *texel)
{
    /* The padding of a tiled surface is cleared too, which leaves only whole stamps. */
    const struct format_level *level = sheets->level;
    const uint32_t unit = sheets->surface.tiling != FORMAT_LINEAR ? FORMAT_STAMP_SIZE : 1;
    struct stack_fill fill = {image_stack(sheets, (VkOffset3D){0}), util_align(level->width_blocks, unit), texel};
    exec_run_bands(context, &(struct exec_bands){
                                .run = fill_stack_band,
                                .job = &fill,
                                .surface_count = sheets->count * sheets->surface.samples,
                                .end_row = util_align(level->height_blocks, unit),
                                .row_cost_bytes = (uint64_t)fill.width * sheets->surface.block_bytes,
                            });
}

static void clear_aspect(const struct exec_transfer_context *context, const struct exec_image_clear *clear,
                         VkImageAspectFlags aspect)
{
    const VkImageSubresourceRange *range = &clear->range;
    const struct format_layout *layout =
        &clear->image->planes[format_aspect_plane(format_info(clear->image->format), aspect)];
    VkClearColorValue value = clear->value.color;
    if (aspect == VK_IMAGE_ASPECT_DEPTH_BIT)
        value.float32[0] = clear->value.depthStencil.depth;
    if (aspect == VK_IMAGE_ASPECT_STENCIL_BIT)
        value.uint32[0] = clear->value.depthStencil.stencil & UINT8_MAX;

    uint32_t texel[FORMAT_MAX_TEXEL_WORDS];
    if (!lower_pack_constant(format_info(layout->format), &value, texel)) {
        program_cancel(context->programs, "no memory to convert a clear value");
        return;
    }
    uint32_t end_level = range->baseMipLevel + MIN(range->levelCount, layout->level_count - range->baseMipLevel);
    for (uint32_t level = range->baseMipLevel; level < end_level; level++) {
        const VkImageSubresourceLayers layers = {aspect, level, range->baseArrayLayer, range->layerCount};
        struct exec_sheets sheets = exec_sheets(clear->image, aspect, &layers, 0, layout->levels[level].sheets);
        clear_sheets(context, &sheets, texel);
    }
}

static void clear_image(const struct exec_transfer_context *context, const struct exec_image_clear *clear)
{
    UTIL_FOR_EACH_BIT(bit, clear->range.aspectMask)
        clear_aspect(context, clear, 1U << bit);
}

void exec_transfer_run(const struct exec_transfer_context *context, const struct exec_transfer *transfer)
{
    switch (transfer->kind) {
    case EXEC_TRANSFER_COPY_MEMORY: copy_memory(context, &transfer->memory_copy); break;
    case EXEC_TRANSFER_FILL_MEMORY:
        run_on_memory(context, fill_memory_band, &transfer->memory_fill, transfer->memory_fill.size_bytes);
        break;
    case EXEC_TRANSFER_MEMORY_TO_IMAGE: copy_memory_image(context, &transfer->memory_image_copy, true); break;
    case EXEC_TRANSFER_IMAGE_TO_MEMORY: copy_memory_image(context, &transfer->memory_image_copy, false); break;
    case EXEC_TRANSFER_COPY_IMAGE: exec_copy_image(context, &transfer->image_copy); break;
    case EXEC_TRANSFER_CLEAR_IMAGE: clear_image(context, &transfer->image_clear); break;
    case EXEC_TRANSFER_BLIT_IMAGE: exec_blit_image(context, &transfer->image_blit); break;
    case EXEC_TRANSFER_RESOLVE_IMAGE: exec_resolve_image(context, &transfer->image_resolve); break;
    }
}
