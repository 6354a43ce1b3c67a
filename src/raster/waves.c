/* Draws alpha-tested primitives from near to far, so that most of what they hide is never shaded.
 *
 * A shader that discards must run before its depth is known to stay, so hiding cannot wait for the end of the tile. But
 * where it replaces all colours and writes depth, a sample ends as the nearest surviving fragment left it, in whatever
 * order they came. Only equal depths tell the order. So each sample also keeps the rank, in API order, of the primitive
 * that wrote it, and the depth test settles a tie by that. Ranks only grow, so what earlier runs left counts as
 * earlier.
 *
 * A run of such spans is cut into waves by depth. Within a wave the primitives keep their order, so that those of one
 * span are shaded together. Nothing here can change a result. */
#include "raster/internal.h"

enum {
    LEVELS = 256,
    TILE_AREA = ABI_TILE_PIXELS * ABI_TILE_PIXELS,
    /* The boxes of the first wave add up to this many pixels, and each later wave has half as many again. */
    FIRST_WAVE_AREA = 2 * TILE_AREA,
    RANK_LIMIT = 1 << 30,
    AHEAD = 12, /* Primitives that are being fetched. */
};

/* Grows as the primitive's middle in this tile comes nearer, as the logarithm of the distance from the far plane. */
static uint32_t nearness_of(const struct abi_planes *planes, struct setup_box box, float sign)
{
    float x = (float)(box.x0 + box.x1) / 2 - (float)planes->origin_x,
          y = (float)(box.y0 + box.y1) / 2 - (float)planes->origin_y;
    float depth = planes->z.origin + planes->z.dx * x + planes->z.dy * y, from_far = sign > 0 ? 1 - depth : depth;
    return util_float_bits(from_far > 0x1p-24F ? MIN(from_far, 1) : 0x1p-24F);
}

static uint32_t ranks_in(const struct raster_span *span)
{
    return (span->bin.primitives[span->bin.count - 1] + 1) *
           (uint32_t)(sizeof(struct setup_primitive) >> ABI_RANK_SHIFT);
}

/* How many spans from the first on can be drawn in any order, and fit. */
static uint32_t run_length(const struct raster *raster, const struct setup_item *items, uint32_t item_count)
{
    const struct raster_span *first = &raster->spans[items[0].index];
    uint32_t length = 0, primitives = 0, ranks = 0;
    for (; length < MIN(item_count, RASTER_MAX_RANKED_SPANS); length++) {
        const struct raster_span *span = &raster->spans[items[length].index];
        if (!span->draw || !span->draw->key.tests.ranked ||
            span->draw->key.tests.depth_compare != first->draw->key.tests.depth_compare)
            break;
        primitives += span->bin.count;
        ranks += ranks_in(span);
        if (primitives > RASTER_MAX_RANKED || ranks >= RANK_LIMIT)
            break;
    }
    return length;
}

static ALWAYS_INLINE void prefetch_primitives(const struct raster_span *span, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < MIN(end, span->bin.count); i++) {
        __builtin_prefetch(&span->bins->primitives[span->bin.primitives[i]].planes);
        __builtin_prefetch(&span->bins->primitives[span->bin.primitives[i]].shape.box);
    }
}

/* Gives each primitive of the run that is in the tile an item, whose key is its wave. Returns their number,
 * or zero if they overlap too little for their order to matter. */
