/* Copies, fills and clears: every byte arrives, and none beside it changes. */
#include "harness/draw.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define COLOR VK_IMAGE_ASPECT_COLOR_BIT

static uint8_t *noise(struct test *t, size_t size_bytes)
{
    uint8_t *bytes = test_alloc(t, size_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = (uint8_t)test_random(t);
    return bytes;
}

TEST(long_fills_and_copies_end_where_they_should)
{
    enum { SIZE = 700000, FIRST = 12, FILLED = 600004, COPIED = 650001 };
    struct test_buffer *source = test_buffer_new(t, SIZE, noise(t, SIZE)), *target = test_buffer_new(t, SIZE, NULL);
    uint8_t *expected = test_alloc(t, SIZE);
    memcpy(expected + 3, source->data, COPIED);
    for (uint32_t i = 0; i < FILLED; i++)
        expected[3 + FIRST + i] = (uint8_t)(1 + i % 4);

    vkCmdFillBuffer(test_commands(t), source->handle, FIRST, FILLED, 0x04030201);
    test_barrier(t);
    vkCmdCopyBuffer(test_commands(t), source->handle, target->handle, 1, &(VkBufferCopy){0, 3, COPIED});
    test_submit(t);
    EXPECT_BYTES(target->data, expected, SIZE);
}

TEST(a_region_of_a_padded_buffer_reaches_its_layers)
{
    static const VkFormat formats[] = {VK_FORMAT_R8_UINT, VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R8G8B8A8_SRGB,
                                       VK_FORMAT_R32G32B32_SFLOAT, VK_FORMAT_R64G64B64A64_UINT};
    for (uint32_t i = 0; i < ARRAY_COUNT(formats); i++) {
        const size_t bytes = test_texel_bytes(formats[i], 0), image_bytes = bytes * 17 * 13 * 3;
        struct test_image *image = test_image_new(t, &(struct test_image_desc){formats[i], 17, 13, .layers = 3});
        uint8_t *expected = noise(t, image_bytes);
        test_image_write(image, 0, 0, expected);

        struct test_buffer *buffer = test_buffer_new(t, image_bytes, noise(t, image_bytes));
        const VkBufferImageCopy region = {0, 15, 11, {COLOR, 0, 1, VK_REMAINING_ARRAY_LAYERS}, {3, 2, 0}, {13, 9, 1}};
        vkCmdCopyBufferToImage(test_commands(t), buffer->handle, image->handle, GENERAL, 1, &region);
        test_barrier(t);
        for (size_t layer = 0; layer < 2; layer++) {
            for (size_t y = 0; y < 9; y++)
                memcpy(expected + bytes * (((1 + layer) * 13 + 2 + y) * 17 + 3),
                       (uint8_t *)buffer->data + bytes * (layer * 11 + y) * 15, bytes * 13);
        }
        EXPECT_BYTES(test_image_read(image, 0, 0), expected, image_bytes);
    }
}

TEST(a_large_image_comes_back_whole)
{
    enum { WIDTH = 501, HEIGHT = 303, BYTES = 4 * WIDTH * HEIGHT };
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, WIDTH, HEIGHT});
    const uint8_t *texels = noise(t, BYTES);
    test_image_write(image, 0, 0, texels);
    EXPECT_BYTES(test_image_read(image, 0, 0), texels, BYTES);
}

TEST(compressed_layers_copy_to_sheets_of_their_blocks)
{
    enum { BYTES = 16 * 3 * 2 * 2 };
    struct test_image *source =
        test_image_new(t, &(struct test_image_desc){VK_FORMAT_ASTC_10x8_UNORM_BLOCK, 25, 9, .layers = 2});
    struct test_image *target = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32G32B32A32_UINT, 3, 2, 2});
    const uint8_t *blocks = noise(t, BYTES);
    test_image_write(source, 0, 0, blocks);
    const VkImageCopy region = {{COLOR, 0, 0, 2}, {0}, {COLOR, 0, 0, 1}, {0}, {25, 9, 2}};
    vkCmdCopyImage(test_commands(t), source->handle, GENERAL, target->handle, GENERAL, 1, &region);
    test_barrier(t);
    EXPECT_BYTES(test_image_read(target, 0, 0), blocks, BYTES);
}

