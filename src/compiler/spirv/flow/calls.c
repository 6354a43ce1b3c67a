/* Calls to functions that stay.
 *
 * An argument is partly known while the shader is translated, such as the variable that a pointer leads into and its
 * constant offset, and partly a few IR values. The first is the argument's form, and a function has a version for each
 * list of forms that it is called with: usually one. The IR values go through the frame. A caller's variable that lives
 * in registers is copied in and out, and a large result is written through one more argument. */
#include "compiler/spirv/flow/calls.h"
#include "compiler/spirv/flow/closure.h"
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/values.h"

UTIL_BYTES_BEGIN
struct form {
    const struct spirv_type *type, *target;
    const void *identity; /* A global variable, or the type of a variable that is copied. */
    const char *name;     /* Of the variable, if reports may need it. */
    uint32_t space, fixed, step, span, column_stride_bytes, component_stride_bytes, qualifiers, access_flags,
        part_bytes;
    uint32_t first_alias; /* The first argument that points into the same copied variable. */
    uint32_t flags;       /* What it is, and which of its IR values it has. */
    uint32_t unused;
};
UTIL_BYTES_END

/* One IR value of an argument or a result. */
struct item {
    struct ir_value **place;
    bool is_uniform;
    bool is_variable; /* Its contents go in and out. */
};

struct items {
    UTIL_ARRAY(struct item) list;
};

/* The arguments of one call, as copies that share nothing with their ids. */
struct site {
    uint32_t count;
    struct spirv_value *arguments;
    struct form *forms;
    struct items items;
};

struct spirv_version {
    struct spirv_version *next;
    const struct form *forms;
    uint32_t form_count;
    uint32_t index; /* Among the shader's functions. */
    struct spirv_frame frame;
    struct spirv_row *rows; /* By item. */
    UTIL_ARRAY(struct spirv_row) result_rows;
    bool result_has_factors, may_terminate;
    struct spirv_row terminated;
};

/* Arguments. */

static void add_item(struct spirv_parser *p, struct items *items, struct item item)
{
    if (*item.place)
        UTIL_PUSH(p->arena, &items->list) = item;
}

static struct ir_value **add_items(struct spirv_parser *p, struct items *items, struct ir_value *const *values,
                                   uint32_t count, bool are_variables)
{
    struct ir_value **copies = util_arena_copy(p->arena, values, count * sizeof(*values));
    spirv_charge(p, count);
    for (uint32_t i = 0; i < count; i++)
        add_item(p, items, (struct item){&copies[i], .is_variable = are_variables});
    return copies;
}

static void add_parts(struct spirv_parser *p, struct items *items, struct spirv_value *value)
{
    value->parts = add_items(p, items, value->parts, value->type->part_count, false);
    if (value->factors)
        value->factors = add_items(p, items, value->factors, 2 * value->type->part_count, false);
}

static bool is_copied(const struct spirv_pointer *pointer)
{
    return pointer->space == SPIRV_SPACE_REGISTERS && pointer->variable->storage == SpvStorageClassFunction;
}

/* Whether the callee can find the base itself, and so knows that it is uniform. */
static bool has_global_base(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    return pointer->space == SPIRV_SPACE_MEMORY && pointer->variable &&
           spirv_global_pointer(p, pointer->variable).space == SPIRV_SPACE_MEMORY;
}

static void add_copied_variable(struct spirv_parser *p, struct site *site, uint32_t index,
                                struct spirv_pointer *pointer)
{
    struct form *form = &site->forms[index];
    const struct spirv_variable *variable = pointer->variable;
    form->identity = variable->type;
    for (form->first_alias = 0; form->first_alias < index; form->first_alias++) {
        const struct spirv_pointer *other = spirv_any_operand(p, 4 + form->first_alias).pointer;
        if (other && other->variable == variable) {
            pointer->variable = site->arguments[form->first_alias].pointer->variable;
            return;
        }
    }
    pointer->variable = util_arena_copy(p->arena, variable, sizeof(*variable));
    pointer->variable->registers = add_items(p, &site->items, variable->registers, variable->type->part_count, true);
}

static const struct spirv_pointer *add_pointer(struct spirv_parser *p, struct site *site, uint32_t index,
                                               struct spirv_pointer original)
{
    original = spirv_bring_into_scope(p, original);
    struct spirv_pointer *pointer = util_arena_copy(p->arena, &original, sizeof(original));
    const bool counts_parts = pointer->space == SPIRV_SPACE_SCRATCH || pointer->space == SPIRV_SPACE_TABLE;
    if (!has_global_base(p, pointer)) {
        if (!counts_parts)
            pointer->address.flags &= ~(uint32_t)IR_READABLE;
        add_item(p, &site->items, (struct item){&pointer->address.base, counts_parts});
        add_item(p, &site->items, (struct item){&pointer->address.limit});
    }
    pointer->stray_index = pointer->stray ? pointer->stray_index : NULL;
    struct ir_value **varying[] = {&pointer->address.offset, &pointer->vertex, &pointer->stray, &pointer->stray_index};
    uint32_t flags = pointer->is_shared | pointer->is_read_only << 1 | pointer->is_texel << 2 |
                     pointer->is_temporary << 3 | pointer->is_retyped << 4 | !pointer->address.limit << 5 |
                     pointer->is_ray_query << 6;
    for (size_t i = 0; i < ARRAY_COUNT(varying); i++) {
        flags = flags << 1 | !*varying[i];
        add_item(p, &site->items, (struct item){varying[i]});
    }

