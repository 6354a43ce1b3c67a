/* Making swapchains, and handing out their images. */
#include "vk/wsi/swapchain.h"
#include "vk/capabilities.h"
#include "vk/queue/sync.h"

/* Of the whole process, since a window may have surfaces in several instances. */
static struct {
    pthread_mutex_t lock;
    struct wsi_swapchain *first;
} holders = {PTHREAD_MUTEX_INITIALIZER};

/* The id of a window that is gone may name a new one. */
static bool holds_same_window(const struct wsi_swapchain *holder, const struct wsi_swapchain *swapchain)
{
    return holder->platform == swapchain->platform && atomic_load(&holder->status) != VK_ERROR_SURFACE_LOST_KHR &&
           !memcmp(&holder->window_name, &swapchain->window_name, sizeof(holder->window_name));
}

static bool hold_window(struct wsi_swapchain *swapchain)
{
    pthread_mutex_lock(&holders.lock);
    struct wsi_swapchain **link = &holders.first;
    while (*link && !holds_same_window(*link, swapchain))
        link = &(*link)->next_holder;
    const bool is_free = !*link;
    if (is_free)
        *link = swapchain;
    pthread_mutex_unlock(&holders.lock);
    return is_free;
}

static void retire(struct wsi_swapchain *swapchain)
{
    swapchain->retired = true;
    pthread_mutex_lock(&holders.lock);
    struct wsi_swapchain **link = &holders.first;
    while (*link && *link != swapchain)
        link = &(*link)->next_holder;
    if (*link)
        *link = swapchain->next_holder;
    pthread_mutex_unlock(&holders.lock);
}

static VkResult create_image(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                             const VkAllocationCallbacks *allocator, struct wsi_image *image)
{
    const VkImageCreateFlags reinterpretable = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    const VkImageCreateInfo image_info = {
        .sType = VK_STYPE_VkImageCreateInfo,
        .flags = info->flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR ? reinterpretable : 0,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info->imageFormat,
        .extent = {info->imageExtent.width, info->imageExtent.height, 1},
        .mipLevels = 1,
        .arrayLayers = info->imageArrayLayers,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = info->imageUsage,
    };
    VkResult result = scoria_CreateImage(device, &image_info, allocator, &image->handle);
    if (result != VK_SUCCESS)
        return result;
    const VkMemoryAllocateInfo memory_info = {VK_STYPE_VkMemoryAllocateInfo,
                                              .allocationSize = vk_image_texels(image->handle)->size_bytes};
    result = scoria_AllocateMemory(device, &memory_info, allocator, &image->memory);
    return result != VK_SUCCESS ? result : scoria_BindImageMemory(device, image->handle, image->memory, 0);
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroySwapchainKHR(VkDevice device, VkSwapchainKHR handle,
                                                      const VkAllocationCallbacks *allocator)
{
    struct wsi_swapchain *swapchain = wsi_swapchain_from_handle(handle);
    if (!swapchain)
        return;
    retire(swapchain);
    if (swapchain->platform->close)
        swapchain->platform->close(swapchain->window);
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        scoria_DestroyImage(device, swapchain->images[i].handle, allocator);
        scoria_FreeMemory(device, swapchain->images[i].memory, allocator);
    }
    vk_object_free(vk_device_from_handle(device), allocator, swapchain);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateSwapchainKHR(VkDevice device_handle, const VkSwapchainCreateInfoKHR *info,
                                                         const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (info->oldSwapchain)
        retire(wsi_swapchain_from_handle(info->oldSwapchain));

    VkIcdSurfaceBase *surface = wsi_surface_from_handle(info->surface);
    const struct wsi_platform *platform = wsi_platform_of(surface);
    if (!platform || !info->imageExtent.width || !info->imageExtent.height)
        return vk_fail(device, VK_ERROR_INITIALIZATION_FAILED, "a swapchain needs a supported surface, and pixels");
    if (MAX(info->imageExtent.width, info->imageExtent.height) > VK_MAX_IMAGE_SIZE || info->imageArrayLayers != 1)
        return vk_fail(device, VK_ERROR_INITIALIZATION_FAILED,
                       "a swapchain has one layer of at most %u pixels a side, not %u of %ux%u", VK_MAX_IMAGE_SIZE,
                       info->imageArrayLayers, info->imageExtent.width, info->imageExtent.height);
    /* Vulkan sets no limit on the count, so the images' memory does. */
    const uint64_t image_pixels = (uint64_t)info->imageExtent.width * info->imageExtent.height;
    if (info->minImageCount > device->instance->physical.heap_bytes / MAX(image_pixels, 4096U))
        return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "no memory for %u swapchain images", info->minImageCount);

    size_t size_bytes = sizeof(struct wsi_swapchain) + info->minImageCount * sizeof(struct wsi_image);
    size_t window_at = vk_reserve(&size_bytes, 1, platform->window_bytes);
    struct wsi_swapchain *swapchain = vk_object_new(device, allocator, size_bytes, VK_OBJECT_TYPE_SWAPCHAIN_KHR);
    if (!swapchain)
        return vk_no_memory(device, "a swapchain");
    swapchain->platform = platform;
    swapchain->mode = info->presentMode;
    swapchain->image_count = info->minImageCount;
    swapchain->window = vk_at(swapchain, window_at);
    *swapchain->window = (struct wsi_window){info->imageFormat, info->imageExtent, info->compositeAlpha};

    swapchain->window_name = platform->name(surface);
    if (!hold_window(swapchain)) {
        vk_object_free(device, allocator, swapchain);
        return vk_fail(device, VK_ERROR_NATIVE_WINDOW_IN_USE_KHR,
                       "the window has a swapchain; destroy that first, or pass it as oldSwapchain");
    }

    VkResult result = platform->open ? platform->open(swapchain->window, surface) : VK_SUCCESS;
    for (uint32_t i = 0; i < swapchain->image_count && result == VK_SUCCESS; i++)
        result = create_image(device_handle, info, allocator, &swapchain->images[i]);
    if (result != VK_SUCCESS) {
        scoria_DestroySwapchainKHR(device_handle, wsi_swapchain_to_handle(swapchain), allocator);
        return result;
    }

    *out = wsi_swapchain_to_handle(swapchain);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetSwapchainImagesKHR(VkDevice device, VkSwapchainKHR handle, uint32_t *count,
                                                            VkImage *images)
{
    const struct wsi_swapchain *swapchain = wsi_swapchain_from_handle(handle);
    struct vk_list list = VK_LIST(images, count);
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        VkImage *item = vk_list_add(&list);
        if (item)
            *item = swapchain->images[i].handle;
    }
    return list.result;
}

