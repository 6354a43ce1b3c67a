/* Types, operations and their immediates: what structured and flat IR have in common. */
#pragma once
#include "abi/abi.h"

/* Integers have no sign; operations do. An address is a U64. */
enum ir_type { IR_VOID, IR_BOOL, IR_U32, IR_U64, IR_F32, IR_F64, IR_TYPE_COUNT };

static inline uint32_t ir_type_bytes(enum ir_type type)
{
    return type == IR_U64 || type == IR_F64 ? 8 : 4;
}

static inline bool ir_type_is_float(enum ir_type type)
{
    return type == IR_F32 || type == IR_F64;
}

enum ir_op {
#define IR_OP(name, ...) IR_OP_##name,
#define IR_SPECIAL(name, flags) IR_OP_##name,
#include "compiler/ir/ops.def"
#undef IR_OP
#undef IR_SPECIAL
    IR_OP_COUNT,
    IR_TABLE_OP_COUNT = IR_OP_constant, /* The operations below this one have a value column. */
};

enum ir_op_flag {
    IR_PURE = 1 << 0,     /* Depends on its sources alone, and may run anywhere. */
    IR_COMMUTES = 1 << 1, /* In its first two sources. */
    IR_COSTLY = 1 << 2,
    IR_EFFECT = 1 << 3, /* Stays even if its value is unused. */
    IR_MASKED = 1 << 4, /* Its first source is a mask, to which flattening adds the active lanes. */
    IR_OPENS = 1 << 5,  /* Opens a scope, which `end` closes. */
};

/* A column of ops.def: a type, or these. */
#define IR_NONE IR_VOID
#define IR_T IR_TYPE_COUNT

struct ir_op_info {
    const char *name;
    uint8_t flags;
    /* Table operations only. `family` has a bit for each type that T may be. */
    uint8_t family, result, source_count, sources[3];
};
extern const struct ir_op_info ir_op_infos[IR_OP_COUNT];

/* The value column of a table operation at T = `type` (IR_U32 for the family ONE), on values given as their bits. */
uint64_t ir_evaluate(enum ir_op op, enum ir_type type, const uint64_t sources[3]);

/* How a value differs between lanes, active or not: within each aligned run of lanes, it grows by `stride` from one
 * lane to the next, modulo the type's size. Only integers have a stride. A run of one lane says nothing. */
struct ir_shape {
    uint32_t run; /* 1, 2, 4, 8 or 16 */
    int32_t stride;
};
#define IR_UNIFORM ((struct ir_shape){ABI_LANES, 0})
#define IR_VARYING ((struct ir_shape){1, 0})

static inline bool ir_shape_is_uniform(struct ir_shape shape)
{
    return shape.run == ABI_LANES && shape.stride == 0;
}

enum ir_access_flag {
    /* Each lane is checked: offset + size <= limit, without wrapping. A limit is ABI_MAX_BUFFER_RANGE at most.
     * Without this flag the limit is ignored, and offsets are below 2^31. */
    IR_BOUNDED = 1 << 0,
    /* The memory does not change while the function runs, so equal loads are one. */
    IR_CONSTANT = 1 << 1,
    /* Every lane's address that passes the check can be read at any time, so a load ignores which lanes are active.
     * With IR_CONSTANT it is pure, and may leave loops and branches: the guard must be in its sources. */
    IR_READABLE = 1 << 2,
    /* No other thread uses the memory at any lane's checked address. A store may rewrite the old value in masked
     * lanes, and an atomic takes no lock. */
    IR_OWNED = 1 << 3,
    /* Other threads may write it meanwhile: a relaxed atomic access that is never merged or moved. */
    IR_VOLATILE = 1 << 4,
    /* A hint for an offset of unknown shape: runs of lanes are often contiguous, so a test for that pays. */
    IR_OFTEN_CONTIGUOUS = 1 << 5,
    /* A store that ignores which lanes are active: its own mask alone decides. */
    IR_ALL_LANES = 1 << 6,
    /* Another hint: the lanes are often within 16 words. */
    IR_OFTEN_NEAR = 1 << 7,
};

enum ir_atomic {
    IR_ATOMIC_ADD,
    IR_ATOMIC_IMIN,
    IR_ATOMIC_IMAX,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
};

/* A lane accesses `count` items of `bytes` each at base + offset, with any alignment (atomics: their size). One that
 * is masked or out of bounds reads zero and writes nothing. Stores and atomics go in ascending lane order. A load
 * whose four sources are uniform is uniform. In flat IR, a mask that is uniform is the access's only guard: the
 * active lanes are left out of uniform accesses, since flat code with no active lane skips them. */
struct ir_access {
    uint8_t bytes;  /* 1, 2, 4 or 8. Narrow loads give a U32, extended with zeros. */
    uint8_t count;  /* 1 to 4. Above 1, the items are U32 and a load is a tuple. */
    uint8_t flags;  /* enum ir_access_flag */
    uint8_t atomic; /* enum ir_atomic */
};

enum { IR_SOURCE_MASK, IR_SOURCE_BASE, IR_SOURCE_OFFSET, IR_SOURCE_LIMIT, IR_SOURCE_VALUE, IR_SOURCE_COMPARAND };

/* How often a condition holds. A rare arm is laid out apart, and nothing is hoisted out of it. */
enum ir_odds { IR_EVEN, IR_RARELY, IR_MOSTLY };

enum ir_loop_kind {
    IR_LOOP_BOUNDED,   /* The driver's own: known to end. */
    IR_LOOP_UNBOUNDED, /* The application's: polls the cancel flag. */
};

/* In the immediate of `image`. The other bits belong to lower/image/image.h. */
#define IR_IMAGE_WRITES (UINT64_C(1) << 63)

union ir_immediate {
    uint64_t bits;
    struct ir_access access;
    struct ir_shape shape;
};
