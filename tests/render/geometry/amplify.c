/* Tessellation and geometry shaders, up to their limits. */
#include "capture.h"
#include <stdlib.h>

static const char *const numbering_shader = GLSL(
    layout(location = 0) out int number;
    void main() { number = gl_VertexIndex; });

/* Every fifth patch is discarded. */
TEST_EACH_TIER(control_invocations_share_outputs_across_a_barrier)
{
    enum { PATCHES = 37, SIZE = 32 };
    const char *control = GLSL(
        layout(vertices = 32) out;
        layout(location = 0) in int number[];
        layout(location = 0) out int reversed[];
        layout(location = 1) patch out int total;
        void main() {
            reversed[gl_InvocationID] = number[gl_PatchVerticesIn - 1 - gl_InvocationID];
            barrier();
            if (gl_InvocationID == gl_PrimitiveID % 32) {
                total = 0;
                for (int i = 0; i < 32; i++)
                    total += reversed[i];
                gl_TessLevelOuter[0] = gl_PrimitiveID % 5 == 4 ? 0 : 1;
                gl_TessLevelOuter[1] = 1;
            }
        });
    const char *evaluation = GLSL(
        layout(isolines) in;
        layout(location = 0) in int reversed[];
        layout(location = 1) patch in int total;
        layout(location = 0, xfb_offset = 0) out ivec4 seen;
        void main() { seen = ivec4(gl_PrimitiveID, total, reversed[1], reversed[int(gl_TessCoord.x * 31)]); });
    struct capture capture = {PATCHES * SIZE, .capacity_bytes = {4096}};
    capture_draw(t,
                 (struct test_draw){
                     .vertex = numbering_shader, .tess_control = control, .tess_eval = evaluation, .patch_size = SIZE},
                 &capture);

    const uint32_t(*seen)[4] = capture.data[0];
    for (uint32_t patch = 0; patch < PATCHES; patch++) {
        const uint32_t first = patch * SIZE, total = first * SIZE + SIZE * (SIZE - 1) / 2;
        for (uint32_t end = 0; end < 2 && patch % 5 != 4; end++)
            EXPECT_BYTES(*seen++, ((uint32_t[]){patch, total, first + 30, first + 31 - 31 * end}), 16);
    }
    EXPECT_EQ(capture.written_bytes[0], (const char *)seen - (const char *)capture.data[0]);
}

/* Nine warped patches with unrelated levels, up to the highest. A crack reads 0 and an overlap 102. */
TEST_EACH_TIER(patches_meet_without_cracks)
{
    const char *control = GLSL(
        layout(vertices = 1) out;
        float level(ivec2 edge) { return 1 + mod(edge.x * 17.3 + edge.y * 29.1, 70); }
        void main() {
            ivec2 middle = 2 * ivec2(gl_PrimitiveID % 3, gl_PrimitiveID / 3) + 1;
            gl_TessLevelOuter = float[](level(middle - ivec2(1, 0)), level(middle - ivec2(0, 1)),
                                        level(middle + ivec2(1, 0)), level(middle + ivec2(0, 1)));
            gl_TessLevelInner = float[](8 * gl_PrimitiveID, 64 - 7.7 * gl_PrimitiveID);
        });
    static const char *const spacings[] = {"equal_spacing", "fractional_even_spacing", "fractional_odd_spacing"};
    for (size_t i = 0; i < ARRAY_COUNT(spacings); i++) {
        const char *evaluation = test_format(t, GLSL(
            layout(quads, %s, cw) in;
            void main() {
                precise vec2 at = (vec2(gl_PrimitiveID %% 3, gl_PrimitiveID / 3) + gl_TessCoord.xy - 1.5) * 0.8;
                gl_Position = vec4(at + 0.002 * sin(9 * at.yx), 0, 1);
            }), spacings[i]);
        struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 150, 150);
        test_clear(target, 0);
        test_draw(target, &(struct test_draw){.vertex = GLSL(void main() {}), .tess_control = control,
                                                             .tess_eval = evaluation, .patch_size = 1, .count = 9,
                                                             .red = 0.2F, .blend = TEST_BLEND_ADD});
        EXPECT_EVERY_PIXEL_U8(target, 51);
    }
}

TEST_EACH_TIER(geometry_output_keeps_api_order)
{
    enum { LINES = 150, INVOCATIONS = 32 };
    setenv("SCORIA_THREADS", "4", 1);
    const char *geometry = GLSL(
        layout(lines_adjacency, invocations = 32) in;
        layout(triangle_strip, max_vertices = 7) out;
        layout(location = 0) in int number[];
        layout(location = 0, xfb_offset = 0) out ivec4 seen;
        void main() {
            for (int i = 0; i < (gl_PrimitiveIDIn + gl_InvocationID) % 8; i++) {
                seen = ivec4(gl_PrimitiveIDIn, gl_InvocationID, i, number[i % 4]);
                EmitVertex();
                if (i == 3)
                    EndPrimitive();
            }
        });
    struct capture capture = {LINES + 3, .capacity_bytes = {1 << 20}};
    capture_draw(t,
                 (struct test_draw){.vertex = numbering_shader,
                                    .geometry = geometry,
                                    .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY},
                 &capture);

    static const uint32_t order[] = {0, 1, 2, 1, 3, 2, 4, 5, 6}, corner_counts[] = {0, 0, 0, 3, 6, 6, 6, 9};
    const uint32_t(*seen)[4] = capture.data[0];
    for (uint32_t line = 0; line < LINES; line++) {
        for (uint32_t invocation = 0; invocation < INVOCATIONS; invocation++) {
            for (uint32_t i = 0; i < corner_counts[(line + invocation) % 8]; i++)
                EXPECT_BYTES(*seen++, ((uint32_t[]){line, invocation, order[i], line + order[i] % 4}), 16);
        }
    }
    EXPECT_EQ(capture.written_bytes[0], (const char *)seen - (const char *)capture.data[0]);
}

