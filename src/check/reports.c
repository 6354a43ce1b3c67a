/* Turns a shader's reports into lines, and keeps the list of resources.
 *
 * A format comes from the application, so it never reaches printf as it is: each conversion is parsed, and printed by
 * a format of our own making for the type that the argument really has. */
#include "check/reports.h"
#include "abi/report.h"
#include "check/races.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_KEPT_LINES = 4096, NAME_BYTES = 64 };

struct line {
    struct line *next;
    enum util_log_level level;
    char text[];
};

struct resource {
    struct resource *next;
    const void *owner;
    uint64_t address, size_bytes;
    bool is_buffer;
    char name[NAME_BYTES];
};

struct check_reports {
    check_cancel_fn *cancel;
    void *owner;
    bool is_held;

    pthread_mutex_t lock; /* Guards the rest. */
    struct line *lines, **end;
    atomic_uint line_count;
    struct resource *resources;
    uint64_t faults[256]; /* Hashes of those already reported. */
    uint32_t fault_count;
};

struct check_reports *check_reports_create(check_cancel_fn *cancel, void *owner)
{
    struct check_reports *reports = malloc(sizeof(*reports));
    if (!reports)
        return NULL;
    *reports = (struct check_reports){cancel, owner, .end = &reports->lines};
    pthread_mutex_init(&reports->lock, NULL);
    return reports;
}

void check_reports_destroy(struct check_reports *reports)
{
    if (!reports)
        return;
    for (struct line *line = reports->lines, *next; line; line = next) {
        next = line->next;
        free(line);
    }
    for (struct resource *resource = reports->resources, *next; resource; resource = next) {
        next = resource->next;
        free(resource);
    }
    pthread_mutex_destroy(&reports->lock);
    free(reports);
}

/* Resources. */

bool check_add_resource(struct check_reports *reports, const void *owner, bool is_buffer, const void *memory,
                        uint64_t size_bytes, const char *name)
{
    if (!util_options()->check)
        return true;
    struct resource *resource = malloc(sizeof(*resource));
    if (!resource)
        return false;
    pthread_mutex_lock(&reports->lock);
    *resource = (struct resource){reports->resources, owner, (uintptr_t)memory, size_bytes, is_buffer};
    snprintf(resource->name, sizeof(resource->name), "%s", name ? name : "");
    reports->resources = resource;
    pthread_mutex_unlock(&reports->lock);
    return true;
}

void check_rename_resource(struct check_reports *reports, const void *owner, const char *name)
{
    if (!util_options()->check)
        return;
    pthread_mutex_lock(&reports->lock);
    for (struct resource *resource = reports->resources; resource; resource = resource->next) {
        if (resource->owner == owner)
            snprintf(resource->name, sizeof(resource->name), "%s", name ? name : "");
    }
    pthread_mutex_unlock(&reports->lock);
}

void check_remove_resource(struct check_reports *reports, const void *owner)
{
    if (!util_options()->check)
        return;
    pthread_mutex_lock(&reports->lock);
    for (struct resource **link = &reports->resources; *link;) {
        struct resource *resource = *link;
        if (resource->owner == owner) {
            *link = resource->next;
            free(resource);
        } else {
            link = &resource->next;
        }
    }
    pthread_mutex_unlock(&reports->lock);
}

static bool holds(const struct resource *resource, uint64_t address, uint64_t size_bytes)
{
    return size_bytes <= resource->size_bytes && address - resource->address <= resource->size_bytes - size_bytes;
}

/* The lock is held. */
static const struct resource *find_resource(const struct check_reports *reports, bool is_buffer, uint64_t address,
                                            uint64_t size_bytes)
{
    const struct resource *resource = reports->resources;
    while (resource && !(resource->is_buffer == is_buffer && holds(resource, address, size_bytes)))
        resource = resource->next;
    return resource;
}

bool check_may_access(struct check_reports *reports, uint64_t address, uint64_t size_bytes)
{
    if (!util_options()->check)
        return true;
    pthread_mutex_lock(&reports->lock);
    const bool is_held = find_resource(reports, true, address, size_bytes);
    pthread_mutex_unlock(&reports->lock);
    return is_held;
}

