/* Flat IR to bytecode, in one sweep that also hands out registers.
 *
 * Registers are reused as soon as a lifetime ends, most recently freed first, so that the file stays in the nearest
 * cache. A constant gets a register only if some instruction needs it in one, and all of those are filled on entry.
 * The block that results holds the header, the blob's data, the constants and the instructions, in that order. */
#include "interp/bytecode.h"
#include "interp/lifetimes.h"
#include <stdlib.h>

enum register_class { CLASS_WORD, CLASS_WIDE, CLASS_TUPLE, CLASS_COUNT };

/* The lists hold an index plus one, and end in zero. */
struct slot {
    uint32_t offset;               /* A value's register, or a label's place among the instructions. */
    uint32_t starting, ending;     /* Lists of the variables and the values whose lifetime does so at this position. */
    uint32_t next_start, next_end; /* next_end also links the values whose registers are free. */
};

struct translator {
    const struct ir_flat *flat;
    const struct ir_flat_instr *instrs;
    const struct interp_alu_handlers *alu;
    const struct interp_control_handlers *control;
    const struct interp_memory_handlers *memory;

    struct interp_lifetime *lifetimes;
    struct slot *slots;
    uint32_t free_registers[CLASS_COUNT];
    uint32_t register_bytes;
    uint32_t zeros; /* A register, once one is needed. */

    uint8_t *data, *bytecode;
    struct interp_constant *constants;
    uint32_t constant_count, bytecode_bytes;
    uint32_t chain_length;
    uint32_t *branches; /* Their places; each has labels for its targets until the end. */
    uint32_t branch_count;
};

static bool is_wide(const struct translator *t, uint32_t value)
{
    return ir_type_bytes(t->instrs[value].type) == 8;
}

static bool is_uniform(const struct translator *t, uint32_t value)
{
    return ir_shape_is_uniform(t->instrs[value].shape);
}

static bool is_constant(const struct translator *t, uint32_t value)
{
    return t->instrs[value].op == IR_OP_constant;
}

static bool is_filled_on_entry(const struct ir_flat_instr *instr)
{
    return instr->op == IR_OP_constant || instr->op == IR_OP_data;
}

static const uint32_t *sources_of(const struct translator *t, uint32_t value)
{
    return ir_flat_sources(t->flat, &t->instrs[value]);
}

static enum register_class class_of(const struct translator *t, uint32_t value)
{
    return t->instrs[value].type == IR_VOID ? CLASS_TUPLE : is_wide(t, value) ? CLASS_WIDE : CLASS_WORD;
}

static uint32_t new_register(struct translator *t, enum register_class class)
{
    uint32_t offset = t->register_bytes;
    t->register_bytes += (uint32_t)INTERP_ROW_BYTES << class;
    return offset;
}

static void start_lifetime(struct translator *t, uint32_t value, uint32_t at)
{
    enum register_class class = class_of(t, value);
    struct slot *slot = &t->slots[value];
    if (t->free_registers[class]) {
        const struct slot *freed = &t->slots[t->free_registers[class] - 1];
        slot->offset = freed->offset;
        t->free_registers[class] = freed->next_end;
    } else {
        slot->offset = new_register(t, class);
    }
    struct slot *end = &t->slots[MIN(MAX(t->lifetimes[value].last, at + 1), t->flat->instr_count - 1)];
    slot->next_end = end->ending;
    end->ending = value + 1;
}

/* Frees first, so that a result can take the place of a source. */
static void advance_lifetimes(struct translator *t, uint32_t at)
{
    for (uint32_t link = t->slots[at].ending; link;) {
        struct slot *slot = &t->slots[link - 1];
        uint32_t *free_list = &t->free_registers[class_of(t, link - 1)];
        uint32_t next = slot->next_end;
        slot->next_end = *free_list;
        *free_list = link;
        link = next;
    }
    for (uint32_t link = t->slots[at].starting; link; link = t->slots[link - 1].next_start)
        start_lifetime(t, link - 1, at);
}

static uint32_t constant_register(struct translator *t, enum register_class class, uint64_t pattern)
{
    uint32_t offset = new_register(t, class);
    for (uint32_t row = 0; row < 1U << class; row++) {
        t->constants[t->constant_count++] =
            (struct interp_constant){.row = offset + row * INTERP_ROW_BYTES, .bits = pattern};
    }
    return offset;
}

