/* Image instructions: their operands, checked and widened to 32 bits, as a request to lower/image/image.h. */
#include "compiler/lower/image/image.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/stage/stage.h"
#include "compiler/spirv/values.h"

enum { HAS_DREF = 1 << 0, PROJECTIVE = 1 << 1, SPARSE = 1 << 2 };

struct operation {
    struct lower_image_request request;
    const struct spirv_type *image;
    const struct spirv_variable *resource;
    uint32_t dimensions; /* Of offsets and gradients. */
    bool signed_texel, is_sparse;
};

static void set_dimensions(struct spirv_parser *p, struct operation *op)
{
    static const struct {
        SpvDim dim;
        uint8_t lowered, dimensions;
    } dims[] = {
        {SpvDim1D, LOWER_IMAGE_1D, 1},         {SpvDim2D, LOWER_IMAGE_2D, 2},
        {SpvDim3D, LOWER_IMAGE_3D, 3},         {SpvDimCube, LOWER_IMAGE_CUBE, 3},
        {SpvDimBuffer, LOWER_IMAGE_BUFFER, 1}, {SpvDimSubpassData, LOWER_IMAGE_SUBPASS, 2},
    };
    for (size_t i = 0; i < ARRAY_COUNT(dims); i++) {
        if (dims[i].dim == op->image->image.dim) {
            op->request.dim = dims[i].lowered;
            op->dimensions = dims[i].dimensions;
        }
    }
    const enum lower_image_dim dim = op->request.dim;
    SPIRV_REQUIRE(p, op->dimensions, "images of dimensionality %u are not supported", op->image->image.dim);
    op->request.arrayed = op->image->image.arrayed;
    SPIRV_REQUIRE(p, !op->request.arrayed || dim == LOWER_IMAGE_1D || dim == LOWER_IMAGE_2D || dim == LOWER_IMAGE_CUBE,
                  "this kind of image has no layers");
    SPIRV_REQUIRE(p, !op->request.sampler || (dim != LOWER_IMAGE_BUFFER && dim != LOWER_IMAGE_SUBPASS),
                  "this kind of image cannot be sampled");
    if (dim == LOWER_IMAGE_SUBPASS) {
        SPIRV_REQUIRE(p, p->shader->info.stage == SHADER_FRAGMENT && op->request.op == LOWER_IMAGE_READ,
                      "an input attachment can only be read, by a fragment shader");
        p->shader->info.fragment.reads_attachments = true;
    }
}

static struct operation begin(struct spirv_parser *p, enum lower_image_op kind, const struct spirv_value *value)
{
    const bool samples = kind == LOWER_IMAGE_SAMPLE || kind == LOWER_IMAGE_GATHER || kind == LOWER_IMAGE_QUERY_LOD;
    SPIRV_REQUIRE(p, value->type->kind == SPIRV_SAMPLED_IMAGE || (!samples && value->type->kind == SPIRV_IMAGE),
                  "its operand is not %s", samples ? "a sampled image" : "an image");
    struct operation op = {
        .request = {.op = kind,
                    .coherent = value->coherent,
                    .image = value->parts[0],
                    .sampler = samples ? value->parts[1] : NULL},
        .image = value->type->kind == SPIRV_IMAGE ? value->type : value->type->element,
    };
    op.resource = value->resource;
    op.signed_texel = op.image->element->is_signed;
    set_dimensions(p, &op);
    return op;
}

static struct operation begin_with_operand(struct spirv_parser *p, enum lower_image_op kind, uint32_t index)
{
    const struct spirv_value value = spirv_any_operand(p, index);
    return begin(p, kind, &value);
}

/* At least `count` floats or integers. */
static void read_into(struct spirv_parser *p, uint32_t index, bool floats, struct ir_value **out, uint32_t count)
{
    const struct spirv_numbers x =
        floats ? spirv_read(p, index, SPIRV_AS_FLOAT) : spirv_read_words(p, index, SPIRV_AS_SIGNED);
    SPIRV_REQUIRE(p, x.count >= count && x.bits <= 32, "id %u has too few components, or doubles",
                  spirv_word(p, index));
    memcpy(out, x.at, count * sizeof(*out));
}

