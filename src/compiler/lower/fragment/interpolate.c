/* A fragment shader's inputs.
 *
 * An attribute is its value at vertex 0 plus two weighted differences, so one that is the same at all vertices comes
 * out exactly. The recipe and the InterpolateAt functions in a body share each formula, and agree to the bit. */
#include "compiler/lower/fragment/internal.h"

/* The inputs from SHADER_SLOT_INTERPOLATION on. */
enum {
    PLANE_WORDS = 3,
    BASIS_W = 3 * PLANE_WORDS, /* A basis has the planes of q, u and v, and then the w of vertices 1 and 2. */
    BASIS_WORDS = BASIS_W + 2,
    INPUT_BASIS = SHADER_SLOT_INTERPOLATION,          /* That attributes are interpolated in. */
    INPUT_ORIGINAL_BASIS = INPUT_BASIS + BASIS_WORDS, /* Of the primitive's vertices before any clipping. */
    INPUT_CENTROID = INPUT_ORIGINAL_BASIS + BASIS_WORDS,
    INPUT_SAMPLE_PATTERN = INPUT_CENTROID + 2,
    INPUT_VERTEX_ORDER = INPUT_SAMPLE_PATTERN + 2,
    INPUT_TERMS, /* Three for each slot; of an explicit one, the original vertices' words. */
    INPUT_END = INPUT_TERMS + 3 * SHADER_VERTEX_SLOTS,
};
_Static_assert((int)INPUT_END <= SHADER_SLOT_COUNT, "the slots have room");

enum { PLANE_Q, PLANE_U, PLANE_V, POSITION_W_WORD = 3 };

/* What weights are made from. */
struct basis {
    struct lower_plane planes[3];
    struct ir_value *w[2]; /* Only without perspective. */
};

struct weights {
    struct ir_value *of[2];
};

struct ir_value *lower_plane_at(struct ir_builder *b, struct lower_plane plane, struct lower_offset offset)
{
    if (!offset.x)
        return plane.centre;
    return ir_fadd(b, plane.centre, ir_ffma(b, plane.dx, offset.x, ir_fmul(b, plane.dy, offset.y)));
}

/* u and v are weights in the window over their vertices' w. */
static struct weights weights_at(struct ir_builder *b, const struct basis *basis, struct lower_offset offset)
{
    struct ir_value *w = NULL;
    if (!basis->w[0])
        w = ir_fdiv(b, ir_f32(b, 1), lower_plane_at(b, basis->planes[PLANE_Q], offset));
    struct weights weights;
    for (uint32_t i = 0; i < 2; i++)
        weights.of[i] = ir_fmul(b, lower_plane_at(b, basis->planes[PLANE_U + i], offset), w ? w : basis->w[i]);
    return weights;
}

static struct ir_value *weigh(struct ir_builder *b, struct weights weights, struct ir_value *const terms[3])
{
    return ir_ffma(b, weights.of[1], terms[2], ir_ffma(b, weights.of[0], terms[1], terms[0]));
}

static struct lower_offset offset_in(struct ir_builder *b, struct ir_value *pattern, struct ir_value *sample)
{
    struct ir_value *location = ir_narrow(b, ir_ushr(b, pattern, ir_ishl_imm(b, sample, 3)));
    struct ir_value *axes[2];
    for (uint32_t axis = 0; axis < 2; axis++)
        axes[axis] =
            ir_ffma(b, ir_i2f32(b, ir_ubits(b, location, 4 * axis, 4)), ir_f32(b, 1.0F / 16), ir_f32(b, -0.5F));
    return (struct lower_offset){axes[0], axes[1]};
}

/* In a body. */

static struct ir_value *float_input(struct ir_builder *b, uint32_t slot)
{
    return ir_as_f32(b, shader_input(b, slot, NULL));
}

struct lower_offset lower_shading_offset(struct ir_builder *b)
{
    struct ir_value *x = ir_fsub_imm(b, float_input(b, SHADER_SLOT_SAMPLE_POSITION), 0.5);
    return (struct lower_offset){x, ir_fsub_imm(b, float_input(b, SHADER_SLOT_SAMPLE_POSITION + 1), 0.5)};
}

struct lower_offset lower_centroid_offset(struct ir_builder *b)
{
    struct ir_value *x = float_input(b, INPUT_CENTROID);
    return (struct lower_offset){x, float_input(b, INPUT_CENTROID + 1)};
}

