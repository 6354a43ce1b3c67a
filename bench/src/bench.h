/* What a scene is, and what the harness gives it. */
#pragma once

#include <time.h>

#include "pipeline.h"
#include "rng.h"

enum { WIDTH = 1920, HEIGHT = 1080 };

typedef struct {
    Gpu gpu;
    Rng rng;
    bool quick;
    Buffer output;          /* every frame leaves its result here */
    VkExtent2D output_size; /* of the RGBA8 picture in `output`; zero for raw 32-bit values */
} Bench;

/* A frame's result depends on the seed and on this alone, never on earlier frames. */
typedef struct {
    float time;    /* in seconds, at 60 frames a second */
    uint32_t salt; /* random, and different for each frame */
} Frame;

typedef struct {
    const char *name;
    Feature feature;
    bool once; /* one cold frame is the whole measurement */
    size_t state_size;
    void (*setup)(Bench *bench, void *state);
    void (*frame)(Bench *bench, void *state, Frame frame);
} Scene;

extern const Scene scene_fill, scene_texture, scene_mesh, scene_pbr, scene_deferred, scene_raymarch, scene_ui,
    scene_msaa, scene_tess, scene_geom, scene_transfer, scene_bindless, scene_underflow, scene_matmul, scene_nbody,
    scene_filter, scene_histogram, scene_startup, scene_pipelines, scene_submits;
extern const Scene scene_aniso, scene_probes, scene_uber, scene_foliage, scene_skinning, scene_oit, scene_draws,
    scene_objects, scene_particles, scene_paths, scene_lines, scene_passes, scene_sort, scene_quantized, scene_bvh;
extern const Scene scene_meshlets, scene_cooperative, scene_sparse, scene_build, scene_shadows, scene_pathtrace;

/* Setup calls one of these three to say what the scene produces. */
void bench_output_values(Bench *bench, size_t count);
void bench_output_picture(Bench *bench, uint32_t width, uint32_t height);
/* Also makes an RGBA8 attachment for bench_present. */
Image bench_output_target(Bench *bench, uint32_t width, uint32_t height);

/* Ends a frame: copies `image` to the output, submits and waits. */
void bench_present(Bench *bench, const Image *image);
/* Writes a copy of the output as PNG, or as it is if it holds raw values. */
void bench_save(const Bench *bench, const void *output, const char *path);

double clock_ms(clockid_t clock);
double now_ms(void);
