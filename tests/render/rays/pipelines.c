/* Ray pipelines. */
#include <stdlib.h>
#include <string.h>

#include "harness/inputs.h"
#include "render/rays/support.h"

/* The stages, in the order of their flags; and the groups, in the order of their records. */
enum { GENERATION, ANY_HIT, CLOSEST_HIT, MISS, INTERSECTION, CALLABLE, STAGES };
enum { GENERATION_GROUP, MISS_GROUP, CALLABLE_GROUP, TRIANGLE_GROUP, BOX_GROUP, GROUPS };
enum { WIDTH = 21, HEIGHT = 5, RECORD_BYTES = 64 };

struct launch {
    const char *sources[STAGES]; /* What is left out does nothing. */
    uint32_t recursion;
    bool is_linked, is_indirect, has_foreign_handle;
    const uint32_t *results;
};

/* A ray goes along z from its pixel. Columns 0 to 9 meet triangles at 1, 2 and 3, and columns 10 to 14 a box. */
#define PRELUDE                                                                                                        \
    "#extension GL_EXT_ray_tracing : require\n#extension GL_EXT_ray_cull_mask : require\n"                             \
    "#define TRACE traceRayEXT(scene, 0, 0x3c, 0, 0, 0, vec3(gl_LaunchIDEXT.xy + 0.5, 0), 0, vec3(0, 0, 1), 9, 0)\n"   \
    "#define RESULT results[gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x]\n"                               \
    "layout(binding = 0) uniform accelerationStructureEXT scene;"                                                      \
    "layout(binding = 1) buffer Results { uint results[]; };"                                                          \
    "layout(shaderRecordEXT) buffer Record { uint record; };"

static struct structure scene_new(struct test *t)
{
    static const float walls[3][3][3] = {{{10, -99, 1}, {10, 99, 1}, {-99, 0, 1}},
                                         {{10, -99, 2}, {10, 99, 2}, {-99, 0, 2}},
                                         {{10, -99, 3}, {10, 99, 3}, {-99, 0, 3}}};
    static const VkAabbPositionsKHR box = {10, 0, 1, 15, 9, 8};
    VkAccelerationStructureInstanceKHR instances[] = {
        instance_of(structure_build(t, (struct build){VK_GEOMETRY_TYPE_TRIANGLES_KHR, walls, 3, true})),
        instance_of(structure_build(t, (struct build){VK_GEOMETRY_TYPE_AABBS_KHR, &box, 1}))};
    instances[1].instanceShaderBindingTableRecordOffset = 1;
    return structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR, instances, 2});
}

static VkPipeline create(struct test *t, const VkRayTracingPipelineCreateInfoKHR *info)
{
    VkPipeline pipeline;
    EXPECT_VK(TEST_PROC(t, vkCreateRayTracingPipelinesKHR)(test_gpu(t)->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, info,
                                                           NULL, &pipeline));
    TEST_OWN(t, Pipeline, pipeline);
    return pipeline;
}

