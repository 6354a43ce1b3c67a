/* Wayland surfaces, through wl_shm buffers.
 *
 * The driver's objects have an event queue of their own, so it neither runs the application's listeners nor takes its
 * events. The protocol's inline stubs would link the library, so requests are marshalled here by opcode.
 *
 * A client cannot destroy a registry, so a surface asks for one only once, and its swapchains share what it found. */
#include "vk/wsi/platform.h"
#include "vk/wsi/wayland_outputs.h"
#include <errno.h>
#include <poll.h>
#include <wayland-client.h>

/* clang-format off */
#define SYMBOLS(X) \
    X(wl_buffer_interface) X(wl_callback_interface) X(wl_registry_interface) X(wl_shm_interface) \
    X(wl_shm_pool_interface) X(wl_display_cancel_read) X(wl_display_create_queue) \
    X(wl_display_dispatch_queue_pending) X(wl_display_flush) X(wl_display_get_error) X(wl_display_get_fd) \
    X(wl_display_prepare_read_queue) X(wl_display_read_events) X(wl_display_roundtrip_queue) \
    X(wl_event_queue_destroy) X(wl_proxy_add_listener) X(wl_proxy_create_wrapper) X(wl_proxy_destroy) \
    X(wl_proxy_get_version) X(wl_proxy_marshal) X(wl_proxy_marshal_constructor) \
    X(wl_proxy_marshal_constructor_versioned) X(wl_proxy_set_queue) X(wl_proxy_wrapper_destroy)
/* clang-format on */

static struct {
    SYMBOLS(WSI_SYMBOL_MEMBER)
} wl;
static bool has_library;

enum {
    MAX_BUFFERS = 4,
    /* A hidden window gets no frame callbacks, and a present must still return. */
    FRAME_WAIT_MS = 100,
    RELEASE_WAIT_MS = 1000,
};

/* In the order in which they are offered. */
static const struct wayland_format {
    VkFormat format;
    enum wl_shm_format with_alpha, opaque;
} formats[] = {
    {VK_FORMAT_B8G8R8A8_SRGB, WL_SHM_FORMAT_ARGB8888, WL_SHM_FORMAT_XRGB8888},
    {VK_FORMAT_B8G8R8A8_UNORM, WL_SHM_FORMAT_ARGB8888, WL_SHM_FORMAT_XRGB8888},
    {VK_FORMAT_R5G6B5_UNORM_PACK16, WL_SHM_FORMAT_RGB565, WL_SHM_FORMAT_RGB565},
    {VK_FORMAT_R8G8B8A8_SRGB, WL_SHM_FORMAT_ABGR8888, WL_SHM_FORMAT_XBGR8888},
    {VK_FORMAT_R8G8B8A8_UNORM, WL_SHM_FORMAT_ABGR8888, WL_SHM_FORMAT_XBGR8888},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, WL_SHM_FORMAT_ARGB2101010, WL_SHM_FORMAT_XRGB2101010},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, WL_SHM_FORMAT_ABGR2101010, WL_SHM_FORMAT_XBGR2101010},
};
static_assert(ARRAY_COUNT(formats) <= WSI_MAX_FORMATS, "a surface's state has room for every format");

/* A request of wl_shm's version 2, which older headers lack. */
enum { SHM_RELEASE = 1, SHM_RELEASE_SINCE_VERSION = 2 };

struct wayland_link {
    struct wl_display *display;
    struct wl_event_queue *queue;
};

struct wayland_surface {
    VkIcdSurfaceWayland base;
    pthread_mutex_t lock; /* Several threads may ask about one surface. */
    struct wayland_link link;
    struct wl_proxy *shm;                  /* NULL until first needed. */
    uint32_t with_alpha_bits, opaque_bits; /* Which rows of `formats` the compositor has announced. */
};

struct wayland_buffer {
    struct wl_proxy *proxy; /* NULL until first needed. */
    struct vk_shared_memory memory;
    struct format_surface pixels;
    uint64_t frame; /* The number of the frame that the compositor holds in it, or zero. */
};

