/* Addresses and bounds checks; see access.h.
 *
 * The offset of a lane that touches memory is below 2^31. So offsets may be extended with their sign, which keeps the
 * sums right when a run starts in a dead lane below zero, or when a constant is moved from the offset to the pointer.
 */
#include "gallivm/access.h"
#include <llvm/Config/llvm-config.h>

struct gallivm_access gallivm_access_of(struct gallivm *g, enum ir_op op, struct ir_access ir,
                                        struct gallivm_value *const *sources)
{
    struct gallivm_access access = {
        .ir = ir,
        .mask = sources[IR_SOURCE_MASK],
        .base = sources[IR_SOURCE_BASE],
        .offset = sources[IR_SOURCE_OFFSET],
        .limit = sources[IR_SOURCE_LIMIT],
        .item_type = LLVMIntTypeInContext(g->context, 8U * ir.bytes),
    };
    bool always = access.mask->starts[0] && gallivm_is_all_ones(access.mask->starts[0]);
    struct soa_operands operands = {
        access.mask->shape, access.base->shape, access.offset->shape, access.limit->shape, always, true};
    for (uint32_t item = 0; op == IR_OP_store && item < ir.count; item++)
        operands.uniform_values &= gallivm_is_uniform(sources[IR_SOURCE_VALUE + item]);
    struct soa_machine machine = {g->width, g->x86_native, g->target.gathers, g->compact};
    access.plan = soa_plan_access(machine, op, ir, &operands);
    return access;
}

LLVMValueRef gallivm_masked_access(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointer,
                                   LLVMValueRef mask, LLVMValueRef value)
{
    LLVMTypeRef overloads[] = {LLVMVectorType(access->item_type, g->width), LLVMTypeOf(pointer)};
    LLVMValueRef arguments[4];
    uint32_t count = 0;
    if (value)
        arguments[count++] = value;
    arguments[count++] = pointer;
    if (LLVM_VERSION_MAJOR < 22)
        arguments[count++] = gallivm_u32(g, 1); /* The alignment, which later became an attribute. */
    arguments[count++] = gallivm_to_condition(g, mask);
    if (!value)
        arguments[count++] = LLVMConstNull(overloads[0]);
    const char *name = value                         ? "llvm.masked.store"
                       : gallivm_lane_count(pointer) ? "llvm.masked.gather"
                                                     : "llvm.masked.load";
    return gallivm_intrinsic(g, name, overloads, ARRAY_COUNT(overloads), arguments, count);
}

/* Whether each quad is contiguous and no lane is masked. `offset` gets the quads' starts. */
static LLVMValueRef guess_holds(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *offset)
{
    *offset = (struct gallivm_value){.type = IR_U32, .shape = {SOA_QUAD, access->ir.bytes}};
    struct gallivm_value matches = {.type = IR_BOOL, .shape = IR_VARYING};
    uint32_t first_in_quad[ABI_LANES];
    for (uint32_t i = 0; i < ABI_LANES; i++)
        first_in_quad[i] = i & ~(SOA_QUAD - 1U);
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef offsets = gallivm_slice(g, access->offset, slice);
        LLVMValueRef steps = LLVMBuildAnd(g->b, gallivm_ramp_like(offsets, 0, access->ir.bytes),
                                          gallivm_int_like(offsets, SOA_QUAD * access->ir.bytes - 1), "");
        LLVMValueRef expected = LLVMBuildAdd(g->b, gallivm_pick(g, offsets, NULL, first_in_quad, g->width), steps, "");
        LLVMValueRef as_expected = gallivm_to_mask(g, LLVMBuildICmp(g->b, LLVMIntEQ, offsets, expected, ""));
        matches.slices[slice] = gallivm_both(g, as_expected, gallivm_slice(g, access->mask, slice));
    }
    for (uint32_t lane = 0; lane < ABI_LANES; lane += SOA_QUAD)
        offset->starts[lane / SOA_QUAD] = gallivm_lane(g, access->offset, lane);
    return gallivm_all(g, &matches);
}

LLVMValueRef gallivm_guard(struct gallivm *g, const struct gallivm_access *access, struct gallivm_access *runs,
                           struct gallivm_value *offset)
{
    *runs = *access;
    LLVMValueRef holds = LLVMConstAllOnes(g->i1);
    if (access->plan.way == SOA_GUESS) {
        holds = guess_holds(g, access, offset);
        runs->offset = offset;
    } else if (access->plan.vote != SOA_NO_VOTE) {
        holds = access->plan.vote == SOA_ANY_LANE ? gallivm_any(g, access->mask) : gallivm_all(g, access->mask);
    }
    return gallivm_both(g, holds, gallivm_runs_in_bounds(g, runs));
}

