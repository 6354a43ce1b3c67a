/* Gives a triangle that is far larger than the view three nearer vertices.
 *
 * An attribute's error is a few times 2^-24 of its distance from vertex 0, which for a floor 100,000 units wide is
 * more than a pixel at the viewer's feet. So three corners of the clipped outline become vertices of their own, the
 * nearest first, with attributes worked out in double precision. They lie in the same plane, so nothing else changes.
 * A shader that asks for the vertices themselves, or for their weights, finds the originals in the own record.
 * A batch's vertices are reached from one address, and are copied the first time that they need room for more. */
#include "compiler/shader.h"
#include "setup/internal.h"
#include <math.h>

/* Up to this many times the nearest w, the error stays below a hundredth of a pixel. */
#define NEAR_ENOUGH 64

static uint32_t count_vertices(const struct abi_batch *batch)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < batch->primitive_count; i++) {
        for (uint32_t corner = 0; corner < 3; corner++)
            last = MAX(last, batch->primitives[i].vertices[corner]);
    }
    return last + 1;
}

static bool reserve_vertices(struct setup_output *out)
{
    if (out->vertex_count + 3 <= out->vertex_capacity)
        return true;
    if (!out->vertex_count)
        out->vertex_count = count_vertices(out->batch);
    if (out->vertex_count + 3 > ABI_MAX_BATCH_VERTICES)
        return false;

    size_t vertex_bytes = out->state->stride_words * sizeof(uint32_t);
    uint32_t capacity = MIN(out->vertex_count + out->vertex_count / 2 + 3, ABI_MAX_BATCH_VERTICES);
    uint32_t *grown = util_arena_take(out->arena, capacity * vertex_bytes, 16);
    if (!grown) {
        out->failed = true;
        return false;
    }
    out->vertices = out->own_vertices = memcpy(grown, out->vertices, out->vertex_count * vertex_bytes);
    out->vertex_capacity = capacity;
    return true;
}

static uint16_t add_vertex(struct setup_output *out, const struct setup_source *source,
                           const struct setup_vertex corners[3], const struct setup_vertex *at)
{
    const struct setup_state *state = out->state;
    uint32_t *words = &out->own_vertices[(size_t)out->vertex_count * state->stride_words];
    memcpy(words, setup_vertex_words(out, source->vertices[0]), state->stride_words * sizeof(*words));
    for (uint32_t i = 0; i < 4; i++)
        words[i] = util_float_bits((float)at->clip[i]);

    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        uint32_t interpolation = state->interpolation ? state->interpolation[slot] : 0;
        bool has_values = slot < SHADER_GENERIC_SLOTS || slot >= SHADER_SLOT_CLIP_DISTANCE;
        if (!has_values || !abi_vertex_has(&state->layout, slot) || interpolation & SHADER_FLAT)
            continue;
        uint32_t word = abi_vertex_word(&state->layout, slot);
        double first = setup_vertex_float(out, source->vertices[0], word), value = first;
        for (uint32_t i = 1; i < 3; i++) {
            double weight = at->weights[i - 1];
            if (interpolation & SHADER_NO_PERSPECTIVE)
                weight *= corners[i].clip[3] / at->clip[3];
            value += weight * (setup_vertex_float(out, source->vertices[i], word) - first);
        }
        words[word] = util_float_bits((float)value);
    }
    return (uint16_t)out->vertex_count++;
}

/* The two corners that span the most of the outline with this one. Returns false if that is nothing. */
static bool choose_others(const struct setup_vertex *outline, uint32_t count, const struct setup_vertex *chosen[3])
{
    const double *from = chosen[0]->weights;
    double largest = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            const double *a = outline[i].weights, *b = outline[j].weights;
            double area = fabs((a[0] - from[0]) * (b[1] - from[1]) - (a[1] - from[1]) * (b[0] - from[0]));
            if (area > largest) {
                largest = area;
                chosen[1] = &outline[i];
                chosen[2] = &outline[j];
            }
        }
    }
    return largest > 0;
}

bool setup_rebase(struct setup_output *out, struct setup_source *source, struct setup_vertex corners[3],
                  const struct setup_vertex *outline, uint32_t count)
{
    const struct setup_vertex *chosen[3] = {outline, outline, outline};
    for (uint32_t i = 1; i < count; i++) {
        if (outline[i].clip[3] < chosen[0]->clip[3])
            chosen[0] = &outline[i];
    }
    const double *first = corners[0].clip;
    double distance = MAX(MAX(fabs(first[0]), fabs(first[1])), fabs(first[3]));
    if (distance <= NEAR_ENOUGH * chosen[0]->clip[3] || !choose_others(outline, count, chosen) ||
        !reserve_vertices(out))
        return false;

    uint16_t vertices[3];
    for (uint32_t i = 0; i < 3; i++)
        vertices[i] = add_vertex(out, source, corners, chosen[i]);
    for (uint32_t i = 0; i < 3; i++) {
        source->vertices[i] = vertices[i];
        corners[i] = *chosen[i];
    }
    return true;
}
