/* Stores; see access.h. Every way writes in ascending lane order, so the highest live lane wins where addresses
 * overlap.
 */
#include "direct/select/access.h"

/* Lanes that take `size_bytes` of a register, as contiguous items. With AVX2, narrow ones go a quad at a time. */
static void write_items(struct direct_selector *s, const struct direct_access *access, uint32_t size_bytes,
                        struct direct_address to, direct_reg lanes)
{
    uint32_t bytes = access->ir.bytes;
    enum x86_mnemonic mnemonic = X86_vmovups_to;
    if (bytes < 4 && s->avx512) {
        mnemonic = bytes == 1 ? X86_vpmovdb : X86_vpmovdw;
    } else if (bytes < 4) {
        direct_reg low_bytes = direct_splat(s, bytes == 1 ? 0x0c080400 : 0x0d0c090805040100);
        lanes = direct_op(s->list, X86_vpshufb, size_bytes, lanes, low_bytes, 0);
        mnemonic = bytes == 1 ? X86_vmovd_to : X86_vmovq_to;
    }
    direct_memory_op(s->list, mnemonic, size_bytes, lanes, to, 0);
}

/* Runs may overlap, so each piece's old values are read just before it is written. */
static void write_contiguous(struct direct_selector *s, const struct direct_access *access,
                             const struct direct_pointers *pointers, uint32_t vector)
{
    enum ir_type type = access->type;
    uint32_t lanes = direct_vector_lanes(s, type);
    bool whole = pointers->shape.run >= lanes && (access->ir.bytes >= 4 || s->avx512);
    uint32_t size_bytes = whole ? s->vector_bytes : DIRECT_QUAD_BYTES;
    direct_reg mask = access->plan.uses_mask ? direct_mask_for(s, access->mask, type, vector) : DIRECT_NO_REG;
    for (uint32_t quad = 0; quad < s->vector_bytes / size_bytes; quad++) {
        struct direct_address to =
            direct_pointer(s, pointers, vector * lanes + quad * size_bytes / ir_type_bytes(type));
        direct_reg piece = direct_quad(s, access->values[0]->vectors[vector], quad);
        if (mask) {
            direct_reg old = direct_read_items(s, access, size_bytes, to);
            piece = direct_blend(s, type, size_bytes, direct_mask_for_quad(s, mask, type, quad), piece, old);
        }
        write_items(s, access, size_bytes, to, piece);
    }
}

static void write_tuples(struct direct_selector *s, const struct direct_access *access,
                         const struct direct_pointers *pointers, uint32_t vector)
{
    uint32_t count = access->ir.count, lanes = s->machine.slice_lanes;
    direct_reg rows[SOA_QUAD];
    for (uint32_t item = 0; item < SOA_QUAD; item++)
        rows[item] = access->values[MIN(item, count - 1)]->vectors[vector];
    direct_transpose(s, rows);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        struct direct_address to = direct_pointer(s, pointers, vector * lanes + lane);
        uint32_t quad = lane / SOA_QUAD;
        if (count == SOA_QUAD && quad) {
            direct_memory_op(s->list, X86_vextract128, s->vector_bytes, rows[lane % SOA_QUAD], to, (int32_t)quad);
            continue;
        }
        direct_reg tuple = direct_quad(s, rows[lane % SOA_QUAD], quad);
        direct_memory_op(s->list, count == SOA_QUAD ? X86_vmovups_to : X86_vmovq_to, DIRECT_QUAD_BYTES, tuple, to, 0);
        if (count == 3)
            direct_memory_op(s->list, X86_vpextrd, DIRECT_QUAD_BYTES, tuple, direct_beyond(to, 8), 2);
    }
}

static void write_all_lanes(struct direct_selector *s, const struct direct_access *access,
                            const struct direct_pointers *pointers)
{
    uint32_t lanes = direct_vector_lanes(s, access->type);
    for (uint32_t vector = 0; vector < direct_vector_count(s, access->type); vector++) {
        if (access->ir.count > 1) {
            write_tuples(s, access, pointers, vector);
        } else if (!pointers->lanes && access->plan.contiguous) {
            write_contiguous(s, access, pointers, vector);
        } else {
            for (uint32_t lane = vector * lanes; lane < (vector + 1) * lanes; lane++) {
                direct_reg item = direct_lane(s, access->values[0], lane);
                direct_write_item(s, access, direct_pointer(s, pointers, lane), item);
            }
        }
    }
}

