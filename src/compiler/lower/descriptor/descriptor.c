/* The pass that replaces `descriptor` instructions, and how a descriptor is read once it has been found.
 *
 * A load that is IR_READABLE may run when the shader would not have reached it. So where a descriptor that is not used
 * may be stale, its buffer's loads lose that flag, unless every invocation is sure to access the buffer anyway. */
#include "compiler/lower/descriptor/internal.h"
#include "compiler/lower/image/form.h"

/* The sources of the instruction, and its immediate. */
enum { SOURCE_INDEX, SOURCE_SET, SOURCE_BINDING, SOURCE_COUNT };

union question {
    uint64_t bits;
    struct {
        uint32_t resource_type;
        uint16_t query, wants_stray;
    };
};

/* Later sites are not compared with those past this many, which keeps the pass linear. */
enum { MAX_SHARED_SITES = 256 };

static const struct shader_descriptor dynamic_origin = {SHADER_DYNAMIC_DESCRIPTOR};

static enum ir_type type_of(const struct descriptor_request *request)
{
    return request->wants_stray ? IR_BOOL : request->query == LOWER_QUERY_BUFFER_BYTES ? IR_U32 : IR_U64;
}

static struct ir_value *ask(struct ir_builder *b, struct descriptor_request request)
{
    const struct lower_resource resource = request.resource;
    const union question question = {
        .resource_type = resource.type, .query = (uint16_t)request.query, .wants_stray = request.wants_stray};
    struct ir_value *sources[SOURCE_COUNT] = {request.index, ir_u32(b, resource.set), ir_u32(b, resource.binding)};
    return ir_emit(b, IR_OP_descriptor, type_of(&request), (union ir_immediate){question.bits}, SOURCE_COUNT, sources);
}

struct ir_value *lower_descriptor(struct ir_builder *b, enum lower_descriptor_query query,
                                  struct lower_resource resource, struct ir_value *index)
{
    return ask(b, (struct descriptor_request){query, resource, index});
}

struct ir_value *lower_descriptor_is_stray(struct ir_builder *b, enum lower_descriptor_query query,
                                           struct lower_resource resource, struct ir_value *index)
{
    return ask(b, (struct descriptor_request){query, resource, index, .wants_stray = true});
}

uint32_t descriptor_size_bytes(enum lower_descriptor_query query)
{
    switch (query) {
    case LOWER_QUERY_IMAGE: return sizeof(struct abi_image_descriptor);
    case LOWER_QUERY_TEXEL_BUFFER: return sizeof(struct abi_texel_buffer_descriptor);
    case LOWER_QUERY_SAMPLER: return sizeof(struct abi_sampler_descriptor);
    default: return sizeof(struct abi_range);
    }
}

struct ir_address descriptor_range(struct ir_builder *b, size_t array_offset_bytes, uint32_t set)
{
    const size_t range = array_offset_bytes + set * sizeof(struct abi_range);
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);
    struct ir_address address = {.flags = IR_CONSTANT | IR_READABLE};
    address.base = ir_load_field(b, IR_U64, resources, range + offsetof(struct abi_range, address));
    address.limit = ir_load_field(b, IR_U32, resources, range + offsetof(struct abi_range, size_bytes));
    return address;
}

static struct descriptor_answer answer_with(struct ir_value *value)
{
    return (struct descriptor_answer){value, dynamic_origin};
}

struct descriptor_answer descriptor_null(struct ir_builder *b, const struct descriptor_request *request)
{
    return answer_with(ir_constant(b, type_of(request), 0));
}

struct descriptor_answer descriptor_read(struct ir_builder *b, const struct descriptor_request *request, uint32_t set,
                                         struct ir_address at)
{
    if (descriptor_is_buffer(request->query) && !request->wants_stray) {
        if (request->query == LOWER_QUERY_BUFFER_BYTES)
            at.offset = ir_iadd_imm(b, at.offset, offsetof(struct abi_range, size_bytes));
        return answer_with(ir_load(b, type_of(request), at));
    }

