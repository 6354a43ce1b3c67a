#include "window/window.h"
#include <png.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct owned_surface {
    VkInstance instance;
    VkSurfaceKHR handle;
};

static void destroy_surface(void *argument)
{
    const struct owned_surface *surface = argument;
    vkDestroySurfaceKHR(surface->instance, surface->handle, NULL);
}

VkSurfaceKHR window_own_surface(struct test *t, VkSurfaceKHR surface)
{
    struct owned_surface *owned = test_alloc(t, sizeof(*owned));
    *owned = (struct owned_surface){test_gpu(t)->instance, surface};
    test_defer(t, destroy_surface, owned);

    VkBool32 supported;
    EXPECT_VK(vkGetPhysicalDeviceSurfaceSupportKHR(test_gpu(t)->physical, 0, surface, &supported));
    EXPECT(supported);
    return surface;
}

static VkSwapchainCreateInfoKHR with_defaults(VkSwapchainCreateInfoKHR info)
{
    info.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR;
    info.minImageCount = info.minImageCount ? info.minImageCount : 3;
    info.imageFormat = info.imageFormat ? info.imageFormat : VK_FORMAT_B8G8R8A8_UNORM;
    info.imageArrayLayers = 1;
    info.imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    info.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
    info.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    info.presentMode = info.presentMode ? info.presentMode : VK_PRESENT_MODE_FIFO_KHR;
    return info;
}

VkResult window_chain_try(struct test *t, VkSwapchainCreateInfoKHR info)
{
    VkSwapchainKHR swapchain;
    info = with_defaults(info);
    VkResult result = vkCreateSwapchainKHR(test_gpu(t)->device, &info, NULL, &swapchain);
    if (result == VK_SUCCESS)
        vkDestroySwapchainKHR(test_gpu(t)->device, swapchain, NULL);
    return result;
}

struct window_chain *window_chain_new(struct test *t, VkSwapchainCreateInfoKHR info)
{
    VkDevice device = test_gpu(t)->device;
    info = with_defaults(info);
    struct window_chain *chain = test_alloc(t, sizeof(*chain));
    *chain = (struct window_chain){.test = t, .extent = info.imageExtent, .image_count = ARRAY_COUNT(chain->images)};
    EXPECT_VK(vkCreateSwapchainKHR(device, &info, NULL, &chain->handle));
    TEST_OWN(t, SwapchainKHR, chain->handle);
    EXPECT_VK(vkGetSwapchainImagesKHR(device, chain->handle, &chain->image_count, chain->images));
    return chain;
}

uint32_t window_pixel(uint32_t x, uint32_t y, uint32_t frame)
{
    return 0xff000000 | (y < 4 ? frame : (x * 0x030507 + y * 0x1d0b11 + frame * 0x332211) ^ x * y);
}

static VkSemaphore semaphore_new(struct test *t)
{
    VkSemaphore semaphore;
    EXPECT_VK(vkCreateSemaphore(test_gpu(t)->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO},
                                NULL, &semaphore));
    TEST_OWN(t, Semaphore, semaphore);
    return semaphore;
}

static void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
}

static VkCommandBuffer record_upload(const struct window_chain *chain, VkImage image, uint32_t frame)
{
    struct test_gpu *gpu = test_gpu(chain->test);
    VkExtent2D extent = chain->extent;
    struct test_buffer *buffer = test_buffer_new(chain->test, sizeof(uint32_t) * extent.width * extent.height, NULL);
    for (uint32_t i = 0; i < extent.width * extent.height; i++)
        ((uint32_t *)buffer->data)[i] = window_pixel(i % extent.width, i / extent.width, frame);

    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = gpu->pool,
                                        .commandBufferCount = 1};
    EXPECT_VK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
    EXPECT_VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    change_layout(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {extent.width, extent.height, 1}};
    vkCmdCopyBufferToImage(commands, buffer->handle, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    change_layout(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    EXPECT_VK(vkEndCommandBuffer(commands));
    return commands;
}

VkResult window_show(const struct window_chain *chain, uint32_t frame, const void *extension)
{
    struct test_gpu *gpu = test_gpu(chain->test);
    VkSemaphore acquired = semaphore_new(chain->test), drawn = semaphore_new(chain->test);
    uint32_t index;
    VkResult result = vkAcquireNextImageKHR(gpu->device, chain->handle, UINT64_MAX, acquired, VK_NULL_HANDLE, &index);
    if (result != VK_SUCCESS)
        return result;

    VkCommandBuffer commands = record_upload(chain, chain->images[index], frame);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           NULL,
                           1,
                           &acquired,
                           &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                           1,
                           &commands,
                           1,
                           &drawn};
    EXPECT_VK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
    VkResult own_result;
    VkPresentInfoKHR present = {
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, extension, 1, &drawn, 1, &chain->handle, &index, &own_result};
    result = vkQueuePresentKHR(gpu->queue, &present);
    EXPECT_EQ(own_result, result);
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
    return result;
}

uint32_t window_draw(const struct window_chain *chain, uint32_t frame)
{
    struct test_gpu *gpu = test_gpu(chain->test);
    VkSemaphore acquired = semaphore_new(chain->test);
    uint32_t index;
    EXPECT_VK(vkAcquireNextImageKHR(gpu->device, chain->handle, UINT64_MAX, acquired, VK_NULL_HANDLE, &index));
    VkCommandBuffer commands = record_upload(chain, chain->images[index], frame);
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    EXPECT_VK(vkQueueSubmit(gpu->queue, 1,
                            &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, 1, &acquired, &stages, 1, &commands},
                            VK_NULL_HANDLE));
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
    return index;
}

VkResult window_present(const struct window_chain *chain, uint32_t index)
{
    const VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, NULL, 0, NULL, 1, &chain->handle, &index};
    return vkQueuePresentKHR(test_gpu(chain->test)->queue, &info);
}

bool window_png_shows(struct test *t, const char *path, VkExtent2D extent, uint32_t frame)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    EXPECT_MSG(png_image_begin_read_from_file(&png, path), "%s: %s", path, png.message);
    png.format = PNG_FORMAT_BGRA;
    uint32_t *pixels = test_alloc(t, sizeof(uint32_t) * png.width * png.height);
    EXPECT_MSG(png_image_finish_read(&png, NULL, pixels, 0, NULL) && !png.warning_or_error, "%s: %s", path,
               png.message);
    EXPECT(png.width >= extent.width && png.height >= extent.height);
    for (uint32_t y = 0; y < extent.height; y++) {
        for (uint32_t x = 0; x < extent.width; x++) {
            if (pixels[y * png.width + x] != window_pixel(x, y, frame))
                return false;
        }
    }
    return true;
}

void window_server_stop(pid_t server)
{
    /* The process is not reaped, so its id stays ours and stopping it twice is harmless. */
    kill(server, SIGTERM);
    EXPECT(!waitid(P_PID, (id_t)server, &(siginfo_t){0}, WEXITED | WNOWAIT));
}

static void stop_at_end(void *server)
{
    window_server_stop(*(pid_t *)server);
}

pid_t window_server_start(struct test *t, const char *const *arguments, int output_fd)
{
    test_need_program(t, arguments[0]);
    pid_t *server = test_alloc(t, sizeof(*server));
    *server = fork();
    if (*server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(output_fd, STDOUT_FILENO);
        EXPECT(freopen("/dev/null", "w", stderr));
        execvp(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    EXPECT(*server > 0);
    test_defer(t, stop_at_end, server);
    return *server;
}
