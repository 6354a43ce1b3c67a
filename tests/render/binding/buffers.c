/* Sets in descriptor buffers. */
#include "support.h"
#include <stdlib.h>

#define TYPE(name) VK_DESCRIPTOR_TYPE_##name
#define IN_BUFFER VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT
#define HOLDS_DESCRIPTORS                                                                                              \
    (VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT)

enum { SET_OFFSET_BYTES = 256, BUFFER_BYTES = 1024, RESULTS = 16 };

struct rig {
    struct test *t;
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes;
    VkDescriptorSetLayout set_layout;
    struct test_buffer descriptors;
    const uint32_t *results;
};

/* Of a binding's first descriptor, in the buffer. */
static VkDeviceSize offset_of(const struct rig *rig, uint32_t binding)
{
    VkDeviceSize offset_bytes;
    TEST_PROC(rig->t, vkGetDescriptorSetLayoutBindingOffsetEXT)(test_gpu(rig->t)->device, rig->set_layout, binding,
                                                                &offset_bytes);
    return SET_OFFSET_BYTES + offset_bytes;
}

static void put(const struct rig *rig, VkDeviceSize offset_bytes, VkDescriptorType type, size_t size_bytes,
                const void *source)
{
    const VkDescriptorGetInfoEXT info = {STYPE(DESCRIPTOR_GET_INFO_EXT), NULL, type, {source}};
    TEST_PROC(rig->t, vkGetDescriptorEXT)(test_gpu(rig->t)->device, &info, size_bytes,
                                          (uint8_t *)rig->descriptors.data + offset_bytes);
}

static VkDescriptorAddressInfoEXT memory_of(const struct test_buffer *buffer)
{
    return (VkDescriptorAddressInfoEXT){STYPE(DESCRIPTOR_ADDRESS_INFO_EXT), NULL, buffer->address, buffer->size_bytes,
                                        VK_FORMAT_R32_UINT};
}

static const VkDescriptorAddressInfoEXT *word(struct test *t, uint32_t value)
{
    VkDescriptorAddressInfoEXT *info = test_alloc(t, sizeof(*info));
    *info = memory_of(test_buffer_new(t, sizeof(value), &value));
    return info;
}

static const VkDescriptorImageInfo *texel(struct test *t, uint32_t value, VkSampler sampler)
{
    VkDescriptorImageInfo *info = test_alloc(t, sizeof(*info));
    *info = (VkDescriptorImageInfo){sampler, binding_image(t, value)->view, VK_IMAGE_LAYOUT_GENERAL};
    return info;
}

/* Binding 0 gets a buffer for results. */
static struct rig rig_new(struct test *t, VkDescriptorSetLayout set_layout)
{
    struct test_buffer *results = test_buffer_new(t, RESULTS * sizeof(uint32_t), NULL);
    struct rig rig = {t,
                      {STYPE(PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT)},
                      set_layout,
                      binding_buffer(t, BUFFER_BYTES, HOLDS_DESCRIPTORS),
                      results->data};
    api_get_properties(t, &rig.sizes);
    const VkDescriptorAddressInfoEXT memory = memory_of(results);
    put(&rig, offset_of(&rig, 0), TYPE(STORAGE_BUFFER), rig.sizes.storageBufferDescriptorSize, &memory);
    return rig;
}

static void bind(const struct rig *rig, VkPipelineLayout layout)
{
    struct test *t = rig->t;
    const VkDescriptorBufferBindingInfoEXT buffer = {STYPE(DESCRIPTOR_BUFFER_BINDING_INFO_EXT), NULL,
                                                     rig->descriptors.address, HOLDS_DESCRIPTORS};
    TEST_PROC(t, vkCmdBindDescriptorBuffersEXT)(test_commands(t), 1, &buffer);
    TEST_PROC(t, vkCmdSetDescriptorBufferOffsetsEXT)(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1,
                                                     &(uint32_t){0}, &(VkDeviceSize){SET_OFFSET_BYTES});
}

static VkPipeline pipeline_new(struct test *t, VkPipelineLayout layout, const char *source)
{
    return binding_pipeline(t, layout, VK_PIPELINE_CREATE_2_DESCRIPTOR_BUFFER_BIT_EXT, NULL, source);
}

