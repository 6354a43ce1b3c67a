/* Device memory. All of it starts as zeros. It counts against the heap whether it is touched or not, so that a program
 * which allocates until it is refused is refused, rather than killed. */
#include "vk/resource/memory.h"
#include "vk/external.h"
#include "vk/resource/sparse.h"
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Below this, a system call and fresh pages cost more than clearing memory of the C heap. */
    MIN_MAPPED_BYTES = 128 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
};

void vk_prefer_huge_pages(uint8_t *memory, size_t size_bytes)
{
    const size_t lead_bytes = -(uintptr_t)memory & (HUGE_PAGE_BYTES - 1);
    if (size_bytes >= lead_bytes + HUGE_PAGE_BYTES)
        madvise(memory + lead_bytes, (size_bytes - lead_bytes) & -(size_t)HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

static bool allocate_small(struct vk_memory *memory)
{
    memory->heap_block = calloc(1, memory->size_bytes + VK_ALLOCATION_ALIGNMENT + VK_MEMORY_SLACK_BYTES);
    if (!memory->heap_block)
        return false;
    memory->data = vk_at(memory->heap_block, -(uintptr_t)memory->heap_block & (VK_ALLOCATION_ALIGNMENT - 1));
    return true;
}

/* Huge pages save most faults at first touch, and most TLB misses in tiles and textures. They need an aligned start. */
static bool allocate_mapped(struct vk_memory *memory)
{
    size_t size_bytes = util_align(memory->size_bytes + VK_MEMORY_SLACK_BYTES, (size_t)sysconf(_SC_PAGESIZE));
    size_t spare_bytes = size_bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    uint8_t *start = mmap(NULL, size_bytes + spare_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;
    if (spare_bytes) {
        size_t lead_bytes = -(uintptr_t)start & (HUGE_PAGE_BYTES - 1);
        if (lead_bytes)
            munmap(start, lead_bytes);
        start += lead_bytes;
        munmap(start + size_bytes, spare_bytes - lead_bytes);
        vk_prefer_huge_pages(start, size_bytes);
    }
    memory->data = start;
    memory->mapped_bytes = size_bytes;
    return true;
}

static VkResult allocate_data(struct vk_device *device, struct vk_memory *memory, const VkMemoryAllocateInfo *info)
{
    VkResult result = vk_external_memory_init(device, memory, info);
    if (result != VK_SUCCESS || memory->data)
        return result;
    if (info->memoryTypeIndex == VK_SPARSE_MEMORY_TYPE)
        return vk_sparse_memory_init(device, memory);
    if (!(memory->size_bytes < MIN_MAPPED_BYTES ? allocate_small(memory) : allocate_mapped(memory)))
        return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "the system refused %" PRIu64 " bytes",
                       memory->size_bytes);
    const VkMemoryAllocateFlagsInfo *flags = VK_FIND(info, VkMemoryAllocateFlagsInfo);
    if (util_options()->poison && !(flags && flags->flags & VK_MEMORY_ALLOCATE_ZERO_INITIALIZE_BIT_EXT))
        memset(memory->data, UTIL_POISON_BYTE, memory->size_bytes);
    return VK_SUCCESS;
}

static bool reserve_heap(struct vk_physical_device *physical, uint64_t size_bytes)
{
    uint64_t used_bytes = atomic_load(&physical->heap_used_bytes);
    do {
        if (size_bytes > VK_MAX_ALLOCATION_BYTES || size_bytes > physical->heap_bytes - used_bytes)
            return false;
    } while (!atomic_compare_exchange_weak(&physical->heap_used_bytes, &used_bytes, used_bytes + size_bytes));
    return true;
}

static void memory_free(struct vk_device *device, const VkAllocationCallbacks *allocator, struct vk_memory *memory)
{
    atomic_fetch_sub(&device->instance->physical.heap_used_bytes, memory->size_bytes);
    free(memory->heap_block);
    if (memory->mapped_bytes)
        munmap(memory->data, memory->mapped_bytes);
    vk_shared_memory_free(&memory->shared);
    vk_sparse_memory_finish(device, memory);
    vk_object_free(device, allocator, memory);
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_AllocateMemory(VkDevice device_handle, const VkMemoryAllocateInfo *info,
                                                     const VkAllocationCallbacks *allocator, VkDeviceMemory *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_memory *memory = vk_object_new(device, allocator, sizeof(*memory), VK_OBJECT_TYPE_DEVICE_MEMORY);
    if (!memory)
        return vk_no_memory(device, "a memory object");

    VkResult result;
    if (reserve_heap(&device->instance->physical, info->allocationSize)) {
        memory->size_bytes = info->allocationSize;
        result = allocate_data(device, memory, info);
    } else {
        result = vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "the heap has no room for %" PRIu64 " bytes",
                         info->allocationSize);
    }
    if (result != VK_SUCCESS) {
        memory_free(device, allocator, memory);
        return result;
    }

    *out = vk_memory_to_handle(memory);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_FreeMemory(VkDevice device, VkDeviceMemory memory,
                                             const VkAllocationCallbacks *allocator)
{
    if (memory)
        memory_free(vk_device_from_handle(device), allocator, vk_memory_from_handle(memory));
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_MapMemory2(VkDevice device, const VkMemoryMapInfo *info, void **data)
{
    struct vk_memory *memory = vk_memory_from_handle(info->memory);
    const VkResult result = memory->data ? VK_SUCCESS : vk_sparse_memory_map(vk_device_from_handle(device), memory);
    if (result == VK_SUCCESS)
        *data = memory->data + info->offset;
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                                                VkDeviceSize size, VkMemoryMapFlags flags, void **data)
{
    return scoria_MapMemory2(device, &(VkMemoryMapInfo){VK_STYPE_VkMemoryMapInfo, NULL, flags, memory, offset, size},
                             data);
}

/* Memory is always mapped and coherent, so the next four have nothing to do. */

VKAPI_ATTR VkResult VKAPI_CALL scoria_UnmapMemory2(VkDevice device, const VkMemoryUnmapInfo *info)
{
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_UnmapMemory(VkDevice device, VkDeviceMemory memory)
{
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_FlushMappedMemoryRanges(VkDevice device, uint32_t count,
                                                              const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_InvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                                                   const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceMemoryCommitment(VkDevice device, VkDeviceMemory memory,
                                                            VkDeviceSize *size_bytes)
{
    *size_bytes = vk_memory_from_handle(memory)->size_bytes;
}

/* A priority says what to move out of a full heap first, and there is no other heap to move it to. */
VKAPI_ATTR void VKAPI_CALL scoria_SetDeviceMemoryPriorityEXT(VkDevice device, VkDeviceMemory memory, float priority)
{
}

/* Zero asks for no particular address: capture and replay is not supported. */
VKAPI_ATTR uint64_t VKAPI_CALL
scoria_GetDeviceMemoryOpaqueCaptureAddress(VkDevice device, const VkDeviceMemoryOpaqueCaptureAddressInfo *info)
{
    return 0;
}

void vk_fill_memory_requirements(VkMemoryRequirements2 *requirements, uint64_t size_bytes, bool is_sparse)
{
    requirements->memoryRequirements = (VkMemoryRequirements){size_bytes, VK_MEMORY_ALIGNMENT, VK_MEMORY_TYPE_BITS};
    if (is_sparse && size_bytes <= VK_MAX_ALLOCATION_BYTES)
        requirements->memoryRequirements = (VkMemoryRequirements){util_align(size_bytes, UTIL_SPARSE_PAGE_BYTES),
                                                                  UTIL_SPARSE_PAGE_BYTES, 1U << VK_SPARSE_MEMORY_TYPE};
    VkMemoryDedicatedRequirements *dedicated = VK_FIND(requirements, VkMemoryDedicatedRequirements);
    if (dedicated) {
        dedicated->prefersDedicatedAllocation = false;
        dedicated->requiresDedicatedAllocation = false;
    }
}

uint8_t *vk_memory_range(struct vk_device *device, VkDeviceMemory handle, VkDeviceSize offset_bytes,
                         uint64_t size_bytes, const char *what)
{
    struct vk_memory *memory = vk_memory_from_handle(handle);
    if (memory->in_sparse_file && vk_sparse_memory_map(device, memory) != VK_SUCCESS)
        return NULL;
    if (offset_bytes <= memory->size_bytes && size_bytes <= memory->size_bytes - offset_bytes)
        return memory->data + offset_bytes;
    vk_fail(device, VK_ERROR_VALIDATION_FAILED,
            "%s of %" PRIu64 " bytes does not fit at offset %" PRIu64 " in memory of %" PRIu64 " bytes", what,
            size_bytes, offset_bytes, memory->size_bytes);
    return NULL;
}

void vk_report_bound(const void *chain, VkResult result, VkResult *overall)
{
    const VkBindMemoryStatus *status = vk_find_struct(chain, VK_STYPE_VkBindMemoryStatus);
    if (status)
        *status->pResult = result;
    if (result != VK_SUCCESS)
        *overall = result;
}
