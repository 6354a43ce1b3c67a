/* IR as text, for SCORIA_DUMP and for messages. */
#include "compiler/ir/ir.h"
#include <inttypes.h>

static const char *const type_names[IR_TYPE_COUNT] = {"void", "bool", "u32", "u64", "f32", "f64"};

static void print_constant(enum ir_type type, uint64_t bits, FILE *file)
{
    if (type == IR_BOOL)
        fputs(bits ? "true" : "false", file);
    else if (type == IR_F32)
        fprintf(file, "%.9gf", (double)util_float_from_bits((uint32_t)bits));
    else if (type == IR_F64)
        fprintf(file, "%.17gd", util_double_from_bits(bits));
    else
        fprintf(file, bits < 4096 ? "%" PRIu64 : "0x%" PRIx64, bits);
}

static void print_source(enum ir_op op, enum ir_type type, uint64_t imm, uint32_t id, FILE *file)
{
    static const char *const parameters[] = {"arguments", "worker", "scratch", "lanes"};
    fputc(' ', file);
    if (op == IR_OP_constant)
        print_constant(type, imm, file);
    else if (op == IR_OP_parameter)
        fputs(parameters[imm], file);
    else
        fprintf(file, "%%%u", id);
}

static void print_head(enum ir_op op, enum ir_type type, uint32_t id, uint32_t depth, FILE *file)
{
    fprintf(file, "%*s", (int)(2 * depth), "");
    bool named = type != IR_VOID || op == IR_OP_load || op == IR_OP_image || op == IR_OP_block || op == IR_OP_loop ||
                 op == IR_OP_label;
    if (named)
        fprintf(file, "%%%u = ", id);
    fputs(ir_op_infos[op].name, file);
    if (type != IR_VOID)
        fprintf(file, ".%s", type_names[type]);
}

static void print_tail(enum ir_op op, union ir_immediate imm, struct ir_shape shape, FILE *file)
{
    static const char *const flag_names[] = {"bounded",  "constant",         "readable",  "owned",
                                             "volatile", "often_contiguous", "all_lanes", "often_near"};
    if (op == IR_OP_load || op == IR_OP_store || op == IR_OP_atomic) {
        fprintf(file, " : %ux%u", imm.access.count, imm.access.bytes);
        if (op == IR_OP_atomic)
            fprintf(file, " operation %u", imm.access.atomic);
        for (uint32_t bit = 0; bit < ARRAY_COUNT(flag_names); bit++) {
            if (imm.access.flags >> bit & 1)
                fprintf(file, " %s", flag_names[bit]);
        }
    } else if (op == IR_OP_assume) {
        fprintf(file, " : run %u stride %d", imm.shape.run, imm.shape.stride);
    } else if (imm.bits) {
        fputs(" : ", file);
        print_constant(IR_U64, imm.bits, file);
    }

    if (ir_shape_is_uniform(shape))
        fputs("  ; uniform", file);
    else if (shape.run > 1)
        fprintf(file, "  ; run %u stride %d", shape.run, shape.stride);
    fputc('\n', file);
}

void ir_print(const struct ir_function *fn, FILE *file)
{
    uint32_t depth = 0;
    IR_FOR_EACH(instr, fn) {
        depth -= instr->op == IR_OP_else || instr->op == IR_OP_end;
        print_head(instr->op, instr->type, instr->id, depth, file);
        for (uint32_t i = 0; i < instr->source_count; i++) {
            const struct ir_value *source = instr->src[i];
            print_source(source->op, source->type, source->imm.bits, source->id, file);
        }
        print_tail(instr->op, instr->imm, instr->type == IR_VOID ? IR_VARYING : instr->shape, file);
        depth += ir_opens_scope(instr) || instr->op == IR_OP_else;
    }
}

void ir_print_flat(const struct ir_flat *flat, FILE *file)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(flat);
    fprintf(file, "; %u bytes of scratch, %u of data\n", flat->scratch_bytes, flat->data_bytes);
    for (uint32_t id = 0; id < flat->instr_count; id++) {
        const struct ir_flat_instr *instr = &instrs[id];
        if (instr->op == IR_OP_constant || instr->op == IR_OP_parameter)
            continue;
        print_head(instr->op, instr->type, id, instr->op != IR_OP_label, file);
        const uint32_t *sources = ir_flat_sources(flat, instr);
        for (uint32_t i = 0; i < instr->source_count; i++) {
            const struct ir_flat_instr *source = &instrs[sources[i]];
            print_source(source->op, source->type, source->imm.bits, sources[i], file);
        }
        print_tail(instr->op, instr->imm, instr->type == IR_VOID ? IR_VARYING : instr->shape, file);
    }
}
