/* Types: how many parts a value has, and where each lies in memory.
 *
 * A type can only name earlier ones, pointers aside, and its depth is limited, so recursion over types is safe. */
#include "abi/rays.h"
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/values.h"

enum { MAX_SMALL_PARTS = 128 };

static const struct spirv_type word_type = {.kind = SPIRV_INT, .bits = 32};
static const struct spirv_type address_type = {.kind = SPIRV_INT, .bits = 64};

static uint32_t capped(uint64_t size)
{
    return (uint32_t)MIN(size, SPIRV_HUGE);
}

const struct spirv_type *spirv_type(struct spirv_parser *p, uint32_t index)
{
    return spirv_id_of_kind(p, index, SPIRV_ID_TYPE)->type;
}

const struct spirv_type *spirv_result_type(struct spirv_parser *p)
{
    return spirv_type(p, 1);
}

const struct spirv_type *spirv_result_scalar(struct spirv_parser *p)
{
    const struct spirv_type *scalar = spirv_result_type(p)->scalar;
    SPIRV_REQUIRE(p, scalar, "the result is not a scalar, vector or matrix");
    return scalar;
}

const struct spirv_type *spirv_pointee(struct spirv_parser *p, const struct spirv_type *type)
{
    SPIRV_REQUIRE(p, type->kind == SPIRV_POINTER && type->element, "a pointer is expected");
    return type->element;
}

enum ir_type spirv_ir_type(const struct spirv_type *scalar)
{
    if (scalar->kind == SPIRV_BOOL)
        return IR_BOOL;
    if (scalar->kind == SPIRV_FLOAT && scalar->bits > 16)
        return scalar->bits == 64 ? IR_F64 : IR_F32;
    return scalar->bits == 64 ? IR_U64 : IR_U32;
}

const struct spirv_type *spirv_child(struct spirv_parser *p, const struct spirv_type *type, uint32_t index,
                                     uint32_t *first_part)
{
    SPIRV_REQUIRE(p, index < type->length, "index %u is outside a composite of %u", index, type->length);
    if (type->kind == SPIRV_STRUCT) {
        *first_part += type->members[index].first_part;
        return type->members[index].type;
    }
    *first_part += index * type->element->part_count;
    return type->element;
}

bool spirv_same_shape(struct spirv_parser *p, const struct spirv_type *x, const struct spirv_type *y)
{
    if (x == y)
        return true;
    spirv_charge(p, 1);
    if (x->kind != y->kind || x->length != y->length || x->part_count != y->part_count || x->bits != y->bits)
        return false;
    for (uint32_t i = 0; x->kind == SPIRV_STRUCT && i < x->length; i++) {
        if (!spirv_same_shape(p, x->members[i].type, y->members[i].type))
            return false;
    }
    return x->kind == SPIRV_STRUCT || !x->length || spirv_same_shape(p, x->element, y->element);
}

static void list_leaves(struct spirv_parser *p, const struct spirv_type *type, const struct spirv_type **leaves)
{
    if (!type->part_count)
        return;
    if (type->length) {
        spirv_charge(p, type->length);
        for (uint32_t i = 0; i < type->length; i++) {
            uint32_t first = 0;
            const struct spirv_type *child = spirv_child(p, type, i, &first);
            list_leaves(p, child, leaves + first);
        }
    } else if (type->scalar) {
        leaves[0] = type;
    } else {
        for (uint32_t i = 0; i < type->part_count; i++)
            leaves[i] = type->kind == SPIRV_POINTER && (i || type->part_count == 2) ? &word_type : &address_type;
    }
}

const struct spirv_type *const *spirv_leaves(struct spirv_parser *p, const struct spirv_type *type)
{
    if (!type->leaves) {
        spirv_charge(p, type->part_count);
        const struct spirv_type **leaves = UTIL_NEW(p->arena, const struct spirv_type *, type->part_count + 1);
        list_leaves(p, type, leaves);
        ((struct spirv_type *)type)->leaves = leaves;
    }
    return type->leaves;
}

static void make_scalar(struct spirv_parser *p, struct spirv_type *type, enum spirv_type_kind kind, uint32_t bits)
{
    SPIRV_REQUIRE(p, util_is_power_of_two(bits) && bits >= (kind == SPIRV_FLOAT ? 16U : 8U) && bits <= 64,
                  "a width of %u bits is not supported", bits);
    type->kind = kind;
    type->bits = bits;
    type->scalar = type;
    type->part_count = 1;
    type->size_bytes = type->alignment_bytes = bits / 8;
    type->part_bytes = MAX(bits, 32) / 8;
}

const struct spirv_type *spirv_unsigned_type(struct spirv_parser *p, uint32_t bits)
{
    struct spirv_type *type = UTIL_NEW(p->arena, struct spirv_type, 1);
    make_scalar(p, type, SPIRV_INT, bits);
    return type;
}

