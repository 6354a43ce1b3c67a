/* The `run` command: one dispatch, through the same executor as a Vulkan queue's. */
#include "exec/exec.h"
#include "opencl/arguments.h"
#include "program/program.h"
#include "tool.h"
#include <stdlib.h>

enum { PRINT_BYTES = 64 << 20 };

struct run {
    struct tool_program *program;
    struct tool_value *values; /* By parameter. */
    uint32_t groups[3];
    struct abi_resources resources;
    struct tool_bytes variables, prints;
};

/* Where a result goes: to a file, or without a path, to stdout. */
struct output {
    uint32_t index;
    const char *path;
};

static uint32_t find_buffer(const struct tool_program *program, const char *name)
{
    const struct spirv_signature *signature = program->signature;
    uint64_t index = 0;
    if (!tool_parse_count(name, UINT32_MAX, &index)) {
        for (index = 0; index < signature->parameter_count && strcmp(signature->parameters[index].name, name) != 0;)
            index++;
    }
    if (!*name || index >= signature->parameter_count || signature->parameters[index].kind != SPIRV_PARAMETER_BUFFER)
        tool_fail_usage("%s has no buffer \"%s\"; `scoria-shader check` lists the numbers and names",
                        program->entry->name, name);
    return (uint32_t)index;
}

static struct output *parse_outputs(const struct tool_program *program, const struct tool_options *options)
{
    struct output *outputs = tool_alloc((options->prints.count + options->outputs.count) * sizeof(*outputs));
    for (uint32_t i = 0; i < options->prints.count; i++)
        outputs[i].index = find_buffer(program, options->prints.at[i]);
    for (uint32_t i = 0; i < options->outputs.count; i++) {
        char *path = tool_format("%s", options->outputs.at[i]);
        const char *name = strsep(&path, "=");
        if (!path || !*path)
            tool_fail_usage("--out %s lacks a buffer or a path; write it as --out 0=result.npy",
                            options->outputs.at[i]);
        outputs[options->prints.count + i] = (struct output){find_buffer(program, name), path};
    }
    return outputs;
}

static void parse_arguments(struct run *run, const struct tool_words *words)
{
    const struct tool_program *program = run->program;
    const struct spirv_signature *signature = program->signature;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const struct spirv_parameter *parameter = &signature->parameters[i];
        if (parameter->kind == SPIRV_PARAMETER_OPAQUE ||
            (i < program->request.binding_count && parameter->binding.count != 1))
            tool_fail("%s is an image, a sampler, a structure or an array of descriptors; run takes single buffers, so "
                      "use Vulkan",
                      tool_parameter_name(program, i));
    }
    if (words->count > signature->parameter_count)
        tool_fail_usage("%s takes %u arguments; leave out %s", program->entry->name, signature->parameter_count,
                        words->at[signature->parameter_count]);
    if (words->count < signature->parameter_count)
        tool_fail_usage("%s is missing; add a value for it (%s)", tool_parameter_name(program, words->count),
                        tool_parameter_type(&signature->parameters[words->count]));

    run->values = tool_alloc(words->count * sizeof(*run->values));
    for (uint32_t i = 0; i < words->count; i++)
        run->values[i] = tool_parse_value(program, i, words->at[i]);
}

static void count_groups(struct run *run, const struct tool_options *options)
{
    const uint32_t *size = run->program->kernel.workgroup_size;
    if (!options->global[0] == !options->groups[0])
        tool_fail_usage("the amount of work is not clear; give either --global N or --groups N");
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (options->global[axis] % size[axis])
            tool_fail_usage("--global %u is not a whole number of workgroups of %u; round it up to %u",
                            options->global[axis], size[axis],
                            DIV_ROUND_UP(options->global[axis], size[axis]) * size[axis]);
        run->groups[axis] = options->global[0] ? options->global[axis] / size[axis] : options->groups[axis];
        if ((uint64_t)run->groups[axis] * size[axis] > UINT32_MAX)
            tool_fail_usage("--groups %u is more than 2^32 invocations along one axis; use fewer", run->groups[axis]);
    }
}

