/* Device memory and buffers. Device memory is ordinary memory of the process, and a device address is a pointer. */
#pragma once
#include "exec/commands.h"
#include "vk/device/device.h"
#include "vk/resource/shared_memory.h"

enum {
    VK_MEMORY_TYPE_BITS = 1,
    VK_SPARSE_MEMORY_TYPE = 1,     /* Its pages can be mapped a second time. */
    VK_ALLOCATION_ALIGNMENT = 256, /* Vulkan asks this much of an acceleration structure's address. */
    VK_MEMORY_ALIGNMENT = 64,      /* Of other buffers, and of images: a cache line. */
    /* Readable bytes after the end of memory that the driver allocates, so that a vector load may overshoot. */
    VK_MEMORY_SLACK_BYTES = 64,
};
#define VK_MAX_ALLOCATION_BYTES (UINT64_C(1) << 36)

struct vk_memory {
    struct vk_object object;
    uint8_t *data;
    uint64_t size_bytes;
    /* What freeing gives back. Memory that the application lends has none of these. */
    void *heap_block;
    size_t mapped_bytes; /* From `data` on. */
    struct vk_shared_memory shared;

    bool in_sparse_file;
    uint64_t file_offset_bytes;
};

/* The address space of a sparse resource. A zeroed struct holds none. */
struct vk_sparse_range {
    uint8_t *data;
    uint64_t size_bytes; /* Whole pages. */
    bool has_holes;      /* It may be used while pages are unbound. */
};

struct vk_buffer {
    struct vk_object object;
    uint64_t size_bytes;
    uint8_t *data; /* NULL until it is bound. */
    struct vk_sparse_range sparse;
    VkBufferUsageFlags2 usage;
    bool holds_descriptors;
    struct vk_buffer *next, **link; /* In the device's list of descriptor buffers. */
};

VK_DEFINE_CASTS(vk_memory, VkDeviceMemory)
VK_DEFINE_CASTS(vk_buffer, VkBuffer)

/* Cut to the buffer's end, which also serves VK_WHOLE_SIZE. A null handle gives the null span. */
static inline struct abi_span vk_buffer_span(VkBuffer handle, VkDeviceSize offset_bytes, VkDeviceSize size_bytes)
{
    const struct vk_buffer *buffer = vk_buffer_from_handle(handle);
    if (!buffer || !buffer->data || offset_bytes > buffer->size_bytes)
        return (struct abi_span){0};
    return (struct abi_span){buffer->data + offset_bytes, MIN(size_bytes, buffer->size_bytes - offset_bytes)};
}

static inline void *vk_buffer_at(VkBuffer handle, VkDeviceSize offset_bytes)
{
    return vk_buffer_span(handle, offset_bytes, VK_WHOLE_SIZE).data;
}

/* From an address to the end of the descriptor buffer that it is in, or the null span. */
struct abi_span vk_find_descriptor_buffer(struct vk_device *device, VkDeviceAddress address);

/* A hint, for the whole huge pages in this memory: they save most of the faults at first touch. */
void vk_prefer_huge_pages(uint8_t *memory, size_t size_bytes);

void vk_fill_memory_requirements(VkMemoryRequirements2 *requirements, uint64_t size_bytes, bool is_sparse);
/* Where `what` would start. NULL, with an error message, if it would not end inside the memory. */
MUST_USE uint8_t *vk_memory_range(struct vk_device *device, VkDeviceMemory handle, VkDeviceSize offset_bytes,
                                  uint64_t size_bytes, const char *what);
/* Answers a VkBindMemoryStatus in the chain of one binding, and keeps a failure as the result of them all. */
void vk_report_bound(const void *chain, VkResult result, VkResult *overall);
