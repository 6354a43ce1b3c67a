/* Levels and texel addresses of an image view.
 *
 * An address is a sum of terms that each depend on one coordinate, so the taps of a footprint share most of their
 * arithmetic, and the builder finds it again. */
#include "compiler/lower/image/view.h"
#include "compiler/lower/texel/holes.h"

enum { MAX_TAP_BYTES = 16 };

static bool is_usable(const struct format_info *format, struct abi_image_key key, union image_form form)
{
    bool buffer = form.dim == LOWER_IMAGE_BUFFER;
    if (key.kind == ABI_IMAGE_NULL || buffer != (key.kind == ABI_IMAGE_BUFFER) || (buffer && image_form_filters(form)))
        return false;
    if (form.op >= LOWER_IMAGE_QUERY_SIZE)
        return true;
    if (key.tiling >= FORMAT_PAGED && !util_is_power_of_two(format->block_bytes))
        return false;
    if (form.residency && key.tiling < FORMAT_PAGED && !key.in_sparse_buffer)
        return false;

    switch (format->kind) {
    case FORMAT_PLAIN: return format->block_bytes <= MAX_TAP_BYTES && format->channels[0].bits <= 32;
    case FORMAT_SHARED_EXPONENT: return true;
    case FORMAT_COMPRESSED: return !buffer && form.op != LOWER_IMAGE_WRITE && form.op != LOWER_IMAGE_ADDRESS;
    case FORMAT_SUBSAMPLED:
    case FORMAT_PLANAR: return key.ycbcr && !format_has_depth(format) && form.op == LOWER_IMAGE_SAMPLE;
    default: return false;
    }
}

bool image_view_init(struct image_view *view, struct ir_builder *b, const struct image_operation *operation)
{
    /* The front end puts the two words of a 64-bit texel together. */
    const VkFormat stored = operation->key.image.format;
    const struct format_info *format =
        format_info(stored == VK_FORMAT_R64_UINT || stored == VK_FORMAT_R64_SINT ? VK_FORMAT_R32G32_UINT : stored);
    *view = (struct image_view){
        .b = b,
        .key = operation->key.image,
        .descriptor = operation->image,
        .residency = operation->form.residency,
        .format = format,
        .decoded = format_info(format->decoded),
    };
    if (format->kind == FORMAT_PLANAR || format->kind == FORMAT_SUBSAMPLED || view->key.kind == ABI_IMAGE_BUFFER)
        view->key.mipmapped = false;
    view->key.has_min_lod &= view->key.mipmapped;
    view->key.wraps &= view->key.tiling == FORMAT_LINEAR && view->key.kind != ABI_IMAGE_BUFFER;
    return is_usable(format, view->key, operation->form);
}

static struct ir_value *address_field(const struct image_view *view, size_t offset_bytes)
{
    return ir_load_field(view->b, IR_U64, view->descriptor, offset_bytes);
}

/* The image may be gone while no shader uses its descriptor, so these loads are not marked as ones that may move. */
static struct ir_value *load_from_table(const struct image_view *view, size_t array_offset, struct ir_value *entry)
{
    struct ir_builder *b = view->b;
    struct ir_address table = {.base = address_field(view, offsetof(struct abi_image_descriptor, table_address)),
                               .flags = IR_READABLE};
    size_t start_bytes = view->plane * sizeof(struct abi_level_table) + array_offset;
    table.offset = ir_iadd_imm(b, ir_ishl_imm(b, entry, 2), (int64_t)start_bytes);
    return ir_load(b, IR_U32, table);
}

static struct ir_value *look_up(const struct image_view *view, size_t array_offset, struct ir_value *index)
{
    return ir_shuffle(view->b, load_from_table(view, array_offset, ir_lane_index(view->b)), index);
}

static void move_to_chroma(const struct image_view *view, struct image_level *level)
{
    struct ir_value *first = ir_u32(view->b, 0);
    level->base = address_field(view, offsetof(struct abi_image_descriptor, chroma_addresses) +
                                          (view->plane - 1) * sizeof(uint64_t));
    level->row_stride = load_from_table(view, offsetof(struct abi_level_table, row_strides), first);
    level->sheet_stride = load_from_table(view, offsetof(struct abi_level_table, sheet_strides), first);
}

