/* Sections, jumps and the pool; see assemble.h. Every jump has a distance of four bytes, so nothing moves. */
#include "direct/machine/assemble.h"

enum { JUMP_BYTES = 5, TRAP = 0xcc };

static void reserve(struct util_arena *arena, uint8_t **bytes, uint32_t *capacity, uint64_t needed)
{
    while (*capacity < needed)
        *bytes = util_array_grow(arena, *bytes, capacity, 1);
}

struct direct_assembler direct_assembler_new(const struct direct_list *list, const uint8_t *data, uint32_t data_bytes,
                                             FILE *listing)
{
    struct direct_assembler assembler = {list->arena, listing, .target_count = direct_target_of(list->labels.count, 0)};
    assembler.targets = UTIL_NEW(list->arena, struct direct_target, assembler.target_count);
    assembler.sections[0].bytes.capacity = 256 + 10 * list->instrs.count;
    assembler.sections[0].bytes.items = util_arena_take(list->arena, assembler.sections[0].bytes.capacity, 1);
    assembler.pool.count = data_bytes;
    assembler.pool.capacity = data_bytes + list->constant_count * list->vector_bytes / 2;
    assembler.pool.items = memcpy(util_arena_take(list->arena, assembler.pool.capacity, 1), data, data_bytes);
    return assembler;
}

static void assemble(struct direct_assembler *assembler, const struct x86_instr *instr, uint32_t target)
{
    struct direct_section *s = assembler->section;
    reserve(assembler->arena, &s->bytes.items, &s->bytes.capacity, (uint64_t)s->bytes.count + X86_MAX_BYTES);
    if (assembler->listing)
        UTIL_PUSH(assembler->arena, &s->lines) = (struct direct_line){*instr, s->bytes.count};
    struct x86_length length = x86_encode(instr, s->bytes.items + s->bytes.count);
    s->bytes.count += length.bytes;
    s->last_jump = 0;
    if (target || (instr->memory && instr->registers[X86_RM] == X86_RIP)) {
        uint32_t field = s->bytes.count - sizeof(int32_t) - (target ? 0 : length.imm_bytes);
        UTIL_PUSH(assembler->arena, &s->references) = (struct direct_reference){field, s->bytes.count, target};
    }
}

void direct_assemble(struct direct_assembler *assembler, const struct x86_instr *instr)
{
    assemble(assembler, instr, 0);
}

uint32_t direct_pool(struct direct_assembler *assembler, const void *bytes, uint32_t size_bytes)
{
    uint32_t end = assembler->pool.count, offset = (uint32_t)util_align(end, size_bytes);
    reserve(assembler->arena, &assembler->pool.items, &assembler->pool.capacity, (uint64_t)offset + size_bytes);
    memset(assembler->pool.items + end, 0, offset - end);
    memcpy(assembler->pool.items + offset, bytes, size_bytes);
    assembler->pool.count = offset + size_bytes;
    return offset;
}

void direct_assemble_jump(struct direct_assembler *assembler, uint32_t condition, uint32_t target)
{
    assemble(assembler, &(struct x86_instr){condition ? X86_jcc : X86_jmp, .condition = (uint8_t)condition}, target);
    assembler->section->last_jump = condition ? 0 : target;
}

void direct_place_target(struct direct_assembler *assembler, uint32_t target, bool cold)
{
    struct direct_section *s = assembler->section = &assembler->sections[cold];
    if (target && s->last_jump == target) {
        s->bytes.count -= JUMP_BYTES;
        s->references.count--;
        s->lines.count -= !!assembler->listing;
    }
    s->last_jump = 0;
    assembler->targets[target] = (struct direct_target){s->bytes.count, cold};
}

uint32_t direct_begin_skip(struct direct_assembler *assembler, enum x86_condition condition)
{
    direct_assemble(assembler, &(struct x86_instr){X86_jcc, .condition = (uint8_t)condition});
    return assembler->section->bytes.count;
}

void direct_end_skip(struct direct_assembler *assembler, uint32_t skip)
{
    struct direct_section *s = assembler->section;
    uint32_t distance = s->bytes.count - skip;
    memcpy(s->bytes.items + skip - sizeof(distance), &distance, sizeof(distance));
    s->last_jump = 0;
}

/* Jumps show where they go, counted like the offsets from the entry. */
static void list_section(const struct direct_assembler *assembler, const struct direct_section *s, const uint8_t *entry,
                         uint32_t start)
{
    for (uint32_t i = 0; i < s->lines.count; i++) {
        struct direct_line line = s->lines.items[i];
        if (line.instr.mnemonic == X86_jmp || line.instr.mnemonic == X86_jcc) {
            uint32_t end = start + line.offset + JUMP_BYTES + (line.instr.mnemonic == X86_jcc);
            memcpy(&line.instr.imm, entry + end - sizeof(int32_t), sizeof(int32_t));
            line.instr.imm += (int32_t)end;
        }
        fprintf(assembler->listing, "%7u  ", start + line.offset);
        x86_print(&line.instr, assembler->listing);
        fputc('\n', assembler->listing);
    }
}

const uint8_t *direct_link(struct direct_assembler *assembler, uint32_t entry_offset, size_t *size_bytes)
{
    uint32_t starts[] = {0, assembler->sections[0].bytes.count};
    uint64_t code_bytes = (uint64_t)starts[1] + assembler->sections[1].bytes.count;
    uint64_t pool_start = util_align(code_bytes, 64);
    *size_bytes = entry_offset + pool_start + assembler->pool.count;
    if (*size_bytes > INT32_MAX)
        longjmp(*assembler->arena->on_failure, 1);
    uint8_t *bytes = memset(util_arena_take(assembler->arena, *size_bytes, 64), TRAP, entry_offset);
    uint8_t *entry = bytes + entry_offset;
    memset(entry + code_bytes, TRAP, pool_start - code_bytes);
    memcpy(entry + pool_start, assembler->pool.items, assembler->pool.count);

    for (uint32_t cold = 0; cold < 2 && assembler->sections[cold].bytes.count; cold++) {
        const struct direct_section *s = &assembler->sections[cold];
        uint8_t *code = memcpy(entry + starts[cold], s->bytes.items, s->bytes.count);
        for (uint32_t i = 0; i < s->references.count; i++) {
            struct direct_reference reference = s->references.items[i];
            struct direct_target target = assembler->targets[reference.target];
            uint32_t distance;
            memcpy(&distance, code + reference.field, sizeof(distance));
            distance += reference.target ? starts[target.cold] + target.offset : (uint32_t)pool_start;
            distance -= starts[cold] + reference.end;
            memcpy(code + reference.field, &distance, sizeof(distance));
        }
        if (assembler->listing) {
            fputs(cold ? "; seldom runs\n" : "; rip stands for the pool of constants\n", assembler->listing);
            list_section(assembler, s, entry, starts[cold]);
        }
    }
    return bytes;
}
