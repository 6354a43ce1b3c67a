/* Finds, loads and stores texel blocks. The offsets are format_block_address() as IR. */
#include "compiler/lower/texel/format.h"
#include "format/block_cache.h"

_Static_assert((int)FORMAT_FETCH_LANES == ABI_LANES, "a fetch has an entry for each lane");

/* The next access of a texel: up to four whole words, or else as much of one as a single access can take. */
static uint32_t piece_bytes(uint32_t left_bytes)
{
    return left_bytes >= 4 ? MIN(left_bytes & ~3U, 16U) : MIN(left_bytes, 2U);
}

static struct ir_address piece_address(struct ir_builder *b, struct ir_address address, uint32_t done_bytes)
{
    if (!done_bytes)
        return address;
    /* Moving the base and the limit, where a sum with the offset could wrap past the check. */
    address.base = ir_iadd_imm(b, address.base, done_bytes);
    if (address.limit)
        address.limit = ir_isub_imm(b, ir_umax_imm(b, address.limit, done_bytes), done_bytes);
    return address;
}

void lower_load_texel(struct ir_builder *b, uint32_t block_bytes, struct ir_address address, struct ir_value **words)
{
    for (uint32_t done = 0, bytes; done < block_bytes; done += bytes) {
        bytes = piece_bytes(block_bytes - done);
        struct ir_address piece = piece_address(b, address, done);
        struct ir_value **word = &words[done / 4];
        if (bytes >= 4)
            ir_load_words(b, bytes / 4, piece, word);
        else if (done % 4)
            *word = ir_ior(b, *word, ir_ishl_imm(b, ir_load_narrow(b, bytes, piece), done % 4 * 8));
        else
            *word = ir_load_narrow(b, bytes, piece);
    }
}

void lower_load_pair(struct ir_builder *b, uint32_t block_bytes, struct ir_address address, struct ir_value **first,
                     struct ir_value **second)
{
    if (!format_loads_in_pairs(block_bytes)) {
        lower_load_texel(b, block_bytes, address, first);
        lower_load_texel(b, block_bytes, piece_address(b, address, block_bytes), second);
        return;
    }
    struct ir_value *both[2 * FORMAT_MAX_PAIRED_BYTES / 4] = {0};
    lower_load_texel(b, 2 * block_bytes, address, both);
    if (block_bytes < 4) {
        first[0] = ir_ubits(b, both[0], 0, 8 * block_bytes);
        second[0] = ir_ushr_imm(b, both[0], INT64_C(8) * block_bytes);
    }
    for (uint32_t i = 0; i < block_bytes / 4; i++) {
        first[i] = both[i];
        second[i] = both[block_bytes / 4 + i];
    }
}

void lower_store_texel(struct ir_builder *b, uint32_t block_bytes, struct ir_address address,
                       struct ir_value *const *words)
{
    for (uint32_t done = 0, bytes; done < block_bytes; done += bytes) {
        bytes = piece_bytes(block_bytes - done);
        struct ir_address piece = piece_address(b, address, done);
        if (bytes >= 4)
            ir_store_words(b, bytes / 4, piece, &words[done / 4]);
        else
            ir_store_narrow(b, bytes, piece, ir_ushr_imm(b, words[done / 4], done % 4 * 8));
    }
}

struct ir_value *lower_x_offset(struct ir_builder *b, enum format_tiling tiling, uint32_t block_bytes,
                                struct ir_value *x)
{
    if (tiling >= FORMAT_PAGED) {
        const uint32_t bits = format_page_shape(tiling, block_bytes).x;
        struct ir_value *within = lower_x_offset(b, FORMAT_TILED, block_bytes, ir_ubits(b, x, 0, bits));
        return ir_iadd(b, ir_ishl_imm(b, ir_ushr_imm(b, x, bits), UTIL_SPARSE_PAGE_SHIFT), within);
    }
    if (tiling == FORMAT_TILED) {
        /* Adding some bits of x to x moves those up: first all bits but the lowest, then all but two. */
        x = ir_iadd(b, x, ir_iand_imm(b, x, ~1U));
        x = ir_iadd(b, x, ir_iand_imm(b, x, ~7U));
    }
    return ir_imul_imm(b, x, block_bytes);
}

