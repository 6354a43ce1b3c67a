/* Descriptor sets, push descriptors and push constants, several of them at the device's limits. */
#include "support.h"

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
#define NON_UNIFORM "#extension GL_EXT_nonuniform_qualifier : require\n"

enum { SLOT_BYTES = 16, SLOT_WORDS = SLOT_BYTES / 4, SLOTS = 128 };

/* Slot i starts with the word 100 + i. */
static struct test_buffer *numbered_slots(struct test *t)
{
    struct test_buffer *buffer = test_buffer_new(t, (size_t)SLOTS * SLOT_BYTES, NULL);
    for (size_t i = 0; i < SLOTS; i++)
        ((uint32_t *)buffer->data)[i * SLOT_WORDS] = 100 + (uint32_t)i;
    return buffer;
}

static VkDescriptorBufferInfo slot(const struct test_buffer *buffer, VkDeviceSize index)
{
    return (VkDescriptorBufferInfo){buffer->handle, index * SLOT_BYTES, SLOT_BYTES};
}

/* One set whose first binding is number 0, and gets a buffer for results. */
struct rig {
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layout;
    VkDescriptorSet set;
    uint32_t *results;
};

static struct rig rig_new(struct test *t, uint32_t count, const VkDescriptorSetLayoutBinding *bindings,
                          const VkDescriptorBindingFlags *flags, uint32_t variable_count)
{
    struct test_buffer *results = test_buffer_new(t, SLOTS * sizeof(uint32_t), NULL);
    struct rig rig = {.results = results->data};
    rig.set_layout = api_set_layout(t, flags ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT : 0, count,
                                    bindings, flags);
    rig.layout = api_pipeline_layout(t, 1, &rig.set_layout);
    rig.set = api_set(t, rig.set_layout, count, bindings, variable_count);
    api_write_buffer(t, rig.set, 0, 0, STORAGE, (VkDescriptorBufferInfo){results->handle, 0, VK_WHOLE_SIZE});
    return rig;
}

static void rig_record(struct test *t, const struct rig *rig, uint32_t offset_count, const uint32_t *offsets,
                       const char *source)
{
    vkCmdBindDescriptorSets(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, rig->layout, 0, 1, &rig->set,
                            offset_count, offsets);
    api_dispatch(t, api_compute_pipeline(t, rig->layout, VK_NULL_HANDLE, source, NULL));
}

TEST(writes_copies_and_templates_run_on_into_later_bindings)
{
    const VkDescriptorSetLayoutBinding bindings[] = {{0, STORAGE, 1, COMPUTE}, {5, STORAGE, 2, COMPUTE},
                                                     {4, STORAGE, 2, COMPUTE}, {3, STORAGE, 0, COMPUTE},
                                                     {2, STORAGE, 2, COMPUTE}, {6, STORAGE, 1, COMPUTE}};
    struct rig rig = rig_new(t, ARRAY_COUNT(bindings), bindings, NULL, 0);
    struct test_buffer *data = numbered_slots(t);
    VkDevice device = test_gpu(t)->device;

    const VkDescriptorBufferInfo written[] = {slot(data, 1), slot(data, 2), slot(data, 3)};
    const VkWriteDescriptorSet write = {STYPE(WRITE_DESCRIPTOR_SET), NULL, rig.set, 2, 0, 3, STORAGE,
                                        .pBufferInfo = written};
    const VkCopyDescriptorSet copy = {STYPE(COPY_DESCRIPTOR_SET), NULL, rig.set, 2, 1, rig.set, 4, 1, 2};
    vkUpdateDescriptorSets(device, 1, &write, 1, &copy);

    const VkDescriptorBufferInfo spaced[] = {{0}, slot(data, 8), {0}, slot(data, 9)};
    const VkDescriptorUpdateTemplateEntry entry = {5, 1, 2, STORAGE, sizeof(*spaced), 2 * sizeof(*spaced)};
    const VkDescriptorUpdateTemplateCreateInfo info = {
        STYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), NULL, 0, 1, &entry, .descriptorSetLayout = rig.set_layout};
    VkDescriptorUpdateTemplate template;
    EXPECT_VK(vkCreateDescriptorUpdateTemplate(device, &info, NULL, &template));
    TEST_OWN(t, DescriptorUpdateTemplate, template);
    vkUpdateDescriptorSetWithTemplate(device, rig.set, template, spaced);

    rig_record(t, &rig, 0, NULL,
               GLSL(
        layout(binding = 0) buffer R { uint r[7]; };
        layout(binding = 2) buffer A { uint v; } a[2];
        layout(binding = 4) buffer B { uint v; } b[2];
        layout(binding = 5) buffer C { uint v; } c[2];
        layout(binding = 6) buffer D { uint v; } d;
        void main() { r = uint[](a[0].v, a[1].v, b[0].v, b[1].v, c[0].v, c[1].v, d.v); }));
    test_submit(t);
    EXPECT_BYTES(rig.results, ((uint32_t[]){101, 102, 103, 102, 103, 108, 109}), 7 * sizeof(uint32_t));
}

