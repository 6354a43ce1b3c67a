/* Shares the workgroups of a dispatch out to the pool.
 *
 * Workgroups start in ascending order, and one that has started runs to its end on its thread, so a workgroup may wait
 * for the results of an earlier one. */
#include "abi/dispatch.h"
#include "compiler/lower/stage/compute.h"
#include "exec/internal.h"

enum {
    /* Enough items that uneven workgroups even out, and that a better tier is soon picked up. */
    ITEMS_PER_SEAT = 32,
    MAX_ITEM_SUBGROUPS = 512,
    /* Without a loop, fewer subgroups than this take less time than waking a thread. */
    MIN_ITEM_SUBGROUPS = 64,
};

struct job {
    struct exec_queue *queue;
    struct program_routine *routine;
    uint32_t base[3], count[3];
    uint64_t workgroup_count, workgroups_per_item;
};

static void run_item(void *context, uint32_t item, uint32_t seat)
{
    const struct job *job = context;
    struct abi_dispatch arguments = {.resources = &job->queue->resources[SHADER_BIND_COMPUTE]};
    memcpy(arguments.count, job->count, sizeof(arguments.count));

    uint64_t next = item * job->workgroups_per_item;
    const uint64_t end = MIN(next + job->workgroups_per_item, job->workgroup_count);
    while (next < end && !program_failure(job->queue->programs)) {
        const uint64_t row = next / job->count[0];
        const uint32_t x = (uint32_t)(next % job->count[0]);
        const uint32_t length = (uint32_t)MIN(end - next, job->count[0] - x);
        arguments.first[0] = job->base[0] + x;
        arguments.first[1] = job->base[1] + (uint32_t)(row % job->count[1]);
        arguments.first[2] = job->base[2] + (uint32_t)(row / job->count[1]);
        arguments.end_x = arguments.first[0] + length;
        program_run(job->routine, job->queue->workers[seat], &arguments);
        next += length;
    }
}

static uint64_t workgroups_per_item(const struct job *job, const struct shader_info *info, uint32_t subgroups)
{
    const uint64_t even_share = job->workgroup_count / ITEMS_PER_SEAT / util_pool_seats(job->queue->pool);
    const uint64_t fewest = info->has_unbounded_loop ? 1 : DIV_ROUND_UP(MIN_ITEM_SUBGROUPS, subgroups);
    const uint64_t most = DIV_ROUND_UP(MAX_ITEM_SUBGROUPS, subgroups);
    return MAX(CLAMP(even_share, fewest, most), job->workgroup_count / UINT32_MAX + 1);
}

void exec_do_dispatch(struct exec_queue *queue, const struct exec_cmd_dispatch *command)
{
    struct program_shader *shader = queue->shaders[SHADER_COMPUTE];
    if (queue->skipping || !shader)
        return;
    struct job job = {.queue = queue};
    memcpy(job.base, command->base, sizeof(job.base));
    memcpy(job.count, command->indirect_count ? command->indirect_count : command->count, sizeof(job.count));
    job.workgroup_count = (uint64_t)job.count[0] * job.count[1] * job.count[2];
    if (!job.workgroup_count)
        return;

    exec_note_stages(queue, SHADER_BIND_COMPUTE);
    job.routine =
        program_routine(queue->programs, &lower_compute_recipe, NULL, shader, &queue->resources[SHADER_BIND_COMPUTE]);
    if (!job.routine)
        return;
    const struct shader_info *info = program_shader_info(shader);
    const uint32_t invocations = info->workgroup.size[0] * info->workgroup.size[1] * info->workgroup.size[2];
    const uint32_t subgroups = DIV_ROUND_UP(invocations, ABI_LANES);
    job.workgroups_per_item = workgroups_per_item(&job, info, subgroups);

    program_expect(job.routine, job.workgroup_count * subgroups);
    util_pool_run(queue->pool, (uint32_t)DIV_ROUND_UP(job.workgroup_count, job.workgroups_per_item), run_item, &job);
    exec_count_compute_invocations(queue, job.workgroup_count * invocations);
}
