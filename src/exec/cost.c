/* A running estimate of a stream's cost, which says whether it is worth handing to another thread.
 *
 * A unit is about a nanosecond. Waking a thread and being woken by it take some tens of microseconds. What may wait, or
 * take a time that is not known when it is recorded, costs too much by itself. So does a very long shader, whose stack
 * frame the submitter's thread may have no room for. */
#include "exec/exec.h"
#include "exec/stream.h"

enum { BRIEF_COST = 200000, COMMAND_COST = 20, INVOCATION_COST = 16, TEXEL_COST = 2, BYTES_PER_COST = 8 };
enum { UNKNOWN = BRIEF_COST };

static uint32_t product(uint64_t x, uint64_t y)
{
    return (uint32_t)MIN(MIN(x, BRIEF_COST) * MIN(y, BRIEF_COST), BRIEF_COST);
}

static uint32_t stage_cost(enum shader_stage stage, const struct program_shader *shader)
{
    if (!shader)
        return 0;
    const struct shader_info *info = program_shader_info(shader);
    if (info->has_unbounded_loop || info->length == SHADER_VERY_LONG || shader_stage_has(stage, SHADER_AMPLIFIES))
        return UNKNOWN;
    const uint32_t *size = info->workgroup.size;
    return shader_stage_has(stage, SHADER_HAS_WORKGROUP)
               ? product(INVOCATION_COST, (uint64_t)size[0] * size[1] * size[2])
               : INVOCATION_COST;
}

static uint32_t note_shaders(struct exec_cost *cost, const struct exec_cmd_bind_shaders *bind)
{
    UTIL_FOR_EACH_BIT(stage, bind->stage_mask)
        cost->stages[stage] = stage_cost((enum shader_stage)stage, bind->shaders[stage]);
    return 0;
}

static uint32_t pass_samples(const struct raster_pass *pass)
{
    uint32_t samples = 1;
    for (uint32_t i = 0; i < ABI_ATTACHMENT_COUNT; i++)
        samples = MAX(samples, pass->attachments[i].surface.samples);
    const uint32_t layers = pass->view_mask ? (uint32_t)__builtin_popcount(pass->view_mask) : pass->layer_count;
    return product(product(pass->area.extent.width, pass->area.extent.height), (uint64_t)layers * samples);
}

/* A secondary stream does not know its pass. */
static uint32_t clear_cost(const struct exec_cost *cost)
{
    return cost->pass_samples ? product(cost->pass_samples, TEXEL_COST) : UNKNOWN;
}

static uint32_t note_pass(struct exec_cost *cost, const struct raster_pass *pass)
{
    cost->pass_samples = pass_samples(pass);
    return clear_cost(cost);
}

/* Any three vertices may cover the whole pass. */
static uint32_t draw_cost(const struct exec_cost *cost, const struct exec_cmd_draw *draw)
{
    if (!cost->pass_samples)
        return UNKNOWN;
    uint32_t vertex_cost = 0;
    UTIL_FOR_EACH_BIT(stage, shader_stages_with(SHADER_MAKES_VERTICES))
        vertex_cost += cost->stages[stage];
    const uint32_t fragment_cost = MAX(cost->stages[SHADER_FRAGMENT], (uint32_t)TEXEL_COST);
    const uint32_t vertices = product(draw->count, draw->instance_count);
    return product(vertices, vertex_cost) +
           product(DIV_ROUND_UP(vertices, 3), product(cost->pass_samples, fragment_cost));
}

static uint32_t dispatch_cost(const struct exec_cost *cost, const struct exec_cmd_dispatch *dispatch)
{
    if (dispatch->indirect_count)
        return UNKNOWN;
    return product(product(dispatch->count[0], dispatch->count[1]),
                   product(dispatch->count[2], cost->stages[SHADER_COMPUTE]));
}

static uint32_t region_cost(VkExtent3D extent, VkImageSubresourceLayers layers)
{
    return product(product(extent.width, extent.height), product(product(extent.depth, layers.layerCount), TEXEL_COST));
}

static uint64_t image_copy_cost(const struct exec_image_copy *copy)
{
    return (uint64_t)copy->source->planes[0].samples * region_cost(copy->region.extent, copy->region.srcSubresource);
}

static uint64_t transfer_cost(const struct exec_transfer *transfer)
{
    switch (transfer->kind) {
    case EXEC_TRANSFER_COPY_MEMORY: return transfer->memory_copy.size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_FILL_MEMORY: return transfer->memory_fill.size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_MEMORY_TO_IMAGE:
    case EXEC_TRANSFER_IMAGE_TO_MEMORY:
        return region_cost(transfer->memory_image_copy.extent, transfer->memory_image_copy.subresource);
    case EXEC_TRANSFER_COPY_IMAGE: return image_copy_cost(&transfer->image_copy);
    case EXEC_TRANSFER_RESOLVE_IMAGE: return image_copy_cost(&transfer->image_resolve.images);
    case EXEC_TRANSFER_CLEAR_IMAGE: return transfer->image_clear.image->size_bytes / BYTES_PER_COST;
    case EXEC_TRANSFER_BLIT_IMAGE: return transfer->image_blit.target->size_bytes * TEXEL_COST;
    }
    return BRIEF_COST;
}

void exec_add_cost(struct exec_cost *cost, enum exec_op op, const void *payload)
{
    if (cost->total >= BRIEF_COST)
        return;
    switch (op) {
#define COMMAND(name, text, its_cost)                                                                                  \
    case EXEC_OP_##name: {                                                                                             \
        __attribute__((unused)) const struct exec_cmd_##name *command = payload;                                       \
        cost->total += COMMAND_COST + (uint64_t)(its_cost);                                                            \
        break;                                                                                                         \
    }
#include "exec/commands.def"
#undef COMMAND
    }
}

bool exec_stream_is_brief(const struct exec_stream *stream)
{
    return stream->cost.total < BRIEF_COST;
}
