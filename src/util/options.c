#include "util/options.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define BLANKS " \t\r\n"

struct variable {
    const char *name;
    char text[UTIL_PATH_BYTES];
    const struct util_options *options;
};

static void reject(const struct variable *variable, const char *valid)
{
    char message[UTIL_PATH_BYTES + 256];
    snprintf(message, sizeof(message), "ignoring %s=\"%s\"; valid values: %.128s", variable->name, variable->text,
             valid);
    if (variable->options->log_level >= UTIL_LOG_WARNING)
        util_log_line(UTIL_LOG_WARNING, message);
}

/* Takes the value without the blanks around it. Returns false if nothing is left. */
static bool fetch(struct variable *variable, const char *name)
{
    const char *value = getenv(name);
    if (!value)
        return false;
    value += strspn(value, BLANKS);
    size_t length = strlen(value);
    while (length && strchr(BLANKS, value[length - 1]))
        length--;

    variable->name = name;
    snprintf(variable->text, sizeof(variable->text), "%.*s", (int)length, value);
    if (length < sizeof(variable->text))
        return length > 0;
    reject(variable, "those under 1024 bytes");
    return false;
}

/* The value's position in a list such as "auto, jit, interp". */
static uint32_t read_choice(struct variable *variable, const char *name, const char *choices, uint32_t fallback)
{
    if (!fetch(variable, name))
        return fallback;
    const char *choice = choices;
    for (uint32_t index = 0; *choice; index++) {
        size_t length = strcspn(choice, ",");
        if (length == strlen(variable->text) && !strncasecmp(choice, variable->text, length))
            return index;
        choice += length + strspn(choice + length, ", ");
    }
    reject(variable, choices);
    return fallback;
}

/* Reads decimal digits and moves past them. */
static bool parse_number(char **text, uint32_t largest, uint32_t *number)
{
    if (**text < '0' || **text > '9')
        return false;
    unsigned long long value = strtoull(*text, text, 10);
    *number = (uint32_t)value;
    return value <= largest;
}

/* Zero when unset or bad. */
static uint32_t read_number(struct variable *variable, const char *name, uint32_t least, uint32_t largest)
{
    if (!fetch(variable, name))
        return 0;
    char *text = variable->text, valid[64];
    uint32_t number;
    if (parse_number(&text, largest, &number) && !*text && number >= least)
        return number;
    snprintf(valid, sizeof(valid), "whole numbers from %u to %u", least, largest);
    reject(variable, valid);
    return 0;
}

static void read_version(struct variable *variable, const char *name, uint8_t version[4])
{
    if (!fetch(variable, name))
        return;
    char *text = variable->text;
    for (int part = 0; part < 4; part++) {
        uint32_t number;
        if (!parse_number(&text, UINT8_MAX, &number) || *text != (part < 3 ? '.' : '\0')) {
            reject(variable, "four numbers up to 255, such as 1.4.0.0");
            memset(version, 0, 4);
            return;
        }
        version[part] = (uint8_t)number;
        text++;
    }
}

static void read_path(struct variable *variable, const char *name, char path[UTIL_PATH_BYTES])
{
    if (fetch(variable, name))
        memcpy(path, variable->text, strlen(variable->text) + 1);
}

void util_options_read(struct util_options *options)
{
    static const enum util_isa isa_caps[] = {UTIL_ISA_AVX512, UTIL_ISA_AVX2, UTIL_ISA_BASELINE};
    struct variable v = {.options = options};
    *options = (struct util_options){.log_level = UTIL_LOG_WARNING};

    options->log_level = read_choice(&v, "SCORIA_LOG", "off, error, warning, info, debug", UTIL_LOG_WARNING);
    options->threads = read_number(&v, "SCORIA_THREADS", 1, UTIL_MAX_THREADS);
    options->timeout_ms = read_number(&v, "SCORIA_TIMEOUT_MS", 0, UINT32_MAX);
    options->tier = read_choice(&v, "SCORIA_TIER", "auto, jit, interp", UTIL_TIER_AUTO);
    options->isa_cap = isa_caps[read_choice(&v, "SCORIA_ISA", "native, avx2, baseline", 0)];
    options->check = read_choice(&v, "SCORIA_CHECK", "0, 1, fatal", UTIL_CHECK_OFF);
    options->poison = read_choice(&v, "SCORIA_POISON", "0, 1", false);
    options->perf_map = read_choice(&v, "SCORIA_PERF", "0, 1", false);
    read_version(&v, "SCORIA_CONFORMANCE_VERSION", options->conformance_version);
    read_path(&v, "SCORIA_CACHE", options->cache_dir);
    read_path(&v, "SCORIA_DUMP", options->dump_dir);
    read_path(&v, "SCORIA_FRAMES", options->frames_dir);
    read_path(&v, "SCORIA_TRACE", options->trace_file);
    options->cache_off = !strcasecmp(options->cache_dir, "off");
    if (options->cache_off)
        options->cache_dir[0] = '\0';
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
