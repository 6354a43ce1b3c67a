/* Replaces `image` instructions by the code for their keys, or by calls to routines, and builds those routines.
 *
 * Code for a key needs uniform descriptors. Where lanes may name different ones, a loop takes the first remaining
 * lane's, serves all lanes that share them, and goes on with the rest: one round in the usual case. */
#include "compiler/lower/image/form.h"

enum {
    INLINING_BUDGET_VALUES = 6000, /* About 16 trilinear samples, or half a second of LLVM. */
    IMAGE_KEY_OFFSET = offsetof(struct abi_image_descriptor, head.key),
    LANE_ARRAY_BYTES = ABI_LANES * sizeof(uint32_t),
    /* After its head, a frame has an array for each result, and then one for each operand of the form. */
    FRAME_RESULTS = LANE_ARRAY_BYTES,
    FRAME_OPERANDS = FRAME_RESULTS + 4 * LANE_ARRAY_BYTES,
};
static_assert(sizeof(struct lower_image_frame) <= FRAME_RESULTS, "The head fits before the results");

static void read_key(struct shader_descriptor where, const struct abi_resources *resources, size_t offset_bytes,
                     void *key, size_t key_bytes)
{
    if (where.set >= ABI_MAX_SETS)
        return;
    const struct abi_range *set = &resources->sets[where.set];
    offset_bytes += where.offset_bytes;
    if (offset_bytes + key_bytes <= where.end_bytes && where.end_bytes <= set->size_bytes)
        memcpy(key, (const uint8_t *)(uintptr_t)set->address + offset_bytes, key_bytes);
}

static bool site_is_dynamic(const struct shader_site *site)
{
    return site->image.set == SHADER_DYNAMIC_DESCRIPTOR || site->sampler.set == SHADER_DYNAMIC_DESCRIPTOR;
}

bool lower_image_site_key(const struct shader_site *site, const struct abi_resources *resources,
                          struct lower_image_key *key)
{
    memset(key, 0, sizeof(*key));
    if (site_is_dynamic(site))
        return false;
    read_key(site->image, resources, IMAGE_KEY_OFFSET, &key->image, sizeof(key->image));
    read_key(site->sampler, resources, 0, &key->sampler, sizeof(key->sampler));
    return true;
}

uint64_t lower_image_site_address(const struct shader_site *site, const struct abi_resources *resources)
{
    uint64_t address = 0;
    read_key(site->image, resources, offsetof(struct abi_texel_buffer_descriptor, address), &address, sizeof(address));
    return address;
}

static void build_routine(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_image_routine_key *key = job->key;
    struct ir_value *frame = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    struct image_operation operation = {.form.bits = key->form, .key = key->descriptors};
    operation.image = ir_load_field(b, IR_U64, frame, offsetof(struct lower_image_frame, image));
    operation.sampler = ir_load_field(b, IR_U64, frame, offsetof(struct lower_image_frame, sampler));
    size_t offset = FRAME_OPERANDS;
    UTIL_FOR_EACH_BIT(i, operation.form.operands) {
        operation.operands[i] = ir_load_lanes(b, image_operand_type(operation.form, i), frame, offset);
        offset += LANE_ARRAY_BYTES;
    }

    b->fn->masked_entry = true;
    struct ir_value *results[4];
    image_build(b, &operation, results);
    for (uint32_t i = 0; i < image_form_result_count(operation.form); i++)
        ir_store_all_lanes(b, frame, FRAME_RESULTS + i * LANE_ARRAY_BYTES, results[i]);
}

const struct lower_recipe lower_image_recipe = {
    .name = "image",
    .key_bytes = sizeof(struct lower_image_routine_key),
    .build = build_routine,
};

static void store_field(struct ir_builder *b, struct ir_value *frame, uint32_t offset_bytes, struct ir_value *value)
{
    ir_store(b, (struct ir_address){.base = frame, .offset = ir_u32(b, offset_bytes), .flags = IR_OWNED}, value);
}

