/* A pipeline: the bound state of a draw, linked and frozen, so that workers can read it later. Private to the room. */
#pragma once
#include "compiler/lower/stage/geometry.h"
#include "compiler/lower/stage/tess.h"
#include "compiler/lower/stage/vertex.h"
#include "draw/assembly.h"
#include "draw/tessellator.h"

/* One word that transform feedback copies. */
struct draw_capture {
    uint16_t offset_bytes;
    uint8_t word, buffer;
};

/* What follows from the shaders and the shape of their input. Most draws of a pass share one. */
struct draw_linkage {
    struct program_shader *shaders[SHADER_STAGE_COUNT];
    const struct shader_info *infos[SHADER_STAGE_COUNT];
    struct lower_vertex_key vertex_key;
    struct lower_control_key control_key;
    struct lower_evaluation_key evaluation_key;
    struct lower_geometry_key geometry_key;

    struct draw_topology topology;
    struct draw_domain domain;
    uint32_t primitives_per_batch; /* Of the input. */
    bool uses_images; /* Before the fragment stage. Otherwise those routines do not depend on the resources. */

    /* What the last stage gives. */
    const struct shader_info *last_stage;
    struct abi_vertex_layout layout;
    enum abi_primitive_kind kind;
    uint32_t rasterized_stream;
    bool provoking_last;
    bool stippled; /* The pattern goes on from one batch to the next. */

    const struct draw_capture *captures;
    uint32_t capture_count;
};

struct draw_pipeline {
    const struct draw_linkage *linkage;
    const struct abi_resources *resources;
    const struct abi_attribute *attributes;
    bool huge_attributes; /* For the vertex stage's key. */
    /* The vertex stage's are by whether they mix instances, and are looked up on first need. */
    struct program_routine *vertex[2], *control, *evaluation, *geometry, *task, *mesh;
    struct raster_use *raster; /* NULL when primitives are discarded. */
    struct draw_counters *counters;
    struct draw_feedback *feedback; /* NULL unless something is captured. */
};

struct draw_linker {
    struct program_context *programs;
    struct raster *raster;
    struct util_arena *arena;
};

/* A new pipeline, which shares what has not changed with `previous`; that may be NULL. Returns NULL on failure. */
MUST_USE struct draw_pipeline *draw_pipeline_create(const struct draw_linker *linker,
                                                    const struct draw_pipeline *previous,
                                                    const struct draw_bindings *bindings);

/* Returns NULL on failure. */
MUST_USE struct program_routine *draw_vertex_routine(struct program_context *programs, struct draw_pipeline *pipeline,
                                                     bool mixes_instances);
