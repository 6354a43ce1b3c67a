/* Ray queries. A variable is a struct abi_rays for all lanes, which the traversal service works on. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/numbers/numbers.h"
#include "compiler/spirv/stage/rays.h"

#define IN_RAYS(member) offsetof(struct abi_rays, member)

static const struct getter {
    SpvOp op;
    enum lower_ray_fact fact;
} getters[] = {
    {SpvOpRayQueryGetRayFlagsKHR, LOWER_RAY_FLAGS},
    {SpvOpRayQueryGetRayTMinKHR, LOWER_RAY_T_MIN},
    {SpvOpRayQueryGetWorldRayOriginKHR, LOWER_RAY_ORIGIN},
    {SpvOpRayQueryGetWorldRayDirectionKHR, LOWER_RAY_DIRECTION},
    {SpvOpRayQueryGetIntersectionTypeKHR, LOWER_HIT_TYPE},
    {SpvOpRayQueryGetIntersectionTKHR, LOWER_HIT_T},
    {SpvOpRayQueryGetIntersectionBarycentricsKHR, LOWER_HIT_BARYCENTRICS},
    {SpvOpRayQueryGetIntersectionFrontFaceKHR, LOWER_HIT_KIND},
    {SpvOpRayQueryGetIntersectionPrimitiveIndexKHR, LOWER_HIT_PRIMITIVE},
    {SpvOpRayQueryGetIntersectionGeometryIndexKHR, LOWER_HIT_GEOMETRY},
    {SpvOpRayQueryGetIntersectionCandidateAABBOpaqueKHR, LOWER_HIT_IS_OPAQUE},
    {SpvOpRayQueryGetIntersectionInstanceIdKHR, LOWER_HIT_INSTANCE},
    {SpvOpRayQueryGetIntersectionInstanceCustomIndexKHR, LOWER_HIT_CUSTOM_INDEX},
    {SpvOpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, LOWER_HIT_RECORD_OFFSET},
    {SpvOpRayQueryGetIntersectionObjectRayOriginKHR, LOWER_HIT_ORIGIN},
    {SpvOpRayQueryGetIntersectionObjectRayDirectionKHR, LOWER_HIT_DIRECTION},
    {SpvOpRayQueryGetIntersectionObjectToWorldKHR, LOWER_HIT_TO_WORLD},
    {SpvOpRayQueryGetIntersectionWorldToObjectKHR, LOWER_HIT_TO_OBJECT},
    {SpvOpRayQueryGetIntersectionTriangleVertexPositionsKHR, LOWER_HIT_VERTICES},
};

static const struct getter *getter_of(SpvOp op)
{
    for (size_t i = 0; op >= SpvOpRayQueryGetIntersectionTypeKHR && i < ARRAY_COUNT(getters); i++) {
        if (getters[i].op == op)
            return &getters[i];
    }
    return NULL;
}

uint32_t spirv_ray_query_word(SpvOp op)
{
    if (op == SpvOpRayQueryProceedKHR || getter_of(op))
        return 3;
    return op >= SpvOpRayQueryInitializeKHR && op <= SpvOpRayQueryConfirmIntersectionKHR;
}

bool spirv_holds_ray_queries(const struct spirv_type *type)
{
    while (type->kind == SPIRV_ARRAY)
        type = type->element;
    return type->kind == SPIRV_RAY_QUERY;
}

/* The stacks are written before they are read, and are left as they are. */
struct spirv_pointer spirv_place_ray_queries(struct spirv_parser *p, const struct spirv_type *type)
{
    struct ir_builder *b = &p->b;
    const uint32_t size_bytes = type->size_bytes;
    SPIRV_REQUIRE(p,
                  size_bytes && size_bytes % ABI_RAYS_BYTES == 0 &&
                      size_bytes / ABI_LANES <= SPIRV_MAX_PRIVATE_BYTES - p->private_bytes,
                  "the shader's ray queries pass the limit on private memory, %u bytes for an invocation",
                  SPIRV_MAX_PRIVATE_BYTES);
    p->private_bytes += size_bytes / ABI_LANES;

