/* What the front end refuses, what it must accept, and the shape of what it emits. */
#include "../passes/machine.h"
#include "compiler/lower/stage/compute.h"
#include "compiler/spirv/spirv.h"
#include "harness/shader.h"
#include <spirv/unified1/spirv.h>

#define HEAD                                                                                                           \
    "OpCapability Shader\n OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\"\n"                    \
    "OpExecutionMode %main LocalSize 1 1 1\n"
#define TYPES                                                                                                          \
    "%void = OpTypeVoid\n %fn = OpTypeFunction %void\n %bool = OpTypeBool\n %uint = OpTypeInt 32 0\n"                  \
    "%float = OpTypeFloat 32\n %true = OpConstantTrue %bool\n %one = OpConstant %uint 1\n"                             \
    "%half = OpConstant %float 0.5\n"
#define MAIN "%main = OpFunction %void None %fn\n %entry = OpLabel\n"
#define END "OpReturn\n OpFunctionEnd\n"

static const struct lower_binding buffer_binding = {.kind = LOWER_BINDING_BUFFER, .count = 1, .stride_bytes = 16};

struct outcome {
    struct shader *shader;
    struct spirv_error error;
};

static struct outcome translate_words(struct test *t, const uint32_t *words, size_t word_count)
{
    const struct spirv_request request = {words,  word_count * sizeof(uint32_t), SHADER_COMPUTE,
                                          "main", .bindings = &buffer_binding,   .binding_count = 1};
    struct outcome outcome = {0};
    outcome.shader = spirv_to_shader(machine_builder(t).fn->arena, &request, &outcome.error);
    return outcome;
}

static struct outcome translate(struct test *t, const char *source)
{
    const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, source);
    return translate_words(t, spirv.words, spirv.word_count);
}

static const struct ir_function *body_of(struct test *t, const char *source)
{
    const struct outcome outcome = translate(t, source);
    EXPECT_MSG(outcome.shader, "%s", outcome.error.message);
    return outcome.shader->body;
}

static void expect_refusal(struct outcome outcome, const char *part)
{
    EXPECT(!outcome.shader);
    EXPECT_CONTAINS(outcome.error.message, part);
}

static uint32_t *copy_of(struct test *t, struct test_spirv spirv)
{
    return memcpy(test_alloc(t, spirv.word_count * sizeof(uint32_t)), spirv.words, spirv.word_count * sizeof(uint32_t));
}

static uint32_t offset_of(struct test_spirv spirv, SpvOp op)
{
    uint32_t offset = 5;
    while ((spirv.words[offset] & SpvOpCodeMask) != op)
        offset += spirv.words[offset] >> SpvWordCountShift;
    return offset;
}

TEST(a_refusal_names_the_instruction_and_its_offset)
{
    const struct test_spirv spirv =
        test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, HEAD TYPES MAIN "%x = OpIAdd %uint %one %half\n" END);
    expect_refusal(translate_words(t, spirv.words, spirv.word_count),
                   test_format(t, "OpIAdd at word %u: ", offset_of(spirv, SpvOpIAdd)));
}

TEST(malformed_modules_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"OpCapability FragmentDensityEXT\n" HEAD TYPES MAIN END, "(FragmentDensityEXT) is not supported"},
        {"OpCapability Kernel\n" HEAD TYPES MAIN END, "Kernel"},
        {HEAD TYPES MAIN "%x = OpIAdd %uint %one %y\n %y = OpIAdd %uint %one %one\n" END, "defined before this use"},
        {HEAD TYPES MAIN "%x = OpFAdd %uint %half %half\n" END, "wrong type"},
        {HEAD TYPES MAIN "%x = OpCompositeExtract %uint %one 0\n" END, "outside a composite"},
        {HEAD TYPES MAIN "%x = OpFunctionCall %void %main\n" END, "recursion"},
        {HEAD TYPES MAIN "OpBranch %a\n %a = OpLabel\n OpBranch %a\n OpFunctionEnd\n", "not structured"},
        {HEAD TYPES MAIN "OpBranch %one\n OpFunctionEnd\n", "is not a label"},
        {HEAD TYPES MAIN "OpFunctionEnd\n", "no terminator"},
        {HEAD TYPES MAIN "OpReturn\n", "ends inside a function"},
        {HEAD TYPES MAIN "OpKill\n OpFunctionEnd\n", "not allowed in this stage"},
        {"OpCapability Shader\n OpMemoryModel Logical GLSL450\n" TYPES MAIN END, "no entry point \"main\""},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        test_context("case %zu", i);
        expect_refusal(translate(t, cases[i][0]), cases[i][1]);
    }
}

