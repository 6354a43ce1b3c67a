/* Large aggregates, at a cost in code that does not grow with their length.
 *
 * A load only notes where the value is. That is enough for memory that never changes, and for a value whose last use
 * comes no later than the next write, as the survey has found out; `a = b` is then one loop. Any other value is copied
 * to a temporary, which nothing changes but an insertion that is the value's only use. */
#include "compiler/spirv/memory/aggregates.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/memory/descriptors.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/values.h"

enum { MAX_UNROLLED_PARTS = 16 };

struct spirv_value spirv_stored_at(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    return (struct spirv_value){pointer->type, .stored = util_arena_copy(p->arena, pointer, sizeof(*pointer))};
}

static struct spirv_value load_small(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    if (spirv_points_to_handles(pointer))
        return spirv_load_handle(p, pointer);
    return (struct spirv_value){pointer->type, spirv_load(p, pointer)};
}

struct ir_value **spirv_load_parts(struct spirv_parser *p, struct spirv_pointer pointer)
{
    return load_small(p, &pointer).parts;
}

static bool takes_any_index(const struct spirv_pointer *pointer)
{
    return pointer->space != SPIRV_SPACE_REGISTERS || (pointer->variable->per_vertex && !pointer->vertex);
}

struct spirv_value spirv_load_value(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    if (!pointer->type->is_large || !takes_any_index(pointer))
        return load_small(p, pointer);
    SPIRV_REQUIRE(p, pointer->type->part_count < SPIRV_HUGE, "a value has %u components or more", SPIRV_HUGE);
    spirv_check_indices(p, pointer, false);
    return spirv_stored_at(p, pointer);
}

/* Copies. */

/* Where offsets count parts, the type does not matter. */
static void copy_parts(struct spirv_parser *p, struct spirv_pointer to, struct spirv_pointer from)
{
    struct ir_builder *b = &p->b;
    struct ir_for loop;
    struct ir_value *part = ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, to.type->part_count), 1);
    to.type = from.type = spirv_unsigned_type(p, 8 * to.type->part_bytes);
    to.address.offset = to.address.offset ? ir_iadd(b, to.address.offset, part) : part;
    from.address.offset = from.address.offset ? ir_iadd(b, from.address.offset, part) : part;
    spirv_store(p, &to, spirv_load(p, &from));
    ir_pop_for(b, &loop);
}

/* The two have the same shape. */
static void copy(struct spirv_parser *p, struct spirv_pointer to, struct spirv_pointer from)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type = to.type;
    spirv_charge(p, 1);
    if (type->part_count <= MAX_UNROLLED_PARTS) {
        spirv_store(p, &to, spirv_load_parts(p, from));
    } else if (to.space == SPIRV_SPACE_SCRATCH &&
               (from.space == SPIRV_SPACE_SCRATCH || from.space == SPIRV_SPACE_TABLE ||
                from.space == SPIRV_SPACE_ZEROS)) {
        copy_parts(p, to, from);
    } else if (type->kind == SPIRV_ARRAY && takes_any_index(&to) && takes_any_index(&from)) {
        struct ir_for loop;
        struct ir_value *index = ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, type->length), 1);
        spirv_index(p, &to, index);
        spirv_index(p, &from, index);
        copy(p, to, from);
        ir_pop_for(b, &loop);
    } else {
        for (uint32_t i = 0; i < type->length; i++) {
            struct spirv_pointer to_child = to, from_child = from;
            spirv_step(p, &to_child, i);
            spirv_step(p, &from_child, i);
            copy(p, to_child, from_child);
        }
    }
}

static struct spirv_pointer copy_of(struct spirv_parser *p, struct spirv_pointer from)
{
    const struct spirv_pointer temporary = spirv_new_temporary(p, from.type);
    copy(p, temporary, from);
    return temporary;
}

