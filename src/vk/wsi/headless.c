/* Surfaces without a window. What is presented to one is seen only through SCORIA_FRAMES. */
#include "vk/wsi/platform.h"

static VkResult query(VkIcdSurfaceBase *surface, struct wsi_surface_state *state)
{
    *state = (struct wsi_surface_state){
        .extent = {UINT32_MAX, UINT32_MAX},
        .composite_alpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR,
        .format_count = 4,
        .formats = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB,
                    VK_FORMAT_B8G8R8A8_SRGB},
    };
    return VK_SUCCESS;
}

static struct wsi_window_name name_window(const VkIcdSurfaceBase *surface)
{
    return (struct wsi_window_name){.window = (uintptr_t)surface};
}

static const VkPresentModeKHR modes[] = {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR,
                                         VK_PRESENT_MODE_FIFO_LATEST_READY_KHR};

const struct wsi_platform wsi_headless = {
    .modes = modes,
    .mode_count = ARRAY_COUNT(modes),
    .window_bytes = sizeof(struct wsi_window),
    .query = query,
    .name = name_window,
};

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateHeadlessSurfaceEXT(VkInstance instance,
                                                               const VkHeadlessSurfaceCreateInfoEXT *info,
                                                               const VkAllocationCallbacks *allocator,
                                                               VkSurfaceKHR *out)
{
    const VkIcdSurfaceHeadless surface = {{VK_ICD_WSI_PLATFORM_HEADLESS}};
    return wsi_surface_create(instance, allocator, &surface, sizeof(surface), out);
}
