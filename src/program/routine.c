/* Finds and makes routines. A new one has no code: the worker that first runs it sees to that.
 *
 * Finding takes no lock. A routine is whole before it is linked into its chain, and one that is unlinked
 * keeps its own link until nobody can be on it (eviction.c). A chain is chosen by the recipe's key alone, so the walk
 * that looks for a variant also counts the others.
 *
 * Images that differ at one site would make a whole routine twice, and those of several sites multiply. So until it is
 * fused, a routine takes on further keys where their code is a small part of it. That code then chooses between them.
 */
#include "program/routine.h"
#include <stdlib.h>

enum {
    INSTRS_PER_RECIPE = 250, /* For the guess at a fused function's size. */
    /* Further keys may add this much of the function at a time, up to twice its size. Past the last figure, some
     * samples would no longer be inlined. */
    GROWTH_PERCENT = 40,
    MAX_GROWN_INSTRS = 4000,
};

struct wish {
    const struct lower_recipe *recipe;
    const void *key;
    struct program_shader *shader;
    struct util_digest key_digest;
    const struct lower_image_key *bound_keys;
    uint32_t bound_count;
};

/* Once an open site has met a new key, the code that does not inline it makes way for a new routine. */
static bool is_outdated(const struct program_routine *routine)
{
    return routine->shader && RELAXED_LOAD(routine->met_count) < RELAXED_LOAD(routine->shader->met_count);
}

static bool is_variant(const struct program_routine *routine, const struct wish *wish)
{
    return routine->recipe == wish->recipe && routine->key_digest.low == wish->key_digest.low &&
           routine->key_digest.high == wish->key_digest.high && routine->bound_count == wish->bound_count &&
           !is_outdated(routine);
}

static bool serves(const struct program_routine *routine, const struct wish *wish)
{
    util_order_acquire(routine);
    for (uint32_t i = 0; i < wish->bound_count; i++) {
        if (!program_keys_have(&routine->bound_keys[i], &wish->bound_keys[i]))
            return false;
    }
    return true;
}

static struct program_routine *find(program_link *chain, const struct wish *wish, uint32_t *variant_count)
{
    *variant_count = 0;
    for (struct program_routine *routine = *chain; routine; routine = routine->next) {
        if (!is_variant(routine, wish))
            continue;
        if (serves(routine, wish))
            return routine;
        ++*variant_count;
    }
    return NULL;
}

/* Past the cap, the wish becomes one for the routine that binds no key. */
static struct program_routine *find_within_cap(program_link *chain, struct wish *wish)
{
    uint32_t variant_count;
    struct program_routine *routine = find(chain, wish, &variant_count);
    if (routine || variant_count < PROGRAM_MAX_VARIANTS)
        return routine;
    wish->bound_count = 0;
    return find(chain, wish, &variant_count);
}

static uint32_t guess_instr_count(const struct wish *wish)
{
    if (!wish->shader)
        return INSTRS_PER_RECIPE;
    const uint32_t number = program_code_number(wish->recipe, wish->key);
    return number ? wish->shader->code->entries[number].instr_count : INSTRS_PER_RECIPE + wish->shader->instr_count;
}

/* The lock is held. A routine that calls functions has one key at each site, which it hands on to them. */
static bool take_on_keys(struct program_routine *routine, const struct wish *wish)
{
    const uint64_t whole = guess_instr_count(wish);
    uint64_t growth = 0;
    if (routine->met_count != PROGRAM_UNSETTLED || (wish->shader && wish->shader->code->count > 1))
        return false;
    for (uint32_t i = 0; i < wish->bound_count; i++) {
        if (program_keys_have(&routine->bound_keys[i], &wish->bound_keys[i]))
            continue;
        if (program_keys_are_full(&routine->bound_keys[i]))
            return false;
        growth += wish->shader->site_facts[i].instr_count;
    }
    if (100 * growth > GROWTH_PERCENT * whole ||
        whole + routine->added_instr_count + growth > MIN(2 * whole, MAX_GROWN_INSTRS))
        return false;

    for (uint32_t i = 0; i < wish->bound_count; i++) {
        if (!program_keys_have(&routine->bound_keys[i], &wish->bound_keys[i]))
            program_keys_add(&routine->bound_keys[i], &wish->bound_keys[i]);
    }
    routine->added_instr_count += (uint32_t)growth;
    routine->instr_count += (uint32_t)growth;
    return true;
}