static uint64_t constant_pattern(const struct translator *t, const struct ir_flat_instr *instr)
{
    if (instr->op == IR_OP_data)
        return (uintptr_t)(t->data + instr->imm.bits);
    if (instr->type == IR_BOOL)
        return instr->imm.bits ? UINT64_MAX : 0;
    return ir_type_bytes(instr->type) == 8 ? instr->imm.bits : (uint32_t)instr->imm.bits * UINT64_C(0x100000001);
}

static uint32_t register_of(struct translator *t, uint32_t value)
{
    uint32_t row = 0;
    for (; t->lifetimes[value].home != value; value = t->lifetimes[value].home) {
        if (t->instrs[value].op == IR_OP_result)
            row = (uint32_t)t->instrs[value].imm.bits;
    }
    struct slot *slot = &t->slots[value];
    if (!slot->offset && is_filled_on_entry(&t->instrs[value]))
        slot->offset = constant_register(t, class_of(t, value), constant_pattern(t, &t->instrs[value]));
    return slot->offset + row * INTERP_ROW_BYTES;
}

static uint32_t result_register(struct translator *t, uint32_t value)
{
    if (t->lifetimes[value].home == value)
        start_lifetime(t, value, value);
    return register_of(t, value);
}

static void *append(struct translator *t, size_t instr_bytes)
{
    void *instr = t->bytecode + t->bytecode_bytes;
    t->bytecode_bytes += (uint32_t)instr_bytes;
    t->chain_length++;
    return instr;
}

static struct interp_branch *end_chain(struct translator *t, interp_handler *run)
{
    struct interp_branch *branch = append(t, sizeof(*branch));
    *branch = (struct interp_branch){.run = run, .instr_count = t->chain_length, .targets[1] = sizeof(*branch)};
    t->chain_length = 0;
    return branch;
}

static void emit_branch(struct translator *t, interp_handler *run, uint32_t condition, uint32_t if_true,
                        uint32_t if_false)
{
    t->branches[t->branch_count++] = t->bytecode_bytes;
    struct interp_branch *branch = end_chain(t, run);
    branch->condition = condition;
    branch->targets[0] = (int32_t)if_false;
    branch->targets[1] = (int32_t)if_true;
}

static void emit_plain(struct translator *t, interp_handler *run, uint32_t at)
{
    struct interp_instr *instr = append(t, sizeof(*instr));
    *instr = (struct interp_instr){.run = run, .result = result_register(t, at)};
    for (uint32_t i = 0; i < t->instrs[at].source_count; i++)
        instr->sources[i] = register_of(t, sources_of(t, at)[i]);
}

/* A plain instruction with its immediate after it. */
static void emit_special(struct translator *t, interp_handler *run, uint32_t at, uint64_t imm)
{
    static_assert(offsetof(struct interp_special, imm) == sizeof(struct interp_instr), "they start alike");
    emit_plain(t, run, at);
    memcpy(t->bytecode + t->bytecode_bytes, &imm, sizeof(imm));
    t->bytecode_bytes += sizeof(imm);
}

static bool lacks_vector_instruction(enum ir_op op)
{
    switch (op) {
    case IR_OP_udiv:
    case IR_OP_umod:
    case IR_OP_idiv:
    case IR_OP_irem:
    case IR_OP_popcount:
    case IR_OP_clz:
    case IR_OP_ctz: return true;
    default: return false;
    }
}

static void emit_table_op(struct translator *t, uint32_t at)
{
    enum ir_op op = t->instrs[at].op;
    const struct ir_op_info *info = &ir_op_infos[op];
    bool wide = false;
    for (uint32_t i = 0; i < info->source_count; i++)
        wide |= info->sources[i] == IR_T && is_wide(t, sources_of(t, at)[i]);

    if (!wide && lacks_vector_instruction(op) && is_uniform(t, at))
        emit_special(t, t->control->evaluate_uniform, at, op);
    else
        emit_plain(t, !wide && t->alu->native[op] ? t->alu->native[op] : t->alu->from_table[op][wide], at);
}

static void emit_copy(struct translator *t, bool wide, uint32_t to, uint32_t from)
{
    if (to != from) {
        struct interp_instr *instr = append(t, sizeof(*instr));
        *instr = (struct interp_instr){t->control->copy[wide], to, {from}};
    }
}

