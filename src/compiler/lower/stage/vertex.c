/* Fetches attributes, runs a vertex shader and stores its vertices.
 *
 * Every fetch is bounded by its buffer, whatever the robustness features say. The index is clamped or widened before
 * it is multiplied, so a huge one cannot wrap around into the buffer. */
#include "compiler/lower/stage/vertex.h"
#include "compiler/lower/stage/vertex_io.h"
#include "compiler/lower/texel/format.h"

struct vertex_ids {
    struct ir_value *vertex_index, *instance, *base_instance;
};

static struct ir_value *load_attribute_field(struct ir_builder *b, enum ir_type type, uint32_t location,
                                             size_t offset_bytes)
{
    struct ir_value *attributes = LOWER_ARGUMENT(b, IR_U64, abi_vertex_stage, attributes);
    return ir_load_field(b, type, attributes, location * sizeof(struct abi_attribute) + offset_bytes);
}

#define ATTRIBUTE(b, type, location, member)                                                                           \
    load_attribute_field(b, type, location, offsetof(struct abi_attribute, member))

static struct ir_address huge_address(struct ir_builder *b, VkFormat format, struct ir_value *index, uint32_t location)
{
    struct ir_value *offset = ir_imul(b, ir_zext(b, index), ir_zext(b, ATTRIBUTE(b, IR_U32, location, stride_bytes)));
    struct ir_value *end = ir_iadd_imm(b, offset, format_info(format)->block_bytes);
    struct ir_address address = {.flags = IR_CONSTANT};
    address.base = ir_iadd(b, ATTRIBUTE(b, IR_U64, location, first), offset);
    address.mask = ir_ule(b, end, ATTRIBUTE(b, IR_U64, location, size_bytes));
    return address;
}

static struct ir_address attribute_address(struct ir_builder *b, const struct lower_vertex_key *key,
                                           const struct vertex_ids *ids, uint32_t location)
{
    struct ir_value *index = ids->vertex_index;
    if (key->per_instance_mask >> location & 1) {
        index = ids->instance;
        if (key->divided_mask >> location & 1)
            index = ir_udiv(b, index, ATTRIBUTE(b, IR_U32, location, divisor));
        index = ir_iadd(b, index, ids->base_instance);
    }
    if (key->huge)
        return huge_address(b, key->formats[location], index, location);
    index = ir_umin(b, index, ATTRIBUTE(b, IR_U32, location, max_index));

    struct ir_address address = {.flags = IR_CONSTANT | IR_READABLE};
    address.offset = ir_imul(b, index, ATTRIBUTE(b, IR_U32, location, stride_bytes));
    address.base = ATTRIBUTE(b, IR_U64, location, first);
    address.limit = ATTRIBUTE(b, IR_U32, location, limit_bytes);
    return address;
}

static void fetch_attribute(struct ir_builder *b, const struct lower_vertex_key *key, const struct vertex_ids *ids,
                            uint32_t location, struct lower_io *io)
{
    const struct format_info *format = format_info(key->formats[location]);
    struct ir_value *words[FORMAT_MAX_TEXEL_WORDS], *channels[4];
    lower_load_texel(b, format->block_bytes, attribute_address(b, key, ids, location), words);
    lower_unpack(b, format, words, channels);

    const uint32_t first_slot = SHADER_SLOT_GENERIC + 4 * location;
    if (ir_type_bytes(channels[0]->type) == 4) {
        for (uint32_t i = 0; i < 4; i++)
            io->inputs[first_slot + i] = ir_bitcast(b, channels[i], IR_U32);
        return;
    }
    /* Channels of 64 bits are not converted and have no defaults; three or four of them spill into the next location.
     */
    for (uint32_t i = 0; i < format->block_bytes / 4U && first_slot + i < SHADER_GENERIC_SLOTS; i++)
        io->inputs[first_slot + i] = words[i];
}

static void build_vertex(struct ir_builder *b, const struct lower_job *job)
{
    const struct lower_vertex_key *key = job->key;
    struct lower_io *io = UTIL_NEW(b->fn->arena, struct lower_io, 1);
    io->inputs[SHADER_SLOT_RESOURCES] = lower_stage_input(b, SHADER_SLOT_RESOURCES);
    io->inputs[SHADER_SLOT_VIEW_INDEX] = lower_stage_input(b, SHADER_SLOT_VIEW_INDEX);
    io->inputs[SHADER_SLOT_BASE_VERTEX] = LOWER_ARGUMENT(b, IR_U32, abi_vertex_stage, base_vertex);
    io->inputs[SHADER_SLOT_BASE_INSTANCE] = LOWER_ARGUMENT(b, IR_U32, abi_vertex_stage, base_instance);
    io->inputs[SHADER_SLOT_DRAW_INDEX] = LOWER_ARGUMENT(b, IR_U32, abi_vertex_stage, draw_index);
    struct ir_value *vertex_indices = LOWER_ARGUMENT(b, IR_U64, abi_vertex_stage, vertex_indices);
    struct ir_value *instances = LOWER_ARGUMENT(b, IR_U64, abi_vertex_stage, instances);
    struct ir_value *vertices = LOWER_ARGUMENT(b, IR_U64, abi_vertex_stage, vertices);

    struct lower_vertex_loop loop;
    lower_push_vertices(b, &loop, &job->shader->info);
    struct vertex_ids ids = {.base_instance = io->inputs[SHADER_SLOT_BASE_INSTANCE]};
    ids.vertex_index = lower_load_row(b, vertex_indices, loop.row);
    ids.instance =
        key->mixes_instances ? lower_load_row(b, instances, loop.row) : ir_load_field(b, IR_U32, instances, 0);
    io->inputs[SHADER_SLOT_VERTEX_INDEX] = ids.vertex_index;
    io->inputs[SHADER_SLOT_INSTANCE_INDEX] = ir_iadd(b, ids.instance, ids.base_instance);
    for (uint32_t location = 0; location < ABI_MAX_VERTEX_ATTRIBUTES; location++) {
        if (key->formats[location] != VK_FORMAT_UNDEFINED)
            fetch_attribute(b, key, &ids, location, io);
    }

    lower_run_body(b, job, io);
    lower_pop_vertices(b, &loop, &key->output, vertices, io->outputs);
}

const struct lower_recipe lower_vertex_recipe = {
    .name = "vertex",
    .key_bytes = sizeof(struct lower_vertex_key),
    .split = true,
    .build = build_vertex,
};
