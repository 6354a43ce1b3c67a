/* SCORIA_CHECK: code that reports what is harmless here and undefined on a GPU.
 *
 * The checks change no result, except that an access through a stray device address is left out. */
#include "compiler/spirv/checks/checks.h"
#include "compiler/lower/image/image.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/values.h"

const char *spirv_variable_name(struct spirv_parser *p, const struct spirv_variable *variable)
{
    enum { NAME_BYTES = 256 };
    if (!variable)
        return "a variable pointer's target";
    const char *quoted = variable->name ? spirv_quote(p, variable->name) : "";
    char *name = UTIL_NEW(p->arena, char, NAME_BYTES);
    if (variable->has_binding)
        snprintf(name, NAME_BYTES, "\"%s\" at set %u, binding %u", quoted, variable->decorations.set,
                 variable->decorations.binding);
    else
        snprintf(name, NAME_BYTES, "\"%s\"", quoted);
    return name;
}

static const char *verb(bool writes)
{
    return writes ? "write" : "read";
}

/* Arrays of variables. */

void spirv_note_index(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index, uint32_t length)
{
    struct ir_builder *b = &p->b;
    struct ir_value *stray = ir_ule(b, ir_int_like(b, index, length), index);
    if (ir_is_bits(stray, 0))
        return;
    index = spirv_resize(b, index, 32, false);
    pointer->stray_index = pointer->stray ? ir_select(b, stray, index, pointer->stray_index) : index;
    pointer->stray = pointer->stray ? ir_ior(b, pointer->stray, stray) : stray;
}

void spirv_check_indices(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes)
{
    if (!pointer->stray)
        return;
    const char *space = pointer->is_shared ? "shared" : pointer->space == SPIRV_SPACE_MEMORY ? "buffer" : "private";
    spirv_report_fault(p, pointer->stray, SPIRV_VALUES(pointer->stray_index), "out-of-range %s %s: index %%d in %s",
                       space, verb(writes), spirv_variable_name(p, pointer->variable));
}

/* Memory. */

static void check_device_address(struct spirv_parser *p, struct ir_address *address, uint32_t size_bytes, bool writes)
{
    struct ir_builder *b = &p->b;
    struct ir_value *where = ir_iadd(b, address->base, ir_zext(b, address->offset));
    struct ir_value *frame = ir_scratch(b, ABI_LANES * sizeof(uint64_t));
    ir_store_lanes(b, frame, 0, where);
    struct ir_value *stray =
        ir_lane_mask(b, ir_narrow(b, ir_call(b, ABI_SERVICE_CHECK_ADDRESSES, frame, ir_u64(b, size_bytes))));
    spirv_report_fault(p, stray, SPIRV_VALUES(where), "device address outside every buffer: a %s of %u bytes at %%p",
                       verb(writes), size_bytes);
    struct ir_value *safe = ir_inot(b, stray);
    address->mask = address->mask ? ir_iand(b, address->mask, safe) : safe;
}

void spirv_check_memory(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address *address,
                        bool writes)
{
    struct ir_builder *b = &p->b;
    const uint32_t size_bytes = pointer->type->size_bytes, checks = p->request->checks;
    if (pointer->is_texel)
        return;
    if (!address->limit) {
        check_device_address(p, address, size_bytes, writes);
        return;
    }

    const char *name = spirv_variable_name(p, pointer->variable);
    struct ir_value *end = ir_iadd_imm(b, ir_zext(b, address->offset), size_bytes);
    struct ir_value *inside = ir_ule(b, end, ir_zext(b, address->limit));
    struct ir_value *is_null = ir_ieq_imm(b, address->base, 0);
    if (checks & SPIRV_CHECK_DESCRIPTORS && !pointer->is_shared)
        spirv_report_fault(p, is_null, NULL, "unwritten descriptor: a %s of %s", verb(writes), name);
    if (pointer->is_shared || spirv_checks_bounds(p, pointer)) {
        const bool is_private = pointer->variable && pointer->variable->storage == SpvStorageClassFunction;
        struct ir_value *excused = ir_ior(b, inside, is_null);
        if (pointer->stray)
            excused = ir_ior(b, excused, pointer->stray);
        spirv_report_fault(p, ir_inot(b, excused), SPIRV_VALUES(address->offset, address->limit, address->base),
                           "out-of-range %s %s: %u bytes at offset %%u, in the %%u bytes of %s%%B",
                           pointer->is_shared ? "shared"
                           : is_private       ? "private"
                                              : "buffer",
                           verb(writes), size_bytes, name);
    }
    if (pointer->is_shared && checks & SPIRV_CHECK_SHARING) {
        ir_push_if(b, inside);
        spirv_check_sharing(p, pointer, *address, writes);
        ir_pop(b);
    }
}

