/* Queues draws and shares them out to the workers.
 *
 * The waiting draws are one sequence of pieces, each a batch of a source. A worker claims the next few as a job, under
 * a lock, so small draws share a claim and a huge one needs no list of its pieces. Jobs are linked in the order of
 * their claims, which is API order. Once the bins pass their cap no more jobs start; those that have started finish, so
 * what is done is always a prefix, whose tiles are drawn before the rest goes on. No shader runs twice. */
#include "draw/stages.h"
#include <stdlib.h>

enum {
    /* The cap on bins. Each seat adds to it, since its arena is counted in whole chunks. */
    SHARED_BIN_BYTES = 20 << 20,
    SEAT_BIN_BYTES = 2 << 20,
    MAX_STATE_BYTES = 8 << 20,
    /* A job takes pieces until their cost reaches that of a full batch. Each also has a cost of its own. */
    JOB_COST = 1024,
    PIECE_COST = 16,
    MAX_JOB_PIECES = JOB_COST / PIECE_COST,
};

#define NO_JOB UINT64_MAX

struct job {
    struct job *next;
    struct draw_binned *binned;
};

struct piece {
    struct draw_item *item;
    struct draw_range range;
};

struct draw_context {
    struct draw_linker linker;
    struct util_pool *pool;
    struct util_arena state; /* Pipelines and items. */
    struct draw_pipeline *pipeline;
    struct draw_item **next_item;
    uint64_t waiting_cost;

    pthread_mutex_t lock; /* For the members below, and the seats' job numbers. */
    pthread_cond_t job_finished;
    struct draw_item *item; /* The next piece starts here. */
    uint32_t instance, unit;
    struct job *jobs, **next_job;
    uint64_t job_count;
    size_t bin_bytes;

    size_t max_bin_bytes;
    uint32_t seat_count;
    struct draw_seat seats[];
};

struct draw_context *draw_create(struct program_context *programs, struct util_pool *pool,
                                 struct program_worker *const *workers, struct raster *raster)
{
    const uint32_t seat_count = util_pool_seats(pool);
    const size_t size_bytes = sizeof(struct draw_context) + seat_count * sizeof(struct draw_seat);
    struct draw_context *draw = aligned_alloc(_Alignof(struct draw_context), size_bytes);
    if (!draw)
        return NULL;
    *draw = (struct draw_context){
        .linker = {.programs = programs, .raster = raster, .arena = &draw->state},
        .pool = pool,
        .state.grows_huge = true,
        .next_item = &draw->item,
        .max_bin_bytes = SHARED_BIN_BYTES + (size_t)seat_count * SEAT_BIN_BYTES,
        .seat_count = seat_count,
    };
    pthread_mutex_init(&draw->lock, NULL);
    pthread_cond_init(&draw->job_finished, NULL);
    for (uint32_t i = 0; i < seat_count; i++)
        draw->seats[i] =
            (struct draw_seat){.kept.grows_huge = true, .worker = workers[i], .context = draw, .job_number = NO_JOB};
    return draw;
}

void draw_destroy(struct draw_context *draw)
{
    if (!draw)
        return;
    for (uint32_t i = 0; i < draw->seat_count; i++) {
        util_arena_free(&draw->seats[i].kept);
        util_arena_free(&draw->seats[i].lists);
        util_arena_free(&draw->seats[i].scratch);
    }
    util_arena_free(&draw->state);
    pthread_cond_destroy(&draw->job_finished);
    pthread_mutex_destroy(&draw->lock);
    free(draw);
}

static void fail(struct draw_context *draw)
{
    program_cancel(draw->linker.programs, "no memory for a draw");
}

static uint64_t cost_of(const struct draw_source *source, uint64_t unit_count)
{
    return PIECE_COST + unit_count * JOB_COST / source->units_per_batch;
}

static struct piece take_piece(struct draw_context *draw)
{
    struct draw_item *item = draw->item;
    const struct draw_source *source = &item->source;
    const struct draw_range range = {
        .first = draw->unit,
        .count = MIN(source->unit_count - draw->unit, source->units_per_batch),
        .first_instance = draw->instance,
        .instance_count = MIN(source->instance_count - draw->instance, source->instances_per_batch),
    };
    draw->unit += range.count;
    if (draw->unit == source->unit_count) {
        draw->unit = 0;
        draw->instance += range.instance_count;
    }
    if (draw->instance == source->instance_count) {
        draw->instance = 0;
        draw->item = item->next;
    }
    return (struct piece){item, range};
}

