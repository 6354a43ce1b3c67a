/* The code of one image operation. Those without a sampler are here: reads, writes, texel pointers and queries.
 *
 * Each checks its coordinates, level and sample against the descriptor. Outside, a read gives the texel whose bits are
 * all zero and a write does nothing, as robustImageAccess2 asks. */
#include "compiler/lower/sample/sample.h"
#include "compiler/lower/texel/holes.h"

struct texel {
    struct image_level level;
    struct image_tap tap;
    struct ir_value *inside;
};

static void require_below(struct ir_builder *b, struct texel *texel, struct ir_value *value, struct ir_value *limit)
{
    if (value && !ir_is_bits(value, 0))
        texel->inside = ir_iand(b, texel->inside, ir_ult(b, value, limit));
}

static struct ir_value *level_operand(const struct image_operation *operation)
{
    struct ir_value *lod = operation->operands[IMAGE_LOD];
    return lod && !ir_is_bits(lod, 0) ? lod : NULL;
}

static struct texel locate(const struct image_view *view, const struct image_operation *operation)
{
    struct ir_builder *b = view->b;
    struct ir_value *const *operands = operation->operands;
    uint32_t axes = image_form_coords(operation->form);
    struct ir_value *coords[3] = {ir_u32(b, 0), ir_u32(b, 0), axes < 3 ? operands[IMAGE_COORD + axes] : NULL};
    for (uint32_t axis = 0; axis < axes; axis++) {
        coords[axis] = operands[IMAGE_COORD + axis] ? operands[IMAGE_COORD + axis] : ir_u32(b, 0);
        if (operands[IMAGE_OFFSET + axis])
            coords[axis] = ir_iadd(b, coords[axis], operands[IMAGE_OFFSET + axis]);
    }

    struct texel texel = {.tap = {.x = coords[0], .y = coords[1]}};
    texel.level = image_level(view, level_operand(operation));
    /* Only the width can be zero, in a texel buffer. */
    texel.inside = ir_ult(b, coords[0], texel.level.size[0]);
    if (view->key.kind == ABI_IMAGE_BUFFER)
        return texel;

    texel.tap.sheet = coords[2];
    texel.tap.sample = operands[IMAGE_SAMPLE];
    require_below(b, &texel, coords[1], texel.level.size[1]);
    require_below(b, &texel, coords[2], texel.level.size[2]);
    require_below(b, &texel, operands[IMAGE_LOD], IMAGE_FIELD(view, levels));
    require_below(b, &texel, operands[IMAGE_SAMPLE], ir_u32(b, 1U << view->key.samples_log2));
    if (view->key.has_min_lod) {
        struct ir_value *level = operands[IMAGE_LOD] ? operands[IMAGE_LOD] : ir_u32(b, 0);
        texel.inside = ir_iand(b, texel.inside, ir_ule(b, image_lowest_level(view), level));
    }
    return texel;
}

static uint32_t access_flags(const struct image_operation *operation)
{
    return operation->form.coherent ? IR_VOLATILE : IR_OFTEN_CONTIGUOUS;
}

static void build_read(const struct image_view *view, const struct image_operation *operation,
                       struct ir_value *results[4])
{
    struct texel texel = locate(view, operation);
    image_load_taps(view, &texel.level, &texel.tap, 1, texel.inside, access_flags(operation));
    if (view->residency) {
        results[0] = texel.tap.words[0];
        return;
    }
    image_unpack_tap(view, &texel.tap, results);
    image_swizzle(view, results);
}

static bool may_have_holes(const struct image_view *view)
{
    return view->key.tiling >= FORMAT_PAGED || view->key.in_sparse_buffer;
}

static void build_write(const struct image_view *view, const struct image_operation *operation)
{
    struct ir_builder *b = view->b;
    struct ir_value *channels[4], *words[FORMAT_MAX_TEXEL_WORDS];
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = operation->operands[IMAGE_TEXEL + i] ? operation->operands[IMAGE_TEXEL + i] : ir_u32(b, 0);
    lower_pack(b, view->format, channels, words);

    struct texel texel = locate(view, operation);
    struct ir_address address = image_tap_address(view, &texel.level, &texel.tap);
    address.mask = texel.inside;
    address.flags = access_flags(operation);
    lower_store_texel(b, view->format->block_bytes, may_have_holes(view) ? lower_without_holes(b, address) : address,
                      words);
}

/* The address in two words, and how many bytes may be accessed there. */
static void build_address(const struct image_view *view, const struct image_operation *operation,
                          struct ir_value *results[4])
{
    struct ir_builder *b = view->b;
    struct texel texel = locate(view, operation);
    struct ir_address address = image_tap_address(view, &texel.level, &texel.tap);
    struct ir_value *pointer = ir_iadd(b, address.base, ir_zext(b, address.offset));
    results[0] = ir_narrow(b, pointer);
    results[1] = ir_high32(b, pointer);
    address.mask = texel.inside;
    results[2] = ir_select(b, may_have_holes(view) ? lower_without_holes(b, address).mask : address.mask,
                           ir_u32(b, view->format->block_bytes), ir_u32(b, 0));
}

static void build_size(const struct image_view *view, const struct image_operation *operation,
                       struct ir_value *results[4])
{
    union image_form form = operation->form;
    struct image_level level = image_level(view, level_operand(operation));
    uint32_t axes = image_form_coords(form);
    for (uint32_t axis = 0; axis < axes; axis++)
        results[axis] = level.size[axis];
    if (form.arrayed)
        results[axes] = ir_udiv_imm(view->b, level.size[2], form.dim == LOWER_IMAGE_CUBE ? SAMPLE_CUBE_FACES : 1);
}

void image_build(struct ir_builder *b, const struct image_operation *operation, struct ir_value *results[4])
{
    for (uint32_t i = 0; i < 4; i++)
        results[i] = ir_u32(b, 0);
    struct image_view view;
    if (!image_view_init(&view, b, operation))
        return;

    bool buffer = view.key.kind == ABI_IMAGE_BUFFER;
    switch (operation->form.op) {
    case LOWER_IMAGE_SAMPLE:
    case LOWER_IMAGE_GATHER:
    case LOWER_IMAGE_QUERY_LOD: sample_build(&view, operation, results); break;
    case LOWER_IMAGE_READ: build_read(&view, operation, results); break;
    case LOWER_IMAGE_WRITE: build_write(&view, operation); break;
    case LOWER_IMAGE_ADDRESS: build_address(&view, operation, results); break;
    case LOWER_IMAGE_QUERY_SIZE: build_size(&view, operation, results); break;
    case LOWER_IMAGE_QUERY_LEVELS: results[0] = buffer ? ir_u32(b, 1) : IMAGE_FIELD(&view, levels); break;
    case LOWER_IMAGE_QUERY_SAMPLES: results[0] = ir_u32(b, 1U << view.key.samples_log2); break;
    default: break;
    }
    for (uint32_t i = 0; i < 4; i++)
        results[i] = ir_bitcast(b, results[i], IR_U32);
}
