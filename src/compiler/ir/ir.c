#include "compiler/ir/ir.h"

struct ir_function *ir_function_new(struct util_arena *arena)
{
    assert(arena->on_failure);
    struct ir_function *fn = UTIL_NEW(arena, struct ir_function, 1);
    fn->arena = arena;
    return fn;
}

bool ir_is_pure(const struct ir_value *instr)
{
    if (instr->op == IR_OP_load)
        return (instr->imm.access.flags & (IR_CONSTANT | IR_READABLE | IR_VOLATILE)) == (IR_CONSTANT | IR_READABLE);
    return ir_op_infos[instr->op].flags & IR_PURE;
}

bool ir_has_effect(const struct ir_value *instr)
{
    if (instr->op == IR_OP_image)
        return instr->imm.bits & IR_IMAGE_WRITES;
    return ir_op_infos[instr->op].flags & IR_EFFECT;
}

enum ir_type ir_instance_type(enum ir_op op, struct ir_value *const *sources)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    for (uint32_t i = 0; i < info->source_count; i++) {
        if (info->sources[i] == IR_T)
            return sources[i]->type;
    }
    return IR_U32;
}

struct ir_value *ir_value_new(struct ir_function *fn, enum ir_op op, enum ir_type type, uint32_t source_count)
{
    struct ir_value *value = util_arena_take(fn->arena, sizeof(*value) + source_count * sizeof(void *), 8);
    *value = (struct ir_value){.id = fn->value_count++,
                               .largest = UINT32_MAX,
                               .op = (uint8_t)op,
                               .type = (uint8_t)type,
                               .source_count = (uint16_t)source_count};
    for (uint32_t i = 0; i < source_count; i++)
        value->src[i] = NULL;
    return value;
}

void ir_insert_after(struct ir_function *fn, struct ir_value *after, struct ir_value *instr)
{
    instr->prev = after;
    instr->next = after ? after->next : fn->first;
    *(after ? &after->next : &fn->first) = instr;
    *(instr->next ? &instr->next->prev : &fn->last) = instr;
}

void ir_insert_before(struct ir_function *fn, struct ir_value *before, struct ir_value *instr)
{
    ir_insert_after(fn, before->prev, instr);
}

void ir_remove(struct ir_function *fn, struct ir_value *instr)
{
    *(instr->prev ? &instr->prev->next : &fn->first) = instr->next;
    *(instr->next ? &instr->next->prev : &fn->last) = instr->prev;
}

struct ir_value *ir_declare_before(struct ir_function *fn, struct ir_value *opener, enum ir_type type,
                                   enum ir_variable_kind kind)
{
    struct ir_value *variable = ir_value_new(fn, IR_OP_variable, type, 0);
    variable->imm.bits = kind;
    variable->scope = opener->scope;
    ir_insert_before(fn, opener, variable);
    return variable;
}

void ir_insert_set(struct ir_function *fn, struct ir_value *after, struct ir_value *scope, struct ir_value *variable,
                   struct ir_value *value)
{
    struct ir_value *set = ir_value_new(fn, IR_OP_set, IR_VOID, 2);
    set->scope = scope;
    set->src[0] = variable;
    set->src[1] = value;
    ir_insert_after(fn, after, set);
}