struct wayland_window {
    struct wsi_window base;
    struct wayland_link link;
    struct wl_proxy *surface, *shm;  /* Wrappers on our queue. */
    struct wl_proxy *frame_callback; /* NULL once the compositor wants another frame. */
    enum wl_shm_format shm_format;
    uint64_t frame_count;
    bool is_headless;
    struct wayland_buffer buffers[MAX_BUFFERS];
};

static void load_library(void)
{
    has_library = WSI_LOAD("libwayland-client.so.0", SYMBOLS, &wl);
}

static bool can_use_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    return has_library;
}

static void listen_to(struct wl_proxy *proxy, const void *listener, void *data)
{
    if (proxy)
        wl.wl_proxy_add_listener(proxy, (void (**)(void))listener, data);
}

static void destroy_with_request(struct wl_proxy *proxy, uint32_t opcode)
{
    if (!proxy)
        return;
    wl.wl_proxy_marshal(proxy, opcode);
    wl.wl_proxy_destroy(proxy);
}

static struct wl_proxy *wrap(const struct wayland_link *link, void *object)
{
    struct wl_proxy *wrapper = wl.wl_proxy_create_wrapper(object);
    if (wrapper)
        wl.wl_proxy_set_queue(wrapper, link->queue);
    return wrapper;
}

static bool roundtrip(const struct wayland_link *link)
{
    return wl.wl_display_roundtrip_queue(link->display, link->queue) >= 0;
}

/* Runs our listeners for what has come, or comes first within the time. Returns false if the connection is broken. */
static bool dispatch(const struct wayland_link *link, int timeout_ms)
{
    if (!wl.wl_display_prepare_read_queue(link->display, link->queue)) {
        struct pollfd socket = {wl.wl_display_get_fd(link->display), POLLIN};
        if (wl.wl_display_flush(link->display) < 0 && errno == EAGAIN)
            socket.events |= POLLOUT;
        if (poll(&socket, 1, timeout_ms) > 0 && socket.revents & ~POLLOUT)
            wl.wl_display_read_events(link->display);
        else
            wl.wl_display_cancel_read(link->display);
    }
    return wl.wl_display_dispatch_queue_pending(link->display, link->queue) >= 0 &&
           !wl.wl_display_get_error(link->display);
}

static void on_format(void *data, struct wl_shm *shm, uint32_t format)
{
    struct wayland_surface *surface = data;
    for (uint32_t i = 0; i < ARRAY_COUNT(formats); i++) {
        surface->with_alpha_bits |= (uint32_t)(formats[i].with_alpha == format) << i;
        surface->opaque_bits |= (uint32_t)(formats[i].opaque == format) << i;
    }
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version)
{
    static const struct wl_shm_listener listener = {on_format};
    struct wayland_surface *surface = data;
    if (surface->shm || strcmp(interface, wl.wl_shm_interface->name) != 0)
        return;
    version = MIN(MIN(version, (uint32_t)wl.wl_shm_interface->version), (uint32_t)SHM_RELEASE_SINCE_VERSION);
    surface->shm = wl.wl_proxy_marshal_constructor_versioned(
        (struct wl_proxy *)registry, WL_REGISTRY_BIND, wl.wl_shm_interface, version, name, interface, version, NULL);
    listen_to(surface->shm, &listener, surface);
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
}

static VkResult find_shm(struct wayland_surface *surface)
{
    static const struct wl_registry_listener listener = {on_global, on_global_remove};
    struct wayland_link *link = &surface->link;
    if (!link->queue)
        *link = (struct wayland_link){surface->base.display, wl.wl_display_create_queue(surface->base.display)};
    struct wl_proxy *wrapper = link->queue ? wrap(link, link->display) : NULL;
    if (!wrapper)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    struct wl_proxy *registry =
        wl.wl_proxy_marshal_constructor(wrapper, WL_DISPLAY_GET_REGISTRY, wl.wl_registry_interface, NULL);
    wl.wl_proxy_wrapper_destroy(wrapper);
    if (!registry)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    listen_to(registry, &listener, surface);
    bool has_globals = roundtrip(link);
    wl.wl_proxy_destroy(registry);
    return has_globals && surface->shm && roundtrip(link) ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR;
}

