/* The format table. It is sorted, and the formats of Vulkan 1.0 have no gaps, so they are their own index. */
#include "format/format.h"

/* Formats in another decode mode are `variants`, with numbers that are far from all of Vulkan's. */
enum { FIRST_VARIANT = 0x7f000000 };

#include "format/table.inc"

const struct format_info *format_info(VkFormat format)
{
    uint32_t low = VK_FORMAT_ASTC_12x12_SRGB_BLOCK + 1, high = ARRAY_COUNT(formats);
    if ((uint32_t)format < low)
        return &formats[format];
    if ((uint32_t)format - FIRST_VARIANT < ARRAY_COUNT(variants))
        return &variants[format - FIRST_VARIANT];

    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (formats[middle].format == format)
            return &formats[middle];
        if (formats[middle].format < format)
            low = middle + 1;
        else
            high = middle;
    }
    return &formats[VK_FORMAT_UNDEFINED];
}

VkFormat format_decoding_to(VkFormat format, VkFormat decoded)
{
    const char *name = format_info(format)->name;
    for (size_t i = 0; i < ARRAY_COUNT(variants); i++) {
        if (variants[i].decoded == decoded && !strcmp(variants[i].name, name))
            return variants[i].format;
    }
    return format;
}

uint32_t format_count(void)
{
    return ARRAY_COUNT(formats) - 1;
}

const struct format_info *format_at(uint32_t index)
{
    assert(index < format_count());
    return &formats[index + 1];
}

uint32_t format_aspect_plane(const struct format_info *info, VkImageAspectFlags aspect)
{
    switch (aspect) {
    case VK_IMAGE_ASPECT_STENCIL_BIT: return format_has_depth(info) && format_has_stencil(info);
    case VK_IMAGE_ASPECT_PLANE_1_BIT:
    case VK_IMAGE_ASPECT_MEMORY_PLANE_1_BIT_EXT: return 1;
    case VK_IMAGE_ASPECT_PLANE_2_BIT:
    case VK_IMAGE_ASPECT_MEMORY_PLANE_2_BIT_EXT: return 2;
    default: return 0;
    }
}

VkFormat format_aspect_format(const struct format_info *info, VkImageAspectFlags aspect)
{
    return info->planes[format_aspect_plane(info, aspect)].format;
}

void format_channel_bits(const struct format_info *info, VkColorComponentFlags channels,
                         uint32_t words[FORMAT_MAX_TEXEL_WORDS])
{
    memset(words, 0, FORMAT_MAX_TEXEL_BYTES);
    UTIL_FOR_EACH_BIT(index, channels & info->channel_mask) {
        struct format_channel channel = info->channels[index];
        for (uint32_t done = 0; done < channel.bits; done += 32)
            words[(channel.shift + done) / 32] |= UINT32_MAX >> (32 - MIN(channel.bits, 32)) << channel.shift % 32;
    }
}
