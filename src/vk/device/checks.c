/* Robustness always works, whatever is enabled; here alone does it matter what the application asked for. */
#include "vk/device/checks.h"
#include "compiler/spirv/spirv.h"

uint32_t vk_device_checks(const VkDeviceCreateInfo *info)
{
    if (!util_options()->check)
        return 0;
    const VkPhysicalDeviceFeatures2 *features2 = VK_FIND(info, VkPhysicalDeviceFeatures2);
    const VkPhysicalDeviceFeatures *features = features2 ? &features2->features : info->pEnabledFeatures;
    const VkPhysicalDeviceVulkan13Features *core = VK_FIND(info, VkPhysicalDeviceVulkan13Features);
    const VkPhysicalDeviceImageRobustnessFeatures *images = VK_FIND(info, VkPhysicalDeviceImageRobustnessFeatures);
    const VkPhysicalDeviceRobustness2FeaturesKHR *second = VK_FIND(info, VkPhysicalDeviceRobustness2FeaturesKHR);

    uint32_t legal = 0;
    if (features && features->robustBufferAccess)
        legal |= SPIRV_CHECK_STORAGE_BUFFERS | SPIRV_CHECK_UNIFORM_BUFFERS;
    if ((core && core->robustImageAccess) || (images && images->robustImageAccess) ||
        (second && second->robustImageAccess2))
        legal |= SPIRV_CHECK_IMAGES;
    if (second && second->nullDescriptor)
        legal |= SPIRV_CHECK_DESCRIPTORS;
    return SPIRV_CHECK_ALL & ~legal;
}

/* Behaviours of buffers and of images are numbered alike. */
static uint32_t with_behavior(uint32_t checks, uint32_t check, uint32_t behavior)
{
    if (behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT)
        return checks;
    return behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED ? checks | check : checks & ~check;
}

uint32_t vk_stage_checks(const struct vk_device *device, const void *pipeline_chain, const void *stage_chain)
{
    uint32_t checks = device->shader_checks;
    const VkPipelineRobustnessCreateInfo *robustness =
        vk_find_struct(stage_chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
    if (!robustness)
        robustness = vk_find_struct(pipeline_chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
    if (!checks || !robustness)
        return checks;
    checks = with_behavior(checks, SPIRV_CHECK_STORAGE_BUFFERS, robustness->storageBuffers);
    checks = with_behavior(checks, SPIRV_CHECK_UNIFORM_BUFFERS, robustness->uniformBuffers);
    return with_behavior(checks, SPIRV_CHECK_IMAGES, robustness->images);
}

void vk_note_resource(struct vk_device *device, const struct vk_object *object, const void *memory, uint64_t size_bytes)
{
    if (!check_add_resource(program_reports(device->programs), object, object->type == VK_OBJECT_TYPE_BUFFER, memory,
                            size_bytes, object->name))
        program_cancel(device->programs, "no memory for SCORIA_CHECK to keep track of a resource");
}