/* Gives the rows of `formats` that the compositor takes, if it is still there. */
static VkResult find_formats(struct wayland_surface *surface, uint32_t *row_bits)
{
    *row_bits = 0;
    if (!can_use_library())
        return VK_ERROR_SURFACE_LOST_KHR;
    pthread_mutex_lock(&surface->lock);
    VkResult result = surface->shm ? VK_SUCCESS : find_shm(surface);
    if (result == VK_SUCCESS && !dispatch(&surface->link, 0))
        result = VK_ERROR_SURFACE_LOST_KHR;
    if (result == VK_SUCCESS)
        *row_bits = surface->with_alpha_bits & surface->opaque_bits;
    pthread_mutex_unlock(&surface->lock);
    return result;
}

static struct wayland_surface *surface_from_base(VkIcdSurfaceBase *base)
{
    return CONTAINER_OF(base, struct wayland_surface, base.base);
}

static void release_surface(VkIcdSurfaceBase *base)
{
    struct wayland_surface *surface = surface_from_base(base);
    if (surface->shm && wl.wl_proxy_get_version(surface->shm) >= SHM_RELEASE_SINCE_VERSION)
        destroy_with_request(surface->shm, SHM_RELEASE);
    else if (surface->shm)
        wl.wl_proxy_destroy(surface->shm);
    if (surface->link.queue)
        wl.wl_event_queue_destroy(surface->link.queue);
    pthread_mutex_destroy(&surface->lock);
}

static VkResult query(VkIcdSurfaceBase *surface, struct wsi_surface_state *state)
{
    uint32_t row_bits;
    VkResult result = find_formats(surface_from_base(surface), &row_bits);
    state->extent = (VkExtent2D){UINT32_MAX, UINT32_MAX};
    state->composite_alpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR;
    UTIL_FOR_EACH_BIT(row, row_bits)
        state->formats[state->format_count++] = formats[row].format;
    return result;
}

static struct wsi_window_name name_window(const VkIcdSurfaceBase *surface)
{
    const VkIcdSurfaceWayland *own = (const VkIcdSurfaceWayland *)surface;
    return (struct wsi_window_name){(uintptr_t)own->display, (uintptr_t)own->surface};
}

