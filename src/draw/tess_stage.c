/* Runs the control shader on up to 16 patches at once, tessellates them, and evaluates their points in batches. A batch
 * holds whole patches, and its points fill the lanes without regard to where one patch ends. */
#include "draw/stages.h"

enum { POINTS_PER_BATCH = 768 };

struct patches {
    struct abi_primitive_rows rows;
    uint32_t *outputs;
    struct draw_patch_plan plans[ABI_LANES];
};

static bool run_control(struct draw_seat *seat, const struct draw_primitives *input, struct patches *patches)
{
    const struct draw_pipeline *pipeline = seat->item->pipeline;
    const size_t output_words = (size_t)lower_patch_row_count(&pipeline->linkage->control_key.patch) * ABI_LANES;
    patches->outputs = DRAW_TAKE(&seat->scratch, uint32_t, output_words);
    if (!patches->outputs)
        return false;
    memset(patches->outputs, 0, output_words * sizeof(uint32_t));
    for (uint32_t lane = 0; lane < ABI_LANES; lane++)
        draw_fill_lane(&patches->rows, lane, input, MIN(lane, input->count - 1));

    const struct abi_control_stage arguments = {
        .stage = draw_stage_arguments(seat, input->count),
        .input_vertices = input->vertices,
        .patches = &patches->rows,
        .patch_rows = patches->outputs,
        .input_count = input->corner_count,
    };
    program_run(pipeline->control, seat->worker, &arguments);
    draw_count(seat, DRAW_CONTROL_PATCHES, input->count);

    for (uint32_t lane = 0; lane < input->count; lane++) {
        float levels[ABI_TESS_LEVEL_ROWS];
        for (uint32_t row = 0; row < ABI_TESS_LEVEL_ROWS; row++)
            levels[row] = util_float_from_bits(patches->outputs[row * ABI_LANES + lane]);
        patches->plans[lane] = draw_plan_patch(&pipeline->linkage->domain, levels);
    }
    return true;
}

/* Consecutive patches. */
struct batch {
    uint32_t first_lane, end_lane;
    uint32_t point_count, primitive_count;
};

static bool run_evaluation(struct draw_seat *seat, const struct patches *patches, const struct batch *batch)
{
    const struct draw_pipeline *pipeline = seat->item->pipeline;
    const struct draw_linkage *linkage = pipeline->linkage;
    struct draw_primitives primitives = {
        .stride_words = abi_vertex_stride_words(&linkage->evaluation_key.output),
        .corner_count = draw_domain_primitive_size(&linkage->domain),
    };
    const size_t padded_count = util_align(batch->point_count, ABI_LANES);
    float *u = DRAW_TAKE(&seat->scratch, float, padded_count);
    float *v = DRAW_TAKE(&seat->scratch, float, padded_count);
    uint32_t *lanes = DRAW_TAKE(&seat->scratch, uint32_t, padded_count);
    primitives.corners = DRAW_TAKE(&seat->scratch, uint16_t, batch->primitive_count *primitives.corner_count);
    primitives.ids = DRAW_TAKE(&seat->scratch, uint32_t, batch->primitive_count);
    uint32_t *vertices = draw_take_vertices(seat, !pipeline->geometry, batch->point_count, primitives.stride_words);
    if (!u || !v || !lanes || !primitives.corners || !primitives.ids || !vertices)
        return false;

    struct draw_patch_output output = {.u = u, .v = v};
    for (uint32_t lane = batch->first_lane; lane < batch->end_lane; lane++) {
        const struct draw_patch_plan *plan = &patches->plans[lane];
        output.indices = primitives.corners + (size_t)primitives.count * primitives.corner_count;
        draw_tessellate(&linkage->domain, plan, &output);
        for (uint32_t i = 0; i < plan->point_count; i++)
            lanes[output.first_point + i] = lane;
        for (uint32_t i = 0; i < plan->primitive_count; i++)
            primitives.ids[primitives.count + i] = patches->rows.ids[lane];
        output.first_point += plan->point_count;
        primitives.count += plan->primitive_count;
    }
    for (size_t i = batch->point_count; i < padded_count; i++) {
        u[i] = u[0];
        v[i] = v[0];
        lanes[i] = lanes[0];
    }

    const struct abi_evaluation_stage arguments = {
        .stage = draw_stage_arguments(seat, batch->point_count),
        .patches = &patches->rows,
        .patch_rows = patches->outputs,
        .u = u,
        .v = v,
        .patch_lanes = lanes,
        .vertices = vertices,
    };
    program_run(pipeline->evaluation, seat->worker, &arguments);
    draw_count(seat, DRAW_EVALUATION_INVOCATIONS, batch->point_count);

    primitives.vertices = vertices;
    return pipeline->geometry ? draw_run_geometry_shader(seat, &primitives) : draw_output(seat, &primitives, 0);
}

bool draw_run_tessellation(struct draw_seat *seat, const struct draw_primitives *input)
{
    assert(input->count <= ABI_LANES);
    struct patches *patches = DRAW_TAKE(&seat->scratch, struct patches, 1);
    if (!patches || !run_control(seat, input, patches))
        return false;

    const struct util_arena_mark mark = util_arena_mark(&seat->scratch);
    for (struct batch batch = {0}; batch.end_lane < input->count;) {
        batch = (struct batch){.first_lane = batch.end_lane, .end_lane = batch.end_lane};
        for (; batch.end_lane < input->count && batch.point_count < POINTS_PER_BATCH; batch.end_lane++) {
            batch.point_count += patches->plans[batch.end_lane].point_count;
            batch.primitive_count += patches->plans[batch.end_lane].primitive_count;
        }
        if (batch.point_count && !run_evaluation(seat, patches, &batch))
            return false;
        util_arena_release(&seat->scratch, mark);
    }
    return true;
}
