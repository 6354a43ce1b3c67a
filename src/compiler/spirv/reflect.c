/* Reads a module as the front end does, and stops before its functions' code. */
#include "compiler/spirv/reflect.h"
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/module/module.h"

struct fields {
    UTIL_ARRAY(struct spirv_field) list;
};

struct parameters {
    UTIL_ARRAY(struct spirv_parameter) list;
};

static const char *copy_name(struct spirv_parser *p, const char *name)
{
    return name ? util_arena_copy(p->arena, name, strlen(name) + 1) : "";
}

static struct spirv_entry read_entry(struct spirv_parser *p)
{
    const uint32_t model = spirv_word(p, 1);
    const bool is_kernel = model == SpvExecutionModelKernel;
    const enum shader_stage stage = is_kernel ? SHADER_COMPUTE : shader_stage_of_model(model);
    return (struct spirv_entry){copy_name(p, spirv_string(p, 3, NULL)), spirv_model_name(model), stage, is_kernel,
                                stage != SHADER_STAGE_COUNT};
}

static const struct spirv_entry *list_entries(struct spirv_parser *p, uint32_t *count)
{
    UTIL_ARRAY(struct spirv_entry) entries = {0};
    spirv_open_module(p);
    for (uint32_t offset = p->instr.count; offset < p->word_count; offset += p->instr.count) {
        p->instr = spirv_instr_at(p, offset);
        if (p->instr.op == SpvOpEntryPoint) {
            const struct spirv_entry entry = read_entry(p);
            UTIL_PUSH(p->arena, &entries) = entry;
        }
    }
    p->instr.offset = 0;
    SPIRV_REQUIRE(p, entries.count, "the module has no entry point");
    *count = entries.count;
    return entries.items;
}

const struct spirv_entry *spirv_list_entries(struct util_arena *arena, const uint32_t *words, size_t size_bytes,
                                             uint32_t *count, struct spirv_error *error)
{
    const struct spirv_request request = {words, size_bytes};
    struct spirv_parser *p = spirv_new_parser(arena, &request, error);
    if (setjmp(p->on_error))
        return NULL;
    return list_entries(p, count);
}

/* Stepping through memory as an access chain does gives the offsets, with all that decorations say about them. */
static struct spirv_pointer start_of(struct spirv_parser *p, const struct spirv_type *type)
{
    return (struct spirv_pointer){SPIRV_SPACE_MEMORY, type, .address.limit = ir_u32(&p->b, 0)};
}

static struct spirv_pointer child_of(struct spirv_parser *p, struct spirv_pointer pointer, uint32_t index)
{
    spirv_step(p, &pointer, index);
    return pointer;
}

static void add_fields(struct spirv_parser *p, struct fields *fields, struct spirv_pointer at)
{
    const struct spirv_type *type = at.type;
    spirv_charge(p, 1);
    for (uint32_t i = 0; i < type->length; i++)
        add_fields(p, fields, child_of(p, at, i));
    if (type->length || !type->part_count)
        return;
    const bool is_signed = type->kind == SPIRV_INT && type->is_signed;
    const uint8_t kind = type->kind == SPIRV_FLOAT ? SPIRV_FLOATING : is_signed ? SPIRV_SIGNED : SPIRV_UNSIGNED;
    UTIL_PUSH(p->arena, &fields->list) = (struct spirv_field){at.fixed, kind, (uint8_t)MIN(type->size_bytes, 8)};
}

/* Its size reaches to the end of its last number, if that is further than `size_bytes`. */
static struct spirv_record record_of(struct spirv_parser *p, struct spirv_pointer at, uint32_t size_bytes)
{
    struct fields fields = {0};
    at.fixed = 0;
    add_fields(p, &fields, at);
    for (uint32_t i = 0; i < fields.list.count; i++) {
        const struct spirv_field *field = &fields.list.items[i];
        SPIRV_REQUIRE(p, field->offset_bytes < SPIRV_HUGE, "a member is too far from the start of its block");
        size_bytes = MAX(size_bytes, field->offset_bytes + field->bytes);
    }
    return (struct spirv_record){fields.list.items, fields.list.count, size_bytes};
}

struct spirv_record spirv_record_of(struct spirv_parser *p, const struct spirv_type *type)
{
    return record_of(p, start_of(p, type), type->size_bytes);
}

static void describe_block(struct spirv_parser *p, const struct spirv_type *type, struct spirv_parameter *parameter)
{
    const struct spirv_pointer block = start_of(p, type);
    const struct spirv_pointer last = type->length ? child_of(p, block, type->length - 1) : block;
    const bool is_open = last.type->kind == SPIRV_ARRAY && !last.type->length;
    parameter->head = record_of(p, block, is_open ? last.fixed : 0);
    if (is_open)
        parameter->element = record_of(p, child_of(p, last, 0), last.type->stride_bytes);
}

static struct spirv_parameter describe_binding(struct spirv_parser *p, const struct spirv_id *entry)
{
    const struct spirv_variable *variable = entry->variable;
    struct spirv_parameter parameter = {
        SPIRV_PARAMETER_OPAQUE, copy_name(p, entry->name),
        .binding = {.set = variable->decorations.set, .binding = variable->decorations.binding, .count = 1}};
    const struct spirv_type *type = variable->type;
    for (; type->kind == SPIRV_ARRAY; type = type->element)
        parameter.binding.count = (uint32_t)MIN((uint64_t)parameter.binding.count * type->length, UINT32_MAX);

