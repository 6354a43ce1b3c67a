/* Building the list; see list.h. */
#include "direct/machine/list.h"
#include "util/hash.h"

enum { FIRST_CONSTANT_CAPACITY = 128 };
UTIL_ASSERT_FITS(DIRECT_RETURN, 8);

struct direct_list direct_list_new(struct util_arena *arena, uint32_t vector_bytes, uint32_t flat_instr_count)
{
    struct direct_list list = {.arena = arena, .vector_bytes = vector_bytes};
    /* Room for what most functions come to, so that the arrays seldom move. */
    list.instrs.capacity = list.virtuals.capacity = 64 + flat_instr_count * (vector_bytes == 64 ? 4 : 5);
    list.instrs.items = util_arena_take(arena, list.instrs.capacity * sizeof(*list.instrs.items), 8);
    list.virtuals.items = util_arena_take(arena, list.virtuals.capacity * sizeof(*list.virtuals.items), 8);
    for (uint32_t reg = 0; reg < DIRECT_FIRST_FREE_REG; reg++)
        direct_new_reg(&list, DIRECT_GENERAL);
    direct_new_label(&list, false); /* No label has the number 0. */
    return list;
}

direct_reg direct_new_reg(struct direct_list *list, enum direct_class class)
{
    UTIL_PUSH(list->arena, &list->virtuals) = (struct direct_virtual){.class = (uint8_t)class};
    return list->virtuals.count - 1;
}

static uint32_t constant_bytes(const struct direct_list *list, enum direct_class class)
{
    return class == DIRECT_VECTOR ? list->vector_bytes : sizeof(uint64_t);
}

static direct_reg *constant_entry(struct direct_list *list, enum direct_class class, const void *bytes)
{
    uint32_t size_bytes = constant_bytes(list, class);
    for (uint64_t hash = util_hash(bytes, size_bytes);; hash++) {
        direct_reg *entry = &list->constants[hash & (list->constant_capacity - 1)];
        const struct direct_virtual *found = &list->virtuals.items[*entry];
        if (!*entry || (found->class == class && !memcmp(found->constant, bytes, size_bytes)))
            return entry;
    }
}

static void grow_constants(struct direct_list *list)
{
    const direct_reg *old = list->constants;
    uint32_t old_capacity = list->constant_capacity;
    list->constant_capacity = MAX(4 * old_capacity, FIRST_CONSTANT_CAPACITY);
    list->constants = UTIL_NEW(list->arena, direct_reg, list->constant_capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        const struct direct_virtual *constant = &list->virtuals.items[old[i]];
        if (old[i])
            *constant_entry(list, constant->class, constant->constant) = old[i];
    }
}

static direct_reg constant(struct direct_list *list, enum direct_class class, const void *bytes)
{
    if (2 * list->constant_count >= list->constant_capacity)
        grow_constants(list);
    direct_reg *entry = constant_entry(list, class, bytes);
    if (!*entry) {
        *entry = direct_new_reg(list, class);
        list->virtuals.items[*entry].constant = util_arena_copy(list->arena, bytes, constant_bytes(list, class));
        list->constant_count++;
    }
    return *entry;
}

direct_reg direct_number(struct direct_list *list, enum direct_class class, uint64_t bits)
{
    return constant(list, class, &bits);
}

direct_reg direct_vector_constant(struct direct_list *list, const void *bytes)
{
    return constant(list, DIRECT_VECTOR, bytes);
}

struct direct_instr direct_instr(enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg a, direct_reg b)
{
    const struct x86_row *row = &x86_rows[mnemonic];
    struct direct_instr instr = {(uint8_t)mnemonic, (uint8_t)size_bytes};
    if (row->flags & X86_VVVV_LAST) {
        instr.in[X86_RM] = a;
        instr.in[X86_VVVV] = b;
    } else if (b) {
        instr.in[row->kinds[X86_VVVV] ? X86_VVVV : X86_REG] = a;
        instr.in[X86_RM] = b;
    } else {
        instr.in[(row->flags & (X86_TO_RM | X86_TIED)) == X86_TO_RM ? X86_REG : X86_RM] = a;
    }
    return instr;
}

