/* Blits and resolves. This file maps the target's rows and sheets to the source's, and lower/texel/blit.h does the
 * rest. A resolve is a blit without scaling, from a source of several samples. */
#include "compiler/lower/texel/blit.h"
#include "exec/transfer_internal.h"
#include "program/program.h"

enum { TEXEL_COST_BYTES = 32 };

/* Target texels `first` up to `end` along one axis, and where they are in the source. */
struct axis {
    uint32_t first, end;
    int32_t source_from, source_to; /* The edges that `first` and `end` map to; descending for a mirror image. */
    uint32_t source_last;
};

struct blit {
    const struct exec_transfer_context *context;
    struct exec_sheets target, source; /* Along z, the axis counts from their first sheets. */
    struct axis x, y, z;
    struct lower_blit_key key;
    struct program_routine *routine;
};

/* The two source texels around the centre of a target texel. Without a filter, both are the nearest. */
struct taps {
    uint32_t at[2];
    float second_weight;
};

static struct axis make_axis(int32_t source_from, int32_t source_to, int32_t target_from, int32_t target_to,
                             uint32_t source_extent)
{
    if (target_from > target_to)
        return (struct axis){(uint32_t)target_to, (uint32_t)target_from, source_to, source_from, source_extent - 1};
    return (struct axis){(uint32_t)target_from, (uint32_t)target_to, source_from, source_to, source_extent - 1};
}

static int64_t axis_length(const struct axis *axis)
{
    return axis->end - axis->first;
}

static bool has_scale(const struct axis *axis, int32_t scale)
{
    return axis->source_to - axis->source_from == scale * axis_length(axis);
}

/* Whether a filter would change nothing, because every centre falls on one of the source's. */
static bool hits_centres(const struct axis *axis)
{
    return has_scale(axis, 1) || has_scale(axis, -1);
}

/* Whether each stamp of the target comes from `scale` whole stamps of the source. */
static bool follows_stamps(const struct axis *axis, int32_t scale)
{
    return has_scale(axis, scale) && (axis->source_from - scale * (int32_t)axis->first) % FORMAT_STAMP_SIZE == 0;
}

/* Exact, in units of 1 / (2 * length) texels. */
static struct taps axis_taps(const struct axis *axis, uint32_t texel, bool filtered)
{
    const int64_t unit = 2 * axis_length(axis);
    int64_t position =
        axis->source_from * unit + (2 * (int64_t)(texel - axis->first) + 1) * (axis->source_to - axis->source_from);
    if (filtered)
        position -= unit / 2;
    position = CLAMP(position, 0, axis->source_last * unit);

    uint32_t first = (uint32_t)(position / unit);
    if (!filtered)
        return (struct taps){{first, first}};
    return (struct taps){{first, MIN(first + 1, axis->source_last)}, (float)(position % unit) / (float)unit};
}

static bool reads_stamps(const struct blit *blit)
{
    return blit->key.path == LOWER_BLIT_SAME_STAMP || blit->key.path == LOWER_BLIT_HALVE;
}

static void aim_at_stamps(const struct blit *blit, const struct format_surface *source, uint32_t stamp_y,
                          struct lower_blit_arguments *arguments)
{
    const uint32_t scale = blit->key.path == LOWER_BLIT_HALVE ? 2 : 1;
    uint32_t x = (uint32_t)blit->x.source_from - scale * (blit->x.first % FORMAT_STAMP_SIZE);
    uint32_t y = (uint32_t)blit->y.source_from + scale * (stamp_y - blit->y.first);
    arguments->source_rows[0][0][0] = (uintptr_t)format_block_address(source, x, y);
}

/* The lanes of one row of a stamp. */
static uint32_t row_lanes(const struct blit *blit, uint32_t y)
{
    return lower_blit_goes_by_rows(&blit->key) ? 0xfU << y % FORMAT_STAMP_SIZE * FORMAT_STAMP_SIZE
                                               : 0x33U << format_tiled_y(y);
}

/* Rows of the stamp that are outside the target read the nearest one inside, so that every lane's address is good. */
static void aim_at_rows(const struct blit *blit, const struct format_surface sheets[2], uint32_t stamp_y,
                        struct lower_blit_arguments *arguments)
{
    const uint32_t block_height = format_info(blit->key.source_format)->block_height;
    for (uint32_t y = stamp_y; y < stamp_y + FORMAT_STAMP_SIZE; y++) {
        struct taps rows =
            axis_taps(&blit->y, CLAMP(y, blit->y.first, blit->y.end - 1), blit->key.path != LOWER_BLIT_NEAREST);
        for (uint32_t row = 0; row < 2; row++) {
            uintptr_t near = (uintptr_t)format_block_address(&sheets[0], 0, rows.at[row] / block_height);
            uintptr_t far = (uintptr_t)format_block_address(&sheets[1], 0, rows.at[row] / block_height);
            UTIL_FOR_EACH_BIT(lane, row_lanes(blit, y)) {
                arguments->source_rows[0][row][lane] = near;
                arguments->source_rows[1][row][lane] = far;
                arguments->rows_in_block[row][lane] = rows.at[row] % block_height;
                arguments->lower_row_weights[lane] = rows.second_weight;
            }
        }
    }
}

