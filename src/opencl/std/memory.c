/* OpenCL.std: loads and stores of vectors and halves, and printf. */
#include "opencl/kernel/kernel.h"
#include <spirv/unified1/OpenCL.std.h>

enum { FIRST = SPIRV_EXT_OPERANDS };

enum {
    HALVES = 1 << 0,  /* Memory holds halves, whatever the value is made of. */
    PADDED = 1 << 1,  /* A vector of three takes the room of four. */
    ROUNDED = 1 << 2, /* A rounding mode follows the pointer. */
};

struct vector_access {
    struct opencl_pointer pointer;
    const struct spirv_type *type;
};

/* The offset is at a word, and the pointer follows it. */
static struct vector_access find_vector(struct spirv_parser *p, uint32_t index, const struct spirv_type *value,
                                        uint32_t flags)
{
    const struct spirv_type *element;
    const struct opencl_pointer start = opencl_read_pointer(p, index + 1, &element);
    SPIRV_REQUIRE(p, value->scalar && element->scalar == element, "it needs numbers, and a pointer to a scalar");
    SPIRV_REQUIRE(p, !(flags & HALVES) || (spirv_is_half(element) && value->scalar->kind == SPIRV_FLOAT),
                  "it needs floats, and a pointer to halves");

    const uint32_t count = value->part_count;
    struct spirv_type *type = UTIL_NEW(p->arena, struct spirv_type, 1);
    *type = (struct spirv_type){SPIRV_VECTOR,
                                .scalar = element,
                                .element = element,
                                .length = count,
                                .part_count = count,
                                .size_bytes = count * element->size_bytes,
                                .alignment_bytes = element->size_bytes,
                                .stride_bytes = element->size_bytes};
    const uint32_t stride_bytes = (flags & PADDED && count == 3 ? 4 : count) * element->size_bytes;
    return (struct vector_access){
        opencl_advance(p, start, opencl_read_low_word(p, index, SPIRV_AS_UNSIGNED), stride_bytes), type};
}

static void emit_load(struct spirv_parser *p, uint32_t flags)
{
    const struct spirv_type *result = spirv_result_type(p);
    const struct vector_access access = find_vector(p, FIRST, result, flags);
    struct ir_value **parts = opencl_load(p, access.pointer, access.type, 0, OPENCL_READS);
    for (uint32_t i = 0; i < result->part_count && flags & HALVES; i++)
        parts[i] = opencl_round_float(&p->b, ir_half2f(&p->b, parts[i]), result->scalar->bits, SpvFPRoundingModeRTE);
    spirv_define(p, parts, result->part_count);
}

static void emit_store(struct spirv_parser *p, uint32_t flags)
{
    const struct vector_access access = find_vector(p, FIRST + 1, spirv_operand(p, FIRST).type, flags);
    if (!(flags & HALVES)) {
        opencl_store(p, access.pointer, access.type, spirv_parts(p, FIRST, access.type), 0, OPENCL_WRITES);
        return;
    }
    const uint32_t rounding = flags & ROUNDED ? spirv_word(p, FIRST + 3) : SpvFPRoundingModeRTE;
    struct spirv_numbers x = spirv_read(p, FIRST, SPIRV_AS_FLOAT);
    for (uint32_t i = 0; i < x.count; i++)
        x.at[i] = opencl_round_float(&p->b, x.at[i], 16, rounding);
    opencl_store(p, access.pointer, access.type, x.at, 0, OPENCL_WRITES);
}

/* Where the next bytes of a record of opencl/arguments.h go. */
struct record {
    struct ir_builder *b;
    struct ir_address address;
};

static void append(struct record *record, struct ir_value *value)
{
    ir_store(record->b, record->address, value);
    record->address.offset = ir_iadd_imm(record->b, record->address.offset, ir_type_bytes(value->type));
}

static uint32_t printed_components(struct spirv_parser *p, const struct spirv_type *type)
{
    SPIRV_REQUIRE(p, type->kind == SPIRV_POINTER || (type->scalar && type->scalar->kind != SPIRV_BOOL),
                  "only numbers and pointers can be printed");
    return type->kind == SPIRV_POINTER ? 1 : type->part_count;
}