    struct ir_value *end = ir_iadd_imm(b, at.offset, descriptor_size_bytes(request->query));
    struct ir_value *inside = ir_ule(b, end, at.limit);
    if (request->wants_stray)
        return answer_with(ir_inot(b, inside));
    struct ir_value *address = ir_iadd(b, at.base, ir_zext(b, at.offset));
    struct descriptor_answer answer = answer_with(ir_select(b, inside, address, ir_u64(b, 0)));
    if (ir_is_constant(end))
        answer.origin = (struct shader_descriptor){set, (uint32_t)at.offset->imm.bits, (uint32_t)end->imm.bits};
    return answer;
}

struct descriptor_answer descriptor_of_bytes(struct ir_builder *b, const struct descriptor_request *request,
                                             struct ir_address at, uint32_t size_bytes)
{
    if (!descriptor_is_buffer(request->query) || request->wants_stray)
        return descriptor_null(b, request);
    if (request->query == LOWER_QUERY_BUFFER)
        return answer_with(ir_iadd(b, at.base, ir_zext(b, at.offset)));
    struct ir_value *room = ir_isub(b, ir_umax(b, at.limit, at.offset), at.offset);
    return answer_with(ir_umin_imm(b, room, size_bytes));
}

/* What is known of a value of the old body. */
struct note {
    struct shader_descriptor origin;
    bool may_be_stale, always_runs;
    bool is_accessed; /* A buffer that every invocation reads or writes. */
    bool is_left;     /* A block that some break so far leaves. */
};

struct pass {
    const struct lower_layout *layout;
    struct note *notes;
    UTIL_ARRAY(struct shader_site) sites;
};

/* The `descriptor` instruction whose buffer an instruction accesses, or NULL. */
static const struct ir_value *buffer_of(const struct ir_value *instr)
{
    if (instr->op != IR_OP_load && instr->op != IR_OP_store && instr->op != IR_OP_atomic)
        return NULL;
    const struct ir_value *base = instr->src[IR_SOURCE_BASE];
    while (base->op == IR_OP_iadd)
        base = base->src[ir_is_constant(base->src[0])];
    return base->op == IR_OP_descriptor && (union question){base->imm.bits}.query == LOWER_QUERY_BUFFER ? base : NULL;
}

static bool always_runs(const struct pass *pass, const struct ir_value *instr)
{
    for (const struct ir_value *scope = instr->scope; scope; scope = scope->scope) {
        if (scope->op != IR_OP_block || pass->notes[scope->id].is_left)
            return false;
    }
    return true;
}

/* Returns whether there is anything to replace. */
static bool survey(struct pass *pass, const struct ir_function *body)
{
    bool found = false;
    IR_FOR_EACH(instr, body) {
        const struct ir_value *buffer = buffer_of(instr);
        if (buffer && ir_is_constant(buffer->src[SOURCE_INDEX]) && ir_is_bits(instr->src[IR_SOURCE_MASK], true) &&
            always_runs(pass, instr))
            pass->notes[buffer->id].is_accessed = true;
        if (instr->op == IR_OP_descriptor)
            pass->notes[instr->id].always_runs = always_runs(pass, instr);
        if (instr->op == IR_OP_break)
            pass->notes[instr->src[0]->id].is_left = true;
        found |= instr->op == IR_OP_descriptor || instr->op == IR_OP_image;
    }
    return found;
}

