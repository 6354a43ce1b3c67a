/* Where the lanes of a fragment routine are, and how they reach their primitive, its vertices and the attachments.
 *
 * In a stamp, a primitive's word is one scalar load. In packed quads, each quad loads the four words around it as a
 * vector and then spreads the one that it wants, so four words cost four loads in all, not sixteen. */
#include "compiler/lower/fragment/internal.h"

enum { FIXED = IR_CONSTANT | IR_READABLE };

static struct ir_value *lane_in_quad(struct ir_builder *b)
{
    return ir_assume(b, ir_iand_imm(b, ir_lane_index(b), 3), (struct ir_shape){4, 1});
}

/* The tests rewrite their list, so its loads are not constant. */
static struct ir_value *load_from_list(struct ir_builder *b, uint32_t bytes, struct ir_value *entry, size_t offset)
{
    struct ir_address address = {.base = LOWER_ARGUMENT(b, IR_U64, list), .flags = IR_READABLE};
    address.offset = ir_iadd_imm(b, entry, (int64_t)offset);
    return bytes == 4 ? ir_load(b, IR_U32, address) : ir_load_narrow(b, bytes, address);
}

static struct ir_value *load_for_each_quad(struct ir_builder *b, struct ir_value *entry, size_t offset_bytes)
{
    struct ir_value *quad_bytes = ir_assume(b, ir_iand_imm(b, ir_lane_index(b), 12), (struct ir_shape){4, 0});
    return ir_assume(b, load_from_list(b, 4, ir_iadd(b, entry, quad_bytes), offset_bytes), (struct ir_shape){4, 0});
}

struct ir_value *lower_entry_planes(const struct lower_fragments *f, struct ir_value *offset_bytes)
{
    if (f->packed)
        return load_for_each_quad(f->b, offset_bytes, offsetof(struct abi_quads, planes_offset_bytes));
    return load_from_list(f->b, 4, offset_bytes, offsetof(struct abi_stamp, planes_offset_bytes));
}

void lower_read_entry(struct lower_fragments *f, struct ir_value *offset_bytes, struct ir_value *sample)
{
    struct ir_builder *b = f->b;
    f->sample_count = sample ? 1 : f->tests->samples;
    size_t masks = f->tests->samples > 1 ? sizeof(struct abi_stamp) : offsetof(struct abi_stamp, pixels);
    if (f->packed) {
        masks = offsetof(struct abi_quads, samples);
        f->position = load_for_each_quad(b, offset_bytes, offsetof(struct abi_quads, positions));
    } else {
        f->position = load_from_list(b, 2, offset_bytes, offsetof(struct abi_stamp, position));
    }
    for (uint32_t i = 0; i < f->sample_count; i++) {
        f->samples[i] = sample ? sample : ir_u32(b, i);
        f->coverage[i] = load_from_list(b, 2, ir_iadd(b, offset_bytes, ir_ishl_imm(b, f->samples[i], 1)), masks);
    }
}

struct ir_value *lower_covered_pixels(const struct lower_fragments *f)
{
    struct ir_value *pixels = f->coverage[0];
    for (uint32_t i = 1; i < f->sample_count; i++)
        pixels = ir_ior(f->b, pixels, f->coverage[i]);
    return pixels;
}

void lower_keep_sample(struct lower_fragments *f, uint32_t index, struct ir_value *keep)
{
    f->coverage[index] = ir_iand(f->b, f->coverage[index], ir_lane_bits(f->b, keep));
}

void lower_count(struct ir_builder *b, size_t result_offset_bytes, struct ir_value *amount)
{
    struct ir_address address = {.base = LOWER_ARGUMENT(b, IR_U64, results),
                                 .offset = ir_u32(b, (uint32_t)result_offset_bytes),
                                 .flags = IR_READABLE | IR_OWNED};
    ir_store(b, address, ir_iadd(b, ir_load(b, IR_U32, address), amount));
}

/* The lane's row of stamps in the tile, and its texel in that row. */
static struct ir_value *row_of(const struct lower_fragments *f)
{
    return ir_ushr_imm(f->b, f->position, f->packed ? 6 : 4);
}

static struct ir_value *texel_of(const struct lower_fragments *f)
{
    struct ir_builder *b = f->b;
    uint32_t row_bits = f->packed ? 6 : 4;
    struct ir_value *first = ir_ishl_imm(b, ir_ubits(b, f->position, 0, row_bits), 8 - row_bits);
    return ir_iadd(b, first, f->packed ? lane_in_quad(b) : ir_lane_index(b));
}

