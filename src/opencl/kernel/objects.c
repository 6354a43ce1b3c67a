/* Where a kernel's objects are, and how a pointer leads into one. No access leaves its object: one that would reads
 * zero and writes nothing. */
#include "compiler/spirv/checks/checks.h"
#include "opencl/kernel/kernel.h"

enum { MAX_REGISTER_BYTES = 1024, WORD_BYTES = 4, ROW_BYTES = WORD_BYTES * ABI_LANES, LINE_BYTES = 64 };

struct opencl_object *opencl_new_object(struct spirv_parser *p, SpvStorageClass storage, const struct spirv_type *type)
{
    struct opencl_object *object = UTIL_NEW(p->arena, struct opencl_object, 1);
    *object = (struct opencl_object){spirv_word(p, 2), storage, type};
    object->variable = (struct spirv_variable){.storage = storage, .name = spirv_id(p, object->id)->name};
    spirv_id(p, object->id)->dialect_data = object;
    UTIL_PUSH(p->arena, &opencl_state(p)->objects) = object;
    return object;
}

void opencl_end_objects(struct spirv_parser *p, uint32_t count)
{
    while (opencl_state(p)->objects.count > count)
        spirv_id(p, opencl_state(p)->objects.items[--opencl_state(p)->objects.count]->id)->dialect_data = NULL;
}

static void place_in_registers(struct spirv_parser *p, struct opencl_object *object)
{
    const struct spirv_type *element = object->type;
    while (element->kind == SPIRV_ARRAY || element->kind == SPIRV_VECTOR)
        element = element->element;
    object->register_bytes = element->bits == 64 || element->kind == SPIRV_POINTER ? 8 : WORD_BYTES;
    const uint32_t count = DIV_ROUND_UP(object->size_bytes, object->register_bytes);
    object->registers = spirv_new_parts(p, count);
    for (uint32_t i = 0; i < count; i++)
        object->registers[i] = ir_variable(&p->b, object->register_bytes == 8 ? IR_U64 : IR_U32);
}

static uint32_t lane_bytes(const struct opencl_object *object)
{
    return (uint32_t)util_align(object->size_bytes, WORD_BYTES);
}

static void place_in_scratch(struct spirv_parser *p, struct opencl_object *object)
{
    struct ir_builder *b = &p->b;
    SPIRV_REQUIRE(p, (uint64_t)p->private_bytes + lane_bytes(object) <= SPIRV_MAX_PRIVATE_BYTES,
                  "the kernel passes the limit on private memory, %u bytes for a work-item", SPIRV_MAX_PRIVATE_BYTES);
    p->private_bytes += lane_bytes(object);
    /* With room for an access that is not as aligned as it claims. */
    object->scratch = ir_scratch(b, lane_bytes(object) * ABI_LANES + ROW_BYTES);

    struct ir_for loop;
    struct ir_value *row = ir_push_for(b, &loop, ir_u32(b, 0), ir_u32(b, lane_bytes(object) * ABI_LANES), ROW_BYTES);
    ir_store_all_lanes(b, ir_iadd(b, object->scratch, ir_zext(b, row)), 0, ir_u32(b, 0));
    ir_pop_for(b, &loop);
}

struct opencl_pointer opencl_create_private(struct spirv_parser *p)
{
    struct opencl_object *object =
        opencl_new_object(p, SpvStorageClassFunction, spirv_pointee(p, spirv_result_type(p)));
    object->size_bytes = object->type->size_bytes;
    object->placement = opencl_state(p)->facts->objects[object->id].placement;
    if (object->size_bytes > MAX_REGISTER_BYTES)
        object->placement = MAX(object->placement, OPENCL_INTERLEAVED);
    else
        object->cells = opencl_new_cells(p, DIV_ROUND_UP(object->size_bytes, sizeof(uint64_t)));

    if (object->placement == OPENCL_IN_REGISTERS)
        place_in_registers(p, object);
    else
        place_in_scratch(p, object);
    const struct opencl_pointer start = {ir_u32(&p->b, object->id), ir_u32(&p->b, 0), SpvStorageClassFunction};
    opencl_define_pointer(p, start.object, start.offset);
    return start;
}

struct opencl_object *opencl_known_object(struct spirv_parser *p, const struct ir_value *object)
{
    if (!ir_is_constant(object) || !object->imm.bits || object->imm.bits >= p->id_bound)
        return NULL;
    return spirv_id(p, (uint32_t)object->imm.bits)->dialect_data;
}

