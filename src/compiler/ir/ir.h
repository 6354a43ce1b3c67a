/* The IR: SSA with one scalar a lane, as a list of instructions in which markers open and close scopes.
 *
 * Scopes:    a value is visible from its definition to the end of its scope, and leaves it only through a variable.
 *            So no value depends on when a lane left a loop, and a scope without active lanes can be skipped. After
 *            ir_optimize() each variable is a phi: set on the edges into one merge or loop head, and read there.
 * Ownership: a function lives in an arena that has `on_failure` set, so nothing here returns an error.
 * Threads:   one thread builds or changes a function. Any number may inline one that no longer changes. */
#pragma once
#include "compiler/ir/flat.h"
#include <stdio.h>

/* An instruction, and the value that it defines. */
struct ir_value {
    struct ir_value *prev, *next;
    /* The innermost opener or `else` around it; NULL at the top. For `else` and `end`, the opener that they belong to.
     */
    struct ir_value *scope;
    struct ir_value *end; /* For an opener or `else`: the marker that closes its scope; NULL while that is open. */
    union ir_immediate imm;
    struct ir_shape shape; /* Filled by ir_find_shapes(). */
    uint32_t id;           /* Below the function's value_count: the index for a pass's own tables. */
    uint32_t largest;      /* No lane of a U32 is above this, read without a sign. */
    uint8_t op;            /* enum ir_op */
    uint8_t type;          /* enum ir_type */
    uint16_t source_count;
    struct ir_value *src[];
};

/* The immediate of `variable`: what ir_optimize() has made sure of. A phi is set before it is read. */
enum ir_variable_kind {
    IR_VARIABLE_PLAIN,
    IR_VARIABLE_MERGE, /* Set on each edge to the end of one construct, and read after it. */
    IR_VARIABLE_HEAD,  /* Set before a loop and at its bottom, and read at its top. */
};

struct ir_function {
    struct util_arena *arena;
    struct ir_value *first, *last;
    uint32_t value_count;
    /* Only the lanes in ABI_PARAMETER_LANES start active. Otherwise all do. */
    bool masked_entry;
    UTIL_ARRAY(uint8_t) data;
    struct ir_value_set {
        struct ir_value **slots;
        uint32_t count, capacity;
    } known; /* Constants and pure values, for the builder to find again. */
};

/* The current instruction may be removed or moved. */
#define IR_FOR_EACH(instr, fn)                                                                                         \
    for (struct ir_value *instr = (fn)->first, *instr##_next; (instr) && (instr##_next = (instr)->next, true);         \
         (instr) = instr##_next)

enum { IR_MAX_RESULTS = 8, IR_MAX_SOURCES = 32 };

struct ir_function *ir_function_new(struct util_arena *arena);

/* For a size that no function may reach: fails as if the arena were out of memory. */
static inline _Noreturn void ir_give_up(const struct ir_function *fn)
{
    longjmp(*fn->arena->on_failure, 1);
}

static inline bool ir_is_constant(const struct ir_value *value)
{
    return value->op == IR_OP_constant;
}

static inline bool ir_is_bits(const struct ir_value *value, uint64_t bits)
{
    return ir_is_constant(value) && value->imm.bits == bits;
}

static inline bool ir_opens_scope(const struct ir_value *instr)
{
    return ir_op_infos[instr->op].flags & IR_OPENS;
}

/* Whether it may run anywhere that its sources are visible, or not at all. */
bool ir_is_pure(const struct ir_value *instr);
bool ir_has_effect(const struct ir_value *instr);

/* A table operation's T. */
enum ir_type ir_instance_type(enum ir_op op, struct ir_value *const *sources);

bool ir_sources_fit(enum ir_op op, struct ir_value *const *sources);

/* Constants and parameters, which are in no list. */
static inline bool ir_is_floating(const struct ir_value *value)
{
    return value->op == IR_OP_constant || value->op == IR_OP_parameter;
}

static inline bool ir_is_marker(const struct ir_value *instr)
{
    return ir_opens_scope(instr) || instr->op == IR_OP_else || instr->op == IR_OP_end;
}

/* While a function is being built: whether the next instruction may use the value. */
static inline bool ir_is_in_sight(const struct ir_value *value)
{
    return !value->scope || !value->scope->end;
}

/* The `end` of an opener, past any `else`. */
static inline struct ir_value *ir_end_of(const struct ir_value *opener)
{
    return opener->end->op == IR_OP_else ? opener->end->end : opener->end;
}

/* The opener of a scope, which is the scope itself unless that is an `else`. */
static inline struct ir_value *ir_opener_of(struct ir_value *scope)
{
    return scope->op == IR_OP_else ? scope->scope : scope;
}

/* The scope around a scope. */
static inline struct ir_value *ir_outer_scope(struct ir_value *scope)
{
    return ir_opener_of(scope)->scope;
}

/* The instruction after this one in the same scope, or the marker that closes it. */
static inline struct ir_value *ir_next_in_scope(const struct ir_value *instr)
{
    return ir_opens_scope(instr) ? ir_end_of(instr)->next : instr->next;
}

/* For passes. A new instruction is in no list and its sources are NULL; `after` NULL inserts at the start. */
struct ir_value *ir_value_new(struct ir_function *fn, enum ir_op op, enum ir_type type, uint32_t source_count);
void ir_insert_after(struct ir_function *fn, struct ir_value *after, struct ir_value *instr);
void ir_insert_before(struct ir_function *fn, struct ir_value *before, struct ir_value *instr);
void ir_remove(struct ir_function *fn, struct ir_value *instr);
struct ir_value *ir_declare_before(struct ir_function *fn, struct ir_value *opener, enum ir_type type,
                                   enum ir_variable_kind kind);
void ir_insert_set(struct ir_function *fn, struct ir_value *after, struct ir_value *scope, struct ir_value *variable,
                   struct ir_value *value);

void ir_print(const struct ir_function *fn, FILE *file);
void ir_print_flat(const struct ir_flat *flat, FILE *file);

/* Checks types, scopes and structure. On failure, `message` names the instruction and the rule. */
MUST_USE bool ir_validate(const struct ir_function *fn, char *message, size_t message_bytes);

/* Structured IR as pointer-free bytes in the function's arena, and back. Reading checks all that it relies on, and
 * returns NULL for bytes that are not a valid function. */
void *ir_serialize(const struct ir_function *fn, struct util_arena *arena, size_t *size_bytes);
struct ir_function *ir_deserialize(struct util_arena *arena, const void *bytes, size_t size_bytes);
