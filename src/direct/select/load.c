/* Loads; see access.h. */
#include "direct/select/access.h"

typedef struct direct_value *item_list[SOA_MAX_ITEMS];

static void new_items(struct direct_selector *s, const struct direct_access *access, struct ir_shape shape,
                      item_list items)
{
    items[0] = direct_new_value(s, access->type, shape);
    for (uint32_t item = 1; item < access->ir.count; item++)
        items[item] = direct_new_value(s, access->type, shape);
}

static struct direct_address zeros(struct direct_selector *s)
{
    return (struct direct_address){direct_splat(s, 0), .at_home = true};
}

/* `other` is the vector to insert into, at `position`. */
static direct_reg read_into(struct direct_selector *s, const struct direct_access *access, enum x86_mnemonic mnemonic,
                            direct_reg other, struct direct_address from, uint32_t position)
{
    bool whole = x86_rows[mnemonic].kinds[X86_REG] == X86_V;
    struct direct_instr instr = direct_memory_instr(mnemonic, whole ? s->vector_bytes : DIRECT_QUAD_BYTES, other, from);
    instr.imm = (int32_t)position;
    return direct_read(s, access, instr);
}

static direct_reg read_broadcast(struct direct_selector *s, const struct direct_access *access,
                                 struct direct_address from)
{
    if (access->ir.bytes < 4)
        return direct_broadcast(s, IR_U32, direct_read_item(s, access, from));
    return read_into(s, access, access->ir.bytes == 8 ? X86_vbroadcastsd : X86_vbroadcastss, 0, from, 0);
}

/* The 16 bytes of a register that start at this lane, each lane from its own pointer. */
static direct_reg read_single_items(struct direct_selector *s, const struct direct_access *access,
                                    const struct direct_pointers *pointers, uint32_t first)
{
    static const uint8_t inserts[] = {[1] = X86_vpinsrb, [2] = X86_vpinsrw, [4] = X86_vpinsrd, [8] = X86_vpinsrq};
    uint32_t bytes = access->ir.bytes, lane_bytes = MAX(bytes, 4);
    direct_reg quad = direct_splat(s, 0);
    for (uint32_t i = 0; i * lane_bytes < DIRECT_QUAD_BYTES; i++) {
        struct direct_address from = direct_pointer(s, pointers, first + i);
        if (!i && bytes >= 4)
            quad = read_into(s, access, bytes == 8 ? X86_vmovq : X86_vmovd, 0, from, 0);
        else
            quad = read_into(s, access, inserts[bytes], quad, from, i * lane_bytes / bytes);
    }
    return quad;
}

/* One lane's words, and no byte more. */
static direct_reg read_tuple(struct direct_selector *s, const struct direct_access *access, struct direct_address from)
{
    if (access->ir.count == SOA_QUAD)
        return direct_read_items(s, access, DIRECT_QUAD_BYTES, from);
    direct_reg pair = read_into(s, access, X86_vmovq, 0, from, 0);
    return access->ir.count == 2 ? pair : read_into(s, access, X86_vpinsrd, pair, direct_beyond(from, 8), 2);
}

/* A vector, 16 bytes at a time. Each piece starts at a lane: this one, and then as many further as 16 bytes hold. */
static direct_reg read_by_quads(struct direct_selector *s, const struct direct_access *access,
                                const struct direct_pointers *pointers, uint32_t lane)
{
    bool contiguous = !pointers->lanes && access->plan.contiguous;
    bool in_one_piece = contiguous ? access->ir.bytes >= 4 : access->ir.count == SOA_QUAD;
    direct_reg vector = DIRECT_NO_REG;
    for (uint32_t quad = 0; quad < s->vector_bytes / DIRECT_QUAD_BYTES; quad++) {
        uint32_t first = lane + quad * DIRECT_QUAD_BYTES / ir_type_bytes(access->type);
        if (quad && in_one_piece) {
            vector = read_into(s, access, X86_vinsert128, vector, direct_pointer(s, pointers, first), quad);
            continue;
        }
        direct_reg piece = contiguous
                               ? direct_read_items(s, access, DIRECT_QUAD_BYTES, direct_pointer(s, pointers, first))
                           : access->ir.count > 1 ? read_tuple(s, access, direct_pointer(s, pointers, first))
                                                  : read_single_items(s, access, pointers, first);
        vector = quad ? direct_vector_op(s, X86_vinsert128, vector, piece, (int32_t)quad) : piece;
    }
    return vector;
}