TEST(every_truncation_is_refused)
{
    const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, HEAD TYPES MAIN END);
    for (size_t count = 0; count < spirv.word_count; count++) {
        const uint32_t *words = copy_of(t, (struct test_spirv){spirv.words, count});
        expect_refusal(translate_words(t, words, count), "SPIR-V");
    }
}

TEST(either_byte_order_is_read)
{
    const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, HEAD TYPES MAIN END);
    uint32_t *words = copy_of(t, spirv);
    for (size_t i = 0; i < spirv.word_count; i++)
        words[i] = __builtin_bswap32(words[i]);
    EXPECT(translate_words(t, words, spirv.word_count).shader);
}

TEST(a_source_language_from_the_future_is_accepted)
{
    const struct test_spirv spirv =
        test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, HEAD "OpSource GLSL 450\n" TYPES MAIN END);
    uint32_t *words = copy_of(t, spirv);
    words[offset_of(spirv, SpvOpSource) + 1] = 9999;
    EXPECT(translate_words(t, words, spirv.word_count).shader);
}

TEST(unknown_non_semantic_instructions_are_passed_over)
{
    body_of(t, "OpCapability Shader\n %set = OpExtInstImport \"NonSemantic.Unheard.Of\"\n"
               "OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\"\n"
               "OpExecutionMode %main LocalSize 1 1 1\n" TYPES "%a = OpExtInst %void %set 77 %one\n" MAIN
               "%b = OpExtInst %void %set 78 %a %main\n" END "%c = OpExtInst %void %set 79 %b\n");
}

/* `count` lines of `format`, each with its number, and then the number after it, twice. */
static char *repeated(struct test *t, uint32_t count, const char *format)
{
    const size_t line_bytes = strlen(format) + 64;
    char *text = test_alloc(t, count * line_bytes + 1), *end = text;
    for (uint32_t i = 0; i < count; i++)
        end += snprintf(end, line_bytes, format, i, i + 1, i + 1);
    return text;
}

static struct outcome translate_nested(struct test *t, uint32_t depth)
{
    const char *opening = repeated(
        t, depth, "%%h%1$u = OpLabel\n OpSelectionMerge %%m%1$u None\n OpBranchConditional %%true %%h%2$u %%m%1$u\n");
    const char *closing = repeated(t, depth, "%%m%2$u = OpLabel\n OpBranch %%m%1$u\n");
    return translate(t,
                     test_format(t, "%s OpBranch %%h0\n %s %%h%u = OpLabel\n OpBranch %%m%u\n %s %%m0 = OpLabel\n %s",
                                 HEAD TYPES MAIN, opening, depth, depth - 1, closing, END));
}

TEST(nesting_has_a_limit)
{
    EXPECT(translate_nested(t, SPIRV_MAX_NESTING - 1).shader);
    expect_refusal(translate_nested(t, SPIRV_MAX_NESTING), "limit on nesting");
}

static uint32_t instruction_count(const struct ir_function *fn)
{
    uint32_t count = 0;
    IR_FOR_EACH(instr, fn) {
        count++;
    }
    return count;
}

static struct outcome translate_doubling(struct test *t, uint32_t depth, const char *leaf)
{
    const char *functions =
        repeated(t, depth,
                 "%%f%1$u = OpFunction %%void None %%fn\n %%l%1$u = OpLabel\n"
                 "%%a%1$u = OpFunctionCall %%void %%f%2$u\n %%b%1$u = OpFunctionCall %%void %%f%2$u\n" END);
    return translate(t, test_format(t,
                                    "%s %%x = OpFunctionCall %%void %%f0\n %s %s %%f%u = OpFunction %%void None %%fn\n "
                                    "%%leaf = OpLabel\n %s %s",
                                    HEAD TYPES
                                    "%workgroup = OpConstant %uint 2\n %zero = OpConstant %uint 0\n %pointer = "
                                    "OpTypePointer Workgroup %uint\n %cell = OpVariable %pointer Workgroup\n" MAIN,
                                    END, functions, depth, leaf, END));
}