static void move_to_level(const struct image_view *view, struct image_level *level, struct ir_value *index)
{
    struct ir_builder *b = view->b;
    bool volume = view->key.kind == ABI_IMAGE_VOLUME;
    for (uint32_t axis = 0; axis < (volume ? 3U : 2U); axis++)
        level->size[axis] = ir_umax_imm(b, ir_ushr(b, level->size[axis], index), 1);
    level->base = address_field(view, offsetof(struct abi_image_descriptor, chain_address));
    level->offset = look_up(view, offsetof(struct abi_level_table, offsets), index);
    if (image_wraps(view))
        level->row_stride = ir_imul_imm(b, ir_iadd_imm(b, level->size[0], 1), view->format->block_bytes);
    else
        level->row_stride = look_up(view, offsetof(struct abi_level_table, row_strides), index);
    if (volume)
        level->sheet_stride = look_up(view, offsetof(struct abi_level_table, sheet_strides), index);
}

struct ir_value *image_lowest_level(const struct image_view *view)
{
    return view->key.has_min_lod ? ir_ushr_imm(view->b, IMAGE_FIELD(view, min_lod), ABI_LOD_FRACTION_BITS)
                                 : ir_u32(view->b, 0);
}

struct image_level image_level(const struct image_view *view, struct ir_value *index)
{
    struct ir_builder *b = view->b;
    struct image_level level = {.offset = ir_u32(b, 0)};
    level.base = address_field(view, offsetof(struct abi_image_descriptor, head.address));
    level.size[0] = IMAGE_FIELD(view, head.width);
    if (view->key.kind == ABI_IMAGE_BUFFER) {
        level.size[1] = level.size[2] = ir_u32(b, 1);
        level.row_stride = level.sheet_stride = ir_u32(b, 0);
        return level;
    }

    level.size[1] = IMAGE_FIELD(view, head.height);
    level.size[2] = IMAGE_FIELD(view, sheets);
    level.row_stride = IMAGE_FIELD(view, row_stride);
    level.sheet_stride = IMAGE_FIELD(view, sheet_stride);
    for (uint32_t axis = 0; axis < 2; axis++) {
        if (view->shifts[axis])
            level.size[axis] = ir_umax_imm(b, ir_ushr_imm(b, level.size[axis], view->shifts[axis]), 1);
    }
    if (view->plane)
        move_to_chroma(view, &level);
    else if (index && view->key.mipmapped)
        move_to_level(view, &level, index);
    return level;
}

/* As format_sheet_offset(). */
static struct ir_value *sheet_offset(const struct image_view *view, const struct image_level *level,
                                     struct ir_value *sheet)
{
    struct ir_builder *b = view->b;
    if (view->key.tiling != FORMAT_PAGED_VOLUME)
        return ir_imul(b, sheet, level->sheet_stride);
    const uint32_t unit_bytes = view->key.huge ? ABI_HUGE_UNIT_BYTES : 1,
                   depth_bits = format_page_shape(FORMAT_PAGED_VOLUME, view->format->block_bytes).z;
    struct ir_value *first = ir_ubits(b, ir_narrow(b, level->base), UTIL_SPARSE_PAGE_SHIFT - depth_bits, depth_bits);
    struct ir_value *slabs = ir_ushr_imm(b, ir_iadd(b, first, sheet), depth_bits);
    struct ir_value *gaps = ir_imul(b, slabs, ir_isub_imm(b, level->sheet_stride, UTIL_SPARSE_PAGE_BYTES / unit_bytes));
    return ir_iadd(b, gaps, ir_imul_imm(b, sheet, (UTIL_SPARSE_PAGE_BYTES >> depth_bits) / unit_bytes));
}

/* In the units of struct abi_level_table. */
static struct ir_value *sample_offset(const struct image_view *view, const struct image_level *level,
                                      const struct image_tap *tap)
{
    struct ir_builder *b = view->b;
    struct ir_value *offset = level->offset;
    if (tap->sheet)
        offset = ir_iadd(b, offset, sheet_offset(view, level, tap->sheet));
    if (tap->sample && view->key.samples_log2)
        offset = ir_iadd(b, offset, ir_imul(b, tap->sample, IMAGE_FIELD(view, sample_stride)));
    return offset;
}

struct ir_address image_tap_address(const struct image_view *view, const struct image_level *level,
                                    const struct image_tap *tap)
{
    struct ir_builder *b = view->b;
    uint32_t block_bytes = view->format->block_bytes;
    struct ir_value *base = level->base;
    struct ir_value *start = sample_offset(view, level, tap);
    struct ir_value *row = lower_y_offset(b, view->key.tiling, block_bytes, tap->y, level->row_stride);
    struct ir_value *column = lower_x_offset(b, view->key.tiling, block_bytes, tap->x);
    if (!view->key.huge)
        return (struct ir_address){.base = base, .offset = ir_iadd(b, ir_iadd(b, start, column), row)};

    base = ir_iadd(b, base, ir_imul_imm(b, ir_zext(b, start), ABI_HUGE_UNIT_BYTES));
    return (struct ir_address){.base = ir_iadd(b, base, ir_zext(b, row)), .offset = column};
}

