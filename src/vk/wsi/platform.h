/* What a window system does for a swapchain.
 *
 * Swapchain images are ordinary tiled images. Presenting one copies it into a linear buffer that the display server can
 * read, so the image is free again at once, and no window system knows anything of Vulkan's objects.
 *
 * Threads: every call is made on the application's thread, inside its own call. So the driver never touches a display
 *          connection that the application believes idle, or has closed.
 * Errors:  VK_ERROR_SURFACE_LOST_KHR once the window or its server is gone. */
#pragma once
#include "format/layout.h"
#include "vk/object.h"
#include "vk/resource/shared_memory.h"

enum { WSI_MAX_FORMATS = 8 };

/* A VkSurfaceKHR is one of the loader's own structures, so one that the loader made for another driver can be told. */
static inline VkIcdSurfaceBase *wsi_surface_from_handle(VkSurfaceKHR handle)
{
    return (VkIcdSurfaceBase *)handle;
}

struct wsi_surface_state {
    VkExtent2D extent; /* UINT32_MAX where the swapchain sets the window's size. */
    VkCompositeAlphaFlagsKHR composite_alpha;
    uint32_t format_count; /* Zero if the driver cannot draw in this window. */
    VkFormat formats[WSI_MAX_FORMATS];
};

/* Equal for all surfaces of one native window. */
UTIL_BYTES_BEGIN
struct wsi_window_name {
    uint64_t server, window;
};
UTIL_BYTES_END

/* The start of a platform's state for one swapchain, which is zeroed before open(). */
struct wsi_window {
    VkFormat format;
    VkExtent2D extent;
    VkCompositeAlphaFlagBitsKHR composite_alpha;
};

struct wsi_frame {
    struct format_surface pixels;
    VkPresentModeKHR mode;
    const VkPresentRegionKHR *damage; /* NULL: everything. */
};

struct wsi_platform {
    const VkPresentModeKHR *modes;
    uint32_t mode_count;
    size_t window_bytes;

    VkResult (*query)(VkIcdSurfaceBase *surface, struct wsi_surface_state *state);
    struct wsi_window_name (*name)(const VkIcdSurfaceBase *surface);
    void (*release)(VkIcdSurfaceBase *surface); /* NULL if a surface holds nothing. */
    /* A platform that shows nothing lacks these three. close() follows open() even if that failed. */
    VkResult (*open)(struct wsi_window *window, VkIcdSurfaceBase *surface);
    void (*close)(struct wsi_window *window);
    /* When it returns, the frame's pixels have been read and the server has been told. */
    VkResult (*present)(struct wsi_window *window, const struct wsi_frame *frame);
};

extern const struct wsi_platform wsi_headless, wsi_x11, wsi_wayland;

/* NULL for a kind of surface that this build lacks. */
const struct wsi_platform *wsi_platform_of(const VkIcdSurfaceBase *surface);

/* Makes the handle for a VkIcdSurface* structure. */
MUST_USE VkResult wsi_surface_create(VkInstance instance, const VkAllocationCallbacks *allocator, const void *contents,
                                     size_t size_bytes, VkSurfaceKHR *out);

/* A linear buffer for one frame, with rows padded to four bytes, that a server can map. */
MUST_USE bool wsi_buffer_create(const struct wsi_window *window, struct vk_shared_memory *memory,
                                struct format_surface *pixels);
void wsi_buffer_fill(const struct wsi_window *window, const struct format_surface *pixels,
                     const struct wsi_frame *frame);

/* Window libraries are opened on first use, so that the driver loads where they are missing. A file lists the symbols
 * that it needs as `#define LIST(X) X(name)...`, declares `struct { LIST(WSI_SYMBOL_MEMBER) }`, and fills that with
 * WSI_LOAD(). A library stays loaded, since the application's connection may point into it. */
#define WSI_SYMBOL_MEMBER(name) __typeof__(&(name)) name;
#define WSI_SYMBOL_NAME(name) #name,
#define WSI_LOAD(library, LIST, table) wsi_load(library, (const char *const[]){LIST(WSI_SYMBOL_NAME) NULL}, table)
MUST_USE bool wsi_load(const char *library, const char *const *names, void *table);
