/* Arguments: from words of the command line to bytes in a parameter's layout, and back. */
#include "tool.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* Number `index` of a parameter's contents, counting through the head and then the elements. */
static struct spirv_field field_at(const struct spirv_parameter *parameter, uint64_t index, uint64_t *offset_bytes)
{
    const struct spirv_record *head = &parameter->head, *element = &parameter->element;
    if (index < head->field_count) {
        *offset_bytes = head->fields[index].offset_bytes;
        return head->fields[index];
    }
    index -= head->field_count;
    const struct spirv_field field = element->fields[index % element->field_count];
    *offset_bytes = head->size_bytes + index / element->field_count * element->size_bytes + field.offset_bytes;
    return field;
}

/* The type that all its numbers have, or else a byte. */
static struct spirv_field common_type(const struct spirv_parameter *parameter)
{
    const uint32_t count = parameter->head.field_count + parameter->element.field_count;
    struct spirv_field common = {0, SPIRV_UNSIGNED, 1};
    for (uint32_t i = 0; i < count; i++) {
        uint64_t offset_bytes;
        const struct spirv_field field = field_at(parameter, i, &offset_bytes);
        if (i && (field.kind != common.kind || field.bytes != common.bytes))
            return (struct spirv_field){0, SPIRV_UNSIGNED, 1};
        common = field;
    }
    return common;
}

const char *tool_parse_number(const char *text, struct spirv_field field, uint8_t *bytes)
{
    char *end;
    uint64_t bits;
    if (field.kind == SPIRV_FLOATING) {
        const double wide = strtod(text, &end);
        const float narrow = strtof(text, &end);
        bits = field.bytes == 8   ? util_double_bits(wide)
               : field.bytes == 4 ? util_float_bits(narrow)
                                  : util_float_to_half(narrow);
    } else {
        /* Either reading of the bits is accepted, since a kernel does not say which it means. */
        const int base = strstr(text, "0x") == text ? 16 : 10;
        const uint64_t largest = UINT64_MAX >> (64 - 8 * field.bytes);
        errno = 0;
        bits = *text == '-' ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
        if (errno || (*text == '-' ? -bits > largest / 2 + 1 : bits > largest))
            return NULL;
    }
    memcpy(bytes, &bits, field.bytes);
    return end == text ? NULL : end;
}

static bool is_list(const char *text)
{
    for (char *end;; text = end + 1) {
        (void)strtod(text, &end);
        if (end == text || *end != ',')
            return end != text && !*end;
    }
}

static size_t size_with_elements(const struct tool_program *program, uint32_t index, uint64_t count)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const uint64_t size_bytes = parameter->head.size_bytes + count * parameter->element.size_bytes;
    if (size_bytes > ABI_MAX_BUFFER_RANGE)
        tool_fail_usage("%s would be longer than 2 GiB; give fewer elements", tool_parameter_name(program, index));
    return size_bytes;
}

static struct tool_bytes parse_list(const struct tool_program *program, uint32_t index, const char *text)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const uint32_t in_head = parameter->head.field_count, in_element = parameter->element.field_count;
    uint64_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    if (count < in_head || (in_element ? (count - in_head) % in_element : count - in_head))
        tool_fail_usage("%s is %s, which %" PRIu64 " numbers do not fill; give all of its numbers",
                        tool_parameter_name(program, index), tool_parameter_type(parameter), count);

    struct tool_bytes bytes = {.size = size_with_elements(program, index, (count - in_head) / MAX(in_element, 1))};
    bytes.data = tool_alloc(bytes.size);
    for (uint64_t i = 0, offset_bytes; i < count; i++) {
        const struct spirv_field field = field_at(parameter, i, &offset_bytes);
        const char *end = tool_parse_number(text, field, bytes.data + offset_bytes);
        if (!end || (*end && *end != ','))
            tool_fail_usage("%.*s does not fit %s; give a number of type %s", (int)strcspn(text, ","), text,
                            tool_parameter_name(program, index), tool_field_type(field));
        text = end + 1;
    }
    return bytes;
}

static struct tool_value read_value(const struct tool_program *program, uint32_t index, const char *path)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const struct tool_value value = tool_is_npy(path) ? tool_read_npy(path) : (struct tool_value){tool_read_file(path)};
    const struct spirv_field wanted = common_type(parameter), given = value.element;
    const bool is_other_type =
        given.bytes != wanted.bytes || (given.kind == SPIRV_FLOATING) != (wanted.kind == SPIRV_FLOATING);
    if (value.shape && wanted.bytes > 1 && is_other_type)
        tool_fail_usage("%s holds %s, but %s is %s; save the array as %s", path, tool_field_type(given),
                        tool_parameter_name(program, index), tool_parameter_type(parameter), tool_field_type(wanted));

    const size_t least_bytes = parameter->head.size_bytes ? parameter->head.size_bytes : parameter->element.size_bytes;
    if (value.bytes.size < least_bytes)
        tool_fail_usage("%s has %zu bytes, too few for %s; give at least %zu", path, value.bytes.size,
                        tool_parameter_name(program, index), least_bytes);
    if (value.bytes.size > ABI_MAX_BUFFER_RANGE)
        tool_fail_usage("%s is longer than 2 GiB; split the work", path);
    return value;
}

