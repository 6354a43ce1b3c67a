#include "render/rays/support.h"

#include <math.h>
#include <string.h>

struct structure structure_new(struct test *t, VkAccelerationStructureTypeKHR type, VkDeviceSize size_bytes)
{
    const VkDevice device = test_gpu(t)->device;
    const VkAccelerationStructureCreateInfoKHR info = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                       NULL,
                                                       0,
                                                       test_buffer_new(t, size_bytes, NULL)->handle,
                                                       0,
                                                       size_bytes,
                                                       type};
    struct structure structure = {0};
    EXPECT_VK(TEST_PROC(t, vkCreateAccelerationStructureKHR)(device, &info, NULL, &structure.handle));
    test_own(t, test_proc(t, "vkDestroyAccelerationStructureKHR"), structure.handle);
    structure.address = TEST_PROC(t, vkGetAccelerationStructureDeviceAddressKHR)(
        device, &(VkAccelerationStructureDeviceAddressInfoKHR){
                    VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, structure.handle});
    return structure;
}

static VkAccelerationStructureGeometryKHR geometry_of(struct test *t, const struct build *build)
{
    static const size_t sizes_bytes[] = {sizeof(float[9]), sizeof(VkAabbPositionsKHR),
                                         sizeof(VkAccelerationStructureInstanceKHR)};
    const struct test_buffer *input =
        test_buffer_new(t, MAX(build->count, 1) * sizes_bytes[build->type], build->primitives);
    VkDeviceOrHostAddressConstKHR data = {input->address};
    if (build->on_host)
        data.hostAddress = input->data;
    VkAccelerationStructureGeometryKHR geometry = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, NULL,
                                                   build->type,
                                                   .flags = build->is_clear ? 0 : VK_GEOMETRY_OPAQUE_BIT_KHR};
    if (build->type == VK_GEOMETRY_TYPE_TRIANGLES_KHR)
        geometry.geometry.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
            NULL,
            VK_FORMAT_R32G32B32_SFLOAT,
            data,
            sizeof(float[3]),
            3 * MAX(build->count, 1) - 1,
            VK_INDEX_TYPE_NONE_KHR};
    else if (build->type == VK_GEOMETRY_TYPE_AABBS_KHR)
        geometry.geometry.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, NULL, data, sizeof(VkAabbPositionsKHR)};
    else
        geometry.geometry.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR, .data = data};
    return geometry;
}

static void build_deferred(struct test *t, const VkAccelerationStructureBuildGeometryInfoKHR *info,
                           const VkAccelerationStructureBuildRangeInfoKHR *range)
{
    const VkDevice device = test_gpu(t)->device;
    VkDeferredOperationKHR operation;
    EXPECT_VK(TEST_PROC(t, vkCreateDeferredOperationKHR)(device, NULL, &operation));
    test_own(t, test_proc(t, "vkDestroyDeferredOperationKHR"), operation);
    EXPECT_EQ(TEST_PROC(t, vkBuildAccelerationStructuresKHR)(device, operation, 1, info, &range),
              VK_OPERATION_NOT_DEFERRED_KHR);
    EXPECT_VK(TEST_PROC(t, vkGetDeferredOperationResultKHR)(device, operation));
}

struct structure structure_build(struct test *t, struct build build)
{
    const VkAccelerationStructureGeometryKHR geometry = geometry_of(t, &build);
    VkAccelerationStructureBuildGeometryInfoKHR info = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        NULL,
        build.type == VK_GEOMETRY_TYPE_INSTANCES_KHR ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                                     : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        build.flags,
        build.updated ? VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR
                      : VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
        .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    TEST_PROC(t, vkGetAccelerationStructureBuildSizesKHR)(
        test_gpu(t)->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_HOST_OR_DEVICE_KHR, &info, &build.count, &sizes);
    struct structure structure =
        build.updated ? *build.updated : structure_new(t, info.type, sizes.accelerationStructureSize);
    structure.sizes = sizes;
    info.srcAccelerationStructure = build.updated ? structure.handle : VK_NULL_HANDLE;
    info.dstAccelerationStructure = structure.handle;

    const struct test_buffer *scratch =
        test_buffer_new(t, build.updated ? sizes.updateScratchSize : sizes.buildScratchSize, NULL);
    const VkAccelerationStructureBuildRangeInfoKHR *range = &(VkAccelerationStructureBuildRangeInfoKHR){build.count};
    if (build.on_host) {
        info.scratchData.hostAddress = scratch->data;
        build_deferred(t, &info, range);
    } else {
        info.scratchData.deviceAddress = scratch->address;
        TEST_PROC(t, vkCmdBuildAccelerationStructuresKHR)(test_commands(t), 1, &info, &range);
        test_submit(t);
    }
    return structure;
}

