/* Turns a pass's extent and a draw's state into the form that setup reads for each primitive. */
#include "compiler/shader.h"
#include "setup/internal.h"
#include <math.h>
#include <string.h>

_Static_assert((int)ABI_VERTEX_SLOTS == SHADER_VERTEX_SLOTS && (int)ABI_POSITION_SLOT == SHADER_SLOT_POSITION,
               "vertices are laid out by the compiler's slots");

#define CENTRE_PATTERN UINT64_C(0x8888888888888888)

static int16_t first_pixel(int64_t x)
{
    return (int16_t)CLAMP(x, 0, SETUP_MAX_EXTENT_PIXELS);
}

struct setup_box setup_box_of_rect(VkRect2D rect)
{
    return (struct setup_box){
        .x0 = first_pixel(rect.offset.x),
        .y0 = first_pixel(rect.offset.y),
        .x1 = (int16_t)(first_pixel((int64_t)rect.offset.x + rect.extent.width) - 1),
        .y1 = (int16_t)(first_pixel((int64_t)rect.offset.y + rect.extent.height) - 1),
    };
}

void setup_target_init(struct setup_target *target, VkRect2D area, uint32_t layer_count, bool multiview,
                       VkFormat depth_format)
{
    *target = (struct setup_target){
        .area = setup_box_of_rect(area),
        .layer_count = layer_count,
        .bin_shift = ABI_TILE_SHIFT,
        .multiview = multiview,
        .float_depth = depth_format == VK_FORMAT_D32_SFLOAT,
        .depth_unit = depth_format == VK_FORMAT_D16_UNORM ? 0x1p-15F : 0x1p-23F,
    };
    uint32_t last_x = (uint32_t)MAX(target->area.x1, 0), last_y = (uint32_t)MAX(target->area.y1, 0);
    while (((last_x >> target->bin_shift) + 1) * ((last_y >> target->bin_shift) + 1) > 1U << SETUP_BIN_BITS)
        target->bin_shift++;
    target->bins_per_row = (last_x >> target->bin_shift) + 1;
}

enum abi_primitive_kind setup_drawn_kind(enum abi_primitive_kind kind, VkPolygonMode mode)
{
    if (kind != ABI_TRIANGLES)
        return kind;
    return mode == VK_POLYGON_MODE_POINT ? ABI_POINTS : mode == VK_POLYGON_MODE_LINE ? ABI_LINES : ABI_TRIANGLES;
}

/* The first pixel whose centre is not before x. */
static int16_t first_centre(float x)
{
    return x > 0 ? first_pixel((int64_t)ceilf(MIN(x, 0x1p20F) - 0.5F)) : 0;
}

static struct setup_viewport make_viewport(const struct setup_state *state, const VkViewport *from, VkRect2D scissor)
{
    float half_width = from->width / 2, half_height = from->height / 2, depth = from->maxDepth - from->minDepth;
    struct setup_viewport viewport = {
        .scale = {half_width * SETUP_SUBPIXELS, half_height * SETUP_SUBPIXELS, depth},
        .offset = {(from->x + half_width) * SETUP_SUBPIXELS, (from->y + half_height) * SETUP_SUBPIXELS, from->minDepth},
        .scissor = setup_box_intersect(setup_box_of_rect(scissor), state->target->area),
    };
    if (state->rasterization.depth_negative_one_to_one) {
        viewport.scale[2] = depth / 2;
        viewport.offset[2] = (from->minDepth + from->maxDepth) / 2;
    }
    /* This clips triangles at the sides. It also cuts wide lines and points there, which the specification does not
     * ask for, but other drivers do and the CTS checks. */
    struct setup_box inside = {
        .x0 = first_centre(from->x),
        .y0 = first_centre(from->y + MIN(from->height, 0)),
        .x1 = (int16_t)(first_centre(from->x + from->width) - 1),
        .y1 = (int16_t)(first_centre(from->y + MAX(from->height, 0)) - 1),
    };
    viewport.scissor = setup_box_intersect(viewport.scissor, inside);
    return viewport;
}

static uint8_t word_or_zero(const struct abi_vertex_layout *layout, uint32_t slot)
{
    return abi_vertex_has(layout, slot) ? (uint8_t)abi_vertex_word(layout, slot) : 0;
}

static uint64_t standard_pattern(uint32_t samples)
{
    return samples == 8 ? 0x1ffb71d3359db759 : samples == 4 ? 0xeaa26e26 : samples == 2 ? 0x44cc : CENTRE_PATTERN;
}

