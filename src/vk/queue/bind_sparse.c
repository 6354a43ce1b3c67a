/* vkQueueBindSparse: each batch becomes a submission with a list of mappings in place of commands. */
#include "vk/device/device.h"
#include "vk/queue/queue.h"
#include "vk/resource/image.h"
#include "vk/resource/sparse.h"

#include <stdlib.h>

enum { PAGE_BYTES = UTIL_SPARSE_PAGE_BYTES };

struct list {
    struct vk_device *device;
    struct vk_sparse_binds *binds;
    size_t capacity;
    VkResult result;
};

static bool continues(const struct vk_sparse_bind *last, const struct vk_sparse_bind *next)
{
    return last->address + last->size_bytes == next->address && last->fd == next->fd &&
           (next->fd < 0 || last->file_offset_bytes + last->size_bytes == next->file_offset_bytes);
}

static void push(struct list *list, struct vk_sparse_bind bind)
{
    const size_t count = list->binds ? list->binds->count : 0;
    if (count && continues(&list->binds->items[count - 1], &bind)) {
        list->binds->items[count - 1].size_bytes += bind.size_bytes;
        return;
    }
    if (count == list->capacity) {
        struct vk_sparse_binds *grown = realloc(list->binds, sizeof(*grown) + (2 * count + 8) * sizeof(bind));
        if (!grown) {
            list->result = vk_no_memory(list->device, "sparse bindings");
            return;
        }
        list->binds = grown;
        list->capacity = 2 * count + 8;
    }
    list->binds->items[count] = bind;
    list->binds->count = count + 1;
}

static bool fits(uint64_t offset_bytes, uint64_t size_bytes, uint64_t whole_bytes)
{
    return offset_bytes % PAGE_BYTES == 0 && offset_bytes <= whole_bytes && size_bytes <= whole_bytes - offset_bytes;
}

static void add(struct list *list, const struct vk_sparse_range *range, const VkSparseMemoryBind *bind)
{
    const struct vk_memory *memory = vk_memory_from_handle(bind->memory);
    const uint64_t size_bytes = util_align(bind->size, PAGE_BYTES);
    if (list->result != VK_SUCCESS || !size_bytes)
        return;
    if (!fits(bind->resourceOffset, size_bytes, range->size_bytes) ||
        (memory && !fits(bind->memoryOffset, size_bytes, memory->size_bytes)))
        list->result = vk_fail(list->device, VK_ERROR_VALIDATION_FAILED,
                               "a sparse binding is not whole blocks within its resource and its memory");
    else if (memory && !memory->in_sparse_file && !memory->shared.data)
        list->result = vk_fail(list->device, VK_ERROR_VALIDATION_FAILED, "a sparse binding needs memory of type %d",
                               VK_SPARSE_MEMORY_TYPE);
    else
        push(list, (struct vk_sparse_bind){
                       .address = range->data + bind->resourceOffset,
                       .size_bytes = size_bytes,
                       .file_offset_bytes = memory ? memory->file_offset_bytes + bind->memoryOffset : 0,
                       .fd = !memory                  ? -1
                             : memory->in_sparse_file ? list->device->sparse_file.fd
                                                      : memory->shared.fd,
                       .has_holes = range->has_holes,
                   });
}

/* The region's pages take the memory row by row, and then slab by slab. */
static void add_region(struct list *list, const struct vk_image *image, const VkSparseImageMemoryBind *bind)
{
    const struct format_layout *layout = &image->texels.planes[0];
    if (layout->tiling < FORMAT_PAGED || bind->subresource.mipLevel >= layout->level_count) {
        list->result =
            vk_fail(list->device, VK_ERROR_VALIDATION_FAILED, "a sparse binding names a level that has no residency");
        return;
    }
    const struct format_info *format = format_info(layout->format);
    const struct format_level *level = &layout->levels[bind->subresource.mipLevel];
    const struct format_page_shape shape = format_page_shape(layout->tiling, layout->block_bytes);
    const VkExtent3D page = {(uint32_t)format->block_width << shape.x, (uint32_t)format->block_height << shape.y,
                             1U << shape.z};
    const uint64_t first_slab = layout->volume ? (uint32_t)bind->offset.z / page.depth : bind->subresource.arrayLayer;

    VkSparseMemoryBind row = {0, (uint64_t)DIV_ROUND_UP(bind->extent.width, page.width) * PAGE_BYTES, bind->memory,
                              bind->memoryOffset};
    for (uint32_t z = 0; z < DIV_ROUND_UP(bind->extent.depth, page.depth) && list->result == VK_SUCCESS; z++) {
        for (uint32_t y = 0; y < DIV_ROUND_UP(bind->extent.height, page.height); y++) {
            row.resourceOffset = level->offset_bytes + (first_slab + z) * level->sheet_stride_bytes +
                                 ((uint64_t)bind->offset.y / page.height + y) * level->row_stride_bytes +
                                 (uint64_t)bind->offset.x / page.width * PAGE_BYTES;
            add(list, &image->sparse, &row);
            row.memoryOffset += row.size;
        }
    }
}

