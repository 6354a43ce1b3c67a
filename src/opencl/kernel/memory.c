/* A kernel's loads, stores and copies. Memory has no type: any access may read what any other wrote, also where a
 * variable is in registers. */
#include "compiler/spirv/memory/memory.h"
#include "compiler/lower/texel/format.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/numbers/numbers.h"
#include "opencl/kernel/kernel.h"

enum { WORD_BYTES = 4, POINTER_BYTES = 8, MAX_UNROLLED_BYTES = 1024 };

/* One load or store of a whole value. A store only reads `parts`. */
struct transfer {
    struct spirv_parser *p;
    struct opencl_place place;
    bool writes;
};

static uint64_t ones(uint32_t bytes)
{
    return UINT64_MAX >> (64 - 8 * bytes);
}

/* Moves `bytes` of an integer from one place in it to another place in an integer of `bits`, with zeros around. */
static struct ir_value *move_bytes(struct ir_builder *b, struct ir_value *from, uint32_t from_byte, uint32_t bytes,
                                   uint32_t to_byte, uint32_t bits)
{
    struct ir_value *piece = spirv_resize(b, ir_ushr_imm(b, from, 8 * from_byte), bits, false);
    return ir_ishl_imm(b, ir_iand_imm(b, piece, (int64_t)ones(bytes)), 8 * to_byte);
}

static void access_registers(const struct transfer *t, uint32_t at, uint32_t bytes, struct ir_value **value)
{
    struct ir_builder *b = &t->p->b;
    const struct opencl_object *object = t->place.in_registers;
    const uint32_t register_bytes = object->register_bytes;
    if (!t->writes)
        *value = bytes == 8 ? ir_u64(b, 0) : ir_u32(b, 0);
    for (uint32_t done = 0, piece; done < bytes; done += piece) {
        const uint32_t position = t->place.first_byte + at + done, within = position % register_bytes;
        struct ir_value *variable = object->registers[position / register_bytes], *old = ir_get(b, variable);
        piece = MIN(bytes - done, register_bytes - within);
        if (t->writes) {
            struct ir_value *kept = ir_iand_imm(b, old, (int64_t)~(ones(piece) << 8 * within));
            ir_set(b, variable, ir_ior(b, kept, move_bytes(b, *value, done, piece, within, 8 * register_bytes)));
        } else {
            *value = ir_ior(b, *value, move_bytes(b, old, within, piece, done, 8 * bytes));
        }
    }
}

static void access_words(const struct transfer *t, uint32_t at, uint32_t bytes, struct ir_value **words)
{
    struct ir_builder *b = &t->p->b;
    struct ir_address address = t->place.address;
    address.offset = ir_iadd_imm(b, address.offset, t->place.interleaved ? (at & ~3U) * ABI_LANES + at % 4 : at);
    if (t->writes)
        lower_store_texel(b, bytes, address, words);
    else
        lower_load_texel(b, bytes, address, words);
}

/* An integer of 1, 2, 4 or 8 bytes. */
static void access_integer(const struct transfer *t, uint32_t at, uint32_t bytes, struct ir_value **value)
{
    struct ir_builder *b = &t->p->b;
    if (t->place.in_registers) {
        access_registers(t, at, bytes, value);
    } else if (t->place.interleaved && at % WORD_BYTES && at % WORD_BYTES + bytes > WORD_BYTES) {
        /* A member of a packed struct. */
        opencl_demand_placement(t->p, t->place.id, OPENCL_CONTIGUOUS);
        *value = bytes == 8 ? ir_u64(b, 0) : ir_u32(b, 0);
    } else if (bytes <= WORD_BYTES) {
        access_words(t, at, bytes, value);
    } else if (t->place.interleaved) {
        struct ir_value *halves[2] = {0};
        for (uint32_t i = 0; i < 2; i++) {
            if (t->writes)
                halves[i] = move_bytes(b, *value, i * WORD_BYTES, WORD_BYTES, 0, 32);
            access_words(t, at + i * WORD_BYTES, WORD_BYTES, &halves[i]);
        }
        *value = ir_pack64(b, halves[0], halves[1]);
    } else {
        struct ir_address address = t->place.address;
        address.offset = ir_iadd_imm(b, address.offset, at);
        if (t->writes)
            ir_store(b, address, *value);
        else
            *value = ir_load(b, IR_U64, address);
    }
}

