/* Command buffers. Recording resolves every handle, so that the stream holds only pointers and plain values.
 *
 * State:   pipelines and commands change `state`. A draw records how that differs from what the stream has been told,
 *          so state that is set again and again, or set and never used, costs nothing when it is run.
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
    struct state_graphics state;
    bool state_changed;  /* Since the last draw. */
    bool state_recorded; /* The stream is known to have the command buffer's `recorded_state`. */
    bool in_pass;
    struct vk_pass_progress progress;
    struct abi_span pushed_sets[EXEC_BIND_POINT_COUNT][ABI_MAX_SETS];
};

struct vk_cmd {
    struct vk_object object;
    struct vk_device *device;
    struct vk_cmd *next, **link; /* In its pool's list. */
    struct exec_stream stream;
    struct vk_recording now;
    struct state_graphics recorded_state;
};

VK_DEFINE_CASTS(vk_cmd, VkCommandBuffer)

static inline struct exec_stream *vk_cmd_stream(VkCommandBuffer handle)
{
    return &vk_cmd_from_handle(handle)->stream;
}

/* The graphics state, to be changed. */
static inline struct state_graphics *vk_cmd_state(VkCommandBuffer handle)
{
    struct vk_recording *now = &vk_cmd_from_handle(handle)->now;
    now->state_changed = true;
    return &now->state;
}

/* Brings the stream's graphics state up to date, and returns the stream. */
struct exec_stream *vk_cmd_prepare_draw(VkCommandBuffer handle);
