/* Inputs and outputs: which slot each part of a variable has, and how a part becomes slots.
 *
 * Inputs are read where they are loaded. Outputs are kept in registers and handed over at the end, or before each
 * vertex that a geometry shader emits; only those of tessellation control and mesh shaders are written on the spot. */
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/values.h"

/* What holds at one point of the walk through a variable's type. */
struct cursor {
    struct spirv_variable *variable;
    struct spirv_decorations decorations; /* The variable's, with those of the member on top. */
    uint32_t part;
    uint32_t location;
    uint32_t built_in_component;
    uint32_t xfb_offset_bytes;
};

static uint32_t slots_of(const struct spirv_type *scalar)
{
    return scalar->bits == 64 ? 2 : 1;
}

static bool is_output(const struct spirv_variable *variable)
{
    return variable->storage == SpvStorageClassOutput;
}

static void capture(struct spirv_parser *p, struct cursor *at, uint32_t slot, const struct spirv_type *scalar)
{
    const struct spirv_decorations *d = &at->decorations;
    struct shader_info *info = &p->shader->info;
    if (!info->xfb.enabled || !(d->flags & SPIRV_HAS_OFFSET) || slot + slots_of(scalar) > SHADER_VERTEX_SLOTS)
        return;
    SPIRV_REQUIRE(p,
                  d->xfb_buffer < SHADER_MAX_XFB_BUFFERS && d->xfb_stride_bytes <= UINT16_MAX &&
                      d->stream < SHADER_MAX_XFB_BUFFERS && at->xfb_offset_bytes < UINT16_MAX - sizeof(uint64_t),
                  "a transform feedback buffer, stride, stream or offset is out of range");
    info->xfb.streams[d->xfb_buffer] = (uint8_t)d->stream;
    info->xfb.stride_bytes[d->xfb_buffer] = MAX(info->xfb.stride_bytes[d->xfb_buffer], (uint16_t)d->xfb_stride_bytes);
    for (uint32_t i = 0; i < slots_of(scalar); i++) {
        info->xfb.outputs[slot + i] =
            (struct shader_xfb_output){(uint16_t)at->xfb_offset_bytes, (uint8_t)d->xfb_buffer, true};
        at->xfb_offset_bytes += sizeof(uint32_t);
    }
}

static void set_interpolation(struct spirv_parser *p, const struct cursor *at, uint32_t slot,
                              const struct spirv_type *scalar)
{
    struct shader_info *info = &p->shader->info;
    uint32_t flags = at->decorations.interpolation;
    info->fragment.per_sample |=
        flags & SHADER_AT_SAMPLE || slot == SHADER_SLOT_SAMPLE_ID || slot == SHADER_SLOT_SAMPLE_POSITION;
    if (flags & SHADER_FLAT || scalar->kind != SPIRV_FLOAT || scalar->bits == 64)
        flags = SHADER_FLAT | (flags & SHADER_EXPLICIT);
    for (uint32_t i = slot; i < MIN(slot + slots_of(scalar), SHADER_VERTEX_SLOTS); i++)
        info->fragment.interpolation[i] = (uint8_t)flags;
}

static void note_per_primitive(struct spirv_parser *p, const struct cursor *at, uint32_t slot,
                               const struct spirv_type *scalar)
{
    for (uint32_t i = slot; i < MIN(slot + slots_of(scalar), SHADER_VERTEX_SLOTS); i++)
        p->shader->info.mesh.per_primitive[i] =
            at->decorations.flags & SPIRV_PER_PRIMITIVE || (i >= SHADER_SLOT_LAYER && i < SHADER_SLOT_CLIP_DISTANCE);
}

static void assign(struct spirv_parser *p, struct cursor *at, uint32_t slot, const struct spirv_type *scalar)
{
    at->variable->slots[at->part++] = (uint16_t)slot;
    if (slot == SPIRV_NO_SLOT)
        return;
    if (is_output(at->variable) && p->shader->info.stage == SHADER_MESH)
        note_per_primitive(p, at, slot, scalar);
    else if (is_output(at->variable))
        capture(p, at, slot, scalar);
    else if (p->shader->info.stage == SHADER_FRAGMENT)
        set_interpolation(p, at, slot, scalar);
}

