/* Memory from outside: a memfd, which Vulkan calls an opaque descriptor, or pages of the application's own. */
#include "vk/external.h"
#include <inttypes.h>

static const VkExternalMemoryHandleTypeFlags host_types =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT |
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_MAPPED_FOREIGN_MEMORY_BIT_EXT;

VkExternalMemoryProperties vk_external_memory_properties(VkExternalMemoryHandleTypeFlagBits type)
{
    VkExternalMemoryProperties properties = {.compatibleHandleTypes = type};
    if (type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT) {
        properties.externalMemoryFeatures =
            VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
        properties.exportFromImportedHandleTypes = type;
    } else if (type & host_types) {
        properties.externalMemoryFeatures = VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
    }
    return properties;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceExternalBufferProperties(
    VkPhysicalDevice physical, const VkPhysicalDeviceExternalBufferInfo *info, VkExternalBufferProperties *properties)
{
    properties->externalMemoryProperties = vk_external_memory_properties(info->handleType);
}

VkResult vk_external_memory_init(struct vk_device *device, struct vk_memory *memory, const VkMemoryAllocateInfo *info)
{
    const VkImportMemoryHostPointerInfoEXT *host = VK_FIND(info, VkImportMemoryHostPointerInfoEXT);
    const VkImportMemoryFdInfoKHR *import = VK_FIND(info, VkImportMemoryFdInfoKHR);
    const VkExportMemoryAllocateInfo *exported = VK_FIND(info, VkExportMemoryAllocateInfo);
    size_t size_bytes = memory->size_bytes + VK_MEMORY_SLACK_BYTES;

    if (host && host->handleType) {
        if (!host->pHostPointer || (uintptr_t)host->pHostPointer % VK_MEMORY_ALIGNMENT)
            return vk_fail(device, VK_ERROR_INVALID_EXTERNAL_HANDLE,
                           "host pointer %p is not aligned to minImportedHostPointerAlignment", host->pHostPointer);
        memory->data = host->pHostPointer;
        return VK_SUCCESS;
    }
    if (import && import->handleType) {
        if (import->handleType != VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT ||
            !vk_shared_memory_import(&memory->shared, import->fd, size_bytes))
            return vk_fail(device, VK_ERROR_INVALID_EXTERNAL_HANDLE,
                           "descriptor %d is not exported memory of %" PRIu64 " bytes", import->fd, memory->size_bytes);
    } else if (exported && exported->handleTypes & VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT) {
        if (!vk_shared_memory_create(&memory->shared, "scoria-memory", size_bytes))
            return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY,
                           "the system refused %" PRIu64 " bytes of shared memory", memory->size_bytes);
    }
    memory->data = memory->shared.data;
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetMemoryFdKHR(VkDevice device, const VkMemoryGetFdInfoKHR *info, int *fd)
{
    return vk_export_shared(vk_device_from_handle(device), &vk_memory_from_handle(info->memory)->shared, fd);
}

VkResult vk_export_shared(struct vk_device *device, const struct vk_shared_memory *memory, int *fd)
{
    *fd = memory->data ? vk_duplicate_fd(memory->fd) : -1;
    if (*fd >= 0)
        return VK_SUCCESS;
    return vk_fail(device, VK_ERROR_TOO_MANY_OBJECTS,
                   memory->data ? "the process has no free file descriptor" : "the object was not created for export");
}

/* The question may not be asked of opaque descriptors, and the driver takes no others. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_GetMemoryFdPropertiesKHR(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
                                                               int fd, VkMemoryFdPropertiesKHR *properties)
{
    return VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetMemoryHostPointerPropertiesEXT(VkDevice device,
                                                                        VkExternalMemoryHandleTypeFlagBits type,
                                                                        const void *pointer,
                                                                        VkMemoryHostPointerPropertiesEXT *properties)
{
    properties->memoryTypeBits = VK_MEMORY_TYPE_BITS;
    return type & host_types ? VK_SUCCESS : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}
