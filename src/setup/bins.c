/* Sets up a batch, and lists each primitive in the bins that its box touches. */
#include "setup/internal.h"

static void set_up_one(struct setup_output *out, const struct abi_primitive *primitive, double *stipple_position)
{
    const struct setup_state *state = out->state;
    if (state->kind == ABI_TRIANGLES) {
        setup_polygon(out, primitive);
        return;
    }
    struct setup_source source = setup_source_of(out, primitive);
    uint32_t start = state->rasterization.provoking_last;
    out->unclipped_count += state->kind == ABI_LINES ? setup_line(out, &source, start, !start, stipple_position)
                                                     : setup_point(out, &source, 0);
}

void setup_add_in_turn(struct setup_output *out, const struct abi_primitive *primitives,
                       const struct setup_primitive *ready, uint32_t drawn, uint32_t clipped)
{
    UTIL_FOR_EACH_BIT(lane, drawn | clipped) {
        if (clipped >> lane & 1) {
            set_up_one(out, &primitives[lane], &(double){0});
            continue;
        }
        struct setup_primitive *next = setup_reserve(out, 1);
        if (!next)
            return;
        *next = *ready++;
        out->count++;
    }
}

static void set_up_each(struct setup_output *out)
{
    const struct setup_state *state = out->state;
    const struct abi_batch *batch = out->batch;
    double own_position = 0, *stipple_position = batch->stipple_position ? batch->stipple_position : &own_position;
    setup_reserve(out, batch->primitive_count);
    for (uint32_t i = 0; i < batch->primitive_count && !out->failed; i++) {
        const struct abi_primitive *primitive = &batch->primitives[i];
        if (state->kind == ABI_LINES && state->rasterization.stipple && !(primitive->flags & ABI_PRIMITIVE_CONTINUES))
            *stipple_position = 0;
        if (!setup_culled_by_distance(out, primitive->vertices, state->kind))
            set_up_one(out, primitive, stipple_position);
    }
}

static setup_batch_fn *way_of(const struct setup_state *state)
{
    const struct state_rasterization *rasterization = &state->rasterization;
    if (state->drawn != state->kind || rasterization->conservative)
        return set_up_each;
    if (state->kind == ABI_TRIANGLES)
        return UTIL_ISA_PICK(setup_triangles);
    if (state->kind == ABI_POINTS)
        return UTIL_ISA_PICK(setup_sprites);
    bool plain = !rasterization->stipple && rasterization->line_mode != VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH;
    return plain ? UTIL_ISA_PICK(setup_segments) : set_up_each;
}

/* Most batches lose half their triangles or more, and the room for those goes back to the arena. */
static void trim(struct setup_output *out)
{
    struct util_arena_mark mark = util_arena_mark(out->arena);
    if (out->primitives && mark.next == (uint8_t *)(out->primitives + out->capacity)) {
        mark.next = (uint8_t *)(out->primitives + out->count);
        util_arena_release(out->arena, mark);
    }
}

struct item_list {
    struct setup_item *items;
    uint32_t count, capacity;
};

static bool grow(struct util_arena *scratch, struct item_list *list, uint32_t needed)
{
    size_t capacity = 2 * (size_t)needed;
    struct setup_item *items = capacity <= INT32_MAX ? util_arena_take(scratch, capacity * sizeof(*items), 8) : NULL;
    if (!items)
        return false;
    if (list->count)
        memcpy(items, list->items, list->count * sizeof(*items));
    list->items = items;
    list->capacity = (uint32_t)capacity;
    return true;
}