static void read_coordinates(struct spirv_parser *p, struct operation *op, uint32_t index)
{
    struct lower_image_request *r = &op->request;
    /* Without a sampler, a cube's third coordinate counts faces and layers together. */
    const bool has_layer = r->arrayed && r->op != LOWER_IMAGE_QUERY_LOD && (r->sampler || r->dim != LOWER_IMAGE_CUBE);
    SPIRV_REQUIRE(p, !r->projective || (!r->arrayed && r->dim != LOWER_IMAGE_CUBE), "this image cannot be projected");
    read_into(p, index, r->sampler, r->coords, op->dimensions + has_layer + r->projective);
}

static void read_gather_offsets(struct spirv_parser *p, struct operation *op, uint32_t index)
{
    const struct spirv_value value = spirv_any_operand(p, index);
    const struct spirv_type *type = value.type;
    SPIRV_REQUIRE(p,
                  op->request.op == LOWER_IMAGE_GATHER && type->kind == SPIRV_ARRAY && type->part_count == 8 &&
                      type->element->scalar && type->element->scalar->kind == SPIRV_INT,
                  "only a gather has offsets, and they are four pairs of integers");
    for (uint32_t i = 0; i < 8; i++) {
        struct ir_value *offset = spirv_widen(&p->b, value.parts[i], type->element->scalar->bits, SPIRV_AS_SIGNED);
        op->request.gather_offsets[i / 2][i % 2] = spirv_resize(&p->b, offset, 32, true);
    }
}

static void read_image_operands(struct spirv_parser *p, struct operation *op, uint32_t index)
{
    struct lower_image_request *r = &op->request;
    const uint32_t mask = index < p->instr.count ? spirv_word(p, index++) : 0;
    UTIL_FOR_EACH_BIT(bit, mask) {
        switch (bit) {
        case SpvImageOperandsBiasShift: read_into(p, index++, true, &r->bias, 1); break;
        case SpvImageOperandsLodShift: read_into(p, index++, r->sampler, &r->lod, 1); break;
        case SpvImageOperandsGradShift:
            read_into(p, index++, true, r->ddx, op->dimensions);
            read_into(p, index++, true, r->ddy, op->dimensions);
            break;
        case SpvImageOperandsConstOffsetShift:
        case SpvImageOperandsOffsetShift: read_into(p, index++, false, r->offset, op->dimensions); break;
        case SpvImageOperandsConstOffsetsShift:
        case SpvImageOperandsOffsetsShift: read_gather_offsets(p, op, index++); break;
        case SpvImageOperandsSampleShift: read_into(p, index++, false, &r->sample, 1); break;
        case SpvImageOperandsMinLodShift: read_into(p, index++, true, &r->min_lod, 1); break;
        case SpvImageOperandsMakeTexelAvailableShift:
        case SpvImageOperandsMakeTexelVisibleShift: index++; break;
        case SpvImageOperandsNonPrivateTexelShift:
        case SpvImageOperandsVolatileTexelShift: r->coherent = true; break;
        case SpvImageOperandsSignExtendShift: op->signed_texel = true; break;
        case SpvImageOperandsZeroExtendShift: op->signed_texel = false; break;
        case SpvImageOperandsNontemporalShift: break;
        default: spirv_fail(p, "image operand %u is not supported", (uint32_t)bit);
        }
    }
}

/* Zero if all is resident. */
static struct ir_value *residency_code(struct ir_builder *b, struct lower_image_request request)
{
    struct ir_value *holes[4];
    request.residency = true;
    request.dref = NULL;
    lower_image(b, &request, holes);
    for (uint32_t i = 1; i < 4 && request.op == LOWER_IMAGE_GATHER; i++)
        holes[0] = ir_ior(b, holes[0], holes[i]);
    return ir_umin_imm(b, holes[0], 1);
}

static bool has_wide_texels(const struct operation *op)
{
    return op->image->element->kind == SPIRV_INT && op->image->element->bits == 64;
}

