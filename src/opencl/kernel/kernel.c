/* An OpenCL kernel as a compute shader: its module's variables, its arguments, and the work-item functions. */
#include "opencl/kernel/kernel.h"

enum { MAX_VARIABLE_BYTES = 64 << 20 };

void spirv_begin_kernel(struct spirv_parser *p, struct spirv_kernel_facts *facts)
{
    p->kernel = UTIL_NEW(p->arena, struct spirv_kernel, 1);
    p->kernel->facts = facts;
    facts->disproved = false;
    facts->round++;
}

bool spirv_read_kernel_capability(struct spirv_parser *p, uint32_t capability)
{
    switch (capability) {
    case SpvCapabilityKernel:
    case SpvCapabilityAddresses:
    case SpvCapabilityLinkage:
    case SpvCapabilityVector16:
    case SpvCapabilityFloat16Buffer:
    case SpvCapabilityGenericPointer: return true;
    case SpvCapabilityImageBasic:
    case SpvCapabilityImageReadWrite:
    case SpvCapabilityImageMipmap:
    case SpvCapabilityLiteralSampler: spirv_fail(p, "images and samplers are not supported in a kernel");
    case SpvCapabilityPipes:
    case SpvCapabilityPipeStorage: spirv_fail(p, "pipes are not supported");
    case SpvCapabilityDeviceEnqueue: spirv_fail(p, "device-side enqueue is not supported");
    case SpvCapabilityGroups: spirv_fail(p, "work-group and sub-group functions are not supported in a kernel");
    default: return false;
    }
}

void spirv_declare_kernel_global(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    struct spirv_object *object = spirv_new_object(p, type->storage, spirv_pointee(p, type));
    object->size_bytes = object->type->size_bytes;
    if (spirv_is_in_program(object)) {
        const uint64_t start = util_align(p->kernel->variable_bytes, ABI_PRINT_UNIT_BYTES);
        SPIRV_REQUIRE(p, start + object->size_bytes <= MAX_VARIABLE_BYTES,
                      "the program passes the limit on its variables, %u bytes", MAX_VARIABLE_BYTES);
        object->range = ABI_KERNEL_VARIABLES;
        object->start_bytes = (uint32_t)start;
        p->kernel->variable_bytes = object->start_bytes + object->size_bytes;
    } else {
        SPIRV_REQUIRE(p, type->storage == SpvStorageClassWorkgroup || type->storage == SpvStorageClassInput,
                      "a kernel has no variables of storage class %s here", spirv_storage_name(type->storage));
    }
    spirv_define_kernel_pointer(p, ir_u32(&p->b, object->id), ir_u32(&p->b, 0));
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
    const struct ir_value *value = type->kind == SPIRV_POINTER ? spirv_pointer_bits(&p->b, parts) : parts[0];
    memcpy(bytes, &value->imm.bits, MIN(type->size_bytes, sizeof(value->imm.bits)));
}

uint8_t *spirv_kernel_variables(struct spirv_parser *p)
{
    uint8_t *bytes = UTIL_NEW(p->arena, uint8_t, p->kernel->variable_bytes);
    for (uint32_t i = 0; i < p->kernel->objects.count; i++) {
        const struct spirv_object *object = p->kernel->objects.items[i];
        p->instr = spirv_instr_at(p, spirv_id(p, object->id)->offset);
        if (p->instr.count > 4 && spirv_is_in_program(object))
            write_constant(p, object->type, spirv_parts(p, 4, object->type), bytes + object->start_bytes);
    }
    return bytes;
}

bool spirv_next_parameter(struct spirv_parser *p, const struct spirv_function *function, uint32_t *offset)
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

struct ir_address spirv_kernel_range(struct spirv_parser *p, uint32_t index)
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

