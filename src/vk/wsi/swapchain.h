/* Swapchains. An image is the application's from acquiring it until presenting it returns, and otherwise free.
 *
 * Threads: the application keeps its calls on one swapchain apart, except that any thread may wait for a present. */
#pragma once
#include "vk/resource/image.h"
#include "vk/wsi/platform.h"

struct wsi_image {
    VkImage handle;
    VkDeviceMemory memory;
    bool acquired;
};

struct wsi_swapchain {
    struct vk_object object;
    const struct wsi_platform *platform;
    struct wsi_window *window;
    VkPresentModeKHR mode;
    /* A swapchain holds its window until it is retired. */
    bool retired;
    struct wsi_window_name window_name;
    struct wsi_swapchain *next_holder;

    /* Waiters are woken after either changes. */
    _Atomic VkResult status; /* The first error that the window gave. It stays. */
    _Atomic uint64_t presented_id;

    uint32_t image_count, next_image;
    struct wsi_image images[];
};

VK_DEFINE_CASTS(wsi_swapchain, VkSwapchainKHR)

/* For an image that aliases one of the swapchain's. */
static inline VkDeviceMemory wsi_swapchain_memory(VkSwapchainKHR swapchain, uint32_t image_index)
{
    return wsi_swapchain_from_handle(swapchain)->images[image_index].memory;
}