static bool list_items(const struct setup_output *out, struct util_arena *scratch, struct item_list *list)
{
    const struct setup_target *target = out->state->target;
    const uint32_t shift = target->bin_shift, per_row = target->bins_per_row, layer_word = out->state->layer_word;
    uint32_t layer = target->multiview ? out->batch->view_index : 0;
    if (!grow(scratch, list, out->count))
        return false;

    for (uint32_t index = 0; index < out->count; index++) {
        const struct setup_primitive *primitive = &out->primitives[index];
        struct setup_box box = primitive->shape.box;
        if (box.x1 < 0)
            continue;
        if (layer_word)
            layer = setup_vertex_words(out, primitive->planes.vertex0)[layer_word];
        if (layer >= target->layer_count)
            continue;

        uint32_t x0 = (uint32_t)box.x0 >> shift, y0 = (uint32_t)box.y0 >> shift;
        uint32_t columns = ((uint32_t)box.x1 >> shift) - x0 + 1, rows = ((uint32_t)box.y1 >> shift) - y0 + 1;
        if (UNLIKELY(list->count + columns * rows > list->capacity) &&
            !grow(scratch, list, list->count + columns * rows))
            return false;
        uint32_t key = (layer << SETUP_BIN_BITS) + y0 * per_row + x0;
        if (LIKELY(columns * rows == 1)) {
            list->items[list->count++] = (struct setup_item){key, index};
            continue;
        }
        for (uint32_t row = 0; row < rows; row++, key += per_row) {
            for (uint32_t column = 0; column < columns; column++)
                list->items[list->count++] = (struct setup_item){key + column, index};
        }
    }
    return true;
}

static bool fill_bins(const struct setup_output *out, struct util_arena *scratch, struct setup_bins *result)
{
    struct item_list list = {0};
    if (!list_items(out, scratch, &list))
        return false;
    uint32_t count = list.count;
    if (!count)
        return true;
    struct setup_item *spare = util_arena_take(scratch, count * sizeof(*spare), 8);
    uint32_t *indices = util_arena_take(out->arena, count * sizeof(*indices), 4);
    if (!spare || !indices)
        return false;

    const struct setup_item *items = setup_sort_items(list.items, spare, count);
    struct setup_item *starts = items == spare ? list.items : spare;
    uint32_t bin_count = 0;
    for (uint32_t i = 0, key = UINT32_MAX; i < count; i++) {
        indices[i] = items[i].index;
        if (items[i].key != key) {
            key = items[i].key;
            starts[bin_count++] = (struct setup_item){key, i};
        }
    }

    struct setup_bin *bins = util_arena_take(out->arena, bin_count * sizeof(*bins), 8);
    if (!bins)
        return false;
    for (uint32_t i = 0; i < bin_count; i++) {
        uint32_t end = i + 1 < bin_count ? starts[i + 1].index : count;
        bins[i] = (struct setup_bin){starts[i].key, end - starts[i].index, &indices[starts[i].index]};
    }
    result->bins = bins;
    result->bin_count = bin_count;
    return true;
}

static uint32_t area_of(const struct setup_output *out)
{
    enum { FEW_PRIMITIVES = 32 };
    uint64_t area = out->count > FEW_PRIMITIVES ? UINT32_MAX : 0;
    for (uint32_t i = 0; i < out->count && area < UINT32_MAX; i++)
        area += setup_box_area(out->primitives[i].shape.box);
    return (uint32_t)MIN(area, UINT32_MAX);
}

struct setup_bins *setup_bin_batch(struct util_arena *arena, struct util_arena *scratch,
                                   const struct setup_state *state, const struct abi_batch *batch)
{
    struct setup_output out = {.state = state, .batch = batch, .arena = arena, .vertices = batch->vertices};
    way_of(state)(&out);
    trim(&out);

    struct setup_bins *bins = util_arena_take(arena, sizeof(*bins), 8);
    if (out.failed || !bins)
        return NULL;
    *bins = (struct setup_bins){
        .vertices = out.vertices,
        .primitives = out.primitives,
        .view_index = batch->view_index,
        .unclipped_count = out.unclipped_count,
        .area_pixels = area_of(&out),
        .affine = out.affine,
    };
    struct util_arena_mark mark = util_arena_mark(scratch);
    bool filled = !out.count || fill_bins(&out, scratch, bins);
    util_arena_release(scratch, mark);
    return filled ? bins : NULL;
}