    parameter.binding.kind = type->kind == SPIRV_STRUCT || type->kind == SPIRV_STRUCTURE ? LOWER_BINDING_BUFFER
                             : type->kind == SPIRV_SAMPLER                               ? LOWER_BINDING_SAMPLER
                             : type->kind == SPIRV_SAMPLED_IMAGE                         ? LOWER_BINDING_COMBINED
                                                                                         : LOWER_BINDING_IMAGE;
    if (type->kind == SPIRV_STRUCT) {
        parameter.kind = SPIRV_PARAMETER_BUFFER;
        describe_block(p, type, &parameter);
    }
    return parameter;
}

/* What an OpMemberName calls a member of the struct that a variable holds. */
static const char *member_name(struct spirv_parser *p, const struct spirv_type *type, uint32_t member)
{
    for (uint32_t offset = p->entry_offset; offset < p->word_count; offset += p->instr.count) {
        p->instr = spirv_instr_at(p, offset);
        spirv_charge(p, 1);
        if (p->instr.op == SpvOpFunction)
            break;
        if (p->instr.op != SpvOpMemberName || spirv_word(p, 2) != member)
            continue;
        const struct spirv_id *named = spirv_id(p, spirv_word(p, 1));
        if (named->kind == SPIRV_ID_TYPE && named->type == type)
            return copy_name(p, spirv_string(p, 3, NULL));
    }
    return "";
}

static void add_push_constants(struct spirv_parser *p, struct parameters *parameters, const struct spirv_type *block)
{
    for (uint32_t i = 0; i < block->length; i++) {
        const struct spirv_pointer member = child_of(p, start_of(p, block), i);
        struct spirv_parameter parameter = {SPIRV_PARAMETER_VALUE, member_name(p, block, i), member.fixed};
        parameter.head = record_of(p, member, 0);
        SPIRV_REQUIRE(p, (uint64_t)member.fixed + parameter.head.size_bytes <= ABI_PUSH_CONSTANT_BYTES,
                      "the push constants pass the limit of %u bytes", ABI_PUSH_CONSTANT_BYTES);
        UTIL_PUSH(p->arena, &parameters->list) = parameter;
    }
}

/* From SPIR-V 1.4 on, an entry point lists all that it uses. Before, any function's use has to count. */
static bool is_used(struct spirv_parser *p, uint32_t id)
{
    enum { VERSION_WORD = 1, FIRST_WITH_FULL_INTERFACE = 0x10400 };
    uint32_t first = 0;
    p->instr = spirv_instr_at(p, p->entry_offset);
    spirv_string(p, 3, &first);
    spirv_charge(p, p->instr.count / 16);
    for (uint32_t i = first; i < p->instr.count; i++) {
        if (p->instr.words[i] == id)
            return true;
    }
    return p->words[VERSION_WORD] < FIRST_WITH_FULL_INTERFACE && spirv_id(p, id)->variable->used;
}

static uint64_t binding_order(const struct spirv_parameter *parameter)
{
    return (uint64_t)parameter->binding.set << 32 | parameter->binding.binding;
}

/* Variables that share a binding are one parameter, as the first of them has it. */
static void add_binding(struct spirv_parser *p, struct parameters *parameters, struct spirv_parameter parameter)
{
    uint32_t at = 0;
    spirv_charge(p, parameters->list.count / 4);
    while (at < parameters->list.count && binding_order(&parameters->list.items[at]) < binding_order(&parameter))
        at++;
    if (at < parameters->list.count && binding_order(&parameters->list.items[at]) == binding_order(&parameter))
        return;
    UTIL_PUSH(p->arena, &parameters->list) = parameter;
    memmove(parameters->list.items + at + 1, parameters->list.items + at,
            (parameters->list.count - 1 - at) * sizeof(parameter));
    parameters->list.items[at] = parameter;
}

static void add_shader_parameters(struct spirv_parser *p, struct parameters *parameters)
{
    const struct spirv_type *push_constants = NULL;
    for (uint32_t i = 0; i < p->global_ids.count; i++) {
        const struct spirv_id *entry = spirv_id(p, p->global_ids.items[i]);
        const SpvStorageClass storage = entry->variable->storage;
        if (!is_used(p, p->global_ids.items[i]))
            continue;
        if (storage == SpvStorageClassPushConstant)
            push_constants = entry->variable->type;
        else if (storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
                 storage == SpvStorageClassUniformConstant)
            add_binding(p, parameters, describe_binding(p, entry));
    }
    if (push_constants)
        add_push_constants(p, parameters, push_constants);
}

static const struct spirv_signature *find_signature(struct spirv_parser *p)
{
    struct spirv_signature *signature = UTIL_NEW(p->arena, struct spirv_signature, 1);
    struct parameters parameters = {0};
    spirv_open_module(p);
    spirv_read_module(p);
    spirv_apply_modes(p);
    spirv_check_workgroup(p);
    memcpy(signature->workgroup_size, p->shader->info.workgroup.size, sizeof(signature->workgroup_size));
    add_shader_parameters(p, &parameters);
    signature->parameters = parameters.list.items;
    signature->parameter_count = parameters.list.count;
    return signature;
}

const struct spirv_signature *spirv_find_signature(struct util_arena *arena, const struct spirv_request *request,
                                                   struct spirv_error *error)
{
    struct spirv_parser *p = spirv_new_parser(arena, request, error);
    if (setjmp(p->on_error))
        return NULL;
    return p->dialect ? p->dialect->find_signature(p) : find_signature(p);
}
