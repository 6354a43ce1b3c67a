/* A tile's attachments: where they are drawn, and their load, clear, resolve and store operations.
 *
 * Routines see only tiled surfaces. A tiled image is drawn in place. A linear or paged one is copied through the seat's
 * staging memory. So is one that this pass both begins and ends without keeping, such as a depth buffer or the samples
 * before a resolve, except that nothing is copied: it never leaves the cache, and its image's pages are never touched.
 *
 * Shaders read an attachment in its image. One that they may read is never left out of it, and if it is linear, is
 * copied back before each draw that may. */
#include "compiler/lower/texel/format.h"
#include "raster/internal.h"
#include <stdlib.h>

/* Keeps the samples and attachments of a pixel from sharing a set of the cache. */
enum { STAGING_GAP_BYTES = 320 };

static size_t staged_sample_bytes(const struct format_surface *surface)
{
    return (size_t)ABI_TILE_PIXELS * ABI_TILE_PIXELS * surface->block_bytes + STAGING_GAP_BYTES;
}

bool raster_pack_clear(const struct raster *raster, uint32_t attachment, const VkClearValue *value,
                       uint32_t texel[FORMAT_MAX_TEXEL_WORDS])
{
    VkClearColorValue channels = value->color;
    if (attachment == ABI_ATTACHMENT_STENCIL)
        channels.uint32[0] = value->depthStencil.stencil;
    return lower_pack_constant(format_info(raster->pass.attachments[attachment].surface.format), &channels, texel);
}

/* Unless a pass is flushed or suspended, these stay in the seats' staging memory, and their pages are never touched. */
bool raster_widen_attachments(struct raster *raster)
{
    const struct setup_target *target = &raster->target;
    const uint32_t columns = (uint32_t)MAX(target->area.x1, 0) / FORMAT_STAMP_SIZE + 1,
                   rows = (uint32_t)MAX(target->area.y1, 0) / FORMAT_STAMP_SIZE + 1;
    size_t offsets_bytes[ABI_ATTACHMENT_COUNT], size_bytes = 0;
    for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++) {
        struct raster_attachment *attachment = &raster->pass.attachments[i];
        struct format_surface *surface = &attachment->surface;
        offsets_bytes[i] = size_bytes;
        if (!attachment->drawn_samples)
            continue;
        surface->tiling = FORMAT_TILED;
        surface->samples = attachment->drawn_samples;
        surface->row_stride_bytes = columns * FORMAT_STAMP_BLOCKS * surface->block_bytes;
        surface->sample_stride_bytes = util_align((uint64_t)rows * surface->row_stride_bytes, FORMAT_ALIGNMENT_BYTES);
        surface->sheet_stride_bytes = surface->samples * surface->sample_stride_bytes;
        size_bytes += target->layer_count * surface->sheet_stride_bytes;

        if (attachment->store != VK_ATTACHMENT_STORE_OP_STORE)
            attachment->resolve_mode = VK_RESOLVE_MODE_NONE;
        if (!raster->pass.suspends)
            attachment->store = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    }

    raster->pass.resumes &= size_bytes == raster->own_samples_bytes;
    if (!raster->pass.resumes) {
        free(raster->own_samples);
        raster->own_samples = size_bytes ? calloc(1, size_bytes + FORMAT_ALIGNMENT_BYTES) : NULL;
        raster->own_samples_bytes = raster->own_samples ? size_bytes : 0;
    }
    uint8_t *memory = (uint8_t *)util_align((uintptr_t)raster->own_samples, FORMAT_ALIGNMENT_BYTES);
    for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++) {
        if (raster->pass.attachments[i].drawn_samples)
            raster->pass.attachments[i].surface.memory = memory ? memory + offsets_bytes[i] : NULL;
    }
    return memory || !size_bytes;
}

static void plan_load(struct raster *raster, uint32_t index)
{
    const struct raster_attachment *attachment = &raster->pass.attachments[index];
    struct raster_plan *plan = &raster->plans[index];
    if (attachment->load == VK_ATTACHMENT_LOAD_OP_CLEAR) {
        plan->clear = true;
        if (!raster_pack_clear(raster, index, &attachment->clear, plan->clear_texel))
            raster_out_of_memory(raster);
    } else if (attachment->load == VK_ATTACHMENT_LOAD_OP_DONT_CARE) {
        /* Staging memory holds whichever tile the seat drew last, and that must not show. */
        plan->clear = plan->transient || util_options()->poison;
        memset(plan->clear_texel, util_options()->poison ? UTIL_POISON_BYTE : 0, sizeof(plan->clear_texel));
    }
}

