#include "compiler/lower/stage/rays.h"

#define IN_RAYS(member) offsetof(struct abi_rays, member)
#define IN_HITS(member) offsetof(struct abi_hits, member)
#define IN_INSTANCE(member) offsetof(struct abi_instance, member)

enum { ROW_BYTES = sizeof(uint32_t[ABI_LANES]) };

static struct ir_address in_row(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes)
{
    struct ir_value *own = ir_imul_imm(b, ir_lane_index(b), ir_type_bytes(type));
    return (struct ir_address){base, ir_iadd_imm(b, own, (int64_t)offset_bytes), .flags = IR_OWNED};
}

struct ir_value *lower_load_ray_row(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes)
{
    return ir_load(b, type, in_row(b, type, base, offset_bytes));
}

void lower_store_ray_row(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value)
{
    ir_store(b, in_row(b, value->type, base, offset_bytes), value);
}

/* A word behind one of a hit's addresses; zero without a hit.  */
static struct ir_value *word_behind(struct ir_builder *b, struct ir_value *hits, size_t row_offset_bytes,
                                    size_t offset_bytes)
{
    struct ir_address address = {lower_load_ray_row(b, IR_U64, hits, row_offset_bytes),
                                 ir_u32(b, (uint32_t)offset_bytes), .flags = IR_CONSTANT};
    address.mask = ir_ine_imm(b, address.base, 0);
    return ir_load(b, IR_U32, address);
}

static struct ir_value *of_instance(struct ir_builder *b, struct ir_value *hits, size_t offset_bytes)
{
    return word_behind(b, hits, IN_HITS(instance), offset_bytes);
}

/* By the same operations as the traversal. */
static struct ir_value *in_object_space(struct ir_builder *b, struct lower_rays of, enum lower_ray_fact fact,
                                        uint32_t row)
{
    struct ir_value *sum = NULL;
    for (uint32_t column = 0; column < (fact == LOWER_RAY_ORIGIN ? 4U : 3U); column++) {
        struct ir_value *term = ir_as_f32(b, lower_ray_fact(b, of, LOWER_HIT_TO_OBJECT, 3 * column + row));
        if (column < 3)
            term = ir_fmul(b, term, ir_as_f32(b, lower_ray_fact(b, of, fact, column)));
        sum = sum ? ir_fadd(b, sum, term) : term;
    }
    return ir_as_u32(b, sum);
}

struct ir_value *lower_ray_fact(struct ir_builder *b, struct lower_rays of, enum lower_ray_fact fact,
                                uint32_t component)
{
    static const struct {
        uint16_t offset_bytes, count;
    } rows[] = {
        [LOWER_RAY_FLAGS] = {IN_RAYS(flags), 1},
        [LOWER_RAY_MASK] = {IN_RAYS(mask), 1},
        [LOWER_RAY_T_MIN] = {IN_RAYS(t_min), 1},
        [LOWER_RAY_ORIGIN] = {IN_RAYS(origin), 3},
        [LOWER_RAY_DIRECTION] = {IN_RAYS(direction), 3},
        [LOWER_HIT_TYPE] = {IN_HITS(type), 1},
        [LOWER_HIT_T] = {IN_HITS(t), 1},
        [LOWER_HIT_BARYCENTRICS] = {IN_HITS(barycentrics), 2},
        [LOWER_HIT_KIND] = {IN_HITS(kind), 1},
        [LOWER_HIT_PRIMITIVE] = {IN_HITS(primitive), 1},
        [LOWER_HIT_GEOMETRY] = {IN_HITS(geometry), 1},
        [LOWER_HIT_IS_OPAQUE] = {IN_HITS(is_opaque), 1},
    };
    const size_t in_matrix = sizeof(float) * (component % 3 * 4 + component / 3 % 4);
    switch (fact) {
    case LOWER_HIT_INSTANCE: return of_instance(b, of.hits, IN_INSTANCE(index));
    case LOWER_HIT_CUSTOM_INDEX: return of_instance(b, of.hits, IN_INSTANCE(custom_index));
    case LOWER_HIT_RECORD_OFFSET: return of_instance(b, of.hits, IN_INSTANCE(record_offset));
    case LOWER_HIT_ORIGIN: return in_object_space(b, of, LOWER_RAY_ORIGIN, component % 3);
    case LOWER_HIT_DIRECTION: return in_object_space(b, of, LOWER_RAY_DIRECTION, component % 3);
    case LOWER_HIT_TO_WORLD: return of_instance(b, of.hits, IN_INSTANCE(to_world) + in_matrix);
    case LOWER_HIT_TO_OBJECT: return of_instance(b, of.hits, IN_INSTANCE(to_object) + in_matrix);
    case LOWER_HIT_VERTICES:
        return word_behind(b, of.hits, IN_HITS(vertices), sizeof(float) * (component / 3 % 3 * 4 + component % 3));
    default:
        return lower_load_ray_row(b, IR_U32, fact < LOWER_HIT_TYPE ? of.rays : of.hits,
                                  rows[fact].offset_bytes + (size_t)(component % rows[fact].count) * ROW_BYTES);
    }
}

void lower_start_ray(struct ir_builder *b, struct ir_value *rays, const struct lower_new_ray *ray)
{
    lower_store_ray_row(b, rays, IN_RAYS(structure), ray->structure);
    lower_store_ray_row(b, rays, IN_RAYS(flags), ray->flags);
    lower_store_ray_row(b, rays, IN_RAYS(mask), ir_iand_imm(b, ray->mask, UINT8_MAX));
    for (size_t axis = 0; axis < 3; axis++) {
        lower_store_ray_row(b, rays, IN_RAYS(origin) + axis * ROW_BYTES, ray->origin[axis]);
        lower_store_ray_row(b, rays, IN_RAYS(direction) + axis * ROW_BYTES, ray->direction[axis]);
    }
    lower_store_ray_row(b, rays, IN_RAYS(t_min), ray->t_min);
    lower_store_ray_row(b, rays, IN_RAYS(progress), ir_u32(b, ABI_RAY_NEW));
    lower_store_ray_row(b, rays, IN_RAYS(committed.t), ray->t_max);
    lower_store_ray_row(b, rays, IN_RAYS(committed.type), ir_u32(b, ABI_HIT_NONE));
}

void lower_commit_hit(struct ir_builder *b, struct ir_value *rays, struct ir_value *t)
{
    for (size_t at = 0; at < sizeof(struct abi_hits);) {
        const enum ir_type type = at < IN_HITS(instance) ? IR_U32 : IR_U64;
        lower_store_ray_row(b, rays, IN_RAYS(committed) + at,
                            at == IN_HITS(t) ? t : lower_load_ray_row(b, type, rays, IN_RAYS(candidate) + at));
        at += (size_t)ir_type_bytes(type) * ABI_LANES;
    }
}

static bool give_input(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                       struct ir_value **results, void *context)
{
    if (instr->op != IR_OP_input)
        return false;
    struct ir_value *call = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    if (instr->imm.bits == SHADER_SLOT_RESOURCES)
        results[0] = ir_load_field(b, IR_U64, call, offsetof(struct abi_ray_call, resources));
    else
        results[0] = instr->imm.bits == SHADER_SLOT_RAY_CALL ? call : ir_constant(b, instr->type, 0);
    return true;
}

static void build_ray_stage(struct ir_builder *b, const struct lower_job *job)
{
    b->fn->masked_entry = true;
    ir_inline(b, job->shader->body, give_input, NULL);
}

const struct lower_recipe lower_ray_recipe = {.name = "ray", .build = build_ray_stage};
