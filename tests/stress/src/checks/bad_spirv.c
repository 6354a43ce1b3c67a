/* Broken shader modules are refused with an error, and the device carries on. */
#include <string.h>
#include <sys/mman.h>

#include "shaders.h"
#include "workload.h"

enum { BOUND_WORD = 3, HEADER_WORDS = 5 };
enum { OP_ENTRY_POINT = 15, OP_CAPABILITY = 17, OP_LOAD = 61, OP_STORE = 62 };

/* A good module of one stage, and the pipeline that a damaged copy of it is tried in. */
typedef struct {
    Gpu *gpu;
    const char *name;
    VkShaderStageFlagBits kind;
    Spirv good;
    unsigned refused;
} Subject;

/* A writable copy that ends at an inaccessible page, so that reading past it shows. */
static uint32_t *copy_of(Spirv code, size_t size)
{
    enum { ROOM = 1 << 16 };
    static char *room;
    if (!room) {
        room = mmap(NULL, 2 * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(room != MAP_FAILED && mprotect(room + ROOM, ROOM, PROT_NONE) == 0, "cannot map memory");
    }
    REQUIRE(size <= code.size && size <= ROOM, "the check's own module is too large");
    return memcpy(room + ROOM - (size + 3) / 4 * 4, code.words, size);
}

static size_t find_instruction(Spirv code, uint32_t opcode)
{
    for (size_t at = HEADER_WORDS; at < code.size / 4; at += code.words[at] >> 16)
        if ((code.words[at] & 0xffff) == opcode)
            return at;
    fail("the check's own module has no opcode %u", opcode);
}

typedef struct {
    Job job;
    Program program;
} Trial;

static void create_pipeline(void *argument)
{
    Trial *trial = argument;
    use_program(&trial->job, trial->program);
}

static void require_refusal(Outcome outcome)
{
    REQUIRE(outcome.result != VK_SUCCESS, "the module was accepted");
    bool from_creation = strcmp(outcome.call, "vkCreateShaderModule") == 0 || strstr(outcome.call, "Pipelines");
    REQUIRE(from_creation && outcome.result != VK_ERROR_DEVICE_LOST, "%s returned %s", outcome.call,
            result_name(outcome.result));
}

static Outcome try_module(const Subject *subject, Spirv code, const char *entry)
{
    Trial trial;
    job_open(&trial.job, subject->gpu);
    Target target = make_target(&trial.job, 4, 4, VK_SAMPLE_COUNT_1_BIT);
    trial.program = (Program){.vertex = cover_vert, .fragment = solid_frag, .entry = entry, .target = &target};
    if (subject->kind == VK_SHADER_STAGE_COMPUTE_BIT)
        trial.program.compute = code;
    else if (subject->kind == VK_SHADER_STAGE_VERTEX_BIT)
        trial.program.vertex = code;
    else
        trial.program.fragment = code;
    Outcome outcome = attempt(create_pipeline, &trial);
    job_close(&trial.job);
    return outcome;
}

static void require_refused(Subject *subject, Spirv code, const char *entry)
{
    require_refusal(try_module(subject, code, entry));
    subject->refused++;
}

static void require_patch_refused(Subject *subject, const char *what, size_t at, uint32_t word)
{
    stage("%s module, %s 0x%x", subject->name, what, word);
    uint32_t *words = copy_of(subject->good, subject->good.size);
    words[at] = word;
    require_refused(subject, (Spirv){words, subject->good.size}, NULL);
}

static void for_each_stage(void (*damage)(Subject *))
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Subject subjects[] = {
        {&gpu, "compute", VK_SHADER_STAGE_COMPUTE_BIT, hash_comp, 0},
        {&gpu, "vertex", VK_SHADER_STAGE_VERTEX_BIT, cover_vert, 0},
        {&gpu, "fragment", VK_SHADER_STAGE_FRAGMENT_BIT, solid_frag, 0},
    };
    unsigned refused = 0;
    for (Subject *subject = subjects; subject < subjects + COUNT(subjects); subject++) {
        stage("intact %s module", subject->name);
        Outcome outcome = try_module(subject, subject->good, NULL);
        check_result(outcome.result, outcome.call);
        damage(subject);
        refused += subject->refused;
    }
    stage("ordinary work afterwards");
    exercise(&gpu, 1);
    gpu_close(&gpu);
    figure("%u modules refused", refused);
}

static void truncate_everywhere(Subject *subject)
{
    /* Every whole number of words, and within the header and the last word every byte. */
    for (size_t size = 0; size < subject->good.size; size++) {
        if (size % 4 && size > 4 * HEADER_WORDS && size < subject->good.size - 4)
            continue;
        stage("%s module cut to %zu of %zu bytes", subject->name, size, subject->good.size);
        require_refused(subject, (Spirv){copy_of(subject->good, size), size}, NULL);
    }
}

