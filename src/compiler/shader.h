/* A shader: what the front end makes of one entry point, before any pipeline state is known.
 *
 * The body is IR with most calls inlined. It reaches its stage through `input` and `output`, a slot of 32
 * bits at a time, and the stage's recipe in lower/ gives those their meaning:
 *
 * - A slot is a U32. A float is its bits, a 16-bit number is widened to 32 bits, a 64-bit number takes two slots, and
 *   a boolean is 0 or 1. Only the slots of addresses are U64.
 * - `vertex` is the index in a per-vertex array, not yet checked against its length; elsewhere it is zero.
 * - Tessellation control and mesh outputs are memory: `output` and `read_back` stand where the module has them.
 *   A geometry shader outputs every slot that it declares before each `emit`. The other stages output each slot
 *   once, at the top level and at the end.
 * - A fragment shader masks its own stores in helper and discarded lanes. Inputs come interpolated as `info` says.
 * - A compute shader gets its local and workgroup ids, and derives the other ids itself.
 * - A ray stage reaches everything through the address of its call. */
#pragma once
#include "compiler/ir/builder.h"
#include "compiler/stage.h"

enum { SHADER_GENERIC_SLOTS = 128, SHADER_MAX_DISTANCES = 8, SHADER_MAX_XFB_BUFFERS = 4 };

enum shader_slot {
    /* What a vertex can carry. Generic slots are 4 * location + component: attributes, varyings and colours. */
    SHADER_SLOT_GENERIC = 0,
    SHADER_SLOT_SECOND_SOURCE = SHADER_SLOT_GENERIC + 32, /* A fragment shader's colour with index 1. */
    SHADER_SLOT_POSITION = SHADER_GENERIC_SLOTS,          /* 4 */
    SHADER_SLOT_POINT_SIZE = SHADER_SLOT_POSITION + 4,
    SHADER_SLOT_LAYER,
    SHADER_SLOT_VIEWPORT_INDEX,
    SHADER_SLOT_PRIMITIVE_ID,
    SHADER_SLOT_SHADING_RATE,
    SHADER_SLOT_CLIP_DISTANCE,
    SHADER_SLOT_CULL_DISTANCE = SHADER_SLOT_CLIP_DISTANCE + SHADER_MAX_DISTANCES,
    SHADER_VERTEX_SLOTS = SHADER_SLOT_CULL_DISTANCE + SHADER_MAX_DISTANCES,

    /* What a patch can carry. */
    SHADER_SLOT_TESS_OUTER = SHADER_VERTEX_SLOTS,        /* 4 */
    SHADER_SLOT_TESS_INNER = SHADER_SLOT_TESS_OUTER + 4, /* 2 */
    SHADER_SLOT_PATCH = SHADER_SLOT_TESS_INNER + 2,      /* 4 * location + component */

    /* Inputs that are the same in all lanes, up to SHADER_SLOT_FIRST_VARYING. */
    SHADER_SLOT_RESOURCES = SHADER_SLOT_PATCH + SHADER_GENERIC_SLOTS, /* The address of a struct abi_resources. */
    SHADER_SLOT_SHARED_MEMORY,
    SHADER_SLOT_RAY_CALL, /* The address of a struct abi_ray_call. */
    SHADER_SLOT_PAYLOAD,  /* A task's. */
    SHADER_SLOT_VIEW_INDEX,
    SHADER_SLOT_BASE_VERTEX,
    SHADER_SLOT_BASE_INSTANCE,
    SHADER_SLOT_DRAW_INDEX,
    SHADER_SLOT_PATCH_VERTICES,
    SHADER_SLOT_SAMPLE_ID,
    SHADER_SLOT_SUBGROUP_ID,
    SHADER_SLOT_WORKGROUP_ID,                                   /* 3 */
    SHADER_SLOT_WORKGROUP_COUNT = SHADER_SLOT_WORKGROUP_ID + 3, /* 3 */

