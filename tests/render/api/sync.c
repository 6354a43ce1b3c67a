/* Fences, semaphores, events and the watchdog. */
#include "support.h"
#include <pthread.h>
#include <stdlib.h>

#define LONG_WAIT_NS UINT64_C(20000000000)

static VkSemaphore semaphore_new(struct test *t, VkSemaphoreType type)
{
    const VkSemaphoreTypeCreateInfo typed = {STYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, type};
    VkSemaphore semaphore;
    EXPECT_VK(vkCreateSemaphore(test_gpu(t)->device, &(VkSemaphoreCreateInfo){STYPE(SEMAPHORE_CREATE_INFO), &typed},
                                NULL, &semaphore));
    TEST_OWN(t, Semaphore, semaphore);
    return semaphore;
}

static VkQueue queue_at(struct test *t, uint32_t index)
{
    VkQueue queue;
    vkGetDeviceQueue(test_gpu(t)->device, 0, index, &queue);
    return queue;
}

/* Commands that copy word `from` of the buffer to the word after it. */
static VkCommandBuffer pass_on(struct test *t, const struct test_buffer *buffer, VkDeviceSize from)
{
    VkCommandBuffer commands = api_begin_commands(t, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkCmdCopyBuffer(commands, buffer->handle, buffer->handle, 1, &(VkBufferCopy){4 * from, 4 * from + 4, 4});
    EXPECT_VK(vkEndCommandBuffer(commands));
    return commands;
}

struct step {
    VkSemaphore wait, signal;
    uint64_t wait_value, signal_value;
    VkCommandBuffer commands;
    VkFence fence;
};

static void submit(VkQueue queue, struct step step)
{
    const VkSubmitInfo2 info = {
        STYPE(SUBMIT_INFO_2),
        .waitSemaphoreInfoCount = step.wait != VK_NULL_HANDLE,
        .pWaitSemaphoreInfos = &(VkSemaphoreSubmitInfo){STYPE(SEMAPHORE_SUBMIT_INFO), NULL, step.wait, step.wait_value,
                                                        VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
        .commandBufferInfoCount = step.commands != VK_NULL_HANDLE,
        .pCommandBufferInfos = &(VkCommandBufferSubmitInfo){STYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL, step.commands},
        .signalSemaphoreInfoCount = step.signal != VK_NULL_HANDLE,
        .pSignalSemaphoreInfos = &(VkSemaphoreSubmitInfo){STYPE(SEMAPHORE_SUBMIT_INFO), NULL, step.signal,
                                                          step.signal_value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT},
    };
    EXPECT_VK(vkQueueSubmit2(queue, 1, &info, step.fence));
}

static void signal_timeline(struct test *t, VkSemaphore timeline, uint64_t value)
{
    EXPECT_VK(vkSignalSemaphore(test_gpu(t)->device,
                                &(VkSemaphoreSignalInfo){STYPE(SEMAPHORE_SIGNAL_INFO), NULL, timeline, value}));
}

static VkResult wait_timeline(struct test *t, VkSemaphore timeline, uint64_t value, uint64_t timeout_ns)
{
    return vkWaitSemaphores(test_gpu(t)->device,
                            &(VkSemaphoreWaitInfo){STYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &timeline, &value},
                            timeout_ns);
}

TEST(timeline_waits_may_be_submitted_before_their_signals)
{
    struct test_buffer *buffer = test_buffer_new(t, 5 * sizeof(uint32_t), NULL);
    uint32_t *words = buffer->data;
    VkSemaphore timeline = semaphore_new(t, VK_SEMAPHORE_TYPE_TIMELINE);
    for (uint32_t i = 4; i--;)
        submit(queue_at(t, i), (struct step){timeline, timeline, i + 1, i + 2, pass_on(t, buffer, i)});
    EXPECT_EQ(wait_timeline(t, timeline, 2, 2000000), VK_TIMEOUT);

    words[0] = 77;
    signal_timeline(t, timeline, 1);
    EXPECT_VK(wait_timeline(t, timeline, 5, LONG_WAIT_NS));
    EXPECT_EQ(words[4], 77);
}

/* Both semaphores have all their signals and waits queued before the first one runs. */
TEST(each_wait_on_a_binary_semaphore_has_its_own_signal)
{
    enum { STEPS = 20 };
    struct test_buffer *buffer = test_buffer_new(t, (STEPS + 1) * sizeof(uint32_t), NULL);
    uint32_t *words = buffer->data;
    VkSemaphore binary[2] = {semaphore_new(t, VK_SEMAPHORE_TYPE_BINARY), semaphore_new(t, VK_SEMAPHORE_TYPE_BINARY)};
    VkFence fence = api_fence(t);
    struct test_buffer *slow = test_buffer_new(t, 32 << 20, NULL);
    VkCommandBuffer first = api_begin_commands(t, VK_COMMAND_BUFFER_LEVEL_PRIMARY), steps[STEPS];
    vkCmdFillBuffer(first, slow->handle, 0, VK_WHOLE_SIZE, 1);
    vkCmdFillBuffer(first, buffer->handle, 0, 4, 9);
    EXPECT_VK(vkEndCommandBuffer(first));
    for (uint32_t i = 0; i < STEPS; i++)
        steps[i] = pass_on(t, buffer, i);

    submit(queue_at(t, 1), (struct step){.signal = binary[0], .commands = first});
    for (uint32_t i = 0; i < STEPS; i++)
        submit(queue_at(t, i % 2), (struct step){binary[i % 2], binary[!(i % 2)], .commands = steps[i],
                                                 .fence = i + 1 == STEPS ? fence : VK_NULL_HANDLE});
    EXPECT_VK(vkWaitForFences(test_gpu(t)->device, 1, &fence, true, LONG_WAIT_NS));
    EXPECT_EQ(words[STEPS], 9);
}

TEST(fences_wait_for_any_or_all_and_can_be_reset)
{
    VkDevice device = test_gpu(t)->device;
    VkFence fences[2] = {api_fence(t), api_fence(t)};
    VkSemaphore gate = semaphore_new(t, VK_SEMAPHORE_TYPE_TIMELINE);
    for (uint64_t round = 1; round <= 3; round++) {
        submit(queue_at(t, 0), (struct step){.wait = gate, .wait_value = round, .fence = fences[0]});
        submit(queue_at(t, 1), (struct step){.fence = fences[1]});
        EXPECT_VK(vkWaitForFences(device, 2, fences, false, LONG_WAIT_NS));
        EXPECT_EQ(vkWaitForFences(device, 2, fences, true, 1000000), VK_TIMEOUT);
        EXPECT_EQ(vkGetFenceStatus(device, fences[0]), VK_NOT_READY);

        signal_timeline(t, gate, round);
        EXPECT_VK(vkWaitForFences(device, 2, fences, true, UINT64_MAX));
        EXPECT_VK(vkResetFences(device, 2, fences));
        EXPECT_VK(vkResetFences(device, 1, fences));
        EXPECT_EQ(vkWaitForFences(device, 2, fences, false, 0), VK_TIMEOUT);
    }
}

TEST(events_are_set_and_reset_by_commands_and_the_host)
{
    api_avoid_gpu_assisted_validation(); /* It refuses events that the host sets. */
    VkDevice device = test_gpu(t)->device;
    VkEvent events[2];
    for (int i = 0; i < 2; i++) {
        EXPECT_VK(vkCreateEvent(device, &(VkEventCreateInfo){STYPE(EVENT_CREATE_INFO)}, NULL, &events[i]));
        TEST_OWN(t, Event, events[i]);
    }
    EXPECT_VK(vkSetEvent(device, events[0]));
    vkCmdWaitEvents(test_commands(t), 1, events, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, NULL, 0,
                    NULL, 0, NULL);
    test_barrier(t);
    vkCmdResetEvent(test_commands(t), events[0], VK_PIPELINE_STAGE_TRANSFER_BIT);
    vkCmdSetEvent(test_commands(t), events[1], VK_PIPELINE_STAGE_TRANSFER_BIT);
    EXPECT_EQ(vkGetEventStatus(device, events[1]), VK_EVENT_RESET);
    test_submit(t);
    EXPECT_EQ(vkGetEventStatus(device, events[0]), VK_EVENT_RESET);
    EXPECT_EQ(vkGetEventStatus(device, events[1]), VK_EVENT_SET);
}

/* In a program under ThreadSanitizer, this also shows that the sanitizer learns of each kind of hand-over. */
TEST(polling_any_kind_of_signal_makes_earlier_copies_visible)
{
    enum { FENCE, COUNTER, EVENT, QUERY, KINDS };
    api_avoid_gpu_assisted_validation();
    VkDevice device = test_gpu(t)->device;
    struct test_buffer *buffer = test_buffer_new(t, 2 * sizeof(uint32_t), NULL);
    uint32_t *words = buffer->data;
    VkSemaphore timeline = semaphore_new(t, VK_SEMAPHORE_TYPE_TIMELINE);
    VkEvent event;
    EXPECT_VK(vkCreateEvent(device, &(VkEventCreateInfo){STYPE(EVENT_CREATE_INFO)}, NULL, &event));
    TEST_OWN(t, Event, event);
    VkQueryPool pool;
    const VkQueryPoolCreateInfo timestamp = {STYPE(QUERY_POOL_CREATE_INFO), NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1};
    EXPECT_VK(vkCreateQueryPool(device, &timestamp, NULL, &pool));
    TEST_OWN(t, QueryPool, pool);

    for (uint64_t kind = 0; kind < KINDS; kind++) {
        VkFence fence = api_fence(t);
        EXPECT_VK(vkResetEvent(device, event));
        vkResetQueryPool(device, pool, 0, 1);
        VkCommandBuffer commands = api_begin_commands(t, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        vkCmdCopyBuffer(commands, buffer->handle, buffer->handle, 1, &(VkBufferCopy){0, 4, 4});
        vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_TRANSFER_BIT);
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, pool, 0);
        EXPECT_VK(vkEndCommandBuffer(commands));

        /* The wait sends the batch to the queue's thread. */
        submit(queue_at(t, 0), (struct step){timeline, timeline, 2 * kind + 1, 2 * kind + 2, commands, fence});
        words[0] = 100 + (uint32_t)kind;
        signal_timeline(t, timeline, 2 * kind + 1);
        for (bool done = false; !done;) {
            uint64_t value = 0;
            switch (kind) {
            case FENCE: done = vkGetFenceStatus(device, fence) != VK_NOT_READY; break;
            case COUNTER: done = vkGetSemaphoreCounterValue(device, timeline, &value) || value == 2 * kind + 2; break;
            case EVENT: done = vkGetEventStatus(device, event) != VK_EVENT_RESET; break;
            default: done = vkGetQueryPoolResults(device, pool, 0, 1, 8, &value, 8, 0) != VK_NOT_READY;
            }
        }
        EXPECT_EQ(words[1], 100 + kind);
        EXPECT_VK(vkWaitForFences(device, 1, &fence, true, LONG_WAIT_NS));
    }
}

TEST_EACH_TIER(watchdog_ends_an_endless_shader_and_names_it)
{
    setenv("SCORIA_TIMEOUT_MS", "700", true);
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
    const struct test_dispatch endless = {
        .shader = GLSL(layout(binding = 0) volatile buffer B { uint stop, rounds; }; void main() { while (stop == 0) rounds++; }),
        .bindings = {{.buffer = test_buffer_new(t, 8, NULL)}},
        .name = "spinner",
    };
    test_capture_begin(t);
    VkResult result = test_try_dispatch(t, &endless);
    EXPECT_CONTAINS(test_capture_end(t), "spinner");
    EXPECT_EQ(result, VK_ERROR_DEVICE_LOST);
    EXPECT_CONTAINS(gpu->messages, "SCORIA_TIMEOUT_MS=700");

    VkDeviceFaultCountsEXT counts = {STYPE(DEVICE_FAULT_COUNTS_EXT)};
    VkDeviceFaultInfoEXT fault = {STYPE(DEVICE_FAULT_INFO_EXT)};
    EXPECT_VK(TEST_PROC(t, vkGetDeviceFaultInfoEXT)(gpu->device, &counts, &fault));
    EXPECT_CONTAINS(fault.description, "spinner");
    EXPECT_CONTAINS(fault.description, "compute");
    EXPECT_EQ(vkQueueSubmit(gpu->queue, 0, NULL, VK_NULL_HANDLE), VK_ERROR_DEVICE_LOST);
}

TEST(watchdog_does_not_count_waiting_for_a_semaphore)
{
    setenv("SCORIA_TIMEOUT_MS", "100", true);
    VkSemaphore timeline = semaphore_new(t, VK_SEMAPHORE_TYPE_TIMELINE);
    submit(queue_at(t, 0), (struct step){timeline, timeline, 1, 2});
    EXPECT_EQ(wait_timeline(t, timeline, 2, 300000000), VK_TIMEOUT);
    signal_timeline(t, timeline, 1);
    EXPECT_VK(wait_timeline(t, timeline, 2, LONG_WAIT_NS));
}

enum { SHARING_THREADS = 4, SHARED_SUBMISSIONS = 200 };

struct sharer {
    VkQueue queue;
    VkCommandBuffer commands;
    pthread_t thread;
};

static void *submit_many(void *argument)
{
    const struct sharer *sharer = argument;
    for (int i = 0; i < SHARED_SUBMISSIONS; i++) {
        submit(sharer->queue, (struct step){.commands = sharer->commands});
        if (i % 16 == 0)
            EXPECT_VK(vkQueueWaitIdle(sharer->queue));
    }
    return NULL;
}

/* The shader adds without an atomic, so two submissions that ran at once would lose a count. */
TEST(threads_share_an_internally_synchronized_queue)
{
    struct test_gpu *gpu = test_gpu_with(t, &(struct test_gpu_options){.shared_queues = true});
    struct test_buffer *count = test_buffer_new(t, sizeof(uint32_t), NULL);
    const VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set_layout = api_set_layout(t, 0, 1, &binding, NULL);
    VkDescriptorSet set = api_set(t, set_layout, 1, &binding, 0);
    api_write_buffer(t, set, 0, 0, binding.descriptorType, (VkDescriptorBufferInfo){count->handle, 0, VK_WHOLE_SIZE});
    VkPipelineLayout layout = api_pipeline_layout(t, 1, &set_layout);
    VkPipeline pipeline = api_compute_pipeline(
        t, layout, VK_NULL_HANDLE, GLSL(layout(binding = 0) buffer Count { uint count; }; void main() { count++; }), NULL);

    VkCommandBuffer commands;
    const VkCommandBufferAllocateInfo info = {STYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = gpu->pool,
                                              .commandBufferCount = 1};
    EXPECT_VK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
    EXPECT_VK(
        vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){STYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                                                   VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT}));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, 1, 1, 1);
    const VkMemoryBarrier barrier = {STYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
    EXPECT_VK(vkEndCommandBuffer(commands));

    struct sharer sharers[SHARING_THREADS];
    for (int i = 0; i < SHARING_THREADS; i++) {
        sharers[i] = (struct sharer){gpu->queue, commands};
        EXPECT(!pthread_create(&sharers[i].thread, NULL, submit_many, &sharers[i]));
    }
    for (int i = 0; i < SHARING_THREADS; i++)
        pthread_join(sharers[i].thread, NULL);
    EXPECT_VK(vkQueueWaitIdle(gpu->queue));
    EXPECT_EQ(*(const uint32_t *)count->data, SHARING_THREADS * SHARED_SUBMISSIONS);
}