static void plan_store(struct raster *raster, uint32_t index)
{
    const struct raster_attachment *attachment = &raster->pass.attachments[index];
    struct raster_plan *plan = &raster->plans[index];
    plan->discard = attachment->store == VK_ATTACHMENT_STORE_OP_DONT_CARE && util_options()->poison;
    if (attachment->resolve.memory && attachment->resolve_mode != VK_RESOLVE_MODE_NONE) {
        struct lower_tile_resolve_key key = {
            .format = attachment->resolve.format,
            .samples = (uint16_t)attachment->surface.samples,
            .mode = (uint16_t)attachment->resolve_mode,
        };
        plan->resolve = program_routine(raster->programs, &lower_tile_resolve_recipe, &key, NULL, NULL);
    }
}

bool raster_plan_flush(struct raster *raster, bool last)
{
    bool everywhere = false;
    size_t staging_bytes = 0, resolve_bytes = 0;
    raster->staged_mask = 0;
    UTIL_FOR_EACH_BIT(i, raster->attachment_mask) {
        const struct raster_attachment *attachment = &raster->pass.attachments[i];
        struct raster_plan *plan = &raster->plans[i];
        bool fresh =
            attachment->load == VK_ATTACHMENT_LOAD_OP_CLEAR || attachment->load == VK_ATTACHMENT_LOAD_OP_DONT_CARE;
        bool widen = !raster->loaded && !fresh && attachment->drawn_samples && !raster->pass.resumes;
        bool transient = !raster->loaded && last && !(raster->read_mask >> i & 1) && (fresh || widen) &&
                         attachment->store == VK_ATTACHMENT_STORE_OP_DONT_CARE;
        *plan = (struct raster_plan){
            .widen = widen,
            .transient = transient,
            .staged = transient || attachment->surface.tiling != FORMAT_TILED,
            .staging_offset_bytes = staging_bytes,
        };
        if (!raster->loaded)
            plan_load(raster, (uint32_t)i);
        if (last)
            plan_store(raster, (uint32_t)i);

        if (plan->staged)
            staging_bytes += staged_sample_bytes(&attachment->surface) * attachment->surface.samples;
        if (plan->resolve && attachment->resolve.tiling != FORMAT_TILED)
            resolve_bytes = MAX(resolve_bytes, staged_sample_bytes(&attachment->surface));
        raster->staged_mask |= (uint32_t)plan->staged << i;
        everywhere |= ((plan->clear || widen) && !transient) || plan->resolve || plan->discard;
    }
    raster->resolve_staging_offset_bytes = staging_bytes;
    raster->staging_bytes = staging_bytes + resolve_bytes;
    return everywhere;
}

/* An image from the tile's first pixel on; it may be linear. */
static struct format_surface in_image(const struct raster_tile *tile, const struct format_surface *image)
{
    struct format_surface surface = format_surface_from(*image, tile->layer, 0);
    surface.memory = format_block_address(&surface, tile->arguments.tile_x, tile->arguments.tile_y);
    return surface;
}

static struct format_surface in_staging(const struct raster_tile *tile, const struct format_surface *image,
                                        size_t offset_bytes)
{
    struct format_surface surface = *image;
    surface.memory = tile->staging + offset_bytes;
    surface.tiling = FORMAT_TILED;
    surface.row_stride_bytes = ABI_TILE_STAMPS * FORMAT_STAMP_BLOCKS * image->block_bytes;
    surface.sample_stride_bytes = staged_sample_bytes(image);
    return surface;
}

static struct format_rect within_tile(struct setup_box box)
{
    return (struct format_rect){(uint32_t)box.x0 % ABI_TILE_PIXELS, (uint32_t)box.y0 % ABI_TILE_PIXELS,
                                (uint32_t)(box.x1 - box.x0 + 1), (uint32_t)(box.y1 - box.y0 + 1)};
}

static void fill(const struct format_surface *place, struct setup_box box, const uint32_t *texel)
{
    for (uint32_t sample = 0; sample < place->samples; sample++) {
        struct format_surface target = format_surface_from(*place, 0, sample);
        format_fill_rect(&target, within_tile(box), texel);
    }
}

static void fill_image(const struct raster_tile *tile, const struct format_surface *surface, const uint32_t *texel)
{
    struct format_surface image = in_image(tile, surface);
    fill(&image, tile->box, texel);
}

/* Between a linear image and its staging memory. */
static void copy(const struct raster_tile *tile, const struct format_surface *surface,
                 const struct format_surface *staging, bool to_image)
{
    struct format_surface image = in_image(tile, surface);
    struct format_rect rect = within_tile(tile->box);
    for (uint32_t sample = 0; sample < surface->samples; sample++) {
        struct format_surface linear = format_surface_from(image, 0, sample);
        struct format_surface tiled = format_surface_from(*staging, 0, sample);
        format_copy_rect(to_image ? &linear : &tiled, rect.x, rect.y, to_image ? &tiled : &linear, rect);
    }
}

