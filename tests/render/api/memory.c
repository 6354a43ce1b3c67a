/* What memory starts as, and its priorities. */
#include "support.h"
#include <stdlib.h>

static VkDeviceMemory allocate(struct test *t, VkDeviceSize size_bytes, const void *chain, uint8_t **bytes)
{
    VkDevice device = test_gpu(t)->device;
    VkDeviceMemory memory;
    EXPECT_VK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){STYPE(MEMORY_ALLOCATE_INFO), chain, size_bytes}, NULL,
                               &memory));
    test_own(t, (PFN_vkVoidFunction)vkFreeMemory, memory);
    EXPECT_VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)bytes));
    return memory;
}

TEST(zero_initialized_memory_and_its_images_are_never_poisoned)
{
    enum { SIDE = 16, IMAGE_BYTES = SIDE * SIDE * 4 };
    setenv("SCORIA_POISON", "1", true);
    const VkMemoryAllocateFlagsInfo zeroed = {STYPE(MEMORY_ALLOCATE_FLAGS_INFO), NULL,
                                              VK_MEMORY_ALLOCATE_ZERO_INITIALIZE_BIT_EXT};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    for (size_t size_bytes = 100; size_bytes <= 1000000; size_bytes *= 100) {
        uint8_t *bytes;
        allocate(t, size_bytes, NULL, &bytes);
        EXPECT(bytes[size_bytes - 1] != 0);
        memory = allocate(t, size_bytes, &zeroed, &bytes);
        EXPECT_BYTES(bytes, test_alloc(t, size_bytes), size_bytes);
    }

    const VkImageCreateInfo info = {STYPE(IMAGE_CREATE_INFO),
                                    NULL,
                                    0,
                                    VK_IMAGE_TYPE_2D,
                                    VK_FORMAT_R8G8B8A8_UNORM,
                                    {SIDE, SIDE, 1},
                                    1,
                                    1,
                                    VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                                    .initialLayout = VK_IMAGE_LAYOUT_ZERO_INITIALIZED_EXT};
    VkImage image;
    EXPECT_VK(vkCreateImage(test_gpu(t)->device, &info, NULL, &image));
    TEST_OWN(t, Image, image);
    EXPECT_VK(vkBindImageMemory(test_gpu(t)->device, image, memory, 0));
    const VkImageMemoryBarrier barrier = {STYPE(IMAGE_MEMORY_BARRIER),
                                          NULL,
                                          0,
                                          VK_ACCESS_TRANSFER_READ_BIT,
                                          info.initialLayout,
                                          VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image,
                                          {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(test_commands(t), VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
    struct test_buffer *texels = test_buffer_new(t, IMAGE_BYTES, memset(test_alloc(t, IMAGE_BYTES), 1, IMAGE_BYTES));
    vkCmdCopyImageToBuffer(
        test_commands(t), image, VK_IMAGE_LAYOUT_GENERAL, texels->handle, 1,
        &(VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, .imageExtent = info.extent});
    test_submit(t);
    EXPECT_BYTES(texels->data, test_alloc(t, IMAGE_BYTES), IMAGE_BYTES);
}

TEST(memory_keeps_its_contents_at_any_priority)
{
    enum { SIZE_BYTES = 1 << 20 };
    uint8_t *bytes;
    VkDeviceMemory memory = allocate(
        t, SIZE_BYTES, &(VkMemoryPriorityAllocateInfoEXT){STYPE(MEMORY_PRIORITY_ALLOCATE_INFO_EXT), NULL, 1}, &bytes);
    memset(bytes, 7, SIZE_BYTES);
    TEST_PROC(t, vkSetDeviceMemoryPriorityEXT)(test_gpu(t)->device, memory, 0);
    EXPECT_BYTES(bytes, memset(test_alloc(t, SIZE_BYTES), 7, SIZE_BYTES), SIZE_BYTES);
}
