/* Device-generated commands. */
#include "scene.h"
#include <stdlib.h>

#define CALL(name, ...) TEST_PROC(t, name)(test_gpu(t)->device, __VA_ARGS__)
#define TOKEN(kind, offset, ...)                                                                                       \
    {VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT,                                                             \
     NULL,                                                                                                             \
     VK_INDIRECT_COMMANDS_TOKEN_TYPE_##kind##_EXT,                                                                     \
     {__VA_ARGS__},                                                                                                    \
     offset}
#define PUSH_RANGE(offset, size)                                                                                       \
    .pPushConstant = &(VkIndirectCommandsPushConstantTokenEXT)                                                         \
    {                                                                                                                  \
        {                                                                                                              \
            VK_SHADER_STAGE_ALL, offset, size                                                                          \
        }                                                                                                              \
    }

static VkIndirectCommandsLayoutEXT layout_new(struct test *t, VkShaderStageFlags stages,
                                              VkPipelineLayout pipeline_layout, uint32_t stride_bytes, uint32_t count,
                                              const VkIndirectCommandsLayoutTokenEXT *tokens)
{
    const VkIndirectCommandsLayoutCreateInfoEXT info = {VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
                                                        NULL,
                                                        0,
                                                        stages,
                                                        stride_bytes,
                                                        pipeline_layout,
                                                        count,
                                                        tokens};
    VkIndirectCommandsLayoutEXT layout;
    EXPECT_VK(CALL(vkCreateIndirectCommandsLayoutEXT, &info, NULL, &layout));
    test_own(t, test_proc(t, "vkDestroyIndirectCommandsLayoutEXT"), layout);
    return layout;
}

static VkIndirectExecutionSetEXT set_new(struct test *t, VkIndirectExecutionSetInfoTypeEXT type,
                                         VkIndirectExecutionSetInfoEXT info)
{
    VkIndirectExecutionSetEXT set;
    EXPECT_VK(CALL(vkCreateIndirectExecutionSetEXT,
                   &(VkIndirectExecutionSetCreateInfoEXT){VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_CREATE_INFO_EXT,
                                                          NULL, type, info},
                   NULL, &set));
    test_own(t, test_proc(t, "vkDestroyIndirectExecutionSetEXT"), set);
    return set;
}

/* Fills in the rest of `info`. */
static void execute(struct test *t, VkGeneratedCommandsInfoEXT info, const void *sequences, size_t size_bytes)
{
    info.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT;
    info.indirectAddress = test_buffer_new(t, size_bytes, sequences)->address;
    info.indirectAddressSize = info.indirectAddressSize ? info.indirectAddressSize : size_bytes;
    TEST_PROC(t, vkCmdExecuteGeneratedCommandsEXT)(test_commands(t), false, &info);
}

struct dispatch_sequence {
    uint32_t pipeline, value;
    VkDispatchIndirectCommand groups;
    uint32_t gap;
};
enum { DISPATCH_SEQUENCES = 4, SET_SLOTS = 4 };

static const char add_up[] =
    GLSL(
    layout(binding = 0) buffer Out { uint sums[]; };
    layout(push_constant) uniform P { uint value, index; };
    void main() { atomicAdd(sums[index], FACTOR * value); });

