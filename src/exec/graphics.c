/* Render passes, draws and transform feedback.
 *
 * Indirect arguments and restart indices are read when the command is reached, while earlier draws may still wait.
 * That is sound because a draw that writes them must be followed by a barrier, and a barrier finishes the draws. */
#include "exec/internal.h"
#include <string.h>

static void end_pass(struct exec_queue *queue)
{
    if (!queue->in_pass)
        return;
    draw_end_pass(queue->draw);
    exec_settle_queries(queue);
    queue->in_pass = false;
    queue->view_mask = 0;
}

void exec_do_begin_pass(struct exec_queue *queue, const struct exec_cmd_begin_pass *command)
{
    if (!queue->raster)
        queue->raster = raster_create(queue->programs, queue->pool, queue->workers);
    if (queue->raster && !queue->draw)
        queue->draw = draw_create(queue->programs, queue->pool, queue->workers, queue->raster);
    if (!queue->draw) {
        program_cancel(queue->programs, "no memory for a render pass");
        return;
    }

    end_pass(queue);
    raster_begin_pass(queue->raster, &command->pass);
    queue->in_pass = true;
    state_copy_rows(&queue->graphics.state, &state_defaults, state_rows_in(STATE_GROUP_PASS));
    queue->graphics.dirty = DRAW_DIRTY_ALL;
    queue->view_mask = command->pass.view_mask;
}

void exec_do_end_pass(struct exec_queue *queue, const struct exec_cmd_end_pass *command)
{
    end_pass(queue);
}

void exec_flush(struct exec_queue *queue)
{
    if (queue->in_pass)
        draw_flush(queue->draw);
    /* Descriptors in a buffer may have been written meanwhile, and routines are chosen by their keys. */
    queue->graphics.dirty |= DRAW_DIRTY_RESOURCES;
    exec_settle_queries(queue);
}

void exec_do_barrier(struct exec_queue *queue, const struct exec_cmd_barrier *command)
{
    if (!command->framebuffer_local)
        exec_flush(queue);
    else if (queue->in_pass && raster_add_barrier(queue->raster))
        queue->graphics.dirty |= STATE_DIRTY_RASTER;
}

void exec_do_clear_attachment(struct exec_queue *queue, const struct exec_cmd_clear_attachment *command)
{
    if (queue->skipping || !queue->in_pass)
        return;
    const VkClearAttachment *attachment = &command->attachment;
    draw_run_geometry(queue->draw);
    if (attachment->aspectMask & VK_IMAGE_ASPECT_COLOR_BIT && attachment->colorAttachment < ABI_MAX_COLOR_ATTACHMENTS)
        raster_add_clear(queue->raster, attachment->colorAttachment, &attachment->clearValue, &command->rect);
    if (attachment->aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT)
        raster_add_clear(queue->raster, ABI_ATTACHMENT_DEPTH, &attachment->clearValue, &command->rect);
    if (attachment->aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT)
        raster_add_clear(queue->raster, ABI_ATTACHMENT_STENCIL, &attachment->clearValue, &command->rect);
}

void exec_do_bind_vertex_buffer(struct exec_queue *queue, const struct exec_cmd_bind_vertex_buffer *command)
{
    queue->graphics.vertex_buffers[command->binding] = command->span;
    queue->graphics.dirty |= STATE_DIRTY_ATTRIBUTES;
}

void exec_do_bind_index_buffer(struct exec_queue *queue, const struct exec_cmd_bind_index_buffer *command)
{
    queue->indices = *command;
}

void exec_do_bind_feedback_buffer(struct exec_queue *queue, const struct exec_cmd_bind_feedback_buffer *command)
{
    queue->feedback.buffers[command->binding] = command->span;
}