static void finish(struct spirv_parser *p, const struct operation *op, uint32_t result_count)
{
    struct ir_builder *b = &p->b;
    const struct lower_image_request *r = &op->request;
    const struct spirv_type *type = spirv_result_type(p);
    if (op->is_sparse) {
        SPIRV_REQUIRE(p, type->kind == SPIRV_STRUCT && type->length == 2, "the result is not a struct of two members");
        type = type->members[1].type;
    }
    const struct spirv_type *scalar = type->scalar;
    SPIRV_REQUIRE(p, scalar, "the result is not a scalar or vector");
    struct spirv_numbers x = {.count = type->part_count};
    SPIRV_REQUIRE(p, x.count <= result_count && (scalar->kind == SPIRV_INT || scalar->bits <= 32),
                  "the result has the wrong type");
    if ((r->op == LOWER_IMAGE_SAMPLE || r->op == LOWER_IMAGE_QUERY_LOD) && !r->lod && !r->ddx[0])
        spirv_require_quads(p);
    spirv_check_image(p, r, op->resource);
    lower_image(b, r, x.at);
    if (r->op == LOWER_IMAGE_READ && has_wide_texels(op)) {
        x.at[0] = ir_pack64(b, x.at[0], x.at[1]);
        x.at[1] = ir_u32(b, 0);
        SPIRV_REQUIRE(p, scalar->kind == SPIRV_INT, "the result has the wrong type");
    }
    for (uint32_t i = 0; i < x.count; i++) {
        x.at[i] = scalar->kind == SPIRV_FLOAT ? ir_bitcast(b, x.at[i], IR_F32)
                                              : spirv_resize(b, x.at[i], scalar->bits, op->signed_texel);
    }
    if (op->is_sparse)
        spirv_write_pair(p, &(struct spirv_numbers){.count = 1, .at = {residency_code(b, *r)}}, &x);
    else
        spirv_write(p, &x);
}

static void emit_read(struct spirv_parser *p, enum lower_image_op kind, uint32_t flags)
{
    struct operation op = begin_with_operand(p, kind, 3);
    op.request.projective = flags & PROJECTIVE;
    op.is_sparse = flags & SPARSE;
    read_coordinates(p, &op, 4);
    uint32_t index = 5;
    if (flags & HAS_DREF)
        read_into(p, index++, true, &op.request.dref, 1);
    else if (kind == LOWER_IMAGE_GATHER)
        op.request.gather_component = spirv_read_constant(p, index++) % 4;
    SPIRV_REQUIRE(p,
                  kind != LOWER_IMAGE_GATHER || op.request.dim == LOWER_IMAGE_2D || op.request.dim == LOWER_IMAGE_CUBE,
                  "only 2D and cube images can be gathered from");
    read_image_operands(p, &op, index);
    finish(p, &op, kind == LOWER_IMAGE_QUERY_LOD ? 2 : kind == LOWER_IMAGE_SAMPLE && flags & HAS_DREF ? 1 : 4);
}

static void emit_write(struct spirv_parser *p)
{
    struct operation op = begin_with_operand(p, LOWER_IMAGE_WRITE, 1);
    read_coordinates(p, &op, 2);
    read_image_operands(p, &op, 4);
    const struct spirv_type *scalar = spirv_any_operand(p, 3).type->scalar;
    const struct spirv_numbers texel =
        scalar && scalar->kind == SPIRV_FLOAT
            ? spirv_read(p, 3, SPIRV_AS_FLOAT)
            : spirv_read_words(p, 3, op.signed_texel ? SPIRV_AS_SIGNED : SPIRV_AS_UNSIGNED);
    SPIRV_REQUIRE(p, texel.bits <= 32, "a texel cannot be made of doubles");
    for (uint32_t i = 0; i < 4; i++)
        op.request.texel[i] = i < texel.count ? texel.at[i] : ir_u32(&p->b, 0);
    if (has_wide_texels(&op))
        op.request.texel[1] =
            ir_high32(&p->b, spirv_resize(&p->b, spirv_read(p, 3, SPIRV_AS_UNSIGNED).at[0], 64, op.signed_texel));
    op.request.mask = spirv_side_effect_mask(p);
    spirv_check_image(p, &op.request, op.resource);
    struct ir_value *no_results[4];
    lower_image(&p->b, &op.request, no_results);
}

static void emit_query(struct spirv_parser *p, enum lower_image_op kind)
{
    struct operation op = begin_with_operand(p, kind, 3);
    if (p->instr.op == SpvOpImageQuerySizeLod)
        read_into(p, 4, false, &op.request.lod, 1);
    const uint32_t extents = op.request.dim == LOWER_IMAGE_CUBE ? 2 : op.dimensions;
    finish(p, &op, kind == LOWER_IMAGE_QUERY_SIZE ? extents + op.request.arrayed : 1);
}

