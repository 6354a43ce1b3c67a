/* Takes the last stage's primitives to setup and to transform feedback.
 *
 * A batch's place in a feedback buffer is the sum of all batches before it, and a stipple pattern goes on from the
 * batch before. Only for those does a batch wait its turn, and by then it has been shaded. */
#include "draw/stages.h"

static ALWAYS_INLINE void copy_primitives(struct abi_primitive *restrict batch,
                                          const struct draw_primitives *primitives, uint32_t corner_count)
{
    const uint16_t *corners = primitives->corners;
    const uint32_t *ids = primitives->ids;
    const bool *continues = corner_count == ABI_LINES ? primitives->continues : NULL;
    for (size_t i = 0, count = primitives->count; i < count; i++) {
        for (uint32_t corner = 0; corner < 3; corner++)
            batch[i].vertices[corner] = corner < corner_count ? corners[i * corner_count + corner] : 0;
        batch[i].flags = continues && continues[i] ? ABI_PRIMITIVE_CONTINUES : 0;
        batch[i].id = ids[i];
    }
}

static bool bin_primitives(struct draw_seat *seat, const struct draw_primitives *primitives)
{
    struct draw_item *item = seat->item;
    struct abi_primitive *list = DRAW_TAKE(&seat->scratch, struct abi_primitive, primitives->count);
    struct draw_binned *binned = UTIL_NEW(&seat->lists, struct draw_binned, 1);
    if (!list || !binned)
        return false;
    if (primitives->corner_count == ABI_TRIANGLES)
        copy_primitives(list, primitives, ABI_TRIANGLES);
    else if (primitives->corner_count == ABI_LINES)
        copy_primitives(list, primitives, ABI_LINES);
    else
        copy_primitives(list, primitives, ABI_POINTS);

    struct abi_batch batch = {
        .vertices = primitives->vertices,
        .primitives = list,
        .primitive_count = primitives->count,
        .view_index = item->view_index,
    };
    if (item->pipeline->linkage->stippled) {
        draw_wait_for_turn(seat);
        batch.stipple_position = &item->stipple_position;
    }
    binned->use = item->pipeline->raster;
    binned->bins = setup_bin_batch(&seat->kept, &seat->scratch, raster_use_setup(binned->use), &batch);
    if (!binned->bins)
        return false;

    draw_count(seat, DRAW_CLIPPING_INVOCATIONS, primitives->count);
    draw_count(seat, DRAW_CLIPPING_PRIMITIVES, binned->bins->unclipped_count);
    if (binned->bins->bin_count) {
        *seat->next_binned = binned;
        seat->next_binned = &binned->next;
    }
    return true;
}

static void capture_buffer(const struct draw_linkage *linkage, const struct draw_primitives *primitives,
                           size_t corner_count, uint32_t buffer, uint8_t *target)
{
    const uint32_t stride_bytes = linkage->last_stage->xfb.stride_bytes[buffer];
    for (size_t corner = 0; corner < corner_count; corner++, target += stride_bytes) {
        const uint32_t *vertex = primitives->vertices + (size_t)primitives->corners[corner] * primitives->stride_words;
        for (uint32_t i = 0; i < linkage->capture_count; i++) {
            const struct draw_capture capture = linkage->captures[i];
            if (capture.buffer == buffer && capture.offset_bytes + 4U <= stride_bytes)
                memcpy(target + capture.offset_bytes, &vertex[capture.word], 4);
        }
    }
}

/* A primitive is written only if all of its stream's buffers have room for it. */
static void capture_primitives(struct draw_seat *seat, const struct draw_primitives *primitives, uint32_t stream)
{
    const struct draw_linkage *linkage = seat->item->pipeline->linkage;
    const struct shader_info *last = linkage->last_stage;
    struct draw_feedback *feedback = seat->item->pipeline->feedback;
    draw_count(seat, DRAW_NEEDED_PRIMITIVES + stream, primitives->count);
    draw_wait_for_turn(seat);

    uint32_t buffer_mask = 0;
    uint64_t count = primitives->count;
    for (uint32_t buffer = 0; buffer < SHADER_MAX_XFB_BUFFERS; buffer++) {
        const struct abi_span *span = &feedback->buffers[buffer];
        if (!last->xfb.stride_bytes[buffer] || last->xfb.streams[buffer] != stream || !span->data)
            continue;
        const uint64_t free_bytes = span->size_bytes - MIN(feedback->offsets_bytes[buffer], span->size_bytes);
        count = MIN(count, free_bytes / last->xfb.stride_bytes[buffer] / primitives->corner_count);
        buffer_mask |= 1U << buffer;
    }
    if (!buffer_mask || !count)
        return;

    const size_t corner_count = count * primitives->corner_count;
    UTIL_FOR_EACH_BIT(buffer, buffer_mask) {
        uint8_t *target = feedback->buffers[buffer].data + feedback->offsets_bytes[buffer];
        capture_buffer(linkage, primitives, corner_count, (uint32_t)buffer, target);
        util_clear_holes(target, corner_count * last->xfb.stride_bytes[buffer]);
        feedback->offsets_bytes[buffer] += corner_count * last->xfb.stride_bytes[buffer];
    }
    draw_count(seat, DRAW_CAPTURED_PRIMITIVES + stream, count);
}

bool draw_output(struct draw_seat *seat, const struct draw_primitives *primitives, uint32_t stream)
{
    const struct draw_pipeline *pipeline = seat->item->pipeline;
    draw_count(seat, DRAW_GENERATED_PRIMITIVES + stream, primitives->count);
    if (pipeline->raster && stream == pipeline->linkage->rasterized_stream && !bin_primitives(seat, primitives))
        return false;
    if (pipeline->feedback)
        capture_primitives(seat, primitives, stream);
    return true;
}
