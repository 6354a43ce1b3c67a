/* From flat IR to machine code. This is the only place that calls the two code generators, and the disk cache.
 *
 * A function has one entry in the cache, with the best code that any run has made for it. Its key is the source's
 * digest with all else that the code depends on: the two builds and the processor. */
#include "direct/direct.h"
#include "program/build.h"
#include "program/code/build_id.h"
#include "program/code/disk_cache.h"
#include "program/code/dump.h"
#include <stdlib.h>

static_assert((int)DIRECT_ENTRY_OFFSET == PROGRAM_ENTRY_OFFSET, "Code is mapped alike, whoever made it");

UTIL_BYTES_BEGIN
/* What follows the code in an entry. One with PROGRAM_INTERPRETER has no code, and only counts attempts. */
struct trailer {
    uint32_t back_end, scratch_bytes, instr_count, is_final, attempts;
};

struct build_identity {
    struct util_digest driver, module, target;
};
UTIL_BYTES_END

static struct {
    bool is_on;
    struct util_digest digest;
} cache;

static void identify_build(void)
{
    const struct util_options *options = util_options();
    struct build_identity identity;
    if (options->cache_off || options->tier == UTIL_TIER_DIRECT || options->tier == UTIL_TIER_INTERP ||
        util_isa() == UTIL_ISA_BASELINE)
        return;
    cache.is_on = program_own_build_id(&identity.driver);
    if (!cache.is_on) {
        util_log(UTIL_LOG_INFO, "the disk cache is off, because the driver was linked without a build id");
        return;
    }
    const struct gallivm_target target = program_llvm_target();
    identity.module = program_llvm_build_id();
    identity.target = util_digest(&target, sizeof(target));
    cache.digest = util_digest(&identity, sizeof(identity));
}

bool program_caches_code(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_build);
    return cache.is_on;
}

static bool make_key(const struct program_label *label, struct util_digest *key)
{
    if (!program_caches_code())
        return false;
    const struct util_digest both[] = {cache.digest, label->digest};
    *key = util_digest(both, sizeof(both));
    return true;
}

/* Returns the entry's code, to be freed with free(), or NULL and a trailer of zeros. */
static uint8_t *load_entry(struct util_digest key, size_t *code_bytes, struct trailer *trailer)
{
    size_t size_bytes = 0;
    uint8_t *bytes = program_disk_cache_load(util_options(), key, &size_bytes);
    *trailer = (struct trailer){0};
    *code_bytes = 0;
    if (!bytes || size_bytes < sizeof(*trailer)) {
        free(bytes);
        return NULL;
    }
    *code_bytes = size_bytes - sizeof(*trailer);
    memcpy(trailer, bytes + *code_bytes, sizeof(*trailer));
    return bytes;
}

static void store_entry(struct util_digest key, const uint8_t *code, size_t code_bytes, struct trailer trailer)
{
    uint8_t *bytes = malloc(code_bytes + sizeof(trailer));
    if (!bytes)
        return;
    if (code)
        memcpy(bytes, code, code_bytes);
    memcpy(bytes + code_bytes, &trailer, sizeof(trailer));
    program_disk_cache_store(util_options(), key, bytes, code_bytes + sizeof(trailer));
    free(bytes);
}

static size_t held_bytes(const struct program_code *code)
{
    return util_align(code->mapping.size_bytes, (uint64_t)getpagesize());
}

/* As the label's, but it tells the direct back end's code from LLVM's. */
struct code_name {
    char text[sizeof(((struct program_label *)NULL)->name) + sizeof("_direct")];
};

static struct code_name name_of(const struct program_label *label, enum program_back_end back_end)
{
    struct code_name name;
    (void)snprintf(name.text, sizeof(name.text), "%s%s", label->name, back_end == PROGRAM_DIRECT ? "_direct" : "");
    return name;
}

static struct program_outcome map(struct program_store *store, const uint8_t *bytes, size_t size_bytes,
                                  struct trailer trailer, const struct program_label *label)
{
    struct program_code *code = malloc(sizeof(*code));
    if (!code)
        return PROGRAM_NO_MEMORY_FOR_CODE;
    *code = (struct program_code){.scratch_bytes = trailer.scratch_bytes,
                                  .instr_count = trailer.instr_count,
                                  .back_end = trailer.back_end,
                                  .is_final = trailer.is_final};
    const enum program_code_status status = program_map_code(bytes, size_bytes, &code->mapping);
    if (status != PROGRAM_CODE_OK) {
        free(code);
        return status == PROGRAM_CODE_REFUSED
                   ? PROGRAM_NO_MEMORY_FOR_CODE
                   : (struct program_outcome){status, .message = "the system refuses executable memory"};
    }
    program_hold_bytes(store, held_bytes(code));
    program_name_code(&code->mapping, name_of(label, code->back_end).text);
    return (struct program_outcome){PROGRAM_CODE_OK, code};
}

void program_code_free(struct program_store *store, struct program_code *code)
{
    for (struct program_code *older; code; code = older) {
        older = code->older;
        program_drop_bytes(store, held_bytes(code));
        program_unmap_code(&code->mapping);
        free(code);
    }
}

