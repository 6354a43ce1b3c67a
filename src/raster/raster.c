/* Collects a pass's batches and clears by bin, and hands its tiles to the pool.
 *
 * The only serial work is a stable sort of one item for each bin of each batch. After it, a bin's items lie together
 * and in API order, and tiles share nothing that they write. */
#include "raster/internal.h"
#include <stdlib.h>

enum {
    /* In the units of a draw's `stamp_cost`, which are some 20 ns. */
    TILE_COST = 32,    /* Of each sample of an attachment that is cleared, copied or resolved. */
    WAKING_COST = 768, /* Less work is over before another thread could join in. */
    BAND_SHIFT = 2,    /* Where tiles are too few to go round, each is drawn in four bands. */
};

struct raster *raster_create(struct program_context *programs, struct util_pool *pool,
                             struct program_worker *const *workers)
{
    struct raster *raster = malloc(sizeof(*raster));
    if (!raster)
        return NULL;
    *raster = (struct raster){
        .programs = programs,
        .pool = pool,
        .workers = workers,
        .tiles = calloc(util_pool_seats(pool), sizeof(struct raster_tile *)),
        .cover = UTIL_ISA_PICK(raster_cover),
        .shade = UTIL_ISA_PICK(raster_shade),
        .draw_in_waves = UTIL_ISA_PICK(raster_draw_in_waves),
    };
    if (!raster->tiles) {
        free(raster);
        return NULL;
    }
    return raster;
}

void raster_destroy(struct raster *raster)
{
    if (!raster)
        return;
    for (uint32_t seat = 0; seat < util_pool_seats(raster->pool); seat++) {
        if (raster->tiles[seat])
            free(raster->tiles[seat]->staging);
        free(raster->tiles[seat]);
    }
    free(raster->tiles);
    free(raster->spans);
    free(raster->items);
    free(raster->spare_items);
    free(raster->own_samples);
    util_arena_free(&raster->arena);
    free(raster);
}

void raster_out_of_memory(const struct raster *raster)
{
    program_cancel(raster->programs, "no memory to draw a render pass");
}

static void forget_spans(struct raster *raster)
{
    raster->span_count = 0;
    raster->cost = 0;
    raster->needs_whole_tiles = false;
    util_arena_reset(&raster->arena);
}

void raster_begin_pass(struct raster *raster, const struct raster_pass *pass)
{
    forget_spans(raster);
    raster->pass = *pass;
    uint32_t layer_count = pass->view_mask ? util_log2(pass->view_mask) + 1 : pass->layer_count;
    setup_target_init(&raster->target, pass->area, layer_count, pass->view_mask != 0,
                      pass->attachments[ABI_ATTACHMENT_DEPTH].surface.format);
    if (!raster_widen_attachments(raster))
        raster_out_of_memory(raster);

    raster->loaded = raster->has_barrier = false;
    raster->samples = 0;
    raster->attachment_mask = raster->readable_mask = raster->written_mask = raster->read_mask = 0;
    for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++) {
        const struct format_surface *surface = &raster->pass.attachments[i].surface;
        if (surface->memory) {
            raster->attachment_mask |= 1U << i;
            raster->readable_mask |= (uint32_t)pass->attachments[i].readable << i;
            raster->samples = raster->samples ? MIN(raster->samples, surface->samples) : surface->samples;
        }
    }
}

static bool reserve_spans(struct raster *raster, uint32_t count)
{
    size_t needed = (size_t)raster->span_count + count;
    if (needed <= raster->span_capacity)
        return true;
    size_t capacity = MAX(2 * needed, 64);
    struct raster_span *spans = capacity <= UINT32_MAX ? realloc(raster->spans, capacity * sizeof(*spans)) : NULL;
    if (spans)
        raster->spans = spans;
    struct setup_item *items = spans ? realloc(raster->items, capacity * sizeof(*items)) : NULL;
    if (items)
        raster->items = items;
    struct setup_item *spare = items ? realloc(raster->spare_items, capacity * sizeof(*spare)) : NULL;
    if (!spare) {
        raster_out_of_memory(raster);
        return false;
    }
    raster->spare_items = spare;
    raster->span_capacity = (uint32_t)capacity;
    return true;
}

