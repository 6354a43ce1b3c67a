/* Copies whose parameters lie in device memory. */
#include "harness/draw.h"

static struct test_buffer *numbered_bytes(struct test *t, size_t size_bytes)
{
    struct test_buffer *buffer = test_buffer_new(t, size_bytes, NULL);
    for (size_t i = 0; i < size_bytes; i++)
        ((uint8_t *)buffer->data)[i] = (uint8_t)(1 + i % 251);
    return buffer;
}

TEST(an_indirect_copy_reads_its_parameters_when_it_runs)
{
    enum { SIZE_BYTES = 1 << 20 };
    struct test_buffer *source = numbered_bytes(t, SIZE_BYTES), *target = test_buffer_new(t, SIZE_BYTES, NULL);
    const struct {
        VkCopyMemoryIndirectCommandKHR copy;
        uint64_t gap;
    } commands[] = {{{source->address + 8, target->address, 12}},
                    {{source->address, target->address + 100, SIZE_BYTES - 200}},
                    {{source->address, target->address + 40, 8}}};
    struct test_buffer *parameters = test_buffer_new(t, sizeof(commands), NULL);
    vkCmdUpdateBuffer(test_commands(t), parameters->handle, 0, sizeof(commands), commands);
    test_barrier(t);
    const VkCopyMemoryIndirectInfoKHR info = {VK_STRUCTURE_TYPE_COPY_MEMORY_INDIRECT_INFO_KHR,
                                              NULL,
                                              VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
                                              VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
                                              .copyCount = 2,
                                              {parameters->address, sizeof(commands), sizeof(commands[0])}};
    TEST_PROC(t, vkCmdCopyMemoryIndirectKHR)(test_commands(t), &info);
    test_submit(t);

    uint8_t *expected = test_alloc(t, SIZE_BYTES);
    memcpy(expected, (uint8_t *)source->data + 8, 12);
    memcpy(expected + 100, source->data, SIZE_BYTES - 200);
    EXPECT_BYTES(target->data, expected, SIZE_BYTES);
}

enum { WIDTH = 9, HEIGHT = 7, SHEETS = 4, ROW_LENGTH = 8, IMAGE_HEIGHT = 6 };

/* To the second and third layer, or step of depth. Returns the whole image. */
static const uint8_t *copy_to_image(struct test *t, const struct test_image_desc *desc, VkOffset3D offset,
                                    VkExtent3D extent)
{
    struct test_image *image = test_image_new(t, desc);
    const VkCopyMemoryToImageIndirectCommandKHR command = {
        numbered_bytes(t, 1024)->address,     ROW_LENGTH, IMAGE_HEIGHT,
        {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 2}, offset,     extent};
    const VkCopyMemoryToImageIndirectInfoKHR info = {
        VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INDIRECT_INFO_KHR,
        NULL,
        VK_ADDRESS_COPY_DEVICE_LOCAL_BIT_KHR,
        .copyCount = 1,
        {test_buffer_new(t, sizeof(command), &command)->address, sizeof(command), sizeof(command)},
        image->handle,
        VK_IMAGE_LAYOUT_GENERAL,
        &command.imageSubresource};
    test_barrier(t);
    TEST_PROC(t, vkCmdCopyMemoryToImageIndirectKHR)(test_commands(t), &info);
    test_barrier(t);
    return test_image_read(image, 0, 0);
}

TEST(an_indirect_copy_fills_layers_and_steps_of_depth)
{
    uint8_t expected[SHEETS][HEIGHT][WIDTH] = {0};
    for (uint32_t i = 0; i < 2 * 3 * 5; i++)
        expected[1 + i / 15][3 + i / 5 % 3][2 + i % 5] =
            (uint8_t)(1 + (i / 15 * IMAGE_HEIGHT + i / 5 % 3) * ROW_LENGTH + i % 5);
    const struct test_image_desc array = {VK_FORMAT_R8_UINT, WIDTH, HEIGHT, .layers = SHEETS},
                                 volume = {VK_FORMAT_R8_UINT, WIDTH, HEIGHT, SHEETS};
    EXPECT_BYTES(copy_to_image(t, &array, (VkOffset3D){2, 3, 0}, (VkExtent3D){5, 3, 1}), expected, sizeof(expected));
    EXPECT_BYTES(copy_to_image(t, &volume, (VkOffset3D){2, 3, 1}, (VkExtent3D){5, 3, 2}), expected, sizeof(expected));
}

TEST(an_indirect_copy_that_leaves_its_image_is_left_out)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    const uint8_t zeros[SHEETS][HEIGHT][WIDTH] = {0};
    const struct test_image_desc array = {VK_FORMAT_R8_UINT, WIDTH, HEIGHT, .layers = SHEETS};
    EXPECT_BYTES(copy_to_image(t, &array, (VkOffset3D){-4, 0}, (VkExtent3D){5, 3, 1}), zeros, sizeof(zeros));
    EXPECT_BYTES(copy_to_image(t, &array, (VkOffset3D){0, 2}, (VkExtent3D){5, UINT32_MAX, 1}), zeros, sizeof(zeros));
}