struct program_code *program_load_code(struct program_store *store, const struct program_label *label,
                                       enum program_back_end lowest, uint32_t *attempts)
{
    struct util_digest key;
    *attempts = 0;
    /* Code that is not built is not dumped. */
    if (!make_key(label, &key) || util_options()->dump_dir[0])
        return NULL;
    size_t code_bytes;
    struct trailer trailer;
    uint8_t *bytes = load_entry(key, &code_bytes, &trailer);
    struct program_code *code = bytes && trailer.back_end >= lowest && code_bytes > PROGRAM_ENTRY_OFFSET
                                    ? map(store, bytes, code_bytes, trailer, label).code
                                    : NULL;
    free(bytes);
    if (code)
        util_log(UTIL_LOG_DEBUG, "%s came from the disk cache", name_of(label, code->back_end).text);
    *attempts = trailer.attempts;
    return code;
}

void program_note_attempt(const struct program_label *label)
{
    struct util_digest key;
    if (!make_key(label, &key))
        return;
    size_t code_bytes;
    struct trailer trailer;
    uint8_t *bytes = load_entry(key, &code_bytes, &trailer);
    trailer.attempts++;
    if (trailer.back_end != PROGRAM_LLVM)
        store_entry(key, bytes, code_bytes, trailer);
    free(bytes);
}

static struct program_outcome finish(struct program_store *store, const uint8_t *bytes, size_t size_bytes,
                                     struct trailer trailer, const struct program_label *label, uint64_t start_ns)
{
    const struct program_outcome outcome = map(store, bytes, size_bytes, trailer, label);
    if (!outcome.code)
        return outcome;
    struct util_digest key;
    if (make_key(label, &key))
        store_entry(key, bytes, size_bytes, trailer);
    const struct code_name name = name_of(label, trailer.back_end);
    util_trace_end(util_trace_begin() ? start_ns : 0, "compile", name.text);
    util_log(UTIL_LOG_DEBUG, "%s, of %u instructions, has machine code after %.1f ms", name.text, trailer.instr_count,
             (double)(util_time_ns() - start_ns) * 1e-6);
    return outcome;
}

bool program_has_direct_back_end(void)
{
    return direct_is_available();
}

struct program_outcome program_build_direct(struct util_arena *arena, struct program_store *store,
                                            const struct ir_flat *flat, const struct program_label *label)
{
    if (!direct_is_available())
        return (struct program_outcome){PROGRAM_CODE_UNAVAILABLE,
                                        .message = "the direct back end needs x86-64 with AVX2"};
    FILE *dump = program_open_dump(label->name, "direct");
    if (dump) {
        direct_print(arena, flat, dump);
        (void)fclose(dump);
    }
    const uint64_t start_ns = util_time_ns();
    const struct direct_code code = direct_compile(arena, flat);
    RELAXED_STORE(store->interpreted, UINT32_MAX);
    const bool is_final = flat->instr_count > PROGRAM_MAX_LLVM_INSTRS || !gallivm_optimizes(flat);
    return finish(store, code.bytes, code.size_bytes,
                  (struct trailer){PROGRAM_DIRECT, code.scratch_bytes, flat->instr_count, is_final}, label, start_ns);
}

static void dump_llvm(const struct ir_flat *flat, const char *name, enum gallivm_form form, const char *ending)
{
    FILE *file = program_open_dump(name, ending);
    if (!file)
        return;
    struct gallivm_output output;
    bool done = program_llvm_generate(flat, program_llvm_target(), form, NULL, &output) == PROGRAM_CODE_OK;
    (void)fputs(done ? (const char *)output.bytes : output.message, file);
    (void)fclose(file);
    free(output.bytes);
}

struct program_outcome program_build_llvm(struct program_store *store, const struct ir_flat *flat,
                                          const struct program_label *label, struct program_llvm_waiter *waiter)
{
    /* So that a sandbox without executable memory does not pay for loading LLVM. */
    if (!program_may_map_code())
        return (struct program_outcome){PROGRAM_CODE_UNAVAILABLE, .message = "the system refuses executable memory"};
    dump_llvm(flat, label->name, GALLIVM_LLVM_IR, "ll");
    dump_llvm(flat, label->name, GALLIVM_ASSEMBLY, "s");

    const uint64_t start_ns = util_time_ns();
    struct gallivm_output output;
    struct program_outcome outcome = {
        program_llvm_generate(flat, program_llvm_target(), GALLIVM_CODE, waiter, &output)};
    if (outcome.status == PROGRAM_CODE_OK)
        outcome = finish(store, output.bytes, output.size_bytes,
                         (struct trailer){PROGRAM_LLVM, flat->scratch_bytes, flat->instr_count, true}, label, start_ns);
    else
        (void)snprintf(outcome.message, sizeof(outcome.message), "%s", output.message);
    free(output.bytes);
    return outcome;
}

void program_note_failure(struct program_store *store, enum program_back_end back_end,
                          const struct program_outcome *outcome)
{
    if (outcome->status == PROGRAM_CODE_UNAVAILABLE) {
        store->has_llvm = false;
        if (back_end == PROGRAM_DIRECT)
            store->has_direct = false;
    }
    if (back_end == PROGRAM_LLVM && store->has_direct)
        util_log(UTIL_LOG_INFO, "the direct back end's code goes on without LLVM's: %s", outcome->message);
    else if (!atomic_exchange(&store->has_told_failure, true))
        util_log(UTIL_LOG_WARNING, "slower code goes on, because compiling failed: %s", outcome->message);
}
