/* The command line. */
#include "tool.h"
#include <stdlib.h>
#include <strings.h>

static const char help[] =
    "Usage: scoria-shader check FILE [--entry NAME]\n"
    "       scoria-shader dump FILE [--entry NAME] [--after STEP]\n"
    "       scoria-shader run FILE [OPTION...] [ARGUMENT...]\n"
    "\n"
    "FILE is a SPIR-V module: a Vulkan shader or an OpenCL kernel.\n"
    "\n"
    "  check   says whether Scoria accepts it, and lists its entry points and their arguments\n"
    "  dump    prints the IR after a pass, the flat IR, LLVM IR or assembly\n"
    "  run     runs a compute shader or a kernel, with one ARGUMENT for each that check lists\n"
    "\n"
    "Arguments:\n"
    "  2.5  or  1,2,3,4     the numbers of a value, or of a buffer\n"
    "  zeros:N              a buffer of N elements\n"
    "  local:N              local memory for N elements\n"
    "  PATH                 a NumPy array (.npy), numbers as text (.csv, .tsv, .txt), or raw bytes\n"
    "  raw:PATH             raw bytes, whatever the file is called or holds\n"
    "\n"
    "Options:\n"
    "  --entry NAME         the entry point, if there are several\n"
    "  --constant ID=VALUE  a specialization constant\n"
    "  --after STEP         what dump prints; `--after list` names the steps\n"
    "  --global X[,Y[,Z]]   invocations in all\n"
    "  --groups X[,Y[,Z]]   workgroups, in place of --global\n"
    "  --local X[,Y[,Z]]    invocations in a kernel's workgroup\n"
    "  --print ARG          prints a buffer afterwards; ARG is its number or its name\n"
    "  --out ARG=PATH       writes it to a file, which is replaced only by a complete result\n"
    "  --time N             runs N times on the same input, and prints the shortest time\n"
    "  --unchecked          does not report accesses that are out of range\n"
    "  --help, --version\n"
    "\n"
    "SCORIA_CHECK=1 also looks for races on shared memory. The manual is scoria-shader.md.\n";

static void parse_extent(struct tool_options *options, const char *option, const char *text, uint32_t extent[3])
{
    char *rest = tool_format("%s", text);
    uint32_t count = 0;
    for (uint64_t size; rest; count++) {
        if (count == 3 || !tool_parse_count(strsep(&rest, ",xX"), INT32_MAX, &size) || !size)
            tool_fail_usage("%s %s is not a size; give one to three positive numbers, as in 64,64", option, text);
        extent[count] = (uint32_t)size;
    }
    for (uint32_t axis = count; axis < 3; axis++)
        extent[axis] = 1;
    options->dimensions = MAX(options->dimensions, count);
}

static void add_word(struct tool_words *words, const char *word)
{
    words->at[words->count++] = word;
}

static bool parse_valued_option(struct tool_options *options, const char *name, const char *value)
{
    uint64_t runs;
    if (!strcasecmp(name, "--global")) {
        parse_extent(options, name, value, options->global);
    } else if (!strcasecmp(name, "--groups")) {
        parse_extent(options, name, value, options->groups);
    } else if (!strcasecmp(name, "--local")) {
        parse_extent(options, name, value, options->local);
    } else if (!strcasecmp(name, "--entry")) {
        options->entry = tool_trim(value);
    } else if (!strcasecmp(name, "--after")) {
        options->after = tool_trim(value);
    } else if (!strcasecmp(name, "--constant")) {
        add_word(&options->constants, value);
    } else if (!strcasecmp(name, "--print")) {
        add_word(&options->prints, tool_trim(value));
    } else if (!strcasecmp(name, "--out")) {
        add_word(&options->outputs, value);
    } else if (!strcasecmp(name, "--time")) {
        if (!tool_parse_count(value, INT32_MAX, &runs) || !runs)
            tool_fail_usage("--time %s is not a number of runs; try --time 10", value);
        options->timed_runs = (uint32_t)runs;
    } else {
        return false;
    }
    return true;
}

static struct tool_options parse_options(int count, char **words)
{
    struct tool_options options = {0};
    struct tool_words *lists[] = {&options.arguments, &options.outputs, &options.prints, &options.constants};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        lists[i]->at = tool_alloc((size_t)count * sizeof(char *));

    for (int i = 0; i < count; i++) {
        char *equals = strchr(words[i], '=');
        const char *name = equals ? tool_format("%.*s", (int)(equals - words[i]), words[i]) : words[i];
        const bool is_option = strncmp(name, "--", 2) == 0, is_flag = !strcasecmp(words[i], "--unchecked");
        const char *value = equals ? equals + 1 : NULL;
        if (is_option && !is_flag && !equals && i + 1 < count)
            value = words[++i];

        if (!is_option && !options.path)
            options.path = words[i];
        else if (!is_option)
            add_word(&options.arguments, words[i]);
        else if (is_flag)
            options.unchecked = true;
        else if (!value || !parse_valued_option(&options, name, value))
            tool_fail_usage("%s is not an option, or lacks its value; see --help", name);
    }
    if (!options.path)
        tool_fail_usage("no module is given; name a SPIR-V file after the command");
    return options;
}

static void run_command(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(const struct tool_options *options);
    } commands[] = {{"check", tool_check}, {"dump", tool_dump}, {"run", tool_run}};

    for (int i = 0; i < count; i++) {
        if (!strcasecmp(words[i], "--help") || !strcasecmp(words[i], "-h") || !strcasecmp(words[i], "--version")) {
            fputs(strcasecmp(words[i], "--version") ? help : "scoria-shader " SCORIA_VERSION "\n", stdout);
            return;
        }
    }
    for (size_t i = 0; i < ARRAY_COUNT(commands) && count; i++) {
        if (strcasecmp(words[0], commands[i].name) != 0)
            continue;
        const struct tool_options options = parse_options(count - 1, words + 1);
        if (options.arguments.count && commands[i].run != tool_run)
            tool_fail_usage("%s takes one file; leave out %s", words[0], options.arguments.at[0]);
        commands[i].run(&options);
        return;
    }
    tool_fail_usage("the command is check, dump or run; see --help");
}

int main(int argc, char **argv)
{
    static jmp_buf out_of_memory;
    tool_arena()->on_failure = &out_of_memory;
    if (setjmp(out_of_memory))
        tool_fail("out of memory; use smaller buffers");

    const uint64_t fp_state = util_fp_enter();
    run_command(argc - 1, argv + 1);
    util_fp_leave(fp_state);
    if (fflush(stdout) != 0)
        tool_fail("cannot write the output: %m");
    util_arena_free(tool_arena());
    return EXIT_SUCCESS;
}
