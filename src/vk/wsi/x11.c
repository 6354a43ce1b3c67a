/* X11 windows, through XCB; an Xlib display is used by its XCB connection.
 *
 * A frame goes through memory shared with the server (MIT-SHM 1.2) where that works, and else through the socket. No
 * mode waits for a vertical blank. Every request that can fail is a checked one, so that its error never reaches the
 * application's event queue, where Xlib would end the process over it. */
#include "vk/wsi/platform.h"
#include <stdlib.h>
#include <sys/socket.h>
#include <xcb/shm.h>
#ifdef VK_USE_PLATFORM_XLIB_KHR
#include <X11/Xlib-xcb.h>
#endif

/* clang-format off */
#define CORE_SYMBOLS(X) \
    X(xcb_connection_has_error) X(xcb_create_gc_checked) X(xcb_depth_next) X(xcb_depth_visuals) X(xcb_discard_reply) \
    X(xcb_flush) X(xcb_free_gc_checked) X(xcb_generate_id) X(xcb_get_extension_data) X(xcb_get_file_descriptor) \
    X(xcb_get_geometry) X(xcb_get_geometry_reply) X(xcb_get_maximum_request_length) X(xcb_get_setup) \
    X(xcb_get_window_attributes) X(xcb_get_window_attributes_reply) X(xcb_put_image_checked) X(xcb_request_check) \
    X(xcb_screen_allowed_depths_iterator) X(xcb_screen_next) X(xcb_setup_pixmap_formats) X(xcb_setup_roots_iterator)
#define SHM_SYMBOLS(X) \
    X(xcb_shm_attach_fd_checked) X(xcb_shm_detach_checked) X(xcb_shm_id) X(xcb_shm_put_image_checked)
#define XLIB_SYMBOLS(X) \
    X(XGetXCBConnection)
/* clang-format on */

static struct {
    CORE_SYMBOLS(WSI_SYMBOL_MEMBER)
} core;
static struct {
    SHM_SYMBOLS(WSI_SYMBOL_MEMBER)
} shm;
static bool has_core, has_shm;

struct x11_target {
    xcb_connection_t *connection; /* NULL if a library is missing. */
    xcb_window_t id;
};

struct x11_window {
    struct wsi_window base;
    struct x11_target target;
    xcb_gcontext_t context;
    xcb_shm_seg_t segment; /* Zero if frames go through the socket. */
    struct vk_shared_memory memory;
    struct format_surface pixels; /* In `memory`. */
};

/* The visuals that some format matches bit for bit, in the order in which the formats are offered. */
static const struct {
    VkFormat format;
    uint32_t red_mask, blue_mask;
} visual_formats[] = {
    {VK_FORMAT_R5G6B5_UNORM_PACK16, 0xf800, 0x1f},
    {VK_FORMAT_B8G8R8A8_SRGB, 0xff0000, 0xff},
    {VK_FORMAT_B8G8R8A8_UNORM, 0xff0000, 0xff},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 0x3ff00000, 0x3ff},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0x3ff, 0x3ff00000},
};

static void load_xcb(void)
{
    has_core = WSI_LOAD("libxcb.so.1", CORE_SYMBOLS, &core);
    has_shm = WSI_LOAD("libxcb-shm.so.0", SHM_SYMBOLS, &shm);
}

static xcb_connection_t *usable(xcb_connection_t *connection)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_xcb);
    return has_core ? connection : NULL;
}

#ifdef VK_USE_PLATFORM_XLIB_KHR
static struct {
    XLIB_SYMBOLS(WSI_SYMBOL_MEMBER)
} xlib;

static void load_xlib(void)
{
    if (!WSI_LOAD("libX11-xcb.so.1", XLIB_SYMBOLS, &xlib))
        util_log(UTIL_LOG_WARNING, "Xlib surfaces need libX11-xcb.so.1");
}

static xcb_connection_t *connection_of(Display *display)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_xlib);
    return xlib.XGetXCBConnection ? usable(xlib.XGetXCBConnection(display)) : NULL;
}
#endif

