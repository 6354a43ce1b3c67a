/* From a variable and an index to a buffer or a handle, by way of `descriptor` instructions. */
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/lower/descriptor/descriptor.h"
#include "compiler/spirv/values.h"

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    variable->has_binding = true;
    struct spirv_pointer pointer = {SPIRV_SPACE_DESCRIPTORS, variable->type, variable,
                                    .qualifiers = variable->decorations.flags};
    spirv_enter_buffer(p, &pointer);
    return pointer;
}

static struct ir_value *ask(struct spirv_parser *p, const struct spirv_pointer *pointer,
                            enum lower_descriptor_query query)
{
    const struct spirv_decorations *decorations = &pointer->variable->decorations;
    const struct lower_resource resource = {decorations->set, decorations->binding};
    return lower_descriptor(&p->b, query, resource, spirv_offset(p, pointer));
}

void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer)
{
    if (pointer->space != SPIRV_SPACE_DESCRIPTORS || pointer->type->kind != SPIRV_STRUCT)
        return;
    struct ir_address buffer = {ask(p, pointer, LOWER_QUERY_BUFFER), .flags = IR_READABLE};
    buffer.limit = ask(p, pointer, LOWER_QUERY_BUFFER_BYTES);
    pointer->space = SPIRV_SPACE_MEMORY;
    pointer->address = buffer;
    pointer->fixed = 0;
    pointer->is_read_only =
        pointer->variable->storage != SpvStorageClassStorageBuffer && !(pointer->type->flags & SPIRV_BUFFER_BLOCK);
}

static void load_handles(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts)
{
    const struct spirv_type *type = pointer->type;
    if (type->kind == SPIRV_ARRAY) {
        for (uint32_t i = 0; i < type->length && type->part_count; i++) {
            struct spirv_pointer element = *pointer;
            spirv_step(p, &element, i);
            load_handles(p, &element, parts + (size_t)i * type->element->part_count);
        }
        return;
    }
    SPIRV_REQUIRE(p, type->kind == SPIRV_IMAGE || type->kind == SPIRV_SAMPLER || type->kind == SPIRV_SAMPLED_IMAGE,
                  "a resource is not a block, an image or a sampler");
    spirv_charge(p, 1);
    if (type->kind != SPIRV_SAMPLER) {
        const struct spirv_type *image = type->kind == SPIRV_IMAGE ? type : type->element;
        *parts++ = ask(p, pointer, image->image.dim == SpvDimBuffer ? LOWER_QUERY_TEXEL_BUFFER : LOWER_QUERY_IMAGE);
    }
    if (type->kind != SPIRV_IMAGE)
        *parts = ask(p, pointer, LOWER_QUERY_SAMPLER);
}

struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct spirv_value value = {pointer->type, spirv_new_parts(p, pointer->type->part_count),
                                .resource = pointer->variable, .coherent = pointer->qualifiers & SPIRV_COHERENT};
    load_handles(p, pointer, value.parts);
    return value;
}
