/* Loads and stores, of any type in any space. */
#include "compiler/spirv/memory/memory.h"
#include "compiler/lower/texel/holes.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/stage/interface.h"
#include "compiler/spirv/values.h"

/* Registers. */

/* Every part that the pointer's `part` may be is its `fixed + part`, plus a multiple of its step up to its span. */
static uint32_t next_candidate(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t distance)
{
    spirv_charge(p, 1);
    return distance + MAX(pointer->step, 1);
}

static struct ir_value *read_register(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                                      const void *context)
{
    const struct spirv_variable *variable = pointer->variable;
    uint32_t count = 0;
    if (variable->registers[part])
        return ir_get(&p->b, variable->registers[part]);
    return spirv_read_slot(p, variable, variable->slots[part], pointer->vertex,
                           spirv_variable_leaves(p, variable, &count)[part]);
}

struct ir_value **spirv_load_registers(struct spirv_parser *p, const struct spirv_pointer *pointer, spirv_part_fn *read,
                                       const void *context)
{
    struct ir_builder *b = &p->b;
    uint32_t count = 0;
    const struct spirv_type *const *leaves = spirv_variable_leaves(p, pointer->variable, &count);
    struct ir_value **parts = spirv_new_parts(p, pointer->type->part_count);
    for (uint32_t i = 0; i < pointer->type->part_count; i++) {
        const uint32_t first = pointer->fixed + i;
        parts[i] = read(p, pointer, first, context);
        for (uint32_t k = next_candidate(p, pointer, 0); k <= pointer->span; k = next_candidate(p, pointer, k)) {
            if (leaves[first + k] != leaves[first])
                continue;
            struct ir_value *chosen = ir_ieq_imm(b, pointer->address.offset, k);
            parts[i] = ir_select(b, chosen, read(p, pointer, first + k, context), parts[i]);
        }
    }
    return parts;
}

/* `chosen` is NULL for a part that is written in any case. */
static void write_register(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                           const struct spirv_type *scalar, struct ir_value *chosen, struct ir_value *value)
{
    struct ir_builder *b = &p->b;
    const struct spirv_variable *variable = pointer->variable;
    struct ir_value *target = variable->registers[part];
    if (variable->written)
        variable->written[part] = true;
    if (target) {
        ir_set(b, target, chosen ? ir_select(b, chosen, value, ir_get(b, target)) : value);
        return;
    }
    if (chosen)
        ir_push_if(b, chosen);
    spirv_write_slot(p, variable->slots[part], pointer->vertex, scalar, value);
    if (chosen)
        ir_pop(b);
}

static void store_registers(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value *const *parts)
{
    SPIRV_REQUIRE(p, pointer->variable->storage != SpvStorageClassInput, "an input cannot be written");
    uint32_t count = 0;
    const struct spirv_type *const *leaves = spirv_variable_leaves(p, pointer->variable, &count);
    for (uint32_t i = 0; i < pointer->type->part_count; i++) {
        const uint32_t first = pointer->fixed + i;
        for (uint32_t k = 0; k <= pointer->span; k = next_candidate(p, pointer, k)) {
            if (leaves[first + k] != leaves[first])
                continue;
            struct ir_value *chosen = pointer->span ? ir_ieq_imm(&p->b, pointer->address.offset, k) : NULL;
            write_register(p, pointer, first + k, leaves[first], chosen, parts[i]);
        }
    }
}

/* Scratch, tables and memory. */

static struct ir_value *load_scalar(struct ir_builder *b, struct ir_address address, const struct spirv_type *scalar,
                                    uint32_t bytes)
{
    if (scalar->kind == SPIRV_BOOL)
        return ir_ine_imm(b, ir_load(b, IR_U32, address), 0);
    return bytes < 4 ? ir_load_narrow(b, bytes, address) : ir_load(b, spirv_ir_type(scalar), address);
}

