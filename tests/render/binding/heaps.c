/* Descriptor heaps: every source of a mapping, and shaders that index the heaps themselves. */
#include "support.h"
#include <stdlib.h>

#define TYPE(name) VK_DESCRIPTOR_TYPE_##name
#define SOURCE(name) VK_DESCRIPTOR_MAPPING_SOURCE_##name##_EXT
#define MAP(binding, count, source, ...)                                                                               \
    {                                                                                                                  \
        STYPE(DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT), NULL, 0, binding, count, VK_SPIRV_RESOURCE_TYPE_ALL_EXT,        \
            SOURCE(source),                                                                                            \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
#define RESULTS_MAPPING MAP(0, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {0})
#define RESULTS GLSL(layout(binding = 0) buffer Results { uint results[]; };)
#define HEAPS "#extension GL_EXT_descriptor_heap : require\n" NON_UNIFORM

/* The resource heap has the results in slot 0, buffers from slot 1 on and images from FIRST_IMAGE on, each holding 100
 * plus its slot. So do the slots behind the heap. Sampler 0 repeats, and sampler 1 has a border. */
enum { SLOT = 64, SAMPLER = 32, FIRST_IMAGE = 5, SLOTS = 10, RESULT_WORDS = 16 };

struct rig {
    struct test *t;
    struct test_buffer resources, samplers;
    const uint32_t *results;
};

static void put(const struct rig *rig, size_t slot, VkDescriptorType type, const void *source)
{
    const VkResourceDescriptorInfoEXT info = {STYPE(RESOURCE_DESCRIPTOR_INFO_EXT), NULL, type, {source}};
    const VkHostAddressRangeEXT target = {(uint8_t *)rig->resources.data + slot * SLOT, SLOT};
    EXPECT_VK(TEST_PROC(rig->t, vkWriteResourceDescriptorsEXT)(test_gpu(rig->t)->device, 1, &info, &target));
}

static void put_image(const struct rig *rig, size_t slot, VkDescriptorType type, const struct test_image *image)
{
    const VkImageViewCreateInfo view = {STYPE(IMAGE_VIEW_CREATE_INFO),
                                        NULL,
                                        0,
                                        image->handle,
                                        VK_IMAGE_VIEW_TYPE_2D,
                                        image->desc.format,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    put(rig, slot, type,
        &(VkImageDescriptorInfoEXT){STYPE(IMAGE_DESCRIPTOR_INFO_EXT), NULL, &view, VK_IMAGE_LAYOUT_GENERAL});
}

static struct test_buffer *word(struct test *t, uint32_t value)
{
    return test_buffer_new(t, 4 * sizeof(value), (uint32_t[4]){value});
}

static struct rig rig_new(struct test *t)
{
    VkPhysicalDeviceDescriptorHeapPropertiesEXT sizes = {STYPE(PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT)};
    api_get_properties(t, &sizes);
    EXPECT(sizes.imageDescriptorSize == SLOT && sizes.samplerDescriptorSize == SAMPLER &&
           sizes.bufferDescriptorSize == 16);
    const struct test_buffer *results = test_buffer_new(t, RESULT_WORDS * sizeof(uint32_t), NULL);
    const struct rig rig = {t, binding_buffer(t, (size_t)SLOTS * SLOT, VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT),
                            binding_buffer(t, (size_t)2 * SAMPLER, VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT),
                            results->data};
    put(&rig, 0, TYPE(STORAGE_BUFFER), &(VkDeviceAddressRangeEXT){results->address, results->size_bytes});
    for (uint32_t slot = 1; slot < FIRST_IMAGE; slot++)
        put(&rig, slot, TYPE(STORAGE_BUFFER), &(VkDeviceAddressRangeEXT){word(t, 100 + slot)->address, 16});
    for (uint32_t slot = FIRST_IMAGE; slot < SLOTS + 2; slot++)
        put_image(&rig, slot, TYPE(SAMPLED_IMAGE), binding_image(t, 100 + slot));
    const VkSamplerCreateInfo samplers[] = {{STYPE(SAMPLER_CREATE_INFO)}, BINDING_BORDER_SAMPLER};
    const VkHostAddressRangeEXT targets[] = {{rig.samplers.data, SAMPLER},
                                             {(uint8_t *)rig.samplers.data + SAMPLER, SAMPLER}};
    EXPECT_VK(TEST_PROC(t, vkWriteSamplerDescriptorsEXT)(test_gpu(t)->device, 2, samplers, targets));
    return rig;
}

static void run(const struct rig *rig, const VkDescriptorSetAndBindingMappingEXT *mappings, uint32_t mapping_count,
                VkHostAddressRangeConstEXT push, const char *source)
{
    struct test *t = rig->t;
    const VkShaderDescriptorSetAndBindingMappingInfoEXT info = {
        STYPE(SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT), NULL, mapping_count, mappings};
    VkPipeline pipeline =
        binding_pipeline(t, VK_NULL_HANDLE, VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT, &info, source);
    VkCommandBuffer commands = test_commands(t);
    TEST_PROC(t, vkCmdBindResourceHeapEXT)(
        commands,
        &(VkBindHeapInfoEXT){STYPE(BIND_HEAP_INFO_EXT), NULL, {rig->resources.address, rig->resources.size_bytes}});
    TEST_PROC(t, vkCmdBindSamplerHeapEXT)(
        commands,
        &(VkBindHeapInfoEXT){STYPE(BIND_HEAP_INFO_EXT), NULL, {rig->samplers.address, rig->samplers.size_bytes}});
    if (push.size)
        TEST_PROC(t, vkCmdPushDataEXT)(commands, &(VkPushDataInfoEXT){STYPE(PUSH_DATA_INFO_EXT), NULL, 0, push});
    api_dispatch(t, pipeline);
    test_submit(t);
}

#define PUSH(object) ((VkHostAddressRangeConstEXT){&(object), sizeof(object)})
#define NO_PUSH ((VkHostAddressRangeConstEXT){0})
#define EXPECT_RESULTS(rig, ...)                                                                                       \
    EXPECT_BYTES((rig).results, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

TEST_EACH_TIER(buffers_come_from_every_source_of_a_mapping)
{
    const struct rig rig = rig_new(t);
    ((uint32_t *)rig.resources.data)[(SLOT + 32) / sizeof(uint32_t)] = 7;
    const struct {
        VkDeviceAddress address;
        uint32_t indices[4];
    } indirect = {word(t, 9)->address, {1, 4, 2, 3}};
    const struct {
        VkDeviceAddress indirect, address;
        uint32_t index, heap_offset_bytes, unused[2], data[4];
    } push = {test_buffer_new(t, sizeof(indirect), &indirect)->address, word(t, 8)->address, 2, 32, .data = {6}};
    const VkDescriptorSetAndBindingMappingEXT mappings[] = {
        MAP(0, 2, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {0, SLOT}),
        MAP(2, 1, HEAP_WITH_PUSH_INDEX, .pushIndex = {SLOT, 16, SLOT, SLOT}),
        MAP(3, 1, HEAP_WITH_INDIRECT_INDEX, .indirectIndex = {0, 0, 8, 2 * SLOT, SLOT}),
        MAP(4, 2, HEAP_WITH_INDIRECT_INDEX_ARRAY, .indirectIndexArray = {0, 0, 8, SLOT}),
        MAP(6, 1, PUSH_DATA, .pushDataOffset = 32),
        MAP(7, 1, RESOURCE_HEAP_DATA, .heapData = {SLOT, 20}),
        MAP(8, 1, PUSH_ADDRESS, .pushAddressOffset = 8),
        MAP(9, 1, INDIRECT_ADDRESS, .indirectAddress = {0, 0}),
    };
    run(&rig, mappings, ARRAY_COUNT(mappings), PUSH(push), NON_UNIFORM RESULTS GLSL(
        layout(local_size_x = 2) in; layout(binding = 1) buffer A { uint x; } a[2]; layout(binding = 2) buffer B { uint x; } b[2];
        layout(binding = 3) buffer C { uint x; } c[2]; layout(binding = 5) buffer D { uint x; } d[2];
        layout(binding = 6) uniform E { uint e; }; layout(binding = 7) uniform F { uint f; };
        layout(binding = 8) buffer G { uint g; }; layout(binding = 9) uniform H { uint h; };
        void main() {
            const uint i = gl_LocalInvocationIndex;
            results[i] = a[nonuniformEXT(i)].x;
            results[2 + i] = b[nonuniformEXT(i)].x;
            results[4 + i] = c[nonuniformEXT(i)].x;
            results[6 + i] = d[nonuniformEXT(i)].x;
            results[8 + i] = i == 0 ? e : f;
            if (i == 1)
                results[11] = h;
            else
                results[10] = g;
        }));
    EXPECT_RESULTS(rig, 101, 102, 103, 104, 102, 103, 104, 102, 6, 7, 8, 9);
}

TEST_EACH_TIER(samplers_come_from_their_heap_or_from_the_mapping)
{
    const struct rig rig = rig_new(t);
    const uint32_t push[] = {1 << 20 | 2, 1, 0};
    const VkSamplerCreateInfo border = BINDING_BORDER_SAMPLER;
    VkDescriptorSetAndBindingMappingEXT mappings[] = {
        RESULTS_MAPPING,
        MAP(1, 1, HEAP_WITH_PUSH_INDEX,
            .pushIndex = {FIRST_IMAGE * SLOT, 0, SLOT, .useCombinedImageSamplerIndex = true,
                          .samplerHeapIndexStride = SAMPLER}),
        MAP(2, 1, HEAP_WITH_PUSH_INDEX,
            .pushIndex = {FIRST_IMAGE * SLOT, 4, SLOT, .samplerPushOffset = 8, .samplerHeapIndexStride = SAMPLER}),
        MAP(3, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {8 * SLOT, 0, &border}),
        MAP(4, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {9 * SLOT}),
        MAP(4, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {SAMPLER}),
    };
    mappings[4].resourceMask = VK_SPIRV_RESOURCE_TYPE_SAMPLED_IMAGE_BIT_EXT;
    mappings[5].resourceMask = VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT;
    run(&rig, mappings, ARRAY_COUNT(mappings), PUSH(push), RESULTS GLSL(
        layout(binding = 1) uniform usampler2D one_index; layout(binding = 2) uniform usampler2D two_indices;
        layout(binding = 3) uniform usampler2D embedded; layout(binding = 4) uniform utexture2D image;
        layout(binding = 4) uniform sampler border;
        void main() {
            for (uint i = 0; i < 2; i++) {
                const vec2 at = vec2(0.5 + i);
                results[i] = textureLod(one_index, at, 0).x;
                results[2 + i] = textureLod(two_indices, at, 0).x;
                results[4 + i] = textureLod(embedded, at, 0).x;
                results[6 + i] = textureLod(usampler2D(image, border), at, 0).x;
            }
        }));
    EXPECT_RESULTS(rig, 107, 1, 106, 106, 108, 1, 109, 1);
}

TEST(shaders_that_differ_only_in_their_mappings_are_not_shared)
{
    const struct rig rig = rig_new(t);
    for (uint32_t slot = 1; slot < 3; slot++) {
        const VkDescriptorSetAndBindingMappingEXT mappings[] = {
            RESULTS_MAPPING, MAP(1, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {slot * SLOT})};
        run(&rig, mappings, 2, NO_PUSH, RESULTS GLSL(layout(binding = 1) buffer A { uint x; }; void main() { results[0] = x; }));
        EXPECT_EQ(rig.results[0], 100 + slot);
    }
}

TEST_EACH_TIER(a_shader_indexes_the_heaps_itself)
{
    const struct rig rig = rig_new(t);
    struct test_image *counter = binding_image(t, 50);
    put_image(&rig, 9, TYPE(STORAGE_IMAGE), counter);
    put(&rig, 8, TYPE(UNIFORM_TEXEL_BUFFER),
        &(VkTexelBufferDescriptorInfoEXT){
            STYPE(TEXEL_BUFFER_DESCRIPTOR_INFO_EXT), NULL, VK_FORMAT_R32_UINT, {word(t, 60)->address, 16}});
    run(&rig, NULL, 0, NO_PUSH, HEAPS GLSL(
        layout(local_size_x = 2) in; layout(descriptor_heap) buffer Words { uint words[]; } buffers[];
        layout(descriptor_heap) uniform utexture2D images[]; layout(descriptor_heap) uniform utextureBuffer texels[];
        layout(descriptor_heap, r32ui) uniform uimage2D stored[]; layout(descriptor_heap) uniform sampler samplers[];
        void main() {
            const uint i = gl_LocalInvocationIndex;
            buffers[0].words[i] = buffers[4 + 4 * i].words[0] + buffers[4].words.length();
            buffers[0].words[2 + i] = textureLod(usampler2D(images[5 + i], samplers[0]), vec2(2), 0).x;
            buffers[0].words[4 + i] = textureLod(usampler2D(images[7], samplers[i]), vec2(2), 0).x;
            buffers[0].words[6 + i] = texelFetch(texels[8], 0).x;
            imageAtomicAdd(stored[9], ivec2(0), 1 + i);
        }));
    EXPECT_RESULTS(rig, 105, 106, 105, 106, 107, 1, 60, 60);
    EXPECT_EQ(*(uint32_t *)test_image_read(counter, 0, 0), 53);
}

TEST_EACH_TIER(an_index_past_a_heap_is_null_and_is_reported)
{
    setenv("SCORIA_CHECK", "1", true);
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.robust = true, .invalid_usage = true});
    const struct rig rig = rig_new(t);
    /* The last would wrap to a good slot. */
    const uint32_t push[] = {SLOTS - 1, SLOTS, UINT32_MAX, (1 << 26) + FIRST_IMAGE};
    const VkDescriptorSetAndBindingMappingEXT mappings[] = {
        RESULTS_MAPPING, MAP(1, 1, HEAP_WITH_CONSTANT_OFFSET, .constantOffset = {0, SLOT}),
        MAP(2, 1, HEAP_WITH_PUSH_INDEX, .pushIndex = {0, 12, SLOT})};
    run(&rig, mappings, 3, PUSH(push), HEAPS "#extension GL_EXT_samplerless_texture_functions : require\n" RESULTS GLSL(
        layout(local_size_x = 4) in; layout(push_constant) uniform Push { uint indices[4]; };
        layout(binding = 1) uniform utexture2D mapped[]; layout(binding = 2) uniform utexture2D pushed;
        layout(descriptor_heap) uniform utexture2D images[];
        void main() {
            const uint i = gl_LocalInvocationIndex;
            results[i] = texelFetch(mapped[nonuniformEXT(indices[i])], ivec2(0), 0).x;
            results[4 + i] = texelFetch(images[indices[i]], ivec2(0), 0).x;
            results[8 + i] = texelFetch(pushed, ivec2(0), 0).x;
        }));
    EXPECT_RESULTS(rig, 109, 0, 0, 0, 109, 0, 0, 0, 0);
    EXPECT_CONTAINS(gpu->messages, "out-of-range descriptor: element 10 of \"mapped\" at set 0, binding 1");
    EXPECT_CONTAINS(gpu->messages, "out-of-range descriptor: element 0 of \"pushed\"");
    EXPECT_CONTAINS(gpu->messages, "out-of-range descriptor: offset 640 is past the 640 bytes of the resource heap");
}

TEST(a_border_colour_s_index_is_given_out_once)
{
    VkDevice device = test_gpu(t)->device;
    const VkSamplerCustomBorderColorCreateInfoEXT color = {STYPE(SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT)};
    PFN_vkRegisterCustomBorderColorEXT add = TEST_PROC(t, vkRegisterCustomBorderColorEXT);
    uint32_t first, second;
    EXPECT_VK(add(device, &color, false, &first));
    EXPECT_VK(add(device, &color, false, &second));
    EXPECT(first != second);
    EXPECT_EQ(add(device, &color, true, &first), VK_ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS);
    TEST_PROC(t, vkUnregisterCustomBorderColorEXT)(device, first);
    EXPECT_VK(add(device, &color, true, &first));
}
