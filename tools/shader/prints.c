/* OpenCL's printf. The records are sorted by work-item, so the output does not depend on how threads took turns.
 *
 * A format is the kernel's, so it never reaches the C library as it is: each conversion is parsed, and printed by a
 * format of our own making for the type that the value really has. */
#include "opencl/arguments.h"
#include "tool.h"
#include <inttypes.h>
#include <stdlib.h>

struct call {
    const struct spirv_signature *signature;
    const uint8_t *next, *end; /* The values that are left. */
};

struct conversion {
    const char *options; /* The flags, width and precision. */
    int options_length;
    uint32_t integer_bits;
    char letter;
};

/* NULL when none is left. */
static const struct opencl_print_value *take_value(struct call *call)
{
    if (call->next == call->end)
        return NULL;
    const struct opencl_print_value *value = (const struct opencl_print_value *)call->next;
    call->next += sizeof(*value) + value->count * sizeof(uint64_t);
    return value;
}

static uint64_t component(const struct opencl_print_value *value, uint32_t index)
{
    return ((const uint64_t *)(value + 1))[index];
}

/* Only literals can be printed, and those are variables of the program. */
static const char *string_at(const struct spirv_signature *signature, uint64_t pointer)
{
    const uint32_t offset = (uint32_t)pointer;
    for (uint32_t i = 0; i < signature->variable_count; i++) {
        const struct spirv_program_variable *variable = &signature->variables[i];
        if (variable->id != pointer >> 32 || offset >= variable->size_bytes)
            continue;
        const uint8_t *text = signature->variable_bytes + variable->start_bytes + offset;
        if (memchr(text, 0, variable->size_bytes - offset))
            return (const char *)text;
    }
    return "(not a string)";
}

static void print_component(const struct call *call, const struct conversion *c, uint32_t kind, uint64_t bits)
{
    const bool wants_float = strchr("aAeEfFgG", c->letter), wants_integer = strchr("diouxX", c->letter);
    const uint32_t unused_bits = 64 - c->integer_bits;
    char format[32];
    snprintf(format, sizeof(format), "%%%.*s%s%c", c->options_length, c->options, wants_integer ? "ll" : "",
             c->letter == 'p' ? 's' : c->letter);

    if (wants_float)
        printf(format, kind == OPENCL_PRINT_DOUBLE ? util_double_from_bits(bits) : (double)bits);
    else if (strchr("di", c->letter))
        printf(format, (long long)(bits << unused_bits) >> unused_bits);
    else if (wants_integer)
        printf(format, (unsigned long long)(bits << unused_bits) >> unused_bits);
    else if (c->letter == 'c')
        printf(format, (int)(uint8_t)bits);
    else
        printf(format, c->letter == 's' ? string_at(call->signature, bits) : tool_format("0x%" PRIx64, bits));
}

static const char *skip_digits(const char *text)
{
    return text + MIN(strspn(text, "0123456789"), 4);
}

/* `text` is just past the percent sign. Returns where the conversion ends, or NULL if there is none. */
static const char *parse_conversion(const char *text, struct conversion *c)
{
    static const struct {
        char text[3];
        uint8_t bits;
    } lengths[] = {{"hh", 8}, {"hl", 32}, {"h", 16}, {"l", 64}, {"", 32}};

    const char *at = skip_digits(text + MIN(strspn(text, "-+ #0"), 5));
    if (*at == '.')
        at = skip_digits(at + 1);
    *c = (struct conversion){text, (int)(at - text)};
    if (*at == 'v')
        at = skip_digits(at + 1);

    size_t length = 0;
    while (strncmp(at, lengths[length].text, strlen(lengths[length].text)) != 0)
        length++;
    at += strlen(lengths[length].text);
    c->integer_bits = lengths[length].bits;
    c->letter = *at;
    return *at && strchr("diouxXaAeEfFgGcsp", *at) ? at + 1 : NULL;
}

static void print_call(struct call call)
{
    for (const char *at = string_at(call.signature, component(take_value(&call), 0)); *at;) {
        struct conversion conversion;
        const char *end = *at == '%' ? parse_conversion(at + 1, &conversion) : NULL;
        if (!end) {
            putchar(*at);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
            continue;
        }
        const struct opencl_print_value *value = take_value(&call);
        for (uint32_t i = 0; value && i < value->count; i++) {
            fputs(i ? "," : "", stdout);
            print_component(&call, &conversion, value->kind, component(value, i));
        }
        at = end;
    }
}

/* One work-item's records lie in the order of its calls. */
static int compare_prints(const void *first, const void *second)
{
    const struct opencl_print *x = *(const struct opencl_print *const *)first,
                              *y = *(const struct opencl_print *const *)second;
    for (uint32_t axis = 3; axis-- > 0;) {
        if (x->global_id[axis] != y->global_id[axis])
            return x->global_id[axis] < y->global_id[axis] ? -1 : 1;
    }
    return (x > y) - (x < y);
}

bool tool_flush_prints(const struct spirv_signature *signature, struct tool_bytes records)
{
    uint32_t asked_bytes;
    memcpy(&asked_bytes, records.data, sizeof(asked_bytes));
    const size_t end = MIN(OPENCL_PRINT_UNIT_BYTES + (size_t)asked_bytes, records.size);
    const struct opencl_print **prints = tool_alloc(end / sizeof(struct opencl_print) * sizeof(*prints));
    size_t count = 0, at = OPENCL_PRINT_UNIT_BYTES;
    for (; at + sizeof(struct opencl_print) <= end; at += prints[count++]->size_bytes) {
        prints[count] = (const struct opencl_print *)(records.data + at);
        if (!prints[count]->size_bytes)
            break;
    }

    qsort(prints, count, sizeof(*prints), compare_prints);
    for (size_t i = 0; i < count; i++)
        print_call((struct call){signature, (const uint8_t *)(prints[i] + 1),
                                 (const uint8_t *)prints[i] + prints[i]->size_bytes});
    return at == OPENCL_PRINT_UNIT_BYTES + (size_t)asked_bytes;
}