static bool has_count_after(const char *text, const char *prefix, uint64_t *count)
{
    if (strncmp(text, prefix, strlen(prefix)) != 0)
        return false;
    if (!tool_parse_count(text + strlen(prefix), UINT32_MAX, count))
        tool_fail_usage("%s has no number of elements; write it as %s1024", text, prefix);
    return true;
}

struct tool_value tool_parse_value(const struct tool_program *program, uint32_t index, const char *text)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const char *name = tool_parameter_name(program, index), *type = tool_parameter_type(parameter);
    uint64_t count;
    const bool is_local = has_count_after(text, "local:", &count), is_zeros = has_count_after(text, "zeros:", &count);
    if (parameter->kind == SPIRV_PARAMETER_LOCAL_MEMORY) {
        if (!is_local)
            tool_fail_usage("%s is %s, not %s; give local:N for N elements", name, type, text);
        return (struct tool_value){{.size = size_with_elements(program, index, count)}};
    }

    /* A struct may come from a file; a word for a plain number is a slip. */
    const bool is_number = parameter->kind == SPIRV_PARAMETER_VALUE && parameter->head.field_count == 1;
    if (is_list(text))
        return (struct tool_value){parse_list(program, index, text)};
    if (parameter->kind == SPIRV_PARAMETER_VALUE && (is_local || is_zeros || (is_number && !tool_is_npy(text))))
        tool_fail_usage("%s is %s, not %s; give its numbers", name, type, text);
    if (is_local)
        tool_fail_usage("%s is a %s, not local memory; give a file, numbers or zeros:N", name, type);
    if (!is_zeros)
        return read_value(program, index, text);
    const size_t size_bytes = size_with_elements(program, index, count);
    return (struct tool_value){{tool_alloc(size_bytes), size_bytes}};
}

/* With the fewest digits that read back as the same number. */
static void print_float(struct spirv_field field, uint64_t bits)
{
    const double number = field.bytes == 8   ? util_double_from_bits(bits)
                          : field.bytes == 4 ? util_float_from_bits((uint32_t)bits)
                                             : util_half_to_float((uint16_t)bits);
    char text[32];
    for (int digits = field.bytes == 2 ? 5 : 6; digits <= 17; digits++) {
        uint64_t read_back = 0;
        snprintf(text, sizeof(text), "%.*g", digits, number);
        if (tool_parse_number(text, field, (uint8_t *)&read_back) && read_back == bits)
            break;
    }
    fputs(number != number ? "nan" : text, stdout);
}

static void print_number(struct spirv_field field, const uint8_t *bytes)
{
    const uint32_t unused_bits = 64 - 8U * field.bytes;
    uint64_t bits = 0;
    memcpy(&bits, bytes, field.bytes);
    if (field.kind == SPIRV_FLOATING)
        print_float(field, bits);
    else if (field.kind == SPIRV_SIGNED)
        printf("%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits);
    else
        printf("%" PRIu64, bits);
}

void tool_print_value(const struct spirv_parameter *parameter, const struct tool_value *value)
{
    for (uint64_t i = 0, offset_bytes; i < parameter->head.field_count || parameter->element.field_count; i++) {
        struct spirv_field field = field_at(parameter, i, &offset_bytes);
        if (offset_bytes + field.bytes > value->bytes.size)
            break;
        if (value->shape && value->element.bytes == field.bytes && field.kind != SPIRV_FLOATING)
            field.kind = value->element.kind;
        fputs(i ? " " : "", stdout);
        print_number(field, value->bytes.data + offset_bytes);
    }
    putchar('\n');
}

void tool_save_value(const struct spirv_parameter *parameter, const struct tool_value *value, const char *path)
{
    if (!tool_is_npy(path)) {
        tool_replace_file(path, "", 0, value->bytes);
        return;
    }
    struct tool_value array = *value;
    if (!array.shape) {
        array.element = common_type(parameter);
        array.bytes.size -= array.bytes.size % array.element.bytes;
        array.shape = tool_format("%zu,", array.bytes.size / array.element.bytes);
    }
    tool_write_npy(path, &array);
}
