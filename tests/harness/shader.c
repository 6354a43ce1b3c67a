#include "harness/shader.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char *stage_suffix(VkShaderStageFlagBits stage)
{
    switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return "vert";
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return "tesc";
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return "tese";
    case VK_SHADER_STAGE_GEOMETRY_BIT: return "geom";
    case VK_SHADER_STAGE_FRAGMENT_BIT: return "frag";
    case VK_SHADER_STAGE_TASK_BIT_EXT: return "task";
    case VK_SHADER_STAGE_MESH_BIT_EXT: return "mesh";
    case VK_SHADER_STAGE_RAYGEN_BIT_KHR: return "rgen";
    case VK_SHADER_STAGE_INTERSECTION_BIT_KHR: return "rint";
    case VK_SHADER_STAGE_ANY_HIT_BIT_KHR: return "rahit";
    case VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR: return "rchit";
    case VK_SHADER_STAGE_MISS_BIT_KHR: return "rmiss";
    case VK_SHADER_STAGE_CALLABLE_BIT_KHR: return "rcall";
    default: return "comp";
    }
}

static void translate(struct test *t, const char *source, const char *suffix, const char *target, const char *path)
{
    source += strspn(source, " \n");
    bool is_assembly = !strncmp(source, "Op", 2);
    if (!is_assembly && strncmp(source, "#version", 8) != 0)
        source = test_format(t, "#version 460\n%s\n", source);
    const char *input = test_format(t, "%s/shader.%s", test_directory(t), suffix);
    test_write_file(input, source, strlen(source));

    /* Other tests may want the same module at the same time, so it appears under its name only when complete. */
    const char *partial = test_format(t, "%s.%d", path, getpid());
    const char *tool = is_assembly ? TEST_SPIRV_AS : TEST_GLSLANG;
    char *output;
    int status = test_run(t, (const char *[]){tool, "--target-env", target, "-o", partial, input, NULL}, &output);
    if (status && TEST_TOOLS_ARE_OLD)
        test_skip("%s refuses a shader, and is older than the tools that the tests are written for", tool);
    EXPECT_MSG(!status, "%s\nin this shader:\n%s", output, source);
    EXPECT(!rename(partial, path));
}

struct test_spirv test_compile_for(struct test *t, VkShaderStageFlagBits stage, const char *source, const char *target)
{
    const char *cache = getenv("TEST_SHADER_CACHE");
    if (!cache)
        cache = TEST_BUILD_DIR "/tests/shader-cache";
    mkdir(cache, 0777);

    const char *suffix = stage_suffix(stage);
    uint64_t hash = XXH64(source, strlen(source), 0);
    const char *path = test_format(t, "%s/%016" PRIx64 ".%s.%s.spv", cache, hash, target, suffix);
    if (access(path, R_OK))
        translate(t, source, suffix, target, path);

    size_t size_bytes;
    const void *words = test_read_file(t, path, &size_bytes);
    return (struct test_spirv){words, size_bytes / sizeof(uint32_t)};
}

struct test_spirv test_compile(struct test *t, VkShaderStageFlagBits stage, const char *source)
{
    return test_compile_for(t, stage, source, "vulkan1.3");
}
