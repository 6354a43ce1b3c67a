/* Stray accesses with no robustness feature enabled: any value may be read, nothing else harmed. */
#include "guard.h"
#include "shaders.h"
#include "workload.h"

/* Runs `rounds` rounds, each in a job of its own, and then ordinary work on the same device. */
static void survive(void (*body)(Job *, uint32_t), uint32_t rounds)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    for (uint32_t round = 0; round < rounds; round++) {
        Job job;
        job_open(&job, &gpu);
        body(&job, round);
        job_close(&job);
    }
    stage("ordinary work afterwards");
    exercise(&gpu, 1);
    gpu_close(&gpu);
}

static void require_in_range_kept(uint32_t word)
{
    REQUIRE(word == STRAY_WORD, "the write in range was lost: 0x%08x came back", word);
}

static void stray_in_buffer(Job *job, uint32_t access)
{
    enum { LENGTH = 256 };
    static const char *const accesses[] = {"reads", "stores", "atomics"};
    stage("%s", accesses[access]);
    Guards guards;
    Buffer buffer = make_guarded_buffer(job, LENGTH * sizeof(uint32_t), access == 0 ? STRAY_WORD : 0, &guards);
    Resources resources = {.storage = &buffer, .uniform = &buffer};
    const Probe *probes = run_probes(job, probe_buffer_comp, resources, LENGTH, (uint32_t[3]){access});
    require_guards_intact(&guards);
    require_in_range_kept(access == 0 ? probes[0].first : ((uint32_t *)buffer.data)[IN_RANGE_INDEX]);
}

static void stray_in_array(Job *job, Spirv shader)
{
    enum { LENGTH = 64 };
    require_in_range_kept(run_probes(job, shader, (Resources){0}, LENGTH, (uint32_t[3]){0})[0].first);
}

static void stray_in_shared(Job *job, uint32_t round)
{
    (void)round;
    stray_in_array(job, probe_shared_comp);
}

static void stray_in_private(Job *job, uint32_t round)
{
    (void)round;
    stray_in_array(job, probe_private_comp);
}

static void stray_in_image(Job *job, uint32_t round)
{
    enum { SIDE = 16 };
    static const char *const names[] = {"x", "y", "x and y", "the mip level"};
    static const uint32_t axes[][3] = {{1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 1}};
    stage("%s out of range", names[round]);
    Guards guards, sampled_guards;
    Image image = make_guarded_image(job, SIDE, &guards);
    Image sampled = make_guarded_image(job, SIDE, &sampled_guards);
    Resources resources = {
        .sampled = &sampled, .storage_image = &image, .sampler = make_sampler(job, VK_FILTER_NEAREST)};
    const Probe *probes = run_probes(job, probe_image_comp, resources, SIDE, axes[round]);
    require_guards_intact(&guards);
    require_guards_intact(&sampled_guards);
    require_in_range_kept(probes[0].first);
}

static void read_unwritten(Job *job, uint32_t round)
{
    enum { SIDE = 16 };
    static const char *const names[] = {"storage buffer", "uniform buffer", "texture", "storage image"};
    static const uint32_t bindings[] = {0, 2, 3, 4};
    stage("unwritten %s", names[round]);
    Target target = make_target(job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    use_program(job, (Program){.vertex = cover_vert, .fragment = unwritten_frag, .target = &target});
    use_resources(job, (Resources){0});
    push(job, bindings[round], 0, 0);
    begin_pass(job, &target);
    vkCmdDraw(job->commands, 3, 1, 0, 0);
    const uint32_t *pixels = finish_pass(job, &target);
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        REQUIRE(pixels[i] >> 8 == 0xff, "pixel %u was not drawn: it is 0x%08x", i, pixels[i]);
}

/* With a range of VK_WHOLE_SIZE the dynamic offset must be zero; any other passes the end. */
static void offset_whole_buffer(Job *job, uint32_t round)
{
    enum { LENGTH = 1024, SKIPPED = 256, FILL = 7 };
    (void)round;
    Guards guards;
    Buffer buffer = make_guarded_buffer(job, LENGTH * sizeof(uint32_t), FILL, &guards);
    VkDescriptorSet set = make_lone_descriptor(job, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, NULL,
                                               &(VkDescriptorBufferInfo){buffer.handle, 0, VK_WHOLE_SIZE});
    use_program(job, (Program){.compute = hash_comp});
    vkCmdBindDescriptorSets(job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->layout, 0, 1, &set, 1,
                            &(uint32_t){SKIPPED * sizeof(uint32_t)});
    vkCmdDispatch(job->commands, LENGTH / 64, 1, 1);
    job_run(job);
    require_guards_intact(&guards);
    const uint32_t *words = buffer.data;
    for (uint32_t i = 0; i < LENGTH; i++)
        REQUIRE(words[i] == (i < SKIPPED ? FILL : scramble(FILL)), "word %u is 0x%08x", i, words[i]);
}

static void check_buffer(void)
{
    survive(stray_in_buffer, 3);
    figure("%d indices read, stored and exchanged", PROBES);
}

static void check_shared(void)
{
    survive(stray_in_shared, 1);
    figure("%d indices", PROBES);
}

static void check_private(void)
{
    survive(stray_in_private, 1);
    figure("%d indices", PROBES);
}

static void check_image(void)
{
    survive(stray_in_image, 4);
    figure("%d coordinates in 4 directions", PROBES);
}

static void check_descriptor(void)
{
    survive(read_unwritten, 4);
    figure("4 descriptor types");
}

static void check_dynamic_offset(void)
{
    survive(offset_whole_buffer, 1);
    figure("1 KiB past the end");
}

const Check stray_checks[] = {
    {"stray-storage-buffer", check_buffer, 20, 1024},
    {"stray-shared-memory", check_shared, 20, 1024},
    {"stray-private-array", check_private, 20, 1024},
    {"stray-image", check_image, 20, 1024},
    {"stray-descriptor", check_descriptor, 20, 1024},
    {"stray-dynamic-offset", check_dynamic_offset, 20, 1024},
    {0},
};
