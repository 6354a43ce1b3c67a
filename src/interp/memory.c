/* Handlers for loads, stores and atomics, built once for each instruction set.
 *
 * load_lanes(), store_lanes() and update_lanes() do any access, one lane at a time, and touch only the memory of lanes
 * that are in the mask and within bounds. The other handlers are short cuts for the commonest cases. */
#include "interp/rows.h"

#define OUT_OF_LINE __attribute__((noinline))

static ALWAYS_INLINE uint8_t *lane_address(const struct interp_access *instr, uint8_t *registers, size_t lane)
{
    uint32_t offset = REGISTER(uint32_t, instr->offset)[lane] + instr->displacement;
    return (uint8_t *)(uintptr_t)(REGISTER(uint64_t, instr->base)[lane] + offset);
}

static ALWAYS_INLINE uint8_t *field_address(const struct interp_access *instr, uint8_t *registers)
{
    return (uint8_t *)(uintptr_t)(*REGISTER(uint64_t, instr->base) + instr->displacement);
}

/* A bit for each lane that accesses memory. */
static ALWAYS_INLINE uint32_t accessing_lanes(const struct interp_access *instr, uint8_t *registers)
{
    uint32_t lanes = row_lane_bits(REGISTER(interp_vector, instr->mask));
    if (!(instr->access.flags & IR_BOUNDED))
        return lanes;

    uint32_t size_bytes = instr->access.bytes * instr->access.count;
    interp_vector within[ROW_VECTORS];
    FOR_EACH_VECTOR(i) {
        interp_vector offset = REGISTER(interp_vector, instr->offset)[i] + instr->displacement;
        interp_vector limit = REGISTER(interp_vector, instr->limit)[i];
        within[i] = (interp_vector)((offset < limit) & (limit - offset >= size_bytes));
    }
    return lanes & row_lane_bits(within);
}

static ALWAYS_INLINE uint32_t read_word(const uint8_t *address)
{
    uint32_t word;
    memcpy(&word, address, sizeof(word));
    return word;
}

static ALWAYS_INLINE uint64_t read_item(const uint8_t *address, struct ir_access access)
{
    if (access.flags & IR_VOLATILE && access.bytes >= 4 && !((uintptr_t)address & (access.bytes - 1U))) {
        return access.bytes == 8 ? __atomic_load_n((const uint64_t *)address, __ATOMIC_RELAXED)
                                 : __atomic_load_n((const uint32_t *)address, __ATOMIC_RELAXED);
    }
    switch (access.bytes) {
    case 1: return address[0];
    case 2: return address[0] | (uint32_t)address[1] << 8;
    case 4: return read_word(address);
    default: return read_word(address) | (uint64_t)read_word(address + 4) << 32;
    }
}

static ALWAYS_INLINE void write_item(uint8_t *address, struct ir_access access, uint64_t value)
{
    if (access.flags & IR_VOLATILE && access.bytes >= 4 && !((uintptr_t)address & (access.bytes - 1U))) {
        if (access.bytes == 8)
            __atomic_store_n((uint64_t *)address, value, __ATOMIC_RELAXED);
        else
            __atomic_store_n((uint32_t *)address, (uint32_t)value, __ATOMIC_RELAXED);
        return;
    }
    switch (access.bytes) {
    case 1: memcpy(address, &value, 1); break;
    case 2: memcpy(address, &value, 2); break;
    case 4: memcpy(address, &value, 4); break;
    default: memcpy(address, &value, 8); break;
    }
}

static ALWAYS_INLINE uint64_t get_lane(const void *rows, uint32_t bytes, size_t lane)
{
    return bytes == 8 ? ((const uint64_t *)rows)[lane] : ((const uint32_t *)rows)[lane];
}

static ALWAYS_INLINE void set_lane(void *rows, uint32_t bytes, size_t lane, uint64_t value)
{
    if (bytes == 8)
        ((uint64_t *)rows)[lane] = value;
    else
        ((uint32_t *)rows)[lane] = (uint32_t)value;
}

static ALWAYS_INLINE void clear_lanes(void *rows, uint32_t bytes, uint32_t lanes)
{
    UTIL_FOR_EACH_BIT(lane, lanes)
        set_lane(rows, bytes, lane, 0);
}

