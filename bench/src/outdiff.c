/* Measures how far one vkbench output is from another, and prints the measures as JSON. */
#include <math.h>
#include <png.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 32, OUTLIER = 8 };

typedef struct {
    void *data;
    size_t width, height; /* in 32-bit words */
} Output;

static _Noreturn void fail(const char *path, const char *problem)
{
    fprintf(stderr, "outdiff: %s: %s\n", path, problem);
    exit(EXIT_FAILURE);
}

static Output load_png(const char *path)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&png, path))
        fail(path, png.message);
    png.format = PNG_FORMAT_RGBA;
    Output output = {malloc(PNG_IMAGE_SIZE(png)), png.width, png.height};
    if (!output.data || !png_image_finish_read(&png, NULL, output.data, 0, NULL))
        fail(path, "cannot be read");
    return output;
}

static Output load_raw(const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size <= 0 || size % 4 || fseek(file, 0, SEEK_SET) != 0)
        fail(path, "is not a file of 32-bit values");
    Output output = {malloc(size), size / 4, 1};
    if (!output.data || fread(output.data, size, 1, file) != 1)
        fail(path, "cannot be read");
    fclose(file);
    return output;
}

/* A pixel's error is that of its worst channel, in 8-bit steps. */
static int pixel_error(const uint8_t *a, const uint8_t *b)
{
    int error = 0;
    for (int channel = 0; channel < 4; channel++)
        if (abs(a[channel] - b[channel]) > error)
            error = abs(a[channel] - b[channel]);
    return error;
}

static void diff_pictures(Output a, Output b)
{
    double total = 0, outliers = 0, worst_tile = 0;
    for (size_t top = 0; top < a.height; top += TILE) {
        for (size_t left = 0; left < a.width; left += TILE) {
            int sum = 0;
            for (size_t y = top; y < top + TILE && y < a.height; y++) {
                for (size_t x = left; x < left + TILE && x < a.width; x++) {
                    size_t at = (y * a.width + x) * 4;
                    int error = pixel_error((uint8_t *)a.data + at, (uint8_t *)b.data + at);
                    sum += error;
                    outliers += error > OUTLIER;
                }
            }
            total += sum;
            worst_tile = fmax(worst_tile, (double)sum / (TILE * TILE));
        }
    }
    double pixels = (double)a.width * a.height;
    printf("{\"mean\": %.4f, \"outliers\": %.4f, \"tile\": %.3f}\n", total / pixels, 100 * outliers / pixels,
           worst_tile);
}

static void diff_floats(const float *a, const float *b, size_t count)
{
    double squares = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fabs((double)a[i] - b[i]);
        worst = isfinite(error) ? fmax(worst, error) : INFINITY;
        squares += (double)a[i] * a[i];
    }
    printf("{\"relative\": %.3g}\n", fmin(worst / sqrt(squares / count), 1e30));
}

static void diff_uints(const uint32_t *a, const uint32_t *b, size_t count)
{
    size_t different = 0;
    for (size_t i = 0; i < count; i++)
        different += a[i] != b[i];
    printf("{\"different\": %zu}\n", different);
}

int main(int argc, char **argv)
{
    const char *kind = argc == 4 ? argv[1] : "";
    if (strcmp(kind, "png") && strcmp(kind, "f32") && strcmp(kind, "u32")) {
        fputs("usage: outdiff png|f32|u32 REFERENCE FILE\n", stderr);
        return 2;
    }
    Output (*load)(const char *) = strcmp(kind, "png") ? load_raw : load_png;
    Output a = load(argv[2]), b = load(argv[3]);
    if (a.width != b.width || a.height != b.height)
        fail(argv[3], "differs in size from the reference");
    if (!strcmp(kind, "png"))
        diff_pictures(a, b);
    else if (!strcmp(kind, "f32"))
        diff_floats(a.data, b.data, a.width);
    else
        diff_uints(a.data, b.data, a.width);
    free(a.data);
    free(b.data);
    return EXIT_SUCCESS;
}