/* Slots 0 and 2 of the set multiply by 1 and by 100. Sequence i adds to word i, once for each workgroup. */
static const uint32_t *run_dispatches(struct test *t, const struct dispatch_sequence sequences[DISPATCH_SEQUENCES],
                                      uint32_t count, size_t claimed_bytes)
{
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    struct test_buffer *sums = test_buffer_new(t, sizeof(uint32_t[DISPATCH_SEQUENCES]), NULL);
    const struct test_layout layout = test_layout_new(t, (struct test_binding[TEST_MAX_BINDINGS]){{.buffer = sums}});
    const VkPipelineCreateFlags2CreateInfo flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                    VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT};
    VkPipeline pipelines[2];
    for (uint32_t i = 0; i < 2; i++) {
        const char *source = test_format(t, "#define FACTOR %u\n%s", i ? 100 : 1, add_up);
        const VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &flags, 0,
                                                  test_stage_new(t, stage, test_compile(t, stage, source), NULL),
                                                  layout.handle};
        EXPECT_VK(vkCreateComputePipelines(test_gpu(t)->device, VK_NULL_HANDLE, 1, &info, NULL, &pipelines[i]));
        TEST_OWN(t, Pipeline, pipelines[i]);
    }
    const VkIndirectExecutionSetInfoTypeEXT type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT;
    const VkIndirectExecutionSetPipelineInfoEXT slots = {VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_PIPELINE_INFO_EXT,
                                                         NULL, pipelines[0], SET_SLOTS};
    const VkIndirectCommandsLayoutTokenEXT tokens[] = {
        TOKEN(EXECUTION_SET, 0, .pExecutionSet = &(VkIndirectCommandsExecutionSetTokenEXT){type, stage}),
        TOKEN(PUSH_CONSTANT, 4, PUSH_RANGE(0, 4)),
        TOKEN(SEQUENCE_INDEX, 8, PUSH_RANGE(4, 4)),
        TOKEN(DISPATCH, 8, NULL),
    };
    const VkGeneratedCommandsInfoEXT info = {
        .shaderStages = stage,
        .indirectExecutionSet = set_new(t, type, (VkIndirectExecutionSetInfoEXT){&slots}),
        .indirectCommandsLayout = layout_new(t, stage, layout.handle, sizeof(*sequences), ARRAY_COUNT(tokens), tokens),
        .indirectAddressSize = claimed_bytes,
        .maxSequenceCount = DISPATCH_SEQUENCES,
        .sequenceCountAddress = test_buffer_new(t, sizeof(count), &count)->address,
    };
    CALL(vkUpdateIndirectExecutionSetPipelineEXT, info.indirectExecutionSet, 1,
         &(VkWriteIndirectExecutionSetPipelineEXT){VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_PIPELINE_EXT, NULL, 2,
                                                   pipelines[1]});
    test_bind(t, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[0], &layout, NULL, 0);
    execute(t, info, sequences, DISPATCH_SEQUENCES * sizeof(*sequences));
    test_submit(t);
    return sums->data;
}

static const struct dispatch_sequence dispatches[DISPATCH_SEQUENCES] = {
    {2, 1, {1, 2, 3}}, {0, 7, {2, 1, 1}}, {0, 5, {3, 0, 1}}, {2, 3, {1, 1, 1}}};

TEST_EACH_TIER(sequences_choose_their_pipeline_constants_and_workgroups)
{
    EXPECT_BYTES(run_dispatches(t, dispatches, 1000, 0), ((uint32_t[]){600, 14, 0, 300}), 16);
    EXPECT_BYTES(run_dispatches(t, dispatches, 2, 0), ((uint32_t[]){600, 14, 0, 0}), 16);
}

TEST(what_lies_past_the_buffer_or_the_execution_set_is_left_out_and_reported)
{
    setenv("SCORIA_CHECK", "1", true);
    setenv("SCORIA_LOG", "off", true);
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    const size_t needed_bytes = sizeof(dispatches) - sizeof(uint32_t);
    EXPECT_BYTES(run_dispatches(t, dispatches, 4, needed_bytes), ((uint32_t[]){600, 14, 0, 300}), 16);
    EXPECT(!strstr(test_gpu(t)->messages, "generated"));
    EXPECT_BYTES(run_dispatches(t, dispatches, 4, needed_bytes - 1), ((uint32_t[]){600, 14, 0, 0}), 16);
    EXPECT_CONTAINS(test_gpu(t)->messages, "generated sequence 3 of 4 lies past the 91 bytes");

    const struct dispatch_sequence strays[] = {
        {2, 1, {1, 1, 1}}, {SET_SLOTS, 1, {1, 1, 1}}, {1, 1, {1, 1, 1}}, {0, 1, {1, 1, 1}}};
    EXPECT_BYTES(run_dispatches(t, strays, 4, 0), ((uint32_t[]){100, 0, 0, 1}), 16);
    EXPECT_BYTES(run_dispatches(t, dispatches, 4, 1 << 20), ((uint32_t[]){0, 0, 0, 0}), 16);
    EXPECT_CONTAINS(test_gpu(t)->messages, "which lie in no buffer");
    EXPECT_CONTAINS(test_gpu(t)->messages, "generated sequence 1 binds index 4 of an execution set");
}

