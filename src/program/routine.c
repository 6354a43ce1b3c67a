/* Finds and makes routines. A new one has no code: the worker that first runs it sees to that.
 *
 * Finding takes no lock. A routine is whole before it is linked to the front of its chain, and one that is unlinked
 * keeps its own link until nobody can be on it (eviction.c). A chain is chosen by the recipe's key alone, so the walk
 * that looks for a variant also counts the others. */
#include "program/routine.h"
#include <stdlib.h>

enum {
    /* For the guess at a fused function's size. */
    INSTRS_PER_RECIPE = 250,
    INSTRS_PER_IMAGE = 250,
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

static struct program_routine *find(program_link *chain, const struct wish *wish, uint32_t *variant_count)
{
    *variant_count = 0;
    for (struct program_routine *routine = *chain; routine; routine = routine->next) {
        if (routine->recipe != wish->recipe || routine->key_digest.low != wish->key_digest.low ||
            routine->key_digest.high != wish->key_digest.high || routine->bound_count != wish->bound_count ||
            is_outdated(routine))
            continue;
        util_order_acquire(routine);
        if (!memcmp(routine->bound_keys, wish->bound_keys, wish->bound_count * sizeof(*wish->bound_keys)))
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

static struct program_routine *make(struct program_store *store, const struct wish *wish)
{
    const struct program_shader *shader = wish->shader;
    const size_t key_bytes = util_align(wish->recipe->key_bytes, 16);
    const size_t bound_bytes = wish->bound_count * sizeof(struct lower_image_key);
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
        .bound_keys = memcpy(tail + key_bytes, wish->bound_keys, bound_bytes),
        .bound_count = wish->bound_count,
        .met_count = UINT32_MAX,
        .store = store,
        .key = key_bytes ? memcpy(tail, wish->key, wish->recipe->key_bytes) : tail,
        .site_keys = (struct lower_image_site_keys *)(tail + key_bytes + bound_bytes),
        .size_bytes = size_bytes,
        .used_epoch = store->epoch,
        .due_ns = UINT64_MAX,
        .instr_count =
            INSTRS_PER_RECIPE + (shader ? shader->instr_count + INSTRS_PER_IMAGE * shader->image_instr_count : 0),
    };
    for (uint32_t i = 0; shader && i < wish->bound_count; i++) {
        if (!shader->met || !shader->met[i].is_open)
            routine->site_keys[i] = (struct lower_image_site_keys){{wish->bound_keys[i]}, .count = 1, .certain = true};
    }
    pthread_mutex_init(&routine->first_code_lock, NULL);
    program_hold_bytes(store, size_bytes);
    return routine;
}

static struct program_routine *add(struct program_store *store, program_link *chain, struct wish *wish)
{
    pthread_mutex_lock(&store->lock);
    struct program_routine *routine = find_within_cap(chain, wish);
    if (!routine && (routine = make(store, wish))) {
        routine->next = *chain;
        util_order_release(routine);
        *chain = routine;
    }
    pthread_mutex_unlock(&store->lock);
    return routine;
}

struct program_routine *program_routine(struct program_context *context, const struct lower_recipe *recipe,
                                        const void *key, struct program_shader *shader,
                                        const struct abi_resources *resources)
{
    struct program_store *store = context->store;
    struct lower_image_key bound_keys[PROGRAM_MAX_BOUND_SITES];
    struct wish wish = {recipe, key, shader, util_digest(key, recipe->key_bytes), bound_keys};
    if (shader && resources && util_options()->tier != UTIL_TIER_INTERP)
        wish.bound_count = MIN(shader->site_count, (uint32_t)PROGRAM_MAX_BOUND_SITES);
    for (uint32_t i = 0; i < wish.bound_count; i++) {
        if (!lower_image_site_key(&shader->sites[i], resources, &bound_keys[i]))
            memset(&bound_keys[i], 0, sizeof(bound_keys[i]));
    }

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
