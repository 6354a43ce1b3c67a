/* What the kinds of transfer share. */
#pragma once
#include "exec/transfer.h"
#include "util/pool.h"

/* The sheets of one level that a region covers. */
struct exec_sheets {
    struct format_surface surface;
    uint32_t count;
    const struct format_level *level;
    bool volume;
};

/* `z` and `depth` select the sheets of a volume, and the subresource's layers those of any other image. */
struct exec_sheets exec_sheets(const struct format_image *image, VkImageAspectFlags aspect,
                               const VkImageSubresourceLayers *subresource, uint32_t z, uint32_t depth);

/* Does rows `first_row` up to `end_row` of one surface. */
typedef void exec_band_fn(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat);

/* The same rows of several surfaces. */
struct exec_bands {
    exec_band_fn *run;
    const void *job;
    uint32_t surface_count, first_row, end_row;
    uint64_t row_cost_bytes; /* How many bytes could be copied in the time that a row takes. */
};

/* Cuts them into bands, at rows of stamps, and runs those on the pool, or on this thread when they are few. */
void exec_run_bands(const struct exec_transfer_context *context, const struct exec_bands *bands);

void exec_copy_image(const struct exec_transfer_context *context, const struct exec_image_copy *copy);
void exec_blit_image(const struct exec_transfer_context *context, const struct exec_image_blit *blit);
void exec_resolve_image(const struct exec_transfer_context *context, const struct exec_image_resolve *resolve);