struct lower_offset lower_sample_offset(struct ir_builder *b, struct ir_value *sample)
{
    struct ir_value *low = shader_input(b, INPUT_SAMPLE_PATTERN, NULL);
    return offset_in(b, ir_pack64(b, low, shader_input(b, INPUT_SAMPLE_PATTERN + 1, NULL)), sample);
}

struct ir_value *lower_barycentric_plane(struct ir_builder *b, uint32_t index)
{
    return float_input(b, INPUT_ORIGINAL_BASIS + PLANE_WORDS * index);
}

static struct weights weights_in_body(struct ir_builder *b, uint32_t basis_slot, uint32_t interpolation,
                                      struct lower_offset offset)
{
    struct basis basis = {0};
    for (uint32_t i = 0; i < 3; i++) {
        basis.planes[i].centre = float_input(b, basis_slot + PLANE_WORDS * i);
        basis.planes[i].dx = float_input(b, basis_slot + PLANE_WORDS * i + 1);
        basis.planes[i].dy = float_input(b, basis_slot + PLANE_WORDS * i + 2);
    }
    for (uint32_t i = 0; i < 2 && interpolation & SHADER_NO_PERSPECTIVE; i++)
        basis.w[i] = float_input(b, basis_slot + BASIS_W + i);
    return weights_at(b, &basis, offset);
}

struct ir_value *lower_barycentric(struct ir_builder *b, uint32_t vertex, uint32_t interpolation,
                                   struct lower_offset offset)
{
    return weights_in_body(b, INPUT_ORIGINAL_BASIS, interpolation, offset).of[vertex - 1];
}

struct ir_value *lower_attribute_at_vertex(struct ir_builder *b, uint32_t slot, uint32_t vertex)
{
    return shader_input(b, INPUT_TERMS + 3 * slot + vertex, NULL);
}

static struct ir_value *in_order(struct ir_builder *b, struct ir_value *nibble, struct ir_value *const of_vertices[3])
{
    struct ir_value *order = shader_input(b, INPUT_VERTEX_ORDER, NULL);
    struct ir_value *vertex = ir_iand_imm(b, ir_ushr(b, order, ir_ishl_imm(b, nibble, 2)), 3), *value = of_vertices[0];
    for (uint32_t i = 1; i < 3; i++)
        value = ir_select(b, ir_ieq_imm(b, vertex, i), of_vertices[i], value);
    return value;
}

struct ir_value *lower_attribute_in_order(struct ir_builder *b, uint32_t slot, struct ir_value *vertex)
{
    struct ir_value *words[3];
    for (uint32_t i = 0; i < 3; i++)
        words[i] = lower_attribute_at_vertex(b, slot, i);
    return in_order(b, ir_umin_imm(b, vertex, 2), words);
}

struct ir_value *lower_weight_in_order(struct ir_builder *b, uint32_t vertex, uint32_t interpolation,
                                       struct lower_offset offset)
{
    const struct weights weights = weights_in_body(b, INPUT_ORIGINAL_BASIS, interpolation, offset);
    struct ir_value *first = ir_fsub(b, ir_fsub(b, ir_f32(b, 1), weights.of[0]), weights.of[1]);
    return in_order(b, ir_u32(b, 3 + vertex), (struct ir_value *[]){first, weights.of[0], weights.of[1]});
}

struct ir_value *lower_interpolate_at(struct ir_builder *b, uint32_t slot, uint32_t interpolation,
                                      struct lower_offset offset)
{
    if (interpolation & SHADER_FLAT || slot >= SHADER_VERTEX_SLOTS)
        return shader_input(b, slot, NULL);
    struct ir_value *terms[3];
    for (uint32_t i = 0; i < 3; i++)
        terms[i] = float_input(b, INPUT_TERMS + 3 * slot + i);
    return ir_as_u32(b, weigh(b, weights_in_body(b, INPUT_BASIS, interpolation, offset), terms));
}

/* In a recipe. */

static struct ir_value *sample_pattern(struct ir_builder *b)
{
    return lower_draw_constant(b, IR_U64, ir_u32(b, offsetof(struct abi_fragment_constants, sample_pattern)));
}

struct lower_offset lower_offset_of_sample(const struct lower_fragments *f, uint32_t index)
{
    if (f->rate)
        return f->offsets[index];
    if (f->tests->samples == 1)
        return (struct lower_offset){0};
    return offset_in(f->b, sample_pattern(f->b), f->samples[index]);
}

