/* Sampler YCbCr conversion. Chroma is reconstructed implicitly: each plane is filtered as an image of its own. */
#include "compiler/lower/sample/sample.h"

/* One plane, or the luma or chroma of a subsampled format. */
static struct sample_color filter_plane(const struct sample_state *image, uint32_t plane, const uint32_t shifts[2],
                                        struct ir_value *const image_coords[3])
{
    struct ir_builder *b = image->b;
    struct sample_state state = *image;
    struct image_view *view = &state.view;
    view->plane = plane;
    view->format = view->decoded = format_info(image->view.format->planes[plane].format);

    struct ir_value *coords[3] = {image_coords[0], image_coords[1], image_coords[2]};
    struct image_level luma = image_level(&image->view, NULL);
    for (uint32_t axis = 0; axis < MIN(state.axes, 2U); axis++) {
        view->shifts[axis] = shifts[axis];
        if (!shifts[axis])
            continue;
        state.linear = ir_bool(b, view->key.chroma_linear);
        /* A cosited sample lies at the centre of its first luma texel: half of one before its own texel's centre. */
        if (!(view->key.chroma_midpoint >> axis & 1))
            coords[axis] = ir_fadd(b, coords[axis], ir_fdiv(b, ir_f32(b, 0.5F), ir_i2f32(b, luma.size[axis])));
    }
    state.packed = sample_can_pack(&state);
    return sample_unpack(&state, sample_filter_level(&state, NULL, coords));
}

struct sample_color sample_filter_planes(const struct sample_state *state, struct ir_value *const coords[3])
{
    const struct format_info *format = state->view.format;
    if (format->kind == FORMAT_SUBSAMPLED) {
        struct sample_color color = filter_plane(state, 0, (const uint32_t[]){1, 0}, coords);
        color.words[1] = filter_plane(state, 0, (const uint32_t[]){0, 0}, coords).words[1];
        return color;
    }

    struct sample_color color = {.words[3] = ir_f32(state->b, 1)};
    for (uint32_t plane = 0; plane < format->plane_count; plane++) {
        const uint32_t shifts[] = {format->planes[plane].shift_x, format->planes[plane].shift_y};
        struct sample_color filtered = filter_plane(state, plane, shifts, coords);
        /* A plane with both chroma channels has blue first. */
        uint32_t next = 0;
        for (uint32_t channel = 3; channel-- > 0;) {
            if (format->channels[channel].plane == plane)
                color.words[channel] = filtered.words[next++];
        }
    }
    return color;
}

/* Luma goes to [0, 1], and chroma to [-0.5, 0.5]. */
static struct ir_value *expand_range(const struct image_view *view, uint32_t component, struct ir_value *value)
{
    uint32_t source = image_swizzle_source(view, component);
    uint32_t bits = source <= ABI_SWIZZLE_A ? view->decoded->channels[source].bits : 0;
    double codes = (double)(UINT64_C(1) << (bits ? bits : 8)), step = codes / 256;
    bool luma = component == 1;

    double scale = 1, bias = luma ? 0 : -codes / 2 / (codes - 1);
    if (view->key.ycbcr_narrow) {
        double range = luma ? 219 : 224;
        scale = (codes - 1) / (range * step);
        bias = -(luma ? 16 : 128) / range;
    }
    return ir_ffma(view->b, value, ir_f32(view->b, (float)scale), ir_f32(view->b, (float)bias));
}

void sample_convert_ycbcr(const struct image_view *view, struct ir_value *channels[4])
{
    /* The shares of red and blue in luma. */
    static const struct {
        double red, blue;
    } models[] = {
        [VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709] = {0.2126, 0.0722},
        [VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601] = {0.299, 0.114},
        [VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020] = {0.2627, 0.0593},
    };
    uint32_t model = view->key.ycbcr_model;
    if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_RGB_IDENTITY || model >= ARRAY_COUNT(models) ||
        format_is_integer(view->decoded))
        return;
    for (uint32_t i = 0; i < 3; i++)
        channels[i] = expand_range(view, i, channels[i]);
    if (model == VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY)
        return;

    struct ir_builder *b = view->b;
    double red = models[model].red, blue = models[model].blue, green = 1 - red - blue;
    struct ir_value *cr = channels[0], *y = channels[1], *cb = channels[2];
    channels[0] = ir_ffma(b, cr, ir_f32(b, (float)(2 - 2 * red)), y);
    channels[2] = ir_ffma(b, cb, ir_f32(b, (float)(2 - 2 * blue)), y);
    channels[1] = ir_ffma(b, cr, ir_f32(b, (float)(-red * (2 - 2 * red) / green)), y);
    channels[1] = ir_ffma(b, cb, ir_f32(b, (float)(-blue * (2 - 2 * blue) / green)), channels[1]);
}
