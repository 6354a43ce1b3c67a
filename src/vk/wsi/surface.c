/* Surfaces, and the questions that applications ask about them. */
#include "vk/capabilities.h"
#include "vk/wsi/platform.h"

/* One would do. Applications take this many, or one more, as their count of frames in flight. */
enum { MIN_IMAGE_COUNT = 2 };

static const VkImageUsageFlags surface_usage =
    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
    VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;

const struct wsi_platform *wsi_platform_of(const VkIcdSurfaceBase *surface)
{
    switch (surface ? surface->platform : VK_ICD_WSI_PLATFORM_DISPLAY) {
    case VK_ICD_WSI_PLATFORM_HEADLESS: return &wsi_headless;
#ifdef VK_USE_PLATFORM_XCB_KHR
    case VK_ICD_WSI_PLATFORM_XCB:
    case VK_ICD_WSI_PLATFORM_XLIB: return &wsi_x11;
#endif
#ifdef VK_USE_PLATFORM_WAYLAND_KHR
    case VK_ICD_WSI_PLATFORM_WAYLAND: return &wsi_wayland;
#endif
    default: return NULL;
    }
}

VkResult wsi_surface_create(VkInstance instance_handle, const VkAllocationCallbacks *allocator, const void *contents,
                            size_t size_bytes, VkSurfaceKHR *out)
{
    struct vk_instance *instance = vk_instance_from_handle(instance_handle);
    void *surface =
        vk_host_alloc(allocator ? allocator : &instance->allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_OBJECT);
    if (!surface)
        return vk_instance_fail(instance, VK_ERROR_OUT_OF_HOST_MEMORY, "no memory for a surface");
    *out = memcpy(surface, contents, size_bytes);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface,
                                                    const VkAllocationCallbacks *allocator)
{
    const struct wsi_platform *platform = wsi_platform_of(wsi_surface_from_handle(surface));
    if (platform && platform->release)
        platform->release(wsi_surface_from_handle(surface));
    vk_host_free(allocator ? allocator : &vk_instance_from_handle(instance)->allocator, surface);
}

static VkResult query(VkSurfaceKHR handle, struct wsi_surface_state *state)
{
    VkIcdSurfaceBase *surface = wsi_surface_from_handle(handle);
    const struct wsi_platform *platform = wsi_platform_of(surface);
    *state = (struct wsi_surface_state){0};
    return platform ? platform->query(surface, state) : VK_ERROR_SURFACE_LOST_KHR;
}

/* Every queue family can present. */
VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice physical, uint32_t family,
                                                                         VkSurfaceKHR surface, VkBool32 *supported)
{
    struct wsi_surface_state state;
    VkResult result = query(surface, &state);
    *supported = state.format_count > 0;
    return wsi_platform_of(wsi_surface_from_handle(surface)) ? result : VK_SUCCESS;
}

/* All modes are alike to a swapchain, so it can change from any to any. The one asked about must be listed, even when
 * there is room for no other. */
static void list_compatible_modes(const struct wsi_platform *platform, VkPresentModeKHR asked,
                                  VkSurfacePresentModeCompatibilityKHR *out)
{
    struct vk_list list = VK_LIST(out->pPresentModes, &out->presentModeCount);
    VkPresentModeKHR *item = vk_list_add(&list);
    if (item)
        *item = asked;
    for (uint32_t i = 0; i < platform->mode_count; i++) {
        if (platform->modes[i] != asked && (item = vk_list_add(&list)))
            *item = platform->modes[i];
    }
}

