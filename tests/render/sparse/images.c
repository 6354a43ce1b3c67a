#include "render/sparse/support.h"

/* Of two blocks along each axis, of which the first and the last are bound. */
static struct test_image *image_new(struct test *t, bool is_volume, VkExtent3D *block)
{
    const VkDevice device = test_gpu(t)->device;
    *block = is_volume ? (VkExtent3D){32, 32, 16} : (VkExtent3D){128, 128, 1};
    struct test_image *image = test_alloc(t, sizeof(*image));
    *image = (struct test_image){t,
                                 {VK_FORMAT_R32_UINT, 2 * block->width, 2 * block->height,
                                  is_volume ? 2 * block->depth : 1, 1, 1, VK_SAMPLE_COUNT_1_BIT},
                                 VK_IMAGE_ASPECT_COLOR_BIT};
    const VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    NULL,
                                    VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
                                        (is_volume ? VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT : 0),
                                    is_volume ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                    image->desc.format,
                                    {image->desc.width, image->desc.height, image->desc.depth},
                                    1,
                                    1,
                                    VK_SAMPLE_COUNT_1_BIT,
                                    VK_IMAGE_TILING_OPTIMAL,
                                    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                        (is_volume ? 0 : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)};
    EXPECT_VK(vkCreateImage(device, &info, NULL, &image->handle));
    VkSparseImageMemoryRequirements shape;
    vkGetImageSparseMemoryRequirements(device, image->handle, &(uint32_t){1}, &shape);
    EXPECT_BYTES(&shape.formatProperties.imageGranularity, block, sizeof(*block));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->handle, &needs);
    const VkDeviceMemory memory = pages_new(t, needs, 2);
    TEST_OWN(t, Image, image->handle);

    const VkSparseImageMemoryBind binds[] = {
        {{VK_IMAGE_ASPECT_COLOR_BIT}, {0}, *block, memory, PAGE_BYTES},
        {{VK_IMAGE_ASPECT_COLOR_BIT},
         {(int32_t)block->width, (int32_t)block->height, is_volume ? (int32_t)block->depth : 0},
         *block,
         memory}};
    EXPECT_VK(
        bind_sparse(t, (VkBindSparseInfo){.imageBindCount = 1,
                                          .pImageBinds = &(VkSparseImageMemoryBindInfo){image->handle, 2, binds}}));
    const VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .image = image->handle,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(test_commands(t), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &barrier);
    image->view = test_view_new(
        image, (VkImageViewCreateInfo){.viewType = is_volume ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D});
    return image;
}

/* A bound texel has its own index plus `added`, and any other has `unbound`. */
static void expect_texels(const struct test_image *image, VkExtent3D block, const uint32_t *texels, uint32_t added,
                          uint32_t unbound)
{
    const struct test_image_desc *size = &image->desc;
    for (uint32_t i = 0; i < size->width * size->height * size->depth; i++) {
        const uint32_t x = i % size->width / block.width, y = i / size->width % size->height / block.height,
                       z = i / size->width / size->height / block.depth;
        EXPECT_EQ(texels[i], x == y && (size->depth == 1 || y == z) ? i + added : unbound);
    }
}

TEST_EACH_TIER(shaders_see_which_texels_are_resident_and_write_only_those)
{
    for (uint32_t dimensions = 2; dimensions <= 3; dimensions++) {
        VkExtent3D block;
        const struct test_image *image = image_new(t, dimensions == 3, &block);
        const uint32_t count = image->desc.width * image->desc.height * image->desc.depth;
        const struct test_buffer *seen = test_buffer_new(t, count * sizeof(uint32_t), NULL);
        uint32_t *numbers = test_alloc(t, seen->size_bytes);
        for (uint32_t i = 0; i < count; i++)
            numbers[i] = i + 1;
        test_image_write(image, 0, 0, numbers);
        const char *shader = test_format(t, "#extension GL_ARB_sparse_texture2 : require\n#define SAMPLER usampler%uD\n#define IMAGE uimage%uD\n#define AT ivec%u\n%s", dimensions, dimensions, dimensions, GLSL(
            layout(local_size_x = 8, local_size_y = 8) in;
            layout(binding = 0) uniform SAMPLER sampled;
            layout(binding = 1, r32ui) uniform IMAGE stored;
            layout(binding = 2) buffer Seen { uint seen[]; };
            void main() {
                uvec3 id = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
                uvec4 filtered, loaded;
                bool first = sparseTexelsResidentARB(sparseTextureLodARB(sampled, (AT(id) + 0.5) / AT(size), 0, filtered));
                bool second = sparseTexelsResidentARB(sparseImageLoadARB(stored, AT(id), loaded));
                seen[(id.z * size.y + id.y) * size.x + id.x] = filtered.r + (first ? 0 : 1000) + (second ? 0 : 2000);
                imageStore(stored, AT(id), loaded + 10);
                imageAtomicAdd(stored, AT(id), 20);
            }));
        test_dispatch(t, &(struct test_dispatch){
                             shader, .groups = {image->desc.width / 8, image->desc.height / 8, image->desc.depth},
                             .bindings = {{.image = image, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})},
                                          {.image = image},
                                          {.buffer = seen}}});
        expect_texels(image, block, seen->data, 1, 3000);
        expect_texels(image, block, test_image_read(image, 0, 0), 31, 0);
    }
}