struct ir_value *spirv_kernel_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t axis)
{
    struct ir_builder *b = &p->b;
    const uint32_t size = p->shader->info.workgroup.size[axis];
    switch (built_in) {
    case SpvBuiltInWorkDim: return ir_u32(b, p->request->kernel->dimensions);
    case SpvBuiltInGlobalOffset: return ir_u32(b, 0);
    case SpvBuiltInWorkgroupSize:
    case SpvBuiltInEnqueuedWorkgroupSize: return ir_u32(b, size);
    case SpvBuiltInGlobalSize: return global_size(p, axis);
    case SpvBuiltInNumWorkgroups: return shader_input(b, SHADER_SLOT_WORKGROUP_COUNT + axis, NULL);
    case SpvBuiltInWorkgroupId: return shader_input(b, SHADER_SLOT_WORKGROUP_ID + axis, NULL);
    case SpvBuiltInLocalInvocationId: return shader_input(b, SHADER_SLOT_LOCAL_ID + axis, NULL);
    case SpvBuiltInLocalInvocationIndex: return shader_input(b, SHADER_SLOT_LOCAL_INDEX, NULL);
    case SpvBuiltInGlobalInvocationId: {
        struct ir_value *first = ir_imul_imm(b, spirv_kernel_built_in(p, SpvBuiltInWorkgroupId, axis), size);
        return ir_iadd(b, first, spirv_kernel_built_in(p, SpvBuiltInLocalInvocationId, axis));
    }
    case SpvBuiltInGlobalLinearId: {
        struct ir_value *id = ir_u32(b, 0);
        for (uint32_t i = 3; i-- > 0;) {
            id = ir_imul(b, id, global_size(p, i));
            id = ir_iadd(b, id, spirv_kernel_built_in(p, SpvBuiltInGlobalInvocationId, i));
        }
        return id;
    }
    default: spirv_fail(p, "built-in %u (%s) is not supported in a kernel", built_in, spirv_built_in_name(built_in));
    }
}

static void bind_argument(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_kernel_request *request = p->request->kernel;
    const struct spirv_type *type = spirv_result_type(p);
    const bool is_pointer = type->kind == SPIRV_POINTER;
    const bool by_value = !is_pointer || type->storage == SpvStorageClassFunction;
    struct spirv_object *object = spirv_new_object(p, by_value ? SpvStorageClassUniformConstant : type->storage,
                                                   is_pointer ? spirv_pointee(p, type) : type);
    SPIRV_REQUIRE(p,
                  object->storage == SpvStorageClassUniformConstant || object->storage == SpvStorageClassWorkgroup ||
                      object->storage == SpvStorageClassCrossWorkgroup,
                  "a kernel's argument cannot point to storage class %s", spirv_storage_name(object->storage));
    object->range = ABI_KERNEL_FIRST_ARGUMENT + index;
    if (!object->variable.name) {
        enum { NAME_BYTES = 24 };
        char *name = UTIL_NEW(p->arena, char, NAME_BYTES);
        snprintf(name, NAME_BYTES, "argument %u", index);
        object->variable.name = name;
    }
    if (object->storage == SpvStorageClassWorkgroup && index < request->argument_count)
        object->size_bytes = request->local_bytes[index];

    const struct spirv_kernel_pointer start = {ir_u32(&p->b, object->id), ir_u32(&p->b, 0), object->storage};
    if (!by_value) {
        spirv_define_kernel_pointer(p, start.object, start.offset);
        return;
    }
    struct ir_value **value = spirv_kernel_load(p, start, object->type, 0, SPIRV_READS);
    spirv_end_objects(p, p->kernel->objects.count - 1);
    if (is_pointer)
        spirv_kernel_store(p, spirv_create_private(p), object->type, value, 0, SPIRV_WRITES);
    else
        spirv_define(p, value, type->part_count);
}

struct spirv_function *spirv_kernel_entry(struct spirv_parser *p)
{
    p->instr = spirv_instr_at(p, p->entry_offset);
    return spirv_id_of_kind(p, 2, SPIRV_ID_FUNCTION)->function;
}

void spirv_translate_kernel(struct spirv_parser *p)
{
    struct spirv_kernel_facts *facts = p->kernel->facts;
    if (!facts->objects)
        facts->objects = UTIL_NEW(p->arena, struct spirv_object_facts, p->id_bound);

    struct spirv_function *entry = spirv_kernel_entry(p);
    for (uint32_t offset = entry->offset, index = 0; spirv_next_parameter(p, entry, &offset); index++)
        bind_argument(p, index);
    spirv_emit_kernel_function(p, entry, NULL, 0);
}

static bool emit_extended(struct spirv_parser *p)
{
    const enum spirv_set set = spirv_id_of_kind(p, 3, SPIRV_ID_SET)->set;
    const uint32_t instruction = spirv_word(p, 4);
    if (set != SPIRV_SET_OPENCL)
        return set == SPIRV_SET_IGNORED;
    return spirv_emit_opencl_math(p, instruction) || spirv_emit_opencl_integer(p, instruction) ||
           spirv_emit_opencl_vector(p, instruction) || spirv_emit_opencl_memory(p, instruction);
}

void spirv_emit_kernel_instruction(struct spirv_parser *p)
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
                      spirv_emit_kernel_memory(p) || spirv_emit_kernel_pointer(p) || spirv_emit_kernel_number(p) ||
                          spirv_emit_composite(p) || spirv_emit_arithmetic(p) || spirv_emit_linear(p) ||
                          spirv_emit_conversion(p) || spirv_emit_bits(p) || spirv_emit_atomic(p),
                      "opcode %u is not supported in a kernel", p->instr.op);
    }
}