static void store_scalar(struct ir_builder *b, struct ir_address address, uint32_t bytes, struct ir_value *value)
{
    if (bytes < 4)
        ir_store_narrow(b, bytes, address, value);
    else
        ir_store(b, address, value->type == IR_BOOL ? spirv_as_integer(b, value) : value);
}

static struct ir_address address_of_part(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part)
{
    struct ir_builder *b = &p->b;
    const bool by_lane = pointer->space == SPIRV_SPACE_SCRATCH;
    const uint32_t bytes = pointer->variable->part_bytes, stride = by_lane ? bytes * ABI_LANES : bytes;
    struct ir_address address = pointer->address;
    address.offset = address.offset ? ir_imul_imm(b, address.offset, stride) : ir_u32(b, 0);
    if (by_lane)
        address.offset = ir_iadd(b, address.offset, ir_imul_imm(b, ir_lane_index(b), bytes));
    address.offset = ir_iadd_imm(b, address.offset, (int64_t)(pointer->fixed + part) * stride);
    spirv_charge(p, 1);
    return address;
}

struct ir_value *spirv_side_effect_mask(struct spirv_parser *p)
{
    p->shader->info.has_side_effects = true;
    return p->helper ? ir_inot(&p->b, ir_get(&p->b, p->helper)) : NULL;
}

struct ir_address spirv_address(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes)
{
    struct ir_address address = pointer->address;
    address.offset = spirv_offset(p, pointer);
    SPIRV_REQUIRE(p, !writes || !pointer->is_read_only, "read-only memory cannot be written");
    if (writes && !pointer->is_shared)
        address.mask = spirv_side_effect_mask(p);
    if (p->request->checks)
        spirv_check_memory(p, pointer, &address, writes);
    if (!address.limit && !pointer->is_texel && p->request->has_no_device_addresses)
        address.mask = ir_bool(&p->b, false);
    if (pointer->is_shared)
        return address;

    /* Unless it is declared as aliased, nothing else writes what the shader promises not to. */
    const uint32_t qualifiers = pointer->qualifiers & (SPIRV_NON_WRITABLE | SPIRV_ALIASED | SPIRV_COHERENT);
    if (!writes && (pointer->is_read_only || (qualifiers == SPIRV_NON_WRITABLE && address.limit)))
        address.flags |= IR_CONSTANT;
    if (qualifiers & SPIRV_COHERENT && !pointer->is_read_only)
        address.flags = (address.flags | IR_VOLATILE) & ~(uint32_t)IR_READABLE;
    return address;
}

/* A vector of words in a row is one access. Its lanes are then checked as a whole, as Vulkan allows. */
static bool is_run_of_words(const struct spirv_pointer *pointer)
{
    const struct spirv_type *type = pointer->type;
    return type->kind == SPIRV_VECTOR && type->length <= 4 && type->scalar->kind != SPIRV_BOOL &&
           type->scalar->bits == 32 && !pointer->component_stride_bytes;
}

static void access_at(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address address,
                      struct ir_value **parts, bool writes)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = pointer->type;
    const struct spirv_type *scalar = spirv_leaves(p, type)[0];
    const uint32_t count = type->part_count;
    SPIRV_REQUIRE(p, type->scalar || (type->kind == SPIRV_POINTER && count == 1), "this type cannot be in memory");

    struct ir_value *words[4];
    if (count == 1 && writes) {
        store_scalar(b, address, type->size_bytes, parts[0]);
    } else if (count == 1) {
        parts[0] = load_scalar(b, address, scalar, type->size_bytes);
    } else if (writes) {
        for (uint32_t i = 0; i < count; i++)
            words[i] = ir_bitcast(b, parts[i], IR_U32);
        ir_store_words(b, count, address, words);
    } else {
        ir_load_words(b, count, address, words);
        for (uint32_t i = 0; i < count; i++)
            parts[i] = ir_bitcast(b, words[i], spirv_ir_type(scalar));
    }
}

