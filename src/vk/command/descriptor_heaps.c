/* Descriptor heaps and push data, which belong to every bind point. The driver reserves nothing in a heap. A secondary
 * command buffer inherits the heaps by not binding any. */
#include "vk/command/resources.h"

enum { ALL_BIND_POINTS = (1 << SHADER_BIND_POINT_COUNT) - 1 };

static void bind_heap(VkCommandBuffer cmd, enum abi_heap heap, VkDeviceAddressRangeEXT range)
{
    vk_cmd_bind_set(cmd, ALL_BIND_POINTS, heap,
                    (struct abi_span){(void *)(uintptr_t)range.address, range.address ? range.size : 0});
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindResourceHeapEXT(VkCommandBuffer cmd, const VkBindHeapInfoEXT *info)
{
    bind_heap(cmd, ABI_RESOURCE_HEAP, info->heapRange);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdBindSamplerHeapEXT(VkCommandBuffer cmd, const VkBindHeapInfoEXT *info)
{
    bind_heap(cmd, ABI_SAMPLER_HEAP, info->heapRange);
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdPushDataEXT(VkCommandBuffer cmd, const VkPushDataInfoEXT *info)
{
    vk_cmd_push_bytes(cmd, ALL_BIND_POINTS, info->offset, info->data.address, info->data.size);
}