/* The place in the tile comes from a table, as one load is cheaper than converting and spreading a number. */
struct ir_value *lower_pixel_coord(const struct lower_fragments *f, uint32_t axis, struct ir_value *from)
{
    struct ir_builder *b = f->b;
    float places[ABI_TILE_STAMPS * ABI_LANES];
    for (uint32_t i = 0; i < ARRAY_COUNT(places); i++) {
        uint32_t place = i / ABI_LANES * 4 + (axis ? abi_lane_y(i % ABI_LANES) : abi_lane_x(i % ABI_LANES));
        places[i] = (float)place;
    }
    struct ir_value *index = texel_of(f);
    if (axis) {
        struct ir_value *lane = ir_lane_index(b);
        if (f->packed) {
            struct ir_value *quad = ir_ishl_imm(b, ir_iand_imm(b, f->position, 3), 2);
            lane = ir_iadd(b, quad, lane_in_quad(b));
        }
        index = ir_iadd(b, ir_imul_imm(b, row_of(f), ABI_LANES), lane);
    }
    struct ir_address address = {.base = ir_data(b, places, sizeof(places)), .flags = FIXED};
    address.offset = ir_imul_imm(b, index, sizeof(float));
    struct ir_value *place = ir_load(b, IR_F32, address);
    if (f->rate)
        place = ir_fadd(b, place, f->displacement[axis]);
    struct ir_value *tile = axis ? LOWER_ARGUMENT(b, IR_U32, tile_y) : LOWER_ARGUMENT(b, IR_U32, tile_x);
    return ir_fadd(b, place, ir_i2f32(b, ir_isub(b, tile, from)));
}

struct ir_address lower_tile_address(struct ir_builder *b, size_t surface_offset_bytes, struct ir_value *sample,
                                     struct ir_value *row, struct ir_value *texel, uint32_t texel_bytes)
{
    struct ir_value *arguments = ir_parameter(b, ABI_PARAMETER_ARGUMENTS);
    struct ir_value *texels =
        ir_load_field(b, IR_U64, arguments, surface_offset_bytes + offsetof(struct format_surface, memory));
    struct ir_value *sample_stride = ir_load_field(
        b, IR_U64, arguments, surface_offset_bytes + offsetof(struct format_surface, sample_stride_bytes));
    struct ir_value *row_stride =
        ir_load_field(b, IR_U32, arguments, surface_offset_bytes + offsetof(struct format_surface, row_stride_bytes));
    struct ir_value *base = ir_iadd(b, texels, ir_imul(b, ir_zext(b, sample), sample_stride));
    struct ir_value *row_bytes = ir_imul(b, row, row_stride);
    struct ir_value *offset = ir_iadd(b, row_bytes, ir_imul_imm(b, texel, texel_bytes));
    return (struct ir_address){.base = base, .offset = offset, .flags = IR_READABLE | IR_OWNED};
}

struct ir_address lower_surface_address(const struct lower_fragments *f, size_t surface_offset_bytes, uint32_t index,
                                        uint32_t texel_bytes)
{
    struct ir_value *row = row_of(f), *texel = texel_of(f);
    return lower_tile_address(f->b, surface_offset_bytes, f->samples[index], row, texel, texel_bytes);
}

struct ir_address lower_attachment_address(const struct lower_fragments *f, uint32_t attachment, uint32_t index,
                                           uint32_t texel_bytes)
{
    size_t surface = offsetof(struct abi_fragment_arguments, surfaces) + attachment * sizeof(struct format_surface);
    return lower_surface_address(f, surface, index, texel_bytes);
}

struct ir_value *lower_draw_constant(struct ir_builder *b, enum ir_type type, struct ir_value *offset_bytes)
{
    struct ir_value *constants = LOWER_ARGUMENT(b, IR_U64, constants);
    return ir_load(b, type, (struct ir_address){.base = constants, .offset = offset_bytes, .flags = FIXED});
}

/* A word of a record that is a whole number of groups of four; spread() makes it the lanes' value. */
static struct ir_value *load_around(const struct lower_fragments *f, enum ir_type type, struct ir_value *base,
                                    struct ir_value *record, uint32_t word)
{
    struct ir_builder *b = f->b;
    if (f->packed)
        record = ir_iadd(b, record, ir_ishl_imm(b, lane_in_quad(b), 2));
    struct ir_value *offset = ir_iadd_imm(b, record, (int64_t)(f->packed ? word & ~3U : word) * 4);
    return ir_load(b, type, (struct ir_address){.base = base, .offset = offset, .flags = FIXED});
}

