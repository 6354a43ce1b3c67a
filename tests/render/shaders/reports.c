/* SCORIA_CHECK and debugPrintfEXT. Each faulty shader has a twin that differs in one constant, and is not reported. */
#include "harness/draw.h"
#include <stdlib.h>

#define PRELUDE                                                                                                        \
    "#extension GL_EXT_buffer_reference : require\n"                                                                   \
    "#extension GL_EXT_debug_printf : require\n"                                                                       \
    "#extension GL_EXT_null_initializer : require\n"                                                                   \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"                                                   \
    "#extension GL_KHR_shader_subgroup_basic : require\n"                                                              \
    "layout(local_size_x = 32) in;\n"                                                                                  \
    "layout(constant_id = 0) const uint FAULT = 0;\n"                                                                  \
    "layout(binding = 0) buffer Data { uint words[]; } data;\n"                                                        \
    "#define I gl_LocalInvocationIndex\n"

struct bench {
    struct test_gpu *gpu;
    struct test_dispatch dispatch;
};

static void set_name(struct test *t, VkObjectType type, void *handle, const char *name)
{
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type,
                                                (uint64_t)handle, name};
    EXPECT_VK(TEST_PROC(t, vkSetDebugUtilsObjectNameEXT)(test_gpu(t)->device, &info));
}

/* A buffer of 32 words at binding 0, with its address as a push constant. */
static struct bench open_bench(struct test *t, const char *check, bool robust, const char *source)
{
    setenv("SCORIA_CHECK", check, 1);
    struct test_gpu *gpu =
        test_gpu_with(t, &(struct test_gpu_options){.robust = robust, .invalid_usage = true, .expect_messages = true});
    const struct test_buffer *buffer = test_buffer_new(t, 32 * sizeof(uint32_t), NULL);
    set_name(t, VK_OBJECT_TYPE_BUFFER, buffer->handle, "particles");
    return (struct bench){gpu,
                          {test_format(t, "%s%s", PRELUDE, source), .bindings = {{.buffer = buffer}},
                           .push = &buffer->address, .push_bytes = sizeof(buffer->address)}};
}

/* Returns what went to stderr. */
static const char *run(struct test *t, struct bench bench, uint32_t fault, VkResult expected)
{
    const VkSpecializationMapEntry entry = {0, 0, sizeof(fault)};
    bench.dispatch.specialization = &(VkSpecializationInfo){1, &entry, sizeof(fault), &fault};
    test_capture_begin(t);
    const VkResult result = test_try_dispatch(t, &bench.dispatch);
    const char *text = test_capture_end(t);
    EXPECT_EQ(result, expected);
    return text;
}

static void expect_silence(struct test *t, struct bench bench, uint32_t fault)
{
    const char *text = run(t, bench, fault, VK_SUCCESS);
    EXPECT_MSG(!*text, "reported: %s", text);
}

static void expect_fault(struct test *t, struct bench bench, const char *report)
{
    expect_silence(t, bench, 0);
    EXPECT_CONTAINS(run(t, bench, 1, VK_SUCCESS), report);
    EXPECT_CONTAINS(bench.gpu->messages, report);
}

static void expect_report(struct test *t, const char *source, const char *report)
{
    expect_fault(t, open_bench(t, "1", false, source), report);
}

static const char past_the_buffer[] = GLSL(void main() { data.words[I + FAULT] = 1; });

TEST_EACH_TIER(check_reports_a_write_past_a_buffer)
{
    expect_report(t, past_the_buffer,
                  "out-of-range buffer write: 4 bytes at offset 128, in the 128 bytes of \"data\" at set 0, binding 0 "
                  "(buffer \"particles\"), by invocation (31, 0, 0) of workgroup (0, 0, 0)");
}

