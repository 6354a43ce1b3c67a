/* Vertex batches as a source of primitives: each is assembled, and its vertices are shaded. */
#include "draw/stages.h"

/* Below this many elements, an instance would leave too many lanes empty to have a batch of its own. */
enum { SMALL_INSTANCE_ELEMENTS = 128 };

static bool run_batch(struct draw_seat *seat, struct draw_range range)
{
    const struct draw_item *item = seat->item;
    const struct draw_pipeline *pipeline = item->pipeline;
    const struct draw_linkage *linkage = pipeline->linkage;
    struct draw_assembled assembled;
    if (!draw_assemble(&assembled, &seat->scratch, &linkage->topology, &item->vertices.elements, range))
        return false;

    /* An instanced draw's last batch may hold one instance, and still runs the routine that mixes them. */
    if (item->source.instances_per_batch > 1 && range.instance_count == 1) {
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
        .base_vertex = item->vertices.elements.vertex_offset,
        .base_instance = item->vertices.base_instance,
        .draw_index = item->draw_index,
    };
    if (!arguments.vertices)
        return false;
    program_run(item->vertices.routine, seat->worker, &arguments);
    draw_count(seat, DRAW_VERTEX_INVOCATIONS, assembled.vertex_count);

    primitives->vertices = arguments.vertices;
    if (pipeline->evaluation)
        return draw_run_tessellation(seat, primitives);
    return pipeline->geometry ? draw_run_geometry_shader(seat, primitives) : draw_output(seat, primitives, 0);
}

static void count_assembled(struct draw_counters *counters, const struct draw_elements *elements,
                            const struct draw_call *call)
{
    const uint64_t repeats = (uint64_t)call->instance_count * MAX(__builtin_popcount(call->view_mask), 1);
    counters->geometry[DRAW_ASSEMBLED_VERTICES] += repeats * elements->vertex_count;
    counters->geometry[DRAW_ASSEMBLED_PRIMITIVES] += repeats * elements->primitive_count;
}

bool draw_start_vertices(struct draw_item *item, const struct draw_linker *linker, struct draw_pipeline *pipeline,
                         const struct draw_call *call)
{
    struct draw_elements *elements = &item->vertices.elements;
    if (!draw_find_elements(elements, linker->arena, &pipeline->linkage->topology, call))
        return false;
    if (pipeline->counters)
        count_assembled(pipeline->counters, elements, call);
    if (!elements->primitive_count)
        return true;

    struct draw_source *source = &item->source;
    *source = (struct draw_source){
        .run = run_batch,
        .unit_count = elements->primitive_count,
        .units_per_batch = pipeline->linkage->primitives_per_batch,
        .instance_count = call->instance_count,
        .instances_per_batch = 1,
    };
    if (call->count < SMALL_INSTANCE_ELEMENTS && call->instance_count > 1)
        source->instances_per_batch = CLAMP(source->units_per_batch / source->unit_count, 1, call->instance_count);
    item->vertices.base_instance = call->first_instance;
    item->vertices.routine = draw_vertex_routine(linker->programs, pipeline, source->instances_per_batch > 1);
    if (!item->vertices.routine)
        return false;
    program_expect(item->vertices.routine,
                   DIV_ROUND_UP((uint64_t)source->unit_count * call->instance_count, ABI_LANES));
    return true;
}
