/* Loads, by the shape of their addresses; see access.h. */
#include "gallivm/access.h"
#include "gallivm/emit.h"

static void read_contiguous(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                            LLVMValueRef *items)
{
    uint32_t lanes = MIN(access->plan.shape.run, g->width);
    assert(lanes >= SOA_QUAD);
    LLVMValueRef pieces[SOA_MAX_STARTS];
    for (uint32_t first = 0; first < g->width; first += lanes)
        pieces[first / lanes] = gallivm_read(g, access, LLVMVectorType(access->item_type, lanes), pointers[first], 0);
    items[0] = gallivm_concat(g, pieces, g->width / lanes);
}

static void read_broadcasts(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                            LLVMValueRef *items)
{
    uint32_t lanes = MIN(access->plan.shape.run, g->width);
    assert(lanes >= SOA_QUAD);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        LLVMValueRef pieces[SOA_MAX_STARTS];
        for (uint32_t first = 0; first < g->width; first += lanes)
            pieces[first / lanes] =
                gallivm_splat(g, gallivm_read(g, access, access->item_type, pointers[first], item), lanes);
        items[item] = gallivm_concat(g, pieces, g->width / lanes);
    }
}

static void read_single_items(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                              LLVMValueRef *items)
{
    items[0] = LLVMConstNull(LLVMVectorType(access->item_type, g->width));
    for (uint32_t lane = 0; lane < g->width; lane++) {
        LLVMValueRef item = gallivm_read(g, access, access->item_type, pointers[lane], 0);
        items[0] = LLVMBuildInsertElement(g->b, items[0], item, gallivm_u32(g, lane), "");
    }
}

/* The two words of a lane and the two of the next. */
static LLVMValueRef read_two_pairs(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers)
{
    LLVMTypeRef words = LLVMVectorType(g->i32, SOA_QUAD);
    if (access->plan.dense_pairs)
        return gallivm_read(g, access, words, pointers[0], 0);
    LLVMValueRef pairs = LLVMConstNull(LLVMVectorType(g->f64, 2));
    for (uint32_t i = 0; i < 2; i++)
        pairs =
            LLVMBuildInsertElement(g->b, pairs, gallivm_read(g, access, g->f64, pointers[i], 0), gallivm_u32(g, i), "");
    return LLVMBuildBitCast(g->b, pairs, words, "");
}

static void read_pairs(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                       LLVMValueRef *items)
{
    static const uint32_t picks[2][SOA_QUAD] = {{0, 2, 4, 6}, {1, 3, 5, 7}};
    LLVMValueRef halves[2];
    for (size_t half = 0; half < 2; half++) {
        LLVMValueRef quads[ABI_LANES / SOA_QUAD];
        for (size_t lane = 2 * half; lane < g->width; lane += SOA_QUAD)
            quads[lane / SOA_QUAD] = read_two_pairs(g, access, pointers + lane);
        halves[half] = gallivm_concat(g, quads, g->width / SOA_QUAD);
    }
    for (uint32_t item = 0; item < 2; item++)
        items[item] = gallivm_pick_in_quads(g, halves[0], halves[1], picks[item]);
}

/* One load a lane for all its words, and a transposition. */
static void read_tuples(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                        LLVMValueRef *items)
{
    for (uint32_t row = 0; row < 4; row++) {
        LLVMValueRef quads[ABI_LANES / 4];
        for (uint32_t lane = row; lane < g->width; lane += 4) {
            LLVMValueRef words = gallivm_read(g, access, LLVMVectorType(g->i32, access->ir.count), pointers[lane], 0);
            quads[lane / 4] = gallivm_extract(g, words, 0, 4);
        }
        items[row] = gallivm_concat(g, quads, g->width / 4);
    }
    gallivm_transpose(g, items);
}

/* Reads every lane, and clears those outside `live`. */
static void read_all_lanes(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                           struct gallivm_value *live, struct gallivm_value *results)
{
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef items[SOA_MAX_ITEMS] = {0};
        const LLVMValueRef *slice_pointers = pointers + (size_t)slice * g->width;
        if (access->plan.contiguous)
            read_contiguous(g, access, slice_pointers, items);
        else if (access->plan.shape.run > 1 && access->plan.shape.stride == 0)
            read_broadcasts(g, access, slice_pointers, items);
        else if (access->ir.count == 1)
            read_single_items(g, access, slice_pointers, items);
        else if (access->ir.count == 2)
            read_pairs(g, access, slice_pointers, items);
        else
            read_tuples(g, access, slice_pointers, items);

        for (uint32_t item = 0; item < access->ir.count; item++) {
            LLVMValueRef values = gallivm_from_items(g, items[item], results[item].type);
            results[item].slices[slice] = live ? gallivm_keep(g, gallivm_slice(g, live, slice), values) : values;
        }
    }
}

