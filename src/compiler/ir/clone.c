#include "compiler/ir/clone.h"

struct ir_cloner ir_cloner_for(struct ir_builder *b, const struct ir_function *from)
{
    struct ir_cloner cloner = {b, from, UTIL_NEW(b->fn->arena, struct ir_value *, from->value_count), 0};
    ir_reserve(b->fn, b->fn->known.count + from->known.count);
    if (from->data.count)
        cloner.data_offset = (uint32_t)ir_data(b, from->data.items, from->data.count)->imm.bits;
    return cloner;
}

struct ir_builder ir_builder_like(struct util_arena *arena, const struct ir_function *from)
{
    struct ir_function *fn = ir_function_new(arena);
    fn->masked_entry = from->masked_entry;
    return ir_builder_for(fn);
}

struct ir_value *ir_copy_of(struct ir_cloner *cloner, const struct ir_value *value)
{
    struct ir_value **copy = &cloner->copies[value->id];
    if (!*copy) {
        assert(ir_is_floating(value));
        *copy = ir_emit(cloner->b, value->op, value->type, value->imm, 0, NULL);
    }
    return *copy;
}

void ir_copy_sources(struct ir_cloner *cloner, const struct ir_value *instr, struct ir_value **sources)
{
    for (uint32_t i = 0; i < instr->source_count; i++)
        sources[i] = ir_copy_of(cloner, instr->src[i]);
}

struct ir_value *ir_clone_with(struct ir_cloner *cloner, const struct ir_value *instr, struct ir_value *const *sources)
{
    struct ir_builder *b = cloner->b;
    struct ir_value *copy = NULL;
    union ir_immediate imm = instr->imm;
    if (instr->op == IR_OP_data)
        imm.bits += cloner->data_offset;

    struct ir_value *first = instr->source_count ? sources[0] : NULL;
    if (ir_opens_scope(instr))
        copy = ir_push(b, instr->op, imm.bits, first);
    else if (instr->op == IR_OP_else)
        ir_push_else(b);
    else if (instr->op == IR_OP_end)
        ir_pop(b);
    else if (instr->op == IR_OP_break)
        ir_break(b, first);
    else
        copy = ir_emit(b, instr->op, instr->type, imm, instr->source_count, sources);
    cloner->copies[instr->id] = copy;
    return copy;
}

struct ir_value *ir_clone(struct ir_cloner *cloner, const struct ir_value *instr)
{
    struct ir_value *sources[IR_MAX_SOURCES];
    ir_copy_sources(cloner, instr, sources);
    return ir_clone_with(cloner, instr, sources);
}

static bool is_plumbing(const struct ir_value *instr)
{
    return ir_is_marker(instr) || instr->op == IR_OP_break || instr->op == IR_OP_variable || instr->op == IR_OP_get ||
           instr->op == IR_OP_set;
}

void ir_inline(struct ir_builder *b, const struct ir_function *callee, ir_rewrite_fn *rewrite, void *context)
{
    struct ir_cloner cloner = ir_cloner_for(b, callee);
    /* The members of each tuple that was rewritten. */
    struct ir_value ***members = UTIL_NEW(b->fn->arena, struct ir_value **, callee->value_count);
    IR_FOR_EACH(instr, callee) {
        if (instr->op == IR_OP_result && members[instr->src[0]->id]) {
            struct ir_value *member = members[instr->src[0]->id][instr->imm.bits];
            cloner.copies[instr->id] = member ? ir_bitcast(b, member, IR_U32) : ir_u32(b, 0);
            continue;
        }

        struct ir_value *sources[IR_MAX_SOURCES], *results[IR_MAX_RESULTS] = {0};
        ir_copy_sources(&cloner, instr, sources);
        if (!rewrite || is_plumbing(instr) || !rewrite(b, instr, sources, results, context))
            ir_clone_with(&cloner, instr, sources);
        else if (instr->op == IR_OP_image || (instr->op == IR_OP_load && instr->type == IR_VOID))
            members[instr->id] = util_arena_copy(b->fn->arena, results, sizeof(results));
        else if (instr->type != IR_VOID)
            cloner.copies[instr->id] =
                results[0] ? ir_bitcast(b, results[0], instr->type) : ir_constant(b, instr->type, 0);
    }
}

struct ir_function *ir_rewrite(struct util_arena *arena, const struct ir_function *fn, ir_rewrite_fn *rewrite,
                               void *context)
{
    struct ir_builder b = ir_builder_like(arena, fn);
    ir_inline(&b, fn, rewrite, context);
    return b.fn;
}