/* For each quad of a vector, the two words of one lane and the two of the next. */
static direct_reg read_two_pairs(struct direct_selector *s, const struct direct_access *access,
                                 const struct direct_pointers *pointers, uint32_t lane)
{
    const bool dense = !pointers->lanes && access->plan.dense_pairs;
    direct_reg vector = DIRECT_NO_REG;
    for (uint32_t quad = 0; quad < s->vector_bytes / DIRECT_QUAD_BYTES; quad++, lane += SOA_QUAD) {
        const struct direct_address from = direct_pointer(s, pointers, lane);
        direct_reg piece =
            dense ? direct_read_items(s, access, DIRECT_QUAD_BYTES, from) : read_into(s, access, X86_vmovq, 0, from, 0);
        if (!dense)
            piece = read_into(s, access, X86_vpinsrq, piece, direct_pointer(s, pointers, lane + 1), 1);
        vector = quad ? direct_vector_op(s, X86_vinsert128, vector, piece, (int32_t)quad) : piece;
    }
    return vector;
}

static void read_tuples(struct direct_selector *s, const struct direct_access *access,
                        const struct direct_pointers *pointers, uint32_t lane, direct_reg vectors[SOA_QUAD])
{
    if ((pointers->lanes || pointers->shape.stride) && access->ir.count == 2) {
        direct_reg first = read_two_pairs(s, access, pointers, lane),
                   second = read_two_pairs(s, access, pointers, lane + 2);
        vectors[0] = direct_vector_op(s, X86_vshufps, first, second, DIRECT_EVEN_WORDS);
        vectors[1] = direct_vector_op(s, X86_vshufps, first, second, DIRECT_ODD_WORDS);
        return;
    }
    if (pointers->lanes || pointers->shape.stride) {
        for (uint32_t row = 0; row < SOA_QUAD; row++)
            vectors[row] = read_by_quads(s, access, pointers, lane + row);
        direct_transpose(s, vectors);
        return;
    }
    direct_reg tuples = read_by_quads(s, access, pointers, lane);
    for (uint32_t item = 0; item < access->ir.count; item++)
        vectors[item] = direct_vector_op(s, X86_vpshufd, tuples, 0, (int32_t)(item * 0x55));
}

static direct_reg read_vector(struct direct_selector *s, const struct direct_access *access,
                              const struct direct_pointers *pointers, uint32_t vector)
{
    uint32_t lanes = direct_vector_lanes(s, access->type), first = vector * lanes, run_lanes = pointers->shape.run;
    if (!pointers->lanes && access->plan.contiguous && run_lanes >= lanes)
        return direct_read_items(s, access, s->vector_bytes, direct_pointer(s, pointers, first));
    if (pointers->lanes || pointers->shape.stride)
        return read_by_quads(s, access, pointers, first);
    direct_reg runs[SOA_MAX_STARTS] = {0};
    for (uint32_t lane = first; lane < first + lanes; lane += run_lanes)
        runs[lane / run_lanes] = read_broadcast(s, access, direct_pointer(s, pointers, lane));
    return direct_merge_runs(s, access->type, run_lanes, runs, vector);
}

/* Reads every lane, and clears those outside `live`, which may be NULL. */
static void read_all_lanes(struct direct_selector *s, const struct direct_access *access,
                           const struct direct_pointers *pointers, const struct direct_value *live, item_list items)
{
    DIRECT_FOR_EACH_VECTOR(s, items[0], i) {
        direct_reg vectors[SOA_QUAD] = {0};
        if (access->ir.count > 1)
            read_tuples(s, access, pointers, i * s->machine.slice_lanes, vectors);
        else
            vectors[0] = read_vector(s, access, pointers, i);
        direct_reg mask = live && !direct_is_true(live) ? direct_mask_for(s, live, access->type, i) : DIRECT_NO_REG;
        for (uint32_t item = 0; item < access->ir.count; item++)
            items[item]->vectors[i] = mask ? direct_keep(s, access->type, mask, vectors[item]) : vectors[item];
    }
}

