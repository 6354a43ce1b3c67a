/* Control flow and calls.
 *
 * The walk follows the module's own structure, so lanes meet again exactly at the merge blocks that it declares:
 *
 *     selection   if { ... } else { ... }
 *     loop        loop { block { body } continue construct }
 *     switch      block { if (case 0) { ... } if (case 1, or fallen into) { ... } }
 *     call        block { the callee }, unless that stays a function (calls.h)
 *
 * Each open construct has a `follow`: the block that is reached by running off the end of its scope. A branch is then
 * one of three things: to the follow, which needs no code; to the exit of an outer construct, which is a break; or to
 * a new block, which is emitted in place. A block that would be emitted twice shows that the flow is not structured.
 *
 * Phis are variables, set on each edge. Open constructs are kept in an array, so deep nesting needs no stack. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/flow/calls.h"
#include "compiler/spirv/flow/carriers.h"
#include "compiler/spirv/flow/flow.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/amd.h"
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/spirv/stage/rays.h"
#include "compiler/spirv/stage/stage.h"

enum construct_kind { CALL, THEN, ELSE, LOOP_BODY, LOOP_CONTINUE, CASE };

struct construct {
    enum construct_kind kind;
    struct spirv_block *header; /* For a call, the block that makes it. */
    struct spirv_block *follow; /* NULL at the end of a function. */
    struct spirv_block *merge;  /* NULL for a conditional branch that declares none. */
    struct ir_value *outer_exit;
    union {
        struct spirv_block *otherwise;
        struct {
            struct spirv_block **blocks;
            uint32_t count, next;
        } cases;
        struct call *call;
    };
};

struct call {
    struct call *caller;
    struct spirv_function *function;
    struct spirv_instr instr;
    struct ir_value *scope, *outer_scope;
    const struct spirv_type *type; /* NULL for the entry point. */
    struct spirv_carrier carrier;  /* For the result, when there are several returns or it is large. */
    struct spirv_value result;
    uint32_t private_bytes, temporary_bytes; /* The caller's. */
};

struct walk {
    struct spirv_parser *p;
    UTIL_ARRAY(struct construct) open;
    struct call *call;
    struct spirv_unit *unit;
    struct spirv_block *block;
    uint32_t next_offset; /* Zero at the end of a scope. */
};

static struct construct *innermost(struct walk *w)
{
    return &w->open.items[w->open.count - 1];
}

static void open_construct(struct walk *w, struct construct construct)
{
    SPIRV_REQUIRE(w->p, w->open.count < SPIRV_MAX_NESTING, "the shader passes the limit on nesting, %u levels",
                  SPIRV_MAX_NESTING);
    UTIL_PUSH(w->p->arena, &w->open) = construct;
}

static uint32_t this_call(const struct walk *w)
{
    return w->call->function->call;
}

static struct spirv_block *label_in(struct walk *w, struct spirv_instr instr, uint32_t index)
{
    struct spirv_parser *p = w->p;
    const struct spirv_instr current = p->instr;
    p->instr = instr;
    struct spirv_block *block = spirv_id_of_kind(p, index, SPIRV_ID_BLOCK)->block;
    SPIRV_REQUIRE(p, block->function == w->call->function, "label %u is in another function", block->id);
    p->instr = current;
    return block;
}

static struct spirv_block *label(struct walk *w, uint32_t index)
{
    return label_in(w, w->p->instr, index);
}

static bool merges_with(const struct walk *w, const struct spirv_block *block, SpvOp op)
{
    return block->merge_offset && spirv_instr_at(w->p, block->merge_offset).op == op;
}

static struct spirv_block *merge_of(struct walk *w, const struct spirv_block *header)
{
    return label_in(w, spirv_instr_at(w->p, header->merge_offset), 1);
}

/* Phis. */

