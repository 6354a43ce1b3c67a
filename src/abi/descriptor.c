/* Fills descriptors. Keys are made canonical here, so that state which changes no code makes no new variant. */
#include "abi/descriptor.h"

static_assert((int)FORMAT_MAX_LEVELS <= (int)ABI_LANES, "A table has room for any image");
static_assert(FORMAT_ALIGNMENT_BYTES % ABI_HUGE_UNIT_BYTES == 0, "Samples start at whole units");
UTIL_ASSERT_FITS(ABI_SWIZZLE_ONE, ABI_SWIZZLE_BITS);
UTIL_ASSERT_FITS(ABI_IMAGE_BUFFER, 2);
UTIL_ASSERT_FITS(FORMAT_TILING_COUNT - 1, 2);
UTIL_ASSERT_FITS(VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020, 3);
UTIL_ASSERT_FITS(VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE, 3);
UTIL_ASSERT_FITS(VK_COMPARE_OP_ALWAYS, 3);
UTIL_ASSERT_FITS(VK_SAMPLER_REDUCTION_MODE_MAX, 2);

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

static bool tables_are_huge(const struct format_image *image)
{
    return image->planes[0].size_bytes >= ABI_MAX_BUFFER_RANGE;
}

static uint32_t in_units(uint64_t size_bytes, bool huge)
{
    return (uint32_t)(huge ? size_bytes / ABI_HUGE_UNIT_BYTES : size_bytes);
}

void abi_tabulate_levels(struct abi_level_table tables[FORMAT_MAX_PLANES], const struct format_image *image)
{
    memset(tables, 0, FORMAT_MAX_PLANES * sizeof(*tables));
    for (uint32_t plane = 0; plane < image->plane_count; plane++) {
        for (uint32_t i = 0; i < image->planes[plane].level_count; i++) {
            const struct format_level *level = &image->planes[plane].levels[i];
            tables[plane].offsets[i] = in_units(level->offset_bytes, tables_are_huge(image));
            tables[plane].row_strides[i] = level->row_stride_bytes;
            tables[plane].sheet_strides[i] = in_units(level->sheet_stride_bytes, tables_are_huge(image));
        }
    }
}

static void describe_extent(struct abi_image_descriptor *descriptor, const struct abi_image_view *view,
                            const struct format_level *level)
{
    const struct format_info *format = format_info(view->format);
    /* In a plain view of a compressed or subsampled image, each block is a texel. */
    bool views_blocks = format->kind == FORMAT_PLAIN || format->kind == FORMAT_SHARED_EXPONENT;
    descriptor->head.width = views_blocks ? level->width_blocks : level->width;
    descriptor->head.height = views_blocks ? level->height_blocks : level->height;
    descriptor->sheets = view->sheet_count;
    descriptor->levels = view->level_count;
}

/* Returns false if a plane has no memory. */
static bool describe_chroma(struct abi_image_descriptor *descriptor, const struct abi_image_view *view)
{
    for (uint32_t plane = 1; plane < format_info(view->format)->plane_count; plane++) {
        if (view->plane || !view->image->memory[plane])
            return false;
        descriptor->chroma_addresses[plane - 1] =
            (uintptr_t)format_surface(view->image, plane, 0, view->first_sheet).memory;
    }
    return true;
}

void abi_describe_image(struct abi_image_descriptor *descriptor, const struct abi_image_view *view)
{
    const struct format_surface first = format_surface(view->image, view->plane, view->first_level, view->first_sheet);
    const struct format_layout *layout = &view->image->planes[view->plane];
    const struct format_level *level = &layout->levels[view->first_level];
    memset(descriptor, 0, sizeof(*descriptor));
    if (!first.memory || !view->sheet_count)
        return;

    struct abi_image_key *key = &descriptor->head.key;
    key->format = view->format;
    key->swizzle = pack_swizzle(view->components);
    key->kind = layout->volume && view->type == VK_IMAGE_VIEW_TYPE_3D ? ABI_IMAGE_VOLUME : ABI_IMAGE_LAYERS;
    key->tiling = first.tiling;
    key->wraps = layout->wraps;
    key->mipmapped = view->level_count > 1;
    key->samples_log2 = util_log2(first.samples);
    if (view->ycbcr)
        describe_conversion(key, view->ycbcr);
    describe_extent(descriptor, view, level);

    bool reads_tables = key->mipmapped || format_info(view->format)->plane_count > 1;
    uint64_t span_bytes =
        (view->sheet_count - 1) * first.sheet_stride_bytes + first.samples * first.sample_stride_bytes;
    key->huge = reads_tables ? tables_are_huge(view->image) : span_bytes >= ABI_MAX_BUFFER_RANGE;
    descriptor->head.address = (uintptr_t)first.memory;
    descriptor->row_stride = first.row_stride_bytes;
    descriptor->sheet_stride = in_units(first.sheet_stride_bytes, key->huge);
    descriptor->table_address = (uintptr_t)&view->tables[view->plane].offsets[view->first_level];
    descriptor->chain_address = (uintptr_t)first.memory - level->offset_bytes;
    descriptor->sample_stride = in_units(first.sample_stride_bytes, key->huge);
    const float min_lod = CLAMP(view->min_lod - (float)view->first_level, 0, (float)(view->level_count - 1));
    descriptor->min_lod = (uint32_t)(min_lod * (1 << ABI_LOD_FRACTION_BITS));
    key->has_min_lod = descriptor->min_lod != 0;
    if (!describe_chroma(descriptor, view))
        memset(descriptor, 0, sizeof(*descriptor));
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
    /* A descriptor may be made from an address alone, so any buffer is taken to be sparse while one is. */
    descriptor->key.in_sparse_buffer = util_holes != NULL;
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

/* Levels of detail are rounded to these fractions after they are clamped, so rounding the bounds first changes nothing.
 * Past the last level, and below zero, all bounds act alike. */
static int16_t fixed_lod(float lod)
{
    const float scaled = CLAMP(lod, -2.0F * FORMAT_MAX_LEVELS, 2.0F * FORMAT_MAX_LEVELS) * (1 << ABI_LOD_FRACTION_BITS);
    /* To nearest even, whatever the caller's rounding mode. */
    const int32_t whole = (int32_t)scaled, step = scaled < 0 ? -1 : 1;
    const float rest = (scaled - (float)whole) * (float)step;
    return (int16_t)(rest > 0.5F || (rest == 0.5F && whole % 2) ? whole + step : whole);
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
    key->mip_linear = mip_linear;
    key->address_modes = info->addressModeU | info->addressModeV << 3 | info->addressModeW << 6;
    key->compare_op = info->compareEnable ? info->compareOp : VK_COMPARE_OP_NEVER;
    key->reduction = extras->reduction;
    key->anisotropic = info->anisotropyEnable && info->maxAnisotropy > 1;
    key->unnormalized = info->unnormalizedCoordinates != VK_FALSE;
    key->non_seamless = (info->flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) != 0;

    descriptor->lod_bias = CLAMP(info->mipLodBias, -(float)ABI_MAX_LOD_BIAS, (float)ABI_MAX_LOD_BIAS);
    descriptor->lod_range[0] = fixed_lod(info->minLod);
    descriptor->lod_range[1] = fixed_lod(info->maxLod);
    descriptor->max_anisotropy = key->anisotropic ? info->maxAnisotropy : 1;
    VkClearColorValue border = border_color(info->borderColor, extras);
    memcpy(descriptor->border, &border, sizeof(descriptor->border));
}
