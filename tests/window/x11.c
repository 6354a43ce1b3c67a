/* XCB and Xlib windows, each test on an Xvfb of its own. The server is asked for the window's pixels. */
#define VK_USE_PLATFORM_XCB_KHR
#define VK_USE_PLATFORM_XLIB_KHR
#include "window/window.h"
#include <X11/Xlib-xcb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

struct x11 {
    pid_t server;
    const char *display_name;
    xcb_connection_t *connection;
    xcb_window_t window;
    struct window_chain *chain;
};

static struct x11 start_server(struct test *t, bool with_shm)
{
    int ends[2];
    EXPECT(!pipe(ends));
    const char *arguments[] = {"Xvfb",
                               "-displayfd",
                               "1",
                               "-screen",
                               "0",
                               "640x480x24",
                               "-nolisten",
                               "tcp",
                               "-extension",
                               "GLX",
                               with_shm ? "+extension" : "-extension",
                               "MIT-SHM",
                               NULL};
    struct x11 x11 = {window_server_start(t, arguments, ends[1])};
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    char number[16];
    EXPECT_MSG(output && fgets(number, sizeof(number), output), "Xvfb did not start; is it installed?");
    fclose(output);
    x11.display_name = test_format(t, ":%.*s", (int)strcspn(number, "\n"), number);
    return x11;
}

static void create_window(struct x11 *x11, VkExtent2D extent)
{
    EXPECT(!xcb_connection_has_error(x11->connection));
    x11->window = xcb_generate_id(x11->connection);
    xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(x11->connection)).data->root;
    xcb_create_window(x11->connection, XCB_COPY_FROM_PARENT, x11->window, root, 0, 0, extent.width, extent.height, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
    xcb_map_window(x11->connection, x11->window);
}

static void disconnect(void *connection)
{
    xcb_disconnect(connection);
}

static VkSurfaceKHR open_xcb(struct test *t, struct x11 *x11, VkExtent2D extent)
{
    x11->connection = xcb_connect(x11->display_name, NULL);
    test_defer(t, disconnect, x11->connection);
    create_window(x11, extent);
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, NULL, 0, x11->connection,
                                      x11->window};
    VkSurfaceKHR surface;
    EXPECT_VK(vkCreateXcbSurfaceKHR(test_gpu(t)->instance, &info, NULL, &surface));
    x11->chain = window_chain_new(
        t, (VkSwapchainCreateInfoKHR){.surface = window_own_surface(t, surface), .imageExtent = extent});
    return surface;
}

static void expect_frames(const struct x11 *x11, uint32_t count)
{
    VkExtent2D extent = x11->chain->extent;
    for (uint32_t frame = 0; frame < count; frame++) {
        EXPECT_VK(window_show(x11->chain, frame, NULL));
        xcb_get_image_cookie_t request = xcb_get_image(x11->connection, XCB_IMAGE_FORMAT_Z_PIXMAP, x11->window, 0, 0,
                                                       extent.width, extent.height, UINT32_MAX);
        xcb_get_image_reply_t *image = xcb_get_image_reply(x11->connection, request, NULL);
        EXPECT(image);
        const uint32_t *pixels = (const uint32_t *)xcb_get_image_data(image);
        for (uint32_t i = 0; i < extent.width * extent.height; i++)
            EXPECT_EQ(pixels[i] | 0xff000000, window_pixel(i % extent.width, i / extent.width, frame));
        free(image);
    }
}

static bool server_maps_a_frame(struct test *t, const struct x11 *x11)
{
    return strstr(test_read_file(t, test_format(t, "/proc/%d/maps", x11->server), NULL), "scoria-frame");
}

TEST(xcb_window_shows_each_frame_through_shared_memory)
{
    struct x11 x11 = start_server(t, true);
    VkSurfaceKHR surface = open_xcb(t, &x11, (VkExtent2D){131, 67});
    expect_frames(&x11, 5);
    EXPECT(server_maps_a_frame(t, &x11));

    VkSurfaceFormatKHR formats[8];
    uint32_t count = ARRAY_COUNT(formats);
    EXPECT_VK(vkGetPhysicalDeviceSurfaceFormatsKHR(test_gpu(t)->physical, surface, &count, formats));
    EXPECT_EQ(count, 2);
    EXPECT_EQ(formats[0].format, VK_FORMAT_B8G8R8A8_SRGB);
    EXPECT_EQ(formats[1].format, VK_FORMAT_B8G8R8A8_UNORM);
}