/* Makes the block's next phi the current instruction. */
static bool next_phi(struct spirv_parser *p, uint32_t *offset)
{
    for (;;) {
        const struct spirv_instr instr = spirv_instr_at(p, *offset);
        *offset += instr.count;
        spirv_charge(p, 1);
        if (instr.op == SpvOpPhi) {
            p->instr = instr;
            return true;
        }
        if (instr.op != SpvOpLine && instr.op != SpvOpNoLine && instr.op != SpvOpExtInst)
            return false;
    }
}

static void declare_phis(struct walk *w, struct spirv_block *block)
{
    struct spirv_parser *p = w->p;
    if (block->declared == this_call(w)) {
        SPIRV_REQUIRE(p, !block->phis || !block->phi_scope->end, "control flow to label %u is not structured",
                      block->id);
        return;
    }
    block->declared = this_call(w);

    const struct spirv_instr current = p->instr;
    UTIL_ARRAY(struct spirv_carrier) phis = {0};
    for (uint32_t offset = block->offset; next_phi(p, &offset);) {
        const struct spirv_carrier phi = spirv_new_carrier(p, spirv_result_type(p));
        UTIL_PUSH(p->arena, &phis) = phi;
    }
    block->phis = phis.items;
    block->phi_scope = p->b.scope;
    p->instr = current;
}

static uint32_t phi_operand(struct spirv_parser *p, const struct spirv_block *from)
{
    spirv_charge(p, p->instr.count / 64);
    for (uint32_t i = 3; i + 1 < p->instr.count; i += 2) {
        if (p->instr.words[i + 1] == from->id)
            return i;
    }
    spirv_fail(p, "it has no value for label %u", from->id);
}

/* Values are read before the edge and phis after it, so the order of the sets does not matter. */
static void take_edge(struct walk *w, const struct spirv_block *from, struct spirv_block *to)
{
    struct spirv_parser *p = w->p;
    declare_phis(w, to);
    to->reached = this_call(w);
    if (!to->phis)
        return;

    const struct spirv_instr current = p->instr;
    const struct spirv_carrier *phi = to->phis;
    for (uint32_t offset = to->offset; next_phi(p, &offset);)
        spirv_fill_carrier(p, phi++, spirv_any_operand(p, phi_operand(p, from)));
    p->instr = current;
}

static void read_phis(struct spirv_parser *p, const struct spirv_block *block, bool is_loop_header)
{
    const struct spirv_carrier *phi = block->phis;
    for (uint32_t offset = block->offset; phi && next_phi(p, &offset);)
        spirv_empty_carrier(p, phi++, is_loop_header);
}

/* Branches. */

static void open_loop(struct walk *w, struct spirv_block *header)
{
    struct ir_builder *b = &w->p->b;
    struct spirv_block *merge = merge_of(w, header);
    struct spirv_block *latch = label_in(w, spirv_instr_at(w->p, header->merge_offset), 2);
    SPIRV_REQUIRE(w->p, merge != header && merge != latch && !latch->exit, "the loop at label %u is malformed",
                  header->id);
    open_construct(w, (struct construct){LOOP_BODY, header, latch, merge, merge->exit});
    declare_phis(w, merge);
    merge->exit = ir_push_loop(b, IR_LOOP_UNBOUNDED);
    read_phis(w->p, header, true);
    declare_phis(w, latch);
    latch->exit = ir_push_block(b);
}

static void enter(struct walk *w, struct spirv_block *block)
{
    SPIRV_REQUIRE(w->p, block->emitted != this_call(w), "control flow to label %u is not structured", block->id);
    block->emitted = this_call(w);
    declare_phis(w, block);
    if (merges_with(w, block, SpvOpLoopMerge))
        open_loop(w, block);
    else
        read_phis(w->p, block, false);
    w->block = block;
    w->next_offset = block->offset;
}

static void arrive(struct walk *w, struct spirv_block *to)
{
    struct ir_builder *b = &w->p->b;
    w->next_offset = 0;
    if (to == innermost(w)->follow)
        return;
    if (to->exit) {
        ir_break(b, to->exit);
    } else if (to->falls_in) {
        const struct construct *inner = innermost(w);
        while (!inner->merge && (inner->kind == THEN || inner->kind == ELSE))
            inner--;
        SPIRV_REQUIRE(w->p, inner->kind == CASE, "the fall-through to label %u is not structured", to->id);
        ir_set(b, to->falls_in, ir_bool(b, true));
    } else {
        enter(w, to);
    }
}

