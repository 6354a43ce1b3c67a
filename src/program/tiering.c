/* When to compile. Code gets a better form once that would have saved, or is about to save, about what it costs. So
 * compiling never takes much more than running, whatever the future holds, and what runs once costs the least.
 *
 *   1. Pieces are interpreted, and each goes to the direct back end after a hundred calls or so.
 *   2. The routine is fused and compiled directly, by the worker that finds it due. The others go on with the pieces.
 *      Where enough work is foreseen this comes first, and only a worker that would otherwise idle builds pieces.
 *   3. LLVM compiles it on a thread of low priority. That saves only a sixth, so at first it gets the time that nobody
 *      else wants. Once the routine is overdue, a worker leaves it a processor.
 *
 * Heat is time, since only the interpreter can count instructions. Short calls are sampled. No choice here changes a
 * result. */
#include "program/tiering.h"

/* Measured on Zen processors. Running is for one instruction of flat IR on 16 lanes. */
enum {
    INTERPRETED_PS = 3000,
    PIECE_PS = 900,
    /* The heat that earns fusing. It takes about 1.5 us an instruction, and saves up to half. */
    FUSE_FIXED_NS = 50000,
    FUSE_NS_PER_INSTR = 3500,
    /* What LLVM takes. */
    LLVM_LOAD_NS = 30000000,
    LLVM_FIXED_NS = 5000000,
    LLVM_NS_PER_INSTR = 75000,
    /* The direct back end's time, as what the interpreter does in it: for each instruction, and to map the code. */
    PIECE_CALLS = 100,
    PIECE_FIXED_INSTRS = 5000,
    CALLS_PER_JOB_ITEM = 25, /* A routine that runs in a pass mostly makes that many for each of its tiles. */
    /* Its first use in a process also faults in its code and memory: this much time, or as many interpreted
       instructions. */
    DIRECT_START_NS = 500000,
};

enum {
    MAX_FORESIGHT = 8, /* The rest of a job counts for at most this many times what has been done in it. */
    /* LLVM is due, and overdue, at these multiples of its cost. It has repaid that at about six. Waiting costs
     * little, and a lent processor is half of a small machine. */
    LLVM_DUE_COSTS = 4,
    LLVM_OVERDUE_COSTS = 16,
    WITHOUT_DIRECT = 16, /* Heat counts this many times where LLVM takes over from the interpreter. */
    BACK_OFF = 4,        /* After a compile that came to nothing, the next needs this many times the heat. */
    MAX_BACK_OFFS = 8,
    /* A call on a few lanes gains little by fusing: it pays for all that is hoisted, and pieces, which many routines
     * share, stay in the processor's caches. */
    SHORT_CALL_NS = 6000,
    SHORT_CALL_DISCOUNT = 8,
    /* Calls are timed about this far apart, and at least one in 64. */
    SAMPLE_NS = 16000,
    MAX_SAMPLE_BITS = 6,
};

#define NEVER UINT64_MAX

static bool is_forced(void)
{
    const enum util_tier tier = util_options()->tier;
    return (tier == UTIL_TIER_JIT || tier == UTIL_TIER_DIRECT) && util_isa() != UTIL_ISA_BASELINE;
}

uint64_t program_llvm_cost_ns(const struct program_routine *routine)
{
    return (RELAXED_LOAD(routine->store->has_used_llvm) ? 0 : LLVM_LOAD_NS) + LLVM_FIXED_NS +
           (uint64_t)LLVM_NS_PER_INSTR * RELAXED_LOAD(routine->instr_count);
}

/* LLVM's code comes too late for work that is only foreseen, unless that is interpreted. */
static uint64_t heat_of(const struct program_routine *routine)
{
    const uint64_t heat_ns = RELAXED_LOAD(routine->heat_ns), ahead_ns = RELAXED_LOAD(routine->ahead_ns);
    if (!RELAXED_LOAD(routine->store->has_direct))
        return (heat_ns + ahead_ns) * WITHOUT_DIRECT;
    return RELAXED_LOAD(routine->step) == PROGRAM_STEP_LLVM ? heat_ns : heat_ns + ahead_ns;
}

double program_urgency(const struct program_routine *routine)
{
    return (double)heat_of(routine) / (double)program_llvm_cost_ns(routine);
}

