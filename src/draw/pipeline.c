/* Links the bound stages. A vertex carries a slot only if its stage writes it and something later reads it, so the
 * layouts, which are part of the routines' keys, remove all work on unused outputs. */
#include "draw/pipeline.h"
#include "compiler/lower/stage/mesh.h"
#include "format/format.h"

/* Enough to repay a claim and a set of bins, and few enough that a batch's vertices stay in the second-level cache. */
enum { PRIMITIVES_PER_BATCH = 1024, GEOMETRY_VERTICES_PER_BATCH = 2048 };

static bool reads_location(const struct shader_info *vertex, uint32_t location)
{
    return vertex->inputs.bits[location / 16] >> 4 * (location % 16) & 15;
}

static struct abi_vertex_layout layout_between(const struct shader_info *writer, const struct shader_info *reader)
{
    struct abi_vertex_layout layout = {0};
    for (uint32_t word = 0; word < ARRAY_COUNT(layout.slots); word++) {
        UTIL_FOR_EACH_BIT(bit, writer->outputs.bits[word] & reader->inputs.bits[word]) {
            const uint32_t slot = 64 * word + (uint32_t)bit;
            if (slot < SHADER_VERTEX_SLOTS && !abi_slot_is_position(slot))
                util_bit_set(layout.slots, slot);
        }
    }
    return layout;
}

static void link_output(struct draw_linkage *linkage, const struct draw_bindings *bindings)
{
    const struct state_rasterization *rasterization = &bindings->state.rasterization;
    const struct shader_info *last = linkage->last_stage;
    for (uint32_t word = 0; word < ARRAY_COUNT(linkage->layout.slots); word++) {
        UTIL_FOR_EACH_BIT(bit, last->outputs.bits[word]) {
            const uint32_t slot = 64 * word + (uint32_t)bit;
            if (slot >= SHADER_VERTEX_SLOTS || abi_slot_is_position(slot))
                continue;
            const bool captured = bindings->feedback && last->xfb.outputs[slot].captured;
            const bool drawn = !rasterization->discard &&
                               raster_wants_slot(linkage->infos[SHADER_FRAGMENT], linkage->kind, rasterization, slot);
            if (captured || drawn)
                util_bit_set(linkage->layout.slots, slot);
        }
    }
    linkage->rasterized_stream = linkage->infos[SHADER_GEOMETRY] ? rasterization->stream : 0;
    linkage->provoking_last = rasterization->provoking_last;
    linkage->stippled =
        rasterization->stipple && !linkage->infos[SHADER_MESH] && linkage->kind == ABI_LINES && !rasterization->discard;
}

static bool link_captures(struct draw_linkage *linkage, struct util_arena *arena)
{
    struct draw_capture *captures = UTIL_NEW(arena, struct draw_capture, SHADER_VERTEX_SLOTS);
    if (!captures)
        return false;
    linkage->captures = captures;
    UTIL_ASSERT_FITS(SHADER_VERTEX_SLOTS, 8);
    for (uint32_t slot = 0; slot < SHADER_VERTEX_SLOTS; slot++) {
        const struct shader_xfb_output *output = &linkage->last_stage->xfb.outputs[slot];
        if (!output->captured || !abi_vertex_has(&linkage->layout, slot))
            continue;
        captures[linkage->capture_count++] = (struct draw_capture){
            .offset_bytes = output->offset_bytes,
            .word = (uint8_t)abi_vertex_word(&linkage->layout, slot),
            .buffer = output->buffer,
        };
    }
    return true;
}