TEST_EACH_TIER(a_million_descriptors_are_updated_after_binding_and_unwritten_ones_are_null)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    uint32_t count = test_gpu(t)->properties.limits.maxDescriptorSetStorageBuffers - 1;
    EXPECT(count >= 1000000);
    const VkDescriptorSetLayoutBinding bindings[] = {{0, STORAGE, 1, COMPUTE}, {1, STORAGE, count, COMPUTE}};
    const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                     VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT |
                                                     VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
    struct rig rig = rig_new(t, 2, bindings, flags, count - 1);
    rig_record(t, &rig, 0, NULL,
               NON_UNIFORM GLSL(
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer R { uint r[]; };
        layout(binding = 1) buffer A { uint v; } a[];
        void main() { r[gl_LocalInvocationIndex] = a[nonuniformEXT(r[gl_LocalInvocationIndex])].v; }));

    struct test_buffer *data = numbered_slots(t);
    api_write_buffer(t, rig.set, 1, 0, STORAGE, slot(data, 5));
    api_write_buffer(t, rig.set, 1, count - 2, STORAGE, slot(data, 6));
    memcpy(rig.results, (uint32_t[]){0, 12345, count - 2, count - 1}, 4 * sizeof(uint32_t));
    test_submit(t);
    EXPECT_BYTES(rig.results, ((uint32_t[]){105, 0, 106, 0}), 4 * sizeof(uint32_t));
}

TEST(all_dynamic_buffers_take_their_offsets_in_binding_order)
{
    const VkPhysicalDeviceLimits *limits = &test_gpu(t)->properties.limits;
    EXPECT(limits->maxDescriptorSetUniformBuffersDynamic == 64 && limits->maxDescriptorSetStorageBuffersDynamic == 64);
    const VkDescriptorSetLayoutBinding bindings[] = {{0, STORAGE, 1, COMPUTE},
                                                     {2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 64, COMPUTE},
                                                     {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 64, COMPUTE}};
    struct rig rig = rig_new(t, 3, bindings, NULL, 0);
    struct test_buffer *data = numbered_slots(t);
    uint32_t offsets[SLOTS];
    for (uint32_t i = 0; i < SLOTS; i++) {
        api_write_buffer(t, rig.set, 1 + i / 64, i % 64, bindings[2 - i / 64].descriptorType, slot(data, 0));
        offsets[i] = (SLOTS - 1 - i) * SLOT_BYTES;
    }
    rig_record(t, &rig, SLOTS, offsets, GLSL(
        layout(binding = 0) buffer R { uint r[]; };
        layout(binding = 1) uniform U { uint v; } u[64];
        layout(binding = 2) buffer S { uint v; } s[64];
        void main() { for (int i = 0; i < 64; i++) { r[i] = u[i].v; r[64 + i] = s[i].v; } }));
    test_submit(t);
    for (uint32_t i = 0; i < SLOTS; i++)
        EXPECT_EQ(rig.results[i], 100 + SLOTS - 1 - i);
}

