/* What the front end's files share.
 *
 * module.c reads the module once, in order: it builds types, constants and variables, and notes where each function
 * and block is. flow.c then walks the entry point as an interpreter would, stepping into every call, and hands each
 * instruction to the file that knows it. That file emits IR and binds the result's id.
 *
 * A value is a flat list of scalars, its parts. An integer narrower than 32 bits is a U32 extended with zeros, and a
 * half is its bits in a U32. Whatever is wrong with the module ends in spirv_fail(), which does not return; all memory
 * is the arena's, so nothing is left behind. */
#pragma once
#include "compiler/spirv/spirv.h"
#include <spirv/unified1/spirv.h>

/* Decorations. */

enum spirv_decoration_flag {
    SPIRV_HAS_LOCATION = 1 << 0,
    SPIRV_HAS_BUILT_IN = 1 << 1,
    SPIRV_HAS_OFFSET = 1 << 2,
    SPIRV_HAS_SPEC_ID = 1 << 3,
    SPIRV_HAS_XFB_BUFFER = 1 << 4,
    SPIRV_HAS_STREAM = 1 << 5,
    SPIRV_HAS_ROUNDING = 1 << 6,
    SPIRV_HAS_FAST_MATH = 1 << 7,
    SPIRV_BLOCK = 1 << 8,
    SPIRV_BUFFER_BLOCK = 1 << 9,
    SPIRV_ROW_MAJOR = 1 << 10,
    SPIRV_PATCH = 1 << 11,
    SPIRV_NON_WRITABLE = 1 << 12,
    SPIRV_COHERENT = 1 << 13, /* Or Volatile. */
    SPIRV_ALIASED = 1 << 14,
    SPIRV_NO_CONTRACTION = 1 << 15,
    SPIRV_SATURATED = 1 << 16,
    SPIRV_PACKED = 1 << 17,
    SPIRV_BY_VALUE = 1 << 18,
};

struct spirv_decorations {
    uint32_t flags;         /* enum spirv_decoration_flag */
    uint32_t interpolation; /* enum shader_interpolation */
    uint32_t location, component, index, built_in;
    uint32_t set, binding, spec_id;
    uint32_t offset_bytes, array_stride_bytes, matrix_stride_bytes;
    uint32_t xfb_buffer, xfb_stride_bytes, stream;
    uint32_t rounding, fast_math;
};

/* Types. */

enum spirv_type_kind {
    SPIRV_VOID,
    SPIRV_BOOL,
    SPIRV_INT,
    SPIRV_FLOAT,
    SPIRV_VECTOR,
    SPIRV_MATRIX,
    SPIRV_ARRAY,
    SPIRV_STRUCT,
    SPIRV_POINTER, /* A device address is one part. Any other is a base, an offset and a limit. For a kernel's, see
                      kernel.h. */
    SPIRV_IMAGE,   /* Images and samplers are the addresses of their descriptors. */
    SPIRV_SAMPLER,
    SPIRV_SAMPLED_IMAGE,
    SPIRV_EVENT,
    SPIRV_FUNCTION,
};

struct spirv_member {
    const struct spirv_type *type;
    uint32_t first_part, offset_bytes;
    struct spirv_decorations decorations;
};

struct spirv_type {
    enum spirv_type_kind kind;
    uint32_t bits; /* Of a scalar. */
    bool is_signed;
    const struct spirv_type *scalar;  /* Of a scalar, vector or matrix; otherwise NULL. */
    const struct spirv_type *element; /* Also a pointer's target, an image's texels and a sampled image's image. */
    struct spirv_member *members;
    uint32_t length; /* Elements or members; zero for a run-time array. */
    uint32_t depth;
    uint32_t flags; /* enum spirv_decoration_flag */
    const char *name;
    /* Sizes stop growing at SPIRV_HUGE. The layout is the declared one where there is one, and else the tightest. */
    uint32_t part_count, size_bytes, alignment_bytes, stride_bytes;
    SpvStorageClass storage;
    struct {
        SpvDim dim;
        bool arrayed;
    } image;
    const struct spirv_type **leaves; /* See spirv_leaves(). */
};
#define SPIRV_HUGE (UINT32_C(1) << 31)