/* Tells the cells that these bytes overlap that they hold, or are read as, something other than a pointer. */
static void touch_cells(const struct transfer *t, uint32_t at, uint32_t bytes)
{
    const uint32_t first = t->place.first_byte + at;
    for (uint32_t i = first / POINTER_BYTES; t->place.in_registers && i * POINTER_BYTES < first + bytes; i++) {
        if (t->writes)
            opencl_fill_cell(t->p, &t->place.in_registers->cells[i], NULL);
        else
            opencl_expose_cell(t->p, &t->place.in_registers->cells[i]);
    }
}

static void access_pointer(const struct transfer *t, uint32_t at, struct ir_value **parts)
{
    struct ir_value *bits = t->writes ? opencl_pointer_bits(&t->p->b, parts) : NULL;
    access_integer(t, at, POINTER_BYTES, &bits);
    if (!t->writes)
        opencl_pointer_from_bits(&t->p->b, bits, parts);

    const uint32_t first = t->place.first_byte + at;
    if (!t->place.in_registers || first % POINTER_BYTES) {
        touch_cells(t, at, POINTER_BYTES);
        opencl_lose_track(t->p, parts[OPENCL_POINTER_OBJECT]);
    } else if (t->writes) {
        opencl_fill_cell(t->p, &t->place.in_registers->cells[first / POINTER_BYTES], parts);
    } else {
        opencl_consult_cell(t->p, &t->place.in_registers->cells[first / POINTER_BYTES], parts);
    }
}

static void access_scalar(const struct transfer *t, const struct spirv_type *scalar, uint32_t at,
                          struct ir_value **part)
{
    struct ir_builder *b = &t->p->b;
    struct ir_value *bits = t->writes ? spirv_as_integer(b, *part) : NULL;
    access_integer(t, at, scalar->bits / 8, &bits);
    touch_cells(t, at, scalar->bits / 8);
    if (!t->writes)
        *part = scalar->kind == SPIRV_BOOL ? ir_ine_imm(b, bits, 0) : ir_bitcast(b, bits, spirv_ir_type(scalar));
}

/* In linear memory, a vector of whole words takes one access for every four of them. */
static bool access_vector(const struct transfer *t, const struct spirv_type *type, uint32_t at, struct ir_value **parts)
{
    if (type->kind != SPIRV_VECTOR || t->place.in_registers || t->place.interleaved)
        return false;
    const uint32_t bits = type->scalar->bits, total_bits = type->length * bits;
    if (type->scalar->kind == SPIRV_BOOL || bits > 32 || total_bits % 32)
        return false;

    struct ir_value **words =
        t->writes ? spirv_repack(t->p, parts, bits, total_bits, 32) : spirv_new_parts(t->p, total_bits / 32);
    access_words(t, at, total_bits / 8, words);
    if (!t->writes) {
        struct ir_value **components = spirv_repack(t->p, words, 32, total_bits, bits);
        for (uint32_t i = 0; i < type->length; i++)
            parts[i] = ir_bitcast(&t->p->b, components[i], spirv_ir_type(type->scalar));
    }
    return true;
}

static void access_value(const struct transfer *t, const struct spirv_type *type, uint32_t at, struct ir_value **parts)
{
    spirv_charge(t->p, 1);
    if (!type->part_count || access_vector(t, type, at, parts))
        return;
    if (type->kind == SPIRV_POINTER) {
        access_pointer(t, at, parts);
    } else if (!type->length) {
        SPIRV_REQUIRE(t->p, type->part_count == 1, "this type cannot be in memory");
        access_scalar(t, spirv_leaves(t->p, type)[0], at, parts);
    }
    for (uint32_t i = 0; i < type->length; i++) {
        uint32_t first = 0;
        const struct spirv_type *child = spirv_child(t->p, type, i, &first);
        access_value(t, child, at + spirv_child_offset(type, i), parts + first);
    }
}

static void access_through(struct spirv_parser *p, struct opencl_pointer pointer, const struct spirv_type *type,
                           struct ir_value **parts, uint32_t alignment_bytes, uint32_t access)
{
    SPIRV_REQUIRE(p, type->size_bytes < SPIRV_HUGE, "the value is too large");
    /* The fourth component of a vector of three is only padding. */
    const uint32_t size_bytes = type->kind == SPIRV_VECTOR ? type->length * type->stride_bytes : type->size_bytes;
    if (!size_bytes)
        return;
    const struct transfer t = {
        p, opencl_find_place(p, pointer, size_bytes, alignment_bytes ? alignment_bytes : type->alignment_bytes, access),
        access & OPENCL_WRITES};
    access_value(&t, type, 0, parts);
}

