/* Runs ray pipelines.
 *
 * A launch is cut into stamps, each of which is one call of the ray generation shader. Tracing walks the lanes' rays
 * until each has a candidate or has ended, and then runs the shaders that those need: once for each group, on the lanes
 * whose records name it. Calls nest on the thread's stack, with their variables in the worker's scratch. */
#include "compiler/lower/stage/rays.h"
#include "exec/internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAMPS_PER_ITEM = 16,
    MAX_CALLABLE_DEPTH = 64,

    ATTRIBUTE_ROWS = ABI_MAX_HIT_ATTRIBUTE_BYTES, /* Each byte may be a number of its own. */
};

struct table {
    const char *name;
    uint64_t address, size_bytes, stride_bytes;
};

struct launch {
    struct exec_queue *queue;
    const struct exec_ray_pipeline *pipeline;
    _Atomic(struct program_routine *) *routines; /* By shader; each is looked up on first need. */
    accel_proceed_fn *proceed;
    struct table miss, hit, callable;

    struct abi_ray_call first;
    struct program_routine *generation;
    uint32_t stamp_size[2], stamp_counts[2];
    uint64_t stamp_count;
};

struct call {
    struct abi_ray_call abi;
    const struct launch *launch;
    uint32_t recursion, callable_depth;
    /* For an intersection shader. */
    struct trace *trace;
    const struct exec_ray_group *group;
};

struct trace {
    struct abi_trace *abi;
    /* Of the committed hits on boxes: in rows of words, or for the wide lanes in rows of 64 bits. Zeroed on first need.
     */
    uint32_t attributes[2][ATTRIBUTE_ROWS][ABI_LANES];
    uint32_t wide_lanes;
    bool has_attributes;
};

PRINTF_LIKE(2) static void fail(const struct launch *launch, const char *format, ...)
{
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    program_cancel(launch->queue->programs, reason);
}

/* Records. */

/* Returns the lanes that have a record. */
static uint32_t find_records(struct call *call, const struct table *table, const uint64_t indices[ABI_LANES],
                             uint32_t lanes)
{
    if (!table->address || !table->size_bytes)
        return 0;
    const uint64_t record_bytes =
        MIN(table->stride_bytes ? table->stride_bytes : table->size_bytes, EXEC_MAX_RECORD_BYTES);
    call->abi.record_bytes = (uint32_t)(MAX(record_bytes, EXEC_HANDLE_BYTES) - EXEC_HANDLE_BYTES);
    UTIL_FOR_EACH_BIT(lane, lanes) {
        const uint64_t offset_bytes = indices[lane] * table->stride_bytes;
        if (offset_bytes + EXEC_HANDLE_BYTES > table->size_bytes) {
            fail(call->launch, "shader record %llu is past the end of the %s table", (unsigned long long)indices[lane],
                 table->name);
            return 0;
        }
        call->abi.records[lane] = table->address + offset_bytes + EXEC_HANDLE_BYTES;
    }
    return lanes;
}

static uint64_t id_in(uint64_t record)
{
    uint64_t id;
    memcpy(&id, (const void *)(uintptr_t)(record - EXEC_HANDLE_BYTES), sizeof(id));
    return id;
}

/* Takes the lanes out of `waiting` whose records name the same group as its first. That is NULL for the null handle. */
static uint32_t take_group(const struct call *call, const struct table *table, uint32_t *waiting,
                           const struct exec_ray_group **group)
{
    const uint64_t id = id_in(call->abi.records[__builtin_ctz(*waiting)]);
    uint32_t lanes = 0;
    UTIL_FOR_EACH_BIT(lane, *waiting)
        lanes |= (uint32_t)(id_in(call->abi.records[lane]) == id) << lane;
    *waiting &= ~lanes;

    const struct exec_ray_pipeline *pipeline = call->launch->pipeline;
    *group = pipeline->groups;
    for (uint32_t count = pipeline->group_count; count > 1; count -= count / 2)
        *group += (*group)[count / 2].id <= id ? count / 2 : 0;
    if (!pipeline->group_count || (*group)->id != id) {
        *group = NULL;
        if (id)
            fail(call->launch, "a shader record of the %s table holds no handle of the bound pipeline", table->name);
    }
    return lanes;
}