/* Where each run reads one place, its start comes straight from memory too. */
static void read_starts(struct direct_selector *s, const struct direct_access *access,
                        const struct direct_pointers *pointers, item_list items)
{
    struct ir_shape shape = items[0]->shape;
    for (uint32_t item = 0; direct_has_starts(access->type, shape) && item < access->ir.count; item++) {
        for (uint32_t run = 0; run < soa_run_count(shape); run++)
            items[item]->starts[run] =
                direct_read_item(s, access, direct_beyond(direct_pointer(s, pointers, run * shape.run), 4 * item));
    }
}

static void load_once(struct direct_selector *s, const struct direct_access *access,
                      const struct direct_value **results)
{
    struct direct_pointers pointers = {IR_UNIFORM, {direct_only_pointer(s, access, zeros(s))}};
    item_list items = {0};
    new_items(s, access, IR_UNIFORM, items);
    read_starts(s, access, &pointers, items);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        if (!items[item]->starts[0] || !(access->ir.flags & IR_VOLATILE))
            items[item]->vectors[0] = read_broadcast(s, access, direct_beyond(pointers.runs[0], 4 * item));
        results[item] = direct_finish(s, items[item]);
        if (!direct_is_uniform(access->mask))
            results[item] = direct_keep_lanes(s, access->mask, results[item]);
    }
}

static void load_in_loop(struct direct_selector *s, const struct direct_access *access, item_list items)
{
    const struct direct_value *live = direct_live_lanes(s, access);
    struct direct_pointers pointers = direct_lane_pointers(s, access);
    direct_to_row(s, DIRECT_ADDRESS_ROW, pointers.lanes);
    for (uint32_t item = 0; item < access->ir.count; item++)
        direct_to_row(s, DIRECT_ITEM_ROWS + item, direct_constant(s, access->type, 0));

    struct direct_lane_loop loop = direct_for_each_lane(s, live);
    struct direct_address from = direct_pointer_in_loop(s, &pointers, &loop);
    for (uint32_t item = 0; item < access->ir.count; item++)
        direct_memory_op(s->list, X86_mov_to, ir_type_bytes(access->type),
                         direct_read_item(s, access, direct_beyond(from, 4 * item)),
                         direct_in_row(DIRECT_ITEM_ROWS + item, access->type, loop.lane), 0);
    direct_next_lane(s, &loop);
    for (uint32_t item = 0; item < access->ir.count; item++)
        memcpy(items[item]->vectors, direct_from_row(s, DIRECT_ITEM_ROWS + item, access->type)->vectors,
               sizeof(items[item]->vectors));
}

static void load_masked(struct direct_selector *s, const struct direct_access *access, struct direct_value *result)
{
    const struct direct_value *live = direct_live_lanes(s, access);
    struct direct_pointers pointers = direct_run_pointers(s, access, true);
    DIRECT_FOR_EACH_VECTOR(s, result, i) {
        direct_reg mask = direct_mask_for(s, live, access->type, i);
        struct direct_address from = direct_pointer(s, &pointers, i * direct_vector_lanes(s, access->type));
        struct direct_instr instr = direct_memory_instr(X86_vmaskmov, s->vector_bytes, mask, from);
        if (s->avx512) {
            instr = direct_memory_instr(access->ir.bytes == 8 ? X86_vmovupd : X86_vmovups, s->vector_bytes, 0, from);
            instr.in[DIRECT_MASK_INPUT] = mask;
            instr.flags |= DIRECT_ZEROING;
        }
        result->vectors[i] = direct_emit(s->list, instr);
    }
}

/* The instruction clears its mask, which is therefore a copy. */
static void gather(struct direct_selector *s, const struct direct_access *access, struct direct_value *result)
{
    const struct direct_value *live = direct_live_lanes(s, access);
    DIRECT_FOR_EACH_VECTOR(s, result, i) {
        struct direct_address from = {access->base->starts[0], access->offset->vectors[i]};
        direct_reg cleared = direct_copy(s->list, DIRECT_NO_REG, direct_splat(s, 0));
        struct direct_instr instr =
            direct_memory_instr(s->avx512 ? X86_vgather_k : X86_vgather, s->vector_bytes, cleared, from);
        instr.in[s->avx512 ? DIRECT_MASK_INPUT : X86_VVVV] = direct_copy(s->list, DIRECT_NO_REG, live->vectors[i]);
        result->vectors[i] = direct_emit(s->list, instr);
    }
}

