/* Values of 16 lanes in LLVM IR, and the state of the function being built.
 *
 * soa/plan.h has a value's two forms. Slices are explicit because LLVM, which would split wider vectors itself, packs
 * and unpacks their masks as it does.
 *
 * A scalar BOOL is an i1. A slice of one is a mask: i1 where a slice is 16 lanes, which is where processors have mask
 * registers, and otherwise i32 of all ones or zeros. */
#pragma once
#include "gallivm/gallivm.h"
#include "soa/plan.h"
#include <llvm-c/Core.h>

enum { GALLIVM_MAX_SLICES = ABI_LANES / 4 };

struct gallivm_value {
    enum ir_type type;
    struct ir_shape shape;
    LLVMValueRef slices[GALLIVM_MAX_SLICES]; /* Through gallivm_slice(): a run of 16 gets them on first use. */
    LLVMValueRef starts[SOA_MAX_STARTS];
    LLVMBasicBlockRef block; /* Where it is defined; for a label, the block that it starts; for a phi, its own. */

    LLVMValueRef lane_bits;        /* Of a BOOL that was made from them. */
    struct gallivm_value *operand; /* Of lane_bits, its BOOL. Of a sum with a small constant, the other term. */
    uint32_t addend;               /* That constant. */
    struct gallivm_value *members; /* Of a tuple. */
    uint32_t last_edge;            /* Of a phi, the end of the last basic block that has given it a value. */

    /* A copy on the stack, for loops over slices. It is good everywhere, or else in one stretch. */
    LLVMValueRef slot;
    uint32_t slot_stretch;
};

/* Memory on the stack, of 16 U64 each, which a single instruction's code may use. */
enum gallivm_buffer { GALLIVM_ADDRESSES, GALLIVM_ITEMS, GALLIVM_BUFFER_COUNT = GALLIVM_ITEMS + 4 };

struct gallivm {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef b;
    LLVMValueRef function;
    LLVMTypeRef i1, i8, i16, i32, i64, f32, f64, pointer;

    struct gallivm_target target;
    uint32_t width, slice_count; /* Lanes in a slice, and slices in a value: one, in a loop over them. */
    bool x86_native;             /* A slice is one x86 register, so its intrinsics apply. */
    bool compact;                /* As in struct soa_machine. */

    LLVMValueRef buffers[GALLIVM_BUFFER_COUNT];
    LLVMValueRef zeros;
};

#define GALLIVM_FOR_EACH_SLICE(g, slice) for (uint32_t slice = 0; (slice) < (g)->slice_count; (slice)++)

/* Types and constants. A "like" has as many lanes as `like`, which may be a scalar. */
LLVMTypeRef gallivm_scalar_type(const struct gallivm *g, enum ir_type type);
LLVMTypeRef gallivm_slice_type(const struct gallivm *g, enum ir_type type);
LLVMTypeRef gallivm_type_like(LLVMValueRef like, LLVMTypeRef element);
uint32_t gallivm_lane_count(LLVMValueRef value); /* Zero for a scalar. */
uint32_t gallivm_int_bits(LLVMValueRef value);
LLVMValueRef gallivm_u32(const struct gallivm *g, uint32_t number);
LLVMValueRef gallivm_u64(const struct gallivm *g, uint64_t number);
LLVMValueRef gallivm_int_like(LLVMValueRef like, uint64_t number);
LLVMValueRef gallivm_float_like(LLVMValueRef like, double number);
/* first, first + step, ... in the type of the vector `like`. */
LLVMValueRef gallivm_ramp_like(LLVMValueRef like, int64_t first, int64_t step);
bool gallivm_is_all_ones(LLVMValueRef value);

/* Calls an intrinsic by its name without type suffixes; `overloads` are the types that those would name. */
LLVMValueRef gallivm_intrinsic(struct gallivm *g, const char *name, LLVMTypeRef *overloads, uint32_t overload_count,
                               LLVMValueRef *arguments, uint32_t argument_count);
/* The same where the first argument's type is the only suffix. The list ends at the first NULL. */
LLVMValueRef gallivm_math(struct gallivm *g, const char *name, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c);

/* Vectors. `second` may be NULL. */
LLVMValueRef gallivm_splat(struct gallivm *g, LLVMValueRef scalar, uint32_t lanes);
LLVMValueRef gallivm_pick(struct gallivm *g, LLVMValueRef first, LLVMValueRef second, const uint32_t *indices,
                          uint32_t count);
LLVMValueRef gallivm_extract(struct gallivm *g, LLVMValueRef vector, uint32_t first, uint32_t count);
/* `count` is a power of two, 16 at most. */
LLVMValueRef gallivm_concat(struct gallivm *g, const LLVMValueRef *vectors, uint32_t count);

/* Between masks and what LLVM compares give and selects take. Scalars pass unchanged. */
LLVMValueRef gallivm_to_mask(struct gallivm *g, LLVMValueRef condition);
LLVMValueRef gallivm_to_condition(struct gallivm *g, LLVMValueRef mask);
/* `value` where the mask holds, and zero elsewhere. */
LLVMValueRef gallivm_keep(struct gallivm *g, LLVMValueRef mask, LLVMValueRef value);
/* The conjunction of two conditions or masks, without an instruction if one is constant. */
LLVMValueRef gallivm_both(struct gallivm *g, LLVMValueRef a, LLVMValueRef b);

/* Values. */
static inline bool gallivm_is_uniform(const struct gallivm_value *value)
{
    return ir_shape_is_uniform(value->shape);
}

struct gallivm_value gallivm_uniform(struct gallivm *g, enum ir_type type, LLVMValueRef scalar);
LLVMValueRef gallivm_slice(struct gallivm *g, struct gallivm_value *value, uint32_t slice);
LLVMValueRef gallivm_lane(struct gallivm *g, struct gallivm_value *value, uint32_t lane);
/* All the slices as one vector, and back. */
LLVMValueRef gallivm_join(struct gallivm *g, struct gallivm_value *value);
void gallivm_split(struct gallivm *g, LLVMValueRef vector, struct gallivm_value *value);

/* Of a BOOL: an i32, and two i1. */
LLVMValueRef gallivm_lane_bits(struct gallivm *g, struct gallivm_value *mask);
LLVMValueRef gallivm_any(struct gallivm *g, struct gallivm_value *mask);
LLVMValueRef gallivm_all(struct gallivm *g, struct gallivm_value *mask);

/* Memory. */
LLVMValueRef gallivm_alloca(struct gallivm *g, LLVMTypeRef type);
LLVMValueRef gallivm_buffer(struct gallivm *g, enum gallivm_buffer buffer);
LLVMValueRef gallivm_constant_data(struct gallivm *g, const void *bytes, uint32_t size_bytes);
/* Enough zeros for any one lane's access. */
LLVMValueRef gallivm_zeros(struct gallivm *g);
LLVMValueRef gallivm_advance(struct gallivm *g, LLVMValueRef pointer, LLVMValueRef bytes);
/* Puts all lanes in a buffer, and reads one back by a computed number: cheaper than taking a register apart. */
void gallivm_spill(struct gallivm *g, enum gallivm_buffer buffer, struct gallivm_value *value);
LLVMValueRef gallivm_spilled_pointer(struct gallivm *g, enum gallivm_buffer buffer, LLVMTypeRef type,
                                     LLVMValueRef lane);
LLVMValueRef gallivm_spilled_lane(struct gallivm *g, enum gallivm_buffer buffer, LLVMTypeRef type, LLVMValueRef lane);
void gallivm_reload(struct gallivm *g, enum gallivm_buffer buffer, struct gallivm_value *value);