/* NULL if the group has no such shader, or on failure. */
static struct program_routine *routine_of(const struct launch *launch, const struct exec_ray_group *group,
                                          enum shader_stage stage)
{
    const int32_t index = !group ? EXEC_NO_SHADER
                                 : group->shaders[stage == SHADER_ANY_HIT        ? EXEC_ANY_HIT_SHADER
                                                  : stage == SHADER_INTERSECTION ? EXEC_INTERSECTION_SHADER
                                                                                 : EXEC_MAIN_SHADER];
    if (index == EXEC_NO_SHADER || program_failure(launch->queue->programs))
        return NULL;
    struct program_shader *shader = launch->pipeline->shaders[index];
    if (program_shader_info(shader)->stage != stage) {
        fail(launch, "a shader record holds the handle of a %s shader, where a %s shader is needed",
             shader_stages[program_shader_info(shader)->stage].name, shader_stages[stage].name);
        return NULL;
    }

    _Atomic(struct program_routine *) *known = &launch->routines[index];
    struct program_routine *routine = atomic_load_explicit(known, memory_order_acquire);
    if (!util_order_acquire_if(known, routine)) {
        routine = program_routine(launch->queue->programs, &lower_ray_recipe, NULL, shader, launch->first.resources);
        util_order_release(known);
        atomic_store_explicit(known, routine, memory_order_release);
    }
    return routine;
}

static void run(struct abi_worker *worker, const struct call *call, const struct exec_ray_group *group,
                enum shader_stage stage, uint32_t lanes)
{
    struct program_routine *routine = lanes ? routine_of(call->launch, group, stage) : NULL;
    if (routine)
        program_run_nested(routine, worker, &call->abi, lanes);
}

static void run_records(struct abi_worker *worker, struct call *call, const struct table *table,
                        const uint64_t indices[ABI_LANES], enum shader_stage stage, uint32_t lanes)
{
    for (uint32_t waiting = find_records(call, table, indices, lanes); waiting;) {
        const struct exec_ray_group *group;
        lanes = take_group(call, table, &waiting, &group);
        run(worker, call, group, stage, lanes);
    }
}

/* Hits. */

static uint32_t lanes_with(const uint32_t row[ABI_LANES], uint32_t value, uint32_t lanes)
{
    uint32_t found = 0;
    UTIL_FOR_EACH_BIT(lane, lanes)
        found |= (uint32_t)(row[lane] == value) << lane;
    return found;
}

static void find_hit_records(const struct abi_trace *trace, const struct abi_hits *hits, uint32_t lanes,
                             uint64_t indices[ABI_LANES])
{
    UTIL_FOR_EACH_BIT(lane, lanes) {
        const struct abi_instance *instance = (const struct abi_instance *)(uintptr_t)hits->instance[lane];
        indices[lane] = instance->record_offset + (trace->record_offset[lane] & 15) +
                        (uint64_t)hits->geometry[lane] * (trace->record_stride[lane] & 15);
    }
}

static struct abi_rows barycentrics_of(const struct abi_hits *hits)
{
    return (struct abi_rows){(void *)hits->barycentrics, sizeof(hits->barycentrics)};
}

static void commit(struct abi_rays *rays, size_t lane)
{
    struct abi_hits *to = &rays->committed;
    const struct abi_hits *from = &rays->candidate;
    to->type[lane] = from->type[lane];
    to->t[lane] = from->t[lane];
    to->barycentrics[0][lane] = from->barycentrics[0][lane];
    to->barycentrics[1][lane] = from->barycentrics[1][lane];
    to->kind[lane] = from->kind[lane];
    to->primitive[lane] = from->primitive[lane];
    to->geometry[lane] = from->geometry[lane];
    to->instance[lane] = from->instance[lane];
    to->vertices[lane] = from->vertices[lane];
}

