/* Every instruction of the four AMD sets. */
#include "harness/draw.h"

enum { LANES = 16, WORDS = 32 };
typedef uint32_t lane_words[WORDS];

/* Runs `body` in one subgroup. It has `lane`, and puts its results with put(). */
static lane_words *run(struct test *t, const char *body)
{
    const char *shader = test_format(t,
                                     "#extension GL_AMD_gcn_shader : require\n"
                                     "#extension GL_AMD_shader_ballot : require\n"
                                     "#extension GL_AMD_shader_trinary_minmax : require\n"
                                     "#extension GL_ARB_gpu_shader_int64 : require\n"
                                     "layout(local_size_x = %d) in;\n"
                                     "layout(binding = 0) buffer Out { uint words[][%d]; };\n"
                                     "uint lane = gl_LocalInvocationIndex, count = 0;\n"
                                     "void put(uint word) { words[lane][count++] = word; }\n"
                                     "void main() { %s }",
                                     LANES, WORDS, body);
    struct test_buffer *buffer = test_buffer_new(t, LANES * sizeof(lane_words), NULL);
    test_dispatch(t, &(struct test_dispatch){shader, .bindings = {{.buffer = buffer}}});
    return buffer->data;
}

TEST_EACH_TIER(amd_trinary_functions_sort_three_numbers)
{
    lane_words *got =
        run(t, GLSL(
        ivec3 s = ivec3(lane % 3, lane / 3 % 3, lane / 5) - 1;
        uvec3 u = uvec3(s);
        vec3 f = vec3(s);
        put(min3(s.x, s.y, s.z)); put(mid3(s.x, s.y, s.z)); put(max3(s.x, s.y, s.z));
        put(int(min3(f.x, f.y, f.z))); put(int(mid3(f.x, f.y, f.z))); put(int(max3(f.x, f.y, f.z)));
        put(min3(u.x, u.y, u.z)); put(mid3(u.x, u.y, u.z)); put(max3(u.x, u.y, u.z));));
    for (int lane = 0; lane < LANES; lane++) {
        const int x = lane % 3 - 1, y = lane / 3 % 3 - 1, z = lane / 5 - 1;
        const int low = MIN(x, MIN(y, z)), high = MAX(x, MAX(y, z)), sorted[] = {low, x + y + z - low - high, high};
        const uint32_t ux = x, uy = y, uz = z, ulow = MIN(ux, MIN(uy, uz)), uhigh = MAX(ux, MAX(uy, uz));
        EXPECT_BYTES(&got[lane][0], sorted, sizeof(sorted));
        EXPECT_BYTES(&got[lane][3], sorted, sizeof(sorted));
        EXPECT_BYTES(&got[lane][6], ((uint32_t[]){ulow, ux + uy + uz - ulow - uhigh, uhigh}), sizeof(sorted));
    }
}

TEST_EACH_TIER(amd_cube_functions_find_the_face_and_the_clock_advances)
{
    lane_words *got =
        run(t, GLSL(
        uint64_t before = timeAMD();
        vec3 direction = vec3(1, 2, 3);
        direction[lane / 2 % 3] = lane % 2 == 0 ? 4 : -4;
        put(uint(cubeFaceIndexAMD(direction)));
        put(uint(8 * cubeFaceCoordAMD(direction).x));
        put(uint(8 * cubeFaceCoordAMD(direction).y));
        put(uint(timeAMD() >= before && before != 0ul));));
    /* 4 + sc and 4 + tc, from the specification's table of faces. */
    static const uint32_t expected[6][4] = {{0, 1, 2, 1}, {1, 7, 2, 1}, {2, 5, 7, 1},
                                            {3, 5, 1, 1}, {4, 5, 2, 1}, {5, 3, 2, 1}};
    for (int lane = 0; lane < LANES; lane++)
        EXPECT_BYTES(got[lane], expected[lane % 6], sizeof(expected[0]));
}

TEST_EACH_TIER(amd_swizzles_read_zero_from_inactive_lanes_and_past_the_subgroup)
{
    lane_words *got = run(t, GLSL(
        if (lane != 5) {
            put(swizzleInvocationsAMD(lane + 1, uvec4(1, 1, 3, 0)));
            put(uint(swizzleInvocationsMaskedAMD(vec2(0, lane + 1), uvec3(14, 4, 1)).y));
            put(swizzleInvocationsMaskedAMD(lane + 1, uvec3(31, 0, 16)));
            put(writeInvocationAMD(lane, 99u, 7u));
            put(mbcntAMD(0xffffffffffff5555ul));
        }));
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t in_quad = lane / 4 * 4 + (uint32_t[]){1, 1, 3, 0}[lane % 4], masked = ((lane & 14) | 4) ^ 1;
        const uint32_t expected[] = {in_quad == 5 ? 0 : in_quad + 1, masked == 5 ? 0 : masked + 1, 0,
                                     lane == 7 ? 99 : lane, (lane + 1) / 2};
        if (lane != 5)
            EXPECT_BYTES(got[lane], expected, sizeof(expected));
    }
}