/* A linked pipeline has the first group as its own, and takes its shader and all other groups from a library. */
static VkPipeline pipeline_new(struct test *t, const struct launch *launch, VkPipelineLayout layout,
                               uint8_t handles[GROUPS][32])
{
    VkPipelineShaderStageCreateInfo stages[STAGES];
    for (uint32_t i = 0; i < STAGES; i++) {
        const VkShaderStageFlagBits stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR << i;
        stages[i] = test_stage_new(
            t, stage,
            test_compile(t, stage,
                         test_format(t, PRELUDE "%s", launch->sources[i] ? launch->sources[i] : "void main() {}")),
            NULL);
    }
    const VkStructureType type = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
    const uint32_t none = VK_SHADER_UNUSED_KHR;
    const VkRayTracingShaderGroupCreateInfoKHR groups[GROUPS] = {
        {type, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, GENERATION, none, none, none},
        {type, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, MISS, none, none, none},
        {type, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, CALLABLE, none, none, none},
        {type, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, none, CLOSEST_HIT, ANY_HIT, none},
        {type, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR, none, CLOSEST_HIT, none, INTERSECTION}};
    const VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, NULL, 64, 32};
    VkRayTracingPipelineCreateInfoKHR info = {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                              NULL,
                                              launch->is_linked ? VK_PIPELINE_CREATE_LIBRARY_BIT_KHR : 0,
                                              STAGES,
                                              stages,
                                              GROUPS,
                                              groups,
                                              MAX(launch->recursion, 1),
                                              NULL,
                                              &interface,
                                              .layout = layout};
    const VkPipeline pipeline = create(t, &info);
    EXPECT_VK(TEST_PROC(t, vkGetRayTracingShaderGroupHandlesKHR)(test_gpu(t)->device, pipeline, 0, GROUPS,
                                                                 GROUPS * sizeof(*handles), handles));
    if (!launch->is_linked)
        return pipeline;
    const VkPipelineLibraryCreateInfoKHR library = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, 1,
                                                    &pipeline};
    info.flags = info.stageCount = 0;
    info.groupCount = 1;
    info.pLibraryInfo = &library;
    const VkPipeline linked = create(t, &info);
    EXPECT_VK(TEST_PROC(t, vkGetRayTracingShaderGroupHandlesKHR)(test_gpu(t)->device, linked, 0, 1, sizeof(*handles),
                                                                 handles));
    return linked;
}

/* A record's data is its group's index. */
static VkResult trace(struct test *t, struct launch *launch)
{
    const struct test_buffer *results = test_buffer_new(t, sizeof(uint32_t[HEIGHT][WIDTH]), NULL),
                             *table = test_buffer_new(t, sizeof(uint8_t[GROUPS][RECORD_BYTES]), NULL);
    const struct test_layout layout = test_layout_new(
        t, (struct test_binding[TEST_MAX_BINDINGS]){{.structure = scene_new(t).handle}, {.buffer = results}});
    uint8_t handles[GROUPS][32], (*records)[RECORD_BYTES] = table->data;
    test_bind(t, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline_new(t, launch, layout.handle, handles), &layout, NULL,
              0);
    VkStridedDeviceAddressRegionKHR regions[GROUPS];
    for (size_t i = 0; i < GROUPS; i++) {
        memcpy(records[i], handles[i], sizeof(*handles));
        records[i][sizeof(*handles)] = (uint8_t)i;
        regions[i] = (VkStridedDeviceAddressRegionKHR){table->address + i * RECORD_BYTES, RECORD_BYTES,
                                                       i == TRIANGLE_GROUP ? 2 * RECORD_BYTES : RECORD_BYTES};
    }
    if (launch->has_foreign_handle)
        memset(records[MISS_GROUP], 0x5a, sizeof(*handles));
    if (launch->is_indirect)
        TEST_PROC(t, vkCmdTraceRaysIndirectKHR)(test_commands(t), regions, &regions[MISS_GROUP],
                                                &regions[TRIANGLE_GROUP], &regions[CALLABLE_GROUP],
                                                test_buffer_new(t, 12, (uint32_t[]){WIDTH, HEIGHT, 1})->address);
    else
        TEST_PROC(t, vkCmdTraceRaysKHR)(test_commands(t), regions, &regions[MISS_GROUP], &regions[TRIANGLE_GROUP],
                                        &regions[CALLABLE_GROUP], WIDTH, HEIGHT, 1);
    launch->results = results->data;
    return test_try_submit(t);
}

static const char generation[] = GLSL(layout(location = 0) rayPayloadEXT uint sum; void main() { sum = 0; TRACE; RESULT = sum; });

