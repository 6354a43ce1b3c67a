/* The rules of structured IR. Builds with assertions check them after every pass, and loading checks them always. */
#include "compiler/ir/ir.h"

#define TYPE(index) (instr->src[index]->type)

bool ir_sources_fit(enum ir_op op, struct ir_value *const *sources)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    enum ir_type type = ir_instance_type(op, sources);
    for (uint32_t i = 0; i < info->source_count; i++) {
        if (sources[i]->op == IR_OP_variable ||
            sources[i]->type != (info->sources[i] == IR_T ? type : info->sources[i]))
            return false;
    }
    return info->family >> type & 1;
}

/* Whether the instruction has this type, and sources of exactly these types; IR_VOID ends the list. */
static bool has_types(const struct ir_value *instr, enum ir_type type, enum ir_type x, enum ir_type y, enum ir_type z)
{
    const enum ir_type wanted[] = {x, y, z};
    if (instr->type != type || instr->source_count != (x != IR_VOID) + (y != IR_VOID) + (z != IR_VOID))
        return false;
    for (uint32_t i = 0; i < instr->source_count; i++) {
        if (TYPE(i) != wanted[i])
            return false;
    }
    return true;
}

static bool is_bare(const struct ir_value *instr, enum ir_type type)
{
    return has_types(instr, type, IR_VOID, IR_VOID, IR_VOID);
}

static bool item_fits(struct ir_access access, enum ir_type type)
{
    if (access.count > 1)
        return access.bytes == 4 && type == IR_U32;
    if (access.bytes == 1 || access.bytes == 2)
        return type == IR_U32;
    return type != IR_VOID && type != IR_BOOL && access.bytes == ir_type_bytes(type);
}

static bool access_fits(const struct ir_value *instr)
{
    struct ir_access access = instr->imm.access;
    uint32_t value_count = instr->op == IR_OP_load ? 0 : instr->op == IR_OP_store ? access.count : 2;
    if (access.count < 1 || access.count > 4 || instr->source_count != IR_SOURCE_VALUE + value_count ||
        TYPE(IR_SOURCE_MASK) != IR_BOOL || TYPE(IR_SOURCE_BASE) != IR_U64 || TYPE(IR_SOURCE_OFFSET) != IR_U32 ||
        TYPE(IR_SOURCE_LIMIT) != IR_U32)
        return false;
    for (uint32_t i = 0; i < value_count; i++) {
        if (!item_fits(access, TYPE(IR_SOURCE_VALUE + i)))
            return false;
    }

    if (instr->op == IR_OP_atomic)
        return access.count == 1 && access.bytes >= 4 && access.atomic <= IR_ATOMIC_COMPARE_EXCHANGE &&
               !ir_type_is_float(instr->type) && instr->type == TYPE(IR_SOURCE_VALUE) &&
               instr->type == TYPE(IR_SOURCE_COMPARAND);
    if (instr->op == IR_OP_store || access.count > 1)
        return instr->type == IR_VOID && (access.count == 1 || access.bytes == 4);
    return item_fits(access, instr->type);
}

static bool result_fits(const struct ir_value *instr)
{
    if (instr->type != IR_U32 || instr->source_count != 1 || TYPE(0) != IR_VOID)
        return false;
    const struct ir_value *tuple = instr->src[0];
    uint32_t count = tuple->op == IR_OP_image ? IR_MAX_RESULTS : tuple->op == IR_OP_load ? tuple->imm.access.count : 0;
    return instr->imm.bits < count;
}

