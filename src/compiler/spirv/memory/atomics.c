/* Atomics and barriers.
 *
 * A workgroup runs on one thread, in program order. So only an order that reaches beyond the workgroup, for memory
 * that does too, needs a fence. */
#include "compiler/lower/numbers/atomic.h"
#include "compiler/lower/texel/holes.h"
#include "compiler/spirv/checks/checks.h"
#include "compiler/spirv/dialect.h"
#include "compiler/spirv/memory/memory.h"
#include "compiler/spirv/values.h"

enum {
    BOTH_WAYS = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
    ACQUIRES = SpvMemorySemanticsAcquireMask | BOTH_WAYS,
    RELEASES = SpvMemorySemanticsReleaseMask | BOTH_WAYS,
    DEVICE_MEMORY = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask |
                    SpvMemorySemanticsCrossWorkgroupMemoryMask,
};

/* A dialect may work these operands out as it runs, and then gets the strongest. */
static uint32_t constant_or(struct spirv_parser *p, uint32_t index, uint32_t strongest)
{
    const struct ir_value *value = spirv_read_word(p, index, SPIRV_AS_UNSIGNED);
    return ir_is_constant(value) ? (uint32_t)value->imm.bits : strongest;
}

/* The scope is at a word, and the semantics follow it. */
static void fence(struct spirv_parser *p, uint32_t scope_word, uint32_t orders)
{
    const uint32_t scope = constant_or(p, scope_word, SpvScopeDevice);
    const uint32_t semantics =
        constant_or(p, scope_word + 1, BOTH_WAYS | DEVICE_MEMORY | SpvMemorySemanticsWorkgroupMemoryMask);
    const bool is_local = scope == SpvScopeWorkgroup || scope == SpvScopeSubgroup || scope == SpvScopeInvocation;
    if (!is_local && semantics & orders && semantics & DEVICE_MEMORY)
        ir_fence(&p->b);
    if (semantics & SpvMemorySemanticsWorkgroupMemoryMask)
        spirv_note_fence(p, orders != RELEASES && semantics & ACQUIRES, orders != ACQUIRES && semantics & RELEASES);
}

static struct spirv_pointer atomic_pointer(struct spirv_parser *p, uint32_t index, const struct spirv_type *type)
{
    struct spirv_pointer pointer = p->dialect ? p->dialect->atomic_pointer(p, index) : spirv_pointer_to(p, index, type);
    SPIRV_REQUIRE(p, pointer.space == SPIRV_SPACE_MEMORY, "its pointer is not to a buffer, an image or shared memory");
    SPIRV_REQUIRE(p, pointer.type->kind == SPIRV_FLOAT || (pointer.type->kind == SPIRV_INT && pointer.type->bits >= 32),
                  "its pointer is not to a float, or to an integer of 32 or 64 bits");
    pointer.qualifiers |= SPIRV_COHERENT;
    pointer.is_atomic = true;
    return pointer;
}

static struct ir_address updated_address(struct spirv_parser *p, const struct spirv_pointer *pointer)
{
    const struct ir_address address = spirv_address(p, pointer, true);
    return spirv_may_have_holes(p, pointer) ? lower_without_holes(&p->b, address) : address;
}

static void emit_float_update(struct spirv_parser *p, enum lower_float_atomic atomic)
{
    const struct spirv_pointer pointer = atomic_pointer(p, 3, spirv_result_type(p));
    SPIRV_REQUIRE(p, pointer.type->kind == SPIRV_FLOAT, "its pointer is not to a float");
    struct ir_value *value = spirv_parts(p, 6, pointer.type)[0];
    spirv_check_indices(p, &pointer, true);
    fence(p, 4, RELEASES);
    struct ir_value **old = spirv_new_parts(p, 1);
    *old = lower_float_atomic(&p->b, atomic, updated_address(p, &pointer), value);
    spirv_note_atomic(p, true, true);
    fence(p, 4, ACQUIRES);
    spirv_define(p, old, 1);
}

