/* What the files for OpenCL kernels share. Types, constants and arithmetic are the same as a shader's.
 *
 * A kernel's pointer is two parts, whatever its storage class: the id of the object that it points into, and an offset
 * in bytes. An object is a variable, or what a kernel's argument points to. So every access can be checked against its
 * own object, and a pointer's value as an integer is the same on every machine.
 *
 * Where the object is a constant, an access is as direct as a shader's. To keep it constant through phis and
 * variables, the kernel is translated with the best assumptions, and again with fewer while one turns out wrong. */
#pragma once
#include "compiler/spirv/memory/pointers.h"
#include "compiler/spirv/module/module.h"
#include "compiler/spirv/values.h"
#include "opencl/arguments.h"
#include "opencl/opencl.h"

enum { OPENCL_POINTER_OBJECT, OPENCL_POINTER_OFFSET, OPENCL_POINTER_PARTS };

struct opencl_pointer {
    struct ir_value *object, *offset;
    SpvStorageClass storage;
};

/* Assumptions, which outlast one translation. Zero is the best of each, and they only ever get worse. */

enum opencl_placement {
    OPENCL_IN_REGISTERS,
    OPENCL_INTERLEAVED, /* It is indexed by a value. Each word is an array with an item for each lane. */
    OPENCL_CONTIGUOUS,  /* Its address is lost track of, or it is accessed across its words. */
};

struct opencl_object_facts {
    uint8_t placement; /* enum opencl_placement, for a private variable. */
    bool written, assumed_unwritten;
};

/* A place that pointers pass through: a phi, a result, or part of a variable in registers. */
struct opencl_cell {
    struct {
        enum { OPENCL_CELL_EMPTY, OPENCL_CELL_CONSTANT, OPENCL_CELL_VARIES } state;
        uint32_t value;
        bool assumed;
    } parts[OPENCL_POINTER_PARTS];
};

struct opencl_facts {
    struct opencl_object_facts *objects;    /* By id. */
    UTIL_ARRAY(struct opencl_cell *) sites; /* In the order in which a translation asks for them. */
    uint32_t round;
    bool disproved; /* In this round. */
};

struct opencl_object {
    uint32_t id;
    SpvStorageClass storage;
    const struct spirv_type *type; /* Of a variable's contents, or of an element of an argument. */
    uint32_t size_bytes;           /* Of a variable, or of local memory. */
    uint32_t start_bytes;          /* In the program's variables, or in shared memory. */
    uint32_t range;                /* For global and constant memory, in the table of opencl/arguments.h. */
    bool has_start;
    struct spirv_variable variable; /* For the checks to name. */

    /* A private variable. */
    enum opencl_placement placement;
    uint32_t register_bytes;
    struct ir_value **registers, *scratch;
    struct opencl_cell *cells; /* For every eighth byte. */
};

/* For a variable outside functions: whether it is in OPENCL_RANGE_VARIABLES. */
static inline bool opencl_is_in_program(const struct opencl_object *object)
{
    return object->storage == SpvStorageClassCrossWorkgroup || object->storage == SpvStorageClassUniformConstant;
}

struct opencl_kernel {
    struct opencl_facts *facts;
    uint32_t site_count;
    UTIL_ARRAY(struct opencl_object *) objects; /* Those that are alive. */
    uint32_t variable_bytes;                    /* Of the program's global and constant variables. */
};

static inline struct opencl_kernel *opencl_state(const struct spirv_parser *p)
{
    return p->dialect_data;
}

static inline const struct opencl_options *opencl_options(const struct spirv_parser *p)
{
    return p->request->dialect_options;
}

/* kernel.c: the entry point and its surroundings. */

/* Once the module has been read. */
void opencl_translate(struct spirv_parser *p);
struct spirv_function *opencl_entry(struct spirv_parser *p);
void opencl_declare_global(struct spirv_parser *p);
/* The initial bytes of the program's global and constant variables. */
uint8_t *opencl_initial_variables(struct spirv_parser *p);
/* Makes the function's next parameter the current instruction. `offset` starts as the function's. */
bool opencl_next_parameter(struct spirv_parser *p, const struct spirv_function *function, uint32_t *offset);
/* One component of a built-in, as a U32. */
struct ir_value *opencl_built_in(struct spirv_parser *p, uint32_t built_in, uint32_t axis);
/* An entry of the table of opencl/arguments.h. */
struct ir_address opencl_range(struct spirv_parser *p, uint32_t index);
/* Any instruction but a branch, a phi or a call. */
void opencl_emit_instruction(struct spirv_parser *p);

/* kernel/facts.c */

