/* What the kinds of transfer share. */
#pragma once
#include "exec/transfer.h"
#include "util/pool.h"

/* The slices of one level that a region covers. */
struct exec_slices {
    const struct format_layout *layout;
    uint8_t *memory; /* Of the plane. */
    uint32_t level, first, count;
};

/* `z` and `depth` select the slices of a volume, and the subresource's layers those of any other image. */
struct exec_slices exec_slices(const struct format_image *image, VkImageAspectFlags aspect,
                               const VkImageSubresourceLayers *subresource, uint32_t z, uint32_t depth);

static inline struct format_surface exec_slice_surface(const struct exec_slices *slices, uint32_t index,
                                                       uint32_t sample)
{
    return format_surface(slices->layout, slices->memory, slices->level, slices->first + index, sample);
}

/* Does rows `first_row` up to `end_row` of one surface. */
typedef void exec_band_fn(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat);

/* The same rows of several surfaces. */
struct exec_bands {
    exec_band_fn *run;
    const void *job;
    uint32_t surface_count, first_row, end_row;
    uint64_t row_cost_bytes; /* How many bytes could be copied in the time that a row takes. */
};

/* Cuts them into bands, at rows of patches, and runs those on the pool, or on this thread when they are few. */
void exec_run_bands(const struct exec_transfer_context *context, const struct exec_bands *bands);

void exec_copy_image(const struct exec_transfer_context *context, const struct exec_image_copy *copy);
void exec_blit_image(const struct exec_transfer_context *context, const struct exec_image_blit *blit);
void exec_resolve_image(const struct exec_transfer_context *context, const struct exec_image_copy *resolve);
