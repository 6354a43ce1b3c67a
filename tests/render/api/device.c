/* What the device says of itself, what it refuses, and what it gives back. */
#include "support.h"
#include "util/options.h"
#include <stdlib.h>

TEST(the_device_names_itself_and_its_pixel_revision)
{
    setenv("SCORIA_CONFORMANCE_VERSION", "1.4.2.3", true);
    VkPhysicalDeviceDriverProperties driver = {STYPE(PHYSICAL_DEVICE_DRIVER_PROPERTIES)};
    api_get_properties(t, &driver);
    const VkPhysicalDeviceProperties *device = &test_gpu(t)->properties;
    EXPECT(!strcmp(device->deviceName, "Scoria") && !strcmp(driver.driverName, "Scoria"));
    EXPECT_EQ(device->deviceType, VK_PHYSICAL_DEVICE_TYPE_CPU);
    EXPECT(device->apiVersion >= VK_API_VERSION_1_4);
    EXPECT_CONTAINS(driver.driverInfo, SCORIA_VERSION ", pixel revision ");
    EXPECT_BYTES(&driver.conformanceVersion, ((uint8_t[]){1, 4, 2, 3}), 4);
}

TEST(the_user_chooses_the_device_type)
{
    setenv("SCORIA_DEVICE_TYPE", "integrated", true);
    EXPECT_EQ(test_gpu(t)->properties.deviceType, VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU);
}

/* The specification's table of required limits, for Vulkan 1.4 with every optional feature. */
TEST(limits_are_at_least_the_required_ones)
{
    const VkPhysicalDeviceLimits *l = &test_gpu(t)->properties.limits;
    VkPhysicalDeviceVulkan14Properties v14 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_4_PROPERTIES)};
    VkPhysicalDeviceVulkan13Properties v13 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES), &v14};
    VkPhysicalDeviceVulkan12Properties v12 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES), &v13};
    VkPhysicalDeviceVulkan11Properties v11 = {STYPE(PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES), &v12};
    api_get_properties(t, &v11);