    site->forms[index] = (struct form){
        .target = pointer->type,
        .identity = counts_parts ? NULL : pointer->variable,
        .name = p->request->checks && pointer->variable ? pointer->variable->name : NULL,
        .space = pointer->space,
        .fixed = pointer->fixed,
        .step = pointer->step,
        .span = pointer->span,
        .column_stride_bytes = pointer->column_stride_bytes,
        .component_stride_bytes = pointer->component_stride_bytes,
        .qualifiers = pointer->qualifiers,
        .access_flags = pointer->address.flags,
        .part_bytes = counts_parts ? pointer->variable->part_bytes : 0,
        .flags = flags,
    };
    if (is_copied(pointer))
        add_copied_variable(p, site, index, pointer);
    return pointer;
}

static void add_argument(struct spirv_parser *p, struct site *site, struct spirv_value value)
{
    const uint32_t index = site->count++;
    if (value.pointer) {
        value.pointer = add_pointer(p, site, index, *value.pointer);
    } else if (value.type->is_large) {
        value = (struct spirv_value){value.type, .stored = add_pointer(p, site, index, spirv_storage_of(p, &value))};
    } else {
        add_parts(p, &site->items, &value);
        site->forms[index] = (struct form){.identity = value.resource, .flags = value.coherent | !value.factors << 1};
    }
    site->forms[index].type = value.type;
    site->arguments[index] = value;
}

/* `result` is where a large one goes, or NULL. */
static struct site read_site(struct spirv_parser *p, const struct spirv_pointer *result)
{
    struct site site = {.arguments = UTIL_NEW(p->arena, struct spirv_value, p->instr.count),
                        .forms = UTIL_NEW(p->arena, struct form, p->instr.count)};
    spirv_charge(p, (uint64_t)p->instr.count * p->instr.count / 16);
    for (uint32_t i = 4; i < p->instr.count; i++)
        add_argument(p, &site, spirv_any_operand(p, i));
    if (result)
        add_argument(p, &site, spirv_stored_at(p, result));
    return site;
}

/* The callee. */

static void find_base(struct spirv_parser *p, const struct spirv_pointer *argument)
{
    if (!argument || !has_global_base(p, argument))
        return;
    const struct ir_address whole = spirv_global_pointer(p, argument->variable).address;
    struct spirv_pointer *pointer = (struct spirv_pointer *)argument;
    pointer->address.base = whole.base;
    pointer->address.limit = whole.limit;
}

/* Turns the site's arguments into the callee's own. */
static void receive_arguments(struct spirv_parser *p, struct spirv_version *version, const struct site *site)
{
    struct ir_builder *b = &p->b;
    version->rows = UTIL_NEW(p->arena, struct spirv_row, site->items.list.count);
    for (uint32_t i = 0; i < site->items.list.count; i++) {
        const struct item item = site->items.list.items[i];
        version->rows[i] = spirv_add_row(&version->frame, (*item.place)->type, item.is_uniform);
        struct ir_value *value = spirv_load_row(b, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), version->rows[i]);
        *item.place = item.is_variable ? ir_variable_from(b, value) : value;
    }
    for (uint32_t i = 0; i < site->count; i++)
        find_base(p, site->arguments[i].pointer ? site->arguments[i].pointer : site->arguments[i].stored);
}

static void return_result(struct spirv_parser *p, struct spirv_version *version, const struct site *site)
{
    struct spirv_value result = spirv_any_operand(p, 2);
    if (result.type->is_large) {
        spirv_store_value(p, site->arguments[site->count - 1].stored, result);
        return;
    }
    struct items items = {0};
    result = spirv_as_parts(p, result);
    add_parts(p, &items, &result);
    version->result_has_factors = result.factors;
    for (uint32_t i = 0; i < items.list.count; i++) {
        struct ir_value *value = *items.list.items[i].place;
        const struct spirv_row row = UTIL_PUSH(p->arena, &version->result_rows) =
            spirv_add_row(&version->frame, value->type, false);
        spirv_store_row(&p->b, ir_parameter(&p->b, ABI_PARAMETER_ARGUMENTS), row, value);
    }
}

static void emit_draft(struct spirv_parser *p, struct spirv_function *function, struct spirv_version *version,
                       const struct site *site)
{
    struct ir_builder *b = &p->b;
    struct ir_value *address = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    receive_arguments(p, version, site);
    struct spirv_unit unit = {.terminated = ir_variable(b, IR_BOOL)};
    p->function_scope = unit.scope = ir_push_block(b);
    spirv_walk_callee(p, &unit, function, site->arguments);
    return_result(p, version, site);
    ir_pop(b);

    for (uint32_t i = 0; i < site->items.list.count; i++) {
        if (site->items.list.items[i].is_variable)
            spirv_store_row(b, address, version->rows[i], ir_get(b, *site->items.list.items[i].place));
    }
    version->may_terminate = unit.may_terminate;
    if (unit.may_terminate) {
        version->terminated = spirv_add_row(&version->frame, IR_BOOL, false);
        spirv_store_row(b, address, version->terminated, ir_get(b, unit.terminated));
    }
}

