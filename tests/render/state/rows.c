/* Walks the state table. Each row has a case with two settings that differ in that row alone and give two pictures.
 * However the driver is told of the second settings, and whatever it drew with before, it must draw their picture. */
#include "state/rows.h"
#include "scene.h"

enum setup { PLAIN, STRIPS, LINES, PATCHES, VIEWPORTS, OVERESTIMATES, SAMPLES, MOVED_SAMPLES, LOGIC, ADVANCED };

/* `s` is the second settings. A row that has no case does not compile. */
#define CASE(name, setup, ...)                                                                                         \
    enum { setup_##name = (setup) };                                                                                   \
    static void change_##name(struct scene_settings *s)                                                                \
    {                                                                                                                  \
        __VA_ARGS__;                                                                                                   \
    }

/* clang-format off */
CASE(VERTEX_INPUT, PLAIN, s->attributes[1] = (VkVertexInputAttributeDescription){1, 1, VK_FORMAT_R8G8B8A8_UNORM, 12})
CASE(VERTEX_STRIDES, PLAIN, s->binding.stride = 48)
CASE(TOPOLOGY, PLAIN, s->assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN)
CASE(PRIMITIVE_RESTART, STRIPS, s->assembly.primitiveRestartEnable = true)
CASE(PATCH_CONTROL_POINTS, PATCHES, s->patch_control_points = 4)
CASE(DOMAIN_ORIGIN, PATCHES, s->origin = VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT)
CASE(VIEWPORT_COUNT, PLAIN, s->has_geometry = true, s->viewport_count = 2)
CASE(VIEWPORTS, VIEWPORTS, s->viewports[0].x = 3, s->viewports[1].maxDepth = 0.5F)
CASE(SCISSORS, VIEWPORTS, s->scissors[0].extent.width = 30, s->scissors[1].offset.y = 11)
CASE(NEGATIVE_ONE_TO_ONE, PLAIN, s->negative_one_to_one = true)
CASE(DISCARD, PLAIN, s->raster.rasterizerDiscardEnable = true)
CASE(STREAM, VIEWPORTS, s->stream = 1)
CASE(PROVOKING_VERTEX, PLAIN, s->provoking = VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT)
CASE(POLYGON_MODE, PLAIN, s->raster.polygonMode = VK_POLYGON_MODE_POINT)
CASE(CULL_MODE, PLAIN, s->raster.cullMode = VK_CULL_MODE_FRONT_BIT)
CASE(FRONT_FACE, PATCHES, s->raster.frontFace = VK_FRONT_FACE_CLOCKWISE)
CASE(DEPTH_CLAMP, PLAIN, s->raster.depthClampEnable = true)
CASE(DEPTH_CLIP, PLAIN, s->chooses_depth_clip = true, s->depth_clip = false)
CASE(DEPTH_BIAS_ENABLE, PLAIN, s->raster.depthBiasEnable = false)
CASE(DEPTH_BIAS, PLAIN, s->raster.depthBiasConstantFactor = 50, s->raster.depthBiasClamp = 0.03F, s->raster.depthBiasSlopeFactor = 2)
CASE(LINE_WIDTH, LINES, s->raster.lineWidth = 5)
CASE(LINE_MODE, LINES, s->line.lineRasterizationMode = VK_LINE_RASTERIZATION_MODE_BRESENHAM)
CASE(LINE_STIPPLE_ENABLE, LINES, s->line.stippledLineEnable = false)
CASE(LINE_STIPPLE, LINES, s->line.lineStippleFactor = 3, s->line.lineStipplePattern = 0x5a5a)
CASE(CONSERVATIVE, PLAIN, s->conservative.conservativeRasterizationMode = VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT)
CASE(OVERESTIMATION, OVERESTIMATES, s->conservative.extraPrimitiveOverestimationSize = 1.5F)
CASE(SHADING_RATE, PLAIN, s->shading_rate = (VkExtent2D){2, 1})
CASE(SAMPLES, PLAIN, s->multisample.rasterizationSamples = VK_SAMPLE_COUNT_4_BIT)
CASE(SAMPLE_MASK, SAMPLES, s->sample_mask = 5)
CASE(SAMPLE_SHADING, SAMPLES, s->multisample.sampleShadingEnable = true, s->multisample.minSampleShading = 1)
CASE(SAMPLE_LOCATIONS_ENABLE, SAMPLES, s->moves_samples = true)
CASE(SAMPLE_LOCATIONS, MOVED_SAMPLES, s->sample_locations[1].x = 0.9375F, s->sample_locations[3].y = 0.75F)
CASE(ALPHA_TO_COVERAGE, SAMPLES, s->multisample.alphaToCoverageEnable = true)
CASE(ALPHA_TO_ONE, SAMPLES, s->multisample.alphaToOneEnable = true)
CASE(DEPTH_TEST, PLAIN, s->depth.depthTestEnable = false)
CASE(DEPTH_WRITE, PLAIN, s->depth.depthWriteEnable = false)
CASE(DEPTH_COMPARE, PLAIN, s->depth.depthCompareOp = VK_COMPARE_OP_ALWAYS)
CASE(DEPTH_BOUNDS_TEST, PLAIN, s->depth.depthBoundsTestEnable = false)
CASE(DEPTH_BOUNDS, PLAIN, s->depth.minDepthBounds = 0.25F, s->depth.maxDepthBounds = 0.95F)
CASE(STENCIL_TEST, PLAIN, s->depth.stencilTestEnable = false)
CASE(STENCIL_OPS, PLAIN, s->depth.front.passOp = VK_STENCIL_OP_REPLACE, s->depth.front.failOp = VK_STENCIL_OP_ZERO,
     s->depth.back.depthFailOp = VK_STENCIL_OP_INVERT, s->depth.back.compareOp = VK_COMPARE_OP_NOT_EQUAL)
CASE(STENCIL_COMPARE_MASK, PLAIN, s->depth.front.compareMask = 3, s->depth.back.compareMask = 4)
CASE(STENCIL_WRITE_MASK, PLAIN, s->depth.front.writeMask = 3, s->depth.back.writeMask = 6)
CASE(STENCIL_REFERENCE, PLAIN, s->depth.front.reference = 4, s->depth.back.reference = 2)
CASE(LOGIC_OP_ENABLE, PLAIN, s->blend.logicOpEnable = true)
CASE(LOGIC_OP, LOGIC, s->blend.logicOp = VK_LOGIC_OP_NAND)
CASE(BLEND_ENABLE, PLAIN, s->colors[1].blendEnable = false)
CASE(BLEND_EQUATION, PLAIN, s->colors[0].colorBlendOp = VK_BLEND_OP_SUBTRACT, s->colors[1].alphaBlendOp = VK_BLEND_OP_MAX,
     s->colors[1].srcColorBlendFactor = VK_BLEND_FACTOR_DST_COLOR)
CASE(BLEND_ADVANCED, ADVANCED, s->advanced.srcPremultiplied = false, s->advanced.blendOverlap = VK_BLEND_OVERLAP_DISJOINT_EXT)
CASE(BLEND_CONSTANTS, PLAIN, s->blend.blendConstants[0] = 0.125F, s->blend.blendConstants[2] = 1)
CASE(COLOR_WRITE_MASK, PLAIN, s->colors[0].colorWriteMask = 5, s->colors[1].colorWriteMask = 10)
CASE(COLOR_WRITE_ENABLE, PLAIN, s->writes_color[0] = false)
CASE(UNUSED_ATTACHMENTS, PLAIN, s->has_no_format[SCENE_COLORS] = s->has_no_format[SCENE_COLORS + 1] = true)
CASE(FEEDBACK_LOOP, PLAIN, s->feedback_loop = true)
CASE(COLOR_LOCATIONS, PLAIN, s->locations[0] = 1, s->locations[1] = 0)
/* clang-format on */

#define BY_EITHER(one, other) VK_DYNAMIC_STATE_##one, VK_DYNAMIC_STATE_##other
#define BY(one) VK_DYNAMIC_STATE_##one, STATE_NOT_DYNAMIC
#define NEVER STATE_NOT_DYNAMIC, STATE_NOT_DYNAMIC

static const struct row {
    const char *name;
    enum state_group group;
    VkDynamicState dynamic[2];
    int setup; /* enum setup */
    void (*change)(struct scene_settings *s);
} rows[] = {
#define STATE(name, group, fields, dynamic, dirty) {#name, STATE_GROUP_##group, {dynamic}, setup_##name, change_##name},
#include "state/rows.def"
#undef STATE
};

struct walk {
    struct scene *scene;
    const struct row *row;
    struct scene_settings first, second;
    uint64_t picture; /* Of the second settings. */
    VkShaderEXT shaders[SCENE_STAGES];
};

static struct scene_settings settings_for(enum setup setup)
{
    struct scene_settings s = scene_defaults();
    switch (setup) {
    case PLAIN: break;
    case STRIPS: s.assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP; break;
    case LINES: s.assembly.topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP; break;
    case PATCHES:
        s.tessellates = true;
        s.assembly.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
        s.raster.cullMode = VK_CULL_MODE_BACK_BIT;
        break;
    case VIEWPORTS:
        s.has_geometry = true;
        s.viewport_count = 2;
        break;
    case SAMPLES: s.multisample.rasterizationSamples = VK_SAMPLE_COUNT_4_BIT; break;
    case MOVED_SAMPLES:
        s.multisample.rasterizationSamples = VK_SAMPLE_COUNT_4_BIT;
        s.moves_samples = true;
        break;
    case OVERESTIMATES:
        s.conservative.conservativeRasterizationMode = VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT;
        break;
    case LOGIC: s.blend.logicOpEnable = true; break;
    case ADVANCED:
        for (uint32_t i = 0; i < SCENE_COLORS; i++)
            s.colors[i].colorBlendOp = s.colors[i].alphaBlendOp = VK_BLEND_OP_SCREEN_EXT;
        break;
    }
    return s;
}

static void for_each_row(struct test *t, void (*check)(const struct walk *walk))
{
    struct walk walk = {scene_new(t)};
    for (uint32_t i = 0; i < SCENE_STAGES; i++) {
        const VkShaderCreateInfoEXT info = scene_shader_info(walk.scene, i);
        walk.shaders[i] = scene_create_shader(walk.scene, &info);
    }
    for (walk.row = rows; walk.row < rows + ARRAY_COUNT(rows); walk.row++) {
        test_context("row %s", walk.row->name);
        walk.first = walk.second = settings_for((enum setup)walk.row->setup);
        walk.row->change(&walk.second);
        walk.first.has_geometry = walk.second.has_geometry;
        walk.picture = scene_picture(walk.scene, &walk.second);
        check(&walk);
    }
}

/* Draws with the first settings and clears that away, unless they need other attachments. */
static void draw_first(const struct walk *walk)
{
    if (walk->first.multisample.rasterizationSamples != walk->second.multisample.rasterizationSamples)
        return;
    scene_draw(walk->scene, &walk->first);
    scene_clear(walk->scene);
}

static void expect_second_picture(const struct walk *walk, const char *how)
{
    scene_draw(walk->scene, &walk->second);
    EXPECT_MSG(scene_end(walk->scene) == walk->picture, "the picture is another %s", how);
}

/* A feedback loop changes nothing for a shader that does not read its attachments. */
static void check_static(const struct walk *walk)
{
    EXPECT_EQ(scene_picture(walk->scene, &walk->first) == walk->picture, walk->row == &rows[STATE_FEEDBACK_LOOP]);
    scene_begin(walk->scene, &walk->second);
    scene_bind(walk->scene, &walk->first, NULL);
    draw_first(walk);
    scene_bind(walk->scene, &walk->second, NULL);
    expect_second_picture(walk, "after a pipeline that differs in this row");
}

TEST(each_row_matters_and_is_replaced_by_the_next_pipeline)
{
    for_each_row(t, check_static);
}

/* A count of viewports needs the same count of scissors. */
static struct scene_dynamic dynamic_states(VkDynamicState state)
{
    if (state == VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT || state == VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT)
        return (struct scene_dynamic){2, {VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT}};
    return (struct scene_dynamic){1, {state}};
}

/* The command for advanced blending knows no plain equation. */
static bool has_command(const struct walk *walk, uint32_t index)
{
    const VkDynamicState state = index < 2 ? walk->row->dynamic[index] : STATE_NOT_DYNAMIC;
    return state != STATE_NOT_DYNAMIC &&
           (state != VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT || scene_blends_advanced(&walk->second));
}

static void check_dynamic(const struct walk *walk)
{
    for (uint32_t i = 0; has_command(walk, i); i++) {
        const struct scene_dynamic dynamic = dynamic_states(walk->row->dynamic[i]);
        scene_begin(walk->scene, &walk->second);
        scene_bind(walk->scene, &walk->first, &dynamic);
        scene_set(walk->scene, &walk->first, &dynamic);
        draw_first(walk);
        scene_set(walk->scene, &walk->second, &dynamic);
        expect_second_picture(walk, "when a command sets it between two draws");
    }
}

TEST(each_row_draws_the_same_when_it_is_dynamic)
{
    for_each_row(t, check_dynamic);
}

/* Binds each kind of pipeline that does not include the row. Their create infos have the first settings all the same.
 */
static void bind_pipelines_without(const struct walk *walk)
{
    const struct scene *scene = walk->scene;
    const enum state_group group = walk->row->group;
    struct scene_settings other = walk->first;
    if (group == STATE_GROUP_INPUT || group == STATE_GROUP_RASTERIZATION)
        return;
    if (group == STATE_GROUP_TESSELLATION) {
        other.tessellates = false;
        other.assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
        scene_bind(scene, &other, NULL);
        return;
    }
    if (group == STATE_GROUP_BLEND || group == STATE_GROUP_DEPTH_STENCIL) {
        VkGraphicsPipelineCreateInfo *info = scene_pipeline_info(scene, &other, NULL);
        VkPipelineRenderingCreateInfo rendering = *(const VkPipelineRenderingCreateInfo *)info->pNext;
        info->pNext = &rendering;
        rendering.pNext = NULL;
        if (group == STATE_GROUP_BLEND)
            rendering.colorAttachmentCount = 0;
        else
            rendering.depthAttachmentFormat = rendering.stencilAttachmentFormat = VK_FORMAT_UNDEFINED;
        vkCmdBindPipeline(test_commands(scene->test), VK_PIPELINE_BIND_POINT_GRAPHICS, scene_create(scene, info));
    }
    other.raster.rasterizerDiscardEnable = true;
    scene_bind(scene, &other, NULL);
}

static void check_left_alone(const struct walk *walk)
{
    for (uint32_t i = 0; has_command(walk, i); i++) {
        const struct scene_dynamic dynamic = dynamic_states(walk->row->dynamic[i]);
        scene_set(walk->scene, &walk->second, &dynamic);
        bind_pipelines_without(walk);
        scene_bind(walk->scene, &walk->first, &dynamic);
        scene_begin(walk->scene, &walk->second);
        expect_second_picture(walk, "after pipelines that do not include the row");
    }
}

TEST(each_row_outlasts_pipelines_that_do_not_include_it)
{
    /* The validation layer takes such a pipeline to wipe the row. */
    test_gpu_with(t, &(struct test_gpu_options){.invalid_usage = true});
    for_each_row(t, check_left_alone);
}

/* A row without a dynamic state goes back to its default, which the first settings have. */
static void check_shader_objects(const struct walk *walk)
{
    const bool is_set = walk->row->dynamic[0] != STATE_NOT_DYNAMIC || walk->row->group == STATE_GROUP_PASS;
    const struct scene_settings *wanted = is_set ? &walk->second : &walk->first;
    const uint64_t picture = is_set ? walk->picture : scene_picture(walk->scene, wanted);
    scene_bind(walk->scene, is_set ? &walk->first : &walk->second, NULL);
    scene_begin(walk->scene, wanted);
    scene_bind_shaders(walk->scene, wanted, walk->shaders);
    scene_draw(walk->scene, wanted);
    EXPECT_MSG(scene_end(walk->scene) == picture, "the picture is another with shader objects");
}

TEST(each_row_draws_the_same_with_shader_objects)
{
    for_each_row(t, check_shader_objects);
}

/* It gets the stages and create infos of `other` for all subsets but its own. */
static VkPipeline library_new(const struct scene *scene, VkGraphicsPipelineLibraryFlagsEXT subset,
                              VkGraphicsPipelineCreateInfo own, const VkGraphicsPipelineCreateInfo *other,
                              const VkPipelineLibraryCreateInfoKHR *inner)
{
    VkPipelineLibraryCreateInfoKHR libraries = *inner;
    libraries.pNext = own.pNext;
    VkGraphicsPipelineLibraryCreateInfoEXT chosen = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                     &libraries, subset};
    own.pNext = &chosen;
    own.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    const uint32_t before_fragment =
        own.stageCount - (own.pStages[own.stageCount - 1].stage == VK_SHADER_STAGE_FRAGMENT_BIT);
    if (subset != VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT) {
        own.pVertexInputState = other->pVertexInputState;
        own.pInputAssemblyState = other->pInputAssemblyState;
    }
    if (subset == VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT) {
        own.stageCount = before_fragment;
    } else {
        own.pStages += before_fragment;
        own.stageCount =
            subset == VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT ? own.stageCount - before_fragment : 0;
        own.pTessellationState = other->pTessellationState;
        own.pViewportState = other->pViewportState;
        own.pRasterizationState = other->pRasterizationState;
    }
    if (subset != VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
        own.pDepthStencilState = other->pDepthStencilState;
    if (subset != VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT)
        own.pColorBlendState = other->pColorBlendState;
    return scene_create(scene, &own);
}

/* The library of the stages before rasterization holds that of the vertex input. */
static void bind_linked(const struct walk *walk, const struct scene_settings *own, const struct scene_dynamic *dynamic)
{
    /* A library does not know that the attachment is unused, so it may not ask for its tests. */
    struct scene_settings settings = *own;
    if (own->has_no_format[SCENE_COLORS])
        settings.depth = (VkPipelineDepthStencilStateCreateInfo){own->depth.sType};
    const VkGraphicsPipelineCreateInfo *info = scene_pipeline_info(walk->scene, &settings, dynamic);
    const VkGraphicsPipelineCreateInfo *other = scene_pipeline_info(walk->scene, &walk->first, NULL);
    VkPipeline libraries[4];
    VkPipelineLibraryCreateInfoKHR link = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, .pLibraries = libraries};
    for (uint32_t i = 0; i < 4; i++) {
        link.libraryCount = i == 1;
        libraries[i] = library_new(walk->scene, 1U << i, *info, other, &link);
    }
    link.libraryCount = 3;
    link.pLibraries++;
    const VkGraphicsPipelineCreateInfo linked = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &link, info->flags,
                                                 .layout = info->layout};
    vkCmdBindPipeline(test_commands(walk->scene->test), VK_PIPELINE_BIND_POINT_GRAPHICS,
                      scene_create(walk->scene, &linked));
}

