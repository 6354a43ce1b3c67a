/* Counts the edges to each label, and then those of them that set each variable that is read there. */
#include "soa/phis.h"

static void count_gets_and_edges(const struct ir_flat *flat, struct soa_phi *phis)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(flat);
    for (uint32_t at = 0, block = 0; at < flat->instr_count; at++) {
        const uint32_t *sources = ir_flat_sources(flat, &instrs[at]);
        if (instrs[at].op == IR_OP_label) {
            block = at;
        } else if (instrs[at].op == IR_OP_set) {
            phis[sources[0]].last_set_block = block;
        } else if (instrs[at].op == IR_OP_get) {
            struct soa_phi *phi = &phis[sources[0]];
            phi->label = phi->get_count++ || phi->last_set_block == block ? 0 : block;
        } else if (soa_ends_basic_block(&instrs[at])) {
            for (uint32_t i = instrs[at].op == IR_OP_branch; i < instrs[at].source_count; i++)
                phis[sources[i]].edge_count++;
        }
    }
}

void soa_find_phis(const struct ir_flat *flat, struct soa_phi *phis)
{
    const struct ir_flat_instr *instrs = ir_flat_instrs(flat);
    count_gets_and_edges(flat, phis);
    for (uint32_t at = flat->instr_count, end = 0; at--;) {
        if (soa_ends_basic_block(&instrs[at])) {
            end = at;
        } else if (instrs[at].op == IR_OP_set) {
            struct soa_phi *phi = &phis[ir_flat_sources(flat, &instrs[at])[0]];
            for (uint32_t i = 0; phi->last_set_block != end && i < instrs[end].source_count; i++)
                phi->edge_count += ir_flat_sources(flat, &instrs[end])[i] == phi->label;
            phi->last_set_block = end;
        } else if (instrs[at].op == IR_OP_variable) {
            struct soa_phi *phi = &phis[at];
            if (!phi->edge_count || phi->edge_count != phis[phi->label].edge_count)
                phi->label = 0;
        }
    }
}
