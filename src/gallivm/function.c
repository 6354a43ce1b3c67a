/* One sweep over a blob that builds its LLVM function. A definition stands before its uses, so each is there when it
 * is needed. A variable has a phi for each of its starts and slices, or if it is none, an alloca. LLVM would
 * find the phis itself, but in quadratic time. */
#include "gallivm/emit.h"
#include "gallivm/flow.h"
#include "gallivm/sweep.h"
#include <stdlib.h>

enum { MAX_BLOCK_OPS = 40 };

/* Gives `result` the forms that its own shape calls for, from a value that holds the same. */
static void take_forms(struct gallivm *g, struct gallivm_value *source, struct gallivm_value *result)
{
    if (soa_has_starts(result->type, result->shape)) {
        LLVMValueRef starts[ARRAY_COUNT(result->starts)] = {0};
        for (uint32_t run = 0; run < soa_run_count(result->shape); run++)
            starts[run] = gallivm_lane(g, source, run * result->shape.run);
        memcpy(result->starts, starts, sizeof(starts));
    }
    if (soa_needs_slices(result->type, result->shape) || source->slices[0]) {
        GALLIVM_FOR_EACH_SLICE(g, slice)
            result->slices[slice] = gallivm_slice(g, source, slice);
    }
}

void gallivm_finish_value(struct gallivm *g, struct gallivm_value *value)
{
    value->block = LLVMGetInsertBlock(g->b);
    if (!value->starts[0])
        take_forms(g, value, value);
}

/* lane_bits(x) compared with none or all of the lanes needs no bits. */
static bool emit_vote(struct gallivm *g, enum ir_op op, struct gallivm_value *const *sources,
                      struct gallivm_value *result)
{
    if ((op != IR_OP_ieq && op != IR_OP_ine) || !sources[0]->operand || sources[0]->addend ||
        !gallivm_is_uniform(result))
        return false;
    bool with_none = sources[1]->starts[0] == gallivm_u32(g, 0);
    if (!with_none && sources[1]->starts[0] != gallivm_u32(g, ABI_ALL_LANES))
        return false;
    LLVMValueRef vote = with_none ? gallivm_any(g, sources[0]->operand) : gallivm_all(g, sources[0]->operand);
    result->starts[0] = with_none == (op == IR_OP_ine) ? vote : LLVMBuildNot(g->b, vote, "");
    return true;
}

static void note_addend(struct gallivm_value *const *sources, struct gallivm_value *result)
{
    LLVMValueRef second = sources[1]->starts[0];
    if (!gallivm_is_uniform(sources[1]) || !LLVMIsAConstantInt(second))
        return;
    uint64_t addend = LLVMConstIntGetZExtValue(second);
    if (addend && addend <= SOA_MAX_ADDEND) {
        result->operand = sources[0];
        result->addend = (uint32_t)addend;
    }
}

static void emit_table_op(struct gallivm *g, const struct ir_flat_instr *instr, struct gallivm_value *const *sources,
                          struct gallivm_value *result)
{
    if (emit_vote(g, instr->op, sources, result))
        return;
    if (instr->op == IR_OP_iadd)
        note_addend(sources, result);

    bool as_scalars = soa_has_starts(result->type, result->shape);
    for (uint32_t i = 0; i < instr->source_count; i++)
        as_scalars &= sources[i]->starts[0] || gallivm_is_uniform(result);

    LLVMValueRef operands[3] = {0};
    for (uint32_t run = 0; as_scalars && run < soa_run_count(result->shape); run++) {
        for (uint32_t i = 0; i < instr->source_count; i++)
            operands[i] = gallivm_lane(g, sources[i], run * result->shape.run);
        result->starts[run] = gallivm_arith(g, instr->op, operands);
    }
    if (as_scalars && !soa_needs_slices(result->type, result->shape))
        return;
    GALLIVM_FOR_EACH_SLICE(g, slice) {
        for (uint32_t i = 0; i < instr->source_count; i++)
            operands[i] = gallivm_slice(g, sources[i], slice);
        result->slices[slice] = gallivm_arith(g, instr->op, operands);
    }
}