static void check_libraries(const struct walk *walk)
{
    scene_begin(walk->scene, &walk->second);
    bind_linked(walk, &walk->second, NULL);
    expect_second_picture(walk, "from libraries");
    if (walk->row->dynamic[0] == STATE_NOT_DYNAMIC)
        return;
    const struct scene_dynamic dynamic = dynamic_states(walk->row->dynamic[0]);
    scene_begin(walk->scene, &walk->second);
    scene_set(walk->scene, &walk->second, &dynamic);
    bind_linked(walk, &walk->first, &dynamic);
    expect_second_picture(walk, "from libraries in which the row is dynamic");
}

TEST(each_row_comes_from_the_library_of_its_subset)
{
    for_each_row(t, check_libraries);
}

TEST(a_pass_begins_with_each_attachment_at_its_own_location)
{
    struct scene *scene = scene_new(t);
    struct scene_settings plain = scene_defaults(), swapped = plain;
    change_COLOR_LOCATIONS(&swapped);
    const uint64_t picture = scene_picture(scene, &plain);
    scene_begin(scene, &swapped);
    scene_bind(scene, &swapped, NULL);
    scene_draw(scene, &swapped);
    test_end_pass(scene->target);
    scene_begin(scene, &plain);
    scene_bind(scene, &plain, NULL);
    vkCmdDrawIndexed(test_commands(t), SCENE_INDICES, 1, 0, 0, 0);
    EXPECT_EQ(scene_end(scene), picture);
}
