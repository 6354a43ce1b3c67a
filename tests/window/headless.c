/* The swapchain's own rules, on a surface without a window. */
#include "window/window.h"
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static VkSurfaceKHR surface_new(struct test *t)
{
    VkHeadlessSurfaceCreateInfoEXT info = {VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface;
    EXPECT_VK(TEST_PROC(t, vkCreateHeadlessSurfaceEXT)(test_gpu(t)->instance, &info, NULL, &surface));
    return window_own_surface(t, surface);
}

static struct window_chain *chain_new(struct test *t, uint32_t width, uint32_t height)
{
    return window_chain_new(t, (VkSwapchainCreateInfoKHR){.surface = surface_new(t), .imageExtent = {width, height}});
}

static VkFence fence_new(struct test *t)
{
    VkFence fence;
    EXPECT_VK(
        vkCreateFence(test_gpu(t)->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    TEST_OWN(t, Fence, fence);
    return fence;
}

static VkResult acquire(const struct window_chain *chain, uint64_t timeout_ns, uint32_t *index)
{
    VkDevice device = test_gpu(chain->test)->device;
    VkFence fence = fence_new(chain->test);
    VkResult result = vkAcquireNextImageKHR(device, chain->handle, timeout_ns, VK_NULL_HANDLE, fence, index);
    EXPECT_EQ(vkGetFenceStatus(device, fence), result == VK_SUCCESS ? VK_SUCCESS : VK_NOT_READY);
    return result;
}

/* The flat band is wide enough for runs of every length that deflate has a code for. */
TEST(presented_frames_are_saved_as_png)
{
    const char *directory = test_format(t, "%s/new folder", test_directory(t));
    setenv("SCORIA_FRAMES", directory, true);
    const uint32_t widths[] = {1, 2, 5, 9, 14, 23, 43, 67, 86, 87, 301};
    for (uint32_t i = 0; i < ARRAY_COUNT(widths); i++) {
        struct window_chain *chain = chain_new(t, widths[i], 11);
        EXPECT_VK(window_show(chain, 200 + i, NULL));
        EXPECT(window_png_shows(t, test_format(t, "%s/frame-%d-%06u.png", directory, getpid(), i), chain->extent,
                                200 + i));
    }

    glob_t files;
    EXPECT(!glob(test_format(t, "%s/*", directory), 0, NULL, &files));
    EXPECT_EQ(files.gl_pathc, ARRAY_COUNT(widths));
    globfree(&files);
}

TEST(unwritable_frames_folder_warns_once_and_presents)
{
    setenv("SCORIA_FRAMES", test_format(t, "%s/missing/parent", test_directory(t)), true);
    struct window_chain *chain = chain_new(t, 8, 8);
    test_capture_begin(t);
    EXPECT_VK(window_show(chain, 0, NULL));
    EXPECT_VK(window_show(chain, 1, NULL));
    const char *log = test_capture_end(t);
    EXPECT_CONTAINS(log, "cannot save frames in");
    EXPECT(strchr(log, '\n') == strrchr(log, '\n'));
}

TEST(acquiring_too_many_images_times_out_until_one_is_released)
{
    struct window_chain *chain = chain_new(t, 16, 16);
    uint32_t index, seen = 0;
    for (uint32_t i = 0; i < chain->image_count; i++) {
        EXPECT_VK(acquire(chain, 0, &index));
        seen |= 1U << index;
    }
    EXPECT_EQ(seen, (1U << chain->image_count) - 1);
    EXPECT_EQ(acquire(chain, 0, &index), VK_NOT_READY);
    EXPECT_EQ(acquire(chain, 1000000, &index), VK_TIMEOUT);

    VkReleaseSwapchainImagesInfoKHR release = {VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_KHR, NULL, chain->handle,
                                               1, &(uint32_t){1}};
    EXPECT_VK(TEST_PROC(t, vkReleaseSwapchainImagesKHR)(test_gpu(t)->device, &release));
    EXPECT_VK(acquire(chain, 0, &index));
    EXPECT_EQ(index, 1);
}

TEST(present_signals_its_fence_and_its_id)
{
    VkDevice device = test_gpu(t)->device;
    struct window_chain *chain = chain_new(t, 16, 16);
    VkFence fence = fence_new(t);
    VkSwapchainPresentFenceInfoKHR fences = {VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_KHR, NULL, 1, &fence};
    VkPresentIdKHR id = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, &fences, 1, &(uint64_t){7}};
    EXPECT_VK(window_show(chain, 0, &id));

    EXPECT_VK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
    EXPECT_VK(TEST_PROC(t, vkWaitForPresentKHR)(device, chain->handle, 7, UINT64_MAX));
    EXPECT_VK(TEST_PROC(t, vkWaitForPresentKHR)(device, chain->handle, 3, 0));
    EXPECT_EQ(TEST_PROC(t, vkWaitForPresentKHR)(device, chain->handle, 8, 1000000), VK_TIMEOUT);
}

TEST(retired_swapchain_is_out_of_date)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkSwapchainCreateInfoKHR info = {.surface = surface_new(t), .imageExtent = {16, 16}};
    struct window_chain *old = window_chain_new(t, info);
    info.oldSwapchain = old->handle;
    info.imageExtent.width = 40;
    EXPECT_VK(window_show(window_chain_new(t, info), 0, NULL));
    EXPECT_EQ(window_show(old, 0, NULL), VK_ERROR_OUT_OF_DATE_KHR);
}

TEST(image_bound_to_a_swapchain_aliases_its_image)
{
    const char *directory = test_directory(t);
    setenv("SCORIA_FRAMES", directory, true);
    VkDevice device = test_gpu(t)->device;
    struct window_chain *chain = chain_new(t, 19, 7);
    VkImageSwapchainCreateInfoKHR owner = {VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, NULL, chain->handle};
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              &owner,
                              0,
                              VK_IMAGE_TYPE_2D,
                              VK_FORMAT_B8G8R8A8_UNORM,
                              {19, 7, 1},
                              1,
                              1,
                              VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    struct window_chain aliases = *chain;
    for (uint32_t i = 0; i < chain->image_count; i++) {
        EXPECT_VK(vkCreateImage(device, &info, NULL, &aliases.images[i]));
        TEST_OWN(t, Image, aliases.images[i]);
        VkBindImageMemorySwapchainInfoKHR source = {VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR, NULL,
                                                    chain->handle, i};
        EXPECT_VK(vkBindImageMemory2(
            device, 1, &(VkBindImageMemoryInfo){VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &source, aliases.images[i]}));
    }
    EXPECT_VK(window_show(&aliases, 5, NULL));
    EXPECT(window_png_shows(t, test_format(t, "%s/frame-%d-000000.png", directory, getpid()), chain->extent, 5));
}

TEST(a_window_has_one_swapchain_at_a_time)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkSwapchainCreateInfoKHR info = {.surface = surface_new(t), .imageExtent = {16, 16}};
    EXPECT_VK(window_chain_try(t, info));
    struct window_chain *first = window_chain_new(t, info);
    EXPECT_EQ(window_chain_try(t, info), VK_ERROR_NATIVE_WINDOW_IN_USE_KHR);
    EXPECT_VK(window_show(first, 0, NULL));
    chain_new(t, 16, 16);

    info.oldSwapchain = first->handle;
    EXPECT_VK(window_chain_try(t, info));
    info.oldSwapchain = VK_NULL_HANDLE;
    EXPECT_VK(window_chain_try(t, info));
}