static LLVMValueRef emit_constant(struct gallivm *g, const struct ir_flat_instr *instr)
{
    if (instr->type == IR_BOOL)
        return LLVMConstInt(g->i1, instr->imm.bits != 0, false);
    LLVMValueRef bits =
        ir_type_bytes(instr->type) == 8 ? gallivm_u64(g, instr->imm.bits) : gallivm_u32(g, (uint32_t)instr->imm.bits);
    return LLVMConstBitCast(bits, gallivm_scalar_type(g, instr->type));
}

static LLVMValueRef emit_data(struct gallivm_sweep *s, uint64_t offset_bytes)
{
    struct gallivm *g = s->g;
    if (!s->data)
        s->data = gallivm_constant_data(g, ir_flat_data(s->flat), s->flat->data_bytes);
    return LLVMBuildPtrToInt(g->b, gallivm_advance(g, s->data, gallivm_u64(g, offset_bytes)), g->i64, "");
}

static void emit_lane_index(struct gallivm *g, struct gallivm_value *result)
{
    LLVMValueRef like = LLVMConstNull(gallivm_slice_type(g, IR_U32));
    GALLIVM_FOR_EACH_SLICE(g, slice)
        result->slices[slice] = gallivm_ramp_like(like, (int64_t)slice * g->width, 1);
}

static LLVMValueRef emit_call(struct gallivm *g, enum abi_service service, struct gallivm_value *const *sources)
{
    LLVMValueRef worker = LLVMGetParam(g->function, ABI_PARAMETER_WORKER);
    LLVMValueRef arguments[4] = {worker};
    arguments[1] = gallivm_lane(g, sources[1], 0);
    arguments[2] = gallivm_lane(g, sources[2], 0);
    arguments[3] = gallivm_lane_bits(g, sources[0]);
    LLVMTypeRef type = LLVMFunctionType(g->i64, (LLVMTypeRef[]){g->i64, g->i64, g->i64, g->i32}, 4, false);

    struct gallivm_fork fork = gallivm_if(g, LLVMBuildIsNotNull(g->b, arguments[3], ""), IR_EVEN);
    LLVMValueRef slot = gallivm_u64(g, offsetof(struct abi_worker, services) + service * sizeof(abi_service_fn *));
    slot = gallivm_advance(g, LLVMBuildIntToPtr(g->b, worker, g->pointer, ""), slot);
    LLVMValueRef returned = LLVMBuildCall2(g->b, type, LLVMBuildLoad2(g->b, g->pointer, slot, ""), arguments, 4, "");
    gallivm_else(g, &fork);
    gallivm_end_if(g, &fork);
    return gallivm_merge(g, &fork, returned, gallivm_u64(g, 0));
}

static LLVMValueRef new_holder(struct gallivm *g, LLVMBasicBlockRef phi_block, LLVMTypeRef type)
{
    if (!phi_block)
        return gallivm_alloca(g, type);
    LLVMBasicBlockRef here = LLVMGetInsertBlock(g->b);
    LLVMPositionBuilderAtEnd(g->b, phi_block);
    LLVMValueRef phi = LLVMBuildPhi(g->b, type, "");
    LLVMPositionBuilderAtEnd(g->b, here);
    return phi;
}

static void emit_variable(struct gallivm_sweep *s, struct gallivm_value *variable)
{
    struct gallivm *g = s->g;
    uint32_t label = s->phis[variable - s->values].label;
    variable->block = label ? s->values[label].block : NULL;
    if (soa_has_starts(variable->type, variable->shape)) {
        for (uint32_t run = 0; run < soa_run_count(variable->shape); run++)
            variable->starts[run] = new_holder(g, variable->block, gallivm_scalar_type(g, variable->type));
    }
    if (soa_needs_slices(variable->type, variable->shape)) {
        GALLIVM_FOR_EACH_SLICE(g, slice)
            variable->slices[slice] = new_holder(g, variable->block, gallivm_slice_type(g, variable->type));
    }
}

