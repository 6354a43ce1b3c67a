/* Buffers and their views. */
#include "vk/device/checks.h"
#include "vk/resource/image.h"
#include "vk/resource/sparse.h"
#include <inttypes.h>

/* A descriptor buffer is bound by its address alone, and this list is how its end is found. */
static void list_descriptor_buffer(struct vk_device *device, struct vk_buffer *buffer)
{
    pthread_mutex_lock(&device->lock);
    buffer->next = device->descriptor_buffers;
    buffer->link = &device->descriptor_buffers;
    if (buffer->next)
        buffer->next->link = &buffer->next;
    device->descriptor_buffers = buffer;
    pthread_mutex_unlock(&device->lock);
}

static void place(struct vk_device *device, struct vk_buffer *buffer, uint8_t *data)
{
    buffer->data = data;
    if (buffer->holds_descriptors)
        list_descriptor_buffer(device, buffer);
    vk_note_resource(device, &buffer->object, buffer->data, buffer->size_bytes);
}

static VkBufferUsageFlags2 usage_of(const VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags2CreateInfo *wide = VK_FIND(info, VkBufferUsageFlags2CreateInfo);
    return wide ? wide->usage : info->usage;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateBuffer(VkDevice device_handle, const VkBufferCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator, VkBuffer *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    if (info->size > VK_MAX_ALLOCATION_BYTES)
        return vk_fail(device, VK_ERROR_OUT_OF_DEVICE_MEMORY, "a buffer of %" PRIu64 " bytes is past maxBufferSize",
                       info->size);
    struct vk_buffer *buffer = vk_object_new(device, allocator, sizeof(*buffer), VK_OBJECT_TYPE_BUFFER);
    if (!buffer)
        return vk_no_memory(device, "a buffer");
    buffer->size_bytes = info->size;
    buffer->usage = usage_of(info);
    buffer->holds_descriptors = buffer->usage & (VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT |
                                                 VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT |
                                                 VK_BUFFER_USAGE_PUSH_DESCRIPTORS_DESCRIPTOR_BUFFER_BIT_EXT);
    if (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) {
        const VkResult result = vk_sparse_range_init(device, &buffer->sparse, info->size,
                                                     info->flags & VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT);
        if (result != VK_SUCCESS) {
            vk_object_free(device, allocator, buffer);
            return result;
        }
        place(device, buffer, buffer->sparse.data);
    }
    *out = vk_buffer_to_handle(buffer);
    return VK_SUCCESS;
}

static void unlist_descriptor_buffer(struct vk_device *device, struct vk_buffer *buffer)
{
    pthread_mutex_lock(&device->lock);
    *buffer->link = buffer->next;
    if (buffer->next)
        buffer->next->link = buffer->link;
    pthread_mutex_unlock(&device->lock);
}

/* Of buffers that alias, the one that reaches furthest counts. */
struct abi_span vk_find_descriptor_buffer(struct vk_device *device, VkDeviceAddress address)
{
    struct abi_span found = {0};
    pthread_mutex_lock(&device->lock);
    for (const struct vk_buffer *buffer = device->descriptor_buffers; buffer; buffer = buffer->next) {
        const uint64_t offset_bytes = address - (uintptr_t)buffer->data;
        if (offset_bytes < buffer->size_bytes && buffer->size_bytes - offset_bytes > found.size_bytes)
            found = (struct abi_span){buffer->data + offset_bytes, buffer->size_bytes - offset_bytes};
    }
    pthread_mutex_unlock(&device->lock);
    return found;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyBuffer(VkDevice device, VkBuffer buffer,
                                                const VkAllocationCallbacks *allocator)
{
    check_remove_resource(program_reports(vk_device_from_handle(device)->programs), vk_buffer_from_handle(buffer));
    if (buffer && vk_buffer_from_handle(buffer)->holds_descriptors && vk_buffer_from_handle(buffer)->data)
        unlist_descriptor_buffer(vk_device_from_handle(device), vk_buffer_from_handle(buffer));
    if (buffer)
        vk_sparse_range_finish(&vk_buffer_from_handle(buffer)->sparse);
    vk_object_free(vk_device_from_handle(device), allocator, vk_buffer_from_handle(buffer));
}

static void fill_requirements(VkMemoryRequirements2 *requirements, uint64_t size_bytes, VkBufferUsageFlags2 usage,
                              bool is_sparse)
{
    vk_fill_memory_requirements(requirements, size_bytes, is_sparse);
    if (usage & VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR && !is_sparse)
        requirements->memoryRequirements.alignment = VK_ALLOCATION_ALIGNMENT;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetDeviceBufferMemoryRequirements(VkDevice device,
                                                                    const VkDeviceBufferMemoryRequirements *info,
                                                                    VkMemoryRequirements2 *requirements)
{
    fill_requirements(requirements, info->pCreateInfo->size, usage_of(info->pCreateInfo),
                      info->pCreateInfo->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetBufferMemoryRequirements2(VkDevice device,
                                                               const VkBufferMemoryRequirementsInfo2 *info,
                                                               VkMemoryRequirements2 *requirements)
{
    const struct vk_buffer *buffer = vk_buffer_from_handle(info->buffer);
    fill_requirements(requirements, buffer->size_bytes, buffer->usage, buffer->sparse.data);
}

VKAPI_ATTR void VKAPI_CALL scoria_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                                              VkMemoryRequirements *requirements)
{
    VkMemoryRequirements2 newer = {.sType = VK_STYPE_VkMemoryRequirements2};
    scoria_GetBufferMemoryRequirements2(device, &(VkBufferMemoryRequirementsInfo2){.buffer = buffer}, &newer);
    *requirements = newer.memoryRequirements;
}

static VkResult bind(struct vk_device *device, const VkBindBufferMemoryInfo *info)
{
    struct vk_buffer *buffer = vk_buffer_from_handle(info->buffer);
    if (buffer->data)
        return vk_fail(device, VK_ERROR_VALIDATION_FAILED, "a buffer is bound to memory a second time");
    uint8_t *data = vk_memory_range(device, info->memory, info->memoryOffset, buffer->size_bytes, "a buffer");
    if (!data)
        return VK_ERROR_VALIDATION_FAILED;
    place(device, buffer, data);
    return VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_BindBufferMemory2(VkDevice device, uint32_t count,
                                                        const VkBindBufferMemoryInfo *infos)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++)
        vk_report_bound(infos[i].pNext, bind(vk_device_from_handle(device), &infos[i]), &result);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                                       VkDeviceSize offset)
{
    return scoria_BindBufferMemory2(
        device, 1, &(VkBindBufferMemoryInfo){.buffer = buffer, .memory = memory, .memoryOffset = offset});
}

VKAPI_ATTR VkDeviceAddress VKAPI_CALL scoria_GetBufferDeviceAddress(VkDevice device,
                                                                    const VkBufferDeviceAddressInfo *info)
{
    return (uintptr_t)vk_buffer_from_handle(info->buffer)->data;
}

/* Zero asks for no particular address: capture and replay is not supported. */
VKAPI_ATTR uint64_t VKAPI_CALL scoria_GetBufferOpaqueCaptureAddress(VkDevice device,
                                                                    const VkBufferDeviceAddressInfo *info)
{
    return 0;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_CreateBufferView(VkDevice device_handle, const VkBufferViewCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator, VkBufferView *out)
{
    struct vk_device *device = vk_device_from_handle(device_handle);
    struct vk_buffer_view *view = vk_object_new(device, allocator, sizeof(*view), VK_OBJECT_TYPE_BUFFER_VIEW);
    if (!view)
        return vk_no_memory(device, "a buffer view");
    struct abi_span span = vk_buffer_span(info->buffer, info->offset, info->range);
    abi_describe_texel_buffer(&view->descriptor, info->format, span.data, span.size_bytes);
    *out = vk_buffer_view_to_handle(view);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL scoria_DestroyBufferView(VkDevice device, VkBufferView view,
                                                    const VkAllocationCallbacks *allocator)
{
    vk_object_free(vk_device_from_handle(device), allocator, vk_buffer_view_from_handle(view));
}
