/* Reads the application's triangles, boxes and instances into the form that a structure keeps. */
#include "accel/builder.h"
#include "format/format.h"

#include <math.h>
#include <string.h>

static float read_channel(const struct format_info *format, uint32_t channel, const uint8_t *vertex)
{
    const struct format_channel at = format->channels[channel];
    if (!(format->channel_mask >> channel & 1) || at.bits > 32)
        return 0;
    uint64_t word = 0;
    memcpy(&word, vertex + at.shift / 8, DIV_ROUND_UP(at.shift % 8U + at.bits, 8));
    const uint32_t largest = UINT32_MAX >> (32 - at.bits), code = (uint32_t)(word >> at.shift % 8) & largest;
    if (format->numeric == FORMAT_SFLOAT)
        return at.bits == 16 ? util_half_to_float((uint16_t)code) : util_float_from_bits(code);
    if (format->numeric == FORMAT_UNORM)
        return (float)code / (float)largest;
    const int32_t with_sign = (int32_t)(code << (32 - at.bits)) >> (32 - at.bits);
    return MAX((float)with_sign / (float)(largest >> 1), -1.0F);
}

static void transform(const float matrix[3][4], const float point[3], float result[3])
{
    for (uint32_t row = 0; row < 3; row++)
        result[row] =
            matrix[row][0] * point[0] + matrix[row][1] * point[1] + matrix[row][2] * point[2] + matrix[row][3];
}

static ALWAYS_INLINE bool read_vertex(const VkAccelerationStructureGeometryTrianglesDataKHR *data,
                                      const VkAccelerationStructureBuildRangeInfoKHR *range, size_t number,
                                      float vertex[3])
{
    const uint8_t *bytes = data->vertexData.hostAddress;
    if (data->indexType == VK_INDEX_TYPE_NONE_KHR) {
        bytes += range->primitiveOffset;
    } else {
        const void *indices = (const uint8_t *)data->indexData.hostAddress + range->primitiveOffset;
        number = data->indexType == VK_INDEX_TYPE_UINT32   ? ((const uint32_t *)indices)[number]
                 : data->indexType == VK_INDEX_TYPE_UINT16 ? ((const uint16_t *)indices)[number]
                                                           : ((const uint8_t *)indices)[number];
    }
    bytes += (uint32_t)(number + range->firstVertex) * data->vertexStride;

    float own[3];
    if (data->vertexFormat == VK_FORMAT_R32G32B32_SFLOAT) {
        memcpy(own, bytes, sizeof(own));
    } else {
        for (uint32_t axis = 0; axis < 3; axis++)
            own[axis] = read_channel(format_info(data->vertexFormat), axis, bytes);
    }
    if (data->transformData.hostAddress)
        transform((const void *)((const uint8_t *)data->transformData.hostAddress + range->transformOffset), own,
                  vertex);
    else
        memcpy(vertex, own, sizeof(own));
    return !isnan(own[0]);
}

static bool read_triangle(const VkAccelerationStructureGeometryTrianglesDataKHR *data,
                          const VkAccelerationStructureBuildRangeInfoKHR *range, size_t index,
                          struct accel_triangle *triangle)
{
    bool is_active = read_vertex(data, range, 3 * index, triangle->ends.first);
    is_active &= read_vertex(data, range, 3 * index + 1, triangle->ends.second);
    is_active &= read_vertex(data, range, 3 * index + 2, triangle->third);
    triangle->unused = 0;
    return is_active;
}

static bool read_box(const VkAccelerationStructureGeometryAabbsDataKHR *data, size_t offset_bytes,
                     struct accel_ends *box)
{
    const uint8_t *bytes = (const uint8_t *)data->data.hostAddress + offset_bytes;
    memcpy(box->first, bytes + offsetof(VkAabbPositionsKHR, minX), sizeof(box->first));
    memcpy(box->second, bytes + offsetof(VkAabbPositionsKHR, maxX), sizeof(box->second));
    return !isnan(box->first[0]);
}

