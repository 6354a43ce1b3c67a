#include <dlfcn.h>
#include <stdlib.h>

#include "render/sparse/support.h"

struct sparse_buffer {
    struct test_buffer buffer;
    VkDeviceMemory memory; /* Of two pages. */
};

static struct sparse_buffer buffer_new(struct test *t, VkDeviceSize page_count)
{
    const VkDevice device = test_gpu(t)->device;
    const VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL,
                                     VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT |
                                         VK_BUFFER_CREATE_SPARSE_ALIASED_BIT,
                                     page_count * PAGE_BYTES,
                                     VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    struct sparse_buffer sparse = {{.size_bytes = info.size}};
    EXPECT_VK(vkCreateBuffer(device, &info, NULL, &sparse.buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, sparse.buffer.handle, &needs);
    sparse.memory = pages_new(t, needs, 2);
    TEST_OWN(t, Buffer, sparse.buffer.handle);
    return sparse;
}

static VkResult bind(struct test *t, const struct sparse_buffer *sparse, const VkSparseMemoryBind *binds,
                     uint32_t count)
{
    return bind_sparse(
        t, (VkBindSparseInfo){.bufferBindCount = 1,
                              .pBufferBinds = &(VkSparseBufferMemoryBindInfo){sparse->buffer.handle, count, binds}});
}

/* A negative `source` unbinds. */
static void bind_page(struct test *t, const struct sparse_buffer *sparse, VkDeviceSize page, int source)
{
    EXPECT_VK(bind(t, sparse,
                   &(VkSparseMemoryBind){page * PAGE_BYTES, PAGE_BYTES, source < 0 ? VK_NULL_HANDLE : sparse->memory,
                                         source > 0 ? PAGE_BYTES : 0},
                   1));
}

static void expect_pages(struct test *t, const struct sparse_buffer *sparse, const uint32_t values[4])
{
    const struct test_buffer *copy = test_buffer_new(t, sparse->buffer.size_bytes, NULL);
    test_barrier(t);
    vkCmdCopyBuffer(test_commands(t), sparse->buffer.handle, copy->handle, 1,
                    &(VkBufferCopy){.size = copy->size_bytes});
    test_submit(t);
    for (uint32_t i = 0; i < 4 * PAGE_WORDS; i++)
        EXPECT_EQ(((const uint32_t *)copy->data)[i], values[i / PAGE_WORDS]);
}

TEST_EACH_TIER(unbound_pages_of_a_buffer_read_zero_and_drop_writes)
{
    const struct sparse_buffer sparse = buffer_new(t, 4);
    bind_page(t, &sparse, 1, 1);
    bind_page(t, &sparse, 2, 0);
    vkCmdFillBuffer(test_commands(t), sparse.buffer.handle, 0, VK_WHOLE_SIZE, 7);
    expect_pages(t, &sparse, (uint32_t[]){0, 7, 7, 0});
    test_dispatch(
        t, &(struct test_dispatch) {
            GLSL(
        layout(local_size_x = 64) in;
        layout(binding = 0) coherent buffer Data { uint words[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            words[i] += i / 16384 + 1;
            atomicAdd(words[i], 100);
        }), .groups = {4 * PAGE_WORDS / 64}, .bindings = {{.buffer = &sparse.buffer}}
        });
    expect_pages(t, &sparse, (uint32_t[]){0, 109, 110, 0});

    bind_page(t, &sparse, 0, 0);
    bind_page(t, &sparse, 3, 1);
    bind_page(t, &sparse, 1, -1);
    expect_pages(t, &sparse, (uint32_t[]){110, 0, 110, 109});
}

/* Neighbours that are not neighbours in their memory take a mapping each. */
TEST(running_out_of_mappings_names_the_limit)
{

    if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace"))
        test_skip("a sanitizer needs mappings of its own");
    const unsigned long limit = strtoul(test_read_file(t, "/proc/sys/vm/max_map_count", NULL), NULL, 10);
    if (limit > 1 << 18)
        test_skip("this system allows %lu mappings", limit);
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
    VkSparseMemoryBind *binds = test_alloc(t, limit * sizeof(*binds));
    const uint32_t count = (uint32_t)limit / 4 + 1;
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < 4 && result == VK_SUCCESS; i++) {
        const struct sparse_buffer sparse = buffer_new(t, count);
        for (VkDeviceSize page = 0; page < count; page++)
            binds[page] = (VkSparseMemoryBind){page * PAGE_BYTES, PAGE_BYTES, sparse.memory};
        result = bind(t, &sparse, binds, count);
    }
    EXPECT_EQ(result, VK_ERROR_DEVICE_LOST);
    EXPECT_CONTAINS(gpu->messages, "vm.max_map_count");
}