static void run(const struct rig *rig, const char *source)
{
    VkPipelineLayout layout = api_pipeline_layout(rig->t, 1, &rig->set_layout);
    bind(rig, layout);
    api_dispatch(rig->t, pipeline_new(rig->t, layout, source));
    test_submit(rig->t);
}

TEST_EACH_TIER(a_descriptor_buffer_holds_every_type_beside_pushed_and_embedded_sets)
{
    VkSampler border = test_sampler_new(t, BINDING_BORDER_SAMPLER),
              repeat = test_sampler_new(t, (VkSamplerCreateInfo){0});
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, TYPE(STORAGE_BUFFER), 1, COMPUTE}, {1, TYPE(UNIFORM_TEXEL_BUFFER), 2, COMPUTE},
        {2, TYPE(UNIFORM_BUFFER), 1, COMPUTE}, {4, TYPE(SAMPLED_IMAGE), 1, COMPUTE},
        {5, TYPE(SAMPLER), 1, COMPUTE},        {6, TYPE(COMBINED_IMAGE_SAMPLER), 2, COMPUTE},
        {7, TYPE(STORAGE_IMAGE), 1, COMPUTE},  {3, TYPE(INLINE_UNIFORM_BLOCK), 4, COMPUTE}};
    const VkDescriptorSetLayoutBinding embedded = {0, TYPE(SAMPLER), 1, COMPUTE, &border},
                                       pushed = {0, TYPE(STORAGE_BUFFER), 1, COMPUTE};
    const VkDescriptorSetLayout sets[] = {
        api_set_layout(t, IN_BUFFER, ARRAY_COUNT(bindings), bindings, NULL),
        api_set_layout(t, IN_BUFFER | VK_DESCRIPTOR_SET_LAYOUT_CREATE_EMBEDDED_IMMUTABLE_SAMPLERS_BIT_EXT, 1, &embedded,
                       NULL),
        api_set_layout(t, IN_BUFFER | VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, 1, &pushed, NULL)};
    const struct rig rig = rig_new(t, sets[0]);
    const size_t texel_buffer_bytes = rig.sizes.uniformTexelBufferDescriptorSize,
                 combined_bytes = rig.sizes.combinedImageSamplerDescriptorSize;
    put(&rig, offset_of(&rig, 1) + texel_buffer_bytes, TYPE(UNIFORM_TEXEL_BUFFER), texel_buffer_bytes, word(t, 11));
    put(&rig, offset_of(&rig, 2), TYPE(UNIFORM_BUFFER), rig.sizes.uniformBufferDescriptorSize, word(t, 12));
    memcpy((uint8_t *)rig.descriptors.data + offset_of(&rig, 3), &(uint32_t){13}, sizeof(uint32_t));
    put(&rig, offset_of(&rig, 4), TYPE(SAMPLED_IMAGE), rig.sizes.sampledImageDescriptorSize, texel(t, 14, NULL));
    put(&rig, offset_of(&rig, 5), TYPE(SAMPLER), rig.sizes.samplerDescriptorSize, (const void *)&repeat);
    put(&rig, offset_of(&rig, 6) + combined_bytes, TYPE(COMBINED_IMAGE_SAMPLER), combined_bytes, texel(t, 16, repeat));
    put(&rig, offset_of(&rig, 7), TYPE(STORAGE_IMAGE), rig.sizes.storageImageDescriptorSize, texel(t, 17, NULL));
    VkDeviceSize size_bytes;
    TEST_PROC(t, vkGetDescriptorSetLayoutSizeEXT)(test_gpu(t)->device, sets[0], &size_bytes);
    EXPECT_EQ(SET_OFFSET_BYTES + size_bytes, offset_of(&rig, 7) + rig.sizes.storageImageDescriptorSize);

    VkPipelineLayout layout = api_pipeline_layout(t, ARRAY_COUNT(sets), sets);
    bind(&rig, layout);
    TEST_PROC(t, vkCmdBindDescriptorBufferEmbeddedSamplersEXT)(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout,
                                                               1);
    const VkDescriptorBufferInfo buffer = {test_buffer_new(t, 4, &(uint32_t){18})->handle, 0, 4};
    const VkWriteDescriptorSet write = {STYPE(WRITE_DESCRIPTOR_SET), .descriptorCount = 1,
                                        .descriptorType = TYPE(STORAGE_BUFFER), .pBufferInfo = &buffer};
    TEST_PROC(t, vkCmdPushDescriptorSetKHR)(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout, 2, 1, &write);
    const char *shader = GLSL(
        layout(binding = 0) buffer Results { uint results[8]; }; layout(binding = 1) uniform usamplerBuffer texels[2];
        layout(binding = 2) uniform Block { uint in_block; }; layout(binding = 3) uniform Inline { uint in_set; };
        layout(binding = 4) uniform utexture2D image; layout(binding = 5) uniform sampler repeat;
        layout(binding = 6) uniform usampler2D combined[2]; layout(binding = 7, r32ui) uniform uimage2D stored;
        layout(set = 1, binding = 0) uniform sampler border; layout(set = 2, binding = 0) buffer Pushed { uint pushed; };
        void main() {
            results = uint[](texelFetch(texels[1], 0).x, in_block, in_set, textureLod(usampler2D(image, repeat), vec2(2), 0).x,
                             textureLod(usampler2D(image, border), vec2(2), 0).x, textureLod(combined[1], vec2(2), 0).x,
                             imageLoad(stored, ivec2(0)).x, pushed);
        });
    api_dispatch(t, pipeline_new(t, layout, shader));
    test_submit(t);
    const uint32_t expected[] = {11, 12, 13, 14, 1, 16, 17, 18};
    EXPECT_BYTES(rig.results, expected, sizeof(expected));
}

