/* Shaders written inside a test, in GLSL or SPIR-V assembly. glslang and spirv-as run once for each distinct text;
 * their results are kept in the build folder. */
#pragma once
#include "harness/test.h"
#include <vulkan/vulkan_core.h>

/* GLSL without quotes. Directives cannot stand inside it: write "#extension NAME : require\n" GLSL(...). */
#define GLSL(...) #__VA_ARGS__

struct test_spirv {
    const uint32_t *words;
    size_t word_count;
};

/* `source` is SPIR-V assembly if it begins with "Op", and GLSL otherwise, in which "#version 460" is implied.
 * The result is SPIR-V 1.6. */
struct test_spirv test_compile(struct test *t, VkShaderStageFlagBits stage, const char *source);
/* The same for an older target, such as "vulkan1.0". */
struct test_spirv test_compile_for(struct test *t, VkShaderStageFlagBits stage, const char *source, const char *target);
