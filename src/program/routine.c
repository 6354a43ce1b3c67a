/* Finds and makes routines.
 *
 * A routine is one variant: a recipe, its key, a shader, and the keys of the images that the shader will meet. Making
 * one is cheap, because its first tier consists of parts that depend on less: a split recipe's part is shared by all
 * shaders with the same interface, a body's by all states, and none depends on an image.
 *
 * Code is built outside the lock. Two threads may then build the same thing, and the slower one drops its own. */
#include "program/store.h"
#include <stdlib.h>

enum {
    MAX_SPECIALIZED_SITES = 64,
    MAX_SPECIALIZED_VARIANTS = 64, /* Of one shader. Further ones call routines for their images. */
    MAX_PARTS = 2048,              /* Past this, those that nothing uses are dropped. */
};

/* Plain bytes, hashed into a digest. */
struct identity {
    struct util_digest recipe, key, other;
    uint64_t version;
};

static struct identity identity_of(const struct lower_recipe *recipe, const void *key)
{
    return (struct identity){util_digest(recipe->name, strlen(recipe->name)), util_digest(key, recipe->key_bytes)};
}

static void part_free(struct program_part *part)
{
    interp_free(part->code);
    free(part);
}

static void free_unused_parts(struct program_store *store)
{
    /* A removal may move a later entry into this slot. */
    for (uint32_t i = 0; i < store->parts.capacity;) {
        struct program_part *part = store->parts.entries[i].value;
        if (!part || part->references) {
            i++;
            continue;
        }
        util_map_remove(&store->parts, &part->digest, sizeof(part->digest));
        part_free(part);
    }
}

void program_free_unused_parts(struct program_store *store)
{
    pthread_mutex_lock(&store->lock);
    free_unused_parts(store);
    pthread_mutex_unlock(&store->lock);
}

static void part_unref(struct program_store *store, struct program_part *part)
{
    if (!part)
        return;
    pthread_mutex_lock(&store->lock);
    bool unused = --part->references == 0 && !part->shared;
    if (unused)
        util_map_remove(&store->parts, &part->digest, sizeof(part->digest));
    pthread_mutex_unlock(&store->lock);
    if (unused)
        part_free(part);
}

/* The part with this digest, or else `fresh` if that is not NULL and can be added. */
static struct program_part *part_ref(struct program_store *store, struct util_digest digest, struct program_part *fresh)
{
    pthread_mutex_lock(&store->lock);
    struct program_part *part = util_map_find(&store->parts, &digest, sizeof(digest));
    if (!part && fresh) {
        if (store->parts.count % MAX_PARTS == MAX_PARTS - 1)
            free_unused_parts(store);
        part = util_map_add(&store->parts, &fresh->digest, sizeof(digest), fresh) ? fresh : NULL;
    }
    if (part)
        part->references++;
    pthread_mutex_unlock(&store->lock);
    return part;
}

static struct program_part *get_part(const struct program_routine *routine, const struct lower_recipe *recipe)
{
    const struct program_shader *shader = routine->shader;
    bool shared = recipe && recipe->split;
    struct identity identity = recipe ? identity_of(recipe, routine->key) : (struct identity){0};
    if (shader)
        identity.other = shared ? util_digest(&shader->info, sizeof(shader->info)) : shader->digest;
    struct util_digest digest = util_digest(&identity, sizeof(identity));

    struct program_part *part = part_ref(routine->store, digest, NULL);
    struct program_part *fresh = part ? NULL : program_build_part(recipe, routine->key, shader, digest);
    if (!fresh)
        return part;
    fresh->shared = shared;
    part = part_ref(routine->store, digest, fresh);
    if (part != fresh)
        part_free(fresh);
    return part;
}

void program_routine_free(struct program_routine *routine)
{
    if (!routine)
        return;
    part_unref(routine->store, routine->part);
    part_unref(routine->store, routine->body);
    program_jit_free(&routine->machine_code);
    free(routine);
}

static bool compiles_at_once(void)
{
    return util_options()->tier == UTIL_TIER_JIT && util_isa() != UTIL_ISA_BASELINE;
}

