/* pipelines: a unit-test suite. Each case makes its objects, runs once, reads back and cleans up.
 */
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "shaders.h"
#include "textures.h"

enum { CASES = 200, COLUMNS = 10, SIZE = 128, GROUP = 8, MAX_TEXEL_BYTES = 8 };
enum { STEPS = 2, OPERATIONS = 12 }; /* as in shaders/unit.glsl */

static const VkFormat formats[] = {
    VK_FORMAT_R8G8B8A8_UNORM,           VK_FORMAT_B8G8R8A8_UNORM,      VK_FORMAT_R8G8B8A8_SRGB,
    VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R8G8_UNORM,
};

typedef struct {
    uint32_t cases;
} Suite;

/* A copy of `shader`, to be freed, in which the specialization constants are ordinary constants.
 * It serves as a module that no other case shares. */
static Shader bake_constants(const Shader *shader, const Constant *constants)
{
    enum { HEADER = 5, OP_CONSTANT = 43, OP_SPEC_CONSTANT = 50, OP_DECORATE = 71, SPEC_ID = 1 };
    uint32_t *code = allocate(shader->size), *out = code + HEADER, ids[MAX_CONSTANTS] = {0};
    const uint32_t *end = shader->code + shader->size / sizeof *code;
    memcpy(code, shader->code, HEADER * sizeof *code);
    for (const uint32_t *in = shader->code + HEADER; in < end; in += *in >> 16) {
        uint32_t opcode = *in & 0xffff, length = *in >> 16;
        if (opcode == OP_DECORATE && in[2] == SPEC_ID) {
            ids[in[3]] = in[1];
            continue;
        }
        memcpy(out, in, length * sizeof *in);
        for (int i = 0; opcode == OP_SPEC_CONSTANT && i < MAX_CONSTANTS; i++) {
            if (ids[i] == in[2]) {
                out[0] = length << 16 | OP_CONSTANT;
                out[3] = constants[i].u;
            }
        }
        out += length;
    }
    return (Shader){code, (out - code) * sizeof *code};
}

static Pipeline create_variant(Bench *bench, PipelineDesc desc, bool baked)
{
    for (int i = 0; i < STEPS; i++) {
        desc.constants[i].u = rng_below(&bench->rng, OPERATIONS);
        desc.constants[STEPS + i].f = rng_range(&bench->rng, 0.2f, 1);
    }
    if (!baked) {
        desc.constant_count = 2 * STEPS;
        return pipeline_create(&bench->gpu, desc);
    }
    const Shader **stages[] = {&desc.compute, &desc.vertex, &desc.fragment};
    Shader copies[COUNT(stages)] = {0};
    for (size_t i = 0; i < COUNT(stages); i++) {
        if (*stages[i]) {
            copies[i] = bake_constants(*stages[i], desc.constants);
            *stages[i] = &copies[i];
        }
    }
    Pipeline pipeline = pipeline_create(&bench->gpu, desc);
    for (size_t i = 0; i < COUNT(stages); i++)
        free((void *)copies[i].code);
    return pipeline;
}