static void assign_built_in(struct spirv_parser *p, struct cursor *at, const struct spirv_type *scalar)
{
    const uint32_t built_in = at->decorations.built_in, component = at->built_in_component++;
    uint32_t first = 0, count = 0;
    if (!spirv_find_built_in(p, built_in, &first, &count)) {
        assign(p, at, SPIRV_NO_SLOT, scalar);
        return;
    }
    if (first == SPIRV_NO_SLOT) {
        SPIRV_REQUIRE(p, !is_output(at->variable), "%s is not an output", spirv_built_in_name(built_in));
        at->variable->registers[at->part] = spirv_derive_built_in(p, &at->decorations, component, scalar);
    }
    SPIRV_REQUIRE(p, first == SPIRV_NO_SLOT || scalar->bits <= 32, "%s has the wrong type",
                  spirv_built_in_name(built_in));
    SPIRV_REQUIRE(p, !is_output(at->variable) || first < SHADER_SLOT_PATCH || first >= SHADER_SLOT_SAMPLE_MASK,
                  "%s is not an output", spirv_built_in_name(built_in));
    assign(p, at, component < count ? first + component : SPIRV_NO_SLOT, scalar);
}

static void assign_vector(struct spirv_parser *p, struct cursor *at, const struct spirv_type *type)
{
    const struct spirv_decorations *d = &at->decorations;
    if (d->flags & SPIRV_HAS_BUILT_IN) {
        for (uint32_t i = 0; i < type->part_count; i++)
            assign_built_in(p, at, type->scalar);
        return;
    }
    const uint32_t width = slots_of(type->scalar);
    const uint64_t first = (uint64_t)at->location * 4 + d->component + (d->index ? SHADER_SLOT_SECOND_SOURCE : 0);
    SPIRV_REQUIRE(p, first + (uint64_t)type->part_count * width <= SHADER_GENERIC_SLOTS,
                  "location %u passes the limit of %u", at->location, SHADER_GENERIC_SLOTS / 4);
    const uint32_t base = d->flags & SPIRV_PATCH ? SHADER_SLOT_PATCH : SHADER_SLOT_GENERIC;
    for (uint32_t i = 0; i < type->part_count; i++)
        assign(p, at, base + (uint32_t)first + i * width, type->scalar);
    at->location += DIV_ROUND_UP(type->part_count * width, 4);
}

static void enter_member(struct cursor *at, const struct spirv_decorations *member, bool in_block)
{
    struct spirv_decorations *d = &at->decorations;
    d->flags |= member->flags & ~(in_block ? 0 : (uint32_t)SPIRV_HAS_OFFSET);
    d->interpolation |= member->interpolation;
    d->component = member->component;
    d->xfb_stride_bytes = MAX(d->xfb_stride_bytes, member->xfb_stride_bytes);
    if (member->flags & SPIRV_HAS_BUILT_IN) {
        d->built_in = member->built_in;
        at->built_in_component = 0;
    }
    if (member->flags & SPIRV_HAS_LOCATION && in_block)
        at->location = member->location;
    if (member->flags & SPIRV_HAS_OFFSET && in_block)
        at->xfb_offset_bytes = member->offset_bytes;
    if (member->flags & SPIRV_HAS_XFB_BUFFER)
        d->xfb_buffer = member->xfb_buffer;
    if (member->flags & SPIRV_HAS_STREAM)
        d->stream = member->stream;
}