TEST(the_largest_inline_block_uniform_buffer_and_push_constants_reach_their_last_word)
{
    VkPhysicalDeviceVulkan13Properties properties = {STYPE(PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)};
    api_get_properties(t, &properties);
    const VkPhysicalDeviceLimits *limits = &test_gpu(t)->properties.limits;
    uint32_t inline_bytes = properties.maxInlineUniformBlockSize, uniform_bytes = limits->maxUniformBufferRange;
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, STORAGE, 1, COMPUTE},
        {1, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, inline_bytes, COMPUTE},
        {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, COMPUTE}};
    struct rig rig = rig_new(t, 3, bindings, NULL, 0);

    const VkWriteDescriptorSetInlineUniformBlock block = {STYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), NULL, 4,
                                                          &(uint32_t){11}};
    const VkWriteDescriptorSet write = {
        STYPE(WRITE_DESCRIPTOR_SET), &block, rig.set, 1, inline_bytes - 4, 4, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK};
    vkUpdateDescriptorSets(test_gpu(t)->device, 1, &write, 0, NULL);
    struct test_buffer *uniforms = test_buffer_new(t, uniform_bytes, NULL);
    ((uint32_t *)uniforms->data)[uniform_bytes / 4 - 1] = 22;
    api_write_buffer(t, rig.set, 2, 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                     (VkDescriptorBufferInfo){uniforms->handle, 0, uniform_bytes});
    vkCmdPushConstants(test_commands(t), rig.layout, COMPUTE, limits->maxPushConstantsSize - 4, 4, &(uint32_t){33});

    const char *offsets = test_format(t, "const int AT_I = %u, AT_U = %u, AT_P = %u;", inline_bytes - 4,
                                      uniform_bytes - 4, limits->maxPushConstantsSize - 4);
    const char *body =
        GLSL(
        layout(binding = 0) buffer R { uint r[3]; };
        layout(binding = 1) uniform I { layout(offset = AT_I) uint i; };
        layout(binding = 2) uniform U { layout(offset = AT_U) uint u; };
        layout(push_constant) uniform P { layout(offset = AT_P) uint p; };
        void main() { r = uint[](i, u, p); });
    rig_record(t, &rig, 0, NULL, test_format(t, "%s %s", offsets, body));
    test_submit(t);
    EXPECT_BYTES(rig.results, ((uint32_t[]){11, 22, 33}), 3 * sizeof(uint32_t));
}

static void push_buffers(struct test *t, VkPipelineLayout layout, uint32_t set, uint32_t first, uint32_t count,
                         const VkDescriptorBufferInfo *buffers)
{
    const VkWriteDescriptorSet write = {STYPE(WRITE_DESCRIPTOR_SET), .dstArrayElement = first, count, STORAGE,
                                        .pBufferInfo = buffers};
    TEST_PROC(t, vkCmdPushDescriptorSet)(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout, set, 1, &write);
}

TEST(a_push_into_the_last_set_keeps_other_descriptors_and_spares_earlier_commands)
{
    enum { SETS = 8, PUSHED = 32 };
    EXPECT_EQ(test_gpu(t)->properties.limits.maxBoundDescriptorSets, SETS);
    VkDescriptorSetLayout sets[SETS];
    for (int i = 0; i < SETS - 1; i++)
        sets[i] = api_set_layout(t, 0, 0, NULL, NULL);
    sets[SETS - 1] = api_set_layout(t, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, 1,
                                    &(VkDescriptorSetLayoutBinding){0, STORAGE, PUSHED, COMPUTE}, NULL);
    VkPipelineLayout layout = api_pipeline_layout(t, SETS, sets);
    VkPipeline pipeline =
        api_compute_pipeline(t, layout, VK_NULL_HANDLE,
                             GLSL(layout(set = 7, binding = 0) buffer A { uint v; } a[32]; void main() { a[0].v += a[31].v; }), NULL);

    struct test_buffer *data = numbered_slots(t);
    VkDescriptorBufferInfo buffers[PUSHED + 1];
    for (uint32_t i = 0; i <= PUSHED; i++)
        buffers[i] = slot(data, i);
    push_buffers(t, layout, SETS - 1, 0, PUSHED, buffers);
    api_dispatch(t, pipeline);
    push_buffers(t, layout, SETS - 1, PUSHED - 1, 1, &buffers[PUSHED]);
    api_dispatch(t, pipeline);
    test_submit(t);
    EXPECT_EQ(*(uint32_t *)data->data, 100 + 131 + 132);
}

TEST_EACH_TIER(the_largest_storage_range_reaches_its_last_word)
{
    size_t range_bytes = test_gpu(t)->properties.limits.maxStorageBufferRange;
    EXPECT(range_bytes >= (size_t)2 << 30);
    struct test_buffer *buffer = test_buffer_new(t, range_bytes, NULL);
    test_dispatch(
        t, &(struct test_dispatch) {
            .shader = GLSL(layout(local_size_x = 2) in; layout(binding = 0) buffer B { uint w[]; };
                       void main() { w[(uint(w.length()) - 1) * gl_LocalInvocationIndex] = uint(w.length()); }), .bindings = {
                    {.buffer = buffer}
                }
        });
    EXPECT_EQ(((uint32_t *)buffer->data)[0], range_bytes / 4);
    EXPECT_EQ(((uint32_t *)buffer->data)[range_bytes / 4 - 1], range_bytes / 4);
}