/* Images go round in turn, as most applications assume. */
static bool take_image(struct wsi_swapchain *swapchain, uint32_t *out)
{
    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        uint32_t index = (swapchain->next_image + i) % swapchain->image_count;
        if (!swapchain->images[index].acquired) {
            swapchain->images[index].acquired = true;
            swapchain->next_image = index + 1;
            *out = index;
            return true;
        }
    }
    return false;
}

static bool never(const void *context, bool *must_poll)
{
    return false;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_AcquireNextImage2KHR(VkDevice device_handle,
                                                           const VkAcquireNextImageInfoKHR *info, uint32_t *image_index)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct wsi_swapchain *swapchain = wsi_swapchain_from_handle(info->swapchain);
    VkResult result = vk_device_status(device);
    if (result == VK_SUCCESS)
        result = swapchain->retired ? VK_ERROR_OUT_OF_DATE_KHR : atomic_load(&swapchain->status);
    if (result != VK_SUCCESS)
        return result;

    if (take_image(swapchain, image_index)) {
        vk_sync_signal(device, vk_sync_from_semaphore(info->semaphore));
        vk_sync_signal(device, vk_sync_from_fence(info->fence));
        return VK_SUCCESS;
    }

    /* The application holds every image, and cannot give one back while it is in this call. */
    if (info->timeout == UINT64_MAX)
        return vk_fail(device, VK_TIMEOUT, "vkAcquireNextImageKHR would wait for ever: every image is acquired");
    return info->timeout ? vk_host_wait(device, never, NULL, info->timeout) : VK_NOT_READY;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain,
                                                          uint64_t timeout_ns, VkSemaphore semaphore, VkFence fence,
                                                          uint32_t *image_index)
{
    const VkAcquireNextImageInfoKHR info = {
        VK_STYPE_VkAcquireNextImageInfoKHR, NULL, swapchain, timeout_ns, semaphore, fence, 1};
    return scoria_AcquireNextImage2KHR(device, &info, image_index);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_ReleaseSwapchainImagesKHR(VkDevice device,
                                                                const VkReleaseSwapchainImagesInfoKHR *info)
{
    for (uint32_t i = 0; i < info->imageIndexCount; i++)
        wsi_swapchain_from_handle(info->swapchain)->images[info->pImageIndices[i]].acquired = false;
    return VK_SUCCESS;
}

/* The metadata is a hint for displays with a high dynamic range, and every surface here is sRGB. */
VKAPI_ATTR void VKAPI_CALL scoria_SetHdrMetadataEXT(VkDevice device, uint32_t count, const VkSwapchainKHR *swapchains,
                                                    const VkHdrMetadataEXT *metadata)
{
}