TEST_EACH_TIER(a_report_names_the_one_of_several_pipelines_with_its_shader_that_is_at_fault)
{
    static const char fragment[] = GLSL(
        layout(binding = 0) buffer Data { uint words[]; };
        layout(push_constant) uniform P { uint at; };
        void main() { words[at] = 1; });
    struct bench bench = open_bench(t, "1", false, past_the_buffer);
    bench.dispatch.name = "physics";
    expect_fault(t, bench, ", in pipeline \"physics\"");

    struct test_draw draws[3];
    for (uint32_t i = 0; i < ARRAY_COUNT(draws); i++) {
        uint32_t *at = test_alloc(t, sizeof(*at));
        *at = i == 1 ? 32 : i;
        draws[i] = (struct test_draw){.fragment = fragment,
                                      .bindings = {bench.dispatch.bindings[0]},
                                      .push = at,
                                      .push_bytes = sizeof(*at),
                                      .name = test_format(t, "layer %u", i)};
    }
    test_draw_all(test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4), draws, ARRAY_COUNT(draws));
    test_capture_begin(t);
    test_submit(t);
    EXPECT_CONTAINS(test_capture_end(t), ", in pipeline \"layer 1\"");
}

TEST(check_reports_an_offset_that_wraps_into_range)
{
    expect_report(t, GLSL(void main() { data.words[I] = data.words[I + (FAULT << 30)]; }),
                          "out-of-range buffer read: index 1073741824");
}

TEST(check_allows_what_robustness_allows)
{
    expect_silence(t, open_bench(t, "1", true, past_the_buffer), 1);
}

TEST(nothing_is_reported_without_check)
{
    expect_silence(t, open_bench(t, "0", false, past_the_buffer), 1);
}

TEST(a_fatal_check_loses_the_device)
{
    const struct bench bench = open_bench(t, "fatal", false, past_the_buffer);
    expect_silence(t, bench, 0);
    EXPECT_CONTAINS(run(t, bench, 1, VK_ERROR_DEVICE_LOST), "the device is lost: out-of-range buffer write");
}

TEST_EACH_TIER(check_reports_a_texel_outside_an_image)
{
    struct bench bench = open_bench(t, "1", false,
                                    GLSL(layout(binding = 1, r32ui) uniform uimage2D picture;
                                         void main() { imageStore(picture, ivec2(I % 8, I / 8 + FAULT), uvec4(1)); }));
    const struct test_image *image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R32_UINT, 8, 4});
    set_name(t, VK_OBJECT_TYPE_IMAGE, image->handle, "canvas");
    bench.dispatch.bindings[1].image = image;
    expect_fault(t, bench,
                 "out-of-range image write: texel (0, 4) of level 0, in the (8, 4) texels of \"picture\" at set 0, "
                 "binding 1 (image \"canvas\")");
}

TEST_EACH_TIER(check_reports_an_index_past_a_shared_row)
{
    expect_report(t, GLSL(shared uint tile[33][2]; void main() { tile[I][1 + FAULT * (I / 31)] = 1; }),
                          "out-of-range shared write: index 2 in \"tile\"");
}

TEST_EACH_TIER(check_reports_an_index_past_a_private_array)
{
    expect_report(t, GLSL(void main() {
                      uint list[4] = {1, 2, 3, I};
                      data.words[I] = list[I % (4 + FAULT)];
                  }),
                  "out-of-range private read: index 4 in \"list\", by invocation (4, 0, 0)");
}

TEST_EACH_TIER(check_reports_unwritten_descriptors)
{
    struct bench bench = open_bench(t, "1", false,
                                    GLSL(layout(binding = 1) uniform Missing { uint word; } missing;
                                         layout(binding = 2, r32ui) uniform uimage2D absent; void main() {
                                             if (FAULT != 0)
                                                 data.words[I] = missing.word + imageLoad(absent, ivec2(0)).x;
                                         }));
    bench.dispatch.bindings[1].type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    bench.dispatch.bindings[2].type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    expect_fault(t, bench, "unwritten descriptor: a read of \"missing\" at set 0, binding 1");
    EXPECT_CONTAINS(bench.gpu->messages, "unwritten descriptor: a use of \"absent\" at set 0, binding 2");
}