bool spirv_checks_bounds(const struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    if (spirv_is_heap(pointer->variable) ||
        (pointer->variable && (pointer->variable->storage == SpvStorageClassPushConstant ||
                               pointer->variable->storage == SpvStorageClassShaderRecordBufferKHR ||
                               pointer->variable->storage == SpvStorageClassTaskPayloadWorkgroupEXT)))
        return p->request->checks;
    return p->request->checks & (pointer->is_read_only ? SPIRV_CHECK_UNIFORM_BUFFERS : SPIRV_CHECK_STORAGE_BUFFERS);
}

/* Images. */

static struct ir_value *descriptor_field(struct ir_builder *b, enum ir_type type, struct ir_value *image, size_t offset)
{
    return ir_load(b, type, (struct ir_address){image, ir_u32(b, (uint32_t)offset), .mask = ir_ine_imm(b, image, 0)});
}

/* `extent` gets the size of the level that the request names. */
static struct ir_value *is_outside_image(struct ir_builder *b, const struct lower_image_request *request,
                                         uint32_t coordinates, struct ir_value *extent[4])
{
    struct lower_image_request query = {LOWER_IMAGE_QUERY_SIZE, request->dim, request->arrayed, .image = request->image,
                                        .lod = request->lod};
    lower_image(b, &query, extent);
    if (request->dim == LOWER_IMAGE_CUBE)
        extent[2] = request->arrayed ? ir_imul_imm(b, extent[2], 6) : ir_u32(b, 6);

    struct ir_value *outside = ir_bool(b, false);
    for (uint32_t i = 0; i < coordinates; i++) {
        struct ir_value *at =
            i < 3 && request->offset[i] ? ir_iadd(b, request->coords[i], request->offset[i]) : request->coords[i];
        outside = ir_ior(b, outside, ir_ule(b, extent[i], at));
    }
    const struct {
        struct ir_value *index;
        enum lower_image_op query;
    } others[] = {{request->lod, LOWER_IMAGE_QUERY_LEVELS}, {request->sample, LOWER_IMAGE_QUERY_SAMPLES}};
    for (size_t i = 0; i < ARRAY_COUNT(others) && request->dim != LOWER_IMAGE_BUFFER; i++) {
        if (others[i].index) {
            struct ir_value *count[4];
            query.op = others[i].query;
            lower_image(b, &query, count);
            outside = ir_ior(b, outside, ir_ule(b, count[0], others[i].index));
        }
    }
    return outside;
}

void spirv_check_image(struct spirv_parser *p, const struct lower_image_request *request,
                       const struct spirv_variable *variable)
{
    struct ir_builder *b = &p->b;
    const uint32_t checks = p->request->checks;
    if (!checks)
        return;
    const char *name = variable ? spirv_variable_name(p, variable) : "an image";
    struct ir_value *texels =
        descriptor_field(b, IR_U64, request->image, offsetof(struct abi_texel_buffer_descriptor, address));
    struct ir_value *is_null = ir_ieq_imm(b, texels, 0);
    if (checks & SPIRV_CHECK_DESCRIPTORS)
        spirv_report_fault(p, is_null, NULL, "unwritten descriptor: a use of %s", name);

    if (request->sampler) {
        /* No feature allows a null sampler, and a real one has an anisotropy of one at least. */
        struct ir_value *anisotropy =
            descriptor_field(b, IR_U32, request->sampler, offsetof(struct abi_sampler_descriptor, max_anisotropy));
        struct ir_value *has_image = ir_inot(b, is_null);
        spirv_report_fault(p, ir_iand(b, has_image, ir_ieq_imm(b, anisotropy, 0)), NULL,
                           "unwritten descriptor: the sampler in a use of %s", name);
    }

    uint32_t coordinates = 0;
    while (coordinates < 3 && request->coords[coordinates])
        coordinates++;
    const uint32_t needed = request->dim == LOWER_IMAGE_BUFFER ? SPIRV_CHECK_STORAGE_BUFFERS : SPIRV_CHECK_IMAGES;
    if (request->sampler || !coordinates || request->dim == LOWER_IMAGE_SUBPASS || !(checks & needed))
        return;

    struct ir_value *extent[4], *values[10] = {0}, **value = values;
    struct ir_value *outside = is_outside_image(b, request, coordinates, extent);
    for (uint32_t i = 0; i < coordinates; i++)
        *value++ = request->coords[i];
    *value++ = request->lod ? request->lod : request->sample ? request->sample : ir_u32(b, 0);
    for (uint32_t i = 0; i < coordinates; i++)
        *value++ = extent[i];
    *value = texels;
    const char *vector = (const char *[]){"d", "v2d", "v3d"}[coordinates - 1];
    spirv_report_fault(p, ir_iand(b, outside, ir_inot(b, is_null)), values,
                       "out-of-range image %s: texel (%%%s) of %s %%d, in the (%%%s) texels of %s%%I",
                       verb(request->op != LOWER_IMAGE_READ), vector,
                       request->sample && request->op != LOWER_IMAGE_ADDRESS ? "sample" : "level", vector, name);
}
