/* Transfers: copies, fills, clears, blits and resolves, each split over the pool when it is large enough to pay.
 *
 * A transfer is plain data for one region, and points at memory and at images that outlive it. Regions are as Vulkan
 * gives them, VK_REMAINING_* counts and several aspects at once included.
 *
 * Threads: one thread at a time uses a context. A transfer is complete when the call returns.
 * Failure: a transfer that cannot get memory or a routine marks the context's programs as failed. */
#pragma once
#include "format/layout.h"

struct program_context;
struct program_worker;
struct util_pool;

enum exec_transfer_kind {
    EXEC_TRANSFER_COPY_MEMORY, /* vkCmdCopyBuffer, and vkCmdUpdateBuffer from a copy of its data. */
    EXEC_TRANSFER_FILL_MEMORY,
    EXEC_TRANSFER_MEMORY_TO_IMAGE,
    EXEC_TRANSFER_IMAGE_TO_MEMORY,
    EXEC_TRANSFER_COPY_IMAGE,
    EXEC_TRANSFER_CLEAR_IMAGE,
    EXEC_TRANSFER_BLIT_IMAGE,
    EXEC_TRANSFER_RESOLVE_IMAGE,
};

struct exec_memory_copy {
    void *target;
    const void *source;
    uint64_t size_bytes;
};

struct exec_memory_fill {
    void *target;
    uint64_t size_bytes; /* Rounded down to whole words. */
    uint32_t word;
};

struct exec_memory_image_copy {
    const struct format_image *image;
    void *memory;                      /* With the region's buffer offset applied. */
    uint32_t row_length, image_height; /* In texels, or zero. */
    VkImageSubresourceLayers subresource;
    VkOffset3D offset;
    VkExtent3D extent;
    bool raw; /* VK_HOST_IMAGE_COPY_MEMCPY_BIT */
};

struct exec_image_copy {
    const struct format_image *target, *source;
    VkImageCopy region;
};

struct exec_image_resolve {
    struct exec_image_copy images;
    VkResolveModeFlagBits mode, stencil_mode; /* Integers have no average, and take sample 0 for one. */
    bool as_codes;                            /* sRGB is averaged as it is stored. */
};

struct exec_image_clear {
    const struct format_image *image;
    VkImageSubresourceRange range;
    VkClearValue value;
};

struct exec_image_blit {
    const struct format_image *target, *source;
    VkImageBlit region;
    VkFilter filter;
};

struct exec_transfer {
    enum exec_transfer_kind kind;
    union {
        struct exec_memory_copy memory_copy;
        struct exec_memory_fill memory_fill;
        struct exec_memory_image_copy memory_image_copy;
        struct exec_image_copy image_copy;
        struct exec_image_resolve image_resolve;
        struct exec_image_clear image_clear;
        struct exec_image_blit image_blit;
    };
};

struct exec_transfer_context {
    struct util_pool *pool;
    struct program_context *programs;
    /* One for each of the pool's seats. A blit or resolve creates those that are still NULL; the caller owns them. */
    struct program_worker **workers;
};

/* The caller has our floating-point state. Copies need nothing of the context and cannot fail, so a host copy passes
 * NULL and runs on its own thread. */
void exec_transfer_run(const struct exec_transfer_context *context, const struct exec_transfer *transfer);