static struct ir_value **load_built_in(struct spirv_parser *p, const struct opencl_object *object,
                                       const struct ir_value *offset, const struct spirv_type *type)
{
    const struct spirv_decorations decorations = spirv_decorations(p, object->id);
    SPIRV_REQUIRE(p,
                  decorations.flags & SPIRV_HAS_BUILT_IN && type->scalar && type->scalar->kind == SPIRV_INT &&
                      type->scalar->bits >= 32 && ir_is_constant(offset),
                  "an input is not a built-in integer, or has an index that is not constant");
    const uint32_t first_axis = (uint32_t)offset->imm.bits / type->scalar->size_bytes;
    SPIRV_REQUIRE(p, first_axis + type->part_count <= 3, "a built-in has three components at most");
    struct ir_value **parts = spirv_new_parts(p, type->part_count);
    for (uint32_t i = 0; i < type->part_count; i++)
        parts[i] =
            spirv_resize(&p->b, opencl_built_in(p, decorations.built_in, first_axis + i), type->scalar->bits, false);
    return parts;
}

struct ir_value **opencl_load(struct spirv_parser *p, struct opencl_pointer pointer, const struct spirv_type *type,
                              uint32_t alignment_bytes, uint32_t access)
{
    const struct opencl_object *object = opencl_known_object(p, pointer.object);
    if (object && object->storage == SpvStorageClassInput)
        return load_built_in(p, object, pointer.offset, type);
    struct ir_value **parts = spirv_zero_parts(p, type);
    access_through(p, pointer, type, parts, alignment_bytes, access);
    return parts;
}

void opencl_store(struct spirv_parser *p, struct opencl_pointer pointer, const struct spirv_type *type,
                  struct ir_value *const *parts, uint32_t alignment_bytes, uint32_t access)
{
    access_through(p, pointer, type, (struct ir_value **)parts, alignment_bytes, access | OPENCL_WRITES);
}

static void copy_unit(struct spirv_parser *p, struct opencl_pointer target, struct opencl_pointer source,
                      struct ir_value *at, uint32_t bytes, uint32_t alignment_bytes)
{
    struct ir_value *value = NULL;
    for (uint32_t access = OPENCL_READS; access <= OPENCL_WRITES; access++) {
        const struct opencl_pointer pointer = opencl_advance(p, access == OPENCL_WRITES ? target : source, at, 1);
        const struct transfer t = {p, opencl_find_place(p, pointer, bytes, alignment_bytes, access), access};
        access_integer(&t, 0, bytes, &value);
        touch_cells(&t, 0, bytes);
    }
}

void opencl_copy(struct spirv_parser *p, struct opencl_pointer target, struct opencl_pointer source,
                 struct ir_value *size_bytes, uint32_t alignment_bytes)
{
    struct ir_builder *b = &p->b;
    const bool is_constant = ir_is_constant(size_bytes);
    const uint32_t unit = is_constant ? 1U << __builtin_ctz((uint32_t)size_bytes->imm.bits | WORD_BYTES) : 1;
    if (is_constant && size_bytes->imm.bits <= MAX_UNROLLED_BYTES) {
        for (uint32_t at = 0; at < size_bytes->imm.bits; at += unit)
            copy_unit(p, target, source, ir_u32(b, at), unit, alignment_bytes);
        return;
    }
    struct ir_for loop;
    struct ir_value *end = ir_umin_imm(b, size_bytes, ABI_MAX_BUFFER_RANGE);
    copy_unit(p, target, source, ir_push_for(b, &loop, ir_u32(b, 0), end, unit), unit, alignment_bytes);
    ir_pop_for(b, &loop);
}

struct spirv_pointer opencl_atomic_pointer(struct spirv_parser *p, uint32_t index)
{
    const struct spirv_type *type;
    const struct opencl_pointer pointer = opencl_read_pointer(p, index, &type);
    struct ir_address address =
        opencl_find_place(p, pointer, type->size_bytes, 0, OPENCL_WRITES | OPENCL_ATOMIC).address;
    /* A lock across two cache lines would stall the machine, or fault. */
    address.offset = ir_iand_imm(&p->b, address.offset, -(int64_t)type->size_bytes);
    struct spirv_pointer checked = opencl_checked_pointer(p, pointer, type);
    checked.address = address;
    return checked;
}

struct memory_operands {
    uint32_t alignment_bytes, access;
};

static struct memory_operands read_memory_operands(struct spirv_parser *p, uint32_t index)
{
    const uint32_t mask = index < p->instr.count ? spirv_word(p, index) : 0;
    return (struct memory_operands){mask & SpvMemoryAccessAlignedMask ? spirv_word(p, index + 1) : 0,
                                    mask & SpvMemoryAccessVolatileMask ? OPENCL_VOLATILE : 0};
}