TEST_EACH_TIER(amd_reductions_cover_the_active_lanes)
{
    /* These instructions need the capability Groups, which Vulkan's list, and so the validation layer, leaves out. */
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    lane_words *got = run(t, GLSL(
        int s = int(lane) - 4;
        put(addInvocationsAMD(s)); put(minInvocationsAMD(s)); put(maxInvocationsAMD(s));
        put(minInvocationsAMD(uint(s))); put(maxInvocationsAMD(uint(s)));
        put(int(addInvocationsAMD(float(s)))); put(int(minInvocationsAMD(float(s))));
        put(int(maxInvocationsAMD(float(s))));
        if (lane % 2 == 1) {
            put(addInvocationsNonUniformAMD(s)); put(minInvocationsNonUniformAMD(s));
            put(maxInvocationsNonUniformAMD(s));
            put(minInvocationsNonUniformAMD(uint(s))); put(maxInvocationsNonUniformAMD(uint(s)));
            put(int(addInvocationsNonUniformAMD(float(s)))); put(int(minInvocationsNonUniformAMD(float(s))));
            put(int(maxInvocationsNonUniformAMD(float(s))));
            put(addInvocationsInclusiveScanNonUniformAMD(1)); put(addInvocationsExclusiveScanNonUniformAMD(1));
        }));
    for (int lane = 0; lane < LANES; lane++) {
        const int all[] = {56, -4, 11, 0, -1, 56, -4, 11},
                  odd[] = {32, -3, 11, 1, -1, 32, -3, 11, lane / 2 + 1, lane / 2};
        EXPECT_BYTES(got[lane], all, sizeof(all));
        if (lane % 2)
            EXPECT_BYTES(&got[lane][ARRAY_COUNT(all)], odd, sizeof(odd));
    }
}

TEST_EACH_TIER(amd_barycentrics_and_vertex_values_rebuild_the_interpolation)
{
    static const float corners[][4] = {{-1, -1, 0, 1}, {6, -2, 0, 2}, {-4, 12, 0, 4}};
    const char *vertex = "#extension GL_AMD_shader_explicit_vertex_parameter : require\n" GLSL(
        layout(location = 0) in vec4 position;
        layout(location = 0) __explicitInterpAMD out vec2 raw;
        layout(location = 1) out float smoothed;
        layout(location = 2) noperspective out float linear;
        void main() {
            gl_Position = position;
            raw = vec2(0, 1 + 3 * gl_VertexIndex * gl_VertexIndex);
            smoothed = linear = 1 + 3 * gl_VertexIndex * gl_VertexIndex;
        });
    const char *fragment = "#extension GL_AMD_shader_explicit_vertex_parameter : require\n" GLSL(
        layout(location = 0) __explicitInterpAMD in vec2 raw;
        layout(location = 1) in float smoothed;
        layout(location = 2) noperspective in float linear;
        layout(location = 0) out vec4 color;
        bool gives(vec2 ij, float wanted) {
            vec3 at = vec3(interpolateAtVertexAMD(raw, 0).y, interpolateAtVertexAMD(raw, 1).y,
                           interpolateAtVertexAMD(raw, 2).y);
            return abs(dot(at, vec3(1 - ij.x - ij.y, ij)) - wanted) < 1e-4;
        }
        void main() {
            color = vec4(gives(gl_BaryCoordSmoothAMD, smoothed) && gives(gl_BaryCoordSmoothCentroidAMD, smoothed),
                         gives(gl_BaryCoordNoPerspAMD, linear) && gives(gl_BaryCoordNoPerspCentroidAMD, linear),
                         gives(gl_BaryCoordSmoothSampleAMD, smoothed) && gives(gl_BaryCoordNoPerspSampleAMD, linear),
                         gives(gl_BaryCoordPullModelAMD.yz / gl_BaryCoordPullModelAMD.x, interpolateAtOffset(smoothed, vec2(0))));
        });
    struct test_target *target = test_target_with(
        t, &(struct test_image_desc){VK_FORMAT_R8G8B8A8_UNORM, 21, 13, .samples = VK_SAMPLE_COUNT_4_BIT});
    test_clear(target, 0);
    test_draw(target, &(struct test_draw){.xyzw = corners, .count = 3, .vertex = vertex, .fragment = fragment});
    EXPECT_EVERY_PIXEL_U8(target, 255);
}
