/* --constant ID=VALUE. The number is read in the type that the module gives the constant. */
#include "tool.h"
#include <spirv/unified1/spirv.h>

static uint32_t word_at(const struct tool_module *module, size_t index)
{
    const uint32_t *words = (const uint32_t *)module->bytes.data;
    return words[0] == SpvMagicNumber ? words[index] : __builtin_bswap32(words[index]);
}

/* Where the first instruction of that kind starts whose word `place` is `value`, from `start` on; or zero. It has at
 * least `least_words`. Opening the module has checked the instructions' lengths. */
static size_t find(const struct tool_module *module, size_t start, SpvOp op, uint32_t least_words, uint32_t place,
                   uint32_t value)
{
    for (size_t at = start; at < module->bytes.size / sizeof(uint32_t);
         at += word_at(module, at) >> SpvWordCountShift) {
        const uint32_t first = word_at(module, at);
        if ((first & SpvOpCodeMask) == op && first >> SpvWordCountShift >= least_words &&
            word_at(module, at + place) == value)
            return at;
    }
    return 0;
}

static struct spirv_field type_of_constant(const struct tool_module *module, uint32_t id)
{
    enum { HEADER_WORDS = 5 };
    size_t decoration = find(module, HEADER_WORDS, SpvOpDecorate, 4, 3, id);
    while (decoration && word_at(module, decoration + 2) != SpvDecorationSpecId)
        decoration =
            find(module, decoration + (word_at(module, decoration) >> SpvWordCountShift), SpvOpDecorate, 4, 3, id);
    if (!decoration)
        tool_fail_usage("%s has no specialization constant %u; leave it out", module->path, id);

    const size_t constant = find(module, HEADER_WORDS, SpvOpSpecConstant, 4, 2, word_at(module, decoration + 1));
    const uint32_t type_id = constant ? word_at(module, constant + 1) : 0;
    const size_t floating = find(module, HEADER_WORDS, SpvOpTypeFloat, 3, 1, type_id);
    const size_t type = floating ? floating : find(module, HEADER_WORDS, SpvOpTypeInt, 4, 1, type_id);
    /* Without one it is a boolean. */
    const uint32_t size_bytes = type ? word_at(module, type + 2) / 8 : sizeof(uint32_t);
    return (struct spirv_field){0, floating ? SPIRV_FLOATING : SPIRV_SIGNED,
                                (uint8_t)CLAMP(size_bytes, 1, sizeof(uint64_t))};
}

struct spirv_specialization tool_parse_constant(const struct tool_module *module, const char *text)
{
    char *value = tool_format("%s", text);
    const char *id_text = strsep(&value, "=");
    uint64_t id;
    if (!value || !tool_parse_count(id_text, UINT32_MAX, &id))
        tool_fail_usage("--constant %s is not an id and a number; write it as 0=16 or 1=0.5", text);
    struct spirv_specialization constant = {.id = (uint32_t)id};
    const struct spirv_field type = type_of_constant(module, constant.id);
    if (!tool_parse_number(tool_trim(value), type, (uint8_t *)&constant.bits))
        tool_fail_usage("--constant %s does not fit; give a number of type %s", text, tool_field_type(type));
    return constant;
}