static void push_span(struct raster *raster, uint32_t key, struct raster_span span)
{
    uint32_t index = raster->span_count++;
    raster->spans[index] = span;
    raster->items[index] = (struct setup_item){key, index};
}

void raster_add(struct raster *raster, struct raster_use *use, const struct setup_bins *bins)
{
    const struct raster_draw *draw = use->draw;
    bool has_effect = (draw->tests || draw->shader) && draw->sample_mask % (1U << draw->samples);
    if (!has_effect || !reserve_spans(raster, bins->bin_count))
        return;
    raster->cost += (uint64_t)(bins->area_pixels / ABI_LANES + 1) * draw->stamp_cost;
    raster->needs_whole_tiles |= draw->shader && !draw->can_wait;
    for (uint32_t i = 0; i < bins->bin_count; i++)
        push_span(raster, bins->bins[i].key,
                  (struct raster_span){.draw = draw, .use = use, .bins = bins, .bin = bins->bins[i]});
}

bool raster_add_barrier(struct raster *raster)
{
    const bool first = !raster->has_barrier;
    raster->has_barrier = true;
    return first && raster->readable_mask;
}

static bool draws_layer(const struct raster *raster, uint32_t layer)
{
    return !raster->pass.view_mask || raster->pass.view_mask >> layer & 1;
}

/* The squares of 2^shift pixels that a box touches. */
struct grid {
    uint32_t x, y, columns, rows;
};

static struct grid grid_over(struct setup_box box, uint32_t shift)
{
    uint32_t x = (uint32_t)box.x0 >> shift, y = (uint32_t)box.y0 >> shift;
    return (struct grid){x, y, ((uint32_t)box.x1 >> shift) - x + 1, ((uint32_t)box.y1 >> shift) - y + 1};
}

static uint32_t bin_key(const struct setup_target *target, uint32_t column, uint32_t row, uint32_t layer)
{
    return (layer << SETUP_BIN_BITS) + row * target->bins_per_row + column;
}

void raster_add_clear(struct raster *raster, uint32_t attachment, const VkClearValue *value, const VkClearRect *rect)
{
    const struct setup_target *target = &raster->target;
    struct setup_box box = setup_box_intersect(setup_box_of_rect(rect->rect), target->area);
    if (attachment >= ABI_ATTACHMENT_COUNT || !(raster->attachment_mask >> attachment & 1) || setup_box_is_empty(box))
        return;
    struct raster_clear *clear = UTIL_NEW(&raster->arena, struct raster_clear, 1);
    if (!clear || !raster_pack_clear(raster, attachment, value, clear->texel)) {
        raster_out_of_memory(raster);
        return;
    }
    clear->box = box;
    clear->attachment = attachment;

    struct grid bins = grid_over(box, target->bin_shift);
    uint32_t first = target->multiview ? 0 : rect->baseArrayLayer;
    uint32_t count = target->multiview ? target->layer_count : rect->layerCount;
    for (uint32_t layer = first; layer < target->layer_count && layer - first < count; layer++) {
        if (!draws_layer(raster, layer) || !reserve_spans(raster, bins.columns * bins.rows))
            continue;
        for (uint32_t i = 0; i < bins.columns * bins.rows; i++)
            push_span(raster, bin_key(target, bins.x + i % bins.columns, bins.y + i / bins.columns, layer),
                      (struct raster_span){.clear = clear});
    }
}

struct flush {
    const struct raster *raster;
    const struct setup_item *items; /* Sorted. */
    struct grid tiles;              /* Of the render area. */
    const struct setup_item *bins;  /* One item of each bin that has any. */
    uint32_t job, tile_count;
    uint32_t band_shift;
};

