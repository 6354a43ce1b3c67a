/* Prints docs/features.md from the driver's own tables. */
#include "format/format.h"
#include "vk/capabilities.h"
#include "vk/tables.h"
#include <inttypes.h>
#include <stdio.h>

static void print_extensions(bool of_instance)
{
    printf("\n## %s extensions\n\n", of_instance ? "Instance" : "Device");
    for (uint32_t i = 0; i < VK_EXTENSION_COUNT; i++) {
        if (vk_extension_rows[i].of_instance == of_instance)
            printf("- `%s`\n", vk_extension_rows[i].name);
    }
}

/* A feature that was promoted has a row in each of its structures. */
static bool is_first_of_its_name(uint32_t row)
{
    for (uint32_t i = 0; i < row; i++) {
        if (strcmp(vk_feature_rows[i].name, vk_feature_rows[row].name) == 0)
            return false;
    }
    return true;
}

static void print_features(bool supported)
{
    printf("\n## Features that are %s\n\n", supported ? "supported" : "not supported");
    for (uint32_t i = 0; i < vk_feature_row_count; i++) {
        if (vk_feature_rows[i].supported == supported && is_first_of_its_name(i))
            printf("- `%s`\n", vk_feature_rows[i].name);
    }
}

static void print_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    printf("| `%s` | ", dot ? dot + 1 : path);
}

static void print_float(const char *path, float value)
{
    print_name(path);
    printf("%g |\n", (double)value);
}

static void print_signed(const char *path, int32_t value)
{
    print_name(path);
    printf("%d |\n", value);
}

static void print_unsigned(const char *path, uint64_t value)
{
    if (!value)
        return;
    print_name(path);
    printf("%" PRIu64 " |\n", value);
}

#define PRINT_NUMBER(member)                                                                                           \
    _Generic(properties.member, float: print_float, int32_t: print_signed, default: print_unsigned)(                   \
        #member, properties.member);

static void print_limits(void)
{
    struct vk_properties properties;
    vk_get_properties(&properties);
    printf("\n## Limits and properties\n\n"
           "Those that are not listed are zero or false. Booleans, enums and flags are given as Vulkan's numbers.\n\n"
           "| Name | Value |\n| --- | --- |\n");
    VK_PROPERTY_NUMBERS(PRINT_NUMBER)
}

static const struct {
    VkFormatFeatureFlags2 feature;
    char letter;
    const char *meaning;
} uses[] = {
    {VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT, 'c', "copies"},
    {VK_FORMAT_FEATURE_2_BLIT_SRC_BIT, 'b', "source of a blit"},
    {VK_FORMAT_FEATURE_2_BLIT_DST_BIT, 'B', "target of a blit"},
    {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT, 's', "sampled image"},
    {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT, 'f', "linear filter"},
    {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT, 'm', "min and max filters"},
    {VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT, 'y', "YCbCr conversion"},
    {VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT, 'w', "storage"},
    {VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT | VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT, 'a',
     "atomics"},
    {VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT, 'r', "colour attachment"},
    {VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT, 'R', "blending"},
    {VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT, 'd', "depth or stencil attachment"},
    {VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT, 't', "uniform texel buffer"},
    {VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT, 'v', "vertex buffer"},
};

static void print_uses(VkFormatFeatureFlags2 features)
{
    putchar(' ');
    for (size_t i = 0; i < ARRAY_COUNT(uses); i++) {
        if (features & uses[i].feature)
            putchar(uses[i].letter);
    }
    printf(" |");
}

static void print_formats(void)
{
    printf("\n## Formats\n\n| Letter | Use |\n| --- | --- |\n");
    for (size_t i = 0; i < ARRAY_COUNT(uses); i++)
        printf("| %c | %s |\n", uses[i].letter, uses[i].meaning);
    printf("\n| Format | Optimal tiling | Linear tiling | Buffers |\n| --- | --- | --- | --- |\n");
    for (uint32_t i = 0; i < format_count(); i++) {
        struct format_features features = format_features(format_at(i)->format);
        if (!(features.optimal | features.linear | features.buffer))
            continue;
        printf("| `%s` |", format_at(i)->name);
        print_uses(features.optimal);
        print_uses(features.linear);
        print_uses(features.buffer);
        putchar('\n');
    }
}

int main(void)
{
    printf("# Features\n\n"
           "Scoria offers Vulkan %u.%u on one device of the CPU type. It has one memory type, and %d queue families of "
           "%d\n"
           "queues each: one for everything, one for compute and transfers, and one for transfers alone. An extension "
           "for a\n"
           "window system or for DRM is there when the build has that option.\n\n"
           "This page is generated from the driver's tables: `build/tools/features/features > docs/features.md`.\n",
           VK_API_VERSION_MAJOR(VK_DRIVER_API_VERSION), VK_API_VERSION_MINOR(VK_DRIVER_API_VERSION), VK_FAMILY_COUNT,
           VK_QUEUES_PER_FAMILY);
    print_extensions(true);
    print_extensions(false);
    print_features(false);
    print_features(true);
    print_limits();
    print_formats();
    return 0;
}