static bool is_op_with_constant(const struct translator *t, uint32_t value, enum ir_op op)
{
    return t->instrs[value].op == op && is_constant(t, sources_of(t, value)[1]);
}

static uint64_t second_constant(const struct translator *t, uint32_t value)
{
    return t->instrs[sources_of(t, value)[1]].imm.bits;
}

/* Whether the offset is 4 * lane_index + *first. */
static bool is_row_offset(const struct translator *t, uint32_t offset, uint32_t *first)
{
    *first = 0;
    if (is_op_with_constant(t, offset, IR_OP_iadd)) {
        *first = (uint32_t)second_constant(t, offset);
        offset = sources_of(t, offset)[0];
    }
    bool times_four = (is_op_with_constant(t, offset, IR_OP_ishl) && second_constant(t, offset) == 2) ||
                      (is_op_with_constant(t, offset, IR_OP_imul) && second_constant(t, offset) == 4);
    return times_four && t->instrs[sources_of(t, offset)[0]].op == IR_OP_lane_index;
}

/* The handler for an access that needs only its base and *displacement, if it is one. */
static interp_handler *direct_handler(const struct translator *t, uint32_t at, uint32_t *displacement)
{
    const struct ir_flat_instr *instr = &t->instrs[at];
    const uint32_t *sources = sources_of(t, at);
    struct ir_access access = instr->imm.access;
    uint32_t mask = sources[IR_SOURCE_MASK], offset = sources[IR_SOURCE_OFFSET];
    if (instr->op == IR_OP_atomic || access.flags & (IR_BOUNDED | IR_VOLATILE) || access.count > 1 ||
        access.bytes < 4 || !is_constant(t, mask) || !t->instrs[mask].imm.bits ||
        !is_uniform(t, sources[IR_SOURCE_BASE]))
        return NULL;

    if (instr->op == IR_OP_load && is_constant(t, offset)) {
        *displacement = (uint32_t)t->instrs[offset].imm.bits;
        return t->memory->load_field[access.bytes == 8];
    }
    if (access.bytes == 4 && is_row_offset(t, offset, displacement))
        return instr->op == IR_OP_load ? t->memory->load_row : t->memory->store_row;
    return NULL;
}

static interp_handler *general_handler(const struct translator *t, uint32_t at)
{
    const struct ir_flat_instr *instr = &t->instrs[at];
    const uint32_t *sources = sources_of(t, at);
    struct ir_access access = instr->imm.access;
    bool uniform_base = is_uniform(t, sources[IR_SOURCE_BASE]);
    bool plain_words = access.bytes == 4 && !(access.flags & IR_VOLATILE) && uniform_base;
    if (instr->op == IR_OP_atomic)
        return t->memory->atomic;
    struct ir_shape shape = t->instrs[sources[IR_SOURCE_OFFSET]].shape;
    bool by_quads = uniform_base && shape.run >= 4 && access.count == 1 && !(access.flags & IR_VOLATILE);
    bool quad_rows = by_quads && plain_words && shape.stride == 4;
    if (instr->op == IR_OP_store && quad_rows && (access.flags & (IR_OWNED | IR_BOUNDED)) == IR_OWNED)
        return t->memory->store_owned_quads;
    bool one_place = uniform_base && ir_shape_is_uniform(shape) && is_uniform(t, sources[IR_SOURCE_LIMIT]);
    if (instr->op == IR_OP_store && one_place)
        return t->memory->store_uniform;
    if (instr->op == IR_OP_store)
        return plain_words ? t->memory->store_words : t->memory->store;
    if (one_place && is_uniform(t, sources[IR_SOURCE_MASK]))
        return plain_words && access.count == 1 ? t->memory->load_uniform_word : t->memory->load_uniform;
    if (quad_rows)
        return t->memory->load_quads;
    if (by_quads && shape.stride == 0 && (access.bytes == 2 || access.bytes == 4))
        return t->memory->load_for_quads;
    return plain_words ? t->memory->load_words : t->memory->load;
}