    SHADER_SLOT_FIRST_VARYING = SHADER_SLOT_WORKGROUP_COUNT + 3,
    SHADER_SLOT_VERTEX_INDEX = SHADER_SLOT_FIRST_VARYING,
    SHADER_SLOT_INSTANCE_INDEX,
    SHADER_SLOT_INVOCATION_ID,
    SHADER_SLOT_LOCAL_INDEX,
    SHADER_SLOT_LOCAL_ID,                                      /* 3 */
    SHADER_SLOT_TESS_COORD = SHADER_SLOT_LOCAL_ID + 3,         /* 3 */
    SHADER_SLOT_FRAG_COORD = SHADER_SLOT_TESS_COORD + 3,       /* 4 */
    SHADER_SLOT_POINT_COORD = SHADER_SLOT_FRAG_COORD + 4,      /* 2 */
    SHADER_SLOT_SAMPLE_POSITION = SHADER_SLOT_POINT_COORD + 2, /* 2 */
    SHADER_SLOT_FRONT_FACING = SHADER_SLOT_SAMPLE_POSITION + 2,
    SHADER_SLOT_HELPER,
    SHADER_SLOT_FULLY_COVERED,
    SHADER_SLOT_SAMPLE_MASK, /* An input and an output. */

    /* A fragment shader's other outputs. */
    SHADER_SLOT_FRAG_DEPTH,
    SHADER_SLOT_STENCIL_REFERENCE,
    SHADER_SLOT_DISCARDED,

    /* What a mesh shader says of a primitive. */
    SHADER_SLOT_MESH_INDICES, /* 3 */
    SHADER_SLOT_MESH_CULLED = SHADER_SLOT_MESH_INDICES + 3,
    /* Of a mesh's vertices and primitives, or of the workgroups that a task launches. Output on the spot. */
    SHADER_SLOT_MESH_COUNTS, /* 3 */

    /* Inputs that only lower/fragment/interpolate.h gives a meaning to. */
    SHADER_SLOT_INTERPOLATION = SHADER_SLOT_MESH_COUNTS + 3,
    SHADER_SLOT_COUNT = SHADER_SLOT_INTERPOLATION + 3 * SHADER_VERTEX_SLOTS + 32,
};

static inline enum ir_type shader_slot_type(uint32_t slot)
{
    return slot >= SHADER_SLOT_RESOURCES && slot <= SHADER_SLOT_PAYLOAD ? IR_U64 : IR_U32;
}

static inline bool shader_slot_is_uniform(uint32_t slot)
{
    return slot >= SHADER_SLOT_RESOURCES && slot < SHADER_SLOT_FIRST_VARYING;
}

UTIL_BYTES_BEGIN
struct shader_slots {
    uint64_t bits[UTIL_BITSET_WORDS(SHADER_SLOT_COUNT)];
};
UTIL_BYTES_END

/* Flags of a fragment shader's input; zero is perspective-correct, at the pixel's centre. */
enum shader_interpolation {
    SHADER_FLAT = 1 << 0,
    SHADER_NO_PERSPECTIVE = 1 << 1,
    SHADER_CENTROID = 1 << 2,
    SHADER_AT_SAMPLE = 1 << 3,
    SHADER_EXPLICIT = 1 << 4, /* Flat, and each vertex's value can be read. */
};

enum shader_primitive {
    SHADER_PRIMITIVE_UNSET,
    SHADER_POINTS,
    SHADER_LINES, /* Also isolines, and a geometry shader's line strips. */
    SHADER_TRIANGLES,
    SHADER_LINES_ADJACENCY,
    SHADER_TRIANGLES_ADJACENCY,
    SHADER_QUADS,
};
enum shader_spacing { SHADER_SPACING_UNSET, SHADER_EQUAL, SHADER_FRACTIONAL_EVEN, SHADER_FRACTIONAL_ODD };
enum shader_winding { SHADER_WINDING_UNSET, SHADER_CLOCKWISE, SHADER_COUNTER_CLOCKWISE };
enum shader_depth { SHADER_DEPTH_ANY, SHADER_DEPTH_GREATER, SHADER_DEPTH_LESS, SHADER_DEPTH_UNCHANGED };

/* Which invocations of a workgroup form a quad: four in the order of their index, or a square. */
enum shader_quads { SHADER_NO_QUADS, SHADER_LINEAR_QUADS, SHADER_SQUARE_QUADS };

/* How a body compares with the fixed function around it: about as long, several times as long, or ten times. */
enum shader_length { SHADER_SHORT, SHADER_LONG, SHADER_VERY_LONG };

UTIL_BYTES_BEGIN
/* Where transform feedback puts one slot. */
struct shader_xfb_output {
    uint16_t offset_bytes;
    uint8_t buffer;
    bool captured;
};
UTIL_BYTES_END

