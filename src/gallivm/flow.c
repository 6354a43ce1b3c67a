/* Branches and loops inside the code of one instruction; see flow.h. */
#include "gallivm/flow.h"

LLVMBasicBlockRef gallivm_new_block(struct gallivm *g)
{
    LLVMBasicBlockRef block = LLVMCreateBasicBlockInContext(g->context, "");
    LLVMInsertExistingBasicBlockAfterInsertBlock(g->b, block);
    return block;
}

void gallivm_branch(struct gallivm *g, LLVMValueRef condition, enum ir_odds odds, LLVMBasicBlockRef if_true,
                    LLVMBasicBlockRef if_false)
{
    enum { COMMON_WEIGHT = 200 };
    LLVMValueRef branch = LLVMBuildCondBr(g->b, condition, if_true, if_false);
    if (odds == IR_EVEN)
        return;
    static const char kind[] = "prof", name[] = "branch_weights";
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(g->context, name, sizeof(name) - 1),
        LLVMValueAsMetadata(gallivm_u32(g, odds == IR_MOSTLY ? COMMON_WEIGHT : 1)),
        LLVMValueAsMetadata(gallivm_u32(g, odds == IR_MOSTLY ? 1 : COMMON_WEIGHT)),
    };
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(g->context, kind, sizeof(kind) - 1),
                    LLVMMetadataAsValue(g->context, LLVMMDNodeInContext2(g->context, weights, ARRAY_COUNT(weights))));
}

struct gallivm_fork gallivm_if(struct gallivm *g, LLVMValueRef condition, enum ir_odds odds)
{
    struct gallivm_fork fork = {.join = gallivm_new_block(g)};
    fork.second = gallivm_new_block(g);
    LLVMBasicBlockRef first = gallivm_new_block(g);
    gallivm_branch(g, condition, odds, first, fork.second);
    LLVMPositionBuilderAtEnd(g->b, first);
    return fork;
}

void gallivm_else(struct gallivm *g, struct gallivm_fork *fork)
{
    fork->arm_ends[0] = LLVMGetInsertBlock(g->b);
    LLVMBuildBr(g->b, fork->join);
    LLVMPositionBuilderAtEnd(g->b, fork->second);
}

void gallivm_end_if(struct gallivm *g, struct gallivm_fork *fork)
{
    fork->arm_ends[1] = LLVMGetInsertBlock(g->b);
    LLVMBuildBr(g->b, fork->join);
    LLVMPositionBuilderAtEnd(g->b, fork->join);
}

LLVMValueRef gallivm_merge(struct gallivm *g, struct gallivm_fork *fork, LLVMValueRef first, LLVMValueRef second)
{
    LLVMValueRef phi = LLVMBuildPhi(g->b, LLVMTypeOf(first), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){first, second}, fork->arm_ends, 2);
    return phi;
}

void gallivm_merge_slices(struct gallivm *g, struct gallivm_fork *fork, struct gallivm_value *first,
                          const struct gallivm_value *second)
{
    GALLIVM_FOR_EACH_SLICE(g, slice)
        first->slices[slice] = gallivm_merge(g, fork, first->slices[slice], second->slices[slice]);
}

static void loop_while_any(struct gallivm *g, const struct gallivm_lane_loop *loop, LLVMValueRef lane_bits)
{
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
    LLVMBuildCondBr(g->b, LLVMBuildIsNotNull(g->b, lane_bits, ""), loop->head, loop->done);
    LLVMAddIncoming(loop->lanes_left, &lane_bits, &here, 1);
}

struct gallivm_lane_loop gallivm_for_each_lane(struct gallivm *g, LLVMValueRef lane_bits)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(g->b);
    struct gallivm_lane_loop loop = {.done = gallivm_new_block(g)};
    loop.head = gallivm_new_block(g);
    LLVMPositionBuilderAtEnd(g->b, loop.head);
    loop.lanes_left = LLVMBuildPhi(g->b, g->i32, "");
    loop.lane = gallivm_math(g, "llvm.cttz", loop.lanes_left, LLVMConstNull(g->i1), NULL);

    LLVMPositionBuilderAtEnd(g->b, before);
    loop_while_any(g, &loop, lane_bits);
    LLVMPositionBuilderAtEnd(g->b, loop.head);
    return loop;
}

void gallivm_next_lane(struct gallivm *g, const struct gallivm_lane_loop *loop)
{
    LLVMValueRef below = LLVMBuildSub(g->b, loop->lanes_left, gallivm_u32(g, 1), "");
    loop_while_any(g, loop, LLVMBuildAnd(g->b, loop->lanes_left, below, ""));
    LLVMPositionBuilderAtEnd(g->b, loop->done);
}

struct gallivm_slice_loop gallivm_for_each_slice(struct gallivm *g)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(g->b);
    struct gallivm_slice_loop loop = {.head = gallivm_new_block(g)};
    LLVMBuildBr(g->b, loop.head);
    LLVMPositionBuilderAtEnd(g->b, loop.head);
    loop.offset_of_words = LLVMBuildPhi(g->b, g->i64, "");
    LLVMAddIncoming(loop.offset_of_words, (LLVMValueRef[]){gallivm_u64(g, 0)}, &before, 1);
    g->slice_count = 1;
    return loop;
}

void gallivm_next_slice(struct gallivm *g, const struct gallivm_slice_loop *loop)
{
    /* An offset that wraps is no induction variable to LLVM, which would give every slot a pointer of its own. */
    LLVMValueRef next = LLVMBuildAdd(g->b, loop->offset_of_words, gallivm_u64(g, UINT64_C(4) * g->width), "");
    next = LLVMBuildAnd(g->b, next, gallivm_u64(g, 4 * ABI_LANES - 1), "");
    LLVMBasicBlockRef last = LLVMGetInsertBlock(g->b), after = gallivm_new_block(g);
    LLVMAddIncoming(loop->offset_of_words, &next, &last, 1);
    gallivm_branch(g, LLVMBuildIsNotNull(g->b, next, ""), IR_EVEN, loop->head, after);
    LLVMPositionBuilderAtEnd(g->b, after);
    g->slice_count = ABI_LANES / g->width;
}
