/* What each format may be used for. Every stage builds its code from the format table, so a feature follows from the
 * kind of format, and linear images can do all that tiled ones can, except hold depth or stencil. */
#include "format/format.h"

#define FEATURE(name) VK_FORMAT_FEATURE_2_##name##_BIT
#define COPIES                                                                                                         \
    (FEATURE(TRANSFER_SRC) | FEATURE(TRANSFER_DST) | FEATURE(HOST_IMAGE_TRANSFER) |                                    \
     VK_FORMAT_FEATURE_2_COPY_IMAGE_INDIRECT_DST_BIT_KHR)
#define ON_ANY_QUEUE(aspect)                                                                                           \
    (VK_FORMAT_FEATURE_2_##aspect##_COPY_ON_COMPUTE_QUEUE_BIT_KHR |                                                    \
     VK_FORMAT_FEATURE_2_##aspect##_COPY_ON_TRANSFER_QUEUE_BIT_KHR)
#define BLITS (FEATURE(BLIT_SRC) | FEATURE(BLIT_DST))
#define FILTERED (FEATURE(SAMPLED_IMAGE) | FEATURE(SAMPLED_IMAGE_FILTER_LINEAR))
#define WITHOUT_FORMAT (FEATURE(STORAGE_READ_WITHOUT_FORMAT) | FEATURE(STORAGE_WRITE_WITHOUT_FORMAT))

static bool is_scaled(const struct format_info *info)
{
    return info->numeric == FORMAT_USCALED || info->numeric == FORMAT_SSCALED;
}

static bool has_wide_channels(const struct format_info *info)
{
    return info->channels[0].bits == 64;
}

/* Formats that pack several channels into 16 bits or fewer have no image format in any shading language. */
static bool is_storable(const struct format_info *info)
{
    bool small_packed = info->channels[0].bits && info->channels[0].bits < 8;
    return info->kind == FORMAT_PLAIN && util_is_power_of_two(info->block_bytes) && info->numeric != FORMAT_SRGB &&
           !small_packed;
}

static bool has_atomics(const struct format_info *info)
{
    return info->channels[0].bits == 8 * info->block_bytes &&
           (info->block_bytes == 4 || (info->block_bytes == 8 && format_is_integer(info)));
}

static VkFormatFeatureFlags2 depth_stencil_features(const struct format_info *info)
{
    VkFormatFeatureFlags2 features = COPIES | BLITS | FEATURE(SAMPLED_IMAGE) | FEATURE(DEPTH_STENCIL_ATTACHMENT);
    if (format_has_depth(info))
        features |= FILTERED | FEATURE(SAMPLED_IMAGE_FILTER_MINMAX) | FEATURE(SAMPLED_IMAGE_DEPTH_COMPARISON) |
                    ON_ANY_QUEUE(DEPTH);
    if (info->aspects & VK_IMAGE_ASPECT_STENCIL_BIT)
        features |= ON_ANY_QUEUE(STENCIL);
    return features;
}

static VkFormatFeatureFlags2 ycbcr_features(const struct format_info *info)
{
    return COPIES | FILTERED | FEATURE(MIDPOINT_CHROMA_SAMPLES) | FEATURE(COSITED_CHROMA_SAMPLES) |
           FEATURE(SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER) |
           FEATURE(SAMPLED_IMAGE_YCBCR_CONVERSION_SEPARATE_RECONSTRUCTION_FILTER) |
           (info->plane_count > 1 ? FEATURE(DISJOINT) : 0);
}

static VkFormatFeatureFlags2 color_features(const struct format_info *info)
{
    if (info->ycbcr)
        return ycbcr_features(info);
    if (info->kind != FORMAT_PLAIN)
        return COPIES | FILTERED | FEATURE(BLIT_SRC);
    /* Applications take a GPU's path, and widen these, when texels of three bytes or three halves are refused. */
    if (!util_is_power_of_two(info->block_bytes) && info->channels[0].bits != 32)
        return 0;
    if (has_wide_channels(info))
        return has_atomics(info) ? COPIES | FEATURE(STORAGE_IMAGE) | FEATURE(STORAGE_IMAGE_ATOMIC) | WITHOUT_FORMAT
               : format_is_integer(info) ? COPIES
                                         : 0;
    if (is_scaled(info))
        return 0;

    VkFormatFeatureFlags2 features = COPIES | BLITS | FEATURE(SAMPLED_IMAGE) | FEATURE(COLOR_ATTACHMENT);
    if (!format_is_integer(info))
        features |= FILTERED | FEATURE(SAMPLED_IMAGE_FILTER_MINMAX) | FEATURE(COLOR_ATTACHMENT_BLEND);
    if (info->format == VK_FORMAT_R8_UINT)
        features |= VK_FORMAT_FEATURE_2_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR;
    if (is_storable(info))
        features |= FEATURE(STORAGE_IMAGE) | WITHOUT_FORMAT | (has_atomics(info) ? FEATURE(STORAGE_IMAGE_ATOMIC) : 0);
    return features;
}

static VkFormatFeatureFlags2 buffer_features(const struct format_info *info)
{
    if (has_wide_channels(info) && has_atomics(info))
        return FEATURE(UNIFORM_TEXEL_BUFFER) | FEATURE(STORAGE_TEXEL_BUFFER) | FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC) |
               WITHOUT_FORMAT;
    if (info->ycbcr || info->kind == FORMAT_COMPRESSED || has_wide_channels(info))
        return 0;
    if (is_scaled(info))
        return FEATURE(VERTEX_BUFFER);

    VkFormatFeatureFlags2 features = FEATURE(UNIFORM_TEXEL_BUFFER);
    /* Programs disagree on whether an sRGB attribute is decoded, and so does the CTS with itself. */
    if (info->numeric != FORMAT_SRGB)
        features |= FEATURE(VERTEX_BUFFER);
    if (info->kind == FORMAT_PLAIN && info->channel_mask & 2 &&
        (info->numeric == FORMAT_SFLOAT || info->numeric == FORMAT_UNORM || info->numeric == FORMAT_SNORM))
        features |= VK_FORMAT_FEATURE_2_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
    if (is_storable(info))
        features |= FEATURE(STORAGE_TEXEL_BUFFER) | WITHOUT_FORMAT;
    if (has_atomics(info))
        features |= FEATURE(STORAGE_TEXEL_BUFFER_ATOMIC);
    return features;
}

struct format_features format_features(VkFormat format)
{
    const struct format_info *info = format_info(format);
    if (info->kind == FORMAT_NONE)
        return (struct format_features){0};
    if (info->aspects != VK_IMAGE_ASPECT_COLOR_BIT)
        return (struct format_features){.optimal = depth_stencil_features(info)};

    VkFormatFeatureFlags2 image = color_features(info);
    return (struct format_features){.linear = image, .optimal = image, .buffer = buffer_features(info)};
}

VkSampleCountFlags format_sample_counts(VkFormat format)
{
    if (format_features(format).optimal & (FEATURE(COLOR_ATTACHMENT) | FEATURE(DEPTH_STENCIL_ATTACHMENT)))
        return VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_2_BIT | VK_SAMPLE_COUNT_4_BIT | VK_SAMPLE_COUNT_8_BIT;
    return VK_SAMPLE_COUNT_1_BIT;
}
