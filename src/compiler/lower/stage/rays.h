/* The ray stages, and what shaders read and write of abi/rays.h. */
#pragma once
#include "abi/rays.h"
#include "compiler/lower/recipe.h"

/* For all six. It has no key, and its arguments are a struct abi_ray_call. */
extern const struct lower_recipe lower_ray_recipe;

/* What can be asked of a ray and of one of its hits. */
enum lower_ray_fact {
    LOWER_RAY_FLAGS,
    LOWER_RAY_MASK,
    LOWER_RAY_T_MIN,
    LOWER_RAY_ORIGIN,    /* 3 */
    LOWER_RAY_DIRECTION, /* 3 */
    LOWER_HIT_TYPE,
    LOWER_HIT_T,
    LOWER_HIT_BARYCENTRICS, /* 2 */
    LOWER_HIT_KIND,
    LOWER_HIT_PRIMITIVE,
    LOWER_HIT_GEOMETRY,
    LOWER_HIT_IS_OPAQUE,
    LOWER_HIT_INSTANCE,
    LOWER_HIT_CUSTOM_INDEX,
    LOWER_HIT_RECORD_OFFSET,
    LOWER_HIT_ORIGIN,    /* 3, in the instance's space. */
    LOWER_HIT_DIRECTION, /* 3 */
    LOWER_HIT_TO_WORLD,  /* 4 columns of 3. */
    LOWER_HIT_TO_OBJECT,
    LOWER_HIT_VERTICES, /* 3 of 3. */
};

/* The addresses of a struct abi_rays and of a struct abi_hits. */
struct lower_rays {
    struct ir_value *rays, *hits;
};

/* One word, as a U32. `component` is taken modulo the fact's number of them. */
struct ir_value *lower_ray_fact(struct ir_builder *b, struct lower_rays of, enum lower_ray_fact fact,
                                uint32_t component);

/* Each lane's item of a row. These touch the active lanes alone, so `base` may differ between lanes. */
struct ir_value *lower_load_ray_row(struct ir_builder *b, enum ir_type type, struct ir_value *base,
                                    size_t offset_bytes);
void lower_store_ray_row(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value);

struct lower_new_ray {
    struct ir_value *structure, *flags, *mask;
    struct ir_value *origin[3], *t_min, *direction[3], *t_max;
};
void lower_start_ray(struct ir_builder *b, struct ir_value *rays, const struct lower_new_ray *ray);
/* Makes the candidate the committed hit, at this distance. */
void lower_commit_hit(struct ir_builder *b, struct ir_value *rays, struct ir_value *t);
