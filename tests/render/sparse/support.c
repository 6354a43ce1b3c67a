#include "render/sparse/support.h"

VkDeviceMemory pages_new(struct test *t, VkMemoryRequirements needs, uint32_t count)
{
    EXPECT_EQ(needs.alignment, PAGE_BYTES);
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, (VkDeviceSize)count * PAGE_BYTES,
                                       (uint32_t)__builtin_ctz(needs.memoryTypeBits)};
    VkDeviceMemory memory;
    EXPECT_VK(vkAllocateMemory(test_gpu(t)->device, &info, NULL, &memory));
    test_own(t, (PFN_vkVoidFunction)vkFreeMemory, memory);
    return memory;
}

VkResult bind_sparse(struct test *t, VkBindSparseInfo info)
{
    test_submit(t);
    info.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO;
    const VkResult result = vkQueueBindSparse(test_gpu(t)->queue, 1, &info, VK_NULL_HANDLE);
    return result == VK_SUCCESS ? vkQueueWaitIdle(test_gpu(t)->queue) : result;
}
