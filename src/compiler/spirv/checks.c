/* SCORIA_CHECK: code that reports what is harmless here and undefined on a GPU.
 *
 * The checks change no result, except that an access through a stray device address is left out. Each variable in
 * shared memory is followed by the history of its bytes, so a variable pointer finds that from its base and limit. */
#include "abi/report.h"
#include "compiler/lower/image.h"
#include "compiler/spirv/parser.h"

#define VALUES(...) ((struct ir_value *[]){__VA_ARGS__, NULL})

static const char *name_of(struct spirv_parser *p, const struct spirv_variable *variable)
{
    enum { NAME_BYTES = 256 };
    if (!variable)
        return "a variable pointer's target";
    const char *quoted = variable->name ? spirv_quote(p, variable->name) : "";
    char *name = UTIL_NEW(p->arena, char, NAME_BYTES);
    if (variable->binding)
        snprintf(name, NAME_BYTES, "\"%s\" at set %u, binding %u", quoted, variable->binding->set,
                 variable->binding->binding);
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
    spirv_report_fault(p, pointer->stray, VALUES(pointer->stray_index), "out-of-range %s %s: index %%d in %s", space,
                       verb(writes), name_of(p, pointer->variable));
}

/* Shared memory. */

uint32_t spirv_shared_history_bytes(uint32_t size_bytes)
{
    return size_bytes * (uint32_t)sizeof(struct abi_shared_history) + _Alignof(struct abi_shared_history);
}

void spirv_begin_checks(struct spirv_parser *p)
{
    p->barriers = ir_variable(&p->b, IR_U32);
    p->subgroup_barriers = ir_variable(&p->b, IR_U32);
}

static void check_history(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address address,
                          bool writes)
{
    struct ir_builder *b = &p->b;
    struct ir_value *first = ir_iand_imm(b, ir_iadd_imm(b, ir_iadd(b, address.base, ir_zext(b, address.limit)), 1), ~1);
    struct ir_value *history =
        ir_iadd(b, first, ir_zext(b, ir_imul_imm(b, address.offset, sizeof(struct abi_shared_history))));
    struct ir_value *frame = ir_scratch(b, sizeof(struct abi_shared_access));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, histories), history);
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, invocations),
                   shader_input(b, SHADER_SLOT_LOCAL_INDEX, NULL));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, barriers), ir_get(b, p->barriers));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, subgroup_barriers), ir_get(b, p->subgroup_barriers));

    const bool updates = pointer->is_atomic && p->instr.op != SpvOpAtomicStore && p->instr.op != SpvOpAtomicExchange;
    const uint32_t flags = (writes ? ABI_SHARED_WRITES : 0) | (!writes || updates ? ABI_SHARED_READS : 0) |
                           (pointer->is_atomic ? ABI_SHARED_ATOMIC : 0);
    struct ir_value *lanes =
        ir_narrow(b, ir_call(b, ABI_SERVICE_CHECK_SHARED, frame, ir_u64(b, pointer->type->size_bytes | flags)));
    struct ir_value *rival = ir_load_lanes(b, IR_U32, frame, offsetof(struct abi_shared_access, rivals));

    const char *name = name_of(p, pointer->variable);
    if (flags & ABI_SHARED_READS && !(pointer->variable ? pointer->variable->initializer : p->zeroes_shared))
        spirv_report_fault(p, ir_lane_mask(b, lanes), VALUES(address.offset),
                           "read of unwritten shared memory: byte %%u of %s", name);
    spirv_report_fault(p, ir_lane_mask(b, ir_ushr_imm(b, lanes, ABI_LANES)), VALUES(address.offset, rival),
                       "race on shared memory: a %s of byte %%u of %s, with no barrier since local index %%u used it",
                       verb(writes), name);
}

void spirv_check_barrier(struct spirv_parser *p, bool of_workgroup)
{
    struct ir_builder *b = &p->b;
    ir_set(b, p->subgroup_barriers, ir_iadd_imm(b, ir_get(b, p->subgroup_barriers), 1));
    if (!of_workgroup || p->shader->info.stage != SHADER_COMPUTE)
        return;
    ir_set(b, p->barriers, ir_iadd_imm(b, ir_get(b, p->barriers), 1));

    /* Arrivals are counted between two barriers of our own, so none for the next round can mix with them. */
    const uint32_t *size = p->shader->info.workgroup.size, invocations = size[0] * size[1] * size[2];
    const struct ir_address count = {shader_input(b, SHADER_SLOT_SHARED_MEMORY, NULL),
                                     ir_u32(b, spirv_take_shared(p, sizeof(uint32_t), sizeof(uint32_t))),
                                     .flags = IR_OWNED | IR_READABLE};
    ir_atomic(b, IR_ATOMIC_ADD, count, ir_u32(b, 1), NULL);
    ir_barrier(b);
    struct ir_value *arrived = ir_umod_imm(b, ir_load(b, IR_U32, count), invocations);
    spirv_report_fault(p, ir_ine_imm(b, arrived, 0), VALUES(arrived),
                       "divergent barrier: %%u of %u invocations reach it", invocations);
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
    spirv_report_fault(p, stray, VALUES(where), "device address outside every buffer: a %s of %u bytes at %%p",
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

    const char *name = name_of(p, pointer->variable);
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
        spirv_report_fault(p, ir_inot(b, excused), VALUES(address->offset, address->limit, address->base),
                           "out-of-range %s %s: %u bytes at offset %%u, in the %%u bytes of %s%%B",
                           pointer->is_shared ? "shared"
                           : is_private       ? "private"
                                              : "buffer",
                           verb(writes), size_bytes, name);
    }
    if (pointer->is_shared && checks & SPIRV_CHECK_SHARING) {
        ir_push_if(b, inside);
        check_history(p, pointer, *address, writes);
        ir_pop(b);
    }
}

bool spirv_checks_bounds(const struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    if (pointer->variable && pointer->variable->storage == SpvStorageClassPushConstant)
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
    struct lower_image_request query = {LOWER_IMAGE_QUERY_SIZE,  request->dim,
                                        request->arrayed,        .site = request->site,
                                        .image = request->image, .lod = request->lod};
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
        size_t count_offset;
    } others[] = {{request->lod, offsetof(struct abi_image_descriptor, levels)},
                  {request->sample, offsetof(struct abi_image_descriptor, samples)}};
    for (size_t i = 0; i < ARRAY_COUNT(others) && request->dim != LOWER_IMAGE_BUFFER; i++) {
        if (others[i].index) {
            struct ir_value *count = descriptor_field(b, IR_U32, request->image, others[i].count_offset);
            outside = ir_ior(b, outside, ir_ule(b, count, others[i].index));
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
    const char *name = variable ? name_of(p, variable) : "an image";
    struct ir_value *texels =
        descriptor_field(b, IR_U64, request->image, offsetof(struct abi_texel_buffer_descriptor, address));
    struct ir_value *is_null = ir_ieq_imm(b, texels, 0);
    if (checks & SPIRV_CHECK_DESCRIPTORS)
        spirv_report_fault(p, is_null, NULL, "unwritten descriptor: a use of %s", name);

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