struct ir_value *lower_y_offset(struct ir_builder *b, enum format_tiling tiling, uint32_t block_bytes,
                                struct ir_value *y, struct ir_value *row_stride_bytes)
{
    if (tiling == FORMAT_LINEAR)
        return ir_imul(b, y, row_stride_bytes);
    if (tiling >= FORMAT_PAGED) {
        const struct format_page_shape page = format_page_shape(tiling, block_bytes);
        struct ir_value *within = lower_y_offset(b, FORMAT_TILED, block_bytes, ir_ubits(b, y, 0, page.y),
                                                 ir_u32(b, FORMAT_STAMP_SIZE * block_bytes << page.x));
        return ir_iadd(b, ir_imul(b, ir_ushr_imm(b, y, page.y), row_stride_bytes), within);
    }
    struct ir_value *row = ir_imul(b, ir_ushr_imm(b, y, 2), row_stride_bytes);
    struct ir_value *within = ir_iand_imm(b, y, 3);
    struct ir_value *pairs = ir_iadd(b, within, ir_iand_imm(b, y, 2));
    return ir_iadd(b, row, ir_imul_imm(b, pairs, 2 * block_bytes));
}

struct lower_block_coord lower_split_coord(struct ir_builder *b, struct ir_value *coord, uint32_t block_size)
{
    struct lower_block_coord split;
    if (util_is_power_of_two(block_size)) {
        split.block = ir_ushr_imm(b, coord, util_log2(block_size));
        split.within = ir_iand_imm(b, coord, block_size - 1);
        return split;
    }
    /* The reciprocal has 16 bits and is rounded up, which is exact for the sizes that formats have: 5, 6, 10, 12. */
    const uint32_t shift = util_log2(block_size);
    const uint32_t reciprocal = DIV_ROUND_UP(1U << (16 + shift), block_size);
    split.block = ir_ushr_imm(b, ir_umulhi16_imm(b, coord, reciprocal), shift);
    split.within = ir_isub(b, coord, ir_mul16_imm(b, split.block, block_size));
    return split;
}

void lower_fetch_compressed(struct ir_builder *b, const struct format_info *format, struct ir_value *base,
                            struct lower_compressed_tap *taps, uint32_t tap_count)
{
    assert(tap_count <= FORMAT_FETCH_MAX_TAPS);
    struct ir_value *fetch = ir_scratch(b, sizeof(struct format_fetch));
    ir_store_all_lanes(b, fetch, offsetof(struct format_fetch, bases), base);
    for (uint32_t i = 0; i < tap_count; i++) {
        size_t tap = offsetof(struct format_fetch, taps) + i * sizeof(struct format_tap);
        struct ir_value *texel = ir_iadd(b, ir_imul_imm(b, taps[i].y, format->block_width), taps[i].x);
        ir_store_all_lanes(b, fetch, tap + offsetof(struct format_tap, offsets), taps[i].offset);
        ir_store_all_lanes(b, fetch, tap + offsetof(struct format_tap, texels), texel);
    }

    ir_call(b, ABI_SERVICE_DECODE_BLOCKS, fetch, ir_u64(b, (uint64_t)tap_count << 32 | format->format));

    for (uint32_t i = 0; i < tap_count; i++) {
        size_t words = offsetof(struct format_fetch, taps[0].words) + i * sizeof(struct format_tap);
        for (uint32_t word = 0; word < format_word_count(format_info(format->decoded)); word++)
            taps[i].words[word] = ir_load_lanes(b, IR_U32, fetch, words + word * sizeof(uint32_t[ABI_LANES]));
    }
}
