/* What loads, stores and atomics share: where each lane's memory is, and which lanes may touch it.
 *
 * An access is built in one of three ways, by the shape of its addresses:
 *   runs    each run of lanes has a scalar pointer and a constant stride, so one scalar test checks its bounds;
 *   lanes   each lane has a pointer of its own, read back from the stack, and the code is unrolled;
 *   loop    the same, in a loop over the lanes that are live. It is short, and right for every access.
 * The first two need every lane to be safe to touch, so they are guarded, and something slower stands behind them. */
#pragma once
#include "gallivm/flow.h"

struct gallivm_access {
    struct ir_access ir;
    uint32_t size_bytes; /* For one lane. */
    struct gallivm_value *mask, *base, *offset, *limit;
    struct ir_shape shape; /* Of the addresses; a run of 1 unless it is long enough to use. */
    LLVMTypeRef item_type; /* An integer of the item's size. */
};

struct gallivm_access gallivm_access_of(struct gallivm *g, struct ir_access ir, struct gallivm_value *const *sources);

static inline bool gallivm_is_contiguous(const struct gallivm_access *access)
{
    return access->shape.run > 1 && access->shape.stride == access->ir.bytes && access->ir.count == 1;
}

/* Whether x86 can do each slice with one masked instruction. */
bool gallivm_has_masked_form(const struct gallivm *g, const struct gallivm_access *access);
/* Calls llvm.masked.load or .gather when `value` is NULL, and llvm.masked.store otherwise. */
LLVMValueRef gallivm_masked_access(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointer,
                                   LLVMValueRef mask, LLVMValueRef value);

/* For an access with IR_OFTEN_CONTIGUOUS and no shape: makes `guess` the same access with contiguous quads, using
 * `offset` for its offset, and returns whether that is so and no lane is masked. Returns NULL for any other access. */
LLVMValueRef gallivm_guess_runs(struct gallivm *g, const struct gallivm_access *access, struct gallivm_access *guess,
                                struct gallivm_value *offset);

/* The same access for the arm that seldom runs. Its operands, kept in `copies`, build their slices in that arm. */
struct gallivm_access gallivm_access_apart(struct gallivm *g, const struct gallivm_access *access,
                                           struct gallivm_value copies[IR_SOURCE_VALUE]);

/* Whether every lane of every run is within bounds. */
LLVMValueRef gallivm_runs_in_bounds(struct gallivm *g, const struct gallivm_access *access);
/* A BOOL: in the mask, and within bounds. */
struct gallivm_value gallivm_live_lanes(struct gallivm *g, const struct gallivm_access *access);

/* The pointers of an access that has runs. Lanes that one vector or one broadcast serves all get the first one's. */
void gallivm_run_pointers(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointers[ABI_LANES]);

/* Addresses on the stack: offsets from `base`, or whole addresses when that is NULL. */
struct gallivm_addresses {
    LLVMValueRef base;
};
struct gallivm_addresses gallivm_spill_addresses(struct gallivm *g, const struct gallivm_access *access);
/* The same, with something readable in place of each lane that is not live. */
struct gallivm_addresses gallivm_spill_readable_addresses(struct gallivm *g, const struct gallivm_access *access,
                                                          struct gallivm_value *live);
LLVMValueRef gallivm_lane_pointer(struct gallivm *g, struct gallivm_addresses addresses, LLVMValueRef lane);
void gallivm_lane_pointers(struct gallivm *g, struct gallivm_addresses addresses, LLVMValueRef pointers[ABI_LANES]);
/* Every lane's pointer without a spill, for a uniform base. */
void gallivm_extract_pointers(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointers[ABI_LANES]);
/* One slice's pointers to an item, as a vector. */
LLVMValueRef gallivm_slice_pointers(struct gallivm *g, const struct gallivm_access *access, uint32_t slice,
                                    uint32_t item);

/* Reads or writes at any alignment, `item` words past the pointer. */
LLVMValueRef gallivm_read(struct gallivm *g, const struct gallivm_access *access, LLVMTypeRef type,
                          LLVMValueRef pointer, uint32_t item);
void gallivm_write(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef value, LLVMValueRef pointer,
                   uint32_t item);

/* Between a scalar or vector of IR values and the integers that memory holds. */
LLVMValueRef gallivm_from_items(struct gallivm *g, LLVMValueRef items, enum ir_type type);
LLVMValueRef gallivm_to_items(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef values);

/* Within each group of four lanes, makes rows of columns. */
void gallivm_transpose(struct gallivm *g, LLVMValueRef vectors[4]);
