/* The stages of ray pipelines: their built-ins, the variables that they share, and the calls between them.
 *
 * A payload or a set of attributes is always in rows of scratch, which a callee reaches through its call. It is bounded
 * by what the caller has, whatever the callee declares. */
#include "compiler/spirv/stage/rays.h"
#include "compiler/lower/descriptor/descriptor.h"
#include "compiler/spirv/values.h"

#define IN_CALL(member) offsetof(struct abi_ray_call, member)

enum {
    HITS = 1 << SHADER_INTERSECTION | 1 << SHADER_ANY_HIT | 1 << SHADER_CLOSEST_HIT,
    HAS_RAY = HITS | 1 << SHADER_MISS,
    TRACES = 1 << SHADER_RAY_GENERATION | 1 << SHADER_CLOSEST_HIT | 1 << SHADER_MISS,
    ALL = HAS_RAY | TRACES | 1 << SHADER_CALLABLE,
};

static bool stage_is(const struct spirv_parser *p, uint32_t stages)
{
    return stages >> p->shader->info.stage & 1;
}

static void require_stages(struct spirv_parser *p, uint32_t stages)
{
    SPIRV_REQUIRE(p, stage_is(p, stages), "it is not allowed in this stage");
}

static struct ir_value *own_call(struct spirv_parser *p)
{
    return shader_input(&p->b, SHADER_SLOT_RAY_CALL, NULL);
}

static struct ir_value *of_call(struct spirv_parser *p, enum ir_type type, size_t offset_bytes)
{
    return ir_load_field(&p->b, type, own_call(p), offset_bytes);
}

static struct ir_value *own_fact(struct spirv_parser *p, enum lower_ray_fact fact, uint32_t component)
{
    struct lower_rays of = {of_call(p, IR_U64, IN_CALL(rays))};
    of.hits = of_call(p, IR_U64, IN_CALL(hits));
    return lower_ray_fact(&p->b, of, fact, component);
}

/* Built-ins. */

static const struct built_in {
    SpvBuiltIn name;
    uint32_t stages;
    enum lower_ray_fact fact;
} built_ins[] = {
    {SpvBuiltInLaunchIdKHR, ALL},
    {SpvBuiltInLaunchSizeKHR, ALL},
    {SpvBuiltInIncomingRayFlagsKHR, HAS_RAY, LOWER_RAY_FLAGS},
    {SpvBuiltInCullMaskKHR, HAS_RAY, LOWER_RAY_MASK},
    {SpvBuiltInRayTminKHR, HAS_RAY, LOWER_RAY_T_MIN},
    {SpvBuiltInRayTmaxKHR, HAS_RAY, LOWER_HIT_T},
    {SpvBuiltInWorldRayOriginKHR, HAS_RAY, LOWER_RAY_ORIGIN},
    {SpvBuiltInWorldRayDirectionKHR, HAS_RAY, LOWER_RAY_DIRECTION},
    {SpvBuiltInHitKindKHR, HITS, LOWER_HIT_KIND},
    {SpvBuiltInPrimitiveId, HITS, LOWER_HIT_PRIMITIVE},
    {SpvBuiltInRayGeometryIndexKHR, HITS, LOWER_HIT_GEOMETRY},
    {SpvBuiltInInstanceId, HITS, LOWER_HIT_INSTANCE},
    {SpvBuiltInInstanceCustomIndexKHR, HITS, LOWER_HIT_CUSTOM_INDEX},
    {SpvBuiltInObjectRayOriginKHR, HITS, LOWER_HIT_ORIGIN},
    {SpvBuiltInObjectRayDirectionKHR, HITS, LOWER_HIT_DIRECTION},
    {SpvBuiltInObjectToWorldKHR, HITS, LOWER_HIT_TO_WORLD},
    {SpvBuiltInWorldToObjectKHR, HITS, LOWER_HIT_TO_OBJECT},
    {SpvBuiltInHitTriangleVertexPositionsKHR, HITS, LOWER_HIT_VERTICES},
};

static const struct built_in *find_built_in(const struct spirv_parser *p, uint32_t name)
{
    for (size_t i = 0; stage_is(p, ALL) && i < ARRAY_COUNT(built_ins); i++) {
        if (built_ins[i].name == name && stage_is(p, built_ins[i].stages))
            return &built_ins[i];
    }
    return NULL;
}

bool spirv_is_ray_built_in(const struct spirv_parser *p, uint32_t built_in)
{
    return find_built_in(p, built_in);
}