/* Space is given on first use, since a module holds the local variables of all its kernels. */
static struct ir_address local_memory(struct spirv_parser *p, struct opencl_object *object)
{
    if (!object->has_start) {
        const uint32_t size_bytes = object->size_bytes;
        SPIRV_REQUIRE(p, size_bytes <= ABI_SHARED_MEMORY_BYTES - p->declared_shared_bytes,
                      "the kernel passes the limit on local memory, %u bytes", ABI_SHARED_MEMORY_BYTES);
        p->declared_shared_bytes += size_bytes;
        object->has_start = true;
        object->start_bytes =
            spirv_take_shared(p, size_bytes + (p->request->checks ? spirv_shared_history_bytes(size_bytes) : 0),
                              size_bytes >= LINE_BYTES ? LINE_BYTES : sizeof(uint64_t));
    }
    struct ir_value *shared = shader_input(&p->b, SHADER_SLOT_SHARED_MEMORY, NULL);
    return (struct ir_address){ir_iadd_imm(&p->b, shared, object->start_bytes),
                               .limit = ir_u32(&p->b, object->size_bytes), .flags = IR_OWNED | IR_READABLE};
}

static struct ir_address global_memory(struct spirv_parser *p, const struct opencl_object *object, uint32_t access)
{
    struct ir_address address = opencl_range(p, object->range);
    if (object->range == OPENCL_RANGE_VARIABLES) {
        address.base = ir_iadd_imm(&p->b, address.base, object->start_bytes);
        address.limit = ir_u32(&p->b, object->size_bytes);
    }
    if (access & OPENCL_WRITES) {
        p->shader->info.has_side_effects = true;
        opencl_note_write(p, object);
    } else if (opencl_is_never_written(p, object)) {
        address.flags |= IR_CONSTANT;
    }
    return address;
}

/* The whole of an object whose bytes are in a row. */
static struct ir_address linear_memory(struct spirv_parser *p, struct opencl_object *object, uint32_t access)
{
    struct ir_builder *b = &p->b;
    if (object->storage == SpvStorageClassWorkgroup)
        return local_memory(p, object);
    if (object->storage != SpvStorageClassFunction)
        return global_memory(p, object, access);
    struct ir_value *own = ir_zext(b, ir_imul_imm(b, ir_lane_index(b), lane_bytes(object)));
    return (struct ir_address){ir_iadd(b, object->scratch, own), .limit = ir_u32(b, object->size_bytes),
                               .flags = IR_OWNED | IR_READABLE};
}

static bool may_point_to(SpvStorageClass storage, const struct opencl_object *object)
{
    if (object->storage == SpvStorageClassFunction && object->placement != OPENCL_CONTIGUOUS)
        return false;
    if (storage == SpvStorageClassGeneric)
        return object->storage != SpvStorageClassUniformConstant && object->storage != SpvStorageClassInput;
    return object->storage == storage && storage != SpvStorageClassInput;
}

/* Each lane chooses among the objects that are alive. One that finds none has a limit of zero. */
static struct ir_address any_memory(struct spirv_parser *p, struct opencl_pointer pointer, uint32_t access)
{
    struct ir_builder *b = &p->b;
    struct ir_address chosen = {opencl_range(p, OPENCL_RANGE_PRINTS).base, .limit = ir_u32(b, 0),
                                .flags = IR_OWNED | IR_READABLE};
    spirv_charge(p, opencl_state(p)->objects.count / 8);
    for (uint32_t i = 0; i < opencl_state(p)->objects.count; i++) {
        struct opencl_object *object = opencl_state(p)->objects.items[i];
        if (!may_point_to(pointer.storage, object))
            continue;
        const struct ir_address memory = linear_memory(p, object, access);
        struct ir_value *is_this = ir_ieq_imm(b, pointer.object, object->id);
        chosen.base = ir_select(b, is_this, memory.base, chosen.base);
        chosen.limit = ir_select(b, is_this, memory.limit, chosen.limit);
        chosen.flags &= memory.flags;
    }
    return chosen;
}

static struct ir_address interleaved_memory(struct spirv_parser *p, const struct opencl_object *object,
                                            struct ir_value *offset, uint32_t size_bytes)
{
    struct ir_builder *b = &p->b;
    if (size_bytes > object->size_bytes)
        return (struct ir_address){object->scratch, ir_u32(b, 0), .limit = ir_u32(b, 0)};

