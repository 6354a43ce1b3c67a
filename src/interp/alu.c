/* Handlers for the table operations, built once for each instruction set.
 *
 * Each is the value column of ops.def in a loop over the lanes, which the compiler vectorizes, so it is right by
 * construction. BOOL uses the U32 instances, and `select` the integer ones. Where the column spells out what one x86
 * instruction does, that instruction takes its place; the tests hold it to the column. */
#include "compiler/ir/value.h"
#include "interp/rows.h"

#ifdef __clang__
#define INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_LANES _Pragma("GCC ivdep")
#endif

/* How each column's type is held in a register. */
#define HELD_NONE uint32_t
#define HELD_BOOL uint32_t
#define HELD_U32 uint32_t
#define HELD_U64 uint64_t
#define HELD_F32 float
#define HELD_F64 double
#define HELD_T T

#define SOURCE(name, column, index)                                                                                    \
    __attribute__((unused)) const HELD_##column name = (int)IR_##column == IR_NONE ? 0 : sources_##index[lane]
#define SOURCE_ROW(column, index) const HELD_##column *sources_##index = REGISTER(HELD_##column, instr->sources[index])

#define DEFINE_HANDLER(type, name, result_column, a_column, b_column, c_column, value)                                 \
    HANDLER(run_##name##_##type)                                                                                       \
    {                                                                                                                  \
        IR_DECLARE_T(type);                                                                                            \
        const struct interp_instr *instr = at;                                                                         \
        SOURCE_ROW(a_column, 0);                                                                                       \
        SOURCE_ROW(b_column, 1);                                                                                       \
        SOURCE_ROW(c_column, 2);                                                                                       \
        HELD_##result_column *results = REGISTER(HELD_##result_column, instr->result);                                 \
        INDEPENDENT_LANES                                                                                              \
        for (size_t lane = 0; lane < ABI_LANES; lane++) {                                                              \
            SOURCE(a, a_column, 0);                                                                                    \
            SOURCE(b, b_column, 1);                                                                                    \
            SOURCE(c, c_column, 2);                                                                                    \
            const HELD_##result_column result = (HELD_##result_column)(value);                                         \
            results[lane] = (int)IR_##result_column == IR_BOOL ? 0 - result : result;                                  \
        }                                                                                                              \
        return NEXT(instr);                                                                                            \
    }

#define INSTANCES_ONE IR_INSTANCES_ONE
#define INSTANCES_INT IR_INSTANCES_INT
#define INSTANCES_FLOAT IR_INSTANCES_FLOAT
#define INSTANCES_BITS IR_INSTANCES_INT
#define INSTANCES_ANY IR_INSTANCES_INT

#define IR_SPECIAL(name, flags)
#define IR_OP(name, family, result, a, b, c, flags, value)                                                             \
    INSTANCES_##family(DEFINE_HANDLER, name, result, a, b, c, value)
#include "compiler/ir/ops.def"
#undef IR_OP

#ifdef __AVX2__
#ifdef __AVX512F__
#define X86(name) _mm512_##name
typedef __m512i x86_ints;
typedef __m512 x86_floats;
typedef __m256i x86_halves;
#else
#define X86(name) _mm256_##name
typedef __m256i x86_ints;
typedef __m256 x86_floats;
typedef __m128i x86_halves;
#endif
typedef uint16_t half_vector __attribute__((vector_size(VECTOR_BYTES / 2)));

static ALWAYS_INLINE x86_ints x86_f2half(x86_ints a)
{
    return X86(cvtepu16_epi32)(X86(cvtps_ph)((x86_floats)a, _MM_FROUND_TO_NEAREST_INT));
}

static ALWAYS_INLINE x86_floats x86_half2f(x86_ints a)
{
    return X86(cvtph_ps)((x86_halves) __builtin_convertvector((interp_vector)a, half_vector));
}

/* The instruction picks among the 16 bytes of four lanes, so each lane's selectors move to its own bytes. */
static ALWAYS_INLINE x86_ints x86_permute8(x86_ints a, x86_ints b)
{
    interp_vector own_bytes = (row_lane_indices(0) & 3) * 0x04040404;
    return X86(shuffle_epi8)(a, (x86_ints)(((interp_vector)b & 0x83838383) | own_bytes));
}

#define NATIVE_OPS(X)                                                                                                  \
    X(f2i32, X86(cvttps_epi32)((x86_floats)a))                                                                         \
    X(round2i32, X86(cvtps_epi32)((x86_floats)a))                                                                      \
    X(f2half, x86_f2half(a))                                                                                           \
    X(half2f, x86_half2f(a))                                                                                           \
    X(round2half, x86_half2f(x86_f2half(a)))                                                                           \
    X(add16, X86(add_epi16)(a, b))                                                                                     \
    X(sub16, X86(sub_epi16)(a, b))                                                                                     \
    X(mul16, X86(mullo_epi16)(a, b))                                                                                   \
    X(umulhi16, X86(mulhi_epu16)(a, b))                                                                                \
    X(mulround16, X86(mulhrs_epi16)(a, b))                                                                             \
    X(dot16, X86(madd_epi16)(a, b))                                                                                    \
    X(umin16, X86(min_epu16)(a, b))                                                                                    \
    X(addsat8, X86(adds_epu8)(a, b))                                                                                   \
    X(permute8, x86_permute8(a, b))
#else
#define NATIVE_OPS(X)
#endif

#define DEFINE_NATIVE_HANDLER(name, value)                                                                             \
    HANDLER(run_native_##name)                                                                                         \
    {                                                                                                                  \
        const struct interp_instr *instr = at;                                                                         \
        const x86_ints *first = REGISTER(x86_ints, instr->sources[0]);                                                 \
        const x86_ints *second = REGISTER(x86_ints, instr->sources[1]);                                                \
        x86_ints *results = REGISTER(x86_ints, instr->result);                                                         \
        FOR_EACH_VECTOR(i) {                                                                                           \
            __attribute__((unused)) const x86_ints a = first[i], b = second[i];                                        \
            results[i] = (x86_ints)(value);                                                                            \
        }                                                                                                              \
        return NEXT(instr);                                                                                            \
    }
NATIVE_OPS(DEFINE_NATIVE_HANDLER)

#define LIST_HANDLER(type, name) .from_table[IR_OP_##name][sizeof(IR_C_##type) / 8] = run_##name##_##type,
#define LIST_NATIVE_HANDLER(name, value) .native[IR_OP_##name] = run_native_##name,

const struct interp_alu_handlers UTIL_ISA_NAME(interp_alu) = {
#define IR_OP(name, family, ...) INSTANCES_##family(LIST_HANDLER, name)
#include "compiler/ir/ops.def"
    NATIVE_OPS(LIST_NATIVE_HANDLER)};
