/* Finds the draws whose shaders read an attachment of their own pass.
 *
 * Input attachments and feedback loops say so. Sampling an attachment without saying so is a mistake, but one that
 * works on other CPU drivers, so it is looked for too: by the shader's descriptors, or, since those of an array may be
 * any, by a barrier before the draw. Only attachments in a layout that allows sampling are looked at.
 *
 * Reading what no draw has written, such as a read-only depth attachment, holds nothing up. */
#include "raster/internal.h"

static uint32_t attachments_at(const struct raster *raster, uintptr_t texels)
{
    uint32_t mask = 0;
    UTIL_FOR_EACH_BIT(i, raster->readable_mask) {
        const struct format_surface *surface = &raster->pass.attachments[i].surface;
        mask |=
            (uint32_t)(texels - (uintptr_t)surface->memory < raster->target.layer_count * surface->sheet_stride_bytes)
            << i;
    }
    return mask;
}

static uint32_t sampled_attachments(const struct raster *raster, const struct raster_draw_info *info, bool *unsure)
{
    const uint32_t site_count = raster->readable_mask ? program_shader_site_count(info->fragment) : 0;
    if (site_count && raster->has_barrier)
        return raster->readable_mask;
    uint32_t mask = 0;
    for (uint32_t site = 0; site < site_count; site++) {
        const uintptr_t texels = program_shader_site_texels(info->fragment, site, info->resources);
        mask |= attachments_at(raster, texels);
        *unsure |= !texels;
    }
    return mask;
}

void raster_note_writes(struct raster *raster, struct raster_draw *draw, uint32_t attachment_mask)
{
    draw->written_mask |= (uint16_t)attachment_mask;
    draw->overtakes_readers |= (attachment_mask & raster->read_mask) >> ABI_ATTACHMENT_DEPTH;
    raster->written_mask |= attachment_mask;
}

static enum raster_reads find_reads(const struct raster *raster, const struct raster_draw_info *info, uint16_t *mask)
{
    const bool declared = program_shader_info(info->fragment)->fragment.reads_attachments || info->state->feedback_loop;
    bool unsure = false;
    *mask = (uint16_t)(declared ? raster->attachment_mask : sampled_attachments(raster, info, &unsure));
    if (declared || *mask & raster->written_mask)
        return RASTER_READS_DRAWN;
    return unsure ? RASTER_READS_UNKNOWN : RASTER_READS_OTHERS;
}

void raster_note_reads(struct raster *raster, struct raster_draw *draw, const struct raster_draw_info *info)
{
    draw->reads = find_reads(raster, info, &draw->read_mask);
    raster->read_mask |= draw->read_mask;
}

bool raster_reads_alike(const struct raster *raster, const struct raster_draw *draw,
                        const struct raster_draw_info *info)
{
    uint16_t mask;
    return !raster->readable_mask || !info->fragment ||
           (find_reads(raster, info, &mask) == draw->reads && mask == draw->read_mask);
}
