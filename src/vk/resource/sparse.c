/* The memory and the address space of sparse resources. */
#include "vk/resource/sparse.h"
#include "vk/device/device.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAPPING_LIMIT "the process may have no more mappings than vm.max_map_count"

static uint64_t file_bytes(const struct vk_memory *memory)
{
    return util_align(memory->size_bytes + VK_MEMORY_SLACK_BYTES, (uint64_t)sysconf(_SC_PAGESIZE));
}

/* A range of the file is used once, so no stale binding reaches a later allocation. */
VkResult vk_sparse_memory_init(struct vk_device *device, struct vk_memory *memory)
{
    pthread_mutex_lock(&device->lock);
    const uint64_t offset_bytes = device->sparse_file.size_bytes, end_bytes = offset_bytes + file_bytes(memory);
    const int fd = offset_bytes ? device->sparse_file.fd : memfd_create("scoria-sparse", MFD_CLOEXEC);
    memory->in_sparse_file = fd >= 0 && !ftruncate(fd, (off_t)end_bytes);
    memory->file_offset_bytes = offset_bytes;
    if (memory->in_sparse_file) {
        device->sparse_file.size_bytes = end_bytes;
        if (!offset_bytes)
            device->sparse_file.fd = fd;
    } else if (fd >= 0 && !offset_bytes) {
        close(fd);
    }
    pthread_mutex_unlock(&device->lock);
    return memory->in_sparse_file
               ? VK_SUCCESS
               : vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "the system refused %" PRIu64 " bytes of shared memory",
                         memory->size_bytes);
}

VkResult vk_sparse_memory_map(struct vk_device *device, struct vk_memory *memory)
{
    pthread_mutex_lock(&device->lock);
    void *data = memory->data ? memory->data
                              : mmap(NULL, file_bytes(memory), PROT_READ | PROT_WRITE, MAP_SHARED,
                                     device->sparse_file.fd, (off_t)memory->file_offset_bytes);
    if (data != MAP_FAILED && !memory->data) {
        memory->data = data;
        memory->mapped_bytes = file_bytes(memory);
    }
    pthread_mutex_unlock(&device->lock);
    return data != MAP_FAILED ? VK_SUCCESS
                              : vk_fail(device, VK_ERROR_MEMORY_MAP_FAILED, "memory cannot be mapped: " MAPPING_LIMIT);
}

void vk_sparse_memory_finish(struct vk_device *device, struct vk_memory *memory)
{
    if (memory->in_sparse_file)
        fallocate(device->sparse_file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)memory->file_offset_bytes,
                  (off_t)file_bytes(memory));
}

static void *map_zeros(void *address, uint64_t size_bytes)
{
    return mmap(address, size_bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
}

/* One page more follows it, for vector loads that overshoot. */
VkResult vk_sparse_range_init(struct vk_device *device, struct vk_sparse_range *range, uint64_t size_bytes,
                              bool has_holes)
{
    enum { PAGE_BYTES = UTIL_SPARSE_PAGE_BYTES };
    size_bytes = util_align(size_bytes, PAGE_BYTES);
    uint8_t *start = map_zeros(NULL, size_bytes + 2 * (uint64_t)PAGE_BYTES);
    if (start != MAP_FAILED) {
        const size_t lead_bytes = -(uintptr_t)start % PAGE_BYTES;
        if (lead_bytes)
            munmap(start, lead_bytes);
        *range = (struct vk_sparse_range){start + lead_bytes, size_bytes, has_holes && util_holes_begin()};
        munmap(range->data + size_bytes + PAGE_BYTES, PAGE_BYTES - lead_bytes);
    }
    if (start == MAP_FAILED || range->has_holes != has_holes) {
        vk_sparse_range_finish(range);
        return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY,
                       "the system refused the address space for a sparse resource of %" PRIu64 " bytes", size_bytes);
    }
    if (has_holes)
        util_mark_holes(range->data, size_bytes, true);
    return VK_SUCCESS;
}

void vk_sparse_range_finish(struct vk_sparse_range *range)
{
    if (range->has_holes) {
        util_mark_holes(range->data, range->size_bytes, false);
        util_holes_end();
    }
    if (range->data)
        munmap(range->data, range->size_bytes + UTIL_SPARSE_PAGE_BYTES);
    *range = (struct vk_sparse_range){0};
}

void vk_sparse_apply(struct vk_device *device, const struct vk_sparse_binds *binds)
{
    for (const struct vk_sparse_bind *bind = binds->items; bind < binds->items + binds->count; bind++) {
        const void *mapped = bind->fd < 0 ? map_zeros(bind->address, bind->size_bytes)
                                          : mmap(bind->address, bind->size_bytes, PROT_READ | PROT_WRITE,
                                                 MAP_SHARED | MAP_FIXED, bind->fd, (off_t)bind->file_offset_bytes);
        if (mapped == MAP_FAILED) {
            program_cancel(device->programs, errno == ENOMEM ? "a sparse binding failed: " MAPPING_LIMIT
                                                             : "a sparse binding failed: its memory cannot be mapped");
            return;
        }
        if (bind->has_holes)
            util_mark_holes(bind->address, bind->size_bytes, bind->fd < 0);
    }
}
