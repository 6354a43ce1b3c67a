#include "compiler/shader.h"
#include "compiler/passes/passes.h"

struct ir_value *shader_input(struct ir_builder *b, uint32_t slot, struct ir_value *vertex)
{
    assert(slot < SHADER_SLOT_COUNT);
    if (!vertex)
        vertex = ir_u32(b, 0);
    return ir_emit(b, IR_OP_input, shader_slot_type(slot), (union ir_immediate){slot}, 1, &vertex);
}

void shader_output(struct ir_builder *b, uint32_t slot, struct ir_value *vertex, struct ir_value *value)
{
    assert(slot < SHADER_SLOT_COUNT);
    struct ir_value *word = ir_bitcast(b, value, IR_U32);
    struct ir_value *sources[] = {vertex ? vertex : ir_u32(b, 0), word};
    ir_emit(b, IR_OP_output, IR_VOID, (union ir_immediate){slot}, 2, sources);
}

enum { IMAGE_OR_LOOP_COST = 100, LONG_COST = 200, VERY_LONG_COST = 700 }; /* In plain instructions. */

void shader_finish(struct shader *shader)
{
    struct shader_info *info = &shader->info;
    shader->body = ir_optimize(shader->body);
    for (uint32_t i = 0; i < shader->function_count; i++)
        shader->functions[i] = ir_optimize(shader->functions[i]);
    /* Calls may nest to any length of time, as loops may. */
    info->has_unbounded_loop = shader->function_count;
    uint64_t cost = shader->function_count ? VERY_LONG_COST : 0;
    IR_FOR_EACH(instr, shader->body) {
        if (instr->op == IR_OP_input)
            util_bit_set(info->inputs.bits, (uint32_t)instr->imm.bits);
        if (instr->op == IR_OP_output || instr->op == IR_OP_read_back)
            util_bit_set(info->outputs.bits, (uint32_t)instr->imm.bits);
        info->has_barrier |= instr->op == IR_OP_barrier;
        info->has_unbounded_loop |= instr->op == IR_OP_loop && instr->imm.bits == IR_LOOP_UNBOUNDED;
        cost += instr->op == IR_OP_image || instr->op == IR_OP_loop ? IMAGE_OR_LOOP_COST : 1;
    }
    info->length = cost > VERY_LONG_COST ? SHADER_VERY_LONG : cost > LONG_COST ? SHADER_LONG : SHADER_SHORT;
}

struct shader_code *shader_save_code(const struct shader *shader, size_t *size_bytes)
{
    struct util_arena *arena = shader->body->arena;
    const uint32_t count = 1 + shader->function_count;
    struct shader_code_entry *entries = UTIL_NEW(arena, struct shader_code_entry, count);
    const void **pieces = UTIL_NEW(arena, const void *, count);
    *size_bytes = sizeof(struct shader_code) + count * sizeof(*entries);
    for (uint32_t i = 0; i < count; i++) {
        const struct ir_function *fn = i ? shader->functions[i - 1] : shader->body;
        size_t piece_bytes = 0;
        pieces[i] = ir_serialize(fn, arena, &piece_bytes);
        entries[i] = (struct shader_code_entry){(uint32_t)*size_bytes, (uint32_t)piece_bytes};
        *size_bytes += piece_bytes;
        if (*size_bytes > INT32_MAX)
            ir_give_up(fn);
        IR_FOR_EACH(instr, fn) {
            entries[i].instr_count++;
        }
    }

    struct shader_code *code = util_arena_take(arena, *size_bytes, _Alignof(struct shader_code));
    code->count = count;
    for (uint32_t i = 0; i < count; i++) {
        code->entries[i] = entries[i];
        memcpy((uint8_t *)code + entries[i].offset_bytes, pieces[i], entries[i].size_bytes);
    }
    return code;
}

struct ir_function *shader_open_code(struct util_arena *arena, const struct shader_code *code, uint32_t number)
{
    const struct shader_code_entry *entry = &code->entries[number];
    return ir_deserialize(arena, (const uint8_t *)code + entry->offset_bytes, entry->size_bytes);
}

/* A function calls only those before it, so no call leads back to itself. */
static bool fits_shader(const struct ir_value *instr, const struct shader_info *info, uint32_t callee_count)
{
    if (instr->op == IR_OP_call && instr->imm.bits == ABI_SERVICE_CALL)
        return ir_is_constant(instr->src[2]) && instr->src[2]->imm.bits < callee_count;
    const bool is_output = instr->op == IR_OP_output || instr->op == IR_OP_read_back;
    const struct shader_slots *slots = is_output ? &info->outputs : instr->op == IR_OP_input ? &info->inputs : NULL;
    return !slots || (instr->imm.bits < SHADER_SLOT_COUNT && util_bit_test(slots->bits, (uint32_t)instr->imm.bits));
}

bool shader_load_code(struct util_arena *arena, const void *bytes, size_t size_bytes, struct shader *shader)
{
    const struct shader_code *code = util_arena_copy(arena, bytes, size_bytes);
    if (size_bytes < sizeof(*code) || !code->count ||
        code->count > (size_bytes - sizeof(*code)) / sizeof(*code->entries))
        return false;
    struct shader_info in_function = {0};
    util_bit_set(in_function.inputs.bits, SHADER_SLOT_RESOURCES);
    struct ir_function **all = UTIL_NEW(arena, struct ir_function *, code->count);
    for (uint32_t i = 0; i < code->count; i++) {
        if ((uint64_t)code->entries[i].offset_bytes + code->entries[i].size_bytes > size_bytes ||
            !(all[i] = shader_open_code(arena, code, i)))
            return false;
        IR_FOR_EACH(instr, all[i]) {
            if (!fits_shader(instr, i ? &in_function : &shader->info, (i ? i : code->count) - 1))
                return false;
        }
    }
    shader->body = all[0];
    shader->functions = all + 1;
    shader->function_count = code->count - 1;
    return true;
}
