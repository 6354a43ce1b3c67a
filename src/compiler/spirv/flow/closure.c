/* A function that stays is first emitted like any other, so its draft refers to the body's own variables for Private
 * variables, outputs and the state of the invocation, and reads inputs. Closing it passes those through the frame.
 *
 * The caller then refers to them in turn. If it is a draft too, closing it hands them on. */
#include "compiler/spirv/flow/closure.h"
#include "compiler/ir/clone.h"
#include "compiler/spirv/values.h"

struct spirv_frame spirv_new_frame(void)
{
    return (struct spirv_frame){sizeof(struct shader_frame)};
}

struct spirv_row spirv_add_row(struct spirv_frame *frame, enum ir_type type, bool is_uniform)
{
    const uint32_t size_bytes = ir_type_bytes(type) * (is_uniform ? 1 : ABI_LANES);
    const uint32_t offset_bytes = (uint32_t)util_align(frame->size_bytes, MIN(size_bytes, 64));
    frame->size_bytes = offset_bytes + size_bytes;
    return (struct spirv_row){offset_bytes, (uint8_t)type, is_uniform};
}

/* Only a callee loads uniform rows, and it never writes them. */
struct ir_value *spirv_load_row(struct ir_builder *b, struct ir_value *address, struct spirv_row row)
{
    if (row.is_uniform)
        return ir_load_field(b, row.type, address, row.offset_bytes);
    struct ir_value *value = ir_load_lanes(b, row.type == IR_BOOL ? IR_U32 : row.type, address, row.offset_bytes);
    return row.type == IR_BOOL ? ir_ine_imm(b, value, 0) : value;
}

void spirv_store_row(struct ir_builder *b, struct ir_value *address, struct spirv_row row, struct ir_value *value)
{
    if (row.is_uniform)
        ir_store(b, (struct ir_address){address, ir_u32(b, row.offset_bytes), .flags = IR_OWNED}, value);
    else
        ir_store_all_lanes(b, address, row.offset_bytes, row.type == IR_BOOL ? spirv_as_integer(b, value) : value);
}

struct closure {
    struct spirv_parser *p;
    struct spirv_frame *frame;
    const struct ir_value **own; /* By id: the draft's instructions. A global may have the same id as one. */
    uint32_t *global_imports;    /* By a global's id: the number of its import, plus one. */
    uint32_t *input_imports;     /* The same, by the id of an `input`. */
    struct ir_value **stand_ins; /* By import. */
};

static bool is_global(const struct closure *c, const struct ir_function *draft, const struct ir_value *value)
{
    return !ir_is_floating(value) && (value->id >= draft->value_count || c->own[value->id] != value);
}

static bool only_a_body_can(const struct ir_value *instr)
{
    return instr->op == IR_OP_barrier || instr->op == IR_OP_output || instr->op == IR_OP_read_back ||
           instr->op == IR_OP_emit || instr->op == IR_OP_cut ||
           (instr->op == IR_OP_input && !ir_is_constant(instr->src[0]));
}

static uint32_t import_input(struct closure *c, const struct ir_value *input)
{
    struct spirv_frame *frame = c->frame;
    const uint32_t slot = (uint32_t)input->imm.bits, vertex = (uint32_t)input->src[0]->imm.bits;
    spirv_charge(c->p, frame->imports.count / 64);
    for (uint32_t i = 0; i < frame->imports.count; i++) {
        const struct spirv_import *import = &frame->imports.items[i];
        if (!import->global && import->slot == slot && import->vertex == vertex)
            return i + 1;
    }
    const struct spirv_row row = spirv_add_row(frame, input->type, shader_slot_is_uniform(slot));
    UTIL_PUSH(c->p->arena, &frame->imports) = (struct spirv_import){NULL, slot, vertex, .row = row};
    return frame->imports.count;
}

static void import_global(struct closure *c, struct ir_value *global, bool is_written)
{
    struct spirv_frame *frame = c->frame;
    assert(global->id < c->p->global_value_count);
    uint32_t *number = &c->global_imports[global->id];
    if (!*number) {
        const struct spirv_row row = spirv_add_row(frame, global->type, global->op != IR_OP_variable);
        UTIL_PUSH(c->p->arena, &frame->imports) = (struct spirv_import){global, .row = row};
        *number = frame->imports.count;
    }
    frame->imports.items[*number - 1].is_written |= is_written;
}

