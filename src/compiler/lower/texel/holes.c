#include "compiler/lower/texel/holes.h"
#include "util/holes.h"

static struct ir_value *bitmap(struct ir_builder *b)
{
    struct ir_value *place =
        ir_load_field(b, IR_U64, ir_parameter(b, ABI_PARAMETER_WORKER), offsetof(struct abi_worker, holes));
    return ir_load_field(b, IR_U64, place, 0);
}

struct ir_value *lower_may_have_holes(struct ir_builder *b)
{
    return ir_ine_imm(b, bitmap(b), 0);
}

struct ir_value *lower_is_hole(struct ir_builder *b, struct ir_address address)
{
    struct ir_value *where = address.offset ? ir_iadd(b, address.base, ir_zext(b, address.offset)) : address.base;
    struct ir_value *page = ir_narrow(b, ir_ushr_imm(b, where, UTIL_SPARSE_PAGE_SHIFT));
    struct ir_address word = {bitmap(b), .flags = IR_READABLE};
    word.offset = ir_ishl_imm(b, ir_ushr_imm(b, page, 5), 2);
    word.mask = lower_may_have_holes(b);
    struct ir_value *is_hole = ir_ine_imm(b, ir_iand_imm(b, ir_ushr(b, ir_load(b, IR_U32, word), page), 1), 0);
    return address.mask ? ir_iand(b, is_hole, address.mask) : is_hole;
}

struct ir_address lower_without_holes(struct ir_builder *b, struct ir_address address)
{
    struct ir_value *resident = ir_inot(b, lower_is_hole(b, address));
    address.mask = address.mask ? ir_iand(b, address.mask, resident) : resident;
    return address;
}