static struct basis basis_of(const struct lower_fragments *f, bool perspective)
{
    struct basis basis = {0};
    basis.planes[PLANE_Q] = lower_plane(f, offsetof(struct abi_planes, q));
    basis.planes[PLANE_U] = lower_plane(f, offsetof(struct abi_planes, u));
    basis.planes[PLANE_V] = lower_plane(f, offsetof(struct abi_planes, v));
    for (uint32_t i = 0; i < 2 && (!perspective || f->affine); i++)
        basis.w[i] = f->affine ? ir_f32(f->b, 1) : lower_vertex_word(f, 1 + i, POSITION_W_WORD);
    return basis;
}

static struct ir_value *interpolate_word(const struct lower_fragments *f, struct weights weights, uint32_t word)
{
    struct ir_value *terms[3];
    for (uint32_t i = 0; i < 3; i++)
        terms[i] = lower_vertex_term(f, i, word);
    return weigh(f->b, weights, terms);
}

/* Whether a distance of exactly zero is inside. Like a triangle's edge, it goes by the side that the inside is on, so
 * that a distance and its negation share no sample. */
static struct ir_value *owns_boundary(const struct lower_fragments *f, const struct basis *basis, uint32_t word)
{
    struct ir_builder *b = f->b;
    struct ir_value *zero = ir_f32(b, 0), *dx = zero, *dy = zero;
    for (uint32_t i = 0; i < 3; i++) {
        struct ir_value *term = lower_vertex_term(f, i, word);
        dx = ir_ffma(b, term, basis->planes[i].dx, dx);
        dy = ir_ffma(b, term, basis->planes[i].dy, dy);
    }
    return ir_fle(b, zero, ir_select(b, ir_feq(b, dx, zero), dy, dx));
}

void lower_clip_by_distance(struct lower_fragments *f)
{
    if (!f->tests->clip_count)
        return;
    struct ir_builder *b = f->b;
    struct basis basis = basis_of(f, true);
    for (uint32_t i = 0; i < f->sample_count; i++) {
        struct weights weights = weights_at(b, &basis, lower_offset_of_sample(f, i));
        struct ir_value *inside = ir_bool(b, true);
        for (uint32_t plane = 0; plane < f->tests->clip_count; plane++) {
            uint32_t word = f->tests->clip_word + plane;
            struct ir_value *distance = interpolate_word(f, weights, word), *on_boundary = ir_feq_imm(b, distance, 0);
            on_boundary = ir_iand(b, on_boundary, owns_boundary(f, &basis, word));
            inside = ir_iand(b, inside, ir_ior(b, on_boundary, ir_flt(b, ir_f32(b, 0), distance)));
        }
        lower_keep_sample(f, i, inside);
    }
}

struct inputs {
    const struct lower_fragments *f;
    const struct lower_fragment_key *key;
    struct lower_offset here; /* Where the shader runs. */
    struct lower_offset centroid;
    struct weights known[2][2]; /* With and without perspective; here and at the centroid. */
};

/* The centre if all samples are covered, or none; otherwise the first that is. */
static struct lower_offset centroid_of(struct inputs *in)
{
    const struct lower_fragments *f = in->f;
    struct ir_builder *b = f->b;
    if (f->sample_count == 1)
        return in->here;
    if (in->centroid.x)
        return in->centroid;
    struct ir_value *all = f->coverage[0];
    for (uint32_t i = 1; i < f->sample_count; i++)
        all = ir_iand(b, all, f->coverage[i]);
    in->centroid = (struct lower_offset){ir_f32(b, 0), ir_f32(b, 0)};
    for (uint32_t i = f->sample_count; i-- > 0;) {
        struct ir_value *chosen = ir_lane_mask(b, ir_ixor(b, f->coverage[i], all));
        struct lower_offset sample = lower_offset_of_sample(f, i);
        in->centroid.x = ir_select(b, chosen, sample.x, in->centroid.x);
        in->centroid.y = ir_select(b, chosen, sample.y, in->centroid.y);
    }
    return in->centroid;
}

static struct weights weights_for(struct inputs *in, uint32_t interpolation)
{
    bool linear = interpolation & SHADER_NO_PERSPECTIVE, at_centroid = interpolation & SHADER_CENTROID;
    struct weights *weights = &in->known[linear][at_centroid];
    if (!weights->of[0]) {
        struct basis basis = basis_of(in->f, !linear);
        *weights = weights_at(in->f->b, &basis, at_centroid ? centroid_of(in) : in->here);
    }
    return *weights;
}