static bool types_fit(const struct ir_function *fn, const struct ir_value *instr)
{
    const enum ir_type type = instr->type, none = IR_VOID;
    const uint64_t imm = instr->imm.bits;
    if (instr->op < IR_TABLE_OP_COUNT) {
        const struct ir_op_info *info = &ir_op_infos[instr->op];
        return instr->source_count == info->source_count && ir_sources_fit(instr->op, instr->src) &&
               type == (info->result == IR_T ? ir_instance_type(instr->op, instr->src) : info->result);
    }

    switch (instr->op) {
    case IR_OP_data: return is_bare(instr, IR_U64) && imm < fn->data.count;
    case IR_OP_lane_index: return is_bare(instr, IR_U32);
    case IR_OP_lane_bits: return has_types(instr, IR_U32, IR_BOOL, none, none);
    case IR_OP_lane_mask: return has_types(instr, IR_BOOL, IR_U32, none, none);
    case IR_OP_shuffle: return type != none && has_types(instr, type, type, IR_U32, none);
    case IR_OP_assume:
        if (!util_is_power_of_two(instr->imm.shape.run) || instr->imm.shape.run > ABI_LANES)
            return false;
        return type != none && has_types(instr, type, type, none, none);
    case IR_OP_swizzle:
    case IR_OP_get: return type != none && has_types(instr, type, type, none, none);
    case IR_OP_result: return result_fits(instr);
    case IR_OP_load:
    case IR_OP_store:
    case IR_OP_atomic: return access_fits(instr);
    case IR_OP_call: return has_types(instr, IR_U64, IR_BOOL, IR_U64, IR_U64) && imm < ABI_SERVICE_COUNT;
    case IR_OP_variable: return type != none && is_bare(instr, type) && imm <= IR_VARIABLE_HEAD;
    case IR_OP_set: return instr->source_count == 2 && has_types(instr, none, TYPE(0), TYPE(0), none);
    case IR_OP_if: return has_types(instr, none, IR_BOOL, none, none) && imm <= IR_MOSTLY;
    case IR_OP_subgroups: return is_bare(instr, IR_U32) && imm > 0;
    case IR_OP_break:
        return instr->source_count == 1 && (instr->src[0]->op == IR_OP_block || instr->src[0]->op == IR_OP_loop);
    case IR_OP_active: return is_bare(instr, IR_BOOL);
    case IR_OP_scratch: return is_bare(instr, IR_U64) && imm <= INT32_MAX;
    case IR_OP_input:
    case IR_OP_read_back: return (type == IR_U32 || type == IR_U64) && has_types(instr, type, IR_U32, none, none);
    case IR_OP_output: return has_types(instr, none, IR_U32, IR_U32, none);
    case IR_OP_image: return type == none;
    case IR_OP_descriptor:
    case IR_OP_constant:
    case IR_OP_parameter:
    case IR_OP_label:
    case IR_OP_jump:
    case IR_OP_branch: return false;
    default: return is_bare(instr, none);
    }
}

enum state { UNSEEN, DEFINED, OPEN };

static const char *source_fault(const struct ir_value *instr, uint32_t index, const uint8_t *states)
{
    const struct ir_value *source = instr->src[index];
    bool wants_variable = index == 0 && (instr->op == IR_OP_get || instr->op == IR_OP_set);
    if (wants_variable != (source->op == IR_OP_variable))
        return "a variable is the first source of get and set, and of nothing else";
    if (ir_is_floating(source))
        return NULL;
    if (states[source->id] == UNSEEN)
        return "a source is not defined before its use";
    if (ir_opens_scope(source) ? states[source->id] != OPEN : source->scope && states[source->scope->id] != OPEN)
        return "a source's scope is closed";
    return NULL;
}

static const char *marker_fault(struct ir_value *instr, struct ir_value *scope)
{
    if (instr->op != IR_OP_else && instr->op != IR_OP_end)
        return instr->scope == scope ? NULL : "it does not name the scope that it is in";
    if (!scope || scope->end != instr || instr->scope != ir_opener_of(scope))
        return "it does not close the innermost scope";
    return instr->op == IR_OP_else && scope->op != IR_OP_if ? "else without if" : NULL;
}

bool ir_validate(const struct ir_function *fn, char *message, size_t message_bytes)
{
    uint8_t *states = UTIL_NEW(fn->arena, uint8_t, fn->value_count);
    struct ir_value *scope = NULL;
    IR_FOR_EACH(instr, fn) {
        const char *fault = marker_fault(instr, scope);
        for (uint32_t i = 0; !fault && i < instr->source_count; i++)
            fault = source_fault(instr, i, states);
        if (!fault && !types_fit(fn, instr))
            fault = "its types or its immediate do not fit the operation";
        if (fault) {
            snprintf(message, message_bytes, "%%%u (%s): %s", instr->id, ir_op_infos[instr->op].name, fault);
            return false;
        }

        states[instr->id] = DEFINED;
        if (instr->op == IR_OP_else || instr->op == IR_OP_end) {
            states[scope->id] = DEFINED;
            scope = ir_outer_scope(scope);
        }
        if (ir_opens_scope(instr) || instr->op == IR_OP_else) {
            states[instr->id] = OPEN;
            scope = instr;
        }
    }
    if (scope)
        snprintf(message, message_bytes, "%%%u (%s): it is never closed", scope->id, ir_op_infos[scope->op].name);
    return !scope;
}
