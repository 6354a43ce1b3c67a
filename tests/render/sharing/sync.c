/* Fences and semaphores as file descriptors. */
#include "harness/draw.h"
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

static VkFence fence_new(struct test *t, VkExternalFenceHandleTypeFlags types)
{
    VkExportFenceCreateInfo exported = {VK_STRUCTURE_TYPE_EXPORT_FENCE_CREATE_INFO, NULL, types};
    VkFence fence;
    EXPECT_VK(vkCreateFence(test_gpu(t)->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, &exported},
                            NULL, &fence));
    TEST_OWN(t, Fence, fence);
    return fence;
}

static int export_fence(struct test *t, VkFence fence, VkExternalFenceHandleTypeFlagBits type)
{
    int fd;
    VkFenceGetFdInfoKHR info = {VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR, NULL, fence, type};
    EXPECT_VK(TEST_PROC(t, vkGetFenceFdKHR)(test_gpu(t)->device, &info, &fd));
    return fd;
}

static VkFence import_fence(struct test *t, VkExternalFenceHandleTypeFlagBits type, int fd, VkFenceImportFlags flags)
{
    VkImportFenceFdInfoKHR info = {VK_STRUCTURE_TYPE_IMPORT_FENCE_FD_INFO_KHR, NULL, fence_new(t, 0), flags, type, fd};
    EXPECT_VK(TEST_PROC(t, vkImportFenceFdKHR)(test_gpu(t)->device, &info));
    return info.fence;
}

TEST(opaque_fence_shares_signals_and_resets)
{
    const VkExternalFenceHandleTypeFlagBits type = VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT;
    struct test_gpu *gpu = test_gpu(t);
    VkFence fence = fence_new(t, type), twin = import_fence(t, type, export_fence(t, fence, type), 0);
    EXPECT_EQ(vkGetFenceStatus(gpu->device, twin), VK_NOT_READY);
    EXPECT_VK(vkQueueSubmit(gpu->queue, 0, NULL, fence));
    EXPECT_VK(vkWaitForFences(gpu->device, 1, &twin, true, UINT64_MAX));
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
    EXPECT_VK(vkResetFences(gpu->device, 1, &twin));
    EXPECT_EQ(vkGetFenceStatus(gpu->device, fence), VK_NOT_READY);
}

TEST(exporting_a_sync_file_moves_the_signal)
{
    const VkExternalFenceHandleTypeFlagBits type = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT;
    struct test_gpu *gpu = test_gpu(t);
    VkFence fence = fence_new(t, type);
    EXPECT_VK(vkQueueSubmit(gpu->queue, 0, NULL, fence));
    VkFence copy = import_fence(t, type, export_fence(t, fence, type), VK_FENCE_IMPORT_TEMPORARY_BIT);
    EXPECT_VK(vkGetFenceStatus(gpu->device, copy));
    EXPECT_EQ(vkGetFenceStatus(gpu->device, fence), VK_NOT_READY);
    EXPECT_VK(vkResetFences(gpu->device, 1, &copy));
    EXPECT_EQ(vkGetFenceStatus(gpu->device, copy), VK_NOT_READY);
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
}

/* Only a kernel driver can make a sync file. An eventfd stands in: it too becomes readable when it is signalled. */
TEST(imported_sync_file_holds_the_fence_until_it_is_readable)
{
    VkDevice device = test_gpu(t)->device;
    int event = eventfd(0, 0);
    VkFence fence =
        import_fence(t, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT, dup(event), VK_FENCE_IMPORT_TEMPORARY_BIT);
    EXPECT_EQ(vkWaitForFences(device, 1, &fence, true, 2000000), VK_TIMEOUT);
    EXPECT(!eventfd_write(event, 1) && !close(event));
    EXPECT_VK(vkWaitForFences(device, 1, &fence, true, UINT64_MAX));
}

static VkSemaphore timeline_new(struct test *t)
{
    VkExportSemaphoreCreateInfo exported = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, NULL,
                                            VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &exported,
                                      VK_SEMAPHORE_TYPE_TIMELINE, 3};
    VkSemaphore semaphore;
    EXPECT_VK(vkCreateSemaphore(test_gpu(t)->device,
                                &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, NULL,
                                &semaphore));
    TEST_OWN(t, Semaphore, semaphore);
    return semaphore;
}

TEST(opaque_timeline_releases_a_queue_that_waits_on_its_twin)
{
    const VkExternalSemaphoreHandleTypeFlagBits type = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    struct test_gpu *gpu = test_gpu(t);
    VkSemaphore semaphore = timeline_new(t), twin = timeline_new(t);
    VkImportSemaphoreFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR, NULL, twin, 0, type};
    VkSemaphoreGetFdInfoKHR get = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL, semaphore, type};
    EXPECT_VK(TEST_PROC(t, vkGetSemaphoreFdKHR)(gpu->device, &get, &import.fd));
    EXPECT_VK(TEST_PROC(t, vkImportSemaphoreFdKHR)(gpu->device, &import));

    VkFence done = fence_new(t, 0);
    VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, twin, 9,
                                  VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    EXPECT_VK(
        vkQueueSubmit2(gpu->queue, 1, &(VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait}, done));
    EXPECT_EQ(vkWaitForFences(gpu->device, 1, &done, true, 2000000), VK_TIMEOUT);
    EXPECT_VK(vkSignalSemaphore(gpu->device,
                                &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, semaphore, 9}));
    EXPECT_VK(vkWaitForFences(gpu->device, 1, &done, true, UINT64_MAX));
}

TEST(sync_files_are_exported_behind_work_that_waits_for_the_host)
{
    /* For a semaphore, Vulkan wants every signal that it depends on to come first. */
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkSemaphore gate = timeline_new(t), binary;
    EXPECT_VK(vkCreateSemaphore(gpu->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}, NULL,
                                &binary));
    TEST_OWN(t, Semaphore, binary);
    VkFence fence = fence_new(t, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT);
    const VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, gate, 9},
                                signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, binary};
    const VkSubmitInfo2 submits[] = {{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait},
                                     {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .signalSemaphoreInfoCount = 1, &signal}};
    EXPECT_VK(vkQueueSubmit2(gpu->queue, 2, submits, fence));

    struct pollfd files[2] = {{export_fence(t, fence, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT), POLLIN},
                              {-1, POLLIN}};
    const VkSemaphoreGetFdInfoKHR get = {VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, NULL, binary,
                                         VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT};
    EXPECT_VK(TEST_PROC(t, vkGetSemaphoreFdKHR)(gpu->device, &get, &files[1].fd));
    VkFence copy =
        import_fence(t, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT, dup(files[0].fd), VK_FENCE_IMPORT_TEMPORARY_BIT);
    EXPECT_EQ(poll(files, 2, 5), 0);
    EXPECT_EQ(vkGetFenceStatus(gpu->device, copy), VK_NOT_READY);

    EXPECT_VK(vkSignalSemaphore(gpu->device,
                                &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 9}));
    EXPECT_VK(vkWaitForFences(gpu->device, 1, &copy, true, UINT64_MAX));
    EXPECT_EQ(poll(files, 2, 0), 2);
    EXPECT_EQ(vkGetFenceStatus(gpu->device, fence), VK_NOT_READY);
    EXPECT(!close(files[0].fd) && !close(files[1].fd));
}