void exec_do_set_feedback(struct exec_queue *queue, const struct exec_cmd_set_feedback *command)
{
    if (!queue->in_pass)
        return;
    if (!command->active)
        draw_run_geometry(queue->draw);
    for (uint32_t buffer = 0; buffer < SHADER_MAX_XFB_BUFFERS; buffer++) {
        uint32_t *counter = command->counters[buffer];
        if (command->active)
            queue->feedback.offsets_bytes[buffer] = counter ? *counter : 0;
        else if (counter && !util_is_hole(counter))
            *counter = (uint32_t)queue->feedback.offsets_bytes[buffer];
    }
    queue->graphics.feedback = command->active ? &queue->feedback : NULL;
    queue->graphics.dirty |= STATE_DIRTY_LINKAGE;
}

/* Returns false if the draw is left out. */
static bool begin_draw(struct exec_queue *queue)
{
    if (queue->skipping || !queue->in_pass || !exec_prepare_counters(queue))
        return false;
    if (UNLIKELY(queue->activity.is_kept) && !queue->activity.draw_is_noted)
        exec_note_stages(queue, SHADER_BIND_GRAPHICS);
    return true;
}

void exec_do_draw(struct exec_queue *queue, const struct exec_cmd_draw *command)
{
    if (!begin_draw(queue))
        return;

    struct draw_call call = {
        .first = command->first,
        .count = command->count,
        .first_instance = command->first_instance,
        .instance_count = command->instance_count,
        .vertex_offset = command->vertex_offset,
        .draw_index = command->draw_index,
        .view_mask = queue->view_mask,
    };
    if (command->indexed) {
        call.indices = queue->indices.span;
        call.index_bytes = MAX(queue->indices.index_bytes, 1);
    }
    draw_add(queue->draw, &queue->graphics, &call);
}

static struct exec_cmd_draw read_indirect(const void *arguments, bool indexed)
{
    if (indexed) {
        const VkDrawIndexedIndirectCommand *draw = arguments;
        return (struct exec_cmd_draw){
            .first = draw->firstIndex,
            .count = draw->indexCount,
            .first_instance = draw->firstInstance,
            .instance_count = draw->instanceCount,
            .vertex_offset = draw->vertexOffset,
            .indexed = true,
        };
    }
    const VkDrawIndirectCommand *draw = arguments;
    return (struct exec_cmd_draw){
        .first = draw->firstVertex,
        .count = draw->vertexCount,
        .first_instance = draw->firstInstance,
        .instance_count = draw->instanceCount,
    };
}

void exec_do_draw_indirect(struct exec_queue *queue, const struct exec_cmd_draw_indirect *command)
{
    const uint32_t count = command->count ? MIN(*command->count, command->max_count) : command->max_count;
    for (uint32_t i = 0; i < count && !program_failure(queue->programs); i++) {
        const uint8_t *arguments = (const uint8_t *)command->commands + (size_t)i * command->stride_bytes;
        struct exec_cmd_draw draw = read_indirect(arguments, command->indexed);
        draw.draw_index = i;
        exec_do_draw(queue, &draw);
    }
}

void exec_do_draw_byte_count(struct exec_queue *queue, const struct exec_cmd_draw_byte_count *command)
{
    const uint32_t size_bytes = *command->counter - MIN(*command->counter, command->counter_offset_bytes);
    const struct exec_cmd_draw draw = {
        .count = size_bytes / MAX(command->vertex_stride_bytes, 1),
        .first_instance = command->first_instance,
        .instance_count = command->instance_count,
    };
    exec_do_draw(queue, &draw);
}

void exec_do_draw_meshes(struct exec_queue *queue, const struct exec_cmd_draw_meshes *command)
{
    const uint32_t count = command->count ? MIN(*command->count, command->max_count) : command->max_count;
    for (uint32_t i = 0; i < count && !program_failure(queue->programs) && begin_draw(queue); i++) {
        struct draw_mesh_call call = {.draw_index = i, .view_mask = queue->view_mask};
        memcpy(call.count,
               command->commands ? (const uint8_t *)command->commands + (size_t)i * command->stride_bytes
                                 : (const uint8_t *)command->groups,
               sizeof(call.count));
        draw_add_meshes(queue->draw, &queue->graphics, &call);
    }
}
