/* The front end's side of image instructions: does what needs no descriptor, and emits `image` for the rest. */
#include "compiler/lower/image/form.h"

enum ir_type image_operand_type(union image_form form, enum image_operand operand)
{
    return operand < IMAGE_OFFSET && image_form_filters(form) ? IR_F32 : IR_U32;
}

static uint32_t operand_bits(enum image_operand first, uint32_t count)
{
    return ((1U << count) - 1) << first;
}

uint32_t image_form_allowed_operands(union image_form form)
{
    uint32_t axes = image_form_coords(form);
    /* A cube that is read or written is an array of faces. */
    bool layered = form.arrayed || (form.dim == LOWER_IMAGE_CUBE && !image_form_filters(form));
    uint32_t coords = operand_bits(IMAGE_COORD, axes + layered);
    uint32_t gradients = operand_bits(IMAGE_DDX, axes) | operand_bits(IMAGE_DDY, axes);
    uint32_t offsets = form.dim == LOWER_IMAGE_CUBE ? 0 : operand_bits(IMAGE_OFFSET, axes);
    uint32_t texel_address = coords | offsets | 1U << IMAGE_LOD | 1U << IMAGE_SAMPLE;

    switch (form.op) {
    case LOWER_IMAGE_SAMPLE: return coords | gradients | offsets | operand_bits(IMAGE_DREF, IMAGE_DDX - IMAGE_DREF);
    case LOWER_IMAGE_GATHER: return coords | offsets | 1U << IMAGE_DREF;
    case LOWER_IMAGE_READ:
    case LOWER_IMAGE_ADDRESS: return texel_address;
    case LOWER_IMAGE_WRITE: return texel_address | operand_bits(IMAGE_TEXEL, 4);
    case LOWER_IMAGE_QUERY_SIZE: return 1U << IMAGE_LOD;
    case LOWER_IMAGE_QUERY_LOD: return operand_bits(IMAGE_COORD, axes) | gradients;
    default: return 0;
    }
}

uint32_t image_form_result_count(union image_form form)
{
    switch (form.op) {
    case LOWER_IMAGE_WRITE: return 0;
    case LOWER_IMAGE_QUERY_LEVELS:
    case LOWER_IMAGE_QUERY_SAMPLES: return 1;
    case LOWER_IMAGE_QUERY_LOD: return 2;
    case LOWER_IMAGE_ADDRESS:
    case LOWER_IMAGE_QUERY_SIZE: return 3;
    case LOWER_IMAGE_SAMPLE: return form.operands >> IMAGE_DREF & 1 ? 1 : 4;
    default: return 4;
    }
}

static union image_form form_of(const struct lower_image_request *request)
{
    bool subpass = request->dim == LOWER_IMAGE_SUBPASS;
    union image_form form = {0};
    form.op = request->op;
    form.dim = subpass ? LOWER_IMAGE_2D : request->dim;
    form.arrayed = subpass || (request->arrayed && form.dim != LOWER_IMAGE_3D && form.dim != LOWER_IMAGE_BUFFER);
    form.gather_component = request->op == LOWER_IMAGE_GATHER && !request->dref ? request->gather_component & 3 : 0;
    form.coherent = request->coherent;
    form.residency = request->residency;
    form.writes = request->op == LOWER_IMAGE_WRITE;
    return form;
}

static void collect_operands(struct ir_builder *b, const struct lower_image_request *request, union image_form form,
                             struct ir_value **operands)
{
    memcpy(&operands[IMAGE_COORD], request->coords, sizeof(request->coords));
    memcpy(&operands[IMAGE_DDX], request->ddx, sizeof(request->ddx));
    memcpy(&operands[IMAGE_DDY], request->ddy, sizeof(request->ddy));
    memcpy(&operands[IMAGE_OFFSET], request->offset, sizeof(request->offset));
    memcpy(&operands[IMAGE_TEXEL], request->texel, sizeof(request->texel));
    operands[IMAGE_DREF] = request->dref;
    operands[IMAGE_BIAS] = request->bias;
    operands[IMAGE_MIN_LOD] = request->min_lod;
    operands[IMAGE_LOD] = request->lod;
    operands[IMAGE_SAMPLE] = request->sample;
    for (uint32_t i = 0; i < IMAGE_OPERAND_COUNT; i++) {
        if (operands[i])
            operands[i] = ir_bitcast(b, operands[i], image_operand_type(form, i));
    }
}

static void project(struct ir_builder *b, uint32_t axes, struct ir_value **operands)
{
    struct ir_value *divisor = operands[IMAGE_COORD + axes];
    if (!divisor)
        return;
    struct ir_value *scale = ir_fdiv(b, ir_f32(b, 1), divisor);
    for (uint32_t axis = 0; axis < axes; axis++)
        operands[IMAGE_COORD + axis] = ir_fmul(b, operands[IMAGE_COORD + axis], scale);
    if (operands[IMAGE_DREF])
        operands[IMAGE_DREF] = ir_fdiv(b, operands[IMAGE_DREF], divisor);
}

