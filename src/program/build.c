/* From a recipe to code, on either tier. This is the only place that calls the two back ends. */
#include "compiler/passes/passes.h"
#include "program/dump.h"
#include "program/store.h"
#include <inttypes.h>
#include <stdlib.h>

enum {
    NAME_BYTES = 96,
    /* Past this size a function calls routines for its images: LLVM would take seconds over the inlined ones. */
    MAX_INSTRS_WITH_IMAGES = 12000,
};

static void run_guarded(struct util_arena *arena, void (*work)(struct util_arena *, void *), void *context)
{
    jmp_buf on_failure;
    arena->on_failure = &on_failure;
    if (!setjmp(on_failure))
        work(arena, context);
    arena->on_failure = NULL;
}

void program_with_arena(void (*work)(struct util_arena *arena, void *context), void *context)
{
    struct util_arena arena = {0};
    uint64_t saved_fp = util_fp_enter();
    run_guarded(&arena, work, context);
    util_fp_leave(saved_fp);
    util_arena_free(&arena);
}

struct build {
    const struct lower_recipe *recipe;
    const void *key;
    const struct program_shader *shader;
    char name[NAME_BYTES];

    struct program_part *part; /* The first tier's result. */

    struct program_routine *routine; /* The second tier's. */
    uint64_t affordable_instrs;
    enum program_jit_status status;
    char *message;
    size_t message_bytes;
};

static struct ir_flat *lower(struct util_arena *arena, const struct build *build,
                             const struct lower_image_site_keys *site_keys)
{
    bool fused = build->routine || !build->recipe || !build->recipe->split;
    struct shader *shader = NULL, bodiless = {0};
    if (build->shader && fused) {
        shader = program_shader_open(build->shader, arena);
    } else if (build->shader) {
        bodiless.info = build->shader->info;
        shader = &bodiless;
    }

    struct ir_builder b = ir_builder_for(ir_function_new(arena));
    if (build->recipe)
        build->recipe->build(&b, &(struct lower_job){build->key, shader, fused});
    else
        lower_body_routine(&b, shader);

    struct ir_function *fn = b.fn;
    if (shader && shader->site_count) {
        /* Loops are unrolled while an image operation is still one instruction with constant operands to find. */
        if (build->routine)
            fn = ir_unroll_loops(ir_optimize(fn));
        fn = lower_images(fn, shader, site_keys);
    }
    FILE *dump = program_open_dump(build->name, "ir");
    if (dump) {
        ir_print(fn, dump);
        fclose(dump);
    }

    struct ir_flat *flat = ir_compile(fn, build->routine ? IR_EFFORT_FULL : IR_EFFORT_QUICK);
    dump = program_open_dump(build->name, "flat");
    if (dump) {
        ir_print_flat(flat, dump);
        fclose(dump);
    }
    return flat;
}

static void build_part(struct util_arena *arena, void *context)
{
    struct build *build = context;
    const struct ir_flat *flat = lower(arena, build, NULL);
    struct interp_code *code = interp_translate(flat);
    build->part = code ? malloc(sizeof(*build->part)) : NULL;
    if (!build->part) {
        interp_free(code);
        return;
    }
    *build->part = (struct program_part){.instr_count = flat->instr_count,
                                         .register_bytes = interp_register_bytes(code),
                                         .scratch_bytes = flat->scratch_bytes,
                                         .code = code};
}

struct program_part *program_build_part(const struct lower_recipe *recipe, const void *key,
                                        const struct program_shader *shader, struct util_digest digest)
{
    struct build build = {recipe, key, shader};
    snprintf(build.name, sizeof(build.name), "%s_%08" PRIx32 "_interp", recipe ? recipe->name : "body",
             (uint32_t)digest.low);
    uint64_t traced = util_trace_begin();
    program_with_arena(build_part, &build);
    util_trace_end(traced, "lower", build.name);
    if (build.part)
        build.part->digest = digest;
    return build.part;
}

static struct lower_image_site_keys *collect_site_keys(struct util_arena *arena, const struct program_routine *routine)
{
    const struct program_shader *shader = routine->shader;
    struct lower_image_site_keys *keys = UTIL_NEW(arena, struct lower_image_site_keys, shader->site_count);
    pthread_mutex_lock(&shader->store->lock);
    if (shader->seen)
        memcpy(keys, shader->seen, shader->site_count * sizeof(*keys));
    pthread_mutex_unlock(&shader->store->lock);

    static const struct abi_resources nothing_bound;
    for (uint32_t i = 0; i < routine->specialized_sites; i++) {
        struct lower_image_key unused;
        if (lower_image_site_key(&shader->sites[i], &nothing_bound, &unused))
            keys[i] = (struct lower_image_site_keys){.keys = {routine->site_keys[i]}, .count = 1, .certain = true};
    }
    return keys;
}

static void build_machine_code(struct util_arena *arena, void *context)
{
    struct build *build = context;
    struct program_routine *routine = build->routine;
    const struct ir_flat *flat = lower(arena, build, routine->shader ? collect_site_keys(arena, routine) : NULL);
    if (flat->instr_count > MAX_INSTRS_WITH_IMAGES && routine->shader && routine->shader->site_count)
        flat = lower(arena, build, NULL);

    routine->fused_instr_count = flat->instr_count;
    if (flat->instr_count <= build->affordable_instrs)
        build->status = program_jit_compile(flat, build->name, &routine->store->stopping, &routine->machine_code,
                                            build->message, build->message_bytes);
    else
        build->status =
            program_jit_find(flat, build->name, &routine->machine_code) ? PROGRAM_JIT_OK : PROGRAM_JIT_CANCELLED;
    if (build->status == PROGRAM_JIT_OK) {
        routine->scratch_bytes = flat->scratch_bytes;
        atomic_store_explicit(&routine->entry, routine->machine_code.entry, memory_order_release);
    }
}

enum program_jit_status program_compile(struct program_routine *routine, uint64_t affordable_instrs, char *message,
                                        size_t message_bytes)
{
    struct build build = {routine->recipe,
                          routine->key,
                          routine->shader,
                          .routine = routine,
                          .affordable_instrs = affordable_instrs,
                          .status = PROGRAM_JIT_REFUSED,
                          .message = message,
                          .message_bytes = message_bytes};
    snprintf(build.name, sizeof(build.name), "%s_%08" PRIx32, routine->recipe->name, (uint32_t)routine->digest.low);
    snprintf(message, message_bytes, "no memory");
    uint64_t start_ns = util_time_ns(), traced = util_trace_begin();
    program_with_arena(build_machine_code, &build);
    util_trace_end(traced, "compile", build.name);
    if (build.status == PROGRAM_JIT_OK)
        util_log(UTIL_LOG_DEBUG, "%s, of %u instructions, has machine code after %.1f ms", build.name,
                 routine->fused_instr_count, (double)(util_time_ns() - start_ns) * 1e-6);
    return build.status;
}
