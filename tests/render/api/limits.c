/* Size and count limits, each used at its value. Those of descriptors and image extents are with their neighbours. */
#include "support.h"

#define LAYER_OUTPUT "#extension GL_ARB_shader_viewport_layer_array : require\n"

static const float cover[][2] = {{-1, -1}, {3, -1}, {-1, 3}};

static const VkPhysicalDeviceLimits *limits(struct test *t)
{
    return &test_gpu(t)->properties.limits;
}

/* A shader in which N is a constant. */
static const char *with_n(struct test *t, const char *extensions, uint32_t n, const char *source)
{
    return test_format(t, "%sconst int N = %u; %s", extensions, n, source);
}

TEST_EACH_TIER(the_largest_workgroup_shares_all_its_memory_along_each_axis)
{
    uint32_t words = limits(t)->maxComputeSharedMemorySize / 4;
    const char *body = GLSL(
        layout(binding = 0) buffer B { uint sum; };
        shared uint s[N];
        const uint SIZE = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
        void main() {
            for (uint i = gl_LocalInvocationIndex; i < N; i += SIZE) s[i] = i;
            barrier();
            for (uint i = gl_LocalInvocationIndex; i < N; i += SIZE) atomicAdd(sum, s[N - 1 - i]);
        });
    for (int axis = 0; axis < 3; axis++) {
        EXPECT_EQ(limits(t)->maxComputeWorkGroupSize[axis], limits(t)->maxComputeWorkGroupInvocations);
        struct test_buffer *sum = test_buffer_new(t, 4, NULL);
        /* By specialization, since glslang has lower limits of its own. */
        const char *size = test_format(t, "layout(local_size_%c_id = 0) in; ", "xyz"[axis]);
        const VkSpecializationInfo constant = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4,
                                               &limits(t)->maxComputeWorkGroupSize[axis]};
        test_dispatch(t, &(struct test_dispatch){.shader = with_n(t, size, words, body),
                                                 .bindings = {{.buffer = sum}},
                                                 .specialization = &constant});
        EXPECT_EQ(*(uint32_t *)sum->data, words * (words - 1) / 2);
    }
}

TEST(the_most_workgroups_run_along_each_axis)
{
    for (int axis = 0; axis < 3; axis++) {
        struct test_buffer *sum = test_buffer_new(t, 4, NULL);
        struct test_dispatch dispatch = {
            .shader = GLSL(layout(binding = 0) buffer B { uint sum; };
                           void main() { atomicAdd(sum, gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z); }),
                                  .bindings = {{.buffer = sum}} };
        uint64_t count = dispatch.groups[axis] = limits(t)->maxComputeWorkGroupCount[axis];
        test_dispatch(t, &dispatch);
        EXPECT_EQ(*(uint32_t *)sum->data, count * (count - 1) / 2);
    }
}

TEST(the_largest_texel_buffer_reaches_its_last_element)
{
    uint32_t count = limits(t)->maxTexelBufferElements;
    struct test_buffer *texels = test_buffer_new(t, count, NULL), *result = test_buffer_new(t, 8, NULL);
    ((uint8_t *)texels->data)[count - 1] = 42;
    test_dispatch(
        t, &(struct test_dispatch) {
            .shader = GLSL(layout(binding = 0) uniform usamplerBuffer texels; layout(binding = 1) buffer B { uvec2 r; };
                       void main() { r = uvec2(textureSize(texels), texelFetch(texels, textureSize(texels) - 1).x); }),
                .bindings = {
                    {.buffer_view = test_buffer_view_new(t, texels, VK_FORMAT_R8_UINT)},
                    {.buffer = result}
                }
        });
    EXPECT_BYTES(result->data, ((uint32_t[]){count, 42}), 8);
}

TEST(the_widest_and_tallest_targets_are_covered)
{
    struct test_target *targets[] = {test_target_new(t, VK_FORMAT_R8_UNORM, limits(t)->maxFramebufferWidth, 3),
                                     test_target_new(t, VK_FORMAT_R8_UNORM, 3, limits(t)->maxFramebufferHeight)};
    for (int i = 0; i < 2; i++) {
        test_draw(targets[i], &(struct test_draw){.red = 0.2F});
        EXPECT_EVERY_PIXEL_U8(targets[i], 51);
    }
}