/* Returns NULL if the function turns out not to be able to stay. */
static struct spirv_version *make_version(struct spirv_parser *p, struct spirv_function *function,
                                          const struct spirv_pointer *result)
{
    const struct site site = read_site(p, result);
    struct spirv_version *version = UTIL_NEW(p->arena, struct spirv_version, 1);
    *version = (struct spirv_version){function->plan->versions, site.forms, site.count, .frame = spirv_new_frame()};

    const struct ir_builder caller = p->b;
    struct ir_value *caller_scope = p->function_scope;
    const uint32_t temporary_bytes = p->temporary_bytes;
    p->b = ir_builder_for(ir_function_new(p->arena));
    emit_draft(p, function, version, &site);
    struct ir_function *closed = spirv_close_function(p, p->b.fn, &version->frame);
    p->b = caller;
    p->function_scope = caller_scope;
    p->temporary_bytes = temporary_bytes;
    if (!closed)
        return NULL;
    version->index = p->functions.count;
    UTIL_PUSH(p->arena, &p->functions) = closed;
    return function->plan->versions = version;
}

static const struct spirv_version *find_version(struct spirv_parser *p, const struct spirv_plan *plan,
                                                const struct site *site)
{
    for (const struct spirv_version *version = plan->versions; version; version = version->next) {
        spirv_charge(p, 1);
        if (version->form_count == site->count &&
            !memcmp(version->forms, site->forms, site->count * sizeof(*site->forms)))
            return version;
    }
    return NULL;
}

/* The caller. */

void spirv_terminate(struct spirv_parser *p, struct spirv_unit *unit)
{
    unit->may_terminate = true;
    if (unit->terminated)
        ir_set(&p->b, unit->terminated, ir_bool(&p->b, true));
    ir_break(&p->b, unit->scope);
}

static struct ir_value *frame_for(struct spirv_parser *p, struct spirv_unit *caller, uint32_t size_bytes)
{
    if (!caller->frame)
        caller->frame = ir_scratch_in(&p->b, caller->scope, size_bytes);
    caller->frame->imm.bits = MAX(caller->frame->imm.bits, util_align(size_bytes, 64));
    return caller->frame;
}

static void define_result(struct spirv_parser *p, struct ir_value *frame, const struct spirv_version *version)
{
    const uint32_t count = version->result_rows.count, part_count = version->result_has_factors ? count / 3 : count;
    struct ir_value **values = spirv_new_parts(p, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = spirv_load_row(&p->b, frame, version->result_rows.items[i]);
    spirv_define(p, values, part_count)->factors = version->result_has_factors ? values + part_count : NULL;
}

static void call(struct spirv_parser *p, struct spirv_unit *caller, const struct spirv_version *version,
                 const struct site *site)
{
    struct ir_builder *b = &p->b;
    struct ir_value *frame = frame_for(p, caller, version->frame.size_bytes);
    const struct item *items = site->items.list.items;
    for (uint32_t i = 0; i < site->items.list.count; i++)
        spirv_store_row(b, frame, version->rows[i],
                        items[i].is_variable ? ir_get(b, *items[i].place) : *items[i].place);
    spirv_store_imports(b, frame, &version->frame);

    /* A callee that was cancelled has left the frame as it was. */
    ir_push_if_odds(b, ir_ine_imm(b, ir_call(b, ABI_SERVICE_CALL, frame, ir_u64(b, version->index)), 0), IR_RARELY);
    ir_exit(b);
    ir_pop(b);

    spirv_load_exports(b, frame, &version->frame);
    for (uint32_t i = 0; i < site->items.list.count; i++) {
        if (items[i].is_variable)
            ir_set(b, *items[i].place, spirv_load_row(b, frame, version->rows[i]));
    }
    if (version->may_terminate) {
        ir_push_if(b, spirv_load_row(b, frame, version->terminated));
        spirv_terminate(p, caller);
        ir_pop(b);
    }
}

bool spirv_emit_real_call(struct spirv_parser *p, struct spirv_unit *caller, struct spirv_function *function)
{
    struct spirv_plan *plan = function->plan;
    if (!plan->stays)
        return false;
    const struct spirv_type *type = spirv_result_type(p);
    const struct spirv_pointer result = type->is_large ? spirv_new_temporary(p, type) : (struct spirv_pointer){0};
    const struct site site = read_site(p, type->is_large ? &result : NULL);
    const struct spirv_version *version = find_version(p, plan, &site);
    if (!version)
        version = make_version(p, function, type->is_large ? &result : NULL);
    plan->stays = version;
    if (!version)
        return false;
    call(p, caller, version, &site);
    if (type->is_large)
        spirv_define_temporary(p, &result);
    else
        define_result(p, caller->frame, version);
    return true;
}