static uint64_t check_addresses(struct abi_worker *abi, uint64_t frame, uint64_t size_bytes, uint32_t lanes)
{
    struct check_reports *reports = CONTAINER_OF(abi, struct check_worker, abi)->reports;
    const uint64_t *addresses = (const uint64_t *)(uintptr_t)frame;
    const struct resource *buffer = NULL;
    uint64_t strays = 0;
    pthread_mutex_lock(&reports->lock);
    UTIL_FOR_EACH_BIT(lane, lanes) {
        if (!buffer || !holds(buffer, addresses[lane], size_bytes))
            buffer = find_resource(reports, true, addresses[lane], size_bytes);
        strays |= (uint64_t)!buffer << lane;
    }
    pthread_mutex_unlock(&reports->lock);
    return strays;
}

/* Formatting. */

struct printer {
    const struct check_reports *reports;
    const struct abi_report *report;
    const uint64_t *arguments; /* The lane's first. */
    uint32_t next_argument;
    size_t length;
    char text[CHECK_REPORT_BYTES];
};

PRINTF_LIKE(2) static void append(struct printer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(out->text + out->length, sizeof(out->text) - out->length, format, arguments);
    va_end(arguments);
    out->length = MIN(out->length + (size_t)MAX(length, 0), sizeof(out->text) - 1);
}

static void append_resource(struct printer *out, bool is_buffer, uint64_t address)
{
    const struct resource *resource = find_resource(out->reports, is_buffer, address, 1);
    if (!resource && !is_buffer)
        resource = find_resource(out->reports, true, address, 1);
    if (resource && resource->name[0])
        append(out, " (%s \"%s\")", resource->is_buffer ? "buffer" : "image", resource->name);
}

/* `options` are the flags, width and precision. */
static void append_argument(struct printer *out, const char *options, int options_length, char conversion)
{
    if (out->next_argument == out->report->argument_count) {
        append(out, "<missing>");
        return;
    }
    const uint32_t bits = out->report->integer_bits[out->next_argument];
    uint64_t value = out->arguments[(size_t)ABI_LANES * out->next_argument++];
    const bool is_signed = strchr("di", conversion), wants_float = strchr("aAeEfFgG", conversion);
    if (bits && is_signed)
        value = (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));

    char format[32];
    if (conversion == 'B' || conversion == 'I') {
        append_resource(out, conversion == 'B', value);
    } else if (conversion == 'N') {
        const struct abi_name *name = (const struct abi_name *)(uintptr_t)value;
        if (name && name->text)
            append(out, ", in %s \"%s\"", abi_name_kind(name), name->text);
    } else if (conversion == 'p') {
        append(out, "0x%llx", (unsigned long long)value);
    } else if (conversion == 'c') {
        append(out, "%c", (char)value);
    } else if (wants_float || !bits) {
        snprintf(format, sizeof(format), "%%%.*s%c", options_length, options, wants_float ? conversion : 'g');
        append(out, format, bits ? (double)value : util_double_from_bits(value));
    } else {
        snprintf(format, sizeof(format), "%%%.*sll%c", options_length, options, conversion);
        append(out, format, (unsigned long long)value);
    }
}

static const char *skip_number(const char *text)
{
    return text + MIN(strspn(text, "0123456789"), 3);
}

/* `at` is just past the percent sign. Returns where the conversion ends; what is none is printed as it stands. */
static const char *append_conversion(struct printer *out, const char *at)
{
    const char *end = skip_number(at + MIN(strspn(at, "-+ #0"), 5));
    if (*end == '.')
        end = skip_number(end + 1);
    const int options_length = (int)(end - at);

    uint32_t components = 1;
    if (end[0] == 'v' && end[1] >= '2' && end[1] <= '4') {
        components = (uint32_t)(end[1] - '0');
        end += 2;
    }
    end += strspn(end, "hl");
    if (!*end || !strchr(out->report->is_fault ? "dugxpBIN" : "diuoxXcpaAeEfFgG", *end)) {
        append(out, "%%");
        return at + (*at == '%');
    }
    for (uint32_t i = 0; i < components; i++) {
        append(out, "%s", i ? ", " : "");
        append_argument(out, at, options_length, *end);
    }
    return end + 1;
}