static void link_vertex_input(struct draw_linkage *linkage, const struct state_vertex_input *input)
{
    struct lower_vertex_key *key = &linkage->vertex_key;
    const struct shader_info *vertex = linkage->infos[SHADER_VERTEX];
    UTIL_FOR_EACH_BIT(location, input->attribute_mask) {
        const struct state_vertex_attribute *attribute = &input->attributes[location];
        const bool spills =
            location + 1 < ABI_MAX_VERTEX_ATTRIBUTES && format_info(attribute->format)->block_bytes > 16;
        if (!reads_location(vertex, (uint32_t)location) && !(spills && reads_location(vertex, (uint32_t)location + 1)))
            continue;
        key->formats[location] = attribute->format;
        if (input->per_instance_mask >> attribute->binding & 1) {
            key->per_instance_mask |= 1U << location;
            key->divided_mask |= (uint32_t)(input->divisors[attribute->binding] != 1) << location;
        }
    }
}

static void link_tessellation(struct draw_linkage *linkage, VkTessellationDomainOrigin origin)
{
    const struct shader_info *control = linkage->infos[SHADER_TESS_CONTROL];
    const struct shader_info *evaluation = linkage->infos[SHADER_TESS_EVALUATION];
#define EITHER(member) (evaluation->tess.member ? evaluation->tess.member : control->tess.member)
    linkage->domain = (struct draw_domain){
        .primitive = EITHER(primitive),
        .spacing = EITHER(spacing),
        .point_mode = EITHER(point_mode),
        .reversed = (EITHER(winding) == SHADER_CLOCKWISE) == (origin == VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT),
    };
    const uint32_t vertex_count = CLAMP(EITHER(output_vertices), 1, ABI_MAX_PATCH_VERTICES);
#undef EITHER

    linkage->control_key.patch = lower_patch_layout(control, vertex_count);
    linkage->evaluation_key.patch = linkage->control_key.patch;
    linkage->evaluation_key.triangles = linkage->domain.primitive == SHADER_TRIANGLES;
    linkage->last_stage = evaluation;
    linkage->kind = draw_domain_primitive_size(&linkage->domain);
    linkage->primitives_per_batch = ABI_LANES;
}

static enum abi_primitive_kind kind_of(enum shader_primitive output)
{
    return output == SHADER_POINTS ? ABI_POINTS : output == SHADER_LINES ? ABI_LINES : ABI_TRIANGLES;
}

static void link_geometry(struct draw_linkage *linkage)
{
    const struct shader_info *geometry = linkage->infos[SHADER_GEOMETRY];
    linkage->geometry_key.corner_count = linkage->kind;
    if (!linkage->infos[SHADER_TESS_EVALUATION]) {
        const uint32_t vertices = MAX(geometry->geometry.invocations, 1) * MAX(geometry->geometry.max_vertices, 1);
        const uint32_t rows = GEOMETRY_VERTICES_PER_BATCH / vertices / ABI_LANES;
        linkage->primitives_per_batch = CLAMP(rows * ABI_LANES, ABI_LANES, PRIMITIVES_PER_BATCH);
        linkage->geometry_key.corner_count = linkage->topology.corner_count;
    }
    linkage->last_stage = geometry;
    linkage->kind = kind_of(geometry->geometry.output);
}

/* From the last stage back to the first. */
static void link_layouts(struct draw_linkage *linkage)
{
    const struct shader_info *const *infos = linkage->infos;
    const bool tessellates = infos[SHADER_TESS_EVALUATION];
    struct abi_vertex_layout layout = linkage->layout;
    if (infos[SHADER_GEOMETRY]) {
        linkage->geometry_key.output = layout;
        layout = layout_between(infos[tessellates ? SHADER_TESS_EVALUATION : SHADER_VERTEX], infos[SHADER_GEOMETRY]);
        linkage->geometry_key.input = layout;
    }
    if (tessellates) {
        linkage->evaluation_key.output = layout;
        layout = layout_between(infos[SHADER_VERTEX], infos[SHADER_TESS_CONTROL]);
        linkage->control_key.input = layout;
    }
    linkage->vertex_key.output = layout;
}

