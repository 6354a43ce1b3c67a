/* Copies and fills rectangles of texel blocks, in and between linear and tiled surfaces.
 *
 * A rectangle is split into its core, the whole stamps of the tiled side, and up to four strips around that. The core
 * moves a stamp at a time, and the strips a block at a time. Nothing outside the rectangle is written, not even with
 * its old value, since another queue may be writing there. */
#include "format/layout.h"

/* Runs `call` with BYTES as a constant for the usual sizes of a block, so that each memcpy() is one move. */
#define WITH_BLOCK_BYTES(block_bytes, call)                                                                            \
    switch (block_bytes) {                                                                                             \
        CASE_BLOCK_BYTES(case 1, 1, call)                                                                              \
        CASE_BLOCK_BYTES(case 2, 2, call)                                                                              \
        CASE_BLOCK_BYTES(case 4, 4, call)                                                                              \
        CASE_BLOCK_BYTES(case 8, 8, call)                                                                              \
        CASE_BLOCK_BYTES(case 16, 16, call)                                                                            \
        CASE_BLOCK_BYTES(default, block_bytes, call)                                                                   \
    }
#define CASE_BLOCK_BYTES(label, value, call)                                                                           \
    label: {                                                                                                           \
        const size_t BYTES = value;                                                                                    \
        call;                                                                                                          \
        break;                                                                                                         \
    }

struct split {
    struct format_rect core, strips[4];
};

/* The stamps are those of a surface in which the rectangle starts at (x, y). The pieces are relative to that. */
static struct split split_at_stamps(uint32_t x, uint32_t y, uint32_t width, uint32_t height)
{
    uint32_t left = MIN(-x % FORMAT_STAMP_SIZE, width), top = MIN(-y % FORMAT_STAMP_SIZE, height);
    uint32_t right = width - (width - left) % FORMAT_STAMP_SIZE, bottom = height - (height - top) % FORMAT_STAMP_SIZE;
    return (struct split){
        .core = {left, top, right - left, bottom - top},
        .strips = {{0, 0, width, top},
                   {0, top, left, bottom - top},
                   {right, top, width - right, bottom - top},
                   {0, bottom, width, height - bottom}},
    };
}

struct copy {
    struct format_surface target, source;
    uint32_t target_x, target_y, source_x, source_y;
};

static ALWAYS_INLINE void copy_blocks(struct copy copy, struct format_rect piece, size_t bytes)
{
    for (uint32_t y = piece.y; y < piece.y + piece.height; y++) {
        uint8_t *to = format_block_address(&copy.target, 0, copy.target_y + y);
        const uint8_t *from = format_block_address(&copy.source, 0, copy.source_y + y);
        for (uint32_t x = piece.x; x < piece.x + piece.width; x++) {
            uint32_t to_x = copy.target_x + x, from_x = copy.source_x + x;
            memcpy(to + (copy.target.tiling == FORMAT_TILED ? format_tiled_x(to_x) : to_x) * bytes,
                   from + (copy.source.tiling == FORMAT_TILED ? format_tiled_x(from_x) : from_x) * bytes, bytes);
        }
    }
}

/* Two rows of four blocks are two quads, with their middle pairs exchanged. The exchange is its own inverse. */
static ALWAYS_INLINE void exchange_pairs(uint8_t *to_first, uint8_t *to_second, const uint8_t *first,
                                         const uint8_t *second, size_t bytes)
{
    if (bytes == 4) {
        typedef uint64_t pairs __attribute__((vector_size(16), aligned(1)));
        pairs a = *(const pairs *)first, b = *(const pairs *)second;
        *(pairs *)to_first = __builtin_shufflevector(a, b, 0, 2);
        *(pairs *)to_second = __builtin_shufflevector(a, b, 1, 3);
        return;
    }
    size_t pair_bytes = 2 * bytes;
    memcpy(to_first, first, pair_bytes);
    memcpy(to_first + pair_bytes, second, pair_bytes);
    memcpy(to_second, first + pair_bytes, pair_bytes);
    memcpy(to_second + pair_bytes, second + pair_bytes, pair_bytes);
}