static void branch(struct walk *w, const struct spirv_block *from, struct spirv_block *to)
{
    take_edge(w, from, to);
    arrive(w, to);
}

static void emit_conditional(struct walk *w)
{
    struct ir_builder *b = &w->p->b;
    struct spirv_block *from = w->block, *follow = innermost(w)->follow;
    struct ir_value *condition = spirv_read_condition(w->p, 1);
    struct spirv_block *targets[2] = {label(w, 2), label(w, 3)};
    if (ir_is_bits(condition, 0))
        targets[0] = targets[1];
    else if (ir_is_constant(condition))
        targets[1] = targets[0];

    struct spirv_block *merge = merges_with(w, from, SpvOpSelectionMerge) ? merge_of(w, from) : NULL;
    if (merge)
        declare_phis(w, merge);
    struct construct construct = {THEN, from, merge ? merge : follow, merge, .otherwise = targets[1]};

    if (targets[0] == targets[1]) {
        if (merge) {
            construct.kind = ELSE;
            open_construct(w, construct);
            ir_push_block(b);
        }
        branch(w, from, targets[0]);
        return;
    }
    for (uint32_t i = 0; i < 2 && !merge; i++) {
        if (targets[i]->exit && targets[i] != follow) {
            ir_push_if(b, i ? ir_inot(b, condition) : condition);
            branch(w, from, targets[i]);
            ir_pop(b);
            branch(w, from, targets[!i]);
            return;
        }
    }
    open_construct(w, construct);
    ir_push_if(b, condition);
    branch(w, from, targets[0]);
}

/* Switches. */

/* The case that this one falls through to, if any. Only the flow at its top level can. */
static struct spirv_block *fall_through_of(struct walk *w, struct spirv_block *start)
{
    for (struct spirv_block *block = start; block;) {
        spirv_charge(w->p, 1);
        const struct spirv_instr end = spirv_instr_at(w->p, block->end_offset);
        struct spirv_block *targets[2] = {0};
        if (block->merge_offset) {
            targets[0] = merge_of(w, block);
        } else if (end.op == SpvOpBranch) {
            targets[0] = label_in(w, end, 1);
        } else if (end.op == SpvOpBranchConditional) {
            targets[0] = label_in(w, end, 2);
            targets[1] = label_in(w, end, 3);
        }
        block = NULL;
        for (uint32_t i = 0; i < 2 && targets[i]; i++) {
            if (targets[i]->falls_in)
                return targets[i];
            if (!targets[i]->exit)
                block = targets[i];
        }
    }
    return NULL;
}

static void add_case(struct walk *w, struct construct *cases, struct spirv_block *target, struct ir_value *chosen)
{
    struct ir_builder *b = &w->p->b;
    if (target->exit && target != cases->merge) {
        ir_push_if(b, chosen);
        branch(w, cases->header, target);
        ir_pop(b);
    } else if (target->falls_in) {
        target->selected = ir_ior(b, target->selected, chosen);
    } else {
        /* Lanes that go elsewhere set these phis again, or never read them. */
        take_edge(w, cases->header, target);
        if (target == cases->merge)
            return;
        target->selected = chosen;
        target->falls_in = ir_variable(b, IR_BOOL);
        cases->cases.blocks[cases->cases.count++] = target;
    }
}

/* Puts each case right before the one that it falls through to. The operands need not list them so: the default has no
 * place among them, and a target may be named several times. Cases that fall into each other in a ring are refused. */