static struct abi_range range_of(struct tool_bytes bytes)
{
    return (struct abi_range){(uintptr_t)bytes.data, (uint32_t)bytes.size};
}

static void bind_kernel(struct run *run)
{
    const struct spirv_signature *signature = run->program->signature;
    const size_t table_bytes = (OPENCL_RANGE_FIRST_ARGUMENT + signature->parameter_count) * sizeof(struct abi_range);
    struct abi_range *table = tool_alloc(table_bytes);
    uint32_t *local_bytes = tool_alloc(signature->parameter_count * sizeof(*local_bytes));
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i].kind == SPIRV_PARAMETER_LOCAL_MEMORY)
            local_bytes[i] = (uint32_t)run->values[i].bytes.size;
        else
            table[OPENCL_RANGE_FIRST_ARGUMENT + i] = range_of(run->values[i].bytes);
    }
    run->program->kernel.local_bytes = local_bytes;
    run->program->kernel.argument_count = signature->parameter_count;

    run->variables = (struct tool_bytes){tool_alloc(signature->variables_size_bytes), signature->variables_size_bytes};
    memcpy(run->variables.data, signature->variable_bytes, run->variables.size);
    /* Not from the arena, which would touch every page. */
    run->prints = (struct tool_bytes){calloc(1, PRINT_BYTES), PRINT_BYTES};
    if (!run->prints.data)
        longjmp(*tool_arena()->on_failure, 1);
    table[OPENCL_RANGE_VARIABLES] = range_of(run->variables);
    table[OPENCL_RANGE_PRINTS] = range_of(run->prints);
    run->resources.sets[0] = range_of((struct tool_bytes){(uint8_t *)table, table_bytes});
}

static void bind_shader(struct run *run)
{
    const struct tool_program *program = run->program;
    uint8_t *sets[ABI_MAX_SETS];
    for (uint32_t set = 0; set < ABI_MAX_SETS; set++) {
        sets[set] = tool_alloc(program->set_bytes[set]);
        run->resources.sets[set] = range_of((struct tool_bytes){sets[set], program->set_bytes[set]});
    }
    for (uint32_t i = 0; i < program->signature->parameter_count; i++) {
        const struct spirv_parameter *parameter = &program->signature->parameters[i];
        const struct abi_range range = range_of(run->values[i].bytes);
        if (parameter->kind == SPIRV_PARAMETER_VALUE)
            memcpy(run->resources.push_constants + parameter->offset_bytes, run->values[i].bytes.data,
                   parameter->head.size_bytes);
        else
            memcpy(sets[program->bindings[i].set] + program->bindings[i].offset_bytes, &range, sizeof(range));
    }
}

static void *allocate_commands(void *owner, size_t size_bytes)
{
    return tool_alloc(size_bytes);
}

/* Copies all that a run can change to `saved`, or back from there. */
static void exchange_memory(const struct run *run, uint8_t **saved, bool restores)
{
    const uint32_t count = run->program->signature->parameter_count;
    for (uint32_t i = 0; i <= count; i++) {
        const struct tool_bytes bytes = i < count ? run->values[i].bytes : run->variables;
        if (bytes.data && restores)
            memcpy(bytes.data, saved[i], bytes.size);
        else if (bytes.data)
            saved[i] = util_arena_copy(tool_arena(), bytes.data, bytes.size);
    }
    if (run->prints.data) {
        const size_t asked_bytes = *(const uint32_t *)run->prints.data;
        memset(run->prints.data, 0, MIN(OPENCL_PRINT_UNIT_BYTES + asked_bytes, run->prints.size));
    }
}

