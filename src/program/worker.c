/* Runs routines. A call's scratch and registers come from the worker's own stack, never from the thread's.
 *
 * Whether a call is timed is a throw of the worker's own dice, so the other calls write nothing that workers share.
 * Only a timed call looks whether the routine needs code; every call of a new routine is one. */
#include "program/worker.h"
#include "program/tiering.h"
#include "util/holes.h"
#include <stdlib.h>
#include <time.h>

/* Shorter than a turn on a busy processor, and a thousand times as long as reading the thread's own clock. */
enum { LONG_CALL_NS = 250000 };

static void *push(struct program_worker *worker, size_t size_bytes)
{
    void *memory = util_arena_take(&worker->stack, size_bytes, 64);
    if (UNLIKELY(!memory))
        program_cancel(worker->context, "no memory for a shader's private variables");
    return memory;
}

static ALWAYS_INLINE void run_code(const struct program_code *code, struct program_worker *worker,
                                   const void *arguments, uint32_t lanes)
{
    struct util_arena_mark mark = util_arena_mark(&worker->stack);
    void *scratch = push(worker, code->scratch_bytes);
    if (scratch)
        code->mapping.entry(arguments, &worker->base.abi, scratch, lanes);
    util_arena_release(&worker->stack, mark);
}

static void interpret(struct program_piece *piece, struct program_worker *worker, const void *arguments, uint32_t lanes)
{
    util_order_acquire(piece);
    struct util_arena_mark mark = util_arena_mark(&worker->stack);
    uint8_t *registers = push(worker, piece->register_bytes + piece->scratch_bytes);
    const uint64_t instr_count = registers ? interp_run(piece->bytecode, registers, arguments, &worker->base.abi,
                                                        registers + piece->register_bytes, lanes)
                                           : 0;
    util_arena_release(&worker->stack, mark);
    if (RELAXED_LOAD(piece->flat))
        program_note_interpreted(piece, worker, instr_count);
}

static ALWAYS_INLINE void run_piece(struct program_piece *piece, struct program_worker *worker, const void *arguments,
                                    uint32_t lanes)
{
    const struct program_code *code = atomic_load_explicit(&piece->code, memory_order_acquire);
    if (code)
        run_code(code, worker, arguments, lanes);
    else
        interpret(piece, worker, arguments, lanes);
}

static ALWAYS_INLINE void run_best(struct program_routine *routine, struct program_worker *worker,
                                   const void *arguments, uint32_t lanes)
{
    const struct program_code *code = atomic_load_explicit(&routine->code, memory_order_acquire);
    if (code)
        run_code(code, worker, arguments, lanes);
    else
        run_piece(atomic_load_explicit(&routine->outer, memory_order_acquire), worker, arguments, lanes);
}

static void read_cpu_time(struct program_worker *worker, uint64_t now_ns)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    worker->cpu_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    worker->cpu_read_ns = now_ns;
}

/* A long call counts for no more than its thread has run, so a busy machine makes no code look hot. */
static __attribute__((noinline)) void run_timed(struct program_routine *routine, struct program_worker *worker,
                                                const void *arguments, uint32_t lanes, uint32_t untimed_bits)
{
    if (!program_advance(routine, worker))
        return;
    const uint64_t start_ns = util_time_ns(), built_ns = worker->built_ns;
    if (start_ns - worker->cpu_read_ns > LONG_CALL_NS)
        read_cpu_time(worker, start_ns);
    const uint64_t start_cpu_ns = worker->cpu_ns;
    run_best(routine, worker, arguments, lanes);
    const uint64_t end_ns = util_time_ns();
    uint64_t duration_ns = end_ns - start_ns - (worker->built_ns - built_ns);
    if (duration_ns > LONG_CALL_NS) {
        read_cpu_time(worker, end_ns);
        duration_ns = MIN(duration_ns, worker->cpu_ns - start_cpu_ns);
    }
    program_note_call(routine, worker, duration_ns, untimed_bits);
}

void program_run_lanes(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                       uint32_t lanes)
{
    /* A linear congruential generator, whose high bits are the good ones. */
    worker->dice = worker->dice * 1664525 + 1013904223;
    const uint32_t untimed_bits = atomic_load_explicit(&routine->untimed_bits, memory_order_acquire);
    if (LIKELY(worker->dice & untimed_bits))
        run_best(routine, worker, arguments, lanes);
    else
        run_timed(routine, worker, arguments, lanes, untimed_bits);
}

void program_run_on(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                    uint32_t lanes)
{
    worker->running = routine;
    worker->run_count++;
    RELAXED_STORE(worker->running_shader, routine->shader);
    if (UNLIKELY(worker->is_traced))
        program_run_for_trace(routine, worker, arguments, lanes);
    else
        program_run_lanes(routine, worker, arguments, lanes);
    RELAXED_STORE(worker->running_shader, NULL);
}

