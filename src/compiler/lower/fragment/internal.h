/* Sixteen fragments as the fragment recipes see them, and the steps that those recipes are made of.
 *
 * The lanes are one stamp of one primitive, or four packed quads. The formulas are the same for both, and so are the
 * results; only what is uniform in a stamp is the same in each quad. */
#pragma once
#include "compiler/lower/fragment/fragment.h"
#include "compiler/lower/fragment/interpolate.h"

enum { LOWER_MAX_COVERAGE = 4 * LOWER_MAX_COARSE_SAMPLES };

struct lower_fragments {
    struct ir_builder *b;
    const struct lower_tests_key *tests;
    bool packed, affine;
    struct ir_value *planes_offset_bytes;
    struct ir_value *position; /* As the list has it. */
    /* The samples that the lanes stand for: all of them, or one at a time when each is shaded. */
    uint32_t sample_count;
    struct ir_value *samples[LOWER_MAX_COVERAGE];
    struct ir_value *coverage[LOWER_MAX_COVERAGE]; /* Uniform, with a bit for each lane. */

    /* Only where the lanes are fragments that may have several pixels; see coarse.c. Offsets then count fragments. */
    struct ir_value *rate;
    struct ir_value *size[2], *displacement[2]; /* F32, in pixels. The second leads from the lane's own pixel. */
    struct lower_offset offsets[LOWER_MAX_COVERAGE];
};

/* A plane at the lanes' centres, and its slopes. */
struct lower_plane {
    struct ir_value *centre, *dx, *dy;
};

#define LOWER_ARGUMENT(b, type, field)                                                                                 \
    ir_load_field(b, type, ir_parameter(b, ABI_PARAMETER_ARGUMENTS), offsetof(struct abi_fragment_arguments, field))

/* fragment/lanes.c */
/* Reads the entry at this offset of the list: one sample of it, or all if that is NULL. */
void lower_read_entry(struct lower_fragments *f, struct ir_value *offset_bytes, struct ir_value *sample);
struct ir_value *lower_entry_planes(const struct lower_fragments *f, struct ir_value *offset_bytes);
/* A bit for each lane that has a covered sample. */
struct ir_value *lower_covered_pixels(const struct lower_fragments *f);
/* Takes the lanes where `keep` is false out of one sample's coverage. */
void lower_keep_sample(struct lower_fragments *f, uint32_t index, struct ir_value *keep);
/* Adds to a word of abi_fragment_results. */
void lower_count(struct ir_builder *b, size_t result_offset_bytes, struct ir_value *amount);

/* The pixel's column or row in the framebuffer, less `from` (U32), as an F32. */
struct ir_value *lower_pixel_coord(const struct lower_fragments *f, uint32_t axis, struct ir_value *from);
struct ir_address lower_tile_address(struct ir_builder *b, size_t surface_offset_bytes, struct ir_value *sample,
                                     struct ir_value *row, struct ir_value *texel, uint32_t texel_bytes);
/* The lanes' texels at one of their samples, in a surface of the arguments or in an attachment. */
struct ir_address lower_surface_address(const struct lower_fragments *f, size_t surface_offset_bytes, uint32_t index,
                                        uint32_t texel_bytes);
struct ir_address lower_attachment_address(const struct lower_fragments *f, uint32_t attachment, uint32_t index,
                                           uint32_t texel_bytes);
/* A word of abi_fragment_constants; `offset_bytes` is a U32 that is the same in each quad. */
struct ir_value *lower_draw_constant(struct ir_builder *b, enum ir_type type, struct ir_value *offset_bytes);

/* From the primitive's abi_planes. */
struct ir_value *lower_planes_word(const struct lower_fragments *f, enum ir_type type, size_t offset_bytes);
struct ir_value *lower_planes_half(const struct lower_fragments *f, size_t offset_bytes);
struct ir_value *lower_back_facing(const struct lower_fragments *f);
struct ir_value *lower_viewport_index(const struct lower_fragments *f);
struct lower_plane lower_plane(const struct lower_fragments *f, size_t offset_bytes);
/* The same lanes, with the planes of the vertices that the primitive had before any clipping. */
struct lower_fragments lower_with_original_vertices(const struct lower_fragments *f);
/* A word of one of its vertices, as an F32. The term of vertex 1 or 2 is how much that differs from vertex 0's. */
struct ir_value *lower_vertex_word(const struct lower_fragments *f, uint32_t vertex, uint32_t word);
struct ir_value *lower_vertex_term(const struct lower_fragments *f, uint32_t vertex, uint32_t word);

/* interpolate.c. An offset with NULL in it is the centre. */
struct ir_value *lower_plane_at(struct ir_builder *b, struct lower_plane plane, struct lower_offset offset);
struct lower_offset lower_offset_of_sample(const struct lower_fragments *f, uint32_t index);
void lower_clip_by_distance(struct lower_fragments *f);
struct ir_value *lower_sample_mask(const struct lower_fragments *f);
/* All that the body reads but for SHADER_SLOT_HELPER. */
void lower_fragment_inputs(const struct lower_fragments *f, const struct lower_fragment_key *key,
                           const struct shader_info *info, struct lower_io *io);

/* coarse.c */
struct ir_value *lower_shading_rate(const struct lower_fragments *pixels, const struct lower_fragment_key *key);
/* The fragments that a stamp's pixels make at this rate. */
struct lower_fragments lower_coarsen(const struct lower_fragments *pixels, struct ir_value *rate);
/* Gives each pixel the outputs of its fragment. */
void lower_spread_outputs(const struct lower_fragments *fragments, struct lower_io *io);

/* depth.c. The shader's depth (F32) and stencil reference may be NULL. */
void lower_depth_stencil(struct lower_fragments *f, struct ir_value *depth, struct ir_value *stencil_reference);
/* Only takes what would fail the depth test out of the coverage. */
void lower_depth_preview(struct lower_fragments *f);

/* blend.c. Channels are U32, as the shader gives them. */
void lower_write_color(const struct lower_fragments *f, uint32_t attachment, const struct lower_color_key *key,
                       struct ir_value *const first[4], struct ir_value *const second[4]);

/* advanced_blend.c. Channels are F32. */
void lower_blend_advanced(struct ir_builder *b, const struct lower_color_key *key, struct ir_value *const source[4],
                          struct ir_value *const destination[4], struct ir_value *results[4]);
