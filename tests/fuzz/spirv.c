/* Any bytes as a module. What the front end accepts must be valid IR, and go through every pass to bytecode and to
 * machine code. */
#include "compiler/lower/image/image.h"
#include "compiler/passes/passes.h"
#include "direct/direct.h"
#include "fuzz.h"
#include "interp/interp.h"
#include "program/build.h"

/* Stands in for a stage: every slot is a row of the arguments. */
static bool connect(struct ir_builder *b, const struct ir_value *instr, struct ir_value *const *sources,
                    struct ir_value **results, void *context)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    switch (instr->op) {
    case IR_OP_input:
    case IR_OP_read_back:
        assert(instr->imm.bits < SHADER_SLOT_COUNT);
        results[0] =
            (instr->type == IR_U64 ? ir_load_field : ir_load_lanes)(b, instr->type, arguments, 64 * instr->imm.bits);
        return true;
    case IR_OP_output:
        assert(instr->imm.bits < SHADER_SLOT_COUNT);
        ir_store_lanes(b, arguments, 64 * instr->imm.bits, sources[1]);
        return true;
    default: return instr->op == IR_OP_emit || instr->op == IR_OP_cut;
    }
}

static void translate(struct util_arena *arena, void *request)
{
    struct spirv_error error = {{0}};
    const struct shader *shader = spirv_to_shader(arena, request, &error);
    assert(shader || error.message[0]);
    if (!shader)
        return;

    size_t size_bytes;
    const void *saved = ir_serialize(shader->body, arena, &size_bytes);
    assert(ir_deserialize(arena, saved, size_bytes));

    struct ir_builder b = ir_builder_for(ir_function_new(arena));
    ir_push_subgroups(&b, 2);
    ir_inline(&b, shader->body, connect, NULL);
    ir_pop(&b);
    const struct ir_flat *flat = ir_compile(lower_images(b.fn, shader, NULL), IR_EFFORT_FULL);
    interp_free(interp_translate(flat));
    direct_compile(arena, flat);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    for (enum shader_stage stage = 0; stage < SHADER_STAGE_COUNT; stage++) {
        struct lower_binding bindings[FUZZ_BINDINGS];
        struct spirv_request request = fuzz_request((const uint32_t *)data, size_bytes, stage, bindings);
        program_with_arena(translate, &request);
    }
    return 0;
}