/* `outermost` until the walk has entered a struct: only that one's members can have locations and offsets. */
static void assign_type(struct spirv_parser *p, struct cursor *at, const struct spirv_type *type, bool outermost)
{
    if (!type->part_count)
        return;
    at->xfb_offset_bytes = (uint32_t)util_align(at->xfb_offset_bytes, type->alignment_bytes);
    if (type->kind == SPIRV_STRUCT) {
        const struct spirv_decorations outer = at->decorations;
        for (uint32_t i = 0; i < type->length; i++) {
            enter_member(at, &type->members[i].decorations, outermost);
            assign_type(p, at, type->members[i].type, false);
            at->decorations = outer;
        }
        at->xfb_offset_bytes = (uint32_t)util_align(at->xfb_offset_bytes, type->alignment_bytes);
        /* Each block of an array is captured by the next buffer. */
        at->decorations.xfb_buffer += outermost && type->flags & SPIRV_BLOCK;
    } else if (type->kind == SPIRV_ARRAY || type->kind == SPIRV_MATRIX) {
        for (uint32_t i = 0; i < type->length; i++)
            assign_type(p, at, type->element, outermost);
    } else {
        SPIRV_REQUIRE(p, type->scalar, "an input or output is not made of numbers");
        assign_vector(p, at, type);
    }
}

/* A fragment shader's input that is not interpolated. A block may say so of its members. */
static bool has_three_vertices(const struct spirv_parser *p, const struct spirv_variable *variable)
{
    const struct spirv_type *element = variable->type->kind == SPIRV_ARRAY ? variable->type->element : NULL;
    const uint32_t of_member =
        element && element->kind == SPIRV_STRUCT && element->length ? element->members[0].decorations.flags : 0;
    return p->shader->info.stage == SHADER_FRAGMENT && !is_output(variable) &&
           (variable->decorations.flags | of_member) & SPIRV_PER_VERTEX;
}

static bool is_per_vertex(const struct spirv_parser *p, const struct spirv_variable *variable)
{
    const struct spirv_decorations *d = &variable->decorations;
    const struct spirv_type *type = variable->type;
    const bool stage_has_arrays =
        spirv_stage_has(p, is_output(variable) ? SHADER_SHARED_OUTPUTS : SHADER_ARRAYED_INPUTS) ||
        has_three_vertices(p, variable);
    if (!stage_has_arrays || type->kind != SPIRV_ARRAY || d->flags & SPIRV_PATCH)
        return false;
    if (d->flags & SPIRV_HAS_BUILT_IN)
        return d->built_in != SpvBuiltInTessLevelOuter && d->built_in != SpvBuiltInTessLevelInner;
    while (type->kind == SPIRV_ARRAY)
        type = type->element;
    return type->kind != SPIRV_STRUCT || !type->length || !(type->members[0].decorations.flags & SPIRV_PATCH);
}

/* A geometry shader may emit a vertex above the store that wrote it, so it hands over all that it could write. */
static bool is_always_handed_over(const struct spirv_parser *p, uint32_t slot)
{
    if (p->shader->info.stage != SHADER_GEOMETRY)
        return false;
    if (slot >= SHADER_SLOT_CLIP_DISTANCE && slot < SHADER_VERTEX_SLOTS)
        return slot < SHADER_SLOT_CULL_DISTANCE ? p->may_clip : p->may_cull;
    return slot != SHADER_SLOT_POINT_SIZE || p->may_size_points;
}

static void create_output_registers(struct spirv_parser *p, struct spirv_variable *variable)
{
    uint32_t count = 0;
    const struct spirv_type *const *leaves = spirv_variable_leaves(p, variable, &count);
    variable->written = UTIL_NEW(p->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        variable->registers[i] = ir_variable(&p->b, spirv_ir_type(leaves[i]));
        variable->written[i] = is_always_handed_over(p, variable->slots[i]);
        if (variable->slots[i] == SHADER_SLOT_POINT_SIZE && spirv_ir_type(leaves[i]) == IR_F32)
            ir_set(&p->b, variable->registers[i], ir_f32(&p->b, 1));
    }
    UTIL_PUSH(p->arena, &p->outputs) = variable;
}

void spirv_create_interface(struct spirv_parser *p, struct spirv_variable *variable)
{
    variable->per_vertex = is_per_vertex(p, variable);
    const struct spirv_type *type = variable->per_vertex ? variable->type->element : variable->type;
    SPIRV_REQUIRE(p, type->part_count <= SHADER_SLOT_COUNT, "an input or output has too many components");
    variable->slots = UTIL_NEW(p->arena, uint16_t, type->part_count);
    variable->registers = spirv_new_parts(p, type->part_count);

    struct cursor at = {variable, variable->decorations, .location = variable->decorations.location,
                        .xfb_offset_bytes = variable->decorations.offset_bytes};
    assign_type(p, &at, type, true);
    if (is_output(variable) && !spirv_stage_has(p, SHADER_SHARED_OUTPUTS))
        create_output_registers(p, variable);
}

