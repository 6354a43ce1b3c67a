/* What the one pass over the module notes about variables and large aggregates, for choosing where they live.
 *
 * It errs on the safe side: a literal that looks like an id counts as a use. */
#include "compiler/spirv/memory/variables.h"
#include "compiler/spirv/stage/rays.h"
#include <spirv/unified1/GLSL.std.450.h>

static struct spirv_variable *note_use(struct spirv_parser *p, uint32_t index)
{
    struct spirv_variable *variable = spirv_id(p, spirv_word(p, index))->variable;
    if (variable)
        variable->used = true;
    return variable;
}

static bool is_constant(struct spirv_parser *p, uint32_t index)
{
    return spirv_id(p, spirv_word(p, index))->kind == SPIRV_ID_CONSTANT;
}

static void survey_chain(struct spirv_parser *p)
{
    struct spirv_variable *variable = spirv_id(p, spirv_word(p, 2))->variable = note_use(p, 3);
    for (uint32_t i = 4; variable && i < p->instr.count; i++)
        variable->indexed_dynamically |= !is_constant(p, i);
}

static void survey_load(struct spirv_parser *p)
{
    struct spirv_variable *variable = note_use(p, 3);
    if (variable)
        variable->copied |= spirv_result_type(p)->is_large;
}

static void survey_copy(struct spirv_parser *p)
{
    for (uint32_t i = 1; i <= 2; i++) {
        struct spirv_variable *variable = note_use(p, i);
        if (variable) {
            variable->write_count += i == 1;
            variable->copied |= variable->type->is_large;
        }
    }
}

static void survey_store(struct spirv_parser *p)
{
    struct spirv_variable *variable = note_use(p, 1);
    if (!variable)
        return;
    variable->write_count++;
    variable->copied |= spirv_id(p, spirv_word(p, 2))->is_large;
    if (is_constant(p, 2) && spirv_id(p, spirv_word(p, 2))->value.type == variable->type)
        variable->stored_constant = spirv_word(p, 2);
}

static void survey_arguments(struct spirv_parser *p, uint32_t first)
{
    for (uint32_t i = first; i < p->instr.count; i++) {
        struct spirv_variable *variable = note_use(p, i);
        if (variable) {
            variable->write_count++;
            variable->passed_to_call = true;
        }
    }
}

static void survey_variables(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpVariable: spirv_declare_variable(p); break;
    case SpvOpCooperativeMatrixLoadKHR:
    case SpvOpLoad: survey_load(p); break;
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedArrayLengthKHR: note_use(p, 4); break;
    case SpvOpCopyObject:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: survey_chain(p); break;
    case SpvOpCopyMemory: survey_copy(p); break;
    case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpStore: survey_store(p); break;
    case SpvOpFunctionCall: survey_arguments(p, 4); break;
    case SpvOpExtInst: survey_arguments(p, SPIRV_EXT_OPERANDS); break;
    case SpvOpTraceRayKHR:
    case SpvOpExecuteCallableKHR: survey_arguments(p, p->instr.count - 1); break;
    default:
        if (spirv_ray_query_word(p->instr.op))
            note_use(p, spirv_ray_query_word(p->instr.op));
        break;
    }
}

static bool may_write(struct spirv_parser *p)
{
    const SpvOp op = p->instr.op;
    if (op == SpvOpExtInst)
        return spirv_word(p, 4) == GLSLstd450Modf || spirv_word(p, 4) == GLSLstd450Frexp;
    return op == SpvOpFunctionCall || op == SpvOpReportIntersectionKHR ||
           (op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT || op == SpvOpAtomicFMinEXT ||
           op == SpvOpAtomicFMaxEXT;
}

/* An instruction without a result is a store, a barrier, a branch or the like. It reads its operands before it has any
 * effect, which a call does not. */
static void survey_aggregates(struct spirv_parser *p)
{
    bool has_type = false;
    const bool has_result = spirv_has_result(p->instr.op, &has_type);
    const bool is_large = has_type && spirv_result_type(p)->is_large;
    p->surveyed_writes += may_write(p);
    for (uint32_t i = has_type ? 3 : 1; i < p->instr.count; i++) {
        const uint32_t id = p->instr.words[i];
        if (is_large && p->instr.op == SpvOpPhi) {
            spirv_id(p, id)->outlives_write = true;
        } else if (id < p->id_bound && p->ids[id] && p->ids[id]->is_large) {
            p->ids[id]->use_count++;
            p->ids[id]->outlives_write |= p->ids[id]->writes_before != p->surveyed_writes;
        }
    }
    p->surveyed_writes += !has_result;
    if (is_large) {
        struct spirv_id *result = spirv_id(p, spirv_word(p, 2));
        result->is_large = true;
        result->writes_before = p->surveyed_writes;
    }
}

void spirv_survey(struct spirv_parser *p)
{
    survey_variables(p);
    if (p->has_large_types)
        survey_aggregates(p);
}
