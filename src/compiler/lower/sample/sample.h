/* Sampling, in the steps of the specification's chapter on image operations:
 *
 *   sample.c          from the operands to the result, through the levels and along the line of anisotropy
 *   sample/cube.c     the face for a direction, and the neighbours across its edges
 *   sample/lod.c      the level of detail, from gradients, biases and clamps
 *   sample/wrap.c     from a coordinate to two texels and a weight
 *   sample/filter.c   texels, borders, comparisons, and their weighted sum
 *   sample/packed.c   the same sums in 16 bits, for channels of a byte
 *   sample/ycbcr.c    planes, and the colour model
 *
 * Coordinates and levels are rounded to 8 fractional bits, so a sample at a texel's centre is that texel exactly. */
#pragma once
#include "compiler/lower/image/view.h"

enum { SAMPLE_WEIGHT_BITS = ABI_LOD_FRACTION_BITS, SAMPLE_WEIGHT_ONE = 1 << SAMPLE_WEIGHT_BITS, SAMPLE_CUBE_FACES = 6 };

/* What is the same for every texel of one sample. */
struct sample_state {
    struct ir_builder *b;
    struct image_view view;
    struct abi_sampler_key key; /* Without what the view or the operation cannot do. */
    struct ir_value *sampler;
    uint32_t axes; /* Those that are filtered: two for a cube. */
    VkSamplerAddressMode modes[3];
    bool seamless;           /* A cube whose filters reach into the neighbouring faces. */
    bool packed;             /* Colours are filtered as integers; see struct sample_color. */
    struct ir_value *linear; /* BOOL: whether this lane's filter is linear. */
    struct ir_value *offsets[3], *dref;
    struct ir_value *face;  /* Of a cube. */
    struct ir_value *layer; /* The first sheet of an array's layer. */
};

#define SAMPLE_FIELD(state, member)                                                                                    \
    ir_load_field((state)->b, IR_F32, (state)->sampler, offsetof(struct abi_sampler_descriptor, member))

/* Where a sample is taken. The gradients are NULL for an explicit level of detail. */
struct sample_point {
    struct ir_value *coords[3];
    struct ir_value *gradients[2][3];
};

/* Four channels, or fewer words when packed; see sample/packed.c. */
struct sample_color {
    struct ir_value *words[4];
};

void sample_build(const struct image_view *view, const struct image_operation *operation, struct ir_value *results[4]);

/* Turns a direction and its gradients into coordinates on the face that it returns. */
struct ir_value *sample_select_face(struct ir_builder *b, struct sample_point *point);
/* Moves a tap that lies one texel outside `tap->sheet`, a face of `size` texels, onto the next face. */
void sample_cross_edge(struct ir_builder *b, struct image_tap *tap, struct ir_value *size);

struct sample_lod {
    /* F32, in which a level is SAMPLE_WEIGHT_ONE: with its bias, and the range that it is to be clamped to. */
    struct ir_value *biased, *lowest, *highest;
    /* With anisotropy: how many samples to take, as an F32, and the line to spread them over. */
    struct ir_value *count, *line[3];
};

struct sample_lod sample_find_lod(const struct sample_state *state, const struct image_operation *operation,
                                  const struct sample_point *point);

/* The two texels around a coordinate on one axis. A nearest filter has only the first, or gives the second no weight.
 */
struct sample_span {
    struct ir_value *texels[2];
    struct ir_value *outside[2]; /* BOOL: the border replaces the texel. */
    struct ir_value *weight;     /* Of the second, below SAMPLE_WEIGHT_ONE. */
    bool paired; /* The second is whatever follows the first in memory. At a clamped edge it has no weight. */
};

/* The texels are inside the level for any input, except on a seamless cube, where they may be one step outside. */
struct sample_span sample_wrap(const struct sample_state *state, uint32_t axis, struct ir_value *coord,
                               struct ir_value *size);

/* The same for a filter, to which a texel without a weight does not matter. Along x, the span may be paired. */
struct sample_span sample_wrap_to_filter(const struct sample_state *state, uint32_t axis, struct ir_value *coord,
                                         struct ir_value *size);

/* The filtered colour in one level; NULL is the first. */
struct sample_color sample_filter_level(const struct sample_state *state, struct ir_value *level,
                                        struct ir_value *const coords[3]);
/* The four texels of a linear filter in the first level, unpacked, with x changing fastest. */
void sample_footprint(const struct sample_state *state, struct ir_value *const coords[3],
                      struct sample_color texels[4]);
/* The weighted average, minimum or maximum. */
struct sample_color sample_blend(const struct sample_state *state, struct sample_color first,
                                 struct sample_color second, struct ir_value *weight);

bool sample_can_pack(const struct sample_state *state);
void sample_pack_texels(const struct sample_state *state, const struct image_tap *taps, uint32_t count,
                        struct sample_color *texels);
struct ir_value *sample_blend_halves(struct ir_builder *b, struct ir_value *first, struct ir_value *second,
                                     struct ir_value *weight);
/* A texel, packed or not, becomes a colour through one of these two. */
struct sample_color sample_blend_texels(const struct sample_state *state, struct sample_color first,
                                        struct sample_color second, struct ir_value *weight);
struct sample_color sample_unblended(const struct sample_state *state, struct sample_color texel);
/* The same colour as four channels. */
struct sample_color sample_unpack(const struct sample_state *state, struct sample_color color);

/* Opens a branch that all lanes take if any has a weight. */
void sample_push_if_weighted(struct ir_builder *b, struct ir_value *weight);
/* A colour in variables, for code that branches. */
struct sample_color sample_color_variable(struct ir_builder *b, struct sample_color initial);
void sample_color_set(struct ir_builder *b, struct sample_color variable, struct sample_color color);
struct sample_color sample_color_get(struct ir_builder *b, struct sample_color variable);

/* Filters a planar or subsampled image. */
struct sample_color sample_filter_planes(const struct sample_state *state, struct ir_value *const coords[3]);
/* Range expansion and model conversion, after the swizzle. */
void sample_convert_ycbcr(const struct image_view *view, struct ir_value *channels[4]);
