#include "guard.h"

enum { GUARD_BYTES = 256 * 1024 };

typedef struct {
    VkDeviceMemory memory;
    VkDeviceSize offset;
    void *data;
} Slot;

static VkDeviceSize round_up(VkDeviceSize size, VkDeviceSize unit)
{
    return (size + unit - 1) / unit * unit;
}

static void fill_words(void *memory, VkDeviceSize size, uint32_t word)
{
    for (size_t i = 0; i < size / sizeof word; i++)
        ((uint32_t *)memory)[i] = word;
}

/* Allocates room for a resource between two buffers that lie as close to it as the rules allow. */
static Slot make_slot(Job *job, VkMemoryRequirements needs, VkDeviceSize granularity, Guards *guards)
{
    VkDevice device = job->gpu->device;
    guards->before = make_unbound_buffer(job, GUARD_BYTES);
    guards->after = make_unbound_buffer(job, GUARD_BYTES);
    VkMemoryRequirements guard;
    vkGetBufferMemoryRequirements(device, guards->before.handle, &guard);
    vkGetBufferMemoryRequirements(device, guards->after.handle, &guard);

    VkDeviceSize offset = round_up(round_up(guard.size, granularity), needs.alignment);
    VkDeviceSize after = round_up(round_up(offset + needs.size, granularity), guard.alignment);
    uint32_t type = host_memory_type(job->gpu, needs.memoryTypeBits & guard.memoryTypeBits);
    VkDeviceMemory memory = make_memory(job, after + guard.size, type);
    VK(vkBindBufferMemory(device, guards->before.handle, memory, 0));
    VK(vkBindBufferMemory(device, guards->after.handle, memory, after));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &guards->before.data));
    char *base = guards->before.data;
    guards->after.data = base + after;
    fill_words(base, after + guard.size, GUARD_WORD);
    return (Slot){memory, offset, base + offset};
}

Buffer make_guarded_buffer(Job *job, VkDeviceSize size, uint32_t fill, Guards *guards)
{
    Buffer buffer = make_unbound_buffer(job, size);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(job->gpu->device, buffer.handle, &needs);
    Slot slot = make_slot(job, needs, 1, guards);
    VK(vkBindBufferMemory(job->gpu->device, buffer.handle, slot.memory, slot.offset));
    buffer.data = slot.data;
    fill_words(buffer.data, needs.size, fill);
    return buffer;
}

Image make_guarded_image(Job *job, uint32_t side, Guards *guards)
{
    Image image = make_unbound_image(job, VK_FORMAT_R32_UINT, side, side, VK_SAMPLE_COUNT_1_BIT,
                                     VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(job->gpu->device, image.handle, &needs);
    Slot slot = make_slot(job, needs, job->gpu->limits.bufferImageGranularity, guards);
    bind_image(job, &image, slot.memory, slot.offset);
    return image;
}

void require_guards_intact(const Guards *guards)
{
    const uint32_t *before = guards->before.data, *after = guards->after.data;
    for (size_t i = 0; i < GUARD_BYTES / sizeof(uint32_t); i++) {
        REQUIRE(before[i] == GUARD_WORD, "word %zu of the buffer before became 0x%08x", i, before[i]);
        REQUIRE(after[i] == GUARD_WORD, "word %zu of the buffer after became 0x%08x", i, after[i]);
    }
}

uint32_t probe_index(uint32_t probe, uint32_t length)
{
    static const uint32_t past_end[] = {0, 1, 2, 3, 4, 15, 16, 64, 255, 1024, 4096, 60000};
    /* Negative as signed numbers, or overflowing when scaled to a byte offset. */
    static const uint32_t far[] = {
        -1u,        -2u,        -4u,        -16u,       -64u,       -1024u,     -60000u,
        1u << 20,   0x00ffffff, 0x07ffffff, 0x0fffffff, 0x10000400, 0x1fffffff, 0x3fffffff,
        0x40000400, 0x7fffffff, 0x80000000, 0x80000400, 0xc0000400,
    };
    _Static_assert(1 + COUNT(past_end) + COUNT(far) == PROBES, "one index for each probe");
    if (probe == 0)
        return IN_RANGE_INDEX;
    if (probe <= COUNT(past_end))
        return length + past_end[probe - 1];
    return far[probe - 1 - COUNT(past_end)];
}

const Probe *run_probes(Job *job, Spirv shader, Resources resources, uint32_t length, const uint32_t args[3])
{
    Guards guards;
    Buffer buffer = make_guarded_buffer(job, PROBES * sizeof(Probe), 0, &guards);
    Probe *probes = buffer.data;
    for (uint32_t i = 0; i < PROBES; i++)
        probes[i].index = probe_index(i, length);
    resources.second_storage = &buffer;
    use_program(job, (Program){.compute = shader});
    use_resources(job, resources);
    push(job, args[0], args[1], args[2]);
    vkCmdDispatch(job->commands, 1, 1, 1);
    job_run(job);
    for (uint32_t i = 0; i < PROBES; i++) {
        uint32_t index = probe_index(i, length);
        REQUIRE(probes[i].done == 1, "the invocation with index 0x%x did not finish", index);
        REQUIRE(probes[i].index == index, "the record of index 0x%x was overwritten", index);
    }
    require_guards_intact(&guards);
    return probes;
}
