/* format: what each VkFormat is, and what the driver can do with it. The table is generated from vk.xml.
 *
 * Threads: everything here is constant. */
#pragma once
#include "util/base.h"
#include <vulkan/vulkan_core.h>

enum { FORMAT_MAX_PLANES = 3, FORMAT_MAX_TEXEL_BYTES = 32, FORMAT_MAX_TEXEL_WORDS = FORMAT_MAX_TEXEL_BYTES / 4 };

enum format_kind {
    FORMAT_NONE,            /* VK_FORMAT_UNDEFINED, or a format that the driver does not know. */
    FORMAT_PLAIN,           /* One texel a block, each channel a field of bits. Depth or stencil alone is plain too. */
    FORMAT_SHARED_EXPONENT, /* E5B9G9R9 */
    FORMAT_SUBSAMPLED,      /* Two texels a block; `green` is the first one's, and channel 3 the second one's green. */
    FORMAT_PLANAR,          /* YCbCr in two or three planes, or depth and stencil in two. */
    FORMAT_COMPRESSED,
};

enum format_numeric {
    FORMAT_UNORM,
    FORMAT_SNORM,
    FORMAT_USCALED,
    FORMAT_SSCALED,
    FORMAT_UINT,
    FORMAT_SINT,
    FORMAT_UFLOAT,
    FORMAT_SFLOAT,
    FORMAT_SRGB, /* Alpha is UNORM. */
};

enum format_codec {
    FORMAT_CODEC_NONE,
    FORMAT_CODEC_BC1_RGB,
    FORMAT_CODEC_BC1_RGBA,
    FORMAT_CODEC_BC2,
    FORMAT_CODEC_BC3,
    FORMAT_CODEC_BC4,
    FORMAT_CODEC_BC5,
    FORMAT_CODEC_BC6H,
    FORMAT_CODEC_BC7,
    FORMAT_CODEC_ETC2_RGB,
    FORMAT_CODEC_ETC2_RGBA1,
    FORMAT_CODEC_ETC2_RGBA8,
    FORMAT_CODEC_EAC_R,
    FORMAT_CODEC_EAC_RG,
    FORMAT_CODEC_ASTC,
};

struct format_channel {
    uint8_t bits; /* Zero when the format lacks the channel, or is compressed. */
    uint8_t
        shift; /* Of its lowest bit, in the block read as one little-endian number; in a planar format, its plane's. */
    uint8_t plane;
};

struct format_plane {
    VkFormat format;
    uint8_t shift_x, shift_y; /* The plane's extent is the image's, divided by these powers of two. */
};

struct format_info {
    const char *name; /* Without VK_FORMAT_. */
    VkFormat format;
    /* The plain format of a compressed one's decoded texels; for the others, `format` again. */
    VkFormat decoded;
    uint8_t kind;                                   /* enum format_kind */
    uint8_t numeric;                                /* enum format_numeric; with depth and stencil, of the depth. */
    uint8_t codec;                                  /* enum format_codec */
    uint8_t block_bytes, block_width, block_height; /* A planar format has no block: ask its planes. */
    uint8_t aspects;                                /* VkImageAspectFlags: colour, or depth and stencil. */
    uint8_t channel_mask;                           /* VkColorComponentFlags. Depth or stencil alone is red. */
    uint8_t plane_count;                            /* A format of one plane lists itself. */
    bool ycbcr;                                     /* Views of it need a sampler YCbCr conversion. */
    struct format_channel channels[4];              /* Red, green, blue, alpha. */
    struct format_plane planes[FORMAT_MAX_PLANES];
};

/* Never NULL: any number that is not a known format gives the entry of VK_FORMAT_UNDEFINED. */
const struct format_info *format_info(VkFormat format);

/* A format of the driver's own, which is `format` in another decode mode; or `format`, if it has no such mode. */
VkFormat format_decoding_to(VkFormat format, VkFormat decoded);

/* Vulkan's known formats, in ascending order. */
uint32_t format_count(void);
const struct format_info *format_at(uint32_t index);

static inline bool format_is_integer(const struct format_info *info)
{
    return info->numeric == FORMAT_UINT || info->numeric == FORMAT_SINT;
}

static inline bool format_has_depth(const struct format_info *info)
{
    return info->aspects & VK_IMAGE_ASPECT_DEPTH_BIT;
}

static inline bool format_has_stencil(const struct format_info *info)
{
    return info->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
}

static inline uint32_t format_word_count(const struct format_info *info)
{
    return DIV_ROUND_UP(info->block_bytes, 4U);
}

/* The UNORM format with the same bits as a plain sRGB one, and any other format as it is. */
static inline VkFormat format_without_srgb(VkFormat format)
{
    const struct format_info *info = format_info(format);
    bool encoded = info->kind == FORMAT_PLAIN && info->numeric == FORMAT_SRGB;
    return encoded ? format - (VK_FORMAT_R8_SRGB - VK_FORMAT_R8_UNORM) : format; /* Each family is numbered alike. */
}

/* Whether a texel is four bytes, each a UNORM channel, in any order: what the integer fast paths take. */
static inline bool format_is_unorm8x4(const struct format_info *info)
{
    return info->kind == FORMAT_PLAIN && info->numeric == FORMAT_UNORM && info->block_bytes == 4 &&
           info->channels[3].bits == 8;
}

/* The plane that holds one aspect. The colour aspect of a planar format gives plane 0. */
uint32_t format_aspect_plane(const struct format_info *info, VkImageAspectFlags aspect);
/* That plane's format. */
VkFormat format_aspect_format(const struct format_info *info, VkImageAspectFlags aspect);

/* The bits of a plain texel that these channels take. */
void format_channel_bits(const struct format_info *info, VkColorComponentFlags channels,
                         uint32_t words[FORMAT_MAX_TEXEL_WORDS]);

struct format_features {
    VkFormatFeatureFlags2 linear, optimal, buffer;
};

struct format_features format_features(VkFormat format);
/* For an optimal 2D image. */
VkSampleCountFlags format_sample_counts(VkFormat format);
