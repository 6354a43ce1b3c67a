/* Writes a kernel's control flow, as kernel/graph.h has arranged it, and inlines its calls.
 *
 *     block { block { the code of a node } a node that follows it } a later one
 *     block { loop { block { the header's code, and what follows that } } } a node that follows the loop
 *
 * A branch breaks out of the block that ends where its target starts, or out of the loop's body for the way back. None
 * is needed for the `follow`, the node that is reached by running off the end of the current scope. */
#include "opencl/kernel/graph.h"

/* The variables that carry a phi or a result from the edges that set it. */
struct opencl_carrier {
    struct opencl_carrier *next;
    struct spirv_instr phi;
    const struct spirv_type *type;
    struct ir_value **variables;
    const bool *pointer_starts;
    struct opencl_cell *cells; /* By part. */
};

struct walk {
    struct spirv_parser *p;
    const struct opencl_graph *graph;
    struct opencl_carrier *result;
    struct ir_value
        *destination; /* For dispatchers: a variable with the number of the node that a lane is bound for. */
    uint32_t depth;
};

static struct opencl_carrier *new_carrier(struct spirv_parser *p, const struct spirv_type *type)
{
    struct opencl_carrier *carrier = UTIL_NEW(p->arena, struct opencl_carrier, 1);
    const struct spirv_type *const *leaves = spirv_leaves(p, type);
    *carrier = (struct opencl_carrier){NULL, p->instr, type, spirv_new_parts(p, type->part_count),
                                       opencl_pointer_starts(p, type)};
    if (!type->scalar)
        carrier->cells = opencl_new_cells(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++)
        carrier->variables[i] = ir_variable(&p->b, spirv_ir_type(leaves[i]));
    return carrier;
}

/* From a word of the current instruction. An undefined pointer may as well be any other. */
static void set_carrier(struct spirv_parser *p, const struct opencl_carrier *carrier, uint32_t index)
{
    struct ir_value **parts = spirv_parts(p, index, carrier->type);
    const bool is_undefined = spirv_instr_at(p, spirv_id(p, spirv_word(p, index))->offset).op == SpvOpUndef;
    for (uint32_t i = 0; i < carrier->type->part_count; i++) {
        ir_set(&p->b, carrier->variables[i], parts[i]);
        if (carrier->pointer_starts[i] && !is_undefined)
            opencl_fill_cell(p, &carrier->cells[i], parts + i);
    }
}

static struct ir_value **get_carrier(struct spirv_parser *p, const struct opencl_carrier *carrier)
{
    struct ir_value **parts = spirv_new_parts(p, carrier->type->part_count);
    for (uint32_t i = carrier->type->part_count; i-- > 0;) {
        parts[i] = ir_get(&p->b, carrier->variables[i]);
        if (carrier->pointer_starts[i])
            opencl_consult_cell(p, &carrier->cells[i], parts + i);
    }
    return parts;
}

static void declare_phis(struct spirv_parser *p, struct opencl_node *node)
{
    node->phis = NULL;
    for (uint32_t offset = node->block->offset; offset < node->block->end_offset; offset += p->instr.count) {
        p->instr = spirv_instr_at(p, offset);
        spirv_charge(p, 1);
        if (p->instr.op == SpvOpPhi) {
            struct opencl_carrier *phi = new_carrier(p, spirv_result_type(p));
            phi->next = node->phis;
            node->phis = phi;
        }
    }
}

static void set_phis(struct spirv_parser *p, const struct opencl_edge *edge)
{
    for (const struct opencl_carrier *phi = edge->target->phis; phi; phi = phi->next) {
        p->instr = phi->phi;
        spirv_charge(p, 1 + p->instr.count / 64);
        uint32_t index = 3;
        while (spirv_word(p, index + 1) != edge->from->block->id)
            index += 2;
        set_carrier(p, phi, index);
    }
}

static void emit_call(struct walk *w)
{
    struct spirv_parser *p = w->p;
    const struct spirv_instr call = p->instr;
    const uint32_t object_count = opencl_state(p)->objects.count;
    struct spirv_function *function = spirv_id_of_kind(p, 3, SPIRV_ID_FUNCTION)->function;
    const struct spirv_type *type = spirv_result_type(p);

    for (uint32_t offset = function->offset, index = 4; opencl_next_parameter(p, function, &offset); index++) {
        const struct spirv_instr parameter = p->instr;
        p->instr = call;
        const struct spirv_value value = spirv_operand(p, index);
        if (spirv_decorations(p, parameter.words[2]).flags & SPIRV_BY_VALUE) {
            const struct spirv_type *pointee;
            const struct opencl_pointer source = opencl_read_pointer(p, index, &pointee);
            p->instr = parameter;
            opencl_copy(p, opencl_create_private(p), source, ir_u32(&p->b, pointee->size_bytes),
                        pointee->alignment_bytes);
        } else {
            p->instr = parameter;
            spirv_define_value(p, value);
        }
    }
    p->instr = call;
    struct ir_value **result = opencl_emit_function(p, function, type, w->depth);
    opencl_end_objects(p, object_count);
    p->instr = call;
    spirv_define(p, result, type->part_count);
}