static struct draw_linkage *link_stages(struct util_arena *arena, const struct draw_bindings *bindings)
{
    struct draw_linkage *linkage = UTIL_NEW(arena, struct draw_linkage, 1);
    if (!linkage)
        return NULL;
    UTIL_FOR_EACH_BIT(stage, shader_stages_at(SHADER_BIND_GRAPHICS)) {
        linkage->shaders[stage] = bindings->shaders[stage];
        linkage->infos[stage] = bindings->shaders[stage] ? program_shader_info(bindings->shaders[stage]) : NULL;
        linkage->uses_images |=
            stage != SHADER_FRAGMENT && bindings->shaders[stage] && program_shader_site_count(bindings->shaders[stage]);
    }

    if (linkage->infos[SHADER_MESH]) {
        linkage->last_stage = linkage->infos[SHADER_MESH];
        linkage->kind = kind_of(linkage->last_stage->mesh.output);
        link_output(linkage, bindings);
        return linkage;
    }

    const struct state_graphics *state = &bindings->state;
    linkage->topology =
        draw_topology(&state->assembly, state->rasterization.provoking_last, linkage->infos[SHADER_GEOMETRY] != NULL);
    linkage->last_stage = linkage->infos[SHADER_VERTEX];
    linkage->kind = MIN(linkage->topology.corner_count, (uint32_t)ABI_TRIANGLES);
    linkage->primitives_per_batch = PRIMITIVES_PER_BATCH;
    link_vertex_input(linkage, &state->vertex_input);
    if (linkage->infos[SHADER_TESS_EVALUATION])
        link_tessellation(linkage, state->assembly.domain_origin);
    if (linkage->infos[SHADER_GEOMETRY])
        link_geometry(linkage);
    link_output(linkage, bindings);
    link_layouts(linkage);
    return bindings->feedback && !link_captures(linkage, arena) ? NULL : linkage;
}

static bool bind_attributes(struct draw_pipeline *pipeline, struct util_arena *arena,
                            const struct draw_bindings *bindings)
{
    const struct state_vertex_input *input = &bindings->state.vertex_input;
    struct abi_attribute *attributes = UTIL_NEW(arena, struct abi_attribute, util_log2(input->attribute_mask | 1) + 1);
    if (!attributes)
        return false;
    bool huge = false;
    UTIL_FOR_EACH_BIT(location, input->attribute_mask) {
        const uint32_t binding = input->attributes[location].binding;
        const uint32_t offset_bytes = input->attributes[location].offset_bytes;
        const struct abi_span *buffer = &bindings->vertex_buffers[binding];
        struct abi_attribute *attribute = &attributes[location];
        attribute->divisor = input->divisors[binding] ? input->divisors[binding] : UINT32_MAX;
        if (buffer->size_bytes <= offset_bytes)
            continue;
        attribute->first = buffer->data + offset_bytes;
        attribute->size_bytes = buffer->size_bytes - offset_bytes;
        attribute->limit_bytes = (uint32_t)MIN(attribute->size_bytes, ABI_MAX_BUFFER_RANGE);
        huge |= attribute->size_bytes > attribute->limit_bytes;
        attribute->stride_bytes = input->stride_bytes[binding];
        attribute->max_index = attribute->stride_bytes ? attribute->limit_bytes / attribute->stride_bytes + 1 : 0;
    }
    if (huge != pipeline->huge_attributes)
        pipeline->vertex[0] = pipeline->vertex[1] = NULL;
    pipeline->attributes = attributes;
    pipeline->huge_attributes = huge;
    return true;
}

static bool find_routine(struct program_context *programs, const struct draw_pipeline *pipeline,
                         enum shader_stage stage, const struct lower_recipe *recipe, const void *key,
                         struct program_routine **routine)
{
    struct program_shader *shader = pipeline->linkage->shaders[stage];
    *routine = shader ? program_routine(programs, recipe, key, shader, pipeline->resources) : NULL;
    return *routine || !shader;
}

