/* What applications ask the physical device before they make anything. */
#include "support.h"
#include <time.h>

static VkResult ask_about_image(struct test *t, VkFormat format, VkImageType type, VkImageUsageFlags usage,
                                VkImageFormatProperties *limits)
{
    return vkGetPhysicalDeviceImageFormatProperties(test_gpu(t)->physical, format, type, VK_IMAGE_TILING_OPTIMAL, usage,
                                                    0, limits);
}

TEST(image_limits_follow_the_type_and_the_format)
{
    const VkPhysicalDeviceLimits *device = &test_gpu(t)->properties.limits;
    VkImageFormatProperties limits;
    EXPECT_VK(
        ask_about_image(t, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_TYPE_2D, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, &limits));
    EXPECT(limits.maxExtent.height >= device->maxImageDimension2D && limits.maxExtent.depth == 1);
    EXPECT_EQ(limits.maxMipLevels, util_log2(limits.maxExtent.width) + 1);
    EXPECT_EQ(~limits.sampleCounts & device->framebufferColorSampleCounts, 0);

    EXPECT_VK(ask_about_image(t, VK_FORMAT_R32_SFLOAT, VK_IMAGE_TYPE_3D, VK_IMAGE_USAGE_STORAGE_BIT, &limits));
    EXPECT(limits.maxExtent.depth >= device->maxImageDimension3D && limits.maxArrayLayers == 1);
    EXPECT_EQ(limits.sampleCounts, VK_SAMPLE_COUNT_1_BIT);
    EXPECT_VK(ask_about_image(t, VK_FORMAT_R8_UNORM, VK_IMAGE_TYPE_1D, VK_IMAGE_USAGE_SAMPLED_BIT, &limits));
    EXPECT_EQ(limits.maxExtent.height, 1);

    EXPECT_EQ(ask_about_image(t, VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_IMAGE_TYPE_2D, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                              &limits),
              VK_ERROR_FORMAT_NOT_SUPPORTED);
    EXPECT_EQ(
        ask_about_image(t, VK_FORMAT_R8_UNORM, VK_IMAGE_TYPE_2D, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, &limits),
        VK_ERROR_FORMAT_NOT_SUPPORTED);
}

TEST(every_format_that_can_be_copied_to_can_be_so_indirectly)
{
    uint32_t count = 0;
    for (VkFormat format = VK_FORMAT_R4G4_UNORM_PACK8; format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK; format++) {
        VkFormatProperties3 wide = {STYPE(FORMAT_PROPERTIES_3)};
        VkFormatProperties2 narrow = {STYPE(FORMAT_PROPERTIES_2), &wide};
        vkGetPhysicalDeviceFormatProperties2(test_gpu(t)->physical, format, &narrow);
        const bool copies = wide.optimalTilingFeatures & VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;
        EXPECT_EQ(!!(wide.optimalTilingFeatures & VK_FORMAT_FEATURE_2_COPY_IMAGE_INDIRECT_DST_BIT_KHR), copies);
        EXPECT_EQ(narrow.formatProperties.optimalTilingFeatures, wide.optimalTilingFeatures & INT32_MAX);
        count += copies;
    }
    EXPECT(count > 100);
}

