#include "util/options.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t\r\n"
#define PREFIX "SCORIA_"
/* The words of one meaning are separated by bars, and messages name the first. */
#define NO "0|off|false|no|n|none|disable|disabled"
#define YES "1|on|true|yes|y|enable|enabled"

enum { MAX_VARIABLES = 32 };

struct reader {
    struct util_options *options;
    const char *names[MAX_VARIABLES]; /* The last is the variable being read. */
    uint32_t name_count;
    char text[UTIL_PATH_BYTES];
};

static void warn(const struct reader *reader, const char *message)
{
    if (reader->options->log_level >= UTIL_LOG_WARNING)
        util_log_line(UTIL_LOG_WARNING, message);
}

static void reject(const struct reader *reader, const char *valid)
{
    char message[UTIL_PATH_BYTES + 256];
    snprintf(message, sizeof(message), "ignoring %s=\"%s\"; valid values: %.128s",
             reader->names[reader->name_count - 1], reader->text, valid);
    reader->options->has_bad_value = true;
    warn(reader, message);
}

/* Takes the value without the blanks around it, and without the quotes that files of variables leave there. Returns
 * false if nothing is left. */
static bool fetch(struct reader *reader, const char *name)
{
    assert(reader->name_count < MAX_VARIABLES);
    reader->names[reader->name_count++] = name;
    const char *value = getenv(name);
    if (!value)
        return false;
    value += strspn(value, BLANKS);
    size_t length = strlen(value);
    while (length && strchr(BLANKS, value[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0]) {
        value++;
        length -= 2;
    }

    snprintf(reader->text, sizeof(reader->text), "%.*s", (int)length, value);
    if (length < sizeof(reader->text))
        return length > 0;
    reject(reader, "those under 1024 bytes");
    return false;
}

/* `words` ends at a comma, if it has one. */
static bool is_one_of(const char *text, const char *words)
{
    for (size_t length;; words += length + 1) {
        length = strcspn(words, "|,");
        if (length == strlen(text) && !strncasecmp(words, text, length))
            return true;
        if (words[length] != '|')
            return false;
    }
}

/* The value's position in a list such as "auto, jit|llvm, direct, interp". */
static uint32_t read_choice(struct reader *reader, const char *name, const char *choices, uint32_t fallback)
{
    if (!fetch(reader, name))
        return fallback;
    char valid[128] = "";
    for (uint32_t index = 0; *choices; index++) {
        if (is_one_of(reader->text, choices))
            return index;
        const size_t used = strlen(valid);
        snprintf(valid + used, sizeof(valid) - used, "%s%.*s", index ? ", " : "", (int)strcspn(choices, "|,"), choices);
        choices += strcspn(choices, ",");
        choices += strspn(choices, ", ");
    }
    reject(reader, valid);
    return fallback;
}

/* Reads decimal digits, which underscores may group, and moves past them. */
static bool parse_number(const char **text, uint32_t largest, uint32_t *number)
{
    const char *start = *text;
    uint64_t value = 0;
    for (; (**text >= '0' && **text <= '9') || (**text == '_' && *text != start); ++*text) {
        if (**text != '_')
            value = MIN(value * 10 + (uint64_t)(**text - '0'), UINT64_C(1) << 32);
    }
    *number = (uint32_t)value;
    return *text != start && value <= largest;
}

/* These are zero when unset or bad. */

static uint32_t read_thread_count(struct reader *reader, const char *name)
{
    static_assert(UTIL_MAX_THREADS == 256, "the message names the limit");
    if (!fetch(reader, name) || is_one_of(reader->text, "auto|all"))
        return 0;
    const char *text = reader->text + (reader->text[0] == '+');
    uint32_t count;
    if (parse_number(&text, UTIL_MAX_THREADS, &count) && !*text)
        return count;
    reject(reader, "whole numbers from 1 to 256, or auto");
    return 0;
}

static uint32_t read_milliseconds(struct reader *reader, const char *name)
{
    if (!fetch(reader, name) || is_one_of(reader->text, NO))
        return 0;
    const char *text = reader->text + (reader->text[0] == '+');
    uint32_t count, duration_ms;
    const bool has_count = parse_number(&text, UINT32_MAX, &count);
    text += strspn(text, BLANKS);
    const uint32_t unit_ms = is_one_of(text, "|ms")     ? 1
                             : is_one_of(text, "s|sec") ? 1000
                             : is_one_of(text, "m|min") ? 60000
                                                        : 0;
    if (has_count && unit_ms && !__builtin_mul_overflow(count, unit_ms, &duration_ms))
        return duration_ms;
    reject(reader, "whole milliseconds, a whole number with s or min after it, or off");
    return 0;
}

static void read_version(struct reader *reader, const char *name, uint8_t version[4])
{
    if (!fetch(reader, name) || is_one_of(reader->text, NO))
        return;
    const char *text = reader->text;
    uint32_t number;
    for (int i = 0; i < 4 && parse_number(&text, UINT8_MAX, &number); i++) {
        version[i] = (uint8_t)number;
        if (!*text && i > 0)
            return;
        if (*text++ != '.')
            break;
    }
    reject(reader, "two to four numbers up to 255, such as 1.4.0.0");
    memset(version, 0, 4);
}

/* Returns whether the value says "off". One that says "on" names no file either: it asks for the default, if any. */
static bool read_path(struct reader *reader, const char *name, bool has_default, char path[UTIL_PATH_BYTES])
{
    if (!fetch(reader, name))
        return false;
    const char *text = reader->text, *home = secure_getenv("HOME");
    if (is_one_of(text, NO))
        return true;
    if (is_one_of(text, YES "|auto|default")) {
        if (!has_default)
            reject(reader, "a path, or off; write ./ before a file that has this name");
        return false;
    }
    /* Only a shell expands the tilde, and a CI job's variables pass through none. */
    const bool at_home = home && text[0] == '~' && (!text[1] || text[1] == '/');
    if (snprintf(path, UTIL_PATH_BYTES, "%s%s", at_home ? home : "", text + at_home) >= UTIL_PATH_BYTES) {
        reject(reader, "those under 1024 bytes");
        path[0] = '\0';
    }
    return false;
}

/* Such as SCORIA_TIMEOUT or SCORIA_CACHE_DIR. Other names are left alone, since scripts have their own. */
static void report_near_misses(const struct reader *reader)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const size_t length = strcspn(*entry, "=");
        if (strncasecmp(*entry, PREFIX, strlen(PREFIX)) != 0 || length < strlen(PREFIX) + 3)
            continue;
        const char *meant = NULL;
        bool is_known = false;
        for (uint32_t i = 0; i < reader->name_count; i++) {
            const char *name = reader->names[i];
            is_known |= length == strlen(name) && !strncmp(*entry, name, length);
            if (!meant && !strncasecmp(*entry, name, MIN(length, strlen(name))))
                meant = name;
        }
        if (meant && !is_known) {
            char message[256];
            snprintf(message, sizeof(message), "ignoring %.*s; the variable is called %s", (int)MIN(length, 64U),
                     *entry, meant);
            warn(reader, message);
        }
    }
}