static struct x11_target target_of(const VkIcdSurfaceBase *surface)
{
#ifdef VK_USE_PLATFORM_XLIB_KHR
    if (surface->platform == VK_ICD_WSI_PLATFORM_XLIB) {
        const VkIcdSurfaceXlib *own = (const VkIcdSurfaceXlib *)surface;
        return (struct x11_target){connection_of(own->dpy), (xcb_window_t)own->window};
    }
#endif
    const VkIcdSurfaceXcb *own = (const VkIcdSurfaceXcb *)surface;
    return (struct x11_target){usable(own->connection), own->window};
}

static bool succeeded(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_generic_error_t *error = core.xcb_request_check(connection, request);
    bool ok = !error && !core.xcb_connection_has_error(connection);
    free(error);
    return ok;
}

static void ignore_outcome(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    core.xcb_discard_reply(connection, request.sequence);
}

/* A round trip: afterwards the server has also carried out every earlier request. */
static bool get_geometry(struct x11_target target, xcb_get_geometry_reply_t *geometry)
{
    xcb_generic_error_t *error = NULL;
    xcb_get_geometry_reply_t *reply =
        core.xcb_get_geometry_reply(target.connection, core.xcb_get_geometry(target.connection, target.id), &error);
    bool found = reply;
    if (found)
        *geometry = *reply;
    free(reply);
    free(error);
    return found;
}

static xcb_visualid_t get_visual(struct x11_target target)
{
    xcb_generic_error_t *error = NULL;
    xcb_get_window_attributes_reply_t *reply = core.xcb_get_window_attributes_reply(
        target.connection, core.xcb_get_window_attributes(target.connection, target.id), &error);
    xcb_visualid_t visual = reply ? reply->visual : XCB_NONE;
    free(reply);
    free(error);
    return visual;
}

static const xcb_visualtype_t *find_visual(const xcb_setup_t *setup, xcb_visualid_t id, uint8_t *depth_bits)
{
    for (xcb_screen_iterator_t screen = core.xcb_setup_roots_iterator(setup); screen.rem;
         core.xcb_screen_next(&screen)) {
        for (xcb_depth_iterator_t depth = core.xcb_screen_allowed_depths_iterator(screen.data); depth.rem;
             core.xcb_depth_next(&depth)) {
            const xcb_visualtype_t *visuals = core.xcb_depth_visuals(depth.data);
            *depth_bits = depth.data->depth;
            for (uint32_t i = 0; i < depth.data->visuals_len; i++) {
                if (visuals[i].visual_id == id)
                    return &visuals[i];
            }
        }
    }
    return NULL;
}

/* Whether the server takes images of this depth as whole little-endian texels, in rows padded to 32 bits. */
static bool takes_texels(const xcb_setup_t *setup, uint8_t depth_bits, uint32_t texel_bytes)
{
    const xcb_format_t *layouts = core.xcb_setup_pixmap_formats(setup);
    for (uint32_t i = 0; i < setup->pixmap_formats_len; i++) {
        if (layouts[i].depth == depth_bits)
            return layouts[i].bits_per_pixel == 8 * texel_bytes && layouts[i].scanline_pad == 32 &&
                   setup->image_byte_order == XCB_IMAGE_ORDER_LSB_FIRST;
    }
    return false;
}

static void describe_visual(xcb_connection_t *connection, xcb_visualid_t id, struct wsi_surface_state *state)
{
    const xcb_setup_t *setup = connection ? core.xcb_get_setup(connection) : NULL;
    uint8_t depth_bits;
    const xcb_visualtype_t *visual = setup ? find_visual(setup, id, &depth_bits) : NULL;
    if (!visual || (visual->_class != XCB_VISUAL_CLASS_TRUE_COLOR && visual->_class != XCB_VISUAL_CLASS_DIRECT_COLOR))
        return;
    state->composite_alpha =
        VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR |
        (depth_bits == 32 ? VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR : VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR);
    for (size_t i = 0; i < ARRAY_COUNT(visual_formats); i++) {
        VkFormat format = visual_formats[i].format;
        if (visual_formats[i].red_mask == visual->red_mask && visual_formats[i].blue_mask == visual->blue_mask &&
            takes_texels(setup, depth_bits, format_info(format)->block_bytes))
            state->formats[state->format_count++] = format;
    }
}

