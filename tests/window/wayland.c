/* Wayland surfaces, each test under a headless Weston of its own, whose screenshots show what it was given. */
#define VK_USE_PLATFORM_WAYLAND_KHR
#include "window/window.h"
#include "xdg-shell.h"
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

enum { WIDTH = 200, HEIGHT = 120, PATIENCE_MS = 30000, PAUSE_MS = 20 };

struct wayland {
    pid_t server;
    struct wl_display *display;
    struct wl_registry *registry;
    struct wl_compositor *compositor;
    struct xdg_wm_base *shell;
    struct wl_surface *surface;
    struct xdg_surface *window;
    struct xdg_toplevel *toplevel;
    bool configured;
    VkSurfaceKHR vulkan_surface;
};

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version)
{
    struct wayland *wayland = data;
    if (!strcmp(interface, wl_compositor_interface.name))
        wayland->compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 4);
    else if (!strcmp(interface, xdg_wm_base_interface.name))
        wayland->shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
}

static void on_configure(void *data, struct xdg_surface *window, uint32_t serial)
{
    xdg_surface_ack_configure(window, serial);
    ((struct wayland *)data)->configured = true;
}

static void disconnect(void *argument)
{
    const struct wayland *wayland = argument;
    void *proxies[] = {wayland->toplevel, wayland->window,     wayland->surface,
                       wayland->shell,    wayland->compositor, wayland->registry};
    for (size_t i = 0; i < ARRAY_COUNT(proxies); i++) {
        if (proxies[i])
            wl_proxy_destroy(proxies[i]);
    }
    wl_display_disconnect(wayland->display);
}

/* The surface is not yet a window, and so is not shown. */
static struct wayland *start(struct test *t)
{
    static const struct wl_registry_listener listener = {on_global, on_global_remove};
    struct wayland *wayland = test_alloc(t, sizeof(*wayland));
    static const char config[] = "[shell]\nstartup-animation=none\npanel-position=none\n[input-method]\npath=\n";
    const char *directory = test_directory(t), *config_path = test_format(t, "%s/weston.ini", directory);
    test_write_file(config_path, config, strlen(config));
    setenv("XDG_RUNTIME_DIR", directory, true);
    setenv("WAYLAND_DISPLAY", "weston", true);
    const char *arguments[] = {"weston",
                               "--backend=headless-backend.so",
                               "--use-pixman",
                               test_format(t, "--config=%s", config_path),
                               "--debug",
                               "--idle-time=0",
                               "--socket=weston",
                               test_format(t, "--width=%d", WIDTH),
                               test_format(t, "--height=%d", HEIGHT),
                               NULL};
    wayland->server = window_server_start(t, arguments, STDERR_FILENO);
    for (int waited_ms = 0; !(wayland->display = wl_display_connect(NULL)); waited_ms += PAUSE_MS) {
        EXPECT_MSG(waited_ms < PATIENCE_MS, "Weston did not start; is it installed?");
        usleep(PAUSE_MS * 1000);
    }
    test_defer(t, disconnect, wayland);

    wayland->registry = wl_display_get_registry(wayland->display);
    wl_registry_add_listener(wayland->registry, &listener, wayland);
    EXPECT(wl_display_roundtrip(wayland->display) >= 0 && wayland->compositor && wayland->shell);
    wayland->surface = wl_compositor_create_surface(wayland->compositor);
    VkWaylandSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR, NULL, 0, wayland->display,
                                          wayland->surface};
    EXPECT_VK(vkCreateWaylandSurfaceKHR(test_gpu(t)->instance, &info, NULL, &wayland->vulkan_surface));
    window_own_surface(t, wayland->vulkan_surface);
    return wayland;
}

static void make_window(struct wayland *wayland)
{
    static const struct xdg_surface_listener listener = {on_configure};
    wayland->window = xdg_wm_base_get_xdg_surface(wayland->shell, wayland->surface);
    xdg_surface_add_listener(wayland->window, &listener, wayland);
    wayland->toplevel = xdg_surface_get_toplevel(wayland->window);
    xdg_toplevel_set_fullscreen(wayland->toplevel, NULL);
    wl_surface_commit(wayland->surface);
    while (!wayland->configured)
        EXPECT(wl_display_dispatch(wayland->display) >= 0);
}

static struct window_chain *chain_new(struct test *t, const struct wayland *wayland, VkPresentModeKHR mode)
{
    return window_chain_new(t, (VkSwapchainCreateInfoKHR){.surface = wayland->vulkan_surface,
                                                          .imageExtent = {WIDTH, HEIGHT},
                                                          .presentMode = mode});
}

static bool screen_shows(struct test *t, const struct wayland *wayland, uint32_t frame)
{
    EXPECT(wl_display_roundtrip(wayland->display) >= 0);
    const char *directory = test_directory(t);
    setenv("XDG_PICTURES_DIR", directory, true);
    EXPECT_EQ(test_run(t, (const char *[]){"weston-screenshooter", NULL}, NULL), 0);
    glob_t files;
    EXPECT(!glob(test_format(t, "%s/*.png", directory), 0, NULL, &files));
    bool shows = window_png_shows(t, files.gl_pathv[0], (VkExtent2D){WIDTH, HEIGHT}, frame);
    globfree(&files);
    return shows;
}

