/* Shaders: made from SPIR-V or from saved bytes, shared by digest, and counted. */
#include "compiler/spirv/spirv.h"
#include "program/tiering.h"
#include <stdlib.h>

/* What a saved shader starts with. Its sites and its code follow. */
struct saved_shader {
    uint64_t checksum; /* Of all that follows it. */
    uint32_t site_count, code_bytes;
    struct shader_info info;
};

static void shader_free(struct program_shader *shader)
{
    free(shader->site_facts);
    free(shader);
}

static struct program_shader *find(struct program_store *store, struct util_digest digest)
{
    pthread_mutex_lock(&store->lock);
    struct program_shader *shader = util_map_find(&store->shaders, &digest, sizeof(digest));
    if (shader)
        shader->references++;
    pthread_mutex_unlock(&store->lock);
    return shader;
}

/* Returns this shader, an equal one that another thread was quicker with, or NULL for want of memory. */
static struct program_shader *publish(struct program_shader *shader)
{
    struct program_store *store = shader->store;
    pthread_mutex_lock(&store->lock);
    struct program_shader *published = util_map_find(&store->shaders, &shader->digest, sizeof(shader->digest));
    if (!published && util_map_add(&store->shaders, &shader->digest, sizeof(shader->digest), shader))
        published = shader;
    if (published)
        published->references++;
    pthread_mutex_unlock(&store->lock);
    if (published != shader)
        shader_free(shader);
    return published;
}

/* Returns false when there is no memory. */
static bool survey(struct program_shader *shader, const struct shader *source)
{
    static const struct abi_resources nothing_bound;
    shader->instr_count = shader->code->entries[0].instr_count;
    if (!shader->site_count)
        return true;
    uint32_t *instr_counts = calloc(shader->site_count, sizeof(*instr_counts));
    shader->site_facts = instr_counts ? calloc(shader->site_count, sizeof(*shader->site_facts)) : NULL;
    if (shader->site_facts)
        lower_image_guess_sizes(source->body, shader->site_count, instr_counts);
    for (uint32_t i = 0; shader->site_facts && i < shader->site_count; i++) {
        struct lower_image_key unused;
        struct program_site *site = &shader->site_facts[i];
        site->instr_count = instr_counts[i];
        site->is_open =
            i >= PROGRAM_MAX_BOUND_SITES || !lower_image_site_key(&shader->sites[i], &nothing_bound, &unused);
        shader->instr_count += site->instr_count;
        shader->has_open_site |= site->is_open;
    }
    free(instr_counts);
    return shader->site_facts;
}

static struct program_shader *keep(struct program_store *store, struct util_digest digest, const struct shader *source)
{
    size_t code_bytes, sites_bytes = source->site_count * sizeof(struct shader_site);
    const struct shader_code *code = shader_save_code(source, &code_bytes);
    struct program_shader *shader = malloc(sizeof(*shader) + sites_bytes + code_bytes);
    if (!shader)
        return NULL;
    *shader = (struct program_shader){.store = store,
                                      .digest = digest,
                                      .code = (struct shader_code *)((uint8_t *)(shader + 1) + sites_bytes),
                                      .code_bytes = (uint32_t)code_bytes,
                                      .site_count = source->site_count,
                                      .sites = (struct shader_site *)(shader + 1)};
    memcpy(&shader->info, &source->info, sizeof(shader->info));
    memcpy(shader->code, code, code_bytes);
    if (sites_bytes)
        memcpy(shader->sites, source->sites, sites_bytes);
    const struct util_digest content[] = {util_digest(&shader->info, sizeof(shader->info)),
                                          util_digest(shader->sites, sites_bytes), util_digest(code, code_bytes)};
    shader->content = util_digest(content, sizeof(content));
    if (survey(shader, source))
        return publish(shader);
    shader_free(shader);
    return NULL;
}

struct creation {
    struct program_store *store;
    struct util_digest digest;
    const void *input;
    struct program_error *error;
    struct program_shader *shader;
};

static void parse(struct util_arena *arena, void *context)
{
    struct creation *c = context;
    struct spirv_error error = {{0}};
    const struct shader *source = spirv_to_shader(arena, c->input, &error);
    if (source) {
        c->shader = keep(c->store, c->digest, source);
    } else {
        c->error->status = PROGRAM_BAD_SHADER;
        snprintf(c->error->message, sizeof(c->error->message), "%s", error.message);
    }
}

