/* The loop that starts each chain of handlers; see bytecode.h. */
#include "interp/bytecode.h"

size_t interp_register_bytes(const struct interp_code *code)
{
    return code->register_bytes;
}

uint64_t interp_run(const struct interp_code *code, void *registers, const void *arguments, struct abi_worker *worker,
                    void *scratch, uint32_t lanes)
{
    struct interp_frame *frame = registers;
    *frame = (struct interp_frame){
        .parameters[ABI_PARAMETER_ARGUMENTS] = (uintptr_t)arguments,
        .parameters[ABI_PARAMETER_WORKER] = (uintptr_t)worker,
        .parameters[ABI_PARAMETER_SCRATCH] = (uintptr_t)scratch,
        .parameters[ABI_PARAMETER_LANES] = lanes,
    };
    for (const void *instr = code->entry; instr;)
        instr = interp_next(instr, 0, registers);
    return frame->instr_count;
}