static void emit_access(struct translator *t, uint32_t at)
{
    const struct ir_flat_instr *flat_instr = &t->instrs[at];
    const uint32_t *sources = sources_of(t, at);
    struct interp_access *instr = append(t, sizeof(*instr));
    *instr = (struct interp_access){.base = register_of(t, sources[IR_SOURCE_BASE]), .access = flat_instr->imm.access};

    instr->run = direct_handler(t, at, &instr->displacement);
    if (!instr->run) {
        uint32_t offset = sources[IR_SOURCE_OFFSET];
        instr->run = general_handler(t, at);
        instr->mask = register_of(t, sources[IR_SOURCE_MASK]);
        instr->displacement = is_constant(t, offset) ? (uint32_t)t->instrs[offset].imm.bits : 0;
        if (is_constant(t, offset) && !t->zeros)
            t->zeros = constant_register(t, CLASS_WORD, 0);
        instr->offset = is_constant(t, offset) ? t->zeros : register_of(t, offset);
        if (instr->access.flags & IR_BOUNDED)
            instr->limit = register_of(t, sources[IR_SOURCE_LIMIT]);
    }

    for (uint32_t i = IR_SOURCE_VALUE; i < flat_instr->source_count; i++)
        instr->values[i - IR_SOURCE_VALUE] = register_of(t, sources[i]);
    if (flat_instr->op == IR_OP_atomic && instr->access.atomic != IR_ATOMIC_COMPARE_EXCHANGE)
        instr->values[1] = instr->values[0];
    if (flat_instr->op != IR_OP_store)
        instr->values[flat_instr->op == IR_OP_load ? 0 : 3] = result_register(t, at);
}

/* Whether three instructions from here on are a branch on lane_bits(x) being zero or not, and nothing else. */
static bool starts_branch_on_any(const struct translator *t, uint32_t at)
{
    if (t->instrs[at].op != IR_OP_lane_bits || at + 2 >= t->flat->instr_count)
        return false;
    return (is_op_with_constant(t, at + 1, IR_OP_ine) || is_op_with_constant(t, at + 1, IR_OP_ieq)) &&
           sources_of(t, at + 1)[0] == at && second_constant(t, at + 1) == 0 && t->instrs[at + 2].op == IR_OP_branch &&
           sources_of(t, at + 2)[0] == at + 1 && t->lifetimes[at].use_count == 1 && t->lifetimes[at + 1].use_count == 1;
}

static void emit_branch_on_any(struct translator *t, uint32_t at)
{
    const uint32_t *labels = sources_of(t, at + 2) + 1;
    bool on_none = t->instrs[at + 1].op == IR_OP_ieq;
    emit_branch(t, t->control->branch_any, register_of(t, sources_of(t, at)[0]), labels[on_none], labels[!on_none]);
}

static void emit_instr(struct translator *t, uint32_t at)
{
    const struct ir_flat_instr *instr = &t->instrs[at];
    const struct interp_control_handlers *control = t->control;
    const uint32_t *sources = sources_of(t, at);
    bool wide = is_wide(t, at);
    switch (instr->op) {
    case IR_OP_constant:
    case IR_OP_data:
    case IR_OP_variable:
    case IR_OP_as_f32:
    case IR_OP_as_u32:
    case IR_OP_as_f64:
    case IR_OP_as_u64:
    case IR_OP_assume:
    case IR_OP_result: break;
    case IR_OP_parameter: emit_special(t, control->parameter[wide], at, instr->imm.bits); break;
    case IR_OP_lane_index: emit_plain(t, control->lane_index, at); break;
    case IR_OP_lane_bits: emit_plain(t, control->lane_bits, at); break;
    case IR_OP_lane_mask: emit_plain(t, control->lane_mask, at); break;
    case IR_OP_shuffle:
        emit_special(t, is_uniform(t, sources[1]) ? control->broadcast[wide] : control->shuffle[wide], at, 0);
        break;
    case IR_OP_swizzle: emit_special(t, control->swizzle[wide], at, instr->imm.bits); break;
    case IR_OP_call: emit_special(t, control->call, at, instr->imm.bits); break;
    case IR_OP_load:
    case IR_OP_store:
    case IR_OP_atomic: emit_access(t, at); break;
    case IR_OP_fence:
        *(struct interp_instr *)append(t, sizeof(struct interp_instr)) = (struct interp_instr){control->fence};
        break;
    case IR_OP_get: emit_copy(t, wide, result_register(t, at), register_of(t, sources[0])); break;
    case IR_OP_set: emit_copy(t, is_wide(t, sources[1]), register_of(t, sources[0]), register_of(t, sources[1])); break;
    case IR_OP_label: t->slots[at].offset = t->bytecode_bytes; break;
    case IR_OP_exit: end_chain(t, control->exit); break;
    case IR_OP_jump:
        if (sources[0] != at + 1)
            emit_branch(t, control->jump, 0, sources[0], sources[0]);
        break;
    case IR_OP_branch: emit_branch(t, control->branch, register_of(t, sources[0]), sources[1], sources[2]); break;
    default:
        assert(instr->op < IR_TABLE_OP_COUNT);
        emit_table_op(t, at);
        break;
    }
}

