/* Simple encoders for compressed formats. Each block gets two of its own colours, and 4x4 weights between them. */
#pragma once

#include "gpu.h"

/* Zero for a format that has no encoder here. */
typedef struct {
    uint32_t side, bytes;
} BlockShape;

BlockShape block_shape(VkFormat format);
/* Encodes one level of RGBA8 texels as opaque blocks, and returns their end. `blocks` must hold zeros. */
uint8_t *blocks_encode(VkFormat format, const uint32_t *texels, uint32_t width, uint32_t height, uint8_t *blocks);