struct opencl_cell *opencl_new_cells(struct spirv_parser *p, uint32_t count);
/* A pointer goes in; NULL stands for anything else. */
void opencl_fill_cell(struct spirv_parser *p, struct opencl_cell *cell, struct ir_value *const *pointer);
/* Replaces each part of a pointer that comes out by the constant that it always is, if there is one. */
void opencl_consult_cell(struct spirv_parser *p, struct opencl_cell *cell, struct ir_value **pointer);
/* Its contents are read as something other than a pointer. */
void opencl_expose_cell(struct spirv_parser *p, const struct opencl_cell *cell);
/* Pointers into this object may turn up anywhere from now on. */
void opencl_lose_track(struct spirv_parser *p, const struct ir_value *object);
void opencl_demand_placement(struct spirv_parser *p, uint32_t id, enum opencl_placement placement);
void opencl_note_write(struct spirv_parser *p, const struct opencl_object *object);
bool opencl_is_never_written(struct spirv_parser *p, const struct opencl_object *object);
/* For each part of a value, whether a pointer starts there. */
const bool *opencl_pointer_starts(struct spirv_parser *p, const struct spirv_type *type);

/* kernel/objects.c: where objects are. */

struct opencl_object *opencl_new_object(struct spirv_parser *p, SpvStorageClass storage, const struct spirv_type *type);
/* Ends the newest objects, so that this many are left. */
void opencl_end_objects(struct spirv_parser *p, uint32_t count);
/* Binds the current instruction's result to the start of a new private variable, and returns that pointer. */
struct opencl_pointer opencl_create_private(struct spirv_parser *p);
/* NULL unless the value is a constant that names a live object. */
struct opencl_object *opencl_known_object(struct spirv_parser *p, const struct ir_value *object);

/* The bytes that one access touches. */
struct opencl_place {
    struct opencl_object *in_registers; /* Or NULL for memory. */
    uint32_t first_byte;                /* In registers. */
    struct ir_address address;
    bool interleaved;
    uint32_t id; /* Of an interleaved variable. */
};

enum opencl_access { OPENCL_READS = 0, OPENCL_WRITES = 1 << 0, OPENCL_VOLATILE = 1 << 1, OPENCL_ATOMIC = 1 << 2 };

/* The pointer as checks.c takes one, without its address. */
struct spirv_pointer opencl_checked_pointer(struct spirv_parser *p, struct opencl_pointer pointer,
                                            const struct spirv_type *type);
struct opencl_place opencl_find_place(struct spirv_parser *p, struct opencl_pointer pointer, uint32_t size_bytes,
                                      uint32_t alignment_bytes, uint32_t access);

/* kernel/memory.c */

/* An alignment of zero is the type's own. */
struct ir_value **opencl_load(struct spirv_parser *p, struct opencl_pointer pointer, const struct spirv_type *type,
                              uint32_t alignment_bytes, uint32_t access);
void opencl_store(struct spirv_parser *p, struct opencl_pointer pointer, const struct spirv_type *type,
                  struct ir_value *const *parts, uint32_t alignment_bytes, uint32_t access);
void opencl_copy(struct spirv_parser *p, struct opencl_pointer target, struct opencl_pointer source,
                 struct ir_value *size_bytes, uint32_t alignment_bytes);
/* What the atomic instructions of atomics.c work on. */
struct spirv_pointer opencl_atomic_pointer(struct spirv_parser *p, uint32_t index);
bool opencl_emit_memory(struct spirv_parser *p);

/* kernel/pointers.c */

/* `type`, unless NULL, gets what it points to. */
struct opencl_pointer opencl_read_pointer(struct spirv_parser *p, uint32_t index, const struct spirv_type **type);
void opencl_define_pointer(struct spirv_parser *p, struct ir_value *object, struct ir_value *offset);
/* An integer operand as a U32. */
struct ir_value *opencl_read_low_word(struct spirv_parser *p, uint32_t index, enum spirv_class class);
struct opencl_pointer opencl_advance(struct spirv_parser *p, struct opencl_pointer pointer, struct ir_value *count,
                                     uint32_t stride_bytes);
/* Between a pointer's parts and the U64 that it is in memory and as an integer. */
struct ir_value *opencl_pointer_bits(struct ir_builder *b, struct ir_value *const *pointer);
void opencl_pointer_from_bits(struct ir_builder *b, struct ir_value *bits, struct ir_value **pointer);
bool opencl_emit_pointer(struct spirv_parser *p);

/* kernel/flow.c: inlines a function whose parameters are bound, and returns the parts of its result. */
struct ir_value **opencl_emit_function(struct spirv_parser *p, struct spirv_function *function,
                                       const struct spirv_type *result_type, uint32_t depth);

/* kernel/numbers.c */

/* The part that holds a float of fewer bits, rounded as SpvFPRoundingMode says. */
struct ir_value *opencl_round_float(struct ir_builder *b, struct ir_value *x, uint32_t bits, uint32_t rounding);
bool opencl_emit_number(struct spirv_parser *p);

/* std/: OpenCL.std. */

bool opencl_emit_std_math(struct spirv_parser *p, uint32_t instruction);
bool opencl_emit_std_integer(struct spirv_parser *p, uint32_t instruction);
bool opencl_emit_std_vector(struct spirv_parser *p, uint32_t instruction);
bool opencl_emit_std_memory(struct spirv_parser *p, uint32_t instruction);
