/* The `image` instruction's encoding, and the builder that turns one into plain IR for a known key.
 *
 * Its sources are the addresses of the two descriptors, then the operands that its form lists, lowest first. What
 * needs no descriptor has been done by then: coordinates are projected, and implicit derivatives are gradients. So an
 * operation works on each lane alone, and means the same inlined, in a routine, and for any subset of the lanes. */
#pragma once
#include "compiler/lower/image/image.h"

enum image_operand {
    IMAGE_COORD, /* 4 */
    IMAGE_DREF = IMAGE_COORD + 4,
    IMAGE_BIAS,
    IMAGE_MIN_LOD,
    IMAGE_LOD,
    IMAGE_DDX,                    /* 3 */
    IMAGE_DDY = IMAGE_DDX + 3,    /* 3 */
    IMAGE_OFFSET = IMAGE_DDY + 3, /* 3 */
    IMAGE_SAMPLE = IMAGE_OFFSET + 3,
    IMAGE_TEXEL, /* 4 */
    IMAGE_OPERAND_COUNT = IMAGE_TEXEL + 4,
};

enum { IMAGE_SOURCE_IMAGE, IMAGE_SOURCE_SAMPLER, IMAGE_SOURCE_OPERANDS };

/* The instruction's immediate. */
union image_form {
    uint64_t bits;
    struct {
        uint32_t operands : IMAGE_OPERAND_COUNT; /* A bit for each that is present. */
        uint32_t op : 4;                         /* enum lower_image_op */
        uint32_t dim : 3;                        /* enum lower_image_dim, but never LOWER_IMAGE_SUBPASS */
        uint32_t arrayed : 1;
        uint32_t gather_component : 2;
        uint32_t residency : 1;
        uint32_t site : 29; /* The index in the shader's `sites`, from lower_descriptors() on. */
        uint32_t coherent : 1;
        uint32_t writes : 1; /* IR_IMAGE_WRITES */
    };
};

static_assert(sizeof(union image_form) == sizeof(uint64_t), "A form is an immediate");
UTIL_ASSERT_FITS(LOWER_IMAGE_QUERY_LOD, 4);
UTIL_ASSERT_FITS(LOWER_IMAGE_BUFFER, 3);

/* One operation on uniform descriptors whose keys are known. */
struct image_operation {
    union image_form form;
    struct lower_image_key key;
    struct ir_value *image, *sampler; /* Never zero. */
    struct ir_value *operands[IMAGE_OPERAND_COUNT];
};

static inline bool image_form_filters(union image_form form)
{
    return form.op == LOWER_IMAGE_SAMPLE || form.op == LOWER_IMAGE_GATHER || form.op == LOWER_IMAGE_QUERY_LOD;
}

/* How many coordinates come before the layer. */
static inline uint32_t image_form_coords(union image_form form)
{
    if (form.dim == LOWER_IMAGE_3D || (form.dim == LOWER_IMAGE_CUBE && image_form_filters(form)))
        return 3;
    return form.dim == LOWER_IMAGE_1D || form.dim == LOWER_IMAGE_BUFFER ? 1 : 2;
}

enum ir_type image_operand_type(union image_form form, enum image_operand operand);
/* The operands that the form may have. */
uint32_t image_form_allowed_operands(union image_form form);
uint32_t image_form_result_count(union image_form form);

/* Fills all four results, as U32. */
void image_build(struct ir_builder *b, const struct image_operation *operation, struct ir_value *results[4]);