static uint32_t first_item_from(const struct flush *flush, uint32_t key)
{
    uint32_t low = 0, high = flush->raster->span_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (flush->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void draw_tile(const struct flush *flush, uint32_t item, uint32_t seat, uint32_t column, uint32_t row,
                      uint32_t layer)
{
    const struct raster *raster = flush->raster;
    if (!draws_layer(raster, layer) || program_failure(raster->programs))
        return;
    uint32_t shift = raster->target.bin_shift - ABI_TILE_SHIFT;
    uint32_t key = bin_key(&raster->target, column >> shift, row >> shift, layer);
    uint32_t first = first_item_from(flush, key), count = first_item_from(flush, key + 1) - first;
    uint32_t height = ABI_TILE_PIXELS >> flush->band_shift;
    uint32_t x = column * ABI_TILE_PIXELS, y = row * ABI_TILE_PIXELS + item % (1U << flush->band_shift) * height;
    struct setup_box box = {(int16_t)x, (int16_t)y, (int16_t)(x + ABI_TILE_PIXELS - 1), (int16_t)(y + height - 1)};
    box = setup_box_intersect(box, raster->target.area);
    if (setup_box_is_empty(box))
        return;
    program_note_progress(raster->workers[seat],
                          (struct program_progress){flush->job, item, flush->tile_count << flush->band_shift});
    raster_draw_tile(raster, seat, box, layer, count ? &flush->items[first] : NULL, count);
    program_note_progress(raster->workers[seat], (struct program_progress){0});
}

static void draw_tile_of_area(void *context, uint32_t item, uint32_t seat)
{
    const struct flush *flush = context;
    const struct grid *tiles = &flush->tiles;
    uint32_t tile = item >> flush->band_shift, row = tile / tiles->columns;
    draw_tile(flush, item, seat, tiles->x + tile % tiles->columns, tiles->y + row % tiles->rows, row / tiles->rows);
}

static void draw_tile_of_bin(void *context, uint32_t item, uint32_t seat)
{
    const struct flush *flush = context;
    const struct setup_target *target = &flush->raster->target;
    uint32_t tile = item >> flush->band_shift, shift = target->bin_shift - ABI_TILE_SHIFT, side = 1U << shift;
    uint32_t key = flush->bins[tile >> 2 * shift].key, bin = key % (1 << SETUP_BIN_BITS);
    uint32_t column = bin % target->bins_per_row * side + tile % side;
    uint32_t row = bin / target->bins_per_row * side + tile / side % side;
    draw_tile(flush, item, seat, column, row, key >> SETUP_BIN_BITS);
}

static void run_tiles(struct flush *flush, util_pool_fn *draw)
{
    const struct raster *raster = flush->raster;
    const uint32_t seats = util_pool_seats(raster->pool);
    const uint64_t surfaces = (uint64_t)__builtin_popcount(raster->attachment_mask) * raster->samples;
    const uint64_t cost = raster->cost + (flush->tile_count + raster->span_count) * surfaces * TILE_COST;
    if (cost < WAKING_COST) {
        for (uint32_t tile = 0; tile < flush->tile_count; tile++)
            draw(flush, tile, 0);
        return;
    }
    if (seats > 1 && flush->tile_count < 2 * seats && !raster->needs_whole_tiles && raster->cost >= 2 * WAKING_COST)
        flush->band_shift = BAND_SHIFT;
    util_pool_run(raster->pool, flush->tile_count << flush->band_shift, draw, flush);
}

static void flush_pass(struct raster *raster, bool last)
{
    const struct setup_target *target = &raster->target;
    if (setup_box_is_empty(target->area))
        return;
    bool everywhere = raster_plan_flush(raster, last);
    struct flush flush = {
        .raster = raster,
        .items = setup_sort_items(raster->items, raster->spare_items, raster->span_count),
        .tiles = grid_over(target->area, ABI_TILE_SHIFT),
        .job = program_number_job(raster->programs),
    };
    if (everywhere) {
        flush.tile_count = flush.tiles.columns * flush.tiles.rows * target->layer_count;
        run_tiles(&flush, draw_tile_of_area);
    } else if (raster->span_count) {
        struct setup_item *bins = flush.items == raster->items ? raster->spare_items : raster->items;
        uint32_t bin_count = 0;
        for (uint32_t i = 0; i < raster->span_count; i++) {
            if (i == 0 || flush.items[i].key != flush.items[i - 1].key)
                bins[bin_count++] = flush.items[i];
        }
        flush.bins = bins;
        flush.tile_count = bin_count << 2 * (target->bin_shift - ABI_TILE_SHIFT);
        run_tiles(&flush, draw_tile_of_bin);
    }
    raster->loaded = true;
    forget_spans(raster);
}

void raster_flush(struct raster *raster)
{
    flush_pass(raster, false);
}

void raster_end_pass(struct raster *raster)
{
    flush_pass(raster, true);
}
