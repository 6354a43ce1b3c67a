/* From a file to a request for the front end, and the `check` command, which describes that. */
#include "abi/descriptor.h"
#include "tool.h"
#include <stdlib.h>

enum { RUN_TIME_ARRAY_DESCRIPTORS = 1024, DEFAULT_WORKGROUP_SIZE = 64 };

static bool is_text(struct tool_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] < '\t')
            return false;
    }
    return bytes.size > 0;
}

/* What people hand over in place of a module. */
static void refuse_other_kinds(const char *path, struct tool_bytes bytes)
{
    const char *text = (const char *)bytes.data;
    if (!strncmp(text, "BC\xc0\xde", 4))
        tool_fail("%s is LLVM bitcode, not SPIR-V; translate it with llvm-spirv", path);
    if (!is_text(bytes))
        return;
    if (strstr(text, "OpCapability"))
        tool_fail("%s is SPIR-V text, not a binary; assemble it with spirv-as", path);
    if (strstr(text, "#version"))
        tool_fail("%s is GLSL, not SPIR-V; compile it with glslangValidator -V", path);
    if (strstr(text, "kernel"))
        tool_fail("%s is OpenCL C, not SPIR-V; compile it with clang -target spir64 -emit-llvm and llvm-spirv", path);
    tool_fail("%s is text, not SPIR-V; compile it first", path);
}

struct tool_module *tool_open_module(const char *path)
{
    struct tool_module *module = tool_alloc(sizeof(*module));
    module->path = path;
    module->bytes = tool_read_file(path);
    refuse_other_kinds(path, module->bytes);

    struct spirv_error error;
    module->entries = spirv_list_entries(tool_arena(), (const uint32_t *)module->bytes.data, module->bytes.size,
                                         &module->entry_count, &error);
    if (!module->entries)
        tool_fail("%s: %s; give a whole SPIR-V binary", path, error.message);
    return module;
}

const struct spirv_entry *tool_choose_entry(const struct tool_module *module, const char *name)
{
    const char *names = "";
    for (uint32_t i = 0; i < module->entry_count; i++) {
        if (name ? !strcmp(name, module->entries[i].name) : module->entry_count == 1)
            return &module->entries[i];
        names = tool_format("%s%s%s", names, i ? ", " : "", module->entries[i].name);
    }
    if (name)
        tool_fail_usage("%s has no entry point \"%s\"; give --entry one of: %s", module->path, name, names);
    tool_fail_usage("%s has several entry points; give --entry one of: %s", module->path, names);
}

static _Noreturn void refuse(const struct tool_program *program, const struct spirv_error *error)
{
    tool_fail("%s: %s; change the module, or see whether spirv-val accepts it", program->module->path, error->message);
}

/* Each set holds its bindings one after another. */
static void lay_out_sets(struct tool_program *program)
{
    static const uint32_t descriptor_bytes[] = {
        [LOWER_BINDING_BUFFER] = sizeof(struct abi_range),
        [LOWER_BINDING_IMAGE] = sizeof(struct abi_image_descriptor),
        [LOWER_BINDING_SAMPLER] = sizeof(struct abi_sampler_descriptor),
        [LOWER_BINDING_COMBINED] = sizeof(struct abi_combined_descriptor),
    };
    const struct spirv_signature *signature = program->signature;
    program->request.bindings = program->bindings = tool_alloc(signature->parameter_count * sizeof(*program->bindings));
    for (uint32_t i = 0; i < signature->parameter_count && signature->parameters[i].kind != SPIRV_PARAMETER_VALUE;
         i++) {
        struct lower_binding binding = signature->parameters[i].binding;
        if (binding.set >= ABI_MAX_SETS)
            tool_fail("%s is in set %u; use sets below %u", tool_parameter_name(program, i), binding.set, ABI_MAX_SETS);
        binding.count = binding.count ? binding.count : RUN_TIME_ARRAY_DESCRIPTORS;
        binding.offset_bytes = program->set_bytes[binding.set];
        binding.stride_bytes = descriptor_bytes[binding.kind];
        if (binding.offset_bytes + (uint64_t)binding.count * binding.stride_bytes > ABI_MAX_BUFFER_RANGE)
            tool_fail("%s has too many descriptors; make the array shorter", tool_parameter_name(program, i));
        program->set_bytes[binding.set] += binding.count * binding.stride_bytes;
        program->bindings[program->request.binding_count++] = binding;
    }
}

/* The largest size up to the default that divides the work, so that every workgroup is whole. */
static void choose_workgroup(const struct tool_options *options, uint32_t size[3])
{
    uint32_t room = DEFAULT_WORKGROUP_SIZE;
    for (uint32_t axis = 0; axis < 3; room /= size[axis++]) {
        size[axis] = room;
        while (options->global[axis] % size[axis])
            size[axis]--;
    }
}

static void size_workgroup(struct tool_program *program, const struct tool_options *options)
{
    const uint32_t *declared = program->signature->workgroup_size;
    uint32_t *size = program->kernel.workgroup_size;
    if (declared[0] && options->local[0] && memcmp(declared, options->local, sizeof(options->local)) != 0)
        tool_fail_usage("%s declares workgroups of %u,%u,%u; leave out --local", program->entry->name, declared[0],
                        declared[1], declared[2]);
    if (declared[0] || options->local[0])
        memcpy(size, declared[0] ? declared : options->local, sizeof(options->local));
    else
        choose_workgroup(options, size);
    program->kernel.dimensions = MAX(options->dimensions, 1);
}

