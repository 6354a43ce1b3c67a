/* Builder functions for memory and calls. */
#include "compiler/ir/builder.h"

enum { DATA_ALIGNMENT = 64, MAX_DATA_BYTES = 1 << 29 };

struct ir_value *ir_data(struct ir_builder *b, const void *bytes, uint32_t size_bytes)
{
    struct ir_function *fn = b->fn;
    if (size_bytes > MAX_DATA_BYTES - fn->data.count)
        ir_give_up(fn);
    uint32_t offset = 0;
    while (offset + size_bytes <= fn->data.count && memcmp(fn->data.items + offset, bytes, size_bytes) != 0)
        offset += DATA_ALIGNMENT;

    if (offset + size_bytes > fn->data.count) {
        offset = fn->data.count;
        uint32_t padded_bytes = (uint32_t)util_align(size_bytes, DATA_ALIGNMENT);
        while (fn->data.capacity < offset + padded_bytes)
            fn->data.items = util_array_grow(fn->arena, fn->data.items, &fn->data.capacity, 1);
        memcpy(fn->data.items + offset, bytes, size_bytes);
        memset(fn->data.items + offset + size_bytes, 0, padded_bytes - size_bytes);
        fn->data.count += padded_bytes;
    }
    return ir_emit(b, IR_OP_data, IR_U64, (union ir_immediate){offset}, 0, NULL);
}

static struct ir_value *emit_access(struct ir_builder *b, enum ir_op op, enum ir_type type, struct ir_access access,
                                    struct ir_address address, uint32_t value_count, struct ir_value *const *values)
{
    struct ir_value *sources[IR_FLAT_MAX_SOURCES];
    sources[IR_SOURCE_MASK] = address.mask ? address.mask : ir_bool(b, true);
    sources[IR_SOURCE_BASE] = address.base;
    sources[IR_SOURCE_OFFSET] = address.offset ? address.offset : ir_u32(b, 0);
    sources[IR_SOURCE_LIMIT] = address.limit ? address.limit : ir_u32(b, 0);
    for (uint32_t i = 0; i < value_count; i++)
        sources[IR_SOURCE_VALUE + i] = values[i];
    assert(address.base->type == IR_U64 && sources[IR_SOURCE_OFFSET]->type == IR_U32);

    union ir_immediate imm = {0};
    imm.access = access;
    imm.access.flags = (uint8_t)((address.flags & ~IR_BOUNDED) | (address.limit ? IR_BOUNDED : 0));
    return ir_emit(b, op, type, imm, IR_SOURCE_VALUE + value_count, sources);
}

static struct ir_access items(uint32_t count, uint32_t bytes)
{
    return (struct ir_access){.bytes = (uint8_t)bytes, .count = (uint8_t)count};
}

struct ir_value *ir_load(struct ir_builder *b, enum ir_type type, struct ir_address address)
{
    return emit_access(b, IR_OP_load, type, items(1, ir_type_bytes(type)), address, 0, NULL);
}

struct ir_value *ir_load_narrow(struct ir_builder *b, uint32_t bytes, struct ir_address address)
{
    return emit_access(b, IR_OP_load, IR_U32, items(1, bytes), address, 0, NULL);
}

void ir_load_words(struct ir_builder *b, uint32_t count, struct ir_address address, struct ir_value **words)
{
    if (count == 1) {
        words[0] = ir_load(b, IR_U32, address);
        return;
    }
    struct ir_value *tuple = emit_access(b, IR_OP_load, IR_VOID, items(count, 4), address, 0, NULL);
    for (uint32_t i = 0; i < count; i++)
        words[i] = ir_result(b, tuple, i);
}

void ir_store(struct ir_builder *b, struct ir_address address, struct ir_value *value)
{
    emit_access(b, IR_OP_store, IR_VOID, items(1, ir_type_bytes(value->type)), address, 1, &value);
}

