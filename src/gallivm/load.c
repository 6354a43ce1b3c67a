/* Loads, by the shape of their addresses; see access.h.
 *
 * A dead lane may be read, and then cleared, where that cannot fault: if one lane of a bounded access is live, its
 * whole range is real memory. Otherwise dead lanes are pointed at zeros, masked by the processor, or skipped. */
#include "gallivm/access.h"
#include "gallivm/emit.h"

enum { MAX_ITEMS = 4 };

static void read_contiguous(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                            LLVMValueRef *items)
{
    uint32_t lanes = MIN(access->shape.run, g->width);
    assert(lanes >= GALLIVM_MIN_RUN);
    LLVMValueRef pieces[ABI_LANES / GALLIVM_MIN_RUN];
    for (uint32_t first = 0; first < g->width; first += lanes)
        pieces[first / lanes] = gallivm_read(g, access, LLVMVectorType(access->item_type, lanes), pointers[first], 0);
    items[0] = gallivm_concat(g, pieces, g->width / lanes);
}

static void read_broadcasts(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                            LLVMValueRef *items)
{
    uint32_t lanes = MIN(access->shape.run, g->width);
    assert(lanes >= GALLIVM_MIN_RUN);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        LLVMValueRef pieces[ABI_LANES / GALLIVM_MIN_RUN];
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
    GALLIVM_FOR_EACH_SLICE(g, slice)
    {
        LLVMValueRef items[MAX_ITEMS] = {0};
        const LLVMValueRef *slice_pointers = pointers + (size_t)slice * g->width;
        if (gallivm_is_contiguous(access))
            read_contiguous(g, access, slice_pointers, items);
        else if (access->shape.run > 1 && access->shape.stride == 0)
            read_broadcasts(g, access, slice_pointers, items);
        else if (access->ir.count == 1)
            read_single_items(g, access, slice_pointers, items);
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
    bool contiguous = gallivm_has_masked_form(g, access);
    LLVMValueRef pointers[ABI_LANES] = {0};
    if (contiguous)
        gallivm_run_pointers(g, access, pointers);
    GALLIVM_FOR_EACH_SLICE(g, slice)
    {

        for (uint32_t item = 0; item < access->ir.count; item++) {
            LLVMValueRef pointer =
                contiguous ? pointers[(size_t)slice * g->width] : gallivm_slice_pointers(g, access, slice, item);
            LLVMValueRef items = gallivm_masked_access(g, access, pointer, gallivm_slice(g, &live, slice), NULL);
            results[item].slices[slice] = gallivm_from_items(g, items, results[item].type);
        }
    }
}

static bool gather_pays(const struct gallivm *g, const struct gallivm_access *access, bool keep_short)
{
    if (!g->x86_native || access->ir.bytes < 4 || access->ir.flags & IR_VOLATILE || access->ir.count > 1)
        return false;
    /* Even a slow gather beats single loads if each lane's whole address has to be made safe first. */
    bool masked = !gallivm_is_uniform(access->mask) && !(access->ir.flags & IR_BOUNDED);
    return keep_short || g->target.gathers || masked;
}

/* Any load, in the fastest way that needs no test, or for code that seldom runs, in the shortest. */
static void load_unguarded(struct gallivm *g, const struct gallivm_access *access, bool seldom,
                           struct gallivm_value *results)
{
    bool keep_short = seldom || g->compact;
    if (gallivm_has_masked_form(g, access) || gather_pays(g, access, keep_short)) {
        load_masked(g, access, results);
    } else if (keep_short) {
        load_in_loop(g, access, results);
    } else {
        struct gallivm_value live = gallivm_live_lanes(g, access);
        struct gallivm_access scattered = *access;
        scattered.shape = IR_VARYING;
        LLVMValueRef pointers[ABI_LANES];
        if (g->x86_native && gallivm_is_uniform(access->base) && live.starts[0] && gallivm_is_all_ones(live.starts[0]))
            gallivm_extract_pointers(g, access, pointers);
        else
            gallivm_lane_pointers(g, gallivm_spill_readable_addresses(g, access, &live), pointers);
        read_all_lanes(g, &scattered, pointers, &live, results);
    }
}

/* `runs` is the access, or a guess at it that is right when `holds` is. */
static void load_runs(struct gallivm *g, const struct gallivm_access *access, const struct gallivm_access *runs,
                      LLVMValueRef holds, struct gallivm_value *results)
{
    bool one_range = runs == access && access->ir.flags & IR_BOUNDED && gallivm_is_uniform(access->base);
    if (runs == access)
        holds = one_range ? gallivm_any(g, access->mask) : gallivm_all(g, access->mask);
    LLVMValueRef safe = gallivm_both(g, holds, gallivm_runs_in_bounds(g, runs));
    LLVMValueRef pointers[ABI_LANES];
    if (gallivm_is_all_ones(safe)) {
        gallivm_run_pointers(g, runs, pointers);
        read_all_lanes(g, runs, pointers, NULL, results);
        return;
    }
    if (g->compact || (gallivm_has_masked_form(g, access) && !(access->ir.flags & IR_BOUNDED))) {
        load_unguarded(g, access, false, results);
        return;
    }

    struct gallivm_value slow_results[MAX_ITEMS];
    memcpy(slow_results, results, access->ir.count * sizeof(*results));
    bool fails_out_of_bounds_only = runs == access && (one_range || gallivm_is_uniform(access->mask));
    struct gallivm_fork fork = gallivm_if(g, safe, fails_out_of_bounds_only ? IR_MOSTLY : IR_EVEN);
    gallivm_run_pointers(g, runs, pointers);
    read_all_lanes(g, runs, pointers, one_range && !gallivm_is_uniform(access->mask) ? access->mask : NULL, results);
    gallivm_else(g, &fork);
    struct gallivm_value copies[IR_SOURCE_VALUE];
    struct gallivm_access apart = gallivm_access_apart(g, access, copies);
    load_unguarded(g, &apart, fails_out_of_bounds_only, slow_results);
    gallivm_end_if(g, &fork);
    for (uint32_t item = 0; item < access->ir.count; item++)
        gallivm_merge_slices(g, &fork, &results[item], &slow_results[item]);
}

void gallivm_load(struct gallivm *g, struct ir_access ir, struct gallivm_value *const *sources,
                  struct gallivm_value *results)
{
    struct gallivm_access access = gallivm_access_of(g, ir, sources), guess;
    struct gallivm_value guessed_offset;
    LLVMValueRef guess_holds = gallivm_guess_runs(g, &access, &guess, &guessed_offset);
    if (ir_shape_is_uniform(access.shape))
        load_uniform(g, &access, results);
    else if (access.shape.run > 1)
        load_runs(g, &access, &access, NULL, results);
    else if (guess_holds)
        load_runs(g, &access, &guess, guess_holds, results);
    else
        load_unguarded(g, &access, false, results);
}
