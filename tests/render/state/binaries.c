/* Shader objects, and the binaries of those and of pipelines. */
#include "scene.h"
#include <stdlib.h>

#define CALL(name, ...) TEST_PROC(t, name)(test_gpu(t)->device, __VA_ARGS__)

/* The shader is gone by the end, so whoever loads the binary must really read it. */
static VkShaderCreateInfoEXT binary_of(struct test *t, VkShaderCreateInfoEXT info)
{
    VkShaderEXT shader;
    EXPECT_VK(CALL(vkCreateShadersEXT, 1, &info, NULL, &shader));
    EXPECT_VK(CALL(vkGetShaderBinaryDataEXT, shader, &info.codeSize, NULL));
    uint8_t *data = test_alloc(t, info.codeSize);
    EXPECT_EQ(CALL(vkGetShaderBinaryDataEXT, shader, &(size_t){info.codeSize - 1}, data), VK_INCOMPLETE);
    EXPECT_BYTES(data, test_alloc(t, info.codeSize), info.codeSize);
    EXPECT_VK(CALL(vkGetShaderBinaryDataEXT, shader, &info.codeSize, data));
    CALL(vkDestroyShaderEXT, shader, NULL);
    info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    info.pCode = data;
    return info;
}

static struct scene_settings with_all_stages(void)
{
    struct scene_settings settings = scene_defaults();
    settings.tessellates = true;
    settings.assembly.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    return settings;
}

TEST_EACH_TIER(shader_objects_from_binaries_draw_what_a_pipeline_does)
{
    struct scene *scene = scene_new(t);
    const struct scene_settings settings = with_all_stages();
    VkShaderEXT shaders[SCENE_STAGES];
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        const VkShaderCreateInfoEXT info = binary_of(t, scene_shader_info(scene, i));
        shaders[i] = scene_create_shader(scene, &info);
    }
    scene_begin(scene, &settings);
    scene_bind_shaders(scene, &settings, shaders);
    scene_draw(scene, &settings);
    const uint64_t picture = scene_end(scene);
    EXPECT_EQ(picture, scene_picture(scene, &settings));
}

static void expect_incompatible(struct test *t, const VkShaderCreateInfoEXT *good, const VkShaderCreateInfoEXT *bad)
{
    VkShaderEXT shaders[2];
    EXPECT_EQ(CALL(vkCreateShadersEXT, 2, (VkShaderCreateInfoEXT[]){*good, *bad}, NULL, shaders),
              VK_INCOMPATIBLE_SHADER_BINARY_EXT);
    EXPECT(shaders[0] && !shaders[1]);
    CALL(vkDestroyShaderEXT, shaders[0], NULL);
}

/* It is valid to try any bytes, so no warning may come of it. */
TEST(a_shader_binary_that_is_cut_damaged_or_of_another_stage_is_incompatible)
{
    const VkShaderCreateInfoEXT good = binary_of(t, scene_shader_info(scene_new(t), 0));
    VkShaderCreateInfoEXT bad = good;
    uint8_t *bytes = memcpy(test_alloc(t, good.codeSize), good.pCode, good.codeSize);
    bad.pCode = bytes;
    for (size_t at = 1; at < good.codeSize; at += 1 + at / 8) {
        test_context("byte %zu", at);
        bad.codeSize = at;
        expect_incompatible(t, &good, &bad);
        bad.codeSize = good.codeSize;
        bytes[at] ^= 4;
        expect_incompatible(t, &good, &bad);
        bytes[at] ^= 4;
    }
    bad.stage = VK_SHADER_STAGE_FRAGMENT_BIT;
    bad.nextStage = 0;
    expect_incompatible(t, &good, &bad);
    EXPECT_CONTAINS(test_gpu(t)->messages, "cut short or damaged");
}

