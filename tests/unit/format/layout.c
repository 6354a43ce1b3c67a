/* Image layouts, and copies and fills of rectangles against a reference that goes block by block. */
#include "format/layout.h"
#include "harness/test.h"

static struct format_image lay_out(VkFormat format, VkExtent3D extent, uint32_t levels, uint32_t layers, bool tiled)
{
    struct format_image image;
    const struct format_image_shape shape = {format, extent, levels, layers, 1, tiled, extent.depth > 1};
    EXPECT(format_image_init(&image, &shape));
    return image;
}

TEST(a_stamp_is_in_quad_order)
{
    static const uint8_t expected[4][4] = {{0, 1, 4, 5}, {2, 3, 6, 7}, {8, 9, 12, 13}, {10, 11, 14, 15}};
    for (uint32_t y = 0; y < 4; y++) {
        for (uint32_t x = 0; x < 4; x++)
            EXPECT_EQ(format_tiled_x(8 + x) + format_tiled_y(4 + y), 32 + expected[y][x]);
    }
}

TEST(every_block_has_its_own_place)
{
    for (uint32_t variant = 0; variant < 4; variant++) {
        VkExtent3D extent = {13, 6, variant & 2 ? 5 : 1};
        struct format_image image = lay_out(VK_FORMAT_R8_UNORM, extent, 4, variant & 2 ? 1 : 3, variant & 1);
        uint8_t *memory = image.memory[0] = test_alloc(t, image.size_bytes);
        for (uint32_t level = 0; level < 4; level++) {
            const struct format_level *at = &image.planes[0].levels[level];
            for (uint32_t i = 0; i < at->sheets * at->width * at->height; i++) {
                struct format_surface surface = format_surface(&image, 0, level, i / (at->width * at->height));
                uint8_t *block = format_block_address(&surface, i % at->width, i / at->width % at->height);
                EXPECT(block < memory + image.size_bytes);
                EXPECT_EQ(++*block, 1);
            }
        }
    }
}

TEST(a_compressed_image_aliases_one_of_its_blocks)
{
    struct format_image compressed = lay_out(VK_FORMAT_ASTC_10x5_SRGB_BLOCK, (VkExtent3D){95, 31, 1}, 1, 2, true);
    struct format_image blocks = lay_out(VK_FORMAT_R32G32B32A32_UINT, (VkExtent3D){10, 7, 1}, 1, 2, true);
    EXPECT_EQ(compressed.size_bytes, blocks.size_bytes);
    EXPECT_EQ(compressed.planes[0].levels[0].row_stride_bytes, blocks.planes[0].levels[0].row_stride_bytes);
}

TEST(the_largest_image_does_not_overflow)
{
    struct format_image image = lay_out(VK_FORMAT_R32G32B32A32_UINT, (VkExtent3D){16384, 16384, 1}, 1, 2048, true);
    EXPECT_EQ(image.size_bytes, UINT64_C(1) << 43);
}

enum { SIDE = 24 };
static const uint32_t block_sizes[] = {1, 2, 4, 8, 12, 16, 32};

static size_t surface_bytes(const struct format_surface *surface)
{
    return (size_t)SIDE * SIDE * surface->block_bytes;
}

static struct format_surface random_surface(struct test *t, uint32_t block_bytes)
{
    struct format_surface surface = {.block_bytes = block_bytes, .tiling = test_random_below(t, FORMAT_PAGED)};
    surface.row_stride_bytes = SIDE * block_bytes * (surface.tiling == FORMAT_TILED ? FORMAT_STAMP_SIZE : 1);
    surface.memory = test_alloc(t, surface_bytes(&surface));
    for (size_t i = 0; i < surface_bytes(&surface); i++)
        surface.memory[i] = (uint8_t)test_random(t);
    return surface;
}

static struct format_surface duplicate(struct test *t, struct format_surface surface)
{
    surface.memory = memcpy(test_alloc(t, surface_bytes(&surface)), surface.memory, surface_bytes(&surface));
    return surface;
}

static struct format_rect random_rect(struct test *t)
{
    struct format_rect rect = {.width = 1 + test_random_below(t, 16)};
    rect.height = 1 + test_random_below(t, 16);
    rect.x = test_random_below(t, 8);
    rect.y = test_random_below(t, 8);
    return rect;
}

TEST(a_copy_changes_its_rectangle_and_nothing_else)
{
    for (uint32_t round = 0; round < 700; round++) {
        const uint32_t bytes = block_sizes[round % ARRAY_COUNT(block_sizes)];
        struct format_surface source = random_surface(t, bytes), target = random_surface(t, bytes);
        struct format_surface expected = duplicate(t, target);
        struct format_rect from = random_rect(t), to = round % 3 ? random_rect(t) : from;
        for (uint32_t y = 0; y < from.height; y++) {
            for (uint32_t x = 0; x < from.width; x++)
                memcpy(format_block_address(&expected, to.x + x, to.y + y),
                       format_block_address(&source, from.x + x, from.y + y), bytes);
        }
        format_copy_rect(&target, to.x, to.y, &source, from);
        test_context("round %u", round);
        EXPECT_BYTES(target.memory, expected.memory, surface_bytes(&target));
    }
}

TEST(a_fill_changes_its_rectangle_and_nothing_else)
{
    const char block[] = "thirty-two bytes, all different..";
    for (uint32_t round = 0; round < 350; round++) {
        struct format_surface target = random_surface(t, block_sizes[round % ARRAY_COUNT(block_sizes)]);
        struct format_surface expected = duplicate(t, target);
        struct format_rect rect = random_rect(t);
        for (uint32_t i = 0; i < rect.width * rect.height; i++)
            memcpy(format_block_address(&expected, rect.x + i % rect.width, rect.y + i / rect.width), block,
                   target.block_bytes);
        format_fill_rect(&target, rect, block);
        test_context("round %u", round);
        EXPECT_BYTES(target.memory, expected.memory, surface_bytes(&target));
    }
}
