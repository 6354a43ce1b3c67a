/* Sparse resources. Each owns a range of address space, and binding maps pages of a file into it. */
#pragma once
#include "vk/resource/memory.h"

#define VK_SPARSE_ADDRESS_SPACE_BYTES (UINT64_C(1) << 40)

/* Memory of the sparse type has no address of its own until it is mapped, so that it takes none of the process's
 * mappings. */
MUST_USE VkResult vk_sparse_memory_init(struct vk_device *device, struct vk_memory *memory);
MUST_USE VkResult vk_sparse_memory_map(struct vk_device *device, struct vk_memory *memory);
void vk_sparse_memory_finish(struct vk_device *device, struct vk_memory *memory);

MUST_USE VkResult vk_sparse_range_init(struct vk_device *device, struct vk_sparse_range *range, uint64_t size_bytes,
                                       bool has_holes);
void vk_sparse_range_finish(struct vk_sparse_range *range);

/* Pages in a row that are bound to pages in a row. */
struct vk_sparse_bind {
    uint8_t *address;
    uint64_t size_bytes, file_offset_bytes;
    int fd; /* Negative: they are unbound. */
    bool has_holes;
};

/* On the driver's heap. */
struct vk_sparse_binds {
    size_t count;
    struct vk_sparse_bind items[];
};

/* Loses the device if the system refuses. */
void vk_sparse_apply(struct vk_device *device, const struct vk_sparse_binds *binds);

/* Whether such an image, of one sample, can have sparse residency. */
bool vk_can_be_paged(VkFormat format, VkImageType type, VkImageTiling tiling);
