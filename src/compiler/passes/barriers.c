/* At a barrier a subgroup stops and the next one runs the same code, so no register survives it.
 *
 * The list is cut into epochs at each barrier, and at the top of each loop that has one. No path from a definition to
 * a use in the same epoch crosses a barrier. Every other value is stored in the subgroup's frame where it is defined,
 * and loaded again where it is needed; a variable that two epochs touch lives in the frame altogether. What is defined
 * outside `subgroups` is the same for all of them, and stays where it is. */
#include "compiler/ir/clone.h"
#include "compiler/passes/steps.h"

struct home {
    uint32_t epoch; /* Of the definition; zero outside `subgroups`. */
    uint32_t offset_bytes;
    bool in_frame;
    uint32_t copy_epoch; /* Of the cloner's present copy. */
};

struct saver {
    struct ir_builder b;
    struct ir_cloner cloner;
    struct home *homes;
    uint64_t frame_bytes;
    uint32_t epoch;
    struct ir_value *frames, *subgroup; /* The memory of all frames, and the index. */
    struct ir_value *lane_bytes[2];     /* Each lane's offset in an array of 4-byte and of 8-byte items. */
    struct ir_value *frame;
    uint32_t frame_epoch;
};

/* `used_bytes` is the part of the frame that is taken. */
static void give_home(struct saver *s, const struct ir_value *value, uint64_t size_bytes, uint64_t *used_bytes)
{
    struct home *home = &s->homes[value->id];
    if (home->in_frame)
        return;
    const uint64_t offset_bytes = util_align(*used_bytes, MIN(size_bytes, 64U));
    *used_bytes = offset_bytes + size_bytes;
    home->offset_bytes = (uint32_t)offset_bytes;
    home->in_frame = true;
    s->frame_bytes = MAX(s->frame_bytes, util_align(*used_bytes, 64));
}

/* For each opener and `else`, whether its scope has a barrier, at any depth. Returns NULL if the function has none. */
static bool *find_barriers(const struct ir_function *fn)
{
    bool *has_barrier = NULL;
    IR_FOR_EACH(instr, fn) {
        if (instr->op != IR_OP_barrier)
            continue;
        if (!has_barrier)
            has_barrier = UTIL_NEW(fn->arena, bool, fn->value_count);
        for (struct ir_value *scope = instr->scope; scope && !has_barrier[scope->id]; scope = ir_outer_scope(scope))
            has_barrier[scope->id] = true;
    }
    return has_barrier;
}

static void find_epochs(struct saver *s, const struct ir_function *fn, const bool *has_barrier)
{
    uint32_t epoch = 0;
    bool inside = false;
    IR_FOR_EACH(instr, fn) {
        inside = instr->op == IR_OP_subgroups ||
                 (inside && !(instr->op == IR_OP_end && instr->scope->op == IR_OP_subgroups));
        epoch += instr->op == IR_OP_barrier ||
                 ((instr->op == IR_OP_loop || instr->op == IR_OP_subgroups) && has_barrier[instr->id]);
        s->homes[instr->id].epoch = inside ? epoch : 0;
    }
}

/* Scratch whose scope has no barrier is done with before the next subgroup runs, so all of them can use the same. The
 * rest is a stack at the start of the frame. */
static void place_scratch(struct saver *s, const struct ir_function *fn, const bool *has_barrier)
{
    UTIL_ARRAY(uint64_t) outer_bytes = {0};
    uint64_t used_bytes = 0;
    IR_FOR_EACH(instr, fn) {
        if (outer_bytes.count && (instr->op == IR_OP_else || instr->op == IR_OP_end))
            used_bytes = outer_bytes.items[--outer_bytes.count];
        if (ir_opens_scope(instr) || instr->op == IR_OP_else)
            UTIL_PUSH(fn->arena, &outer_bytes) = used_bytes;
        if (instr->op == IR_OP_scratch && s->homes[instr->id].epoch && has_barrier[instr->scope->id])
            give_home(s, instr, MAX(instr->imm.bits, 64U), &used_bytes);
    }
}

static void place_values(struct saver *s, const struct ir_function *fn)
{
    uint64_t used_bytes = s->frame_bytes;
    IR_FOR_EACH(instr, fn) {
        for (uint32_t i = 0; i < instr->source_count; i++) {
            const struct ir_value *source = instr->src[i];
            const uint32_t defined_in = s->homes[source->id].epoch, item_bytes = ir_type_bytes(source->type);
            if (defined_in && defined_in != s->homes[instr->id].epoch && !ir_opens_scope(source))
                give_home(s, source, ir_shape_is_uniform(source->shape) ? item_bytes : ABI_LANES * item_bytes,
                          &used_bytes);
        }
    }
}