/* Asks the any-hit shader about the candidates that are not opaque, and commits what is left. Returns those lanes. */
static uint32_t judge(struct abi_worker *worker, const struct call *of_candidates, struct abi_rows attributes,
                      uint32_t lanes)
{
    struct abi_rays *rays = &of_candidates->trace->abi->rays;
    uint32_t verdicts[ABI_LANES] = {0};
    struct call call = *of_candidates;
    call.abi.attributes = attributes;
    call.abi.verdicts = verdicts;
    run(worker, &call, call.group, SHADER_ANY_HIT, lanes_with(rays->candidate.is_opaque, false, lanes));

    lanes &= ~lanes_with(verdicts, ABI_IGNORE_HIT, lanes);
    UTIL_FOR_EACH_BIT(lane, lanes) {
        commit(rays, lane);
        if (verdicts[lane] == ABI_END_RAY || rays->flags[lane] & ABI_RAY_ENDS_AT_FIRST_HIT)
            rays->progress[lane] = ABI_RAY_ENDED;
    }
    return lanes;
}

static uint64_t report_hit(struct abi_worker *worker, uint64_t caller, uint64_t frame, uint32_t lanes)
{
    const struct call *call = (const struct call *)(uintptr_t)caller;
    const struct abi_hit_report *report = (const struct abi_hit_report *)(uintptr_t)frame;
    struct abi_rays *rays = &call->trace->abi->rays;
    UTIL_FOR_EACH_BIT(lane, lanes) {
        if (!(report->t[lane] >= rays->t_min[lane] && report->t[lane] <= rays->committed.t[lane]))
            lanes &= ~(1U << lane);
        rays->candidate.t[lane] = report->t[lane];
        rays->candidate.kind[lane] = report->kind[lane];
    }
    const uint32_t accepted = judge(worker, call, report->attributes, lanes);

    if (!call->trace->has_attributes)
        memset(call->trace->attributes, 0, sizeof(call->trace->attributes));
    call->trace->has_attributes = true;
    const size_t part_bytes = report->part_bytes,
                 size_bytes = MIN(report->attributes.size_bytes, sizeof(call->trace->attributes[0]));
    uint8_t *kept = (uint8_t *)call->trace->attributes[part_bytes > sizeof(uint32_t)];
    UTIL_FOR_EACH_BIT(lane, accepted) {
        for (size_t at = lane * part_bytes; at < size_bytes; at += ABI_LANES * part_bytes)
            memcpy(kept + at, (const uint8_t *)report->attributes.memory + at, part_bytes);
    }
    call->trace->wide_lanes = (call->trace->wide_lanes & ~accepted) | (part_bytes > sizeof(uint32_t) ? accepted : 0);
    return accepted | lanes_with(rays->progress, ABI_RAY_ENDED, accepted) << ABI_LANES;
}

static void visit_candidates(struct abi_worker *worker, struct call *call, uint32_t lanes)
{
    const struct abi_trace *trace = call->trace->abi;
    const struct abi_hits *hits = call->abi.hits = &trace->rays.candidate;
    const uint32_t on_boxes = lanes_with(hits->type, ABI_HIT_BOX, lanes);
    uint64_t indices[ABI_LANES] = {0};
    find_hit_records(trace, hits, lanes, indices);
    uint32_t waiting = find_records(call, &call->launch->hit, indices, lanes);
    call->group = NULL;
    if (!waiting)
        judge(worker, call, barycentrics_of(hits), lanes & ~on_boxes);
    while (waiting) {
        lanes = take_group(call, &call->launch->hit, &waiting, &call->group);
        if (lanes & ~on_boxes)
            judge(worker, call, barycentrics_of(hits), lanes & ~on_boxes);
        run(worker, call, call->group, SHADER_INTERSECTION, lanes & on_boxes);
    }
}

