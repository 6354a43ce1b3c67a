/* The code of each kind of instruction. A result comes with its type and shape set, and gets at least one form. */
#pragma once
#include "gallivm/soa.h"

/* A table operation on scalars, or on one slice of each source. Sources that it does not have are NULL. */
LLVMValueRef gallivm_arith(struct gallivm *g, enum ir_op op, const LLVMValueRef sources[3]);
/* Those of them that treat a word as two halves or four bytes. */
LLVMValueRef gallivm_packed(struct gallivm *g, enum ir_op op, LLVMValueRef a, LLVMValueRef b);
/* Calls an x86 intrinsic that has one name for AVX2 and another for AVX-512. `b` may be NULL. */
LLVMValueRef gallivm_x86(struct gallivm *g, const char *avx2, const char *avx512, LLVMValueRef a, LLVMValueRef b);

void gallivm_lane_mask(struct gallivm *g, struct gallivm_value *bits, struct gallivm_value *result);
void gallivm_shuffle(struct gallivm *g, struct gallivm_value *value, struct gallivm_value *lane,
                     struct gallivm_value *result);
void gallivm_swizzle(struct gallivm *g, struct gallivm_value *value, uint64_t lane_nibbles,
                     struct gallivm_value *result);

/* `sources` are the instruction's. A load has a result for each item. */
void gallivm_load(struct gallivm *g, struct ir_access access, struct gallivm_value *const *sources,
                  struct gallivm_value *results);
void gallivm_store(struct gallivm *g, struct ir_access access, struct gallivm_value *const *sources);
void gallivm_atomic(struct gallivm *g, struct ir_access access, struct gallivm_value *const *sources,
                    struct gallivm_value *result);

/* Adds the blob to the module as its one function. Returns false when there is no memory. */
MUST_USE bool gallivm_build_function(LLVMModuleRef module, const struct ir_flat *flat, struct gallivm_target target);
