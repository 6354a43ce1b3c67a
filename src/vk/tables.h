/* The tables that generate.py makes from vk.xml and supported.txt. */
#pragma once
#include "util/base.h"
#include "vk/vk_entry_points.h"
#include "vk/vk_tables.h"

/* What a command's first parameter is. */
enum vk_level { VK_LEVEL_GLOBAL, VK_LEVEL_INSTANCE, VK_LEVEL_PHYSICAL_DEVICE, VK_LEVEL_DEVICE };

/* One for each name of a command, sorted by name. */
struct vk_entry_point_row {
    const char *name;
    PFN_vkVoidFunction function;
    uint32_t core_version; /* UINT32_MAX for a name that only extensions provide. */
    uint8_t level;         /* enum vk_level */
    uint8_t extension_count;
    uint16_t extensions[VK_MAX_PROVIDERS];
};

/* By enum vk_extension. */
struct vk_extension_row {
    const char *name;
    uint32_t version;
    bool of_instance;
};

/* One for each member of each feature structure. */
struct vk_feature_row {
    const char *name;
    VkStructureType structure;
    uint16_t offset_bytes;
    bool supported;
};

/* One for each member of each property structure: where it goes, and where struct vk_properties has it. */
struct vk_property_row {
    VkStructureType structure;
    uint16_t offset_bytes, source_offset_bytes, size_bytes;
};

extern const struct vk_entry_point_row vk_entry_point_rows[];
extern const struct vk_extension_row vk_extension_rows[VK_EXTENSION_COUNT];
extern const struct vk_feature_row vk_feature_rows[];
extern const struct vk_property_row vk_property_rows[];
extern const uint32_t vk_entry_point_row_count, vk_feature_row_count, vk_property_row_count;