TEST(a_draw_leaves_unbound_blocks_at_zero)
{
    VkExtent3D block;
    struct test_image *image = image_new(t, false, &block);
    const struct test_target target = {t, image->desc.width, image->desc.height, .colors = {image}};
    test_draw(
        &target, &(struct test_draw) {
            .fragment = GLSL(
        layout(location = 0) out uint color;
        void main() { color = uint(gl_FragCoord.y) * 256 + uint(gl_FragCoord.x) + 5; })
        });
    expect_texels(image, block, test_read(&target), 5, 0);
}

TEST_EACH_TIER(a_2d_view_of_a_volume_reaches_its_own_sheet)
{
    VkExtent3D block;
    const struct test_image *image = image_new(t, true, &block);
    const uint32_t width = image->desc.width, sheet_texels = width * image->desc.height, sheet = block.depth + 3;
    const VkImageView view =
        test_view_new(image, (VkImageViewCreateInfo){.viewType = VK_IMAGE_VIEW_TYPE_2D,
                                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, sheet, 1}});
    test_image_write(image, 0, 0, test_alloc(t, (size_t)sheet_texels * image->desc.depth * sizeof(uint32_t)));
    test_dispatch(
        t, &(struct test_dispatch) {
            GLSL(
            layout(binding = 0, r32ui) uniform uimage2D sheet;
            void main() { imageStore(sheet, ivec2(gl_WorkGroupID), uvec4(7)); }),
                 .groups = {width, image->desc.height}, .bindings = {
                     {.image = image, .view = view}
                 }
        });
    const uint32_t *texels = test_image_read(image, 0, 0);
    for (uint32_t i = 0; i < sheet_texels * image->desc.depth; i++) {
        const bool written =
            i / sheet_texels == sheet && i % width >= block.width && i % sheet_texels / width >= block.height;
        EXPECT_EQ(texels[i], written ? 7 : 0);
    }
}

static uint32_t first_level_in_tail(struct test *t, VkFormat format, VkExtent3D extent, uint32_t levels)
{
    const VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    NULL,
                                    VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT,
                                    extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                                    format,
                                    extent,
                                    levels,
                                    1,
                                    VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkSparseImageMemoryRequirements2 needs = {VK_STRUCTURE_TYPE_SPARSE_IMAGE_MEMORY_REQUIREMENTS_2};
    uint32_t count = 1;
    vkGetDeviceImageSparseMemoryRequirements(
        test_gpu(t)->device,
        &(VkDeviceImageMemoryRequirements){VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS, NULL, &info}, &count,
        &needs);
    EXPECT_EQ(count, 1);
    return needs.memoryRequirements.imageMipTailFirstLod;
}

TEST(the_mip_tail_starts_where_every_side_is_shorter_than_a_block)
{
    EXPECT_EQ(first_level_in_tail(t, VK_FORMAT_R32_UINT, (VkExtent3D){512, 16, 1}, 10), 3);
    EXPECT_EQ(first_level_in_tail(t, VK_FORMAT_R32_UINT, (VkExtent3D){128, 128, 2}, 8), 3);
    EXPECT_EQ(first_level_in_tail(t, VK_FORMAT_R32_UINT, (VkExtent3D){100, 100, 1}, 7), 0);
    EXPECT_EQ(first_level_in_tail(t, VK_FORMAT_G8B8G8R8_422_UNORM, (VkExtent3D){256, 2, 1}, 1), 1);
}
