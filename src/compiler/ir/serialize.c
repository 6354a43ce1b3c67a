/* Structured IR as words: a header, the constant data, then a record for each value in the order of first need.
 * A record is a word of op, type and source count, two words of immediate, and its sources' record numbers. */
#include "compiler/ir/builder.h"

struct header {
    uint32_t record_count, data_bytes, masked_entry;
};

struct writer {
    struct util_arena *arena;
    UTIL_ARRAY(uint32_t) words;
    uint32_t *numbers; /* By id: the record's number plus one. */
    uint32_t record_count;
};

static void write_record(struct writer *w, const struct ir_value *value)
{
    UTIL_PUSH(w->arena, &w->words) = value->op | (uint32_t)value->type << 8 | (uint32_t)value->source_count << 16;
    UTIL_PUSH(w->arena, &w->words) = (uint32_t)value->imm.bits;
    UTIL_PUSH(w->arena, &w->words) = (uint32_t)(value->imm.bits >> 32);
    for (uint32_t i = 0; i < value->source_count; i++)
        UTIL_PUSH(w->arena, &w->words) = w->numbers[value->src[i]->id] - 1;
    w->numbers[value->id] = ++w->record_count;
}

void *ir_serialize(const struct ir_function *fn, struct util_arena *arena, size_t *size_bytes)
{
    struct writer w = {.arena = arena, .numbers = UTIL_NEW(arena, uint32_t, fn->value_count)};
    IR_FOR_EACH(instr, fn) {
        for (uint32_t i = 0; i < instr->source_count; i++) {
            if (!w.numbers[instr->src[i]->id])
                write_record(&w, instr->src[i]);
        }
        write_record(&w, instr);
    }

    struct header header = {w.record_count, fn->data.count, fn->masked_entry};
    *size_bytes = sizeof(header) + header.data_bytes + w.words.count * sizeof(uint32_t);
    uint8_t *bytes = util_arena_take(arena, *size_bytes, 16);
    memcpy(bytes, &header, sizeof(header));
    if (header.data_bytes)
        memcpy(bytes + sizeof(header), fn->data.items, header.data_bytes);
    if (w.words.count)
        memcpy(bytes + sizeof(header) + header.data_bytes, w.words.items, w.words.count * sizeof(uint32_t));
    return bytes;
}

struct reader {
    const uint8_t *next;
    size_t left_bytes;
    struct ir_builder b;
    UTIL_ARRAY(struct ir_value *) values;
};

static bool read_bytes(struct reader *r, void *to, size_t size_bytes)
{
    if (size_bytes > r->left_bytes)
        return false;
    memcpy(to, r->next, size_bytes);
    r->next += size_bytes;
    r->left_bytes -= size_bytes;
    return true;
}

/* Checks only what the builder relies on; the validator does the rest. Returns NULL for a bad record. */
static struct ir_value *build_record(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                                     uint32_t source_count, struct ir_value *const *sources)
{
    if (op == IR_OP_constant)
        return type != IR_VOID ? ir_constant(b, type, imm.bits) : NULL;
    if (op == IR_OP_parameter)
        return imm.bits <= ABI_PARAMETER_LANES ? ir_parameter(b, (enum abi_parameter)imm.bits) : NULL;
    if (ir_op_infos[op].flags & IR_OPENS)
        return ir_push(b, op, imm.bits, source_count ? sources[0] : NULL);
    if (op == IR_OP_else || op == IR_OP_end) {
        if (!b->scope || (op == IR_OP_else && b->scope->op != IR_OP_if))
            return NULL;
        (op == IR_OP_else ? ir_push_else : ir_pop)(b);
        return b->fn->last;
    }
    bool complete = op >= IR_TABLE_OP_COUNT || source_count == ir_op_infos[op].source_count;
    return complete && (op != IR_OP_load || imm.access.bytes) ? ir_emit(b, op, type, imm, source_count, sources) : NULL;
}

static bool read_record(struct reader *r)
{
    uint32_t head;
    union ir_immediate imm;
    if (!read_bytes(r, &head, sizeof(head)) || !read_bytes(r, &imm, sizeof(imm)))
        return false;
    uint32_t op = head & 0xff, type = head >> 8 & 0xff, source_count = head >> 16;
    if (op >= IR_OP_COUNT || type >= IR_TYPE_COUNT || source_count > IR_MAX_SOURCES)
        return false;

    struct ir_value *sources[IR_MAX_SOURCES];
    for (uint32_t i = 0; i < source_count; i++) {
        uint32_t number;
        if (!read_bytes(r, &number, sizeof(number)) || number >= r->values.count ||
            !ir_is_in_sight(r->values.items[number]))
            return false;
        sources[i] = r->values.items[number];
    }
    struct ir_value *value = build_record(&r->b, op, type, imm, source_count, sources);
    UTIL_PUSH(r->b.fn->arena, &r->values) = value;
    return value != NULL;
}

struct ir_function *ir_deserialize(struct util_arena *arena, const void *bytes, size_t size_bytes)
{
    struct ir_function *fn = ir_function_new(arena);
    struct reader r = {bytes, size_bytes, {.fn = fn, .literal = true}};
    struct header header;
    if (!read_bytes(&r, &header, sizeof(header)) || header.data_bytes > r.left_bytes || header.data_bytes % 64)
        return NULL;
    fn->masked_entry = header.masked_entry;
    fn->data.items = util_arena_take(arena, header.data_bytes, 16);
    fn->data.count = fn->data.capacity = header.data_bytes;
    bool good = read_bytes(&r, fn->data.items, header.data_bytes);
    for (uint32_t i = 0; good && i < header.record_count; i++)
        good = read_record(&r);

    char message[128];
    return good && !r.left_bytes && ir_validate(fn, message, sizeof(message)) ? fn : NULL;
}