/* Something readable in place of each lane that is not live. */
static struct direct_pointers readable_pointers(struct direct_selector *s, const struct direct_access *access,
                                                const struct direct_value *live)
{
    if (direct_is_true(live))
        return direct_lane_pointers(s, access);
    if (!direct_is_uniform(access->base) || !(access->ir.flags & IR_BOUNDED || direct_is_uniform(live)))
        return direct_live_pointers(s, access, live, zeros(s));
    /* If any lane is live, the range is real and long enough for an access at its start. */
    direct_reg harmless = direct_memory_op(s->list, X86_lea, 8, 0, zeros(s), 0);
    direct_reg base = direct_choose(s, direct_vote(s, live, SOA_ANY_LANE), access->base->starts[0], harmless);
    return (struct direct_pointers){IR_VARYING, .lanes = direct_keep_lanes(s, live, access->offset), .base = base};
}

static void load_unguarded(struct direct_selector *s, const struct direct_access *access, item_list items)
{
    enum soa_way way = access->plan.way;
    if (way == SOA_GATHER && (access->ir.bytes != 4 || !direct_is_uniform(access->base)))
        way = s->list->cold || s->machine.compact ? SOA_LOOP : SOA_EVERY_LANE;
    if (way == SOA_MASKED) {
        load_masked(s, access, items[0]);
    } else if (way == SOA_GATHER) {
        gather(s, access, items[0]);
    } else if (way == SOA_LOOP) {
        load_in_loop(s, access, items);
    } else {
        const struct direct_value *live = direct_live_lanes(s, access);
        struct direct_pointers pointers = readable_pointers(s, access, live);
        read_all_lanes(s, access, &pointers, live, items);
    }
}

/* Both arms end here, so the results are registers of their own with two definitions. */
static void merge_into(struct direct_selector *s, const struct direct_access *access, item_list items, item_list merged)
{
    for (uint32_t item = 0; item < access->ir.count; item++) {
        for (uint32_t i = 0; i < direct_vector_count(s, access->type); i++)
            merged[item]->vectors[i] = direct_copy(s->list, merged[item]->vectors[i], items[item]->vectors[i]);
    }
}

static void load_guarded(struct direct_selector *s, const struct direct_access *access, item_list merged)
{
    uint32_t otherwise = direct_new_label(s->list, access->plan.odds == IR_MOSTLY);
    uint32_t done = direct_new_label(s->list, false);
    item_list items = {0};
    new_items(s, access, IR_VARYING, items);
    struct direct_pointers pointers = direct_guard(s, access, otherwise);
    read_all_lanes(s, access, &pointers, access->plan.uses_mask ? access->mask : NULL, items);
    merge_into(s, access, items, merged);
    direct_jump(s->list, done);

    direct_label(s->list, otherwise);
    struct direct_access slow = direct_access_otherwise(s, access);
    load_unguarded(s, &slow, items);
    merge_into(s, access, items, merged);
    direct_label(s->list, done);
}

void direct_load(struct direct_selector *s, const struct direct_access *access, struct ir_shape shape,
                 const struct direct_value *results[SOA_MAX_ITEMS])
{
    if (access->plan.way == SOA_ONCE) {
        load_once(s, access, results);
    } else {
        item_list items = {0};
        new_items(s, access, ir_shape_is_uniform(shape) ? IR_VARYING : shape, items);
        if (access->plan.way != SOA_RUNS && access->plan.way != SOA_GUESS) {
            load_unguarded(s, access, items);
        } else if (access->plan.guarded) {
            load_guarded(s, access, items);
        } else {
            struct direct_pointers pointers = direct_run_pointers(s, access, false);
            read_all_lanes(s, access, &pointers, NULL, items);
            read_starts(s, access, &pointers, items);
        }
        for (uint32_t item = 0; item < access->ir.count; item++)
            results[item] = direct_finish(s, items[item]);
    }
    for (uint32_t item = 0; item < access->ir.count; item++)
        results[item] = direct_view(s, results[item], access->type, shape);
}
