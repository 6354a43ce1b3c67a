/* Stores, by the shape of their addresses; see access.h.
 *
 * Every way writes in ascending lane order, so the highest live lane wins where addresses overlap. */
#include "gallivm/access.h"
#include "gallivm/emit.h"

/* `kept` is NULL, or a mask outside which the old values are written back. */
static void write_contiguous(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                             LLVMValueRef items, LLVMValueRef kept)
{
    uint32_t lanes = MIN(access->plan.shape.run, g->width);
    for (uint32_t first = 0; first < g->width; first += lanes) {
        LLVMValueRef piece = gallivm_extract(g, items, first, lanes);
        if (kept) {
            LLVMValueRef old = gallivm_read(g, access, LLVMTypeOf(piece), pointers[first], 0);
            piece =
                LLVMBuildSelect(g->b, gallivm_to_condition(g, gallivm_extract(g, kept, first, lanes)), piece, old, "");
        }
        gallivm_write(g, access, piece, pointers[first], 0);
    }
}

/* Writes every lane. `blend` is NULL, or the mask of a contiguous store to owned memory. */
static void write_all_lanes(struct gallivm *g, const struct gallivm_access *access, const LLVMValueRef *pointers,
                            struct gallivm_value *const *values, struct gallivm_value *blend)
{
    uint32_t count = access->ir.count;
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        const LLVMValueRef *slice_pointers = pointers + (size_t)slice * g->width;
        LLVMValueRef items[4];
        for (uint32_t item = 0; item < 4; item++)
            items[item] = gallivm_to_items(g, access, gallivm_slice(g, values[MIN(item, count - 1)], slice));
        if (access->plan.contiguous) {
            write_contiguous(g, access, slice_pointers, items[0], blend ? gallivm_slice(g, blend, slice) : NULL);
            continue;
        }
        if (count > 1)
            gallivm_transpose(g, items);
        for (uint32_t lane = 0; lane < g->width; lane++) {
            LLVMValueRef value = count > 1 ? gallivm_extract(g, items[lane % 4], lane & ~3U, count)
                                           : LLVMBuildExtractElement(g->b, items[0], gallivm_u32(g, lane), "");
            gallivm_write(g, access, value, slice_pointers[lane], 0);
        }
    }
}

/* A store that is not to happen goes to the stack. */
static void store_uniform(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *const *values)
{
    LLVMValueRef pointers[ABI_LANES];
    gallivm_run_pointers(g, access, pointers);
    LLVMValueRef in_bounds = gallivm_runs_in_bounds(g, access);
    LLVMValueRef writes = gallivm_both(g, in_bounds, gallivm_any(g, access->mask));
    LLVMValueRef pointer = pointers[0];
    if (!gallivm_is_all_ones(writes))
        pointer = LLVMBuildSelect(g->b, writes, pointer, gallivm_buffer(g, GALLIVM_ITEMS), "");
    for (uint32_t item = 0; item < access->ir.count; item++)
        gallivm_write(g, access, gallivm_to_items(g, access, values[item]->starts[0]), pointer, item);
}

static void store_in_loop(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                          struct gallivm_value *const *values)
{
    struct gallivm_addresses addresses = gallivm_spill_addresses(g, access);
    for (uint32_t item = 0; item < access->ir.count; item++)
        gallivm_spill(g, GALLIVM_ITEMS + item, values[item]);

    struct gallivm_lane_loop loop = gallivm_for_each_lane(g, gallivm_lane_bits(g, live));
    LLVMValueRef pointer = gallivm_lane_pointer(g, addresses, loop.lane);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        LLVMTypeRef type = access->ir.bytes == 8 ? g->i64 : g->i32;
        LLVMValueRef value = gallivm_spilled_lane(g, GALLIVM_ITEMS + item, type, loop.lane);
        gallivm_write(g, access, gallivm_to_items(g, access, value), pointer, item);
    }
    gallivm_next_lane(g, &loop);
}

/* SOA_MASKED or SOA_LOOP. */
static void store_live_lanes(struct gallivm *g, const struct gallivm_access *access,
                             struct gallivm_value *const *values)
{
    struct gallivm_value live = gallivm_live_lanes(g, access);
    if (access->plan.way == SOA_LOOP) {
        store_in_loop(g, access, &live, values);
        return;
    }
    LLVMValueRef pointers[ABI_LANES];
    gallivm_run_pointers(g, access, pointers);
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef items = gallivm_to_items(g, access, gallivm_slice(g, values[0], slice));
        gallivm_masked_access(g, access, pointers[(size_t)slice * g->width], gallivm_slice(g, &live, slice), items);
    }
}

static void store_scattered(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *const *values)
{
    struct gallivm_value live = gallivm_live_lanes(g, access);
    LLVMValueRef pointers[ABI_LANES];
    gallivm_writable_pointers(g, access, &live, pointers);
    struct gallivm_access scattered = gallivm_scattered(*access);
    write_all_lanes(g, &scattered, pointers, values, NULL);
}

static void store_unguarded(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *const *values)
{
    if (access->plan.way == SOA_EVERY_LANE)
        store_scattered(g, access, values);
    else
        store_live_lanes(g, access, values);
}

static void store_runs(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *const *values)
{
    struct gallivm_access runs;
    struct gallivm_value guessed_offset;
    LLVMValueRef safe = gallivm_guard(g, access, &runs, &guessed_offset), pointers[ABI_LANES];
    struct gallivm_fork fork =
        gallivm_is_all_ones(safe) ? (struct gallivm_fork){0} : gallivm_if(g, safe, access->plan.odds);
    gallivm_run_pointers(g, &runs, pointers);
    write_all_lanes(g, &runs, pointers, values, access->plan.uses_mask ? access->mask : NULL);
    if (!fork.join)
        return;
    gallivm_else(g, &fork);
    struct gallivm_value copies[IR_SOURCE_VALUE];
    struct gallivm_access apart = gallivm_access_apart(g, access, copies);
    store_unguarded(g, &apart, values);
    gallivm_end_if(g, &fork);
}

void gallivm_store(struct gallivm *g, struct ir_access ir, struct gallivm_value *const *sources)
{
    struct gallivm_value *const *values = sources + IR_SOURCE_VALUE;
    struct gallivm_access access = gallivm_access_of(g, IR_OP_store, ir, sources);
    if (access.plan.way == SOA_ONCE)
        store_uniform(g, &access, values);
    else if (access.plan.way == SOA_RUNS || access.plan.way == SOA_GUESS)
        store_runs(g, &access, values);
    else
        store_unguarded(g, &access, values);
}