static void append_value(struct spirv_parser *p, struct record *record, struct spirv_value value)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *scalar = value.type->scalar;
    const enum opencl_print_kind kind = !scalar                       ? OPENCL_PRINT_POINTER
                                        : scalar->kind == SPIRV_FLOAT ? OPENCL_PRINT_DOUBLE
                                                                      : OPENCL_PRINT_INTEGER;
    append(record, ir_u32(b, kind));
    append(record, ir_u32(b, printed_components(p, value.type)));
    if (kind == OPENCL_PRINT_POINTER)
        append(record, opencl_pointer_bits(b, value.parts));
    for (uint32_t i = 0; scalar && i < value.type->part_count; i++) {
        if (kind == OPENCL_PRINT_INTEGER)
            append(record, spirv_resize(b, value.parts[i], 64, false));
        else
            append(record, opencl_round_float(b, spirv_widen(b, value.parts[i], scalar->bits, SPIRV_AS_FLOAT), 64,
                                              SpvFPRoundingModeRTE));
    }
}

/* The call only records its values. Whoever runs the kernel formats them afterwards. */
static void emit_printf(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    uint32_t size_bytes = sizeof(struct opencl_print);
    opencl_read_pointer(p, FIRST, NULL);
    for (uint32_t i = FIRST; i < p->instr.count; i++)
        size_bytes +=
            sizeof(struct opencl_print_value) + printed_components(p, spirv_operand(p, i).type) * sizeof(uint64_t);
    p->shader->info.has_side_effects = true;

    /* The count stops growing once there is no room, so it cannot wrap. */
    struct record record = {b, opencl_range(p, OPENCL_RANGE_PRINTS)};
    record.address.flags = IR_VOLATILE;
    struct ir_value *limit = record.address.limit;
    struct ir_value *has_room = record.address.mask = ir_ult(b, ir_load(b, IR_U32, record.address), limit);
    struct ir_value *used = ir_atomic(b, IR_ATOMIC_ADD, record.address, ir_u32(b, size_bytes), NULL);
    record.address = (struct ir_address){record.address.base, ir_iadd_imm(b, used, OPENCL_PRINT_UNIT_BYTES), limit};
    has_room = ir_iand(b, has_room, ir_ule(b, ir_iadd_imm(b, record.address.offset, size_bytes), limit));

    ir_push_if(b, has_room);
    append(&record, ir_u32(b, size_bytes));
    for (uint32_t axis = 0; axis < 3; axis++)
        append(&record, opencl_built_in(p, SpvBuiltInGlobalInvocationId, axis));
    for (uint32_t i = FIRST; i < p->instr.count; i++) {
        spirv_charge(p, 1);
        append_value(p, &record, spirv_operand(p, i));
    }
    ir_pop(b);
    spirv_write_scalar(p, ir_select(b, has_room, ir_u32(b, 0), ir_u32(b, UINT32_MAX)));
}

bool opencl_emit_std_memory(struct spirv_parser *p, uint32_t instruction)
{
    switch (instruction) {
    case OpenCLstd_Vloadn: emit_load(p, 0); break;
    case OpenCLstd_Vload_half:
    case OpenCLstd_Vload_halfn: emit_load(p, HALVES); break;
    case OpenCLstd_Vloada_halfn: emit_load(p, HALVES | PADDED); break;
    case OpenCLstd_Vstoren: emit_store(p, 0); break;
    case OpenCLstd_Vstore_half:
    case OpenCLstd_Vstore_halfn: emit_store(p, HALVES); break;
    case OpenCLstd_Vstore_half_r:
    case OpenCLstd_Vstore_halfn_r: emit_store(p, HALVES | ROUNDED); break;
    case OpenCLstd_Vstorea_halfn: emit_store(p, HALVES | PADDED); break;
    case OpenCLstd_Vstorea_halfn_r: emit_store(p, HALVES | PADDED | ROUNDED); break;
    case OpenCLstd_Printf: emit_printf(p); break;
    case OpenCLstd_Prefetch: break; /* A hint, which the processor's own prefetching makes needless. */
    default: return false;
    }
    return true;
}