static struct ir_address block_address(const struct image_view *view, const struct image_level *level,
                                       struct image_tap block)
{
    if (view->format->kind == FORMAT_COMPRESSED) {
        block.x = lower_split_coord(view->b, block.x, view->format->block_width).block;
        block.y = lower_split_coord(view->b, block.y, view->format->block_height).block;
    }
    return image_tap_address(view, level, &block);
}

static struct ir_value *is_hole(const struct image_view *view, const struct image_level *level, struct image_tap block,
                                struct ir_value *mask)
{
    struct ir_address address = block_address(view, level, block);
    address.mask = mask;
    return lower_is_hole(view->b, address);
}

/* The taps of all lanes mostly lie in one page, and one scalar load then answers for them. */
static void load_holes(const struct image_view *view, const struct image_level *level, struct image_tap *taps,
                       uint32_t tap_count, struct ir_value *mask)
{
    struct ir_builder *b = view->b;
    struct ir_value *holes[4];
    for (uint32_t i = 0; i < tap_count; i++)
        holes[i] = ir_variable(b, IR_BOOL);
    const bool may_share = !mask && !view->key.huge;
    if (may_share) {
        struct ir_address first = block_address(view, level, taps[0]);
        first.offset = ir_read_first(b, first.offset);
        struct ir_value *start = ir_narrow(b, first.base), *spread = ir_u32(b, 0);
        /* Opposite corners of a rectangle lie in one page only if all of it does. */
        const bool is_rectangle = tap_count == 4 && taps[1].x == taps[3].x && taps[1].sheet == taps[3].sheet;
        for (uint32_t i = 0; i < tap_count; i += is_rectangle ? 3 : 1)
            spread = ir_ior(b, spread,
                            ir_ixor(b, ir_iadd(b, start, block_address(view, level, taps[i]).offset),
                                    ir_iadd(b, start, first.offset)));
        ir_push_if(b, ir_all(b, ir_ult_imm(b, spread, UTIL_SPARSE_PAGE_BYTES)));
        struct ir_value *shared = lower_is_hole(b, first);
        for (uint32_t i = 0; i < tap_count; i++)
            ir_set(b, holes[i], shared);
        ir_push_else(b);
    }
    for (uint32_t i = 0; i < tap_count; i++)
        ir_set(b, holes[i], is_hole(view, level, taps[i], mask));
    if (may_share)
        ir_pop(b);
    for (uint32_t i = 0; i < tap_count; i++)
        taps[i].words[0] = ir_select(b, ir_get(b, holes[i]), ir_f32(b, 1), ir_f32(b, 0));
}

/* A view of the luma of a subsampled format has two texels in a block; one of its chroma has one. */
static bool views_packed_luma(const struct image_view *view)
{
    return view->format->kind == FORMAT_SUBSAMPLED && !view->shifts[0];
}

/* A masked gather is slow. An image always has a first texel, so lanes outside the mask read that one, and drop it. */
static void load_or_zero(const struct image_view *view, const struct image_level *level, struct ir_address address,
                         struct ir_value *mask, struct ir_value **words)
{
    struct ir_builder *b = view->b;
    address.offset = ir_select(b, mask, address.offset, ir_u32(b, 0));
    if (view->key.huge)
        address.base = ir_select(b, mask, address.base, level->base);
    lower_load_texel(b, view->format->block_bytes, address, words);
    for (uint32_t i = 0; i < format_word_count(view->format); i++)
        words[i] = ir_select(b, mask, words[i], ir_u32(b, 0));
}

static void load_block(const struct image_view *view, const struct image_level *level, struct ir_address address,
                       struct ir_value *mask, struct ir_value **words)
{
    if (mask && !address.mask)
        load_or_zero(view, level, address, mask, words);
    else
        lower_load_texel(view->b, view->format->block_bytes, address, words);
}