static void order_cases(struct walk *w, struct construct *cases)
{
    struct spirv_block **listed = cases->cases.blocks;
    const uint32_t count = cases->cases.count;
    for (uint32_t i = 0; i < count; i++) {
        struct spirv_block *next = listed[i]->falls_to = fall_through_of(w, listed[i]);
        if (next) {
            SPIRV_REQUIRE(w->p, next->fallen_into != this_call(w), "two cases fall through to label %u", next->id);
            next->fallen_into = this_call(w);
        }
    }

    cases->cases.blocks = UTIL_NEW(w->p->arena, struct spirv_block *, count);
    uint32_t placed = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (listed[i]->fallen_into == this_call(w))
            continue;
        for (struct spirv_block *block = listed[i]; block; block = block->falls_to) {
            SPIRV_REQUIRE(w->p, placed < count, "the fall-through to label %u is not structured", block->id);
            cases->cases.blocks[placed++] = block;
        }
    }
    SPIRV_REQUIRE(w->p, placed == count, "its cases fall through in a ring");
}

static void close_construct(struct walk *w);

static void open_next_case(struct walk *w)
{
    struct ir_builder *b = &w->p->b;
    struct construct *cases = innermost(w);
    if (cases->cases.next == cases->cases.count) {
        close_construct(w);
        return;
    }
    struct spirv_block *block = cases->cases.blocks[cases->cases.next++];
    ir_push_if(b, ir_ior(b, block->selected, ir_get(b, block->falls_in)));
    block->falls_in = NULL;
    enter(w, block);
}

static void emit_switch(struct walk *w)
{
    struct spirv_parser *p = w->p;
    struct ir_builder *b = &p->b;
    SPIRV_REQUIRE(p, merges_with(w, w->block, SpvOpSelectionMerge), "it has no OpSelectionMerge");
    struct spirv_block *merge = merge_of(w, w->block);
    const struct spirv_numbers selector = spirv_read(p, 1, SPIRV_AS_UNSIGNED);
    const uint32_t literal_words = selector.bits == 64 ? 2 : 1;
    spirv_charge(p, p->instr.count);

    declare_phis(w, merge);
    open_construct(w, (struct construct){CASE, w->block, merge, merge, merge->exit,
                                         .cases.blocks = UTIL_NEW(p->arena, struct spirv_block *, p->instr.count)});
    merge->exit = ir_push_block(b);

    struct ir_value *any = ir_bool(b, false);
    for (uint32_t i = 3; i < p->instr.count; i += literal_words + 1) {
        uint64_t literal = spirv_word(p, i);
        if (literal_words == 2)
            literal |= (uint64_t)spirv_word(p, i + 1) << 32;
        struct ir_value *chosen =
            ir_ieq_imm(b, selector.at[0], (int64_t)(literal & UINT64_MAX >> (64 - selector.bits)));
        any = ir_ior(b, any, chosen);
        add_case(w, innermost(w), label(w, i + literal_words), chosen);
    }
    add_case(w, innermost(w), label(w, 2), ir_inot(b, any));
    order_cases(w, innermost(w));
    open_next_case(w);
}

/* Calls. */

/* Without `arguments`, they are the operands of the current instruction. */
static void bind_parameters(struct spirv_parser *p, const struct spirv_function *function,
                            const struct spirv_value *arguments)
{
    const struct spirv_instr call = p->instr;
    uint32_t argument = 4;
    for (uint32_t offset = function->offset; offset < function->entry->offset;) {
        const struct spirv_instr instr = spirv_instr_at(p, offset);
        offset += instr.count;
        spirv_charge(p, 1);
        if (instr.op != SpvOpFunctionParameter)
            continue;
        SPIRV_REQUIRE(p, call.op == SpvOpFunctionCall, "an entry point has no parameters");
        SPIRV_REQUIRE(p, argument < call.count, "an argument is missing");
        const struct spirv_value value = arguments ? arguments[argument - 4] : spirv_any_operand(p, argument);
        argument++;
        p->instr = instr;
        spirv_define_value(p, value);
        p->instr = call;
    }
}

