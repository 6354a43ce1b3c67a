/* Runs a geometry shader and assembles what it emits.
 *
 * Invocations fill the lanes in API order: by primitive, then by InvocationId. Each writes to a region that has room
 * for the shader's largest output; a batch of regions is then packed, so that only emitted vertices are kept. */
#include "draw/stages.h"

enum { REGION_VERTICES_PER_BATCH = 2048 };

/* The output of consecutive invocations. */
struct regions {
    uint32_t count, size_vertices, stride_words;
    uint32_t *vertices;
    uint8_t *emitted;
    uint32_t *vertex_counts, *ids;
};

static bool run_invocations(struct draw_seat *seat, const struct draw_primitives *input, uint32_t invocations,
                            uint32_t first, struct regions *regions)
{
    const size_t padded_count = util_align(regions->count, ABI_LANES);
    const size_t vertex_capacity = padded_count * regions->size_vertices;
    struct abi_primitive_rows *rows = DRAW_TAKE(&seat->scratch, struct abi_primitive_rows, 1);
    regions->vertices = DRAW_TAKE(&seat->scratch, uint32_t, vertex_capacity * regions->stride_words);
    regions->emitted = DRAW_TAKE(&seat->scratch, uint8_t, vertex_capacity);
    regions->vertex_counts = DRAW_TAKE(&seat->scratch, uint32_t, padded_count);
    regions->ids = DRAW_TAKE(&seat->scratch, uint32_t, padded_count);
    if (!rows || !regions->vertices || !regions->emitted || !regions->vertex_counts || !regions->ids)
        return false;
    /* A cancelled shader leaves its counts unwritten. */
    memset(regions->vertex_counts, 0, padded_count * sizeof(uint32_t));

    uint32_t primitive = first / invocations, invocation = first % invocations;
    for (size_t at = 0; at < regions->count; at += ABI_LANES) {
        for (uint32_t lane = 0; lane < ABI_LANES; lane++) {
            draw_fill_lane(rows, lane, input, MIN(primitive, input->count - 1));
            rows->invocations[lane] = invocation;
            if (++invocation == invocations) {
                invocation = 0;
                primitive++;
            }
        }
        memcpy(regions->ids + at, rows->ids, sizeof(rows->ids));

        const struct abi_geometry_stage arguments = {
            .stage = draw_stage_arguments(seat, (uint32_t)MIN(regions->count - at, ABI_LANES)),
            .input_vertices = input->vertices,
            .primitives = rows,
            .vertices = regions->vertices + at * regions->size_vertices * regions->stride_words,
            .emitted = regions->emitted + at * regions->size_vertices,
            .vertex_counts = regions->vertex_counts + at,
        };
        program_run(seat->item->pipeline->geometry, seat->worker, &arguments);
    }
    draw_count(seat, DRAW_GEOMETRY_INVOCATIONS, regions->count);
    return true;
}

/* `strip` ends with the newest vertex, which is number `length - 1` in its strip. */
static void add_primitive(struct draw_primitives *output, const uint16_t strip[3], uint32_t length, bool provoking_last,
                          uint32_t id)
{
    uint16_t *corners = output->corners + (size_t)output->count * output->corner_count;
    if (output->corner_count == 3) {
        const bool odd = length % 2 == 0;
        corners[0] = strip[odd && provoking_last ? 1 : 0];
        corners[1] = strip[!odd ? 1 : provoking_last ? 0 : 2];
        corners[2] = strip[odd && !provoking_last ? 1 : 2];
    } else {
        corners[0] = strip[3 - output->corner_count];
        corners[output->corner_count - 1] = strip[2];
    }
    output->continues[output->count] = length > output->corner_count;
    output->ids[output->count++] = id;
}

static void assemble_stream(struct draw_primitives *output, const struct regions *regions, uint32_t stream,
                            bool provoking_last)
{
    output->count = 0;
    uint16_t vertex = 0;
    for (size_t region = 0; region < regions->count; region++) {
        const uint8_t *emitted = regions->emitted + region * regions->size_vertices;
        uint16_t strip[3] = {0};
        uint32_t length = 0;
        for (uint32_t i = 0; i < regions->vertex_counts[region]; i++, vertex++) {
            if ((emitted[i] & ABI_EMITTED_STREAM_MASK) != stream)
                continue;
            length = emitted[i] & ABI_EMITTED_STARTS_STRIP ? 1 : length + 1;
            strip[0] = strip[1];
            strip[1] = strip[2];
            strip[2] = vertex;
            if (length >= output->corner_count)
                add_primitive(output, strip, length, provoking_last, regions->ids[region]);
        }
    }
}

static bool output_regions(struct draw_seat *seat, const struct regions *regions)
{
    const struct draw_linkage *linkage = seat->item->pipeline->linkage;
    uint32_t vertex_count = 0;
    for (uint32_t region = 0; region < regions->count; region++)
        vertex_count += regions->vertex_counts[region];
    if (!vertex_count)
        return true;

    uint32_t *packed = draw_take_vertices(seat, true, vertex_count, regions->stride_words);
    struct draw_primitives output = {
        .vertices = packed,
        .stride_words = regions->stride_words,
        .corner_count = linkage->kind,
    };
    output.corners = DRAW_TAKE(&seat->scratch, uint16_t, vertex_count *output.corner_count);
    output.ids = DRAW_TAKE(&seat->scratch, uint32_t, vertex_count);
    output.continues = DRAW_TAKE(&seat->scratch, bool, vertex_count);
    if (!packed || !output.corners || !output.ids || !output.continues)
        return false;

    for (size_t region = 0; region < regions->count; region++) {
        const size_t words = (size_t)regions->vertex_counts[region] * regions->stride_words;
        memcpy(packed, regions->vertices + region * regions->size_vertices * regions->stride_words, 4 * words);
        packed += words;
    }

    UTIL_FOR_EACH_BIT(stream, linkage->last_stage->geometry.stream_mask | 1) {
        assemble_stream(&output, regions, (uint32_t)stream, linkage->topology.provoking_last);
        draw_count(seat, DRAW_GEOMETRY_PRIMITIVES, output.count);
        if (output.count && !draw_output(seat, &output, (uint32_t)stream))
            return false;
    }
    return true;
}

bool draw_run_geometry_shader(struct draw_seat *seat, const struct draw_primitives *input)
{
    const struct draw_linkage *linkage = seat->item->pipeline->linkage;
    const uint32_t invocations = MAX(linkage->last_stage->geometry.invocations, 1);
    struct regions regions = {
        .size_vertices = linkage->last_stage->geometry.max_vertices,
        .stride_words = abi_vertex_stride_words(&linkage->layout),
    };
    const uint32_t rows_per_batch = MAX(REGION_VERTICES_PER_BATCH / ABI_LANES / MAX(regions.size_vertices, 1), 1);

    const struct util_arena_mark mark = util_arena_mark(&seat->scratch);
    for (uint32_t first = 0, end = input->count * invocations; first < end; first += regions.count) {
        regions.count = MIN(end - first, rows_per_batch * ABI_LANES);
        if (!run_invocations(seat, input, invocations, first, &regions) || !output_regions(seat, &regions))
            return false;
        util_arena_release(&seat->scratch, mark);
    }
    return true;
}
