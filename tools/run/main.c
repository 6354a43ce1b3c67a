/* The command line, and the variables that it stands for. */
#include "run.h"
#include "util/options.h"
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum option { AS_GPU, REQUIRE, TIMEOUT, CHECK, CACHE, TRACE, SUMMARY, ENV, HELP, VERSION, OPTION_COUNT };

static const struct {
    const char *name, *value; /* A value in brackets may be left out. */
    const char *variable;
    const char *meaning;
} rows[OPTION_COUNT] = {
    [AS_GPU] = {"--as-gpu", "", NULL,
                "pass for a GPU, for programs that would not take a CPU device, and run OpenGL through Zink"},
    [REQUIRE] = {"--require", "", NULL, "fail if no process made a device on Scoria"},
    [TIMEOUT] = {"--timeout", " TIME", "SCORIA_TIMEOUT_MS",
                 "lose the device when a submission runs longer: milliseconds, or such as 90s"},
    [CHECK] = {"--check", "[=fatal]", "SCORIA_CHECK",
               "report what shaders do that breaks on a GPU; fatal also loses the device"},
    [CACHE] = {"--cache", " FOLDER", "SCORIA_CACHE", "keep compiled code there, or nowhere with off"},
    [TRACE] = {"--trace", " FILE", "SCORIA_TRACE", "write a timeline of all processes, which Perfetto opens"},
    [SUMMARY] = {"--summary", "", NULL, "say afterwards where the time went, by pipeline and tier"},
    [ENV] = {"--env", "", NULL, "run nothing, and print the variables for a shell to eval"},
    [HELP] = {"--help", "", NULL, "print this"},
    [VERSION] = {"--version", "", NULL, "print the release"},
};

struct request {
    const char *values[OPTION_COUNT]; /* NULL for an option that is not given. */
    char **command;
};

static void print_help(void)
{
    puts("Usage: scoria-run [OPTION...] COMMAND [ARGUMENT...]\n\nRuns the command with Scoria as its only Vulkan "
         "driver.\n");
    for (enum option i = 0; i < OPTION_COUNT; i++)
        printf("  %-17s %s\n", run_format("%s%s", rows[i].name, rows[i].value), rows[i].meaning);
}

static enum option find_option(const char *word)
{
    const size_t length = strcspn(word, "= \t\r\n");
    const char *valid = "";
    for (enum option i = 0; i < OPTION_COUNT; i++) {
        if (length == strlen(rows[i].name) && !strncasecmp(word, rows[i].name, length))
            return i;
        valid = run_format("%s%s%s%s", valid, i ? ", " : "", rows[i].name, rows[i].value);
    }
    if (!strcmp(word, "-h"))
        return HELP;
    run_fail(RUN_EXIT_USAGE, "%s is not an option; valid options: %s", word, valid);
}

static struct request parse(char **words)
{
    struct request request = {0};
    for (; *words && **words == '-' && strcmp(*words, "--") != 0; words++) {
        const enum option option = find_option(*words);
        const char *value = *words + strcspn(*words, "= ");
        value = *value ? value + 1 : NULL;
        if (value && *value && !rows[option].variable)
            run_fail(RUN_EXIT_USAGE, "%s takes no value", rows[option].name);
        if (!value && words[1] && (rows[option].value[0] == ' ' || (option == CHECK && !strcasecmp(words[1], "fatal"))))
            value = *++words;
        if (rows[option].value[0] == ' ' && (!value || !*value))
            run_fail(RUN_EXIT_USAGE, "%s lacks its%s", rows[option].name, rows[option].value);
        request.values[option] = value && *value ? value : "1";
    }
    request.command = words + (*words && !strcmp(*words, "--"));
    return request;
}

/* With --env the variable is printed, in quotes that leave any text as it is. NULL unsets it. */
static void set_variable(const struct request *request, const char *name, const char *value)
{
    if (!request->values[ENV]) {
        if (value ? setenv(name, value, true) : unsetenv(name))
            run_fail(RUN_EXIT_OWN_FAILURE, "cannot set %s: %m", name);
    } else if (value) {
        printf("export %s='", name);
        for (; *value; value++)
            fputs(*value == '\'' ? "'\\''" : (char[]){*value, 0}, stdout);
        puts("'");
    } else if (getenv(name)) {
        printf("unset %s\n", name);
    }
}

static void choose_driver(const struct request *request)
{
    char own_path[PATH_MAX];
    if (!realpath("/proc/self/exe", own_path))
        run_fail(RUN_EXIT_OWN_FAILURE, "cannot find my own folder through /proc/self/exe: %m");
    const char *manifest = run_format("%.*s/scoria_icd.json", (int)(strrchr(own_path, '/') - own_path), own_path);
    if (access(manifest, R_OK))
        run_fail(RUN_EXIT_OWN_FAILURE, "cannot read %s: %m; keep scoria-run with its driver, and link to it", manifest);
    if (strchr(manifest, ':'))
        run_fail(RUN_EXIT_OWN_FAILURE, "the Vulkan loader takes no path with a colon; move %s", manifest);
    set_variable(request, "VK_DRIVER_FILES", manifest);
    set_variable(request, "VK_ICD_FILENAMES", manifest);
    set_variable(request, "VK_ADD_DRIVER_FILES", NULL);
    set_variable(request, "VK_LOADER_DRIVERS_SELECT", NULL);
    set_variable(request, "VK_LOADER_DRIVERS_DISABLE", NULL);
}

/* What the user has set stays. Returns whether the variable now has that value. */
static bool set_default(const struct request *request, const char *name, const char *value)
{
    const char *own = getenv(name);
    if (own && *own)
        return !strcasecmp(own, value);
    set_variable(request, name, value);
    return true;
}

