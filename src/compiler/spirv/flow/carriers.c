#include "compiler/spirv/flow/carriers.h"
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/values.h"

struct spirv_carrier spirv_new_carrier(struct spirv_parser *p, const struct spirv_type *type)
{
    if (type->is_large) {
        const struct spirv_pointer temporary = spirv_new_temporary(p, type);
        return (struct spirv_carrier){type, .temporary = util_arena_copy(p->arena, &temporary, sizeof(temporary))};
    }
    const struct spirv_type *const *leaves = spirv_leaves(p, type);
    const struct spirv_carrier carrier = {type, spirv_new_parts(p, type->part_count)};
    for (uint32_t i = 0; i < type->part_count; i++)
        carrier.variables[i] = ir_variable(&p->b, spirv_ir_type(leaves[i]));
    return carrier;
}

void spirv_fill_carrier(struct spirv_parser *p, const struct spirv_carrier *carrier, struct spirv_value value)
{
    if (carrier->temporary) {
        spirv_store_value(p, carrier->temporary, value);
        return;
    }
    value = spirv_as_parts(p, value);
    if (value.type != carrier->type)
        spirv_check_parts(p, carrier->type, value.parts, value.type->part_count);
    for (uint32_t i = 0; i < carrier->type->part_count; i++)
        ir_set(&p->b, carrier->variables[i], value.parts[i]);
}

void spirv_empty_carrier(struct spirv_parser *p, const struct spirv_carrier *carrier, bool is_refilled)
{
    if (carrier->temporary) {
        const struct spirv_pointer result = is_refilled ? spirv_new_temporary(p, carrier->type) : *carrier->temporary;
        if (is_refilled)
            spirv_store_value(p, &result, spirv_stored_at(p, carrier->temporary));
        spirv_define_temporary(p, &result);
        return;
    }
    struct ir_value **parts = spirv_new_parts(p, carrier->type->part_count);
    for (uint32_t i = 0; i < carrier->type->part_count; i++)
        parts[i] = ir_get(&p->b, carrier->variables[i]);
    spirv_define(p, parts, carrier->type->part_count);
}
