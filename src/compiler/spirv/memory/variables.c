/* Where variables live.
 *
 * A Function or Private variable is kept in IR variables if it can be. An index that is not constant then selects
 * among the parts that it may name, which is cheap for a few and free once a loop has been unrolled. A larger array
 * goes to scratch memory, where a uniform index gives one vector access and a copy is a loop; and one that only ever
 * holds a constant is a table. Only the choice of a table relies on the survey being right. */
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/stage/rays.h"
#include "compiler/spirv/values.h"

enum { MAX_SELECTED_PARTS = 16, MAX_REGISTER_PARTS = 1024 };

struct spirv_variable *spirv_declare_variable(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    struct spirv_variable *variable = UTIL_NEW(p->arena, struct spirv_variable, 1);
    const uint32_t initializer_word = p->instr.op == SpvOpUntypedVariableKHR ? 5 : 4;
    variable->type = spirv_pointee(p, type);
    if (p->instr.op == SpvOpUntypedVariableKHR && p->instr.count > 4)
        variable->type = spirv_type(p, 4);
    variable->storage = type->storage;
    variable->decorations = spirv_decorations(p, spirv_word(p, 2));
    variable->initializer = p->instr.count > initializer_word ? spirv_word(p, initializer_word) : 0;
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 2));
    variable->name = entry->name && entry->name[0] ? entry->name : variable->type->name;
    entry->variable = variable;
    return variable;
}

const struct spirv_type *const *spirv_variable_leaves(struct spirv_parser *p, const struct spirv_variable *variable,
                                                      uint32_t *count)
{
    const struct spirv_type *type = variable->per_vertex ? variable->type->element : variable->type;
    *count = type->part_count;
    return spirv_leaves(p, type);
}

static struct spirv_value value_of_id(struct spirv_parser *p, uint32_t id)
{
    const struct spirv_instr current = p->instr;
    p->instr.words = &id;
    const struct spirv_value value = spirv_any_operand(p, 0);
    p->instr = current;
    return value;
}

static void place_in_registers(struct spirv_parser *p, struct spirv_variable *variable)
{
    const struct spirv_type *const *leaves = spirv_leaves(p, variable->type);
    variable->registers = spirv_new_parts(p, variable->type->part_count);
    for (uint32_t i = 0; i < variable->type->part_count; i++)
        variable->registers[i] = ir_variable(&p->b, spirv_ir_type(leaves[i]));
}

static struct spirv_variable *unnamed_variable(struct spirv_parser *p, const struct spirv_type *type)
{
    const struct spirv_variable variable = {type, SpvStorageClassPrivate, .name = type->name,
                                            .part_bytes = type->part_bytes};
    return util_arena_copy(p->arena, &variable, sizeof(variable));
}

struct spirv_pointer spirv_new_table(struct spirv_parser *p, const struct spirv_type *type,
                                     struct ir_value *const *parts)
{
    spirv_charge(p, type->part_count / 16);
    const uint32_t size_bytes = type->part_count * type->part_bytes;
    uint8_t *bytes = UTIL_NEW(p->arena, uint8_t, size_bytes);
    for (uint32_t i = 0; i < type->part_count; i++)
        memcpy(bytes + (size_t)i * type->part_bytes, &parts[i]->imm.bits, type->part_bytes);
    return (struct spirv_pointer){SPIRV_SPACE_TABLE, type, unnamed_variable(p, type),
                                  .address = {ir_data(&p->b, bytes, size_bytes), .flags = IR_CONSTANT | IR_READABLE}};
}

struct spirv_pointer spirv_new_temporary(struct spirv_parser *p, const struct spirv_type *type)
{
    const uint64_t lane_bytes = (uint64_t)type->part_count * type->part_bytes;
    SPIRV_REQUIRE(p, p->function_scope, "a constant is too large for this operation");
    SPIRV_REQUIRE(p, lane_bytes <= SPIRV_MAX_TEMPORARY_BYTES - p->temporary_bytes,
                  "the shader passes the limit on copies of large values, %u bytes for an invocation",
                  SPIRV_MAX_TEMPORARY_BYTES);
    p->temporary_bytes += (uint32_t)lane_bytes;
    struct ir_value *base = ir_scratch_in(&p->b, p->function_scope, (uint32_t)lane_bytes * ABI_LANES);
    return (struct spirv_pointer){SPIRV_SPACE_SCRATCH, type, unnamed_variable(p, type),
                                  .address = {base, .flags = IR_OWNED | IR_READABLE}, .is_temporary = true};
}

