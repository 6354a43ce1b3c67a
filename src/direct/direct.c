/* The order of the steps. select/ lists instructions on as many registers as it likes, and machine/ drops those that
 * nothing needs, finds how long each register lives, and then allocates and encodes in one sweep. */
#include "direct/direct.h"
#include "direct/machine/steps.h"
#include "direct/select/select.h"

bool direct_is_available(void)
{
#ifdef __x86_64__
    return util_isa() != UTIL_ISA_BASELINE;
#else
    return false;
#endif
}

static struct direct_code compile(struct util_arena *arena, const struct ir_flat *flat, FILE *listing)
{
    struct direct_list list = direct_list_new(arena, util_isa() == UTIL_ISA_AVX512 ? 64 : 32, flat->instr_count);
    direct_select(&list, flat);
    direct_prune_and_order(&list);
    direct_find_lives(&list);

    struct direct_assembler assembler = direct_assembler_new(&list, ir_flat_data(flat), flat->data_bytes, listing);
    uint32_t frame_offset = (uint32_t)util_align(flat->scratch_bytes, 64);
    uint32_t frame_bytes = direct_allocate(&list, &assembler, frame_offset);
    struct direct_code code = {.scratch_bytes = frame_offset + frame_bytes};
    code.bytes = direct_link(&assembler, DIRECT_ENTRY_OFFSET, &code.size_bytes);
    return code;
}

struct direct_code direct_compile(struct util_arena *arena, const struct ir_flat *flat)
{
    return compile(arena, flat, NULL);
}

void direct_print(struct util_arena *arena, const struct ir_flat *flat, FILE *file)
{
    compile(arena, flat, file);
}