TEST_EACH_TIER(all_colour_attachments_are_written)
{
    uint32_t count = limits(t)->maxColorAttachments;
    EXPECT_EQ(count, TEST_MAX_COLORS);
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, 1, 1);
    for (uint32_t i = 1; i < count; i++)
        target->colors[i] = test_image_new(t, &target->colors[0]->desc);
    test_draw(
        target, &(struct test_draw) {
            .fragment = with_n(t, "", count,
        GLSL(layout(location = 0) out uint o[N]; void main() { for (int i = 0; i < N; i++) o[i] = 10 + i; }))
        });
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EQ(*(uint32_t *)test_image_read(target->colors[i], 0, 0), 10 + i);
}

static const char *const write_index =
    GLSL(layout(location = 0) flat in uint index; layout(location = 0) out uint o; void main() { o = index; });

static void expect_counting(const struct test_target *target, uint32_t count)
{
    const uint32_t *pixels = test_read(target);
    for (uint32_t i = 0; i < count; i++)
        EXPECT_EQ(pixels[i], i + 1);
}

TEST(all_layers_are_drawn)
{
    uint32_t count = limits(t)->maxFramebufferLayers;
    struct test_target *target = test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, .layers = count});
    test_draw(
        target, &(struct test_draw) {
            .xy = cover, .count = 3, .instance_count = count, .fragment = write_index,
        .vertex = LAYER_OUTPUT GLSL(layout(location = 0) in vec4 position; layout(location = 0) out uint index;
                                    void main() { gl_Position = position; gl_Layer = gl_InstanceIndex; index = gl_InstanceIndex + 1; })
        });
    expect_counting(target, count);
}

TEST(all_views_are_drawn)
{
    VkPhysicalDeviceMultiviewProperties multiview = {STYPE(PHYSICAL_DEVICE_MULTIVIEW_PROPERTIES)};
    api_get_properties(t, &multiview);
    uint32_t count = multiview.maxMultiviewViewCount;
    struct test_target *target = test_target_with(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, .layers = count});
    target->view_mask = (uint32_t)((UINT64_C(1) << count) - 1);
    test_draw(
        target, &(struct test_draw) {
            .fragment = "#extension GL_EXT_multiview : require\n" GLSL(layout(location = 0) out uint o; void main() { o = gl_ViewIndex + 1; })
        });
    expect_counting(target, count);
}

static void one_viewport_a_pixel(struct test_pipeline_state *state, void *count)
{
    state->viewport_state.viewportCount = state->viewport_state.scissorCount = *(uint32_t *)count;
    for (uint32_t i = 0; i < *(uint32_t *)count; i++) {
        state->viewports[i] = (VkViewport){(float)i, 0, 1, 1, 0, 1};
        state->scissors[i] = state->scissors[0];
    }
}

TEST(all_viewports_are_drawn)
{
    uint32_t count = limits(t)->maxViewports;
    EXPECT_EQ(count, 16);
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, count, 1);
    test_draw(
        target, &(struct test_draw) {
            .xy = cover, .count = 3, .instance_count = count, .fragment = write_index,
        .vertex = LAYER_OUTPUT GLSL(layout(location = 0) in vec4 position; layout(location = 0) out uint index;
                                    void main() { gl_Position = position; gl_ViewportIndex = gl_InstanceIndex; index = gl_InstanceIndex + 1; }),
        .adjust = one_viewport_a_pixel, .context = &count
        });
    expect_counting(target, count);
}

enum { ATTRIBUTES = 32 };

/* Attribute i has binding i, which starts i bytes into the buffer. */
struct widest_input {
    VkVertexInputBindingDescription bindings[ATTRIBUTES];
    VkVertexInputAttributeDescription attributes[ATTRIBUTES];
    struct test_buffer *buffer;
};

static void describe_widest_input(struct test_pipeline_state *state, void *context)
{
    struct widest_input *input = context;
    state->vertex_input = (VkPipelineVertexInputStateCreateInfo){STYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
                                                                 NULL,
                                                                 0,
                                                                 ATTRIBUTES,
                                                                 input->bindings,
                                                                 ATTRIBUTES,
                                                                 input->attributes};
}

static void draw_widest_input(struct test *t, VkCommandBuffer commands, void *context)
{
    struct widest_input *input = context;
    for (uint32_t i = 0; i < ATTRIBUTES; i++)
        vkCmdBindVertexBuffers(commands, i, 1, &input->buffer->handle, &(VkDeviceSize){i});
    vkCmdDraw(commands, 3, 1, 0, 1);
}

