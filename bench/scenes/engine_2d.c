/* The engine scenes in 2D: particles, paths, lines and passes. */
#include "bench.h"
#include "shaders.h"
#include "textures.h"

enum { PARTICLES = 1500, PATHS = 1000, OUTLINES = 16, PATH_EDGES = 64, COVER_VERTICES = 6 };
enum { CHAINS = 30, CHAIN_LEVELS = 6, CHAIN_STEPS = 2 * CHAIN_LEVELS - 1, CHAIN_SIZE = 128 };

typedef struct {
    Image target;
    Buffer vertices;
    Pass pass, passes[CHAIN_STEPS];
    Pipeline pipelines[3];
    VkDescriptorSet sets[CHAIN_STEPS + 2];
} Canvas;

typedef struct {
    Vec4 fill;
    float x, y, size, angle;
} PathConstants;

typedef struct {
    uint32_t salt;
    float samples, noise, point_size;
} PlotConstants;

static void create_canvas(Bench *bench, Canvas *s, const Image *stencil)
{
    s->target = bench_output_target(bench, WIDTH, HEIGHT);
    s->pass = pass_create(&bench->gpu,
                          (PassDesc){.colors = {&s->target}, .depth = stencil, .clear.float32 = {0.1f, 0.1f, 0.1f, 1}});
}

static void particles_setup(Bench *bench, void *state)
{
    Canvas *s = state;
    Gpu *gpu = &bench->gpu;
    bench_output_picture(bench, WIDTH, HEIGHT);
    s->target = attachment_create(gpu, VK_FORMAT_R8G8B8A8_SRGB, WIDTH, HEIGHT, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .overwrites = true});
    Image hdr = attachment_create(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, WIDTH, HEIGHT, VK_IMAGE_USAGE_SAMPLED_BIT);
    s->passes[0] = pass_create(gpu, (PassDesc){.colors = {&hdr}});
    Image puff = texture_create(gpu, &bench->rng, VK_FORMAT_R8G8B8A8_UNORM, (VkExtent2D){64, 64}, pattern_glow);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);
    for (int i = 0; i < 2; i++) {
        PipelineDesc desc = {
            .pass = i ? &s->pass : &s->passes[0],
            .vertex = &particle_vert,
            .fragment = &particle_frag,
            .bindings = {BIND_TEXTURE},
            .push_size = sizeof(uint32_t),
            .blend = BLEND_ALPHA,
        };
        s->pipelines[i] = pipeline_create(gpu, desc);
    }
    s->sets[0] = set_create(gpu, &s->pipelines[0], &(Binding){.image = &puff, sampler});
    s->pipelines[2] = pipeline_create(gpu, (PipelineDesc){.pass = &s->pass,
                                                          .vertex = &fullscreen_vert,
                                                          .fragment = &tonemap_frag,
                                                          .bindings = {BIND_TEXTURE, BIND_TEXTURE}});
    s->sets[1] = set_create(gpu, &s->pipelines[2], (Binding[]){{.image = &hdr, sampler}, {.image = &hdr, sampler}});
}

static void draw_particles(VkCommandBuffer cmd, const Canvas *s, int pipeline, uint32_t salt)
{
    cmd_bind(cmd, &s->pipelines[pipeline], s->sets[0]);
    cmd_push(cmd, &s->pipelines[pipeline], &salt);
    vkCmdDraw(cmd, 6, PARTICLES, 0, 0);
}

static void particles_frame(Bench *bench, void *state, Frame frame)
{
    Canvas *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->passes[0]);
    draw_particles(cmd, s, 0, frame.salt);
    vkCmdEndRenderPass(cmd);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind(cmd, &s->pipelines[2], s->sets[1]);
    vkCmdDraw(cmd, 3, 1, 0, 0);
    draw_particles(cmd, s, 1, ~frame.salt);
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

