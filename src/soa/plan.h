/* soa: how 16 lanes become registers and memory accesses. Both code generators ask here, and only emit.
 *
 * A value has up to two forms. Its slices are vectors as wide as a register, lowest lanes first. Its starts are
 * scalars, one for the first lane of each run of its shape. A generator builds both where that is cheap, and drops the
 * one that nothing uses.
 *
 * An access is built in one of three ways, by the shape of its addresses:
 *   runs    each run of lanes has a scalar pointer and a constant stride, so one scalar test checks its bounds;
 *   lanes   each lane has a pointer of its own, and the code is unrolled;
 *   loop    the same, in a loop over the lanes that are live. It is short, and right for every access.
 * Runs need every lane to be safe to touch, so they are guarded, and something slower stands behind them.
 * Several words a lane are moved together, and transposed within each quad. */
#pragma once
#include "compiler/ir/flat.h"

enum {
    SOA_QUAD = 4, /* The shortest run that is worth a start. */
    SOA_MAX_STARTS = ABI_LANES / SOA_QUAD,
    SOA_MAX_ITEMS = 4,
    SOA_MAX_ADDEND = 1 << 24, /* A constant term of an address, up to this, is left to the addressing mode. */
};

/* What the code may use. None of it changes a result. */
struct soa_machine {
    uint32_t slice_lanes;
    bool masked_moves; /* It has masked loads, stores and gathers of a slice. */
    bool fast_gathers; /* They beat single loads. */
    bool compact;      /* The function is so large that short code matters more than fast code. */
};

static inline bool soa_has_starts(enum ir_type type, struct ir_shape shape)
{
    return ir_shape_is_uniform(shape) || (shape.run >= SOA_QUAD && (type == IR_U32 || type == IR_U64));
}

/* Otherwise the value is all in its one start, and slices are spread from that. */
static inline bool soa_needs_slices(enum ir_type type, struct ir_shape shape)
{
    return shape.run < ABI_LANES || !soa_has_starts(type, shape);
}

static inline uint32_t soa_run_count(struct ir_shape shape)
{
    return ABI_LANES / shape.run;
}

/* Whether the function has so many accesses by lane that they should not be unrolled. */
bool soa_needs_compact_code(const struct ir_flat *flat);

/* Fills in the lanes that one slice of a swizzle reads, and returns a bit for each slice that those are in. */
uint32_t soa_swizzle_lanes(uint64_t lane_nibbles, uint32_t slice_lanes, uint32_t slice, uint32_t lanes[ABI_LANES]);
/* Whether the swizzle does the same within every group of so many lanes. */
bool soa_swizzle_repeats(uint64_t lane_nibbles, uint32_t group_lanes);

enum soa_way {
    SOA_ONCE,       /* One address, and one access for all lanes. */
    SOA_RUNS,       /* Behind a guard, with `otherwise` for when that fails. */
    SOA_GUESS,      /* The same, where the guard also tests that each quad is contiguous. */
    SOA_MASKED,     /* One masked move for each slice. */
    SOA_GATHER,     /* One masked gather for each slice. */
    SOA_EVERY_LANE, /* Dead lanes point at something harmless: a loop over the others would mispredict its end. */
    SOA_LOOP,
};

/* What a guard asks of the mask. */
enum soa_vote { SOA_NO_VOTE, SOA_ANY_LANE, SOA_ALL_LANES };

struct soa_operands {
    struct ir_shape mask, base, offset, limit;
    bool always;         /* The mask is the constant true. */
    bool uniform_values; /* Of a store. */
};

struct soa_plan {
    enum soa_way way, otherwise;
    uint32_t size_bytes;   /* For one lane. */
    struct ir_shape shape; /* Of the addresses; a run of 1 unless it is long enough to use. For a guess, its own. */
    bool contiguous;       /* Each run is one vector in memory. */

    bool dense_pairs; /* Each lane has two words, and those of the next lane in its run follow them. */

    /* For runs and guesses. */
    bool guarded;
    enum soa_vote vote;
    enum ir_odds odds; /* That the guard holds. */
    bool uses_mask;    /* A load clears the lanes outside the mask, and a store writes their old values back. */
};

/* An atomic is SOA_ONCE if its lanes can combine their values first, and SOA_EVERY_LANE if it needs no lock. */
struct soa_plan soa_plan_access(struct soa_machine machine, enum ir_op op, struct ir_access access,
                                const struct soa_operands *operands);

/* The operation by which an atomic's lanes combine, and the value that changes nothing. Not for exchanges. */
enum ir_op soa_atomic_op(struct ir_access access);
uint64_t soa_atomic_identity(struct ir_access access);