/* Ends the seat's last job, which added `grown_bytes` to its arena, and returns the number of pieces in its next. */
static uint32_t claim_job(struct draw_seat *seat, size_t grown_bytes, struct job *job, struct piece *pieces)
{
    struct draw_context *draw = seat->context;
    const bool failed = program_failure(draw->linker.programs);
    uint32_t count = 0;

    pthread_mutex_lock(&draw->lock);
    draw->bin_bytes += grown_bytes;
    seat->job_number = NO_JOB;
    if (draw->item && draw->bin_bytes < draw->max_bin_bytes && !failed) {
        for (uint64_t cost = 0; draw->item && cost < JOB_COST; count++) {
            const struct piece *piece = &pieces[count];
            pieces[count] = take_piece(draw);
            cost += cost_of(&piece->item->source, (uint64_t)piece->range.count * piece->range.instance_count);
        }
        seat->job_number = draw->job_count++;
        *draw->next_job = job;
        draw->next_job = &job->next;
    }
    pthread_cond_broadcast(&draw->job_finished);
    pthread_mutex_unlock(&draw->lock);
    return count;
}

void draw_wait_for_turn(struct draw_seat *seat)
{
    if (seat->has_turn)
        return;
    struct draw_context *draw = seat->context;
    pthread_mutex_lock(&draw->lock);
    for (uint32_t i = 0; i < draw->seat_count; i++) {
        while (draw->seats[i].job_number < seat->job_number)
            pthread_cond_wait(&draw->job_finished, &draw->lock);
    }
    pthread_mutex_unlock(&draw->lock);
    seat->has_turn = true;
}

static void run_piece(struct draw_seat *seat, const struct piece *piece)
{
    const struct util_arena_mark mark = util_arena_mark(&seat->kept);
    struct draw_binned **const first_binned = seat->next_binned;
    seat->item = piece->item;
    if (!piece->item->source.run(seat, piece->range))
        fail(seat->context);
    util_arena_reset(&seat->scratch);
    if (seat->next_binned == first_binned)
        util_arena_release(&seat->kept, mark); /* Nothing is visible, so no tile needs the vertices. */
}

static void work(void *context, uint32_t item, uint32_t seat_index)
{
    struct draw_context *draw = context;
    struct draw_seat *seat = &draw->seats[seat_index];
    struct piece pieces[MAX_JOB_PIECES];
    for (size_t counted_bytes = seat->kept.used_bytes;;) {
        struct job *job = UTIL_NEW(&seat->lists, struct job, 1);
        if (!job)
            fail(draw);
        const uint32_t count = claim_job(seat, seat->kept.used_bytes - counted_bytes, job, pieces);
        if (!count || !job)
            return;
        counted_bytes = seat->kept.used_bytes;

        seat->has_turn = false;
        seat->next_binned = &job->binned;
        for (uint32_t i = 0; i < count; i++)
            run_piece(seat, &pieces[i]);
    }
}

/* The tiles have been drawn. Seats take different shares each time, so their spare memory is bounded here. */
static void release_bins(struct draw_context *draw)
{
    size_t held_bytes = 0;
    for (uint32_t i = 0; i < draw->seat_count; i++)
        held_bytes += draw->seats[i].kept.held_bytes;
    for (uint32_t i = 0; i < draw->seat_count; i++) {
        struct util_arena *kept = &draw->seats[i].kept;
        if (held_bytes > 2 * draw->max_bin_bytes && kept->held_bytes > 2 * draw->max_bin_bytes / draw->seat_count)
            util_arena_free(kept);
        else
            util_arena_reset(kept);
    }
    draw->bin_bytes = 0;
}

/* Other threads wrote the bins, so they are asked for a few batches ahead. */
static void hand_over(struct raster *raster, const struct draw_binned *binned)
{
    enum { AHEAD = 12, LINE_BYTES = 64 };
    const struct draw_binned *ahead = binned;
    for (uint32_t lead = 0; binned; binned = binned->next, lead--) {
        for (; ahead && lead < AHEAD; ahead = ahead->next, lead++) {
            __builtin_prefetch(ahead->bins);
            __builtin_prefetch((const char *)ahead->bins + LINE_BYTES);
            __builtin_prefetch(ahead->use);
        }
        raster_add(raster, binned->use, binned->bins);
    }
}

