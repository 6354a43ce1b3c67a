/* Binding a pipeline does not disturb dynamic state that the pipeline does not include. */
#include "shaders.h"
#include "subpass.h"
#include "workload.h"

enum { SIDE = 64 };

static void only_depth(VkGraphicsPipelineCreateInfo *info)
{
    static const VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_ALWAYS,
    };
    info->stageCount = 1;
    info->pDepthStencilState = &depth;
    info->pColorBlendState = NULL;
}

static void scale_by_constants(VkGraphicsPipelineCreateInfo *info)
{
    static const VkPipelineColorBlendAttachmentState attachment = {
        .blendEnable = VK_TRUE,
        .srcColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_COLOR,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_CONSTANT_ALPHA,
        .colorWriteMask = 0xf,
    };
    static const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
    };
    static const VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                            VK_DYNAMIC_STATE_BLEND_CONSTANTS};
    static const VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = COUNT(states),
        .pDynamicStates = states,
    };
    info->pColorBlendState = &blend;
    info->pDynamicState = &dynamic;
}

static void check_blend_constants(void)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Image depth = make_image(&job, VK_FORMAT_D16_UNORM, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT,
                             VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    Target shadow = make_subpass(&job, (Subpass){.depth_stencil = &depth});
    Target target = make_target(&job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    Program white = {.vertex = cover_vert, .fragment = solid_frag, .constant = 0xffffffff};

    vkCmdSetBlendConstants(job.commands, (float[]){1, 0, 1, 1});
    white.target = &shadow;
    white.adjust = only_depth;
    use_program(&job, white);
    begin_pass(&job, &shadow);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(job.commands);

    white.target = &target;
    white.adjust = scale_by_constants;
    use_program(&job, white);
    begin_pass(&job, &target);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    require_pixels(finish_pass(&job, &target), SIDE * SIDE, 0xffff00ff);
    job_close(&job);
    gpu_close(&gpu);
}

static void discard_everything(VkGraphicsPipelineCreateInfo *info)
{
    static const VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE,
        .lineWidth = 1,
    };
    info->stageCount = 1;
    info->pRasterizationState = &rasterization;
    info->pViewportState = NULL;
    info->pMultisampleState = NULL;
    info->pColorBlendState = NULL;
    info->pDynamicState = NULL;
}

static void check_viewport(void)
{
    const uint32_t colour = 0xff4080c0;
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    Target target = make_target(&job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    Program solid = {.vertex = cover_vert, .fragment = solid_frag, .constant = colour, .target = &target};
    Program discarding = solid;
    discarding.adjust = discard_everything;

    begin_pass(&job, &target); /* sets the viewport and the scissor */
    use_program(&job, discarding);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    use_program(&job, solid);
    vkCmdDraw(job.commands, 3, 1, 0, 0);
    require_pixels(finish_pass(&job, &target), SIDE * SIDE, colour);
    job_close(&job);
    gpu_close(&gpu);
}

const Check state_checks[] = {
    {"state-blend-constants", check_blend_constants, 20, 1024},
    {"state-viewport", check_viewport, 20, 1024},
    {0},
};
