/* underflow: lighting whose terms pass through the denormal range, where some processors are 100 times as slow. */
#include "bench.h"
#include "shaders.h"

typedef struct {
    Image target;
    Pass pass;
    Pipeline pipeline;
    float phase;
} Underflow;

typedef struct {
    float time, phase;
} UnderflowConstants;

static void setup(Bench *bench, void *state)
{
    Underflow *s = state;
    s->target = bench_output_target(bench, WIDTH / 2, HEIGHT / 2);
    s->pass = pass_create(&bench->gpu, (PassDesc){.colors = {&s->target}, .overwrites = true});
    Vec3 look = rng_vec3(&bench->rng, (Vec3){250, 30, 0}, (Vec3){400, 45, TAU});
    s->phase = look.z;
    PipelineDesc desc = {
        .pass = &s->pass,
        .vertex = &fullscreen_vert,
        .fragment = &underflow_frag,
        .constants = {{.f = look.x}, {.f = look.y}},
        .constant_count = 2,
        .push_size = sizeof(UnderflowConstants),
    };
    s->pipeline = pipeline_create(&bench->gpu, desc);
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Underflow *s = state;
    UnderflowConstants constants = {frame.time, s->phase};
    cmd_fullscreen_pass(gpu_begin(&bench->gpu), &s->pass, &s->pipeline, VK_NULL_HANDLE, &constants);
    bench_present(bench, &s->target);
}

const Scene scene_underflow = {"underflow", .state_size = sizeof(Underflow), setup, frame};