TEST_EACH_TIER(a_descriptor_that_the_device_writes_is_seen_by_the_next_dispatch)
{
    const VkDescriptorSetLayoutBinding bindings[] = {{0, TYPE(STORAGE_BUFFER), 1, COMPUTE},
                                                     {1, TYPE(UNIFORM_TEXEL_BUFFER), 1, COMPUTE}};
    const struct rig rig = rig_new(t, api_set_layout(t, IN_BUFFER, 2, bindings, NULL));
    const size_t size_bytes = rig.sizes.uniformTexelBufferDescriptorSize;
    VkDescriptorAddressInfoEXT narrow = *word(t, 0x0403);
    narrow.format = VK_FORMAT_R8_UINT;
    put(&rig, 0, TYPE(UNIFORM_TEXEL_BUFFER), size_bytes, &narrow);
    put(&rig, offset_of(&rig, 1), TYPE(UNIFORM_TEXEL_BUFFER), size_bytes, word(t, 0x0201));
    VkPipelineLayout layout = api_pipeline_layout(t, 1, &rig.set_layout);
    VkPipeline pipeline =
        pipeline_new(t, layout,
                     GLSL(layout(binding = 0) buffer Results { uint result; };
        layout(binding = 1) uniform usamplerBuffer texels; void main() { result = result << 16 | texelFetch(texels, 0).x; }));
    bind(&rig, layout);
    api_dispatch(t, pipeline);
    vkCmdUpdateBuffer(test_commands(t), rig.descriptors.handle, offset_of(&rig, 1), size_bytes, rig.descriptors.data);
    test_barrier(t);
    api_dispatch(t, pipeline);
    test_submit(t);
    EXPECT_EQ(rig.results[0], 0x02010003);
}

TEST(mutable_types_start_together_in_a_descriptor_buffer)
{
    const VkDescriptorType types[] = {TYPE(SAMPLER), TYPE(SAMPLED_IMAGE)};
    const VkDescriptorSetLayoutBinding bindings[] = {{0, TYPE(STORAGE_BUFFER), 1, COMPUTE},
                                                     {1, TYPE(MUTABLE_EXT), 2, COMPUTE}};
    const VkMutableDescriptorTypeListEXT lists[] = {{0}, {2, types}};
    const VkMutableDescriptorTypeCreateInfoEXT mutable = {STYPE(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT), NULL, 2,
                                                          lists};
    const VkDescriptorSetLayoutCreateInfo info = {STYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), &mutable, IN_BUFFER, 2,
                                                  bindings};
    VkDescriptorSetLayout set_layout;
    EXPECT_VK(vkCreateDescriptorSetLayout(test_gpu(t)->device, &info, NULL, &set_layout));
    TEST_OWN(t, DescriptorSetLayout, set_layout);
    const struct rig rig = rig_new(t, set_layout);
    VkSampler border = test_sampler_new(t, BINDING_BORDER_SAMPLER);
    const size_t stride_bytes = rig.sizes.sampledImageDescriptorSize;
    put(&rig, offset_of(&rig, 1), TYPE(SAMPLED_IMAGE), stride_bytes, texel(t, 7, NULL));
    put(&rig, offset_of(&rig, 1) + stride_bytes, TYPE(SAMPLER), rig.sizes.samplerDescriptorSize, (const void *)&border);
    run(&rig, GLSL(layout(binding = 0) buffer Results { uint results[2]; }; layout(binding = 1) uniform utexture2D images[2];
                   layout(binding = 1) uniform sampler samplers[2]; void main() {
        for (int i = 0; i < 2; i++)
            results[i] = textureLod(usampler2D(images[0], samplers[1]), vec2(0.5 + i), 0).x;
    }));
    EXPECT_BYTES(rig.results, ((uint32_t[]){7, 1}), 2 * sizeof(uint32_t));
}