struct gallivm_access gallivm_access_apart(struct gallivm *g, const struct gallivm_access *access,
                                           struct gallivm_value copies[IR_SOURCE_VALUE])
{
    struct gallivm_access apart = *access;
    apart.plan.way = access->plan.otherwise;
    struct gallivm_value **operands[IR_SOURCE_VALUE] = {&apart.mask, &apart.base, &apart.offset, &apart.limit};
    for (uint32_t i = 0; i < IR_SOURCE_VALUE; i++) {
        copies[i] = **operands[i];
        copies[i].block = LLVMGetInsertBlock(g->b);
        copies[i].addend = 0;
        *operands[i] = &copies[i];
    }
    return apart;
}

LLVMValueRef gallivm_runs_in_bounds(struct gallivm *g, const struct gallivm_access *access)
{
    LLVMValueRef within = LLVMConstAllOnes(g->i1);
    if (!(access->ir.flags & IR_BOUNDED))
        return within;
    uint64_t span_bytes =
        (uint64_t)access->offset->shape.stride * (access->plan.shape.run - 1) + access->plan.size_bytes;
    for (uint32_t lane = 0; lane < ABI_LANES; lane += access->plan.shape.run) {
        /* With the span on the limit's side, the subtraction leaves the loops that the limit leaves. */
        LLVMValueRef limit = LLVMBuildZExt(g->b, gallivm_lane(g, access->limit, lane), g->i64, "");
        LLVMValueRef highest = LLVMBuildSub(g->b, limit, gallivm_u64(g, span_bytes), "");
        LLVMValueRef offset = LLVMBuildZExt(g->b, gallivm_lane(g, access->offset, lane), g->i64, "");
        within = gallivm_both(g, within, LLVMBuildICmp(g->b, LLVMIntSLE, offset, highest, ""));
    }
    return within;
}

/* The first offset that is out of bounds. */
static LLVMValueRef end_offset(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef limit)
{
    return gallivm_math(g, "llvm.usub.sat", limit, gallivm_int_like(limit, access->plan.size_bytes - 1), NULL);
}

struct gallivm_value gallivm_live_lanes(struct gallivm *g, const struct gallivm_access *access)
{
    if (!(access->ir.flags & IR_BOUNDED))
        return *access->mask;
    LLVMValueRef uniform_end = NULL;
    if (gallivm_is_uniform(access->limit))
        uniform_end = gallivm_splat(g, end_offset(g, access, access->limit->starts[0]), g->width);

    struct gallivm_value live = {.type = IR_BOOL, .shape = IR_VARYING};
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef end = uniform_end ? uniform_end : end_offset(g, access, gallivm_slice(g, access->limit, slice));
        LLVMValueRef within = LLVMBuildICmp(g->b, LLVMIntULT, gallivm_slice(g, access->offset, slice), end, "");
        LLVMValueRef mask = gallivm_slice(g, access->mask, slice);
        live.slices[slice] = gallivm_both(g, mask, gallivm_to_mask(g, within));
    }
    return live;
}

/* The offset without a constant term, which an addressing mode adds for nothing. */
static struct gallivm_value *variable_offset(const struct gallivm_access *access)
{
    return access->offset->addend ? access->offset->operand : access->offset;
}

static LLVMValueRef base_pointer(struct gallivm *g, const struct gallivm_access *access, uint32_t lane)
{
    return LLVMBuildIntToPtr(g->b, gallivm_lane(g, access->base, lane), g->pointer, "");
}

static LLVMValueRef extend_offset(struct gallivm *g, LLVMValueRef offset)
{
    return LLVMBuildSExt(g->b, offset, gallivm_type_like(offset, g->i64), "");
}

void gallivm_run_pointers(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointers[ABI_LANES])
{
    uint32_t run = access->plan.shape.run;
    uint32_t step = access->plan.shape.stride == 0 ? run : access->plan.contiguous ? MIN(run, g->width) : 1;
    for (uint32_t first = 0; first < ABI_LANES; first += run) {
        LLVMValueRef offset = extend_offset(g, gallivm_lane(g, variable_offset(access), first));
        LLVMValueRef start = gallivm_advance(g, base_pointer(g, access, first), offset);
        for (uint32_t i = 0; i < run; i++) {
            uint64_t distance = access->offset->addend + (uint64_t)access->plan.shape.stride * i;
            pointers[first + i] =
                i % step ? pointers[first + i - 1] : gallivm_advance(g, start, gallivm_u64(g, distance));
        }
    }
}

