/* What one thread needs to run routines. */
#pragma once
#include "accel/accel.h"
#include "format/block_cache.h"
#include "program/routine.h"

enum { PROGRAM_CACHED_SITES = 64, PROGRAM_KEYS_PER_SITE = 4, PROGRAM_CACHED_CALLEES = 32 };

struct program_worker {
    struct check_worker base;
    struct program_context *context;
    struct util_arena stack;                               /* Scratch and registers. */
    struct program_routine *running;                       /* The outermost routine. */
    _Atomic(const struct program_shader *) running_shader; /* Its shader, for other threads. */
    uint32_t dice;
    bool is_traced;
    struct util_map times; /* See times.c. */
    struct program_progress progress;
    uint64_t cpu_ns, cpu_read_ns; /* Its thread's processor time, and when that was read. */
    uint32_t building_depth;
    uint64_t building_since_ns, built_ns;

    struct program_worker *next;     /* In the store's list. */
    atomic_uint_fast64_t work_epoch; /* The store's at program_begin_work(); zero after program_end_work(). */

    /* The functions that `running` has called, by their index. An entry holds for one run. */
    uint64_t run_count;
    struct program_callee_entry {
        uint64_t run, index;
        struct program_routine *routine;
    } callees[PROGRAM_CACHED_CALLEES];

    struct format_block_cache blocks;
    accel_proceed_fn *proceed;
    /* The image routines that each site called last, the latest first. They hold for one epoch. */
    uint64_t sites_epoch;
    struct program_site_entry {
        struct lower_image_routine_key key;
        struct program_routine *routine;
    } sites[PROGRAM_CACHED_SITES][PROGRAM_KEYS_PER_SITE];
};

void program_run_lanes(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                       uint32_t lanes);
void program_run_for_trace(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                           uint32_t lanes);
abi_service_fn program_image_service;
