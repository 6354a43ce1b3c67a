/* Branches and loops inside the code of one instruction. */
#pragma once
#include "gallivm/soa.h"

LLVMBasicBlockRef gallivm_new_block(struct gallivm *g);
void gallivm_branch(struct gallivm *g, LLVMValueRef condition, enum ir_odds odds, LLVMBasicBlockRef if_true,
                    LLVMBasicBlockRef if_false);

/* if, else, end, in that order; either arm may be empty. */
struct gallivm_fork {
    LLVMBasicBlockRef second, join;
    LLVMBasicBlockRef arm_ends[2];
};
struct gallivm_fork gallivm_if(struct gallivm *g, LLVMValueRef condition, enum ir_odds odds);
void gallivm_else(struct gallivm *g, struct gallivm_fork *fork);
void gallivm_end_if(struct gallivm *g, struct gallivm_fork *fork);
/* Straight after the end: the value from the arm that ran. gallivm_merge_slices() leaves it in `first`. */
LLVMValueRef gallivm_merge(struct gallivm *g, struct gallivm_fork *fork, LLVMValueRef first, LLVMValueRef second);
void gallivm_merge_slices(struct gallivm *g, struct gallivm_fork *fork, struct gallivm_value *first,
                          const struct gallivm_value *second);

/* Runs what is emitted in between for each set bit, lowest first. */
struct gallivm_lane_loop {
    LLVMValueRef lane, lanes_left;
    LLVMBasicBlockRef head, done;
};
struct gallivm_lane_loop gallivm_for_each_lane(struct gallivm *g, LLVMValueRef lane_bits);
void gallivm_next_lane(struct gallivm *g, const struct gallivm_lane_loop *loop);

/* Runs what is emitted in between once for each slice. Meanwhile a value has just the one. */
struct gallivm_slice_loop {
    LLVMValueRef offset_of_words; /* The slice's place, in bytes, among 16 U32. */
    LLVMBasicBlockRef head;
};
struct gallivm_slice_loop gallivm_for_each_slice(struct gallivm *g);
void gallivm_next_slice(struct gallivm *g, const struct gallivm_slice_loop *loop);
