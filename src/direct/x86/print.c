/* Instructions as text, for SCORIA_DUMP and for the test that holds every row to a disassembler. */
#include "direct/x86/encode.h"

static void print_general(uint32_t number, uint32_t size_bytes, FILE *file)
{
    static const char *const words[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    static const char *const bytes[] = {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"};
    static const char *const prefixes[] = {[2] = "", [4] = "e", [8] = "r"};
    static const char *const suffixes[] = {[1] = "b", [2] = "w", [4] = "d", [8] = ""};
    if (number == X86_RIP)
        fputs("rip", file);
    else if (number >= ARRAY_COUNT(words))
        fprintf(file, "r%u%s", number, suffixes[size_bytes]);
    else if (size_bytes == 1)
        fputs(bytes[number], file);
    else
        fprintf(file, "%s%s", prefixes[size_bytes], words[number]);
}

static void print_register(enum x86_kind kind, uint32_t number, uint32_t instr_bytes, FILE *file)
{
    uint32_t size_bytes = x86_kind_bytes(kind, instr_bytes);
    if (kind == X86_K)
        fprintf(file, "k%u", number);
    else if (x86_is_vector(kind))
        fprintf(file, "%cmm%u", "xyz"[size_bytes / 32], number);
    else
        print_general(number, size_bytes, file);
}

static void print_address(const struct x86_instr *instr, FILE *file)
{
    fputc('[', file);
    print_general(instr->registers[X86_RM], 8, file);
    if (instr->scale) {
        fprintf(file, instr->scale > 1 ? " + %u*" : " + ", instr->scale);
        bool vector = x86_rows[instr->mnemonic].flags & X86_VECTOR_INDEX;
        print_register(vector ? X86_V : X86_G64, instr->index, instr->size_bytes, file);
    }
    long long displacement = instr->displacement;
    if (displacement)
        fprintf(file, " %c %lld", displacement < 0 ? '-' : '+', displacement < 0 ? -displacement : displacement);
    fputc(']', file);
}

static const enum x86_field *operand_order(const struct x86_row *row)
{
    static const enum x86_field usual[] = {X86_REG, X86_VVVV, X86_RM}, reversed[] = {X86_RM, X86_VVVV, X86_REG},
                                vvvv_last[] = {X86_REG, X86_RM, X86_VVVV};
    return row->flags & (X86_TO_RM | X86_RM_FIRST) ? reversed : row->flags & X86_VVVV_LAST ? vvvv_last : usual;
}

void x86_print(const struct x86_instr *instr, FILE *file)
{
    static const char *const conditions[] = {
        [X86_BELOW] = "b", "ae", "e", "ne", "be", "a", [X86_LESS] = "l", "ge", "le", "g"};
    const struct x86_row *row = &x86_rows[instr->mnemonic];
    bool evex = x86_needs_evex(instr);
    fputs(evex && row->evex_name[0] ? row->evex_name : row->name, file);
    if (row->flags & X86_CONDITIONAL)
        fputs(conditions[instr->condition], file);

    uint32_t printed = 0;
    for (uint32_t i = 0; i < X86_FIELD_COUNT; i++) {
        enum x86_field field = operand_order(row)[i];
        if (!x86_is_operand(row->kinds[field]))
            continue;
        fputs(printed++ ? ", " : " ", file);
        if (field == X86_RM && instr->memory)
            print_address(instr, file);
        else
            print_register(row->kinds[field], instr->registers[field], instr->size_bytes, file);
        if (printed == 1 && evex && instr->mask)
            fprintf(file, " {k%u}%s", instr->mask, instr->zeroing ? " {z}" : "");
    }
    if (row->flags & X86_IMM_REGISTER) {
        fputs(", ", file);
        print_register(X86_V, instr->mask, instr->size_bytes, file);
    } else if (row->flags & (X86_IMM8 | X86_IMM32 | X86_SHORT_IMM)) {
        fprintf(file, "%s%d", printed ? ", " : " ", instr->imm);
    }
}
