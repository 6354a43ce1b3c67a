/* Building, refitting, copying and storing acceleration structures. */
#include <math.h>
#include <string.h>

#include "render/rays/support.h"

#define TRIANGLES VK_GEOMETRY_TYPE_TRIANGLES_KHR
#define BOTTOM VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR

TEST(each_kind_of_build_keeps_every_triangle)
{
    static const uint32_t counts[] = {1, 4, 5, 33, 700, 40000};
    for (uint32_t i = 0; i < 3 * ARRAY_COUNT(counts); i++) {
        const uint32_t count = counts[i / 3];
        test_context("%u triangles, kind %u", count, i % 3);
        float(*triangles)[3][3] = random_triangles(t, count);
        const struct build build = {TRIANGLES, triangles, count,
                                    .flags = i % 3 == 1 ? VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR : 0,
                                    .on_host = i % 3 == 2};
        expect_nearest_hits(t, scene_of(t, structure_build(t, build)), triangles, count);
    }
}

TEST(a_refit_follows_triangles_wherever_they_move)
{
    enum { COUNT = 3000 };
    struct build build = {TRIANGLES, random_triangles(t, COUNT), COUNT,
                          .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR};
    const struct structure structure = structure_build(t, build);
    float(*moved)[3][3] = random_triangles(t, COUNT);
    build.primitives = moved;
    build.updated = &structure;
    expect_nearest_hits(t, scene_of(t, structure_build(t, build)), moved, COUNT);
}

static uint64_t property_of(struct test *t, struct structure structure, VkQueryType type)
{
    const VkDevice device = test_gpu(t)->device;
    VkQueryPool pool;
    EXPECT_VK(vkCreateQueryPool(
        device, &(VkQueryPoolCreateInfo){VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, type, 1}, NULL, &pool));
    TEST_OWN(t, QueryPool, pool);
    vkCmdResetQueryPool(test_commands(t), pool, 0, 1);
    TEST_PROC(t, vkCmdWriteAccelerationStructuresPropertiesKHR)(test_commands(t), 1, &structure.handle, type, pool, 0);
    test_submit(t);
    uint64_t value;
    EXPECT_VK(vkGetQueryPoolResults(device, pool, 0, 1, sizeof(value), &value, sizeof(value), VK_QUERY_RESULT_64_BIT));
    return value;
}

static VkAccelerationStructureCompatibilityKHR compatibility_of(struct test *t, const void *stored)
{
    VkAccelerationStructureCompatibilityKHR compatibility;
    TEST_PROC(t, vkGetDeviceAccelerationStructureCompatibilityKHR)(
        test_gpu(t)->device,
        &(VkAccelerationStructureVersionInfoKHR){VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_VERSION_INFO_KHR, NULL,
                                                 stored},
        &compatibility);
    return compatibility;
}

TEST(a_structure_is_compacted_and_stored_and_refused_if_it_is_of_another_version)
{
    enum { COUNT = 2000 };
    float(*triangles)[3][3] = random_triangles(t, COUNT);
    const struct structure built =
        structure_build(t, (struct build){TRIANGLES, triangles, COUNT,
                                          .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR});
    const uint64_t size_bytes = property_of(t, built, VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR);
    EXPECT(size_bytes < built.sizes.accelerationStructureSize);
    const struct structure compact = structure_new(t, BOTTOM, size_bytes),
                           loaded = structure_new(t, BOTTOM, size_bytes);
    TEST_PROC(t, vkCmdCopyAccelerationStructureKHR)(
        test_commands(t), &(VkCopyAccelerationStructureInfoKHR){VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR,
                                                                NULL, built.handle, compact.handle,
                                                                VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR});
    test_submit(t);
    EXPECT_EQ(property_of(t, compact, VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SIZE_KHR), size_bytes);

    const struct test_buffer *stored =
        test_buffer_new(t, property_of(t, compact, VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR), NULL);
    TEST_PROC(t, vkCmdCopyAccelerationStructureToMemoryKHR)(
        test_commands(t),
        &(VkCopyAccelerationStructureToMemoryInfoKHR){VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_TO_MEMORY_INFO_KHR,
                                                      NULL,
                                                      compact.handle,
                                                      {stored->address},
                                                      VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR});
    test_barrier(t);
    TEST_PROC(t, vkCmdCopyMemoryToAccelerationStructureKHR)(
        test_commands(t),
        &(VkCopyMemoryToAccelerationStructureInfoKHR){VK_STRUCTURE_TYPE_COPY_MEMORY_TO_ACCELERATION_STRUCTURE_INFO_KHR,
                                                      NULL,
                                                      {stored->address},
                                                      loaded.handle,
                                                      VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR});
    test_submit(t);
    expect_nearest_hits(t, scene_of(t, loaded), triangles, COUNT);

    EXPECT_EQ(compatibility_of(t, stored->data), VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR);
    ((uint8_t *)stored->data)[VK_UUID_SIZE + 1] ^= 1;
    EXPECT_EQ(compatibility_of(t, stored->data), VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR);
}

TEST(inactive_and_degenerate_triangles_are_never_hit_and_keep_their_numbers)
{
    static const float triangles[][3][3] = {{{NAN, -1, 1}, {NAN, -1, 1}, {NAN, 3, 1}},
                                            {{0, 0, 2}, {0, 0, 2}, {0, 0, 2}},
                                            {{-1, 0, 3}, {0, 0, 3}, {1, 0, 3}},
                                            {{-1, -1, 4}, {3, -1, 4}, {-1, 3, 4}}};
    VkAccelerationStructureInstanceKHR instances[] = {
        instance_of((struct structure){0}), instance_of(structure_build(t, (struct build){TRIANGLES})),
        instance_of(structure_build(t, (struct build){TRIANGLES, triangles, ARRAY_COUNT(triangles)}))};
    struct ray ray = {.direction = {0, 0, 1}};
    cast_rays(t, structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR, instances, ARRAY_COUNT(instances)}),
              &ray, 1);
    EXPECT_NEAR(ray.t, 4, 0);
    EXPECT_EQ(ray.primitive, 3);
    EXPECT_EQ(ray.instance, 2);
    cast_rays(t, structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR}), &ray, 1);
    EXPECT(ray.t < 0);
}

/* No plane parts equal triangles, and each plane takes a single one off a row whose gaps double. */
TEST(the_worst_trees_are_built_and_walked_to_their_ends)
{
    enum { COUNT = 200000 };
    float(*triangles)[3][3] = test_alloc(t, COUNT * sizeof(*triangles));
    for (uint32_t i = 0; i < COUNT; i++) {
        const float z = i < 200 ? ldexpf(1, -(int)i / 2) : 2;
        memcpy(triangles[i], (float[3][3]){{-z, -z, z}, {3 * z, -z, z}, {-z, 3 * z, z}}, sizeof(*triangles));
    }
    for (uint32_t fast = 0; fast < 2; fast++) {
        struct ray ray = {{0, 0, -1}, {0, 0, 1}};
        const struct build build = {TRIANGLES, triangles, COUNT, true,
                                    fast ? VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR : 0};
        cast_rays(t, scene_of(t, structure_build(t, build)), &ray, 1);
        /* The smallest have areas that floats cannot hold. */
        EXPECT(ray.candidates > COUNT - 100 && ray.candidates <= COUNT);
    }
}
