#include "capture.h"

struct recording {
    const struct capture *capture;
    struct test_buffer *buffers[4], *counters;
    uint32_t buffer_count;
};

static void adjust(struct test_pipeline_state *state, void *context)
{
    const struct capture *capture = ((const struct recording *)context)->capture;
    state->rasterization.rasterizerDiscardEnable = VK_TRUE;
    if (capture->adjust)
        capture->adjust(state, capture->context);
}

static void record(struct test *t, VkCommandBuffer commands, void *context)
{
    const struct recording *recording = context;
    const struct capture *capture = recording->capture;
    VkBuffer buffers[4], counters[4];
    for (uint32_t i = 0; i < recording->buffer_count; i++) {
        buffers[i] = recording->buffers[i]->handle;
        counters[i] = recording->counters->handle;
    }
    TEST_PROC(t, vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, recording->buffer_count, buffers,
                                                       (VkDeviceSize[4]){0}, NULL);
    TEST_PROC(t, vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, NULL, NULL);
    if (capture->record)
        capture->record(t, commands, capture->context);
    else
        vkCmdDraw(commands, capture->count, MAX(capture->instance_count, 1), 0, 0);
    TEST_PROC(t, vkCmdEndTransformFeedbackEXT)(commands, 0, recording->buffer_count, counters,
                                               (VkDeviceSize[]){0, 4, 8, 12});
}

void capture_draw(struct test *t, struct test_draw draw, struct capture *capture)
{
    struct recording recording = {.capture = capture,
                                  .counters = test_buffer_new(t, sizeof(capture->written_bytes), NULL)};
    for (uint32_t i = 0; i < 4 && capture->capacity_bytes[i]; i++) {
        recording.buffers[recording.buffer_count++] = test_buffer_new(t, capture->capacity_bytes[i], NULL);
        capture->data[i] = recording.buffers[i]->data;
    }
    draw.adjust = adjust;
    draw.record = record;
    draw.context = &recording;
    test_draw(&(struct test_target){t, .width = 4, .height = 4, .layers = 1}, &draw);
    test_submit(t);
    memcpy(capture->written_bytes, recording.counters->data, sizeof(capture->written_bytes));
}