static struct ir_value *attribute(struct inputs *in, uint32_t slot, uint32_t interpolation)
{
    if (!abi_vertex_has(&in->key->layout, slot))
        return slot == SHADER_SLOT_PRIMITIVE_ID ? lower_planes_word(in->f, IR_U32, offsetof(struct abi_planes, id))
                                                : NULL;
    uint32_t word = abi_vertex_word(&in->key->layout, slot);
    if (interpolation & SHADER_FLAT || in->key->points || slot == SHADER_SLOT_PRIMITIVE_ID)
        return lower_vertex_term(in->f, 0, word);
    return interpolate_word(in->f, weights_for(in, interpolation), word);
}

static struct ir_value *axis_of(struct ir_builder *b, struct lower_offset offset, uint32_t axis)
{
    return !offset.x ? ir_f32(b, 0) : axis ? offset.y : offset.x;
}

static struct ir_value *basis_word(const struct lower_fragments *f, uint32_t word)
{
    if (word >= BASIS_W)
        return lower_vertex_word(f, 1 + word - BASIS_W, POSITION_W_WORD);
    struct lower_plane plane = basis_of(f, true).planes[word / PLANE_WORDS];
    return (struct ir_value *[]){plane.centre, plane.dx, plane.dy}[word % PLANE_WORDS];
}

static struct ir_value *attribute_term(const struct inputs *in, const struct shader_info *info, uint32_t slot,
                                       uint32_t vertex)
{
    if (!abi_vertex_has(&in->key->layout, slot))
        return NULL;
    uint32_t word = abi_vertex_word(&in->key->layout, slot);
    if (!(info->fragment.interpolation[slot] & SHADER_EXPLICIT))
        return lower_vertex_term(in->f, vertex, word);
    const struct lower_fragments original = lower_with_original_vertices(in->f);
    return lower_vertex_word(&original, vertex, word);
}

static struct ir_value *for_interpolate_at(struct inputs *in, const struct shader_info *info, uint32_t slot)
{
    struct ir_builder *b = in->f->b;
    if (slot >= INPUT_TERMS)
        return attribute_term(in, info, (slot - INPUT_TERMS) / 3, (slot - INPUT_TERMS) % 3);
    if (slot >= INPUT_SAMPLE_PATTERN)
        return ir_narrow(b, ir_ushr_imm(b, sample_pattern(b), INT64_C(32) * (slot - INPUT_SAMPLE_PATTERN)));
    if (slot >= INPUT_CENTROID)
        return axis_of(b, centroid_of(in), slot - INPUT_CENTROID);
    if (slot < INPUT_ORIGINAL_BASIS)
        return basis_word(in->f, slot - INPUT_BASIS);
    /* A point's u and v hold its PointCoord; its first vertex has all the weight. */
    if (in->key->points && slot >= INPUT_ORIGINAL_BASIS + PLANE_WORDS)
        return NULL;
    const struct lower_fragments original = lower_with_original_vertices(in->f);
    return basis_word(&original, slot - INPUT_ORIGINAL_BASIS);
}

static struct ir_value *sample_position(const struct inputs *in, uint32_t axis)
{
    return ir_fadd_imm(in->f->b, axis_of(in->f->b, in->here, axis), 0.5);
}

static struct ir_value *frag_coord(const struct inputs *in, uint32_t component)
{
    struct ir_builder *b = in->f->b;
    if (component < 2) {
        struct ir_value *pixel = lower_pixel_coord(in->f, component, ir_u32(b, 0));
        return ir_fadd(b, pixel, sample_position(in, component));
    }
    size_t plane = component == 2 ? offsetof(struct abi_planes, z) : offsetof(struct abi_planes, q);
    return lower_plane_at(b, lower_plane(in->f, plane), in->here);
}

struct ir_value *lower_sample_mask(const struct lower_fragments *f)
{
    struct ir_builder *b = f->b;
    struct ir_value *mask = ir_u32(b, 0);
    for (uint32_t i = 0; i < f->sample_count; i++) {
        struct ir_value *bit = ir_ishl(b, ir_u32(b, 1), f->samples[i]);
        mask = ir_ior(b, mask, ir_select(b, ir_lane_mask(b, f->coverage[i]), bit, ir_u32(b, 0)));
    }
    return mask;
}

/* The planes start with the provoking vertex. For each vertex in the primitive's order, a nibble says whose values it
 * has; three more say whose weight. A line's third vertex is its second, without any weight. */
static uint32_t vertex_order(const struct lower_fragment_key *key)
{
    if (key->lines)
        return key->provoking_last ? 0x201001 : 0x210110;
    return key->provoking_last && !key->points ? 0x021021 : 0x210210;
}