static void print(struct printer *out)
{
    for (const char *at = out->report->format; *at;) {
        const size_t plain = strcspn(at, "%");
        append(out, "%.*s", (int)plain, at);
        at += plain;
        if (*at)
            at = append_conversion(out, at + 1);
    }
    if (out->length && out->text[out->length - 1] == '\n')
        out->text[--out->length] = 0;
}

/* Lines. */

/* The lock is held. A line that cannot be kept has still gone to stderr. */
static void keep(struct check_reports *reports, enum util_log_level level, const struct printer *out)
{
    struct line *line = reports->line_count < MAX_KEPT_LINES ? malloc(sizeof(*line) + out->length + 1) : NULL;
    if (!line)
        return;
    *line = (struct line){.level = level};
    memcpy(line->text, out->text, out->length + 1);
    *reports->end = line;
    reports->end = &line->next;
    reports->line_count++;
}

void check_hold_reports(struct check_reports *reports)
{
    reports->is_held = true;
}

bool check_take_report(struct check_reports *reports, struct check_report *report)
{
    if (LIKELY(!reports->line_count))
        return false;
    pthread_mutex_lock(&reports->lock);
    struct line *line = reports->lines;
    if (line) {
        reports->lines = line->next;
        if (--reports->line_count == 0)
            reports->end = &reports->lines;
    }
    pthread_mutex_unlock(&reports->lock);
    if (!line)
        return false;
    report->level = line->level;
    snprintf(report->text, sizeof(report->text), "%s", line->text);
    free(line);
    return true;
}

/* A fault's format names its place in the shader. One that is pushed out of the table is reported again. */
static bool is_new_fault(struct check_reports *reports, const char *format)
{
    const uint64_t hash = util_hash(format, strlen(format));
    for (uint32_t i = 0; i < MIN(reports->fault_count, ARRAY_COUNT(reports->faults)); i++) {
        if (reports->faults[i] == hash)
            return false;
    }
    reports->faults[reports->fault_count++ % ARRAY_COUNT(reports->faults)] = hash;
    return true;
}

/* The lock is held. */
static void publish(struct check_reports *reports, const struct printer *out, bool is_fault)
{
    const enum util_log_level level = is_fault ? UTIL_LOG_ERROR : UTIL_LOG_INFO;
    /* The application asked for these lines, so only turning the log off hides them. */
    if (util_options()->log_level != UTIL_LOG_OFF && (!reports->is_held || !is_fault))
        util_log_line(level, out->text);
    keep(reports, level, out);
    if (is_fault && (reports->is_held || util_options()->check == UTIL_CHECK_FATAL))
        reports->cancel(reports->owner, out->text);
}

void check_report_command(struct check_reports *reports, const char *format, ...)
{
    if (!util_options()->check)
        return;
    struct printer out = {reports};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof(out.text), format, arguments);
    va_end(arguments);
    out.length = strlen(out.text);
    pthread_mutex_lock(&reports->lock);
    if (is_new_fault(reports, format))
        publish(reports, &out, true);
    pthread_mutex_unlock(&reports->lock);
}

static uint64_t make_report(struct abi_worker *abi, uint64_t report_address, uint64_t frame, uint32_t lanes)
{
    struct check_reports *reports = CONTAINER_OF(abi, struct check_worker, abi)->reports;
    const struct abi_report *report = (const struct abi_report *)(uintptr_t)report_address;

    pthread_mutex_lock(&reports->lock);
    if (report->is_fault)
        lanes = lanes && is_new_fault(reports, report->format) ? lanes & -lanes : 0;
    UTIL_FOR_EACH_BIT(lane, lanes) {
        struct printer out = {reports, report, (const uint64_t *)(uintptr_t)frame + lane};
        print(&out);
        publish(reports, &out, report->is_fault);
    }
    pthread_mutex_unlock(&reports->lock);
    return 0;
}

void check_worker_init(struct check_worker *worker, struct check_reports *reports)
{
    worker->abi.services[ABI_SERVICE_REPORT] = make_report;
    worker->abi.services[ABI_SERVICE_CHECK_ADDRESSES] = check_addresses;
    worker->abi.services[ABI_SERVICE_CHECK_SHARED] = check_shared_service;
    worker->reports = reports;
}
