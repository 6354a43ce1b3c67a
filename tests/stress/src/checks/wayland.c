/* A window on a headless Weston of the check's own. */
#include "gpu.h"

#ifdef HAVE_WAYLAND
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan_wayland.h>

#include "xdg-shell.h"

typedef struct {
    pid_t weston;
    char folder[32];
    FILE *log; /* Weston's, with every request that it gets */
    struct wl_display *display;
    struct wl_compositor *compositor;
    struct xdg_wm_base *shell;
    Gpu gpu;
    VkSurfaceKHR surface;
} Window;

static void start_weston(Window *window)
{
    char path[PATH_MAX];
    strcpy(window->folder, "weston-XXXXXX");
    window->log = tmpfile();
    REQUIRE(window->log && mkdtemp(window->folder) && realpath(window->folder, path), "cannot make Weston's files");
    setenv("XDG_RUNTIME_DIR", path, 1);
    unsetenv("WAYLAND_SOCKET");
    window->weston = fork();
    REQUIRE(window->weston >= 0, "cannot fork");
    if (window->weston == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(fileno(window->log), STDERR_FILENO);
        setenv("WAYLAND_DEBUG", "server", 1);
        execlp("weston", "weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config",
               "--socket=socket", NULL);
        _exit(EXIT_FAILURE);
    }
    while (!(window->display = wl_display_connect("socket"))) {
        if (waitpid(window->weston, NULL, WNOHANG) != 0)
            unsupported("Weston does not start");
        sleep_seconds(0.05);
    }
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name, const char *interface, uint32_t version)
{
    Window *window = data;
    (void)version;
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        window->compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
    if (strcmp(interface, xdg_wm_base_interface.name) == 0)
        window->shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

static void on_configure(void *data, struct xdg_surface *surface, uint32_t serial)
{
    (void)data;
    xdg_surface_ack_configure(surface, serial);
}

static void roundtrip(const Window *window)
{
    REQUIRE(wl_display_roundtrip(window->display) >= 0, "the Wayland connection broke");
}

static void window_open(Window *window)
{
    static const struct wl_registry_listener globals = {on_global, on_global_remove};
    static const struct xdg_surface_listener configuration = {on_configure};
    *window = (Window){.gpu = {.surface_extension = VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME,
                               .extension = VK_KHR_SWAPCHAIN_EXTENSION_NAME}};
    start_weston(window);
    wl_registry_add_listener(wl_display_get_registry(window->display), &globals, window);
    roundtrip(window);
    REQUIRE(window->compositor && window->shell, "Weston offers no shell");
    struct wl_surface *surface = wl_compositor_create_surface(window->compositor);
    struct xdg_surface *role = xdg_wm_base_get_xdg_surface(window->shell, surface);
    xdg_surface_add_listener(role, &configuration, NULL);
    xdg_surface_get_toplevel(role);
    wl_surface_commit(surface);
    roundtrip(window);
    roundtrip(window);

    gpu_open(&window->gpu);
    VkWaylandSurfaceCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
        .display = window->display,
        .surface = surface,
    };
    VK(vkCreateWaylandSurfaceKHR(window->gpu.instance, &info, NULL, &window->surface));
}

static void window_close(Window *window)
{
    vkDestroySurfaceKHR(window->gpu.instance, window->surface, NULL);
    gpu_close(&window->gpu);
    wl_display_disconnect(window->display);
    kill(window->weston, SIGTERM);
    waitpid(window->weston, NULL, 0);
    fclose(window->log);
    rmdir(window->folder);
}

/* Ids are reused once their objects are gone, so the highest new one counts those that live. */
static uint32_t highest_id(const Window *window)
{
    uint32_t highest = 0;
    roundtrip(window);
    for (int i = 0; i < 32; i++) {
        struct wl_callback *callback = wl_display_sync(window->display);
        uint32_t id = wl_proxy_get_id((struct wl_proxy *)callback);
        highest = id > highest ? id : highest;
        wl_callback_destroy(callback);
    }
    roundtrip(window);
    return highest;
}

static void query_surface(const Window *window)
{
    VkSurfaceCapabilitiesKHR capabilities;
    uint32_t count;
    VK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(window->gpu.physical, window->surface, &capabilities));
    VK(vkGetPhysicalDeviceSurfaceFormatsKHR(window->gpu.physical, window->surface, &count, NULL));
}