static struct ir_value *frame_address(struct saver *s, const struct ir_value *value)
{
    if (s->frame_epoch != s->epoch || !ir_is_in_sight(s->frame)) {
        s->frame = ir_iadd(&s->b, s->frames, ir_zext(&s->b, ir_imul_imm(&s->b, s->subgroup, (int64_t)s->frame_bytes)));
        s->frame_epoch = s->epoch;
    }
    return ir_iadd_imm(&s->b, s->frame, s->homes[value->id].offset_bytes);
}

static struct ir_address home_address(struct saver *s, const struct ir_value *value)
{
    struct ir_value *offset = ir_shape_is_uniform(value->shape) ? NULL : s->lane_bytes[ir_type_bytes(value->type) == 8];
    return (struct ir_address){.base = frame_address(s, value), .offset = offset, .flags = IR_OWNED | IR_READABLE};
}

static void save(struct saver *s, const struct ir_value *value, struct ir_value *content)
{
    if (value->type == IR_BOOL)
        content = ir_select(&s->b, content, ir_u32(&s->b, UINT32_MAX), ir_constant(&s->b, IR_U32, 0));
    ir_store(&s->b, home_address(s, value), content);
}

static struct ir_value *restore(struct saver *s, const struct ir_value *value)
{
    if (value->op == IR_OP_scratch)
        return frame_address(s, value);
    struct ir_value *content = ir_load(&s->b, value->type == IR_BOOL ? IR_U32 : value->type, home_address(s, value));
    if (value->type == IR_BOOL)
        return ir_ilt_imm(&s->b, content, 0);
    return value->shape.run > 1 && !ir_shape_is_uniform(value->shape) ? ir_assume(&s->b, content, value->shape)
                                                                      : content;
}

static void restore_sources(struct saver *s, const struct ir_value *instr)
{
    for (uint32_t i = 0; i < instr->source_count; i++) {
        const struct ir_value *source = instr->src[i];
        struct home *home = &s->homes[source->id];
        struct ir_value **copy = &s->cloner.copies[source->id];
        if (home->in_frame && source->op != IR_OP_variable &&
            (home->copy_epoch != s->epoch || !ir_is_in_sight(*copy))) {
            *copy = restore(s, source);
            home->copy_epoch = s->epoch;
        }
    }
}

static void open_subgroups(struct saver *s, const struct ir_value *opener)
{
    if (s->frame_bytes > INT32_MAX / opener->imm.bits)
        ir_give_up(s->b.fn);
    s->frames = ir_scratch(&s->b, (uint32_t)(opener->imm.bits * s->frame_bytes));
    struct ir_value *lane = ir_lane_index(&s->b);
    s->lane_bytes[0] = ir_ishl_imm(&s->b, lane, 2);
    s->lane_bytes[1] = ir_ishl_imm(&s->b, lane, 3);
    s->subgroup = ir_clone(&s->cloner, opener);
}

static void copy_instr(struct saver *s, const struct ir_value *instr)
{
    struct home *home = &s->homes[instr->id];
    bool in_frame = (instr->op == IR_OP_get || instr->op == IR_OP_set) && s->homes[instr->src[0]->id].in_frame;
    s->epoch = home->epoch;
    restore_sources(s, instr);

    if (instr->op == IR_OP_subgroups)
        open_subgroups(s, instr);
    else if (in_frame && instr->op == IR_OP_set)
        save(s, instr->src[0], ir_copy_of(&s->cloner, instr->src[1]));
    else if (in_frame)
        s->cloner.copies[instr->id] = restore(s, instr->src[0]);
    else if (!home->in_frame || (instr->op != IR_OP_variable && instr->op != IR_OP_scratch))
        ir_clone(&s->cloner, instr);

    if (!home->in_frame || instr->op == IR_OP_scratch)
        return;
    if (instr->op != IR_OP_variable) {
        save(s, instr, s->cloner.copies[instr->id]);
        home->copy_epoch = s->epoch;
    } else if (instr->imm.bits == IR_VARIABLE_PLAIN) {
        save(s, instr, ir_constant(&s->b, instr->type, 0));
    }
}

struct ir_function *ir_save_across_barriers(struct ir_function *fn)
{
    ir_find_shapes(fn);
    const bool *has_barrier = find_barriers(fn);
    if (!has_barrier)
        return fn;
    struct saver s = {.homes = UTIL_NEW(fn->arena, struct home, fn->value_count)};
    find_epochs(&s, fn, has_barrier);
    place_scratch(&s, fn, has_barrier);
    place_values(&s, fn);

    /* Literally: the builder must not find a value from an earlier epoch again. */
    s.b = (struct ir_builder){.fn = ir_function_new(fn->arena), .literal = true};
    s.cloner = ir_cloner_for(&s.b, fn);
    IR_FOR_EACH(instr, fn) {
        copy_instr(&s, instr);
    }
    ir_find_shapes(s.b.fn);
    return s.b.fn;
}
