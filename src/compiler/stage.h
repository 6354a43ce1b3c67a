/* What is known of each shader stage, from its row in stages.def. Ask for a trait rather than for a stage by name, so
 * that a new stage needs only its row. A *stage mask* has bit 1 << stage for each; it is not VkShaderStageFlags. */
#pragma once
#include "util/base.h"

enum shader_bind_point { SHADER_BIND_GRAPHICS, SHADER_BIND_COMPUTE, SHADER_BIND_RAYS, SHADER_BIND_POINT_COUNT };

enum shader_trait {
    SHADER_MAKES_VERTICES = 1 << 0, /* It runs before rasterization, and outputs positions. */
    SHADER_ARRAYED_INPUTS = 1 << 1, /* Its inputs are arrays over the vertices of a primitive or patch. */
    SHADER_SHARED_OUTPUTS = 1 << 2, /* Its outputs are arrays in memory that its invocations share. */
    SHADER_AMPLIFIES = 1 << 3,      /* The shader decides how many primitives follow. */
    SHADER_HAS_QUADS = 1 << 4,      /* Derivatives and helper lanes. */
    SHADER_HAS_WORKGROUP = 1 << 5,  /* A size, ids and shared memory. */
    SHADER_HAS_BARRIERS = 1 << 6,   /* Its invocations can wait for those of other subgroups. */
};

/* clang-format off */
enum shader_stage {
#define STAGE(name, ...) SHADER_##name,
#include "compiler/stages.def"
#undef STAGE
    SHADER_STAGE_COUNT,
};
/* clang-format on */

struct shader_stage_row {
    const char *name;
    uint32_t vulkan_bit; /* VkShaderStageFlagBits */
    uint32_t model;      /* SpvExecutionModel */
    enum shader_bind_point bind_point;
    uint32_t traits; /* enum shader_trait */
};
extern const struct shader_stage_row shader_stages[SHADER_STAGE_COUNT];

static inline bool shader_stage_has(enum shader_stage stage, enum shader_trait trait)
{
    return shader_stages[stage].traits & trait;
}

/* The mask of the stages that have any of these traits. */
static inline uint32_t shader_stages_with(uint32_t traits)
{
    uint32_t mask = 0;
#define STAGE(name, text, bit, model, point, has) mask |= (has) & traits ? 1U << SHADER_##name : 0;
#include "compiler/stages.def"
#undef STAGE
    return mask;
}

/* The mask of a bind point's stages. */
static inline uint32_t shader_stages_at(enum shader_bind_point bind_point)
{
    uint32_t mask = 0;
#define STAGE(name, text, bit, model, point, has) mask |= SHADER_BIND_##point == bind_point ? 1U << SHADER_##name : 0;
#include "compiler/stages.def"
#undef STAGE
    return mask;
}

/* These two return SHADER_STAGE_COUNT for a stage that has no row. */
enum shader_stage shader_stage_of_vulkan_bit(uint32_t bit);
enum shader_stage shader_stage_of_model(uint32_t model);
