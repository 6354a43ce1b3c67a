/* Arguments: from words of the command line to bytes in a parameter's layout, and back. */
#include "tool.h"
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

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

static size_t size_with_elements(const struct tool_program *program, uint32_t index, uint64_t count)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const uint64_t size_bytes = parameter->head.size_bytes + count * parameter->element.size_bytes;
    if (size_bytes > ABI_MAX_BUFFER_RANGE)
        tool_fail_usage("%s would be longer than 2 GiB; give fewer elements", tool_parameter_name(program, index));
    return size_bytes;
}

/* `source` is a path, or says that they were typed. */
static struct tool_bytes pack_numbers(const struct tool_program *program, uint32_t index, struct tool_words words,
                                      const char *source)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const uint32_t in_head = parameter->head.field_count, in_element = parameter->element.field_count;
    const uint64_t count = words.count;
    if (count < in_head || (in_element ? (count - in_head) % in_element : count - in_head))
        tool_fail_usage("%s is %s, which the %" PRIu64 " numbers of %s do not fill; give all of its numbers",
                        tool_parameter_name(program, index), tool_parameter_type(parameter), count, source);

    struct tool_bytes bytes = {.size = size_with_elements(program, index, (count - in_head) / MAX(in_element, 1))};
    bytes.data = tool_alloc(bytes.size);
    for (uint64_t i = 0, offset_bytes; i < count; i++) {
        const struct spirv_field field = field_at(parameter, i, &offset_bytes);
        if (!tool_parse_number(words.at[i], field, bytes.data + offset_bytes))
            tool_fail_usage("%s in %s does not fit %s; give a number of type %s", words.at[i], source,
                            tool_parameter_name(program, index), tool_field_type(field));
    }
    return bytes;
}

/* The name says what a file holds, or else the contents do. A buffer of bytes may well be meant to hold text. */
static struct tool_value read_file(const struct tool_program *program, uint32_t index, const char *path)
{
    static const char raw[] = "raw:";
    if (!strncasecmp(path, raw, strlen(raw)))
        return (struct tool_value){tool_read_file(path + strlen(raw))};
    const struct tool_bytes file = tool_read_file(path);
    if (tool_is_npy(path) || tool_starts_as_npy(file))
        return tool_parse_npy(path, file);
    if (tool_has_ending(path, ".npz"))
        tool_fail("%s is an archive of arrays; save one with numpy.save", path);

    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const bool takes_bytes = parameter->head.size_bytes + parameter->element.size_bytes == 1;
    const bool is_named_raw = tool_has_ending(path, ".bin") || tool_has_ending(path, ".raw");
    const bool is_named_text = tool_has_text_ending(path) || tool_has_ending(path, ".json");
    if (!is_named_text && (takes_bytes || is_named_raw || !tool_looks_like_text(file)))
        return (struct tool_value){file};
    struct tool_words words;
    const char *problem = tool_split_numbers(file, true, &words);
    if (problem)
        tool_fail("%s is read as numbers, but %s; for its raw bytes, write raw:%s", path, problem, path);
    return (struct tool_value){pack_numbers(program, index, words, path)};
}

static struct tool_value read_value(const struct tool_program *program, uint32_t index, const char *path)
{
    const struct spirv_parameter *parameter = &program->signature->parameters[index];
    const struct tool_value value = read_file(program, index, path);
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
    if (strncasecmp(text, prefix, strlen(prefix)) != 0)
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
    const bool is_local = has_count_after(tool_trim(text), "local:", &count),
               is_zeros = has_count_after(tool_trim(text), "zeros:", &count);
    if (parameter->kind == SPIRV_PARAMETER_LOCAL_MEMORY) {
        if (!is_local)
            tool_fail_usage("%s is %s, not %s; give local:N for N elements", name, type, text);
        return (struct tool_value){{.size = size_with_elements(program, index, count)}};
    }

    /* A struct may come from a file; a word for a plain number is a slip. */
    const bool is_number = parameter->kind == SPIRV_PARAMETER_VALUE && parameter->head.field_count == 1;
    struct tool_words words;
    if (!tool_split_numbers((struct tool_bytes){(uint8_t *)text, strlen(text)}, false, &words))
        return (struct tool_value){pack_numbers(program, index, words, "the command line")};
    if (parameter->kind == SPIRV_PARAMETER_VALUE &&
        (is_local || is_zeros || (is_number && !tool_is_npy(text) && !tool_has_text_ending(text))))
        tool_fail_usage("%s is %s, not %s; give its numbers", name, type, text);
    if (is_local)
        tool_fail_usage("%s is a %s, not local memory; give a file, numbers or zeros:N", name, type);
    if (!is_zeros)
        return read_value(program, index, text);
    const size_t size_bytes = size_with_elements(program, index, count);
    return (struct tool_value){{tool_alloc(size_bytes), size_bytes}};
}

static void print_numbers(FILE *file, const struct spirv_parameter *parameter, const struct tool_value *value,
                          const char *separator)
{
    for (uint64_t i = 0, offset_bytes; i < parameter->head.field_count || parameter->element.field_count; i++) {
        struct spirv_field field = field_at(parameter, i, &offset_bytes);
        if (offset_bytes + field.bytes > value->bytes.size)
            break;
        if (value->shape && value->element.bytes == field.bytes && field.kind != SPIRV_FLOATING)
            field.kind = value->element.kind;
        fputs(i ? separator : "", file);
        tool_print_number(file, field, value->bytes.data + offset_bytes);
    }
    fputc('\n', file);
}

void tool_print_value(const struct spirv_parameter *parameter, const struct tool_value *value)
{
    print_numbers(stdout, parameter, value, " ");
}

static void save_text(const struct spirv_parameter *parameter, const struct tool_value *value, const char *path)
{
    char *text = NULL;
    size_t size_bytes = 0;
    FILE *file = open_memstream(&text, &size_bytes);
    if (file)
        print_numbers(file, parameter, value, "\n");
    if (!file || fclose(file) != 0)
        longjmp(*tool_arena()->on_failure, 1);
    tool_replace_file(path, "", 0, (struct tool_bytes){(uint8_t *)text, size_bytes});
    free(text);
}

void tool_save_value(const struct spirv_parameter *parameter, const struct tool_value *value, const char *path)
{
    if (tool_has_text_ending(path)) {
        save_text(parameter, value, path);
        return;
    }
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