/* The square that covers any outline, and then each outline as a fan round its first point. */
static void write_outlines(float *out, Rng *rng)
{
    static const float square[2 * COVER_VERTICES] = {-1, -1, 1, -1, -1, 1, -1, 1, 1, -1, 1, 1};
    for (size_t i = 0; i < COUNT(square); i++)
        *out++ = square[i];
    for (int outline = 0; outline < OUTLINES; outline++) {
        float lobes = 2 + rng_below(rng, 6), dent = rng_range(rng, 0.1f, 0.45f);
        for (int i = 0; i < 3 * PATH_EDGES; i++) {
            uint32_t corner = i / 3 + i % 3 - 1;
            float angle = i % 3 ? TAU * corner / PATH_EDGES : 0;
            float radius = 0.99f - dent * (1 + sinf(lobes * angle));
            *out++ = radius * cosf(angle);
            *out++ = radius * sinf(angle);
        }
    }
}

static void paths_setup(Bench *bench, void *state)
{
    Canvas *s = state;
    Gpu *gpu = &bench->gpu;
    Image stencil = attachment_create(gpu, VK_FORMAT_D32_SFLOAT_S8_UINT, WIDTH, HEIGHT, 0);
    create_canvas(bench, s, &stencil);
    s->vertices = buffer_create(gpu, (COVER_VERTICES + OUTLINES * 3 * PATH_EDGES) * sizeof(float[2]),
                                VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    write_outlines(s->vertices.data, &bench->rng);
    VkPipelineDepthStencilStateCreateInfo tests = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .stencilTestEnable = true,
        .front = {.passOp = VK_STENCIL_OP_INCREMENT_AND_WRAP, .compareOp = VK_COMPARE_OP_ALWAYS, 255, 255},
        .back = {.passOp = VK_STENCIL_OP_DECREMENT_AND_WRAP, .compareOp = VK_COMPARE_OP_ALWAYS, 255, 255},
    };
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &path_vert,
        .fragment = &color_frag,
        .push_size = sizeof(PathConstants),
        .attributes = {VK_FORMAT_R32G32_SFLOAT},
        .stride = sizeof(float[2]),
        .blend = BLEND_ALPHA,
        .no_color = true,
        .tests = &tests,
    };
    s->pipelines[0] = pipeline_create(gpu, desc);
    tests.front = tests.back =
        (VkStencilOpState){.passOp = VK_STENCIL_OP_ZERO, .compareOp = VK_COMPARE_OP_NOT_EQUAL, 255, 255};
    desc.no_color = false;
    s->pipelines[1] = pipeline_create(gpu, desc);
}

