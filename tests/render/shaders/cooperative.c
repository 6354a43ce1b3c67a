/* Cooperative matrices. Small whole numbers make every product exact, in whatever order it is summed. */
#include "harness/draw.h"
#include <stdlib.h>

enum { SIDE = 16, CELLS = SIDE * SIDE };

#define PRELUDE                                                                                                        \
    "#extension GL_KHR_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : require\n"             \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"                                                   \
    "#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##use>\n"                           \
    "#define ROWS gl_CooperativeMatrixLayoutRowMajor\n#define COLUMNS gl_CooperativeMatrixLayoutColumnMajor\n"         \
    "layout(local_size_x = 16) in; layout(binding = 0) buffer Data { int numbers[]; };"

/* The factors pass through shared memory in their own type. The second is stored by columns. */
static const char product[] = GLSL(
    shared FACTOR factors[512];
    shared SUM sums[256];
    void main() {
        for (uint i = gl_LocalInvocationIndex; i < 256; i += 16) {
            factors[i] = FACTOR(numbers[i]);
            factors[256 + i] = FACTOR(numbers[256 + i]);
            sums[i] = SUM(numbers[512 + i]);
        }
        barrier();
        MATRIX(FACTOR, A) a;
        MATRIX(FACTOR, B) b;
        MATRIX(SUM, Accumulator) c;
        coopMatLoad(a, factors, 0, 16, ROWS);
        coopMatLoad(b, factors, 256, 16, COLUMNS);
        coopMatLoad(c, sums, 0, 16, ROWS);
        coopMatStore(coopMatMulAdd(a, b, c, OPERANDS), sums, 0, 16, ROWS);
        barrier();
        for (uint i = gl_LocalInvocationIndex; i < 256; i += 16)
            numbers[512 + i] = int(sums[i]);
    });

static void check_product(struct test *t, const char *factor, const char *sum, int32_t low, int32_t high, int32_t start)
{
    test_context("%s into %s", factor, sum);
    int32_t numbers[3][SIDE][SIDE];
    for (uint32_t i = 0; i < 3 * CELLS; i++)
        numbers[i / CELLS][i / SIDE % SIDE][i % SIDE] =
            low + (int32_t)test_random_below(t, (uint32_t)(high - low + 1)) + (i >= 2 * CELLS ? start : 0);
    const struct test_buffer *buffer = test_buffer_new(t, sizeof(numbers), numbers);
    const char *shader = test_format(t, "#define FACTOR %s\n#define SUM %s\n#define OPERANDS %s\n" PRELUDE "%s", factor,
                                     sum, start ? "gl_MatrixOperandsSaturatingAccumulation" : "0", product);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = buffer}}});
    for (uint32_t i = 0; i < CELLS; i++) {
        int64_t expected = numbers[2][i / SIDE][i % SIDE];
        for (uint32_t k = 0; k < SIDE; k++)
            expected += (int64_t)numbers[0][i / SIDE][k] * numbers[1][i % SIDE][k];
        EXPECT_EQ(((const int32_t *)buffer->data)[2 * CELLS + i], MIN(expected, INT32_MAX));
    }
}

TEST_EACH_TIER(cooperative_products_are_right_in_every_type)
{
    check_product(t, "float16_t", "float16_t", -8, 8, 0);
    check_product(t, "float16_t", "float", -500, 500, 0);
    check_product(t, "float", "float", -900, 900, 0);
    check_product(t, "int8_t", "int", -128, 127, 0);
    check_product(t, "uint8_t", "uint", 0, 255, 0);
    check_product(t, "int8_t", "int", -128, 127, INT32_MAX - 1000);
}

TEST_EACH_TIER(cooperative_matrices_convert_and_compute_by_element)
{
    int32_t numbers[2 * CELLS];
    for (int32_t i = 0; i < 2 * CELLS; i++)
        numbers[i] = i;
    const struct test_buffer *buffer = test_buffer_new(t, sizeof(numbers), numbers);
    test_dispatch(t, &(struct test_dispatch){PRELUDE GLSL(void main() {
        MATRIX(int, Accumulator) m;
        coopMatLoad(m, numbers, 16, 32, ROWS);
        MATRIX(float, Accumulator) f = MATRIX(float, Accumulator)(m) * 2.0 + MATRIX(float, Accumulator)(1);
        for (int i = 0; i < f.length(); i++)
            f[i] = -f[i];
        coopMatStore(MATRIX(int, Accumulator)(f), numbers, 0, 32, COLUMNS);
    }), .bindings = {{.buffer = buffer}}});
    for (int32_t i = 0; i < 2 * CELLS; i++)
        EXPECT_EQ(((const int32_t *)buffer->data)[i], i % 32 >= SIDE ? i : -2 * (i % 32 * 32 + SIDE + i / 32) - 1);
}

TEST(check_reports_a_matrix_that_reaches_past_its_buffer)
{
    setenv("SCORIA_CHECK", "1", 1);
    const struct test_gpu *gpu =
        test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true, .expect_messages = true});
    test_dispatch(t, &(struct test_dispatch){
                         PRELUDE GLSL(void main() { coopMatStore(MATRIX(int, Accumulator)(1), numbers, 4, 16, ROWS); }),
                                      .bindings = {{.buffer = test_buffer_new(t, sizeof(int32_t[CELLS]), NULL)}}});
    EXPECT_CONTAINS(gpu->messages, "out-of-range buffer write");
}