TEST_EACH_TIER(every_stage_of_a_ray_pipeline_does_its_part)
{
    for (uint32_t linked = 0; linked < 2; linked++) {
        struct launch launch = {{
            [GENERATION] = generation,
            [ANY_HIT] = GLSL(void main() { if (gl_PrimitiveID < gl_LaunchIDEXT.x % 4) ignoreIntersectionEXT; }),
            [INTERSECTION] = GLSL(
                hitAttributeEXT vec2 attributes;
                void main() {
                    for (uint i = 0; i < 3; i++) {
                        attributes.x = 7 + i;
                        reportIntersectionEXT(i == 1 ? 4 : 6, 0);
                    }
                }),
            [CLOSEST_HIT] = GLSL(
                layout(location = 0) rayPayloadInEXT uint sum;
                layout(location = 1) callableDataEXT uvec2 pair;
                hitAttributeEXT vec2 attributes;
                void main() {
                    pair = uvec2(gl_HitTEXT, gl_LaunchIDEXT.y);
                    executeCallableEXT(0, 1);
                    sum = 1000 * record + pair.x + 100 * uint(attributes.x);
                }),
            [CALLABLE] = GLSL(layout(location = 1) callableDataInEXT uvec2 pair; void main() { pair.x += 10 * pair.y; }),
            [MISS] = GLSL(layout(location = 0) rayPayloadInEXT uint sum; void main() { sum = 1000 * record + gl_CullMaskEXT; }),
        }, .is_linked = linked, .is_indirect = linked};
        EXPECT_VK(trace(t, &launch));
        for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
            const uint32_t x = i % WIDTH, y = i / WIDTH;
            EXPECT_EQ(launch.results[i], x < 10 && x % 4 < 3 ? 3000 + 10 * y + x % 4 + 1
                                         : x >= 10 && x < 15 ? 4804 + 10 * y
                                                             : 1000 + 0x3c);
        }
    }
}

/* Each level keeps a value of its own across the call, and the lanes stop at different depths. */
static const char recursive[] = GLSL(
    layout(location = 0) rayPayloadInEXT uint sum;
    void main() {
        uint depth = ++sum;
        if (depth < 11 + gl_LaunchIDEXT.x)
            TRACE;
        sum += depth << 8;
    });

TEST_EACH_TIER(rays_recurse_to_the_greatest_depth)
{
    struct launch launch = {{generation, [CLOSEST_HIT] = recursive, [MISS] = recursive}, 31};
    EXPECT_VK(trace(t, &launch));
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++) {
        const uint32_t depth = 11 + i % WIDTH;
        EXPECT_EQ(launch.results[i], depth + (depth * (depth + 1) / 2 << 8));
    }
}

static void expect_report(struct test *t, struct launch launch, VkResult result, const char *report)
{
    const struct test_gpu *gpu =
        test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
    EXPECT_EQ(trace(t, &launch), result);
    EXPECT_CONTAINS(gpu->messages, report);
}

TEST(recursion_past_the_declared_depth_loses_the_device)
{
    expect_report(t, (struct launch){{generation, [MISS] = recursive}, 30}, VK_ERROR_DEVICE_LOST,
                  "maxPipelineRayRecursionDepth of 30");
}

TEST(a_record_with_a_foreign_handle_loses_the_device)
{
    expect_report(t, (struct launch){{generation}, .has_foreign_handle = true}, VK_ERROR_DEVICE_LOST,
                  "the miss table holds no handle of the bound pipeline");
}

TEST_EACH_TIER(the_watchdog_ends_a_miss_shader)
{
    setenv("SCORIA_TIMEOUT_MS", "200", 1);
    expect_report(t, (struct launch){{generation, [MISS] = GLSL(void main() { while (atomicOr(results[0], 0) != 7) {} })}}, VK_ERROR_DEVICE_LOST, "SCORIA_TIMEOUT");
}

TEST_EACH_TIER(check_reports_a_write_of_a_hit_shader)
{
    setenv("SCORIA_CHECK", "1", 1);
    expect_report(
        t, (struct launch){{generation, [CLOSEST_HIT] = GLSL(void main() { results[1000 + gl_LaunchIDEXT.x] = 1; })}},
                            VK_SUCCESS, "out-of-range buffer write");
}
