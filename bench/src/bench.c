#include "bench.h"

#include <png.h>
#include <stdio.h>
#include <string.h>

void bench_output_values(Bench *bench, size_t count)
{
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    bench->output = buffer_create(&bench->gpu, count * sizeof(uint32_t), usage, NULL);
    memset(bench->output.data, 0, bench->output.size);
}

void bench_output_picture(Bench *bench, uint32_t width, uint32_t height)
{
    bench_output_values(bench, (size_t)width * height);
    bench->output_size = (VkExtent2D){width, height};
}

Image bench_output_target(Bench *bench, uint32_t width, uint32_t height)
{
    bench_output_picture(bench, width, height);
    return attachment_create(&bench->gpu, VK_FORMAT_R8G8B8A8_UNORM, width, height, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
}

void bench_present(Bench *bench, const Image *image)
{
    cmd_read_image(bench->gpu.cmd, image, &bench->output);
    gpu_finish(&bench->gpu);
}

static void save_png(VkExtent2D size, const void *pixels, const char *path)
{
    png_image png = {
        .version = PNG_IMAGE_VERSION,
        .width = size.width,
        .height = size.height,
        .format = PNG_FORMAT_RGBA,
        .flags = PNG_IMAGE_FLAG_FAST,
    };
    if (!png_image_write_to_file(&png, path, 0, pixels, 0, NULL))
        fail("cannot write %s: %s", path, png.message);
}

void bench_save(const Bench *bench, const void *output, const char *path)
{
    if (bench->output_size.width) {
        save_png(bench->output_size, output, path);
        return;
    }
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(output, bench->output.size, 1, file) != 1 || fclose(file) != 0)
        fail("cannot write %s", path);
}

double clock_ms(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

double now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}
