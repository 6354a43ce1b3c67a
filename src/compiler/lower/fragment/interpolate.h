/* Interpolation of a fragment shader's input somewhere else than its declaration says: the InterpolateAt functions.
 *
 * These emit into a shader's body. They read the attribute's vertices and the primitive's planes from the inputs at
 * SHADER_SLOT_INTERPOLATION, which the fragment recipe fills. */
#pragma once
#include "compiler/shader.h"

/* From the pixel's centre, in pixels, as F32. */
struct lower_offset {
    struct ir_value *x, *y;
};

/* Where the shader runs: the centre, or with sample shading the sample. */
struct lower_offset lower_shading_offset(struct ir_builder *b);
struct lower_offset lower_centroid_offset(struct ir_builder *b);
/* `sample` is a U32, and may be out of range. */
struct lower_offset lower_sample_offset(struct ir_builder *b, struct ir_value *sample);

/* What shader_input() would give for this slot at the offset: the bits of an F32, as a U32. `interpolation` has the
 * flags of enum shader_interpolation; a flat input is returned as it is. */
struct ir_value *lower_interpolate_at(struct ir_builder *b, uint32_t slot, uint32_t interpolation,
                                      struct lower_offset offset);

/* An explicit input's word at one of the primitive's three vertices, and the weight of vertex 1 or 2, as an F32.
 * Clipping changes neither. */
struct ir_value *lower_attribute_at_vertex(struct ir_builder *b, uint32_t slot, uint32_t vertex);
struct ir_value *lower_barycentric(struct ir_builder *b, uint32_t vertex, uint32_t interpolation,
                                   struct lower_offset offset);
/* Those two count from the provoking vertex, and these in the primitive's own order. */
struct ir_value *lower_attribute_in_order(struct ir_builder *b, uint32_t slot, struct ir_value *vertex);
struct ir_value *lower_weight_in_order(struct ir_builder *b, uint32_t vertex, uint32_t interpolation,
                                       struct lower_offset offset);
/* At the centre: 1/w, and the weights of vertices 1 and 2 over w. These are linear in the window. */
struct ir_value *lower_barycentric_plane(struct ir_builder *b, uint32_t index);
