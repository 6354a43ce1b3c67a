/* transfer: streams a linear and an sRGB image in, blits their mip chains, and reads all back. */
#include "bench.h"
#include "textures.h"

enum { IMAGES = 2, SPARE_ROWS = 256, OUTPUT_WIDTH = WIDTH * 3 / 2, TEXEL = 4 };

typedef struct {
    Buffer staging;
    Image images[IMAGES];
} Transfer;

static void setup(Bench *bench, void *state)
{
    static const VkFormat formats[IMAGES] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB};
    Transfer *s = state;
    bench_output_picture(bench, OUTPUT_WIDTH, IMAGES * HEIGHT);
    s->staging =
        buffer_create(&bench->gpu, WIDTH * (HEIGHT + SPARE_ROWS) * TEXEL, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, NULL);
    pattern_paint(s->staging.data, WIDTH, HEIGHT + SPARE_ROWS, pattern_confetti, &bench->rng);
    VkImageUsageFlags usage =
        VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
    for (int i = 0; i < IMAGES; i++)
        s->images[i] = image_create(
            &bench->gpu, (ImageDesc){formats[i], WIDTH, HEIGHT, usage, .levels = level_count(WIDTH, HEIGHT)});
}

static VkOffset3D far_corner(uint32_t level)
{
    return (VkOffset3D){level_size(WIDTH, level), level_size(HEIGHT, level), 1};
}

static void blit_level(VkCommandBuffer cmd, const Image *image, uint32_t level)
{
    VkImageBlit blit = {
        .srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level - 1, 0, 1},
        .srcOffsets[1] = far_corner(level - 1),
        .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
        .dstOffsets[1] = far_corner(level),
    };
    vkCmdBlitImage(cmd, image->handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, image->handle,
                   VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &blit, VK_FILTER_LINEAR);
}

static void upload_with_mips(VkCommandBuffer cmd, const Image *image, const Buffer *staging, size_t offset)
{
    const VkImageLayout writing = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    VkBufferImageCopy region = level_region(image, 0, offset);
    cmd_transition(cmd, image, 0, image->desc.levels, VK_IMAGE_LAYOUT_UNDEFINED, writing);
    vkCmdCopyBufferToImage(cmd, staging->handle, image->handle, writing, 1, &region);
    for (uint32_t level = 0; level < image->desc.levels; level++) {
        if (level > 0)
            blit_level(cmd, image, level);
        cmd_transition(cmd, image, level, 1, writing, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    }
}

/* Level 0 goes on the left, from row `top`, and the others in a column beside it. */
static void read_levels(VkCommandBuffer cmd, const Image *image, const Buffer *output, size_t top)
{
    VkBufferImageCopy regions[16];
    for (uint32_t level = 0; level < image->desc.levels; level++) {
        regions[level] = level_region(image, level, (top * OUTPUT_WIDTH + (level ? WIDTH : 0)) * TEXEL);
        regions[level].bufferRowLength = OUTPUT_WIDTH;
        top += level ? level_size(HEIGHT, level) : 0;
    }
    vkCmdCopyImageToBuffer(cmd, image->handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, output->handle, image->desc.levels,
                           regions);
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Transfer *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    for (int i = 0; i < IMAGES; i++) {
        size_t first_row = scramble(frame.salt + i) % SPARE_ROWS;
        upload_with_mips(cmd, &s->images[i], &s->staging, first_row * WIDTH * TEXEL);
    }
    for (int i = 0; i < IMAGES; i++)
        read_levels(cmd, &s->images[i], &bench->output, i * HEIGHT);
    gpu_finish(&bench->gpu);
}

const Scene scene_transfer = {"transfer", .state_size = sizeof(Transfer), setup, frame};
