/* Runs generated commands straight from the application's buffer, each token as the command that it stands for.
 *
 * Sequences are read when they are reached, like the arguments of an indirect draw, so there is nothing to preprocess.
 * They are only aligned to four bytes. What lies past the buffer or the execution set is left out, and reported. */
#include "check/reports.h"
#include "exec/internal.h"
#include <inttypes.h>

enum { DXGI_R32_UINT = 42, DXGI_R16_UINT = 57 };

struct sequence {
    struct exec_queue *queue;
    const struct exec_cmd_generated *command;
    uint32_t index;
    const uint8_t *data;
};

/* The memory at an address that the application supplies. It is empty if that is null or, under SCORIA_CHECK, stray. */
static struct abi_span span_at(const struct exec_queue *queue, VkDeviceAddress address, uint64_t size_bytes)
{
    struct check_reports *reports = program_reports(queue->programs);
    if (address && size_bytes && !check_may_access(reports, address, size_bytes)) {
        check_report_command(reports,
                             "generated commands use %" PRIu64 " bytes at 0x%" PRIx64 ", which lie in no buffer",
                             size_bytes, address);
        address = 0;
    }
    return (struct abi_span){(uint8_t *)(uintptr_t)address, address ? size_bytes : 0};
}

/* Returns false if the sequence has no shaders to run with. */
static bool bind_shaders(const struct sequence *sequence, const struct exec_token *token)
{
    const struct exec_execution_set *set = sequence->command->set;
    for (uint32_t at = 0; at < token->size_bytes; at += sizeof(uint32_t)) {
        uint32_t slot;
        memcpy(&slot, sequence->data + token->offset_bytes + at, sizeof(slot));
        if (!set || slot >= set->slot_count || !set->slots[slot].stage_mask) {
            check_report_command(program_reports(sequence->queue->programs),
                                 "generated sequence %u binds index %u of an execution set, which has nothing there",
                                 sequence->index, slot);
            return false;
        }
        exec_do_bind_shaders(sequence->queue, &set->slots[slot]);
    }
    return true;
}

static uint32_t index_bytes_of(uint32_t type, bool is_dxgi)
{
    if (type == (is_dxgi ? DXGI_R32_UINT : VK_INDEX_TYPE_UINT32))
        return 4;
    return type == (is_dxgi ? DXGI_R16_UINT : VK_INDEX_TYPE_UINT16) ? 2 : 1;
}

static void bind_index_buffer(struct exec_queue *queue, const struct exec_token *token, const void *data)
{
    VkBindIndexBufferIndirectCommandEXT bind;
    memcpy(&bind, data, sizeof(bind));
    const struct exec_cmd_bind_index_buffer command = {span_at(queue, bind.bufferAddress, bind.size),
                                                       index_bytes_of(bind.indexType, token->is_dxgi)};
    exec_do_bind_index_buffer(queue, &command);
}

static void bind_vertex_buffer(struct exec_queue *queue, const struct exec_token *token, const void *data)
{
    VkBindVertexBufferIndirectCommandEXT bind;
    memcpy(&bind, data, sizeof(bind));
    const struct exec_cmd_bind_vertex_buffer command = {token->target, span_at(queue, bind.bufferAddress, bind.size)};
    exec_do_bind_vertex_buffer(queue, &command);
    queue->graphics.state.vertex_input.stride_bytes[token->target] = bind.stride;
    queue->graphics.dirty |= state_rows[STATE_VERTEX_STRIDES].dirty;
}

static void draw(struct exec_queue *queue, const struct exec_token *token, const void *arguments, uint32_t count,
                 uint32_t stride_bytes)
{
    if (token->of_meshes)
        exec_do_draw_meshes(queue, &(struct exec_cmd_draw_meshes){arguments, NULL, count, stride_bytes});
    else
        exec_do_draw_indirect(queue,
                              &(struct exec_cmd_draw_indirect){arguments, NULL, count, stride_bytes, token->indexed});
}