static void call_routine(struct ir_builder *b, const struct image_operation *operation, struct ir_value *results[4])
{
    union image_form form = operation->form;
    form.site = 0;
    uint32_t frame_bytes = FRAME_OPERANDS + (uint32_t)__builtin_popcount(form.operands) * LANE_ARRAY_BYTES;

    /* The block ends the frame's life, so that a shader's calls share one. */
    ir_push_block(b);
    struct ir_value *frame = ir_scratch(b, frame_bytes);
    store_field(b, frame, offsetof(struct lower_image_frame, form), ir_u64(b, form.bits));
    store_field(b, frame, offsetof(struct lower_image_frame, image), operation->image);
    store_field(b, frame, offsetof(struct lower_image_frame, sampler), operation->sampler);
    size_t offset = FRAME_OPERANDS;
    UTIL_FOR_EACH_BIT(i, form.operands) {
        ir_store_all_lanes(b, frame, offset, operation->operands[i]);
        offset += LANE_ARRAY_BYTES;
    }
    ir_call(b, ABI_SERVICE_IMAGE, frame, ir_u64(b, operation->form.site));
    for (uint32_t i = 0; i < image_form_result_count(form); i++)
        results[i] = ir_load_lanes(b, IR_U32, frame, FRAME_RESULTS + i * LANE_ARRAY_BYTES);
    ir_pop(b);
}

static struct ir_value *has_key(struct ir_builder *b, const struct image_operation *operation)
{
    uint64_t image_key;
    memcpy(&image_key, &operation->key.image, sizeof(image_key));
    struct ir_value *same =
        ir_ieq(b, ir_load_field(b, IR_U64, operation->image, IMAGE_KEY_OFFSET), ir_u64(b, image_key));
    if (!image_form_filters(operation->form))
        return same;
    uint32_t sampler_key;
    memcpy(&sampler_key, &operation->key.sampler, sizeof(sampler_key));
    return ir_iand(b, same, ir_ieq(b, ir_load_field(b, IR_U32, operation->sampler, 0), ir_u32(b, sampler_key)));
}

static void set_results(struct ir_builder *b, union image_form form, struct ir_value *const *variables,
                        struct ir_value *const *results)
{
    for (uint32_t i = 0; i < image_form_result_count(form); i++)
        ir_set(b, variables[i], results[i]);
}

/* Tries each known key in turn, and calls for any other. Where they are certain, the last needs no test. */
static void dispatch_by_key(struct ir_builder *b, struct image_operation *operation,
                            const struct lower_image_site_keys *known, struct ir_value *const *variables)
{
    struct ir_value *results[4] = {0};
    const uint32_t tested_count = known->count - known->certain;
    for (uint32_t i = 0; i < tested_count; i++) {
        operation->key = known->keys[i];
        ir_push_if_odds(b, has_key(b, operation), i + 1 == known->count ? IR_MOSTLY : IR_EVEN);
        image_build(b, operation, results);
        set_results(b, operation->form, variables, results);
        ir_push_else(b);
    }
    if (known->certain) {
        operation->key = known->keys[tested_count];
        image_build(b, operation, results);
    } else {
        call_routine(b, operation, results);
    }
    set_results(b, operation->form, variables, results);
    for (uint32_t i = 0; i < tested_count; i++)
        ir_pop(b);
}

static struct ir_value *or_null_descriptor(struct ir_builder *b, struct ir_value *address)
{
    static const struct abi_image_descriptor null_descriptor;
    struct ir_value *null_address = ir_data(b, &null_descriptor, sizeof(null_descriptor));
    return ir_select(b, ir_ieq_imm(b, address, 0), null_address, address);
}

static void dispatch_by_lane(struct ir_builder *b, struct image_operation *operation, struct ir_value *const *sources,
                             const struct lower_image_site_keys *known, struct ir_value *const *variables)
{
    struct ir_value *loop = ir_push_loop(b, IR_LOOP_BOUNDED);
    struct ir_value *image = ir_read_first(b, sources[IMAGE_SOURCE_IMAGE]);
    struct ir_value *sampler = ir_read_first(b, sources[IMAGE_SOURCE_SAMPLER]);
    struct ir_value *same_image = ir_ieq(b, sources[IMAGE_SOURCE_IMAGE], image);
    struct ir_value *same_sampler = ir_ieq(b, sources[IMAGE_SOURCE_SAMPLER], sampler);
    ir_push_if_odds(b, ir_iand(b, same_image, same_sampler), IR_MOSTLY);
    operation->image = or_null_descriptor(b, image);
    operation->sampler = or_null_descriptor(b, sampler);
    dispatch_by_key(b, operation, known, variables);
    ir_break(b, loop);
    ir_pop(b);
    ir_pop(b);
}

