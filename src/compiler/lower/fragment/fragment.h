/* The routines that work on a tile: tests alone, a fragment shader with all that surrounds it, and resolves.
 *
 * Keys have zero in a field that does not apply. */
#pragma once
#include "abi/batch.h"
#include "abi/fragment.h"
#include "compiler/lower/recipe.h"
#include <vulkan/vulkan_core.h>

UTIL_BYTES_BEGIN
struct lower_stencil_key {
    uint8_t compare;                /* VkCompareOp */
    uint8_t fail, depth_fail, pass; /* VkStencilOp */
};

/* What decides whether a sample that a primitive covers is drawn, the shader aside. */
struct lower_tests_key {
    uint32_t depth_format; /* VK_FORMAT_UNDEFINED unless the depth or its bounds are tested. */
    uint8_t samples;
    uint8_t stride_words;          /* Of a vertex. */
    uint8_t clip_word, clip_count; /* The clip distances in it. */
    uint8_t depth_compare;         /* VkCompareOp */
    bool depth_write, depth_bounds, stencil_test;
    struct lower_stencil_key stencil[2]; /* Front, back. */
    bool count_samples;
    bool ranked; /* Primitives come in any order, and equal depths are settled by their ranks. */
    uint8_t unused[2];
};

struct lower_blend_key {
    uint16_t source, destination; /* VkBlendFactor */
    VkBlendOp op;                 /* Not narrowed: those of extensions have ten digits. */
};

struct lower_color_key {
    uint32_t format; /* VK_FORMAT_UNDEFINED: nothing is written. */
    uint8_t location, write_mask;
    bool blend, logic;
    struct lower_blend_key color, alpha;
    uint16_t logic_op; /* VkLogicOp */
    uint16_t advanced; /* enum state_advanced_blend */
};

enum lower_test_order {
    LOWER_TESTS_BEFORE_SHADER,
    LOWER_TESTS_AFTER_SHADER,
    /* After it, but what fails the depth test anyway is not shaded: for shaders that only discard. */
    LOWER_TESTS_AROUND_SHADER,
};

enum { LOWER_MAX_COARSE_SAMPLES = 4 }; /* In each pixel of a fragment that has several. */

struct lower_rate_key {
    bool coarse; /* Such routines take whole stamps. */
    bool has_attachment;
    uint8_t rate, combiners[2]; /* As struct state_shading_rate has them. */
};

struct lower_fragment_key {
    struct abi_vertex_layout layout;
    struct lower_tests_key tests; /* Empty but for its samples and stride, if the tests have run on their own. */
    struct lower_color_key colors[ABI_MAX_COLOR_ATTACHMENTS];
    uint8_t order; /* enum lower_test_order */
    bool packed;   /* The list has abi_quads, not abi_stamp. */
    bool points, smooth_lines;
    bool per_sample, alpha_to_coverage, alpha_to_one;
    bool count_invocations;
    bool affine;                /* Every w is 1, so the division by it is left out. */
    bool lines, provoking_last; /* Only if the shader asks for the order of vertices. */
    struct lower_rate_key rate;
};

struct lower_tile_resolve_key {
    uint32_t format;
    uint16_t samples;
    uint16_t mode; /* VkResolveModeFlagBits */
};
UTIL_BYTES_END

UTIL_ASSERT_FITS(VK_COMPARE_OP_ALWAYS, 8);
UTIL_ASSERT_FITS(VK_STENCIL_OP_DECREMENT_AND_WRAP, 8);
UTIL_ASSERT_FITS(VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA, 16);
UTIL_ASSERT_FITS(VK_RESOLVE_MODE_MAX_BIT, 16);
UTIL_ASSERT_FITS(LOWER_TESTS_AROUND_SHADER, 8);
UTIL_ASSERT_FITS(ABI_VERTEX_SLOTS + 4, 8); /* A vertex's words. */

/* An ordering comparison that equal depths pass too. */
static inline VkCompareOp lower_or_equal(VkCompareOp op)
{
    return op | VK_COMPARE_OP_EQUAL;
}

static inline bool lower_is_advanced(VkBlendOp op)
{
    return op >= VK_BLEND_OP_ZERO_EXT && op <= VK_BLEND_OP_BLUE_EXT;
}

/* Whether a fragment shader reads this slot of its vertices, as an input or by an InterpolateAt function. */
bool lower_reads_attribute(const struct shader_info *info, uint32_t slot);
/* Whether a fragment shader's inputs depend on which of a pixel's samples are covered. */
bool lower_reads_coverage(const struct shader_info *info);
bool lower_reads_vertex_order(const struct shader_info *info);

/* Takes abi_fragment_arguments and a lower_tests_key. Tests a list of stamps, and leaves in it those that passed. */
extern const struct lower_recipe lower_tests_recipe;
/* Takes abi_fragment_arguments and a lower_fragment_key. Shades a list, and writes the attachments. */
extern const struct lower_recipe lower_fragment_recipe;
/* Takes abi_resolve_arguments and a lower_tile_resolve_key. */
extern const struct lower_recipe lower_tile_resolve_recipe;
