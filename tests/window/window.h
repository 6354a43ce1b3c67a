/* What the tests of presentation share: swapchains that show known pictures, and display servers of their own. */
#pragma once
#include "harness/draw.h"
#include <sys/types.h>

struct window_chain {
    struct test *test;
    VkSwapchainKHR handle;
    VkExtent2D extent;
    uint32_t image_count;
    VkImage images[8];
};

/* Has the harness destroy the surface. */
VkSurfaceKHR window_own_surface(struct test *t, VkSurfaceKHR surface);

/* `info` needs only its surface and extent. The default is three B8G8R8A8_UNORM images, presented in FIFO mode. */
struct window_chain *window_chain_new(struct test *t, VkSwapchainCreateInfoKHR info);
/* Makes such a swapchain, and destroys it again. */
MUST_USE VkResult window_chain_try(struct test *t, VkSwapchainCreateInfoKHR info);

/* A picture in which no two neighbouring pixels or frames are alike, below a flat band. Blue is the lowest byte. */
uint32_t window_pixel(uint32_t x, uint32_t y, uint32_t frame);

/* Acquires an image, uploads that picture and presents it, ordered by semaphores alone. `extension` is the present
 * info's chain. Returns the first result that is not success. */
MUST_USE VkResult window_show(const struct window_chain *chain, uint32_t frame, const void *extension);

/* The same in two steps, with no semaphore: the first returns once the picture is in an image, and gives its index. */
uint32_t window_draw(const struct window_chain *chain, uint32_t frame);
MUST_USE VkResult window_present(const struct window_chain *chain, uint32_t index);

/* Whether the top left of a PNG is that frame. */
bool window_png_shows(struct test *t, const char *path, VkExtent2D extent, uint32_t frame);

/* Starts a program that ends with the test at the latest, with `output_fd` as its stdout. */
pid_t window_server_start(struct test *t, const char *const *arguments, int output_fd);
/* Ends it now, and waits until it is gone. */
void window_server_stop(pid_t server);