    struct ir_value *memory = ir_scratch(b, size_bytes);
    struct ir_for queries, rows;
    struct ir_value *query = ir_push_for(b, &queries, ir_u32(b, 0), ir_u32(b, size_bytes), ABI_RAYS_BYTES);
    struct ir_value *row = ir_push_for(b, &rows, ir_u32(b, 0), ir_u32(b, IN_RAYS(stacks)), sizeof(uint32_t[ABI_LANES]));
    ir_store_all_lanes(b, ir_iadd(b, memory, ir_zext(b, ir_iadd(b, query, row))), 0, ir_u32(b, 0));
    ir_pop_for(b, &rows);
    ir_pop_for(b, &queries);
    return (struct spirv_pointer){SPIRV_SPACE_MEMORY, type,
                                  .address = {memory, .limit = ir_u32(b, size_bytes), .flags = IR_OWNED},
                                  .is_ray_query = true};
}

/* An index past an array's end gives its last query. */
static struct ir_value *query_operand(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_pointer pointer = spirv_pointer_operand(p, spirv_ray_query_word(p->instr.op));
    SPIRV_REQUIRE(p, pointer.is_ray_query && pointer.type->kind == SPIRV_RAY_QUERY,
                  "its pointer is not to a ray query");
    struct ir_value *offset = ir_iand_imm(b, spirv_offset(p, &pointer), -ABI_RAYS_BYTES);
    return ir_iadd(b, pointer.address.base,
                   ir_zext(b, ir_umin(b, offset, ir_isub_imm(b, pointer.address.limit, ABI_RAYS_BYTES))));
}

static void check_ray(struct spirv_parser *p, const struct lower_new_ray *ray)
{
    struct ir_builder *b = &p->b;
    struct ir_value *is_valid = ir_fle(b, ray->t_min, ray->t_max);
    is_valid = ir_iand(b, is_valid, ir_fle(b, ir_f32(b, 0), ray->t_min));
    for (uint32_t i = 0; i < 6; i++)
        is_valid = ir_iand(b, is_valid,
                           ir_flt_imm(b, ir_fabs(b, (i < 3 ? ray->origin : ray->direction)[i % 3]), __builtin_inf()));
    spirv_report_fault(p, ir_inot(b, is_valid),
                       SPIRV_VALUES(ray->origin[0], ray->origin[1], ray->origin[2], ray->direction[0],
                                    ray->direction[1], ray->direction[2], ray->t_min, ray->t_max),
                       "undefined ray: from (%%v3f) along (%%v3f), between %%f and %%f");
}

struct lower_new_ray spirv_read_ray(struct spirv_parser *p, uint32_t first, uint32_t skipped)
{
    const struct spirv_value structure = spirv_any_operand(p, first);
    SPIRV_REQUIRE(p, structure.type->kind == SPIRV_STRUCTURE, "its operand is not an acceleration structure");
    struct lower_new_ray ray = {structure.parts[0], spirv_read_word(p, first + 1, SPIRV_AS_UNSIGNED)};
    ray.mask = spirv_read_word(p, first + 2, SPIRV_AS_UNSIGNED);
    first += 3 + skipped;
    memcpy((void *)ray.origin, (const void *)spirv_read_sized(p, first, SPIRV_AS_FLOAT, 3, 32).at, sizeof(ray.origin));
    ray.t_min = spirv_read_sized(p, first + 1, SPIRV_AS_FLOAT, 1, 32).at[0];
    memcpy((void *)ray.direction, (const void *)spirv_read_sized(p, first + 2, SPIRV_AS_FLOAT, 3, 32).at,
           sizeof(ray.direction));
    ray.t_max = spirv_read_sized(p, first + 3, SPIRV_AS_FLOAT, 1, 32).at[0];
    if (p->request->checks) {
        if (p->helper)
            ir_push_if(&p->b, ir_inot(&p->b, ir_get(&p->b, p->helper)));
        check_ray(p, &ray);
        if (p->helper)
            ir_pop(&p->b);
    }
    return ray;
}