/* Variables and pointers. */

enum spirv_space {
    /* Offsets count parts. */
    SPIRV_SPACE_REGISTERS, /* IR variables, or the stage's inputs and outputs. */
    SPIRV_SPACE_SCRATCH,   /* Each part is an array with an item for each lane. */
    SPIRV_SPACE_TABLE,     /* Constant data. */
    /* Offsets count descriptors. */
    SPIRV_SPACE_DESCRIPTORS,
    /* Offsets count bytes. */
    SPIRV_SPACE_MEMORY,
};

enum { SPIRV_NO_SLOT = UINT16_MAX };

struct spirv_variable {
    const struct spirv_type *type; /* Of its contents. */
    SpvStorageClass storage;
    struct spirv_decorations decorations;
    uint32_t initializer; /* An id, or zero. */
    const char *name;     /* Or NULL. */

    /* What the functions do with it, for choosing its space. */
    bool used, indexed_dynamically, passed_to_call;
    uint32_t write_count;
    uint32_t stored_constant; /* The id of a constant that is stored to the whole of it, or zero. */

    /* By part. One without a register is read from its slot, and written to it, on the spot. */
    struct ir_value **registers;
    uint16_t *slots;
    bool *written;
    bool per_vertex;     /* The outermost array is indexed by vertex, and is left out of the above. */
    uint32_t part_bytes; /* In scratch or a table. */

    const struct spirv_binding *binding;
    bool has_shared_offset;
    uint32_t shared_offset_bytes;
};

struct spirv_pointer {
    enum spirv_space space;
    const struct spirv_type *type; /* What it points to. */
    struct spirv_variable *variable;
    /* The offset is address.offset, which may be NULL, plus `fixed`. A device address has no limit. */
    struct ir_address address;
    uint32_t fixed;
    uint32_t step, span; /* In registers: address.offset is a multiple of `step`, and `span` at most. */
    struct ir_value *vertex;
    /* Inside a matrix or on the way to one; zero where the layout is the tightest. */
    uint32_t column_stride_bytes, component_stride_bytes;
    uint32_t qualifiers; /* enum spirv_decoration_flag, gathered along the way. */
    bool is_shared, is_read_only, is_texel, is_atomic;
    struct ir_value *stray, *stray_index; /* For the checks: whether an index was outside its array, and which. */
};

/* Values and ids. */

struct spirv_value {
    const struct spirv_type *type;
    struct ir_value **parts;                         /* NULL if there is a `pointer`. */
    const struct spirv_pointer *pointer;             /* For a pointer that is known by more than its parts. */
    struct ir_value **factors;                       /* Two for each part of a product that may fuse with a sum. */
    const struct shader_descriptor *image, *sampler; /* Where a handle came from; NULL if that is not constant. */
    const struct spirv_variable *resource;           /* The variable that an image came from, or NULL. */
    bool coherent;
};

struct spirv_function {
    uint32_t offset; /* Of the instruction after OpFunction. */
    struct spirv_block *entry;
    uint32_t return_count;
    uint32_t call;             /* While it is being inlined, a number that no other call has. Otherwise zero. */
    struct spirv_graph *graph; /* In a kernel. */
};

struct spirv_block {
    struct spirv_function *function;
    uint32_t id;
    uint32_t offset, merge_offset, end_offset; /* Of its first instruction, its merge (or zero), its terminator. */
    /* The call in which it was last branched to, emitted, and given variables for its phis. */
    uint32_t reached, emitted, declared;
    struct ir_value **phis;
    struct ir_value *exit;     /* While a branch here is a break: the scope that it leaves. */
    struct ir_value *falls_in; /* While its switch is open: a variable, set by the case that falls through to it. */
    struct ir_value *selected; /* Likewise: whether the selector chose it. */
    struct spirv_node *node;   /* In a kernel. */
};