static int32_t reach_of(uint64_t pattern, uint32_t samples)
{
    int32_t reach = 0;
    for (uint32_t i = 0; pattern != CENTRE_PATTERN && i < 2 * MIN(samples, ABI_MAX_SAMPLES); i++)
        reach = MAX(reach, __builtin_abs((int32_t)abi_sample_sixteenths(pattern, i / 2, i % 2) - 8));
    return reach * SETUP_SUBPIXELS / 16;
}

bool setup_state_init(struct setup_state *state, struct util_arena *arena, const struct setup_target *target,
                      const struct state_graphics *graphics, enum abi_primitive_kind kind,
                      const struct abi_vertex_layout *layout, const struct shader_info *fragment)
{
    *state = (struct setup_state){
        .target = target,
        .viewport_count = CLAMP(graphics->viewports.count, 1, ABI_MAX_VIEWPORTS),
        .rasterization = graphics->rasterization,
        .kind = kind,
        .drawn = setup_drawn_kind(kind, graphics->rasterization.polygon_mode),
        .outline = SETUP_OUTLINE_PARALLELOGRAM,
        .sample_pattern = standard_pattern(graphics->multisample.samples),
        .layout = *layout,
        .interpolation = fragment ? fragment->fragment.interpolation : NULL,
        .stride_words = abi_vertex_stride_words(layout),
        .point_size_word = word_or_zero(layout, SHADER_SLOT_POINT_SIZE),
        .layer_word = target->multiview ? 0 : word_or_zero(layout, SHADER_SLOT_LAYER),
        .viewport_word = word_or_zero(layout, SHADER_SLOT_VIEWPORT_INDEX),
    };
    if (util_bit_rank(layout->slots, SHADER_VERTEX_SLOTS) > util_bit_rank(layout->slots, SHADER_SLOT_CULL_DISTANCE)) {
        state->cull_word = (uint8_t)abi_vertex_word(layout, SHADER_SLOT_CULL_DISTANCE);
        state->cull_count = (uint8_t)(abi_vertex_word(layout, SHADER_VERTEX_SLOTS) - state->cull_word);
    }

    float width = state->rasterization.line_width;
    state->line_width = width > 1 ? MIN(width, SETUP_MAX_LINE_WIDTH) : 1;
    if (graphics->multisample.has_locations && graphics->multisample.samples > 1)
        memcpy(&state->sample_pattern, graphics->multisample.locations, sizeof(state->sample_pattern));
    if (state->rasterization.conservative)
        state->rasterization.line_mode = VK_LINE_RASTERIZATION_MODE_RECTANGULAR;
    state->coverage_pattern = state->sample_pattern;
    VkLineRasterizationMode line_mode = state->rasterization.line_mode;
    if (state->drawn == ABI_TRIANGLES) {
        state->outline = SETUP_OUTLINE_TRIANGLE;
    } else if (state->drawn == ABI_LINES && line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM) {
        state->outline = SETUP_OUTLINE_STRIP;
        state->line_width = nearbyintf(state->line_width);
        state->coverage_pattern = CENTRE_PATTERN;
    } else if (state->drawn == ABI_LINES && line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH) {
        state->coverage_pattern = CENTRE_PATTERN;
    }
    state->reach_subpixels = reach_of(state->coverage_pattern, graphics->multisample.samples);
    if (state->rasterization.conservative == VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT) {
        /* A subpixel more makes up for snapping. */
        const float extra = state->rasterization.overestimation;
        state->reach_subpixels =
            SETUP_SUBPIXELS / 2 + 1 +
            (extra > 0 ? (int32_t)ceilf(MIN(extra, SETUP_MAX_OVERESTIMATION_PIXELS) * SETUP_SUBPIXELS) : 0);
        state->tells_full_coverage = fragment && util_bit_test(fragment->inputs.bits, SHADER_SLOT_FULLY_COVERED);
    }

    if (!state->viewport_word)
        state->viewport_count = 1;
    struct setup_viewport *viewports = util_arena_take(arena, state->viewport_count * sizeof(*viewports), 8);
    if (!viewports)
        return false;
    for (uint32_t i = 0; i < state->viewport_count; i++)
        viewports[i] = make_viewport(state, &graphics->viewports.viewports[i], graphics->viewports.scissors[i]);
    state->viewports = viewports;
    return true;
}
