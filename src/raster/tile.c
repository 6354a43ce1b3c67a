/* Draws one tile: takes its spans in order through coverage and the tests, and decides when their stamps are shaded.
 *
 * Depth and stencil are always up to date; only colours wait. A draw that cannot wait starts on an empty list and is
 * shaded at once, so how its lanes are packed depends on its own batch alone. */
#include "raster/internal.h"
#include <stdlib.h>

uint32_t raster_run(struct raster_tile *tile, const struct raster_span *span, struct program_routine *routine,
                    void *list, uint32_t list_bytes)
{
    struct abi_fragment_results results = {0};
    struct abi_fragment_arguments *arguments = &tile->arguments;
    arguments->constants = span->draw->constants;
    arguments->resources = span->use->resources;
    arguments->planes = span->bins->primitives;
    arguments->vertices = span->bins->vertices;
    arguments->view_index = span->bins->view_index;
    arguments->results = &results;
    arguments->list = list;
    arguments->list_bytes = list_bytes;
    program_run(routine, tile->worker, arguments);
    arguments->results = NULL;

    struct raster_counters *counters = span->draw->counters;
    if (results.samples_passed)
        atomic_fetch_add_explicit(&counters->samples_passed, results.samples_passed, memory_order_relaxed);
    if (results.invocations)
        atomic_fetch_add_explicit(&counters->fragment_invocations, results.invocations, memory_order_relaxed);
    return results.kept_bytes;
}

/* Bounds stay true while depths only move their way. */
static void prepare_depth_bounds(struct raster_tile *tile, const struct raster_draw *draw)
{
    if (draw->depth_sign == tile->depth_sign || !(draw->writes_depth || draw->culls_by_depth))
        return;
    tile->depth_sign = draw->depth_sign;
    for (uint32_t i = 0; i < RASTER_STAMPS; i++)
        tile->depth_bounds[i] = __builtin_inff();
}

static void draw_primitives(struct raster_tile *tile, const struct raster_span *span)
{
    const struct raster *raster = tile->raster;
    const struct raster_draw *draw = span->draw;
    bool at_once = draw->shader && !draw->can_wait;
    if (UNLIKELY(draw->read_mask || draw->overtakes_readers)) {
        if (at_once || draw->overtakes_readers)
            raster->shade(tile);
        raster_save_tile(tile, draw->read_mask);
    }
    tile->unsaved_mask |= draw->written_mask;
    prepare_depth_bounds(tile, draw);
    for (uint32_t done = 0; done < span->bin.count;) {
        if (at_once || tile->segment_count == RASTER_MAX_SEGMENTS ||
            tile->list_bytes + raster_primitive_bytes(draw->samples) > RASTER_LIST_BYTES)
            raster->shade(tile);

        uint32_t first_byte = tile->list_bytes;
        done = (draw->setup.rasterization.conservative ? raster_cover_conservatively : raster->cover)(tile, span, done);
        uint32_t size_bytes = tile->list_bytes - first_byte;
        if (size_bytes && draw->tests)
            size_bytes = raster_run(tile, span, draw->tests, &tile->list[first_byte], size_bytes);
        if (!draw->shader)
            size_bytes = 0;
        tile->list_bytes = first_byte + size_bytes;
        if (size_bytes) {
            tile->segments[tile->segment_count++] = (struct raster_segment){span, first_byte, size_bytes};
            if (draw->opaque)
                tile->hiding_segments = tile->segment_count;
        }
    }
    if (at_once)
        raster->shade(tile);
}

/* Shaders read an attachment in its image. Where that is not what is drawn to, it is brought up to date for each
 * primitive, so that attachments are accessed in rasterization order whatever their tiling. */
