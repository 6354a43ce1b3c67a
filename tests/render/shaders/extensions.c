/* The shader extensions that add an instruction, a mode or a promise. */
#include "support.h"

#define NEEDS(name) "#extension GL_" #name " : require\n"

static uint32_t own_index(uint32_t i)
{
    return i;
}

TEST_EACH_TIER(float_atomics_lose_no_update_between_threads)
{
    struct sums {
        double wide;
        float sum, least, most;
        uint16_t halves[3];
    };
    const struct test_buffer *buffer = test_buffer_new(t, offsetof(struct sums, halves) + 6, NULL);
    test_dispatch(
        t, &(struct test_dispatch) {
            NEEDS(EXT_shader_atomic_float) NEEDS(EXT_shader_atomic_float2) NEEDS(EXT_shader_explicit_arithmetic_types) GLSL(
        layout(local_size_x = 20) in;
        layout(binding = 0) buffer Sums { double wide; float sum, least, most; float16_t halves[3]; };
        void main() {
            const uint i = gl_GlobalInvocationID.x;
            atomicAdd(wide, 0.25LF);
            atomicAdd(sum, float(i));
            atomicMin(least, -float(i));
            atomicMax(most, i == 7 ? uintBitsToFloat(0x7fc00000) : float(i));
            atomicAdd(halves[i % 2], 1.0HF);
            atomicExchange(halves[2], 2.0HF);
        }), .groups = {100}, .bindings = {{.buffer = buffer}}
        });
    const struct sums *sums = buffer->data;
    EXPECT(sums->wide == 500 && sums->sum == 1999 * 1000 && sums->least == -1999 && sums->most == 1999);
    for (uint32_t i = 0; i < 3; i++)
        EXPECT_EQ(sums->halves[i], i < 2 ? 0x63d0 : 0x4000); /* 1000 and 2. */
}

TEST_EACH_TIER(float_atomics_in_shared_memory_go_in_the_order_of_the_invocations)
{
    expect_each(run(t, NEEDS(EXT_shader_atomic_float) GLSL(shared float count; uint f(uint i) {
        if (i == 0)
            count = 0;
        barrier();
        return uint(atomicAdd(count, 1.0));
    }), NULL), own_index);
}

TEST_EACH_TIER(workgroup_blocks_share_their_bytes)
{
    expect_each(run(t, NEEDS(EXT_shared_memory_block) GLSL(
        shared Few { uint first; };
        shared Words { uint words[40]; };
        shared Bytes { uint8_t bytes[160]; };
        uint f(uint i) {
            words[39 - i] = (39 - i) << 8;
            barrier();
            return uint(bytes[4 * i + 1]) + first;
        }), NULL), own_index);
}

TEST(workgroup_blocks_that_are_not_aliased_stay_apart)
{
    const uint32_t *results = run_assembly(
        t,
        "OpCapability Shader\n OpCapability UntypedPointersKHR\n OpCapability WorkgroupMemoryExplicitLayoutKHR\n"
        "OpExtension \"SPV_KHR_untyped_pointers\"\n OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\"\n"
        "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\" %data %a %b\n"
        "OpExecutionMode %main LocalSize 1 1 1\n OpDecorate %block Block\n OpMemberDecorate %block 0 Offset 0\n"
        "OpDecorate %data DescriptorSet 0\n OpDecorate %data Binding 0\n %void = OpTypeVoid\n"
        "%fn = OpTypeFunction %void\n %uint = OpTypeInt 32 0\n %one = OpConstant %uint 1\n %two = OpConstant %uint 2\n"
        "%block = OpTypeStruct %uint\n %shared = OpTypeUntypedPointerKHR Workgroup\n"
        "%buffer = OpTypeUntypedPointerKHR StorageBuffer\n %data = OpUntypedVariableKHR %buffer StorageBuffer %block\n"
        "%a = OpUntypedVariableKHR %shared Workgroup %block\n %b = OpUntypedVariableKHR %shared Workgroup %block\n"
        "%main = OpFunction %void None %fn\n %entry = OpLabel\n OpStore %a %one\n OpStore %b %two\n"
        "%x = OpLoad %uint %a\n OpStore %data %x\n OpReturn\n OpFunctionEnd\n");
    EXPECT_EQ(results[0], 1);
}

TEST_EACH_TIER(clocks_do_not_go_back)
{
    expect_each(run(t, NEEDS(ARB_shader_clock) NEEDS(EXT_shader_realtime_clock) GLSL(uint f(uint i) {
        const uint64_t start = clockRealtimeEXT(), own = clockARB();
        return start > 0 && pack64(clockRealtime2x32EXT()) >= start && pack64(clock2x32ARB()) >= own ? i : 99;
    }), NULL), own_index);
}