UTIL_BYTES_BEGIN
/* Plain bytes without pointers, zeroed before they are filled. */
struct shader_info {
    /* What the optimized body has an `input` for, and an `output` or `read_back`. */
    struct shader_slots inputs, outputs;
    uint8_t stage;                                    /* enum shader_stage */
    uint8_t clip_distance_count, cull_distance_count; /* Of the outputs. */
    bool has_side_effects;                            /* Stores or atomics that outlive the invocation. */
    bool has_barrier, has_unbounded_loop;
    uint8_t length; /* enum shader_length */
    bool uses_subgroups;
    struct {
        uint32_t size[3];
        uint32_t shared_bytes;  /* The stage zeroes them for each workgroup. */
        uint32_t quads;         /* enum shader_quads */
        uint32_t payload_bytes; /* From a task to its meshes. */
    } workgroup;
    struct {
        uint16_t max_vertices, max_primitives;
        uint8_t output; /* enum shader_primitive */
        bool per_primitive[SHADER_VERTEX_SLOTS];
    } mesh;
    struct {
        /* Either stage may declare each of these. */
        uint8_t primitive, spacing, winding, output_vertices;
        bool point_mode;
        uint8_t unused;
    } tess;
    struct {
        uint8_t input, output; /* enum shader_primitive */
        uint8_t invocations, stream_mask;
        uint16_t max_vertices;
    } geometry;
    struct {
        uint8_t interpolation[SHADER_VERTEX_SLOTS]; /* enum shader_interpolation */
        uint8_t depth;                              /* enum shader_depth */
        bool early_tests;
        bool per_sample;    /* It declares SampleId, SamplePosition or a Sample input. */
        bool needs_helpers; /* It takes derivatives, or otherwise reads across a quad. */
        bool reads_attachments;
        bool asks_for_helpers; /* Its own code does; SCORIA_CHECK's may too. */
        bool post_depth_coverage;
    } fragment;
    struct {
        bool enabled;
        uint8_t unused;
        uint8_t streams[SHADER_MAX_XFB_BUFFERS];
        uint16_t stride_bytes[SHADER_MAX_XFB_BUFFERS];
        struct shader_xfb_output outputs[SHADER_VERTEX_SLOTS];
    } xfb;
    uint8_t unused[4];
};
UTIL_BYTES_END

UTIL_BYTES_BEGIN
/* Where one descriptor is, if the shader names it by constants. */
struct shader_descriptor {
    uint32_t set;                     /* SHADER_NO_DESCRIPTOR or SHADER_DYNAMIC_DESCRIPTOR otherwise. */
    uint32_t offset_bytes, end_bytes; /* It is null unless the set has all of these. */
};
#define SHADER_NO_DESCRIPTOR UINT32_MAX
#define SHADER_DYNAMIC_DESCRIPTOR (UINT32_MAX - 1)

/* The descriptors behind `image` instructions. Those that use the same two may share a site. */
struct shader_site {
    struct shader_descriptor image, sampler;
};
UTIL_BYTES_END

/* How the frame of a call starts. The rest is between the caller and the callee. */
struct shader_frame {
    uint64_t resources;
};

struct shader {
    struct shader_info info;
    struct ir_function *body;
    /* What ABI_SERVICE_CALL runs, on the caller's lanes and with the frame as its arguments. These share the body's
     * sites. Their only `input` is SHADER_SLOT_RESOURCES, and they have no outputs or barriers. */
    struct ir_function **functions;
    uint32_t function_count;
    const struct shader_site *sites;
    uint32_t site_count;
};

/* `vertex` may be NULL. */
struct ir_value *shader_input(struct ir_builder *b, uint32_t slot, struct ir_value *vertex);
void shader_output(struct ir_builder *b, uint32_t slot, struct ir_value *vertex, struct ir_value *value);

/* Optimizes the code that the front end has finished, and fills the parts of `info` that can be read from it: inputs,
 * outputs, has_barrier, has_unbounded_loop and length. */
void shader_finish(struct shader *shader);

/* A shader's code as pointer-free bytes, from which one function can be read without the others. The body has the
 * number zero, and `functions` follow. */
struct shader_code {
    uint32_t count;
    struct shader_code_entry {
        uint32_t offset_bytes, size_bytes; /* Of what ir_serialize() made. */
        uint32_t instr_count;
    } entries[];
};

/* The result is in the body's arena. */
struct shader_code *shader_save_code(const struct shader *shader, size_t *size_bytes);
struct ir_function *shader_open_code(struct util_arena *arena, const struct shader_code *code, uint32_t number);
/* Fills `body` and `functions`, from any bytes at all. Returns false unless they are code for the shader's `info`. */
MUST_USE bool shader_load_code(struct util_arena *arena, const void *bytes, size_t size_bytes, struct shader *shader);