static void emit_copy(struct spirv_parser *p, bool sized)
{
    const struct spirv_type *type;
    const struct opencl_pointer target = opencl_read_pointer(p, 1, &type);
    const struct opencl_pointer source = opencl_read_pointer(p, 2, NULL);
    struct ir_value *size_bytes =
        sized ? opencl_read_low_word(p, 3, SPIRV_AS_UNSIGNED) : ir_u32(&p->b, type->size_bytes);
    opencl_copy(p, target, source, size_bytes, read_memory_operands(p, sized ? 4 : 3).alignment_bytes);
}

/* The work-items share the elements out and copy them at once, so waiting for any event is a barrier. */
static void emit_async_copy(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    const struct spirv_type *type;
    const uint32_t *size = p->shader->info.workgroup.size;
    SPIRV_REQUIRE(p, spirv_read_constant(p, 3) == SpvScopeWorkgroup, "only a workgroup can copy");
    struct opencl_pointer target = opencl_read_pointer(p, 4, &type);
    struct opencl_pointer source = opencl_read_pointer(p, 5, NULL);
    struct ir_value *count = ir_umin_imm(b, opencl_read_low_word(p, 6, SPIRV_AS_UNSIGNED), ABI_MAX_BUFFER_RANGE);
    struct ir_value *stride = opencl_read_low_word(p, 7, SPIRV_AS_UNSIGNED);
    struct ir_value *own = opencl_built_in(p, SpvBuiltInLocalInvocationIndex, 0);

    struct ir_for loop;
    struct ir_value *first = ir_push_for(b, &loop, ir_u32(b, 0), count, size[0] * size[1] * size[2]);
    struct ir_value *element = ir_iadd(b, first, own);
    struct ir_value *strided = ir_imul(b, element, stride);
    const bool gathers = target.storage == SpvStorageClassWorkgroup;
    ir_push_if(b, ir_ult(b, element, count));
    target = opencl_advance(p, target, gathers ? element : strided, type->size_bytes);
    source = opencl_advance(p, source, gathers ? strided : element, type->size_bytes);
    opencl_copy(p, target, source, ir_u32(b, type->size_bytes), type->alignment_bytes);
    ir_pop(b);
    ir_pop_for(b, &loop);

    const struct spirv_type *event = spirv_result_type(p);
    spirv_define(p, spirv_parts(p, 8, event), event->part_count);
}

static void emit_flag(struct spirv_parser *p, bool sets)
{
    struct ir_builder *b = &p->b;
    struct spirv_pointer pointer = opencl_atomic_pointer(p, sets ? 3 : 1);
    pointer.is_atomic = true;
    SPIRV_REQUIRE(p, pointer.type->kind == SPIRV_INT && pointer.type->bits == 32, "a flag is an integer of 32 bits");
    ir_fence(b);
    struct ir_value *old = ir_atomic(b, IR_ATOMIC_EXCHANGE, spirv_address(p, &pointer, true), ir_u32(b, sets), NULL);
    ir_fence(b);
    if (sets)
        spirv_write_scalar(p, ir_ine_imm(b, old, 0));
}

bool opencl_emit_memory(struct spirv_parser *p)
{
    const struct spirv_type *type;
    switch (p->instr.op) {
    case SpvOpVariable: {
        const struct opencl_pointer pointer = opencl_create_private(p);
        type = spirv_result_type(p)->element;
        if (p->instr.count > 4)
            opencl_store(p, pointer, type, spirv_parts(p, 4, type), 0, OPENCL_WRITES);
        break;
    }
    case SpvOpLoad: {
        const struct opencl_pointer pointer = opencl_read_pointer(p, 3, &type);
        const struct memory_operands operands = read_memory_operands(p, 4);
        spirv_define(p, opencl_load(p, pointer, type, operands.alignment_bytes, operands.access), type->part_count);
        break;
    }
    case SpvOpStore: {
        const struct opencl_pointer pointer = opencl_read_pointer(p, 1, &type);
        const struct memory_operands operands = read_memory_operands(p, 3);
        opencl_store(p, pointer, type, spirv_parts(p, 2, type), operands.alignment_bytes, operands.access);
        break;
    }
    case SpvOpCopyMemory: emit_copy(p, false); break;
    case SpvOpCopyMemorySized: emit_copy(p, true); break;
    case SpvOpGroupAsyncCopy: emit_async_copy(p); break;
    case SpvOpGroupWaitEvents:
        if (p->request->checks & SPIRV_CHECK_SHARING)
            spirv_check_barrier(p, true);
        ir_barrier(&p->b);
        break;
    case SpvOpAtomicFlagTestAndSet: emit_flag(p, true); break;
    case SpvOpAtomicFlagClear: emit_flag(p, false); break;
    default: return false;
    }
    return true;
}
