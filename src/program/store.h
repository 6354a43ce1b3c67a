/* The inside of the room: what all contexts of a process share, and the lock around it. */
#pragma once
#include "program/keys.h"
#include "program/program.h"
#include <unistd.h>

enum { PROGRAM_MAX_COMPILERS = 4, PROGRAM_STORE_BUCKETS = 256, PROGRAM_SHADER_BUCKETS = 8 };

/* For counts that threads race on, which can only move a compile a little. */
#define RELAXED_LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define RELAXED_STORE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

/* A link in a chain of routines. Anyone may follow it; changing it takes the store's lock. */
typedef _Atomic(struct program_routine *) program_link;

struct program_store {
    program_link routines[PROGRAM_STORE_BUCKETS]; /* Those without a shader. */
    atomic_uint_fast64_t epoch;                   /* See eviction.c. Never zero. */
    atomic_bool has_direct, has_llvm;             /* What SCORIA_TIER=auto may use, until that proves unavailable. */
    atomic_bool has_used_llvm, has_told_failure;

    /* Guards the chains, maps and lists, and every count of references. It is never held while code is built. */
    _Alignas(64) pthread_mutex_t lock;
    uint32_t context_count;
    pid_t process;
    struct util_map shaders; /* By digest. */
    struct util_map pieces;  /* By digest. */
    struct program_worker *workers;
    atomic_uint job_count;
    atomic_uint_fast64_t interpreted; /* Instructions, counted only until the direct back end is worth starting. */

    size_t budget_bytes;
    atomic_size_t held_bytes;  /* Of routines, pieces and their code. */
    atomic_size_t epoch_bytes; /* How much of that has come in this epoch. */
    program_link evicted;

    pthread_cond_t queued;
    struct program_routine *queue;
    pthread_t compilers[PROGRAM_MAX_COMPILERS];
    uint32_t compiler_count, idle_compiler_count, processor_count, lent_processor_count;
    atomic_uint spare_processors; /* UINT32_MAX while none is lent. */
    atomic_bool stopping;
};

struct program_context {
    struct program_store *store;
    struct check_reports *reports;
    atomic_uint cancelled;
    _Atomic(const char *) failure;
    char reason[320];

    /* What program_clock_ns() leaves out, under its own lock. */
    pthread_mutex_t building_lock;
    uint32_t builder_count;
    uint64_t building_since_ns, built_ns;
};

struct program_site {
    uint32_t instr_count;    /* A guess at what one key's code takes. */
    bool is_open;            /* Its key cannot be looked up before the shader runs. */
    struct program_keys met; /* At an open site, those that calls have met. */
};

struct program_shader {
    struct program_store *store;
    struct util_digest digest;  /* Of its request. */
    struct util_digest content; /* Of all that its code is built from. */
    uint32_t references;
    struct shader_info info;
    /* The code is kept serialized: that is a fraction of its size, and a compile reads its own copy. */
    struct shader_code *code;
    uint32_t code_bytes, site_count;
    uint32_t instr_count; /* A guess at the body's with its images inlined. */
    struct shader_site *sites;
    struct program_site *site_facts;
    bool has_open_site;
    atomic_uint met_count; /* Of all its sites. */
    program_link routines[PROGRAM_SHADER_BUCKETS];
};

/* Notes memory that counts against the budget. */
static inline void program_hold_bytes(struct program_store *store, size_t size_bytes)
{
    atomic_fetch_add_explicit(&store->held_bytes, size_bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&store->epoch_bytes, size_bytes, memory_order_relaxed);
}

static inline void program_drop_bytes(struct program_store *store, size_t size_bytes)
{
    atomic_fetch_sub_explicit(&store->held_bytes, size_bytes, memory_order_relaxed);
}

/* Around all that a worker does to get code, waiting included. They nest. */
void program_begin_building(struct program_worker *worker);
void program_end_building(struct program_worker *worker);

/* The number, in its shader's code, of what a recipe builds around. `recipe` may be NULL. */
static inline uint32_t program_code_number(const struct lower_recipe *recipe, const void *key)
{
    return recipe == &lower_function_recipe ? *(const uint32_t *)key : 0;
}

/* The result has that code as its body. */
struct shader *program_shader_open(const struct program_shader *shader, uint32_t number, struct util_arena *arena);