enum spirv_set {
    SPIRV_SET_IGNORED,
    SPIRV_SET_GLSL,
    SPIRV_SET_OPENCL,
    SPIRV_SET_AMD_BALLOT,
    SPIRV_SET_AMD_GCN,
    SPIRV_SET_AMD_TRINARY,
    SPIRV_SET_AMD_VERTEX_PARAMETER,
    SPIRV_SET_PRINTF,
    SPIRV_SET_DEBUG_INFO,
};

enum spirv_id_kind {
    SPIRV_ID_UNSET,
    SPIRV_ID_TYPE,
    SPIRV_ID_CONSTANT,
    SPIRV_ID_VALUE,
    SPIRV_ID_GLOBAL, /* A variable whose pointer is made anew wherever it is used. */
    SPIRV_ID_FUNCTION,
    SPIRV_ID_BLOCK,
    SPIRV_ID_SET,
};

struct spirv_id {
    enum spirv_id_kind kind;
    uint32_t offset; /* Of the instruction that defines it, or zero. */
    struct spirv_decoration *decorations;
    const char *name;                /* From OpName, or the text of an OpString. */
    struct spirv_variable *variable; /* The one that it is, or points into. */
    struct spirv_object *object;     /* In a kernel: the object of this id, while that is alive. */
    union {
        struct spirv_type *type;
        struct spirv_value value;
        struct spirv_function *function;
        struct spirv_block *block;
        enum spirv_set set;
    };
};

struct spirv_instr {
    SpvOp op;
    uint32_t offset, count; /* In words. */
    const uint32_t *words;
};

struct spirv_parser {
    struct util_arena *arena;
    const struct spirv_request *request;
    struct spirv_error *error;
    jmp_buf on_error;

    const uint32_t *words;
    uint32_t word_count, id_bound;
    struct spirv_id **ids;
    struct spirv_instr instr; /* The one being read, which a failure names. */
    uint64_t work;            /* Toward SPIRV_MAX_INLINED_SIZE. */

    /* The module. */
    uint32_t entry_offset; /* Of the chosen OpEntryPoint. */
    UTIL_ARRAY(uint32_t) mode_offsets, global_ids;
    uint32_t workgroup_size_id;
    bool may_clip, may_cull, may_size_points; /* By its capabilities. */
    uint32_t fast_math[3];                    /* What floats of 16, 32 and 64 bits allow by default. */

    struct spirv_kernel *kernel; /* NULL unless a kernel is asked for. */

    /* The shader. */
    struct shader *shader;
    struct ir_builder b;
    UTIL_ARRAY(struct shader_site) sites;
    UTIL_ARRAY(struct spirv_variable *) outputs;
    struct ir_value *helper, *discarded; /* Variables of a fragment shader. */
    bool may_discard;
    uint32_t private_bytes, declared_shared_bytes;

    /* For the checks. */
    const char *file; /* With the line, where the current instruction came from; or NULL. */
    uint32_t line;
    /* For SCORIA_CHECK: variables that say what orders this invocation, and where the workgroup counts its releases. */
    struct {
        struct ir_value *barriers, *subgroup_barriers;
        struct ir_value *has_fenced, *releases_seen, *releases_acquired;
        uint32_t releases_offset_bytes;
    } order;
    bool zeroes_shared;
};

/* spirv.c */

struct spirv_parser *spirv_new_parser(struct util_arena *arena, const struct spirv_request *request,
                                      struct spirv_error *error);
/* Checks the header and the instructions' lengths. */
void spirv_open_module(struct spirv_parser *p);

/* parser.c: instructions, ids and failure. Word indices count from the opcode's word. */