TEST(check_reports_an_unwritten_sampler)
{
    struct bench bench = open_bench(t, "1", false,
                                    GLSL(layout(binding = 1) uniform texture2D picture;
                                         layout(binding = 2) uniform sampler samplers[2]; void main() {
                                             vec4 texel = textureLod(sampler2D(picture, samplers[FAULT]), vec2(0), 0);
                                             data.words[I] = uint(texel.x);
                                         }));
    const struct test_binding samplers[] = {
        {VK_DESCRIPTOR_TYPE_SAMPLER, .sampler = test_sampler_new(t, (VkSamplerCreateInfo){0})},
        {VK_DESCRIPTOR_TYPE_SAMPLER}};
    bench.dispatch.bindings[1] =
        (struct test_binding){VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                              .image = test_image_new(t, &(struct test_image_desc){VK_FORMAT_R8_UNORM, 4, 4})};
    bench.dispatch.bindings[2] = (struct test_binding){.elements = samplers, .count = 2};
    expect_fault(t, bench, "unwritten descriptor: the sampler in a use of \"picture\" at set 0, binding 1");
}

TEST_EACH_TIER(check_reports_and_skips_a_stray_device_address)
{
    expect_report(t, GLSL(layout(buffer_reference) buffer Words { uint words[]; };
                       layout(push_constant) uniform Push { uint64_t address; };
                       void main() { Words(FAULT != 0 ? 64ul : address).words[I] = 1; }),
                          "device address outside every buffer: a write of 4 bytes at 0x40");
}

TEST_EACH_TIER(check_reports_a_read_of_unwritten_shared_memory)
{
    expect_report(t, GLSL(shared uint sums[32]; shared uint zeroed[32] = {}; void main() {
                      if (I < 32 - FAULT)
                          sums[I] = I;
                      barrier();
                      data.words[I] = sums[31 - I] + zeroed[I];
                  }),
                  "read of unwritten shared memory: byte 124 of \"sums\", by invocation (0, 0, 0)");
}

TEST_EACH_TIER(check_reports_a_barrier_that_some_miss)
{
    expect_report(t, GLSL(void main() {
                      for (uint round = 0; round < 3; round++) {
                          if (I < 32 - FAULT * round * 5)
                              barrier();
                      }
                  }),
                  "divergent barrier: 27 of 32 invocations reach it");
}

/* GLSL allows no barrier under a condition in this stage. Of 20 patches, one's last invocation may miss it. */
static const char *draw_patches(struct test *t, uint32_t faulty_patch)
{
    const char *control = test_format(
        t,
        "OpCapability Tessellation\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint TessellationControl %%main \"main\" %%id %%patch\n OpExecutionMode %%main OutputVertices 3\n"
        "OpDecorate %%id BuiltIn InvocationId\n OpDecorate %%patch BuiltIn PrimitiveId\n"
        "%%void = OpTypeVoid\n %%fn = OpTypeFunction %%void\n %%bool = OpTypeBool\n %%int = OpTypeInt 32 1\n"
        "%%pointer = OpTypePointer Input %%int\n %%id = OpVariable %%pointer Input\n"
        "%%patch = OpVariable %%pointer Input\n %%zero = OpConstant %%int 0\n %%two = OpConstant %%int 2\n"
        "%%four = OpConstant %%int 4\n %%faulty = OpConstant %%int %u\n"
        "%%main = OpFunction %%void None %%fn\n %%entry = OpLabel\n %%i = OpLoad %%int %%id\n"
        "%%p = OpLoad %%int %%patch\n %%early = OpINotEqual %%bool %%i %%two\n"
        "%%sound = OpINotEqual %%bool %%p %%faulty\n %%waits = OpLogicalOr %%bool %%early %%sound\n"
        "OpSelectionMerge %%end None\n OpBranchConditional %%waits %%wait %%end\n %%wait = OpLabel\n"
        "OpControlBarrier %%two %%four %%zero\n OpBranch %%end\n %%end = OpLabel\n OpReturn\n OpFunctionEnd\n",
        faulty_patch);
    const char *evaluation = GLSL(layout(triangles) in; void main() { gl_Position = vec4(0); });
    const char *vertex = GLSL(void main() {});
    test_capture_begin(t);
    test_draw(test_target_new(t, VK_FORMAT_R8_UNORM, 4, 4),
              &(struct test_draw){
                  .count = 60, .patch_size = 3, .vertex = vertex, .tess_control = control, .tess_eval = evaluation});
    test_submit(t);
    return test_capture_end(t);
}