/* Lanes that name different queries take turns. */
static void emit_proceed(struct spirv_parser *p, struct ir_value *rays)
{
    struct ir_builder *b = &p->b;
    struct ir_value *found = ir_variable(b, IR_BOOL),
                    *turns = rays->op == IR_OP_scratch ? NULL : ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *first = turns ? ir_read_first(b, rays) : rays;
    ir_push_if(b, ir_ieq(b, rays, first));
    ir_set(b, found, ir_lane_mask(b, ir_narrow(b, ir_call(b, ABI_SERVICE_PROCEED, first, NULL))));
    if (turns)
        ir_break(b, turns);
    ir_pop(b);
    if (turns)
        ir_pop(b);
    spirv_write_scalar(p, ir_get(b, found));
}

/* Only a candidate of this type counts, and only between the ray's start and its committed hit. */
static void commit(struct spirv_parser *p, struct ir_value *rays, enum abi_hit_type type, struct ir_value *t)
{
    struct ir_builder *b = &p->b;
    struct ir_value *counts = ir_ieq_imm(b, lower_load_ray_row(b, IR_U32, rays, IN_RAYS(candidate.type)), type);
    counts = ir_iand(b, counts, ir_fle(b, lower_load_ray_row(b, IR_F32, rays, IN_RAYS(t_min)), t));
    ir_push_if(b, ir_iand(b, counts, ir_fle(b, t, lower_load_ray_row(b, IR_F32, rays, IN_RAYS(committed.t)))));
    lower_commit_hit(b, rays, t);
    ir_pop(b);
}

static void emit_get(struct spirv_parser *p, struct ir_value *rays, enum lower_ray_fact fact)
{
    struct ir_builder *b = &p->b;
    const bool is_committed = fact >= LOWER_HIT_TYPE && fact != LOWER_HIT_IS_OPAQUE && spirv_read_constant(p, 4);
    const struct lower_rays of = {rays, ir_iadd_imm(b, rays, is_committed ? IN_RAYS(committed) : IN_RAYS(candidate))};
    const struct spirv_type *type = spirv_result_type(p);
    SPIRV_REQUIRE(p, type->part_count <= SPIRV_MAX_NUMBERS, "the result has the wrong type");
    struct ir_value **parts = spirv_zero_parts(p, type);
    for (uint32_t i = 0; i < type->part_count; i++) {
        struct ir_value *word = lower_ray_fact(b, of, fact, i);
        if (fact == LOWER_HIT_TYPE && !is_committed)
            word = ir_ushr_imm(b, word, 1);
        if (parts[i]->type == IR_BOOL)
            parts[i] = ir_ieq_imm(b, word, fact == LOWER_HIT_KIND ? ABI_HIT_FRONT : true);
        else
            parts[i] = parts[i]->type == IR_F32 ? ir_as_f32(b, word) : word;
    }
    spirv_define(p, parts, type->part_count);
}

static void emit_from_address(struct spirv_parser *p)
{
    const struct spirv_numbers words = spirv_read(p, 3, SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, words.count * words.bits == 64, "an address has 64 bits");
    spirv_define(p, spirv_repack(p, words.at, words.bits, 64, 64), 1);
}

bool spirv_emit_ray_query(struct spirv_parser *p)
{
    if (p->instr.op == SpvOpConvertUToAccelerationStructureKHR) {
        emit_from_address(p);
        return true;
    }
    if (!spirv_ray_query_word(p->instr.op))
        return false;

    struct ir_builder *b = &p->b;
    struct ir_value *rays = query_operand(p);
    switch (p->instr.op) {
    case SpvOpRayQueryInitializeKHR: {
        const struct lower_new_ray ray = spirv_read_ray(p, 2, 0);
        lower_start_ray(b, rays, &ray);
        break;
    }
    case SpvOpRayQueryTerminateKHR: lower_store_ray_row(b, rays, IN_RAYS(progress), ir_u32(b, ABI_RAY_ENDED)); break;
    case SpvOpRayQueryGenerateIntersectionKHR:
        commit(p, rays, ABI_HIT_BOX, spirv_read_sized(p, 2, SPIRV_AS_FLOAT, 1, 32).at[0]);
        break;
    case SpvOpRayQueryConfirmIntersectionKHR:
        commit(p, rays, ABI_HIT_TRIANGLE, lower_load_ray_row(b, IR_F32, rays, IN_RAYS(candidate.t)));
        break;
    case SpvOpRayQueryProceedKHR: emit_proceed(p, rays); break;
    default: emit_get(p, rays, getter_of(p->instr.op)->fact);
    }
    return true;
}