#define AT_LEAST(limit, bound) {#limit, (double)(limit), bound}
#define AT_MOST(limit, bound) {#limit, -(double)(limit), -(double)(bound)}
    const struct {
        const char *name;
        double value, least;
    } rows[] = {
        AT_LEAST(l->maxImageDimension1D, 8192),
        AT_LEAST(l->maxImageDimension2D, 8192),
        AT_LEAST(l->maxImageDimension3D, 512),
        AT_LEAST(l->maxImageDimensionCube, 8192),
        AT_LEAST(l->maxImageArrayLayers, 2048),
        AT_LEAST(l->maxTexelBufferElements, 65536),
        AT_LEAST(l->maxUniformBufferRange, 65536),
        AT_LEAST(l->maxStorageBufferRange, 1 << 27),
        AT_LEAST(l->maxPushConstantsSize, 256),
        AT_LEAST(l->maxMemoryAllocationCount, 4096),
        AT_LEAST(l->maxSamplerAllocationCount, 4000),
        AT_LEAST(l->maxBoundDescriptorSets, 7),
        AT_LEAST(l->maxPerStageDescriptorSamplers, 16),
        AT_LEAST(l->maxPerStageDescriptorUniformBuffers, 15),
        AT_LEAST(l->maxPerStageDescriptorStorageBuffers, 4),
        AT_LEAST(l->maxPerStageDescriptorSampledImages, 16),
        AT_LEAST(l->maxPerStageDescriptorStorageImages, 4),
        AT_LEAST(l->maxPerStageDescriptorInputAttachments, 4),
        AT_LEAST(l->maxPerStageResources, 200),
        AT_LEAST(l->maxDescriptorSetSamplers, 96),
        AT_LEAST(l->maxDescriptorSetUniformBuffers, 90),
        AT_LEAST(l->maxDescriptorSetUniformBuffersDynamic, 8),
        AT_LEAST(l->maxDescriptorSetStorageBuffers, 96),
        AT_LEAST(l->maxDescriptorSetStorageBuffersDynamic, 4),
        AT_LEAST(l->maxDescriptorSetSampledImages, 96),
        AT_LEAST(l->maxDescriptorSetStorageImages, 144),
        AT_LEAST(l->maxDescriptorSetInputAttachments, 4),
        AT_LEAST(l->maxVertexInputAttributes, 16),
        AT_LEAST(l->maxVertexInputBindings, 16),
        AT_LEAST(l->maxVertexInputAttributeOffset, 2047),
        AT_LEAST(l->maxVertexInputBindingStride, 2048),
        AT_LEAST(l->maxVertexOutputComponents, 64),
        AT_LEAST(l->maxTessellationGenerationLevel, 64),
        AT_LEAST(l->maxTessellationPatchSize, 32),
        AT_LEAST(l->maxTessellationControlPerVertexInputComponents, 64),
        AT_LEAST(l->maxTessellationControlPerVertexOutputComponents, 64),
        AT_LEAST(l->maxTessellationControlPerPatchOutputComponents, 120),
        AT_LEAST(l->maxTessellationControlTotalOutputComponents, 2048),
        AT_LEAST(l->maxTessellationEvaluationInputComponents, 64),
        AT_LEAST(l->maxTessellationEvaluationOutputComponents, 64),
        AT_LEAST(l->maxGeometryShaderInvocations, 32),
        AT_LEAST(l->maxGeometryInputComponents, 64),
        AT_LEAST(l->maxGeometryOutputComponents, 64),
        AT_LEAST(l->maxGeometryOutputVertices, 256),
        AT_LEAST(l->maxGeometryTotalOutputComponents, 1024),
        AT_LEAST(l->maxFragmentInputComponents, 64),
        AT_LEAST(l->maxFragmentOutputAttachments, 4),
        AT_LEAST(l->maxFragmentDualSrcAttachments, 1),
        AT_LEAST(l->maxFragmentCombinedOutputResources, 16),
        AT_LEAST(l->maxComputeSharedMemorySize, 16384),
        AT_LEAST(l->maxComputeWorkGroupInvocations, 256),
        AT_LEAST(l->subPixelPrecisionBits, 4),
        AT_LEAST(l->subTexelPrecisionBits, 8),
        AT_LEAST(l->mipmapPrecisionBits, 6),
        AT_LEAST(l->maxDrawIndexedIndexValue, UINT32_MAX),
        AT_LEAST(l->maxDrawIndirectCount, 65535),
        AT_LEAST(l->maxSamplerLodBias, 14),
        AT_LEAST(l->maxSamplerAnisotropy, 16),
        AT_LEAST(l->maxViewports, 16),
        AT_LEAST(l->minMemoryMapAlignment, 64),
        AT_LEAST(l->maxTexelOffset, 7),
        AT_LEAST(l->maxTexelGatherOffset, 7),
        AT_LEAST(l->maxInterpolationOffset, 0.4375),
        AT_LEAST(l->subPixelInterpolationOffsetBits, 4),
        AT_LEAST(l->maxFramebufferWidth, 7680),
        AT_LEAST(l->maxFramebufferHeight, 7680),
        AT_LEAST(l->maxFramebufferLayers, 256),
        AT_LEAST(l->maxColorAttachments, 8),
        AT_LEAST(l->maxSampleMaskWords, 1),
        AT_LEAST(l->maxClipDistances, 8),
        AT_LEAST(l->maxCullDistances, 8),
        AT_LEAST(l->maxCombinedClipAndCullDistances, 8),
        AT_LEAST(l->discreteQueuePriorities, 2),
        AT_LEAST(l->timestampComputeAndGraphics, 1),
        AT_LEAST(l->standardSampleLocations, 1),
        AT_LEAST(l->maxComputeWorkGroupCount[0], 65535),
        AT_LEAST(l->maxComputeWorkGroupSize[0], 256),
        AT_LEAST(l->maxComputeWorkGroupCount[1], 65535),
        AT_LEAST(l->maxComputeWorkGroupSize[1], 256),
        AT_LEAST(l->maxComputeWorkGroupCount[2], 65535),
        AT_LEAST(l->maxComputeWorkGroupSize[2], 64),
        AT_LEAST(l->maxViewportDimensions[0], 7680),
        AT_LEAST(l->maxViewportDimensions[1], 7680),
        AT_LEAST(l->viewportBoundsRange[1], 15359),
        AT_LEAST(l->pointSizeRange[1], 255.875),
        AT_LEAST(l->lineWidthRange[1], 7.5),
        AT_MOST(l->bufferImageGranularity, 4096),
        AT_MOST(l->minTexelBufferOffsetAlignment, 256),
        AT_MOST(l->minUniformBufferOffsetAlignment, 256),
        AT_MOST(l->minStorageBufferOffsetAlignment, 256),
        AT_MOST(l->minTexelOffset, -8),
        AT_MOST(l->minTexelGatherOffset, -8),
        AT_MOST(l->minInterpolationOffset, -0.5),
        AT_MOST(l->viewportBoundsRange[0], -15360),
        AT_MOST(l->pointSizeRange[0], 1),
        AT_MOST(l->lineWidthRange[0], 1),
        AT_MOST(l->pointSizeGranularity, 0.125),
        AT_MOST(l->lineWidthGranularity, 0.5),
        AT_MOST(l->nonCoherentAtomSize, 256),
        AT_LEAST(v11.maxMultiviewViewCount, 6),
        AT_LEAST(v11.maxMultiviewInstanceIndex, (1 << 27) - 1),
        AT_LEAST(v11.maxPerSetDescriptors, 1024),
        AT_LEAST(v11.maxMemoryAllocationSize, 1 << 30),
        AT_LEAST(v12.maxUpdateAfterBindDescriptorsInAllPools, 500000),
        AT_LEAST(v12.maxPerStageUpdateAfterBindResources, 500000),
        AT_LEAST(v12.maxTimelineSemaphoreValueDifference, INT32_MAX),
        AT_LEAST(v13.maxInlineUniformBlockSize, 256),
        AT_LEAST(v13.maxDescriptorSetInlineUniformBlocks, 4),
        AT_LEAST(v13.maxInlineUniformTotalSize, 256),
        AT_LEAST(v13.maxBufferSize, 1 << 30),
        AT_LEAST(v14.lineSubPixelPrecisionBits, 4),
        AT_LEAST(v14.maxVertexAttribDivisor, 65535),
        AT_LEAST(v14.maxPushDescriptors, 32),
    };
    for (size_t i = 0; i < ARRAY_COUNT(rows); i++)
        EXPECT_MSG(rows[i].value >= rows[i].least, "%s is out of range", rows[i].name);
    VkSampleCountFlags samples = l->framebufferColorSampleCounts & l->framebufferDepthSampleCounts &
                                 l->framebufferStencilSampleCounts & l->framebufferNoAttachmentsSampleCounts &
                                 l->sampledImageColorSampleCounts & l->sampledImageDepthSampleCounts &
                                 l->sampledImageStencilSampleCounts & l->storageImageSampleCounts;
    EXPECT(samples & VK_SAMPLE_COUNT_1_BIT && samples & VK_SAMPLE_COUNT_4_BIT);
}

