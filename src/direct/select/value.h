/* Values of 16 lanes in virtual registers; soa/plan.h has their two forms.
 *
 * A slice of a 64-bit type takes two vectors. All vectors of a uniform value are one register, and a uniform float has
 * no other form. In a general register a U32 is extended with zeros, and a BOOL is a U32 of all ones or zeros. In
 * vectors a BOOL is the same with AVX2, and a mask register with AVX-512.
 *
 * Every form is listed where the value is defined, so it serves every use, and those that serve none are dropped. */
#pragma once
#include "direct/machine/list.h"
#include "soa/plan.h"

enum { DIRECT_MAX_VECTORS = 4, DIRECT_QUAD_BYTES = 16 };

/* An instruction that sets the flags, and what they say if the test holds. */
struct direct_test {
    uint8_t mnemonic, size_bytes;
    uint8_t condition; /* 0 if there is no test. */
    direct_reg a, b;
    int32_t imm;
};

struct direct_value {
    uint8_t type;
    bool is_constant;
    struct ir_shape shape;
    direct_reg vectors[DIRECT_MAX_VECTORS], starts[SOA_MAX_STARTS];
    uint64_t bits; /* Of a constant. */

    struct direct_test test;            /* Of a uniform BOOL: a cheaper way to branch on it. */
    direct_reg lane_bits;               /* Of a BOOL that was made from them. */
    uint32_t addend;                    /* Of a sum with a small constant, that constant. */
    const struct direct_value *operand; /* Of such a sum, the other term. Of lane_bits, its BOOL. */
    direct_reg wide_operand;            /* Of such a sum of one run, the other term's start extended with its sign. */
};

struct direct_selector {
    struct direct_list *list;
    struct soa_machine machine;
    uint32_t vector_bytes;
    bool avx512;
};

static inline bool direct_is_uniform(const struct direct_value *value)
{
    return ir_shape_is_uniform(value->shape);
}

static inline bool direct_is_true(const struct direct_value *mask)
{
    return mask->is_constant && mask->bits;
}

static inline uint32_t direct_vector_lanes(const struct direct_selector *s, enum ir_type type)
{
    return s->vector_bytes >> (ir_type_bytes(type) == 8 ? 3 : 2);
}

static inline uint32_t direct_vector_count(const struct direct_selector *s, enum ir_type type)
{
    return (s->avx512 ? 1 : 2) << (ir_type_bytes(type) == 8);
}

static inline bool direct_has_starts(enum ir_type type, struct ir_shape shape)
{
    return soa_has_starts(type, shape) && !ir_type_is_float(type);
}

/* Runs its body for each vector that a new value needs, and tells the list which half of the lanes that is. */
#define DIRECT_FOR_EACH_VECTOR(s, value, i) for (uint32_t i = 0; direct_begin_vector(s, value, i); i++)

static inline bool direct_begin_vector(struct direct_selector *s, const struct direct_value *value, uint32_t i)
{
    uint32_t count = direct_vector_count(s, value->type);
    bool more = i < (direct_is_uniform(value) ? 1 : count);
    s->list->second_half = more && !s->avx512 && 2 * i >= count;
    return more;
}

/* A value is made empty, gets its starts or its vectors or both, and is then finished, which gives it the rest. */
struct direct_value *direct_new_value(struct direct_selector *s, enum ir_type type, struct ir_shape shape);
const struct direct_value *direct_finish(struct direct_selector *s, struct direct_value *value);

const struct direct_value *direct_constant(struct direct_selector *s, enum ir_type type, uint64_t bits);
/* A U32 with these lanes. */
const struct direct_value *direct_lane_constants(struct direct_selector *s, const uint32_t lanes[ABI_LANES]);
const struct direct_value *direct_uniform(struct direct_selector *s, enum ir_type type, direct_reg start);
/* The same bits as another type of the same size, or with another shape that they are known to have. */
const struct direct_value *direct_view(struct direct_selector *s, const struct direct_value *value, enum ir_type type,
                                       struct ir_shape shape);
/* A copy whose vectors are made here and now from its starts, if it has any: for code that seldom runs. */
const struct direct_value *direct_spread_anew(struct direct_selector *s, const struct direct_value *value);
/* One lane of a number, in a general register. */
direct_reg direct_lane(struct direct_selector *s, const struct direct_value *value, uint32_t lane);
/* Where that lane is once its vector is at home. */
struct direct_address direct_lane_at_home(const struct direct_selector *s, const struct direct_value *value,
                                          uint32_t lane);

/* All lanes to a row of the frame, and back. */
void direct_to_row(struct direct_selector *s, uint32_t row, const struct direct_value *value);
const struct direct_value *direct_from_row(struct direct_selector *s, uint32_t row, enum ir_type type);
struct direct_address direct_in_row(uint32_t row, enum ir_type type, direct_reg lane);

/* Tests. Those of a BOOL are whether any lane holds, and whether all do. */
struct direct_test direct_compare(direct_reg a, enum x86_condition condition, direct_reg b, uint32_t size_bytes);
struct direct_test direct_compare_with(direct_reg a, enum x86_condition condition, int32_t imm, uint32_t size_bytes);
struct direct_test direct_vote(struct direct_selector *s, const struct direct_value *mask, enum soa_vote vote);
struct direct_test direct_negated(struct direct_test test);
void direct_branch_if(struct direct_selector *s, struct direct_test test, uint32_t label);
direct_reg direct_choose(struct direct_selector *s, struct direct_test test, direct_reg if_so, direct_reg if_not);
/* Makes the test a uniform BOOL's start. */
void direct_take_test(struct direct_selector *s, struct direct_value *value, struct direct_test test);
direct_reg direct_lane_bits(struct direct_selector *s, const struct direct_value *mask);