static struct ir_address place_in_table(struct spirv_parser *p, const struct spirv_variable *variable,
                                        uint32_t constant)
{
    const struct spirv_value value = spirv_as_parts(p, value_of_id(p, constant));
    spirv_check_parts(p, variable->type, value.parts, value.type->part_count);
    return spirv_new_table(p, variable->type, value.parts).address;
}

static struct ir_address place_in_scratch(struct spirv_parser *p, const struct spirv_variable *variable)
{
    struct ir_builder *b = &p->b;
    const uint32_t lane_bytes = variable->type->part_count * variable->part_bytes;
    p->private_bytes += lane_bytes;
    SPIRV_REQUIRE(p, p->private_bytes <= SPIRV_MAX_PRIVATE_BYTES,
                  "the shader passes the limit on private memory, %u bytes for an invocation", SPIRV_MAX_PRIVATE_BYTES);
    const struct ir_address memory = {ir_scratch(b, lane_bytes * ABI_LANES), .flags = IR_OWNED | IR_READABLE};

    struct ir_for loop;
    struct ir_address row = {memory.base, .flags = memory.flags | IR_ALL_LANES};
    struct ir_value *own = ir_imul_imm(b, ir_lane_index(b), variable->part_bytes);
    struct ir_value *first =
        ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, lane_bytes * ABI_LANES), variable->part_bytes * ABI_LANES);
    row.offset = ir_iadd(b, first, own);
    ir_store(b, row, variable->part_bytes == 8 ? ir_u64(b, 0) : ir_u32(b, 0));
    ir_pop_for(b, &loop);
    return memory;
}

/* The id of the only value that the variable ever has, or zero. Reading it before that store is undefined. */
static uint32_t only_value(struct spirv_parser *p, const struct spirv_variable *variable)
{
    if (variable->initializer)
        return !variable->write_count && spirv_id(p, variable->initializer)->kind == SPIRV_ID_CONSTANT
                   ? variable->initializer
                   : 0;
    return variable->write_count == 1 ? variable->stored_constant : 0;
}

struct spirv_pointer spirv_place_in_rows(struct spirv_parser *p, struct spirv_variable *variable)
{
    SPIRV_REQUIRE(p, variable->type->part_count <= SPIRV_MAX_PRIVATE_BYTES / sizeof(uint32_t),
                  "a variable passes the limit on private memory, %u bytes for an invocation", SPIRV_MAX_PRIVATE_BYTES);
    variable->part_bytes = MAX(variable->type->part_bytes, (uint32_t)sizeof(uint32_t));
    return (struct spirv_pointer){SPIRV_SPACE_SCRATCH, variable->type, variable, place_in_scratch(p, variable)};
}

static struct spirv_pointer place(struct spirv_parser *p, struct spirv_variable *variable)
{
    if (spirv_holds_ray_queries(variable->type))
        return spirv_place_ray_queries(p, variable->type);
    struct spirv_pointer pointer = {SPIRV_SPACE_REGISTERS, variable->type, variable};
    const uint32_t count = variable->type->part_count;
    SPIRV_REQUIRE(p, count <= SPIRV_MAX_PRIVATE_BYTES / sizeof(uint32_t),
                  "a variable passes the limit on private memory, %u bytes for an invocation", SPIRV_MAX_PRIVATE_BYTES);
    const bool indexed = variable->indexed_dynamically || variable->passed_to_call;
    const uint32_t constant = variable->indexed_dynamically && count > 4 ? only_value(p, variable) : 0;
    if (!constant && count <= (indexed || variable->copied ? MAX_SELECTED_PARTS : MAX_REGISTER_PARTS)) {
        place_in_registers(p, variable);
        return pointer;
    }

    variable->part_bytes = variable->type->part_bytes;
    pointer.space = constant ? SPIRV_SPACE_TABLE : SPIRV_SPACE_SCRATCH;
    pointer.address = constant ? place_in_table(p, variable, constant) : place_in_scratch(p, variable);
    return pointer;
}

static void initialize(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    const struct spirv_variable *variable = pointer->variable;
    if (pointer->is_ray_query || !variable->initializer)
        return;
    const struct spirv_value value = value_of_id(p, variable->initializer);
    const bool is_zero_already =
        value.stored && pointer->space == SPIRV_SPACE_SCRATCH && value.stored->space == SPIRV_SPACE_ZEROS;
    if (!is_zero_already)
        spirv_store_value(p, pointer, value);
}

