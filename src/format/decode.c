/* Chooses a block's decoder. */
#include "format/codecs.h"

static void decode_eac_channels(const struct format_info *format, const uint8_t *block, uint16_t *texels)
{
    const size_t count = format->block_bytes / sizeof(uint64_t);
    for (size_t i = 0; i < count; i++)
        format_decode_eac(block + i * sizeof(uint64_t), format->numeric == FORMAT_SNORM, texels + i, count);
}

void format_decode_block(const struct format_info *format, const uint8_t *block, void *texels)
{
    switch (format->codec) {

    case FORMAT_CODEC_BC6H: format_decode_bc6h(block, format->numeric == FORMAT_SFLOAT, texels); break;
    case FORMAT_CODEC_BC7: format_decode_bc7(block, texels); break;
    case FORMAT_CODEC_ETC2_RGB: format_decode_etc2_color(block, false, texels); break;
    case FORMAT_CODEC_ETC2_RGBA1: format_decode_etc2_color(block, true, texels); break;
    case FORMAT_CODEC_ETC2_RGBA8: format_decode_etc2_rgba(block, texels); break;
    case FORMAT_CODEC_EAC_R:
    case FORMAT_CODEC_EAC_RG: decode_eac_channels(format, block, texels); break;
    default: assert(format->codec == FORMAT_CODEC_ASTC); format_decode_astc(format, block, texels);
    }
}