static struct ir_value *replace_descriptor(struct ir_builder *b, struct pass *pass, const struct ir_value *instr,
                                           struct ir_value *const *sources)
{
    const union question question = {instr->imm.bits};
    const struct descriptor_request request = {
        .query = (enum lower_descriptor_query)question.query,
        .always_runs = pass->notes[instr->id].always_runs,
        .wants_stray = question.wants_stray,
        .resource = {(uint32_t)sources[SOURCE_SET]->imm.bits, (uint32_t)sources[SOURCE_BINDING]->imm.bits,
                     (VkSpirvResourceTypeFlagBitsEXT)question.resource_type},
        .index = sources[SOURCE_INDEX],
    };
    const struct descriptor_answer answer = pass->layout->mapping_count || descriptor_names_heap(&request)
                                                ? descriptor_in_heap(b, pass->layout, &request)
                                                : descriptor_in_set(b, pass->layout, &request);
    pass->notes[instr->id].origin = answer.origin;
    pass->notes[instr->id].may_be_stale = answer.may_be_stale;
    return answer.value;
}

static struct shader_descriptor origin_of(const struct pass *pass, const struct ir_value *handle)
{
    return handle->op == IR_OP_descriptor ? pass->notes[handle->id].origin : dynamic_origin;
}

static uint32_t find_site(struct util_arena *arena, struct pass *pass, const struct ir_value *instr)
{
    struct shader_site site = {origin_of(pass, instr->src[IMAGE_SOURCE_IMAGE]), {SHADER_NO_DESCRIPTOR}};
    if (image_form_filters((union image_form){instr->imm.bits}))
        site.sampler = origin_of(pass, instr->src[IMAGE_SOURCE_SAMPLER]);
    /* Each dynamic site meets keys of its own. */
    const bool is_constant = site.image.set != dynamic_origin.set && site.sampler.set != dynamic_origin.set;
    for (uint32_t i = 0; is_constant && i < MIN(pass->sites.count, (uint32_t)MAX_SHARED_SITES); i++) {
        if (memcmp(&pass->sites.items[i], &site, sizeof(site)) == 0)
            return i;
    }
    UTIL_PUSH(arena, &pass->sites) = site;
    return pass->sites.count - 1;
}

/* Emits the instruction again with another immediate. A tuple has `member_count` members. */
static void emit_changed(struct ir_builder *b, const struct ir_value *instr, union ir_immediate imm,
                         struct ir_value *const *sources, uint32_t member_count, struct ir_value **results)
{
    struct ir_value *value = ir_emit(b, instr->op, instr->type, imm, instr->source_count, sources);
    if (instr->type != IR_VOID)
        results[0] = value;
    for (uint32_t i = 0; instr->type == IR_VOID && i < member_count; i++)
        results[i] = ir_result(b, value, i);
}

static bool lower_instruction(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                              struct ir_value **results, void *context)
{
    struct pass *pass = context;
    if (instr->op == IR_OP_descriptor) {
        results[0] = replace_descriptor(b, pass, instr, sources);
        return true;
    }
    if (instr->op == IR_OP_image) {
        union image_form form = {instr->imm.bits};
        form.site = find_site(b->fn->arena, pass, instr);
        emit_changed(b, instr, (union ir_immediate){form.bits}, sources, image_form_result_count(form), results);
        return true;
    }
    const struct ir_value *buffer = buffer_of(instr);
    if (!buffer || !pass->notes[buffer->id].may_be_stale || pass->notes[buffer->id].is_accessed)
        return false;
    union ir_immediate imm = instr->imm;
    imm.access.flags &= (uint8_t)~IR_READABLE;
    emit_changed(b, instr, imm, sources, instr->op == IR_OP_load ? imm.access.count : 0, results);
    return true;
}

static void lower_function(struct pass *pass, struct ir_function **fn)
{
    struct util_arena *arena = (*fn)->arena;
    pass->notes = UTIL_NEW(arena, struct note, (*fn)->value_count);
    if (survey(pass, *fn))
        *fn = ir_rewrite(arena, *fn, lower_instruction, pass);
}

void lower_descriptors(struct shader *shader, const struct lower_layout *layout)
{
    struct pass pass = {layout};
    lower_function(&pass, &shader->body);
    for (uint32_t i = 0; i < shader->function_count; i++)
        lower_function(&pass, &shader->functions[i]);
    shader->sites = pass.sites.items;
    shader->site_count = pass.sites.count;
}