TEST_EACH_TIER(check_reports_a_barrier_that_part_of_a_patch_misses)
{
    open_bench(t, "1", false, "");
    EXPECT(!*draw_patches(t, 20));
    EXPECT_CONTAINS(draw_patches(t, 17),
                    "divergent barrier: 2 of 3 invocations reach it, by control invocation 0 of patch 17");
}

TEST_EACH_TIER(check_reports_a_write_that_races_with_reads)
{
    expect_report(t, GLSL(shared uint total; void main() {
                      if (I == 0)
                          total = 0;
                      barrier();
                      atomicAdd(total, I);
                      barrier();
                      data.words[I] = total;
                      if (FAULT == 0)
                          barrier();
                      if (I == 31)
                          total = 0;
                  }),
                  "race on shared memory: a write of byte 0 of \"total\"");
}

TEST(a_subgroup_barrier_orders_only_its_subgroup)
{
    expect_report(t, GLSL(shared uint values[32]; void main() {
                      values[I] = I;
                      subgroupBarrier();
                      data.words[I] = values[I ^ (1 + 16 * FAULT)];
                  }),
                  "race on shared memory");
}

TEST_EACH_TIER(a_lock_orders_only_with_its_fences)
{
    expect_report(t, GLSL(shared uint lock; shared uint total; void main() {
                      if (I == 0)
                          lock = total = 0;
                      barrier();
                      for (bool done = false; !done;) {
                          if (atomicCompSwap(lock, 0, 1) == 0) {
                              if (FAULT == 0)
                                  memoryBarrierShared();
                              total += I;
                              if (FAULT == 0)
                                  memoryBarrierShared();
                              atomicExchange(lock, 0);
                              done = true;
                          }
                      }
                  }),
                  "race on shared memory");
}

TEST(a_fence_does_not_stand_in_for_a_barrier)
{
    expect_report(t, GLSL(shared uint total; void main() {
                      if (I == 0)
                          total = 0;
                      barrier();
                      atomicAdd(total, I);
                      memoryBarrierShared();
                      if (FAULT == 0)
                          barrier();
                      data.words[I] = total;
                  }),
                  "race on shared memory");
}

TEST(check_reports_results_that_only_this_driver_defines)
{
    static const char *const cases[][2] = {
        {"pow(vec2(2, 1 - 4 * x), vec2(0.5)).y", "pow(-3, 0.5), by invocation"},
        {"pow(1 - 2 * x, 2)", "pow(-1, 2)"},
        {"pow(0, 1 - x)", "pow(0, 0)"},
        {"atan(0, 1 - x)", "atan(0, 0)"},
        {"clamp(3, 2 * x, 1)", "clamp(3, 2, 1)"},
        {"clamp(3, -1, -1 - int(n))", "clamp(3, -1, -2)"},
        {"smoothstep(x, 1, 0.5)", "smoothstep(1, 1, 0.5)"},
        {"7 / (1 - n)", "7 / 0"},
        {"-7 % int(1 - n)", "-7 % 0"},
        {"(-2147483647 - int(n)) / -int(max(n, 1))", "-2147483648 / -1"},
        {"1u << 31 + n", "1 << 32"},
        {"uint(uint16_t(1) << uint16_t(15 + n))", "1 << 16"},
        {"bitfieldExtract(n, 8, int(24 + n))", "a bit field at 8 of 25 bits"},
        {"uint(-0.5 - x)", "-1.5 as an unsigned integer"},
        {"int(3e9 * x)", "3e+09 as a signed integer"},
        {"(vec3(x) + 1)[2 + n]", "component 3 of a vector of 3"},
    };
    struct bench bench = open_bench(t, "1", false, "");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("%s", cases[i][0]);
        bench.dispatch.shader = test_format(
            t, "%s void main() { uint n = FAULT; float x = n; data.words[I] = floatBitsToUint(float(%s)); }", PRELUDE,
            cases[i][0]);
        expect_silence(t, bench, 0);
        EXPECT_CONTAINS(run(t, bench, 1, VK_SUCCESS), test_format(t, "undefined result: %s", cases[i][1]));
    }
}

