/* Memory that crosses the driver's edge: file descriptors, host pointers, and layouts that the application dictates. */
#include "harness/draw.h"
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE_BYTES = 65536 };

static VkResult allocate(struct test *t, const void *extension, VkDeviceMemory *memory)
{
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, extension, SIZE_BYTES};
    VkResult result = vkAllocateMemory(test_gpu(t)->device, &info, NULL, memory);
    if (result == VK_SUCCESS)
        test_own(t, (PFN_vkVoidFunction)vkFreeMemory, *memory);
    return result;
}

static VkBuffer fill_on_device(struct test *t, VkDeviceMemory memory, VkExternalMemoryHandleTypeFlags type,
                               uint32_t value)
{
    VkDevice device = test_gpu(t)->device;
    VkExternalMemoryBufferCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, type};
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external, 0, SIZE_BYTES,
                               VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkBuffer buffer;
    EXPECT_VK(vkCreateBuffer(device, &info, NULL, &buffer));
    TEST_OWN(t, Buffer, buffer);
    EXPECT_VK(vkBindBufferMemory(device, buffer, memory, 0));
    vkCmdFillBuffer(test_commands(t), buffer, 0, VK_WHOLE_SIZE, value);
    test_submit(t);
    return buffer;
}

static void expect_words(const uint32_t *words, uint32_t value)
{
    for (size_t i = 0; i < SIZE_BYTES / sizeof(*words); i++)
        EXPECT_EQ(words[i], value);
}

TEST(imported_descriptor_is_the_exported_memory)
{
    const VkExternalMemoryHandleTypeFlagBits type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    VkDevice device = test_gpu(t)->device;
    VkDeviceMemory exported, imported;
    EXPECT_VK(allocate(t, &(VkExportMemoryAllocateInfo){VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, NULL, type},
                       &exported));
    VkImportMemoryFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, NULL, type};
    VkMemoryGetFdInfoKHR get = {VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, NULL, exported, type};
    EXPECT_VK(TEST_PROC(t, vkGetMemoryFdKHR)(device, &get, &import.fd));
    EXPECT(ftruncate(import.fd, 0) != 0);
    EXPECT_VK(allocate(t, &import, &imported));

    fill_on_device(t, imported, type, 0x12345678);
    void *mapping;
    EXPECT_VK(vkMapMemory(device, exported, 0, VK_WHOLE_SIZE, 0, &mapping));
    expect_words(mapping, 0x12345678);
}

TEST(short_file_is_refused_and_stays_the_callers)
{
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    VkImportMemoryFdInfoKHR import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, NULL,
                                      VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, memfd_create("short", 0)};
    EXPECT(!ftruncate(import.fd, SIZE_BYTES / 2));
    VkDeviceMemory memory;
    EXPECT_EQ(allocate(t, &import, &memory), VK_ERROR_INVALID_EXTERNAL_HANDLE);
    EXPECT(!close(import.fd));
}

/* The page after the memory is not accessible. */
TEST_EACH_TIER(host_pointer_is_used_in_place_and_to_its_last_word)
{
    const VkExternalMemoryHandleTypeFlagBits type = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
    uint32_t *words = mmap(NULL, 2 * SIZE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(words != MAP_FAILED && !mprotect(words, SIZE_BYTES, PROT_READ | PROT_WRITE));
    VkDeviceMemory memory;
    EXPECT_VK(allocate(
        t,
        &(VkImportMemoryHostPointerInfoEXT){VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL, type, words},
        &memory));
    struct test_buffer buffer = {fill_on_device(t, memory, type, 41)};
    expect_words(words, 41);

    const char *shader = GLSL(
        layout(local_size_x = 5) in;
        layout(binding = 0) buffer Words { uint words[]; };
        void main() { words[words.length() - 5 + gl_LocalInvocationIndex] += gl_LocalInvocationIndex; });
    test_dispatch(t, &(struct test_dispatch){.shader = shader, .bindings = {{.buffer = &buffer}}});
    EXPECT_BYTES(words + SIZE_BYTES / 4 - 6, ((uint32_t[]){41, 41, 42, 43, 44, 45}), 6 * sizeof(*words));
}

#if TEST_HAS_DRM
static VkResult create_with_layout(struct test *t, VkSubresourceLayout layout, VkImage *image)
{
    VkImageDrmFormatModifierExplicitCreateInfoEXT modifier = {
        VK_STRUCTURE_TYPE_IMAGE_DRM_FORMAT_MODIFIER_EXPLICIT_CREATE_INFO_EXT, .drmFormatModifierPlaneCount = 1,
        .pPlaneLayouts = &layout};
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              &modifier,
                              0,
                              VK_IMAGE_TYPE_2D,
                              VK_FORMAT_R8G8B8A8_UNORM,
                              {10, 6, 1},
                              1,
                              1,
                              VK_SAMPLE_COUNT_1_BIT,
                              VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT,
                              VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    return vkCreateImage(test_gpu(t)->device, &info, NULL, image);
}

TEST(explicit_linear_layout_places_every_row)
{
    enum { OFFSET_BYTES = 192, PITCH_BYTES = 80 };
    VkDevice device = test_gpu(t)->device;
    VkImage image;
    EXPECT_EQ(create_with_layout(t, (VkSubresourceLayout){.rowPitch = 32}, &image),
              VK_ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT);
    EXPECT_VK(create_with_layout(t, (VkSubresourceLayout){.offset = OFFSET_BYTES, .rowPitch = PITCH_BYTES}, &image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    EXPECT(needs.size >= OFFSET_BYTES + 6 * PITCH_BYTES);
    void *mapping;
    EXPECT_VK(vkBindImageMemory(device, image, test_memory_new(t, needs.size, &mapping), 0));
    TEST_OWN(t, Image, image);

    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){VK_IMAGE_ASPECT_MEMORY_PLANE_0_BIT_EXT}, &layout);
    EXPECT_EQ(layout.offset, OFFSET_BYTES);
    EXPECT_EQ(layout.rowPitch, PITCH_BYTES);

    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .image = image, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(test_commands(t), VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
    vkCmdClearColorImage(test_commands(t), image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){{1, 1, 1, 1}}, 1,
                         &barrier.subresourceRange);
    test_submit(t);
    for (uint32_t i = 0; i < OFFSET_BYTES + 6 * PITCH_BYTES; i++)
        EXPECT_EQ(((uint8_t *)mapping)[i], i >= OFFSET_BYTES && (i - OFFSET_BYTES) % PITCH_BYTES < 40 ? 255 : 0);
}
#endif