/* The taps have one base. */
static void load_compressed(const struct image_view *view, const struct image_level *level, struct image_tap *taps,
                            uint32_t tap_count, struct ir_value *mask)
{
    struct ir_builder *b = view->b;
    const bool by_cache = !lower_is_s3tc(view->format);
    struct lower_compressed_tap requests[4];
    struct ir_address address = {0};
    for (uint32_t i = 0; i < tap_count; i++) {
        struct lower_block_coord x = lower_split_coord(b, taps[i].x, view->format->block_width);
        struct lower_block_coord y = lower_split_coord(b, taps[i].y, view->format->block_height);
        struct image_tap block = {.x = x.block, .y = y.block, .sheet = taps[i].sheet};
        address = image_tap_address(view, level, &block);
        requests[i] = (struct lower_compressed_tap){.offset = address.offset, .x = x.within, .y = y.within};
        if (by_cache)
            continue;
        address.flags = IR_READABLE;
        load_block(view, level, address, mask, block.words);
        lower_decode_s3tc(b, view->format, block.words, &requests[i]);
    }
    if (by_cache)
        lower_fetch_compressed(b, view->format, mask ? ir_select(b, mask, address.base, ir_u64(b, 0)) : address.base,
                               requests, tap_count);

    /* In some formats a block of zeros is not black. */
    for (uint32_t i = 0; i < tap_count; i++) {
        struct ir_value *present = mask && !by_cache ? mask : ir_bool(b, true);
        if (view->key.tiling >= FORMAT_PAGED)
            present = ir_iand(b, present, ir_inot(b, is_hole(view, level, taps[i], NULL)));
        for (uint32_t word = 0; word < format_word_count(view->decoded); word++)
            taps[i].words[word] = ir_select(b, present, requests[i].words[word], ir_u32(b, 0));
    }
}

void image_load_pair(const struct image_view *view, const struct image_level *level, struct image_tap pair[2])
{
    struct ir_address address = image_tap_address(view, level, &pair[0]);
    address.flags = IR_READABLE;
    lower_load_pair(view->b, view->format->block_bytes, address, pair[0].words, pair[1].words);
}

void image_load_taps(const struct image_view *view, const struct image_level *level, struct image_tap *taps,
                     uint32_t tap_count, struct ir_value *mask, uint32_t flags)
{
    if (view->residency) {
        load_holes(view, level, taps, tap_count, mask);
        return;
    }
    if (view->format->kind == FORMAT_COMPRESSED) {
        uint32_t step = view->key.huge ? 1 : tap_count;
        for (uint32_t i = 0; i < tap_count; i += step)
            load_compressed(view, level, &taps[i], step, mask);
        return;
    }
    for (uint32_t i = 0; i < tap_count; i++) {
        struct image_tap block = taps[i];
        if (views_packed_luma(view))
            block.x = ir_ushr_imm(view->b, block.x, 1);
        struct ir_address address = image_tap_address(view, level, &block);
        address.flags = flags | IR_READABLE;
        if (view->key.kind == ABI_IMAGE_BUFFER) {
            address.mask = mask;
            address.limit = ir_imul_imm(view->b, level->size[0], view->format->block_bytes);
            address.flags = flags;
        }
        load_block(view, level, address, mask, taps[i].words);
    }
}

struct ir_value *image_channel_constant(const struct image_view *view, uint32_t value)
{
    return format_is_integer(view->decoded) ? ir_u32(view->b, value) : ir_f32(view->b, (float)value);
}

void image_fill_missing_channels(const struct image_view *view, struct ir_value *channels[4])
{
    for (uint32_t i = 0; i < 4; i++) {
        if (!(view->format->channel_mask >> i & 1))
            channels[i] = image_channel_constant(view, i == 3);
    }
}

static void unpack_subsampled(const struct image_view *view, const struct image_tap *tap, struct ir_value *channels[4])
{
    struct ir_builder *b = view->b;
    struct ir_value *codes[4];
    for (uint32_t i = 0; i < 4; i++) {
        struct format_channel channel = view->format->channels[i];
        codes[i] = ir_ubits(b, tap->words[channel.shift / 32], channel.shift % 32, channel.bits);
    }
    codes[1] = ir_select(b, ir_ine_imm(b, ir_iand_imm(b, tap->x, 1), 0), codes[3], codes[1]);
    for (uint32_t i = 0; i < 3; i++)
        channels[i] = lower_unorm_to_float(b, codes[i], view->format->channels[i].bits);
    channels[3] = ir_f32(b, 1);
}

void image_unpack_tap(const struct image_view *view, const struct image_tap *tap, struct ir_value *channels[4])
{
    if (view->format->kind == FORMAT_SUBSAMPLED) {
        unpack_subsampled(view, tap, channels);
        return;
    }
    lower_unpack(view->b, view->decoded, tap->words, channels);
    image_fill_missing_channels(view, channels);
}

void image_swizzle(const struct image_view *view, struct ir_value *channels[4])
{
    struct ir_value *sources[] = {
        channels[0],
        channels[1],
        channels[2],
        channels[3],
        [ABI_SWIZZLE_ZERO] = image_channel_constant(view, 0),
        [ABI_SWIZZLE_ONE] = image_channel_constant(view, 1),
    };
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = sources[image_swizzle_source(view, i)];
}