static void widen(const struct raster_tile *tile, const struct format_surface *narrow,
                  const struct format_surface *place)
{
    const struct format_surface image = in_image(tile, narrow);
    const struct format_rect rect = within_tile(tile->box);
    for (uint32_t sample = 0; sample < place->samples; sample++) {
        const struct format_surface target = format_surface_from(*place, 0, sample);
        format_copy_rect(&target, rect.x, rect.y, &image, rect);
    }
}

/* Past the attachment's edge a fragment is one pixel. */
static void load_shading_rates(struct raster_tile *tile, const struct raster_shading_rates *rates)
{
    const uint32_t layer = rates->extent.depth > 1 ? tile->layer : 0;
    for (uint32_t i = 0; i < RASTER_STAMPS; i++) {
        const uint32_t x = (tile->arguments.tile_x + i % ABI_TILE_STAMPS * FORMAT_STAMP_SIZE) / rates->region.width;
        const uint32_t y = (tile->arguments.tile_y + i / ABI_TILE_STAMPS * FORMAT_STAMP_SIZE) / rates->region.height;
        const bool inside = x < rates->extent.width && y < rates->extent.height && layer < rates->extent.depth;
        tile->shading_rates[i] =
            inside ? format_block_address(&rates->surface, x, y)[layer * rates->surface.sheet_stride_bytes] : 0;
    }
    tile->arguments.shading_rates = tile->shading_rates;
}

void raster_load_tile(struct raster_tile *tile)
{
    const struct raster *raster = tile->raster;
    tile->unsaved_mask = 0;
    if (raster->pass.rates.surface.memory)
        load_shading_rates(tile, &raster->pass.rates);
    UTIL_FOR_EACH_BIT(i, raster->attachment_mask) {
        const struct format_surface *surface = &raster->pass.attachments[i].surface;
        const struct raster_plan *plan = &raster->plans[i];
        struct format_surface *place = &tile->arguments.surfaces[i];
        *place = plan->staged ? in_staging(tile, surface, plan->staging_offset_bytes) : in_image(tile, surface);
        if (plan->clear)
            fill(place, tile->box, plan->clear_texel);
        else if (plan->widen)
            widen(tile, &raster->pass.attachments[i].resolve, place);
        else if (plan->staged)
            copy(tile, surface, place, false);
        tile->unsaved_mask |= (uint32_t)plan->clear << i;
    }
}

void raster_clear_tile(struct raster_tile *tile, const struct raster_clear *clear)
{
    struct setup_box box = setup_box_intersect(clear->box, tile->box);
    if (!setup_box_is_empty(box))
        fill(&tile->arguments.surfaces[clear->attachment], box, clear->texel);
    tile->unsaved_mask |= 1U << clear->attachment;
}

void raster_save_tile(struct raster_tile *tile, uint32_t attachment_mask)
{
    const struct raster *raster = tile->raster;
    UTIL_FOR_EACH_BIT(i, attachment_mask & tile->unsaved_mask) {
        if (raster->plans[i].staged && !raster->plans[i].transient)
            copy(tile, &raster->pass.attachments[i].surface, &tile->arguments.surfaces[i], true);
    }
    tile->unsaved_mask &= ~attachment_mask;
}

static void resolve(struct raster_tile *tile, uint32_t index)
{
    const struct raster *raster = tile->raster;
    const struct format_surface *target = &raster->pass.attachments[index].resolve;
    struct format_rect rect = within_tile(tile->box);
    struct abi_resolve_arguments arguments = {
        .source = tile->arguments.surfaces[index],
        .destination = target->tiling != FORMAT_TILED ? in_staging(tile, target, raster->resolve_staging_offset_bytes)
                                                      : in_image(tile, target),
        .x0 = rect.x,
        .y0 = rect.y,
        .x1 = rect.x + rect.width - 1,
        .y1 = rect.y + rect.height - 1,
    };
    program_run(raster->plans[index].resolve, tile->worker, &arguments);
    if (target->tiling != FORMAT_TILED)
        copy(tile, target, &arguments.destination, true);
}

void raster_store_tile(struct raster_tile *tile)
{
    const struct raster *raster = tile->raster;
    UTIL_FOR_EACH_BIT(i, raster->attachment_mask) {
        const struct format_surface *surface = &raster->pass.attachments[i].surface;
        const struct raster_plan *plan = &raster->plans[i];
        if (plan->resolve)
            resolve(tile, (uint32_t)i);
        if (plan->discard) {
            uint32_t poison[FORMAT_MAX_TEXEL_WORDS];
            memset(poison, UTIL_POISON_BYTE, sizeof(poison));
            fill_image(tile, surface, poison);
        } else {
            raster_save_tile(tile, 1U << i);
        }
    }
}
