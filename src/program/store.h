/* The inside of the room: what all contexts of a process share, and the lock around it. */
#pragma once
#include "compiler/lower/image/image.h"
#include "format/block_cache.h"
#include "interp/interp.h"
#include "program/jit.h"
#include "program/program.h"
#include <unistd.h>

enum { PROGRAM_MAX_COMPILERS = 4, PROGRAM_IMAGE_CACHE_SLOTS = 64 };

struct program_store {
    /* Guards the maps, the queue and every count of references. It is never held while code is built. */
    pthread_mutex_t lock;
    uint32_t context_count;
    pid_t process;
    struct util_map shaders;  /* By digest. */
    struct util_map parts;    /* By digest. */
    struct util_map routines; /* Those without a shader, by digest. */

    pthread_cond_t queued;
    struct program_routine *queue;
    pthread_t compilers[PROGRAM_MAX_COMPILERS];
    uint32_t compiler_count, idle_compiler_count, busy_compiler_count, processor_count;
    atomic_uint spare_processors; /* UINT32_MAX while no compiler works. */
    atomic_uint job_count;
    atomic_bool stopping;
    atomic_bool hot;            /* Some routine has earned machine code. */
    atomic_bool jit_has_failed; /* And the user has been told. */
};

struct program_context {
    struct program_store *store;
    struct check_reports *reports;
    atomic_uint cancelled;
    _Atomic(const char *) failure;
    char reason[320];
};

/* First-tier code: a recipe's routine, or a shader's body. */
struct program_part {
    struct util_digest digest;
    uint32_t references;
    bool shared; /* Between shaders, so worth keeping while nothing refers to it. */
    uint32_t instr_count;
    size_t register_bytes, scratch_bytes;
    struct interp_code *code;
};

struct program_shader {
    struct program_store *store;
    struct util_digest digest;
    uint32_t references;
    struct shader_info info;
    /* The body is kept serialized: that is a fraction of its size, and a compile reads its own copy. */
    uint8_t *body;
    uint32_t body_bytes, site_count, image_instr_count;
    struct shader_site *sites;
    /* For each site, the keys that calls have met, and how often that has changed. Under the lock. */
    struct lower_image_site_keys *seen;
    atomic_uint seen_version;
    struct util_map routines; /* By digest. */
};

struct program_routine {
    /* The second tier's code, once it is there. The scratch size is written first. */
    _Atomic(abi_code_fn *) entry;
    size_t scratch_bytes;
    struct program_part *part, *body; /* The first tier's; `body` only for a split recipe. */

    struct program_store *store;
    struct program_shader *shader;
    const struct lower_recipe *recipe;
    struct util_digest digest;
    void *key;
    struct lower_image_key *site_keys; /* For the first `specialized_sites`, where named by constants. */
    uint32_t specialized_sites;

    struct program_jit_code machine_code;
    struct program_routine *next_queued;
    uint32_t instr_count;       /* About what one call interprets. */
    uint32_t fused_instr_count; /* A guess, until a compiler has seen the function. */
    atomic_uint_fast64_t due;   /* The work at which to queue it; UINT64_MAX while it is queued, and afterwards. */
    _Alignas(64) atomic_uint_fast64_t work; /* Done and predicted, in interpreted instructions. */
    /* The last job that it ran in, where it began there, and the work that the rest of that job seems to hold. */
    atomic_uint job, first_item;
    atomic_uint_fast64_t work_before_job, work_ahead;
};

struct program_worker {
    struct check_worker base;
    struct program_context *context;
    struct util_arena stack;                               /* Scratch and registers. */
    struct program_routine *running;                       /* The outermost routine. */
    _Atomic(const struct program_shader *) running_shader; /* Its shader, for other threads. */
    uint64_t interpreted;                                  /* Instructions, ever. */
    bool interpreting;
    struct program_progress progress;
    struct format_block_cache blocks;
    struct program_image_slot {
        struct lower_image_routine_key key;
        struct program_routine *routine;
        /* The last site that was told of this key. */
        uint64_t shader;
        uint64_t site;
    } images[PROGRAM_IMAGE_CACHE_SLOTS];
};

/* build.c */

/* Runs compiler work with our floating-point state and an arena of its own, and abandons it if the arena cannot grow.
 */
void program_with_arena(void (*work)(struct util_arena *arena, void *context), void *context);
/* `recipe` NULL: the shader's body alone. Returns NULL when there is no memory. */
MUST_USE struct program_part *program_build_part(const struct lower_recipe *recipe, const void *key,
                                                 const struct program_shader *shader, struct util_digest digest);
/* Fuses the routine, notes its size, and publishes its machine code. A function of more than `affordable_instrs` is
 * taken from the disk cache or put off. */
MUST_USE enum program_jit_status program_compile(struct program_routine *routine, uint64_t affordable_instrs,
                                                 char *message, size_t message_bytes);

/* shader.c */
struct shader *program_shader_open(const struct program_shader *shader, struct util_arena *arena);

/* routine.c; the lock is not held. */
void program_routine_free(struct program_routine *routine);
void program_free_unused_parts(struct program_store *store);

/* tiering.c */
void program_add_work(struct program_routine *routine, uint64_t instr_count, struct program_progress progress);
void program_plan_compile(struct program_routine *routine);
/* Takes the shader's routines out of the queue. The lock is held. */
void program_unqueue(struct program_store *store, const struct program_shader *shader);
void program_stop_compilers(struct program_store *store);

/* worker.c and image.c */
void program_run_lanes(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                       uint32_t lanes);
abi_service_fn program_image_service;
