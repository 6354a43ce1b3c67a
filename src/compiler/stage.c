#include "compiler/stage.h"
#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>

const struct shader_stage_row shader_stages[SHADER_STAGE_COUNT] = {
#define STAGE(name, text, bit, model, point, traits)                                                                   \
    {text, VK_SHADER_STAGE_##bit, SpvExecutionModel##model, SHADER_BIND_##point, traits},
#include "compiler/stages.def"
#undef STAGE
};

enum shader_stage shader_stage_of_vulkan_bit(uint32_t bit)
{
    enum shader_stage stage = 0;
    while (stage < SHADER_STAGE_COUNT && shader_stages[stage].vulkan_bit != bit)
        stage++;
    return stage;
}

enum shader_stage shader_stage_of_model(uint32_t model)
{
    enum shader_stage stage = 0;
    while (stage < SHADER_STAGE_COUNT && shader_stages[stage].model != model)
        stage++;
    return stage;
}