VkAccelerationStructureInstanceKHR instance_of(struct structure structure)
{
    return (VkAccelerationStructureInstanceKHR){{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                                                .mask = 0xff,
                                                .accelerationStructureReference = structure.address};
}

struct structure scene_of(struct test *t, struct structure structure)
{
    const VkAccelerationStructureInstanceKHR instance = instance_of(structure);
    return structure_build(t, (struct build){VK_GEOMETRY_TYPE_INSTANCES_KHR, &instance, 1});
}

float (*random_triangles(struct test *t, uint32_t count))[3][3]
{
    float(*triangles)[3][3] = test_alloc(t, count * sizeof(*triangles));
    for (size_t i = 0; i < count; i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            const float corner = test_random_float(t, 0, 0.9F);
            for (uint32_t vertex = 0; vertex < 3; vertex++)
                triangles[i][vertex][axis] = corner + test_random_float(t, 0, 0.1F);
        }
    }
    return triangles;
}

void cast_rays(struct test *t, struct structure scene, struct ray *rays, uint32_t count)
{
    const struct test_buffer *buffer = test_buffer_new(t, count * sizeof(*rays), rays);
    test_dispatch(
        t, &(struct test_dispatch) {
            "#extension GL_EXT_ray_query : require\n#extension GL_EXT_scalar_block_layout : require\n" GLSL(
            layout(local_size_x = 32) in;
            layout(binding = 0) uniform accelerationStructureEXT scene;
            struct Ray { vec3 origin, direction; uint flags; float t; uint primitive, instance, candidates, is_front; };
            layout(binding = 1, scalar) buffer Rays { Ray rays[]; };
            void main() {
                uint i = gl_GlobalInvocationID.x;
                if (i >= rays.length())
                    return;
                rayQueryEXT query;
                rayQueryInitializeEXT(query, scene, rays[i].flags, 0x0f, rays[i].origin, 0, rays[i].direction, 1000);
                for (rays[i].candidates = 0; rayQueryProceedEXT(query);)
                    rays[i].candidates++;
                rays[i].t = -1;
                if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionTriangleEXT) {
                    rays[i].t = rayQueryGetIntersectionTEXT(query, true);
                    rays[i].primitive = rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
                    rays[i].instance = rayQueryGetIntersectionInstanceIdEXT(query, true);
                    rays[i].is_front = uint(rayQueryGetIntersectionFrontFaceEXT(query, true));
                }
            }),
        .groups = {DIV_ROUND_UP(count, 32)}, .bindings = {{.structure = scene.handle}, {.buffer = buffer}}
        });
    memcpy(rays, buffer->data, buffer->size_bytes);
}

static double determinant(const double a[3], const double b[3], const double c[3])
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* By Cramer's rule, with the triangle grown by `margin` of its size. Infinity for a miss. */
static double distance_to(float triangle[3][3], const struct ray *ray, double margin)
{
    double first[3], second[3], back[3], offset[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        first[axis] = (double)triangle[1][axis] - triangle[0][axis];
        second[axis] = (double)triangle[2][axis] - triangle[0][axis];
        back[axis] = -ray->direction[axis];
        offset[axis] = (double)ray->origin[axis] - triangle[0][axis];
    }
    const double whole = determinant(first, second, back), u = determinant(offset, second, back) / whole,
                 v = determinant(first, offset, back) / whole, distance = determinant(first, second, offset) / whole;
    return u >= -margin && v >= -margin && u + v <= 1 + margin && distance > 0 ? distance : INFINITY;
}

void expect_nearest_hits(struct test *t, struct structure scene, float (*triangles)[3][3], uint32_t count)
{
    struct ray rays[100] = {0};
    for (size_t i = 0; i < ARRAY_COUNT(rays); i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            rays[i].origin[axis] = test_random_float(t, -1, 2);
            rays[i].direction[axis] = test_random_float(t, 0, 1) - rays[i].origin[axis];
        }
    }
    cast_rays(t, scene, rays, ARRAY_COUNT(rays));
    for (const struct ray *ray = rays; ray < rays + ARRAY_COUNT(rays); ray++) {
        double nearest = INFINITY;
        for (size_t i = 0; i < count; i++)
            nearest = fmin(nearest, distance_to(triangles[i], ray, -1e-2));
        EXPECT(ray->t < 0 ? isinf(nearest) : ray->t < nearest + 1e-3);
        if (ray->t >= 0)
            EXPECT_NEAR(ray->t, distance_to(triangles[ray->primitive], ray, 1e-2), 1e-3);
    }
}
