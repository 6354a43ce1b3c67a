/* Copies of a structure. It has no gaps, so compacting one is copying it, and its serialized form is its bytes after
 * the header that Vulkan prescribes. */
#include "accel/structure.h"

#include <string.h>

/* The address of each instance's structure follows, by the instance's index. */
struct serialized {
    uint8_t version[2 * VK_UUID_SIZE];
    uint64_t serialized_bytes, structure_bytes, address_count;
};

static uint64_t address_count(const struct accel_header *header)
{
    return header->type == VK_GEOMETRY_TYPE_INSTANCES_KHR ? header->input_count : 0;
}

static uint64_t serialized_bytes(const struct accel_header *header)
{
    return sizeof(struct serialized) + address_count(header) * sizeof(uint64_t) + header->size_bytes;
}

uint64_t accel_property(const uint8_t *structure, VkQueryType type)
{
    const struct accel_header *header = accel_open(structure);
    if (!header)
        return 0;
    if (type == VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR)
        return serialized_bytes(header);
    return type == VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR ? address_count(header)
                                                                                                : header->size_bytes;
}

static void serialize(const struct accel_copy *copy, const struct accel_header *header)
{
    struct serialized front = {{0}, serialized_bytes(header), header->size_bytes, address_count(header)};
    memcpy(front.version, copy->version, sizeof(front.version));
    memcpy(copy->target, &front, sizeof(front));
    uint8_t *addresses = memset(copy->target + sizeof(front), 0, front.address_count * sizeof(uint64_t));
    for (uint32_t i = 0; front.address_count && i < header->primitive_count; i++) {
        const struct abi_instance *instance = accel_primitive(header, i);
        if (instance->index < front.address_count)
            memcpy(addresses + instance->index * sizeof(uint64_t), &instance->structure, sizeof(uint64_t));
    }
    memcpy(addresses + front.address_count * sizeof(uint64_t), header, header->size_bytes);
}

static const char *deserialize(const struct accel_copy *copy)
{
    static const char damaged[] = "a serialized acceleration structure is damaged";
    struct serialized front;
    memcpy(&front, copy->source, sizeof(front));
    if (memcmp(front.version, copy->version, sizeof(front.version)) != 0)
        return "a serialized acceleration structure is from another driver or version";
    if (front.structure_bytes > copy->target_bytes)
        return "a serialized acceleration structure is larger than its destination";
    if (front.structure_bytes < sizeof(struct accel_header) || front.address_count > ACCEL_MAX_PRIMITIVES ||
        front.serialized_bytes != sizeof(front) + front.address_count * sizeof(uint64_t) + front.structure_bytes)
        return damaged;

    const uint8_t *addresses = copy->source + sizeof(front);
    memcpy(copy->target, addresses + front.address_count * sizeof(uint64_t), front.structure_bytes);
    const struct accel_header *header = accel_open(copy->target);
    if (!header || header->size_bytes != front.structure_bytes || address_count(header) != front.address_count) {
        memset(copy->target, 0, sizeof(*header));
        return damaged;
    }
    for (uint32_t i = 0; header->type == VK_GEOMETRY_TYPE_INSTANCES_KHR && i < header->primitive_count; i++) {
        struct abi_instance *instance = accel_primitive(header, i);
        instance->structure = 0;
        if (instance->index < front.address_count)
            memcpy(&instance->structure, addresses + instance->index * sizeof(uint64_t), sizeof(uint64_t));
    }
    return NULL;
}

const char *accel_copy(const struct accel_copy *copy)
{
    if (!copy->target || !copy->source)
        return "a copy of an acceleration structure has no memory on one side";
    if (copy->mode == VK_COPY_ACCELERATION_STRUCTURE_MODE_DESERIALIZE_KHR)
        return deserialize(copy);
    const struct accel_header *header = accel_open(copy->source);
    if (!header)
        return "an acceleration structure is copied before it has been built";
    if (copy->mode == VK_COPY_ACCELERATION_STRUCTURE_MODE_SERIALIZE_KHR)
        serialize(copy, header);
    else if (header->size_bytes <= copy->target_bytes)
        memmove(copy->target, header, header->size_bytes);
    else
        return "an acceleration structure is larger than the one that it is copied to";
    return NULL;
}
