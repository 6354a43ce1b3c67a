/* Between two effects, instructions may run in any order that keeps definitions before uses. Each goes into the first
 * stage of its kind that its sources allow: even stages see all lanes, and odd ones do not need to. */
#include "gallivm/stages.h"
#include "gallivm/soa.h"
#include <stdlib.h>

enum {
    /* One slice has half the independent work for the processor to overlap, and values cross stages through memory.
     * That costs up to a tenth with two slices, so it is for functions that would take long to compile. */
    MIN_FUNCTION_INSTRS_PER_LANE = 400, /* Of a slice. */
    MIN_LOOP_INSTRS = 128,
    /* This bounds the stack that values take between stages. */
    MAX_STRETCH_INSTRS = 2048,
    MAX_STAGES = 2 * MAX_STRETCH_INSTRS + 2,
};

struct planner {
    const struct ir_flat *flat;
    const struct ir_flat_instr *instrs;
    uint32_t slice_lanes;
    struct gallivm_stages *stages;
    uint32_t *stage_sizes;
    uint32_t *last_uses;
};

static bool keeps_its_place(const struct ir_flat_instr *instr)
{
    switch (instr->op) {
    case IR_OP_load: return instr->imm.access.flags & IR_VOLATILE;
    case IR_OP_store:
    case IR_OP_atomic:
    case IR_OP_fence:
    case IR_OP_call:
    case IR_OP_variable:
    case IR_OP_set:
    case IR_OP_exit:
    case IR_OP_label:
    case IR_OP_jump:
    case IR_OP_branch: return true;
    default: return false;
    }
}

static bool works_on_one_slice(const struct planner *p, const struct ir_flat_instr *instr, bool follows_one_that_does)
{
    const uint32_t *sources = ir_flat_sources(p->flat, instr);
    if (ir_shape_is_uniform(instr->shape))
        return false;
    switch (instr->op) {
    case IR_OP_swizzle: return soa_swizzle_repeats(instr->imm.bits, p->slice_lanes);
    case IR_OP_assume:
    case IR_OP_result: return follows_one_that_does;
    case IR_OP_load:
        return !(instr->imm.access.flags & IR_OFTEN_CONTIGUOUS) &&
               MIN(p->instrs[sources[IR_SOURCE_BASE]].shape.run, p->instrs[sources[IR_SOURCE_OFFSET]].shape.run) <
                   SOA_QUAD;
    default:
        /* Arithmetic on addresses that is already scalar stays so. */
        return instr->op < IR_TABLE_OP_COUNT && (follows_one_that_does || !soa_has_starts(instr->type, instr->shape));
    }
}

static uint32_t first_stage(const struct planner *p, uint32_t first, uint32_t end, uint32_t at)
{
    const struct ir_flat_instr *instr = &p->instrs[at];
    uint32_t stage = 0;
    for (uint32_t i = 0; i < instr->source_count; i++) {
        uint32_t source = ir_flat_sources(p->flat, instr)[i];
        if (source >= first)
            stage = MAX(stage, p->stages->placements[source].stage);
    }
    /* A tuple cannot leave a loop; only its members can. */
    bool must_stay_whole = instr->type == IR_VOID && p->last_uses[at] >= end;
    return stage + ((!must_stay_whole && works_on_one_slice(p, instr, stage % 2)) != stage % 2);
}

static void plan_stretch(const struct planner *p, uint32_t first, uint32_t end)
{
    struct gallivm_placement *placements = p->stages->placements;
    uint32_t stage_count = 0;
    for (uint32_t at = first; at < end; at++) {
        uint32_t stage = placements[at].stage = first_stage(p, first, end, at);
        while (stage_count <= stage)
            p->stage_sizes[stage_count++] = 0;
        p->stage_sizes[stage]++;
    }
    bool has_loop = false;
    for (uint32_t at = first; at < end; at++) {
        placements[at].in_loop = placements[at].stage % 2 && p->stage_sizes[placements[at].stage] >= MIN_LOOP_INSTRS;
        has_loop |= placements[at].in_loop;
    }
    if (!has_loop)
        return;

    uint32_t *stage_places = p->stage_sizes;
    for (uint32_t stage = 0, place = first; stage < stage_count; stage++) {
        uint32_t size = p->stage_sizes[stage];
        stage_places[stage] = place;
        place += size;
    }
    for (uint32_t at = first; at < end; at++)
        p->stages->order[stage_places[placements[at].stage]++] = at;
}

static void plan(const struct planner *p)
{
    struct gallivm_placement *placements = p->stages->placements;
    for (uint32_t at = 0; at < p->flat->instr_count; at++) {
        for (uint32_t i = 0; i < p->instrs[at].source_count; i++)
            p->last_uses[ir_flat_sources(p->flat, &p->instrs[at])[i]] = at;
    }
    for (uint32_t at = 0, first = 0, block = 0; at < p->flat->instr_count; at++) {
        bool stays = keeps_its_place(&p->instrs[at]);
        if (stays || at - first == MAX_STRETCH_INSTRS) {
            if (p->slice_lanes < ABI_LANES && p->flat->instr_count >= p->slice_lanes * MIN_FUNCTION_INSTRS_PER_LANE &&
                at - first >= MIN_LOOP_INSTRS)
                plan_stretch(p, first, at);
            first = at + stays;
        }
        block = p->instrs[at].op == IR_OP_label ? at : block;
        placements[at] = (struct gallivm_placement){.block = block, .stretch = first};
        p->stages->order[at] = at;
    }
    for (uint32_t at = 0; at < p->flat->instr_count; at++) {
        for (uint32_t i = 0; i < p->instrs[at].source_count; i++) {
            uint32_t source = ir_flat_sources(p->flat, &p->instrs[at])[i];
            placements[source].escapes |= !gallivm_same_loop(p->stages, source, at);
        }
    }
}

bool gallivm_find_stages(const struct ir_flat *flat, uint32_t slice_lanes, struct gallivm_stages *stages)
{
    stages->order = calloc(flat->instr_count, sizeof(*stages->order));
    stages->placements = calloc(flat->instr_count, sizeof(*stages->placements));
    struct planner p = {flat,
                        ir_flat_instrs(flat),
                        slice_lanes,
                        stages,
                        calloc(MAX_STAGES, sizeof(*p.stage_sizes)),
                        calloc(flat->instr_count, sizeof(*p.last_uses))};
    bool allocated = stages->order && stages->placements && p.stage_sizes && p.last_uses;
    if (allocated)
        plan(&p);
    free(p.stage_sizes);
    free(p.last_uses);
    return allocated;
}

void gallivm_free_stages(struct gallivm_stages *stages)
{
    free(stages->order);
    free(stages->placements);
}
