/* Pieces: the code that a routine runs before it is fused. Each depends on less than a routine does, so many share it.
 * A split recipe's piece serves all shaders with the same interface, a body's all states, and none depends on an image.
 *
 * A piece is lowered once. It starts as bytecode if little is expected of it, and keeps its flat IR for the direct back
 * end until it has earned that. */
#pragma once
#include "interp/interp.h"
#include "program/build.h"

struct program_piece {
    _Atomic(struct program_code *) code;
    struct interp_code *bytecode; /* For as long as there is no code. */
    size_t register_bytes, scratch_bytes;
    uint32_t instr_count;

    struct program_label label;
    uint32_t references;
    bool is_shared; /* Between shaders, so worth keeping while nothing refers to it. */
    size_t held_bytes;
    pthread_mutex_t building_lock;

    _Atomic(struct ir_flat *) flat;                /* Whoever takes it compiles it. */
    _Alignas(64) atomic_uint_fast64_t interpreted; /* Instructions. */
};

/* A reference to the source's piece, which is built if nobody has done so; NULL when there is no memory. `is_hot` says
 * that it will repay the direct back end. */
MUST_USE struct program_piece *program_piece_get(struct program_store *store, const struct program_source *source,
                                                 bool is_hot);
/* Gives it machine code, unless another thread is at that. */
void program_piece_compile(struct program_store *store, struct program_piece *piece);

/* For these the store's lock is held. */
void program_piece_unref(struct program_store *store, struct program_piece *piece); /* Accepts NULL. */
void program_free_unused_pieces(struct program_store *store);