/* Within one variable, two objects of one shape are the same or apart, unless a pointer has changed its type. */
static bool may_overlap_in_part(const struct spirv_pointer *x, const struct spirv_pointer *y)
{
    if (x->space != SPIRV_SPACE_MEMORY || y->space != SPIRV_SPACE_MEMORY || x->is_shared != y->is_shared)
        return false;
    return !x->variable || !y->variable || (x->qualifiers | y->qualifiers) & SPIRV_ALIASED ||
           (x->variable == y->variable && (x->is_retyped || y->is_retyped));
}

static bool is_constant(struct spirv_parser *p, const struct spirv_value *value)
{
    spirv_charge(p, value->type->part_count / 64);
    for (uint32_t i = 0; i < value->type->part_count; i++) {
        if (!ir_is_constant(value->parts[i]))
            return false;
    }
    return true;
}

struct spirv_pointer spirv_storage_of(struct spirv_parser *p, const struct spirv_value *value)
{
    if (value->stored)
        return spirv_bring_into_scope(p, *value->stored);
    if (is_constant(p, value))
        return spirv_new_table(p, value->type, value->parts);
    const struct spirv_pointer temporary = spirv_new_temporary(p, value->type);
    spirv_store(p, &temporary, value->parts);
    return temporary;
}

void spirv_store_value(struct spirv_parser *p, const struct spirv_pointer *pointer, struct spirv_value value)
{
    const bool is_large = value.type->is_large && takes_any_index(pointer);
    if (!is_large || (!value.stored && !is_constant(p, &value))) {
        value = spirv_as_parts(p, value);
        if (value.type != pointer->type)
            spirv_check_parts(p, pointer->type, value.parts, value.type->part_count);
        spirv_store(p, pointer, value.parts);
        return;
    }
    SPIRV_REQUIRE(p, spirv_same_shape(p, pointer->type, value.type), "the value and its place differ in type");
    if (pointer->space == SPIRV_SPACE_TABLE)
        return;
    struct spirv_pointer to = *pointer, from = spirv_storage_of(p, &value);
    spirv_check_indices(p, &to, true);
    to.stray = from.stray = NULL;
    copy(p, to, may_overlap_in_part(&to, &from) ? copy_of(p, from) : from);
}

/* Results. */

static bool never_changes(const struct spirv_pointer *pointer)
{
    return pointer->is_temporary || pointer->is_read_only || pointer->space == SPIRV_SPACE_TABLE ||
           pointer->space == SPIRV_SPACE_ZEROS || pointer->space == SPIRV_SPACE_DESCRIPTORS;
}

void spirv_settle_storage(struct spirv_parser *p, const struct spirv_type *type, struct spirv_value *value)
{
    SPIRV_REQUIRE(p, spirv_same_shape(p, type, value->type), "the result has the wrong type");
    value->owns_storage = !never_changes(value->stored) && spirv_id(p, spirv_word(p, 2))->outlives_write;
    if (value->owns_storage) {
        const struct spirv_pointer temporary = copy_of(p, spirv_storage_of(p, value));
        value->stored = util_arena_copy(p->arena, &temporary, sizeof(temporary));
    }
}

void spirv_define_temporary(struct spirv_parser *p, const struct spirv_pointer *temporary)
{
    spirv_define_value(p, spirv_stored_at(p, temporary));
    spirv_id(p, spirv_word(p, 2))->value.owns_storage = true;
}

/* Instructions. */

/* Follows the literal indices from a word on. */
static struct spirv_pointer descend(struct spirv_parser *p, struct spirv_pointer pointer, uint32_t index)
{
    for (; index < p->instr.count; index++) {
        SPIRV_REQUIRE(p, spirv_word(p, index) < pointer.type->length, "index %u is outside a composite of %u",
                      spirv_word(p, index), pointer.type->length);
        spirv_step(p, &pointer, spirv_word(p, index));
    }
    return pointer;
}