static void emit_block(struct walk *w, const struct opencl_node *node)
{
    struct spirv_parser *p = w->p;
    for (const struct opencl_carrier *phi = node->phis; phi; phi = phi->next) {
        p->instr = phi->phi;
        spirv_define(p, get_carrier(p, phi), phi->type->part_count);
    }
    for (uint32_t offset = node->block->offset; offset < node->block->end_offset;) {
        p->instr = spirv_instr_at(p, offset);
        offset += p->instr.count;
        spirv_charge(p, 1);
        if (p->instr.op == SpvOpFunctionCall)
            emit_call(w);
        else if (p->instr.op == SpvOpVariable)
            SPIRV_REQUIRE(p, node == w->graph->entry, "a variable stands outside the first block");
        else if (p->instr.op != SpvOpPhi)
            opencl_emit_instruction(p);
    }
    p->instr = spirv_instr_at(p, node->block->end_offset);
    if (p->instr.op == SpvOpReturnValue && w->result)
        set_carrier(p, w->result, 1);
}

static struct ir_value *case_condition(struct spirv_parser *p, uint32_t label)
{
    struct ir_builder *b = &p->b;
    const struct spirv_numbers selector = spirv_read(p, 1, SPIRV_AS_UNSIGNED);
    const uint32_t step = opencl_case_words(p);
    struct ir_value *chosen = ir_bool(b, false);
    spirv_charge(p, p->instr.count / 64);
    for (uint32_t i = 3; i + step <= p->instr.count; i += step) {
        if (spirv_word(p, i + step - 1) != label)
            continue;
        const uint64_t literal = spirv_word(p, i) | (step == 3 ? (uint64_t)spirv_word(p, i + 1) << 32 : 0);
        chosen =
            ir_ior(b, chosen, ir_ieq_imm(b, selector.at[0], (int64_t)(literal & UINT64_MAX >> (64 - selector.bits))));
    }
    return chosen;
}

/* Whether a lane takes an edge. A node's first edge needs no condition: it takes what the others leave. */
static struct ir_value *edge_condition(struct walk *w, const struct opencl_edge *edge)
{
    struct spirv_parser *p = w->p;
    if (!edge->from->block)
        return ir_ieq_imm(&p->b, ir_get(&p->b, w->destination), edge->target->number);
    p->instr = spirv_instr_at(p, edge->from->block->end_offset);
    if (p->instr.op == SpvOpSwitch)
        return case_condition(p, edge->target->block->id);
    return ir_inot(&p->b, spirv_read_condition(p, 1));
}

static bool is_inlined_by(const struct opencl_edge *edge)
{
    return edge->to->is_inline && edge->to->number > edge->from->number;
}

/* Returns the node that is to be written next in this scope, if any. */
static struct opencl_node *take_edge(struct walk *w, const struct opencl_edge *edge, const struct opencl_node *follow)
{
    struct ir_builder *b = &w->p->b;
    if (edge->from->block)
        set_phis(w->p, edge);
    if (edge->to != edge->target)
        ir_set(b, w->destination, ir_u32(b, edge->target->number));
    if (is_inlined_by(edge))
        return edge->to;
    if (edge->to != follow)
        ir_break(b, edge->to->exit);
    return NULL;
}

static void emit_nodes(struct walk *w, struct opencl_node *node, const struct opencl_node *follow);

static void emit_arm(struct walk *w, const struct opencl_edge *edge, const struct opencl_node *follow)
{
    emit_nodes(w, take_edge(w, edge, follow), follow);
}

static bool needs_break(const struct opencl_edge *edge, const struct opencl_node *follow)
{
    return !is_inlined_by(edge) && edge->to != follow;
}