TEST_EACH_TIER(descriptors_that_are_not_used_may_be_any_bytes)
{
    const VkDescriptorSetLayoutBinding bindings[] = {{0, TYPE(STORAGE_BUFFER), 1, COMPUTE},
                                                     {1, TYPE(UNIFORM_BUFFER), 1, COMPUTE},
                                                     {2, TYPE(COMBINED_IMAGE_SAMPLER), 1, COMPUTE}};
    const struct rig rig = rig_new(t, api_set_layout(t, IN_BUFFER, 3, bindings, NULL));
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, 4, 4, .levels = 3});
    const VkDescriptorImageInfo mipmapped = {test_sampler_new(t, (VkSamplerCreateInfo){.maxLod = 9}), image->view,
                                             VK_IMAGE_LAYOUT_GENERAL};
    uint8_t *bytes = rig.descriptors.data;
    put(&rig, offset_of(&rig, 2), TYPE(COMBINED_IMAGE_SAMPLER), rig.sizes.combinedImageSamplerDescriptorSize,
        &mipmapped);
    /* The image keeps its key, so that its code is built, but all its addresses lead nowhere. */
    memset(bytes + offset_of(&rig, 1), 0x55, rig.sizes.uniformBufferDescriptorSize);
    memset(bytes + offset_of(&rig, 2), 0x55, 16);
    memset(bytes + offset_of(&rig, 2) + 24, 0x55, 40);
    run(&rig, GLSL(layout(local_size_x = 64) in; layout(binding = 0) buffer Results { uint results[]; };
                   layout(binding = 1) uniform Block { uint in_block; }; layout(binding = 2) uniform usampler2D image; void main() {
        if (results[1 + gl_LocalInvocationIndex % 4] != 0)
            results[5] = in_block + textureLod(image, vec2(0), results[2]).x;
        results[0] = 1;
    }));
    EXPECT_EQ(rig.results[0], 1);
}

TEST_EACH_TIER(an_index_past_the_descriptor_buffer_is_null_and_is_reported)
{
    setenv("SCORIA_CHECK", "1", true);
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.robust = true, .invalid_usage = true});
    const VkDescriptorSetLayoutBinding bindings[] = {{0, TYPE(STORAGE_BUFFER), 1, COMPUTE},
                                                     {1, TYPE(STORAGE_IMAGE), 1000, COMPUTE}};
    const struct rig rig = rig_new(t, api_set_layout(t, IN_BUFFER, 2, bindings, NULL));
    const size_t stride_bytes = rig.sizes.storageImageDescriptorSize;
    const VkDescriptorImageInfo *image = texel(t, 5, NULL);
    for (size_t i = 0; i < RESULTS; i++)
        put(&rig, offset_of(&rig, 1) + i * stride_bytes, TYPE(STORAGE_IMAGE), stride_bytes, image);
    run(&rig, NON_UNIFORM GLSL(layout(local_size_x = 16) in; layout(binding = 0) buffer Results { uint results[]; };
                               layout(binding = 1, r32ui) uniform uimage2D images[]; void main() {
        results[gl_LocalInvocationIndex] = imageLoad(images[nonuniformEXT(gl_LocalInvocationIndex)], ivec2(0)).x;
    }));
    const size_t inside = (BUFFER_BYTES - offset_of(&rig, 1)) / stride_bytes;
    for (size_t i = 0; i < RESULTS; i++)
        EXPECT_EQ(rig.results[i], i < inside ? 5 : 0);
    EXPECT_CONTAINS(gpu->messages,
                    test_format(t, "out-of-range descriptor: element %zu of \"images\" at set 0, binding 1", inside));
}