static struct ir_value *read_word(struct spirv_parser *p, const struct spirv_variable *variable, uint32_t slot,
                                  struct ir_value *vertex)
{
    struct ir_builder *b = &p->b;
    if (vertex && slot < SHADER_VERTEX_SLOTS && p->shader->info.stage == SHADER_FRAGMENT)
        return lower_attribute_in_order(b, slot, vertex);
    if (!is_output(variable))
        return shader_input(b, slot, vertex);
    return ir_emit(b, IR_OP_read_back, IR_U32, (union ir_immediate){.bits = slot}, 1,
                   (struct ir_value *[]){vertex ? vertex : ir_u32(b, 0)});
}

struct ir_value *spirv_part_from_slot(struct spirv_parser *p, struct ir_value *word, const struct spirv_type *scalar)
{
    if (scalar->kind == SPIRV_BOOL)
        return ir_ine_imm(&p->b, word, 0);
    return spirv_narrow(p, scalar->kind == SPIRV_FLOAT ? ir_as_f32(&p->b, word) : word, scalar);
}

struct ir_value *spirv_read_slot(struct spirv_parser *p, const struct spirv_variable *variable, uint32_t slot,
                                 struct ir_value *vertex, const struct spirv_type *scalar)
{
    struct ir_builder *b = &p->b;
    if (slot == SPIRV_NO_SLOT)
        return ir_constant(b, spirv_ir_type(scalar), 0);
    struct ir_value *low = read_word(p, variable, slot, vertex);
    if (scalar->bits < 64)
        return spirv_part_from_slot(p, low, scalar);
    struct ir_value *high = read_word(p, variable, slot + 1, vertex);
    return ir_bitcast(b, ir_pack64(b, low, high), spirv_ir_type(scalar));
}

static void count_distance(uint8_t *count, uint32_t slot, uint32_t first)
{
    if (slot >= first && slot < first + SHADER_MAX_DISTANCES)
        *count = (uint8_t)MAX(*count, slot - first + 1);
}

void spirv_write_slot(struct spirv_parser *p, uint32_t slot, struct ir_value *vertex, const struct spirv_type *scalar,
                      struct ir_value *part)
{
    struct ir_builder *b = &p->b;
    if (slot == SPIRV_NO_SLOT)
        return;
    count_distance(&p->shader->info.clip_distance_count, slot, SHADER_SLOT_CLIP_DISTANCE);
    count_distance(&p->shader->info.cull_distance_count, slot, SHADER_SLOT_CULL_DISTANCE);
    if (scalar->bits == 64) {
        struct ir_value *bits = ir_bitcast(b, part, IR_U64);
        shader_output(b, slot, vertex, ir_narrow(b, bits));
        shader_output(b, slot + 1, vertex, ir_high32(b, bits));
        return;
    }
    const enum spirv_class class = scalar->kind == SPIRV_FLOAT ? SPIRV_AS_FLOAT
                                   : scalar->is_signed         ? SPIRV_AS_SIGNED
                                                               : SPIRV_AS_UNSIGNED;
    shader_output(b, slot, vertex, spirv_as_integer(b, spirv_widen(b, part, scalar->bits, class)));
}

void spirv_flush_outputs(struct spirv_parser *p)
{
    struct shader_slots flushed = {0};
    for (uint32_t v = 0; v < p->outputs.count; v++) {
        const struct spirv_variable *variable = p->outputs.items[v];
        uint32_t count = 0;
        const struct spirv_type *const *leaves = spirv_variable_leaves(p, variable, &count);
        spirv_charge(p, count);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t slot = variable->slots[i];
            if (!variable->written[i] || slot == SPIRV_NO_SLOT || util_bit_test(flushed.bits, slot))
                continue;
            util_bit_set(flushed.bits, slot);
            spirv_write_slot(p, slot, NULL, leaves[i], ir_get(&p->b, variable->registers[i]));
        }
    }
}
