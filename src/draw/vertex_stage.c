/* Assembles one batch and shades its vertices. */
#include "draw/stages.h"

bool draw_run_vertices(struct draw_seat *seat, struct draw_range range)
{
    const struct draw_item *item = seat->item;
    const struct draw_pipeline *pipeline = item->pipeline;
    const struct draw_linkage *linkage = pipeline->linkage;
    struct draw_assembled assembled;
    if (!draw_assemble(&assembled, &seat->scratch, &linkage->topology, &item->elements, range))
        return false;

    /* An instanced draw's last batch may hold one instance, and still runs the routine that mixes them. */
    if (item->instances_per_batch > 1 && range.instance_count == 1) {
        for (uint32_t i = 0; i < assembled.vertex_count; i++)
            assembled.instances[i] = range.first_instance;
    }

    struct draw_primitives *primitives = &assembled.primitives;
    primitives->stride_words = abi_vertex_stride_words(&linkage->vertex_key.output);
    const struct abi_vertex_stage arguments = {
        .stage = draw_stage_arguments(seat, assembled.vertex_count),
        .attributes = pipeline->attributes,
        .vertex_indices = assembled.vertex_indices,
        .instances = assembled.instances,
        .vertices = draw_take_vertices(seat, !pipeline->evaluation && !pipeline->geometry, assembled.vertex_count,
                                       primitives->stride_words),
        .base_vertex = item->elements.vertex_offset,
        .base_instance = item->base_instance,
        .draw_index = item->draw_index,
    };
    if (!arguments.vertices)
        return false;
    program_run(item->vertex_routine, seat->worker, &arguments);
    draw_count(seat, DRAW_VERTEX_INVOCATIONS, assembled.vertex_count);

    primitives->vertices = arguments.vertices;
    if (pipeline->evaluation)
        return draw_run_tessellation(seat, primitives);
    return pipeline->geometry ? draw_run_geometry_shader(seat, primitives) : draw_output(seat, primitives, 0);
}