PRINTF_LIKE(2) _Noreturn void spirv_fail(struct spirv_parser *p, const char *format, ...);
#define SPIRV_REQUIRE(p, condition, ...) (LIKELY(condition) ? (void)0 : spirv_fail(p, __VA_ARGS__))

/* Counts work that can outgrow the module, so that no module takes long to refuse. */
void spirv_charge(struct spirv_parser *p, uint64_t work);
struct spirv_instr spirv_instr_at(const struct spirv_parser *p, uint32_t offset);
bool spirv_has_result(SpvOp op, bool *has_type);

static inline uint32_t spirv_word(struct spirv_parser *p, uint32_t index)
{
    SPIRV_REQUIRE(p, index < p->instr.count, "an operand is missing");
    return p->instr.words[index];
}

/* The literal string at a word; `next` gets the index of the word after it. */
const char *spirv_string(struct spirv_parser *p, uint32_t index, uint32_t *next);
struct spirv_id *spirv_id(struct spirv_parser *p, uint32_t id);
/* The id in a word, which must be of this kind. */
struct spirv_id *spirv_id_of_kind(struct spirv_parser *p, uint32_t index, enum spirv_id_kind kind);

const char *spirv_capability_name(uint32_t capability);
const char *spirv_built_in_name(uint32_t built_in);
const char *spirv_model_name(uint32_t model);
const char *spirv_mode_name(uint32_t mode);
const char *spirv_storage_name(uint32_t storage);

/* module.c, capabilities.c, decorations.c and modes.c: all that comes before the functions. */

void spirv_read_module(struct spirv_parser *p);
SpvExecutionModel spirv_stage_model(enum shader_stage stage);
void spirv_read_capability(struct spirv_parser *p);
bool spirv_read_decoration(struct spirv_parser *p);
struct spirv_decorations spirv_decorations(struct spirv_parser *p, uint32_t id);
void spirv_decorate_members(struct spirv_parser *p, uint32_t id, struct spirv_member *members, uint32_t count);
void spirv_apply_modes(struct spirv_parser *p);

/* types.c */

bool spirv_read_type(struct spirv_parser *p);
const struct spirv_type *spirv_type(struct spirv_parser *p, uint32_t index);
const struct spirv_type *spirv_result_type(struct spirv_parser *p);
const struct spirv_type *spirv_result_scalar(struct spirv_parser *p);
/* What a pointer type points to. */
const struct spirv_type *spirv_pointee(struct spirv_parser *p, const struct spirv_type *type);
/* The scalar type of each part. */
const struct spirv_type *const *spirv_leaves(struct spirv_parser *p, const struct spirv_type *type);
enum ir_type spirv_ir_type(const struct spirv_type *scalar);
/* A member or element, and where its parts start in the whole. */
const struct spirv_type *spirv_child(struct spirv_parser *p, const struct spirv_type *type, uint32_t index,
                                     uint32_t *first_part);

static inline uint32_t spirv_child_offset(const struct spirv_type *type, uint32_t index)
{
    return type->kind == SPIRV_STRUCT ? type->members[index].offset_bytes : index * type->stride_bytes;
}

static inline bool spirv_is_half(const struct spirv_type *scalar)
{
    return scalar->kind == SPIRV_FLOAT && scalar->bits == 16;
}

/* values.c: operands and results. */

/* The operand as it is, and as parts whatever it is. */
struct spirv_value spirv_any_operand(struct spirv_parser *p, uint32_t index);
struct spirv_value spirv_operand(struct spirv_parser *p, uint32_t index);
/* The parts of an operand, checked to be what `type` has. */
struct ir_value **spirv_parts(struct spirv_parser *p, uint32_t index, const struct spirv_type *type);
void spirv_check_parts(struct spirv_parser *p, const struct spirv_type *type, struct ir_value *const *parts,
                       uint32_t count);