bool program_is_overdue(const struct program_routine *routine)
{
    return program_urgency(routine) >= (RELAXED_LOAD(routine->store->has_direct) ? LLVM_OVERDUE_COSTS : 0);
}

static void plan(struct program_routine *routine, enum program_step step, uint64_t due_ns)
{
    util_order_release(routine);
    routine->step = step;
    routine->due_ns = due_ns;
}

/* A compile that an earlier run started too late to finish starts at once. If that was not enough either, runs are too
 * short for it, and it is left to longer ones. */
static uint64_t llvm_due_ns(const struct program_routine *routine, uint32_t attempts)
{
    uint64_t due_ns = attempts == 1 ? 0 : LLVM_DUE_COSTS * program_llvm_cost_ns(routine);
    for (uint32_t i = 1; i < MIN(attempts, MAX_BACK_OFFS); i++)
        due_ns *= BACK_OFF;
    return due_ns;
}

/* Without a shader there is nothing to fuse: the one piece is the whole function. */
static void plan_next(struct program_routine *routine, uint32_t attempts)
{
    const struct program_code *code = routine->code;
    if (!code && routine->shader && routine->store->has_direct)
        plan(routine, PROGRAM_STEP_FUSE, FUSE_FIXED_NS + (uint64_t)FUSE_NS_PER_INSTR * routine->instr_count);
    else if (routine->store->has_llvm && (!code || !code->is_final))
        plan(routine, PROGRAM_STEP_LLVM, llvm_due_ns(routine, attempts));
    else
        plan(routine, PROGRAM_STEP_NONE, NEVER);
}

static void plan_after(struct program_routine *routine, enum program_back_end back_end,
                       const struct program_outcome *outcome)
{
    if (outcome->status == PROGRAM_CODE_ABANDONED)
        return;
    if (outcome->status != PROGRAM_CODE_OK)
        program_note_failure(routine->store, back_end, outcome);
    if (outcome->status == PROGRAM_CODE_REFUSED)
        plan(routine, routine->step, BACK_OFF * MAX(heat_of(routine), program_llvm_cost_ns(routine)));
    else
        plan_next(routine, 0);
}

static void fail(struct program_context *context, const struct program_routine *routine, const char *message)
{
    char reason[sizeof(context->reason)];
    const char *forced = util_options()->tier == UTIL_TIER_JIT ? " with SCORIA_TIER=jit" : " with SCORIA_TIER=direct";
    (void)snprintf(reason, sizeof(reason), "cannot build a %s routine%s: %s", routine->recipe->name,
                   is_forced() ? forced : "", message);
    program_cancel(context, reason);
}

static void compile_forced(struct program_routine *routine, struct program_context *context)
{
    const bool wants_llvm = util_options()->tier == UTIL_TIER_JIT;
    if (wants_llvm)
        program_take_cached(routine, PROGRAM_LLVM);
    if (!routine->code) {
        const struct program_outcome outcome =
            wants_llvm ? program_compile_llvm(routine, NULL) : program_compile_direct(routine);
        if (!outcome.code) {
            fail(context, routine, outcome.message);
            return;
        }
    }
    plan(routine, PROGRAM_STEP_NONE, NEVER);
}

static void look(struct program_routine *routine, struct program_context *context)
{
    const struct program_store *store = routine->store;
    pthread_mutex_lock(&routine->first_code_lock);
    if (routine->step == PROGRAM_STEP_LOOK && !program_failure(context)) {
        if (is_forced())
            compile_forced(routine, context);
        else
            plan_next(routine, store->has_direct || store->has_llvm ? program_take_cached(routine, PROGRAM_DIRECT) : 0);
    }
    pthread_mutex_unlock(&routine->first_code_lock);
}

static void fuse(struct program_routine *routine)
{
    /* With further image keys it may be another function by now than at the first look. */
    const uint32_t attempts = routine->shader->site_count ? program_take_cached(routine, PROGRAM_DIRECT) : 0;
    const bool is_cached = routine->code;
    const struct program_outcome outcome = is_cached ? (struct program_outcome){0} : program_compile_direct(routine);
    RELAXED_STORE(routine->heat_ns, 0);
    if (is_cached)
        plan_next(routine, attempts);
    else
        plan_after(routine, PROGRAM_DIRECT, &outcome);
}