struct direct_instr direct_memory_instr(enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg other,
                                        struct direct_address address)
{
    const struct x86_row *row = &x86_rows[mnemonic];
    struct direct_instr instr = {
        .mnemonic = (uint8_t)mnemonic,
        .size_bytes = (uint8_t)size_bytes,
        .scale = address.index ? MAX(address.scale, 1) : 0,
        .flags = address.at_home ? DIRECT_AT_HOME : DIRECT_MEMORY,
        .in = {[X86_RM] = address.base, [DIRECT_INDEX] = address.index},
        .displacement = address.displacement,
    };
    instr.in[row->kinds[X86_VVVV] && !(row->flags & (X86_TO_RM | X86_TIED)) ? X86_VVVV : X86_REG] = other;
    if (row->flags & (X86_TO_RM | X86_RM_FIRST))
        instr.flags |= DIRECT_EFFECT;
    return instr;
}

static direct_reg new_result(struct direct_list *list, const struct direct_instr *instr)
{
    const struct x86_row *row = &x86_rows[instr->mnemonic];
    enum x86_field field = x86_written_field(row);
    if (field == X86_FIELD_COUNT || (field == X86_RM && instr->flags & DIRECT_MEMORY))
        return DIRECT_NO_REG;
    enum x86_kind kind = row->kinds[field];
    return direct_new_reg(list, kind == X86_K ? DIRECT_MASK : x86_is_vector(kind) ? DIRECT_VECTOR : DIRECT_GENERAL);
}

direct_reg direct_emit(struct direct_list *list, struct direct_instr instr)
{
    if (!instr.def && instr.mnemonic < X86_MNEMONIC_COUNT)
        instr.def = new_result(list, &instr);
    if (instr.def == DIRECT_RAX || instr.mnemonic >= DIRECT_LABEL)
        instr.flags |= DIRECT_EFFECT;
    if (list->second_half)
        instr.flags |= DIRECT_SECOND_HALF;
    if (instr.def) {
        instr.earlier_def = list->virtuals.items[instr.def].last_def;
        list->virtuals.items[instr.def].last_def = list->instrs.count + 1;
    }
    UTIL_PUSH(list->arena, &list->instrs) = instr;
    return instr.def;
}

direct_reg direct_op(struct direct_list *list, enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg a,
                     direct_reg b, int32_t imm)
{
    struct direct_instr instr = direct_instr(mnemonic, size_bytes, a, b);
    instr.imm = imm;
    return direct_emit(list, instr);
}

direct_reg direct_memory_op(struct direct_list *list, enum x86_mnemonic mnemonic, uint32_t size_bytes, direct_reg other,
                            struct direct_address address, int32_t imm)
{
    struct direct_instr instr = direct_memory_instr(mnemonic, size_bytes, other, address);
    instr.imm = imm;
    return direct_emit(list, instr);
}

direct_reg direct_copy(struct direct_list *list, direct_reg to, direct_reg from)
{
    struct direct_virtual source = list->virtuals.items[from];
    direct_reg def = to ? to : direct_new_reg(list, source.class);
    uint8_t mnemonic = source.phi_label ? DIRECT_TAKE : DIRECT_COPY;
    return direct_emit(list, (struct direct_instr){mnemonic, .def = def, .in = {[X86_RM] = from}});
}

uint32_t direct_new_label(struct direct_list *list, bool cold)
{
    UTIL_PUSH(list->arena, &list->labels) = (struct direct_label){.cold = cold || list->cold};
    return list->labels.count - 1;
}

void direct_jump(struct direct_list *list, uint32_t label)
{
    direct_emit(list, (struct direct_instr){DIRECT_JUMP, .imm = (int32_t)label});
}

void direct_branch(struct direct_list *list, enum x86_condition condition, uint32_t label)
{
    direct_emit(list, (struct direct_instr){DIRECT_BRANCH, .condition = (uint8_t)condition, .imm = (int32_t)label});
}

void direct_label(struct direct_list *list, uint32_t label)
{
    uint32_t last = list->instrs.count ? list->instrs.items[list->instrs.count - 1].mnemonic : DIRECT_LABEL;
    if (last != DIRECT_JUMP && last != DIRECT_RETURN)
        direct_jump(list, label);
    direct_emit(list, (struct direct_instr){DIRECT_LABEL, .imm = (int32_t)label});
    list->cold = list->labels.items[label].cold;
}