/* Returns the shortest time. */
static uint64_t dispatch(const struct run *run, struct program_context *programs, struct exec_queue *queue,
                         const struct exec_stream *stream, uint32_t count)
{
    uint8_t **saved = tool_alloc((run->program->signature->parameter_count + 1) * sizeof(*saved));
    uint64_t shortest_ns = UINT64_MAX;
    for (uint32_t i = 0; i < count && !program_failure(programs); i++) {
        if (count > 1)
            exchange_memory(run, saved, i > 0);
        const uint64_t start_ns = util_time_ns();
        exec_run(queue, stream);
        const uint64_t taken_ns = util_time_ns() - start_ns;
        shortest_ns = MIN(shortest_ns, taken_ns);
    }
    return shortest_ns;
}

static const char *remedy_for(const char *failure)
{
    return strstr(failure, "out-of-range") ? "give a longer buffer or less work, or correct the index"
                                           : "no result was written";
}

static uint64_t execute(const struct run *run, uint32_t count)
{
    struct program_context *programs = program_context_create();
    struct util_pool *pool = programs ? util_pool_create(program_spare_processors(programs)) : NULL;
    struct exec_queue *queue = pool ? exec_queue_create(programs, pool) : NULL;
    if (!queue)
        longjmp(*tool_arena()->on_failure, 1);
    if (!util_options()->check)
        check_hold_reports(program_reports(programs));
    struct program_error error;
    struct program_shader *shader = program_shader_create(programs, &run->program->request, &error);
    if (!shader)
        tool_fail("%s: %s; change the module or its sizes", run->program->module->path, error.message);

    struct exec_stream stream = {allocate_commands};
    EXEC_RECORD(&stream, bind_shaders, 1U << SHADER_COMPUTE, {[SHADER_COMPUTE] = shader}, {run->program->entry->name});
    exec_record_resources(&stream, SHADER_BIND_COMPUTE, 0, &run->resources, sizeof(run->resources));
    EXEC_RECORD(&stream, dispatch, .count = {run->groups[0], run->groups[1], run->groups[2]});
    const uint64_t shortest_ns = dispatch(run, programs, queue, &stream, count);

    if (run->prints.data && !tool_flush_prints(run->program->signature, run->prints))
        fprintf(stderr, "scoria-shader: printf output past %u MiB was dropped; print less\n", PRINT_BYTES >> 20);
    if (program_failure(programs))
        tool_fail("%s; %s", program_failure(programs), remedy_for(program_failure(programs)));
    exec_queue_destroy(queue);
    program_shader_unref(shader);
    util_pool_destroy(pool);
    program_context_destroy(programs);
    return shortest_ns;
}

void tool_run(const struct tool_options *options)
{
    const struct tool_module *module = tool_open_module(options->path);
    const struct spirv_entry *entry = tool_choose_entry(module, options->entry);
    if (entry->stage != SHADER_COMPUTE || !entry->is_supported)
        tool_fail("%s is a %s shader; run takes compute shaders and kernels", entry->name, entry->model);

    struct run run = {tool_prepare(module, entry, options)};
    run.program->request.checks = options->unchecked      ? 0
                                  : util_options()->check ? SPIRV_CHECK_ALL
                                                          : SPIRV_CHECK_ALL & ~SPIRV_CHECK_SHARING;
    run.program->request.has_no_device_addresses = true;
    parse_arguments(&run, &options->arguments);
    count_groups(&run, options);
    const struct output *outputs = parse_outputs(run.program, options);
    if (entry->is_kernel)
        bind_kernel(&run);
    else
        bind_shader(&run);

    const uint64_t shortest_ns = execute(&run, MAX(options->timed_runs, 1));
    free(run.prints.data);
    for (uint32_t i = 0; i < options->prints.count + options->outputs.count; i++) {
        const struct spirv_parameter *parameter = &run.program->signature->parameters[outputs[i].index];
        if (outputs[i].path)
            tool_save_value(parameter, &run.values[outputs[i].index], outputs[i].path);
        else
            tool_print_value(parameter, &run.values[outputs[i].index]);
    }
    if (options->timed_runs)
        printf("%.4f ms\n", (double)shortest_ns * 1e-6);
}