void program_run_nested(struct program_routine *routine, struct abi_worker *abi, const void *arguments, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    struct program_routine *outer = worker->running;
    worker->running = routine;
    worker->run_count++;
    RELAXED_STORE(worker->running_shader, routine->shader);
    program_run_lanes(routine, worker, arguments, lanes);
    worker->running = outer;
    worker->run_count++;
    RELAXED_STORE(worker->running_shader, outer->shader);
}

void program_set_service(struct program_worker *worker, enum abi_service service, abi_service_fn *fn)
{
    worker->base.abi.services[service] = fn;
}

void program_note_progress(struct program_worker *worker, struct program_progress progress)
{
    worker->progress = progress;
}

bool program_worker_runs(const struct program_worker *worker, const struct program_shader *shader)
{
    return RELAXED_LOAD(worker->running_shader) == shader;
}

void program_begin_building(struct program_worker *worker)
{
    struct program_context *context = worker->context;
    if (worker->building_depth++)
        return;
    pthread_mutex_lock(&context->building_lock);
    worker->building_since_ns = util_time_ns();
    if (!context->builder_count++)
        context->building_since_ns = worker->building_since_ns;
    pthread_mutex_unlock(&context->building_lock);
}

void program_end_building(struct program_worker *worker)
{
    struct program_context *context = worker->context;
    if (--worker->building_depth)
        return;
    pthread_mutex_lock(&context->building_lock);
    const uint64_t now_ns = util_time_ns();
    worker->built_ns += now_ns - worker->building_since_ns;
    if (!--context->builder_count)
        context->built_ns += now_ns - context->building_since_ns;
    pthread_mutex_unlock(&context->building_lock);
}

uint64_t program_clock_ns(struct program_context *context)
{
    pthread_mutex_lock(&context->building_lock);
    const uint64_t now_ns = (context->builder_count ? context->building_since_ns : util_time_ns()) - context->built_ns;
    pthread_mutex_unlock(&context->building_lock);
    return now_ns;
}

static uint64_t run_body(struct abi_worker *abi, uint64_t frame, uint64_t unused, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    run_piece(worker->running->body, worker, (const void *)(uintptr_t)frame, lanes);
    return 0;
}

static uint64_t call_function(struct abi_worker *abi, uint64_t frame, uint64_t index, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    struct program_callee_entry *entry = &worker->callees[index % PROGRAM_CACHED_CALLEES];
    if (UNLIKELY(entry->run != worker->run_count || entry->index != index))
        *entry = (struct program_callee_entry){worker->run_count, index,
                                               program_callee(worker->context, worker->running, (uint32_t)index + 1)};
    if (entry->routine)
        program_run_lanes(entry->routine, worker, (const void *)(uintptr_t)frame, lanes);
    return RELAXED_LOAD(*abi->cancel);
}

static uint64_t decode_blocks(struct abi_worker *abi, uint64_t fetch, uint64_t format_and_taps, uint32_t lanes)
{
    format_fetch_texels(&CONTAINER_OF(abi, struct program_worker, base.abi)->blocks, fetch, format_and_taps, lanes);
    return 0;
}

static uint64_t read_clock(struct abi_worker *abi, uint64_t first, uint64_t second, uint32_t lanes)
{
    return util_time_ns();
}

static uint64_t proceed(struct abi_worker *abi, uint64_t rays, uint64_t unused, uint32_t lanes)
{
    return CONTAINER_OF(abi, struct program_worker, base.abi)
        ->proceed((struct abi_rays *)(uintptr_t)rays, lanes, 0, abi->cancel);
}

struct program_worker *program_worker_create(struct program_context *context)
{
    struct program_worker *worker = calloc(1, sizeof(*worker));
    if (!worker)
        return NULL;
    worker->base.abi.services[ABI_SERVICE_RUN_BODY] = run_body;
    worker->base.abi.services[ABI_SERVICE_CALL] = call_function;
    worker->base.abi.services[ABI_SERVICE_IMAGE] = program_image_service;
    worker->base.abi.services[ABI_SERVICE_DECODE_BLOCKS] = decode_blocks;
    worker->base.abi.services[ABI_SERVICE_CLOCK] = read_clock;
    worker->base.abi.services[ABI_SERVICE_PROCEED] = proceed;
    worker->proceed = UTIL_ISA_PICK(accel_proceed);
    check_worker_init(&worker->base, context->reports);
    worker->base.abi.cancel = &context->cancelled;
    worker->base.abi.holes = (const void *)&util_holes;
    worker->context = context;
    worker->is_traced = util_options()->trace_file[0];

    struct program_store *store = context->store;
    pthread_mutex_lock(&store->lock);
    worker->next = store->workers;
    store->workers = worker;
    pthread_mutex_unlock(&store->lock);
    return worker;
}

void program_worker_destroy(struct program_worker *worker)
{
    if (!worker)
        return;
    struct program_store *store = worker->context->store;
    pthread_mutex_lock(&store->lock);
    struct program_worker **link = &store->workers;
    while (*link != worker)
        link = &(*link)->next;
    *link = worker->next;
    pthread_mutex_unlock(&store->lock);

    program_forget_times(worker);
    format_block_cache_free(&worker->blocks);
    util_arena_free(&worker->stack);
    free(worker);
}