void util_options_read(struct util_options *options)
{
    static const enum util_isa isa_caps[] = {UTIL_ISA_AVX512, UTIL_ISA_AVX2, UTIL_ISA_BASELINE};
    struct reader r = {.options = options};
    *options = (struct util_options){.log_level = UTIL_LOG_WARNING};

    options->log_level = read_choice(
        &r, "SCORIA_LOG", "off|quiet|" NO ", error|errors, warning|warn|warnings, info|" YES ", debug|verbose|all",
        UTIL_LOG_WARNING);
    options->threads = read_thread_count(&r, "SCORIA_THREADS");
    options->timeout_ms = read_milliseconds(&r, "SCORIA_TIMEOUT_MS");
    options->tier = read_choice(&r, "SCORIA_TIER", "auto, jit|llvm, direct, interp|interpreter", UTIL_TIER_AUTO);
    options->isa_cap = isa_caps[read_choice(&r, "SCORIA_ISA", "native|auto|avx512|avx-512, avx2, baseline", 0)];
    options->check = read_choice(&r, "SCORIA_CHECK", NO ", " YES ", fatal", UTIL_CHECK_OFF);
    options->poison = read_choice(&r, "SCORIA_POISON", NO ", " YES, false);
    options->perf_map = read_choice(&r, "SCORIA_PERF", NO ", " YES, false);
    options->device_type = read_choice(
        &r, "SCORIA_DEVICE_TYPE",
        "cpu, integrated|integrated_gpu|integrated-gpu|igpu, discrete|discrete_gpu|discrete-gpu|dgpu", UTIL_DEVICE_CPU);
    read_version(&r, "SCORIA_CONFORMANCE_VERSION", options->conformance_version);
    options->cache_off = read_path(&r, "SCORIA_CACHE", true, options->cache_dir);
    read_path(&r, "SCORIA_DUMP", false, options->dump_dir);
    read_path(&r, "SCORIA_FRAMES", false, options->frames_dir);
    read_path(&r, "SCORIA_TRACE", false, options->trace_file);
    read_path(&r, "SCORIA_DEVICE_LOG", false, options->device_log);
    report_near_misses(&r);
}

static struct util_options process_options;

static void read_process_options(void)
{
    util_options_read(&process_options);
}

const struct util_options *util_options(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_options);
    return &process_options;
}