static LLVMValueRef slice_addresses(struct gallivm *g, const struct gallivm_access *access, uint32_t slice)
{
    LLVMValueRef offsets = gallivm_slice(g, access->offset, slice);
    offsets = LLVMBuildZExt(g->b, offsets, gallivm_slice_type(g, IR_U64), "");
    return LLVMBuildAdd(g->b, gallivm_slice(g, access->base, slice), offsets, "");
}

LLVMValueRef gallivm_slice_pointers(struct gallivm *g, const struct gallivm_access *access, uint32_t slice,
                                    uint32_t item)
{
    LLVMValueRef item_offset = gallivm_u32(g, 4 * item);
    if (!gallivm_is_uniform(access->base)) {
        LLVMTypeRef type = LLVMVectorType(g->pointer, g->width);
        return gallivm_advance(g, LLVMBuildIntToPtr(g->b, slice_addresses(g, access, slice), type, ""), item_offset);
    }
    LLVMValueRef offsets = extend_offset(g, gallivm_slice(g, access->offset, slice));
    return gallivm_advance(g, gallivm_advance(g, base_pointer(g, access, 0), item_offset), offsets);
}

static bool all_are_live(const struct gallivm_value *live)
{
    return live->starts[0] && gallivm_is_all_ones(live->starts[0]);
}

/* Lanes outside `live` get the address `instead`. Both are NULL where those do not matter. */
static struct gallivm_addresses spill_whole_addresses(struct gallivm *g, const struct gallivm_access *access,
                                                      struct gallivm_value *live, LLVMValueRef instead)
{
    struct gallivm_value addresses = {.type = IR_U64, .shape = IR_VARYING};
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        addresses.slices[slice] = slice_addresses(g, access, slice);
        if (live && !all_are_live(live)) {
            LLVMValueRef others = gallivm_splat(g, LLVMBuildPtrToInt(g->b, instead, g->i64, ""), g->width);
            LLVMValueRef is_live = gallivm_to_condition(g, gallivm_slice(g, live, slice));
            addresses.slices[slice] = LLVMBuildSelect(g->b, is_live, addresses.slices[slice], others, "");
        }
    }
    gallivm_spill(g, GALLIVM_ADDRESSES, &addresses);
    return (struct gallivm_addresses){NULL};
}

struct gallivm_addresses gallivm_spill_addresses(struct gallivm *g, const struct gallivm_access *access)
{
    if (!gallivm_is_uniform(access->base))
        return spill_whole_addresses(g, access, NULL, NULL);
    gallivm_spill(g, GALLIVM_ADDRESSES, variable_offset(access));
    LLVMValueRef base = base_pointer(g, access, 0);
    return (struct gallivm_addresses){gallivm_advance(g, base, gallivm_u64(g, access->offset->addend))};
}

LLVMValueRef gallivm_lane_pointer(struct gallivm *g, struct gallivm_addresses addresses, LLVMValueRef lane)
{
    if (!addresses.base)
        return gallivm_spilled_lane(g, GALLIVM_ADDRESSES, g->pointer, lane);
    return gallivm_advance(g, addresses.base,
                           extend_offset(g, gallivm_spilled_lane(g, GALLIVM_ADDRESSES, g->i32, lane)));
}

static void spilled_pointers(struct gallivm *g, struct gallivm_addresses addresses, LLVMValueRef pointers[ABI_LANES])
{
    for (uint32_t lane = 0; lane < g->slice_count * g->width; lane++)
        pointers[lane] = gallivm_lane_pointer(g, addresses, gallivm_u32(g, lane));
}

/* Moving two offsets at a time to a general register is a fifth faster on Zen 3 than reading them back one by one. */
static void extract_pointers(struct gallivm *g, LLVMValueRef base, struct gallivm_value *all_offsets,
                             LLVMValueRef pointers[ABI_LANES])
{
    for (uint32_t lane = 0; lane < g->width * g->slice_count; lane += 2) {
        LLVMValueRef offsets = gallivm_slice(g, all_offsets, lane / g->width);
        LLVMValueRef pairs = LLVMBuildBitCast(g->b, offsets, LLVMVectorType(g->i64, g->width / 2), "");
        LLVMValueRef pair = LLVMBuildExtractElement(g->b, pairs, gallivm_u32(g, lane % g->width / 2), "");
        pointers[lane] = gallivm_advance(g, base, LLVMBuildAnd(g->b, pair, gallivm_u64(g, UINT32_MAX), ""));
        pointers[lane + 1] = gallivm_advance(g, base, LLVMBuildLShr(g->b, pair, gallivm_u64(g, 32), ""));
    }
}