static bool emit_extract(struct spirv_parser *p)
{
    if (!spirv_operand_type(p, 3)->is_large || !spirv_any_operand(p, 3).stored)
        return false;
    const struct spirv_value whole = spirv_any_operand(p, 3);
    struct spirv_pointer member = descend(p, spirv_storage_of(p, &whole), 4);
    member.stray = NULL;
    spirv_define_value(p, spirv_load_value(p, &member));
    return true;
}

static void emit_insert(struct spirv_parser *p)
{
    const struct spirv_value whole = spirv_any_operand(p, 4);
    const struct spirv_id *entry = spirv_id(p, spirv_word(p, 4));
    const bool is_spent = whole.owns_storage && entry->use_count == 1 && !entry->outlives_write;
    const struct spirv_pointer result = is_spent ? spirv_storage_of(p, &whole) : spirv_new_temporary(p, whole.type);
    if (!is_spent)
        spirv_store_value(p, &result, whole);
    const struct spirv_pointer member = descend(p, result, 5);
    spirv_store_value(p, &member, spirv_any_operand(p, 3));
    spirv_define_temporary(p, &result);
}

/* With only small constituents, the instruction is as long as the code for its parts. */
static bool emit_construct(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    bool has_large = false;
    for (uint32_t i = 3; i < p->instr.count; i++)
        has_large |= spirv_operand_type(p, i)->is_large;
    if (!has_large)
        return false;
    SPIRV_REQUIRE(p, p->instr.count - 3 == type->length, "it has the wrong number of constituents");
    const struct spirv_pointer result = spirv_new_temporary(p, type);
    for (uint32_t i = 0; i < type->length; i++) {
        struct spirv_pointer member = result;
        spirv_step(p, &member, i);
        spirv_store_value(p, &member, spirv_any_operand(p, 3 + i));
    }
    spirv_define_temporary(p, &result);
    return true;
}

static bool emit_replicate(struct spirv_parser *p)
{
    const struct spirv_type *type = spirv_result_type(p);
    if (type->kind != SPIRV_ARRAY)
        return false;
    const struct spirv_pointer result = spirv_new_temporary(p, type);
    struct spirv_pointer element = result;
    struct ir_for loop;
    spirv_index(p, &element, ir_push_for(&p->b, &loop, ir_u32(&p->b, 0), ir_u32(&p->b, type->length), 1));
    spirv_store_value(p, &element, spirv_any_operand(p, 3));
    ir_pop_for(&p->b, &loop);
    spirv_define_temporary(p, &result);
    return true;
}

static void emit_select(struct spirv_parser *p)
{
    const struct spirv_pointer result = spirv_new_temporary(p, spirv_result_type(p));
    ir_push_if(&p->b, spirv_read_condition(p, 3));
    spirv_store_value(p, &result, spirv_any_operand(p, 4));
    ir_push_else(&p->b);
    spirv_store_value(p, &result, spirv_any_operand(p, 5));
    ir_pop(&p->b);
    spirv_define_temporary(p, &result);
}

bool spirv_emit_aggregate(struct spirv_parser *p)
{
    if (!p->has_large_types)
        return false;
    /* Constants have no temporaries: they keep their parts, and become tables where they are stored. */
    const bool in_function = p->function_scope;
    switch (p->instr.op) {
    case SpvOpCompositeExtract: return emit_extract(p);
    case SpvOpCompositeConstruct: return in_function && spirv_result_type(p)->is_large && emit_construct(p);
    case SpvOpCompositeConstructReplicateEXT: return in_function && spirv_result_type(p)->is_large && emit_replicate(p);
    case SpvOpUndef:
        if (!spirv_result_type(p)->is_large)
            return false;
        spirv_define_value(p, spirv_load_value(p, &(struct spirv_pointer){SPIRV_SPACE_ZEROS, spirv_result_type(p)}));
        return true;
    case SpvOpCompositeInsert:
    case SpvOpSelect:
        if (!in_function || !spirv_result_type(p)->is_large)
            return false;
        (p->instr.op == SpvOpSelect ? emit_select : emit_insert)(p);
        return true;
    default: return false;
    }
}
