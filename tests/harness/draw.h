/* One-call dispatches and draws, and expectations on pixels. This is the header that rendering tests include.
 *
 * Each call builds its pipeline and descriptors and records into test_commands(), with a barrier after it. Members
 * left at zero have the plain meaning that their comments give. Shaders are texts for test_compile(). */
#pragma once
#include "harness/gpu.h"

enum { TEST_MAX_BINDINGS = 8, TEST_MAX_COLORS = 8, TEST_PUSH_BYTES = 128 };

/* One binding of set 0. Without a `type`, a buffer is a storage buffer, an image with a sampler is combined, an image
 * alone is a storage image, and a buffer view is a uniform texel buffer. */
struct test_binding {
    VkDescriptorType type;
    const struct test_buffer *buffer;
    VkDeviceSize offset_bytes, range_bytes; /* Zero: to the end. */
    const struct test_image *image;
    VkImageView view; /* In place of the image's own. */
    VkSampler sampler;
    bool immutable_sampler;
    VkBufferView buffer_view;
    VkAccelerationStructureKHR structure;
    bool null_descriptor; /* With a `type` and no resource: write null handles, rather than nothing. */
    /* An array: `count` bindings of one type, which replace the members above. */
    const struct test_binding *elements;
    uint32_t count;
};

#define TEST_SHADER_INPUTS                                                                                             \
    struct test_binding bindings[TEST_MAX_BINDINGS]; /* By binding number; empty ones are left out. */                 \
    const void *push;                                                                                                  \
    uint32_t push_bytes;                                                                                               \
    const VkSpecializationInfo *specialization;                                                                        \
    const char *name /* The pipeline's debug name. */

struct test_dispatch {
    const char *shader;
    struct test_spirv spirv; /* In place of `shader`. */
    uint32_t groups[3];      /* Zeros are 1. */
    TEST_SHADER_INPUTS;
};

/* Submits too, so the buffers can be read at once. The first form expects success. */
void test_dispatch(struct test *t, const struct test_dispatch *dispatch);
MUST_USE VkResult test_try_dispatch(struct test *t, const struct test_dispatch *dispatch);

/* The attachments of a draw. A test may add colours, depth and a resolve image to what test_target_new() made. */
struct test_target {
    struct test *test;
    uint32_t width, height, layers, view_mask;
    struct test_image *colors[TEST_MAX_COLORS];
    struct test_image *depth_stencil;
    struct test_image *resolve; /* Of colors[0]. */
};

struct test_target *test_target_new(struct test *t, VkFormat format, uint32_t width, uint32_t height);
/* One attachment of that description, for layers and samples. A depth or stencil format makes it `depth_stencil`; a
 * multisampled colour attachment gets a resolve image. */
struct test_target *test_target_with(struct test *t, const struct test_image_desc *desc);
void test_target_add_depth(struct test_target *target, VkFormat format);

/* Sets every channel of every colour attachment, depth to 1 and stencil to 0. */
void test_clear(const struct test_target *target, float value);
void test_clear_to(const struct test_target *target, VkClearColorValue color, VkClearDepthStencilValue depth_stencil);

enum test_blend { TEST_BLEND_NONE, TEST_BLEND_ADD, TEST_BLEND_ALPHA };

/* A pipeline's state, all linked up, for `adjust` to change. */
struct test_pipeline_state {
    VkGraphicsPipelineCreateInfo info;
    VkPipelineRenderingCreateInfo rendering;
    VkPipelineShaderStageCreateInfo stages[5];
    VkPipelineVertexInputStateCreateInfo vertex_input;
    VkVertexInputBindingDescription vertex_bindings[4];
    VkVertexInputAttributeDescription attributes[16];
    VkPipelineInputAssemblyStateCreateInfo input_assembly;
    VkPipelineTessellationStateCreateInfo tessellation;
    VkPipelineViewportStateCreateInfo viewport_state;
    VkViewport viewports[16];
    VkRect2D scissors[16];
    VkPipelineRasterizationStateCreateInfo rasterization;
    VkPipelineMultisampleStateCreateInfo multisample;
    VkPipelineDepthStencilStateCreateInfo depth_stencil;
    VkPipelineColorBlendStateCreateInfo blend;
    VkPipelineColorBlendAttachmentState blends[TEST_MAX_COLORS];
    VkPipelineDynamicStateCreateInfo dynamic;
    VkDynamicState dynamic_states[32];
};

struct test_draw {
    /* Positions in clip space, at location 0. With neither, and no vertex shader, one triangle covers the target. */
    const float (*xy)[2];
    const float (*xyzw)[4];
    const float (*values)[4]; /* At location 1. The default vertex shader hands them on at location 0. */
    uint32_t count;           /* Of vertices. */
    const uint32_t *indices;
    uint32_t index_count, instance_count;

    /* Triangles; patches with `patch_size`. Points have the value zero, so they are asked for with `points`. */
    VkPrimitiveTopology topology;
    bool points;
    uint32_t patch_size;
    /* With a mesh shader, `count` is of workgroups, and the rest of the above has no meaning. */
    const char *task, *mesh;

    /* The default fragment shader writes this colour, plus the interpolated `values`. */
    const char *vertex, *tess_control, *tess_eval, *geometry, *fragment;
    float red, green, blue, alpha;

    enum test_blend blend;
    VkCullModeFlags cull;
    VkCompareOp depth_compare; /* Other than zero, turns on the depth test and depth writes. */
    TEST_SHADER_INPUTS;

    /* For everything else. `record` stands in for the draw command, inside the pass and with everything bound. */
    void (*adjust)(struct test_pipeline_state *state, void *context);
    void (*record)(struct test *t, VkCommandBuffer commands, void *context);
    void *context;
};

/* Draws in a pass of its own, which loads and stores every attachment. The second form has one pass for all. */
void test_draw(const struct test_target *target, const struct test_draw *draw);
void test_draw_all(const struct test_target *target, const struct test_draw *draws, uint32_t draw_count);

/* For a test that records its own draws in such a pass. */
void test_begin_pass(const struct test_target *target, VkRenderingFlags flags);
void test_end_pass(const struct test_target *target);

/* Between these two, test_commands() is a new secondary buffer: for a pass on `target`, or outside any for NULL. The
 * first returns the buffer that was being recorded, and the second goes back to that and returns the secondary. */
VkCommandBuffer test_begin_secondary(struct test *t, const struct test_target *target);
VkCommandBuffer test_end_secondary(struct test *t, VkCommandBuffer outer);

/* Submits, and returns the first colour attachment (resolved), or else depth, tightly packed. */
void *test_read(const struct test_target *target);

/* These read as test_read() does. A failure prints the first wrong pixel and saves the image. */

/* Every byte of every pixel. */
#define EXPECT_EVERY_PIXEL_U8(target, value) test_expect_every_byte(__FILE__, __LINE__, target, value)
/* A format of four bytes; in RGBA8, red is the lowest. */
#define EXPECT_EVERY_PIXEL_U32(target, value) test_expect_every_word(__FILE__, __LINE__, target, value)
/* Tightly packed texels, each byte of which may be off by `tolerance`. */
#define EXPECT_PIXELS(target, texels, tolerance) test_expect_pixels(__FILE__, __LINE__, target, texels, tolerance)

void test_expect_every_byte(const char *file, int line, const struct test_target *target, uint8_t value);
void test_expect_every_word(const char *file, int line, const struct test_target *target, uint32_t value);
void test_expect_pixels(const char *file, int line, const struct test_target *target, const void *texels,
                        uint32_t tolerance);
