/* Chooses a block's decoder. */
#include "format/codecs.h"

static void decode_channels(const struct format_info *format, format_channel_decoder *decode, const uint8_t *block,
                            uint16_t *texels)
{
    const size_t count = format->block_bytes / sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        decode(block + i * sizeof(uint64_t), format->numeric == FORMAT_SNORM, texels + i, count);
}

void format_decode_block(const struct format_info *format, const uint8_t *block, void *texels)
{
    switch (format->codec) {
    case FORMAT_CODEC_BC1_RGB: format_decode_s3tc_color(block, FORMAT_S3TC_OPAQUE_BLACK, texels); break;
    case FORMAT_CODEC_BC1_RGBA: format_decode_s3tc_color(block, FORMAT_S3TC_CLEAR_BLACK, texels); break;
    case FORMAT_CODEC_BC2: format_decode_bc2(block, texels); break;
    case FORMAT_CODEC_BC3: format_decode_bc3(block, texels); break;
    case FORMAT_CODEC_BC4:
    case FORMAT_CODEC_BC5: decode_channels(format, format_decode_rgtc, block, texels); break;
    case FORMAT_CODEC_BC6H: format_decode_bc6h(block, format->numeric == FORMAT_SFLOAT, texels); break;
    case FORMAT_CODEC_BC7: format_decode_bc7(block, texels); break;
    case FORMAT_CODEC_ETC2_RGB: format_decode_etc2_color(block, false, texels); break;
    case FORMAT_CODEC_ETC2_RGBA1: format_decode_etc2_color(block, true, texels); break;
    case FORMAT_CODEC_ETC2_RGBA8: format_decode_etc2_rgba(block, texels); break;
    case FORMAT_CODEC_EAC_R:
    case FORMAT_CODEC_EAC_RG: decode_channels(format, format_decode_eac, block, texels); break;
    default: assert(format->codec == FORMAT_CODEC_ASTC); format_decode_astc(format, block, texels);
    }
}