static void emit_update(struct spirv_parser *p, enum ir_atomic atomic)
{
    struct ir_builder *b = &p->b;
    const struct spirv_pointer pointer = atomic_pointer(p, 3, spirv_result_type(p));
    SPIRV_REQUIRE(p, pointer.type->bits >= 32, "it does not work on halves");
    const enum ir_type type = pointer.type->bits == 64 ? IR_U64 : IR_U32;
    struct ir_value *value = NULL, *comparand = NULL;
    if (p->instr.op == SpvOpAtomicIIncrement || p->instr.op == SpvOpAtomicIDecrement) {
        value = ir_constant(b, type, 1);
    } else if (atomic == IR_ATOMIC_COMPARE_EXCHANGE) {
        value = spirv_as_integer(b, spirv_parts(p, 7, pointer.type)[0]);
        comparand = spirv_as_integer(b, spirv_parts(p, 8, pointer.type)[0]);
    } else {
        value = spirv_as_integer(b, spirv_parts(p, 6, pointer.type)[0]);
    }
    if (p->instr.op == SpvOpAtomicISub || p->instr.op == SpvOpAtomicIDecrement)
        value = ir_ineg(b, value);

    spirv_check_indices(p, &pointer, true);
    fence(p, 4, RELEASES);
    struct ir_value *old = ir_atomic(b, atomic, updated_address(p, &pointer), value, comparand);
    spirv_note_atomic(p, true, true);
    fence(p, 4, ACQUIRES);
    spirv_write_scalar(p, ir_bitcast(b, old, spirv_ir_type(pointer.type)));
}

static void emit_control_barrier(struct spirv_parser *p)
{
    const bool waits = spirv_read_constant(p, 1) == SpvScopeWorkgroup;
    if (p->request->checks & SPIRV_CHECK_SHARING)
        spirv_check_barrier(p, waits);
    fence(p, 2, ACQUIRES | RELEASES);
    if (waits && spirv_stage_has(p, SHADER_HAS_BARRIERS))
        ir_barrier(&p->b);
}

bool spirv_emit_atomic(struct spirv_parser *p)
{
    switch (p->instr.op) {
    case SpvOpAtomicLoad: {
        const struct spirv_pointer pointer = atomic_pointer(p, 3, spirv_result_type(p));
        spirv_define(p, spirv_load(p, &pointer), 1);
        spirv_note_atomic(p, true, false);
        fence(p, 4, ACQUIRES);
        break;
    }
    case SpvOpAtomicStore: {
        const struct spirv_pointer pointer = atomic_pointer(p, 1, spirv_operand_type(p, 4));
        fence(p, 2, RELEASES);
        spirv_store(p, &pointer, spirv_parts(p, 4, pointer.type));
        spirv_note_atomic(p, false, true);
        break;
    }
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicIAdd:
    case SpvOpAtomicISub: emit_update(p, IR_ATOMIC_ADD); break;
    case SpvOpAtomicSMin: emit_update(p, IR_ATOMIC_IMIN); break;
    case SpvOpAtomicSMax: emit_update(p, IR_ATOMIC_IMAX); break;
    case SpvOpAtomicUMin: emit_update(p, IR_ATOMIC_UMIN); break;
    case SpvOpAtomicUMax: emit_update(p, IR_ATOMIC_UMAX); break;
    case SpvOpAtomicAnd: emit_update(p, IR_ATOMIC_AND); break;
    case SpvOpAtomicOr: emit_update(p, IR_ATOMIC_OR); break;
    case SpvOpAtomicXor: emit_update(p, IR_ATOMIC_XOR); break;
    case SpvOpAtomicFAddEXT: emit_float_update(p, LOWER_FLOAT_ADD); break;
    case SpvOpAtomicFMinEXT: emit_float_update(p, LOWER_FLOAT_MIN); break;
    case SpvOpAtomicFMaxEXT: emit_float_update(p, LOWER_FLOAT_MAX); break;
    case SpvOpAtomicExchange:
        if (spirv_is_half(spirv_result_type(p)))
            emit_float_update(p, LOWER_FLOAT_EXCHANGE);
        else
            emit_update(p, IR_ATOMIC_EXCHANGE);
        break;
    case SpvOpAtomicCompareExchange:
    case SpvOpAtomicCompareExchangeWeak: emit_update(p, IR_ATOMIC_COMPARE_EXCHANGE); break;
    case SpvOpControlBarrier: emit_control_barrier(p); break;
    case SpvOpMemoryBarrier: fence(p, 1, ACQUIRES | RELEASES); break;
    default: return false;
    }
    return true;
}