static void make_sequence(struct spirv_parser *p, struct spirv_type *type, enum spirv_type_kind kind, uint32_t length)
{
    const struct spirv_type *element = spirv_type(p, 2);
    type->kind = kind;
    type->element = element;
    type->length = length;
    type->depth = element->depth + 1;
    type->part_count = capped((uint64_t)length * element->part_count);
    type->part_bytes = element->part_bytes;
    type->alignment_bytes = element->alignment_bytes;
    if (!type->stride_bytes || kind != SPIRV_ARRAY)
        type->stride_bytes = element->size_bytes;
    type->size_bytes = capped((uint64_t)length * type->stride_bytes);
    if (kind != SPIRV_ARRAY)
        type->scalar = element->scalar;
}

static void make_vector(struct spirv_parser *p, struct spirv_type *type)
{
    make_sequence(p, type, SPIRV_VECTOR, spirv_word(p, 3));
    SPIRV_REQUIRE(p, type->scalar == type->element && type->length >= 2 && type->length <= SPIRV_MAX_NUMBERS,
                  "a vector has 2 to %u scalars", SPIRV_MAX_NUMBERS);
}

static void make_matrix(struct spirv_parser *p, struct spirv_type *type)
{
    make_sequence(p, type, SPIRV_MATRIX, spirv_word(p, 3));
    SPIRV_REQUIRE(p,
                  type->element->kind == SPIRV_VECTOR && type->scalar->kind == SPIRV_FLOAT && type->length >= 2 &&
                      type->length <= 4 && type->element->length <= 4,
                  "a matrix has 2 to 4 columns of 2 to 4 floats");
}

/* A module may declare sizes that it does not use, so only loads, stores and products refuse them. */
static void make_cooperative_matrix(struct spirv_parser *p, struct spirv_type *type)
{
    type->is_cooperative = true;
    type->rows = spirv_read_constant(p, 4);
    type->columns = spirv_read_constant(p, 5);
    make_sequence(p, type, SPIRV_VECTOR, SPIRV_COOPERATIVE_SIZE);
    SPIRV_REQUIRE(p, type->scalar == type->element && type->scalar->kind != SPIRV_BOOL, "a matrix is made of numbers");
    SPIRV_REQUIRE(p, spirv_read_constant(p, 3) == SpvScopeSubgroup, "only subgroups share matrices");
}

static void make_array(struct spirv_parser *p, struct spirv_type *type)
{
    make_sequence(p, type, SPIRV_ARRAY, spirv_read_constant(p, 3));
    SPIRV_REQUIRE(p, type->length, "an array's length is zero");
}

static void make_struct(struct spirv_parser *p, struct spirv_type *type)
{
    type->kind = SPIRV_STRUCT;
    type->length = p->instr.count - 2;
    type->members = UTIL_NEW(p->arena, struct spirv_member, type->length);
    spirv_decorate_members(p, spirv_word(p, 1), type->members, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        struct spirv_member *member = &type->members[i];
        const struct spirv_type *inner = member->type = spirv_type(p, 2 + i);
        const uint32_t alignment_bytes = type->flags & SPIRV_PACKED ? 1 : inner->alignment_bytes;
        member->first_part = type->part_count;
        member->offset_bytes = member->decorations.flags & SPIRV_HAS_OFFSET
                                   ? member->decorations.offset_bytes
                                   : capped(util_align(type->size_bytes, alignment_bytes));

        /* A matrix's stride is declared here, and not in its own type. */
        uint64_t size_bytes = inner->size_bytes;
        if (inner->kind == SPIRV_MATRIX && member->decorations.matrix_stride_bytes) {
            uint32_t lines = member->decorations.flags & SPIRV_ROW_MAJOR ? inner->element->length : inner->length;
            size_bytes = (uint64_t)(lines - 1) * member->decorations.matrix_stride_bytes + inner->size_bytes / lines;
        }
        type->size_bytes = MAX(type->size_bytes, capped(member->offset_bytes + size_bytes));
        type->part_count = capped((uint64_t)type->part_count + inner->part_count);
        type->alignment_bytes = MAX(type->alignment_bytes, alignment_bytes);
        type->part_bytes = MAX(type->part_bytes, inner->part_bytes);
        type->depth = MAX(type->depth, inner->depth + 1);
    }
    type->size_bytes = capped(util_align(type->size_bytes, type->alignment_bytes));
}

static void make_opaque(struct spirv_type *type, enum spirv_type_kind kind, uint32_t part_count)
{
    type->kind = kind;
    type->part_count = part_count;
    type->part_bytes = type->alignment_bytes = sizeof(uint64_t);
    type->size_bytes = MIN(part_count, 2) * sizeof(uint64_t);
}

static const struct spirv_type *read_pointee(struct spirv_parser *p)
{
    return p->instr.op == SpvOpTypePointer ? spirv_type(p, 3) : UTIL_NEW(p->arena, struct spirv_type, 1);
}