/* A store that is not to happen goes to the frame. */
static void store_once(struct direct_selector *s, const struct direct_access *access)
{
    struct direct_address to = direct_only_pointer(s, access, direct_row(DIRECT_ITEM_ROWS, 0));
    for (uint32_t item = 0; item < access->ir.count; item++)
        direct_write_item(s, access, direct_beyond(to, 4 * item), direct_lane(s, access->values[item], 0));
}

static void store_in_loop(struct direct_selector *s, const struct direct_access *access,
                          const struct direct_value *live)
{
    struct direct_pointers pointers = direct_lane_pointers(s, access);
    direct_to_row(s, DIRECT_ADDRESS_ROW, pointers.lanes);
    for (uint32_t item = 0; item < access->ir.count; item++)
        direct_to_row(s, DIRECT_ITEM_ROWS + item, access->values[item]);

    struct direct_lane_loop loop = direct_for_each_lane(s, live);
    struct direct_address to = direct_pointer_in_loop(s, &pointers, &loop);
    for (uint32_t item = 0; item < access->ir.count; item++) {
        struct direct_address from = direct_in_row(DIRECT_ITEM_ROWS + item, access->type, loop.lane);
        direct_write_item(s, access, direct_beyond(to, 4 * item),
                          direct_memory_op(s->list, X86_mov, ir_type_bytes(access->type), 0, from, 0));
    }
    direct_next_lane(s, &loop);
}

static void store_masked(struct direct_selector *s, const struct direct_access *access, const struct direct_value *live)
{
    struct direct_pointers pointers = direct_run_pointers(s, access, true);
    enum x86_mnemonic mnemonic = !s->avx512 ? X86_vmaskmov_to : access->ir.bytes == 8 ? X86_vmovupd_to : X86_vmovups_to;
    for (uint32_t i = 0; i < direct_vector_count(s, access->type); i++) {
        struct direct_address to = direct_pointer(s, &pointers, i * direct_vector_lanes(s, access->type));
        struct direct_instr instr = direct_memory_instr(mnemonic, s->vector_bytes, access->values[0]->vectors[i], to);
        instr.in[s->avx512 ? DIRECT_MASK_INPUT : X86_VVVV] = direct_mask_for(s, live, access->type, i);
        direct_emit(s->list, instr);
    }
}

/* What dead lanes write goes to the frame. */
static void store_scattered(struct direct_selector *s, const struct direct_access *access,
                            const struct direct_value *live)
{
    struct direct_pointers pointers = direct_is_true(live)
                                          ? direct_lane_pointers(s, access)
                                          : direct_live_pointers(s, access, live, direct_row(DIRECT_ITEM_ROWS, 0));
    write_all_lanes(s, access, &pointers);
}

static void store_runs(struct direct_selector *s, const struct direct_access *access)
{
    uint32_t otherwise = direct_new_label(s->list, access->plan.odds == IR_MOSTLY);
    uint32_t done = direct_new_label(s->list, false);
    struct direct_pointers pointers = direct_guard(s, access, otherwise);
    write_all_lanes(s, access, &pointers);
    if (!access->plan.guarded)
        return;
    direct_jump(s->list, done);
    direct_label(s->list, otherwise);
    struct direct_access slow = direct_access_otherwise(s, access);
    direct_store(s, &slow);
    direct_label(s->list, done);
}

void direct_store(struct direct_selector *s, const struct direct_access *access)
{
    switch (access->plan.way) {
    case SOA_ONCE: store_once(s, access); break;
    case SOA_RUNS:
    case SOA_GUESS: store_runs(s, access); break;
    case SOA_MASKED: store_masked(s, access, direct_live_lanes(s, access)); break;
    case SOA_EVERY_LANE: store_scattered(s, access, direct_live_lanes(s, access)); break;
    default: store_in_loop(s, access, direct_live_lanes(s, access)); break;
    }
}
