/* Checked access to instructions and ids, and the one way to fail. */
#define SPV_ENABLE_UTILITY_CODE
#include "compiler/spirv/parser.h"
#include <stdarg.h>

/* SPIRV-Headers generates these from the grammar, as inline functions that need a definition in one file. */
extern inline void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);
extern inline const char *SpvOpToString(SpvOp value);
extern inline const char *SpvCapabilityToString(SpvCapability value);
extern inline const char *SpvBuiltInToString(SpvBuiltIn value);
extern inline const char *SpvExecutionModeToString(SpvExecutionMode value);
extern inline const char *SpvExecutionModelToString(SpvExecutionModel value);
extern inline const char *SpvStorageClassToString(SpvStorageClass value);

void spirv_fail(struct spirv_parser *p, const char *format, ...)
{
    char *message = p->error->message;
    const size_t size = sizeof(p->error->message);
    int used = p->instr.offset
                   ? snprintf(message, size, "SPIR-V %s at word %u: ", SpvOpToString(p->instr.op), p->instr.offset)
                   : snprintf(message, size, "SPIR-V: ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, size - (size_t)used, format, arguments);
    va_end(arguments);
    longjmp(p->on_error, 1);
}

void spirv_charge(struct spirv_parser *p, uint64_t work)
{
    p->work += work;
    SPIRV_REQUIRE(p, p->work <= SPIRV_MAX_INLINED_SIZE && p->b.fn->value_count <= SPIRV_MAX_INLINED_SIZE,
                  "the shader passes the limit on inlined size, %u operations", SPIRV_MAX_INLINED_SIZE);
}

struct spirv_instr spirv_instr_at(const struct spirv_parser *p, uint32_t offset)
{
    const uint32_t *words = p->words + offset;
    return (struct spirv_instr){(SpvOp)(words[0] & SpvOpCodeMask), offset, words[0] >> SpvWordCountShift, words};
}

bool spirv_has_result(SpvOp op, bool *has_type)
{
    bool has_result = false;
    SpvHasResultAndType(op, &has_result, has_type);
    return has_result;
}

const char *spirv_string(struct spirv_parser *p, uint32_t index, uint32_t *next)
{
    spirv_word(p, index);
    const char *text = (const char *)(p->instr.words + index);
    size_t room = (size_t)(p->instr.count - index) * sizeof(uint32_t);
    size_t length = strnlen(text, room);
    SPIRV_REQUIRE(p, length < room, "a string has no end");
    if (next)
        *next = index + (uint32_t)(length / sizeof(uint32_t)) + 1;
    return text;
}

struct spirv_id *spirv_id(struct spirv_parser *p, uint32_t id)
{
    SPIRV_REQUIRE(p, id && id < p->id_bound, "id %u is outside the module's bound of %u", id, p->id_bound);
    if (!p->ids[id])
        p->ids[id] = UTIL_NEW(p->arena, struct spirv_id, 1);
    return p->ids[id];
}

struct spirv_id *spirv_id_of_kind(struct spirv_parser *p, uint32_t index, enum spirv_id_kind kind)
{
    static const char names[][24] = {
        [SPIRV_ID_TYPE] = "a type",         [SPIRV_ID_CONSTANT] = "a constant", [SPIRV_ID_GLOBAL] = "a variable",
        [SPIRV_ID_FUNCTION] = "a function", [SPIRV_ID_BLOCK] = "a label",       [SPIRV_ID_SET] = "an instruction set",
    };
    uint32_t id = spirv_word(p, index);
    struct spirv_id *entry = spirv_id(p, id);
    SPIRV_REQUIRE(p, entry->kind == kind, "id %u is not %s", id, names[kind]);
    return entry;
}

const char *spirv_capability_name(uint32_t capability)
{
    return SpvCapabilityToString((SpvCapability)capability);
}

const char *spirv_built_in_name(uint32_t built_in)
{
    return SpvBuiltInToString((SpvBuiltIn)built_in);
}

const char *spirv_model_name(uint32_t model)
{
    return SpvExecutionModelToString((SpvExecutionModel)model);
}

const char *spirv_mode_name(uint32_t mode)
{
    return SpvExecutionModeToString((SpvExecutionMode)mode);
}

const char *spirv_storage_name(uint32_t storage)
{
    return SpvStorageClassToString((SpvStorageClass)storage);
}
