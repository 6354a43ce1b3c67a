/* What the libFuzzer targets share. Build with -Dfuzz=true and Clang; scripts/fuzz does that. */
#pragma once
#include "compiler/spirv/spirv.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

enum { FUZZ_BINDINGS = 8 };

/* A request for the module's "main". The generator word, which means nothing to the front end, chooses what kind of
 * descriptor each binding is, so the fuzzer can change that too. */
static inline struct spirv_request fuzz_request(const uint32_t *words, size_t size_bytes, enum shader_stage stage,
                                                struct lower_binding bindings[FUZZ_BINDINGS])
{
    uint32_t generator = size_bytes >= 3 * sizeof(uint32_t) ? words[2] : 0;
    for (uint32_t i = 0; i < FUZZ_BINDINGS; i++) {
        uint32_t choice = generator >> 4 * i & 15;
        bindings[i] = (struct lower_binding){.binding = i,
                                             .kind = choice % (LOWER_BINDING_OVERLAID + 1),
                                             .count = choice < 8 ? 1 : 4,
                                             .offset_bytes = 2048 * i,
                                             .stride_bytes = 512};
    }
    return (struct spirv_request){words,  size_bytes,           stage,
                                  "main", .bindings = bindings, .binding_count = FUZZ_BINDINGS};
}