static Image record_compute_case(Bench *bench, bool baked)
{
    Gpu *gpu = &bench->gpu;
    VkImageUsageFlags usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    Image target = image_create(gpu, (ImageDesc){VK_FORMAT_R8G8B8A8_UNORM, SIZE, SIZE, .usage = usage});
    Pipeline pipeline = create_variant(bench, (PipelineDesc){.compute = &unit_comp, .bindings = {BIND_IMAGE}}, baked);
    VkDescriptorSet set = set_create(gpu, &pipeline, &(Binding){.image = &target});

    VkCommandBuffer cmd = gpu_begin(gpu);
    cmd_transition(cmd, &target, 0, 1, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    cmd_bind(cmd, &pipeline, set);
    vkCmdDispatch(cmd, SIZE / GROUP, SIZE / GROUP, 1);
    cmd_transition(cmd, &target, 0, 1, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    return target;
}

static Image record_graphics_case(Bench *bench, bool baked, bool textured)
{
    Gpu *gpu = &bench->gpu;
    Rng *rng = &bench->rng;
    VkFormat format = formats[rng_below(rng, COUNT(formats))];
    Image target = attachment_create(gpu, format, SIZE, SIZE, VK_IMAGE_USAGE_TRANSFER_SRC_BIT), depth;
    Vec3 clear = rng_vec3(rng, (Vec3){0.1f, 0.1f, 0.1f}, (Vec3){0.6f, 0.6f, 0.6f});
    PassDesc pass_desc = {.colors = {&target}, .clear.float32 = {clear.x, clear.y, clear.z, 1}};
    if (rng_below(rng, 3) == 0) {
        depth = attachment_create(gpu, VK_FORMAT_D16_UNORM, SIZE, SIZE, 0);
        pass_desc.depth = &depth;
    }
    Pass pass = pass_create(gpu, pass_desc);
    PipelineDesc desc = {
        .pass = &pass,
        .vertex = &unit_vert,
        .fragment = textured ? &unit_texture_frag : &unit_frag,
        .bindings = {textured ? BIND_TEXTURE : 0},
        .blend = rng_below(rng, BLEND_COUNT),
    };
    Pipeline pipeline = create_variant(bench, desc, baked);
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (textured) {
        Image texture = texture_create(gpu, rng, VK_FORMAT_R8G8B8A8_UNORM, random_extent(rng, 16), pattern_confetti);
        VkSampler sampler = sampler_create(gpu, rng_below(rng, 3), false); /* repeat, mirror or clamp */
        set = set_create(gpu, &pipeline, &(Binding){.image = &texture, sampler});
    }

    VkCommandBuffer cmd = gpu_begin(gpu);
    cmd_begin_pass(cmd, &pass);
    cmd_bind(cmd, &pipeline, set);
    vkCmdDraw(cmd, 6, 1, 0, 0);
    vkCmdEndRenderPass(cmd);
    return target;
}

static uint32_t half_to_unorm8(uint32_t half)
{
    uint32_t exponent = half >> 10, mantissa = 0x400 | (half & 0x3ff);
    if (half & 0x8000)
        return 0;
    return exponent >= 15 ? 255 : (mantissa * 255 + (1u << (24 - exponent))) >> (25 - exponent);
}

/* The texel's colour as opaque RGBA8. */
static uint32_t decode(VkFormat format, const void *texels, size_t index)
{
    const uint32_t *words = texels, opaque = 0xff000000;
    const uint16_t *halves = texels;
    switch (format) {
    case VK_FORMAT_B8G8R8A8_UNORM:
        return (words[index] >> 16 & 255) | (words[index] & 0xff00) | (words[index] & 255) << 16 | opaque;
    case VK_FORMAT_A2B10G10R10_UNORM_PACK32:
        return (words[index] >> 2 & 255) | (words[index] >> 12 & 255) << 8 | (words[index] >> 22 & 255) << 16 | opaque;
    case VK_FORMAT_R16G16B16A16_SFLOAT:
        halves += 4 * index;
        return half_to_unorm8(halves[0]) | half_to_unorm8(halves[1]) << 8 | half_to_unorm8(halves[2]) << 16 | opaque;
    case VK_FORMAT_R8G8_UNORM: return halves[index] | opaque;
    default: return words[index] | opaque;
    }
}

/* Of every five cases one is compute and two are textured; every other case has its own SPIR-V. */
static void run_case(Bench *bench, uint32_t index)
{
    Gpu *gpu = &bench->gpu;
    size_t mark = gpu_mark(gpu);
    Buffer readback = buffer_create(gpu, SIZE * SIZE * MAX_TEXEL_BYTES, VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL);
    bool baked = index % 2;
    Image target =
        index % 5 == 4 ? record_compute_case(bench, baked) : record_graphics_case(bench, baked, index % 5 >= 2);
    cmd_read_image(gpu->cmd, &target, &readback);
    gpu_finish(gpu);

    const size_t stride = COLUMNS * SIZE;
    uint32_t *tile = (uint32_t *)bench->output.data + (index / COLUMNS * stride + index % COLUMNS) * SIZE;
    for (size_t y = 0; y < SIZE; y++)
        for (size_t x = 0; x < SIZE; x++)
            tile[y * stride + x] = decode(target.desc.format, readback.data, y * SIZE + x);
    gpu_release(gpu, mark);
}

static void setup(Bench *bench, void *state)
{
    Suite *suite = state;
    suite->cases = bench->quick ? CASES / 4 : CASES;
    bench_output_picture(bench, COLUMNS * SIZE, suite->cases / COLUMNS * SIZE);
}

static void frame(Bench *bench, void *state, Frame frame)
{
    (void)frame;
    const Suite *suite = state;
    for (uint32_t i = 0; i < suite->cases; i++)
        run_case(bench, i);
}

const Scene scene_pipelines = {"pipelines", .once = true, sizeof(Suite), setup, frame};