static void draw_many(const struct sequence *sequence, const struct exec_token *token, const void *data)
{
    VkDrawIndirectCountIndirectCommandEXT draws;
    memcpy(&draws, data, sizeof(draws));
    const uint32_t count = MIN(draws.commandCount, sequence->command->max_draw_count);
    const size_t last_bytes = token->of_meshes ? sizeof(VkDrawMeshTasksIndirectCommandEXT)
                              : token->indexed ? sizeof(VkDrawIndexedIndirectCommand)
                                               : sizeof(VkDrawIndirectCommand);
    const struct abi_span arguments =
        span_at(sequence->queue, draws.bufferAddress, count ? (uint64_t)(count - 1) * draws.stride + last_bytes : 0);
    draw(sequence->queue, token, arguments.data, arguments.size_bytes ? count : 0, draws.stride);
}

static void run_sequence(const struct sequence *sequence)
{
    struct exec_queue *queue = sequence->queue;
    const struct exec_token_layout *layout = sequence->command->layout;
    for (const struct exec_token *token = layout->tokens; token < layout->tokens + layout->token_count; token++) {
        const void *data = sequence->data + token->offset_bytes;
        switch (token->kind) {
        case EXEC_TOKEN_SHADERS:
            if (!bind_shaders(sequence, token))
                return;
            break;
        case EXEC_TOKEN_PUSH:
        case EXEC_TOKEN_PUSH_INDEX:
            exec_write_resources(queue, layout->bind_point,
                                 offsetof(struct abi_resources, push_constants) + token->target,
                                 token->kind == EXEC_TOKEN_PUSH ? data : &sequence->index,
                                 token->kind == EXEC_TOKEN_PUSH ? token->size_bytes : sizeof(sequence->index));
            break;
        case EXEC_TOKEN_INDEX_BUFFER: bind_index_buffer(queue, token, data); break;
        case EXEC_TOKEN_VERTEX_BUFFER: bind_vertex_buffer(queue, token, data); break;
        case EXEC_TOKEN_DRAW: draw(queue, token, data, 1, 0); break;
        case EXEC_TOKEN_DRAW_MANY: draw_many(sequence, token, data); break;
        case EXEC_TOKEN_TRACE_RAYS:
            exec_do_trace_rays(queue, &(struct exec_cmd_trace_rays){.indirect_launch = data});
            break;
        case EXEC_TOKEN_DISPATCH: exec_do_dispatch(queue, &(struct exec_cmd_dispatch){.indirect_count = data}); break;
        }
    }
}

/* The last sequence needs room for its tokens, but not for the rest of its stride. */
static uint64_t sequences_that_fit(const struct exec_token_layout *layout, uint64_t size_bytes)
{
    if (size_bytes < layout->used_bytes)
        return 0;
    return layout->stride_bytes ? (size_bytes - layout->used_bytes) / layout->stride_bytes + 1 : UINT32_MAX;
}

void exec_do_generated(struct exec_queue *queue, const struct exec_cmd_generated *command)
{
    if (queue->skipping)
        return;
    const struct abi_span sequences = span_at(queue, command->address, command->size_bytes);
    uint32_t count = sequences.data ? command->max_count : 0;
    if (command->count_address) {
        const uint32_t *written = (const uint32_t *)span_at(queue, command->count_address, sizeof(*written)).data;
        count = written ? MIN(count, *written) : 0;
    }
    const uint64_t fitting = sequences_that_fit(command->layout, sequences.size_bytes);
    if (count > fitting) {
        check_report_command(program_reports(queue->programs),
                             "generated sequence %" PRIu64 " of %u lies past the %" PRIu64
                             " bytes of indirectAddressSize",
                             fitting, count, sequences.size_bytes);
        count = (uint32_t)fitting;
    }
    for (uint32_t i = 0; i < count && !program_failure(queue->programs); i++) {
        const uint8_t *data = sequences.data + (size_t)i * command->layout->stride_bytes;
        run_sequence(&(struct sequence){queue, command, i, data});
    }
}
