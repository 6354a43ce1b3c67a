/* Appends instructions to a function.
 *
 * The builder folds constants and exact identities, and finds pure values that it already has, so lowering code may
 * be written as the formula and test ir_is_constant() on what it gets. A value from a scope that has been closed may
 * be used: the builder carries it out in a variable, and lanes that never computed it read zero.
 *
 * C leaves the order of a call's arguments open and our IR must not vary, so at most one argument of a call may itself
 * emit. Constants and parameters emit nothing. */
#pragma once
#include "compiler/ir/ir.h"

struct ir_builder {
    struct ir_function *fn;
    struct ir_value *scope; /* The innermost open one. */
    bool literal;           /* Emit every instruction as given: for testing the folder and the back ends. */
};

static inline struct ir_builder ir_builder_for(struct ir_function *fn)
{
    return (struct ir_builder){.fn = fn};
}

/* Any instruction but a marker or a break. */
struct ir_value *ir_emit(struct ir_builder *b, enum ir_op op, enum ir_type type, union ir_immediate imm,
                         uint32_t source_count, struct ir_value *const *sources);

/* Any opener; `condition` is NULL except for `if`. */
struct ir_value *ir_push(struct ir_builder *b, enum ir_op op, uint64_t imm, struct ir_value *condition);
/* Makes room for so many values ahead of time. */
void ir_reserve(struct ir_function *fn, uint32_t value_count);

/* Constants. */
struct ir_value *ir_constant(struct ir_builder *b, enum ir_type type, uint64_t bits);
struct ir_value *ir_bool(struct ir_builder *b, bool value);
struct ir_value *ir_u32(struct ir_builder *b, uint32_t value);
struct ir_value *ir_u64(struct ir_builder *b, uint64_t value);
struct ir_value *ir_f32(struct ir_builder *b, float value);
struct ir_value *ir_f64(struct ir_builder *b, double value);
/* A number in the type of `like`. */
struct ir_value *ir_int_like(struct ir_builder *b, const struct ir_value *like, int64_t value);
struct ir_value *ir_float_like(struct ir_builder *b, const struct ir_value *like, double value);
struct ir_value *ir_parameter(struct ir_builder *b, enum abi_parameter parameter);
/* The address of a copy of these bytes, aligned to 64. Equal tables are stored once. */
struct ir_value *ir_data(struct ir_builder *b, const void *bytes, uint32_t size_bytes);

/* Table operations: ir_iadd(b, x, y), ir_ffma(b, x, y, z) and so on. Those with two sources also come as
 * ir_iadd_imm(b, x, 4) and ir_fmul_imm(b, x, 0.5), where the number takes the second source's type. */
struct ir_value *ir_alu(struct ir_builder *b, enum ir_op op, struct ir_value *x, struct ir_value *y,
                        struct ir_value *z);
struct ir_value *ir_alu_int(struct ir_builder *b, enum ir_op op, struct ir_value *x, int64_t y);
struct ir_value *ir_alu_float(struct ir_builder *b, enum ir_op op, struct ir_value *x, double y);
#include "compiler/ir/builder_ops.h"

/* The same bits as another type of the same size. */
struct ir_value *ir_bitcast(struct ir_builder *b, struct ir_value *value, enum ir_type type);
struct ir_value *ir_ineg(struct ir_builder *b, struct ir_value *x);
struct ir_value *ir_isnan(struct ir_builder *b, struct ir_value *x);
/* A NaN becomes `low`. */
struct ir_value *ir_fclamp(struct ir_builder *b, struct ir_value *x, struct ir_value *low, struct ir_value *high);
struct ir_value *ir_saturate(struct ir_builder *b, struct ir_value *x);
struct ir_value *ir_iclamp(struct ir_builder *b, struct ir_value *x, struct ir_value *low, struct ir_value *high);
/* `count` bits from bit `first` up, extended with zeros or with their sign. */
struct ir_value *ir_ubits(struct ir_builder *b, struct ir_value *x, uint32_t first, uint32_t count);
struct ir_value *ir_ibits(struct ir_builder *b, struct ir_value *x, uint32_t first, uint32_t count);
/* A U64 from two U32, and its upper half. */
struct ir_value *ir_pack64(struct ir_builder *b, struct ir_value *low, struct ir_value *high);
struct ir_value *ir_high32(struct ir_builder *b, struct ir_value *x);

/* Across lanes. */
struct ir_value *ir_lane_index(struct ir_builder *b);
struct ir_value *ir_active(struct ir_builder *b);
struct ir_value *ir_lane_bits(struct ir_builder *b, struct ir_value *condition);
struct ir_value *ir_lane_mask(struct ir_builder *b, struct ir_value *bits);
struct ir_value *ir_shuffle(struct ir_builder *b, struct ir_value *value, struct ir_value *lane);
struct ir_value *ir_swizzle(struct ir_builder *b, struct ir_value *value, uint64_t lane_nibbles);
/* Lane i reads lane (i & keep) ^ flip. */
struct ir_value *ir_swizzle_bits(struct ir_builder *b, struct ir_value *value, uint32_t keep, uint32_t flip);
struct ir_value *ir_assume(struct ir_builder *b, struct ir_value *value, struct ir_shape shape);
/* A constant that differs from lane to lane: U32 or F32, from 16 words. */
struct ir_value *ir_lane_constants(struct ir_builder *b, enum ir_type type, const void *words);
/* Over the active lanes; the results are uniform. */
struct ir_value *ir_ballot(struct ir_builder *b, struct ir_value *condition);
struct ir_value *ir_any(struct ir_builder *b, struct ir_value *condition);
struct ir_value *ir_all(struct ir_builder *b, struct ir_value *condition);
struct ir_value *ir_read_first(struct ir_builder *b, struct ir_value *value);