TEST(xcb_window_shows_each_frame_without_shared_memory)
{
    struct x11 x11 = start_server(t, false);
    open_xcb(t, &x11, (VkExtent2D){401, 303});
    expect_frames(&x11, 2);
    EXPECT(!server_maps_a_frame(t, &x11));
}

TEST(resized_window_is_out_of_date_until_the_swapchain_is_replaced)
{
    struct x11 x11 = start_server(t, true);
    VkSurfaceKHR surface = open_xcb(t, &x11, (VkExtent2D){64, 64});
    expect_frames(&x11, 1);
    xcb_configure_window(x11.connection, x11.window, XCB_CONFIG_WINDOW_WIDTH, &(uint32_t){90});
    EXPECT_EQ(window_show(x11.chain, 0, NULL), VK_ERROR_OUT_OF_DATE_KHR);
    EXPECT_EQ(window_show(x11.chain, 0, NULL), VK_ERROR_OUT_OF_DATE_KHR);

    VkSurfaceCapabilitiesKHR capabilities;
    EXPECT_VK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(test_gpu(t)->physical, surface, &capabilities));
    EXPECT_EQ(capabilities.currentExtent.width, 90);
    x11.chain = window_chain_new(t, (VkSwapchainCreateInfoKHR){.surface = surface,
                                                               .imageExtent = capabilities.currentExtent,
                                                               .oldSwapchain = x11.chain->handle});
    expect_frames(&x11, 2);
}

static void expect_lost(struct test *t, const struct x11 *x11, VkSurfaceKHR surface)
{
    EXPECT_EQ(window_show(x11->chain, 0, NULL), VK_ERROR_SURFACE_LOST_KHR);
    EXPECT_EQ(window_show(x11->chain, 0, NULL), VK_ERROR_SURFACE_LOST_KHR);
    VkSurfaceCapabilitiesKHR capabilities;
    EXPECT_EQ(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(test_gpu(t)->physical, surface, &capabilities),
              VK_ERROR_SURFACE_LOST_KHR);
}

TEST(dead_x_server_loses_the_surface)
{
    struct x11 x11 = start_server(t, true);
    VkSurfaceKHR surface = open_xcb(t, &x11, (VkExtent2D){64, 64});
    expect_frames(&x11, 1);
    window_server_stop(x11.server);
    expect_lost(t, &x11, surface);
}

static void close_display(void *display)
{
    XCloseDisplay(display);
}

/* Xlib ends the process if it is handed an error, so surviving XSync() shows that the driver kept its errors. */
TEST(xlib_window_shows_frames_and_is_lost_when_closed)
{
    struct x11 x11 = start_server(t, true);
    Display *display = XOpenDisplay(x11.display_name);
    EXPECT(display);
    test_defer(t, close_display, display);
    x11.connection = XGetXCBConnection(display);
    const VkExtent2D extent = {70, 33};
    create_window(&x11, extent);

    VkXlibSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, NULL, 0, display, x11.window};
    VkSurfaceKHR surface;
    EXPECT_VK(vkCreateXlibSurfaceKHR(test_gpu(t)->instance, &info, NULL, &surface));
    EXPECT(vkGetPhysicalDeviceXlibPresentationSupportKHR(test_gpu(t)->physical, 0, display,
                                                         XVisualIDFromVisual(DefaultVisual(display, 0))));
    x11.chain = window_chain_new(
        t, (VkSwapchainCreateInfoKHR){.surface = window_own_surface(t, surface), .imageExtent = extent});
    expect_frames(&x11, 2);

    XDestroyWindow(display, x11.window);
    expect_lost(t, &x11, surface);
    XSync(display, false);
}

TEST(an_x11_window_has_one_swapchain_over_all_connections)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    const VkExtent2D extent = {32, 32};
    struct x11 x11 = start_server(t, true), elsewhere = start_server(t, true);
    open_xcb(t, &x11, extent);
    open_xcb(t, &elsewhere, extent);
    EXPECT_EQ(elsewhere.window, x11.window);

    xcb_connection_t *second = xcb_connect(x11.display_name, NULL);
    test_defer(t, disconnect, second);
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, NULL, 0, second, x11.window};
    VkSurfaceKHR surface;
    EXPECT_VK(vkCreateXcbSurfaceKHR(test_gpu(t)->instance, &info, NULL, &surface));
    EXPECT_EQ(window_chain_try(
                  t, (VkSwapchainCreateInfoKHR){.surface = window_own_surface(t, surface), .imageExtent = extent}),
              VK_ERROR_NATIVE_WINDOW_IN_USE_KHR);
    expect_frames(&x11, 1);
}