/* With four bytes in front, so that the addresses are not aligned. */
struct __attribute__((packed, aligned(4))) draw_sequence {
    uint32_t shaders[2], gap;
    VkBindVertexBufferIndirectCommandEXT vertices;
    VkBindIndexBufferIndirectCommandEXT indices;
    union __attribute__((packed)) {
        uint32_t one[5];
        VkDrawIndirectCountIndirectCommandEXT many;
    } draw;
};

static uint64_t draw_generated(struct scene *scene, const struct scene_settings *settings,
                               const VkShaderEXT shaders[SCENE_STAGES], VkIndirectCommandsTokenTypeEXT action,
                               bool is_dxgi, const struct draw_sequence sequences[2])
{
    struct test *t = scene->test;
    const VkShaderStageFlags stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
    const VkIndirectExecutionSetInfoTypeEXT type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT;
    const VkIndirectExecutionSetShaderLayoutInfoEXT sets = {
        VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_LAYOUT_INFO_EXT, NULL, 1, &scene->layout.set_layout};
    const VkIndirectExecutionSetShaderInfoEXT slots = {VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_INFO_EXT,
                                                       NULL,
                                                       2,
                                                       (VkShaderEXT[]){shaders[0], shaders[SCENE_STAGES - 1]},
                                                       (VkIndirectExecutionSetShaderLayoutInfoEXT[]){sets, sets},
                                                       SET_SLOTS,
                                                       1,
                                                       &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, TEST_PUSH_BYTES}};
    VkIndirectCommandsLayoutTokenEXT tokens[] = {
        TOKEN(EXECUTION_SET, 0, .pExecutionSet = &(VkIndirectCommandsExecutionSetTokenEXT){type, stages}),
        TOKEN(VERTEX_BUFFER, offsetof(struct draw_sequence, vertices),
              .pVertexBuffer = &(VkIndirectCommandsVertexBufferTokenEXT){settings->binding.binding}),
        TOKEN(INDEX_BUFFER, offsetof(struct draw_sequence, indices),
              .pIndexBuffer =
                  &(VkIndirectCommandsIndexBufferTokenEXT){
                      is_dxgi ? VK_INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT
                              : VK_INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT}),
        TOKEN(DRAW, offsetof(struct draw_sequence, draw), NULL),
    };
    const bool indexed = action == VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT ||
                         action == VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_COUNT_EXT;
    tokens[3].type = action;
    tokens[2] = tokens[indexed ? 2 : 3];
    const VkGeneratedCommandsInfoEXT info = {
        .shaderStages = stages,
        .indirectExecutionSet = set_new(t, type, (VkIndirectExecutionSetInfoEXT){.pShaderInfo = &slots}),
        .indirectCommandsLayout = layout_new(t, stages, VK_NULL_HANDLE, sizeof(*sequences), 3 + indexed, tokens),
        .maxSequenceCount = 2,
        .maxDrawCount = 2,
    };
    CALL(vkUpdateIndirectExecutionSetShaderEXT, info.indirectExecutionSet, 1,
         &(VkWriteIndirectExecutionSetShaderEXT){VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_SHADER_EXT, NULL, 3,
                                                 shaders[0]});
    scene_begin(scene, settings);
    scene_bind_shaders(scene, settings, shaders);
    execute(t, info, sequences, 2 * sizeof(*sequences));
    return scene_end(scene);
}