static bool find_routines(struct program_context *programs, struct draw_pipeline *pipeline)
{
    const struct draw_linkage *linkage = pipeline->linkage;
    pipeline->vertex[0] = pipeline->vertex[1] = NULL;
    if (linkage->shaders[SHADER_MESH])
        return find_routine(programs, pipeline, SHADER_TASK, &lower_task_recipe, NULL, &pipeline->task) &&
               find_routine(programs, pipeline, SHADER_MESH, &lower_mesh_recipe, &linkage->layout, &pipeline->mesh);
    return find_routine(programs, pipeline, SHADER_TESS_CONTROL, &lower_control_recipe, &linkage->control_key,
                        &pipeline->control) &&
           find_routine(programs, pipeline, SHADER_TESS_EVALUATION, &lower_evaluation_recipe, &linkage->evaluation_key,
                        &pipeline->evaluation) &&
           find_routine(programs, pipeline, SHADER_GEOMETRY, &lower_geometry_recipe, &linkage->geometry_key,
                        &pipeline->geometry);
}

struct program_routine *draw_vertex_routine(struct program_context *programs, struct draw_pipeline *pipeline,
                                            bool mixes_instances)
{
    struct program_routine **routine = &pipeline->vertex[mixes_instances];
    if (!*routine) {
        struct lower_vertex_key key = pipeline->linkage->vertex_key;
        key.mixes_instances = mixes_instances;
        key.huge = pipeline->huge_attributes;
        find_routine(programs, pipeline, SHADER_VERTEX, &lower_vertex_recipe, &key, routine);
    }
    return *routine;
}

static struct raster_use *create_raster_use(const struct draw_linker *linker, const struct draw_pipeline *pipeline,
                                            const struct draw_bindings *bindings, const struct raster_use *alike)
{
    struct draw_counters *counters = bindings->counters;
    struct raster_draw_info info = {
        .state = &bindings->state,
        .kind = pipeline->linkage->kind,
        .layout = pipeline->linkage->layout,
        .fragment = bindings->shaders[SHADER_FRAGMENT],
        .resources = pipeline->resources,
    };
    if (counters && (counters->count_samples || counters->count_fragments)) {
        info.counters = &counters->fragments;
        info.count_samples = counters->count_samples;
        info.count_invocations = counters->count_fragments;
    }
    return raster_use_create(linker->raster, linker->arena, &info, alike);
}

struct draw_pipeline *draw_pipeline_create(const struct draw_linker *linker, const struct draw_pipeline *previous,
                                           const struct draw_bindings *bindings)
{
    struct draw_pipeline *pipeline = UTIL_NEW(linker->arena, struct draw_pipeline, 1);
    if (!pipeline)
        return NULL;
    const uint32_t dirty = previous ? bindings->dirty : DRAW_DIRTY_ALL;
    if (previous)
        *pipeline = *previous;

    if (dirty & STATE_DIRTY_LINKAGE)
        pipeline->linkage = link_stages(linker->arena, bindings);
    if (dirty & (STATE_DIRTY_LINKAGE | STATE_DIRTY_ATTRIBUTES) && !bind_attributes(pipeline, linker->arena, bindings))
        return NULL;
    if (dirty & DRAW_DIRTY_RESOURCES)
        pipeline->resources = util_arena_copy(linker->arena, bindings->resources, sizeof(*bindings->resources));
    if (!pipeline->linkage || !pipeline->resources)
        return NULL;
    const bool finds_anew =
        dirty & STATE_DIRTY_LINKAGE || (dirty & DRAW_DIRTY_RESOURCES && pipeline->linkage->uses_images);
    if (finds_anew && !find_routines(linker->programs, pipeline))
        return NULL;

    pipeline->counters = bindings->counters;
    pipeline->feedback = pipeline->linkage->last_stage->xfb.enabled ? bindings->feedback : NULL;
    if (bindings->state.rasterization.discard) {
        pipeline->raster = NULL;
    } else if (dirty != STATE_DIRTY_ATTRIBUTES) {
        const bool same_state = !(dirty & (STATE_DIRTY_LINKAGE | STATE_DIRTY_RASTER));
        pipeline->raster = create_raster_use(linker, pipeline, bindings, same_state ? pipeline->raster : NULL);
        if (!pipeline->raster)
            return NULL;
    }
    return pipeline;
}