static bool give_code(struct program_context *context, struct program_routine *routine)
{
    char message[256] = "no memory", reason[sizeof(context->reason)];
    if (compiles_at_once()) {
        if (program_compile(routine, UINT64_MAX, message, sizeof(message)) == PROGRAM_JIT_OK)
            return true;
    } else {
        bool split = routine->shader && routine->recipe->split;
        routine->part = get_part(routine, routine->recipe);
        routine->body = split ? get_part(routine, NULL) : NULL;
        if (routine->part && (routine->body || !split)) {
            program_plan_compile(routine);
            return true;
        }
    }
    snprintf(reason, sizeof(reason), "cannot build a %s routine%s: %s", routine->recipe->name,
             compiles_at_once() ? " with SCORIA_TIER=jit" : "", message);
    program_cancel(context, reason);
    return false;
}

static struct util_map *routines_of(const struct program_routine *wanted)
{
    return wanted->shader ? &wanted->shader->routines : &wanted->store->routines;
}

/* `wanted` points to the caller's keys; the new routine has copies. */
static struct program_routine *make_routine(struct program_context *context, const struct program_routine *wanted)
{
    size_t key_bytes = util_align(wanted->recipe->key_bytes, 16);
    size_t sites_bytes = wanted->specialized_sites * sizeof(*wanted->site_keys);
    struct program_routine *routine = aligned_alloc(64, util_align(sizeof(*routine) + key_bytes + sites_bytes, 64));
    if (!routine)
        return NULL;
    memcpy(routine, wanted, sizeof(*routine));
    routine->key = routine + 1;
    routine->site_keys = memcpy((uint8_t *)routine->key + key_bytes, wanted->site_keys, sites_bytes);
    if (key_bytes)
        memcpy(routine->key, wanted->key, wanted->recipe->key_bytes);

    struct program_routine *published = NULL;
    if (give_code(context, routine)) {
        pthread_mutex_lock(&routine->store->lock);
        published = util_map_find(routines_of(routine), &routine->digest, sizeof(routine->digest));
        if (!published && util_map_add(routines_of(routine), &routine->digest, sizeof(routine->digest), routine))
            published = routine;
        pthread_mutex_unlock(&routine->store->lock);
    }
    if (published != routine)
        program_routine_free(routine);
    return published;
}

static struct program_routine *find_routine(struct program_routine *wanted, uint32_t *variant_count)
{
    struct identity identity = identity_of(wanted->recipe, wanted->key);
    if (wanted->shader) {
        identity.other = util_digest(wanted->site_keys, wanted->specialized_sites * sizeof(*wanted->site_keys));
        /* Without a first tier to meet the keys of bindless sites before the compile, each new one makes a variant. */
        identity.version = wanted->shader->digest.low + (compiles_at_once() ? wanted->shader->seen_version : 0);
    }
    wanted->digest = util_digest(&identity, sizeof(identity));

    pthread_mutex_lock(&wanted->store->lock);
    struct program_routine *routine = util_map_find(routines_of(wanted), &wanted->digest, sizeof(wanted->digest));
    *variant_count = routines_of(wanted)->count;
    pthread_mutex_unlock(&wanted->store->lock);
    return routine;
}

struct program_routine *program_routine(struct program_context *context, const struct lower_recipe *recipe,
                                        const void *key, struct program_shader *shader,
                                        const struct abi_resources *resources)
{
    struct lower_image_key site_keys[MAX_SPECIALIZED_SITES];
    struct program_routine wanted = {
        .store = context->store, .shader = shader, .recipe = recipe, .key = (void *)key, .site_keys = site_keys};
    if (shader && resources && util_options()->tier != UTIL_TIER_INTERP)
        wanted.specialized_sites = MIN(shader->site_count, (uint32_t)MAX_SPECIALIZED_SITES);
    for (uint32_t i = 0; i < wanted.specialized_sites; i++) {
        if (!lower_image_site_key(&shader->sites[i], resources, &site_keys[i]))
            memset(&site_keys[i], 0, sizeof(site_keys[i]));
    }

    uint32_t variant_count;
    struct program_routine *routine = find_routine(&wanted, &variant_count);
    if (!routine && wanted.specialized_sites && variant_count >= MAX_SPECIALIZED_VARIANTS) {
        wanted.specialized_sites = 0;
        routine = find_routine(&wanted, &variant_count);
    }
    if (!routine)
        routine = make_routine(context, &wanted);
    if (!routine)
        program_cancel(context, "no memory for a routine");
    return routine;
}