static void blit_band(const void *job, uint32_t surface, uint32_t first_row, uint32_t end_row, uint32_t seat)
{
    const struct blit *blit = job;
    struct program_worker **worker = &blit->context->workers[seat];
    if (!*worker)
        *worker = program_worker_create(blit->context->programs);
    if (!*worker) {
        program_cancel(blit->context->programs, "no memory for a worker");
        return;
    }

    const uint32_t z = blit->z.first + surface;
    const struct taps sheets = axis_taps(&blit->z, z, blit->key.path == LOWER_BLIT_TRILINEAR);
    const struct format_surface target = format_surface_from(blit->target.surface, z, 0);
    const struct format_surface sources[2] = {format_surface_from(blit->source.surface, sheets.at[0], 0),
                                              format_surface_from(blit->source.surface, sheets.at[1], 0)};
    struct lower_blit_arguments arguments = {
        .far_sheet_weight = sheets.second_weight,
        .last_source_x = blit->x.source_last,
        .source_row_stride_bytes = sources[0].row_stride_bytes,
        .sample_stride_bytes = sources[0].sample_stride_bytes,
        .x_scale = (float)(blit->x.source_to - blit->x.source_from) / (float)axis_length(&blit->x),
        .x_origin = (float)blit->x.source_from,
        .target_row_stride_bytes = target.row_stride_bytes,
        .first_x = blit->x.first,
        .end_x = blit->x.end,
    };
    for (uint32_t stamp_y = first_row & -FORMAT_STAMP_SIZE; stamp_y < end_row; stamp_y += FORMAT_STAMP_SIZE) {
        arguments.target_row = (uintptr_t)format_block_address(&target, 0, stamp_y);
        arguments.row_lanes = 0;
        for (uint32_t y = MAX(stamp_y, first_row); y < MIN(stamp_y + FORMAT_STAMP_SIZE, end_row); y++)
            arguments.row_lanes |= row_lanes(blit, y);
        if (reads_stamps(blit))
            aim_at_stamps(blit, &sources[0], stamp_y, &arguments);
        else
            aim_at_rows(blit, sources, stamp_y, &arguments);
        program_run(blit->routine, *worker, &arguments);
    }
    format_wrap(&target,
                (struct format_rect){blit->x.first, first_row, blit->x.end - blit->x.first, end_row - first_row});
}

static void run_path(struct blit blit, enum lower_blit_path path)
{
    if (!axis_length(&blit.x) || !axis_length(&blit.y) || !axis_length(&blit.z))
        return;
    blit.key.path = (uint8_t)path;
    blit.routine = program_routine(blit.context->programs, &lower_blit_recipe, &blit.key, NULL, NULL);
    if (!blit.routine)
        return;
    program_expect(blit.routine,
                   (uint64_t)(axis_length(&blit.x) * axis_length(&blit.y) * axis_length(&blit.z)) / ABI_LANES);
    exec_run_bands(blit.context, &(struct exec_bands){
                                     .run = blit_band,
                                     .job = &blit,
                                     .surface_count = (uint32_t)axis_length(&blit.z),
                                     .first_row = blit.y.first,
                                     .end_row = blit.y.end,
                                     .row_cost_bytes = (uint64_t)axis_length(&blit.x) * TEXEL_COST_BYTES,
                                 });
}

/* Shortens a halving axis to its whole stamps, and returns what is left over. */
static struct axis split_off_partial_stamp(struct axis *axis)
{
    struct axis rest = *axis;
    axis->end &= -FORMAT_STAMP_SIZE;
    axis->source_to = axis->source_from + 2 * (int32_t)axis_length(axis);
    rest.first = axis->end;
    rest.source_from = axis->source_to;
    return rest;
}

static void run_halving(struct blit blit)
{
    struct blit bottom = blit;
    bottom.y = split_off_partial_stamp(&blit.y);
    struct blit right = blit;
    right.x = split_off_partial_stamp(&blit.x);
    run_path(blit, LOWER_BLIT_HALVE);
    run_path(right, LOWER_BLIT_BILINEAR);
    run_path(bottom, LOWER_BLIT_BILINEAR);
}

static void run_best_path(const struct blit *blit, VkFilter filter)
{
    const struct axis *x = &blit->x, *y = &blit->y;
    const bool in_place =
        blit->key.source_tiling < FORMAT_PAGED && format_info(blit->key.source_format)->kind != FORMAT_COMPRESSED;
    if (filter == VK_FILTER_LINEAR && !hits_centres(&blit->z))
        run_path(*blit, LOWER_BLIT_TRILINEAR);
    else if (in_place && blit->key.source_tiling == FORMAT_TILED && follows_stamps(x, 1) && follows_stamps(y, 1))
        run_path(*blit, LOWER_BLIT_SAME_STAMP);
    else if (filter == VK_FILTER_NEAREST || (hits_centres(x) && hits_centres(y)))
        run_path(*blit, LOWER_BLIT_NEAREST);
    else if (in_place && follows_stamps(x, 2) && follows_stamps(y, 2) && !((x->first | y->first) % FORMAT_STAMP_SIZE))
        run_halving(*blit);
    else
        run_path(*blit, LOWER_BLIT_BILINEAR);
}