    /* A lane that is masked may still be read and rewritten, so it needs an address inside the variable too. */
    struct ir_address address = {object->scratch, .flags = IR_OWNED | IR_READABLE};
    address.mask = ir_ule_imm(b, offset, object->size_bytes - size_bytes);
    offset = ir_umin_imm(b, offset, object->size_bytes - size_bytes);
    struct ir_value *row = ir_imul_imm(b, ir_iand_imm(b, offset, -WORD_BYTES), ABI_LANES);
    if (size_bytes < WORD_BYTES)
        row = ir_iadd(b, row, ir_iand_imm(b, offset, WORD_BYTES - 1));
    address.offset = ir_iadd(b, row, ir_imul_imm(b, ir_lane_index(b), WORD_BYTES));
    return address;
}

/* The loosest placement of a private variable that allows this access. */
static enum opencl_placement placement_for(const struct opencl_object *object, struct opencl_pointer pointer,
                                           uint32_t size_bytes, uint32_t alignment_bytes, uint32_t access)
{
    if (access & OPENCL_ATOMIC)
        return OPENCL_CONTIGUOUS;
    const bool is_constant = ir_is_constant(pointer.offset);
    if (is_constant && object->placement == OPENCL_IN_REGISTERS &&
        pointer.offset->imm.bits + size_bytes <= object->size_bytes)
        return OPENCL_IN_REGISTERS;
    if (is_constant)
        alignment_bytes = 1U << __builtin_ctz((uint32_t)pointer.offset->imm.bits | WORD_BYTES);
    return alignment_bytes >= MIN(size_bytes, WORD_BYTES) ? OPENCL_INTERLEAVED : OPENCL_CONTIGUOUS;
}

struct spirv_pointer opencl_checked_pointer(struct spirv_parser *p, struct opencl_pointer pointer,
                                            const struct spirv_type *type)
{
    struct opencl_object *object = opencl_known_object(p, pointer.object);
    return (struct spirv_pointer){SPIRV_SPACE_MEMORY, type, object ? &object->variable : NULL,
                                  .is_shared =
                                      (object ? object->storage : pointer.storage) == SpvStorageClassWorkgroup};
}

/* An atomic is checked where a shader's is. */
static void check(struct spirv_parser *p, struct opencl_pointer pointer, struct ir_address address, uint32_t size_bytes,
                  uint32_t access)
{
    if (!p->request->checks || access & OPENCL_ATOMIC)
        return;
    const struct spirv_type bytes = {.size_bytes = size_bytes};
    const struct spirv_pointer checked = opencl_checked_pointer(p, pointer, &bytes);
    spirv_check_memory(p, &checked, &address, access & OPENCL_WRITES);
}

struct opencl_place opencl_find_place(struct spirv_parser *p, struct opencl_pointer pointer, uint32_t size_bytes,
                                      uint32_t alignment_bytes, uint32_t access)
{
    struct opencl_object *object = opencl_known_object(p, pointer.object);
    SPIRV_REQUIRE(p, !object || object->storage != SpvStorageClassInput, "a built-in can only be loaded");
    if (object && object->storage == SpvStorageClassFunction) {
        const enum opencl_placement needed = placement_for(object, pointer, size_bytes, alignment_bytes, access);
        if (needed > object->placement) {
            /* This round's code will be thrown away. */
            opencl_demand_placement(p, object->id, needed);
            object = NULL;
        } else if (object->placement == OPENCL_IN_REGISTERS) {
            return (struct opencl_place){object, (uint32_t)pointer.offset->imm.bits};
        } else if (object->placement == OPENCL_INTERLEAVED) {
            check(p, pointer, (struct ir_address){object->scratch, pointer.offset, ir_u32(&p->b, object->size_bytes)},
                  size_bytes, access);
            return (struct opencl_place){.address = interleaved_memory(p, object, pointer.offset, size_bytes),
                                         .interleaved = true,
                                         .id = object->id};
        }
    }

    struct ir_address address = object ? linear_memory(p, object, access) : any_memory(p, pointer, access);
    address.offset = pointer.offset;
    check(p, pointer, address, size_bytes, access);
    if (access & (OPENCL_VOLATILE | OPENCL_ATOMIC) && !(address.flags & (IR_OWNED | IR_CONSTANT)))
        address.flags = IR_VOLATILE;
    return (struct opencl_place){.address = address};
}
