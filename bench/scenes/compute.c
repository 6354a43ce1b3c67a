/* The compute scenes: matmul, cooperative, nbody, filter and histogram. */
#include <stdlib.h>

#include "bench.h"
#include "shaders.h"
#include "textures.h"

/* The group sizes here repeat those in the shaders. */
enum { MATRIX = 320, MATRIX_TILE = 16, MATRIX_SLACK = 4096 };
enum { BODIES = 4096, BODY_GROUP = 64 };
enum { FILTER_TAPS = 9, FILTER_GROUP = 8 };
enum { PIXELS = 1 << 22, BINS = 256, PIXELS_PER_GROUP = BINS * 64 };

typedef struct {
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer input;
    Image source, target;
    uint32_t tile; /* the side of a workgroup's part of a product */
} Compute;

static Buffer random_floats(Bench *bench, size_t count)
{
    Buffer buffer = buffer_create(&bench->gpu, count * sizeof(float), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    for (size_t i = 0; i < count; i++)
        ((float *)buffer.data)[i] = rng_range(&bench->rng, -1, 1);
    return buffer;
}

/* A pipeline that reads the input buffer and writes `count` values to the output. */
static void create_kernel(Bench *bench, Compute *s, PipelineDesc desc, size_t count)
{
    bench_output_values(bench, count);
    desc.bindings[0] = desc.bindings[1] = BIND_BUFFER;
    s->pipeline = pipeline_create(&bench->gpu, desc);
    s->set = set_create(&bench->gpu, &s->pipeline, (Binding[]){{.buffer = &s->input}, {.buffer = &bench->output}});
}

static void dispatch(VkCommandBuffer cmd, const Compute *s, const void *constants, uint32_t x, uint32_t y)
{
    cmd_bind(cmd, &s->pipeline, s->set);
    cmd_push(cmd, &s->pipeline, constants);
    vkCmdDispatch(cmd, x, y, 1);
}

static void matmul_setup(Bench *bench, void *state)
{
    Compute *s = state;
    s->tile = MATRIX_TILE;
    s->input = random_floats(bench, 2 * (MATRIX * MATRIX + MATRIX_SLACK));
    PipelineDesc desc = {
        .compute = &matmul_comp,
        .constants = {{.u = MATRIX}, {.f = rng_range(&bench->rng, 0.5f, 2)}},
        .constant_count = 2,
        .push_size = sizeof(uint32_t[2]),
    };
    create_kernel(bench, s, desc, MATRIX * MATRIX);
}

/* Each frame takes its two matrices from new places in the input. */
static void matmul_frame(Bench *bench, void *state, Frame frame)
{
    const Compute *s = state;
    const uint32_t places = MATRIX_SLACK / MATRIX_TILE;
    uint32_t starts[] = {frame.salt % places * MATRIX_TILE,
                         MATRIX * MATRIX + MATRIX_SLACK + (frame.salt >> 16) % places * MATRIX_TILE};
    dispatch(gpu_begin(&bench->gpu), s, starts, MATRIX / s->tile, MATRIX / s->tile);
    gpu_finish(&bench->gpu);
}

/* The side of the device's matrices that multiply halves into floats. */
static uint32_t cooperative_side(const Gpu *gpu)
{
    VkCooperativeMatrixPropertiesKHR products[64];
    uint32_t count = COUNT(products);
    for (uint32_t i = 0; i < count; i++)
        products[i] = (VkCooperativeMatrixPropertiesKHR){VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
    CHECK(PROC(gpu, vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(gpu->physical, &count, products));
    for (const VkCooperativeMatrixPropertiesKHR *p = products; p < products + count; p++) {
        if (p->AType == VK_COMPONENT_TYPE_FLOAT16_KHR && p->CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
            p->MSize == p->NSize && p->MSize == p->KSize)
            return p->MSize;
    }
    fail("the device has no square product of halves");
}

static void cooperative_setup(Bench *bench, void *state)
{
    Compute *s = state;
    const size_t count = 2 * (MATRIX * MATRIX + MATRIX_SLACK);
    s->input = buffer_create(&bench->gpu, count * sizeof(uint16_t), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)s->input.data)[i] = pack_half(rng_range(&bench->rng, -1, 1));
    VkPhysicalDeviceSubgroupProperties subgroups = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    vkGetPhysicalDeviceProperties2(
        bench->gpu.physical,
        &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups});
    s->tile = cooperative_side(&bench->gpu);
    PipelineDesc desc = {
        .compute = &cooperative_comp,
        .constants = {{.u = MATRIX},
                      {.f = rng_range(&bench->rng, 0.5f, 2)},
                      {.u = s->tile},
                      {.u = subgroups.subgroupSize}},
        .constant_count = 4,
        .push_size = sizeof(uint32_t[2]),
    };
    create_kernel(bench, s, desc, MATRIX * MATRIX);
}

static void nbody_setup(Bench *bench, void *state)
{
    Compute *s = state;
    s->input = random_floats(bench, BODIES * 4);
    PipelineDesc desc = {
        .compute = &nbody_comp,
        .constants = {{.f = rng_range(&bench->rng, 0.01f, 0.02f)}},
        .constant_count = 1,
        .push_size = sizeof(uint32_t),
    };
    create_kernel(bench, s, desc, BODIES * 4);
}

/* The host places the bodies anew: integrating would let rounding errors grow without bound. */
static void nbody_frame(Bench *bench, void *state, Frame frame)
{
    Compute *s = state;
    Rng rng = {frame.salt};
    Vec4 *bodies = s->input.data;
    for (int i = 0; i < BODIES; i++) {
        Vec3 position = rng_vec3(&rng, (Vec3){-1, -1, -1}, (Vec3){1, 1, 1});
        bodies[i] = vec4(position, rng_range(&rng, 0.5f, 2));
    }
    dispatch(gpu_begin(&bench->gpu), s, &(uint32_t){BODIES}, BODIES / BODY_GROUP, 1);
    gpu_finish(&bench->gpu);
}

static void filter_setup(Bench *bench, void *state)
{
    Compute *s = state;
    Gpu *gpu = &bench->gpu;
    ImageDesc image = {VK_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT,
                       .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    s->source = image_create(gpu, image);
    s->target = image_create(gpu, image);
    uint32_t *texels = allocate(WIDTH * HEIGHT * sizeof *texels);
    pattern_paint(texels, WIDTH, HEIGHT, pattern_confetti, &bench->rng);
    image_upload(gpu, &s->source, texels, VK_IMAGE_LAYOUT_GENERAL);
    free(texels);

    bench_output_picture(bench, WIDTH, HEIGHT);
    PipelineDesc desc = {
        .compute = &filter_comp,
        .constants = {{.u = 1 + rng_below(&bench->rng, 3)}},
        .constant_count = 1,
        .bindings = {BIND_IMAGE, BIND_IMAGE},
        .push_size = sizeof(float[FILTER_TAPS]),
    };
    s->pipeline = pipeline_create(gpu, desc);
    s->set = set_create(gpu, &s->pipeline, (Binding[]){{.image = &s->source}, {.image = &s->target}});
}

static void filter_frame(Bench *bench, void *state, Frame frame)
{
    Compute *s = state;
    Rng rng = {frame.salt};
    float weights[FILTER_TAPS], sum = 0;
    for (int i = 0; i < FILTER_TAPS; i++)
        sum += weights[i] = rng_range(&rng, 0.15f, 0.35f) * (i % 2 ? -1 : 1);
    weights[FILTER_TAPS / 2] += 1 - sum;

    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_transition(cmd, &s->target, 0, 1, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    dispatch(cmd, s, weights, WIDTH / FILTER_GROUP, HEIGHT / FILTER_GROUP);
    cmd_transition(cmd, &s->target, 0, 1, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    bench_present(bench, &s->target);
}

static void histogram_setup(Bench *bench, void *state)
{
    Compute *s = state;
    s->input = buffer_create(&bench->gpu, PIXELS * sizeof(uint32_t), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    /* Runs of similar pixels, as in a photograph: neighbours often meet in one bin. */
    uint32_t *pixels = s->input.data, base = 0;
    for (uint32_t i = 0; i < PIXELS; i++) {
        uint32_t bits = rng_next(&bench->rng);
        if (bits >> 26 == 0)
            base = rng_next(&bench->rng);
        pixels[i] = base ^ (bits & 0x0f0f0f);
    }
    PipelineDesc desc = {
        .compute = &histogram_comp,
        .constants = {{.u = PIXELS_PER_GROUP}, {.u = rng_below(&bench->rng, 256)}},
        .constant_count = 2,
        .push_size = sizeof(uint32_t[3]),
    };
    create_kernel(bench, s, desc, BINS);
}

static void histogram_frame(Bench *bench, void *state, Frame frame)
{
    uint32_t red = 40 + frame.salt % 64, blue = 10 + (frame.salt >> 16) % 64;
    uint32_t weights[] = {red, 255 - red - blue, blue};
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    vkCmdFillBuffer(cmd, bench->output.handle, 0, VK_WHOLE_SIZE, 0);
    cmd_memory_barrier(cmd, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    dispatch(cmd, state, weights, PIXELS / PIXELS_PER_GROUP, 1);
    gpu_finish(&bench->gpu);
}

const Scene scene_matmul = {"matmul", .state_size = sizeof(Compute), matmul_setup, matmul_frame};
const Scene scene_cooperative = {"cooperative", FEATURE_COOPERATIVE, .state_size = sizeof(Compute), cooperative_setup,
                                 matmul_frame};
const Scene scene_nbody = {"nbody", .state_size = sizeof(Compute), nbody_setup, nbody_frame};
const Scene scene_filter = {"filter", .state_size = sizeof(Compute), filter_setup, filter_frame};
const Scene scene_histogram = {"histogram", .state_size = sizeof(Compute), histogram_setup, histogram_frame};