struct ir_value **spirv_new_parts(struct spirv_parser *p, uint32_t count);
struct ir_value **spirv_zero_parts(struct spirv_parser *p, const struct spirv_type *type);
/* Binds the instruction's result. The parts are checked against its type, and kept. */
struct spirv_value *spirv_define(struct spirv_parser *p, struct ir_value **parts, uint32_t count);
void spirv_define_value(struct spirv_parser *p, struct spirv_value value);

/* A scalar, vector or matrix in the form for arithmetic: halves are F32, and signed integers are extended. */
enum spirv_class { SPIRV_AS_BOOL, SPIRV_AS_UNSIGNED, SPIRV_AS_SIGNED, SPIRV_AS_FLOAT };
enum { SPIRV_MAX_NUMBERS = 16 };
struct spirv_numbers {
    uint32_t count, bits;
    struct ir_value *at[SPIRV_MAX_NUMBERS];
};

struct ir_value *spirv_widen(struct ir_builder *b, struct ir_value *part, uint32_t bits, enum spirv_class class);
struct ir_value *spirv_narrow(struct spirv_parser *p, struct ir_value *number, const struct spirv_type *scalar);
struct spirv_numbers spirv_read(struct spirv_parser *p, uint32_t index, enum spirv_class class);
/* An operand that must have this many components of this width. */
struct spirv_numbers spirv_read_sized(struct spirv_parser *p, uint32_t index, enum spirv_class class, uint32_t count,
                                      uint32_t bits);
struct spirv_numbers spirv_read_like(struct spirv_parser *p, uint32_t index, enum spirv_class class,
                                     const struct spirv_numbers *like);
/* Integers of any width, as U32. */
struct spirv_numbers spirv_read_words(struct spirv_parser *p, uint32_t index, enum spirv_class class);
struct ir_value *spirv_read_word(struct spirv_parser *p, uint32_t index, enum spirv_class class);
struct ir_value *spirv_read_condition(struct spirv_parser *p, uint32_t index);
uint32_t spirv_read_constant(struct spirv_parser *p, uint32_t index);
/* Rounds or truncates numbers to the result's type, and binds it. A pair is a struct of two members. */
struct spirv_value *spirv_write(struct spirv_parser *p, const struct spirv_numbers *numbers);
void spirv_write_scalar(struct spirv_parser *p, struct ir_value *number);
void spirv_write_pair(struct spirv_parser *p, const struct spirv_numbers *first, const struct spirv_numbers *second);
/* A U32 or U64 as the other, or as it is. */
struct ir_value *spirv_resize(struct ir_builder *b, struct ir_value *x, uint32_t bits, bool is_signed);
/* The bits of a float, or a boolean as 0 or 1. */
struct ir_value *spirv_as_integer(struct ir_builder *b, struct ir_value *part);

/* constants.c */

bool spirv_read_constant_instr(struct spirv_parser *p);

/* variables.c, interface.c and descriptors.c: where a variable lives. */

struct spirv_variable *spirv_declare_variable(struct spirv_parser *p);
/* Notes what an instruction in a function does to variables. */
void spirv_survey_variables(struct spirv_parser *p);
void spirv_create_globals(struct spirv_parser *p);
void spirv_create_local(struct spirv_parser *p);
struct spirv_pointer spirv_global_pointer(struct spirv_parser *p, struct spirv_variable *variable);

/* Returns the offset. */
uint32_t spirv_take_shared(struct spirv_parser *p, uint32_t size_bytes, uint32_t alignment_bytes);

void spirv_create_interface(struct spirv_parser *p, struct spirv_variable *variable);
struct ir_value *spirv_read_slot(struct spirv_parser *p, const struct spirv_variable *variable, uint32_t slot,
                                 struct ir_value *vertex, const struct spirv_type *scalar);
