/* Splits a run of primitives in two.
 *
 * Centres are dropped into bins along each axis, and the border between bins is taken at which the halves' areas times
 * their numbers of leaves are least. A quick build cuts the longest axis in the middle instead. Where neither separates
 * anything, or the tree must not get deeper, the run is halved as it is. */
#include "accel/builder.h"

#include <string.h>

enum { MAX_BINS = 16 };

struct bins {
    struct accel_box boxes[3][MAX_BINS];
    uint32_t counts[3][MAX_BINS];
};

/* Items whose bin along the axis is below the border go first. */
struct cut {
    accel_floats origin, scale;
    uint32_t bin_count, axis, border;
    float areas[2];
};

static ALWAYS_INLINE accel_floats centre_of(const accel_item *item)
{
    return accel_point(item->low) + accel_point(item->high);
}

static ALWAYS_INLINE accel_ints bins_of(const struct cut *cut, accel_floats centre)
{
    return __builtin_convertvector((centre - cut->origin) * cut->scale, accel_ints);
}

static struct cut start_cut(const struct accel_run *run, uint32_t bin_count)
{
    const accel_floats size = run->centres.high - run->centres.low;
    const accel_floats scale = accel_all(0.99F * (float)bin_count) / accel_max(size, accel_all(0x1p-100F));
    return (struct cut){run->centres.low, scale, bin_count};
}

static void fill_bins(const struct cut *cut, const accel_item *items, uint32_t count, struct bins *bins)
{
    memset(bins->counts, 0, sizeof(bins->counts));
    for (uint32_t bin = 0; bin < cut->bin_count; bin++)
        bins->boxes[0][bin] = bins->boxes[1][bin] = bins->boxes[2][bin] = accel_no_box();
    for (const accel_item *item = items; item < items + count; item++) {
        const struct accel_box box = {accel_point(item->low), accel_point(item->high)};
        const accel_ints bin = bins_of(cut, box.low + box.high);
#pragma GCC unroll 3
        for (uint32_t axis = 0; axis < 3; axis++) {
            bins->boxes[axis][bin[axis]] = accel_join(box, bins->boxes[axis][bin[axis]]);
            bins->counts[axis][bin[axis]]++;
        }
    }
}

/* Leaves the border at zero if no cut has items on both sides. */
static void choose_border(struct cut *cut, const struct bins *bins, uint32_t count, uint32_t leaf_size)
{
    const uint32_t shift = util_log2(leaf_size);
    float least = __builtin_inff();
    for (uint32_t axis = 0; axis < 3; axis++) {
        float later_areas[MAX_BINS];
        struct accel_box box = accel_no_box();
        for (uint32_t bin = cut->bin_count - 1; bin > 0; bin--)
            later_areas[bin] = accel_area(box = accel_join(box, bins->boxes[axis][bin]));

        box = accel_no_box();
        for (uint32_t border = 1, before = 0; border < cut->bin_count; border++) {
            box = accel_join(box, bins->boxes[axis][border - 1]);
            before += bins->counts[axis][border - 1];
            const float area = accel_area(box);
            const float cost = area * (float)((before + leaf_size - 1) >> shift) +
                               later_areas[border] * (float)((count - before + leaf_size - 1) >> shift);
            if (cost < least && before && before < count) {
                least = cost;
                cut->axis = axis;
                cut->border = border;
                cut->areas[0] = area;
                cut->areas[1] = later_areas[border];
            }
        }
    }
}

/* Copies the items to two places, in order, and bounds the centres of each side. */
static void deal(const struct cut *cut, const accel_item *items, uint32_t count, accel_item *places[2],
                 struct accel_box centres[2])
{
    const float origin = cut->origin[cut->axis], scale = cut->scale[cut->axis], border = (float)cut->border;
    accel_item *first = places[0], *second = places[1];
    centres[0] = centres[1] = accel_no_box();
    for (uint32_t i = 0; i < count; i++) {
        const accel_item item = items[i];
        const uint32_t side = (items[i].low[cut->axis] + items[i].high[cut->axis] - origin) * scale >= border;
        *(side ? second : first) = item;
        first += !side;
        second += side;
        centres[side] = accel_grow(centres[side], centre_of(&item));
    }
    places[0] = first;
    places[1] = second;
}

static uint32_t deal_alone(const struct accel_splitter *splitter, const struct accel_run *run, const struct cut *cut,
                           struct accel_box centres[2])
{
    accel_item *items = splitter->items + run->first, *spare = splitter->spare + run->first,
               *places[2] = {items, spare};
    deal(cut, items, run->count, places, centres);
    memcpy(places[0], spare, (size_t)(places[1] - spare) * sizeof(*spare));
    return (uint32_t)(places[0] - items);
}

/* The same on the pool, a chunk at a time. */

struct chunk {
    struct bins bins;
    accel_item *places[2];
    struct accel_box centres[2];
};

struct shared_run {
    accel_item *items, *spare;
    uint32_t count;
    struct cut *cut;
    struct chunk *chunks;
};

size_t accel_bins_bytes(uint32_t item_count)
{
    return DIV_ROUND_UP(item_count, ACCEL_CHUNK) * sizeof(struct chunk);
}

static uint32_t chunk_size(const struct shared_run *run, uint32_t chunk)
{
    return MIN(run->count - chunk * ACCEL_CHUNK, ACCEL_CHUNK);
}