static void change_magic(Subject *subject)
{
    static const uint32_t magics[] = {0, 0x07230204, 0x72657623 /* "#ver" */, 0x43425844 /* "DXBC" */};
    for (size_t i = 0; i < COUNT(magics); i++)
        require_patch_refused(subject, "magic", 0, magics[i]);
}

static void miss_entry_point(Subject *subject)
{
    static const char *const names[] = {"Main", "mai", "main2", ""};
    for (size_t i = 0; i < COUNT(names); i++) {
        stage("%s module, entry point \"%s\"", subject->name, names[i]);
        require_refused(subject, subject->good, names[i]);
    }
    stage("a module of another stage as the %s module", subject->name);
    require_refused(subject, subject->kind == VK_SHADER_STAGE_FRAGMENT_BIT ? cover_vert : solid_frag, NULL);
}

static void misplace_ids(Subject *subject)
{
    static const struct {
        const char *name;
        uint32_t opcode, operand;
    } places[] = {
        {"entry function id", OP_ENTRY_POINT, 2},
        {"result type id", OP_LOAD, 1},
        {"result id", OP_LOAD, 2},
        {"pointer id", OP_STORE, 1},
        {"value id", OP_STORE, 2},
    };
    uint32_t bound = subject->good.words[BOUND_WORD];
    const uint32_t ids[] = {bound, bound + 1000, 0x7fffffff, 0xffffffff, 0};
    for (size_t place = 0; place < COUNT(places); place++) {
        size_t at = find_instruction(subject->good, places[place].opcode) + places[place].operand;
        for (size_t i = 0; i < COUNT(ids); i++)
            require_patch_refused(subject, places[place].name, at, ids[i]);
    }
    require_patch_refused(subject, "id bound", BOUND_WORD, bound / 2);
}

/* Declares one more capability, so that the module lacks none that it needs. */
static void add_unknown_capability(Subject *subject)
{
    static const uint32_t capabilities[] = {1000, 0x00ffffff, 0xffffffff};
    static uint32_t words[4096];
    Spirv good = subject->good, code = {words, good.size + 8};
    REQUIRE(code.size <= sizeof words, "the check's own module is too large");
    memcpy(words, good.words, 4 * HEADER_WORDS);
    memcpy(words + HEADER_WORDS + 2, good.words + HEADER_WORDS, good.size - 4 * HEADER_WORDS);
    words[HEADER_WORDS] = 2 << 16 | OP_CAPABILITY;
    for (size_t i = 0; i < COUNT(capabilities); i++) {
        stage("%s module, capability 0x%x", subject->name, capabilities[i]);
        words[HEADER_WORDS + 1] = capabilities[i];
        require_refused(subject, code, NULL);
    }
}

static void run_swapped(void *job)
{
    uint32_t *words = copy_of(hash_comp, hash_comp.size);
    for (size_t i = 0; i < hash_comp.size / 4; i++)
        words[i] = __builtin_bswap32(words[i]);
    exercise_with(job, 1, (Spirv){words, hash_comp.size});
}

static void check_byte_swapped(void)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    Job job;
    job_open(&job, &gpu);
    stage("byte-swapped compute module");
    Outcome outcome = attempt(run_swapped, &job);
    if (outcome.result != VK_SUCCESS)
        require_refusal(outcome);
    figure("%s", outcome.result == VK_SUCCESS ? "ran correctly" : "refused");
    job_close(&job);
    stage("ordinary work afterwards");
    exercise(&gpu, 2);
    gpu_close(&gpu);
}

static void check_truncated(void)
{
    for_each_stage(truncate_everywhere);
}

static void check_magic(void)
{
    for_each_stage(change_magic);
}

static void check_entry_point(void)
{
    for_each_stage(miss_entry_point);
}

static void check_ids(void)
{
    for_each_stage(misplace_ids);
}

static void check_capability(void)
{
    for_each_stage(add_unknown_capability);
}

const Check bad_spirv_checks[] = {
    {"spirv-truncated", check_truncated, 20, 1024},
    {"spirv-wrong-magic", check_magic, 20, 1024},
    {"spirv-byte-swapped", check_byte_swapped, 20, 1024},
    {"spirv-missing-entry", check_entry_point, 20, 1024},
    {"spirv-id-out-of-range", check_ids, 20, 1024},
    {"spirv-unknown-capability", check_capability, 20, 1024},
    {0},
};