static void paths_frame(Bench *bench, void *state, Frame frame)
{
    Canvas *s = state;
    Rng rng = {frame.salt};
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    cmd_bind_vertices(cmd, &s->vertices);
    for (int i = 0; i < PATHS; i++) {
        Vec3 at = rng_vec3(&rng, (Vec3){-1, -1, 0}, (Vec3){1, 1, 1});
        float turn = rng_range(&rng, 0, 1);
        PathConstants path = {vec4(hue(turn), 0.8f), at.x, at.y, 0.02f + 0.25f * at.z * at.z * at.z, TAU * turn};
        cmd_bind(cmd, &s->pipelines[0], VK_NULL_HANDLE);
        cmd_push(cmd, &s->pipelines[0], &path);
        vkCmdDraw(cmd, 3 * PATH_EDGES, 1, COVER_VERTICES + i % OUTLINES * 3 * PATH_EDGES, 0);
        cmd_bind(cmd, &s->pipelines[1], VK_NULL_HANDLE);
        vkCmdDraw(cmd, COVER_VERTICES, 1, 0, 0);
    }
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

static void lines_setup(Bench *bench, void *state)
{
    Canvas *s = state;
    create_canvas(bench, s, NULL);
    for (int i = 0; i < 3; i++) {
        PipelineDesc desc = {
            .pass = &s->pass,
            .vertex = &lines_vert,
            .fragment = &color_frag,
            .push_size = sizeof(PlotConstants),
            .primitive = i < 2 ? DRAW_LINE_STRIP : DRAW_POINTS,
            .blend = BLEND_ALPHA,
            .line_width = i == 1 ? 5 : 1,
        };
        s->pipelines[i] = pipeline_create(&bench->gpu, desc);
    }
}

static void lines_frame(Bench *bench, void *state, Frame frame)
{
    static const struct {
        uint32_t pipeline, series, samples;
        float noise, point_size;
    } plots[] = {{0, 40, 1500, 0.02f, 1},
                 {0, 100, 8, 1, 1},
                 {1, 20, 200, 0.03f, 1},
                 {2, 40, 1500, 0.3f, 1},
                 {2, 10, 1500, 0.3f, 4}};
    Canvas *s = state;
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(cmd, &s->pass);
    for (uint32_t i = 0; i < COUNT(plots); i++) {
        const Pipeline *pipeline = &s->pipelines[plots[i].pipeline];
        cmd_bind(cmd, pipeline, VK_NULL_HANDLE);
        cmd_push(cmd, pipeline,
                 &(PlotConstants){scramble(frame.salt + i), plots[i].samples, plots[i].noise, plots[i].point_size});
        vkCmdDraw(cmd, plots[i].samples, plots[i].series, 0, 0);
    }
    vkCmdEndRenderPass(cmd);
    bench_present(bench, &s->target);
}

/* Step i halves step i - 1 on the way down, and doubles it on the way up. Each chain but the first
 * starts from the end of the one before. */
static void passes_setup(Bench *bench, void *state)
{
    Canvas *s = state;
    Gpu *gpu = &bench->gpu;
    s->target = bench_output_target(bench, 2 * CHAIN_SIZE, 2 * CHAIN_SIZE);
    s->pass = pass_create(gpu, (PassDesc){.colors = {&s->target}, .overwrites = true});
    Image steps[CHAIN_STEPS];
    for (int i = 0; i < CHAIN_STEPS; i++) {
        uint32_t size = level_size(CHAIN_SIZE, i < CHAIN_LEVELS ? i : CHAIN_STEPS - 1 - i);
        steps[i] = attachment_create(gpu, VK_FORMAT_R16G16B16A16_SFLOAT, size, size, VK_IMAGE_USAGE_SAMPLED_BIT);
        s->passes[i] = pass_create(gpu, (PassDesc){.colors = {&steps[i]}, .overwrites = true});
    }
    for (int i = 0; i < 2; i++) {
        PipelineDesc desc = {
            .pass = i ? &s->pass : &s->passes[0],
            .vertex = &fullscreen_vert,
            .fragment = &bloom_frag,
            .bindings = {BIND_TEXTURE, BIND_TEXTURE},
            .push_size = sizeof(float[2]),
        };
        s->pipelines[i] = pipeline_create(gpu, desc);
    }
    Image source = texture_create(gpu, &bench->rng, VK_FORMAT_R8G8B8A8_UNORM, (VkExtent2D){CHAIN_SIZE, CHAIN_SIZE},
                                  pattern_confetti);
    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);
    for (int i = 0; i <= CHAIN_STEPS; i++) {
        const Image *sharp = i >= CHAIN_LEVELS && i < CHAIN_STEPS ? &steps[CHAIN_STEPS - 1 - i] : &source;
        s->sets[i] =
            set_create(gpu, &s->pipelines[0],
                       (Binding[]){{.image = i ? &steps[i - 1] : &source, sampler}, {.image = sharp, sampler}});
    }
}

static void passes_frame(Bench *bench, void *state, Frame frame)
{
    Canvas *s = state;
    Rng rng = {frame.salt};
    VkCommandBuffer cmd = gpu_begin(&bench->gpu);
    for (int i = 0; i < CHAINS * CHAIN_STEPS; i++) {
        int step = i % CHAIN_STEPS;
        float constants[] = {step ? 0 : rng_range(&rng, -0.1f, 0.1f), step < CHAIN_LEVELS ? 0.3f : 0.7f};
        cmd_fullscreen_pass(cmd, &s->passes[step], &s->pipelines[0], s->sets[i && !step ? CHAIN_STEPS : step],
                            constants);
    }
    cmd_fullscreen_pass(cmd, &s->pass, &s->pipelines[1], s->sets[CHAIN_STEPS], (float[]){0, 0});
    bench_present(bench, &s->target);
}

const Scene scene_particles = {"particles", .state_size = sizeof(Canvas), particles_setup, particles_frame};
const Scene scene_paths = {"paths", .state_size = sizeof(Canvas), paths_setup, paths_frame};
const Scene scene_lines = {"lines", FEATURE_ENGINE, .state_size = sizeof(Canvas), lines_setup, lines_frame};
const Scene scene_passes = {"passes", .state_size = sizeof(Canvas), passes_setup, passes_frame};
