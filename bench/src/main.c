/* Runs one scene on the first Vulkan device and prints one line of JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

/* Timed frames count up from 0 and the others down from -1, so all drivers time the same frames.
 * The checked frame is a timed one: it comes from the code that is being measured. */
enum { CHECKED_FRAME = 2, MAX_FRAMES = 4096 };

static const Scene *const scenes[] = {
    &scene_fill,        &scene_texture, &scene_mesh,  &scene_pbr,       &scene_deferred,  &scene_raymarch,
    &scene_ui,          &scene_msaa,    &scene_tess,  &scene_geom,      &scene_transfer,  &scene_bindless,
    &scene_underflow,   &scene_matmul,  &scene_nbody, &scene_filter,    &scene_histogram, &scene_startup,
    &scene_pipelines,   &scene_submits, &scene_aniso, &scene_probes,    &scene_uber,      &scene_foliage,
    &scene_skinning,    &scene_oit,     &scene_draws, &scene_objects,   &scene_particles, &scene_paths,
    &scene_lines,       &scene_passes,  &scene_sort,  &scene_quantized, &scene_bvh,       &scene_meshlets,
    &scene_cooperative, &scene_sparse,  &scene_build, &scene_shadows,   &scene_pathtrace,
};

typedef struct {
    const Scene *scene;
    const char *out;
    uint32_t seed;
    double warmup_s, measure_s;
    bool quick, job;
} Options;

typedef struct {
    double first_frame_ms, median_ms, cpu_ms, first_cpu_ms;
    int frames;
} Timing;

static _Noreturn void usage(FILE *stream, int status)
{
    fputs("usage: vkbench SCENE [options]\n"
          "  --seed N     content seed (default 1)\n"
          "  --warmup S   seconds of untimed frames after the first (default 0.5)\n"
          "  --time S     seconds of timed frames; at least 3 are run (default 0.3)\n"
          "  --quick      no warm-up, 0.1 s of timed frames, a quarter of the pipelines\n"
          "  --job        time the setup and four frames together, as a short test does\n"
          "  --out FILE   write the checked frame: PNG, or raw 32-bit values for buffers\n"
          "scenes:",
          stream);
    for (size_t i = 0; i < COUNT(scenes); i++)
        fprintf(stream, " %s", scenes[i]->name);
    fputc('\n', stream);
    exit(status);
}

static double parse_number(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= 0 && value <= UINT32_MAX))
        fail("'%s' is not a number from 0 to %" PRIu32, text, UINT32_MAX);
    return value;
}

static const Scene *find_scene(const char *name)
{
    for (size_t i = 0; i < COUNT(scenes); i++)
        if (!strcmp(scenes[i]->name, name))
            return scenes[i];
    usage(stderr, 2);
}

static Options parse_options(int argc, char **argv)
{
    Options options = {.seed = 1, .warmup_s = -1, .measure_s = -1};
    for (int i = 1; i < argc; i++) {
        bool has_value = i + 1 < argc;
        if (!strcmp(argv[i], "--help"))
            usage(stdout, 0);
        else if (!strcmp(argv[i], "--quick"))
            options.quick = true;
        else if (!strcmp(argv[i], "--job"))
            options.job = true;
        else if (!strcmp(argv[i], "--seed") && has_value)
            options.seed = (uint32_t)parse_number(argv[++i]);
        else if (!strcmp(argv[i], "--warmup") && has_value)
            options.warmup_s = parse_number(argv[++i]);
        else if (!strcmp(argv[i], "--time") && has_value)
            options.measure_s = parse_number(argv[++i]);
        else if (!strcmp(argv[i], "--out") && has_value)
            options.out = argv[++i];
        else if (!options.scene)
            options.scene = find_scene(argv[i]);
        else
            usage(stderr, 2);
    }
    if (!options.scene)
        usage(stderr, 2);
    if (options.job)
        options.warmup_s = options.measure_s = 0;
    if (options.warmup_s < 0)
        options.warmup_s = options.quick ? 0 : 0.5;
    if (options.measure_s < 0)
        options.measure_s = options.quick ? 0.1 : 0.3;
    return options;
}