static VkResult query(VkIcdSurfaceBase *surface, struct wsi_surface_state *state)
{
    struct x11_target target = target_of(surface);
    xcb_get_geometry_reply_t geometry;
    if (!target.connection || !get_geometry(target, &geometry))
        return VK_ERROR_SURFACE_LOST_KHR;
    state->extent = (VkExtent2D){geometry.width, geometry.height};
    describe_visual(target.connection, get_visual(target), state);
    return VK_SUCCESS;
}

/* A window has one id on all connections to its server. The server is known by its address, and where it is local by
 * its process too, since a later one may reuse the address. */
static struct wsi_window_name name_window(const VkIcdSurfaceBase *surface)
{
    const struct x11_target target = target_of(surface);
    const int fd = target.connection ? core.xcb_get_file_descriptor(target.connection) : -1;
    struct sockaddr_storage address = {0};
    struct ucred peer = {0};
    if (fd < 0 || getpeername(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}))
        return (struct wsi_window_name){(uintptr_t)target.connection, target.id};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    return (struct wsi_window_name){util_hash(&address, sizeof(address)) ^ (uint32_t)peer.pid, target.id};
}

/* Sending a descriptor over anything but a local socket would break the connection. */
static bool can_share_memory(xcb_connection_t *connection)
{
    int domain;
    if (!has_shm ||
        getsockopt(core.xcb_get_file_descriptor(connection), SOL_SOCKET, SO_DOMAIN, &domain,
                   &(socklen_t){sizeof(domain)}) ||
        domain != AF_UNIX)
        return false;
    const xcb_query_extension_reply_t *extension = core.xcb_get_extension_data(connection, shm.xcb_shm_id);
    return extension && extension->present;
}

static void attach_memory(struct x11_window *window)
{
    xcb_connection_t *connection = window->target.connection;
    int fd = can_share_memory(connection) ? vk_duplicate_fd(window->memory.fd) : -1;
    if (fd < 0)
        return;
    xcb_shm_seg_t segment = core.xcb_generate_id(connection);
    /* XCB closes the descriptor. */
    if (succeeded(connection, shm.xcb_shm_attach_fd_checked(connection, segment, fd, true)))
        window->segment = segment;
}

static VkResult open_window(struct wsi_window *base, VkIcdSurfaceBase *surface)
{
    struct x11_window *window = CONTAINER_OF(base, struct x11_window, base);
    window->target = target_of(surface);
    xcb_connection_t *connection = window->target.connection;
    if (!connection)
        return VK_ERROR_SURFACE_LOST_KHR;
    xcb_gcontext_t context = core.xcb_generate_id(connection);
    if (!succeeded(connection, core.xcb_create_gc_checked(connection, context, window->target.id,
                                                          XCB_GC_GRAPHICS_EXPOSURES, &(uint32_t){false})))
        return VK_ERROR_SURFACE_LOST_KHR;
    window->context = context;

    if (!wsi_buffer_create(base, &window->memory, &window->pixels))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    attach_memory(window);
    return VK_SUCCESS;
}

static void close_window(struct wsi_window *base)
{
    struct x11_window *window = CONTAINER_OF(base, struct x11_window, base);
    xcb_connection_t *connection = window->target.connection;
    if (window->segment)
        ignore_outcome(connection, shm.xcb_shm_detach_checked(connection, window->segment));
    if (window->context) {
        ignore_outcome(connection, core.xcb_free_gc_checked(connection, window->context));
        core.xcb_flush(connection);
    }
    vk_shared_memory_free(&window->memory);
}