static LLVMValueRef read_holder(struct gallivm *g, LLVMValueRef holder)
{
    return holder && LLVMIsAAllocaInst(holder) ? LLVMBuildLoad2(g->b, LLVMGetAllocatedType(holder), holder, "")
                                               : holder;
}

static void write_holder(struct gallivm *g, LLVMValueRef holder, LLVMValueRef value)
{
    if (LLVMIsAAllocaInst(holder))
        LLVMBuildStore(g->b, value, holder);
    else
        LLVMAddIncoming(holder, &value, &(LLVMBasicBlockRef){LLVMGetInsertBlock(g->b)}, 1);
}

static void emit_get(struct gallivm *g, const struct gallivm_value *variable, struct gallivm_value *result)
{
    struct gallivm_value held = {.type = variable->type, .shape = variable->shape, .block = LLVMGetInsertBlock(g->b)};
    for (uint32_t run = 0; run < ARRAY_COUNT(held.starts); run++)
        held.starts[run] = read_holder(g, variable->starts[run]);
    GALLIVM_FOR_EACH_SLICE(g, slice)
        held.slices[slice] = read_holder(g, variable->slices[slice]);
    take_forms(g, &held, result);
}

static void emit_set(struct gallivm *g, const struct gallivm_value *variable, struct gallivm_value *value)
{
    for (uint32_t run = 0; variable->starts[0] && run < soa_run_count(variable->shape); run++)
        write_holder(g, variable->starts[run], gallivm_lane(g, value, run * variable->shape.run));
    for (uint32_t slice = 0; variable->slices[0] && slice < g->slice_count; slice++)
        write_holder(g, variable->slices[slice], gallivm_slice(g, value, slice));
}

/* Gives each phi beyond the instruction that ends a basic block the last value that the block set it to. */
static void emit_edges(struct gallivm_sweep *s, uint32_t end)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(s->flat);
    for (uint32_t at = end; instrs[at].op != IR_OP_label; at--) {
        if (!soa_is_on_phi(s->flat, s->phis, at, IR_OP_set))
            continue;
        const uint32_t *sources = ir_flat_sources(s->flat, &instrs[at]);
        struct gallivm_value *variable = &s->values[sources[0]];
        for (uint32_t i = 0; variable->last_edge != end && i < instrs[end].source_count; i++) {
            if (ir_flat_sources(s->flat, &instrs[end])[i] == s->phis[sources[0]].label)
                emit_set(s->g, variable, &s->values[sources[1]]);
        }
        variable->last_edge = end;
    }
}

static void emit_load(struct gallivm_sweep *s, struct ir_access access, struct gallivm_value *const *sources,
                      struct gallivm_value *result)
{
    if (access.count == 1) {
        gallivm_load(s->g, access, sources, result);
        return;
    }
    result->members = s->next_members;
    s->next_members += SOA_MAX_ITEMS;
    for (uint32_t i = 0; i < access.count; i++)
        result->members[i] = (struct gallivm_value){.type = IR_U32, .shape = result->shape};
    gallivm_load(s->g, access, sources, result->members);
    for (uint32_t i = 0; i < access.count; i++)
        gallivm_finish_value(s->g, &result->members[i]);
}

/* Returns false for an instruction that is not control flow. */
static bool emit_control(struct gallivm *g, const struct ir_flat_instr *instr, struct gallivm_value *const *sources,
                         struct gallivm_value *self)
{
    switch (instr->op) {
    case IR_OP_label:
        if (LLVMGetInsertBlock(g->b) == LLVMGetEntryBasicBlock(g->function))
            LLVMBuildBr(g->b, self->block);
        LLVMPositionBuilderAtEnd(g->b, self->block);
        return true;
    case IR_OP_jump: LLVMBuildBr(g->b, sources[0]->block); return true;
    case IR_OP_branch:
        gallivm_branch(g, gallivm_lane(g, sources[0], 0), (enum ir_odds)instr->imm.bits, sources[1]->block,
                       sources[2]->block);
        return true;
    case IR_OP_exit: LLVMBuildRetVoid(g->b); return true;
    default: return false;
    }
}

