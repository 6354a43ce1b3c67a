/* The `dump` command. It takes the steps that fused code takes, and stops after the one that was asked for. */
#include "compiler/lower/image/image.h"
#include "compiler/lower/stage/compute.h"
#include "compiler/passes/passes.h"
#include "program/code/llvm.h"
#include "tool.h"
#include <stdlib.h>

struct dump {
    const char *wanted;
    const char *steps; /* Those so far. */
    bool is_done;
};

static bool is_wanted(struct dump *dump, const char *step)
{
    dump->steps = dump->steps ? tool_format("%s, %s", dump->steps, step) : step;
    const bool wanted = !strcasecmp(step, dump->wanted);
    dump->is_done |= wanted;
    return wanted;
}

static void observe(const struct ir_function *fn, const char *step, void *context)
{
    if (is_wanted(context, step))
        ir_print(fn, stdout);
}

static void print_generated(const struct ir_flat *flat, enum gallivm_form form)
{
    struct gallivm_output output = {0};
    if (program_llvm_generate(flat, program_llvm_target(), form, NULL, &output) != PROGRAM_CODE_OK)
        tool_fail("LLVM gave no code: %s; try --after flat", output.message);
    fwrite(output.bytes, 1, output.size_bytes, stdout);
    free(output.bytes);
}

/* The code around a graphics stage depends on a pipeline's state, so only the shader's body is built. The other stages
 * have no such form. */
static void dump_routine(struct dump *dump, const struct shader *shader)
{
    const enum shader_stage stage = shader->info.stage;
    struct ir_builder b = ir_builder_for(ir_function_new(tool_arena()));
    if (stage == SHADER_COMPUTE)
        lower_compute_recipe.build(&b, &(struct lower_job){.shader = shader, .fused = true});
    else if (stage == SHADER_VERTEX || stage == SHADER_FRAGMENT)
        lower_body_routine(&b, shader);
    else
        return;
    struct ir_function *fn = shader->site_count ? lower_images(b.fn, shader, NULL) : b.fn;
    const struct ir_flat *flat = ir_compile_observed(fn, IR_EFFORT_FULL, &(struct ir_observer){observe, dump});
    if (is_wanted(dump, "flat"))
        ir_print_flat(flat, stdout);
    if (is_wanted(dump, "llvm"))
        print_generated(flat, GALLIVM_LLVM_IR);
    if (is_wanted(dump, "assembly"))
        print_generated(flat, GALLIVM_ASSEMBLY);
}

void tool_dump(const struct tool_options *options)
{
    const struct tool_module *module = tool_open_module(options->path);
    const struct shader *shader =
        tool_translate(tool_prepare(module, tool_choose_entry(module, options->entry), options));
    struct dump dump = {options->after ? options->after : "parsing"};
    observe(shader->body, "parsing", &dump);
    for (uint32_t i = 0; dump.is_done && i < shader->function_count; i++) {
        printf("; function %u\n", i);
        ir_print(shader->functions[i], stdout);
    }
    if (!dump.is_done)
        dump_routine(&dump, shader);

    if (!strcasecmp(dump.wanted, "list"))
        puts(dump.steps);
    else if (!dump.is_done)
        tool_fail_usage("there is no step \"%s\"; give --after one of: %s", dump.wanted, dump.steps);
}
