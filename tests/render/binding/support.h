/* What the tests of descriptors in the application's own memory share. */
#pragma once
#include "../api/support.h"

#define COMPUTE VK_SHADER_STAGE_COMPUTE_BIT
#define NON_UNIFORM "#extension GL_EXT_nonuniform_qualifier : require\n"

/* The first `size_bytes` of mapped memory that is twice as large. */
struct test_buffer binding_buffer(struct test *t, VkDeviceSize size_bytes, VkBufferUsageFlags usage);
/* One texel of R32_UINT. */
struct test_image *binding_image(struct test *t, uint32_t value);
/* `stage_chain` extends the stage. */
VkPipeline binding_pipeline(struct test *t, VkPipelineLayout layout, VkPipelineCreateFlags2 flags,
                            const void *stage_chain, const char *source);

/* It reads 1 outside an integer image. */
#define BINDING_BORDER_SAMPLER                                                                                         \
    ((VkSamplerCreateInfo){STYPE(SAMPLER_CREATE_INFO), .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,        \
                           .borderColor = VK_BORDER_COLOR_INT_OPAQUE_WHITE})