/* Two sequences with buffers of their own draw twelve vertices each: at once, or as the first two of three draws. */
TEST(sequences_bind_buffers_and_draw_as_the_commands_do)
{
    static const uint16_t shorts[] = {9, 4, 7, 1, 0, 11, 2, 8, 5, 3, 10, 6};
    static const uint32_t words[] = {6, 7, 8, 0, 2, 4, 1, 3, 5, 11, 9, 10};
    struct scene *scene = scene_new(t);
    const struct scene_settings settings = scene_defaults();
    const struct test_buffer *indices[] = {test_buffer_new(t, sizeof(shorts), shorts),
                                           test_buffer_new(t, sizeof(words), words)};
    VkShaderEXT shaders[SCENE_STAGES];
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        VkShaderCreateInfoEXT info = scene_shader_info(scene, i);
        info.flags = VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT;
        shaders[i] = scene_create_shader(scene, &info);
    }

    for (uint32_t kind = 0; kind < 4; kind++) {
        const bool indexed = kind % 2 == 0, many = kind >= 2;
        const uint32_t thirds[3][5] = {{6, 1, 0}, {6, 1, 6}, {3, 1, 1}};
        const VkDeviceAddress draws = test_buffer_new(t, sizeof(thirds), thirds)->address;
        struct draw_sequence sequences[2];
        test_context("token %u", VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT + kind);
        scene_begin(scene, &settings);
        scene_bind_shaders(scene, &settings, shaders);
        for (uint32_t i = 0; i < 2; i++) {
            const VkDeviceSize offset = i ? 640 : 64, stride = i ? 48 : 32;
            const VkIndexType index_type = i ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_UINT16, dxgi_type = i ? 42 : 57;
            sequences[i] = (struct draw_sequence){
                {3 * i, 1},
                0,
                {scene->vertices->address + offset, 1024, (uint32_t)stride},
                {indices[i]->address, (uint32_t)indices[i]->size_bytes, many ? dxgi_type : index_type},
                {{12, 1}}};
            if (many)
                sequences[i].draw.many = (VkDrawIndirectCountIndirectCommandEXT){draws, sizeof(thirds[0]), 3};
            vkCmdBindVertexBuffers2(test_commands(t), settings.binding.binding, 1, &scene->vertices->handle, &offset,
                                    NULL, &stride);
            vkCmdBindIndexBuffer(test_commands(t), indices[i]->handle, 0, index_type);
            if (indexed)
                vkCmdDrawIndexed(test_commands(t), 12, 1, 0, 0, 0);
            else
                vkCmdDraw(test_commands(t), 12, 1, 0, 0);
        }
        const uint64_t picture = scene_end(scene);
        EXPECT_EQ(draw_generated(scene, &settings, shaders, VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_INDEXED_EXT + kind,
                                 many, sequences),
                  picture);
    }
}

static void generate_meshes(struct test *t, VkCommandBuffer commands, void *context)
{
    static const VkDrawMeshTasksIndirectCommandEXT sequences[] = {{2, 1, 1}, {0, 1, 1}, {1, 3, 2}};
    const VkShaderStageFlags stages = VK_SHADER_STAGE_MESH_BIT_EXT | VK_SHADER_STAGE_FRAGMENT_BIT;
    const VkIndirectCommandsLayoutTokenEXT token = TOKEN(DRAW_MESH_TASKS, 0, NULL);
    execute(t,
            (VkGeneratedCommandsInfoEXT){.shaderStages = stages,
                                         .indirectCommandsLayout =
                                             layout_new(t, stages, VK_NULL_HANDLE, sizeof(*sequences), 1, &token),
                                         .maxSequenceCount = ARRAY_COUNT(sequences)},
            sequences, sizeof(sequences));
}

TEST(generated_commands_draw_meshes)
{
    /* The harness does not tell which pipeline it has bound, which the validation layer would ask for. */
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    struct test_target *target = test_target_new(t, VK_FORMAT_R32_SFLOAT, 1, 1);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            .red = 1, .blend = TEST_BLEND_ADD, .record = generate_meshes,
.mesh = "#extension GL_EXT_mesh_shader : require\n" GLSL(
            layout(local_size_x = 1) in;
            layout(points, max_vertices = 1, max_primitives = 1) out;
            void main() {
                SetMeshOutputsEXT(1, 1);
                gl_MeshVerticesEXT[0].gl_Position = vec4(0, 0, 0, 1);
                gl_MeshVerticesEXT[0].gl_PointSize = 1;
                gl_PrimitivePointIndicesEXT[0] = 0;
            })
        });
    EXPECT_NEAR(*(const float *)test_read(target), 8, 0);
}
