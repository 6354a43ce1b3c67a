/* Task and mesh shaders as a source of primitives.
 *
 * Tasks run when their draw is added, some hundreds at a time, and leave their payloads and counts. The meshes of all
 * of those are then one sequence of units, so the cores share them however unevenly they were launched. A batch is a
 * few meshes, one after another. A primitive with outputs of its own gets a copy of its provoking vertex to carry them.
 */
#include "check/reports.h"
#include "compiler/lower/stage/mesh.h"
#include "draw/stages.h"

#include <string.h>

enum {
    TASKS_AT_ONCE = 256, /* Their payloads take 4 MiB at most, and their meshes can be counted in 32 bits. */
    TASKS_PER_ITEM = 16,
    OUTPUTS_PER_BATCH = 1024,
};

uint32_t draw_mesh_groups(struct program_context *programs, const uint32_t count[3])
{
    if (!count[0] || !count[1] || !count[2])
        return 0;
    if ((count[0] | count[1] | count[2]) <= ABI_MAX_MESH_GROUPS_ON_AXIS &&
        (uint64_t)count[0] * count[1] * count[2] <= ABI_MAX_MESH_GROUPS)
        return count[0] * count[1] * count[2];
    check_report_command(
        program_reports(programs),
        "%ux%ux%u task or mesh workgroups pass the limit of %u along an axis or of %u in all, and are left out",
        count[0], count[1], count[2], ABI_MAX_MESH_GROUPS_ON_AXIS, ABI_MAX_MESH_GROUPS);
    return 0;
}

static struct abi_mesh_stage arguments_for(const struct draw_item *item, const uint32_t count[3], uint32_t group)
{
    return (struct abi_mesh_stage){
        .stage = {item->pipeline->resources, item->view_index},
        .id = {group % count[0], group / count[0] % count[1], group / count[0] / count[1]},
        .count = {count[0], count[1], count[2]},
        .draw_index = item->draw_index,
    };
}

static uint64_t invocations_of(const struct shader_info *info, uint32_t group_count)
{
    return (uint64_t)group_count * info->workgroup.size[0] * info->workgroup.size[1] * info->workgroup.size[2];
}

/* Meshes. */

struct batch {
    struct draw_primitives primitives;
    uint32_t *vertices;
    uint32_t vertex_count;

    uint32_t *rows, row_words;
    uint32_t own_count; /* The slots that primitives have. */
    uint8_t own_words[SHADER_VERTEX_SLOTS];
};

static uint16_t add_own_vertex(struct batch *batch, uint32_t primitive, uint32_t provoking)
{
    const size_t stride_words = batch->primitives.stride_words;
    uint32_t *vertex = batch->vertices + batch->vertex_count * stride_words;
    memcpy(vertex, batch->vertices + provoking * stride_words, stride_words * sizeof(*vertex));
    for (uint32_t i = 0; i < batch->own_count; i++)
        vertex[batch->own_words[i]] = batch->rows[(ABI_MESH_SLOT_ROWS + i) * batch->row_words + primitive];
    return (uint16_t)batch->vertex_count++;
}

/* Returns how many were left out for naming a vertex that the mesh lacks. */
static ALWAYS_INLINE uint32_t add_primitives(struct batch *batch, const uint32_t counts[2], uint32_t corner_count,
                                             bool provoking_last)
{
    struct draw_primitives *out = &batch->primitives;
    const uint32_t first_vertex = batch->vertex_count, provoking = provoking_last ? corner_count - 1 : 0;
    const uint32_t *rows = batch->rows, row_words = batch->row_words;
    uint32_t stray_count = 0, count = out->count;
    batch->vertex_count += counts[0];
    for (uint32_t primitive = 0; primitive < counts[1]; primitive++) {
        if (rows[ABI_MESH_CULLED_ROW * row_words + primitive])
            continue;
        uint16_t *corners = out->corners + (size_t)count * corner_count;
        bool stray = false;
#pragma GCC unroll 3
        for (uint32_t corner = 0; corner < corner_count; corner++) {
            const uint32_t index = rows[(ABI_MESH_INDEX_ROWS + corner) * row_words + primitive];
            stray |= index >= counts[0];
            corners[corner] = (uint16_t)(first_vertex + index);
        }
        if (UNLIKELY(stray)) {
            stray_count++;
            continue;
        }
        if (batch->own_count)
            corners[provoking] = add_own_vertex(batch, primitive, corners[provoking]);
        out->ids[count++] = primitive;
    }
    out->count = count;
    return stray_count;
}