/* Unlike getrusage, this leaves out the process that started us. */
static double peak_rss_mb(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    char line[256];
    long kilobytes = 0;
    while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kilobytes) != 1)
        continue;
    fclose(status);
    return kilobytes / 1024.0;
}

static uint64_t hash_words(const uint32_t *words, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 32;
    }
    return hash;
}

/* Renders a frame and reads from every page of its result. Returns the milliseconds taken. */
static double run_frame(const Options *options, Bench *bench, void *state, int index)
{
    Frame frame = {index / 60.0f, scramble(scramble(options->seed) + (uint32_t)index)};
    double start = now_ms();
    options->scene->frame(bench, state, frame);
    const volatile uint8_t *output = bench->output.data;
    for (size_t i = 0; i < bench->output.size; i += 4096)
        (void)output[i];
    return now_ms() - start;
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Warms up, times frames, and copies the checked frame's output to `checked`. */
static void time_frames(const Options *options, Bench *bench, void *state, void *checked, Timing *timing)
{
    double warm_at = now_ms() + options->warmup_s * 1e3;
    for (int index = -2; now_ms() < warm_at; index--)
        run_frame(options, bench, state, index);

    double times[MAX_FRAMES], total = 0, cpu = 0;
    int count = 0;
    for (; count <= CHECKED_FRAME || (total < options->measure_s * 1e3 && count < MAX_FRAMES); count++) {
        double cpu_start = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
        times[count] = run_frame(options, bench, state, count);
        cpu += clock_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
        total += times[count];
        if (count == CHECKED_FRAME)
            memcpy(checked, bench->output.data, bench->output.size);
    }
    qsort(times, count, sizeof *times, compare_doubles);
    timing->median_ms = (times[(count - 1) / 2] + times[count / 2]) / 2;
    timing->cpu_ms = cpu / count;
    timing->frames = count;
}

static void print_head(const Options *options, const Gpu *gpu, const char *status)
{
    printf("{\"scene\": \"%s\", \"device\": \"", options->scene->name);
    for (const char *c = gpu->properties.deviceName; *c; c++)
        putchar(*c == '"' || *c == '\\' || (unsigned char)*c < ' ' ? '?' : *c);
    printf("\", \"seed\": %" PRIu32 ", \"status\": \"%s\"", options->seed, status);
}

static void run_scene(const Options *options, Bench *bench)
{
    const Scene *scene = options->scene;
    void *state = allocate(scene->state_size);
    double start = now_ms(), cpu_start = clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    scene->setup(bench, state);
    double cold_ms = run_frame(options, bench, state, -1);
    double cold_cpu_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    Timing timing = {now_ms() - start, cold_ms, cold_cpu_ms, cold_cpu_ms, 1};

    void *copy = scene->once ? NULL : allocate(bench->output.size);
    if (copy)
        time_frames(options, bench, state, copy, &timing);
    if (options->job) {
        timing.median_ms = now_ms() - start;
        timing.cpu_ms = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_start;
    }
    const void *checked = copy ? copy : bench->output.data;
    if (options->out)
        bench_save(bench, checked, options->out);

    print_head(options, &bench->gpu, "ok");
    printf(", \"ms\": %.4f, \"cpu_ms\": %.4f, \"frames\": %d, \"first_frame_ms\": %.3f, "
           "\"first_cpu_ms\": %.3f, \"peak_rss_mb\": %.1f, \"hash\": \"%016" PRIx64 "\"}\n",
           timing.median_ms, timing.cpu_ms, timing.frames, timing.first_frame_ms, timing.first_cpu_ms, peak_rss_mb(),
           hash_words(checked, bench->output.size / sizeof(uint32_t)));
    free(copy);
    free(state);
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv);
    Bench bench = {.rng = {scramble(options.seed)}, .quick = options.quick};
    if (gpu_open(&bench.gpu, options.scene->feature)) {
        run_scene(&options, &bench);
    } else {
        print_head(&options, &bench.gpu, "unsupported");
        puts("}");
    }
    gpu_close(&bench.gpu);
    return EXIT_SUCCESS;
}