void raster_draw_span(struct raster_tile *tile, const struct raster_span *span)
{
    if (LIKELY(!(span->draw->read_mask & span->draw->written_mask & tile->raster->staged_mask))) {
        draw_primitives(tile, span);
        return;
    }
    struct raster_span one = *span;
    one.bin.count = 1;
    for (uint32_t i = 0; i < span->bin.count; i++, one.bin.primitives++)
        draw_primitives(tile, &one);
    tile->raster->shade(tile);
}

/* A tile's spans lie all over memory, and each is a chain of pointers. Each link is fetched one span earlier than the
 * next, so that none is waited for. */
static void prefetch_spans(const struct raster *raster, const struct setup_item *items, uint32_t count)
{
    if (count > 3)
        __builtin_prefetch(&raster->spans[items[3].index]);
    if (count > 2) {
        const struct raster_span *span = &raster->spans[items[2].index];
        __builtin_prefetch(span->use);
        __builtin_prefetch(span->bins);
        __builtin_prefetch(span->bin.primitives);
    }
    if (count > 1) {
        const struct raster_span *span = &raster->spans[items[1].index];
        for (uint32_t i = 0; i < MIN(span->bin.count, RASTER_FEW_PRIMITIVES); i++) {
            const struct setup_primitive *primitive = &span->bins->primitives[span->bin.primitives[i]];
            __builtin_prefetch(&primitive->planes);
            __builtin_prefetch(&primitive->shape);
        }
    }
    const struct raster_span *span = &raster->spans[items[0].index];
    if (span->draw && span->draw->shader && span->draw->tests && span->bin.count <= RASTER_FEW_PRIMITIVES) {
        for (uint32_t i = 0; i < span->bin.count; i++)
            raster_prefetch_vertices(raster_vertices_of(span),
                                     span->bin.primitives[i] * sizeof(struct setup_primitive));
    }
}

static struct raster_tile *tile_of_seat(const struct raster *raster, uint32_t seat)
{
    struct raster_tile *tile = raster->tiles[seat];
    if (!tile) {
        /* Most of it is room for long lists, which a small job never touches. */
        tile = raster->tiles[seat] = calloc(1, sizeof(*tile));
        if (!tile)
            return NULL;
    }
    if (tile->staging_bytes < raster->staging_bytes) {
        free(tile->staging);
        tile->staging = aligned_alloc(FORMAT_ALIGNMENT_BYTES, raster->staging_bytes);
        tile->staging_bytes = tile->staging ? raster->staging_bytes : 0;
        if (!tile->staging)
            return NULL;
        memset(tile->staging, 0, tile->staging_bytes); /* Stamps at the render area's edge are read whole. */
    }
    return tile;
}

void raster_draw_tile(const struct raster *raster, uint32_t seat, struct setup_box box, uint32_t layer,
                      const struct setup_item *items, uint32_t item_count)
{
    struct raster_tile *tile = tile_of_seat(raster, seat);
    if (!tile) {
        raster_out_of_memory(raster);
        return;
    }
    tile->raster = raster;
    tile->worker = raster->workers[seat];
    tile->box = box;
    tile->layer = layer;
    tile->depth_sign = 0;
    tile->arguments.tile_x = (uint32_t)box.x0 & -ABI_TILE_PIXELS;
    tile->arguments.tile_y = (uint32_t)box.y0 & -ABI_TILE_PIXELS;
    tile->arguments.layer = raster->target.multiview ? 0 : layer;

    raster_load_tile(tile);
    for (uint32_t i = 0; i < item_count; i++) {
        const struct raster_span *span = &raster->spans[items[i].index];
        prefetch_spans(raster, &items[i], item_count - i);
        if (span->draw && span->draw->key.tests.ranked) {
            i += raster->draw_in_waves(tile, &items[i], item_count - i) - 1;
        } else if (span->draw) {
            raster_draw_span(tile, span);
        } else {
            raster->shade(tile);
            raster_clear_tile(tile, span->clear);
            tile->depth_sign = 0;
        }
    }
    raster->shade(tile);
    raster_store_tile(tile);
}
