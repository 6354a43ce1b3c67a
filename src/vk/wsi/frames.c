/* A PNG writer without libraries. Each byte is stored as its difference from the pixel to its left, which turns flat
 * areas and even gradients into runs; the runs become matches in one deflate block with the fixed codes (RFC 1951). */
#include "vk/wsi/frames.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHANNELS = 3, FILTER_SUB = 1, MIN_MATCH = 3, MAX_MATCH = 257, END_OF_BLOCK = 256, ADLER_MODULUS = 65521 };

struct deflate {
    uint8_t *next;
    uint32_t bits, bit_count;
    uint32_t adler_low, adler_high;
};

static void put_bits(struct deflate *stream, uint32_t value, uint32_t count)
{
    stream->bits |= value << stream->bit_count;
    for (stream->bit_count += count; stream->bit_count >= 8; stream->bit_count -= 8, stream->bits >>= 8)
        *stream->next++ = (uint8_t)stream->bits;
}

/* Huffman codes go highest bit first. */
static void put_symbol(struct deflate *stream, uint32_t symbol)
{
    uint32_t count = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    uint32_t code = symbol < 144   ? symbol + 0x30
                    : symbol < 256 ? symbol + 0x100
                    : symbol < 280 ? symbol - 256
                                   : symbol - 88;
    uint32_t reversed = 0;
    for (uint32_t bit = 0; bit < count; bit++)
        reversed = reversed << 1 | (code >> bit & 1);
    put_bits(stream, reversed, count);
}

/* Repeats the last byte. */
static void put_run(struct deflate *stream, uint32_t length)
{
    uint32_t excess = length - MIN_MATCH, extra_bits = excess < 8 ? 0 : util_log2(excess) - 2;
    put_symbol(stream, END_OF_BLOCK + 1 + 4 * extra_bits + (excess >> extra_bits));
    put_bits(stream, excess & ((1U << extra_bits) - 1), extra_bits);
    put_bits(stream, 0, 5); /* A distance of one. */
}

static void put_bytes(struct deflate *stream, const uint8_t *bytes, size_t count)
{
    for (size_t at = 0; at < count;) {
        uint32_t run = 0;
        while (at && run < MAX_MATCH && at + run < count && bytes[at + run] == bytes[at - 1])
            run++;
        if (run >= MIN_MATCH)
            put_run(stream, run);
        else
            put_symbol(stream, bytes[at]);
        at += run >= MIN_MATCH ? run : 1;
    }
    for (size_t at = 0; at < count; at++) {
        stream->adler_low = (stream->adler_low + bytes[at]) % ADLER_MODULUS;
        stream->adler_high = (stream->adler_high + stream->adler_low) % ADLER_MODULUS;
    }
}

static void filter_row(uint8_t *row, const struct wsi_window *window, const struct format_surface *pixels, uint32_t y)
{
    const struct format_channel *channels = format_info(window->format)->channels;
    uint8_t left[CHANNELS] = {0};
    *row++ = FILTER_SUB;
    for (uint32_t x = 0; x < window->extent.width; x++) {
        uint32_t texel = 0;
        memcpy(&texel, format_block_address(pixels, x, y), MIN(pixels->block_bytes, sizeof(texel)));
        for (uint32_t i = 0; i < CHANNELS; i++) {
            uint32_t largest = (1U << channels[i].bits) - 1;
            uint8_t value = (uint8_t)(((texel >> channels[i].shift & largest) * 255 + largest / 2) / largest);
            *row++ = (uint8_t)(value - left[i]);
            left[i] = value;
        }
    }
}

static uint8_t *put_word(uint8_t *out, uint32_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        *out++ = (uint8_t)(value >> shift);
    return out;
}

/* Frames the data from `chunk + 8` to `end`, and returns where the next chunk starts. */
static uint8_t *finish_chunk(uint8_t *chunk, const char type[4], uint8_t *end)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < ARRAY_COUNT(table); i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    memcpy(put_word(chunk, (uint32_t)(end - chunk - 8)), type, 4);
    for (const uint8_t *at = chunk + 4; at < end; at++)
        crc = crc >> 8 ^ table[(crc ^ *at) & 0xff];
    return put_word(end, ~crc);
}

static size_t row_bytes(const struct wsi_window *window)
{
    return 1 + (size_t)window->extent.width * CHANNELS;
}

/* Returns the file's end. `row` is scratch. */
static uint8_t *encode(uint8_t *file, uint8_t *row, const struct wsi_window *window,
                       const struct format_surface *pixels)
{
    static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'}, rgb8[] = {8, 2, 0, 0, 0};
    uint8_t *chunk = mempcpy(file, signature, sizeof(signature));
    uint8_t *header = put_word(put_word(chunk + 8, window->extent.width), window->extent.height);
    chunk = finish_chunk(chunk, "IHDR", mempcpy(header, rgb8, sizeof(rgb8)));

    struct deflate stream = {.next = chunk + 8, .adler_low = 1};
    put_bits(&stream, 0x0178, 16); /* zlib's header. */
    put_bits(&stream, 3, 3);       /* The last block, with fixed codes. */
    for (uint32_t y = 0; y < window->extent.height; y++) {
        filter_row(row, window, pixels, y);
        put_bytes(&stream, row, row_bytes(window));
    }
    put_symbol(&stream, END_OF_BLOCK);
    put_bits(&stream, 0, -stream.bit_count & 7);
    chunk = finish_chunk(chunk, "IDAT", put_word(stream.next, stream.adler_high << 16 | stream.adler_low));
    return finish_chunk(chunk, "IEND", chunk + 8);
}

static bool write_file(const char *directory, const uint8_t *data, size_t size_bytes)
{
    static atomic_uint frame_count;
    char path[UTIL_PATH_BYTES + 64], partial[sizeof(path) + 8];
    snprintf(path, sizeof(path), "%s/frame-%d-%06u.png", directory, getpid(), atomic_fetch_add(&frame_count, 1));
    snprintf(partial, sizeof(partial), "%s.part", path);
    if (mkdir(directory, 0777) && errno != EEXIST)
        return false;
    FILE *file = fopen(partial, "wbe");
    if (!file)
        return false;
    bool written = fwrite(data, size_bytes, 1, file) == 1;
    if (!fclose(file) && written && !rename(partial, path))
        return true;
    int error = errno;
    unlink(partial);
    errno = error;
    return false;
}

void wsi_save_frame(const char *directory, const struct wsi_window *window, const struct format_surface *pixels)
{
    enum { FRAMING_BYTES = 128 };
    static atomic_bool has_failed;
    size_t raw_bytes = row_bytes(window) * window->extent.height;
    uint8_t *row =
        malloc(row_bytes(window) + raw_bytes + raw_bytes / 8 + FRAMING_BYTES); /* Nine bits a byte at most. */
    bool saved = false;
    if (row) {
        uint8_t *file = row + row_bytes(window);
        saved = write_file(directory, file, (size_t)(encode(file, row, window, pixels) - file));
    }
    if (!saved && !atomic_exchange(&has_failed, true))
        util_log(UTIL_LOG_WARNING, "cannot save frames in %s: %m", directory);
    free(row);
}