void spirv_begin_ray_stage(struct spirv_parser *p)
{
    if (p->shader->info.stage == SHADER_INTERSECTION)
        p->ray_end = ir_variable_from(&p->b, ir_as_f32(&p->b, own_fact(p, LOWER_HIT_T, 0)));
}

struct ir_value *spirv_ray_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t component,
                                    const struct spirv_type *scalar)
{
    struct ir_builder *b = &p->b;
    const bool is_end = built_in == SpvBuiltInRayTmaxKHR && p->ray_end;
    SPIRV_REQUIRE(p, scalar->bits == 32 && (is_end ? scalar->kind == SPIRV_FLOAT : scalar->kind != SPIRV_BOOL),
                  "%s has the wrong type", spirv_built_in_name(built_in));
    if (is_end)
        return p->ray_end;

    struct ir_value *word;
    if (built_in == SpvBuiltInLaunchIdKHR)
        word = ir_load_lanes(b, IR_U32, of_call(p, IR_U64, IN_CALL(launch_id)),
                             component % 3 * sizeof(uint32_t[ABI_LANES]));
    else if (built_in == SpvBuiltInLaunchSizeKHR)
        word = of_call(p, IR_U32, IN_CALL(launch_size) + component % 3 * sizeof(uint32_t));
    else
        word = own_fact(p, find_built_in(p, built_in)->fact, component);
    return ir_variable_from(b, ir_bitcast(b, word, spirv_ir_type(scalar)));
}

/* Variables. */

/* A module may have the variables of several stages. */
bool spirv_is_ray_variable(const struct spirv_parser *p, const struct spirv_variable *variable)
{
    switch (variable->storage) {
    case SpvStorageClassRayPayloadKHR:
    case SpvStorageClassCallableDataKHR:
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassIncomingCallableDataKHR:
    case SpvStorageClassHitAttributeKHR: return stage_is(p, ALL);
    default: return false;
    }
}

static bool is_listed(struct spirv_parser *p, const struct spirv_variable *variable)
{
    const struct spirv_instr current = p->instr;
    uint32_t index = 0;
    p->instr = spirv_instr_at(p, p->entry_offset);
    for (spirv_string(p, 3, &index); index < p->instr.count && spirv_id(p, spirv_word(p, index))->variable != variable;
         index++)
        spirv_charge(p, 1);
    const bool listed = index < p->instr.count;
    p->instr = current;
    return listed;
}

struct spirv_pointer spirv_place_ray_variable(struct spirv_parser *p, struct spirv_variable *variable)
{
    const bool is_attribute = variable->storage == SpvStorageClassHitAttributeKHR;
    if (variable->storage == SpvStorageClassRayPayloadKHR || variable->storage == SpvStorageClassCallableDataKHR ||
        (is_attribute && p->ray_end)) {
        const struct spirv_pointer pointer = spirv_place_in_rows(p, variable);
        if (is_attribute && is_listed(p, variable))
            p->hit_attributes = util_arena_copy(p->arena, &pointer, sizeof(pointer));
        return pointer;
    }

    const size_t rows = is_attribute ? IN_CALL(attributes) : IN_CALL(payload);
    struct spirv_pointer pointer = {SPIRV_SPACE_SCRATCH, variable->type, variable,
                                    .address.flags = IR_OWNED | IR_READABLE};
    SPIRV_REQUIRE(p, variable->type->part_count <= SPIRV_MAX_PRIVATE_BYTES / sizeof(uint32_t),
                  "a payload passes the limit on private memory, %u bytes", SPIRV_MAX_PRIVATE_BYTES);
    variable->part_bytes = MAX(variable->type->part_bytes, (uint32_t)sizeof(uint32_t));
    pointer.address.base = of_call(p, IR_U64, rows + offsetof(struct abi_rows, memory));
    pointer.address.limit = of_call(p, IR_U32, rows + offsetof(struct abi_rows, size_bytes));

    return pointer;
}

struct spirv_pointer spirv_record_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    require_stages(p, ALL);
    return (struct spirv_pointer){
        SPIRV_SPACE_MEMORY,  variable->type, variable, lower_shader_record(&p->b), .qualifiers = SPIRV_NON_WRITABLE,
        .is_read_only = true};
}

/* Calls. */