static void run_mesh(struct draw_seat *seat, struct batch *batch, const struct draw_launch *launch, uint32_t unit)
{
    const struct draw_pipeline *pipeline = seat->item->pipeline;
    const struct draw_linkage *linkage = pipeline->linkage;
    const struct shader_info *info = linkage->last_stage;
    uint32_t counts[3] = {0};
    struct abi_mesh_stage arguments = arguments_for(seat->item, launch->count, unit - launch->first_unit);
    arguments.payload = launch->payload;
    arguments.counts = counts;
    arguments.primitive_rows =
        memset(batch->rows, 0, sizeof(uint32_t) * (ABI_MESH_SLOT_ROWS + batch->own_count) * batch->row_words);
    arguments.vertices = batch->vertices + (size_t)batch->vertex_count * batch->primitives.stride_words;
    program_run(pipeline->mesh, seat->worker, &arguments);

    struct program_context *programs = seat->item->meshes.programs;
    if (counts[0] > info->mesh.max_vertices || counts[1] > info->mesh.max_primitives) {
        check_report_command(program_reports(programs),
                             "a mesh of %u vertices and %u primitives is left out: its shader declares %u and %u",
                             counts[0], counts[1], info->mesh.max_vertices, info->mesh.max_primitives);
        return;
    }
    if (program_failure(programs))
        return; /* A cancelled shader leaves its vertices unwritten. */
    const uint32_t stray_count =
        linkage->kind == ABI_TRIANGLES
            ? add_primitives(batch, counts, ABI_TRIANGLES, linkage->provoking_last)
            : add_primitives(batch, counts, MIN(linkage->kind, ABI_LINES), linkage->provoking_last);
    if (stray_count)
        check_report_command(program_reports(programs),
                             "%u primitives of a mesh are left out: they have an index past its %u vertices",
                             stray_count, counts[0]);
}

static const struct draw_launch *launch_of(const struct draw_item *item, uint32_t unit)
{
    const struct draw_launch *launch = item->meshes.launches;
    for (uint32_t count = item->meshes.launch_count; count > 1; count -= count / 2) {
        if (launch[count / 2].first_unit <= unit)
            launch += count / 2;
    }
    return launch;
}

static bool run_meshes(struct draw_seat *seat, struct draw_range range)
{
    const struct draw_linkage *linkage = seat->item->pipeline->linkage;
    const struct shader_info *info = linkage->last_stage;
    struct batch batch = {
        .primitives = {.stride_words = abi_vertex_stride_words(&linkage->layout), .corner_count = linkage->kind},
        .row_words = lower_mesh_row_words(info->mesh.max_primitives),
    };
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        if (info->mesh.per_primitive[slot] && abi_vertex_has(&linkage->layout, slot))
            batch.own_words[batch.own_count++] = (uint8_t)abi_vertex_word(&linkage->layout, slot);
    }

    /* A mesh stores whole rows of vertices, and the next one overwrites the padding. */
    const uint32_t most_primitives = range.count * batch.row_words;
    const uint32_t most_vertices =
        range.count * info->mesh.max_vertices + ABI_LANES + (batch.own_count ? most_primitives : 0);
    batch.primitives.vertices = batch.vertices =
        draw_take_vertices(seat, true, most_vertices, batch.primitives.stride_words);
    batch.primitives.corners = DRAW_TAKE(&seat->scratch, uint16_t, (size_t)most_primitives * linkage->kind);
    batch.primitives.ids = DRAW_TAKE(&seat->scratch, uint32_t, most_primitives);
    batch.rows = DRAW_TAKE(&seat->scratch, uint32_t, (size_t)(ABI_MESH_SLOT_ROWS + batch.own_count) * batch.row_words);
    if (!batch.vertices || !batch.primitives.corners || !batch.primitives.ids || !batch.rows)
        return false;

    for (uint32_t unit = range.first; unit < range.first + range.count; unit++)
        run_mesh(seat, &batch, launch_of(seat->item, unit), unit);
    draw_count(seat, DRAW_MESH_INVOCATIONS, invocations_of(info, range.count));
    draw_count(seat, DRAW_MESH_PRIMITIVES, batch.primitives.count);
    return !batch.primitives.count || draw_output(seat, &batch.primitives, 0);
}

