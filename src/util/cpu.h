/* What the machine offers: instruction sets, processors, memory, time and floating-point state. */
#pragma once
#include "util/base.h"

/* On AArch64, where every processor has NEON and FMA, UTIL_ISA_AVX2 stands for that level. */
enum util_isa { UTIL_ISA_BASELINE, UTIL_ISA_AVX2, UTIL_ISA_AVX512 };

/* The best level that the processor has and SCORIA_ISA allows. */
enum util_isa util_isa(void);
/* Whether the processor's gather beats single loads. */
bool util_has_fast_gathers(void);

/* A source in Meson's `isa_sources` is built once for each level. It names what it exports with UTIL_ISA_NAME, its
 * header declares that with UTIL_ISA_DECLARE, and callers choose with UTIL_ISA_PICK. */
#define UTIL_PASTE_(a, b) a##_##b
#define UTIL_PASTE(a, b) UTIL_PASTE_(a, b)
#define UTIL_ISA_NAME(name) UTIL_PASTE(name, UTIL_ISA_SUFFIX)
#ifdef __x86_64__
#define UTIL_ISA_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define UTIL_ISA_PICK(name)                                                                                            \
    (util_isa() == UTIL_ISA_AVX512 ? &name##_avx512 : util_isa() == UTIL_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define UTIL_ISA_DECLARE(type, name) extern type name##_baseline
#define UTIL_ISA_PICK(name) (&name##_baseline)
#endif

/* Processors that this process may use, by affinity and cgroup quota. */
uint32_t util_cpu_count(void);
/* Memory that this process may use, by RAM and the cgroup limit. */
uint64_t util_memory_bytes(void);
/* How much more of it the process could take now. File caches count as free. */
uint64_t util_free_memory_bytes(void);
/* CLOCK_MONOTONIC. */
uint64_t util_time_ns(void);

/* Sets round-to-nearest and IEEE denormals, with exceptions masked, and returns what util_fp_leave() restores.
 * Everything that runs or folds shader code on an application's thread sits between the two. */
MUST_USE uint64_t util_fp_enter(void);
void util_fp_leave(uint64_t saved);
