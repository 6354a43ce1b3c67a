#include "util/cpu.h"
#include "util/options.h"
#include <stdatomic.h>
#include <time.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <xmmintrin.h>

static enum util_isa detect_isa(void)
{
    /* Every processor with these also has the rest of x86-64-v3. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return UTIL_ISA_BASELINE;
    bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
              __builtin_cpu_supports("avx512vl");
    return v4 ? UTIL_ISA_AVX512 : UTIL_ISA_AVX2;
}

/* Gathers are microcode on AMD, and on Intel's processors that were patched against gather data sampling. Intel's
 * unaffected ones, from Alder Lake and Sapphire Rapids on, are those that have the `serialize` instruction. */
bool util_has_fast_gathers(void)
{
    enum { SERIALIZE_BIT = 1 << 14, UNKNOWN = -1 };
    static atomic_int known = UNKNOWN; /* Asking is slow in a virtual machine. */
    uint32_t a, b, c, d;
    if (known == UNKNOWN)
        known = __builtin_cpu_is("intel") && __get_cpuid_count(7, 0, &a, &b, &c, &d) && d & SERIALIZE_BIT;
    return known;
}

uint64_t util_fp_enter(void)
{
    uint32_t saved = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return saved;
}

void util_fp_leave(uint64_t saved)
{
    _mm_setcsr((uint32_t)saved);
}

#elif defined(__aarch64__)

static enum util_isa detect_isa(void)
{
    return UTIL_ISA_AVX2;
}

bool util_has_fast_gathers(void)
{
    return false;
}

uint64_t util_fp_enter(void)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr" : "=&r"(control), "=&r"(status) : : "memory");
    return control << 32 | (uint32_t)status;
}

void util_fp_leave(uint64_t saved)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(saved >> 32), "r"(saved & UINT32_MAX) : "memory");
}

#else
#error "Scoria runs on x86-64 and AArch64"
#endif

enum util_isa util_isa(void)
{
    static atomic_int known = -1;
    int isa = atomic_load_explicit(&known, memory_order_relaxed);
    if (UNLIKELY(isa < 0)) {
        isa = (int)MIN(detect_isa(), util_options()->isa_cap);
        atomic_store_explicit(&known, isa, memory_order_relaxed);
    }
    return (enum util_isa)isa;
}

uint64_t util_time_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