/* Tasks. */

struct tasks {
    const struct draw_item *item;
    const struct draw_seat *seats;
    const uint32_t *grid;
    uint32_t first, count;
    struct draw_launch *launches;
};

static void run_tasks(void *context, uint32_t item, uint32_t seat)
{
    const struct tasks *tasks = context;
    for (uint32_t i = item * TASKS_PER_ITEM; i < MIN((item + 1) * TASKS_PER_ITEM, tasks->count); i++) {
        struct abi_mesh_stage arguments = arguments_for(tasks->item, tasks->grid, tasks->first + i);
        arguments.payload = tasks->launches[i].payload;
        arguments.counts = tasks->launches[i].count;
        program_run(tasks->item->pipeline->task, tasks->seats[seat].worker, &arguments);
    }
}

uint32_t draw_start_meshes(struct draw_item *item, const struct draw_linker *linker, struct util_pool *pool,
                           const struct draw_seat *seats, const uint32_t count[3], uint32_t first)
{
    const struct draw_pipeline *pipeline = item->pipeline;
    const struct shader_info *task = pipeline->linkage->infos[SHADER_TASK], *mesh = pipeline->linkage->last_stage;
    const uint32_t group_count = count[0] * count[1] * count[2];
    const uint32_t launch_count = task ? MIN(group_count - first, TASKS_AT_ONCE) : 1;
    const size_t payload_words =
        util_align(MAX(task ? task->workgroup.payload_bytes : 0, mesh->workgroup.payload_bytes) + 1, 64) / 8;
    struct draw_launch *launches = UTIL_NEW(linker->arena, struct draw_launch, launch_count);
    uint64_t *payloads = UTIL_NEW(linker->arena, uint64_t, launch_count *payload_words);
    if (!launches || !payloads)
        return 0;
    for (uint32_t i = 0; i < launch_count; i++)
        launches[i].payload = payloads + i * payload_words;

    if (task) {
        util_pool_run(pool, DIV_ROUND_UP(launch_count, TASKS_PER_ITEM), run_tasks,
                      &(struct tasks){item, seats, count, first, launch_count, launches});
        if (pipeline->counters)
            pipeline->counters->geometry[DRAW_TASK_INVOCATIONS] += invocations_of(task, launch_count);
    } else {
        memcpy(launches->count, count, sizeof(launches->count));
    }

    uint32_t unit_count = 0;
    for (uint32_t i = 0; i < launch_count; i++) {
        launches[i].first_unit = unit_count;
        unit_count += draw_mesh_groups(linker->programs, launches[i].count);
    }
    const uint32_t outputs = MAX(MAX(mesh->mesh.max_vertices, mesh->mesh.max_primitives), (uint32_t)ABI_LANES);
    item->source = (struct draw_source){run_meshes, unit_count, MAX(OUTPUTS_PER_BATCH / outputs, 1), 1, 1};
    item->meshes.programs = linker->programs;
    item->meshes.launches = launches;
    item->meshes.launch_count = launch_count;
    return task ? launch_count : group_count;
}
