/* Descriptors of images, texel buffers and samplers. (A buffer's is a struct abi_range.)
 *
 * Each starts with a key: the state that changes the code which reads it. Code is built for a key, and takes all else
 * from the descriptor when it runs. Zero bytes are a null descriptor, and every bit pattern is a safe key.
 *
 * A descriptor points at texels and nothing else, so a view or sampler fills one when it is created, and a descriptor
 * write is a copy. Descriptors are aligned to 8 bytes. */
#pragma once
#include "abi/abi.h"
#include <vulkan/vulkan_core.h>

enum {
    ABI_MAX_LEVELS = 15,
    ABI_MAX_PLANES = 3,
    ABI_MAX_ANISOTROPY = 16,
    ABI_MAX_LOD_BIAS = 16,
    ABI_HUGE_UNIT_BYTES = 16,
};

enum abi_swizzle { ABI_SWIZZLE_R, ABI_SWIZZLE_G, ABI_SWIZZLE_B, ABI_SWIZZLE_A, ABI_SWIZZLE_ZERO, ABI_SWIZZLE_ONE };
enum { ABI_SWIZZLE_BITS = 3 };

enum abi_image_kind {
    ABI_IMAGE_NULL,
    ABI_IMAGE_LAYERS, /* Every level has the same number of slices. */
    ABI_IMAGE_VOLUME, /* Each level has half the slices of the one before. */
    ABI_IMAGE_BUFFER,
};

struct abi_image_key {
    uint32_t format;       /* VkFormat: of the view's one aspect, or of all planes with `ycbcr`. */
    uint32_t swizzle : 12; /* An enum abi_swizzle for each component, red lowest. */
    uint32_t kind : 2;     /* enum abi_image_kind */
    uint32_t tiled : 1;
    uint32_t mipmapped : 1;
    uint32_t huge : 1; /* The view spans 2 GiB or more, so addresses are worked out in 64 bits. */
    uint32_t ycbcr : 1;
    uint32_t ycbcr_model : 3; /* VkSamplerYcbcrModelConversion */
    uint32_t ycbcr_narrow : 1;
    uint32_t chroma_midpoint : 2; /* A bit for x and one for y. */
    uint32_t chroma_linear : 1;
    uint32_t unused : 7;
};

/* A texel buffer's descriptor, and the start of an image's. */
struct abi_texel_buffer_descriptor {
    struct abi_image_key key;
    uint64_t address;
    uint32_t width; /* In texels, like the other extents. */
    uint32_t unused;
};

struct abi_image_descriptor {
    struct abi_texel_buffer_descriptor head;
    uint32_t height, slices; /* Of the view's first level. A slice is a layer, a cube's face, or one step of depth. */
    uint32_t levels, samples;
    uint32_t sample_stride;
    uint32_t unused;
    uint64_t chroma_addresses[ABI_MAX_PLANES - 1];
    /* By level, or by plane for an image of several. An entry for each lane makes a look-up one shuffle. In a huge
     * view, level offsets and the strides of slices and samples count ABI_HUGE_UNIT_BYTES; all else counts bytes. */
    uint32_t level_offsets[ABI_LANES], row_strides[ABI_LANES], slice_strides[ABI_LANES];
};

struct abi_sampler_key {
    uint32_t mag_linear : 1;
    uint32_t min_linear : 1;
    uint32_t mip_linear : 1;
    uint32_t first_level_only : 1; /* The range of levels of detail reaches no other. */
    uint32_t address_modes : 9;    /* A VkSamplerAddressMode of 3 bits for each axis, u lowest. */
    uint32_t compare_op : 3;       /* VkCompareOp */
    uint32_t reduction : 2;        /* VkSamplerReductionMode */
    uint32_t anisotropic : 1;
    uint32_t unnormalized : 1;
    uint32_t non_seamless : 1;
    uint32_t unused : 11;
};

struct abi_sampler_descriptor {
    struct abi_sampler_key key;
    float lod_bias, min_lod, max_lod, max_anisotropy;
    uint32_t unused;
    uint32_t border[4]; /* Floats or integers, before the view's swizzle. */
};

struct abi_combined_descriptor {
    struct abi_image_descriptor image;
    struct abi_sampler_descriptor sampler;
};

struct abi_ycbcr_conversion {
    VkSamplerYcbcrModelConversion model;
    VkSamplerYcbcrRange range;
    VkComponentMapping components;
    VkChromaLocation x_chroma_offset, y_chroma_offset;
    VkFilter chroma_filter;
};

struct format_layout;

struct abi_image_view {
    /* The planes that the view reads, and where each is bound: one, or with `ycbcr` all that the format has. */
    const struct format_layout *layouts[ABI_MAX_PLANES];
    void *memory[ABI_MAX_PLANES];
    VkFormat format; /* For one aspect of a depth and stencil image, the format of that aspect's plane. */
    VkImageViewType type;
    VkComponentMapping components;
    /* Never VK_REMAINING_*. In a 2D view of a 3D image, the layers are slices of depth. */
    uint32_t first_level, level_count, first_layer, layer_count;
    const struct abi_ycbcr_conversion *ycbcr; /* Or NULL. */
};

/* What extends a VkSamplerCreateInfo. */
struct abi_sampler_extras {
    VkSamplerReductionMode reduction;
    VkClearColorValue custom_border;
};

/* The same descriptor serves sampled images, storage images and input attachments. */
void abi_describe_image(struct abi_image_descriptor *descriptor, const struct abi_image_view *view);
void abi_describe_texel_buffer(struct abi_texel_buffer_descriptor *descriptor, VkFormat format, void *memory,
                               uint64_t size_bytes);
void abi_describe_sampler(struct abi_sampler_descriptor *descriptor, const VkSamplerCreateInfo *info,
                          const struct abi_sampler_extras *extras);
