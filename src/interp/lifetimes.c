/* Lifetimes as intervals of positions, in four sweeps.
 *
 * A definition stands before its uses and loops are contiguous, so a value lives from its definition to its last use,
 * or to the end of the outermost loop that holds the use and not the definition. A variable may carry a value round
 * any loop that mentions it, so it lives through all of those.
 *
 * Three kinds of value then need no register of their own: another view of the same bits; a `get` whose variable is
 * not set while it lives; and a value that is made only to be stored in a variable whose old value is dead by then. */
#include "interp/lifetimes.h"
#include <stdlib.h>

struct position {
    uint32_t loop;       /* The label of the innermost loop around it. */
    uint32_t loop_end;   /* Of a label: the last back edge to it. */
    uint32_t outer_loop; /* Of a loop's label. */
    uint32_t mention;    /* Of a variable: the nearest get or set that the sweep has passed. */
    uint32_t read_until; /* Of a variable: the last use of a `get` that reads it in place. */
};

struct analysis {
    const struct ir_flat *flat;
    const struct ir_flat_instr *instrs;
    struct interp_lifetime *lifetimes;
    struct position *positions;
};

static void find_loops(const struct analysis *a)
{
    struct position *positions = a->positions;
    for (uint32_t at = 0; at < a->flat->instr_count; at++) {
        const struct ir_flat_instr *instr = &a->instrs[at];
        if (instr->op != IR_OP_jump && instr->op != IR_OP_branch)
            continue;
        for (uint32_t i = instr->op == IR_OP_branch; i < instr->source_count; i++) {
            uint32_t label = ir_flat_sources(a->flat, instr)[i];
            if (label < at)
                positions[label].loop_end = at;
        }
    }

    uint32_t loop = 0;
    for (uint32_t at = 0; at < a->flat->instr_count; at++) {
        while (loop && positions[loop].loop_end < at)
            loop = positions[loop].outer_loop;
        uint32_t end = positions[at].loop_end;
        if (end) {
            /* An outer loop's last back edge may stand inside this one. */
            for (uint32_t outer = loop; outer && positions[outer].loop_end < end; outer = positions[outer].outer_loop)
                positions[outer].loop_end = end;
            positions[at].outer_loop = loop;
            loop = at;
        }
        positions[at].loop = loop;
    }
}

static bool is_view(const struct ir_flat_instr *instr)
{
    switch (instr->op) {
    case IR_OP_as_f32:
    case IR_OP_as_u32:
    case IR_OP_as_f64:
    case IR_OP_as_u64:
    case IR_OP_assume:
    case IR_OP_result: return true;
    default: return false;
    }
}

static void add_use(const struct analysis *a, uint32_t value, uint32_t at)
{
    a->lifetimes[value].use_count++;
    value = interp_home_of(a->lifetimes, value);
    uint32_t first = at, last = at;
    for (uint32_t loop = a->positions[at].loop; loop > value; loop = a->positions[loop].outer_loop) {
        first = loop;
        last = a->positions[loop].loop_end;
    }
    struct interp_lifetime *lifetime = &a->lifetimes[value];
    lifetime->last = MAX(lifetime->last, last);
    if (a->instrs[value].op == IR_OP_variable && lifetime->use_count == 1)
        lifetime->first = first;
}

static void find_uses(const struct analysis *a)
{
    for (uint32_t at = 0; at < a->flat->instr_count; at++)
        a->lifetimes[at] = (struct interp_lifetime){.home = at, .first = at, .last = at};

    for (uint32_t at = 0; at < a->flat->instr_count; at++) {
        const struct ir_flat_instr *instr = &a->instrs[at];
        const uint32_t *sources = ir_flat_sources(a->flat, instr);
        for (uint32_t i = 0; i < instr->source_count; i++)
            add_use(a, sources[i], at);
        if (is_view(instr))
            a->lifetimes[at].home = sources[0];
    }
}

static void read_variables_in_place(const struct analysis *a)
{
    for (uint32_t at = a->flat->instr_count; at-- > 0;) {
        const struct ir_flat_instr *instr = &a->instrs[at];
        if (instr->op != IR_OP_get && instr->op != IR_OP_set)
            continue;
        uint32_t variable = ir_flat_sources(a->flat, instr)[0];
        uint32_t next_set = a->positions[variable].mention;
        if (instr->op == IR_OP_set) {
            a->positions[variable].mention = at;
        } else if (!next_set || a->lifetimes[at].last <= next_set) {
            a->lifetimes[at].home = variable;
            a->lifetimes[variable].last = MAX(a->lifetimes[variable].last, a->lifetimes[at].last);
        }
    }
}

static void write_variables_in_place(const struct analysis *a)
{
    uint32_t block = 0;
    for (uint32_t at = 0; at < a->flat->instr_count; at++) {
        const struct ir_flat_instr *instr = &a->instrs[at];
        if (instr->op == IR_OP_label)
            block = at;
        if (instr->op == IR_OP_variable)
            a->positions[at].mention = 0;
        if (instr->op != IR_OP_get && instr->op != IR_OP_set)
            continue;

        const uint32_t *sources = ir_flat_sources(a->flat, instr);
        struct position *variable = &a->positions[sources[0]];
        if (instr->op == IR_OP_set) {
            uint32_t value = interp_home_of(a->lifetimes, sources[1]);
            bool computed = a->instrs[value].op < IR_TABLE_OP_COUNT;
            if (computed && value > block && a->lifetimes[value].last == at && variable->mention < value &&
                variable->read_until <= value) {
                a->lifetimes[value].home = sources[0];
                a->lifetimes[sources[0]].first = MIN(a->lifetimes[sources[0]].first, value);
            }
        } else if (a->lifetimes[at].home != at) {
            variable->read_until = MAX(variable->read_until, a->lifetimes[at].last);
        }
        variable->mention = at;
    }
}

struct interp_lifetime *interp_find_lifetimes(const struct ir_flat *flat)
{
    struct analysis a = {
        .flat = flat,
        .instrs = ir_flat_instrs(flat),
        .lifetimes = calloc(flat->instr_count, sizeof(*a.lifetimes)),
        .positions = calloc(flat->instr_count, sizeof(*a.positions)),
    };
    if (a.lifetimes && a.positions) {
        find_loops(&a);
        find_uses(&a);
        read_variables_in_place(&a);
        write_variables_in_place(&a);
    } else {
        free(a.lifetimes);
        a.lifetimes = NULL;
    }
    free(a.positions);
    return a.lifetimes;
}