/* LLVM's instruction selection takes more than linear time in a block's length. It would join a chain of blocks again,
 * but not one whose address has been taken. The code falls through, and is no slower for it. */
static void limit_block_length(struct gallivm_sweep *s)
{
    struct gallivm *g = s->g;
    if (s->block != LLVMGetInsertBlock(g->b)) {
        s->block = LLVMGetInsertBlock(g->b);
        s->block_length = 0;
    }
    if (++s->block_length > MAX_BLOCK_OPS) {
        LLVMBasicBlockRef next = gallivm_new_block(g);
        LLVMBlockAddress(g->function, next);
        LLVMBuildBr(g->b, next);
        LLVMPositionBuilderAtEnd(g->b, next);
    }
}

void gallivm_emit_instr(struct gallivm_sweep *s, const struct ir_flat_instr *instr,
                        struct gallivm_value *const *sources, struct gallivm_value *result)
{
    struct gallivm *g = s->g;
    switch (instr->op) {
    case IR_OP_constant: *result = gallivm_uniform(g, instr->type, emit_constant(g, instr)); break;
    case IR_OP_parameter:
        *result = gallivm_uniform(g, instr->type, LLVMGetParam(g->function, (unsigned)instr->imm.bits));
        break;
    case IR_OP_data: *result = gallivm_uniform(g, IR_U64, emit_data(s, instr->imm.bits)); break;
    case IR_OP_call:
        *result = gallivm_uniform(g, IR_U64, emit_call(g, (enum abi_service)instr->imm.bits, sources));
        break;
    case IR_OP_lane_bits:
        *result = gallivm_uniform(g, IR_U32, gallivm_lane_bits(g, sources[0]));
        result->operand = sources[0];
        break;
    case IR_OP_lane_index: emit_lane_index(g, result); break;
    case IR_OP_lane_mask: gallivm_lane_mask(g, sources[0], result); break;
    case IR_OP_shuffle: gallivm_shuffle(g, sources[0], sources[1], result); break;
    case IR_OP_swizzle: gallivm_swizzle(g, sources[0], instr->imm.bits, result); break;
    case IR_OP_assume: take_forms(g, sources[0], result); break;
    case IR_OP_result: take_forms(g, &sources[0]->members[instr->imm.bits], result); break;
    case IR_OP_load: emit_load(s, instr->imm.access, sources, result); break;
    case IR_OP_atomic: gallivm_atomic(g, instr->imm.access, sources, result); break;
    case IR_OP_get: emit_get(g, sources[0], result); break;

    case IR_OP_store: gallivm_store(g, instr->imm.access, sources); return;
    case IR_OP_fence: LLVMBuildFence(g->b, LLVMAtomicOrderingSequentiallyConsistent, false, ""); return;
    case IR_OP_variable: emit_variable(s, result); return;
    case IR_OP_set:
        if (!sources[0]->block)
            emit_set(g, sources[0], sources[1]);
        return;
    default:
        assert(instr->op < IR_TABLE_OP_COUNT);
        limit_block_length(s);
        emit_table_op(g, instr, sources, result);
        break;
    }
    if (!result->members)
        gallivm_finish_value(g, result);
}

void gallivm_find_sources(const struct gallivm_sweep *s, uint32_t at,
                          struct gallivm_value *sources[IR_FLAT_MAX_SOURCES])
{
    /* The sources that an instruction lacks are never read; they point at itself. */
    const struct ir_flat_instr *instr = &ir_flat_instrs(s->flat)[at];
    for (uint32_t i = 0; i < IR_FLAT_MAX_SOURCES; i++)
        sources[i] = &s->values[i < instr->source_count ? ir_flat_sources(s->flat, instr)[i] : at];
}

