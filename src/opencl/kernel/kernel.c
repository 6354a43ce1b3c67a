/* An OpenCL kernel as a compute shader: its module's variables, its arguments, and the work-item functions. */
#include "opencl/kernel/kernel.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/numbers/numbers.h"

enum { MAX_VARIABLE_BYTES = 64 << 20 };

void opencl_declare_global(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    struct opencl_object *object = opencl_new_object(p, type->storage, spirv_pointee(p, type));
    object->size_bytes = object->type->size_bytes;
    if (opencl_is_in_program(object)) {
        const uint64_t start = util_align(opencl_state(p)->variable_bytes, OPENCL_PRINT_UNIT_BYTES);
        SPIRV_REQUIRE(p, start + object->size_bytes <= MAX_VARIABLE_BYTES,
                      "the program passes the limit on its variables, %u bytes", MAX_VARIABLE_BYTES);
        object->range = OPENCL_RANGE_VARIABLES;
        object->start_bytes = (uint32_t)start;
        opencl_state(p)->variable_bytes = object->start_bytes + object->size_bytes;
    } else {
        SPIRV_REQUIRE(p, type->storage == SpvStorageClassWorkgroup || type->storage == SpvStorageClassInput,
                      "a kernel has no variables of storage class %s here", spirv_storage_name(type->storage));
    }
    opencl_define_pointer(p, ir_u32(&p->b, object->id), ir_u32(&p->b, 0));
}

static void write_constant(struct spirv_parser *p, const struct spirv_type *type, struct ir_value *const *parts,
                           uint8_t *bytes)
{
    spirv_charge(p, type->length / 8);
    for (uint32_t i = 0; i < type->length; i++) {
        uint32_t first = 0;
        const struct spirv_type *child = spirv_child(p, type, i, &first);
        write_constant(p, child, parts + first, bytes + spirv_child_offset(type, i));
    }
    if (type->length || !type->part_count)
        return;
    const struct ir_value *value = type->kind == SPIRV_POINTER ? opencl_pointer_bits(&p->b, parts) : parts[0];
    memcpy(bytes, &value->imm.bits, MIN(type->size_bytes, sizeof(value->imm.bits)));
}

uint8_t *opencl_initial_variables(struct spirv_parser *p)
{
    uint8_t *bytes = UTIL_NEW(p->arena, uint8_t, opencl_state(p)->variable_bytes);
    for (uint32_t i = 0; i < opencl_state(p)->objects.count; i++) {
        const struct opencl_object *object = opencl_state(p)->objects.items[i];
        p->instr = spirv_instr_at(p, spirv_id(p, object->id)->offset);
        if (p->instr.count > 4 && opencl_is_in_program(object))
            write_constant(p, object->type, spirv_parts(p, 4, object->type), bytes + object->start_bytes);
    }
    return bytes;
}

bool opencl_next_parameter(struct spirv_parser *p, const struct spirv_function *function, uint32_t *offset)
{
    SPIRV_REQUIRE(p, function->entry, "the function has no body; link the module that defines it first");
    while (*offset < function->entry->offset) {
        const struct spirv_instr instr = spirv_instr_at(p, *offset);
        *offset += instr.count;
        spirv_charge(p, 1);
        if (instr.op == SpvOpFunctionParameter) {
            p->instr = instr;
            return true;
        }
    }
    return false;
}

struct ir_address opencl_range(struct spirv_parser *p, uint32_t index)
{
    struct ir_builder *b = &p->b;
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);
    struct ir_value *table = ir_load_field(b, IR_U64, resources, offsetof(struct abi_resources, sets[0].address));
    const size_t entry = index * sizeof(struct abi_range);
    struct ir_address address = {ir_load_field(b, IR_U64, table, entry + offsetof(struct abi_range, address))};
    address.limit = ir_load_field(b, IR_U32, table, entry + offsetof(struct abi_range, size_bytes));
    address.flags = IR_READABLE;
    return address;
}

static struct ir_value *global_size(struct spirv_parser *p, uint32_t axis)
{
    return ir_imul_imm(&p->b, shader_input(&p->b, SHADER_SLOT_WORKGROUP_COUNT + axis, NULL),
                       p->shader->info.workgroup.size[axis]);
}