TEST_EACH_TIER(compute_shaders_take_derivatives_in_squares_and_in_rows)
{
    enum { COUNT = 6 * 2 * 3 };
    for (uint32_t is_square = 0; is_square < 2; is_square++) {
        const struct test_buffer *output = test_buffer_new(t, COUNT * sizeof(float[3]), NULL);
        test_dispatch(
            t, &(struct test_dispatch) {
                test_format(t, NEEDS(KHR_compute_shader_derivatives) "layout(derivative_group_%sKHR) in;\n %s", is_square ? "quads" : "linear", GLSL(
            layout(local_size_x = 6, local_size_y = 2, local_size_z = 3) in;
            layout(binding = 0) buffer Output { float results[][3]; };
            void main() {
                const float i = dot(vec3(gl_LocalInvocationID), vec3(1, 6, 12));
                results[gl_LocalInvocationIndex] = float[3](i, dFdx(i), dFdy(i));
            })), .bindings = {{.buffer = output}}
            });
        const float(*results)[3] = output->data;
        for (uint32_t i = 0; i < COUNT; i++)
            EXPECT(results[i][0] == (float)i && results[i][1] == 1 && results[i][2] == (is_square ? 6 : 2));
    }
}

static uint32_t reconverged(uint32_t i)
{
    const uint32_t all = i < 32 ? 0xffff : 0xff;
    return (all & 0x1111U << i % 4) << 16 | all;
}

TEST_EACH_TIER(lanes_leave_a_loop_together_and_all_meet_after_it)
{
    const struct test_buffer *output = test_buffer_new(t, INVOCATIONS * sizeof(uint32_t), NULL);
    test_dispatch(
        t, &(struct test_dispatch) {
            NEEDS(EXT_maximal_reconvergence) NEEDS(EXT_subgroup_uniform_control_flow) NEEDS(ARB_shader_ballot) NEEDS(ARB_shader_group_vote) NEEDS(ARB_gpu_shader_int64) GLSL(
        layout(local_size_x = 40) in;
        layout(binding = 0) buffer Output { uint results[]; };
        void main() [[maximally_reconverges, subgroup_uniform_control_flow]] {
            const uint i = gl_LocalInvocationIndex;
            uint leaving = 0;
            for (uint k = 0;; k++) {
                if (k == i % 4) {
                    leaving = allInvocationsEqualARB(i % 4 == 1) ? uint(ballotARB(true)) : 0;
                    break;
                }
            }
            results[i] = leaving << 16 | uint(ballotARB(anyInvocationARB(i % 4 == 3)));
        }), .bindings = {{.buffer = output}}
        });
    expect_each(output->data, reconverged);
}

TEST_EACH_TIER(a_quad_votes_with_its_helpers)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UNORM, 5, 5);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            .fragment = NEEDS(KHR_shader_subgroup_vote) NEEDS(EXT_shader_quad_control) GLSL(
        layout(full_quads) in;
        layout(quad_derivatives) in;
        layout(location = 0) out vec4 color;
        void main() {
            const bool is_odd = all(equal(uvec2(gl_FragCoord.xy) % 2, uvec2(1)));
            color = vec4(subgroupQuadAny(is_odd), 0, 0, 0) - vec4(subgroupQuadAll(is_odd));
        })
        });
    EXPECT_EVERY_PIXEL_U8(target, 255);
}

static uint32_t plus_forty(uint32_t i)
{
    return i + 40;
}

TEST_EACH_TIER(composites_replicate_among_annotations_and_forward_references)
{
    expect_each(
        run_assembly(
            t,
            ASSEMBLY_WITH(
                "OpCapability ReplicatedCompositesEXT\n OpExtension \"SPV_EXT_replicated_composites\"\n"
                "OpExtension \"SPV_GOOGLE_decorate_string\"\n OpExtension \"SPV_GOOGLE_hlsl_functionality1\"\n"
                "OpExtension \"SPV_GOOGLE_user_type\"\n OpExtension \"SPV_KHR_relaxed_extended_instruction\"\n"
                "%notes = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n",
                "OpDecorateString %index UserSemantic \"SV_GroupIndex\"\n OpDecorateString %data UserTypeGOOGLE "
                "\"rwbyteaddressbuffer\"\n",
                "%note = OpExtInstWithForwardRefsKHR %void %notes DebugTypeFunction %zero %later\n %later = OpExtInst "
                "%void %notes DebugTypeFunction %zero %void\n %length = OpConstant %uint 500\n"
                "%large = OpTypeArray %uint %length\n %forties = OpConstantCompositeReplicateEXT %list %forty\n",
                "%indices = OpCompositeConstructReplicateEXT %large %i\n %x = OpCompositeExtract %uint %indices 499\n"
                "%y = OpCompositeExtract %uint %forties 39\n %result = OpIAdd %uint %x %y\n")),
        plus_forty);
}