static void finish_rays(struct abi_worker *worker, struct call *call, uint32_t lanes)
{
    struct trace *own = call->trace;
    const struct abi_trace *trace = own->abi;
    const struct abi_hits *hits = call->abi.hits = &trace->rays.committed;
    const uint32_t missed = lanes_with(hits->type, ABI_HIT_NONE, lanes);
    uint64_t indices[ABI_LANES] = {0};
    UTIL_FOR_EACH_BIT(lane, missed)
        indices[lane] = trace->miss_index[lane] & UINT16_MAX;
    run_records(worker, call, &call->launch->miss, indices, SHADER_MISS, missed);

    lanes &= ~missed;
    UTIL_FOR_EACH_BIT(lane, lanes)
        lanes &= ~((uint32_t)((trace->rays.flags[lane] & ABI_RAY_SKIPS_CLOSEST_HIT) != 0) << lane);
    find_hit_records(trace, hits, lanes, indices);
    const uint32_t on_boxes = lanes_with(hits->type, ABI_HIT_BOX, lanes);
    call->abi.attributes = barycentrics_of(hits);
    run_records(worker, call, &call->launch->hit, indices, SHADER_CLOSEST_HIT, lanes & ~on_boxes);
    for (uint32_t wide = 0; wide < 2; wide++) {
        const uint32_t alike = on_boxes & (wide ? own->wide_lanes : ~own->wide_lanes);
        call->abi.attributes = (struct abi_rows){own->attributes[wide], sizeof(own->attributes[wide])};
        run_records(worker, call, &call->launch->hit, indices, SHADER_CLOSEST_HIT, alike);
    }
}

static uint64_t trace_rays(struct abi_worker *worker, uint64_t caller, uint64_t frame, uint32_t lanes)
{
    struct call call = *(const struct call *)(uintptr_t)caller;
    const struct launch *launch = call.launch;
    if (call.recursion++ == launch->pipeline->max_recursion) {
        fail(launch, "a ray is traced past the pipeline's maxPipelineRayRecursionDepth of %u",
             launch->pipeline->max_recursion);
        return true;
    }

    struct trace trace;
    trace.abi = (struct abi_trace *)(uintptr_t)frame;
    trace.wide_lanes = 0;
    trace.has_attributes = false;
    call.trace = &trace;
    call.abi.rays = &trace.abi->rays;
    call.abi.payload = trace.abi->payload;
    for (uint32_t waiting = lanes;
         (waiting = launch->proceed(&trace.abi->rays, waiting, launch->pipeline->ray_flags, worker->cancel));)
        visit_candidates(worker, &call, waiting);
    finish_rays(worker, &call, lanes);
    return atomic_load_explicit(worker->cancel, memory_order_relaxed);
}

static uint64_t run_callable(struct abi_worker *worker, uint64_t caller, uint64_t frame, uint32_t lanes)
{
    const struct abi_callable *callable = (const struct abi_callable *)(uintptr_t)frame;
    struct call call = *(const struct call *)(uintptr_t)caller;
    if (call.callable_depth++ == MAX_CALLABLE_DEPTH) {
        fail(call.launch, "callable shaders pass the limit on nesting, %d levels", MAX_CALLABLE_DEPTH);
        return true;
    }
    uint64_t indices[ABI_LANES] = {0};
    UTIL_FOR_EACH_BIT(lane, lanes)
        indices[lane] = callable->index[lane];
    call.abi.payload = callable->data;
    run_records(worker, &call, &call.launch->callable, indices, SHADER_CALLABLE, lanes);
    return atomic_load_explicit(worker->cancel, memory_order_relaxed);
}

void exec_add_ray_services(struct program_worker *worker)
{
    program_set_service(worker, ABI_SERVICE_TRACE, trace_rays);
    program_set_service(worker, ABI_SERVICE_RUN_CALLABLE, run_callable);
    program_set_service(worker, ABI_SERVICE_REPORT_HIT, report_hit);
}

/* Launches. */