static VkResult read_binds(struct vk_device *device, const VkBindSparseInfo *info, struct vk_sparse_binds **binds)
{
    struct list list = {device};
    for (uint32_t i = 0; i < info->bufferBindCount; i++) {
        const VkSparseBufferMemoryBindInfo *of = &info->pBufferBinds[i];
        for (uint32_t j = 0; j < of->bindCount; j++)
            add(&list, &vk_buffer_from_handle(of->buffer)->sparse, &of->pBinds[j]);
    }
    for (uint32_t i = 0; i < info->imageOpaqueBindCount; i++) {
        const VkSparseImageOpaqueMemoryBindInfo *of = &info->pImageOpaqueBinds[i];
        for (uint32_t j = 0; j < of->bindCount; j++)
            add(&list, &vk_image_from_handle(of->image)->sparse, &of->pBinds[j]);
    }
    for (uint32_t i = 0; i < info->imageBindCount; i++) {
        const VkSparseImageMemoryBindInfo *of = &info->pImageBinds[i];
        for (uint32_t j = 0; j < of->bindCount; j++)
            add_region(&list, vk_image_from_handle(of->image), &of->pBinds[j]);
    }
    *binds = list.binds;
    return list.result;
}

/* Into the memory at `*next`, which moves on. */
static const VkSemaphoreSubmitInfo *read_semaphores(VkSemaphoreSubmitInfo **next, uint32_t count,
                                                    const VkSemaphore *semaphores, uint32_t value_count,
                                                    const uint64_t *values)
{
    VkSemaphoreSubmitInfo *infos = *next;
    for (uint32_t i = 0; i < count; i++)
        infos[i] =
            (VkSemaphoreSubmitInfo){.semaphore = semaphores[i], .value = i < value_count && values ? values[i] : 0};
    *next += count;
    return infos;
}

static VkSubmitInfo2 read_submit(const VkBindSparseInfo *info, VkSemaphoreSubmitInfo **next)
{
    const VkTimelineSemaphoreSubmitInfo *given = VK_FIND(info, VkTimelineSemaphoreSubmitInfo);
    const VkTimelineSemaphoreSubmitInfo values = given ? *given : (VkTimelineSemaphoreSubmitInfo){0};
    VkSubmitInfo2 submit = {.waitSemaphoreInfoCount = info->waitSemaphoreCount,
                            .signalSemaphoreInfoCount = info->signalSemaphoreCount};
    submit.pWaitSemaphoreInfos = read_semaphores(next, info->waitSemaphoreCount, info->pWaitSemaphores,
                                                 values.waitSemaphoreValueCount, values.pWaitSemaphoreValues);
    submit.pSignalSemaphoreInfos = read_semaphores(next, info->signalSemaphoreCount, info->pSignalSemaphores,
                                                   values.signalSemaphoreValueCount, values.pSignalSemaphoreValues);
    return submit;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_QueueBindSparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *infos,
                                                      VkFence fence)
{
    struct vk_queue *queue = vk_queue_from_handle(handle);
    size_t semaphore_count = 0, size_bytes = count * sizeof(VkSubmitInfo2);
    for (uint32_t i = 0; i < count; i++)
        semaphore_count += (size_t)infos[i].waitSemaphoreCount + infos[i].signalSemaphoreCount;
    const size_t binds_at = vk_reserve(&size_bytes, count + 1, sizeof(struct vk_sparse_binds *));
    const size_t semaphores_at = vk_reserve(&size_bytes, semaphore_count, sizeof(VkSemaphoreSubmitInfo));
    VkSubmitInfo2 *submits = vk_host_alloc(&queue->device->allocator, size_bytes, VK_SYSTEM_ALLOCATION_SCOPE_COMMAND);
    if (!submits)
        return vk_no_memory(queue->device, "a submission");

    struct vk_sparse_binds **binds = (struct vk_sparse_binds **)vk_at(submits, binds_at);
    VkSemaphoreSubmitInfo *semaphores = vk_at(submits, semaphores_at);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++) {
        submits[i] = read_submit(&infos[i], &semaphores);
        result = read_binds(queue->device, &infos[i], &binds[i]);
    }
    if (result == VK_SUCCESS)
        result = vk_queue_submit(queue, count, submits, binds, fence);
    for (uint32_t i = 0; i < count && result != VK_SUCCESS; i++)
        free(binds[i]);
    vk_host_free(&queue->device->allocator, submits);
    return result;
}
