/* The graphics state that a draw runs with, whether it came from a pipeline or from commands. Each member belongs to
 * one row of rows.def, and rows are compared as bytes. */
#pragma once
#include "abi/limits.h"
#include <vulkan/vulkan_core.h>

UTIL_BYTES_BEGIN
struct state_vertex_input {
    uint32_t attribute_mask;    /* By location. */
    uint32_t per_instance_mask; /* By binding. */
    struct state_vertex_attribute {
        VkFormat format;
        uint16_t binding, offset_bytes;
    } attributes[ABI_MAX_VERTEX_ATTRIBUTES];
    uint32_t divisors[ABI_MAX_VERTEX_BINDINGS];
    uint32_t stride_bytes[ABI_MAX_VERTEX_BINDINGS];
};

struct state_assembly {
    VkPrimitiveTopology topology;
    uint32_t patch_control_points;
    VkTessellationDomainOrigin domain_origin;
    bool primitive_restart;
    uint8_t unused[3];
};

struct state_viewports {
    uint32_t count;
    VkViewport viewports[ABI_MAX_VIEWPORTS];
    VkRect2D scissors[ABI_MAX_VIEWPORTS];
};

enum state_clip { STATE_CLIP_UNLESS_CLAMPED, STATE_CLIP_OFF, STATE_CLIP_ON };

/* What the constant depth bias is a multiple of. Without any of these, the depth format decides. */
enum state_bias_unit {
    STATE_BIAS_AS_UNORM = 1 << 0, /* A float format counts as one of 24 bits. */
    STATE_BIAS_EXACT = 1 << 1,    /* One step of such a format, not two. */
    STATE_BIAS_BY_ONE = 1 << 2,
};

struct state_rasterization {
    VkPolygonMode polygon_mode;
    VkCullModeFlags cull_mode;
    VkFrontFace front_face;
    VkLineRasterizationMode line_mode;
    float line_width;
    float depth_bias_constant, depth_bias_clamp, depth_bias_slope;
    uint32_t depth_bias_unit; /* enum state_bias_unit */
    VkConservativeRasterizationModeEXT conservative;
    float overestimation; /* In pixels. */
    uint32_t stream;
    uint32_t stipple_factor;
    uint16_t stipple_pattern;
    uint8_t depth_clip; /* enum state_clip */
    bool discard, depth_bias, depth_clamp, stipple;
    bool depth_negative_one_to_one, provoking_last;
    uint8_t unused[3];
};

/* A shading rate has SPIR-V's flags. None is larger than two pixels by two. */
enum { STATE_RATE_TALL = 1, STATE_RATE_WIDE = 4 };

struct state_shading_rate {
    uint8_t rate;
    uint8_t combiners[2]; /* VkFragmentShadingRateCombinerOpKHR */
    uint8_t unused;
};

struct state_multisample {
    uint8_t locations[ABI_MAX_SAMPLES]; /* As the bytes of a sample pattern. */
    uint32_t samples, sample_mask;
    float min_sample_shading;
    bool sample_shading, alpha_to_coverage, alpha_to_one, has_locations;
};

struct state_depth_stencil {
    VkCompareOp depth_compare;
    float min_depth_bound, max_depth_bound;
    VkStencilOpState front, back;
    bool depth_test, depth_write, depth_bounds_test, stencil_test;
};

/* What an advanced blend operation takes beyond its name. */
enum state_advanced_blend {
    STATE_BLEND_OVERLAP = 3,              /* The bits of a VkBlendOverlapEXT. */
    STATE_BLEND_STRAIGHT_SOURCE = 1 << 2, /* Not multiplied by its alpha. */
    STATE_BLEND_STRAIGHT_DESTINATION = 1 << 3,
};

struct state_blend {
    VkPipelineColorBlendAttachmentState attachments[ABI_MAX_COLOR_ATTACHMENTS];
    uint8_t advanced[ABI_MAX_COLOR_ATTACHMENTS]; /* enum state_advanced_blend */
    float constants[4];
    VkLogicOp logic_op;
    bool logic_op_enable;
    /* The shader's output location for each attachment, or STATE_NO_LOCATION. */
    uint8_t locations[ABI_MAX_COLOR_ATTACHMENTS];
    uint8_t unused[3];
};
enum { STATE_NO_LOCATION = 0xff };

struct state_graphics {
    struct state_vertex_input vertex_input;
    struct state_assembly assembly;
    struct state_viewports viewports;
    struct state_rasterization rasterization;
    struct state_shading_rate shading_rate;
    struct state_multisample multisample;
    struct state_depth_stencil depth_stencil;
    struct state_blend blend;
    /* The fragment shader may read what the draw writes: input attachments aside, through a feedback loop. */
    bool feedback_loop;
    /* By enum abi_attachment: those whose writes are turned off, and those that the pipeline has no format for. */
    uint8_t unwritten_colors;
    uint16_t unused_attachments;
};
UTIL_BYTES_END

static inline bool state_clips_depth(const struct state_rasterization *state)
{
    return state->depth_clip == STATE_CLIP_UNLESS_CLAMPED ? !state->depth_clamp : state->depth_clip == STATE_CLIP_ON;
}

/* Those of a pass's attachments, as a mask, that a draw tests or writes. */
static inline uint32_t state_attachments_in_use(const struct state_graphics *state, uint32_t attachment_mask)
{
    return attachment_mask & ~(uint32_t)(state->unwritten_colors | state->unused_attachments);
}
