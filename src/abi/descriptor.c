/* Fills descriptors. Keys are made canonical here, so that state which changes no code makes no new variant. */
#include "abi/descriptor.h"
#include "format/layout.h"

static_assert((int)ABI_MAX_LEVELS == (int)FORMAT_MAX_LEVELS && (int)ABI_MAX_PLANES == (int)FORMAT_MAX_PLANES,
              "A descriptor has room for any image");
static_assert(FORMAT_ALIGNMENT_BYTES % ABI_HUGE_UNIT_BYTES == 0, "Surfaces start at whole units");

static uint32_t swizzle_of(VkComponentSwizzle swizzle, enum abi_swizzle identity)
{
    switch (swizzle) {
    case VK_COMPONENT_SWIZZLE_ZERO: return ABI_SWIZZLE_ZERO;
    case VK_COMPONENT_SWIZZLE_ONE: return ABI_SWIZZLE_ONE;
    case VK_COMPONENT_SWIZZLE_R: return ABI_SWIZZLE_R;
    case VK_COMPONENT_SWIZZLE_G: return ABI_SWIZZLE_G;
    case VK_COMPONENT_SWIZZLE_B: return ABI_SWIZZLE_B;
    case VK_COMPONENT_SWIZZLE_A: return ABI_SWIZZLE_A;
    default: return identity;
    }
}

static uint32_t pack_swizzle(VkComponentMapping components)
{
    const VkComponentSwizzle swizzles[] = {components.r, components.g, components.b, components.a};
    uint32_t packed = 0;
    for (uint32_t i = 0; i < ARRAY_COUNT(swizzles); i++)
        packed |= swizzle_of(swizzles[i], i) << i * ABI_SWIZZLE_BITS;
    return packed;
}

static void describe_conversion(struct abi_image_key *key, const struct abi_ycbcr_conversion *conversion)
{
    key->swizzle = pack_swizzle(conversion->components);
    key->ycbcr = true;
    key->ycbcr_model = conversion->model;
    key->ycbcr_narrow = conversion->range == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
    key->chroma_midpoint = (conversion->x_chroma_offset == VK_CHROMA_LOCATION_MIDPOINT) |
                           (conversion->y_chroma_offset == VK_CHROMA_LOCATION_MIDPOINT) << 1;
    key->chroma_linear = conversion->chroma_filter == VK_FILTER_LINEAR;
}

static uint64_t first_slice_offset(const struct format_level *level, const struct abi_image_view *view)
{
    return level->offset_bytes + view->first_layer * level->slice_stride_bytes;
}

static void describe_extent(struct abi_image_descriptor *descriptor, const struct abi_image_view *view)
{
    const struct format_layout *layout = view->layouts[0];
    const struct format_level *level = &layout->levels[view->first_level];
    const struct format_info *format = format_info(view->format);
    /* In a plain view of a compressed or subsampled image, each block is a texel. */
    bool views_blocks = format->kind == FORMAT_PLAIN || format->kind == FORMAT_SHARED_EXPONENT;
    bool volume = descriptor->head.key.kind == ABI_IMAGE_VOLUME;
    descriptor->head.width = views_blocks ? level->width_blocks : level->width;
    descriptor->height = views_blocks ? level->height_blocks : level->height;
    descriptor->slices = volume ? level->slices : view->layer_count;
    descriptor->levels = view->level_count;
    descriptor->samples = layout->samples;
}

