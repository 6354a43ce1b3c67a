/* Runs routines. A call's scratch and registers come from the worker's own stack, never from the thread's. */
#include "program/store.h"
#include <stdlib.h>

static void *push(struct program_worker *worker, size_t size_bytes)
{
    void *memory = util_arena_take(&worker->stack, size_bytes, 64);
    if (UNLIKELY(!memory))
        program_cancel(worker->context, "no memory for a shader's private variables");
    return memory;
}

static void interpret(const struct program_part *part, struct program_worker *worker, const void *arguments,
                      uint32_t lanes)
{
    struct util_arena_mark mark = util_arena_mark(&worker->stack);
    uint8_t *registers = push(worker, part->register_bytes + part->scratch_bytes);
    if (registers) {
        uint64_t count =
            interp_run(part->code, registers, arguments, &worker->base.abi, registers + part->register_bytes, lanes);
        worker->interpreted += count;
    }
    util_arena_release(&worker->stack, mark);
}

/* What a routine calls counts as its own work, since compiling it would inline that. */
static void run_first_tier(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                           uint32_t lanes)
{
    bool outermost = !worker->interpreting;
    uint64_t before = worker->interpreted;
    worker->interpreting = true;
    interpret(routine->part, worker, arguments, lanes);
    worker->interpreting = !outermost;
    /* A loop that had to be cancelled must not start a compile that nobody will use. */
    if (outermost && !atomic_load_explicit(worker->base.abi.cancel, memory_order_relaxed))
        program_add_work(routine, worker->interpreted - before, worker->progress);
}

void program_run_lanes(struct program_routine *routine, struct program_worker *worker, const void *arguments,
                       uint32_t lanes)
{
    abi_code_fn *entry = atomic_load_explicit(&routine->entry, memory_order_acquire);
    if (!entry) {
        run_first_tier(routine, worker, arguments, lanes);
        return;
    }
    struct util_arena_mark mark = util_arena_mark(&worker->stack);
    void *scratch = push(worker, routine->scratch_bytes);
    if (scratch)
        entry(arguments, &worker->base.abi, scratch, lanes);
    util_arena_release(&worker->stack, mark);
}

void program_run(struct program_routine *routine, struct program_worker *worker, const void *arguments)
{
    worker->running = routine;
    atomic_store_explicit(&worker->running_shader, routine->shader, memory_order_relaxed);
    program_run_lanes(routine, worker, arguments, ABI_ALL_LANES);
    atomic_store_explicit(&worker->running_shader, NULL, memory_order_relaxed);
}

void program_note_progress(struct program_worker *worker, struct program_progress progress)
{
    worker->progress = progress;
}

bool program_worker_runs(const struct program_worker *worker, const struct program_shader *shader)
{
    return atomic_load_explicit(&worker->running_shader, memory_order_relaxed) == shader;
}

static uint64_t run_body(struct abi_worker *abi, uint64_t frame, uint64_t unused, uint32_t lanes)
{
    struct program_worker *worker = CONTAINER_OF(abi, struct program_worker, base.abi);
    interpret(worker->running->body, worker, (const void *)(uintptr_t)frame, lanes);
    return 0;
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

struct program_worker *program_worker_create(struct program_context *context)
{
    struct program_worker *worker = calloc(1, sizeof(*worker));
    if (!worker)
        return NULL;
    worker->base.abi.services[ABI_SERVICE_RUN_BODY] = run_body;
    worker->base.abi.services[ABI_SERVICE_IMAGE] = program_image_service;
    worker->base.abi.services[ABI_SERVICE_DECODE_BLOCKS] = decode_blocks;
    worker->base.abi.services[ABI_SERVICE_CLOCK] = read_clock;
    check_worker_init(&worker->base, context->reports);
    worker->base.abi.cancel = &context->cancelled;
    worker->context = context;
    return worker;
}

void program_worker_destroy(struct program_worker *worker)
{
    if (!worker)
        return;
    format_block_cache_free(&worker->blocks);
    util_arena_free(&worker->stack);
    free(worker);
}