static void check_query_leak(void)
{
    enum { ROUNDS = 200, SLACK = 16 };
    Window window;
    window_open(&window);
    query_surface(&window);
    uint32_t before = highest_id(&window);
    for (int i = 0; i < ROUNDS; i++)
        query_surface(&window);
    int growth = (int)(highest_id(&window) - before);
    figure("%d more objects after %d queries", growth, 2 * ROUNDS);
    REQUIRE(growth <= SLACK, "surface queries leak protocol objects");
    window_close(&window);
}

static VkSwapchainKHR make_fifo_swapchain(const Window *window)
{
    const Gpu *gpu = &window->gpu;
    VkSurfaceCapabilitiesKHR capabilities;
    VK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical, window->surface, &capabilities));
    VkSurfaceFormatKHR formats[128];
    uint32_t count = COUNT(formats);
    VK(vkGetPhysicalDeviceSurfaceFormatsKHR(gpu->physical, window->surface, &count, formats));
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = window->surface,
        .minImageCount = capabilities.minImageCount,
        .imageFormat = formats[0].format,
        .imageColorSpace = formats[0].colorSpace,
        .imageExtent = {64, 64},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = capabilities.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    VkSwapchainKHR swapchain;
    VK(vkCreateSwapchainKHR(gpu->device, &info, NULL, &swapchain));
    return swapchain;
}

static void present_frame(Job *job, VkSwapchainKHR swapchain)
{
    VkDevice device = job->gpu->device;
    VkImage images[16];
    uint32_t count = COUNT(images), index;
    VK(vkGetSwapchainImagesKHR(device, swapchain, &count, images));
    VK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, VK_NULL_HANDLE, job->fence, &index));
    VK(vkWaitForFences(device, 1, &job->fence, VK_TRUE, UINT64_MAX));
    VK(vkResetFences(device, 1, &job->fence));
    VkImageMemoryBarrier transition = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = images[index],
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    vkCmdPipelineBarrier(job->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &transition);
    job_run(job);
    VkPresentInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .swapchainCount = 1,
        .pSwapchains = &swapchain,
        .pImageIndices = &index,
    };
    VK(vkQueuePresentKHR(job->gpu->queue, &info));
}

static int attached_buffers(const Window *window)
{
    static char text[MIB];
    roundtrip(window);
    ssize_t size = pread(fileno(window->log), text, sizeof text - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    int count = 0;
    for (const char *at = text; (at = strstr(at, ".attach(")); at++)
        count++;
    return count;
}

static void *resume_later(void *weston)
{
    sleep_seconds(3);
    kill(*(pid_t *)weston, SIGCONT);
    return NULL;
}

static void present_and_count(const Window *window, Job *job, VkSwapchainKHR swapchain, int before)
{
    enum { FRAMES = 12 };
    for (int i = 0; i < FRAMES; i++)
        present_frame(job, swapchain);
    VK(vkDeviceWaitIdle(window->gpu.device));
    int arrived = attached_buffers(window) - before;
    for (int tenths = 0; tenths < 20 && arrived < FRAMES; tenths++) {
        sleep_seconds(0.1);
        arrived = attached_buffers(window) - before;
    }
    REQUIRE(arrived >= FRAMES, "%d of %d frames reached the compositor", arrived, FRAMES);
}

static void check_fifo(void)
{
    Window window;
    window_open(&window);
    VkSwapchainKHR swapchain = make_fifo_swapchain(&window);
    Job job;
    job_open(&job, &window.gpu);
    stage("a running compositor");
    present_and_count(&window, &job, swapchain, 0);

    stage("a compositor that stalls");
    int before = attached_buffers(&window);
    pthread_t thread;
    kill(window.weston, SIGSTOP);
    REQUIRE(pthread_create(&thread, NULL, resume_later, &window.weston) == 0, "cannot start a thread");
    present_and_count(&window, &job, swapchain, before);
    pthread_join(thread, NULL);
    job_close(&job);
    vkDestroySwapchainKHR(window.gpu.device, swapchain, NULL);
    window_close(&window);
}
#else
static void check_query_leak(void)
{
    unsupported("built without Wayland");
}

static void check_fifo(void)
{
    unsupported("built without Wayland");
}
#endif

const Check wayland_checks[] = {
    {"wayland-query-leak", check_query_leak, 30, 1024},
    {"wayland-fifo", check_fifo, 30, 1024},
    {0},
};