static void emit_function(struct translator *t)
{
    for (uint32_t at = 0; at < t->flat->instr_count; at++) {
        if (t->instrs[at].op == IR_OP_variable && t->lifetimes[at].use_count) {
            struct slot *start = &t->slots[t->lifetimes[at].first];
            t->slots[at].next_start = start->starting;
            start->starting = at + 1;
        }
    }

    struct interp_fill *fill = append(t, sizeof(*fill));
    for (uint32_t at = 0; at < t->flat->instr_count; at++) {
        if (t->chain_length >= INTERP_MAX_CHAIN)
            end_chain(t, t->control->jump);
        advance_lifetimes(t, at);
        if (starts_branch_on_any(t, at)) {
            emit_branch_on_any(t, at);
            advance_lifetimes(t, ++at);
            advance_lifetimes(t, ++at);
        } else {
            emit_instr(t, at);
        }
    }
    *fill = (struct interp_fill){t->control->fill, t->constants, t->constant_count};

    for (uint32_t i = 0; i < t->branch_count; i++) {
        struct interp_branch *branch = (struct interp_branch *)(t->bytecode + t->branches[i]);
        for (uint32_t taken = 0; taken < 2; taken++)
            branch->targets[taken] = (int32_t)(t->slots[branch->targets[taken]].offset - t->branches[i]);
    }
}

/* Allocates for the most that the blob can need, and points the translator at the parts. */
static struct interp_code *allocate_code(struct translator *t)
{
    size_t constant_count = 1, chain_count = t->flat->instr_count / (INTERP_MAX_CHAIN - 1) + 1;
    size_t bytecode_bytes = sizeof(struct interp_fill) + chain_count * sizeof(struct interp_branch);
    for (uint32_t at = 0; at < t->flat->instr_count; at++) {
        const struct ir_flat_instr *instr = &t->instrs[at];
        if (is_filled_on_entry(instr))
            constant_count += 1 + is_wide(t, at);
        else if (ir_op_infos[instr->op].flags & IR_MASKED)
            bytecode_bytes += sizeof(struct interp_access);
        else
            bytecode_bytes += sizeof(struct interp_special);
    }

    size_t data_at = util_align(sizeof(struct interp_code), 64);
    size_t constants_at = data_at + util_align(t->flat->data_bytes, 64);
    size_t bytecode_at = constants_at + constant_count * sizeof(struct interp_constant);
    uint8_t *block = aligned_alloc(64, util_align(bytecode_at + bytecode_bytes, 64));
    if (!block)
        return NULL;
    t->data = memcpy(block + data_at, ir_flat_data(t->flat), t->flat->data_bytes);
    t->constants = (struct interp_constant *)(block + constants_at);
    t->bytecode = block + bytecode_at;
    return (struct interp_code *)block;
}

struct interp_code *interp_translate(const struct ir_flat *flat)
{
    static_assert(sizeof(struct interp_frame) <= INTERP_ROW_BYTES, "the frame takes the first row");
    struct translator t = {
        .flat = flat,
        .instrs = ir_flat_instrs(flat),
        .alu = UTIL_ISA_PICK(interp_alu),
        .control = UTIL_ISA_PICK(interp_control),
        .memory = UTIL_ISA_PICK(interp_memory),
        .lifetimes = interp_find_lifetimes(flat),
        .slots = calloc(flat->instr_count, sizeof(*t.slots)),
        .branches = malloc(flat->instr_count * sizeof(*t.branches)),
        .register_bytes = INTERP_ROW_BYTES,
    };
    struct interp_code *code = t.lifetimes && t.slots && t.branches ? allocate_code(&t) : NULL;
    if (code) {
        emit_function(&t);
        *code = (struct interp_code){.entry = t.bytecode, .register_bytes = t.register_bytes};
    }
    free(t.lifetimes);
    free(t.slots);
    free(t.branches);
    return code;
}

void interp_free(struct interp_code *code)
{
    free(code);
}