TEST_EACH_TIER(all_attributes_at_the_largest_offset_and_stride_cross_all_varyings)
{
    const VkPhysicalDeviceLimits *l = limits(t);
    EXPECT(l->maxVertexInputAttributes == ATTRIBUTES && l->maxVertexInputBindings == ATTRIBUTES);
    EXPECT(l->maxVertexOutputComponents == 4 * ATTRIBUTES && l->maxFragmentInputComponents == 4 * ATTRIBUTES);
    size_t first_bytes = l->maxVertexInputBindingStride + l->maxVertexInputAttributeOffset;
    struct widest_input input = {.buffer = test_buffer_new(t, 2 * first_bytes, NULL)};
    for (uint32_t i = 0; i < ATTRIBUTES; i++) {
        input.bindings[i] =
            (VkVertexInputBindingDescription){i, l->maxVertexInputBindingStride, VK_VERTEX_INPUT_RATE_INSTANCE};
        input.attributes[i] =
            (VkVertexInputAttributeDescription){i, i, VK_FORMAT_R8_UINT, l->maxVertexInputAttributeOffset};
        ((uint8_t *)input.buffer->data)[first_bytes + i] = (uint8_t)(i + 1);
    }

    /* The position takes one of the locations' worth of components. */
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_UINT, 2, 2);
    test_draw(
        target, &(struct test_draw) {
            .count = 3,
        .vertex = GLSL(layout(location = 0) in uint a[32]; layout(location = 0) out uvec4 v[31];
                       out gl_PerVertex { vec4 gl_Position; };
                       void main() {
                           gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
                           for (int i = 0; i < 31; i++) v[i] = uvec4(a[i], a[i + 1], 1, i);
                       }),
        .fragment = GLSL(layout(location = 0) flat in uvec4 v[31]; layout(location = 0) out uint o;
                         void main() { o = 0; for (int i = 0; i < 31; i++) o += v[i].x * v[i].y + v[i].z * v[i].w * i; }),
        .adjust = describe_widest_input, .record = draw_widest_input, .context = &input
        });
    uint32_t expected = 0;
    for (uint32_t i = 0; i < ATTRIBUTES - 1; i++)
        expected += (i + 1) * (i + 2) + i * i;
    EXPECT_EVERY_PIXEL_U32(target, expected);
}

/* Only the pages that are touched are ever backed. */
TEST(the_largest_cube_reaches_its_last_texel)
{
    uint32_t size = limits(t)->maxImageDimensionCube;
    const struct test_image_desc cube = {VK_FORMAT_R8_UINT,
                                         size,
                                         size,
                                         .layers = 6,
                                         .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
                                         .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT,
                                         .typed = true,
                                         .view_type = VK_IMAGE_VIEW_TYPE_CUBE};
    struct test_image *image = test_image_new(t, &cube);
    const char *write = GLSL(layout(binding = 0, r8ui) uniform uimageCube cube;
                             void main() { imageStore(cube, ivec3(imageSize(cube) - 1, 5), uvec4(7)); });
    test_dispatch(t, &(struct test_dispatch){write, .bindings = {{.image = image}}});

    const char *read = GLSL(layout(binding = 0) uniform usamplerCube cube;
                            layout(binding = 1) buffer B { uint texel; };
                            void main() { texel = textureLod(cube, vec3(-0.99999, -0.99999, -1), 0).x; });
    struct test_buffer *result = test_buffer_new(t, 4, NULL);
    VkSampler nearest = test_sampler_new(t, (VkSamplerCreateInfo){0});
    test_dispatch(
        t, &(struct test_dispatch){read, .bindings = {{.image = image, .sampler = nearest}, {.buffer = result}}});
    EXPECT_EQ(*(uint32_t *)result->data, 7);
}

/* Without the validation layer, which would take gigabytes to track them. */
TEST(the_most_samplers_exist_at_once)
{
    VkDevice device = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true})->device;
    uint32_t count = limits(t)->maxSamplerAllocationCount;
    VkSampler *samplers = test_alloc(t, count * sizeof(*samplers));
    for (uint32_t i = 0; i < count; i++)
        EXPECT_VK(vkCreateSampler(device, &(VkSamplerCreateInfo){STYPE(SAMPLER_CREATE_INFO)}, NULL, &samplers[i]));
    for (uint32_t i = 0; i < count; i++)
        vkDestroySampler(device, samplers[i], NULL);
}