void draw_run_geometry(struct draw_context *draw)
{
    const uint32_t worker_count = (uint32_t)CLAMP(draw->waiting_cost / JOB_COST, 1, draw->seat_count);
    while (draw->item && !program_failure(draw->linker.programs)) {
        if (draw->bin_bytes >= draw->max_bin_bytes) {
            raster_flush(draw->linker.raster);
            release_bins(draw);
        }
        draw->jobs = NULL;
        draw->next_job = &draw->jobs;
        util_pool_run(draw->pool, worker_count, work, draw);
        for (const struct job *job = draw->jobs; job; job = job->next)
            hand_over(draw->linker.raster, job->binned);
        for (uint32_t i = 0; i < draw->seat_count; i++)
            util_arena_reset(&draw->seats[i].lists);
    }
    draw->item = NULL;
    draw->next_item = &draw->item;
    draw->instance = draw->unit = 0;
    draw->waiting_cost = 0;
}

static void drain(struct draw_context *draw, void (*draw_tiles)(struct raster *raster))
{
    draw_run_geometry(draw);
    draw_tiles(draw->linker.raster);
    release_bins(draw);
    util_arena_reset(&draw->state);
    draw->pipeline = NULL;
}

void draw_flush(struct draw_context *draw)
{
    drain(draw, raster_flush);
}

void draw_end_pass(struct draw_context *draw)
{
    drain(draw, raster_end_pass);
}

static bool append(struct draw_context *draw, const struct draw_item *original)
{
    const struct draw_source *source = &original->source;
    if (!source->unit_count)
        return true;
    struct draw_item *item = util_arena_copy(&draw->state, original, sizeof(*original));
    if (!item)
        return false;
    *draw->next_item = item;
    draw->next_item = &item->next;
    /* Only the number of workers depends on the sum, so a bound on each term does no harm. */
    draw->waiting_cost += cost_of(source, MIN((uint64_t)source->unit_count * source->instance_count, UINT32_MAX));
    return true;
}

static bool add_items(struct draw_context *draw, const struct draw_call *call)
{
    struct draw_item item = {.pipeline = draw->pipeline, .draw_index = call->draw_index};
    if (!draw_start_vertices(&item, &draw->linker, draw->pipeline, call))
        return false;
    UTIL_FOR_EACH_BIT(view, call->view_mask ? call->view_mask : 1) {
        item.view_index = (uint32_t)view;
        if (!append(draw, &item))
            return false;
    }
    return true;
}

static bool stages_are_complete(const struct draw_bindings *bindings)
{
    struct program_shader *const *shaders = bindings->shaders;
    const bool patches = bindings->state.assembly.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    return shaders[SHADER_VERTEX] && !shaders[SHADER_MESH] && patches == (shaders[SHADER_TESS_CONTROL] != NULL) &&
           patches == (shaders[SHADER_TESS_EVALUATION] != NULL);
}

static bool prepare_pipeline(struct draw_context *draw, struct draw_bindings *bindings)
{
    if (draw->state.used_bytes >= MAX_STATE_BYTES)
        draw_flush(draw);
    if (bindings->dirty || !draw->pipeline) {
        draw->pipeline = draw_pipeline_create(&draw->linker, draw->pipeline, bindings);
        bindings->dirty = 0;
    }
    return draw->pipeline;
}

void draw_add(struct draw_context *draw, struct draw_bindings *bindings, const struct draw_call *call)
{
    if (!call->count || !call->instance_count || !stages_are_complete(bindings))
        return;
    if (!prepare_pipeline(draw, bindings) || !add_items(draw, call))
        fail(draw);
}

void draw_add_meshes(struct draw_context *draw, struct draw_bindings *bindings, const struct draw_mesh_call *call)
{
    const uint32_t group_count =
        bindings->shaders[SHADER_MESH] ? draw_mesh_groups(draw->linker.programs, call->count) : 0;
    UTIL_FOR_EACH_BIT(view, call->view_mask ? call->view_mask : 1) {
        for (uint32_t first = 0, done = 0; first < group_count && !program_failure(draw->linker.programs);
             first += done) {
            struct draw_item item = {.draw_index = call->draw_index, .view_index = (uint32_t)view};
            item.pipeline = prepare_pipeline(draw, bindings) ? draw->pipeline : NULL;
            done = item.pipeline ? draw_start_meshes(&item, &draw->linker, draw->pool, draw->seats, call->count, first)
                                 : 0;
            if (!done || !append(draw, &item))
                fail(draw);
        }
    }
}