TEST(an_absurd_swapchain_is_refused)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkSwapchainCreateInfoKHR info = {.surface = surface_new(t), .imageExtent = {1U << 31, 1U << 31}};
    EXPECT_EQ(window_chain_try(t, info), VK_ERROR_INITIALIZATION_FAILED);
    info = (VkSwapchainCreateInfoKHR){.surface = info.surface, .minImageCount = UINT32_MAX, .imageExtent = {1, 1}};
    EXPECT_EQ(window_chain_try(t, info), VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST(a_present_without_semaphores_passes_work_that_waits_for_the_host)
{
    const char *directory = test_directory(t);
    setenv("SCORIA_FRAMES", directory, true);
    struct test_gpu *gpu = test_gpu(t);
    struct window_chain *chain = chain_new(t, 16, 16);
    const uint32_t index = window_draw(chain, 3);

    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore gate;
    EXPECT_VK(vkCreateSemaphore(gpu->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type},
                                NULL, &gate));
    TEST_OWN(t, Semaphore, gate);
    const VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, gate, 1,
                                        VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    EXPECT_VK(vkQueueSubmit2(gpu->queue, 1, &(VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait},
                             VK_NULL_HANDLE));

    EXPECT_VK(window_present(chain, index));
    EXPECT(window_png_shows(t, test_format(t, "%s/frame-%d-000000.png", directory, getpid()), chain->extent, 3));
    EXPECT_VK(vkSignalSemaphore(gpu->device,
                                &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1}));
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
}

/* Vulkan no longer lets the host set an event that submitted work waits for, but older programs do. */
TEST(a_present_without_semaphores_passes_work_that_waits_for_an_event)
{
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    struct window_chain *chain = chain_new(t, 16, 16);
    const uint32_t index = window_draw(chain, 3);
    VkEvent event;
    EXPECT_VK(vkCreateEvent(gpu->device, &(VkEventCreateInfo){VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &event));
    TEST_OWN(t, Event, event);
    VkCommandBuffer commands = test_commands(t);
    vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0,
                    NULL, 0, NULL);
    EXPECT_VK(vkEndCommandBuffer(commands));
    VkFence fence = fence_new(t);
    EXPECT_VK(vkQueueSubmit(gpu->queue, 1,
                            &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &commands}, fence));

    EXPECT_VK(window_present(chain, index));
    EXPECT_EQ(vkGetFenceStatus(gpu->device, fence), VK_NOT_READY);
    EXPECT_VK(vkSetEvent(gpu->device, event));
    EXPECT_VK(vkWaitForFences(gpu->device, 1, &fence, true, UINT64_MAX));
}