static void make_pointer(struct spirv_parser *p, struct spirv_type *type)
{
    type->storage = (SpvStorageClass)spirv_word(p, 2);
    make_opaque(type, SPIRV_POINTER, type->storage == SpvStorageClassPhysicalStorageBuffer ? 1 : 3);
    if (p->instr.op != SpvOpTypeForwardPointer)
        type->element = read_pointee(p);
}

static void make_image(struct spirv_parser *p, struct spirv_type *type)
{
    make_opaque(type, SPIRV_IMAGE, 1);
    type->element = spirv_type(p, 2);
    type->image.dim = (SpvDim)spirv_word(p, 3);
    type->image.arrayed = spirv_word(p, 5);
    type->image.is_storage = spirv_word(p, 7) == 2;
}

static void make_sampled_image(struct spirv_parser *p, struct spirv_type *type)
{
    make_opaque(type, SPIRV_SAMPLED_IMAGE, 2);
    type->element = spirv_type(p, 2);
    SPIRV_REQUIRE(p, type->element->kind == SPIRV_IMAGE, "an image type is expected");
}

static void make_type(struct spirv_parser *p, struct spirv_type *type)
{
    switch (p->instr.op) {
    case SpvOpTypeVoid: type->kind = SPIRV_VOID; break;
    case SpvOpTypeFunction: type->kind = SPIRV_FUNCTION; break;
    case SpvOpTypeBool: make_scalar(p, type, SPIRV_BOOL, 32); break;
    case SpvOpTypeInt:
        make_scalar(p, type, SPIRV_INT, spirv_word(p, 2));
        type->is_signed = spirv_word(p, 3);
        break;
    case SpvOpTypeFloat:
        SPIRV_REQUIRE(p, p->instr.count <= 3, "only IEEE floats are supported");
        make_scalar(p, type, SPIRV_FLOAT, spirv_word(p, 2));
        break;
    case SpvOpTypeVector: make_vector(p, type); break;
    case SpvOpTypeMatrix: make_matrix(p, type); break;
    case SpvOpTypeCooperativeMatrixKHR: make_cooperative_matrix(p, type); break;
    case SpvOpTypeArray: make_array(p, type); break;
    case SpvOpTypeRuntimeArray: make_sequence(p, type, SPIRV_ARRAY, 0); break;
    case SpvOpTypeStruct: make_struct(p, type); break;
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR:
    case SpvOpTypeForwardPointer: make_pointer(p, type); break;
    case SpvOpTypeImage: make_image(p, type); break;
    case SpvOpTypeBufferEXT: type->kind = SPIRV_BUFFER; break;
    case SpvOpTypeEvent: make_opaque(type, SPIRV_EVENT, 1); break;
    case SpvOpTypeAccelerationStructureKHR: make_opaque(type, SPIRV_STRUCTURE, 1); break;
    case SpvOpTypeRayQueryKHR:
        type->kind = SPIRV_RAY_QUERY;
        type->size_bytes = ABI_RAYS_BYTES;
        break;
    case SpvOpTypeSampler: make_opaque(type, SPIRV_SAMPLER, 1); break;
    case SpvOpTypeSampledImage: make_sampled_image(p, type); break;
    default: spirv_fail(p, "the type is not supported");
    }
}

bool spirv_read_type(struct spirv_parser *p)
{
    const bool is_pointer = p->instr.op == SpvOpTypePointer || p->instr.op == SpvOpTypeUntypedPointerKHR;
    const bool of_extension = p->instr.op == SpvOpTypeBufferEXT || p->instr.op == SpvOpTypeCooperativeMatrixKHR ||
                              p->instr.op == SpvOpTypeAccelerationStructureKHR || p->instr.op == SpvOpTypeRayQueryKHR;
    if (!is_pointer && !of_extension && (p->instr.op < SpvOpTypeVoid || p->instr.op > SpvOpTypeForwardPointer))
        return false;

    struct spirv_id *entry = spirv_id(p, spirv_word(p, 1));
    if (entry->kind != SPIRV_ID_UNSET) {
        SPIRV_REQUIRE(p, is_pointer && entry->kind == SPIRV_ID_TYPE && entry->type->storage == spirv_word(p, 2),
                      "it does not match the forward declaration");
        entry->type->element = read_pointee(p);
        return true;
    }

    const struct spirv_decorations decorations = spirv_decorations(p, spirv_word(p, 1));
    struct spirv_type *type = UTIL_NEW(p->arena, struct spirv_type, 1);
    type->flags = decorations.flags;
    type->name = entry->name;
    type->stride_bytes = decorations.array_stride_bytes;
    type->alignment_bytes = 1;
    make_type(p, type);
    if (p->dialect)
        p->dialect->adjust_type(type);
    else
        p->has_large_types |= type->is_large = type->part_count > MAX_SMALL_PARTS;
    SPIRV_REQUIRE(p, type->depth <= SPIRV_MAX_TYPE_DEPTH, "the type passes the limit on depth, %u",
                  SPIRV_MAX_TYPE_DEPTH);
    entry->kind = SPIRV_ID_TYPE;
    entry->type = type;
    return true;
}
