/* Command buffers. Recording resolves every handle, so that the stream holds only pointers and plain values.
 *
 * State:   a command buffer keeps none. Each command records what it sets, and the executor sees what has changed.
 * Failure: commands return nothing. A stream that cannot grow remembers it, and vkEndCommandBuffer reports it. */
#pragma once
#include "exec/commands.h"
#include "vk/device/device.h"

/* A render pass object that is being recorded. */
struct vk_pass_progress {
    const struct vk_render_pass *pass; /* NULL once the stream has failed. */
    struct vk_bound_attachment *attachments;
    VkRect2D area;
    uint32_t layers, subpass;
};

/* What a command buffer forgets when it is reset. */
struct vk_recording {
    bool in_pass;
    struct vk_pass_progress progress;
    struct abi_span pushed_sets[SHADER_BIND_POINT_COUNT][ABI_MAX_SETS];
    struct abi_span descriptor_buffers[ABI_MAX_SETS];
};

struct vk_cmd {
    struct vk_object object;
    struct vk_device *device;
    struct vk_cmd *next, **link; /* In its pool's list. */
    struct exec_stream stream;
    struct vk_recording now;
};

VK_DEFINE_CASTS(vk_cmd, VkCommandBuffer)

static inline struct exec_stream *vk_cmd_stream(VkCommandBuffer handle)
{
    return &vk_cmd_from_handle(handle)->stream;
}

/* Sets one member of struct state_graphics, which lies in that row: VK_SET_STATE(cmd, LINE_WIDTH, ..., width). */
#define VK_SET_STATE(cmd, row, member, ...)                                                                            \
    exec_record_state(vk_cmd_stream(cmd), STATE_##row, offsetof(struct state_graphics, member),                        \
                      &(__typeof__(((struct state_graphics *)0)->member)){__VA_ARGS__},                                \
                      sizeof(((struct state_graphics *)0)->member))

/* The same for members that follow each other from `first` on. */
#define VK_SET_STATE_RUN(cmd, row, first, data, size_bytes)                                                            \
    exec_record_state(vk_cmd_stream(cmd), STATE_##row, offsetof(struct state_graphics, first), data, size_bytes)