TEST_EACH_TIER(streams_fill_their_own_buffers)
{
    enum { POINTS = 19, EACH = 128 };
    const char *geometry = GLSL(
        layout(points) in;
        layout(points, max_vertices = 256) out;
        layout(location = 0) in int number[];
        layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 8) out int first;
        layout(location = 1, stream = 3, xfb_buffer = 1, xfb_offset = 0) out int second;
        void main() {
            for (int i = 0; i < 128; i++) {
                first = 128 * number[0] + i;
                EmitStreamVertex(0);
                second = -128 * number[0] - i;
                EmitStreamVertex(3);
            }
        });
    struct capture capture = {POINTS, .capacity_bytes = {65536, 65536}};
    capture_draw(t, (struct test_draw){.vertex = numbering_shader, .geometry = geometry, .points = true}, &capture);
    EXPECT_EQ(capture.written_bytes[0], 8 * POINTS * EACH);
    EXPECT_EQ(capture.written_bytes[1], 4 * POINTS * EACH);
    const int32_t(*first)[2] = capture.data[0], *second = capture.data[1];
    for (int32_t i = 0; i < POINTS * EACH; i++) {
        EXPECT_BYTES(first[i], ((int32_t[]){0, i}), 8);
        EXPECT_EQ(second[i], -i);
    }
}

TEST_EACH_TIER(all_five_stages_reach_the_right_layers)
{
    struct test_target *target = test_target_with(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, 1, 1, .layers = 3});
    const char *control = GLSL(
        layout(vertices = 1) out;
        layout(location = 0) in int number[];
        layout(location = 0) patch out int patch_number;
        void main() { patch_number = number[1]; gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 2; });
    const char *evaluation = GLSL(
        layout(isolines, point_mode) in;
        layout(location = 0) patch in int patch_number;
        layout(location = 0) out ivec2 layer_and_value;
        void main() { layer_and_value = ivec2(2 * gl_TessCoord.x, 10 * patch_number); });
    const char *geometry = GLSL(
        layout(points) in;
        layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in ivec2 layer_and_value[];
        void main() {
            for (int i = 0; i < 3; i++) {
                gl_Layer = layer_and_value[0].x;
                gl_PrimitiveID = layer_and_value[0].x + layer_and_value[0].y;
                gl_Position = vec4(vec2(i & 1, i >> 1) * 4 - 1, 0, 1);
                EmitVertex();
            }
        });
    const char *fragment = GLSL(
        layout(location = 0) out vec4 color;
        void main() { color = vec4(gl_PrimitiveID / 255.0); });
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.vertex = numbering_shader,
                                          .tess_control = control,
                                          .tess_eval = evaluation,
                                          .geometry = geometry,
                                          .fragment = fragment,
                                          .patch_size = 2,
                                          .count = 4,
                                          .blend = TEST_BLEND_ADD});
    EXPECT_PIXELS(target, ((uint8_t[]){40, 42, 44}), 0);
}

/* In assembly, since glslang allows 256 vertices at most. The shader tries one more than it has declared. */
TEST_EACH_TIER(an_invocation_emits_up_to_the_limit)
{
    enum { POINTS = 18, EACH = 1024 };
    const char *geometry = "OpCapability Geometry\n OpCapability TransformFeedback\n OpMemoryModel Logical GLSL450\n"
                           "OpEntryPoint Geometry %main \"main\" %out\n OpExecutionMode %main Xfb\n"
                           "OpExecutionMode %main InputPoints\n OpExecutionMode %main OutputPoints\n"
                           "OpExecutionMode %main Invocations 1\n OpExecutionMode %main OutputVertices 1024\n"
                           "OpDecorate %out Location 0\n OpDecorate %out XfbBuffer 0\n"
                           "OpDecorate %out XfbStride 4\n OpDecorate %out Offset 0\n"
                           "%void = OpTypeVoid\n %function = OpTypeFunction %void\n %bool = OpTypeBool\n"
                           "%int = OpTypeInt 32 0\n %pointer = OpTypePointer Output %int\n"
                           "%out = OpVariable %pointer Output\n"
                           "%zero = OpConstant %int 0\n %one = OpConstant %int 1\n %last = OpConstant %int 1024\n"
                           "%main = OpFunction %void None %function\n %entry = OpLabel\n OpBranch %loop\n"
                           "%loop = OpLabel\n %i = OpPhi %int %zero %entry %next %loop\n"
                           "OpStore %out %i\n OpEmitVertex\n"
                           "%next = OpIAdd %int %i %one\n %more = OpULessThan %bool %i %last\n"
                           "OpLoopMerge %end %loop None\n OpBranchConditional %more %loop %end\n"
                           "%end = OpLabel\n OpReturn\n OpFunctionEnd\n";
    struct capture capture = {POINTS, .capacity_bytes = {1 << 17}};
    capture_draw(t, (struct test_draw){.vertex = GLSL(void main() {}), .geometry = geometry, .points = true}, &capture);
    EXPECT_EQ(capture.written_bytes[0], 4 * POINTS * EACH);
    const uint32_t *numbers = capture.data[0];
    for (uint32_t i = 0; i < POINTS * EACH; i++)
        EXPECT_EQ(numbers[i], i % EACH);
}
