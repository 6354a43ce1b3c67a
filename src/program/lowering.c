/* From a source to flat IR. A source's digest covers all that this file reads of it, so that cached code can be found
 * without lowering anything. */
#include "compiler/passes/passes.h"
#include "program/build.h"
#include "program/code/dump.h"
#include <inttypes.h>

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

static bool has_body(const struct program_source *source)
{
    return source->shader && (source->is_fused || !source->recipe || !source->recipe->split);
}

UTIL_BYTES_BEGIN
struct identity {
    struct util_digest recipe, key, shader, site_keys;
    uint64_t is_fused;
};
UTIL_BYTES_END

static struct util_digest digest_of(const struct program_source *source)
{
    const struct program_shader *shader = source->shader;
    struct identity identity = {.is_fused = source->is_fused};
    if (source->recipe) {
        identity.recipe = util_digest(source->recipe->name, strlen(source->recipe->name));
        identity.key = util_digest(source->key, source->recipe->key_bytes);
    }
    if (shader)
        identity.shader = has_body(source) ? shader->content : util_digest(&shader->info, sizeof(shader->info));
    if (shader && source->site_keys)
        identity.site_keys = util_digest(source->site_keys, shader->site_count * sizeof(*source->site_keys));
    return util_digest(&identity, sizeof(identity));
}

struct program_label program_label_of(const struct program_source *source)
{
    struct program_label label = {digest_of(source)};
    (void)snprintf(label.name, sizeof(label.name), "%s_%08" PRIx32 "%s", source->recipe ? source->recipe->name : "body",
                   (uint32_t)label.digest.low, source->is_fused ? "" : "_piece");
    return label;
}

const struct ir_flat *program_lower(struct util_arena *arena, const struct program_source *source,
                                    const struct program_label *label)
{
    const uint64_t traced = util_trace_begin();
    struct shader *shader = NULL, bodiless = {0};
    if (has_body(source)) {
        shader = program_shader_open(source->shader, program_code_number(source->recipe, source->key), arena);
    } else if (source->shader) {
        bodiless.info = source->shader->info;
        shader = &bodiless;
    }

    struct ir_builder b = ir_builder_for(ir_function_new(arena));
    if (source->recipe)
        source->recipe->build(&b, &(struct lower_job){source->key, shader, source->is_fused || has_body(source)});
    else
        lower_body_routine(&b, shader);

    struct ir_function *fn = b.fn;
    if (shader && shader->site_count) {
        /* Loops are unrolled while an image operation is still one instruction with constant operands to find. */
        if (source->is_fused)
            fn = ir_unroll_loops(ir_optimize(fn));
        fn = lower_images(fn, shader, source->site_keys);
    }
    FILE *dump = program_open_dump(label->name, "ir");
    if (dump) {
        ir_print(fn, dump);
        fclose(dump);
    }

    const struct ir_flat *flat = ir_compile(fn, source->is_fused ? IR_EFFORT_FULL : IR_EFFORT_QUICK);
    dump = program_open_dump(label->name, "flat");
    if (dump) {
        ir_print_flat(flat, dump);
        fclose(dump);
    }
    util_trace_end(traced, "lower", label->name);
    return flat;
}