static void open_call(struct walk *w, struct spirv_function *function, const struct spirv_type *type,
                      const struct spirv_value *arguments)
{
    struct spirv_parser *p = w->p;
    SPIRV_REQUIRE(p, function->entry, "the function has no body");
    SPIRV_REQUIRE(p, !function->call, "recursion is not allowed");
    bind_parameters(p, function, arguments);

    struct call *call = UTIL_NEW(p->arena, struct call, 1);
    *call = (struct call){w->call, function, p->instr, .type = type, .private_bytes = p->private_bytes};
    if (type && (function->return_count > 1 || type->is_large))
        call->carrier = spirv_new_carrier(p, type);
    open_construct(w, (struct construct){CALL, w->block, .call = call});
    call->temporary_bytes = p->temporary_bytes;
    call->outer_scope = p->function_scope;
    p->function_scope = call->scope = ir_push_block(&p->b);
    function->call = ++p->call_count;
    w->call = call;
    enter(w, function->entry);
}

static void emit_return(struct walk *w)
{
    struct spirv_parser *p = w->p;
    struct call *call = w->call;
    if (p->instr.op == SpvOpReturnValue && call->carrier.type) {
        spirv_fill_carrier(p, &call->carrier, spirv_any_operand(p, 1));
    } else if (p->instr.op == SpvOpReturnValue) {
        call->result = spirv_any_operand(p, 1);
        SPIRV_REQUIRE(p,
                      !call->result.pointer || call->result.pointer->space == SPIRV_SPACE_MEMORY ||
                          call->result.pointer->space == SPIRV_SPACE_DESCRIPTORS,
                      "a pointer of this storage class cannot be returned");
    }
    if (innermost(w)->follow)
        ir_break(&p->b, call->scope);
    w->next_offset = 0;
}

static void close_call(struct walk *w, const struct construct *construct)
{
    struct spirv_parser *p = w->p;
    const struct call *call = construct->call;
    call->function->call = 0;
    p->private_bytes = call->private_bytes;
    p->temporary_bytes = call->temporary_bytes;
    w->call = call->caller;
    p->function_scope = call->outer_scope;
    if (!call->type)
        return;

    p->instr = call->instr;
    if (call->carrier.type)
        spirv_empty_carrier(p, &call->carrier, false);
    else if (call->result.type)
        spirv_define_value(p, call->result);
    else
        spirv_define(p, spirv_zero_parts(p, call->type), call->type->part_count);
    w->block = construct->header;
    w->next_offset = call->instr.offset + call->instr.count;
}

static void emit_call(struct walk *w)
{
    struct spirv_function *function = spirv_id_of_kind(w->p, 3, SPIRV_ID_FUNCTION)->function;
    if (!spirv_emit_real_call(w->p, w->unit, function))
        open_call(w, function, spirv_result_type(w->p), NULL);
}

/* The walk. */

static void close_construct(struct walk *w)
{
    const struct construct construct = *innermost(w);
    w->open.count--;
    w->next_offset = 0;
    ir_pop(&w->p->b);
    if (construct.kind == CALL) {
        close_call(w, &construct);
    } else if (construct.merge) {
        if (construct.kind != ELSE)
            construct.merge->exit = construct.outer_exit;
        if (construct.merge->reached == this_call(w))
            arrive(w, construct.merge);
    }
}

static void end_scope(struct walk *w)
{
    struct ir_builder *b = &w->p->b;
    struct construct *construct = innermost(w);
    switch (construct->kind) {
    case THEN:
        construct->kind = ELSE;
        ir_push_else(b);
        branch(w, construct->header, construct->otherwise);
        break;
    case LOOP_BODY: {
        struct spirv_block *latch = construct->follow;
        ir_pop(b);
        latch->exit = NULL;
        construct->kind = LOOP_CONTINUE;
        construct->follow = construct->header;
        if (latch != construct->header && latch->reached == this_call(w))
            enter(w, latch);
        break;
    }
    case CASE:
        ir_pop(b);
        open_next_case(w);
        break;
    default: close_construct(w);
    }
}

