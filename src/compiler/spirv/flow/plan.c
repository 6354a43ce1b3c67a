/* Which functions stay functions.
 *
 * Inlining is faster at run time, since constants and uniform values stay what they are, so a function stays only where
 * its copies would add much to the shader. Callees are decided first. Every function then adds a bounded amount beyond
 * one copy, or a bounded amount for each call, and the code grows linearly with the module.
 *
 * The choice follows from the module alone, so it is the same on every tier. */
#include "compiler/lower/descriptor/descriptor.h"
#include "compiler/spirv/flow/calls.h"
#include "compiler/spirv/memory/variables.h"

enum {
    /* In operations. A call with its frame takes about as long as 60, but is only some 20 of code. */
    CALL_SIZE = 20,
    IMAGE_SIZE = 60,
    EXTENDED_SIZE = 5,
    LARGE_SIZE = 400,
    LARGE_SURPLUS = 6000,
    SMALL_SIZE = 60,
    SMALL_SURPLUS = 30000,
    MAX_HEIGHT = 32, /* Each real call takes some of the thread's stack. */
};

static bool next_instr(struct spirv_parser *p, uint32_t *offset)
{
    p->instr = spirv_instr_at(p, *offset);
    *offset += p->instr.count;
    return p->instr.op != SpvOpFunctionEnd;
}

static struct spirv_function *callee_of(struct spirv_parser *p)
{
    return spirv_id_of_kind(p, 3, SPIRV_ID_FUNCTION)->function;
}

/* Returns whether any function is called from two places. */
static bool count_sites(struct spirv_parser *p, struct spirv_function *entry)
{
    UTIL_ARRAY(struct spirv_function *) found = {0};
    bool repeats = false;
    entry->plan = UTIL_NEW(p->arena, struct spirv_plan, 1);
    UTIL_PUSH(p->arena, &found) = entry;
    for (uint32_t i = 0; i < found.count; i++) {
        for (uint32_t offset = found.items[i]->offset; next_instr(p, &offset);) {
            if (p->instr.op != SpvOpFunctionCall)
                continue;
            struct spirv_function *callee = callee_of(p);
            if (!callee->plan) {
                callee->plan = UTIL_NEW(p->arena, struct spirv_plan, 1);
                UTIL_PUSH(p->arena, &found) = callee;
            }
            repeats |= ++callee->plan->site_count > 1;
        }
    }
    return repeats;
}

static uint32_t size_of_instr(struct spirv_parser *p)
{
    const SpvOp op = p->instr.op;
    bool has_type = false;
    spirv_has_result(op, &has_type);
    if (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageWrite)
        return IMAGE_SIZE;
    switch (op) {
    case SpvOpLoad:
    case SpvOpStore: {
        const struct spirv_variable *variable = spirv_id(p, spirv_word(p, op == SpvOpLoad ? 3 : 1))->variable;
        return variable && variable->storage != SpvStorageClassFunction && variable->storage != SpvStorageClassPrivate;
    }
    case SpvOpBranchConditional:
    case SpvOpSwitch: return 4;
    case SpvOpVariable:
    case SpvOpFunctionParameter:
    case SpvOpAccessChain:
    case SpvOpCompositeConstruct:
    case SpvOpCompositeExtract:
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return 0;
    default: return has_type ? MIN(spirv_result_type(p)->part_count, 16) * (op == SpvOpExtInst ? EXTENDED_SIZE : 1) : 0;
    }
}

/* Recursion and nesting past the limit are left for the walk to refuse. */
static void decide(struct spirv_parser *p, const struct spirv_function *function, uint32_t depth)
{
    struct spirv_plan *plan = function->plan;
    if (plan->is_sized || depth > SPIRV_MAX_NESTING)
        return;
    plan->is_sized = true;
    uint64_t size = 1;
    for (uint32_t offset = function->offset; next_instr(p, &offset);) {
        if (p->instr.op != SpvOpFunctionCall) {
            size += size_of_instr(p);
            continue;
        }
        const struct spirv_function *callee = callee_of(p);
        decide(p, callee, depth + 1);
        size += callee->plan->stays ? CALL_SIZE : callee->plan->size;
        plan->height = MAX(plan->height, callee->plan->height);
    }
    plan->size = MIN(size, UINT32_MAX);

    const uint64_t surplus = plan->size * (MAX(plan->site_count, 1) - 1);
    plan->stays = plan->height < MAX_HEIGHT && ((plan->size >= LARGE_SIZE && surplus >= LARGE_SURPLUS) ||
                                                (plan->size >= SMALL_SIZE && surplus >= SMALL_SURPLUS));
    plan->height += plan->stays;
}

void spirv_plan_calls(struct spirv_parser *p, struct spirv_function *entry)
{
    const struct spirv_instr current = p->instr;
    /* A function that stays has no shader record to find descriptors by. */
    const bool may_stay = !lower_mappings_use_record(p->request->mappings, p->request->mapping_count);
    if (count_sites(p, entry) && may_stay)
        decide(p, entry, 0);
    p->instr = current;
}