struct ir_value *spirv_part_from_slot(struct spirv_parser *p, struct ir_value *word, const struct spirv_type *scalar);
void spirv_write_slot(struct spirv_parser *p, uint32_t slot, struct ir_value *vertex, const struct spirv_type *scalar,
                      struct ir_value *part);
/* Hands the outputs that are kept in registers to the stage. */
void spirv_flush_outputs(struct spirv_parser *p);

/* builtins.c. The first slot of a built-in and how many it has, or SPIRV_NO_SLOT for one that is derived. */
uint32_t spirv_built_in_slot(struct spirv_parser *p, uint32_t built_in, uint32_t *count);
/* A variable that holds one component of a derived built-in. */
struct ir_value *spirv_derive_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t component,
                                       const struct spirv_type *scalar);

struct spirv_pointer spirv_descriptor_pointer(struct spirv_parser *p, struct spirv_variable *variable);
/* Once it has reached a block, a pointer to descriptors becomes one to the buffer's memory. */
void spirv_enter_buffer(struct spirv_parser *p, struct spirv_pointer *pointer);
struct spirv_value spirv_load_handle(struct spirv_parser *p, const struct spirv_pointer *pointer);

/* pointers.c and memory.c */

struct spirv_pointer spirv_pointer_operand(struct spirv_parser *p, uint32_t index);
void spirv_define_pointer(struct spirv_parser *p, const struct spirv_pointer *pointer);
struct ir_value **spirv_pointer_parts(struct spirv_parser *p, const struct spirv_pointer *pointer);
/* Moves to a member or element. */
void spirv_step(struct spirv_parser *p, struct spirv_pointer *pointer, uint32_t index);
struct ir_value *spirv_offset(struct spirv_parser *p, const struct spirv_pointer *pointer);
/* Of memory, with the flags that its qualifiers call for; for a write, without the lanes that may not. */
struct ir_address spirv_address(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes);
/* Notes a write that outlives the invocation, and returns the lanes that may do it; NULL means all. */
struct ir_value *spirv_side_effect_mask(struct spirv_parser *p);

struct ir_value **spirv_load(struct spirv_parser *p, const struct spirv_pointer *pointer);
void spirv_store(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_value *const *parts);
/* Reads a pointer into registers, with `read` giving the value of a part that it may point to. */
typedef struct ir_value *spirv_part_fn(struct spirv_parser *p, const struct spirv_pointer *pointer, uint32_t part,
                                       const void *context);
struct ir_value **spirv_load_registers(struct spirv_parser *p, const struct spirv_pointer *pointer, spirv_part_fn *read,
                                       const void *context);
const struct spirv_type *const *spirv_variable_leaves(struct spirv_parser *p, const struct spirv_variable *variable,
                                                      uint32_t *count);

/* Instructions. Each of these returns false for one that is not its own. */

bool spirv_emit_arithmetic(struct spirv_parser *p);
bool spirv_emit_bits(struct spirv_parser *p);
bool spirv_emit_conversion(struct spirv_parser *p);
bool spirv_emit_composite(struct spirv_parser *p);
bool spirv_emit_linear(struct spirv_parser *p);
bool spirv_emit_pointer(struct spirv_parser *p);
bool spirv_emit_memory(struct spirv_parser *p);
bool spirv_emit_atomic(struct spirv_parser *p);
bool spirv_emit_image(struct spirv_parser *p);
bool spirv_emit_group(struct spirv_parser *p);
bool spirv_emit_stage(struct spirv_parser *p);

