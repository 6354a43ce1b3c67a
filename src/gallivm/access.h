/* What loads, stores and atomics share: where each lane's memory is, and which lanes may touch it. soa/plan.h chooses
 * the way. */
#pragma once
#include "gallivm/flow.h"

struct gallivm_access {
    struct ir_access ir;
    struct soa_plan plan;
    struct gallivm_value *mask, *base, *offset, *limit;
    LLVMTypeRef item_type; /* An integer of the item's size. */
};

struct gallivm_access gallivm_access_of(struct gallivm *g, enum ir_op op, struct ir_access ir,
                                        struct gallivm_value *const *sources);

/* The same access, with each lane at a pointer of its own. */
static inline struct gallivm_access gallivm_scattered(struct gallivm_access access)
{
    access.plan.shape = IR_VARYING;
    access.plan.contiguous = access.plan.dense_pairs = false;
    return access;
}

/* Calls llvm.masked.load or .gather when `value` is NULL, and llvm.masked.store otherwise. */
LLVMValueRef gallivm_masked_access(struct gallivm *g, const struct gallivm_access *access, LLVMValueRef pointer,
                                   LLVMValueRef mask, LLVMValueRef value);

/* Whether the plan's guard holds. `runs` becomes the access that it guards: for a guess, with `offset` as its offset.
 */
LLVMValueRef gallivm_guard(struct gallivm *g, const struct gallivm_access *access, struct gallivm_access *runs,
                           struct gallivm_value *offset);

/* The same access for when its guard has failed. Its operands, kept in `copies`, build their slices in that arm. */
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
LLVMValueRef gallivm_lane_pointer(struct gallivm *g, struct gallivm_addresses addresses, LLVMValueRef lane);

/* Every lane's pointer. Those outside `live` point at something harmless to read, or to write. */
void gallivm_readable_pointers(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                               LLVMValueRef pointers[ABI_LANES]);
void gallivm_writable_pointers(struct gallivm *g, const struct gallivm_access *access, struct gallivm_value *live,
                               LLVMValueRef pointers[ABI_LANES]);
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

/* Picks `pattern` from each group of four lanes, where 4 to 7 are those of `b`. */
LLVMValueRef gallivm_pick_in_quads(struct gallivm *g, LLVMValueRef a, LLVMValueRef b, const uint32_t pattern[4]);
/* Within each group of four lanes, makes rows of columns. */
void gallivm_transpose(struct gallivm *g, LLVMValueRef vectors[4]);