TEST(wayland_window_shows_the_last_frame)
{
    struct wayland *wayland = start(t);
    make_window(wayland);
    struct window_chain *chain = chain_new(t, wayland, VK_PRESENT_MODE_MAILBOX_KHR);
    for (uint32_t frame = 0; frame < 12; frame++)
        EXPECT_VK(window_show(chain, frame, NULL));
    EXPECT(screen_shows(t, wayland, 11));
}

TEST(wayland_damage_repaints_what_it_names)
{
    struct wayland *wayland = start(t);
    make_window(wayland);
    struct window_chain *chain = chain_new(t, wayland, VK_PRESENT_MODE_FIFO_KHR);
    EXPECT_VK(window_show(chain, 0, NULL));
    EXPECT(screen_shows(t, wayland, 0));

    const VkRectLayerKHR halves[] = {{{0, 0}, {70, HEIGHT}}, {{70, 0}, {WIDTH - 70, HEIGHT}}};
    VkPresentRegionsKHR regions = {VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR, NULL, 1, &(VkPresentRegionKHR){2, halves}};
    EXPECT_VK(window_show(chain, 1, &regions));
    EXPECT(screen_shows(t, wayland, 1));
}

/* A compositor sends no frame callbacks for what it does not show. Waiting for each would take this test a minute. */
TEST(fifo_does_not_wait_for_a_headless_compositor)
{
    struct wayland *wayland = start(t);
    struct window_chain *chain = chain_new(t, wayland, VK_PRESENT_MODE_FIFO_KHR);
    time_t start_s = time(NULL);
    for (uint32_t frame = 0; frame < 600; frame++) {
        EXPECT_VK(window_show(chain, frame, NULL));
        EXPECT(time(NULL) - start_s < 30);
    }
}

/* Without its socket the compositor cannot be asked, and is taken to have a display. */
TEST(hidden_wayland_surface_does_not_stop_fifo)
{
    struct wayland *wayland = start(t);
    EXPECT(!unlink(test_format(t, "%s/weston", getenv("XDG_RUNTIME_DIR"))));
    struct window_chain *chain = chain_new(t, wayland, VK_PRESENT_MODE_FIFO_KHR);
    for (uint32_t frame = 0; frame < 5; frame++)
        EXPECT_VK(window_show(chain, frame, NULL));
}

TEST(dead_compositor_loses_the_surface)
{
    struct wayland *wayland = start(t);
    make_window(wayland);
    struct window_chain *chain = chain_new(t, wayland, VK_PRESENT_MODE_FIFO_KHR);
    EXPECT_VK(window_show(chain, 0, NULL));
    window_server_stop(wayland->server);
    EXPECT_EQ(window_show(chain, 1, NULL), VK_ERROR_SURFACE_LOST_KHR);
    uint32_t count;
    EXPECT_EQ(vkGetPhysicalDeviceSurfaceFormatsKHR(test_gpu(t)->physical, wayland->vulkan_surface, &count, NULL),
              VK_ERROR_SURFACE_LOST_KHR);
}

/* Ids are reused once their objects are gone, so the highest of many new ones shows how many live. */
static uint32_t highest_id(const struct wayland *wayland)
{
    uint32_t highest = 0;
    EXPECT(wl_display_roundtrip(wayland->display) >= 0);
    for (int i = 0; i < 16; i++) {
        struct wl_callback *callback = wl_display_sync(wayland->display);
        const uint32_t id = wl_proxy_get_id((struct wl_proxy *)callback);
        highest = MAX(highest, id);
        wl_callback_destroy(callback);
    }
    EXPECT(wl_display_roundtrip(wayland->display) >= 0);
    return highest;
}

TEST(wayland_queries_and_swapchains_leave_no_objects_behind)
{
    struct wayland *wayland = start(t);
    const uint32_t before = highest_id(wayland);
    for (int i = 0; i < 20; i++) {
        uint32_t count;
        EXPECT_VK(vkGetPhysicalDeviceSurfaceFormatsKHR(test_gpu(t)->physical, wayland->vulkan_surface, &count, NULL));
        EXPECT(vkGetPhysicalDeviceWaylandPresentationSupportKHR(test_gpu(t)->physical, 0, wayland->display));
        EXPECT_VK(window_chain_try(
            t, (VkSwapchainCreateInfoKHR){.surface = wayland->vulkan_surface, .imageExtent = {WIDTH, HEIGHT}}));
    }
    EXPECT(highest_id(wayland) <= before + 4);
}

static void *resume_server(void *wayland)
{
    usleep(1500000);
    kill(((struct wayland *)wayland)->server, SIGCONT);
    return NULL;
}

static void expect_last_frame_after_a_stall(struct test *t, VkPresentModeKHR mode)
{
    struct wayland *wayland = start(t);
    make_window(wayland);
    struct window_chain *chain = chain_new(t, wayland, mode);
    pthread_t thread;
    EXPECT(!kill(wayland->server, SIGSTOP) && !pthread_create(&thread, NULL, resume_server, wayland));
    for (uint32_t frame = 0; frame < 5; frame++)
        EXPECT_VK(window_show(chain, frame, NULL));
    pthread_join(thread, NULL);
    EXPECT(screen_shows(t, wayland, 4));
}

TEST(fifo_drops_no_frame_while_the_compositor_stalls)
{
    expect_last_frame_after_a_stall(t, VK_PRESENT_MODE_FIFO_KHR);
}

TEST(fifo_latest_ready_keeps_the_latest_frame_while_the_compositor_stalls)
{
    expect_last_frame_after_a_stall(t, VK_PRESENT_MODE_FIFO_LATEST_READY_KHR);
}