/* Memory. Only `base` is required. */
struct ir_address {
    struct ir_value *base;   /* U64 */
    struct ir_value *offset; /* U32 */
    struct ir_value *limit;  /* U32; implies IR_BOUNDED */
    struct ir_value *mask;   /* BOOL */
    uint32_t flags;          /* enum ir_access_flag */
};
struct ir_value *ir_load(struct ir_builder *b, enum ir_type type, struct ir_address address);
struct ir_value *ir_load_narrow(struct ir_builder *b, uint32_t bytes, struct ir_address address);
void ir_load_words(struct ir_builder *b, uint32_t count, struct ir_address address, struct ir_value **words);
void ir_store(struct ir_builder *b, struct ir_address address, struct ir_value *value);
void ir_store_narrow(struct ir_builder *b, uint32_t bytes, struct ir_address address, struct ir_value *value);
void ir_store_words(struct ir_builder *b, uint32_t count, struct ir_address address, struct ir_value *const *words);
/* Returns the old value. `comparand` is NULL except for IR_ATOMIC_COMPARE_EXCHANGE. */
struct ir_value *ir_atomic(struct ir_builder *b, enum ir_atomic atomic, struct ir_address address,
                           struct ir_value *value, struct ir_value *comparand);
void ir_fence(struct ir_builder *b);
struct ir_value *ir_result(struct ir_builder *b, struct ir_value *tuple, uint32_t index);

/* A field of a struct that is always readable and does not change during the call. */
struct ir_value *ir_load_field(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes);
/* An array with an item for each lane, in memory that this thread owns: all of it can be read. The second
 * store writes inactive lanes too, which is faster. */
struct ir_value *ir_load_lanes(struct ir_builder *b, enum ir_type type, struct ir_value *base, size_t offset_bytes);
void ir_store_lanes(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value);
void ir_store_all_lanes(struct ir_builder *b, struct ir_value *base, size_t offset_bytes, struct ir_value *value);
/* Uninitialized memory, aligned to 64 bytes, that lasts to the end of the current scope. */
struct ir_value *ir_scratch(struct ir_builder *b, uint32_t size_bytes);
/* The same, to the end of an open block or loop around the current scope. */
struct ir_value *ir_scratch_in(struct ir_builder *b, struct ir_value *scope, uint32_t size_bytes);
struct ir_value *ir_call(struct ir_builder *b, enum abi_service service, struct ir_value *first,
                         struct ir_value *second);

/* Variables are visible like values. A set changes the active lanes; what the others then hold is unspecified until
 * they are active again. */
struct ir_value *ir_variable(struct ir_builder *b, enum ir_type type);
struct ir_value *ir_variable_from(struct ir_builder *b, struct ir_value *initial);
struct ir_value *ir_get(struct ir_builder *b, struct ir_value *variable);
void ir_set(struct ir_builder *b, struct ir_value *variable, struct ir_value *value);

/* Control flow. ir_pop() closes whatever was pushed last. What is emitted after a break, up to the end of its scope,
 * never runs. To continue a loop, break out of a block around its body. */
void ir_push_if(struct ir_builder *b, struct ir_value *condition);
void ir_push_if_odds(struct ir_builder *b, struct ir_value *condition, enum ir_odds odds);
void ir_push_else(struct ir_builder *b);
struct ir_value *ir_push_block(struct ir_builder *b);
struct ir_value *ir_push_loop(struct ir_builder *b, enum ir_loop_kind kind);
void ir_pop(struct ir_builder *b);
void ir_break(struct ir_builder *b, struct ir_value *target);
void ir_break_if(struct ir_builder *b, struct ir_value *target, struct ir_value *condition);
void ir_exit(struct ir_builder *b);

/* for (index = first; index < end; index += step), unsigned. Returns the index; ir_pop_for() takes the same struct. */
struct ir_for {
    struct ir_value *loop, *counter, *index, *step;
};
struct ir_value *ir_push_for(struct ir_builder *b, struct ir_for *loop, struct ir_value *first, struct ir_value *end,
                             uint32_t step);
void ir_pop_for(struct ir_builder *b, const struct ir_for *loop);

/* Returns the uniform index of the subgroup. Control flow around it is uniform, it is not nested, no break leaves it,
 * and no variable from outside is set in it. */
struct ir_value *ir_push_subgroups(struct ir_builder *b, uint32_t count);
void ir_barrier(struct ir_builder *b);

/* Sees each instruction of an inlined function but for markers, breaks and variables, with its sources already copied.
 * Returns false to have it copied, or true after emitting its replacement: a value in results[0], or for a tuple, its
 * members from there on. */
typedef bool ir_rewrite_fn(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                           struct ir_value **results, void *context);

/* Emits a copy of `callee`, which may live in another arena. `rewrite` may be NULL. */
void ir_inline(struct ir_builder *b, const struct ir_function *callee, ir_rewrite_fn *rewrite, void *context);
/* The same into a new function. */
struct ir_function *ir_rewrite(struct util_arena *arena, const struct ir_function *fn, ir_rewrite_fn *rewrite,
                               void *context);
