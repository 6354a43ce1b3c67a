/* Numbers as text: lists on the command line, and the files that spreadsheets, NumPy and editors write. */
#include "tool.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define SPACES " \t\r\n\"'[](){}"
#define SEPARATORS SPACES ",;"

bool tool_has_ending(const char *path, const char *ending)
{
    const char *own = strrchr(path, '.');
    return own && !strcasecmp(own, ending);
}

bool tool_has_text_ending(const char *path)
{
    return tool_has_ending(path, ".csv") || tool_has_ending(path, ".tsv") || tool_has_ending(path, ".txt");
}

static bool parse_float(const char *word, uint32_t size_bytes, uint64_t *bits)
{
    char *end;
    errno = 0;
    const double wide = strtod(word, &end);
    const bool asks_for_infinity = isinf(wide) && !errno;
    const float narrow = strtof(word, &end);
    const uint16_t half = util_float_to_half(narrow);
    *bits = size_bytes == 8 ? util_double_bits(wide) : size_bytes == 4 ? util_float_bits(narrow) : half;
    const double stored = size_bytes == 8 ? wide : size_bytes == 4 ? narrow : util_half_to_float(half);
    return end != word && !*end && (!isinf(stored) || asks_for_infinity);
}

/* Either reading of the bits is accepted, since a kernel does not say which it means. */
static bool parse_integer(const char *word, uint32_t size_bytes, uint64_t *bits)
{
    const bool is_negative = *word == '-';
    const char *digits = word + (is_negative || *word == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
    if (*end) {
        /* numpy.savetxt writes even integers as 1.0e+00. */
        const double number = strtod(digits, &end);
        if (*end || number != floor(number) || number > 0x1p53)
            return false;
        magnitude = (uint64_t)number;
    }
    const uint64_t largest = UINT64_MAX >> (64 - 8 * size_bytes);
    *bits = is_negative ? -magnitude : magnitude;
    return !errno && magnitude <= (is_negative ? largest / 2 + 1 : largest);
}

bool tool_parse_number(const char *word, struct spirv_field field, uint8_t *bytes)
{
    uint64_t bits;
    word = !strcasecmp(word, "true") ? "1" : !strcasecmp(word, "false") ? "0" : word;
    if (!(field.kind == SPIRV_FLOATING ? parse_float : parse_integer)(word, field.bytes, &bits))
        return false;
    memcpy(bytes, &bits, field.bytes);
    return true;
}

static bool is_number(const char *word)
{
    char *end;
    (void)strtod(word, &end);
    return (end != word && !*end) || !strcasecmp(word, "true") || !strcasecmp(word, "false");
}

/* Cuts the line into words where it lies. Returns what is wrong with it, or NULL. */
static const char *split_line(char *line, struct tool_words *words, bool *has_number)
{
    const char *problem = NULL;
    line[strcspn(line, "#")] = '\0';
    if (strchr(line, ';') && strchr(line, ','))
        return "has both commas and semicolons; write decimals with a point";
    bool lacks_word = false;
    for (char *at = line; *at;) {
        const size_t length = strcspn(at, SEPARATORS);
        const bool ends_field = at[length] == ',' || at[length] == ';';
        if (!length && ends_field && lacks_word)
            problem = "has an empty field; give every number";
        lacks_word = ends_field || (lacks_word && !length);
        char *next = at + length + (at[length] != '\0');
        at[length] = '\0';
        if (length && is_number(at))
            *has_number = true;
        else if (length && !problem)
            problem = tool_format("has \"%.40s\", which is no number", at);
        if (length)
            words->at[words->count++] = at;
        at = next;
    }
    return problem;
}

const char *tool_split_numbers(struct tool_bytes text, bool may_have_heading, struct tool_words *words)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (memchr(text.data, 0, text.size))
        return "it is not text in UTF-8";
    char *rest = util_arena_copy(tool_arena(), text.data, text.size + 1);
    if (!strncmp(rest, byte_order_mark, strlen(byte_order_mark)))
        rest += strlen(byte_order_mark);
    *words = (struct tool_words){(const char **)tool_alloc((text.size / 2 + 1) * sizeof(char *))};
    const char *line_end = strchr(rest, '\n') ? "\n" : "\r";
    for (uint32_t number = 1; rest; number++) {
        char *line = strsep(&rest, line_end);
        const bool starts_empty = strspn(line + strspn(line, " \t"), ",;") > 0;
        bool has_number = false;
        const char *problem = split_line(line, words, &has_number);
        if (number == 1 && may_have_heading && !has_number && rest)
            words->count = 0;
        else if (problem || starts_empty)
            return tool_format("line %u %s", number, problem ? problem : "has an empty field; give every number");
    }
    return words->count ? NULL : "it has no numbers";
}

bool tool_looks_like_text(struct tool_bytes bytes)
{
    /* A few raw numbers may happen to be letters, or a line end. */
    enum { SURE_BYTES = 32 };
    for (size_t i = 0; i < bytes.size; i++) {
        if (!isprint(bytes.data[i]) && !isspace(bytes.data[i]))
            return false;
    }
    struct tool_words words;
    const char *text = (const char *)bytes.data;
    return (bytes.size >= SURE_BYTES && strchr(text, '\n')) ||
           (strpbrk(text, " \t\n,;") && !tool_split_numbers(bytes, false, &words));
}

/* With the fewest digits that read back as the same number. */
static void print_float(FILE *file, struct spirv_field field, uint64_t bits)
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
    fputs(number != number ? "nan" : text, file);
}

void tool_print_number(FILE *file, struct spirv_field field, const uint8_t *bytes)
{
    const uint32_t unused_bits = 64 - 8U * field.bytes;
    uint64_t bits = 0;
    memcpy(&bits, bytes, field.bytes);
    if (field.kind == SPIRV_FLOATING)
        print_float(file, field, bits);
    else if (field.kind == SPIRV_SIGNED)
        fprintf(file, "%" PRId64, (int64_t)(bits << unused_bits) >> unused_bits);
    else
        fprintf(file, "%" PRIu64, bits);
}
