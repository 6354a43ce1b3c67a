/* Decoders of compressed blocks, after the Khronos Data Format Specification. Every bit pattern is a safe block.
 *
 * Each writes the block's texels, row by row, in the format's `decoded` format. */
#pragma once
#include "format/format.h"

enum { FORMAT_MAX_BLOCK_TEXELS = 12 * 12, FORMAT_MAX_DECODED_BYTES = 8 * FORMAT_MAX_BLOCK_TEXELS };

/* Not for BC1 to BC5, which shaders decode themselves. `texels` is aligned to 8 bytes. */
void format_decode_block(const struct format_info *format, const uint8_t *block, void *texels);