static VkResult open_window(struct wsi_window *base, VkIcdSurfaceBase *surface_base)
{
    struct wayland_window *window = CONTAINER_OF(base, struct wayland_window, base);
    struct wayland_surface *surface = surface_from_base(surface_base);
    struct wl_display *display = surface->base.display;
    uint32_t row_bits;
    VkResult result = find_formats(surface, &row_bits);
    if (result != VK_SUCCESS)
        return result;

    UTIL_FOR_EACH_BIT(row, row_bits) {
        if (formats[row].format != base->format)
            continue;
        bool opaque = base->composite_alpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
        window->shm_format = opaque ? formats[row].opaque : formats[row].with_alpha;
        window->is_headless = wsi_wayland_is_headless(display);
        window->link = (struct wayland_link){display, wl.wl_display_create_queue(display)};
        window->shm = window->link.queue ? wrap(&window->link, surface->shm) : NULL;
        window->surface = window->shm ? wrap(&window->link, surface->base.surface) : NULL;
        return window->surface ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return VK_ERROR_INITIALIZATION_FAILED;
}

static void destroy_buffer(struct wayland_buffer *buffer)
{
    destroy_with_request(buffer->proxy, WL_BUFFER_DESTROY);
    vk_shared_memory_free(&buffer->memory);
    *buffer = (struct wayland_buffer){0};
}

static void close_window(struct wsi_window *base)
{
    struct wayland_window *window = CONTAINER_OF(base, struct wayland_window, base);
    for (uint32_t i = 0; i < MAX_BUFFERS; i++)
        destroy_buffer(&window->buffers[i]);
    if (window->frame_callback)
        wl.wl_proxy_destroy(window->frame_callback);
    if (window->shm)
        wl.wl_proxy_wrapper_destroy(window->shm);
    if (window->surface) {
        wl.wl_proxy_wrapper_destroy(window->surface);
        wl.wl_display_flush(window->link.display);
    }
    if (window->link.queue)
        wl.wl_event_queue_destroy(window->link.queue);
}

/* Also returns true when the time is up. */
static bool dispatch_until(struct wayland_window *window, bool (*is_met)(struct wayland_window *), int timeout_ms)
{
    uint64_t start_ns = util_time_ns();
    for (int left_ms = timeout_ms; !is_met(window) && left_ms > 0;
         left_ms = timeout_ms - (int)((util_time_ns() - start_ns) / 1000000)) {
        if (!dispatch(&window->link, left_ms))
            return false;
    }
    return true;
}

static void on_release(void *data, struct wl_buffer *proxy)
{
    ((struct wayland_buffer *)data)->frame = 0;
}

static void on_frame(void *data, struct wl_callback *callback, uint32_t time_ms)
{
    struct wayland_window *window = data;
    wl.wl_proxy_destroy(window->frame_callback);
    window->frame_callback = NULL;
}

/* An idle one if there is any, and else the one that the compositor has had for longest. */
static struct wayland_buffer *oldest_buffer(struct wayland_window *window)
{
    struct wayland_buffer *oldest = window->buffers;
    for (uint32_t i = 1; i < MAX_BUFFERS; i++) {
        if (window->buffers[i].frame < oldest->frame)
            oldest = &window->buffers[i];
    }
    return oldest;
}

static bool has_idle_buffer(struct wayland_window *window)
{
    return !oldest_buffer(window)->frame;
}

/* No frame is dropped. A compositor that has stalled is waited for, and one that answers but keeps every buffer may
 * keep the oldest for good. NULL if the connection is broken. */
static struct wayland_buffer *take_buffer(struct wayland_window *window)
{
    if (!dispatch(&window->link, 0) || !dispatch_until(window, has_idle_buffer, RELEASE_WAIT_MS) ||
        (!has_idle_buffer(window) && !roundtrip(&window->link)))
        return NULL;
    struct wayland_buffer *buffer = oldest_buffer(window);
    if (buffer->frame)
        destroy_buffer(buffer);
    return buffer;
}

/* What a full socket holds back would wait for the application's next call. */
static bool flush(const struct wayland_link *link)
{
    while (wl.wl_display_flush(link->display) < 0) {
        if (errno != EAGAIN || wl.wl_display_get_error(link->display))
            return false;
        poll(&(struct pollfd){wl.wl_display_get_fd(link->display), POLLOUT}, 1, -1);
    }
    return true;
}

static bool wants_frame(struct wayland_window *window)
{
    return !window->frame_callback;
}

static bool create_buffer(struct wayland_window *window, struct wayland_buffer *buffer)
{
    static const struct wl_buffer_listener listener = {on_release};
    if (!buffer->memory.data && !wsi_buffer_create(&window->base, &buffer->memory, &buffer->pixels))
        return false;
    struct wl_proxy *pool =
        wl.wl_proxy_marshal_constructor(window->shm, WL_SHM_CREATE_POOL, wl.wl_shm_pool_interface, NULL,
                                        buffer->memory.fd, (int32_t)buffer->memory.size_bytes);
    if (!pool)
        return false;
    buffer->proxy = wl.wl_proxy_marshal_constructor(pool, WL_SHM_POOL_CREATE_BUFFER, wl.wl_buffer_interface, NULL, 0,
                                                    window->base.extent.width, window->base.extent.height,
                                                    (int32_t)buffer->pixels.row_stride_bytes, window->shm_format);
    destroy_with_request(pool, WL_SHM_POOL_DESTROY);
    listen_to(buffer->proxy, &listener, buffer);
    return buffer->proxy;
}

static void send_damage(const struct wayland_window *window, const VkPresentRegionKHR *damage)
{
    /* Older surfaces take damage only in their own coordinates, whose scale is the application's secret. */
    if (!damage || !window->frame_count ||
        wl.wl_proxy_get_version(window->surface) < WL_SURFACE_DAMAGE_BUFFER_SINCE_VERSION) {
        wl.wl_proxy_marshal(window->surface, WL_SURFACE_DAMAGE, 0, 0, INT32_MAX, INT32_MAX);
        return;
    }
    for (uint32_t i = 0; i < damage->rectangleCount; i++) {
        const VkRectLayerKHR *rect = &damage->pRectangles[i];
        wl.wl_proxy_marshal(window->surface, WL_SURFACE_DAMAGE_BUFFER, rect->offset.x, rect->offset.y,
                            rect->extent.width, rect->extent.height);
    }
}

static VkResult present(struct wsi_window *base, const struct wsi_frame *frame)
{
    static const struct wl_callback_listener listener = {on_frame};
    struct wayland_window *window = CONTAINER_OF(base, struct wayland_window, base);
    struct wayland_buffer *buffer = take_buffer(window);
    if (!buffer)
        return VK_ERROR_SURFACE_LOST_KHR;
    if (!buffer->proxy && !create_buffer(window, buffer))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    wsi_buffer_fill(base, &buffer->pixels, frame);

    /* In the other modes the compositor takes the latest frame at each refresh. */
    bool paced = frame->mode == VK_PRESENT_MODE_FIFO_KHR && !window->is_headless;
    if (!dispatch_until(window, wants_frame, paced ? FRAME_WAIT_MS : 0))
        return VK_ERROR_SURFACE_LOST_KHR;
    if (!window->frame_callback) {
        window->frame_callback =
            wl.wl_proxy_marshal_constructor(window->surface, WL_SURFACE_FRAME, wl.wl_callback_interface, NULL);
        listen_to(window->frame_callback, &listener, window);
    }
    wl.wl_proxy_marshal(window->surface, WL_SURFACE_ATTACH, buffer->proxy, 0, 0);
    send_damage(window, frame->damage);
    wl.wl_proxy_marshal(window->surface, WL_SURFACE_COMMIT);
    buffer->frame = ++window->frame_count;
    return flush(&window->link) ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR;
}

static const VkPresentModeKHR modes[] = {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR,
                                         VK_PRESENT_MODE_FIFO_LATEST_READY_KHR};

const struct wsi_platform wsi_wayland = {
    .modes = modes,
    .mode_count = ARRAY_COUNT(modes),
    .window_bytes = sizeof(struct wayland_window),
    .query = query,
    .name = name_window,
    .release = release_surface,
    .open = open_window,
    .close = close_window,
    .present = present,
};

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateWaylandSurfaceKHR(VkInstance instance,
                                                              const VkWaylandSurfaceCreateInfoKHR *info,
                                                              const VkAllocationCallbacks *allocator, VkSurfaceKHR *out)
{
    const struct wayland_surface surface = {{{VK_ICD_WSI_PLATFORM_WAYLAND}, info->display, info->surface},
                                            PTHREAD_MUTEX_INITIALIZER};
    return wsi_surface_create(instance, allocator, &surface, sizeof(surface), out);
}

VKAPI_ATTR VkBool32 VKAPI_CALL scoria_GetPhysicalDeviceWaylandPresentationSupportKHR(VkPhysicalDevice physical,
                                                                                     uint32_t family,
                                                                                     struct wl_display *display)
{
    /* Every compositor has wl_shm, with two of our formats. */
    return can_use_library();
}