bool spirv_may_have_holes(const struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    return p->request->has_sparse_buffers && !pointer->is_shared && !pointer->is_texel &&
           !(pointer->address.flags & IR_OWNED);
}

/* A mask would make every store slow, so the one that tests for holes stands apart. */
static void access_leaf(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts,
                        bool writes)
{
    struct ir_builder *b = &p->b;
    const struct ir_address address = spirv_address(p, pointer, writes);
    if (!writes || !spirv_may_have_holes(p, pointer)) {
        access_at(p, pointer, address, parts, writes);
        return;
    }
    ir_push_if_odds(b, lower_may_have_holes(b), IR_RARELY);
    /* A vector may reach over the end of a page. */
    for (uint32_t i = 0; i < pointer->type->part_count; i++) {
        struct spirv_pointer component = *pointer;
        struct ir_address at = address;
        component.type = pointer->type->scalar ? pointer->type->scalar : pointer->type;
        at.offset = ir_iadd_imm(b, address.offset, (int64_t)i * component.type->size_bytes);
        access_at(p, &component, lower_without_holes(b, at), &parts[i], true);
    }
    ir_push_else(b);
    access_at(p, pointer, address, parts, true);
    ir_pop(b);
}

/* Any space, any type. A store only reads `parts`. */
static void access(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts, bool writes);

static void access_children(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts,
                            bool writes)
{
    for (uint32_t i = 0; i < pointer->type->length; i++) {
        struct spirv_pointer child = *pointer;
        spirv_charge(p, 1);
        spirv_step(p, &child, i);
        access(p, &child, parts, writes);
        parts += child.type->part_count;
    }
}

static void access_parts(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts,
                         bool writes)
{
    const struct spirv_type *const *leaves = spirv_leaves(p, pointer->type);
    /* A table's only store is the one that its contents came from. */
    if (writes && pointer->space == SPIRV_SPACE_TABLE)
        return;
    for (uint32_t i = 0; i < pointer->type->part_count; i++) {
        const struct ir_address address = address_of_part(p, pointer, i);
        if (writes)
            store_scalar(&p->b, address, pointer->variable->part_bytes, parts[i]);
        else
            parts[i] = load_scalar(&p->b, address, leaves[i], pointer->variable->part_bytes);
    }
}

static void access(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value **parts, bool writes)
{
    const uint32_t count = pointer->type->part_count;
    if (!count)
        return;
    switch (pointer->space) {
    case SPIRV_SPACE_REGISTERS:
        if (pointer->variable->per_vertex && !pointer->vertex)
            access_children(p, pointer, parts, writes);
        else if (writes)
            store_registers(p, pointer, parts);
        else
            memcpy(parts, spirv_load_registers(p, pointer, read_register, NULL), count * sizeof(*parts));
        break;
    case SPIRV_SPACE_SCRATCH:
    case SPIRV_SPACE_TABLE: access_parts(p, pointer, parts, writes); break;
    case SPIRV_SPACE_ZEROS: memcpy(parts, spirv_zero_parts(p, pointer->type), count * sizeof(*parts)); break;
    case SPIRV_SPACE_MEMORY:
        if (pointer->type->length && !is_run_of_words(pointer))
            access_children(p, pointer, parts, writes);
        else if (!writes && spirv_points_to_handles(pointer))
            parts[0] = spirv_load_handle(p, pointer).parts[0];
        else
            access_leaf(p, pointer, parts, writes);
        break;
    case SPIRV_SPACE_DESCRIPTORS: spirv_fail(p, "descriptors cannot be copied or written");
    }
}

struct ir_value **spirv_load(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    struct ir_value **parts = spirv_new_parts(p, pointer->type->part_count);
    spirv_check_indices(p, pointer, false);
    access(p, pointer, parts, false);
    return parts;
}

void spirv_store(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value *const *parts)
{
    spirv_check_indices(p, pointer, true);
    access(p, pointer, (struct ir_value **)parts, true);
}

