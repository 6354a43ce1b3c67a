/* Cube maps: face selection, and which texel lies beyond an edge. Both follow from the one table of the faces' axes. */
#include "compiler/lower/sample/sample.h"

struct direction {
    uint8_t axis;
    bool negative;
};

/* The directions in which s and t grow on each face. Face 2a looks along axis a, and face 2a + 1 against it. */
static const struct direction face_axes[SAMPLE_CUBE_FACES][2] = {
    {{2, true}, {1, true}},  {{2, false}, {1, true}}, {{0, false}, {2, false}},
    {{0, false}, {2, true}}, {{0, false}, {1, true}}, {{0, true}, {1, true}},
};

struct face_choice {
    struct ir_value *is_y, *is_z; /* The major axis: z if is_z, otherwise y if is_y. */
    struct ir_value *sign;        /* The sign bit of the major coordinate. */
};

static struct ir_value *by_major_axis(struct ir_builder *b, const struct face_choice *choice,
                                      struct ir_value *const values[3])
{
    return ir_select(b, choice->is_z, values[2], ir_select(b, choice->is_y, values[1], values[0]));
}

static struct ir_value *flip_sign(struct ir_builder *b, struct ir_value *value, struct ir_value *sign)
{
    return ir_as_f32(b, ir_ixor(b, ir_as_u32(b, value), sign));
}

/* A vector in the face's frame: along s, along t, and outwards. */
static void to_face(struct ir_builder *b, const struct face_choice *choice, struct ir_value *const vector[3],
                    struct ir_value *result[3])
{
    for (uint32_t i = 0; i < 2; i++) {
        struct ir_value *candidates[3];
        for (size_t major = 0; major < 3; major++) {
            struct direction front = face_axes[2 * major][i], back = face_axes[2 * major + 1][i];
            struct ir_value *value = front.negative ? ir_fneg(b, vector[front.axis]) : vector[front.axis];
            candidates[major] = front.negative == back.negative ? value : flip_sign(b, value, choice->sign);
        }
        result[i] = by_major_axis(b, choice, candidates);
    }
    result[2] = flip_sign(b, by_major_axis(b, choice, vector), choice->sign);
}

struct ir_value *sample_select_face(struct ir_builder *b, struct sample_point *point)
{
    struct ir_value *lengths[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        lengths[axis] = ir_fabs(b, point->coords[axis]);
    struct face_choice choice;
    choice.is_y = ir_fle(b, lengths[0], lengths[1]);
    choice.is_z = ir_fle(b, ir_fmax(b, lengths[0], lengths[1]), lengths[2]);
    /* A comparison, since the sign of a NaN differs between processors. */
    struct ir_value *negative = ir_flt_imm(b, by_major_axis(b, &choice, point->coords), 0);
    choice.sign = ir_select(b, negative, ir_u32(b, 1U << 31), ir_u32(b, 0));

    struct ir_value *local[3], *on_face[2];
    to_face(b, &choice, point->coords, local);
    struct ir_value *scale = ir_fdiv(b, ir_f32(b, 0.5F), local[2]);
    for (uint32_t axis = 0; axis < 2; axis++) {
        on_face[axis] = ir_fmul(b, local[axis], scale);
        point->coords[axis] = ir_fadd_imm(b, on_face[axis], 0.5);
    }
    for (uint32_t i = 0; i < 2 && point->gradients[i][0]; i++) {
        /* The quotient rule: d(s / 2m) = (ds - 2 * (s / 2m) * dm) / 2m. */
        struct ir_value *change[3];
        to_face(b, &choice, point->gradients[i], change);
        struct ir_value *outwards = ir_fmul_imm(b, change[2], -2);
        for (uint32_t axis = 0; axis < 2; axis++)
            point->gradients[i][axis] = ir_fmul(b, ir_ffma(b, on_face[axis], outwards, change[axis]), scale);
    }

    struct ir_value *const fronts[] = {ir_u32(b, 0), ir_u32(b, 2), ir_u32(b, 4)};
    struct ir_value *front = by_major_axis(b, &choice, fronts);
    return ir_iadd(b, front, ir_ushr_imm(b, choice.sign, 31));
}

/* How an edge is crossed: the next face in the low bits, and these. */
enum {
    EDGE_FACE_MASK = 7,
    EDGE_ALONG_Y = 1 << 3,  /* On the next face, the edge runs along y. */
    EDGE_AT_END = 1 << 4,   /* It is that face's last row or column. */
    EDGE_REVERSED = 1 << 5, /* The two faces count along it in opposite directions. */
};

static uint32_t describe_edge(uint32_t face, uint32_t crossed_axis, bool at_end)
{
    struct direction across = face_axes[face][crossed_axis], along = face_axes[face][!crossed_axis];
    uint32_t next = 2U * across.axis + (across.negative == at_end);
    bool along_y = face_axes[next][1].axis == along.axis;
    bool next_at_end = face_axes[next][!along_y].negative == (face % 2 == 1);
    bool reversed = face_axes[next][along_y].negative != along.negative;
    return next | (along_y ? EDGE_ALONG_Y : 0) | (next_at_end ? EDGE_AT_END : 0) | (reversed ? EDGE_REVERSED : 0);
}

static struct ir_value *has_flag(struct ir_builder *b, struct ir_value *edge, uint32_t flag)
{
    return ir_ine_imm(b, ir_iand_imm(b, edge, flag), 0);
}

void sample_cross_edge(struct ir_builder *b, struct image_tap *tap, struct ir_value *size)
{
    /* A word for each face, with a byte for each edge: left, right, top, bottom. */
    uint32_t edges[ABI_LANES] = {0};
    for (uint32_t face = 0; face < SAMPLE_CUBE_FACES; face++) {
        for (uint32_t edge = 0; edge < 4; edge++)
            edges[face] |= describe_edge(face, edge / 2, edge % 2) << 8 * edge;
    }

    struct ir_value *zero = ir_u32(b, 0);
    struct ir_value *last = ir_isub_imm(b, size, 1);
    struct ir_value *crosses_x = ir_ult(b, last, tap->x);
    struct ir_value *crosses = ir_ior(b, crosses_x, ir_ult(b, last, tap->y));
    struct ir_value *at_end = ir_ieq(b, ir_select(b, crosses_x, tap->x, tap->y), size);
    struct ir_value *shift = ir_select(b, crosses_x, zero, ir_u32(b, 16));
    shift = ir_iadd(b, shift, ir_select(b, at_end, ir_u32(b, 8), zero));
    struct ir_value *edge = ir_ushr(b, ir_shuffle(b, ir_lane_constants(b, IR_U32, edges), tap->sheet), shift);

    struct ir_value *along = ir_iclamp(b, ir_select(b, crosses_x, tap->y, tap->x), zero, last);
    struct ir_value *reversed = ir_isub(b, last, along);
    along = ir_select(b, has_flag(b, edge, EDGE_REVERSED), reversed, along);
    struct ir_value *across = ir_select(b, has_flag(b, edge, EDGE_AT_END), last, zero);
    struct ir_value *along_y = has_flag(b, edge, EDGE_ALONG_Y);
    tap->x = ir_select(b, crosses, ir_select(b, along_y, across, along), tap->x);
    tap->y = ir_select(b, crosses, ir_select(b, along_y, along, across), tap->y);
    tap->sheet = ir_select(b, crosses, ir_iand_imm(b, edge, EDGE_FACE_MASK), tap->sheet);
}