void ir_store_narrow(struct ir_builder *b, uint32_t bytes, struct ir_address address, struct ir_value *value)
{
    emit_access(b, IR_OP_store, IR_VOID, items(1, bytes), address, 1, &value);
}

void ir_store_words(struct ir_builder *b, uint32_t count, struct ir_address address, struct ir_value *const *words)
{
    emit_access(b, IR_OP_store, IR_VOID, items(count, 4), address, count, words);
}

struct ir_value *ir_atomic(struct ir_builder *b, enum ir_atomic atomic, struct ir_address address,
                           struct ir_value *value, struct ir_value *comparand)
{
    struct ir_access access = items(1, ir_type_bytes(value->type));
    access.atomic = (uint8_t)atomic;
    struct ir_value *values[] = {value, comparand ? comparand : ir_constant(b, value->type, 0)};
    return emit_access(b, IR_OP_atomic, value->type, access, address, 2, values);
}

void ir_fence(struct ir_builder *b)
{
    ir_emit(b, IR_OP_fence, IR_VOID, (union ir_immediate){0}, 0, NULL);
}

struct ir_value *ir_result(struct ir_builder *b, struct ir_value *tuple, uint32_t index)
{
    return ir_emit(b, IR_OP_result, IR_U32, (union ir_immediate){index}, 1, &tuple);
}

struct ir_value *ir_load_field(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes)
{
    struct ir_value *offset = ir_u32(b, (uint32_t)offset_bytes);
    return ir_load(b, type, (struct ir_address){.base = base, .offset = offset, .flags = IR_CONSTANT | IR_READABLE});
}

static struct ir_address lane_address(struct ir_builder *b, enum ir_type type, struct ir_value *base,
                                      size_t offset_bytes, uint32_t flags)
{
    struct ir_value *lane_bytes = ir_imul_imm(b, ir_lane_index(b), ir_type_bytes(type));
    struct ir_value *offset = ir_iadd_imm(b, lane_bytes, (int64_t)offset_bytes);
    return (struct ir_address){.base = base, .offset = offset, .flags = flags};
}

struct ir_value *ir_load_lanes(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes)
{
    return ir_load(b, type, lane_address(b, type, base, offset_bytes, IR_OWNED | IR_READABLE));
}

void ir_store_lanes(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value)
{
    ir_store(b, lane_address(b, value->type, base, offset_bytes, IR_OWNED), value);
}

void ir_store_all_lanes(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value)
{
    ir_store(b, lane_address(b, value->type, base, offset_bytes, IR_OWNED | IR_ALL_LANES), value);
}

struct ir_value *ir_lane_constants(struct ir_builder *b, enum ir_type type, const void *words)
{
    struct ir_value *table = ir_data(b, words, ABI_LANES * sizeof(uint32_t));
    return ir_load(b, type, lane_address(b, type, table, 0, IR_CONSTANT | IR_READABLE));
}

struct ir_value *ir_scratch(struct ir_builder *b, uint32_t size_bytes)
{
    return ir_emit(b, IR_OP_scratch, IR_U64, (union ir_immediate){util_align(size_bytes, 64)}, 0, NULL);
}

struct ir_value *ir_scratch_in(struct ir_builder *b, struct ir_value *scope, uint32_t size_bytes)
{
    struct ir_value *scratch = ir_scratch(b, size_bytes);
    ir_remove(b->fn, scratch);
    ir_insert_after(b->fn, scope, scratch);
    scratch->scope = scope;
    return scratch;
}

struct ir_value *ir_call(struct ir_builder *b, enum abi_service service, struct ir_value *first,
                         struct ir_value *second)
{
    struct ir_value *zero = ir_u64(b, 0);
    struct ir_value *sources[] = {ir_bool(b, true), first ? first : zero, second ? second : zero};
    return ir_emit(b, IR_OP_call, IR_U64, (union ir_immediate){service}, 3, sources);
}
