/* Descriptors whose type is the one that was last written. */
#include "support.h"

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER

enum { ELEMENTS = 4, BUFFER_VALUE = 11, TEXEL_BUFFER_VALUE = 22, IMAGE_VALUE = 33, BORDER_VALUE = 1 };

/* Reads each element of binding 1 as each type, as far as a push constant has a bit for that. */
static const char shader[] = GLSL(
    layout(binding = 0) buffer Results { uint results[]; }; layout(binding = 1) buffer Data { uint word; } buffers[4];
    layout(binding = 1) uniform usamplerBuffer texel_buffers[4]; layout(binding = 1) uniform utexture2D images[4];
    layout(binding = 1) uniform sampler samplers[4]; layout(binding = 2) uniform utexture2D plain_image;
    layout(push_constant) uniform Push { uint wanted; };

    uint read(uint element, uint type) {
        switch (type) {
        case 0: return buffers[element].word;
        case 1: return texelFetch(texel_buffers[element], 0).x;
        case 2: return texelFetch(usampler2D(images[element], samplers[3]), ivec2(0), 0).x;
        default: return textureLod(usampler2D(plain_image, samplers[element]), vec2(2), 0).x;
        }
    }

    void main() {
        for (uint i = 0; i < 16; i++)
            results[i] = (wanted >> i & 1) != 0 ? read(i / 4, i % 4) : 0;
    });

struct rig {
    VkPipelineLayout layout;
    VkDescriptorSet set;
    const uint32_t *results;
};

/* Elements 0 to 3 are a buffer, a texel buffer, an image and a sampler. Binding 2 is a copy of the image. */
static struct rig rig_new(struct test *t)
{
    VkDevice device = test_gpu(t)->device;
    static const VkDescriptorType types[] = {STORAGE, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                                             VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLER};
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, STORAGE, 1, COMPUTE}, {1, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, ELEMENTS, COMPUTE}, {2, types[2], 1, COMPUTE}};
    const VkMutableDescriptorTypeListEXT lists[] = {{0}, {ARRAY_COUNT(types), types}};
    const VkMutableDescriptorTypeCreateInfoEXT mutable = {STYPE(MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT), NULL, 2,
                                                          lists};
    const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT, 0};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo more = {STYPE(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO),
                                                              &mutable, 3, flags};
    const VkDescriptorSetLayoutCreateInfo info = {STYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), &more, 0, 3, bindings};
    VkDescriptorSetLayout set_layout;
    EXPECT_VK(vkCreateDescriptorSetLayout(device, &info, NULL, &set_layout));
    TEST_OWN(t, DescriptorSetLayout, set_layout);
    struct test_buffer *results = test_buffer_new(t, 16 * sizeof(uint32_t), NULL);
    const struct rig rig = {api_pipeline_layout(t, 1, &set_layout), api_set(t, set_layout, 3, bindings, 0),
                            results->data};
    api_write_buffer(t, rig.set, 0, 0, STORAGE, (VkDescriptorBufferInfo){results->handle, 0, VK_WHOLE_SIZE});

    struct test_image *image = binding_image(t, IMAGE_VALUE);
    const VkDescriptorBufferInfo buffer = {test_buffer_new(t, 4, &(uint32_t){BUFFER_VALUE})->handle, 0, 4};
    VkBufferView view =
        test_buffer_view_new(t, test_buffer_new(t, 4, &(uint32_t){TEXEL_BUFFER_VALUE}), VK_FORMAT_R32_UINT);
    VkSampler sampler = test_sampler_new(t, BINDING_BORDER_SAMPLER);
    const VkDescriptorImageInfo opaque = {sampler, image->view, VK_IMAGE_LAYOUT_GENERAL};
    /* Every element has been an image before. */
    for (uint32_t i = 0; i < 2 * ELEMENTS; i++) {
        const VkWriteDescriptorSet write = {STYPE(WRITE_DESCRIPTOR_SET), NULL,    rig.set, 1,    i / 2, 1,
                                            types[i % 2 ? i / 2 : 2],    &opaque, &buffer, &view};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    vkUpdateDescriptorSets(device, 0, NULL, 1,
                           &(VkCopyDescriptorSet){STYPE(COPY_DESCRIPTOR_SET), NULL, rig.set, 1, 2, rig.set, 2, 0, 1});
    return rig;
}

static void run(struct test *t, const struct rig *rig, uint32_t wanted)
{
    vkCmdBindDescriptorSets(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, rig->layout, 0, 1, &rig->set, 0, NULL);
    vkCmdPushConstants(test_commands(t), rig->layout, COMPUTE, 0, sizeof(wanted), &wanted);
    api_dispatch(t, api_compute_pipeline(t, rig->layout, VK_NULL_HANDLE, shader, NULL));
    test_submit(t);
}

TEST_EACH_TIER(one_binding_holds_every_type)
{
    const struct rig rig = rig_new(t);
    run(t, &rig, 0x8421);
    const uint32_t expected[16] = {BUFFER_VALUE, [5] = TEXEL_BUFFER_VALUE, [10] = IMAGE_VALUE, [15] = BORDER_VALUE};
    EXPECT_BYTES(rig.results, expected, sizeof(expected));
}

TEST(a_copy_changes_the_type)
{
    const struct rig rig = rig_new(t);
    const VkCopyDescriptorSet copies[] = {{STYPE(COPY_DESCRIPTOR_SET), NULL, rig.set, 1, 0, rig.set, 1, 2, 1},
                                          {STYPE(COPY_DESCRIPTOR_SET), NULL, rig.set, 2, 0, rig.set, 1, 0, 1},
                                          {STYPE(COPY_DESCRIPTOR_SET), NULL, rig.set, 1, 3, rig.set, 1, 1, 1}};
    vkUpdateDescriptorSets(test_gpu(t)->device, 0, NULL, ARRAY_COUNT(copies), copies);
    run(t, &rig, 0x0184);
    const uint32_t expected[16] = {[2] = IMAGE_VALUE, [7] = BORDER_VALUE, [8] = BUFFER_VALUE};
    EXPECT_BYTES(rig.results, expected, sizeof(expected));
}

TEST_EACH_TIER(reading_the_wrong_type_stays_inside_the_resource)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    const struct rig rig = rig_new(t);
    run(t, &rig, 0x7777);
    const uint32_t expected[16] = {BUFFER_VALUE, [5] = TEXEL_BUFFER_VALUE, [10] = IMAGE_VALUE};
    EXPECT_BYTES(rig.results, expected, sizeof(expected));
}
