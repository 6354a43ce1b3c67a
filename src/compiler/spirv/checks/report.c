/* Code that reports to the user: debugPrintfEXT, and the way in which every check names its place and invocation. */
#include "abi/report.h"
#include "compiler/spirv/checks/report.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/values.h"
#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <stdarg.h>

enum { MAX_QUOTED_BYTES = 160, FORMAT_BYTES = 768, ARGUMENT_BYTES = ABI_LANES * sizeof(uint64_t) };

struct arguments {
    struct ir_value *values[ABI_MAX_REPORT_ARGUMENTS];
    uint8_t integer_bits[ABI_MAX_REPORT_ARGUMENTS];
    uint32_t count;
};

/* `bits` is the width of an integer. */
static void add_argument(struct spirv_parser *p, struct arguments *arguments, struct ir_value *value, uint32_t bits)
{
    struct ir_builder *b = &p->b;
    SPIRV_REQUIRE(p, arguments->count < ABI_MAX_REPORT_ARGUMENTS, "it prints more than %u numbers",
                  ABI_MAX_REPORT_ARGUMENTS);
    arguments->integer_bits[arguments->count] = ir_type_is_float(value->type) ? 0 : (uint8_t)bits;
    value = spirv_as_integer(b, value->type == IR_F32 ? ir_f2f64(b, value) : value);
    arguments->values[arguments->count++] = spirv_resize(b, value, 64, false);
}

static void call_report(struct spirv_parser *p, bool is_fault, const char *format, const struct arguments *arguments)
{
    struct ir_builder *b = &p->b;
    const size_t format_bytes = strlen(format) + 1;
    spirv_charge(p, format_bytes / 16);
    struct abi_report *report = util_arena_alloc(p->arena, sizeof(*report) + format_bytes);
    report->is_fault = is_fault;
    report->argument_count = (uint8_t)arguments->count;
    memcpy(report->integer_bits, arguments->integer_bits, arguments->count);
    memcpy(report->format, format, format_bytes);

    struct ir_value *frame = ir_scratch(b, MAX(arguments->count, 1) * ARGUMENT_BYTES);
    for (size_t i = 0; i < arguments->count; i++)
        ir_store_lanes(b, frame, i * ARGUMENT_BYTES, arguments->values[i]);
    ir_call(b, ABI_SERVICE_REPORT, ir_data(b, report, (uint32_t)(sizeof(*report) + format_bytes)), frame);
}

static const char *string_operand(struct spirv_parser *p, uint32_t index)
{
    const char *text = spirv_id(p, spirv_word(p, index))->name;
    SPIRV_REQUIRE(p, text, "id %u is not a string", spirv_word(p, index));
    return text;
}

void spirv_emit_printf(struct spirv_parser *p, uint32_t instruction)
{
    if (instruction != NonSemanticDebugPrintfDebugPrintf)
        return;
    struct ir_builder *b = &p->b;
    struct arguments arguments = {0};
    for (uint32_t index = SPIRV_EXT_OPERANDS + 1; index < p->instr.count; index++) {
        const struct spirv_value value = spirv_operand(p, index);
        const struct spirv_type *const *leaves = spirv_leaves(p, value.type);
        for (uint32_t i = 0; i < value.type->part_count; i++) {
            struct ir_value *part = spirv_is_half(leaves[i]) ? ir_half2f(b, value.parts[i]) : value.parts[i];
            add_argument(p, &arguments, part, leaves[i]->bits);
        }
    }
    struct ir_value *mask = spirv_side_effect_mask(p);
    ir_push_if(b, mask ? mask : ir_bool(b, true));
    call_report(p, false, string_operand(p, SPIRV_EXT_OPERANDS), &arguments);
    ir_pop(b);
}

void spirv_note_line(struct spirv_parser *p)
{
    const bool is_line = p->instr.op == SpvOpLine;
    p->line = is_line ? spirv_word(p, 2) : 0;
    p->file = is_line ? spirv_id(p, spirv_word(p, 1))->name : NULL;
}

/* Debug information has no meaning, so what is malformed in it is passed over. */
void spirv_note_debug_info(struct spirv_parser *p, uint32_t instruction)
{
    if (!p->request->checks || instruction != NonSemanticShaderDebugInfo100DebugLine)
        return;
    const struct spirv_id *source = spirv_id(p, spirv_word(p, SPIRV_EXT_OPERANDS));
    const struct spirv_id *line = spirv_id(p, spirv_word(p, SPIRV_EXT_OPERANDS + 1));
    const struct spirv_instr definition = spirv_instr_at(p, source->offset);
    if (definition.op != SpvOpExtInst || definition.count <= SPIRV_EXT_OPERANDS || line->kind != SPIRV_ID_CONSTANT ||
        line->value.type->kind != SPIRV_INT)
        return;
    p->file = spirv_id(p, definition.words[SPIRV_EXT_OPERANDS])->name;
    p->line = (uint32_t)line->value.parts[0]->imm.bits;
}