static void dispatch_shader_object(struct test *t, const char *source, const struct test_buffer *buffer)
{
    static const VkPushConstantRange push = {VK_SHADER_STAGE_ALL, 0, TEST_PUSH_BYTES};
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    const struct test_spirv spirv = test_compile(t, stage, source);
    const struct test_layout layout =
        test_layout_new(t, (struct test_binding[TEST_MAX_BINDINGS]){[3] = {.buffer = buffer}});
    const VkSpecializationInfo constants = {1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &(uint32_t){100}};
    const VkShaderCreateInfoEXT info =
        binary_of(t, (VkShaderCreateInfoEXT){VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT, NULL, 0, stage, 0,
                                             VK_SHADER_CODE_TYPE_SPIRV_EXT, 4 * spirv.word_count, spirv.words, "main",
                                             1, &layout.set_layout, 1, &push, &constants});
    VkShaderEXT shader = scene_create_shader(&(struct scene){t}, &info);
    test_name_object(t, VK_OBJECT_TYPE_SHADER_EXT, shader, "counter");
    TEST_PROC(t, vkCmdBindShadersEXT)(test_commands(t), 1, &stage, &shader);
    vkCmdBindDescriptorSets(test_commands(t), VK_PIPELINE_BIND_POINT_COMPUTE, layout.handle, 0, 1, &layout.set, 0,
                            NULL);
    vkCmdDispatch(test_commands(t), 3, 1, 1);
}

static const char count_up[] = GLSL(
    layout(constant_id = 7) const uint start = 0;
    layout(binding = 3) buffer Out { uint words[]; };
    void main() { words[gl_WorkGroupID.x] = start + gl_WorkGroupID.x; });

TEST_EACH_TIER(a_compute_shader_object_keeps_its_constants_and_layout_in_its_binary)
{
    struct test_buffer *buffer = test_buffer_new(t, 12, NULL);
    dispatch_shader_object(t, count_up, buffer);
    test_submit(t);
    EXPECT_BYTES(buffer->data, ((uint32_t[]){100, 101, 102}), 12);
}

TEST(the_watchdog_names_a_shader_object)
{
    static const char endless[] = GLSL(
        layout(binding = 3) volatile buffer Out { uint word; };
        void main() { while (word == 0) {} });
    setenv("SCORIA_TIMEOUT_MS", "200", true);
    setenv("SCORIA_LOG", "off", true);
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    dispatch_shader_object(t, endless, test_buffer_new(t, 4, NULL));
    EXPECT_EQ(test_try_submit(t), VK_ERROR_DEVICE_LOST);
    EXPECT_CONTAINS(test_gpu(t)->messages, "vkCmdDispatch, in the compute stage of shader object \"counter\"");
}

struct saved {
    VkPipelineBinaryKeysAndDataKHR info;
    VkPipelineBinaryKeyKHR keys[SCENE_STAGES];
    VkPipelineBinaryDataKHR data[SCENE_STAGES];
};

static VkResult create_binaries(struct test *t, VkPipeline pipeline, const struct saved *saved, uint32_t *count,
                                VkPipelineBinaryKHR *binaries)
{
    const VkPipelineBinaryCreateInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR, NULL,
                                                saved ? &saved->info : NULL, pipeline};
    VkPipelineBinaryHandlesInfoKHR handles = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, NULL, *count,
                                              binaries};
    const VkResult result = CALL(vkCreatePipelineBinariesKHR, &info, NULL, &handles);
    *count = handles.pipelineBinaryCount;
    return result;
}

/* As above, nothing but the bytes is left. */
static struct saved *save_pipeline(struct test *t, VkGraphicsPipelineCreateInfo info)
{
    const VkPipelineCreateFlags2CreateInfo flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, info.pNext,
                                                    VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    info.pNext = &flags;
    VkPipeline pipeline;
    EXPECT_VK(vkCreateGraphicsPipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    struct saved *saved = test_alloc(t, sizeof(*saved));
    saved->info = (VkPipelineBinaryKeysAndDataKHR){0, saved->keys, saved->data};
    VkPipelineBinaryKHR binaries[SCENE_STAGES];
    EXPECT_VK(create_binaries(t, pipeline, NULL, &saved->info.binaryCount, NULL));
    EXPECT_EQ(saved->info.binaryCount, info.stageCount);
    EXPECT_VK(create_binaries(t, pipeline, NULL, &saved->info.binaryCount, binaries));
    EXPECT_VK(CALL(vkReleaseCapturedPipelineDataKHR,
                   &(VkReleaseCapturedPipelineDataInfoKHR){VK_STRUCTURE_TYPE_RELEASE_CAPTURED_PIPELINE_DATA_INFO_KHR,
                                                           NULL, pipeline},
                   NULL));
    vkDestroyPipeline(test_gpu(t)->device, pipeline, NULL);

    for (uint32_t i = 0; i < saved->info.binaryCount; i++) {
        const VkPipelineBinaryDataInfoKHR which = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR, NULL, binaries[i]};
        VkPipelineBinaryDataKHR *data = &saved->data[i];
        saved->keys[i].sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR;
        EXPECT_VK(CALL(vkGetPipelineBinaryDataKHR, &which, &saved->keys[i], &data->dataSize, NULL));
        data->pData = test_alloc(t, data->dataSize--);
        EXPECT_EQ(CALL(vkGetPipelineBinaryDataKHR, &which, &saved->keys[i], &data->dataSize, data->pData),
                  VK_ERROR_NOT_ENOUGH_SPACE_KHR);
        EXPECT_VK(CALL(vkGetPipelineBinaryDataKHR, &which, &saved->keys[i], &data->dataSize, data->pData));
        CALL(vkDestroyPipelineBinaryKHR, binaries[i], NULL);
    }
    return saved;
}