static void put_through_socket(const struct x11_window *window, uint8_t depth_bits)
{
    enum { REQUEST_HEADER_BYTES = 32 };
    xcb_connection_t *connection = window->target.connection;
    VkExtent2D extent = window->base.extent;
    size_t stride_bytes = window->pixels.row_stride_bytes;
    size_t request_bytes = 4 * (size_t)core.xcb_get_maximum_request_length(connection);
    uint32_t band_rows = (uint32_t)CLAMP((request_bytes - REQUEST_HEADER_BYTES) / stride_bytes, 1, extent.height);
    for (uint32_t y = 0; y < extent.height; y += band_rows) {
        uint32_t rows = MIN(band_rows, extent.height - y);
        ignore_outcome(connection,
                       core.xcb_put_image_checked(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window->target.id,
                                                  window->context, extent.width, rows, 0, (int16_t)y, 0, depth_bits,
                                                  rows * stride_bytes, window->pixels.memory + y * stride_bytes));
    }
}

/* Damage is of no use here: the server may have dropped any part of the window since the last frame. */
static VkResult present(struct wsi_window *base, const struct wsi_frame *frame)
{
    struct x11_window *window = CONTAINER_OF(base, struct x11_window, base);
    xcb_connection_t *connection = window->target.connection;
    VkExtent2D extent = base->extent;

    /* This also shows that the server has read the last frame, which it did while this one was being drawn. */
    xcb_get_geometry_reply_t geometry;
    if (!get_geometry(window->target, &geometry))
        return VK_ERROR_SURFACE_LOST_KHR;

    wsi_buffer_fill(base, &window->pixels, frame);
    if (window->segment)
        ignore_outcome(connection, shm.xcb_shm_put_image_checked(connection, window->target.id, window->context,
                                                                 extent.width, extent.height, 0, 0, extent.width,
                                                                 extent.height, 0, 0, geometry.depth,
                                                                 XCB_IMAGE_FORMAT_Z_PIXMAP, false, window->segment, 0));
    else
        put_through_socket(window, geometry.depth);
    if (core.xcb_flush(connection) <= 0)
        return VK_ERROR_SURFACE_LOST_KHR;
    return geometry.width == extent.width && geometry.height == extent.height ? VK_SUCCESS : VK_ERROR_OUT_OF_DATE_KHR;
}

static const VkPresentModeKHR modes[] = {VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                         VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR,
                                         VK_PRESENT_MODE_FIFO_LATEST_READY_KHR};

const struct wsi_platform wsi_x11 = {
    .modes = modes,
    .mode_count = ARRAY_COUNT(modes),
    .window_bytes = sizeof(struct x11_window),
    .query = query,
    .name = name_window,
    .open = open_window,
    .close = close_window,
    .present = present,
};

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateXcbSurfaceKHR(VkInstance instance, const VkXcbSurfaceCreateInfoKHR *info,
                                                          const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    const VkIcdSurfaceXcb surface = {{VK_ICD_WSI_PLATFORM_XCB}, info->connection, info->window};
    return wsi_surface_create(instance, allocator, &surface, sizeof(surface), out);
}

VKAPI_ATTR VkBool32 VKAPI_CALL scoria_GetPhysicalDeviceXcbPresentationSupportKHR(VkPhysicalDevice physical,
                                                                                 uint32_t family,
                                                                                 xcb_connection_t *connection,
                                                                                 xcb_visualid_t visual)
{
    struct wsi_surface_state state = {0};
    describe_visual(usable(connection), visual, &state);
    return state.format_count > 0;
}

#ifdef VK_USE_PLATFORM_XLIB_KHR
VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateXlibSurfaceKHR(VkInstance instance, const VkXlibSurfaceCreateInfoKHR *info,
                                                           const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    const VkIcdSurfaceXlib surface = {{VK_ICD_WSI_PLATFORM_XLIB}, info->dpy, info->window};
    return wsi_surface_create(instance, allocator, &surface, sizeof(surface), out);
}

VKAPI_ATTR VkBool32 VKAPI_CALL scoria_GetPhysicalDeviceXlibPresentationSupportKHR(VkPhysicalDevice physical,
                                                                                  uint32_t family, Display *display,
                                                                                  VisualID visual)
{
    return scoria_GetPhysicalDeviceXcbPresentationSupportKHR(physical, family, connection_of(display),
                                                             (xcb_visualid_t)visual);
}
#endif