static void emit_texel_pointer(struct spirv_parser *p)
{
    /* The untyped instruction names the image's type first. */
    const bool untyped = p->instr.op == SpvOpUntypedImageTexelPointerEXT;
    const struct spirv_pointer variable =
        untyped ? spirv_pointer_to(p, 4, spirv_type(p, 3)) : spirv_pointer_operand(p, 3);
    const struct spirv_value image = spirv_points_to_handles(&variable)
                                         ? spirv_load_handle(p, &variable)
                                         : (struct spirv_value){variable.type, spirv_load(p, &variable)};
    struct operation op = begin(p, LOWER_IMAGE_ADDRESS, &image);
    read_coordinates(p, &op, 4 + untyped);
    read_into(p, 5 + untyped, false, &op.request.sample, 1);
    spirv_check_image(p, &op.request, op.resource);
    const struct spirv_type *texel = spirv_pointee(p, spirv_result_type(p));
    spirv_define_pointer(p, &(struct spirv_pointer){SPIRV_SPACE_MEMORY, texel,
                                                    .address = lower_image_texel_pointer(&p->b, &op.request),
                                                    .is_texel = true});
}

static void emit_combine(struct spirv_parser *p)
{
    const struct spirv_value image = spirv_any_operand(p, 3), sampler = spirv_any_operand(p, 4);
    SPIRV_REQUIRE(p, image.type->kind == SPIRV_IMAGE && sampler.type->kind == SPIRV_SAMPLER,
                  "it needs an image and a sampler");
    struct ir_value **parts = spirv_new_parts(p, 2);
    parts[0] = image.parts[0];
    parts[1] = sampler.parts[0];
    struct spirv_value *combined = spirv_define(p, parts, 2);
    combined->resource = image.resource;
}

static void emit_separate(struct spirv_parser *p)
{
    const struct spirv_value combined = spirv_any_operand(p, 3);
    SPIRV_REQUIRE(p, combined.type->kind == SPIRV_SAMPLED_IMAGE, "its operand is not a sampled image");
    struct spirv_value *image = spirv_define(p, combined.parts, 1);
    image->resource = combined.resource;
}

bool spirv_emit_image(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpSampledImage: emit_combine(p); break;
    case SpvOpImage: emit_separate(p); break;
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, 0); break;
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleDrefExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, HAS_DREF); break;
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, PROJECTIVE); break;
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, PROJECTIVE | HAS_DREF); break;
    case SpvOpImageGather: emit_read(p, LOWER_IMAGE_GATHER, 0); break;
    case SpvOpImageDrefGather: emit_read(p, LOWER_IMAGE_GATHER, HAS_DREF); break;
    case SpvOpImageFetch:
    case SpvOpImageRead: emit_read(p, LOWER_IMAGE_READ, 0); break;
    case SpvOpImageSparseSampleImplicitLod:
    case SpvOpImageSparseSampleExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, SPARSE); break;
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageSparseSampleDrefExplicitLod: emit_read(p, LOWER_IMAGE_SAMPLE, SPARSE | HAS_DREF); break;
    case SpvOpImageSparseGather: emit_read(p, LOWER_IMAGE_GATHER, SPARSE); break;
    case SpvOpImageSparseDrefGather: emit_read(p, LOWER_IMAGE_GATHER, SPARSE | HAS_DREF); break;
    case SpvOpImageSparseFetch:
    case SpvOpImageSparseRead: emit_read(p, LOWER_IMAGE_READ, SPARSE); break;
    case SpvOpImageSparseTexelsResident:
        spirv_write_scalar(p, ir_ieq_imm(&p->b, spirv_read_word(p, 3, SPIRV_AS_UNSIGNED), 0));
        break;
    case SpvOpImageQueryLod: emit_read(p, LOWER_IMAGE_QUERY_LOD, 0); break;
    case SpvOpImageWrite: emit_write(p); break;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: emit_query(p, LOWER_IMAGE_QUERY_SIZE); break;
    case SpvOpImageQueryLevels: emit_query(p, LOWER_IMAGE_QUERY_LEVELS); break;
    case SpvOpImageQuerySamples: emit_query(p, LOWER_IMAGE_QUERY_SAMPLES); break;
    case SpvOpUntypedImageTexelPointerEXT:
    case SpvOpImageTexelPointer: emit_texel_pointer(p); break;
    default: return false;
    }
    return true;
}