void spirv_create_local(struct spirv_parser *p)
{
    struct spirv_variable *variable = spirv_id(p, spirv_word(p, 2))->variable;
    SPIRV_REQUIRE(p, variable->storage == SpvStorageClassFunction, "a global variable stands inside a function");
    const struct spirv_pointer pointer = place(p, variable);
    initialize(p, &pointer);
    spirv_define_pointer(p, &pointer);
}

static void bind_global(struct spirv_parser *p, struct spirv_id *entry, const struct spirv_pointer *pointer)
{
    entry->kind = SPIRV_ID_VALUE;
    entry->value.pointer = util_arena_copy(p->arena, pointer, sizeof(*pointer));
}

/* Each invocation of a tessellation control shader sets its own vertex, and all of them the patch. */
static void initialize_output(struct spirv_parser *p, struct spirv_pointer pointer)
{
    const struct spirv_variable *variable = pointer.variable;
    if (!variable->initializer || !spirv_stage_has(p, SHADER_SHARED_OUTPUTS)) {
        initialize(p, &pointer);
        return;
    }
    struct ir_value *invocation = shader_input(&p->b, SHADER_SLOT_INVOCATION_ID, NULL);
    ir_push_if(&p->b, ir_ieq_imm(&p->b, invocation, 0));
    initialize(p, &pointer);
    ir_pop(&p->b);
    ir_barrier(&p->b);
}

void spirv_create_globals(struct spirv_parser *p)
{
    const struct spirv_instr entry_point = p->instr = spirv_instr_at(p, p->entry_offset);
    uint32_t first = 0;
    spirv_string(p, 3, &first);
    for (uint32_t i = first; i < entry_point.count; i++) {
        p->instr = entry_point;
        struct spirv_id *entry = spirv_id(p, spirv_word(p, i));
        if (entry->kind != SPIRV_ID_GLOBAL ||
            (entry->variable->storage != SpvStorageClassInput && entry->variable->storage != SpvStorageClassOutput) ||
            spirv_is_foreign_built_in(p, entry->variable))
            continue;
        p->instr = spirv_instr_at(p, entry->offset);
        spirv_create_interface(p, entry->variable);
        const struct spirv_pointer pointer = {SPIRV_SPACE_REGISTERS, entry->variable->type, entry->variable};
        initialize_output(p, pointer);
        bind_global(p, entry, &pointer);
    }

    for (uint32_t i = 0; i < p->global_ids.count; i++) {
        struct spirv_id *entry = spirv_id(p, p->global_ids.items[i]);
        const bool is_private = entry->variable->storage == SpvStorageClassPrivate;
        if (!(is_private || spirv_is_ray_variable(p, entry->variable)) || !entry->variable->used)
            continue;
        p->instr = spirv_instr_at(p, entry->offset);
        const struct spirv_pointer pointer = (is_private ? place : spirv_place_ray_variable)(p, entry->variable);
        initialize(p, &pointer);
        bind_global(p, entry, &pointer);
    }
}

static struct spirv_pointer push_constant_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    struct ir_builder *b = &p->b;
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);
    struct ir_value *base = ir_iadd_imm(b, resources, offsetof(struct abi_resources, push_constants));
    return (struct spirv_pointer){SPIRV_SPACE_MEMORY,
                                  variable->type,
                                  variable,
                                  {base, .limit = ir_u32(b, ABI_PUSH_CONSTANT_BYTES), .flags = IR_READABLE},
                                  .qualifiers = SPIRV_NON_WRITABLE,
                                  .is_read_only = true};
}

struct spirv_pointer spirv_global_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    switch (variable->storage) {
    case SpvStorageClassWorkgroup: return spirv_shared_pointer(p, variable);
    case SpvStorageClassTaskPayloadWorkgroupEXT: return spirv_task_payload_pointer(p, variable);
    case SpvStorageClassShaderRecordBufferKHR: return spirv_record_pointer(p, variable);
    case SpvStorageClassPushConstant: return push_constant_pointer(p, variable);
    case SpvStorageClassUniform:
    case SpvStorageClassUniformConstant:
    case SpvStorageClassStorageBuffer: return spirv_descriptor_pointer(p, variable);
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        SPIRV_REQUIRE(p, !spirv_is_foreign_built_in(p, variable), "built-in %u (%s) is not supported in this stage",
                      variable->decorations.built_in, spirv_built_in_name(variable->decorations.built_in));
        spirv_fail(p, "a variable is missing from the entry point's interface");
    default: spirv_fail(p, "a variable of storage class %s cannot be used here", spirv_storage_name(variable->storage));
    }
}