/* The result may be a source's register: each lane's sources are read before its result is written. */
OUT_OF_LINE static void load_lanes(const struct interp_access *instr, uint8_t *registers, uint32_t lanes)
{
    struct ir_access access = instr->access;
    uint8_t *result = registers + instr->values[0];
    UTIL_FOR_EACH_BIT(lane, lanes) {
        const uint8_t *address = lane_address(instr, registers, lane);
        for (size_t item = 0; item < access.count; item++)
            set_lane(result + item * INTERP_ROW_BYTES, access.bytes, lane, read_item(address + 4 * item, access));
    }
    for (size_t item = 0; item < access.count; item++)
        clear_lanes(result + item * INTERP_ROW_BYTES, access.bytes, lanes ^ ABI_ALL_LANES);
}

OUT_OF_LINE static void store_lanes(const struct interp_access *instr, uint8_t *registers, uint32_t lanes)
{
    struct ir_access access = instr->access;
    UTIL_FOR_EACH_BIT(lane, lanes) {
        uint8_t *address = lane_address(instr, registers, lane);
        for (size_t item = 0; item < access.count; item++)
            write_item(address + 4 * item, access, get_lane(registers + instr->values[item], access.bytes, lane));
    }
}

static uint64_t updated_value(struct ir_access access, uint64_t old, uint64_t value, uint64_t comparand)
{
    uint64_t sign = UINT64_C(1) << (8 * access.bytes - 1);
    switch ((enum ir_atomic)access.atomic) {
    case IR_ATOMIC_ADD: return old + value;
    case IR_ATOMIC_IMIN: return (old ^ sign) < (value ^ sign) ? old : value;
    case IR_ATOMIC_IMAX: return (old ^ sign) > (value ^ sign) ? old : value;
    case IR_ATOMIC_UMIN: return MIN(old, value);
    case IR_ATOMIC_UMAX: return MAX(old, value);
    case IR_ATOMIC_AND: return old & value;
    case IR_ATOMIC_OR: return old | value;
    case IR_ATOMIC_XOR: return old ^ value;
    case IR_ATOMIC_EXCHANGE: return value;
    case IR_ATOMIC_COMPARE_EXCHANGE: break;
    }
    return old == comparand ? value : old;
}

