/* Descriptors of images, texel buffers and samplers. (A buffer's is a struct abi_range.)
 *
 * Each has a key: the state that changes the code which reads it. Code is built for a key, and takes all else from the
 * descriptor when it runs. Zero bytes are a null descriptor, and every bit pattern is a safe key.
 *
 * A descriptor points at an image's texels and its table of levels, and never at a view or a sampler. So those fill one
 * when they are created, and a descriptor write is a copy. Descriptors are aligned to 8 bytes. */
#pragma once
#include "abi/abi.h"
#include "format/layout.h"

enum {
    ABI_MAX_ANISOTROPY = 16,
    ABI_MAX_LOD_BIAS = 16,
    ABI_HUGE_UNIT_BYTES = 16,
    ABI_LOD_FRACTION_BITS = 8,
};

enum abi_swizzle { ABI_SWIZZLE_R, ABI_SWIZZLE_G, ABI_SWIZZLE_B, ABI_SWIZZLE_A, ABI_SWIZZLE_ZERO, ABI_SWIZZLE_ONE };
enum { ABI_SWIZZLE_BITS = 3 };

enum abi_image_kind {
    ABI_IMAGE_NULL,
    ABI_IMAGE_LAYERS, /* Every level has the same number of sheets. */
    ABI_IMAGE_VOLUME, /* Each level has half the sheets of the one before. */
    ABI_IMAGE_BUFFER,
};

UTIL_BYTES_BEGIN
struct abi_image_key {
    uint32_t format;       /* VkFormat: of the view's one aspect, or of all planes with `ycbcr`. */
    uint32_t swizzle : 12; /* An enum abi_swizzle for each component, red lowest. */
    uint32_t kind : 2;     /* enum abi_image_kind */
    uint32_t tiling : 2;   /* enum format_tiling */
    uint32_t mipmapped : 1;
    uint32_t huge : 1; /* The view spans 2 GiB or more, so addresses are worked out in 64 bits. */
    uint32_t ycbcr : 1;
    uint32_t ycbcr_model : 3; /* VkSamplerYcbcrModelConversion */
    uint32_t ycbcr_narrow : 1;
    uint32_t chroma_midpoint : 2; /* A bit for x and one for y. */
    uint32_t chroma_linear : 1;
    uint32_t samples_log2 : 3;
    uint32_t has_min_lod : 1;
    uint32_t in_sparse_buffer : 1;
    uint32_t wraps : 1; /* As format/layout.h says. */
};
UTIL_BYTES_END

/* A texel buffer's descriptor, and the start of an image's. Where one slot may hold any type, neither mistake does
 * harm: read as a struct abi_range, this is some of its own texels; and the zeros after a range are the null key. */
struct abi_texel_buffer_descriptor {
    uint64_t address;       /* Of the first level's first sheet. */
    uint32_t width, height; /* In texels, of the first level. */
    struct abi_image_key key;
};

/* The levels of one plane of an image. An entry for each lane makes a look-up one shuffle. In a huge view, here and in
 * the descriptor, offsets and the strides of sheets and samples count ABI_HUGE_UNIT_BYTES; all else counts bytes. */
struct abi_level_table {
    uint32_t offsets[ABI_LANES], row_strides[ABI_LANES], sheet_strides[ABI_LANES];
};

struct abi_image_descriptor {
    struct abi_texel_buffer_descriptor head;
    uint32_t sheets, levels;
    uint32_t row_stride, sheet_stride; /* Of the first level. */
    /* The image's table for the view's first plane, moved on so that entry 0 is the view's first level. The tables of
     * later planes follow. Only views of several levels or planes read it. */
    uint64_t table_address;
    union {
        struct {
            uint64_t chain_address; /* Of the image's level 0 in the view's first layer: the table counts from here. */
            uint32_t sample_stride;
            uint32_t min_lod; /* From the view's first level, with ABI_LOD_FRACTION_BITS. */
        };
        uint64_t chroma_addresses[FORMAT_MAX_PLANES - 1];
    };
};

UTIL_BYTES_BEGIN
struct abi_sampler_key {
    uint32_t mag_linear : 1;
    uint32_t min_linear : 1;
    uint32_t mip_linear : 1;
    uint32_t first_level_only : 1; /* The sampler's levels of detail reach no other. */
    uint32_t address_modes : 9;    /* A VkSamplerAddressMode of 3 bits for each axis, u lowest. */
    uint32_t compare_op : 3;       /* VkCompareOp */
    uint32_t reduction : 2;        /* VkSamplerReductionMode */
    uint32_t anisotropic : 1;
    uint32_t unnormalized : 1;
    uint32_t non_seamless : 1;
    uint32_t unused : 11;
};
UTIL_BYTES_END

struct abi_sampler_descriptor {
    struct abi_sampler_key key;
    float lod_bias, max_anisotropy;
    int16_t lod_range[2]; /* The lowest and the highest, with ABI_LOD_FRACTION_BITS. */
    uint32_t border[4];   /* Floats or integers, before the view's swizzle. */
};

static_assert(sizeof(struct abi_image_descriptor) == 64 && sizeof(struct abi_sampler_descriptor) == 32,
              "Descriptor heaps allow no more");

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

struct abi_image_view {
    const struct format_image *image;
    const struct abi_level_table *tables; /* The image's, from abi_tabulate_levels(). */
    uint32_t plane;                       /* The one that the view reads, or the first of them. */
    VkFormat format; /* For one aspect of a depth and stencil image, the format of that aspect's plane. */
    VkImageViewType type;
    VkComponentMapping components;
    /* Within the image. The sheets are those of the first level; several levels of a volume take them all. */
    uint32_t first_level, level_count, first_sheet, sheet_count;
    float min_lod;                            /* From the image's level 0. */
    const struct abi_ycbcr_conversion *ycbcr; /* Or NULL. */
};

/* What extends a VkSamplerCreateInfo. */
struct abi_sampler_extras {
    VkSamplerReductionMode reduction;
    VkClearColorValue custom_border;
};

/* Fills a table for each plane. They last as long as the image's descriptors are used. */
void abi_tabulate_levels(struct abi_level_table tables[FORMAT_MAX_PLANES], const struct format_image *image);

/* The same descriptor serves sampled images, storage images and input attachments. */
void abi_describe_image(struct abi_image_descriptor *descriptor, const struct abi_image_view *view);
void abi_describe_texel_buffer(struct abi_texel_buffer_descriptor *descriptor, VkFormat format, void *memory,
                               uint64_t size_bytes);
void abi_describe_sampler(struct abi_sampler_descriptor *descriptor, const VkSamplerCreateInfo *info,
                          const struct abi_sampler_extras *extras);