void program_take_llvm_step(struct program_routine *routine, struct program_llvm_waiter *waiter)
{
    /* Another process may have done it meanwhile. */
    const struct program_code *before = routine->code;
    program_take_cached(routine, PROGRAM_LLVM);
    if (routine->code != before || !routine->store->has_llvm) {
        plan_next(routine, 0);
    } else if (!program_llvm_exists()) {
        plan_after(routine, PROGRAM_LLVM,
                   &(struct program_outcome){PROGRAM_CODE_UNAVAILABLE, .message = "there is no " GALLIVM_MODULE_FILE});
    } else {
        const struct program_outcome outcome = program_compile_llvm(routine, waiter);
        routine->store->has_used_llvm = true;
        plan_after(routine, PROGRAM_LLVM, &outcome);
    }
}

static uint64_t expected_ns(const struct program_routine *routine, uint64_t lane_groups)
{
    const uint64_t instr_ps = RELAXED_LOAD(routine->store->has_direct) ? PIECE_PS : INTERPRETED_PS;
    return MIN(lane_groups, UINT32_MAX) * (RELAXED_LOAD(routine->instr_count) * instr_ps / 1000);
}

/* Once the interpreter has spent as much, the start is paid for, whichever routine it was spent on. */
static uint64_t direct_start_ns(const struct program_store *store)
{
    return RELAXED_LOAD(store->interpreted) < DIRECT_START_NS ? DIRECT_START_NS : 0;
}

/* A call never changes its code half-way, so a loop of unknown length is not left to the interpreter. */
static void build_pieces(struct program_routine *routine, struct program_worker *worker)
{
    const struct program_shader *shader = routine->shader;
    const uint64_t job_ns = expected_ns(routine, (uint64_t)worker->progress.item_count * CALLS_PER_JOB_ITEM);
    const uint64_t cost_ns = expected_ns(routine, PIECE_CALLS) + direct_start_ns(routine->store);
    const bool is_hot =
        MAX(RELAXED_LOAD(routine->ahead_ns), job_ns) >= cost_ns || (shader && shader->info.has_unbounded_loop);
    const bool is_split = shader && routine->recipe->split;
    pthread_mutex_lock(&routine->first_code_lock);
    if (is_split && !routine->body && !routine->code)
        routine->body = program_piece_get(routine->store, &(struct program_source){.shader = shader}, is_hot);
    if (!routine->outer && !routine->code && (routine->body || !is_split)) {
        const struct program_source source = {routine->recipe, routine->key, shader, .is_fused = !shader};
        struct program_piece *outer = program_piece_get(routine->store, &source, is_hot);
        if (outer && !shader)
            routine->instr_count = outer->instr_count;
        routine->outer = outer;
    }
    if (!routine->outer && !routine->code)
        fail(worker->context, routine, "no memory");
    pthread_mutex_unlock(&routine->first_code_lock);
}

static bool can_run(const struct program_routine *routine)
{
    return routine->code || routine->outer;
}

/* Fused code inlines the keys that open sites have met, so such a shader runs as pieces for a while first. */
static bool is_due(const struct program_routine *routine, uint64_t due_ns)
{
    const bool waits_for_keys = routine->shader && routine->shader->has_open_site && !routine->code &&
                                RELAXED_LOAD(routine->heat_ns) < due_ns / 4;
    return heat_of(routine) >= due_ns && !waits_for_keys;
}

static void take_due_step(struct program_routine *routine)
{
    uint64_t due_ns = routine->due_ns;
    if (!is_due(routine, due_ns) || !atomic_compare_exchange_strong(&routine->due_ns, &due_ns, NEVER))
        return;
    util_order_acquire(routine);
    if (routine->step == PROGRAM_STEP_FUSE)
        fuse(routine);
    else
        program_enqueue(routine);
}

bool program_advance(struct program_routine *routine, struct program_worker *worker)
{
    if (can_run(routine) && !is_due(routine, RELAXED_LOAD(routine->due_ns)))
        return true;
    /* Work that had to be cancelled must not start a compile that nobody will use. */
    if (program_failure(worker->context))
        return can_run(routine);
    program_begin_building(worker);
    if (routine->step == PROGRAM_STEP_LOOK)
        look(routine, worker->context);
    take_due_step(routine);
    if (!can_run(routine) && !program_failure(worker->context))
        build_pieces(routine, worker);
    program_end_building(worker);
    return can_run(routine);
}

