/* A job lives on its caller's stack and is listed while the caller works on it. A thread joins a job under the lock,
 * and the caller returns only when the job is unlisted and all who joined have left, so nobody sees a dead one.
 * Items are claimed from one counter, which gives the ascending order. */
#include "util/pool.h"
#include "util/cpu.h"
#include "util/log.h"
#include "util/options.h"
#include "util/thread.h"
#include "util/trace.h"
#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* Long enough to span the gap between two stages of a frame, which a sleep and a wake would double. */
enum { SPIN_NS = 50000 };
enum { ASIDE_NS = 500000 };

struct job {
    struct job *next;
    util_pool_fn *fn;
    void *context;
    uint32_t item_count;
    atomic_uint helpers; /* Changed under the lock. */
    _Alignas(64) atomic_uint_fast64_t next_item;
};

struct seat {
    struct util_pool *pool;
    pthread_t thread;
};

struct util_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    struct job *jobs;
    const atomic_uint *processors;
    atomic_uint post_count; /* Changed under the lock; spinning threads watch it. */
    uint32_t seat_count, started_count, sleeper_count;
    bool stopping, refused;
    struct seat seats[];
};

/* Waits a short while for the word to stop or start being `value`. Yielding lets a process that shares the processor
 * use the time. */
static void spin_until(const atomic_uint *word, uint32_t value, bool equal)
{
    uint64_t deadline_ns = util_time_ns() + SPIN_NS;
    while ((atomic_load_explicit(word, memory_order_relaxed) == value) != equal && util_time_ns() < deadline_ns)
        sched_yield();
}

static bool stands_aside(const struct util_pool *pool, uint32_t seat)
{
    return seat && pool->processors && seat >= atomic_load_explicit(pool->processors, memory_order_relaxed);
}

static void work_on(const struct util_pool *pool, struct job *job, uint32_t seat)
{
    uint64_t item, traced = util_trace_begin();
    while (!stands_aside(pool, seat) &&
           (item = atomic_fetch_add_explicit(&job->next_item, 1, memory_order_relaxed)) < job->item_count)
        job->fn(job->context, (uint32_t)item, seat);
    util_trace_end(traced, "worker", "work");
}

static struct job *find_work(const struct util_pool *pool)
{
    struct job *job = pool->jobs;
    while (job && atomic_load_explicit(&job->next_item, memory_order_relaxed) >= job->item_count)
        job = job->next;
    return job;
}

static void wait_for_post(struct util_pool *pool)
{
    uint32_t seen = pool->post_count;
    pthread_mutex_unlock(&pool->lock);
    spin_until(&pool->post_count, seen, false);
    pthread_mutex_lock(&pool->lock);

    pool->sleeper_count++;
    while (pool->post_count == seen)
        pthread_cond_wait(&pool->posted, &pool->lock);
    pool->sleeper_count--;
}

static void *worker_main(void *argument)
{
    struct seat *seat = argument;
    struct util_pool *pool = seat->pool;
    const uint32_t number = (uint32_t)(seat - pool->seats);
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct job *job = find_work(pool);
        if (!job) {
            wait_for_post(pool);
            continue;
        }
        if (stands_aside(pool, number)) {
            pthread_mutex_unlock(&pool->lock);
            nanosleep(&(struct timespec){.tv_nsec = ASIDE_NS}, NULL);
            pthread_mutex_lock(&pool->lock);
            continue;
        }
        job->helpers++;
        pthread_mutex_unlock(&pool->lock);
        work_on(pool, job, number);
        pthread_mutex_lock(&pool->lock);
        if (--job->helpers == 0)
            pthread_cond_broadcast(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct util_pool *util_pool_create(const atomic_uint *processors)
{
    uint32_t seat_count = util_options()->threads ? util_options()->threads : util_cpu_count();
    struct util_pool *pool = calloc(1, sizeof(*pool) + seat_count * sizeof(pool->seats[0]));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->processors = processors;
    pool->seat_count = seat_count;
    pool->started_count = 1;
    return pool;
}

void util_pool_destroy(struct util_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pool->post_count++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 1; i < pool->started_count; i++)
        pthread_join(pool->seats[i].thread, NULL);

    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

uint32_t util_pool_seats(const struct util_pool *pool)
{
    return pool->seat_count;
}

static void start_threads(struct util_pool *pool, uint32_t wanted_seats)
{
    while (pool->started_count < wanted_seats && !pool->refused) {
        struct seat *seat = &pool->seats[pool->started_count];
        seat->pool = pool;
        pool->refused = !util_thread_start(&seat->thread, "scoria-worker", worker_main, seat);
        if (pool->refused)
            util_log(UTIL_LOG_INFO, "the system refused a thread; going on with %u", pool->started_count);
        else
            pool->started_count++;
    }
}

static void post(struct util_pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    start_threads(pool, MIN(job->item_count, pool->seat_count));
    job->next = pool->jobs;
    pool->jobs = job;
    pool->post_count++;
    uint32_t sleeper_count = pool->sleeper_count;
    pthread_mutex_unlock(&pool->lock);

    if (job->item_count <= sleeper_count) {
        for (uint32_t i = 1; i < job->item_count; i++)
            pthread_cond_signal(&pool->posted);
    } else if (sleeper_count) {
        pthread_cond_broadcast(&pool->posted);
    }
}

static void retire(struct util_pool *pool, struct job *job)
{
    spin_until(&job->helpers, 0, true);
    pthread_mutex_lock(&pool->lock);
    struct job **link = &pool->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    while (job->helpers)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void util_pool_run(struct util_pool *pool, uint32_t item_count, util_pool_fn *fn, void *context)
{
    struct job job = {.fn = fn, .context = context, .item_count = item_count};
    bool shared = item_count > 1 && pool->seat_count > 1;
    if (shared)
        post(pool, &job);
    work_on(pool, &job, 0);
    if (shared)
        retire(pool, &job);
}