/* Exactly one side is tiled. */
static ALWAYS_INLINE void retile_stamps(struct copy copy, struct format_rect core, size_t bytes)
{
    const size_t four_bytes = FORMAT_STAMP_SIZE * bytes, stamp_bytes = FORMAT_STAMP_BLOCKS * bytes;
    /* From one run of four blocks to the next within a stamp, and from one stamp to the next. */
    size_t to_run = copy.target.tiling == FORMAT_TILED ? four_bytes : copy.target.row_stride_bytes;
    size_t from_run = copy.source.tiling == FORMAT_TILED ? four_bytes : copy.source.row_stride_bytes;
    size_t to_step = copy.target.tiling == FORMAT_TILED ? stamp_bytes : four_bytes;
    size_t from_step = copy.source.tiling == FORMAT_TILED ? stamp_bytes : four_bytes;

    for (uint32_t y = core.y; y < core.y + core.height; y += FORMAT_STAMP_SIZE) {
        uint8_t *to = format_block_address(&copy.target, copy.target_x + core.x, copy.target_y + y);
        const uint8_t *from = format_block_address(&copy.source, copy.source_x + core.x, copy.source_y + y);
        for (uint32_t x = 0; x < core.width; x += FORMAT_STAMP_SIZE, to += to_step, from += from_step) {
            exchange_pairs(to, to + to_run, from, from + from_run, bytes);
            exchange_pairs(to + 2 * to_run, to + 3 * to_run, from + 2 * from_run, from + 3 * from_run, bytes);
        }
    }
}

/* Both sides are laid out alike, in rows that are `row_height` blocks high. */
static void copy_rows(const struct copy *copy, struct format_rect piece, uint32_t row_height)
{
    size_t row_bytes = (size_t)piece.width * row_height * copy->source.block_bytes;
    for (uint32_t y = piece.y; y < piece.y + piece.height; y += row_height) {
        memcpy(format_block_address(&copy->target, copy->target_x + piece.x, copy->target_y + y),
               format_block_address(&copy->source, copy->source_x + piece.x, copy->source_y + y), row_bytes);
    }
}

static void copy_strip(const struct copy *copy, struct format_rect strip)
{
    if (strip.width)
        WITH_BLOCK_BYTES(copy->source.block_bytes, copy_blocks(*copy, strip, BYTES))
}

static void copy_unpaged(const struct format_surface *target, uint32_t x, uint32_t y,
                         const struct format_surface *source, struct format_rect from)
{
    assert(target->block_bytes == source->block_bytes);
    const struct copy copy = {*target, *source, x, y, from.x, from.y};
    const struct format_rect whole = {0, 0, from.width, from.height};
    if (target->tiling == FORMAT_LINEAR && source->tiling == FORMAT_LINEAR) {
        copy_rows(&copy, whole, 1);
        return;
    }
    bool both_tiled = target->tiling == FORMAT_TILED && source->tiling == FORMAT_TILED;
    if (both_tiled && ((x ^ from.x) | (y ^ from.y)) % FORMAT_STAMP_SIZE) {
        copy_strip(&copy, whole);
        return;
    }

    struct split split = target->tiling == FORMAT_TILED ? split_at_stamps(x, y, from.width, from.height)
                                                        : split_at_stamps(from.x, from.y, from.width, from.height);
    if (both_tiled)
        copy_rows(&copy, split.core, FORMAT_STAMP_SIZE);
    else
        WITH_BLOCK_BYTES(source->block_bytes, retile_stamps(copy, split.core, BYTES))
    for (uint32_t i = 0; i < ARRAY_COUNT(split.strips); i++)
        copy_strip(&copy, split.strips[i]);
}

enum { PATTERN_BYTES = 192 }; /* Whole cache lines, and whole blocks of every size. */

static ALWAYS_INLINE void make_pattern(uint8_t *pattern, const void *block, size_t bytes)
{
    for (size_t done = 0; done < PATTERN_BYTES; done += bytes)
        memcpy(pattern + done, block, bytes);
}

static void fill_rows(const struct format_surface *target, struct format_rect rect, uint32_t row_height,
                      const uint8_t *restrict pattern)
{
    size_t row_bytes = (size_t)rect.width * row_height * target->block_bytes;
    for (uint32_t y = rect.y; y < rect.y + rect.height; y += row_height) {
        uint8_t *to = format_block_address(target, rect.x, y);
        size_t left_bytes = row_bytes;
        for (; left_bytes >= PATTERN_BYTES; left_bytes -= PATTERN_BYTES, to += PATTERN_BYTES)
            memcpy(to, pattern, PATTERN_BYTES);
        memcpy(to, pattern, left_bytes);
    }
}

static ALWAYS_INLINE void fill_blocks(const struct format_surface *target, struct format_rect rect, const void *block,
                                      size_t bytes)
{
    for (uint32_t y = rect.y; y < rect.y + rect.height; y++) {
        uint8_t *row = format_block_address(target, 0, y);
        for (uint32_t x = rect.x; x < rect.x + rect.width; x++)
            memcpy(row + format_tiled_x(x) * bytes, block, bytes);
    }
}