static bool find_imports(struct closure *c, const struct ir_function *draft)
{
    IR_FOR_EACH(instr, draft) {
        if (only_a_body_can(instr))
            return false;
        c->own[instr->id] = instr;
        if (instr->op == IR_OP_input && instr->imm.bits != SHADER_SLOT_RESOURCES)
            c->input_imports[instr->id] = import_input(c, instr);
        for (uint32_t i = 0; i < instr->source_count; i++) {
            if (is_global(c, draft, instr->src[i]))
                import_global(c, instr->src[i], instr->op == IR_OP_set && i == 0);
        }
    }
    return true;
}

static void copy_draft(const struct closure *c, struct ir_builder *b, const struct ir_function *draft)
{
    struct ir_cloner cloner = ir_cloner_for(b, draft);
    IR_FOR_EACH(instr, draft) {
        if (c->input_imports[instr->id]) {
            cloner.copies[instr->id] = c->stand_ins[c->input_imports[instr->id] - 1];
            continue;
        }
        struct ir_value *sources[IR_MAX_SOURCES];
        for (uint32_t i = 0; i < instr->source_count; i++) {
            const struct ir_value *source = instr->src[i];
            sources[i] = ir_is_floating(source)        ? ir_emit(b, source->op, source->type, source->imm, 0, NULL)
                         : is_global(c, draft, source) ? c->stand_ins[c->global_imports[source->id] - 1]
                                                       : cloner.copies[source->id];
        }
        ir_clone_with(&cloner, instr, sources);
    }
}

struct ir_function *spirv_close_function(struct spirv_parser *p, const struct ir_function *draft,
                                         struct spirv_frame *frame)
{
    spirv_charge(p, draft->value_count / 2 + p->global_value_count / 64);
    struct closure c = {p, frame, UTIL_NEW(p->arena, const struct ir_value *, draft->value_count),
                        UTIL_NEW(p->arena, uint32_t, p->global_value_count),
                        UTIL_NEW(p->arena, uint32_t, draft->value_count)};
    if (!find_imports(&c, draft))
        return NULL;

    struct ir_builder b = ir_builder_for(ir_function_new(p->arena));
    struct ir_value *address = ir_parameter(&b, ABI_PARAMETER_ARGUMENTS);
    c.stand_ins = UTIL_NEW(p->arena, struct ir_value *, frame->imports.count);
    for (uint32_t i = 0; i < frame->imports.count; i++) {
        const struct spirv_import *import = &frame->imports.items[i];
        struct ir_value *value = spirv_load_row(&b, address, import->row);
        c.stand_ins[i] = import->global && import->global->op == IR_OP_variable ? ir_variable_from(&b, value) : value;
    }
    copy_draft(&c, &b, draft);
    for (uint32_t i = 0; i < frame->imports.count; i++) {
        if (frame->imports.items[i].is_written)
            spirv_store_row(&b, address, frame->imports.items[i].row, ir_get(&b, c.stand_ins[i]));
    }
    return b.fn;
}

void spirv_store_imports(struct ir_builder *b, struct ir_value *address, const struct spirv_frame *frame)
{
    const struct spirv_row resources = {offsetof(struct shader_frame, resources), IR_U64, true};
    spirv_store_row(b, address, resources, shader_input(b, SHADER_SLOT_RESOURCES, NULL));
    for (uint32_t i = 0; i < frame->imports.count; i++) {
        const struct spirv_import *import = &frame->imports.items[i];
        struct ir_value *value = import->global;
        if (!value)
            value = shader_input(b, import->slot, ir_u32(b, import->vertex));
        spirv_store_row(b, address, import->row, value->op == IR_OP_variable ? ir_get(b, value) : value);
    }
}

void spirv_load_exports(struct ir_builder *b, struct ir_value *address, const struct spirv_frame *frame)
{
    for (uint32_t i = 0; i < frame->imports.count; i++) {
        const struct spirv_import *import = &frame->imports.items[i];
        if (import->is_written)
            ir_set(b, import->global, spirv_load_row(b, address, import->row));
    }
}
