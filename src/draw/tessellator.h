/* The tessellator: turns one patch's levels into points of its domain, and primitives that join them. */
#pragma once
#include "compiler/shader.h"

enum { DRAW_MAX_TESS_LEVEL = 64, DRAW_MAX_PATCH_POINTS = (DRAW_MAX_TESS_LEVEL + 1) * (DRAW_MAX_TESS_LEVEL + 1) };

struct draw_domain {
    enum shader_primitive primitive; /* Triangles, quads, or lines for isolines. */
    enum shader_spacing spacing;
    bool point_mode;
    bool reversed; /* Triangles have a negative area in (u, v). */
};

/* How one edge is divided. */
struct draw_division {
    float level; /* Clamped; a whole number under equal spacing. */
    uint32_t segments;
};

/* A discarded patch has no points. */
struct draw_patch_plan {
    struct draw_division outer[4], inner[2];
    uint32_t point_count, primitive_count;
};

/* 1, 2 or 3 vertices. */
uint32_t draw_domain_primitive_size(const struct draw_domain *domain);

/* `levels` are the four outer ones and then the two inner ones; any bits are safe. */
struct draw_patch_plan draw_plan_patch(const struct draw_domain *domain, const float levels[6]);

/* Where to write a patch. Its points are numbered from `first_point`, in `u`, `v` and the indices alike. */
struct draw_patch_output {
    float *u, *v;
    uint32_t first_point;
    uint16_t *indices; /* Of this patch's first primitive. */
};

/* Every coordinate is a multiple of 2^-23, so 1 - u and 1 - u - v are exact. */
void draw_tessellate(const struct draw_domain *domain, const struct draw_patch_plan *plan,
                     const struct draw_patch_output *output);
