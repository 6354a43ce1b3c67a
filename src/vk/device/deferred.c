/* VK_KHR_deferred_host_operations. Nothing is ever deferred: creating a pipeline compiles nothing, and a build has all
 * the cores already. So every operation is complete from the start. */
#include "vk/device/device.h"

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateDeferredOperationKHR(VkDevice handle,
                                                                 const VkAllocationCallbacks *allocator,
                                                                 VkDeferredOperationKHR *out)
{
    struct vk_device *device = vk_device_from_handle(handle);
    *out = vk_object_new(device, allocator, sizeof(struct vk_object), VK_OBJECT_TYPE_DEFERRED_OPERATION_KHR);
    return *out ? VK_SUCCESS : vk_no_memory(device, "a deferred operation");
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyDeferredOperationKHR(VkDevice device, VkDeferredOperationKHR operation,
                                                              const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, operation);
}

VKAPI_ATTR uint32_t VKAPI_CALL scoria_GetDeferredOperationMaxConcurrencyKHR(VkDevice device,
                                                                            VkDeferredOperationKHR operation)
{
    return 0;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetDeferredOperationResultKHR(VkDevice device, VkDeferredOperationKHR operation)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_DeferredOperationJoinKHR(VkDevice device, VkDeferredOperationKHR operation)
{
    return VK_SUCCESS;
}