void gallivm_readable_pointers(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                               LLVMValueRef pointers[ABI_LANES])
{
    if (!gallivm_is_uniform(access->base) || !(all_are_live(live) || access->ir.flags & IR_BOUNDED)) {
        spilled_pointers(g, spill_whole_addresses(g, access, live, gallivm_zeros(g)), pointers);
        return;
    }

    /* If any lane is live, the range is real and long enough for an access at its start. */
    LLVMValueRef base = base_pointer(g, access, 0);
    struct gallivm_value offsets = {.type = IR_U32, .shape = IR_VARYING};
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        LLVMValueRef all = gallivm_slice(g, access->offset, slice);
        offsets.slices[slice] = all_are_live(live) ? all : gallivm_keep(g, gallivm_slice(g, live, slice), all);
    }
    if (!all_are_live(live))
        base = LLVMBuildSelect(g->b, gallivm_any(g, live), base, gallivm_zeros(g), "");
    if (g->x86_native) {
        extract_pointers(g, base, &offsets, pointers);
        return;
    }
    gallivm_spill(g, GALLIVM_ADDRESSES, &offsets);
    spilled_pointers(g, (struct gallivm_addresses){base}, pointers);
}

void gallivm_writable_pointers(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                               LLVMValueRef pointers[ABI_LANES])
{
    struct gallivm_addresses addresses = all_are_live(live)
                                             ? gallivm_spill_addresses(g, access)
                                             : spill_whole_addresses(g, access, live, gallivm_buffer(g, GALLIVM_ITEMS));
    spilled_pointers(g, addresses, pointers);
}

LLVMValueRef gallivm_read(struct gallivm *g, const struct gallivm_access *access, LLVMTypeRef type,
                          LLVMValueRef pointer, uint32_t item)
{
    LLVMValueRef load = LLVMBuildLoad2(g->b, type, gallivm_advance(g, pointer, gallivm_u32(g, 4 * item)), "");
    LLVMSetAlignment(load, 1);
    LLVMSetVolatile(load, !!(access->ir.flags & IR_VOLATILE));
    return load;
}

void gallivm_write(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef value, LLVMValueRef pointer,
                   uint32_t item)
{
    LLVMValueRef store = LLVMBuildStore(g->b, value, gallivm_advance(g, pointer, gallivm_u32(g, 4 * item)));
    LLVMSetAlignment(store, 1);
    LLVMSetVolatile(store, !!(access->ir.flags & IR_VOLATILE));
}

LLVMValueRef gallivm_from_items(struct gallivm *g, LLVMValueRef items, enum ir_type type)
{
    return LLVMBuildZExtOrBitCast(g->b, items, gallivm_type_like(items, gallivm_scalar_type(g, type)), "");
}

LLVMValueRef gallivm_to_items(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef values)
{
    return LLVMBuildTruncOrBitCast(g->b, values, gallivm_type_like(values, access->item_type), "");
}

LLVMValueRef gallivm_pick_in_quads(struct gallivm *g, LLVMValueRef a, LLVMValueRef b, const uint32_t pattern[4])
{
    uint32_t indices[ABI_LANES] = {0};
    for (uint32_t i = 0; i < g->width; i++)
        indices[i] = (i & ~3U) + pattern[i % 4] % 4 + pattern[i % 4] / 4 * g->width;
    return gallivm_pick(g, a, b, indices, g->width);
}

void gallivm_transpose(struct gallivm *g, LLVMValueRef vectors[4])
{
    static const uint32_t interleave[2][4] = {{0, 4, 1, 5}, {2, 6, 3, 7}}, pair[2][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    LLVMValueRef first_two[2], last_two[2];
    for (uint32_t half = 0; half < 2; half++) {
        first_two[half] = gallivm_pick_in_quads(g, vectors[0], vectors[1], interleave[half]);
        last_two[half] = gallivm_pick_in_quads(g, vectors[2], vectors[3], interleave[half]);
    }
    for (uint32_t i = 0; i < 4; i++)
        vectors[i] = gallivm_pick_in_quads(g, first_two[i / 2], last_two[i / 2], pair[i % 2]);
}