TEST(calls_that_double_at_each_level_give_code_that_grows_linearly)
{
    for (uint32_t depth = 40; depth <= 160; depth *= 2) {
        const struct outcome outcome = translate_doubling(
            t, depth, "%old = OpLoad %uint %cell\n %new = OpIAdd %uint %old %one\n OpStore %cell %new\n");
        EXPECT_MSG(outcome.shader, "%s", outcome.error.message);
        uint32_t count = instruction_count(outcome.shader->body);
        for (uint32_t i = 0; i < outcome.shader->function_count; i++)
            count += instruction_count(outcome.shader->functions[i]);
        EXPECT_MSG(count < 500 * depth, "%u instructions at a depth of %u", count, depth);
    }
}

TEST(a_function_with_a_barrier_is_inlined_up_to_the_limit)
{
    static const char barrier[] = "OpControlBarrier %workgroup %workgroup %zero\n";
    const struct shader *shader = translate_doubling(t, 14, barrier).shader;
    EXPECT(shader && !shader->function_count && machine_count(shader->body, IR_OP_barrier) == 1 << 14);
    expect_refusal(translate_doubling(t, 40, barrier), "limit on inlined size");
}

TEST(the_other_limits_are_named)
{
    const char *types = repeated(t, SPIRV_MAX_TYPE_DEPTH + 1, "%%t%2$u = OpTypeStruct %%t%1$u\n");
    expect_refusal(translate(t, test_format(t, "%s %%t0 = OpTypeInt 32 1\n %s %s", HEAD TYPES, types, MAIN END)),
                   "limit on depth");
    expect_refusal(translate(t, GLSL(void main() {
                                 uint big[300000];
                                 big[gl_LocalInvocationIndex] = 1;
                             })),
                   "limit on private memory");
    expect_refusal(translate(t, GLSL(shared uint big[16385]; void main() { big[0] = 1; })), "limit on workgroup memory");
    expect_refusal(translate(t, GLSL(layout(local_size_x = 1024, local_size_y = 2) in; void main(){})),
                             "limit of 1024 invocations");

    const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT, HEAD TYPES MAIN END);
    uint32_t *words = copy_of(t, spirv);
    words[3] = SPIRV_MAX_ID_BOUND + 1;
    expect_refusal(translate_words(t, words, spirv.word_count), "limit on the id bound");
}

/* Small numbers are ids, counts and kinds; a word from elsewhere is an operand or a whole opcode that looks right. */
static void damage(struct test *t, uint32_t *words, uint32_t word_count)
{
    uint32_t *word = &words[5 + test_random_below(t, word_count - 5)];
    const uint32_t other = words[test_random_below(t, word_count)];
    if (*word >> SpvWordCountShift && other >> SpvWordCountShift)
        *word = (*word & ~SpvOpCodeMask) | (other & SpvOpCodeMask);
    else
        *word = test_random_below(t, 2) ? other : *word + test_random_below(t, 9) - 4;
}

TEST(a_damaged_module_gives_valid_ir_or_a_message)
{
    const struct test_spirv spirv = test_compile(t, VK_SHADER_STAGE_COMPUTE_BIT,
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "#extension GL_KHR_shader_subgroup_arithmetic : require\n" GLSL(
        struct Item { mat2x3 m; double d; uint16_t s[3]; };
        layout(binding = 0) buffer Data { uint n; Item items[]; };
        layout(binding = 1, r32ui) uniform uimage2DArray counts;
        layout(binding = 2) uniform sampler2D textures[2];
        shared vec2 tile[4];
        float sum(inout float list[20], uint i) {
            for (uint k = 0; k < n && list[k] < 1; k++) {
                switch (k) {
                case 1: list[i] += 2;
                default: continue;
                case 3: return modf(list[k], list[0]);
                }
            }
            return list[i];
        }
        void main() {
            uint i = gl_GlobalInvocationID.x;
            float list[20];
            Item item = items[i];
            tile[i] = textureLodOffset(textures[i], item.m[i].zx, sum(list, i), ivec2(1)).xy;
            barrier();
            item.s[i] = uint16_t(subgroupInclusiveMin(bitfieldExtract(i, 2, int(item.d)) >> 1));
            item.d = imageAtomicAdd(counts, ivec3(item.m * tile[1]), packHalf2x16(normalize(tile[n])));
            items[atomicAdd(n, 1)] = item;
        }));
    uint32_t *words = copy_of(t, spirv), accepted = 0;
    struct util_arena *arena = machine_builder(t).fn->arena;
    for (uint32_t round = 0; round < 4000; round++) {
        memcpy(words, spirv.words, spirv.word_count * sizeof(uint32_t));
        for (uint32_t i = 0; i <= round % 2; i++)
            damage(t, words, (uint32_t)spirv.word_count);
        const struct spirv_request request = {words,
                                              spirv.word_count * sizeof(uint32_t),
                                              SHADER_COMPUTE,
                                              "main",
                                              .bindings = &buffer_binding,
                                              .binding_count = 1,
                                              .checks = round % 8 ? 0 : SPIRV_CHECK_ALL};
        struct spirv_error error = {0};
        const struct shader *shader = spirv_to_shader(arena, &request, &error);
        EXPECT_MSG(shader ? ir_validate(shader->body, error.message, sizeof(error.message)) : error.message[0] != 0,
                   "round %u: %s", round, error.message);
        accepted += shader != NULL;
        util_arena_reset(arena);
    }
    EXPECT(accepted > 100);
}

