/* The ids of compute invocations, and the order of workgroups. */
#include "harness/draw.h"
#include <stdlib.h>

/* The local ids are built differently for each of these shapes. */
TEST_EACH_TIER(every_workgroup_shape_gets_its_ids)
{
    static const uint32_t sizes[][3] = {{1, 1, 1},  {7, 1, 1}, {32, 2, 1}, {8, 8, 1},   {2, 2, 8},
                                        {24, 2, 3}, {3, 5, 7}, {1, 20, 2}, {1024, 1, 1}};
    enum { GROUPS = 3 * 2 * 2 };
    for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
        const uint32_t x = sizes[i][0], y = sizes[i][1], count = x * y * sizes[i][2];
        test_context("size %u %u %u", x, y, sizes[i][2]);
        const char *shader = test_format(t, GLSL(
            layout(local_size_x = %u, local_size_y = %u, local_size_z = %u) in;
            layout(binding = 0) buffer Out { uvec4 seen[]; };
            void main() {
                uvec3 size = gl_WorkGroupSize, id = gl_LocalInvocationID, group = gl_WorkGroupID;
                uint number = (group.z * gl_NumWorkGroups.y + group.y) * gl_NumWorkGroups.x + group.x;
                seen[((number * size.z + id.z) * size.y + id.y) * size.x + id.x] +=
                    uvec4(id, gl_LocalInvocationIndex + 1);
            }), x, y, sizes[i][2]);
        struct test_buffer *buffer = test_buffer_new(t, (size_t)16 * GROUPS * count, NULL);
        test_dispatch(t, &(struct test_dispatch){shader, .groups = {3, 2, 2}, .bindings = {{.buffer = buffer}}});

        const uint32_t(*seen)[4] = buffer->data;
        for (uint32_t at = 0; at < GROUPS * count; at++) {
            const uint32_t index = at % count;
            EXPECT_BYTES(seen[at], ((uint32_t[]){index % x, index / x % y, index / x / y, index + 1}), 16);
        }
    }
}

TEST_EACH_TIER(a_workgroup_may_wait_for_the_one_before)
{
    enum { GROUPS = 300 };
    setenv("SCORIA_THREADS", "2", 1);
    const char *shader = GLSL(
        layout(binding = 0) coherent buffer Chain { uint sums[]; };
        void main() {
            uint group = gl_WorkGroupID.x, before = 1;
            while (group > 0 && (before = atomicOr(sums[group - 1], 0)) == 0) {}
            atomicExchange(sums[group], before + group);
        });
    struct test_buffer *buffer = test_buffer_new(t, sizeof(uint32_t) * GROUPS, NULL);
    test_dispatch(t, &(struct test_dispatch){shader, .groups = {GROUPS}, .bindings = {{.buffer = buffer}}});
    EXPECT_EQ(((const uint32_t *)buffer->data)[GROUPS - 1], 1 + GROUPS * (GROUPS - 1) / 2);
}