struct pass {
    const struct shader *shader;
    const struct lower_image_site_keys *keys;
    uint32_t inlined_values;
};

/* Past the budget, samples call their routines, which are compiled once for all sites. Other operations are no longer
 * inlined than called. */
static const struct lower_image_site_keys *keys_to_inline(const struct pass *pass, union image_form form)
{
    static const struct lower_image_site_keys none;
    bool has_keys = pass->keys && form.site < pass->shader->site_count;
    bool fits = !image_form_filters(form) || pass->inlined_values < INLINING_BUDGET_VALUES;
    return has_keys && fits ? &pass->keys[form.site] : &none;
}

static void dispatch(struct ir_builder *b, const struct pass *pass, struct image_operation *operation,
                     struct ir_value *const *sources, struct ir_value **results)
{
    const struct lower_image_site_keys *known = keys_to_inline(pass, operation->form);
    uint32_t site = operation->form.site;
    bool constant = site < pass->shader->site_count && !site_is_dynamic(&pass->shader->sites[site]);
    if (constant) {
        operation->image = or_null_descriptor(b, ir_read_first(b, sources[IMAGE_SOURCE_IMAGE]));
        operation->sampler = or_null_descriptor(b, ir_read_first(b, sources[IMAGE_SOURCE_SAMPLER]));
    }
    if (constant && known->count == known->certain) {
        operation->key = known->keys[0];
        if (known->certain)
            image_build(b, operation, results);
        else
            call_routine(b, operation, results);
        return;
    }

    struct ir_value *variables[4] = {0};
    uint32_t result_count = image_form_result_count(operation->form);
    for (uint32_t i = 0; i < result_count; i++)
        variables[i] = ir_variable(b, IR_U32);
    if (constant)
        dispatch_by_key(b, operation, known, variables);
    else
        dispatch_by_lane(b, operation, sources, known, variables);
    for (uint32_t i = 0; i < result_count; i++)
        results[i] = ir_get(b, variables[i]);
}

/* IR from a pipeline cache has been checked for the IR's rules only, so an operand that is wrong is dropped. */
static void take_operands(const struct ir_value *instr, struct ir_value *const *sources,
                          struct image_operation *operation)
{
    uint32_t next = IMAGE_SOURCE_OPERANDS, kept = 0;
    uint32_t allowed = image_form_allowed_operands(operation->form);
    UTIL_FOR_EACH_BIT(i, operation->form.operands) {
        struct ir_value *source = next < instr->source_count ? sources[next++] : NULL;
        if (source && allowed >> i & 1 && source->type == image_operand_type(operation->form, i)) {
            operation->operands[i] = source;
            kept |= 1U << i;
        }
    }
    operation->form.operands = kept;
}

static bool lower_instruction(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                              struct ir_value **results, void *context)
{
    if (instr->op != IR_OP_image)
        return false;

    struct pass *pass = context;
    struct image_operation operation = {.form.bits = instr->imm.bits};
    take_operands(instr, sources, &operation);
    for (uint32_t i = 0; i < IR_MAX_RESULTS; i++)
        results[i] = ir_u32(b, 0);

    uint32_t values_before = b->fn->value_count;
    dispatch(b, pass, &operation, sources, results);
    if (image_form_filters(operation.form))
        pass->inlined_values += b->fn->value_count - values_before;
    return true;
}

struct ir_function *lower_images(const struct ir_function *fn, const struct shader *shader,
                                 const struct lower_image_site_keys *keys)
{
    return ir_rewrite(fn->arena, fn, lower_instruction, &(struct pass){shader, keys});
}

void lower_image_guess_sizes(const struct ir_function *fn, uint32_t site_count, uint32_t *instr_counts)
{
    enum { FILTER_INSTRS = 250, OTHER_INSTRS = 60, UNROLLED_COPIES = 4 };
    uint32_t loop_depth = 0;
    IR_FOR_EACH(instr, fn) {
        loop_depth += instr->op == IR_OP_loop;
        loop_depth -= instr->op == IR_OP_end && instr->scope->op == IR_OP_loop;
        const union image_form form = {instr->imm.bits};
        if (instr->op == IR_OP_image && form.site < site_count)
            instr_counts[form.site] +=
                (image_form_filters(form) ? FILTER_INSTRS : OTHER_INSTRS) * (loop_depth ? UNROLLED_COPIES : 1);
    }
}
