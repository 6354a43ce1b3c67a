/* A piece is in the store's map before it is built, so a second thread that needs it waits and does not build it too.
 * This is the only place that makes bytecode. */
#include "program/piece.h"
#include <stdlib.h>

/* About what the bytecode and the flat IR take together. */
enum { BYTES_PER_INSTR = 80 };

static void drop(struct program_store *store, struct program_piece *piece)
{
    util_map_remove(&store->pieces, &piece->label.digest, sizeof(piece->label.digest));
    program_drop_bytes(store, piece->held_bytes);
    program_code_free(store, piece->code);
    interp_free(piece->bytecode);
    free(piece->flat);
    pthread_mutex_destroy(&piece->building_lock);
    free(piece);
}

void program_piece_unref(struct program_store *store, struct program_piece *piece)
{
    if (piece && --piece->references == 0 && !piece->is_shared)
        drop(store, piece);
}

void program_free_unused_pieces(struct program_store *store)
{
    /* A removal may move a later entry into this slot. */
    for (uint32_t i = 0; i < store->pieces.capacity;) {
        struct program_piece *piece = store->pieces.entries[i].value;
        if (piece && !piece->references)
            drop(store, piece);
        else
            i++;
    }
}

static struct program_piece *add(struct program_store *store, const struct program_label *label, bool is_shared)
{
    struct program_piece *piece = aligned_alloc(64, sizeof(*piece));
    if (!piece)
        return NULL;
    *piece = (struct program_piece){.label = *label, .is_shared = is_shared, .held_bytes = sizeof(*piece)};
    if (!util_map_add(&store->pieces, &piece->label.digest, sizeof(piece->label.digest), piece)) {
        free(piece);
        return NULL;
    }
    pthread_mutex_init(&piece->building_lock, NULL);
    program_hold_bytes(store, piece->held_bytes);
    return piece;
}

struct building {
    struct program_store *store;
    struct program_piece *piece;
    const struct program_source *source;
    const struct ir_flat *flat;
    bool is_hot;
};

static void compile(struct util_arena *arena, void *context)
{
    const struct building *building = context;
    struct program_piece *piece = building->piece;
    const struct program_outcome outcome = program_build_direct(arena, building->store, building->flat, &piece->label);
    if (!outcome.code)
        program_note_failure(building->store, PROGRAM_DIRECT, &outcome);
    piece->code = outcome.code;
}

static void translate(struct program_store *store, struct program_piece *piece, const struct ir_flat *flat)
{
    piece->bytecode = interp_translate(flat);
    if (!piece->bytecode)
        return;
    piece->register_bytes = interp_register_bytes(piece->bytecode);
    piece->scratch_bytes = flat->scratch_bytes;
    struct ir_flat *copy = store->has_direct ? malloc(flat->size_bytes) : NULL;
    piece->flat = copy ? memcpy(copy, flat, flat->size_bytes) : NULL;
    util_order_release(piece);
    piece->held_bytes += (size_t)flat->instr_count * BYTES_PER_INSTR;
    program_hold_bytes(store, (size_t)flat->instr_count * BYTES_PER_INSTR);
}

static void build(struct util_arena *arena, void *context)
{
    struct building *building = context;
    struct program_piece *piece = building->piece;
    building->flat = program_lower(arena, building->source, &piece->label);
    piece->instr_count = building->flat->instr_count;
    if (building->is_hot && building->store->has_direct)
        compile(arena, building);
    if (!piece->code)
        translate(building->store, piece, building->flat);
}

static bool give_code(struct building *building)
{
    struct program_piece *piece = building->piece;
    uint32_t attempts;
    if (piece->code || piece->bytecode)
        return true;
    /* A fused source has been looked for by its routine. */
    struct program_code *cached = building->store->has_direct && !building->source->is_fused
                                      ? program_load_code(building->store, &piece->label, PROGRAM_DIRECT, &attempts)
                                      : NULL;
    if (cached) {
        piece->instr_count = cached->instr_count;
        piece->code = cached;
    } else {
        program_with_arena(build, building);
    }
    return piece->code || piece->bytecode;
}

struct program_piece *program_piece_get(struct program_store *store, const struct program_source *source, bool is_hot)
{
    const struct program_label label = program_label_of(source);
    pthread_mutex_lock(&store->lock);
    struct program_piece *piece = util_map_find(&store->pieces, &label.digest, sizeof(label.digest));
    if (!piece)
        piece = add(store, &label, source->shader && source->recipe && source->recipe->split);
    if (piece)
        piece->references++;
    pthread_mutex_unlock(&store->lock);
    if (!piece)
        return NULL;

    pthread_mutex_lock(&piece->building_lock);
    const bool has_code = give_code(&(struct building){store, piece, source, .is_hot = is_hot});
    pthread_mutex_unlock(&piece->building_lock);
    if (has_code && is_hot)
        program_piece_compile(store, piece);
    if (has_code)
        return piece;
    pthread_mutex_lock(&store->lock);
    program_piece_unref(store, piece);
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

void program_piece_compile(struct program_store *store, struct program_piece *piece)
{
    struct ir_flat *flat = atomic_exchange(&piece->flat, NULL);
    if (util_order_acquire_if(piece, flat) && store->has_direct)
        program_with_arena(compile, &(struct building){store, piece, .flat = flat});
    free(flat);
}
