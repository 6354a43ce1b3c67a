/* Asks a compositor about its outputs, over a connection of our own. On the application's, each output that we bound
 * would be named in its surfaces' events, and toolkits crash on outputs that they do not know. */
#include "vk/wsi/wayland_outputs.h"
#include "vk/wsi/platform.h"
#include <sys/socket.h>
#include <sys/un.h>
#include <wayland-client.h>

/* clang-format off */
#define SYMBOLS(X) \
    X(wl_output_interface) X(wl_registry_interface) X(wl_display_connect) X(wl_display_disconnect) \
    X(wl_display_get_fd) X(wl_display_roundtrip) X(wl_proxy_add_listener) X(wl_proxy_destroy) \
    X(wl_proxy_marshal_constructor) X(wl_proxy_marshal_constructor_versioned)
/* clang-format on */

static struct {
    SYMBOLS(WSI_SYMBOL_MEMBER)
} wl;
static bool has_library;

enum { MAX_OUTPUTS = 16 };

struct survey {
    struct wl_proxy *outputs[MAX_OUTPUTS];
    uint32_t output_count, headless_count;
};

static void load_library(void)
{
    has_library = WSI_LOAD("libwayland-client.so.0", SYMBOLS, &wl);
}

static void on_geometry(void *data, struct wl_output *output, int32_t x, int32_t y, int32_t width_mm, int32_t height_mm,
                        int32_t subpixel, const char *make, const char *model, int32_t transform)
{
    ((struct survey *)data)->headless_count += strcasestr(make, "headless") || strcasestr(model, "headless");
}

static void on_mode(void *data, struct wl_output *output, uint32_t flags, int32_t width, int32_t height,
                    int32_t refresh)
{
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version)
{
    static const struct wl_output_listener listener = {on_geometry, on_mode};
    struct survey *survey = data;
    if (strcmp(interface, wl.wl_output_interface->name) != 0 || survey->output_count++ >= MAX_OUTPUTS)
        return;
    struct wl_proxy *output = wl.wl_proxy_marshal_constructor_versioned(
        (struct wl_proxy *)registry, WL_REGISTRY_BIND, wl.wl_output_interface, 1, name, interface, 1, NULL);
    if (output)
        wl.wl_proxy_add_listener(output, (void (**)(void))&listener, survey);
    survey->outputs[survey->output_count - 1] = output;
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
}

static bool has_only_headless_outputs(struct wl_display *display)
{
    static const struct wl_registry_listener listener = {on_global, on_global_remove};
    struct survey survey = {0};
    struct wl_proxy *registry = wl.wl_proxy_marshal_constructor((struct wl_proxy *)display, WL_DISPLAY_GET_REGISTRY,
                                                                wl.wl_registry_interface, NULL);
    if (!registry)
        return false;
    wl.wl_proxy_add_listener(registry, (void (**)(void))&listener, &survey);
    bool has_globals = wl.wl_display_roundtrip(display) >= 0;
    bool has_outputs = has_globals && wl.wl_display_roundtrip(display) >= 0;
    for (uint32_t i = 0; i < MAX_OUTPUTS; i++) {
        if (survey.outputs[i])
            wl.wl_proxy_destroy(survey.outputs[i]);
    }
    wl.wl_proxy_destroy(registry);
    return has_outputs && survey.headless_count == survey.output_count;
}

bool wsi_wayland_is_headless(struct wl_display *display)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    struct sockaddr_un peer = {0};
    if (!has_library ||
        getpeername(wl.wl_display_get_fd(display), (struct sockaddr *)&peer, &(socklen_t){sizeof(peer) - 1}) ||
        peer.sun_path[0] != '/')
        return false;
    struct wl_display *own = wl.wl_display_connect(peer.sun_path);
    if (!own)
        return false;
    bool headless = has_only_headless_outputs(own);
    wl.wl_display_disconnect(own);
    return headless;
}