TEST(every_version_of_the_debug_information_gives_lines)
{
    struct bench bench = open_bench(t, "1", false, "");
    for (uint32_t version = 100; version <= 102; version++) {
        bench.dispatch.shader = test_format(
            t,
            "OpCapability Shader\n %%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n"
            "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %%main \"main\" %%cell\n"
            "OpExecutionMode %%main LocalSize 1 1 1\n %%file = OpString \"blur.comp\"\n %%void = OpTypeVoid\n"
            "%%fn = OpTypeFunction %%void\n %%uint = OpTypeInt 32 0\n %%line = OpConstant %%uint %u\n"
            "%%source = OpExtInst %%void %%debug DebugSource %%file\n %%pointer = OpTypePointer Workgroup %%uint\n"
            "%%cell = OpVariable %%pointer Workgroup\n %%main = OpFunction %%void None %%fn\n %%entry = OpLabel\n"
            "%%at = OpExtInst %%void %%debug DebugLine %%source %%line %%line %%line %%line\n"
            "%%x = OpLoad %%uint %%cell\n OpReturn\n OpFunctionEnd\n",
            version);
        const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, bench.dispatch.shader);
        const size_t size_bytes = spirv.word_count * sizeof(uint32_t);
        uint32_t *words = memcpy(test_alloc(t, size_bytes), spirv.words, size_bytes);
        memcpy(memmem(words, size_bytes, "100", 3), test_format(t, "%u", version), 3);
        bench.dispatch.shader = NULL;
        bench.dispatch.spirv = (struct test_spirv){words, spirv.word_count};
        EXPECT_CONTAINS(run(t, bench, 0, VK_SUCCESS), test_format(t, "at blur.comp:%u\n", version));
    }
}

TEST(a_report_names_the_source_line)
{
    struct bench bench = open_bench(t, "1", false, "");
    bench.dispatch.shader =
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %main \"main\" %cell\n OpExecutionMode %main LocalSize 1 1 1\n"
        "%file = OpString \"100%s\nblur.comp\"\n %void = OpTypeVoid\n %fn = OpTypeFunction %void\n"
        "%uint = OpTypeInt 32 0\n %pointer = OpTypePointer Workgroup %uint\n"
        "%cell = OpVariable %pointer Workgroup\n %main = OpFunction %void None %fn\n"
        "%entry = OpLabel\n OpLine %file 42 0\n %x = OpLoad %uint %cell\n OpReturn\n OpFunctionEnd\n";
    EXPECT_CONTAINS(run(t, bench, 0, VK_SUCCESS), "at 100%s\\x0ablur.comp:42\n");
}

TEST_EACH_TIER(check_names_the_fragment)
{
    const struct bench bench = open_bench(t, "1", false, "");
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UNORM, 3, 11);
    test_capture_begin(t);
    test_draw(
        target, &(struct test_draw) {
            .fragment =
                GLSL(layout(binding = 0) buffer Data { float words[]; }; layout(location = 0) out vec4 color;
                                           void main() { color = vec4(dFdx(words[int(gl_FragCoord.y) * 3 + int(gl_FragCoord.x)])); }),
                            .bindings = {
                                bench.dispatch.bindings[0]
                            }
        });
    test_submit(t);
    EXPECT_CONTAINS(test_capture_end(t), "by the fragment at (2, 10)");
}

TEST_EACH_TIER(debug_printf_needs_no_layer)
{
    const struct bench bench = open_bench(
        t, "0", false,
        "void main() { if (I % 20 == 7) debugPrintfEXT(\"%d: %v2f, %04x, %lu%%, %.1f %n %s %d\\n\", -int(I), "
        "vec2(0.5, I), I, 1ul << 40, 2.5hf); }");
    const char *expected = "scoria: info: -7: 0.500000, 7.000000, 0007, 1099511627776%, 2.5 %n %s <missing>\n"
                           "scoria: info: -27: 0.500000, 27.000000, 001b, 1099511627776%, 2.5 %n %s <missing>\n";
    EXPECT_CONTAINS(run(t, bench, 0, VK_SUCCESS), expected);
}