static bool emit_extended(struct spirv_parser *p)
{
    const uint32_t instruction = spirv_word(p, 4);
    switch (spirv_id_of_kind(p, 3, SPIRV_ID_SET)->set) {
    case SPIRV_SET_IGNORED: return true;
    case SPIRV_SET_DEBUG_INFO: spirv_note_debug_info(p, instruction); return true;
    case SPIRV_SET_PRINTF: spirv_emit_printf(p, instruction); return true;
    case SPIRV_SET_DIALECT: return false;
    case SPIRV_SET_GLSL: return spirv_emit_glsl(p, instruction);
    case SPIRV_SET_AMD_BALLOT: return spirv_emit_amd_ballot(p, instruction);
    case SPIRV_SET_AMD_GCN: return spirv_emit_amd_gcn(p, instruction);
    case SPIRV_SET_AMD_TRINARY: return spirv_emit_amd_trinary(p, instruction);
    case SPIRV_SET_AMD_VERTEX_PARAMETER: return spirv_emit_amd_vertex_parameter(p, instruction);
    }
    return false;
}

static void emit_instruction(struct walk *w)
{
    struct spirv_parser *p = w->p;
    if (p->request->checks)
        spirv_check_operands(p);
    switch (p->instr.op) {
    case SpvOpLine:
    case SpvOpNoLine: spirv_note_line(p); break;
    case SpvOpNop:
    case SpvOpPhi:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpAssumeTrueKHR: break;
    case SpvOpVariable:
        SPIRV_REQUIRE(p, innermost(w)->kind == CALL, "it is not at the start of its function");
        spirv_create_local(p);
        break;
    case SpvOpBranch: branch(w, w->block, label(w, 1)); break;
    case SpvOpBranchConditional: emit_conditional(w); break;
    case SpvOpSwitch: emit_switch(w); break;
    case SpvOpFunctionCall: emit_call(w); break;
    case SpvOpReturn:
    case SpvOpReturnValue:
    case SpvOpUnreachable: emit_return(w); break;
    case SpvOpReportIntersectionKHR:
        ir_push_if(&p->b, spirv_emit_hit_report(p));
        spirv_terminate(p, w->unit);
        ir_pop(&p->b);
        break;
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR:
        if (!spirv_emit_ray(p))
            spirv_emit_stage(p);
        spirv_terminate(p, w->unit);
        w->next_offset = 0;
        break;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        SPIRV_REQUIRE(p, emit_extended(p), "instruction %u of this set is not supported", spirv_word(p, 4));
        break;
    default:
        SPIRV_REQUIRE(p,
                      spirv_emit_memory(p) || spirv_emit_pointer(p) || spirv_emit_composite(p) ||
                          spirv_emit_arithmetic(p) || spirv_emit_linear(p) || spirv_emit_conversion(p) ||
                          spirv_emit_bits(p) || spirv_emit_image(p) || spirv_emit_atomic(p) || spirv_emit_stage(p) ||
                          spirv_emit_group(p) || spirv_emit_cooperative(p) || spirv_emit_ray_query(p) ||
                          spirv_emit_ray(p),
                      "opcode %u is not supported in a function", p->instr.op);
    }
}

static void walk(struct walk *w)
{
    struct spirv_parser *p = w->p;
    while (w->open.count) {
        spirv_charge(p, 1);
        if (!w->next_offset) {
            end_scope(w);
            continue;
        }
        p->instr = spirv_instr_at(p, w->next_offset);
        w->next_offset += p->instr.count;
        emit_instruction(w);
    }
}

void spirv_walk_callee(struct spirv_parser *p, struct spirv_unit *unit, struct spirv_function *function,
                       const struct spirv_value *arguments)
{
    struct walk w = {p, .unit = unit};
    open_call(&w, function, spirv_result_type(p), arguments);
    walk(&w);
}

void spirv_emit_entry(struct spirv_parser *p, struct spirv_function *entry)
{
    struct spirv_unit unit = {0};
    struct walk w = {p, .unit = &unit};
    p->global_value_count = p->b.fn->value_count;
    spirv_plan_calls(p, entry);
    open_call(&w, entry, NULL, NULL);
    unit.scope = w.call->scope;
    walk(&w);
    p->shader->functions = p->functions.items;
    p->shader->function_count = p->functions.count;
}