struct program_shader *program_shader_create(struct program_context *context, const struct spirv_request *request,
                                             struct program_error *error)
{
    struct creation c = {context->store, spirv_request_digest(request), request, error};
    *error = (struct program_error){PROGRAM_NO_MEMORY, "no memory to translate a shader"};
    c.shader = find(c.store, c.digest);
    if (!c.shader)
        program_with_arena(parse, &c);
    if (c.shader)
        *error = (struct program_error){PROGRAM_OK};
    return c.shader;
}

void program_shader_ref(struct program_shader *shader)
{
    pthread_mutex_lock(&shader->store->lock);
    shader->references++;
    pthread_mutex_unlock(&shader->store->lock);
}

void program_shader_unref(struct program_shader *shader)
{
    if (!shader)
        return;
    struct program_store *store = shader->store;
    pthread_mutex_lock(&store->lock);
    bool last = --shader->references == 0;
    if (last) {
        util_map_remove(&store->shaders, &shader->digest, sizeof(shader->digest));
        program_unqueue(store, shader, NULL);
        program_free_chains(shader->routines, PROGRAM_SHADER_BUCKETS);
    }
    pthread_mutex_unlock(&store->lock);
    if (last)
        shader_free(shader);
}

uint32_t program_shader_site_count(const struct program_shader *shader)
{
    return shader->site_count;
}

uintptr_t program_shader_site_texels(const struct program_shader *shader, uint32_t site,
                                     const struct abi_resources *resources)
{
    return (uintptr_t)lower_image_site_address(&shader->sites[site], resources);
}

const struct shader_info *program_shader_info(const struct program_shader *shader)
{
    return &shader->info;
}

struct shader *program_shader_open(const struct program_shader *shader, uint32_t number, struct util_arena *arena)
{
    struct shader *opened = UTIL_NEW(arena, struct shader, 1);
    *opened = (struct shader){shader->info, shader_open_code(arena, shader->code, number), .sites = shader->sites,
                              .site_count = shader->site_count};
    assert(opened->body);
    return opened;
}

struct util_digest program_request_digest(const struct spirv_request *request)
{
    return spirv_request_digest(request);
}

static uint64_t checksum(const uint8_t *bytes, size_t size_bytes)
{
    return util_hash(bytes + sizeof(uint64_t), size_bytes - sizeof(uint64_t));
}

void *program_shader_save(const struct program_shader *shader, size_t *size_bytes)
{
    size_t tail_bytes = shader->site_count * sizeof(struct shader_site) + shader->code_bytes;
    *size_bytes = sizeof(struct saved_shader) + tail_bytes;
    struct saved_shader *saved = calloc(1, *size_bytes);
    if (!saved)
        return NULL;
    saved->site_count = shader->site_count;
    saved->code_bytes = shader->code_bytes;
    memcpy(&saved->info, &shader->info, sizeof(saved->info));
    memcpy(saved + 1, shader->sites, tail_bytes);
    saved->checksum = checksum((const uint8_t *)saved, *size_bytes);
    return saved;
}

static void restore(struct util_arena *arena, void *context)
{
    struct creation *c = context;
    struct saved_shader saved;
    memcpy(&saved, c->input, sizeof(saved));
    const uint8_t *sites = (const uint8_t *)c->input + sizeof(saved);
    size_t sites_bytes = saved.site_count * sizeof(struct shader_site);
    struct shader source = {saved.info, .sites = util_arena_copy(arena, sites, sites_bytes),
                            .site_count = saved.site_count};
    if (shader_load_code(arena, sites + sites_bytes, saved.code_bytes, &source))
        c->shader = keep(c->store, c->digest, &source);
}

struct program_shader *program_shader_load(struct program_context *context, struct util_digest digest,
                                           const void *bytes, size_t size_bytes)
{
    struct creation c = {context->store, digest, bytes, .shader = find(context->store, digest)};
    struct saved_shader saved;
    if (c.shader || size_bytes < sizeof(saved))
        return c.shader;
    memcpy(&saved, bytes, sizeof(saved));
    if (size_bytes == sizeof(saved) + saved.site_count * sizeof(struct shader_site) + saved.code_bytes &&
        saved.checksum == checksum(bytes, size_bytes))
        program_with_arena(restore, &c);
    return c.shader;
}