static struct program_routine *make(struct program_store *store, const struct wish *wish)
{
    const struct program_shader *shader = wish->shader;
    const size_t key_bytes = util_align(wish->recipe->key_bytes, 16);
    const size_t bound_bytes = wish->bound_count * sizeof(struct program_keys);
    const size_t sites_bytes = shader ? shader->site_count * sizeof(struct lower_image_site_keys) : 0;
    const size_t size_bytes = util_align(sizeof(struct program_routine) + key_bytes + bound_bytes + sites_bytes, 64);
    struct program_routine *routine = aligned_alloc(64, size_bytes);
    if (!routine)
        return NULL;
    uint8_t *tail = memset(routine + 1, 0, size_bytes - sizeof(*routine));
    *routine = (struct program_routine){
        .shader = wish->shader,
        .recipe = wish->recipe,
        .key_digest = wish->key_digest,
        .bound_keys = (struct program_keys *)(tail + key_bytes),
        .bound_count = wish->bound_count,
        .met_count = PROGRAM_UNSETTLED,
        .used_epoch = store->epoch,
        .store = store,
        .key = key_bytes ? memcpy(tail, wish->key, wish->recipe->key_bytes) : tail,
        .site_keys = (struct lower_image_site_keys *)(tail + key_bytes + bound_bytes),
        .size_bytes = size_bytes,
        .due_ns = UINT64_MAX,
        .instr_count = guess_instr_count(wish),
    };
    for (uint32_t i = 0; i < wish->bound_count; i++)
        program_keys_add(&routine->bound_keys[i], &wish->bound_keys[i]);
    pthread_mutex_init(&routine->first_code_lock, NULL);
    program_hold_bytes(store, size_bytes);
    util_order_release(routine);
    return routine;
}

/* A new routine comes last, so that it takes no work from one that has better code. */
static struct program_routine *add(struct program_store *store, program_link *chain, struct wish *wish)
{
    pthread_mutex_lock(&store->lock);
    struct program_routine *routine = find_within_cap(chain, wish);
    if (!routine) {
        program_link *link = chain;
        while ((routine = *link) && !(is_variant(routine, wish) && take_on_keys(routine, wish)))
            link = &routine->next;
        if (!routine)
            *link = routine = make(store, wish);
    }
    pthread_mutex_unlock(&store->lock);
    return routine;
}

static struct program_routine *grant(struct program_context *context, struct wish wish)
{
    struct program_store *store = context->store;
    struct program_shader *shader = wish.shader;
    program_link *chain = shader ? &shader->routines[wish.key_digest.low % PROGRAM_SHADER_BUCKETS]
                                 : &store->routines[wish.key_digest.low % PROGRAM_STORE_BUCKETS];
    struct program_routine *routine = find_within_cap(chain, &wish);
    if (!routine)
        routine = add(store, chain, &wish);
    if (!routine) {
        program_cancel(context, "no memory for a routine");
        return NULL;
    }
    const uint64_t epoch = RELAXED_LOAD(store->epoch);
    if (RELAXED_LOAD(routine->used_epoch) != epoch)
        RELAXED_STORE(routine->used_epoch, epoch);
    return routine;
}

struct program_routine *program_routine(struct program_context *context, const struct lower_recipe *recipe,
                                        const void *key, struct program_shader *shader,
                                        const struct abi_resources *resources)
{
    struct lower_image_key bound_keys[PROGRAM_MAX_BOUND_SITES];
    struct wish wish = {recipe, key, shader, util_digest(key, recipe->key_bytes), bound_keys};
    if (shader && resources && util_options()->tier != UTIL_TIER_INTERP)
        wish.bound_count = MIN(shader->site_count, (uint32_t)PROGRAM_MAX_BOUND_SITES);
    for (uint32_t i = 0; i < wish.bound_count; i++) {
        if (!lower_image_site_key(&shader->sites[i], resources, &bound_keys[i]))
            memset(&bound_keys[i], 0, sizeof(bound_keys[i]));
    }

    return grant(context, wish);
}

struct program_routine *program_callee(struct program_context *context, const struct program_routine *caller,
                                       uint32_t number)
{
    struct lower_image_key bound_keys[PROGRAM_MAX_BOUND_SITES];
    for (uint32_t i = 0; i < caller->bound_count; i++)
        bound_keys[i] = caller->bound_keys[i].keys[0];
    return grant(context, (struct wish){&lower_function_recipe, &number, caller->shader,
                                        util_digest(&number, sizeof(number)), bound_keys, caller->bound_count});
}

void program_routine_free(struct program_routine *routine)
{
    program_piece_unref(routine->store, routine->outer);
    program_piece_unref(routine->store, routine->body);
    program_code_free(routine->store, routine->code);
    program_drop_bytes(routine->store, routine->size_bytes);
    pthread_mutex_destroy(&routine->first_code_lock);
    free(routine);
}

void program_free_chains(program_link *chains, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        for (struct program_routine *routine = chains[i], *next; routine; routine = next) {
            next = routine->next;
            program_routine_free(routine);
        }
    }
}