static uint32_t deal_waves(struct raster_tile *tile, const struct setup_item *items, uint32_t length)
{
    struct raster_waves *waves = &tile->waves;
    uint32_t count = 0, nearest = 0, farthest = UINT32_MAX, total_area = 0;
    for (uint32_t i = 0; i < length; i++) {
        const struct raster_span *span = &tile->raster->spans[items[i].index];
        if (i + 1 < length)
            prefetch_primitives(&tile->raster->spans[items[i + 1].index], 0, AHEAD);
        for (uint32_t k = 0; k < span->bin.count; k++) {
            prefetch_primitives(span, k + AHEAD, k + AHEAD + 1);
            const struct setup_primitive *primitive = &span->bins->primitives[span->bin.primitives[k]];
            const struct setup_box box = setup_box_intersect(primitive->shape.box, tile->box);
            if (setup_box_is_empty(box))
                continue;
            const uint32_t nearness = nearness_of(&primitive->planes, box, span->draw->depth_sign);
            nearest = MAX(nearest, nearness);
            farthest = MIN(farthest, nearness);
            total_area += waves->areas[count] = (uint16_t)setup_box_area(box);
            waves->items[0][count++] = (struct setup_item){nearness, i << 16 | k};
        }
    }
    if (total_area < 2 * FIRST_WAVE_AREA)
        return 0;

    const uint32_t shift = util_log2((nearest - farthest) / (LEVELS / 2) | 1);
    uint32_t levels[LEVELS] = {0}; /* The area at each, and then its wave. */
    for (uint32_t i = 0; i < count; i++) {
        waves->items[0][i].key = (nearest - waves->items[0][i].key) >> shift;
        levels[waves->items[0][i].key] += waves->areas[i];
    }
    for (uint32_t level = 0, wave = 0, area = 0, room = FIRST_WAVE_AREA; level < LEVELS; level++) {
        area += levels[level];
        levels[level] = wave;
        if (area >= room) {
            wave++;
            area = 0;
            room += room / 2;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        waves->items[0][i].key = levels[waves->items[0][i].key];
    return count;
}

static ALWAYS_INLINE uint32_t farthest_code(const uint8_t *stamp, uint32_t texel_bytes, uint32_t code_mask,
                                            uint32_t flip)
{
    uint32_t farthest = 0;
    for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
        uint32_t code = texel_bytes == 2 ? ((const uint16_t *)stamp)[lane] : ((const uint32_t *)stamp)[lane];
        farthest = MAX(farthest, (code & code_mask) ^ flip);
    }
    return farthest;
}

/* Takes the tile's depth bounds from the attachment. A float's sign is dropped: only zero can have one. */
static void measure_depths(struct raster_tile *tile)
{
    const struct format_surface *depth = &tile->arguments.surfaces[ABI_ATTACHMENT_DEPTH];
    const bool floats = tile->raster->target.float_depth;
    const uint32_t code_mask = floats ? INT32_MAX : UINT32_MAX >> (32 - format_info(depth->format)->channels[0].bits);
    const uint32_t flip = tile->depth_sign > 0 ? 0 : code_mask;
    const float scale = tile->depth_sign / (floats ? 1 : (float)code_mask), limit = tile->depth_sign > 0 ? 1 : 0;
    for (uint32_t row = tile->box.y0 % ABI_TILE_PIXELS / 4; row <= tile->box.y1 % ABI_TILE_PIXELS / 4U; row++) {
        for (uint32_t column = tile->box.x0 % ABI_TILE_PIXELS / 4; column <= tile->box.x1 % ABI_TILE_PIXELS / 4U;
             column++) {
            const uint8_t *stamp =
                depth->memory + row * depth->row_stride_bytes + column * ABI_LANES * depth->block_bytes;
            uint32_t code = 0;
            for (uint32_t sample = 0; sample < depth->samples; sample++, stamp += depth->sample_stride_bytes) {
                uint32_t here = depth->block_bytes == 2 ? farthest_code(stamp, 2, code_mask, flip)
                                                        : farthest_code(stamp, 4, code_mask, flip);
                code = MAX(code, here);
            }
            const float bound = scale * (floats ? util_float_from_bits(code ^ flip) : (float)(code ^ flip));
            tile->depth_bounds[row * ABI_TILE_STAMPS + column] = bound < limit ? bound : __builtin_inff();
        }
    }
}

static void draw_ranked(struct raster_tile *tile, const struct raster_span *span, uint32_t first_rank)
{
    tile->arguments.first_rank = first_rank;
    raster_draw_span(tile, span);
}

static void draw_waves(struct raster_tile *tile, const struct setup_item *items, const uint32_t *first_ranks,
                       uint32_t count)
{
    struct raster_waves *waves = &tile->waves;
    const struct setup_item *sorted = setup_sort_items(waves->items[0], waves->items[1], count);
    for (uint32_t first = 0, end; first < count; first = end) {
        const uint32_t wave = sorted[first].key, in_run = sorted[first].index >> 16;
        struct raster_span span = tile->raster->spans[items[in_run].index];
        for (end = first; end < count && sorted[end].key == wave && sorted[end].index >> 16 == in_run; end++)
            waves->primitives[end - first] = span.bin.primitives[sorted[end].index & UINT16_MAX];
        span.bin.primitives = waves->primitives;
        span.bin.count = end - first;
        if (first && sorted[first - 1].key != wave && tile->depth_sign == span.draw->depth_sign)
            measure_depths(tile);
        draw_ranked(tile, &span, first_ranks[in_run]);
    }
}

uint32_t UTIL_ISA_NAME(raster_draw_in_waves)(struct raster_tile *tile, const struct setup_item *items,
                                             uint32_t item_count)
{
    struct raster_waves *waves = &tile->waves;
    if (waves->ranks_taken >= RANK_LIMIT) {
        memset(waves->ranks, 0, sizeof(waves->ranks));
        waves->ranks_taken = 0;
    }
    tile->arguments.ranks = (struct format_surface){
        .memory = (uint8_t *)waves->ranks,
        .row_stride_bytes = sizeof(uint32_t) * ABI_TILE_STAMPS * ABI_LANES,
        .sample_stride_bytes = sizeof(waves->ranks[0]),
    };

    const uint32_t fitting = run_length(tile->raster, items, item_count), length = MAX(fitting, 1);
    uint32_t first_ranks[RASTER_MAX_RANKED_SPANS];
    for (uint32_t i = 0; i < length; i++) {
        first_ranks[i] = waves->ranks_taken + 1;
        waves->ranks_taken += ranks_in(&tile->raster->spans[items[i].index]);
    }
    const uint32_t count = deal_waves(tile, items, fitting);
    if (count)
        draw_waves(tile, items, first_ranks, count);
    for (uint32_t i = 0; i < length && !count; i++)
        draw_ranked(tile, &tile->raster->spans[items[i].index], first_ranks[i]);
    return length;
}
