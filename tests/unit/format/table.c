/* The generated table against what the formats' names say, and the features against Vulkan's required ones. */
#include "format/format.h"
#include "harness/test.h"

static void expect_channel(VkFormat format, uint32_t index, uint32_t bits, uint32_t shift)
{
    test_context("%s, channel %u", format_info(format)->name, index);
    EXPECT_EQ(format_info(format)->channels[index].bits, bits);
    EXPECT_EQ(format_info(format)->channels[index].shift, shift);
}

TEST(every_format_is_found_by_its_number)
{
    for (uint32_t i = 0; i < format_count(); i++)
        EXPECT(format_info(format_at(i)->format) == format_at(i));
    EXPECT_EQ(format_info(VK_FORMAT_PVRTC1_2BPP_UNORM_BLOCK_IMG)->kind, FORMAT_NONE);
    EXPECT_EQ(format_info(VK_FORMAT_MAX_ENUM)->kind, FORMAT_NONE);
    EXPECT_EQ(format_features(VK_FORMAT_ASTC_4x4_SFLOAT_BLOCK).optimal, 0);
}

TEST(channels_are_where_the_names_put_them)
{
    expect_channel(VK_FORMAT_B8G8R8A8_UNORM, 0, 8, 16);
    expect_channel(VK_FORMAT_A8B8G8R8_UNORM_PACK32, 0, 8, 0);
    expect_channel(VK_FORMAT_R5G6B5_UNORM_PACK16, 0, 5, 11);
    expect_channel(VK_FORMAT_A2R10G10B10_UINT_PACK32, 3, 2, 30);
    expect_channel(VK_FORMAT_B10G11R11_UFLOAT_PACK32, 2, 10, 22);
    expect_channel(VK_FORMAT_R10X6G10X6_UNORM_2PACK16, 1, 10, 22);
    expect_channel(VK_FORMAT_R12X4_UNORM_PACK16, 0, 12, 4);
    expect_channel(VK_FORMAT_X8_D24_UNORM_PACK32, 0, 24, 0);
    expect_channel(VK_FORMAT_B8G8R8G8_422_UNORM, 3, 8, 24);
    expect_channel(VK_FORMAT_A8_UNORM, 3, 8, 0);
}

TEST(no_two_channels_overlap)
{
    for (uint32_t i = 0; i < format_count(); i++) {
        const struct format_info *info = format_at(i);
        if (info->kind != FORMAT_PLAIN)
            continue;
        test_context("%s", info->name);
        uint32_t words[FORMAT_MAX_TEXEL_WORDS], declared_bits = 0, found_bits = 0;
        format_channel_bits(info, 0xf, words);
        for (uint32_t channel = 0; channel < 4; channel++)
            declared_bits += info->channels[channel].bits;
        for (uint32_t word = 0; word < format_word_count(info); word++)
            found_bits += (uint32_t)__builtin_popcount(words[word]);
        EXPECT_EQ(found_bits, declared_bits);
    }
}

TEST(depth_and_stencil_are_separate_planes)
{
    const struct format_info *info = format_info(VK_FORMAT_D24_UNORM_S8_UINT);
    EXPECT_EQ(format_aspect_format(info, VK_IMAGE_ASPECT_DEPTH_BIT), VK_FORMAT_X8_D24_UNORM_PACK32);
    EXPECT_EQ(format_aspect_format(info, VK_IMAGE_ASPECT_STENCIL_BIT), VK_FORMAT_S8_UINT);
    EXPECT_EQ(format_aspect_plane(format_info(VK_FORMAT_S8_UINT), VK_IMAGE_ASPECT_STENCIL_BIT), 0);
}

TEST(features_imply_those_that_they_need)
{
    static const VkFormatFeatureFlags2 implications[][2] = {
        {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT, VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT},
        {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT, VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT},
        {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
        {VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
        {VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT},
    };
    for (uint32_t i = 0; i < format_count(); i++) {
        test_context("%s", format_at(i)->name);
        VkFormatFeatureFlags2 features = format_features(format_at(i)->format).optimal;
        for (uint32_t k = 0; k < ARRAY_COUNT(implications); k++)
            EXPECT(!(features & implications[k][0]) || (features & implications[k][1]));
        if (format_at(i)->kind == FORMAT_COMPRESSED)
            EXPECT(features & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT);
    }
}