TEST(a_clear_takes_its_levels_and_layers)
{
    struct test_image *image = test_image_new(
        t, &(struct test_image_desc){VK_FORMAT_A2B10G10R10_UNORM_PACK32, 10, 6, .layers = 2, .levels = 3});
    vkCmdClearColorImage(test_commands(t), image->handle, GENERAL, &(VkClearColorValue){{0, 0, 0, 1}}, 1,
                         &(VkImageSubresourceRange){COLOR, 0, 3, 0, 2});
    test_barrier(t);
    vkCmdClearColorImage(test_commands(t), image->handle, GENERAL, &(VkClearColorValue){{1, 0.25F, 0, 0}}, 1,
                         &(VkImageSubresourceRange){COLOR, 1, VK_REMAINING_MIP_LEVELS, 1, VK_REMAINING_ARRAY_LAYERS});
    test_barrier(t);
    for (uint32_t level = 0; level < 3; level++) {
        const uint32_t *texels = test_image_read(image, 0, level), count = (10 >> level) * (6 >> level);
        for (uint32_t i = 0; i < 2 * count; i++)
            EXPECT_EQ(texels[i], level > 0 && i >= count ? 256 << 10 | 1023 : 3U << 30);
    }
}

TEST(depth_and_stencil_are_cleared_apart)
{
    const VkImageAspectFlags depth = VK_IMAGE_ASPECT_DEPTH_BIT, stencil = VK_IMAGE_ASPECT_STENCIL_BIT;
    struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_D24_UNORM_S8_UINT, 5, 5});
    vkCmdClearDepthStencilImage(test_commands(t), image->handle, GENERAL, &(VkClearDepthStencilValue){0.25F, 9}, 1,
                                &(VkImageSubresourceRange){depth | stencil, 0, 1, 0, 1});
    test_barrier(t);
    vkCmdClearDepthStencilImage(test_commands(t), image->handle, GENERAL, &(VkClearDepthStencilValue){1, 0x123}, 1,
                                &(VkImageSubresourceRange){stencil, 0, 1, 0, 1});
    test_barrier(t);
    EXPECT_EQ(((uint32_t *)test_image_read(image, depth, 0))[24] & 0xffffff, 0x400000);
    EXPECT_EQ(((uint8_t *)test_image_read(image, stencil, 0))[24], 0x23);
}

TEST(the_host_copies_texels_in_and_raw_bytes_across)
{
    enum { BYTES = 2 * 11 * 7 };
    const struct test_image_desc desc = {VK_FORMAT_R16_UINT, 11, 7,
                                         .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    struct test_image *first = test_image_new(t, &desc), *second = test_image_new(t, &desc);
    test_submit(t);
    const uint8_t *texels = noise(t, BYTES);
    VkMemoryToImageCopy in = {VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY, .pHostPointer = texels,
                              .imageSubresource = {COLOR, 0, 0, 1}, .imageExtent = {11, 7, 1}};
    VkCopyMemoryToImageInfo write = {
        VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO, NULL, 0, first->handle, GENERAL, 1, &in};
    EXPECT_VK(TEST_PROC(t, vkCopyMemoryToImage)(test_gpu(t)->device, &write));

    VkSubresourceHostMemcpySize raw = {VK_STRUCTURE_TYPE_SUBRESOURCE_HOST_MEMCPY_SIZE};
    TEST_PROC(t, vkGetImageSubresourceLayout2)
    (test_gpu(t)->device, first->handle, &(VkImageSubresource2){VK_STRUCTURE_TYPE_IMAGE_SUBRESOURCE_2, NULL, {COLOR}},
     &(VkSubresourceLayout2){VK_STRUCTURE_TYPE_SUBRESOURCE_LAYOUT_2, &raw});
    const VkImageToMemoryCopy out = {VK_STRUCTURE_TYPE_IMAGE_TO_MEMORY_COPY, .pHostPointer = test_alloc(t, raw.size),
                                     .imageSubresource = in.imageSubresource, .imageExtent = in.imageExtent};
    const VkCopyImageToMemoryInfo read = {VK_STRUCTURE_TYPE_COPY_IMAGE_TO_MEMORY_INFO,
                                          NULL,
                                          VK_HOST_IMAGE_COPY_MEMCPY_BIT,
                                          first->handle,
                                          GENERAL,
                                          1,
                                          &out};
    EXPECT_VK(TEST_PROC(t, vkCopyImageToMemory)(test_gpu(t)->device, &read));

    in.pHostPointer = out.pHostPointer;
    write.flags = VK_HOST_IMAGE_COPY_MEMCPY_BIT;
    write.dstImage = second->handle;
    EXPECT_VK(TEST_PROC(t, vkCopyMemoryToImage)(test_gpu(t)->device, &write));
    EXPECT_BYTES(test_image_read(second, 0, 0), texels, BYTES);
}
