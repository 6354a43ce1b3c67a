/* Transform feedback as a window on the stages before setup. */
#pragma once
#include "harness/draw.h"

struct capture {
    /* The draw: of `count` vertices, or of whatever `record` draws. */
    uint32_t count, instance_count;
    void (*record)(struct test *t, VkCommandBuffer commands, void *context);
    void (*adjust)(struct test_pipeline_state *state, void *context);
    void *context;
    size_t capacity_bytes[4]; /* Of each buffer that is bound. */

    /* The results. */
    const void *data[4];
    uint32_t written_bytes[4];
};

/* Runs the draw with rasterization off. Its `record`, `adjust` and `context` are replaced by the capture's. */
void capture_draw(struct test *t, struct test_draw draw, struct capture *capture);
