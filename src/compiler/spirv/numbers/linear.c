/* Linear algebra: products of vectors and matrices, and the geometric functions of GLSL.std.450.
 *
 * A matrix is its columns, one after the other. Sums run from the first term to the last. */
#include "compiler/lower/numbers/math.h"
#include "compiler/spirv/numbers/numbers.h"
#include <spirv/unified1/GLSL.std.450.h>

enum { X = SPIRV_EXT_OPERANDS, Y, Z };

struct algebra {
    struct ir_builder *b;
    bool fused;
};

static struct algebra algebra_for(struct spirv_parser *p, const struct spirv_numbers *x)
{
    return (struct algebra){&p->b, spirv_may_contract(p, x->bits)};
}

static struct ir_value *strided_dot(struct algebra a, struct ir_value *const *x, size_t x_stride,
                                    struct ir_value *const *y, uint32_t count)
{
    struct ir_value *sum = ir_fmul(a.b, x[0], y[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = spirv_multiply_add(a.b, a.fused, x[i * x_stride], y[i], sum);
    return sum;
}

static struct ir_value *dot(struct algebra a, const struct spirv_numbers *x, const struct spirv_numbers *y)
{
    return strided_dot(a, x->at, 1, y->at, x->count);
}

/* w * x - y * z */
static struct ir_value *difference_of_products(struct algebra a, struct ir_value *w, struct ir_value *x,
                                               struct ir_value *y, struct ir_value *z)
{
    /* Never fused: equal products must cancel, as in the cross product of a vector with itself. */
    struct ir_value *first = ir_fmul(a.b, w, x);
    return ir_fsub(a.b, first, ir_fmul(a.b, y, z));
}

/* Every product is one of a matrix with `inner` columns and a matrix with `inner` rows. */
static void emit_product(struct spirv_parser *p)
{
    const struct spirv_numbers x = spirv_read(p, 3, SPIRV_AS_FLOAT);
    const struct spirv_numbers y = spirv_read(p, 4, SPIRV_AS_FLOAT);
    const uint32_t inner = p->instr.op == SpvOpOuterProduct ? 1 : MAX(spirv_any_operand(p, 3).type->length, 1);
    const uint32_t rows = x.count / inner;
    struct spirv_numbers result = {.count = rows * (y.count / inner)};
    SPIRV_REQUIRE(p, x.bits == y.bits && y.count % inner == 0 && result.count <= SPIRV_MAX_NUMBERS,
                  "its operands do not fit together");
    const struct algebra a = algebra_for(p, &x);
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = strided_dot(a, x.at + i % rows, rows, y.at + (size_t)(i / rows) * inner, inner);
    spirv_write(p, &result);
}

bool spirv_emit_linear(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpDot:
    case SpvOpOuterProduct:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix: emit_product(p); return true;
    default: return false;
    }
}

/* The determinant of the rows and columns whose bits are set. The builder shares the minors that repeat. */
static struct ir_value *minor(struct algebra a, const struct spirv_numbers *m, uint32_t size, uint32_t columns,
                              uint32_t rows)
{
    struct ir_value *const *column = m->at + (size_t)__builtin_ctz(columns) * size;
    const uint32_t other_columns = columns & (columns - 1);
    if (!other_columns)
        return column[__builtin_ctz(rows)];

    struct ir_value *sum = NULL;
    bool negative = false;
    UTIL_FOR_EACH_BIT(row, rows) {
        struct ir_value *term = ir_fmul(a.b, column[row], minor(a, m, size, other_columns, rows & ~(1U << row)));
        sum = !sum ? term : negative ? ir_fsub(a.b, sum, term) : ir_fadd(a.b, sum, term);
        negative = !negative;
    }
    return sum;
}

static void emit_determinant(struct spirv_parser *p, bool inverts)
{
    const struct spirv_type *type = spirv_any_operand(p, X).type;
    SPIRV_REQUIRE(p, type->kind == SPIRV_MATRIX && type->length == type->element->length, "it needs a square matrix");
    const struct spirv_numbers m = spirv_read(p, X, SPIRV_AS_FLOAT);
    const struct algebra a = algebra_for(p, &m);
    const uint32_t size = type->length, all = (1U << size) - 1;
    struct ir_value *determinant = minor(a, &m, size, all, all);
    if (!inverts) {
        spirv_write_scalar(p, determinant);
        return;
    }
    struct spirv_numbers inverse = m;
    for (uint32_t i = 0; i < m.count; i++) {
        const uint32_t column = i / size, row = i % size;
        struct ir_value *cofactor = minor(a, &m, size, all & ~(1U << row), all & ~(1U << column));
        inverse.at[i] = ir_fdiv(a.b, (row + column) % 2 ? ir_fneg(a.b, cofactor) : cofactor, determinant);
    }
    spirv_write(p, &inverse);
}

static struct ir_value *length(struct algebra a, const struct spirv_numbers *x)
{
    return x->count == 1 ? ir_fabs(a.b, x->at[0]) : ir_fsqrt(a.b, dot(a, x, x));
}

static void normalize(struct algebra a, struct spirv_numbers *x)
{
    struct ir_value *scale = lower_inverse_sqrt(a.b, dot(a, x, x));
    for (uint32_t i = 0; i < x->count; i++)
        x->at[i] = ir_fmul(a.b, x->at[i], scale);
}

static void cross(struct algebra a, struct spirv_numbers *x, const struct spirv_numbers *y)
{
    const struct spirv_numbers u = *x;
    for (uint32_t i = 0; i < 3; i++)
        x->at[i] =
            difference_of_products(a, u.at[(i + 1) % 3], y->at[(i + 2) % 3], u.at[(i + 2) % 3], y->at[(i + 1) % 3]);
}

static void face_forward(struct algebra a, struct spirv_numbers *normal, const struct spirv_numbers *incident,
                         const struct spirv_numbers *reference)
{
    struct ir_value *faces = ir_flt_imm(a.b, dot(a, reference, incident), 0);
    for (uint32_t i = 0; i < normal->count; i++)
        normal->at[i] = ir_select(a.b, faces, normal->at[i], ir_fneg(a.b, normal->at[i]));
}

static void reflect(struct algebra a, struct spirv_numbers *incident, const struct spirv_numbers *normal)
{
    struct ir_value *scale = ir_fmul_imm(a.b, dot(a, normal, incident), -2);
    for (uint32_t i = 0; i < incident->count; i++)
        incident->at[i] = spirv_multiply_add(a.b, a.fused, scale, normal->at[i], incident->at[i]);
}

static void refract(struct algebra a, struct spirv_numbers *incident, const struct spirv_numbers *normal,
                    struct ir_value *eta)
{
    struct ir_builder *b = a.b;
    struct ir_value *cosine = dot(a, normal, incident), *one = ir_float_like(b, cosine, 1);
    if (eta->type != cosine->type)
        eta = eta->type == IR_F32 ? ir_f2f64(b, eta) : ir_f2f32(b, eta);
    struct ir_value *sine_squared = ir_fsub(b, one, ir_fmul(b, cosine, cosine));
    struct ir_value *k = ir_fsub(b, one, ir_fmul(b, ir_fmul(b, eta, eta), sine_squared));
    struct ir_value *reflected = ir_flt_imm(b, k, 0);
    struct ir_value *scale = spirv_multiply_add(b, a.fused, eta, cosine, ir_fsqrt(b, k));
    for (uint32_t i = 0; i < incident->count; i++) {
        struct ir_value *ray = difference_of_products(a, eta, incident->at[i], scale, normal->at[i]);
        incident->at[i] = ir_select(b, reflected, ir_float_like(b, ray, 0), ray);
    }
}

static void emit_on_vectors(struct spirv_parser *p, uint32_t instruction)
{
    struct spirv_numbers x = spirv_read(p, X, SPIRV_AS_FLOAT);
    const bool unary = instruction == GLSLstd450Length || instruction == GLSLstd450Normalize;
    const struct spirv_numbers y = unary ? x : spirv_read_like(p, Y, SPIRV_AS_FLOAT, &x);
    const struct algebra a = algebra_for(p, &x);
    switch (instruction) {
    case GLSLstd450Distance:
        for (uint32_t i = 0; i < x.count; i++)
            x.at[i] = ir_fsub(a.b, x.at[i], y.at[i]);
        __attribute__((fallthrough));
    case GLSLstd450Length: spirv_write_scalar(p, length(a, &x)); return;
    case GLSLstd450Normalize: normalize(a, &x); break;
    case GLSLstd450Cross:
        SPIRV_REQUIRE(p, x.count == 3, "a cross product needs three components");
        cross(a, &x, &y);
        break;
    case GLSLstd450FaceForward: {
        const struct spirv_numbers reference = spirv_read_like(p, Z, SPIRV_AS_FLOAT, &x);
        face_forward(a, &x, &y, &reference);
        break;
    }
    case GLSLstd450Reflect: reflect(a, &x, &y); break;
    default: refract(a, &x, &y, spirv_read(p, Z, SPIRV_AS_FLOAT).at[0]);
    }
    spirv_write(p, &x);
}

bool spirv_emit_glsl_geometric(struct spirv_parser *p, uint32_t instruction)
{
    if (instruction == GLSLstd450Determinant || instruction == GLSLstd450MatrixInverse)
        emit_determinant(p, instruction == GLSLstd450MatrixInverse);
    else if (instruction >= GLSLstd450Length && instruction <= GLSLstd450Refract)
        emit_on_vectors(p, instruction);
    else
        return false;
    return true;
}