static void pass_for_gpu(const struct request *request)
{
    set_default(request, "SCORIA_DEVICE_TYPE", "integrated");
    set_default(request, "SCORIA_CONFORMANCE_VERSION", "1.4.0.0");
    if (!set_default(request, "GALLIUM_DRIVER", "zink"))
        return;
    /* Mesa wants the first where the machine has a GPU, and then the second where the X server has no DRI3. Asked for
     * software, Zink would take only a CPU device. */
    set_default(request, "MESA_LOADER_DRIVER_OVERRIDE", "zink");
    set_default(request, "LIBGL_KOPPER_DRI2", "1");
    set_variable(request, "LIBGL_ALWAYS_SOFTWARE", NULL);
}

/* Has the driver's own code read the value, which says why it refuses one. Gives it in a form that holds anywhere. */
static const char *checked_value(enum option option, const char *value)
{
    char **own = environ, *home = getenv("HOME");
    char *variables[] = {run_format("%s=%s", rows[option].variable, value), home ? run_format("HOME=%s", home) : NULL,
                         NULL};
    struct util_options options;
    environ = variables;
    util_options_read(&options);
    environ = own;
    if (options.has_bad_value)
        run_fail(RUN_EXIT_USAGE, "%s cannot be %s", rows[option].name, value);
    const char *path = option == CACHE ? options.cache_dir : options.trace_file;
    return *path ? run_absolute_path(path) : option == TRACE ? NULL : value;
}

static void set_variables(struct request *request)
{
    for (enum option i = 0; i < OPTION_COUNT; i++) {
        if (request->values[i] && rows[i].variable)
            request->values[i] = checked_value(i, request->values[i]);
    }
    choose_driver(request);
    if (request->values[AS_GPU])
        pass_for_gpu(request);
    for (enum option i = 0; i < OPTION_COUNT; i++) {
        if (request->values[i] && rows[i].variable)
            set_variable(request, rows[i].variable, request->values[i]);
    }
}

/* NULL if no folder can be written to. */
static char *make_private_folder(void)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < ARRAY_COUNT(parents); i++) {
        char *folder =
            parents[i] && *parents[i] ? run_format("%s/scoria-run-XXXXXX", run_absolute_path(parents[i])) : NULL;
        if (folder && mkdtemp(folder))
            return folder;
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    return remove(path);
}

/* Returns whether there were any. A scoria-run further out hears of them too. */
static bool pass_devices_on(const char *log_path, const char *outer_path)
{
    FILE *log = fopen(log_path, "re"), *outer = log && outer_path && *outer_path ? fopen(outer_path, "ae") : NULL;
    for (char line[256]; outer && fgets(line, sizeof(line), log);)
        fputs(line, outer);
    if (outer)
        fclose(outer);
    return log && fclose(log) == 0;
}

static _Noreturn void run(const struct request *request)
{
    const char *const *values = request->values;
    FILE *trace = values[TRACE] ? fopen(values[TRACE], "we") : NULL;
    if (values[TRACE] && !trace)
        run_fail(RUN_EXIT_OWN_FAILURE, "cannot write the trace %s: %m", values[TRACE]);
    const char *folder = make_private_folder(), *outer_log = getenv("SCORIA_DEVICE_LOG");
    if (!folder && (trace || values[REQUIRE] || values[SUMMARY]))
        run_fail(RUN_EXIT_OWN_FAILURE, "cannot make a temporary folder: %m; set TMPDIR");
    if (!folder)
        run_end_like(run_command(request->command).wait_status);

    const char *log = run_format("%s/devices", folder);
    set_variable(request, "SCORIA_DEVICE_LOG", log);
    if (trace || values[SUMMARY])
        set_variable(request, "SCORIA_TRACE", folder);
    const uint64_t start_ns = util_time_ns();
    const struct run_outcome outcome = run_command(request->command);

    const bool was_used = pass_devices_on(log, outer_log);
    if (!was_used && outcome.has_started)
        run_say("no process of %s made a Vulkan device on Scoria%s", request->command[0],
                values[AS_GPU] ? "" : "; if it passes over CPU devices, try --as-gpu");
    if (was_used && values[SUMMARY])
        run_print_summary(folder, util_time_ns() - start_ns);
    if (trace)
        run_merge_traces(folder, trace);
    const bool lost_trace = trace && (ferror(trace) | fclose(trace));
    if (lost_trace)
        run_say("cannot write the trace %s: %m", values[TRACE]);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);

    if (outcome.wait_status == 0 && lost_trace)
        _exit(RUN_EXIT_OWN_FAILURE);
    if (outcome.wait_status == 0 && !was_used && values[REQUIRE])
        _exit(EXIT_FAILURE);
    run_end_like(outcome.wait_status);
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOLBF, 0);
    struct request request = parse(argv + MIN(argc, 1));
    if (request.values[HELP]) {
        print_help();
    } else if (request.values[VERSION]) {
        puts("scoria-run " SCORIA_VERSION);
    } else if (request.values[ENV]) {
        if (*request.command || request.values[REQUIRE] || request.values[SUMMARY])
            run_fail(RUN_EXIT_USAGE, "--env runs nothing; leave out the command, --require and --summary");
        set_variables(&request);
    } else if (*request.command) {
        set_variables(&request);
        run(&request);
    } else {
        run_fail(RUN_EXIT_NOT_FOUND, "no command is given; see --help");
    }
    return fflush(stdout) ? RUN_EXIT_OWN_FAILURE : EXIT_SUCCESS;
}