/* Instructions. */

/* The Vulkan memory model has these for Coherent. */
struct spirv_pointer spirv_qualified_pointer(struct spirv_parser *p, uint32_t index, const struct spirv_type *type,
                                             uint32_t operands)
{
    const uint32_t shared_with_others = SpvMemoryAccessVolatileMask | SpvMemoryAccessNonPrivatePointerMask;
    struct spirv_pointer pointer = spirv_pointer_to(p, index, type);
    if (operands < p->instr.count && spirv_word(p, operands) & shared_with_others)
        pointer.qualifiers |= SPIRV_COHERENT;
    return pointer;
}

/* A copy has memory operands for both pointers, or those of the target and then those of the source. */
static uint32_t source_operands(struct spirv_parser *p, uint32_t first)
{
    const uint32_t with_a_word =
        SpvMemoryAccessAlignedMask | SpvMemoryAccessMakePointerAvailableMask | SpvMemoryAccessMakePointerVisibleMask;
    if (first >= p->instr.count)
        return first;
    const uint32_t second = first + 1 + (uint32_t)__builtin_popcount(spirv_word(p, first) & with_a_word);
    return second < p->instr.count ? second : first;
}

static void emit_copy(struct spirv_parser *p)
{
    const struct spirv_type *type =
        spirv_pointee(p, spirv_operand_type(p, spirv_is_untyped(spirv_operand_type(p, 1)) ? 2 : 1));
    const struct spirv_pointer target = spirv_qualified_pointer(p, 1, type, 3);
    const struct spirv_pointer source = spirv_qualified_pointer(p, 2, type, source_operands(p, 3));
    spirv_store_value(p, &target, spirv_load_value(p, &source));
}

/* The bytes from `first` to `end`, in items of a type. */
static void copy_items(struct spirv_parser *p, struct spirv_pointer ends[2], const struct spirv_type *type,
                       struct ir_value *first, struct ir_value *end)
{
    struct ir_for loop;
    struct ir_value *offset = ir_push_for(&p->b, &loop, first, end, type->size_bytes);
    struct spirv_pointer at[2] = {ends[0], ends[1]};
    for (uint32_t i = 0; i < 2; i++) {
        spirv_retype(p, &at[i], type);
        at[i].address.offset = at[i].address.offset ? ir_iadd(&p->b, at[i].address.offset, offset) : offset;
    }
    spirv_store(p, &at[0], spirv_load(p, &at[1]));
    ir_pop_for(&p->b, &loop);
}

static void emit_sized_copy(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *word = spirv_unsigned_type(p, 32);
    struct spirv_pointer ends[2] = {spirv_qualified_pointer(p, 1, word, 4)};
    ends[1] = spirv_qualified_pointer(p, 2, word, source_operands(p, 4));
    struct ir_value *size = ir_umin_imm(b, spirv_read_word(p, 3, SPIRV_AS_UNSIGNED), INT32_MAX);
    struct ir_value *in_words = ir_iand_imm(b, size, ~3);
    copy_items(p, ends, word, ir_u32(b, 0), in_words);
    if (in_words != size)
        copy_items(p, ends, spirv_unsigned_type(p, 8), in_words, size);
}

bool spirv_emit_memory(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpLoad: {
        const struct spirv_pointer source = spirv_qualified_pointer(p, 3, spirv_result_type(p), 4);
        spirv_define_value(p, spirv_load_value(p, &source));
        return true;
    }
    case SpvOpStore: {
        const struct spirv_pointer target = spirv_qualified_pointer(p, 1, spirv_operand_type(p, 2), 3);
        spirv_store_value(p, &target, spirv_any_operand(p, 2));
        return true;
    }
    case SpvOpCopyMemory: emit_copy(p); return true;
    case SpvOpCopyMemorySized: emit_sized_copy(p); return true;
    default: return false;
    }
}