struct ir_value *opencl_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t axis)
{
    struct ir_builder *b = &p->b;
    const uint32_t size = p->shader->info.workgroup.size[axis];
    switch (built_in) {
    case SpvBuiltInWorkDim: return ir_u32(b, opencl_options(p)->dimensions);
    case SpvBuiltInGlobalOffset: return ir_u32(b, 0);
    case SpvBuiltInWorkgroupSize:
    case SpvBuiltInEnqueuedWorkgroupSize: return ir_u32(b, size);
    case SpvBuiltInGlobalSize: return global_size(p, axis);
    case SpvBuiltInNumWorkgroups: return shader_input(b, SHADER_SLOT_WORKGROUP_COUNT + axis, NULL);
    case SpvBuiltInWorkgroupId: return shader_input(b, SHADER_SLOT_WORKGROUP_ID + axis, NULL);
    case SpvBuiltInLocalInvocationId: return shader_input(b, SHADER_SLOT_LOCAL_ID + axis, NULL);
    case SpvBuiltInLocalInvocationIndex: return shader_input(b, SHADER_SLOT_LOCAL_INDEX, NULL);
    case SpvBuiltInGlobalInvocationId: {
        struct ir_value *first = ir_imul_imm(b, opencl_built_in(p, SpvBuiltInWorkgroupId, axis), size);
        return ir_iadd(b, first, opencl_built_in(p, SpvBuiltInLocalInvocationId, axis));
    }
    case SpvBuiltInGlobalLinearId: {
        struct ir_value *id = ir_u32(b, 0);
        for (uint32_t i = 3; i-- > 0;) {
            id = ir_imul(b, id, global_size(p, i));
            id = ir_iadd(b, id, opencl_built_in(p, SpvBuiltInGlobalInvocationId, i));
        }
        return id;
    }
    default: spirv_fail(p, "built-in %u (%s) is not supported in a kernel", built_in, spirv_built_in_name(built_in));
    }
}

static void bind_argument(struct spirv_parser *p, uint32_t index)
{
    const struct opencl_options *request = opencl_options(p);
    const struct spirv_type *type = spirv_result_type(p);
    const bool is_pointer = type->kind == SPIRV_POINTER;
    const bool by_value = !is_pointer || type->storage == SpvStorageClassFunction;
    struct opencl_object *object = opencl_new_object(p, by_value ? SpvStorageClassUniformConstant : type->storage,
                                                     is_pointer ? spirv_pointee(p, type) : type);
    SPIRV_REQUIRE(p,
                  object->storage == SpvStorageClassUniformConstant || object->storage == SpvStorageClassWorkgroup ||
                      object->storage == SpvStorageClassCrossWorkgroup,
                  "a kernel's argument cannot point to storage class %s", spirv_storage_name(object->storage));
    object->range = OPENCL_RANGE_FIRST_ARGUMENT + index;
    if (!object->variable.name) {
        enum { NAME_BYTES = 24 };
        char *name = UTIL_NEW(p->arena, char, NAME_BYTES);
        snprintf(name, NAME_BYTES, "argument %u", index);
        object->variable.name = name;
    }
    if (object->storage == SpvStorageClassWorkgroup && index < request->argument_count)
        object->size_bytes = request->local_bytes[index];

    const struct opencl_pointer start = {ir_u32(&p->b, object->id), ir_u32(&p->b, 0), object->storage};
    if (!by_value) {
        opencl_define_pointer(p, start.object, start.offset);
        return;
    }
    struct ir_value **value = opencl_load(p, start, object->type, 0, OPENCL_READS);
    opencl_end_objects(p, opencl_state(p)->objects.count - 1);
    if (is_pointer)
        opencl_store(p, opencl_create_private(p), object->type, value, 0, OPENCL_WRITES);
    else
        spirv_define(p, value, type->part_count);
}

struct spirv_function *opencl_entry(struct spirv_parser *p)
{
    p->instr = spirv_instr_at(p, p->entry_offset);
    return spirv_id_of_kind(p, 2, SPIRV_ID_FUNCTION)->function;
}

void opencl_translate(struct spirv_parser *p)
{
    struct opencl_facts *facts = opencl_state(p)->facts;
    if (!facts->objects)
        facts->objects = UTIL_NEW(p->arena, struct opencl_object_facts, p->id_bound);

    struct spirv_function *entry = opencl_entry(p);
    for (uint32_t offset = entry->offset, index = 0; opencl_next_parameter(p, entry, &offset); index++)
        bind_argument(p, index);
    opencl_emit_function(p, entry, NULL, 0);
}

static bool emit_extended(struct spirv_parser *p)
{
    const enum spirv_set set = spirv_id_of_kind(p, 3, SPIRV_ID_SET)->set;
    const uint32_t instruction = spirv_word(p, 4);
    if (set != SPIRV_SET_DIALECT)
        return set == SPIRV_SET_IGNORED;
    return opencl_emit_std_math(p, instruction) || opencl_emit_std_integer(p, instruction) ||
           opencl_emit_std_vector(p, instruction) || opencl_emit_std_memory(p, instruction);
}

void opencl_emit_instruction(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpLine:
    case SpvOpNoLine: spirv_note_line(p); break;
    case SpvOpNop:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpLifetimeStart:
    case SpvOpLifetimeStop:
    case SpvOpAssumeTrueKHR: break;
    case SpvOpExtInst:
        SPIRV_REQUIRE(p, emit_extended(p), "instruction %u of this set is not supported", spirv_word(p, 4));
        break;
    default:
        SPIRV_REQUIRE(p,
                      opencl_emit_memory(p) || opencl_emit_pointer(p) || opencl_emit_number(p) ||
                          spirv_emit_composite(p) || spirv_emit_arithmetic(p) || spirv_emit_linear(p) ||
                          spirv_emit_conversion(p) || spirv_emit_bits(p) || spirv_emit_atomic(p),
                      "opcode %u is not supported in a kernel", p->instr.op);
    }
}
