#include "support.h"

#define EXTENSIONS                                                                                                     \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"                                                   \
    "#extension GL_EXT_null_initializer : require\n"                                                                   \
    "#extension GL_EXT_scalar_block_layout : require\n"                                                                \
    "#extension GL_EXT_buffer_reference : require\n"                                                                   \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"                                                         \
    "#extension GL_KHR_shader_subgroup_ballot : require\n"                                                             \
    "#extension GL_KHR_shader_subgroup_clustered : require\n"                                                          \
    "#extension GL_KHR_shader_subgroup_shuffle : require\n"                                                            \
    "#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n"

const uint32_t *run(struct test *t, const char *source, const struct test_buffer *input)
{
    const struct test_buffer *output = test_buffer_new(t, INVOCATIONS * sizeof(uint32_t), NULL);
    const char *shader =
        test_format(t,
                    EXTENSIONS "layout(local_size_x = %u) in;\n"
                               "layout(binding = 0) buffer Output { uint results[]; };\n%s\n"
                               "void main() { results[gl_LocalInvocationIndex] = f(gl_LocalInvocationIndex); }",
                    INVOCATIONS, source);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = output}, {.buffer = input}},
                                             .push = input ? &input->address : NULL,
                                             .push_bytes = input ? sizeof(input->address) : 0});
    return output->data;
}

void expect_each(const uint32_t *results, uint32_t (*expected)(uint32_t))
{
    for (uint32_t i = 0; i < INVOCATIONS; i++) {
        test_context("invocation %u", i);
        EXPECT_EQ(results[i], expected(i));
    }
}

const uint32_t *run_assembly(struct test *t, const char *shader)
{
    const struct test_buffer *output = test_buffer_new(t, INVOCATIONS * sizeof(uint32_t), NULL);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = output}}});
    return output->data;
}