static void load_uniform(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *results)
{
    LLVMValueRef pointers[ABI_LANES];
    gallivm_run_pointers(g, access, pointers);
    LLVMValueRef in_bounds = gallivm_runs_in_bounds(g, access);
    LLVMValueRef reads = gallivm_both(g, in_bounds, gallivm_any(g, access->mask));
    LLVMValueRef pointer = pointers[0];
    if (!gallivm_is_all_ones(reads))
        pointer = LLVMBuildSelect(g->b, reads, pointer, gallivm_zeros(g), "");

    for (uint32_t item = 0; item < access->ir.count; item++) {
        struct gallivm_value *result = &results[item];
        LLVMValueRef value =
            gallivm_from_items(g, gallivm_read(g, access, access->item_type, pointer, item), result->type);
        if (gallivm_is_uniform(result)) {
            result->starts[0] = value;
            continue;
        }
        LLVMValueRef all = gallivm_splat(g, value, g->width);
        GALLIVM_FOR_EACH_SLICE(g, slice)
            result->slices[slice] = gallivm_keep(g, gallivm_slice(g, access->mask, slice), all);
    }
}

static void load_in_loop(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *results)
{
    struct gallivm_value live = gallivm_live_lanes(g, access);
    struct gallivm_addresses addresses = gallivm_spill_addresses(g, access);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        enum ir_type type = results[item].type;
        struct gallivm_value zero = gallivm_uniform(g, type, LLVMConstNull(gallivm_scalar_type(g, type)));
        gallivm_spill(g, GALLIVM_ITEMS + item, &zero);
    }

    struct gallivm_lane_loop loop = gallivm_for_each_lane(g, gallivm_lane_bits(g, &live));
    LLVMValueRef pointer = gallivm_lane_pointer(g, addresses, loop.lane);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        LLVMValueRef value =
            gallivm_from_items(g, gallivm_read(g, access, access->item_type, pointer, item), results[item].type);
        LLVMBuildStore(g->b, value, gallivm_spilled_pointer(g, GALLIVM_ITEMS + item, LLVMTypeOf(value), loop.lane));
    }
    gallivm_next_lane(g, &loop);

    for (uint32_t item = 0; item < access->ir.count; item++)
        gallivm_reload(g, GALLIVM_ITEMS + item, &results[item]);
}

/* One masked load or gather for each slice and item. */
static void load_masked(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *results)
{
    struct gallivm_value live = gallivm_live_lanes(g, access);
    bool contiguous = access->plan.way == SOA_MASKED;
    LLVMValueRef pointers[ABI_LANES] = {0};
    if (contiguous)
        gallivm_run_pointers(g, access, pointers);
    GALLIVM_FOR_EACH_SLICE(g, slice) {

        for (uint32_t item = 0; item < access->ir.count; item++) {
            LLVMValueRef pointer =
                contiguous ? pointers[(size_t)slice * g->width] : gallivm_slice_pointers(g, access, slice, item);
            LLVMValueRef items = gallivm_masked_access(g, access, pointer, gallivm_slice(g, &live, slice), NULL);
            results[item].slices[slice] = gallivm_from_items(g, items, results[item].type);
        }
    }
}

static void load_unguarded(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *results)
{
    if (access->plan.way == SOA_MASKED || access->plan.way == SOA_GATHER) {
        load_masked(g, access, results);
    } else if (access->plan.way == SOA_LOOP) {
        load_in_loop(g, access, results);
    } else {
        struct gallivm_value live = gallivm_live_lanes(g, access);
        struct gallivm_access scattered = gallivm_scattered(*access);
        LLVMValueRef pointers[ABI_LANES];
        gallivm_readable_pointers(g, access, &live, pointers);
        read_all_lanes(g, &scattered, pointers, &live, results);
    }
}

static void load_runs(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *results)
{
    struct gallivm_access runs;
    struct gallivm_value guessed_offset, slow_results[SOA_MAX_ITEMS];
    memcpy(slow_results, results, access->ir.count * sizeof(*results));
    LLVMValueRef safe = gallivm_guard(g, access, &runs, &guessed_offset), pointers[ABI_LANES];
    struct gallivm_fork fork =
        gallivm_is_all_ones(safe) ? (struct gallivm_fork){0} : gallivm_if(g, safe, access->plan.odds);
    gallivm_run_pointers(g, &runs, pointers);
    read_all_lanes(g, &runs, pointers, access->plan.uses_mask ? access->mask : NULL, results);
    if (!fork.join)
        return;
    gallivm_else(g, &fork);
    struct gallivm_value copies[IR_SOURCE_VALUE];
    struct gallivm_access apart = gallivm_access_apart(g, access, copies);
    load_unguarded(g, &apart, slow_results);
    gallivm_end_if(g, &fork);
    for (uint32_t item = 0; item < access->ir.count; item++)
        gallivm_merge_slices(g, &fork, &results[item], &slow_results[item]);
}

void gallivm_load(struct gallivm *g, struct ir_access ir, struct gallivm_value *const *sources,
                  struct gallivm_value *results)
{
    struct gallivm_access access = gallivm_access_of(g, IR_OP_load, ir, sources);
    if (access.plan.way == SOA_ONCE)
        load_uniform(g, &access, results);
    else if (access.plan.way == SOA_RUNS || access.plan.way == SOA_GUESS)
        load_runs(g, &access, results);
    else
        load_unguarded(g, &access, results);
}
