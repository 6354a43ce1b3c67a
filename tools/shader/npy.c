/* NumPy's .npy files: a magic string, a Python dictionary that gives the type and the shape, and the numbers. */
#include "tool.h"
#include <stdlib.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof(magic) - 1, VERSION_BYTES = 2, HEADER_ALIGNMENT = 64, MAX_SHAPE_BYTES = 512 };

bool tool_is_npy(const char *path)
{
    return tool_has_ending(path, ".npy");
}

bool tool_starts_as_npy(struct tool_bytes file)
{
    return file.size >= MAGIC_BYTES && !memcmp(file.data, magic, MAGIC_BYTES);
}

static _Noreturn void refuse(const char *path)
{
    tool_fail(
        "%s is not a whole .npy file; write it again with numpy.save, or write raw: before it if it holds raw bytes",
        path);
}

/* What follows the key and its colon. */
static const char *find_entry(const char *path, const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    if (!at)
        refuse(path);
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static struct spirv_field parse_type(const char *path, const char *text, bool *is_big_endian)
{
    struct spirv_field type = {0};
    if (strnlen(text, 4) == 4 && strchr("<>|=", text[0]) && strchr("fiub", text[1]) && strchr("1248", text[2]) &&
        strchr("'\"", text[3]))
        type = (struct spirv_field){0, text[1] == 'b' ? SPIRV_UNSIGNED : (uint8_t)text[1], (uint8_t)(text[2] - '0')};
    if (!type.bytes)
        tool_fail("%s does not hold plain integers or floats; convert it with astype, or save its raw bytes", path);
    *is_big_endian = text[0] == '>';
    return type;
}

static const char *parse_shape(const char *path, const char *text, uint64_t *count)
{
    const size_t length = *text == '(' ? strspn(text + 1, "0123456789, ") : 0;
    if (*text != '(' || text[1 + length] != ')' || length > MAX_SHAPE_BYTES)
        refuse(path);
    char *shape = tool_format("%.*s", (int)length, text + 1);
    *count = 1;
    for (char *at = shape; *(at += strspn(at, ", "));) {
        if (__builtin_mul_overflow(*count, strtoull(at, &at, 10), count))
            refuse(path);
    }
    return shape;
}

static void swap_bytes(struct tool_bytes bytes, size_t number_bytes)
{
    for (uint8_t *number = bytes.data; number < bytes.data + bytes.size; number += number_bytes) {
        for (size_t low = 0, high = number_bytes - 1; low < high; low++, high--) {
            const uint8_t kept = number[low];
            number[low] = number[high];
            number[high] = kept;
        }
    }
}

struct tool_value tool_parse_npy(const char *path, struct tool_bytes file)
{
    uint32_t dictionary_bytes = 0;
    if (file.size < MAGIC_BYTES + VERSION_BYTES + sizeof(dictionary_bytes) || !tool_starts_as_npy(file))
        refuse(path);
    const size_t length_bytes = file.data[MAGIC_BYTES] == 1 ? 2 : 4, start = MAGIC_BYTES + VERSION_BYTES + length_bytes;
    memcpy(&dictionary_bytes, file.data + start - length_bytes, length_bytes);
    if (dictionary_bytes > file.size - start)
        refuse(path);
    const char *dictionary = memcpy(tool_alloc(dictionary_bytes + (size_t)1), file.data + start, dictionary_bytes);

    bool is_big_endian;
    uint64_t count;
    struct tool_value value = {.element = parse_type(path, find_entry(path, dictionary, "descr"), &is_big_endian)};
    value.shape = parse_shape(path, find_entry(path, dictionary, "shape"), &count);
    if (*find_entry(path, dictionary, "fortran_order") == 'T')
        tool_fail("%s is in Fortran order; save numpy.ascontiguousarray of it", path);
    if (count > (file.size - start - dictionary_bytes) / value.element.bytes)
        refuse(path);

    /* To the start of the allocation, which is aligned. */
    value.bytes.size = count * value.element.bytes;
    value.bytes.data = memmove(file.data, file.data + start + dictionary_bytes, value.bytes.size);
    if (is_big_endian)
        swap_bytes(value.bytes, value.element.bytes);
    return value;
}

void tool_write_npy(const char *path, const struct tool_value *value)
{
    const size_t start = MAGIC_BYTES + VERSION_BYTES + sizeof(uint16_t);
    const char *dictionary =
        tool_format("{'descr': '%c%c%u', 'fortran_order': False, 'shape': (%s), }",
                    value->element.bytes == 1 ? '|' : '<', value->element.kind, value->element.bytes, value->shape);
    const size_t header_bytes = util_align(start + strlen(dictionary) + 1, HEADER_ALIGNMENT);
    const uint16_t dictionary_bytes = (uint16_t)(header_bytes - start);

    char *header = tool_alloc(header_bytes + 1);
    memcpy(header, magic, MAGIC_BYTES);
    header[MAGIC_BYTES] = 1;
    memcpy(header + MAGIC_BYTES + VERSION_BYTES, &dictionary_bytes, sizeof(dictionary_bytes));
    snprintf(header + start, dictionary_bytes + (size_t)1, "%-*s\n", dictionary_bytes - 1, dictionary);
    tool_replace_file(path, header, header_bytes, value->bytes);
}
