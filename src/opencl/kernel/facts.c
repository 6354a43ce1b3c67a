/* The assumptions under which a kernel is translated.
 *
 * Each is used freely, and checked against everything that the translation meets, wherever in the program that is. One
 * that was used and then fails is weakened, and the round is done again. A round in which none fails has checked all
 * that it used, so its code is right. Every round visits the same instructions in the same order. */
#include "opencl/kernel/kernel.h"

/* A chain of pointers round a loop can cost a round for each link, so after this many no cell is trusted. */
enum { HOPEFUL_ROUNDS = 8 };

struct opencl_cell *opencl_new_cells(struct spirv_parser *p, uint32_t count)
{
    struct opencl_facts *facts = opencl_state(p)->facts;
    spirv_charge(p, count);
    if (opencl_state(p)->site_count == facts->sites.count) {
        struct opencl_cell *cells = UTIL_NEW(p->arena, struct opencl_cell, count);
        UTIL_PUSH(p->arena, &facts->sites) = cells;
    }
    return facts->sites.items[opencl_state(p)->site_count++];
}

void opencl_demand_placement(struct spirv_parser *p, uint32_t id, enum opencl_placement placement)
{
    const struct opencl_object *object = id && id < p->id_bound ? spirv_id(p, id)->dialect_data : NULL;
    struct opencl_facts *facts = opencl_state(p)->facts;
    if (!object || object->storage != SpvStorageClassFunction || facts->objects[id].placement >= placement)
        return;
    facts->objects[id].placement = (uint8_t)placement;
    facts->disproved = true;
}

void opencl_lose_track(struct spirv_parser *p, const struct ir_value *object)
{
    if (ir_is_constant(object))
        opencl_demand_placement(p, (uint32_t)object->imm.bits, OPENCL_CONTIGUOUS);
}

void opencl_expose_cell(struct spirv_parser *p, const struct opencl_cell *cell)
{
    opencl_demand_placement(p, cell->parts[OPENCL_POINTER_OBJECT].value, OPENCL_CONTIGUOUS);
}

static void let_vary(struct spirv_parser *p, struct opencl_cell *cell, uint32_t part)
{
    if (part == OPENCL_POINTER_OBJECT)
        opencl_expose_cell(p, cell);
    opencl_state(p)->facts->disproved |= cell->parts[part].assumed;
    cell->parts[part].assumed = false;
    cell->parts[part].state = OPENCL_CELL_VARIES;
}

void opencl_fill_cell(struct spirv_parser *p, struct opencl_cell *cell, struct ir_value *const *pointer)
{
    const bool hopeful = opencl_state(p)->facts->round <= HOPEFUL_ROUNDS;
    for (uint32_t i = 0; i < OPENCL_POINTER_PARTS; i++) {
        const bool is_constant = hopeful && pointer && ir_is_constant(pointer[i]);
        if (is_constant && cell->parts[i].state == OPENCL_CELL_EMPTY) {
            cell->parts[i].state = OPENCL_CELL_CONSTANT;
            cell->parts[i].value = (uint32_t)pointer[i]->imm.bits;
        } else if (!is_constant || pointer[i]->imm.bits != cell->parts[i].value) {
            let_vary(p, cell, i);
        }
    }
    if (pointer && cell->parts[OPENCL_POINTER_OBJECT].state == OPENCL_CELL_VARIES)
        opencl_lose_track(p, pointer[OPENCL_POINTER_OBJECT]);
}

void opencl_consult_cell(struct spirv_parser *p, struct opencl_cell *cell, struct ir_value **pointer)
{
    for (uint32_t i = 0; i < OPENCL_POINTER_PARTS; i++) {
        if (cell->parts[i].state == OPENCL_CELL_CONSTANT) {
            cell->parts[i].assumed = true;
            pointer[i] = ir_u32(&p->b, cell->parts[i].value);
        } else {
            let_vary(p, cell, i);
        }
    }
}

void opencl_note_write(struct spirv_parser *p, const struct opencl_object *object)
{
    struct opencl_object_facts *facts = &opencl_state(p)->facts->objects[object->id];
    opencl_state(p)->facts->disproved |= facts->assumed_unwritten;
    facts->assumed_unwritten = false;
    facts->written = true;
}

bool opencl_is_never_written(struct spirv_parser *p, const struct opencl_object *object)
{
    struct opencl_object_facts *facts = &opencl_state(p)->facts->objects[object->id];
    facts->assumed_unwritten = !facts->written;
    return facts->assumed_unwritten;
}

static void mark_pointers(struct spirv_parser *p, const struct spirv_type *type, bool *starts)
{
    if (type->kind == SPIRV_POINTER)
        starts[0] = true;
    if (type->scalar || !type->part_count)
        return;
    spirv_charge(p, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        uint32_t first = 0;
        const struct spirv_type *child = spirv_child(p, type, i, &first);
        mark_pointers(p, child, starts + first);
    }
}

const bool *opencl_pointer_starts(struct spirv_parser *p, const struct spirv_type *type)
{
    spirv_charge(p, type->part_count / 8);
    bool *starts = UTIL_NEW(p->arena, bool, type->part_count);
    mark_pointers(p, type, starts);
    return starts;
}