TEST(opaque_descriptors_can_be_exported_and_imported)
{
    VkPhysicalDevice physical = test_gpu(t)->physical;
    const VkPhysicalDeviceExternalBufferInfo buffer_info = {STYPE(PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO), NULL, 0,
                                                            VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
                                                            VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExternalBufferProperties buffer = {STYPE(EXTERNAL_BUFFER_PROPERTIES)};
    vkGetPhysicalDeviceExternalBufferProperties(physical, &buffer_info, &buffer);
    EXPECT_EQ(buffer.externalMemoryProperties.externalMemoryFeatures,
              VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT);

    const VkPhysicalDeviceExternalFenceInfo fence_info = {STYPE(PHYSICAL_DEVICE_EXTERNAL_FENCE_INFO), NULL,
                                                          VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExternalFenceProperties fence = {STYPE(EXTERNAL_FENCE_PROPERTIES)};
    vkGetPhysicalDeviceExternalFenceProperties(physical, &fence_info, &fence);
    EXPECT_EQ(fence.externalFenceFeatures,
              VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_FENCE_FEATURE_IMPORTABLE_BIT);

    /* A sync file has no counter to stand for a timeline. */
    const VkSemaphoreTypeCreateInfo timeline = {STYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, VK_SEMAPHORE_TYPE_TIMELINE};
    VkPhysicalDeviceExternalSemaphoreInfo semaphore_info = {STYPE(PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO), &timeline,
                                                            VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkExternalSemaphoreProperties semaphore = {STYPE(EXTERNAL_SEMAPHORE_PROPERTIES)};
    vkGetPhysicalDeviceExternalSemaphoreProperties(physical, &semaphore_info, &semaphore);
    EXPECT_EQ(semaphore.compatibleHandleTypes, semaphore_info.handleType);
    semaphore_info.handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT;
    vkGetPhysicalDeviceExternalSemaphoreProperties(physical, &semaphore_info, &semaphore);
    EXPECT_EQ(semaphore.externalSemaphoreFeatures, 0);
}

TEST(the_one_device_is_a_group_whose_first_family_does_everything)
{
    struct test_gpu *gpu = test_gpu(t);
    VkPhysicalDeviceGroupProperties group = {STYPE(PHYSICAL_DEVICE_GROUP_PROPERTIES)};
    EXPECT_VK(vkEnumeratePhysicalDeviceGroups(gpu->instance, &(uint32_t){1}, &group));
    EXPECT(group.physicalDeviceCount == 1 && group.physicalDevices[0] == gpu->physical);

    VkQueueFamilyGlobalPriorityProperties priorities = {STYPE(QUEUE_FAMILY_GLOBAL_PRIORITY_PROPERTIES)};
    VkQueueFamilyProperties2 family = {STYPE(QUEUE_FAMILY_PROPERTIES_2), &priorities};
    vkGetPhysicalDeviceQueueFamilyProperties2(gpu->physical, &(uint32_t){1}, &family);
    EXPECT_EQ(~family.queueFamilyProperties.queueFlags &
                  (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT),
              0);
    EXPECT(priorities.priorityCount == 4 && priorities.priorities[1] == VK_QUEUE_GLOBAL_PRIORITY_MEDIUM);
}

static uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool lists_extension(struct test *t, uint32_t api_version, const char *name)
{
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = api_version};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice physical;
    uint32_t count = 512;
    VkExtensionProperties *extensions = test_alloc(t, count * sizeof(*extensions));
    EXPECT_VK(vkCreateInstance(&info, NULL, &instance));
    EXPECT_VK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    EXPECT_VK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions));
    vkDestroyInstance(instance, NULL);
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= !strcmp(extensions[i].extensionName, name);
    return found;
}

TEST(internally_synchronized_queues_are_listed_from_vulkan_1_4_on)
{
    test_gpu(t);
    EXPECT(lists_extension(t, VK_API_VERSION_1_4, VK_KHR_INTERNALLY_SYNCHRONIZED_QUEUES_EXTENSION_NAME));
    EXPECT(!lists_extension(t, VK_API_VERSION_1_3, VK_KHR_INTERNALLY_SYNCHRONIZED_QUEUES_EXTENSION_NAME));
    EXPECT(lists_extension(t, VK_API_VERSION_1_3, VK_KHR_MAINTENANCE_10_EXTENSION_NAME));
}

TEST(the_device_s_clock_is_the_monotonic_one)
{
    const VkCalibratedTimestampInfoKHR info = {STYPE(CALIBRATED_TIMESTAMP_INFO_KHR), NULL, VK_TIME_DOMAIN_DEVICE_KHR};
    PFN_vkGetCalibratedTimestampsKHR read_clocks = TEST_PROC(t, vkGetCalibratedTimestampsKHR);
    uint64_t stamp_ns, deviation_ns;
    const uint64_t before_ns = monotonic_ns();
    EXPECT_VK(read_clocks(test_gpu(t)->device, 1, &info, &stamp_ns, &deviation_ns));
    EXPECT(before_ns <= stamp_ns && stamp_ns <= monotonic_ns());
}

TEST(shader_objects_bring_the_commands_that_turn_absent_features_off)
{
    static const char *const names[] = {"vkCmdSetSampleLocationsEnableEXT", "vkCmdSetColorBlendAdvancedEXT",
                                        "vkCmdSetConservativeRasterizationModeEXT", "vkCmdSetViewportWScalingEnableNV"};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        EXPECT(vkGetDeviceProcAddr(test_gpu(t)->device, names[i]));
}