static void run_stamps(void *context, uint32_t item, uint32_t seat)
{
    const struct launch *launch = context;
    uint32_t ids[3][ABI_LANES];
    struct call call = {launch->first, launch};
    call.abi.launch_id = (const void *)ids;

    const bool is_square = launch->stamp_size[1] > 1;
    const uint64_t first = (uint64_t)item * STAMPS_PER_ITEM;
    for (uint64_t stamp = first;
         stamp < MIN(first + STAMPS_PER_ITEM, launch->stamp_count) && !program_failure(launch->queue->programs);
         stamp++) {
        const uint64_t row = stamp / launch->stamp_counts[0];
        const uint32_t x = (uint32_t)(stamp % launch->stamp_counts[0]) * launch->stamp_size[0],
                       y = (uint32_t)(row % launch->stamp_counts[1]) * launch->stamp_size[1];
        uint32_t lanes = 0;
        for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
            ids[0][lane] = x + (is_square ? abi_lane_x(lane) : lane);
            ids[1][lane] = y + (is_square ? abi_lane_y(lane) : 0);
            ids[2][lane] = (uint32_t)(row / launch->stamp_counts[1]);
            lanes |= (uint32_t)(ids[0][lane] < call.abi.launch_size[0] && ids[1][lane] < call.abi.launch_size[1])
                     << lane;
        }
        program_run_on(launch->generation, launch->queue->workers[seat], &call.abi, lanes);
    }
}

static void launch_rays(struct launch *launch, const VkTraceRaysIndirectCommand2KHR *given)
{
    const struct table generation = {"ray generation", given->raygenShaderRecordAddress, given->raygenShaderRecordSize};
    struct call call = {launch->first, launch};
    const struct exec_ray_group *group = NULL;
    uint32_t lanes = find_records(&call, &generation, (const uint64_t[ABI_LANES]){0}, ABI_ALL_LANES);
    if (lanes)
        take_group(&call, &generation, &lanes, &group);
    launch->first = call.abi;
    launch->generation = routine_of(launch, group, SHADER_RAY_GENERATION);
    if (!launch->generation)
        return;

    launch->stamp_size[1] = given->height >= FORMAT_STAMP_SIZE ? FORMAT_STAMP_SIZE : 1;
    launch->stamp_size[0] = ABI_LANES / launch->stamp_size[1];
    launch->stamp_counts[0] = DIV_ROUND_UP(given->width, launch->stamp_size[0]);
    launch->stamp_counts[1] = DIV_ROUND_UP(given->height, launch->stamp_size[1]);
    launch->stamp_count = (uint64_t)launch->stamp_counts[0] * launch->stamp_counts[1] * given->depth;
    program_expect(launch->generation, launch->stamp_count);
    util_pool_run(launch->queue->pool, (uint32_t)DIV_ROUND_UP(launch->stamp_count, STAMPS_PER_ITEM), run_stamps,
                  launch);
}

void exec_do_trace_rays(struct exec_queue *queue, const struct exec_cmd_trace_rays *command)
{
    VkTraceRaysIndirectCommand2KHR given = command->launch;
    if (command->indirect_launch)
        memcpy(&given, command->indirect_launch, offsetof(VkTraceRaysIndirectCommand2KHR, depth) + sizeof(given.depth));
    if (command->indirect_size)
        memcpy(&given.width, command->indirect_size, sizeof(*command->indirect_size));
    if (!queue->rays || !given.width || !given.height || !given.depth)
        return;

    struct launch launch = {
        .queue = queue,
        .pipeline = queue->rays,
        .routines = calloc(queue->rays->shader_count + 1, sizeof(*launch.routines)),
        .proceed = UTIL_ISA_PICK(accel_proceed),
        .miss = {"miss", given.missShaderBindingTableAddress, given.missShaderBindingTableSize,
                 given.missShaderBindingTableStride},
        .hit = {"hit", given.hitShaderBindingTableAddress, given.hitShaderBindingTableSize,
                given.hitShaderBindingTableStride},
        .callable = {"callable", given.callableShaderBindingTableAddress, given.callableShaderBindingTableSize,
                     given.callableShaderBindingTableStride},
        .first = {&queue->resources[SHADER_BIND_RAYS], .launch_size = {given.width, given.height, given.depth}},
    };
    exec_note_stages(queue, SHADER_BIND_RAYS);
    if ((double)given.width * given.height * given.depth > EXEC_MAX_LAUNCH_RAYS)
        fail(&launch, "a launch of %ux%ux%u passes maxRayDispatchInvocationCount", given.width, given.height,
             given.depth);
    else if (!launch.routines)
        fail(&launch, "no memory for a launch of rays");
    else
        launch_rays(&launch, &given);
    free((void *)launch.routines);
}