/* One gradient for each quad, from its first pixel. */
static void take_derivatives(struct ir_builder *b, uint32_t axes, struct ir_value **operands)
{
    const uint32_t quad = ABI_LANES - 4;
    for (uint32_t axis = 0; axis < axes; axis++) {
        struct ir_value *coord = operands[IMAGE_COORD + axis];
        struct ir_value *from_first = ir_fsub(b, coord, ir_swizzle_bits(b, coord, quad, 0));
        operands[IMAGE_DDX + axis] = ir_swizzle_bits(b, from_first, quad, 1);
        operands[IMAGE_DDY + axis] = ir_swizzle_bits(b, from_first, quad, 2);
    }
}

static void add_fragment_position(struct ir_builder *b, struct ir_value **operands)
{
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct ir_value *position = ir_as_f32(b, shader_input(b, SHADER_SLOT_FRAG_COORD + axis, NULL));
        operands[IMAGE_COORD + axis] = ir_iadd(b, ir_f2i32(b, position), operands[IMAGE_COORD + axis]);
    }
    /* With multiview the layer is the view's, and without it the view is zero. */
    struct ir_value *view = shader_input(b, SHADER_SLOT_VIEW_INDEX, NULL);
    operands[IMAGE_COORD + 2] = ir_umax(b, view, shader_input(b, SHADER_SLOT_LAYER, NULL));
}

static void emit(struct ir_builder *b, const struct lower_image_request *request, union image_form form,
                 struct ir_value *const *operands, struct ir_value *results[4])
{
    struct ir_value *sources[IMAGE_SOURCE_OPERANDS + IMAGE_OPERAND_COUNT];
    sources[IMAGE_SOURCE_IMAGE] = request->image;
    sources[IMAGE_SOURCE_SAMPLER] = request->sampler && image_form_filters(form) ? request->sampler : ir_u64(b, 0);
    uint32_t count = IMAGE_SOURCE_OPERANDS;
    UTIL_FOR_EACH_BIT(i, image_form_allowed_operands(form)) {
        /* A zero offset means the same as none, which is cheaper. */
        bool no_offset = i >= IMAGE_OFFSET && i < IMAGE_SAMPLE && operands[i] && ir_is_bits(operands[i], 0);
        if (operands[i] && !no_offset) {
            form.operands |= 1U << i;
            sources[count++] = operands[i];
        }
    }

    struct ir_value *tuple = ir_emit(b, IR_OP_image, IR_VOID, (union ir_immediate){.bits = form.bits}, count, sources);
    for (uint32_t i = 0; i < 4; i++)
        results[i] = i < image_form_result_count(form) ? ir_result(b, tuple, i) : ir_u32(b, 0);
}

/* Each result is the texel (i0, j0) of a gather with its own offset, which a gather returns last. */
static void gather_at_offsets(struct ir_builder *b, const struct lower_image_request *request, union image_form form,
                              struct ir_value **operands, struct ir_value *results[4])
{
    for (uint32_t i = 0; i < 4; i++) {
        struct ir_value *texels[4];
        operands[IMAGE_OFFSET] = request->gather_offsets[i][0];
        operands[IMAGE_OFFSET + 1] = request->gather_offsets[i][1];
        emit(b, request, form, operands, texels);
        results[i] = texels[3];
    }
}

void lower_image(struct ir_builder *b, const struct lower_image_request *request, struct ir_value *results[4])
{
    union image_form form = form_of(request);
    uint32_t axes = image_form_coords(form);
    struct ir_value *operands[IMAGE_OPERAND_COUNT];
    collect_operands(b, request, form, operands);
    for (uint32_t axis = 0; axis < axes; axis++) {
        if (!operands[IMAGE_COORD + axis])
            operands[IMAGE_COORD + axis] = ir_constant(b, image_operand_type(form, IMAGE_COORD), 0);
    }

    if (request->dim == LOWER_IMAGE_SUBPASS && form.op == LOWER_IMAGE_READ)
        add_fragment_position(b, operands);
    if (request->projective && form.op == LOWER_IMAGE_SAMPLE)
        project(b, axes, operands);
    if ((form.op == LOWER_IMAGE_SAMPLE || form.op == LOWER_IMAGE_QUERY_LOD) && !request->lod && !request->ddx[0])
        take_derivatives(b, axes, operands);

    if (form.op == LOWER_IMAGE_GATHER && request->gather_offsets[0][0]) {
        gather_at_offsets(b, request, form, operands, results);
    } else if (form.writes && request->mask) {
        ir_push_if_odds(b, request->mask, IR_MOSTLY);
        emit(b, request, form, operands, results);
        ir_pop(b);
    } else {
        emit(b, request, form, operands, results);
    }
}

struct ir_address lower_image_texel_pointer(struct ir_builder *b, const struct lower_image_request *request)
{
    struct lower_image_request address = *request;
    address.op = LOWER_IMAGE_ADDRESS;
    struct ir_value *results[4];
    lower_image(b, &address, results);
    return (struct ir_address){
        .base = ir_pack64(b, results[0], results[1]), .offset = ir_u32(b, 0), .limit = results[2]};
}
