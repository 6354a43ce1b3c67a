/* Every row of the x86 table, with seeded registers, addresses and immediates, against LLVM's disassembler. */
#include "direct/x86/encode.h"
#include "harness/test.h"
#include <ctype.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <stdlib.h>

static uint8_t random_register(struct test *t, enum x86_kind kind, bool evex)
{
    if (!x86_is_operand(kind))
        return 0;
    return (uint8_t)test_random_below(t, kind == X86_K ? 8 : x86_is_vector(kind) && evex ? 32 : 16);
}

static uint8_t random_size(struct test *t, const struct x86_row *row, bool evex)
{
    bool by_size = false, has_vectors = false;
    for (uint32_t field = 0; field < X86_FIELD_COUNT; field++) {
        by_size |= row->kinds[field] == X86_V;
        has_vectors |= x86_is_vector(row->kinds[field]);
    }
    if (!by_size)
        return has_vectors ? 16 : (uint8_t)(4 << test_random_below(t, 2));
    uint32_t least = row->flags & X86_WIDEST ? 2 : !!(row->flags & X86_WIDE), most = evex ? 2 : 1;
    return (uint8_t)(16 << (least + test_random_below(t, most - least + 1)));
}

static void random_address(struct test *t, const struct x86_row *row, bool evex, struct x86_instr *instr)
{
    static const int32_t units[] = {0, 1, 2, 4, 8, 16, 32, 64, 100000};
    bool vector_index = row->flags & X86_VECTOR_INDEX;
    instr->memory = true;
    instr->registers[X86_RM] = (uint8_t)test_random_below(t, vector_index ? X86_RIP : X86_RIP + 1);
    instr->displacement = ((int32_t)test_random_below(t, 300) - 150) * units[test_random_below(t, ARRAY_COUNT(units))];
    instr->index = random_register(t, vector_index ? X86_V : X86_G, evex);
    if (vector_index || (instr->index != X86_RSP && instr->registers[X86_RM] != X86_RIP && test_random_below(t, 2)))
        instr->scale = (uint8_t)(1 << test_random_below(t, 4));
}

static struct x86_instr random_instr(struct test *t, enum x86_mnemonic mnemonic)
{
    static const uint8_t conditions[] = {X86_BELOW, X86_EQUAL, X86_BELOW_OR_EQUAL, X86_LESS, X86_LESS_OR_EQUAL};
    const struct x86_row *row = &x86_rows[mnemonic];
    bool evex = row->evex_name && (!row->name || test_random_below(t, 2));
    struct x86_instr instr = {(uint8_t)mnemonic, random_size(t, row, evex)};
    for (uint32_t field = 0; field < X86_FIELD_COUNT; field++)
        instr.registers[field] = random_register(t, row->kinds[field], evex);
    enum x86_kind rm = row->kinds[X86_RM];
    if (rm == X86_M || (rm != X86_NO && !(row->flags & X86_NO_MEMORY) && test_random_below(t, 2)))
        random_address(t, row, evex, &instr);

    bool takes_mask = mnemonic == X86_vmovups || mnemonic == X86_vmovupd || mnemonic == X86_vmovups_to ||
                      mnemonic == X86_vmovupd_to || mnemonic == X86_vblendmps || mnemonic == X86_vblendmpd;
    if (row->flags & X86_IMM_REGISTER)
        instr.mask = random_register(t, X86_V, false);
    else if (mnemonic == X86_vgather_k || (evex && takes_mask))
        instr.mask = (uint8_t)(1 + test_random_below(t, 7));
    instr.zeroing = evex && takes_mask && !(row->flags & X86_TO_RM) && test_random_below(t, 2);
    if (row->flags & X86_CONDITIONAL)
        instr.condition = conditions[test_random_below(t, ARRAY_COUNT(conditions))] | test_random_below(t, 2);
    /* From 32 on, a comparison's predicate has no name that would take its place. */
    bool is_long = row->flags & (X86_IMM32 | X86_SHORT_IMM) && test_random_below(t, 2);
    instr.imm = is_long ? (int32_t)test_random_below(t, 2000000) - 1000000 : 32 + (int32_t)test_random_below(t, 96);
    return instr;
}

/* Without blanks and the sizes of memory operands, and with a sign on an immediate of 32 bits. */
static void normalize(char *text)
{
    for (char *size; (size = strstr(text, " ptr "));) {
        char *start = size;
        while (isalpha(start[-1]))
            start--;
        memset(start, ' ', (size_t)(size - start) + strlen(" ptr"));
    }
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (!isspace(*in))
            *out++ = *in;
    }
    *out = 0;
    char *comma = strrchr(text, ',');
    if (comma && isdigit(comma[1]))
        sprintf(comma + 1, "%d", (int32_t)strtoll(comma + 1, NULL, 10));
}

TEST(every_row_is_what_a_disassembler_reads)
{
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    LLVMDisasmContextRef disassembler = LLVMCreateDisasm("x86_64-unknown-linux-gnu", NULL, 0, NULL, NULL);
    EXPECT(disassembler && LLVMSetDisasmOptions(disassembler, LLVMDisassembler_Option_AsmPrinterVariant));

    for (uint32_t mnemonic = 0; mnemonic < X86_MNEMONIC_COUNT; mnemonic++) {
        for (uint32_t round = 0; round < 500; round++) {
            struct x86_instr instr = random_instr(t, mnemonic);
            char ours[200] = {0}, theirs[200] = {0};
            FILE *text = fmemopen(ours, sizeof(ours), "w");
            x86_print(&instr, text);
            fclose(text);
            test_context("%s", ours);

            uint8_t bytes[X86_MAX_BYTES];
            size_t length = x86_encode(&instr, bytes).bytes, read = 0;
            /* A lock prefix comes as an instruction of its own. */
            for (size_t step = 1; step && read < length; read += step)
                step =
                    LLVMDisasmInstruction(disassembler, bytes + read, length - read, 0, theirs + strlen(theirs), 100);
            EXPECT_EQ(read, length);
            normalize(ours);
            normalize(theirs);
            EXPECT_MSG(!strcmp(ours, theirs), "the disassembler reads %s", theirs);
        }
    }
    LLVMDisasmDispose(disassembler);
}
