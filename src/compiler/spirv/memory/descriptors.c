/* From a variable and an index to a buffer or a handle, by way of `descriptor` instructions. In a heap that
 * the shader indexes itself, the index is an offset in bytes. */
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/lower/descriptor/descriptor.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/values.h"

bool spirv_is_heap(const struct spirv_variable *variable)
{
    return variable && variable->storage == SpvStorageClassUniformConstant &&
           variable->decorations.flags & SPIRV_HAS_BUILT_IN &&
           (variable->decorations.built_in == SpvBuiltInResourceHeapEXT ||
            variable->decorations.built_in == SpvBuiltInSamplerHeapEXT);
}

static enum abi_heap heap_of(const struct spirv_variable *variable)
{
    return variable->decorations.built_in == SpvBuiltInSamplerHeapEXT ? ABI_SAMPLER_HEAP : ABI_RESOURCE_HEAP;
}

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable)
{
    if (spirv_is_heap(variable))
        return (struct spirv_pointer){SPIRV_SPACE_MEMORY, variable->type, variable,
                                      lower_heap_bytes(&p->b, heap_of(variable)), .is_read_only = true};
    variable->has_binding = true;
    struct spirv_pointer pointer = {SPIRV_SPACE_DESCRIPTORS, variable->type, variable,
                                    .qualifiers = variable->decorations.flags};
    spirv_enter_buffer(p, &pointer);
    return pointer;
}

static bool is_read_only(const struct spirv_pointer *pointer)
{
    bool all_members = pointer->type->kind == SPIRV_STRUCT;
    for (uint32_t i = 0; all_members && i < pointer->type->length; i++)
        all_members = pointer->type->members[i].decorations.flags & SPIRV_NON_WRITABLE;
    return all_members || pointer->qualifiers & SPIRV_NON_WRITABLE;
}

static bool is_uniform_buffer(const struct spirv_pointer *pointer)
{
    return pointer->variable->storage != SpvStorageClassStorageBuffer && !(pointer->type->flags & SPIRV_BUFFER_BLOCK);
}

static VkSpirvResourceTypeFlagBitsEXT resource_type(const struct spirv_pointer *pointer)
{
    switch (pointer->type->kind) {
    case SPIRV_SAMPLER: return VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT;
    case SPIRV_STRUCTURE: return VK_SPIRV_RESOURCE_TYPE_ACCELERATION_STRUCTURE_BIT_EXT;
    case SPIRV_SAMPLED_IMAGE: return VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT;
    case SPIRV_IMAGE:
        if (!pointer->type->image.is_storage)
            return VK_SPIRV_RESOURCE_TYPE_SAMPLED_IMAGE_BIT_EXT;
        return is_read_only(pointer) ? VK_SPIRV_RESOURCE_TYPE_READ_ONLY_IMAGE_BIT_EXT
                                     : VK_SPIRV_RESOURCE_TYPE_READ_WRITE_IMAGE_BIT_EXT;
    default:
        if (is_uniform_buffer(pointer))
            return VK_SPIRV_RESOURCE_TYPE_UNIFORM_BUFFER_BIT_EXT;
        return is_read_only(pointer) ? VK_SPIRV_RESOURCE_TYPE_READ_ONLY_STORAGE_BUFFER_BIT_EXT
                                     : VK_SPIRV_RESOURCE_TYPE_READ_WRITE_STORAGE_BUFFER_BIT_EXT;
    }
}

static struct lower_resource resource_of(const struct spirv_pointer *pointer)
{
    if (spirv_is_heap(pointer->variable))
        return lower_whole_heap(heap_of(pointer->variable));
    const struct spirv_decorations *decorations = &pointer->variable->decorations;
    return (struct lower_resource){decorations->set, decorations->binding, resource_type(pointer)};
}

static void check_index(struct spirv_parser *p, const struct spirv_pointer *pointer, enum lower_descriptor_query query,
                        struct ir_value *index)
{
    struct ir_value *stray = lower_descriptor_is_stray(&p->b, query, resource_of(pointer), index);
    if (spirv_is_heap(pointer->variable))
        spirv_report_fault(p, stray, SPIRV_VALUES(index, pointer->address.limit),
                           "out-of-range descriptor: offset %%u is past the %%u bytes of the %s heap",
                           heap_of(pointer->variable) == ABI_SAMPLER_HEAP ? "sampler" : "resource");
    else
        spirv_report_fault(p, stray, SPIRV_VALUES(index),
                           "out-of-range descriptor: element %%u of %s is past what is bound",
                           spirv_variable_name(p, pointer->variable));
}

static struct ir_value *ask(struct spirv_parser *p, const struct spirv_pointer *pointer,
                            enum lower_descriptor_query query)
{
    struct ir_value *index = spirv_offset(p, pointer);
    if (p->request->checks && query != LOWER_QUERY_BUFFER_BYTES)
        check_index(p, pointer, query, index);
    return lower_descriptor(&p->b, query, resource_of(pointer), index);
}

static struct ir_address find_buffer(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct ir_address buffer = {ask(p, pointer, LOWER_QUERY_BUFFER), .flags = IR_READABLE};
    buffer.limit = ask(p, pointer, LOWER_QUERY_BUFFER_BYTES);
    return buffer;
}

void spirv_emit_buffer_pointer(struct spirv_parser *p)
{
    const struct spirv_pointer descriptor = spirv_pointer_operand(p, 3);
    const struct spirv_type *type = spirv_result_type(p), *contents = spirv_pointee(p, type);
    SPIRV_REQUIRE(p, spirv_is_heap(descriptor.variable), "its operand does not point into a descriptor heap");
    spirv_define_pointer(
        p, &(struct spirv_pointer){SPIRV_SPACE_MEMORY, contents, .address = find_buffer(p, &descriptor),
                                   .qualifiers = descriptor.qualifiers | spirv_decorations(p, spirv_word(p, 2)).flags,
                                   .is_read_only = type->storage == SpvStorageClassUniform &&
                                                   !(contents->flags & SPIRV_BUFFER_BLOCK)});
}

void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer)
{
    if (pointer->space != SPIRV_SPACE_DESCRIPTORS || pointer->type->kind != SPIRV_STRUCT)
        return;
    pointer->address = find_buffer(p, pointer);
    pointer->space = SPIRV_SPACE_MEMORY;
    pointer->fixed = 0;
    pointer->is_read_only = is_uniform_buffer(pointer);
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
    if (type->kind == SPIRV_STRUCTURE) {
        *parts = ask(p, pointer, LOWER_QUERY_BUFFER);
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

bool spirv_points_to_handles(const struct spirv_pointer *pointer)
{
    const enum spirv_type_kind kind = pointer->type->kind;
    return pointer->space == SPIRV_SPACE_DESCRIPTORS ||
           (spirv_is_heap(pointer->variable) &&
            (kind == SPIRV_IMAGE || kind == SPIRV_SAMPLER || kind == SPIRV_STRUCTURE));
}

struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct spirv_value value = {pointer->type, spirv_new_parts(p, pointer->type->part_count),
                                .resource = pointer->variable, .coherent = pointer->qualifiers & SPIRV_COHERENT};
    load_handles(p, pointer, value.parts);
    return value;
}