static void fill_chunk(void *context, uint32_t chunk, uint32_t seat)
{
    const struct shared_run *run = context;
    fill_bins(run->cut, run->items + (size_t)chunk * ACCEL_CHUNK, chunk_size(run, chunk), &run->chunks[chunk].bins);
}

static void deal_chunk(void *context, uint32_t chunk, uint32_t seat)
{
    const struct shared_run *run = context;
    deal(run->cut, run->items + (size_t)chunk * ACCEL_CHUNK, chunk_size(run, chunk), run->chunks[chunk].places,
         run->chunks[chunk].centres);
}

static void return_chunk(void *context, uint32_t chunk, uint32_t seat)
{
    const struct shared_run *run = context;
    memcpy(run->items + (size_t)chunk * ACCEL_CHUNK, run->spare + (size_t)chunk * ACCEL_CHUNK,
           chunk_size(run, chunk) * sizeof(accel_item));
}

static uint32_t count_before(const struct cut *cut, const struct bins *bins)
{
    uint32_t count = 0;
    for (uint32_t bin = 0; bin < cut->border; bin++)
        count += bins->counts[cut->axis][bin];
    return count;
}

static uint32_t split_shared(const struct accel_splitter *splitter, const struct accel_run *whole, struct cut *cut,
                             struct accel_box centres[2])
{
    struct shared_run run = {splitter->items + whole->first, splitter->spare + whole->first, whole->count, cut,
                             splitter->chunk_bins};
    const uint32_t chunk_count = DIV_ROUND_UP(run.count, ACCEL_CHUNK);
    accel_share(splitter->pool, chunk_count, fill_chunk, &run);
    struct bins all = run.chunks->bins;
    for (uint32_t i = 1; i < chunk_count; i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            for (uint32_t bin = 0; bin < MAX_BINS; bin++) {
                all.boxes[axis][bin] = accel_join(all.boxes[axis][bin], run.chunks[i].bins.boxes[axis][bin]);
                all.counts[axis][bin] += run.chunks[i].bins.counts[axis][bin];
            }
        }
    }
    choose_border(cut, &all, run.count, splitter->leaf_size);
    if (!cut->border)
        return 0;

    accel_item *places[2] = {run.spare, run.spare + count_before(cut, &all)};
    for (uint32_t i = 0; i < chunk_count; i++) {
        const uint32_t before = count_before(cut, &run.chunks[i].bins);
        memcpy((void *)run.chunks[i].places, (const void *)places, sizeof(places));
        places[0] += before;
        places[1] += chunk_size(&run, i) - before;
    }
    accel_share(splitter->pool, chunk_count, deal_chunk, &run);
    accel_share(splitter->pool, chunk_count, return_chunk, &run);
    centres[0] = centres[1] = accel_no_box();
    for (uint32_t i = 0; i < 2 * chunk_count; i++)
        centres[i % 2] = accel_join(centres[i % 2], run.chunks[i / 2].centres[i % 2]);
    return count_before(cut, &all);
}

static uint32_t split_in_middle(const struct accel_splitter *splitter, const struct accel_run *run, struct cut *cut,
                                struct accel_box centres[2])
{
    const accel_floats size = run->centres.high - run->centres.low;
    cut->axis = size[0] >= size[1] && size[0] >= size[2] ? 0 : size[1] >= size[2] ? 1 : 2;
    cut->border = cut->bin_count / 2;
    const uint32_t count = deal_alone(splitter, run, cut, centres);
    for (uint32_t side = 0; side < 2; side++)
        cut->areas[side] = accel_area(centres[side]);
    return count;
}

struct accel_run accel_measure(const accel_item *items, uint32_t first, uint32_t count)
{
    struct accel_run run = {first, count, (float)count, accel_no_box()};
    for (uint32_t i = first; i < first + count; i++)
        run.centres = accel_grow(run.centres, centre_of(&items[i]));
    return run;
}

void accel_split(const struct accel_splitter *splitter, const struct accel_run *run, bool evenly,
                 struct accel_run halves[2])
{
    struct cut cut = start_cut(run, run->count < 24 ? 4 : run->count < 192 ? 8 : MAX_BINS);
    struct accel_box centres[2];
    uint32_t count = 0;
    if (!evenly && splitter->chunk_bins && run->count > 2 * ACCEL_CHUNK) {
        count = split_shared(splitter, run, &cut, centres);
    } else if (!evenly && splitter->is_quick) {
        count = split_in_middle(splitter, run, &cut, centres);
    } else if (!evenly) {
        struct bins bins;
        fill_bins(&cut, splitter->items + run->first, run->count, &bins);
        choose_border(&cut, &bins, run->count, splitter->leaf_size);
        count = cut.border ? deal_alone(splitter, run, &cut, centres) : 0;
    }

    if (count && count < run->count) {
        halves[0] = (struct accel_run){run->first, count, cut.areas[0], centres[0]};
        halves[1] = (struct accel_run){run->first + count, run->count - count, cut.areas[1], centres[1]};
    } else {
        halves[0] = accel_measure(splitter->items, run->first, run->count / 2);
        halves[1] = accel_measure(splitter->items, run->first + run->count / 2, run->count - run->count / 2);
    }
}