const char *spirv_quote(struct spirv_parser *p, const char *text)
{
    char *quoted = UTIL_NEW(p->arena, char, MAX_QUOTED_BYTES + 2);
    for (size_t length = 0; *text && length < MAX_QUOTED_BYTES; text++) {
        quoted[length++] = *text;
        if (*text == '%')
            quoted[length++] = '%';
    }
    return quoted;
}

static void add_inputs(struct spirv_parser *p, struct arguments *arguments, uint32_t first, uint32_t count)
{
    for (uint32_t slot = first; slot < first + count; slot++) {
        struct ir_value *value = shader_input(&p->b, slot, NULL);
        add_argument(p, arguments, first == SHADER_SLOT_FRAG_COORD ? ir_f2u32(&p->b, ir_as_f32(&p->b, value)) : value,
                     32);
    }
}

static const char *describe_invocation(struct spirv_parser *p, struct arguments *arguments)
{
    static const struct description {
        char format[64];
        uint16_t slots[2], counts[2];
    } stages[SHADER_STAGE_COUNT] = {
        [SHADER_VERTEX] = {"vertex %u of instance %u", {SHADER_SLOT_VERTEX_INDEX, SHADER_SLOT_INSTANCE_INDEX}, {1, 1}},
        [SHADER_TESS_CONTROL] = {"control invocation %u of patch %u",
                                 {SHADER_SLOT_INVOCATION_ID, SHADER_SLOT_PRIMITIVE_ID},
                                 {1, 1}},
        [SHADER_TESS_EVALUATION] = {"an evaluation of patch %u", {SHADER_SLOT_PRIMITIVE_ID}, {1}},
        [SHADER_GEOMETRY] = {"geometry invocation %u of primitive %u",
                             {SHADER_SLOT_INVOCATION_ID, SHADER_SLOT_PRIMITIVE_ID},
                             {1, 1}},
        [SHADER_FRAGMENT] = {"the fragment at (%v2u)", {SHADER_SLOT_FRAG_COORD}, {2}},
    };
    static const struct description in_workgroup = {
        "invocation (%v3u) of workgroup (%v3u)", {SHADER_SLOT_LOCAL_ID, SHADER_SLOT_WORKGROUP_ID}, {3, 3}};
    const struct description *who =
        spirv_stage_has(p, SHADER_HAS_WORKGROUP) ? &in_workgroup : &stages[p->shader->info.stage];
    for (uint32_t i = 0; i < 2; i++)
        add_inputs(p, arguments, who->slots[i], who->counts[i]);
    return who->format;
}

/* Pipelines share equal shaders, so the name is only known when one runs. */
static struct ir_value *name_address(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    struct ir_value *resources = shader_input(b, SHADER_SLOT_RESOURCES, NULL);
    struct ir_value *names = ir_load_field(b, IR_U64, resources, offsetof(struct abi_resources, names));
    struct ir_value *own = ir_iadd(b, names, ir_u64(b, p->shader->info.stage * sizeof(struct abi_name)));
    return ir_select(b, ir_ine(b, names, ir_u64(b, 0)), own, names);
}

void spirv_report_fault(struct spirv_parser *p, struct ir_value *condition, struct ir_value *const *values,
                        const char *format, ...)
{
    struct ir_builder *b = &p->b;
    /* A helper's results are thrown away, and it runs on inputs from outside its primitive. */
    if (p->helper)
        condition = ir_iand(b, condition, ir_inot(b, ir_get(b, p->helper)));
    if (ir_is_bits(condition, 0))
        return;
    ir_push_if_odds(b, condition, IR_RARELY);

    struct arguments arguments = {0};
    for (; values && *values; values++)
        add_argument(p, &arguments, *values, 8 * ir_type_bytes((*values)->type));
    char what[FORMAT_BYTES / 2], whole[FORMAT_BYTES];
    va_list list;
    va_start(list, format);
    vsnprintf(what, sizeof(what), format, list);
    va_end(list);

    const char *who = describe_invocation(p, &arguments);
    add_argument(p, &arguments, name_address(p), 64);
    if (p->file)
        snprintf(whole, sizeof(whole), "%s, by %s, at %s:%u%%N", what, who, spirv_quote(p, p->file), p->line);
    else
        snprintf(whole, sizeof(whole), "%s, by %s, at word %u of \"%s\"%%N", what, who, p->instr.offset,
                 spirv_quote(p, p->request->entry_point));
    call_report(p, true, whole, &arguments);
    ir_pop(b);
}