TEST(a_pipeline_from_binaries_needs_no_modules)
{
    struct scene *scene = scene_new(t);
    const struct scene_settings settings = with_all_stages();
    VkGraphicsPipelineCreateInfo *info = scene_pipeline_info(scene, &settings, NULL);
    const struct saved *saved = save_pipeline(t, *info);
    VkPipelineBinaryKHR binaries[SCENE_STAGES];
    VkPipelineBinaryInfoKHR given = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, info->pNext, SCENE_STAGES, binaries};
    EXPECT_VK(create_binaries(t, VK_NULL_HANDLE, saved, &given.binaryCount, binaries));
    info->pNext = &given;
    for (uint32_t i = 0; i < info->stageCount; i++)
        ((VkPipelineShaderStageCreateInfo *)info->pStages)[i].module = VK_NULL_HANDLE;
    VkPipeline pipeline = scene_create(scene, info);
    for (uint32_t i = 0; i < given.binaryCount; i++)
        CALL(vkDestroyPipelineBinaryKHR, binaries[i], NULL);

    scene_begin(scene, &settings);
    vkCmdBindPipeline(test_commands(t), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    scene_draw(scene, &settings);
    const uint64_t picture = scene_end(scene);
    EXPECT_EQ(picture, scene_picture(scene, &settings));
}

TEST(a_damaged_pipeline_binary_fails_alone)
{
    setenv("SCORIA_LOG", "off", true);
    test_gpu_with(t, &(struct test_gpu_options){.expect_messages = true});
    const struct scene_settings settings = with_all_stages();
    struct saved *saved = save_pipeline(t, *scene_pipeline_info(scene_new(t), &settings, NULL));
    saved->data[1].dataSize--;
    ((uint8_t *)saved->data[2].pData)[100] ^= 1;
    VkPipelineBinaryKHR binaries[4];
    EXPECT_EQ(create_binaries(t, VK_NULL_HANDLE, saved, &(uint32_t){4}, binaries), VK_ERROR_INITIALIZATION_FAILED);
    EXPECT(binaries[0] && !binaries[1] && !binaries[2] && binaries[3]);
    EXPECT_CONTAINS(test_gpu(t)->messages, "a pipeline binary is refused");
    CALL(vkDestroyPipelineBinaryKHR, binaries[0], NULL);
    CALL(vkDestroyPipelineBinaryKHR, binaries[3], NULL);
}

static VkPipelineBinaryKeyKHR key_of(const struct scene *scene, const struct scene_settings *settings)
{
    struct test *t = scene->test;
    const VkPipelineCreateInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR,
                                          settings ? scene_pipeline_info(scene, settings, NULL) : NULL};
    VkPipelineBinaryKeyKHR key = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
    EXPECT_VK(CALL(vkGetPipelineKeyKHR, settings ? &info : NULL, &key));
    EXPECT(key.keySize >= 16);
    return key;
}

TEST(a_pipelines_key_follows_its_shaders_and_not_its_state)
{
    const struct scene *scene = scene_new(t);
    struct scene_settings plain = scene_defaults(), culled = plain, tessellated = with_all_stages();
    culled.raster.cullMode = VK_CULL_MODE_BACK_BIT;
    const VkPipelineBinaryKeyKHR keys[] = {key_of(scene, &plain), key_of(scene, &culled), key_of(scene, &tessellated),
                                           key_of(scene, NULL)};
    for (uint32_t i = 1; i < ARRAY_COUNT(keys); i++)
        EXPECT_EQ(memcmp(keys[0].key, keys[i].key, keys[0].keySize) == 0, i == 1);
}
