/* SCORIA_CHECK, for what the invocations of a workgroup share: memory, barriers and the atomics that order them.
 *
 * Each variable in shared memory is followed by the history of its bytes, so a variable pointer finds that from its
 * base and limit. The workgroup counts its releasing atomics. An invocation that has acquired after the nth is taken to
 * be ordered after all that came before it, whichever atomic it read: a lock is then never reported, at the price of
 * some races between invocations that also use one. */
#include "abi/report.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/checks/report.h"

uint32_t spirv_shared_history_bytes(uint32_t size_bytes)
{
    return size_bytes * (uint32_t)sizeof(struct abi_shared_history) + _Alignof(struct abi_shared_history);
}

void spirv_begin_checks(struct spirv_parser *p)
{
    struct ir_builder *b = &p->b;
    p->order.barriers = ir_variable(b, IR_U32);
    p->order.subgroup_barriers = ir_variable(b, IR_U32);
    p->order.has_fenced = ir_variable(b, IR_BOOL);
    p->order.releases_seen = ir_variable(b, IR_U32);
    p->order.releases_acquired = ir_variable(b, IR_U32);
    if (spirv_stage_has(p, SHADER_HAS_WORKGROUP))
        p->order.releases_offset_bytes = spirv_take_shared(p, sizeof(uint32_t), sizeof(uint32_t));
}

static struct ir_address counter_at(struct spirv_parser *p, struct ir_value *offset)
{
    return (struct ir_address){shader_input(&p->b, SHADER_SLOT_SHARED_MEMORY, NULL), offset,
                               .flags = IR_OWNED | IR_READABLE};
}

static struct ir_address release_count(struct spirv_parser *p)
{
    return counter_at(p, ir_u32(&p->b, p->order.releases_offset_bytes));
}

static bool checks_order(const struct spirv_parser *p)
{
    return p->request->checks & SPIRV_CHECK_SHARING && spirv_stage_has(p, SHADER_HAS_WORKGROUP);
}

void spirv_note_fence(struct spirv_parser *p, bool acquires, bool releases)
{
    struct ir_builder *b = &p->b;
    if (checks_order(p) && acquires)
        ir_set(b, p->order.releases_acquired, ir_get(b, p->order.releases_seen));
    if (checks_order(p) && releases)
        ir_set(b, p->order.has_fenced, ir_bool(b, true));
}

void spirv_note_atomic(struct spirv_parser *p, bool reads, bool writes)
{
    struct ir_builder *b = &p->b;
    if (checks_order(p) && writes) {
        struct ir_address count = release_count(p);
        count.mask = ir_get(b, p->order.has_fenced);
        ir_atomic(b, IR_ATOMIC_ADD, count, ir_u32(b, 1), NULL);
    }
    if (checks_order(p) && reads)
        ir_set(b, p->order.releases_seen, ir_load(b, IR_U32, release_count(p)));
}

void spirv_check_sharing(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address address,
                         bool writes)
{
    struct ir_builder *b = &p->b;
    enum { ALIGNMENT = _Alignof(struct abi_shared_history) };
    struct ir_value *end = ir_iadd(b, address.base, ir_zext(b, address.limit));
    struct ir_value *first = ir_iand_imm(b, ir_iadd_imm(b, end, ALIGNMENT - 1), -ALIGNMENT);
    struct ir_value *history =
        ir_iadd(b, first, ir_zext(b, ir_imul_imm(b, address.offset, sizeof(struct abi_shared_history))));
    struct ir_value *frame = ir_scratch(b, sizeof(struct abi_shared_access));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, histories), history);
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, invocations),
                   shader_input(b, SHADER_SLOT_LOCAL_INDEX, NULL));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, barriers), ir_get(b, p->order.barriers));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, subgroup_barriers),
                   ir_get(b, p->order.subgroup_barriers));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, releases), ir_load(b, IR_U32, release_count(p)));
    ir_store_lanes(b, frame, offsetof(struct abi_shared_access, releases_acquired),
                   ir_get(b, p->order.releases_acquired));

    const bool updates = pointer->is_atomic && p->instr.op != SpvOpAtomicStore && p->instr.op != SpvOpAtomicExchange;
    const uint32_t flags = (writes ? ABI_SHARED_WRITES : 0) | (!writes || updates ? ABI_SHARED_READS : 0) |
                           (pointer->is_atomic ? ABI_SHARED_ATOMIC : 0);
    struct ir_value *lanes =
        ir_narrow(b, ir_call(b, ABI_SERVICE_CHECK_SHARED, frame, ir_u64(b, pointer->type->size_bytes | flags)));
    struct ir_value *rival = ir_load_lanes(b, IR_U32, frame, offsetof(struct abi_shared_access, rivals));

    const char *name = spirv_variable_name(p, pointer->variable);
    if (flags & ABI_SHARED_READS &&
        !(pointer->variable && !p->shared_blocks ? pointer->variable->initializer : p->zeroes_shared))
        spirv_report_fault(p, ir_lane_mask(b, lanes), SPIRV_VALUES(address.offset),
                           "read of unwritten shared memory: byte %%u of %s", name);
    spirv_report_fault(p, ir_lane_mask(b, ir_ushr_imm(b, lanes, ABI_LANES)), SPIRV_VALUES(address.offset, rival),
                       "race on shared memory: a %s of byte %%u of %s, with no barrier since local index %%u used it",
                       writes ? "write" : "read", name);
}

/* Arrivals are counted between two barriers of our own, so none for the next round can mix with them. */
static void count_arrivals(struct spirv_parser *p, struct ir_address count, uint32_t invocations)
{
    struct ir_builder *b = &p->b;
    ir_atomic(b, IR_ATOMIC_ADD, count, ir_u32(b, 1), NULL);
    ir_barrier(b);
    struct ir_value *arrived = ir_umod_imm(b, ir_load(b, IR_U32, count), invocations);
    spirv_report_fault(p, ir_ine_imm(b, arrived, 0), SPIRV_VALUES(arrived),
                       "divergent barrier: %%u of %u invocations reach it", invocations);
}

void spirv_check_barrier(struct spirv_parser *p, bool of_workgroup)
{
    struct ir_builder *b = &p->b;
    const struct shader_info *info = &p->shader->info;
    ir_set(b, p->order.subgroup_barriers, ir_iadd_imm(b, ir_get(b, p->order.subgroup_barriers), 1));
    if (of_workgroup && spirv_stage_has(p, SHADER_HAS_WORKGROUP)) {
        const uint32_t *size = info->workgroup.size;
        ir_set(b, p->order.barriers, ir_iadd_imm(b, ir_get(b, p->order.barriers), 1));
        struct ir_value *offset = ir_u32(b, spirv_take_shared(p, sizeof(uint32_t), sizeof(uint32_t)));
        count_arrivals(p, counter_at(p, offset), size[0] * size[1] * size[2]);
    } else if (of_workgroup && info->stage == SHADER_TESS_CONTROL && info->tess.output_vertices) {
        /* Each lane is a patch of its own. */
        const uint32_t row = spirv_take_shared(p, ABI_LANES * sizeof(uint32_t), sizeof(uint32_t));
        struct ir_value *offset = ir_iadd_imm(b, ir_imul_imm(b, ir_lane_index(b), sizeof(uint32_t)), row);
        count_arrivals(p, counter_at(p, offset), info->tess.output_vertices);
    }
}
