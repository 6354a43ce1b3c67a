/* A running estimate of a stream's cost, which says whether it is worth handing to another thread.
 *
 * A unit is about a nanosecond. Waking a thread and being woken by it take some tens of microseconds. What may wait, or
 * take a time that is not known when it is recorded, costs too much by itself. So does a very long shader, whose stack
 * frame the submitter's thread may have no room for. */
#include "exec/exec.h"
#include "exec/stream.h"

enum { BRIEF_COST = 200000, INVOCATION_COST = 16, TEXEL_COST = 2, BYTES_PER_COST = 8 };

static uint32_t product(uint64_t x, uint64_t y)
{
    return (uint32_t)MIN(MIN(x, BRIEF_COST) * MIN(y, BRIEF_COST), BRIEF_COST);
}

static uint32_t invocation_cost(const struct program_shader *shader)
{
    if (!shader)
        return 0;
    const struct shader_info *info = program_shader_info(shader);
    return info->has_unbounded_loop || info->length == SHADER_VERY_LONG ? BRIEF_COST : INVOCATION_COST;
}

static void note_shaders(struct exec_cost *cost, const struct exec_cmd_bind_shaders *bind)
{
    struct program_shader *const *shaders = bind->shaders;
    if (bind->bind_point == EXEC_GRAPHICS) {
        const bool amplifies = shaders[SHADER_TESS_CONTROL] || shaders[SHADER_GEOMETRY];
        cost->vertex = amplifies ? BRIEF_COST : invocation_cost(shaders[SHADER_VERTEX]);
        cost->fragment = MAX(invocation_cost(shaders[SHADER_FRAGMENT]), TEXEL_COST);
    } else if (shaders[SHADER_COMPUTE]) {
        const uint32_t *size = program_shader_info(shaders[SHADER_COMPUTE])->workgroup.size;
        cost->workgroup = product(invocation_cost(shaders[SHADER_COMPUTE]), (uint64_t)size[0] * size[1] * size[2]);
    }
}

static uint32_t pass_samples(const struct raster_pass *pass)
{
    uint32_t samples = 1;
    for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++)
        samples = MAX(samples, pass->attachments[i].surface.samples);
    const uint32_t layers = pass->view_mask ? (uint32_t)__builtin_popcount(pass->view_mask) : pass->layer_count;
    return product(product(pass->area.extent.width, pass->area.extent.height), (uint64_t)layers * samples);
}

/* Any three vertices may cover the whole pass. A secondary stream does not know its pass. */
static uint32_t draw_cost(const struct exec_cost *cost, const struct exec_cmd_draw *draw)
{
    if (!cost->pass_samples)
        return BRIEF_COST;
    const uint32_t vertices = product(draw->count, draw->instance_count);
    return product(vertices, cost->vertex) +
           product(DIV_ROUND_UP(vertices, 3), product(cost->pass_samples, cost->fragment));
}

static uint32_t dispatch_cost(const struct exec_cost *cost, const struct exec_cmd_dispatch *dispatch)
{
    if (dispatch->indirect_count)
        return BRIEF_COST;
    return product(product(dispatch->count[0], dispatch->count[1]), product(dispatch->count[2], cost->workgroup));
}

static uint32_t region_cost(VkExtent3D extent, VkImageSubresourceLayers layers)
{
    return product(product(extent.width, extent.height), product(product(extent.depth, layers.layerCount), TEXEL_COST));
}

static uint64_t transfer_cost(const struct exec_transfer *transfer)
{
    switch (transfer->kind) {
    case EXEC_TRANSFER_COPY_MEMORY: return transfer->memory_copy.size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_FILL_MEMORY: return transfer->memory_fill.size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_MEMORY_TO_IMAGE:
    case EXEC_TRANSFER_IMAGE_TO_MEMORY:
        return region_cost(transfer->memory_image_copy.extent, transfer->memory_image_copy.subresource);
    case EXEC_TRANSFER_COPY_IMAGE:
    case EXEC_TRANSFER_RESOLVE_IMAGE:
        return (uint64_t)transfer->image_copy.source->planes[0].samples *
               region_cost(transfer->image_copy.region.extent, transfer->image_copy.region.srcSubresource);
    case EXEC_TRANSFER_CLEAR_IMAGE: return transfer->image_clear.image->size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_BLIT_IMAGE: return transfer->image_blit.target->size_bytes * TEXEL_COST;
    }
    return BRIEF_COST;
}

static uint64_t work_cost(const struct exec_cost *cost, enum exec_op op, const void *command)
{
    switch (op) {
    case EXEC_OP_begin_pass:
    case EXEC_OP_clear_attachment: return product(cost->pass_samples ? cost->pass_samples : BRIEF_COST, TEXEL_COST);
    case EXEC_OP_draw: return draw_cost(cost, command);
    case EXEC_OP_dispatch: return dispatch_cost(cost, command);
    case EXEC_OP_transfer: return transfer_cost(&((const struct exec_cmd_transfer *)command)->transfer);
    case EXEC_OP_execute: return ((const struct exec_cmd_execute *)command)->secondary->cost.total;
    case EXEC_OP_draw_indirect:
    case EXEC_OP_draw_byte_count:
    case EXEC_OP_copy_queries:
    case EXEC_OP_wait_event: return BRIEF_COST;
    default: return 0;
    }
}

void exec_add_cost(struct exec_cost *cost, enum exec_op op, const void *command)
{
    enum { COMMAND_COST = 20 };
    if (cost->total >= BRIEF_COST)
        return;
    if (op == EXEC_OP_bind_shaders)
        note_shaders(cost, command);
    if (op == EXEC_OP_begin_pass)
        cost->pass_samples = pass_samples(&((const struct exec_cmd_begin_pass *)command)->pass);
    cost->total += COMMAND_COST + work_cost(cost, op, command);
}

bool exec_stream_is_brief(const struct exec_stream *stream)
{
    return stream->cost.total < BRIEF_COST;
}