/* The operands of OpExtInst start here. */
enum { SPIRV_EXT_OPERANDS = 5 };
bool spirv_emit_glsl(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_glsl_geometric(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_glsl_interpolation(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_ballot(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_gcn(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_trinary(struct spirv_parser *p, uint32_t instruction);
bool spirv_emit_amd_vertex_parameter(struct spirv_parser *p, uint32_t instruction);
/* The first operand of an interpolating instruction: a pointer to a fragment shader's input. */
struct spirv_pointer spirv_interpolant(struct spirv_parser *p);
/* One component of a BaryCoord*AMD built-in. */
struct ir_value *spirv_amd_barycentric(struct spirv_parser *p, uint32_t built_in, uint32_t component);

/* Applies a function to each component of the operands from a word on, which have one type, and binds the result. */
typedef struct ir_value *spirv_unary_fn(struct ir_builder *b, struct ir_value *x);
typedef struct ir_value *spirv_binary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y);
typedef struct ir_value *spirv_ternary_fn(struct ir_builder *b, struct ir_value *x, struct ir_value *y,
                                          struct ir_value *z);
void spirv_map1(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_unary_fn *fn);
void spirv_map2(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_binary_fn *fn);
void spirv_map3(struct spirv_parser *p, uint32_t first, enum spirv_class class, spirv_ternary_fn *fn);

/* The same bits as integers of another width, lowest first. */
struct ir_value **spirv_repack(struct spirv_parser *p, struct ir_value *const *from, uint32_t from_bits,
                               uint32_t total_bits, uint32_t to_bits);
void spirv_emit_bitcast(struct spirv_parser *p, uint32_t index);

/* What the current instruction allows for floats of this width, as an SpvFPFastMathModeMask. */
uint32_t spirv_fast_math(struct spirv_parser *p, uint32_t bits);
/* Whether the current instruction may fuse a product of floats of this width with a sum. */
bool spirv_may_contract(struct spirv_parser *p, uint32_t bits);
/* x * y + z, fused or not. */
struct ir_value *spirv_multiply_add(struct ir_builder *b, bool fused, struct ir_value *x, struct ir_value *y,
                                    struct ir_value *z);

/* report.c and checks.c */

void spirv_emit_printf(struct spirv_parser *p, uint32_t instruction);
void spirv_note_line(struct spirv_parser *p);
void spirv_note_debug_info(struct spirv_parser *p, uint32_t instruction);
/* A text of the application's, shortened and made safe to stand in a report's format. */
const char *spirv_quote(struct spirv_parser *p, const char *text);
/* Where the condition holds. `format` is expanded now, and once more at run time with `values`, which end with NULL. */
#define SPIRV_VALUES(...) ((struct ir_value *[]){__VA_ARGS__, NULL})
PRINTF_LIKE(4)
void spirv_report_fault(struct spirv_parser *p, struct ir_value *condition, struct ir_value *const *values,
                        const char *format, ...);

struct lower_image_request;
bool spirv_checks_bounds(const struct spirv_parser *p, const struct spirv_pointer *pointer);
void spirv_note_index(struct spirv_parser *p, struct spirv_pointer *pointer, struct ir_value *index, uint32_t length);
void spirv_check_indices(struct spirv_parser *p, const struct spirv_pointer *pointer, bool writes);
void spirv_check_memory(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address *address,
                        bool writes);
void spirv_check_image(struct spirv_parser *p, const struct lower_image_request *request,
                       const struct spirv_variable *variable);
const char *spirv_variable_name(struct spirv_parser *p, const struct spirv_variable *variable);

/* checks/sharing.c */
uint32_t spirv_shared_history_bytes(uint32_t size_bytes);
void spirv_begin_checks(struct spirv_parser *p);
void spirv_check_sharing(struct spirv_parser *p, const struct spirv_pointer *pointer, struct ir_address address,
                         bool writes);
/* These two do nothing without the check. An atomic's own semantics are fences before and after it. */
void spirv_note_fence(struct spirv_parser *p, bool acquires, bool releases);
void spirv_note_atomic(struct spirv_parser *p, bool reads, bool writes);
/* Before a control barrier. */
void spirv_check_barrier(struct spirv_parser *p, bool of_workgroup);

/* flow.c: emits the entry point, with all that it calls. */
void spirv_emit_entry(struct spirv_parser *p, struct spirv_function *entry);