TEST(images_of_the_largest_extents_reach_their_last_texel)
{
    const VkPhysicalDeviceLimits *l = &test_gpu(t)->properties.limits;
    const struct test_image_desc shapes[] = {
        {.width = l->maxImageDimension2D},  {.height = l->maxImageDimension2D},
        {.depth = l->maxImageDimension3D},  {.width = l->maxImageDimension3D, .depth = 2},
        {.layers = l->maxImageArrayLayers},
    };
    for (size_t i = 0; i < ARRAY_COUNT(shapes); i++) {
        struct test_image_desc desc = shapes[i];
        desc.format = VK_FORMAT_R32_UINT;
        desc.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
        desc.typed = true;
        desc.view_type = desc.depth ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D_ARRAY;
        struct test_image *image = test_image_new(t, &desc);
        const char *source = test_format(t, GLSL(layout(binding = 0, r32ui) uniform %s image; void main() { imageStore(image, imageSize(image) - 1, uvec4(7)); }),
                                                 desc.depth ? "uimage3D" : "uimage2DArray");
        test_dispatch(t, &(struct test_dispatch){.shader = source, .bindings = {{.image = image}}});
        const uint32_t *texels = test_image_read(image, 0, 0);
        EXPECT_EQ(texels[image->desc.width * image->desc.height * image->desc.depth * image->desc.layers - 1], 7);
    }
}

static VkResult try_device(struct test *t, const void *chain, VkDevice *device)
{
    const VkDeviceQueueCreateInfo queue = {STYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    return vkCreateDevice(test_gpu(t)->physical, &(VkDeviceCreateInfo){STYPE(DEVICE_CREATE_INFO), chain, 0, 1, &queue},
                          NULL, device);
}

/* The callback hears of it below the warning level, or the harness would fail the test. */
TEST(a_missing_feature_is_refused_by_name)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkDevice device;
    test_capture_begin(t);
    VkResult result = try_device(
        t, &(VkPhysicalDeviceVulkan11Features){STYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .protectedMemory = true},
        &device);
    EXPECT_CONTAINS(test_capture_end(t), "protectedMemory");
    EXPECT_EQ(result, VK_ERROR_FEATURE_NOT_PRESENT);
}