static struct format_rect moved(struct format_rect piece, struct format_rect origin)
{
    return (struct format_rect){origin.x + piece.x, origin.y + piece.y, piece.width, piece.height};
}

static void fill_unpaged(const struct format_surface *target, struct format_rect rect, const void *block)
{
    _Alignas(16) uint8_t pattern[PATTERN_BYTES];
    assert(PATTERN_BYTES % target->block_bytes == 0);
    WITH_BLOCK_BYTES(target->block_bytes, make_pattern(pattern, block, BYTES))
    if (target->tiling == FORMAT_LINEAR) {
        fill_rows(target, rect, 1, pattern);
        return;
    }

    struct split split = split_at_stamps(rect.x, rect.y, rect.width, rect.height);
    fill_rows(target, moved(split.core, rect), FORMAT_STAMP_SIZE, pattern);
    for (uint32_t i = 0; i < ARRAY_COUNT(split.strips); i++) {
        if (split.strips[i].width)
            WITH_BLOCK_BYTES(target->block_bytes, fill_blocks(target, moved(split.strips[i], rect), block, BYTES))
    }
}

/* Cuts an extent at the end of the page in which (x, y) is, and moves there. */
static struct format_surface enter_page(const struct format_surface *surface, uint32_t *x, uint32_t *y,
                                        VkExtent2D *extent)
{
    if (surface->tiling < FORMAT_PAGED)
        return *surface;
    const struct format_page_shape shape = format_page_shape(surface->tiling, surface->block_bytes);
    const struct format_surface page = format_page_at(surface, x, y);
    extent->width = MIN(extent->width, (1U << shape.x) - *x);
    extent->height = MIN(extent->height, (1U << shape.y) - *y);
    return page;
}

/* Copies from `source`, or without one fills with `block`. */
static void write_pages(const struct format_surface *target, uint32_t x, uint32_t y,
                        const struct format_surface *source, struct format_rect from, const void *block)
{
    VkExtent2D extent = {0, from.height};
    for (uint32_t down = 0; down < from.height; down += extent.height) {
        extent.height = from.height - down;
        for (uint32_t across = 0; across < from.width; across += extent.width) {
            uint32_t to_x = x + across, to_y = y + down, from_x = from.x + across, from_y = from.y + down;
            extent.width = from.width - across;
            const struct format_surface to = enter_page(target, &to_x, &to_y, &extent);
            const struct format_surface page = source ? enter_page(source, &from_x, &from_y, &extent) : to;
            if (target->tiling >= FORMAT_PAGED && util_is_hole(to.memory))
                continue;
            if (source)
                copy_unpaged(&to, to_x, to_y, &page, (struct format_rect){from_x, from_y, extent.width, extent.height});
            else
                fill_unpaged(&to, (struct format_rect){to_x, to_y, extent.width, extent.height}, block);
        }
    }
}

void format_copy_rect(const struct format_surface *target, uint32_t x, uint32_t y, const struct format_surface *source,
                      struct format_rect from)
{
    if (UNLIKELY(target->tiling >= FORMAT_PAGED || source->tiling >= FORMAT_PAGED))
        write_pages(target, x, y, source, from, NULL);
    else
        copy_unpaged(target, x, y, source, from);
    if (target->tiling == FORMAT_LINEAR && from.height)
        util_clear_holes(format_block_address(target, x, y), (size_t)(from.height - 1) * target->row_stride_bytes +
                                                                 (size_t)from.width * target->block_bytes);
}

void format_fill_rect(const struct format_surface *target, struct format_rect rect, const void *block)
{
    if (UNLIKELY(target->tiling >= FORMAT_PAGED))
        write_pages(target, rect.x, rect.y, NULL, rect, block);
    else
        fill_unpaged(target, rect, block);
}

static ALWAYS_INLINE void wrap_rows(const struct format_surface *surface, struct format_rect rows, size_t bytes)
{
    uint8_t *row = format_block_address(surface, 0, rows.y);
    for (uint32_t i = 0; i < rows.height; i++, row += surface->row_stride_bytes)
        memcpy(row + surface->wrap_column * bytes, row, bytes);
}

void format_wrap(const struct format_surface *surface, struct format_rect written)
{
    if (surface->wrap_column && written.x == 0)
        WITH_BLOCK_BYTES(surface->block_bytes, wrap_rows(surface, written, BYTES))
}