static bool replace_if_unchanged(uint8_t *address, uint32_t bytes, uint64_t old, uint64_t value)
{
    if (bytes == 8)
        return __atomic_compare_exchange_n((uint64_t *)address, &old, value, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    uint32_t old_word = (uint32_t)old;
    return __atomic_compare_exchange_n((uint32_t *)address, &old_word, (uint32_t)value, true, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* Returns the old value. */
static uint64_t update_item(uint8_t *address, struct ir_access access, uint64_t value, uint64_t comparand)
{
    if (access.flags & IR_OWNED) {
        uint64_t old = read_item(address, access);
        write_item(address, access, updated_value(access, old, value, comparand));
        return old;
    }
    access.flags |= IR_VOLATILE;
    for (;;) {
        uint64_t old = read_item(address, access);
        if (replace_if_unchanged(address, access.bytes, old, updated_value(access, old, value, comparand)))
            return old;
    }
}

OUT_OF_LINE static void update_lanes(const struct interp_access *instr, uint8_t *registers, uint32_t lanes)
{
    struct ir_access access = instr->access;
    uint8_t *result = registers + instr->values[3];
    UTIL_FOR_EACH_BIT(lane, lanes) {
        uint64_t value = get_lane(registers + instr->values[0], access.bytes, lane);
        uint64_t comparand = get_lane(registers + instr->values[1], access.bytes, lane);
        uint64_t old = update_item(lane_address(instr, registers, lane), access, value, comparand);
        set_lane(result, access.bytes, lane, old);
    }
    clear_lanes(result, access.bytes, lanes ^ ABI_ALL_LANES);
}

HANDLER(run_load)
{
    const struct interp_access *instr = at;
    load_lanes(instr, registers, accessing_lanes(instr, registers));
    return NEXT(instr);
}

HANDLER(run_store)
{
    const struct interp_access *instr = at;
    store_lanes(instr, registers, accessing_lanes(instr, registers));
    return NEXT(instr);
}

HANDLER(run_atomic)
{
    const struct interp_access *instr = at;
    update_lanes(instr, registers, accessing_lanes(instr, registers));
    return NEXT(instr);
}

HANDLER(run_load_field)
{
    const struct interp_access *instr = at;
    row_fill(REGISTER(interp_vector, instr->values[0]), read_word(field_address(instr, registers)));
    return NEXT(instr);
}

HANDLER(run_load_field_wide)
{
    const struct interp_access *instr = at;
    uint64_t value;
    memcpy(&value, field_address(instr, registers), sizeof(value));
    row_fill_wide(REGISTER(interp_vector, instr->values[0]), value);
    return NEXT(instr);
}

HANDLER(run_load_row)
{
    const struct interp_access *instr = at;
    row_copy(registers + instr->values[0], field_address(instr, registers));
    return NEXT(instr);
}

HANDLER(run_store_row)
{
    const struct interp_access *instr = at;
    row_copy(field_address(instr, registers), registers + instr->values[0]);
    return NEXT(instr);
}

static ALWAYS_INLINE bool first_lane_fits(const struct interp_access *instr, uint8_t *registers, uint32_t bytes)
{
    uint64_t end = (uint64_t)(*REGISTER(uint32_t, instr->offset) + instr->displacement) + bytes;
    return !(instr->access.flags & IR_BOUNDED) || end <= *REGISTER(uint32_t, instr->limit);
}

static ALWAYS_INLINE bool first_lane_accesses(const struct interp_access *instr, uint8_t *registers, uint32_t bytes)
{
    return *REGISTER(uint32_t, instr->mask) && first_lane_fits(instr, registers, bytes);
}

/* Of the lanes that write one place, the highest wins. */
HANDLER(run_store_uniform)
{
    const struct interp_access *instr = at;
    struct ir_access access = instr->access;
    uint32_t lanes = row_lane_bits(REGISTER(interp_vector, instr->mask));
    if (lanes && first_lane_fits(instr, registers, access.bytes * access.count)) {
        uint8_t *address = lane_address(instr, registers, 0);
        for (size_t item = 0; item < access.count; item++)
            write_item(address + 4 * item, access,
                       get_lane(registers + instr->values[item], access.bytes, util_log2(lanes)));
    }
    return NEXT(instr);
}

HANDLER(run_load_uniform)
{
    const struct interp_access *instr = at;
    struct ir_access access = instr->access;
    bool reads = first_lane_accesses(instr, registers, access.bytes * access.count);
    const uint8_t *address = lane_address(instr, registers, 0);
    interp_vector *result = REGISTER(interp_vector, instr->values[0]);
    for (size_t item = 0; item < access.count; item++) {
        uint64_t value = reads ? read_item(address + 4 * item, access) : 0;
        if (access.bytes == 8)
            row_fill_wide(result, value);
        else
            row_fill(result + item * ROW_VECTORS, (uint32_t)value);
    }
    return NEXT(instr);
}

HANDLER(run_load_uniform_word)
{
    const struct interp_access *instr = at;
    uint32_t value = first_lane_accesses(instr, registers, 4) ? read_word(lane_address(instr, registers, 0)) : 0;
    row_fill(REGISTER(interp_vector, instr->values[0]), value);
    return NEXT(instr);
}

/* Whether each lane's word follows that of the lane before it. */
static ALWAYS_INLINE bool words_are_contiguous(const struct interp_access *instr, uint8_t *registers)
{
    uint32_t first = *REGISTER(uint32_t, instr->offset);
    interp_vector differs = {0};
    FOR_EACH_VECTOR(i)
        differs |= REGISTER(interp_vector, instr->offset)[i] ^ (first + 4 * row_lane_indices(i));
    return !vector_lane_bits((interp_vector)(differs != 0));
}

/* Builds whole vectors where it can: a row that was written word by word is slow to read back. */
static ALWAYS_INLINE interp_vector gather_words(const uint8_t *base, interp_vector offsets, uint32_t lanes)
{
#ifdef __AVX512F__
    return (interp_vector)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), (__mmask16)lanes, (__m512i)offsets, base,
                                                      1);
#elif defined(__AVX2__)
    interp_vector mask = ((interp_vector){0} + lanes) << (31 - row_lane_indices(0));
    return (interp_vector)_mm256_mask_i32gather_epi32(_mm256_setzero_si256(), (const int *)base, (__m256i)offsets,
                                                      (__m256i)mask, 1);
#else
    interp_vector words = {0};
    for (uint32_t lane = 0; lane < VECTOR_LANES; lane++)
        words[lane] = lanes >> lane & 1 ? read_word(base + offsets[lane]) : 0;
    return words;
#endif
}

HANDLER(run_load_words)
{
    const struct interp_access *instr = at;
    uint32_t lanes = accessing_lanes(instr, registers), count = instr->access.count;
    interp_vector *result = REGISTER(interp_vector, instr->values[0]);
    if (count == 1 && lanes == ABI_ALL_LANES && words_are_contiguous(instr, registers)) {
        row_copy(result, lane_address(instr, registers, 0));
        return NEXT(instr);
    }
    uint64_t base = *REGISTER(uint64_t, instr->base);
    FOR_EACH_VECTOR(i) {
        interp_vector offsets = REGISTER(interp_vector, instr->offset)[i] + instr->displacement;
        for (size_t item = 0; item < count; item++) {
            const uint8_t *item_base = (const uint8_t *)(uintptr_t)(base + 4 * item);
            result[item * ROW_VECTORS + i] = gather_words(item_base, offsets, lanes >> (i * VECTOR_LANES));
        }
    }
    return NEXT(instr);
}

/* Two quads make one store where they can, since a load cannot be forwarded from two narrower stores. */
static ALWAYS_INLINE void write_quads(void *row, const interp_quad quads[ROW_QUADS])
{
#ifdef __AVX2__
    for (size_t i = 0; i < ROW_QUADS; i += 2)
        ((__m256i *)row)[i / 2] = _mm256_set_m128i((__m128i)quads[i + 1], (__m128i)quads[i]);
#else
    memcpy(row, quads, INTERP_ROW_BYTES);
#endif
}

HANDLER(run_load_quads)
{
    const struct interp_access *instr = at;
    if (accessing_lanes(instr, registers) != ABI_ALL_LANES)
        return run_load_words(at, registers);
    interp_quad quads[ROW_QUADS];
    FOR_EACH_QUAD(i)
        quads[i] = *(const interp_quad *)lane_address(instr, registers, 4 * i);
    write_quads(registers + instr->values[0], quads);
    return NEXT(instr);
}

HANDLER(run_load_for_quads)
{
    const struct interp_access *instr = at;
    if (accessing_lanes(instr, registers) != ABI_ALL_LANES)
        return run_load(at, registers);
    interp_quad quads[ROW_QUADS];
    FOR_EACH_QUAD(i) {
        const uint8_t *address = lane_address(instr, registers, 4 * i);
        quads[i] =
            (interp_quad){0} + (instr->access.bytes == 4 ? read_word(address) : address[0] | (uint32_t)address[1] << 8);
    }
    write_quads(registers + instr->values[0], quads);
    return NEXT(instr);
}

HANDLER(run_store_words)
{
    const struct interp_access *instr = at;
    uint32_t lanes = accessing_lanes(instr, registers), count = instr->access.count;
    if (count == 1 && lanes == ABI_ALL_LANES && words_are_contiguous(instr, registers)) {
        row_copy(lane_address(instr, registers, 0), registers + instr->values[0]);
        return NEXT(instr);
    }
    UTIL_FOR_EACH_BIT(lane, lanes) {
        uint8_t *address = lane_address(instr, registers, lane);
        for (size_t item = 0; item < count; item++)
            memcpy(address + 4 * item, &REGISTER(uint32_t, instr->values[item])[lane], 4);
    }
    return NEXT(instr);
}

HANDLER(run_store_owned_quads)
{
    const struct interp_access *instr = at;
    FOR_EACH_QUAD(i) {
        interp_quad *stored = (interp_quad *)lane_address(instr, registers, 4 * i);
        interp_quad mask = REGISTER(interp_quad, instr->mask)[i];
        *stored = (REGISTER(interp_quad, instr->values[0])[i] & mask) | (*stored & ~mask);
    }
    return NEXT(instr);
}

const struct interp_memory_handlers UTIL_ISA_NAME(interp_memory) = {
    .load_field = {run_load_field, run_load_field_wide},
    .load_row = run_load_row,
    .store_row = run_store_row,
    .load_uniform = run_load_uniform,
    .load_uniform_word = run_load_uniform_word,
    .store_uniform = run_store_uniform,
    .load_words = run_load_words,
    .store_words = run_store_words,
    .load_quads = run_load_quads,
    .load_for_quads = run_load_for_quads,
    .store_owned_quads = run_store_owned_quads,
    .load = run_load,
    .store = run_store,
    .atomic = run_atomic,
};
