/* Presenting. The call waits for the frame to be drawn, and hands it to the window system before it returns. Wayland
 * clients depend on that order, and the processors that a separate thread would free are busy drawing anyway. */
#include "vk/queue/queue.h"
#include "vk/wsi/frames.h"
#include "vk/wsi/swapchain.h"

static VkResult wait_for_drawing(struct vk_queue *queue, const VkPresentInfoKHR *info)
{
    /* Many programs count on the queue's order alone, though Vulkan promises them nothing. Work that waits for the
     * application has to be passed over. */
    if (!info->waitSemaphoreCount)
        vk_queue_settle(queue);

    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++) {
        struct vk_point point = vk_sync_take_wait(vk_sync_from_semaphore(info->pWaitSemaphores[i]), 0);
        vk_points_wait(queue->device, &point, 1, UINT64_MAX);
        vk_payload_unref(point.payload);
    }
    return vk_device_status(queue->device);
}

static uint64_t present_id(const VkPresentInfoKHR *info, uint32_t index)
{
    const VkPresentId2KHR *newer = VK_FIND(info, VkPresentId2KHR);
    const VkPresentIdKHR *older = VK_FIND(info, VkPresentIdKHR);
    const uint64_t *ids = newer ? newer->pPresentIds : older ? older->pPresentIds : NULL;
    return ids ? ids[index] : 0;
}

static VkResult show(const VkPresentInfoKHR *info, uint32_t index)
{
    struct wsi_swapchain *swapchain = wsi_swapchain_from_handle(info->pSwapchains[index]);
    VkResult result = atomic_load(&swapchain->status);
    if (result != VK_SUCCESS)
        return result;

    const VkSwapchainPresentModeInfoKHR *modes = VK_FIND(info, VkSwapchainPresentModeInfoKHR);
    if (modes)
        swapchain->mode = modes->pPresentModes[index];
    const struct format_image *texels = vk_image_texels(swapchain->images[info->pImageIndices[index]].handle);
    struct wsi_frame frame = {format_surface(texels, 0, 0, 0), swapchain->mode};
    const VkPresentRegionsKHR *regions = VK_FIND(info, VkPresentRegionsKHR);
    if (regions && regions->pRegions && regions->pRegions[index].rectangleCount && regions->pRegions[index].pRectangles)
        frame.damage = &regions->pRegions[index];

    if (*util_options()->frames_dir)
        wsi_save_frame(util_options()->frames_dir, swapchain->window, &frame.pixels);
    if (swapchain->platform->present)
        result = swapchain->platform->present(swapchain->window, &frame);

    util_order_release(swapchain);
    if (result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_ERROR_SURFACE_LOST_KHR)
        atomic_store(&swapchain->status, result);
    else if (result == VK_SUCCESS && present_id(info, index))
        atomic_store(&swapchain->presented_id, present_id(info, index));
    return result;
}

/* Which of several results the call returns: the specification's order. */
static int gravity(VkResult result)
{
    switch (result) {
    case VK_SUCCESS: return 0;
    case VK_ERROR_OUT_OF_DATE_KHR: return 1;
    case VK_ERROR_SURFACE_LOST_KHR: return 2;
    default: return 3;
    }
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueuePresentKHR(VkQueue queue_handle, const VkPresentInfoKHR *info)
{
    struct vk_queue *queue = vk_queue_from_handle(queue_handle);
    const VkSwapchainPresentFenceInfoKHR *fences = VK_FIND(info, VkSwapchainPresentFenceInfoKHR);
    VkResult drawn = wait_for_drawing(queue, info), worst = VK_SUCCESS;

    /* A frame that the window refuses still gives back its image, and signals its fence. */
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        VkResult result = drawn == VK_SUCCESS ? show(info, i) : drawn;
        wsi_swapchain_from_handle(info->pSwapchains[i])->images[info->pImageIndices[i]].acquired = false;
        if (fences)
            vk_sync_signal(queue->device, vk_sync_from_fence(fences->pFences[i]));
        if (info->pResults)
            info->pResults[i] = result;
        if (gravity(result) > gravity(worst))
            worst = result;
    }
    vk_wake_waiters(queue->device);
    return worst;
}

struct present_wait {
    const struct wsi_swapchain *swapchain;
    uint64_t id;
};

static bool is_settled(const void *context, bool *must_poll)
{
    const struct present_wait *wait = context;
    return util_order_acquire_if(wait->swapchain, atomic_load(&wait->swapchain->presented_id) >= wait->id ||
                                                      atomic_load(&wait->swapchain->status) != VK_SUCCESS);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR handle,
                                                         const VkPresentWait2InfoKHR *info)
{
    const struct wsi_swapchain *swapchain = wsi_swapchain_from_handle(handle);
    const struct present_wait wait = {swapchain, info->presentId};
    VkResult result = vk_host_wait(vk_device_from_handle(device), is_settled, &wait, info->timeout);
    if (result != VK_SUCCESS || atomic_load(&swapchain->presented_id) >= info->presentId)
        return result;
    return atomic_load(&swapchain->status);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                                        uint64_t timeout_ns)
{
    return scoria_WaitForPresent2KHR(device, swapchain,
                                     &(VkPresentWait2InfoKHR){VK_STYPE_VkPresentWait2InfoKHR, NULL, id, timeout_ns});
}