TEST_EACH_TIER(an_untyped_pointer_takes_the_type_of_each_access)
{
    expect_each(run_assembly(
                    t, ASSEMBLY_WITH("OpCapability UntypedPointersKHR\n OpExtension \"SPV_KHR_untyped_pointers\"\n", "",
                                     "%untyped = OpTypeUntypedPointerKHR StorageBuffer\n %float = OpTypeFloat 32\n",
                                     "%at = OpUntypedAccessChainKHR %untyped %block %data %zero %i\n %bits = OpBitcast "
                                     "%float %i\n OpStore %at %bits\n"
                                     "%whole = OpUntypedAccessChainKHR %untyped %block %data\n"
                                     "%length = OpUntypedArrayLengthKHR %uint %block %whole 0\n %old = OpAtomicIAdd "
                                     "%uint %at %one %zero %length\n"
                                     "%result = OpLoad %uint %at\n")),
                plus_forty);
}

TEST_EACH_TIER(image_atomics_carry_into_the_high_word)
{
    const struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R64_UINT, 2, 1});
    test_image_write(image, 0, 0, (uint64_t[]){5, 5});
    test_dispatch(
        t, &(struct test_dispatch) {
            "#extension GL_EXT_shader_image_int64 : require\n#extension GL_EXT_shader_explicit_arithmetic_types : "
            "require\n" GLSL(
            layout(local_size_x = 64) in;
            layout(binding = 0, r64ui) uniform u64image2D sums;
            void main() {
                imageAtomicAdd(sums, ivec2(0), 0x80000001ul);
                imageAtomicMax(sums, ivec2(1, 0), uint64_t(gl_GlobalInvocationID.x) << 40);
            }), .groups = {100}, .bindings = {{.image = image}}
        });
    const uint64_t *texels = test_image_read(image, 0, 0);
    EXPECT_EQ(texels[0], 5 + 6400 * UINT64_C(0x80000001));
    EXPECT_EQ(texels[1], UINT64_C(6399) << 40);
}

TEST_EACH_TIER(a_uniform_texel_buffer_gives_both_words_of_a_long)
{
    const struct test_buffer *longs =
        test_buffer_new(t, sizeof(uint64_t[2]), (uint64_t[]){1, UINT64_C(0x1122334455667788)});
    const struct test_buffer *seen = test_buffer_new(t, sizeof(uint64_t), NULL);
    test_dispatch(
        t, &(struct test_dispatch){
               "OpCapability Shader OpCapability Int64 OpCapability SampledBuffer OpCapability Int64ImageEXT\n"
               "OpExtension \"SPV_EXT_shader_image_int64\" OpMemoryModel Logical GLSL450\n"
               "OpEntryPoint GLCompute %main \"main\" %longs %seen OpExecutionMode %main LocalSize 1 1 1\n"
               "OpDecorate %longs DescriptorSet 0 OpDecorate %longs Binding 0 OpDecorate %seen DescriptorSet 0\n"
               "OpDecorate %seen Binding 1 OpDecorate %Seen Block OpMemberDecorate %Seen 0 Offset 0\n"
               "%void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %one = OpConstant %uint 1\n"
               "%long = OpTypeInt 64 0 %four = OpTypeVector %long 4 %Longs = OpTypeImage %long Buffer 0 0 0 1 Unknown\n"
               "%to_longs = OpTypePointer UniformConstant %Longs %longs = OpVariable %to_longs UniformConstant\n"
               "%Seen = OpTypeStruct %long %to_seen = OpTypePointer StorageBuffer %Seen %seen = OpVariable %to_seen "
               "StorageBuffer\n"
               "%main = OpFunction %void None %fn %entry = OpLabel %buffer = OpLoad %Longs %longs\n"
               "%texel = OpImageFetch %four %buffer %one %red = OpCompositeExtract %long %texel 0\n"
               "%result = OpCompositeConstruct %Seen %red OpStore %seen %result OpReturn OpFunctionEnd\n",
               .groups = {1},
               .bindings = {{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                             .buffer_view = test_buffer_view_new(t, longs, VK_FORMAT_R64_UINT)},
                            {.buffer = seen}}});
    EXPECT_EQ(*(const uint64_t *)seen->data, UINT64_C(0x1122334455667788));
}
