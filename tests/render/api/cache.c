/* Pipeline caches. */
#include "support.h"

static const char *const shader = GLSL(layout(binding = 0) buffer B { uint w; }; void main() { w = w * 3 + 1; });

struct bytes {
    uint8_t *data;
    size_t size;
};

static VkPipelineCache cache_new(struct test *t, struct bytes bytes)
{
    /* GPU-assisted validation rewrites a shader differently each time, so nothing would be hit. */
    api_avoid_gpu_assisted_validation();
    VkPipelineCache cache;
    EXPECT_VK(vkCreatePipelineCache(
        test_gpu(t)->device,
        &(VkPipelineCacheCreateInfo){STYPE(PIPELINE_CACHE_CREATE_INFO), NULL, 0, bytes.size, bytes.data}, NULL,
        &cache));
    TEST_OWN(t, PipelineCache, cache);
    return cache;
}

static struct bytes data_of(struct test *t, VkPipelineCache cache)
{
    struct bytes bytes = {0};
    EXPECT_VK(vkGetPipelineCacheData(test_gpu(t)->device, cache, &bytes.size, NULL));
    bytes.data = test_alloc(t, bytes.size);
    EXPECT_VK(vkGetPipelineCacheData(test_gpu(t)->device, cache, &bytes.size, bytes.data));
    return bytes;
}

/* Makes the pipeline, checks what it computes, and returns whether the cache had it. */
static bool is_hit(struct test *t, VkPipelineCache cache)
{
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set_layout = api_set_layout(t, 0, 1, &binding, NULL);
    VkPipelineLayout layout = api_pipeline_layout(t, 1, &set_layout);
    VkDescriptorSet set = api_set(t, set_layout, 1, &binding, 0);
    struct test_buffer *buffer = test_buffer_new(t, 4, &(uint32_t){5});
    api_write_buffer(t, set, 0, 0, binding.descriptorType, (VkDescriptorBufferInfo){buffer->handle, 0, 4});

    VkPipelineCreationFeedback feedback = {0};
    vkCmdBindDescriptorSets(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    api_dispatch(t, api_compute_pipeline(t, layout, cache, shader, &feedback));
    test_submit(t);
    EXPECT_EQ(*(uint32_t *)buffer->data, 16);
    EXPECT(feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
    return feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
}

TEST(a_cache_is_hit_again_after_saving_and_merging)
{
    VkPipelineCache first = cache_new(t, (struct bytes){0});
    EXPECT(!is_hit(t, first));
    EXPECT(is_hit(t, first));
    struct bytes saved = data_of(t, first);
    EXPECT_BYTES(saved.data + 16, test_gpu(t)->properties.pipelineCacheUUID, VK_UUID_SIZE);

    VkPipelineCache sources[] = {cache_new(t, saved), first}, merged = cache_new(t, (struct bytes){0});
    EXPECT(is_hit(t, sources[0]));
    EXPECT_VK(vkMergePipelineCaches(test_gpu(t)->device, merged, 2, sources));
    EXPECT(is_hit(t, merged));
    EXPECT_EQ(data_of(t, merged).size, saved.size);
}

TEST(a_short_buffer_gets_only_whole_entries)
{
    VkPipelineCache cache = cache_new(t, (struct bytes){0});
    EXPECT(!is_hit(t, cache));
    struct bytes bytes = data_of(t, cache);
    bytes.size--;
    EXPECT_EQ(vkGetPipelineCacheData(test_gpu(t)->device, cache, &bytes.size, bytes.data), VK_INCOMPLETE);
    EXPECT_EQ(bytes.size, sizeof(VkPipelineCacheHeaderVersionOne));
    bytes.size--;
    EXPECT_EQ(vkGetPipelineCacheData(test_gpu(t)->device, cache, &bytes.size, bytes.data), VK_INCOMPLETE);
    EXPECT_EQ(bytes.size, 0);
}

TEST(damaged_or_truncated_data_is_a_miss)
{
    VkPipelineCache cache = cache_new(t, (struct bytes){0});
    EXPECT(!is_hit(t, cache));
    struct bytes saved = data_of(t, cache);
    for (size_t at = 1; at < saved.size; at += 1 + at / 4) {
        test_context("byte %zu", at);
        EXPECT(!is_hit(t, cache_new(t, (struct bytes){saved.data, at})));
        saved.data[at] ^= 4;
        EXPECT(!is_hit(t, cache_new(t, saved)));
        saved.data[at] ^= 4;
    }
}
