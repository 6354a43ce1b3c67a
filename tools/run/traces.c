/* Reads traces as util/trace.c writes them: a JSON array with one event on each line. A name holds no bare quotation
 * mark, so a key is found by its text alone. */
#include "run.h"
#include "util/hash.h"
#include <dirent.h>
#include <stdlib.h>

/* Calls `visit` with each event, and returns how many traces there are. */
static uint32_t for_each_event(const char *folder, void (*visit)(void *context, const char *event), void *context)
{
    uint32_t count = 0;
    char *line = NULL;
    size_t capacity = 0;
    DIR *files = opendir(folder);
    for (struct dirent *entry; files && (entry = readdir(files));) {
        FILE *file = strstr(entry->d_name, ".json") ? fopen(run_format("%s/%s", folder, entry->d_name), "re") : NULL;
        if (!file)
            continue;
        count++;
        for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
            /* A process that lives on may be in the middle of a line. */
            if (line[0] == '{' && line[length - 1] == '\n') {
                line[length - 1 - (line[length - 2] == ',')] = '\0';
                visit(context, line);
            }
        }
        fclose(file);
    }
    if (files)
        closedir(files);
    free(line);
    return count;
}

struct merge {
    FILE *file;
    bool has_event;
};

static void copy_event(void *context, const char *event)
{
    struct merge *merge = context;
    fprintf(merge->file, "%s\n%s", merge->has_event ? "," : "", event);
    merge->has_event = true;
}

void run_merge_traces(const char *folder, FILE *merged)
{
    fputc('[', merged);
    for_each_event(folder, copy_event, &(struct merge){merged});
    fputs("\n]\n", merged);
}

/* The keys of a "shader" event's microseconds. The last is the time for which its work stood waiting for code. */
static const char *const columns[] = {"interp", "direct", "jit", "compiling"};
enum { COLUMN_COUNT = ARRAY_COUNT(columns), SHOWN_PIPELINES = 20 };

struct pipeline {
    const char *name;
    double us[COLUMN_COUNT], total_us;
};

struct summary {
    struct util_map pipelines;
    double submissions_us, creating_us, compiling_us;
};

/* What follows the key and its colon; empty if the event lacks it. */
static const char *value_of(const char *event, const char *key)
{
    char quoted[32];
    const int length = snprintf(quoted, sizeof(quoted), "\"%s\":", key);
    const char *at = strstr(event, quoted);
    return at ? at + length : "";
}

static bool has_text(const char *event, const char *key, const char *text)
{
    const char *value = value_of(event, key);
    return *value == '"' && !strncmp(value + 1, text, strlen(text)) && value[1 + strlen(text)] == '"';
}

/* The trace escapes single bytes only. */
static void read_name(const char *event, char *name, size_t size_bytes)
{
    enum { ESCAPE_BYTES = 6 };
    size_t length = 0;
    const char *at = value_of(event, "name");
    for (at += *at == '"'; *at && *at != '"' && length + 1 < size_bytes; length++) {
        const bool is_escape = *at == '\\' && strnlen(at, ESCAPE_BYTES) == ESCAPE_BYTES;
        name[length] = is_escape ? (char)strtol((char[]){at[4], at[5], 0}, NULL, 16) : *at;
        at += is_escape ? ESCAPE_BYTES : 1;
    }
    name[length] = '\0';
}

static void add_shader_time(struct summary *summary, const char *event)
{
    char name[512];
    read_name(event, name, sizeof(name));
    struct pipeline *pipeline = util_map_find(&summary->pipelines, name, strlen(name));
    if (!pipeline) {
        pipeline = run_alloc(sizeof(*pipeline));
        pipeline->name = run_format("%s", name);
        if (!util_map_add(&summary->pipelines, pipeline->name, strlen(name), pipeline))
            run_fail(RUN_EXIT_OWN_FAILURE, "out of memory");
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        const double us = strtod(value_of(event, columns[i]), NULL);
        pipeline->us[i] += us;
        pipeline->total_us += us;
    }
}

static void add_event(void *context, const char *event)
{
    struct summary *summary = context;
    const double us = strtod(value_of(event, "dur"), NULL);
    if (has_text(event, "cat", "shader"))
        add_shader_time(summary, event);
    else if (has_text(event, "cat", "queue"))
        summary->submissions_us += us;
    else if (has_text(event, "cat", "lower") && has_text(event, "name", "create pipeline"))
        summary->creating_us += us;
    else if (has_text(event, "cat", "compile") || has_text(event, "cat", "lower"))
        summary->compiling_us += us;
}

static int compare_totals(const void *first, const void *second)
{
    const double x = ((const struct pipeline *)first)->total_us, y = ((const struct pipeline *)second)->total_us;
    return (x < y) - (x > y);
}

static void print_pipeline(const struct pipeline *pipeline)
{
    fprintf(stderr, "%10.1f", pipeline->total_us / 1e3);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        fprintf(stderr, " %9.1f", pipeline->us[i] / 1e3);
    fputs("  ", stderr);
    run_put_text(stderr, pipeline->name);
    fputc('\n', stderr);
}

void run_print_summary(const char *folder, uint64_t elapsed_ns)
{
    struct summary summary = {0};
    const uint32_t traces = for_each_event(folder, add_event, &summary);
    run_say("%.3f s in all. Scoria's share, in %u process%s: %.3f s running submissions, %.3f s creating pipelines, "
            "%.3f s compiling",
            (double)elapsed_ns / 1e9, traces, traces == 1 ? "" : "es", summary.submissions_us / 1e6,
            summary.creating_us / 1e6, summary.compiling_us / 1e6);

    struct pipeline *sorted = run_alloc((summary.pipelines.count + 1) * sizeof(*sorted));
    uint32_t count = 0;
    for (uint32_t i = 0; i < summary.pipelines.capacity; i++) {
        if (summary.pipelines.entries[i].key)
            sorted[count++] = *(const struct pipeline *)summary.pipelines.entries[i].value;
    }
    util_map_free(&summary.pipelines);
    if (!count)
        return;
    qsort(sorted, count, sizeof(*sorted), compare_totals);

    fprintf(stderr, "%10s", "thread ms");
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        fprintf(stderr, " %9s", columns[i]);
    fputs("  pipeline\n", stderr);
    struct pipeline rest = {run_format("%u more", count - SHOWN_PIPELINES)};
    for (uint32_t i = 0; i < count; i++) {
        if (i < SHOWN_PIPELINES) {
            print_pipeline(&sorted[i]);
            continue;
        }
        rest.total_us += sorted[i].total_us;
        for (size_t column = 0; column < COLUMN_COUNT; column++)
            rest.us[column] += sorted[i].us[column];
    }
    if (count > SHOWN_PIPELINES)
        print_pipeline(&rest);
}