#define DATA "layout(binding = 0) buffer Data { float x[]; };\n"

TEST(a_product_fuses_unless_it_is_precise)
{
    EXPECT_EQ(machine_count(body_of(t, DATA GLSL(void main() { x[0] = x[1] * x[2] - x[3]; })), IR_OP_ffma), 1);
    EXPECT_EQ(machine_count(body_of(t, DATA GLSL(void main() {
                                        precise float y = x[1] * x[2] - x[3];
                                        x[0] = y;
                                    })),
                            IR_OP_ffma),
              0);
}

TEST(small_and_constant_arrays_need_no_scratch)
{
    const struct ir_function *body = body_of(t, DATA GLSL(void main() {
        const float table[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20};
        float few[4] = {x[1], x[2], x[3], x[4]};
        x[0] = table[gl_WorkGroupID.x] + few[gl_WorkGroupID.y];
    }));
    EXPECT_EQ(machine_count(body, IR_OP_scratch), 0);
    EXPECT_EQ(machine_count(body, IR_OP_data), 1);
}

#define FRAG_COORD(body)                                                                                               \
    "OpCapability Shader\n OpMemoryModel Logical GLSL450\n OpEntryPoint GLCompute %main \"main\" %coord\n"             \
    "OpExecutionMode %main LocalSize 1 1 1\n OpDecorate %coord BuiltIn FragCoord\n" TYPES                              \
    "%vector = OpTypeVector %float 4\n %input = OpTypePointer Input %vector\n %coord = OpVariable %input Input\n" MAIN \
        body END

TEST(a_built_in_of_another_stage_may_be_listed_but_not_used)
{
    body_of(t, FRAG_COORD(""));
    expect_refusal(translate(t, FRAG_COORD("%x = OpLoad %vector %coord\n")),
                   "(FragCoord) is not supported in this stage");
}

TEST(the_code_for_an_aggregate_does_not_grow_with_its_length)
{
    uint32_t counts[2];
    for (uint32_t i = 0; i < 2; i++) {
        counts[i] = instruction_count(body_of(t, test_format(t, "#extension GL_EXT_null_initializer : require\n#define N %u\n%s", i ? 5000 : 500, GLSL(
            struct List { vec2 at[N]; };
            layout(binding = 0) buffer Data { uint n; List lists[]; };
            shared List common_list = {};
            List own = {};
            List either(List x, List y) { return n > 1 ? x : y; }
            void main() {
                List local = {};
                local.at[n] = vec2(1);
                own = either(local, lists[n]);
                lists[1] = common_list;
                common_list = own;
                lists[2] = lists[3];
            }))));
    }
    EXPECT_EQ(counts[0], counts[1]);
}

static uint32_t scratch_bytes_of(struct test *t, const char *main)
{
    const struct outcome outcome = translate(t, test_format(t, "%s void main() { %s }", GLSL(
        layout(local_size_x = 1024) in;
        layout(binding = 0) buffer Data { uint n; };
        void use(bool waits) {
            uint table[262144];
            table[n] = 1;
            if (waits)
                barrier();
            n = table[n + 1];
        }), main));
    struct ir_builder b = machine_builder(t);
    lower_compute_recipe.build(&b, &(struct lower_job){.shader = outcome.shader});
    return ir_compile(b.fn, IR_EFFORT_QUICK)->scratch_bytes;
}

TEST(arrays_whose_lives_do_not_overlap_share_their_memory)
{
    EXPECT_EQ(scratch_bytes_of(t, "use(false); use(false); barrier(); use(false); use(false);") >> 20, ABI_LANES);
    EXPECT_EQ(scratch_bytes_of(t, "use(true); use(true); use(true); use(true);") >> 20, 1024);
}