void abi_describe_image(struct abi_image_descriptor *descriptor, const struct abi_image_view *view)
{
    const struct format_layout *layout = view->layouts[0];
    const struct format_level *levels = &layout->levels[view->first_level];
    memset(descriptor, 0, sizeof(*descriptor));
    if (!view->memory[0])
        return;

    struct abi_image_key *key = &descriptor->head.key;
    key->format = view->format;
    key->swizzle = pack_swizzle(view->components);
    key->kind = view->type == VK_IMAGE_VIEW_TYPE_3D ? ABI_IMAGE_VOLUME : ABI_IMAGE_LAYERS;
    key->tiled = layout->tiled;
    key->mipmapped = view->level_count > 1;
    if (view->ycbcr)
        describe_conversion(key, view->ycbcr);
    describe_extent(descriptor, view);

    uint64_t start_bytes = first_slice_offset(&levels[0], view);
    uint64_t span_bytes =
        key->mipmapped ? layout->size_bytes - start_bytes : descriptor->slices * levels[0].slice_stride_bytes;
    key->huge = span_bytes >= ABI_MAX_BUFFER_RANGE;
    uint32_t unit_bytes = key->huge ? ABI_HUGE_UNIT_BYTES : 1;
    descriptor->head.address = (uintptr_t)view->memory[0] + start_bytes;
    descriptor->sample_stride = (uint32_t)(levels[0].sample_stride_bytes / unit_bytes);
    for (uint32_t i = 0; i < view->level_count; i++) {
        descriptor->level_offsets[i] = (uint32_t)((first_slice_offset(&levels[i], view) - start_bytes) / unit_bytes);
        descriptor->row_strides[i] = levels[i].row_stride_bytes;
        descriptor->slice_strides[i] = (uint32_t)(levels[i].slice_stride_bytes / unit_bytes);
    }

    for (uint32_t plane = 1; plane < format_info(view->format)->plane_count; plane++) {
        if (!view->layouts[plane] || !view->memory[plane]) {
            /* No shader can sample several planes without a conversion. */
            memset(descriptor, 0, sizeof(*descriptor));
            return;
        }
        const struct format_level *level = &view->layouts[plane]->levels[0];
        descriptor->chroma_addresses[plane - 1] = (uintptr_t)view->memory[plane] + first_slice_offset(level, view);
        descriptor->row_strides[plane] = level->row_stride_bytes;
        descriptor->slice_strides[plane] = (uint32_t)(level->slice_stride_bytes / unit_bytes);
    }
}

void abi_describe_texel_buffer(struct abi_texel_buffer_descriptor *descriptor, VkFormat format, void *memory,
                               uint64_t size_bytes)
{
    uint32_t texel_bytes = format_info(format)->block_bytes;
    memset(descriptor, 0, sizeof(*descriptor));
    if (!memory || !texel_bytes)
        return;
    descriptor->key.format = format;
    descriptor->key.swizzle = pack_swizzle((VkComponentMapping){0});
    descriptor->key.kind = ABI_IMAGE_BUFFER;
    descriptor->address = (uintptr_t)memory;
    descriptor->width = (uint32_t)(MIN(size_bytes, ABI_MAX_BUFFER_RANGE) / texel_bytes);
}

static VkClearColorValue border_color(VkBorderColor color, const struct abi_sampler_extras *extras)
{
    switch (color) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return (VkClearColorValue){.float32 = {0, 0, 0, 1}};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return (VkClearColorValue){.uint32 = {0, 0, 0, 1}};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return (VkClearColorValue){.float32 = {1, 1, 1, 1}};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return (VkClearColorValue){.uint32 = {1, 1, 1, 1}};
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT: return extras->custom_border;
    default: return (VkClearColorValue){0};
    }
}

void abi_describe_sampler(struct abi_sampler_descriptor *descriptor, const VkSamplerCreateInfo *info,
                          const struct abi_sampler_extras *extras)
{
    memset(descriptor, 0, sizeof(*descriptor));
    struct abi_sampler_key *key = &descriptor->key;
    bool mip_linear = info->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR;
    key->mag_linear = info->magFilter == VK_FILTER_LINEAR;
    key->min_linear = (info->maxLod > 0 ? info->minFilter : info->magFilter) == VK_FILTER_LINEAR;
    key->first_level_only = info->maxLod <= (mip_linear ? 0.0F : 0.5F);
    key->mip_linear = mip_linear && !key->first_level_only;
    key->address_modes = info->addressModeU | info->addressModeV << 3 | info->addressModeW << 6;
    key->compare_op = info->compareEnable ? info->compareOp : VK_COMPARE_OP_NEVER;
    key->reduction = extras->reduction;
    key->anisotropic = info->anisotropyEnable && info->maxAnisotropy > 1;
    key->unnormalized = info->unnormalizedCoordinates != VK_FALSE;
    key->non_seamless = (info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0;

    descriptor->lod_bias = CLAMP(info->mipLodBias, -(float)ABI_MAX_LOD_BIAS, (float)ABI_MAX_LOD_BIAS);
    /* The bounds keep a level of detail within the fixed-point numbers that hold it. */
    descriptor->min_lod = CLAMP(info->minLod, -VK_LOD_CLAMP_NONE, VK_LOD_CLAMP_NONE);
    descriptor->max_lod = CLAMP(info->maxLod, -VK_LOD_CLAMP_NONE, VK_LOD_CLAMP_NONE);
    descriptor->max_anisotropy = key->anisotropic ? info->maxAnisotropy : 1;
    VkClearColorValue border = border_color(info->borderColor, extras);
    memcpy(descriptor->border, &border, sizeof(descriptor->border));
}