static void emit_instrs(struct gallivm_sweep *s)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(s->flat);
    for (uint32_t at = 0; at < s->flat->instr_count; at++) {
        s->values[at].type = instrs[at].type;
        s->values[at].shape = instrs[at].shape;
        if (instrs[at].op == IR_OP_label)
            s->values[at].block = LLVMAppendBasicBlockInContext(s->g->context, s->g->function, "");
    }
    for (uint32_t place = 0; place < s->flat->instr_count;) {
        uint32_t at = s->stages.order[place];
        if (s->stages.placements[at].in_loop) {
            place = gallivm_emit_slice_loop(s, place);
            continue;
        }
        struct gallivm_value *sources[IR_FLAT_MAX_SOURCES];
        gallivm_find_sources(s, at, sources);
        if (soa_ends_basic_block(&instrs[at]))
            emit_edges(s, at);
        if (!emit_control(s->g, &instrs[at], sources, &s->values[at]))
            gallivm_emit_instr(s, &instrs[at], sources, &s->values[at]);
        place++;
    }
}

static bool is_x86_register_width(struct gallivm_target target)
{
#ifdef __x86_64__
    return target.slice_lanes == (target.isa == UTIL_ISA_AVX512 ? 16 : 8);
#else
    return false;
#endif
}

static struct gallivm begin_function(LLVMModuleRef module, struct gallivm_target target)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    struct gallivm g = {
        .context = context,
        .module = module,
        .b = LLVMCreateBuilderInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i16 = LLVMInt16TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .f32 = LLVMFloatTypeInContext(context),
        .f64 = LLVMDoubleTypeInContext(context),
        .pointer = LLVMPointerTypeInContext(context, 0),
        .target = target,
        .width = target.slice_lanes,
        .slice_count = ABI_LANES / target.slice_lanes,
        .x86_native = is_x86_register_width(target),
    };
    /* abi_code_fn. Its pointers are U64 in the IR, and are passed as integers are. */
    LLVMTypeRef parameters[] = {g.i64, g.i64, g.i64, g.i32};
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), parameters, ARRAY_COUNT(parameters), false);
    g.function = LLVMAddFunction(module, "routine", type);
    LLVMPositionBuilderAtEnd(g.b, LLVMAppendBasicBlockInContext(context, g.function, ""));
    return g;
}

bool gallivm_build_function(LLVMModuleRef module, const struct ir_flat *flat, struct gallivm_target target)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(flat);
    size_t tuple_count = 0;
    for (uint32_t at = 0; at < flat->instr_count; at++)
        tuple_count += instrs[at].op == IR_OP_load && instrs[at].imm.access.count > 1;
    struct gallivm_sweep s = {
        .flat = flat,
        .values = calloc(flat->instr_count + SOA_MAX_ITEMS * tuple_count + 1, sizeof(*s.values)),
        .phis = calloc(flat->instr_count + 1, sizeof(*s.phis)),
        .shared_slots = {calloc(flat->instr_count + 1, sizeof(LLVMValueRef)),
                         calloc(flat->instr_count + 1, sizeof(LLVMValueRef))},
    };
    bool allocated = s.values && s.phis && s.shared_slots[0] && s.shared_slots[1] &&
                     gallivm_find_stages(flat, target.slice_lanes, &s.stages);
    if (allocated) {
        struct gallivm g = begin_function(module, target);
        g.compact = soa_needs_compact_code(flat);
        soa_find_phis(flat, s.phis);
        s.g = &g;
        s.next_members = s.values + flat->instr_count;
        emit_instrs(&s);
        LLVMDisposeBuilder(g.b);
    }
    gallivm_free_stages(&s.stages);
    free(s.values);
    free(s.phis);
    free(s.shared_slots[0]);
    free(s.shared_slots[1]);
    return allocated;
}