/* `pointer` may be NULL. */
static void pass_rows(struct spirv_parser *p, struct ir_value *frame, size_t offset_bytes,
                      const struct spirv_pointer *pointer)
{
    struct ir_builder *b = &p->b;
    struct ir_value *words[2] = {ir_u64(b, 0), ir_u64(b, 0)};
    if (pointer) {
        SPIRV_REQUIRE(p, pointer->space == SPIRV_SPACE_SCRATCH && pointer->type == pointer->variable->type,
                      "its last operand is not a whole payload or callable data");
        words[0] = pointer->address.base;
        words[1] = pointer->address.limit
                       ? ir_zext(b, pointer->address.limit)
                       : ir_u64(b, (uint64_t)pointer->type->part_count * pointer->variable->part_bytes * ABI_LANES);
    }
    for (uint32_t i = 0; i < 2; i++)
        ir_store(
            b,
            (struct ir_address){frame, ir_u32(b, (uint32_t)(offset_bytes + i * sizeof(uint64_t))), .flags = IR_OWNED},
            words[i]);
}

/* A callee that was cancelled may have left anything undone. */
static void call(struct spirv_parser *p, enum abi_service service, struct ir_value *frame)
{
    p->shader->info.has_side_effects = true;
    ir_push_if_odds(&p->b, ir_ine_imm(&p->b, ir_call(&p->b, service, own_call(p), frame), 0), IR_RARELY);
    ir_exit(&p->b);
    ir_pop(&p->b);
}

static void emit_trace(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    require_stages(p, TRACES);
    const struct lower_new_ray ray = spirv_read_ray(p, 1, 3);
    const struct spirv_pointer payload = spirv_pointer_operand(p, 11);
    ir_push_block(b);
    struct ir_value *frame = ir_scratch(b, sizeof(struct abi_trace));
    for (uint32_t i = 0; i < 3; i++)
        ir_store_all_lanes(b, frame, offsetof(struct abi_trace, record_offset) + i * sizeof(uint32_t[ABI_LANES]),
                           spirv_read_word(p, 4 + i, SPIRV_AS_UNSIGNED));
    lower_start_ray(b, ir_iadd_imm(b, frame, offsetof(struct abi_trace, rays)), &ray);
    pass_rows(p, frame, offsetof(struct abi_trace, payload), &payload);
    call(p, ABI_SERVICE_TRACE, frame);
    ir_pop(b);
}

static void emit_callable(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    require_stages(p, TRACES | 1 << SHADER_CALLABLE);
    const struct spirv_pointer data = spirv_pointer_operand(p, 2);
    ir_push_block(b);
    struct ir_value *frame = ir_scratch(b, sizeof(struct abi_callable));
    ir_store_all_lanes(b, frame, offsetof(struct abi_callable, index), spirv_read_word(p, 1, SPIRV_AS_UNSIGNED));
    pass_rows(p, frame, offsetof(struct abi_callable, data), &data);
    call(p, ABI_SERVICE_RUN_CALLABLE, frame);
    ir_pop(b);
}

struct ir_value *spirv_emit_hit_report(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    require_stages(p, 1 << SHADER_INTERSECTION);
    struct ir_value *t = spirv_read_sized(p, 3, SPIRV_AS_FLOAT, 1, 32).at[0];
    ir_push_block(b);
    struct ir_value *frame = ir_scratch(b, sizeof(struct abi_hit_report));
    ir_store_all_lanes(b, frame, offsetof(struct abi_hit_report, t), t);
    ir_store_all_lanes(b, frame, offsetof(struct abi_hit_report, kind), spirv_read_word(p, 4, SPIRV_AS_UNSIGNED));
    pass_rows(p, frame, offsetof(struct abi_hit_report, attributes), p->hit_attributes);
    ir_store(b, (struct ir_address){frame, ir_u32(b, offsetof(struct abi_hit_report, part_bytes)), .flags = IR_OWNED},
             ir_u32(b, p->hit_attributes ? p->hit_attributes->variable->part_bytes : sizeof(uint32_t)));
    struct ir_value *lanes = ir_narrow(b, ir_call(b, ABI_SERVICE_REPORT_HIT, own_call(p), frame));
    struct ir_value *accepted = ir_lane_mask(b, lanes), *ended = ir_lane_mask(b, ir_ushr_imm(b, lanes, ABI_LANES));
    ir_set(b, p->ray_end, ir_select(b, accepted, t, ir_get(b, p->ray_end)));
    ir_pop(b);
    spirv_write_scalar(p, accepted);
    return ended;
}

bool spirv_emit_ray(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpTraceRayKHR: emit_trace(p); return true;
    case SpvOpExecuteCallableKHR: emit_callable(p); return true;
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR:
        require_stages(p, 1 << SHADER_ANY_HIT);
        lower_store_ray_row(&p->b, of_call(p, IR_U64, IN_CALL(verdicts)), 0,
                            ir_u32(&p->b, p->instr.op == SpvOpTerminateRayKHR ? ABI_END_RAY : ABI_IGNORE_HIT));
        return true;
    default: return false;
    }
}