struct tool_program *tool_prepare(const struct tool_module *module, const struct spirv_entry *entry,
                                  const struct tool_options *options)
{
    if (!entry->is_supported)
        tool_fail("%s: the execution model %s of \"%s\" is not supported; choose another with --entry", module->path,
                  entry->model, entry->name);
    struct spirv_specialization *constants = tool_alloc(options->constants.count * sizeof(*constants));
    for (uint32_t i = 0; i < options->constants.count; i++)
        constants[i] = tool_parse_constant(module, options->constants.at[i]);

    struct tool_program *program = tool_alloc(sizeof(*program));
    program->module = module;
    program->entry = entry;
    program->request = (struct spirv_request){
        .words = (const uint32_t *)module->bytes.data,
        .size_bytes = module->bytes.size,
        .stage = entry->stage,
        .entry_point = entry->name,
        .specializations = constants,
        .specialization_count = options->constants.count,
        .dialect = entry->is_kernel ? &opencl_dialect : NULL,
        .dialect_options = &program->kernel,
    };
    struct spirv_error error;
    program->signature = spirv_find_signature(tool_arena(), &program->request, &error);
    if (!program->signature)
        refuse(program, &error);
    if (!entry->is_kernel)
        lay_out_sets(program);
    size_workgroup(program, options);
    return program;
}

struct shader *tool_translate(const struct tool_program *program)
{
    struct spirv_error error;
    struct shader *shader = spirv_to_shader(tool_arena(), &program->request, &error);
    if (!shader)
        refuse(program, &error);
    return shader;
}

const char *tool_parameter_name(const struct tool_program *program, uint32_t index)
{
    const char *name = program->signature->parameters[index].name;
    return *name ? tool_format("argument %u (%s)", index, name) : tool_format("argument %u", index);
}

const char *tool_field_type(struct spirv_field field)
{
    return tool_format("%s%u",
                       field.kind == SPIRV_FLOATING ? "float"
                       : field.kind == SPIRV_SIGNED ? "int"
                                                    : "uint",
                       8U * field.bytes);
}

/* With runs of one type counted, as in "{float32 x 3, int8}". */
static const char *record_type(const struct spirv_record *record)
{
    enum { MOST_RUNS = 8 };
    const char *text = "";
    uint32_t runs = 0;
    for (uint32_t first = 0, end; first < record->field_count; first = end, runs++) {
        const struct spirv_field field = record->fields[first];
        if (runs == MOST_RUNS)
            return tool_format("{%s, ...}", text);
        for (end = first + 1; end < record->field_count; end++) {
            if (record->fields[end].kind != field.kind || record->fields[end].bytes != field.bytes)
                break;
        }
        text = tool_format("%s%s%s%s", text, runs ? ", " : "", tool_field_type(field),
                           end - first > 1 ? tool_format(" x %u", end - first) : "");
    }
    return runs == 1 ? text : tool_format("{%s}", text);
}

const char *tool_parameter_type(const struct spirv_parameter *parameter)
{
    const char *head = record_type(&parameter->head), *element = record_type(&parameter->element);
    switch (parameter->kind) {
    case SPIRV_PARAMETER_VALUE: return head;
    case SPIRV_PARAMETER_LOCAL_MEMORY: return tool_format("local memory of %s", element);
    case SPIRV_PARAMETER_OPAQUE:
        return parameter->binding.kind == LOWER_BINDING_SAMPLER  ? "sampler"
               : parameter->binding.kind == LOWER_BINDING_BUFFER ? "acceleration structure"
                                                                 : "image";
    default:
        if (!parameter->element.field_count)
            return tool_format("buffer with %s", head);
        return parameter->head.field_count ? tool_format("buffer with %s, then any number of %s", head, element)
                                           : tool_format("buffer of %s", element);
    }
}

static void describe(const struct tool_program *program)
{
    const struct spirv_signature *signature = program->signature;
    const uint32_t *size = signature->workgroup_size;
    printf("%s: %s", program->entry->name, program->entry->model);
    if (size[0])
        printf(", workgroups of %u,%u,%u", size[0], size[1], size[2]);
    putchar('\n');

    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const struct spirv_parameter *parameter = &signature->parameters[i];
        printf("  %s: %s", tool_parameter_name(program, i), tool_parameter_type(parameter));
        if (!program->entry->is_kernel && parameter->kind == SPIRV_PARAMETER_VALUE)
            printf("; push constant at byte %u", parameter->offset_bytes);
        else if (!program->entry->is_kernel)
            printf("; set %u, binding %u%s", parameter->binding.set, parameter->binding.binding,
                   parameter->binding.count == 1 ? "" : "; an array");
        putchar('\n');
    }
}

void tool_check(const struct tool_options *options)
{
    const struct tool_module *module = tool_open_module(options->path);
    const struct spirv_entry *only = options->entry ? tool_choose_entry(module, options->entry) : NULL;
    for (const struct spirv_entry *entry = module->entries; entry < module->entries + module->entry_count; entry++) {
        if (only && entry != only)
            continue;
        const struct tool_program *program = tool_prepare(module, entry, options);
        tool_translate(program);
        describe(program);
    }
    printf("%s is accepted\n", module->path);
}