static void fill_extended_capabilities(const struct wsi_platform *platform, const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                       VkSurfaceCapabilities2KHR *out)
{
    VkSurfaceProtectedCapabilitiesKHR *protection = VK_FIND(out, VkSurfaceProtectedCapabilitiesKHR);
    if (protection)
        protection->supportsProtected = false;
    VkSurfaceCapabilitiesPresentId2KHR *present_id = VK_FIND(out, VkSurfaceCapabilitiesPresentId2KHR);
    if (present_id)
        present_id->presentId2Supported = true;
    VkSurfaceCapabilitiesPresentWait2KHR *present_wait = VK_FIND(out, VkSurfaceCapabilitiesPresentWait2KHR);
    if (present_wait)
        present_wait->presentWait2Supported = true;

    VkSurfacePresentScalingCapabilitiesKHR *scaling = VK_FIND(out, VkSurfacePresentScalingCapabilitiesKHR);
    if (scaling)
        *scaling = (VkSurfacePresentScalingCapabilitiesKHR){
            .sType = scaling->sType,
            .pNext = scaling->pNext,
            .minScaledImageExtent = out->surfaceCapabilities.minImageExtent,
            .maxScaledImageExtent = out->surfaceCapabilities.maxImageExtent,
        };
    const VkSurfacePresentModeKHR *mode = VK_FIND(info, VkSurfacePresentModeKHR);
    VkSurfacePresentModeCompatibilityKHR *compatible = VK_FIND(out, VkSurfacePresentModeCompatibilityKHR);
    if (compatible)
        list_compatible_modes(platform, mode ? mode->presentMode : VK_PRESENT_MODE_FIFO_KHR, compatible);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfaceCapabilities2KHR(
    VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR *info, VkSurfaceCapabilities2KHR *out)
{
    struct wsi_surface_state state;
    VkResult result = query(info->surface, &state);
    if (result != VK_SUCCESS)
        return result;

    const struct wsi_platform *platform = wsi_platform_of(wsi_surface_from_handle(info->surface));
    bool any_size = state.extent.width == UINT32_MAX;
    out->surfaceCapabilities = (VkSurfaceCapabilitiesKHR){
        .minImageCount = MIN_IMAGE_COUNT,
        .currentExtent = state.extent,
        .minImageExtent = any_size ? (VkExtent2D){1, 1} : state.extent,
        .maxImageExtent = any_size ? (VkExtent2D){VK_MAX_IMAGE_SIZE, VK_MAX_IMAGE_SIZE} : state.extent,
        .maxImageArrayLayers = 1,
        .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .supportedCompositeAlpha = state.composite_alpha,
        .supportedUsageFlags = surface_usage,
    };
    fill_extended_capabilities(platform, info, out);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice physical,
                                                                              VkSurfaceKHR surface,
                                                                              VkSurfaceCapabilitiesKHR *out)
{
    VkSurfaceCapabilities2KHR newer = {.sType = VK_STYPE_VkSurfaceCapabilities2KHR};
    VkResult result = scoria_GetPhysicalDeviceSurfaceCapabilities2KHR(
        physical, &(VkPhysicalDeviceSurfaceInfo2KHR){.surface = surface}, &newer);
    *out = newer.surfaceCapabilities;
    return result;
}

/* Each item of the list has a VkSurfaceFormatKHR at `offset_bytes`. */
static VkResult list_formats(VkSurfaceKHR surface, struct vk_list list, size_t offset_bytes)
{
    struct wsi_surface_state state;
    VkResult result = query(surface, &state);
    for (uint32_t i = 0; i < state.format_count; i++) {
        uint8_t *item = vk_list_add(&list);
        if (item)
            *(VkSurfaceFormatKHR *)(item + offset_bytes) =
                (VkSurfaceFormatKHR){state.formats[i], VK_COLOR_SPACE_SRGB_NONLINEAR_KHR};
    }
    return result != VK_SUCCESS ? result : list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfaceFormats2KHR(VkPhysicalDevice physical,
                                                                          const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                                                          uint32_t *count, VkSurfaceFormat2KHR *formats)
{
    return list_formats(info->surface, VK_LIST(formats, count), offsetof(VkSurfaceFormat2KHR, surfaceFormat));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfaceFormatsKHR(VkPhysicalDevice physical,
                                                                         VkSurfaceKHR surface, uint32_t *count,
                                                                         VkSurfaceFormatKHR *formats)
{
    return list_formats(surface, VK_LIST(formats, count), 0);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceSurfacePresentModesKHR(VkPhysicalDevice physical,
                                                                              VkSurfaceKHR surface, uint32_t *count,
                                                                              VkPresentModeKHR *modes)
{
    const struct wsi_platform *platform = wsi_platform_of(wsi_surface_from_handle(surface));
    if (!platform)
        return VK_ERROR_SURFACE_LOST_KHR;
    struct vk_list list = VK_LIST(modes, count);
    for (uint32_t i = 0; i < platform->mode_count; i++) {
        VkPresentModeKHR *item = vk_list_add(&list);
        if (item)
            *item = platform->modes[i];
    }
    return list.result;
}

/* A device group has one device, which presents the whole window. */

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDevicePresentRectanglesKHR(VkPhysicalDevice physical,
                                                                            VkSurfaceKHR surface, uint32_t *count,
                                                                            VkRect2D *rectangles)
{
    struct wsi_surface_state state;
    struct vk_list list = VK_LIST(rectangles, count);
    VkRect2D *item = query(surface, &state) == VK_SUCCESS ? vk_list_add(&list) : NULL;
    if (item)
        *item = (VkRect2D){.extent = state.extent};
    return list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetDeviceGroupPresentCapabilitiesKHR(VkDevice device,
                                                                           VkDeviceGroupPresentCapabilitiesKHR *out)
{
    *out =
        (VkDeviceGroupPresentCapabilitiesKHR){out->sType, out->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetDeviceGroupSurfacePresentModesKHR(VkDevice device, VkSurfaceKHR surface,
                                                                           VkDeviceGroupPresentModeFlagsKHR *modes)
{
    *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
    return VK_SUCCESS;
}