uint32_t program_number_job(struct program_context *context)
{
    return atomic_fetch_add_explicit(&context->store->job_count, 1, memory_order_relaxed) + 1;
}

/* Takes the items that are left to be like those since the routine first ran in the job. */
static uint64_t foresee(struct program_routine *routine, uint64_t before_ns, uint64_t heat_ns,
                        struct program_progress progress)
{
    if (RELAXED_LOAD(routine->job) != progress.job) {
        RELAXED_STORE(routine->job, progress.job);
        RELAXED_STORE(routine->first_item, progress.item);
        RELAXED_STORE(routine->heat_before_job_ns, before_ns);
    }
    const uint32_t first_item = RELAXED_LOAD(routine->first_item);
    const uint64_t before_job_ns = RELAXED_LOAD(routine->heat_before_job_ns);
    uint32_t done = progress.item - MIN(first_item, progress.item) + 1, left = progress.item_count - progress.item - 1;
    return (heat_ns - MIN(before_job_ns, heat_ns)) * MIN(left / done, MAX_FORESIGHT);
}

static void set_untimed_bits(struct program_routine *routine, uint32_t untimed_bits)
{
    if (RELAXED_LOAD(routine->untimed_bits) != untimed_bits)
        atomic_store_explicit(&routine->untimed_bits, untimed_bits, memory_order_release);
}

void program_note_call(struct program_routine *routine, const struct program_worker *worker, uint64_t duration_ns,
                       uint32_t untimed_bits)
{
    if (RELAXED_LOAD(routine->step) == PROGRAM_STEP_NONE) {
        set_untimed_bits(routine, UINT32_MAX);
        return;
    }
    if (RELAXED_LOAD(*worker->base.abi.cancel))
        return;
    /* A sample stands for the calls that were not timed. If it is much longer than they were, the thread may have been
     * preempted, and it stands for itself. */
    const uint64_t calls = UINT64_C(1) << MIN(__builtin_popcount(untimed_bits), MAX_SAMPLE_BITS);
    uint64_t spent_ns = MAX(duration_ns, MIN(duration_ns, 4 * SAMPLE_NS) * calls);
    if (RELAXED_LOAD(routine->step) == PROGRAM_STEP_FUSE && duration_ns < SHORT_CALL_NS)
        spent_ns /= SHORT_CALL_DISCOUNT;
    const uint64_t before_ns = atomic_fetch_add_explicit(&routine->heat_ns, spent_ns, memory_order_relaxed);
    if (worker->progress.item_count)
        RELAXED_STORE(routine->ahead_ns, foresee(routine, before_ns, before_ns + spent_ns, worker->progress));

    const uint32_t bits = duration_ns >= SAMPLE_NS ? 0 : duration_ns >= SAMPLE_NS / 8 ? 3 : MAX_SAMPLE_BITS;
    set_untimed_bits(routine, is_due(routine, RELAXED_LOAD(routine->due_ns)) ? 0 : ~(UINT32_MAX >> bits));
}

void program_note_interpreted(struct program_piece *piece, struct program_worker *worker, uint64_t instr_count)
{
    const uint64_t sum =
        atomic_fetch_add_explicit(&piece->interpreted, instr_count, memory_order_relaxed) + instr_count;
    struct program_store *store = worker->context->store;
    if (direct_start_ns(store)) {
        atomic_fetch_add_explicit(&store->interpreted, instr_count, memory_order_relaxed);
        return;
    }
    if (sum < PIECE_FIXED_INSTRS + (uint64_t)PIECE_CALLS * piece->instr_count || program_failure(worker->context))
        return;
    program_begin_building(worker);
    program_piece_compile(store, piece);
    program_end_building(worker);
}

void program_expect(struct program_routine *routine, uint64_t lane_groups)
{
    if (RELAXED_LOAD(routine->code) || RELAXED_LOAD(routine->step) == PROGRAM_STEP_NONE)
        return;
    RELAXED_STORE(routine->ahead_ns, expected_ns(routine, lane_groups));
    if (is_due(routine, RELAXED_LOAD(routine->due_ns)))
        set_untimed_bits(routine, 0);
}