/* NULL for what reads as zero. */
static struct ir_value *input(struct inputs *in, const struct shader_info *info, uint32_t slot)
{
    const struct lower_fragments *f = in->f;
    struct ir_builder *b = f->b;
    switch (slot) {
    case SHADER_SLOT_LAYER: return LOWER_ARGUMENT(b, IR_U32, layer);
    case SHADER_SLOT_VIEWPORT_INDEX: return lower_viewport_index(f);
    case SHADER_SLOT_RESOURCES: return LOWER_ARGUMENT(b, IR_U64, resources);
    case SHADER_SLOT_VIEW_INDEX: return LOWER_ARGUMENT(b, IR_U32, view_index);
    case SHADER_SLOT_SAMPLE_ID: return f->samples[0];
    case SHADER_SLOT_FRAG_COORD:
    case SHADER_SLOT_FRAG_COORD + 1:
    case SHADER_SLOT_FRAG_COORD + 2:
    case SHADER_SLOT_FRAG_COORD + 3: return frag_coord(in, slot - SHADER_SLOT_FRAG_COORD);
    case SHADER_SLOT_POINT_COORD:
    case SHADER_SLOT_POINT_COORD + 1: return weights_for(in, 0).of[slot - SHADER_SLOT_POINT_COORD];
    case SHADER_SLOT_SAMPLE_POSITION:
    case SHADER_SLOT_SAMPLE_POSITION + 1: return sample_position(in, slot - SHADER_SLOT_SAMPLE_POSITION);
    case SHADER_SLOT_FRONT_FACING: return ir_select(b, lower_back_facing(f), ir_u32(b, 0), ir_u32(b, 1));
    case SHADER_SLOT_SAMPLE_MASK: return lower_sample_mask(f);
    case SHADER_SLOT_SHADING_RATE: return f->rate;
    case SHADER_SLOT_FULLY_COVERED:
        return ir_ubits(b, lower_planes_half(f, offsetof(struct abi_planes, flags)),
                        util_log2(ABI_PLANES_FULLY_COVERED), 1);
    case INPUT_VERTEX_ORDER: return ir_u32(b, vertex_order(in->key));
    default:
        if (slot < SHADER_VERTEX_SLOTS)
            return attribute(in, slot, info->fragment.interpolation[slot]);
        return slot >= INPUT_BASIS && slot < INPUT_END ? for_interpolate_at(in, info, slot) : NULL;
    }
}

void lower_fragment_inputs(const struct lower_fragments *f, const struct lower_fragment_key *key,
                           const struct shader_info *info, struct lower_io *io)
{
    struct inputs in = {.f = f, .key = key};
    if (key->per_sample)
        in.here = lower_offset_of_sample(f, 0);
    for (uint32_t word = 0; word < ARRAY_COUNT(info->inputs.bits); word++) {
        UTIL_FOR_EACH_BIT(bit, info->inputs.bits[word]) {
            uint32_t slot = 64 * word + (uint32_t)bit;
            struct ir_value *value = input(&in, info, slot);
            io->inputs[slot] = value ? ir_bitcast(f->b, value, shader_slot_type(slot)) : NULL;
        }
    }
}

bool lower_reads_attribute(const struct shader_info *info, uint32_t slot)
{
    bool reads = util_bit_test(info->inputs.bits, slot);
    for (uint32_t vertex = 0; vertex < 3; vertex++)
        reads |= util_bit_test(info->inputs.bits, INPUT_TERMS + 3 * slot + vertex);
    return reads;
}

bool lower_reads_coverage(const struct shader_info *info)
{
    const uint64_t *inputs = info->inputs.bits;
    if (util_bit_test(inputs, SHADER_SLOT_SAMPLE_MASK) || util_bit_test(inputs, INPUT_CENTROID) ||
        util_bit_test(inputs, INPUT_CENTROID + 1))
        return true;
    for (uint32_t word = 0; word < UTIL_BITSET_WORDS(SHADER_VERTEX_SLOTS); word++) {
        UTIL_FOR_EACH_BIT(bit, inputs[word]) {
            uint64_t slot = 64 * (uint64_t)word + bit;
            if (slot < SHADER_VERTEX_SLOTS && info->fragment.interpolation[slot] & SHADER_CENTROID)
                return true;
        }
    }
    return false;
}

bool lower_reads_vertex_order(const struct shader_info *info)
{
    return util_bit_test(info->inputs.bits, INPUT_VERTEX_ORDER);
}