static struct blit plan_aspect(const struct exec_transfer_context *context, const struct exec_image_blit *request,
                               VkImageAspectFlags aspect)
{
    const VkImageBlit *region = &request->region;
    const VkOffset3D *from = region->srcOffsets, *to = region->dstOffsets;
    struct blit blit = {
        .context = context,
        .target = exec_sheets(request->target, aspect, &region->dstSubresource, 0, 0),
        .source = exec_sheets(request->source, aspect, &region->srcSubresource, 0, 0),
    };
    const struct format_surface *source = &blit.source.surface, *target = &blit.target.surface;
    const struct format_level *level = blit.source.level;
    blit.x = make_axis(from[0].x, from[1].x, to[0].x, to[1].x, level->width);
    blit.y = make_axis(from[0].y, from[1].y, to[0].y, to[1].y, level->height);
    blit.z = make_axis(blit.source.volume ? from[0].z : 0, blit.source.volume ? from[1].z : (int32_t)blit.source.count,
                       blit.target.volume ? to[0].z : 0, blit.target.volume ? to[1].z : (int32_t)blit.target.count,
                       blit.source.volume ? level->sheets : blit.source.count);
    blit.key = (struct lower_blit_key){
        .source_format = source->format,
        .target_format = target->format,
        .samples = 1,
        .source_tiling = (uint8_t)source->tiling,
        .target_tiling = (uint8_t)target->tiling,
    };
    return blit;
}

static VkOffset3D far_corner(VkOffset3D offset, VkExtent3D extent)
{
    return (VkOffset3D){offset.x + (int32_t)extent.width, offset.y + (int32_t)extent.height,
                        offset.z + (int32_t)extent.depth};
}

static VkOffset3D diagonal(const VkOffset3D corners[2])
{
    return (VkOffset3D){corners[1].x - corners[0].x, corners[1].y - corners[0].y, corners[1].z - corners[0].z};
}

/* A blit that converts, scales and mirrors nothing is a copy, which needs no routine. */
static bool blit_as_copy(const struct exec_transfer_context *context, const struct exec_image_blit *blit)
{
    const VkImageBlit *region = &blit->region;
    VkOffset3D from = diagonal(region->srcOffsets), to = diagonal(region->dstOffsets);
    if (blit->source->format != blit->target->format || memcmp(&from, &to, sizeof(from)) != 0 || from.x <= 0 ||
        from.y <= 0 || from.z <= 0)
        return false;
    const VkImageCopy copy = {region->srcSubresource,
                              region->srcOffsets[0],
                              region->dstSubresource,
                              region->dstOffsets[0],
                              {(uint32_t)from.x, (uint32_t)from.y, (uint32_t)from.z}};
    exec_copy_image(context, &(struct exec_image_copy){blit->target, blit->source, copy});
    return true;
}

void exec_blit_image(const struct exec_transfer_context *context, const struct exec_image_blit *blit)
{
    if (blit_as_copy(context, blit))
        return;
    UTIL_FOR_EACH_BIT(bit, blit->region.srcSubresource.aspectMask) {
        const struct blit aspect = plan_aspect(context, blit, 1U << bit);
        run_best_path(&aspect, blit->filter);
    }
}

void exec_resolve_image(const struct exec_transfer_context *context, const struct exec_image_resolve *resolve)
{
    const VkImageCopy *region = &resolve->images.region;
    const struct exec_image_blit request = {
        .target = resolve->images.target,
        .source = resolve->images.source,
        .region = {region->srcSubresource,
                   {region->srcOffset, far_corner(region->srcOffset, region->extent)},
                   region->dstSubresource,
                   {region->dstOffset, far_corner(region->dstOffset, region->extent)}},
    };
    UTIL_FOR_EACH_BIT(bit, region->srcSubresource.aspectMask) {
        const VkResolveModeFlagBits mode =
            1U << bit == VK_IMAGE_ASPECT_STENCIL_BIT ? resolve->stencil_mode : resolve->mode;
        struct blit blit = plan_aspect(context, &request, 1U << bit);
        struct lower_blit_key *key = &blit.key;
        if (resolve->as_codes)
            key->source_format = key->target_format = format_without_srgb(key->source_format);
        if (mode == VK_RESOLVE_MODE_MIN_BIT || mode == VK_RESOLVE_MODE_MAX_BIT)
            key->extreme = mode;
        if (key->extreme ||
            (mode == VK_RESOLVE_MODE_AVERAGE_BIT && !format_is_integer(format_info(key->source_format))))
            key->samples = (uint8_t)blit.source.surface.samples;
        if (mode != VK_RESOLVE_MODE_NONE)
            run_best_path(&blit, VK_FILTER_NEAREST);
    }
}