/* A matrix without an inverse gets zeros, which no ray survives. */
static void invert(const float matrix[3][4], float inverse[3][4])
{
    double cofactors[3][3], determinant = 0;
    for (uint32_t i = 0; i < 3; i++) {
        const float *next = matrix[(i + 1) % 3], *last = matrix[(i + 2) % 3];
        for (uint32_t j = 0; j < 3; j++)
            cofactors[i][j] =
                (double)next[(j + 1) % 3] * last[(j + 2) % 3] - (double)next[(j + 2) % 3] * last[(j + 1) % 3];
        determinant += matrix[i][0] * cofactors[i][0];
    }
    for (uint32_t row = 0; row < 3; row++) {
        double shift = 0;
        for (uint32_t column = 0; column < 3; column++) {
            const double entry = isnormal(determinant) ? cofactors[column][row] / determinant : 0;
            inverse[row][column] = (float)entry;
            shift -= entry * matrix[column][3];
        }
        inverse[row][3] = (float)shift;
    }
}

static bool read_instance(const struct accel_build *build, const VkAccelerationStructureGeometryInstancesDataKHR *data,
                          uint32_t offset_bytes, uint32_t index, struct abi_instance *instance)
{
    const uint8_t *bytes = (const uint8_t *)data->data.hostAddress + offset_bytes;
    VkAccelerationStructureInstanceKHR given;
    if (data->arrayOfPointers)
        memcpy((void *)&bytes, bytes + index * sizeof(VkDeviceAddress), sizeof(bytes));
    else
        bytes += index * sizeof(given);
    memcpy(&given, bytes, sizeof(given));

    *instance = (struct abi_instance){
        .structure = given.accelerationStructureReference,
        .index = index,
        .custom_index = given.instanceCustomIndex,
        .record_offset = given.instanceShaderBindingTableRecordOffset,
        .mask = given.mask,
        .flags = given.flags,
    };
    if (build->address_of)
        instance->structure = build->address_of(instance->structure);
    memcpy(instance->to_world, given.transform.matrix, sizeof(instance->to_world));
    invert((const void *)instance->to_world, instance->to_object);
    return instance->structure;
}

bool accel_read_primitive(const struct accel_build *build, uint32_t geometry, uint32_t index, void *primitive)
{
    const VkAccelerationStructureGeometryKHR *given = &build->geometries[geometry];
    const VkAccelerationStructureBuildRangeInfoKHR *range = accel_range(build, geometry);
    if (build->type == VK_GEOMETRY_TYPE_INSTANCES_KHR)
        return read_instance(build, &given->geometry.instances, range->primitiveOffset, index, primitive);

    struct accel_ends *ends = primitive;
    ends->primitive = index;
    ends->geometry = geometry | (given->flags & VK_GEOMETRY_OPAQUE_BIT_KHR ? ACCEL_OPAQUE : 0);
    if (build->type == VK_GEOMETRY_TYPE_AABBS_KHR)
        return read_box(&given->geometry.aabbs, range->primitiveOffset + index * given->geometry.aabbs.stride, ends);
    return read_triangle(&given->geometry.triangles, range, index, primitive);
}

static accel_floats point_at(const float *coordinates)
{
    accel_floats vector;
    memcpy(&vector, coordinates, sizeof(vector));
    return accel_point(vector);
}

static struct accel_box bound_instance(const struct abi_instance *instance)
{
    const struct accel_header *inner = accel_open((const void *)(uintptr_t)instance->structure);
    struct accel_box box = accel_no_box();
    for (uint32_t corner = 0; inner && inner->bounds.low[0] <= inner->bounds.high[0] && corner < 8; corner++) {
        float point[3], moved[4] = {0};
        for (uint32_t axis = 0; axis < 3; axis++)
            point[axis] = (corner >> axis & 1 ? inner->bounds.high : inner->bounds.low)[axis];
        transform(instance->to_world, point, moved);
        box = accel_grow(box, point_at(moved));
    }
    return box;
}

struct accel_box accel_bound_primitive(uint32_t type, const void *primitive)
{
    if (type == VK_GEOMETRY_TYPE_INSTANCES_KHR)
        return bound_instance(primitive);
    const struct accel_ends *ends = primitive;
    const struct accel_box box = accel_grow(accel_grow(accel_no_box(), point_at(ends->first)), point_at(ends->second));
    return type == VK_GEOMETRY_TYPE_AABBS_KHR
               ? box
               : accel_grow(box, point_at(((const struct accel_triangle *)primitive)->third));
}