static struct ir_value *spread(const struct lower_fragments *f, struct ir_value *around, uint32_t word)
{
    return f->packed ? ir_swizzle_bits(f->b, around, 12, word & 3) : around;
}

struct ir_value *lower_planes_word(const struct lower_fragments *f, enum ir_type type, size_t offset_bytes)
{
    uint32_t word = (uint32_t)offset_bytes / 4;
    struct ir_value *planes = LOWER_ARGUMENT(f->b, IR_U64, planes);
    return ir_bitcast(f->b, spread(f, load_around(f, IR_F32, planes, f->planes_offset_bytes, word), word), type);
}

struct ir_value *lower_planes_half(const struct lower_fragments *f, size_t offset_bytes)
{
    struct ir_address address = {.base = LOWER_ARGUMENT(f->b, IR_U64, planes), .flags = FIXED};
    address.offset = ir_iadd_imm(f->b, f->planes_offset_bytes, (int64_t)offset_bytes & ~3);
    return ir_ubits(f->b, ir_load(f->b, IR_U32, address), offset_bytes % 4 * 8, 16);
}

struct ir_value *lower_back_facing(const struct lower_fragments *f)
{
    struct ir_value *flags = lower_planes_half(f, offsetof(struct abi_planes, flags));
    return ir_ine_imm(f->b, ir_iand_imm(f->b, flags, ABI_PLANES_BACK_FACING), 0);
}

struct ir_value *lower_viewport_index(const struct lower_fragments *f)
{
    return ir_ubits(f->b, lower_planes_half(f, offsetof(struct abi_planes, flags)), 0, ABI_PLANES_VIEWPORT_BITS);
}

struct lower_plane lower_plane(const struct lower_fragments *f, size_t offset_bytes)
{
    struct ir_builder *b = f->b;
    struct ir_value *origin_pixel = lower_planes_word(f, IR_U32, offsetof(struct abi_planes, origin_x));
    struct ir_value *x = lower_pixel_coord(f, 0, ir_ubits(b, origin_pixel, 0, 16));
    struct ir_value *y = lower_pixel_coord(f, 1, ir_ubits(b, origin_pixel, 16, 16));
    struct ir_value *origin = lower_planes_word(f, IR_F32, offset_bytes + offsetof(struct abi_plane, origin));
    struct ir_value *dx = lower_planes_word(f, IR_F32, offset_bytes + offsetof(struct abi_plane, dx));
    struct ir_value *dy = lower_planes_word(f, IR_F32, offset_bytes + offsetof(struct abi_plane, dy));
    struct lower_plane plane = {ir_ffma(b, dx, x, ir_ffma(b, dy, y, origin)), dx, dy};
    if (f->rate) {
        plane.dx = ir_fmul(b, dx, f->size[0]);
        plane.dy = ir_fmul(b, dy, f->size[1]);
    }
    return plane;
}

struct lower_fragments lower_with_original_vertices(const struct lower_fragments *f)
{
    static_assert(ABI_OWN_OFFSET_BYTES % ABI_PLANES_REBASED == 0, "the flag scales to the offset");
    struct ir_builder *b = f->b;
    struct ir_value *rebased =
        ir_iand_imm(b, lower_planes_half(f, offsetof(struct abi_planes, flags)), ABI_PLANES_REBASED);
    struct lower_fragments original = *f;
    original.planes_offset_bytes =
        ir_iadd(b, f->planes_offset_bytes, ir_imul_imm(b, rebased, ABI_OWN_OFFSET_BYTES / ABI_PLANES_REBASED));
    return original;
}

static struct ir_value *load_from_vertex(const struct lower_fragments *f, uint32_t vertex, uint32_t word)
{
    static const size_t indices[] = {offsetof(struct abi_planes, vertex0), offsetof(struct abi_planes, vertex1),
                                     offsetof(struct abi_planes, vertex2)};
    struct ir_value *record =
        ir_imul_imm(f->b, lower_planes_half(f, indices[vertex]), INT64_C(4) * f->tests->stride_words);
    return load_around(f, IR_F32, LOWER_ARGUMENT(f->b, IR_U64, vertices), record, word);
}

struct ir_value *lower_vertex_term(const struct lower_fragments *f, uint32_t vertex, uint32_t word)
{
    struct ir_value *term = load_from_vertex(f, 0, word);
    if (vertex)
        term = ir_fsub(f->b, load_from_vertex(f, vertex, word), term);
    return spread(f, term, word);
}

struct ir_value *lower_vertex_word(const struct lower_fragments *f, uint32_t vertex, uint32_t word)
{
    return spread(f, load_from_vertex(f, vertex, word), word);
}
