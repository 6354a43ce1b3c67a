/* The hooks through which the front end reads a kernel's module, and the rounds of its translation. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/dialect.h"
#include "opencl/kernel/kernel.h"

/* Returns false for one that a shader could have too. */
static bool read_capability(struct spirv_parser *p)
{
    switch (spirv_word(p, 1)) {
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

static bool read_import(struct spirv_parser *p)
{
    if (strcmp(spirv_string(p, 2, NULL), "OpenCL.std") != 0)
        return false;
    struct spirv_id *entry = spirv_id(p, spirv_word(p, 1));
    entry->kind = SPIRV_ID_SET;
    entry->set = SPIRV_SET_DIALECT;
    return true;
}

static bool read_global(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpCapability: return read_capability(p);
    case SpvOpExtInstImport: return read_import(p);
    case SpvOpMemoryModel:
        SPIRV_REQUIRE(p, spirv_word(p, 1) == SpvAddressingModelPhysical64,
                      "a kernel must be compiled for 64 bits (spir64)");
        return true;
    case SpvOpVariable: opencl_declare_global(p); return true;
    default: return false;
    }
}

static void adjust_type(struct spirv_type *type)
{
    if (type->kind == SPIRV_INT) {
        type->is_signed = true; /* The type does not say; a signature shows it so. */
    } else if (type->kind == SPIRV_VECTOR) {
        type->size_bytes = type->alignment_bytes = 2U << util_log2(type->size_bytes - 1);
    } else if (type->kind == SPIRV_POINTER) {
        type->part_count = OPENCL_POINTER_PARTS;
        type->size_bytes = sizeof(uint64_t);
    }
}

static void read_module(struct spirv_parser *p, struct opencl_facts *facts)
{
    struct opencl_kernel *kernel = p->dialect_data = UTIL_NEW(p->arena, struct opencl_kernel, 1);
    kernel->facts = facts;
    spirv_open_module(p);
    spirv_read_module(p);
    spirv_apply_modes(p);
}

static bool try_translate(struct spirv_parser *p, struct opencl_facts *facts)
{
    if (setjmp(p->on_error))
        return false;
    facts->disproved = false;
    facts->round++;
    read_module(p, facts);
    struct shader_info *info = &p->shader->info;
    if (!info->workgroup.size[0])
        memcpy(info->workgroup.size, opencl_options(p)->workgroup_size, sizeof(info->workgroup.size));
    spirv_check_workgroup(p);
    if (p->request->checks)
        spirv_begin_checks(p);
    opencl_translate(p);
    return true;
}

static struct shader *to_shader(struct util_arena *arena, const struct spirv_request *request,
                                struct spirv_error *error)
{
    struct opencl_facts facts = {0};
    struct spirv_parser *p;
    do {
        p = spirv_new_parser(arena, request, error);
        if (!try_translate(p, &facts))
            return NULL;
    } while (facts.disproved);
    shader_finish(p->shader);
    return p->shader;
}

static struct util_digest digest(const void *dialect_options)
{
    const struct opencl_options *options = dialect_options;
    const uint32_t *size = options->workgroup_size, sizes[] = {size[0], size[1], size[2], options->dimensions};
    return (struct util_digest){util_hash(sizes, sizeof(sizes)),
                                util_hash(options->local_bytes, options->argument_count * sizeof(uint32_t))};
}

static struct spirv_parameter describe_argument(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    struct spirv_parameter parameter = {SPIRV_PARAMETER_VALUE, ""};
    const char *name = spirv_id(p, spirv_word(p, 2))->name;
    if (name)
        parameter.name = util_arena_copy(p->arena, name, strlen(name) + 1);
    if (type->kind == SPIRV_POINTER && type->storage != SpvStorageClassFunction)
        parameter.kind =
            type->storage == SpvStorageClassWorkgroup ? SPIRV_PARAMETER_LOCAL_MEMORY : SPIRV_PARAMETER_BUFFER;
    if (type->kind == SPIRV_POINTER)
        type = spirv_pointee(p, type);
    *(parameter.kind == SPIRV_PARAMETER_VALUE ? &parameter.head : &parameter.element) = spirv_record_of(p, type);
    return parameter;
}

static const struct spirv_signature *find_signature(struct spirv_parser *p)
{
    struct spirv_signature *signature = UTIL_NEW(p->arena, struct spirv_signature, 1);
    read_module(p, UTIL_NEW(p->arena, struct opencl_facts, 1));
    memcpy(signature->workgroup_size, p->shader->info.workgroup.size, sizeof(signature->workgroup_size));

    UTIL_ARRAY(struct spirv_parameter) parameters = {0};
    const struct spirv_function *function = opencl_entry(p);
    for (uint32_t offset = function->offset; opencl_next_parameter(p, function, &offset);) {
        const struct spirv_parameter parameter = describe_argument(p);
        UTIL_PUSH(p->arena, &parameters) = parameter;
    }
    signature->parameters = parameters.items;
    signature->parameter_count = parameters.count;

    struct spirv_program_variable *variables =
        UTIL_NEW(p->arena, struct spirv_program_variable, opencl_state(p)->objects.count);
    for (uint32_t i = 0; i < opencl_state(p)->objects.count; i++) {
        const struct opencl_object *object = opencl_state(p)->objects.items[i];
        if (opencl_is_in_program(object))
            variables[signature->variable_count++] =
                (struct spirv_program_variable){object->id, object->start_bytes, object->size_bytes};
    }
    signature->variables = variables;
    signature->variable_bytes = opencl_initial_variables(p);
    signature->variables_size_bytes = opencl_state(p)->variable_bytes;
    return signature;
}

const struct spirv_dialect opencl_dialect = {
    .model = SpvExecutionModelKernel,
    .fast_math = SpvFPFastMathModeAllowContractMask,
    .to_shader = to_shader,
    .find_signature = find_signature,
    .digest = digest,
    .read_global = read_global,
    .emit_constant = opencl_emit_pointer,
    .adjust_type = adjust_type,
    .atomic_pointer = opencl_atomic_pointer,
};