TEST(unknown_structures_in_a_chain_are_skipped)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkPhysicalDeviceSubgroupProperties subgroup = {STYPE(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
    struct {
        VkBaseOutStructure base;
        uint64_t contents;
    } unknown = {{VK_STRUCTURE_TYPE_MAX_ENUM, (void *)&subgroup}, UINT64_MAX};
    api_get_properties(t, &unknown);
    EXPECT_EQ(subgroup.subgroupSize, 16);
    EXPECT_EQ(unknown.contents, UINT64_MAX);

    VkDevice device;
    unknown.base.pNext = NULL;
    EXPECT_VK(try_device(t, &unknown, &device));
    EXPECT(vkGetDeviceProcAddr(device, "vkCmdBeginRendering") &&
           !vkGetDeviceProcAddr(device, "vkCmdBeginRenderingKHR"));
    vkDestroyDevice(device, NULL);
}

TEST(a_device_may_have_no_queues)
{
    const VkPhysicalDeviceMaintenance9FeaturesKHR features = {STYPE(PHYSICAL_DEVICE_MAINTENANCE_9_FEATURES_KHR), NULL,
                                                              true};
    const VkDeviceCreateInfo info = {STYPE(DEVICE_CREATE_INFO), &features, .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = (const char *[]){VK_KHR_MAINTENANCE_9_EXTENSION_NAME}};
    VkDevice device;
    EXPECT_VK(vkCreateDevice(test_gpu(t)->physical, &info, NULL, &device));
    EXPECT_VK(vkDeviceWaitIdle(device));
    vkDestroyDevice(device, NULL);
}

static VkDeviceSize heap_usage(struct test *t)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {STYPE(PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT)};
    VkPhysicalDeviceMemoryProperties2 memory = {STYPE(PHYSICAL_DEVICE_MEMORY_PROPERTIES_2), &budget};
    vkGetPhysicalDeviceMemoryProperties2(test_gpu(t)->physical, &memory);
    EXPECT(budget.heapBudget[0] && budget.heapBudget[0] <= memory.memoryProperties.memoryHeaps[0].size);
    return budget.heapUsage[0];
}

TEST(allocating_until_refused_leaves_a_working_device)
{
    enum { PARTS = 16 };
    VkDevice device = test_gpu(t)->device;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(test_gpu(t)->physical, &memory);
    const VkMemoryAllocateInfo info = {STYPE(MEMORY_ALLOCATE_INFO),
                                       .allocationSize = memory.memoryHeaps[0].size / PARTS};
    VkDeviceMemory parts[PARTS + 1];
    VkDeviceSize before = heap_usage(t);
    VkResult result = VK_SUCCESS;
    uint32_t count = 0;
    while (count <= PARTS && (result = vkAllocateMemory(device, &info, NULL, &parts[count])) == VK_SUCCESS)
        count++;
    EXPECT_EQ(result, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(heap_usage(t), before + count * info.allocationSize);
    while (count)
        vkFreeMemory(device, parts[--count], NULL);
    EXPECT_EQ(heap_usage(t), before);

    struct test_buffer *buffer = test_buffer_new(t, 4, NULL);
    vkCmdFillBuffer(test_commands(t), buffer->handle, 0, 4, 5);
    test_submit(t);
    EXPECT_EQ(*(uint32_t *)buffer->data, 5);
}

static void expect_new_memory(struct test *t, uint8_t value)
{
    VkDevice device = test_gpu(t)->device;
    for (VkDeviceSize size = 100; size < 5000000; size *= 3) {
        for (int round = 0; round < 2; round++) {
            VkDeviceMemory memory;
            uint8_t *data;
            EXPECT_VK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){STYPE(MEMORY_ALLOCATE_INFO), NULL, size}, NULL,
                                       &memory));
            EXPECT_VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&data));
            EXPECT_EQ((uintptr_t)data % 64, 0);
            EXPECT(data[0] == value && !memcmp(data, data + 1, size - 1));
            memset(data, 1, size);
            vkFreeMemory(device, memory, NULL);
        }
    }
}

TEST(new_memory_is_zero)
{
    expect_new_memory(t, 0);
}

TEST(new_memory_is_poisoned_on_request)
{
    setenv("SCORIA_POISON", "1", true);
    expect_new_memory(t, UTIL_POISON_BYTE);
}

TEST(private_data_ends_with_its_object)
{
    VkDevice device = test_gpu(t)->device;
    VkPrivateDataSlot slots[2];
    for (int i = 0; i < 2; i++) {
        EXPECT_VK(vkCreatePrivateDataSlot(device, &(VkPrivateDataSlotCreateInfo){STYPE(PRIVATE_DATA_SLOT_CREATE_INFO)},
                                          NULL, &slots[i]));
        TEST_OWN(t, PrivateDataSlot, slots[i]);
    }
    for (uint64_t round = 1; round <= 3; round++) {
        VkEvent event;
        EXPECT_VK(vkCreateEvent(device, &(VkEventCreateInfo){STYPE(EVENT_CREATE_INFO)}, NULL, &event));
        for (int i = 0; i < 2; i++) {
            uint64_t value;
            vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, (uint64_t)event, slots[i], &value);
            EXPECT_EQ(value, 0);
            EXPECT_VK(vkSetPrivateData(device, VK_OBJECT_TYPE_EVENT, (uint64_t)event, slots[i], round));
            vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, (uint64_t)event, slots[i], &value);
            EXPECT_EQ(value, round);
        }
        vkDestroyEvent(device, event, NULL);
    }
}