static struct opencl_node *emit_two_ways(struct walk *w, const struct opencl_node *node,
                                         const struct opencl_node *follow)
{
    struct ir_builder *b = &w->p->b;
    const struct opencl_edge *first = &node->edges[0], *second = &node->edges[1];
    struct ir_value *condition = edge_condition(w, second);
    if (needs_break(second, follow) || first->to == follow) {
        first = &node->edges[1];
        second = &node->edges[0];
    } else {
        condition = ir_inot(b, condition);
    }

    ir_push_if(b, condition);
    emit_arm(w, first, follow);
    if (needs_break(first, follow)) {
        ir_pop(b);
        return take_edge(w, second, follow);
    }
    ir_push_else(b);
    emit_arm(w, second, follow);
    ir_pop(b);
    return NULL;
}

static struct opencl_node *emit_code(struct walk *w, const struct opencl_node *node, const struct opencl_node *follow)
{
    struct ir_builder *b = &w->p->b;
    if (node == w->graph->end)
        return NULL;
    if (node->block)
        emit_block(w, node);
    if (node->edge_count == 2)
        return emit_two_ways(w, node, follow);
    for (uint32_t i = 1; i < node->edge_count; i++) {
        ir_push_if(b, edge_condition(w, &node->edges[i]));
        emit_arm(w, &node->edges[i], NULL);
        ir_pop(b);
    }
    return take_edge(w, &node->edges[0], follow);
}

static void descend(struct walk *w)
{
    SPIRV_REQUIRE(w->p, ++w->depth <= SPIRV_MAX_NESTING, "the kernel passes the limit on nesting, %u levels",
                  SPIRV_MAX_NESTING);
}

static struct opencl_node *emit_with_followers(struct walk *w, struct opencl_node *node, struct opencl_node *last,
                                               bool whole_loop, const struct opencl_node *follow);

static void emit_loop(struct walk *w, struct opencl_node *header)
{
    struct ir_builder *b = &w->p->b;
    ir_push_loop(b, IR_LOOP_UNBOUNDED);
    header->exit = ir_push_block(b);
    emit_nodes(w, emit_with_followers(w, header, header->first_after_code, false, header), header);
    ir_pop(b);
    ir_pop(b);
}

/* A node's code or its whole loop, and the nodes that follow that, of which `last` is left for the caller to write. */
static struct opencl_node *emit_with_followers(struct walk *w, struct opencl_node *node, struct opencl_node *last,
                                               bool whole_loop, const struct opencl_node *follow)
{
    if (!last && !whole_loop)
        return emit_code(w, node, follow);
    descend(w);
    if (last) {
        last->exit = ir_push_block(&w->p->b);
        emit_nodes(w, emit_with_followers(w, node, last->next_after, whole_loop, last), last);
        ir_pop(&w->p->b);
    } else {
        emit_loop(w, node);
    }
    w->depth--;
    return last;
}

static void emit_nodes(struct walk *w, struct opencl_node *node, const struct opencl_node *follow)
{
    descend(w);
    while (node) {
        const bool is_header = node->loop == node;
        node = emit_with_followers(w, node, is_header ? node->first_after_loop : node->first_after_code, is_header,
                                   follow);
    }
    w->depth--;
}

/* Ahead of the first block's code, which may stand in scopes that end before the variables do. */
static void emit_variables(struct spirv_parser *p, const struct spirv_block *entry)
{
    for (uint32_t offset = entry->offset; offset < entry->end_offset; offset += p->instr.count) {
        p->instr = spirv_instr_at(p, offset);
        if (p->instr.op == SpvOpVariable)
            opencl_emit_instruction(p);
    }
}

struct ir_value **opencl_emit_function(struct spirv_parser *p, struct spirv_function *function,
                                       const struct spirv_type *result_type, uint32_t depth)
{
    SPIRV_REQUIRE(p, !function->call, "recursion is not allowed");
    function->call = 1;
    if (!function->dialect_data)
        function->dialect_data = opencl_build_graph(p, function);
    struct walk w = {p, function->dialect_data, result_type ? new_carrier(p, result_type) : NULL, .depth = depth};
    const uint32_t object_count = opencl_state(p)->objects.count, private_bytes = p->private_bytes;

    ir_push_block(&p->b);
    if (w.graph->has_dispatchers)
        w.destination = ir_variable(&p->b, IR_U32);
    for (uint32_t i = 0; i < w.graph->node_count; i++) {
        if (w.graph->nodes[i]->block)
            declare_phis(p, w.graph->nodes[i]);
    }
    emit_variables(p, function->entry);
    emit_nodes(&w, w.graph->entry, NULL);
    ir_pop(&p->b);

    opencl_end_objects(p, object_count);
    p->private_bytes = private_bytes;
    function->call = 0;
    return w.result ? get_carrier(p, w.result) : NULL;
}
