/* program: turns shaders and recipes into code that runs, and decides on which tier.
 *
 * Ownership: a shader is counted, and its routines end with it. All contexts share equal shaders and routines, in a
 *            store that evicts what has long been unused. Memory is the driver's own, never the application's.
 * Threads:   any thread may call anything; a worker belongs to one thread at a time. Callers that run code have our
 *            floating-point state (util_fp_enter). Creating a shader or a routine sets it itself.
 * Failure:   running returns nothing. Code that cannot get memory or a routine marks the context as failed, which
 *            cancels all running code, and the caller asks program_failure() when its work is done. */
#pragma once
#include "check/reports.h"
#include "compiler/lower/recipe.h"
#include <stdatomic.h>

struct program_context; /* One for each device. */
struct program_shader;
struct program_routine;
struct program_worker;
struct spirv_request;

enum program_status { PROGRAM_OK, PROGRAM_NO_MEMORY, PROGRAM_BAD_SHADER };

struct program_error {
    enum program_status status;
    char message[256];
};

MUST_USE struct program_context *program_context_create(void);
/* Its shaders and workers are gone by then. The last one drops queued compiles and joins the compiler's threads. */
void program_context_destroy(struct program_context *context);

/* For util_pool_create(): the processors that compilers leave to the workers just now. It lasts as the context does. */
const atomic_uint *program_spare_processors(const struct program_context *context);

/* What its shaders have reported. */
struct check_reports *program_reports(const struct program_context *context);

/* Ends all unbounded loops, now and later. The first reason is kept. */
void program_cancel(struct program_context *context, const char *reason);
/* That reason, or NULL. Cheap enough to ask between batches. */
const char *program_failure(const struct program_context *context);

/* For a watchdog: nanoseconds on a clock that stands still while any of the context's workers waits for code. */
uint64_t program_clock_ns(struct program_context *context);

/* Parses and lowers, or finds the same shader in use; starts no compile. Returns NULL and fills `error` on failure. */
MUST_USE struct program_shader *program_shader_create(struct program_context *context,
                                                      const struct spirv_request *request, struct program_error *error);
void program_shader_ref(struct program_shader *shader);
void program_shader_unref(struct program_shader *shader); /* Accepts NULL. */
const struct shader_info *program_shader_info(const struct program_shader *shader);
/* Its image operations, by the descriptors that they use, and where the texels of each one's view begin. That is zero
 * for a null descriptor, and for one that the shader picks as it runs. */
uint32_t program_shader_site_count(const struct program_shader *shader);
uintptr_t program_shader_site_texels(const struct program_shader *shader, uint32_t site,
                                     const struct abi_resources *resources);

/* For pipeline caches: a request's identity, and a shader as bytes that hold IR and no machine code. The caller frees
 * them with free(). Loading returns NULL for bytes that it cannot use. */
struct util_digest program_request_digest(const struct spirv_request *request);
MUST_USE void *program_shader_save(const struct program_shader *shader, size_t *size_bytes);
MUST_USE struct program_shader *program_shader_load(struct program_context *context, struct util_digest digest,
                                                    const void *bytes, size_t size_bytes);

/* The routine for a recipe and key: a hash and a look-up without a lock. With a shader, `resources` are what it will
 * run with, so that its image operations can be specialized; ask again when the descriptors change. Without one,
 * `resources` is NULL. No code is built yet. Returns NULL when there is no memory, and the context has then failed.
 * The routine lasts until program_end_work(). */
MUST_USE struct program_routine *program_routine(struct program_context *context, const struct lower_recipe *recipe,
                                                 const void *key, struct program_shader *shader,
                                                 const struct abi_resources *resources);

/* Says that the routine is about to run on about this many groups of 16 lanes, so that it starts on the right tier. */
void program_expect(struct program_routine *routine, uint64_t lane_groups);

MUST_USE struct program_worker *program_worker_create(struct program_context *context);
void program_worker_destroy(struct program_worker *worker);

/* Around a stretch of work, such as a submission: no routine is freed that any thread gets in between. One worker
 * stands for all that take part, and may begin again before it ends. Ending is when the store evicts. */
void program_begin_work(struct program_worker *worker);
void program_end_work(struct program_worker *worker);

/* Where a worker is in a job of like items, such as a pass's tiles. `job` is from program_number_job(). */
struct program_progress {
    uint32_t job, item, item_count;
};

uint32_t program_number_job(struct program_context *context);
/* Until this is called again, the work that the worker does also foretells that of the job's later items. */
void program_note_progress(struct program_worker *worker, struct program_progress progress);

/* While there is a trace, a worker notes what it uses its time for: running on each tier, or making code to run. */
enum program_use { PROGRAM_USE_INTERP, PROGRAM_USE_DIRECT, PROGRAM_USE_JIT, PROGRAM_USE_COMPILING, PROGRAM_USE_COUNT };

struct program_time {
    uint64_t ns[PROGRAM_USE_COUNT];
    uint32_t shader_id; /* The same in every run. */
};

/* Moves what it has noted for a shader, or with NULL for fixed function alone, to the sum. Returns false if nothing. */
bool program_take_time(struct program_worker *worker, const struct program_shader *shader, struct program_time *sum);
void program_forget_times(struct program_worker *worker);

/* Whether the worker is in one of this shader's routines just now. Any thread may ask. */
bool program_worker_runs(const struct program_worker *worker, const struct program_shader *shader);

/* Runs the best code that the routine has, after building what it needs or has earned. */
void program_run_on(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                    uint32_t lanes);

static inline void program_run(struct program_routine *routine, struct program_worker *worker, const void *arguments)
{
    program_run_on(routine, worker, arguments, ABI_ALL_LANES);
}

/* For a service that runs another shader's routine on some lanes. The room that has such services gives them to each
 * worker. */
void program_run_nested(struct program_routine *routine, struct abi_worker *worker, const void *arguments,
                        uint32_t lanes);
void program_set_service(struct program_worker *worker, enum abi_service service, abi_service_fn *fn);
