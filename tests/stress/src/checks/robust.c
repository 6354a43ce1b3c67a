/* Out-of-range access that the robustness features make valid. */
#include "guard.h"
#include "shaders.h"

enum { INSIDE_WORD = 0x40e00000, INSIDE_VALUE = 7, LENGTH = 256 }; /* the word is 7.0 as a float */

static void check_buffers(void)
{
    static const char *const accesses[] = {"reads", "stores", "atomics"};
    Gpu gpu = {.robustness = ROBUST_ACCESS};
    gpu_open(&gpu);
    for (uint32_t access = 0; access < COUNT(accesses); access++) {
        stage("%s", accesses[access]);
        Job job;
        job_open(&job, &gpu);
        Guards guards;
        Buffer buffer = make_guarded_buffer(&job, LENGTH * sizeof(uint32_t), INSIDE_WORD, &guards);
        Resources resources = {.storage = &buffer, .uniform = &buffer};
        const Probe *probes = run_probes(&job, probe_buffer_comp, resources, LENGTH, (uint32_t[3]){access});
        require_guards_intact(&guards);
        if (access > 0)
            REQUIRE(((uint32_t *)buffer.data)[IN_RANGE_INDEX] == STRAY_WORD, "the write in range was lost");
        for (uint32_t i = 0; access == 0 && i < PROBES; i++) {
            const Probe *probe = &probes[i];
            REQUIRE(probe->first == INSIDE_WORD || (i > 0 && probe->first == 0), "storage index 0x%x read 0x%08x",
                    probe->index, probe->first);
            REQUIRE(probe->second == INSIDE_WORD || (i > 0 && probe->second == 0), "uniform index 0x%x read 0x%08x",
                    probe->index, probe->second);
        }
        job_close(&job);
    }
    gpu_close(&gpu);
    figure("%d indices read, stored and exchanged", PROBES);
}

typedef enum { BY_FIRST_VERTEX, BY_INDEX_VALUE, BY_FIRST_INDEX } Overrun;

/* Draws one point for each probe, and verifies the attribute that it fetched. */
static void fetch_vertices(Gpu *gpu, Overrun overrun)
{
    enum { VERTEX_0_VALUE = 9 };
    Job job;
    job_open(&job, gpu);
    Guards vertex_guards, index_guards;
    Buffer vertices = make_guarded_buffer(&job, LENGTH * sizeof(float[4]), INSIDE_WORD, &vertex_guards);
    Buffer indices = make_guarded_buffer(&job, LENGTH * sizeof(uint32_t), 1, &index_guards);
    if (overrun == BY_FIRST_INDEX)
        *(float *)vertices.data = VERTEX_0_VALUE;
    Target target = make_target(&job, PROBES, 1, VK_SAMPLE_COUNT_1_BIT);
    use_program(
        &job,
        (Program){
            .vertex = fetch_vert, .fragment = colour_frag, .target = &target, .attribute = true, .primitive = POINTS});
    use_vertices(&job, &vertices);
    vkCmdBindIndexBuffer(job.commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);

    uint32_t tried[PROBES], highest = gpu->limits.maxDrawIndexedIndexValue - 1;
    begin_pass(&job, &target);
    for (uint32_t i = 0; i < PROBES; i++) {
        tried[i] = probe_index(i, LENGTH) < highest ? probe_index(i, LENGTH) : highest;
        push(&job, i, PROBES, 0);
        if (overrun == BY_FIRST_VERTEX) {
            vkCmdDraw(job.commands, 1, 1, tried[i], 0);
        } else if (overrun == BY_INDEX_VALUE) {
            ((uint32_t *)indices.data)[i] = tried[i];
            vkCmdDrawIndexed(job.commands, 1, 1, i, 0, 0);
        } else {
            vkCmdDrawIndexed(job.commands, 1, 1, tried[i], 0, 0);
        }
    }
    const uint32_t *pixels = finish_pass(&job, &target);
    for (uint32_t i = 0; i < PROBES; i++) {
        uint32_t value = pixels[i] & 0xff;
        REQUIRE(pixels[i] >> 8 == 0xff, "the point at 0x%x was not drawn", tried[i]);
        bool right = value == INSIDE_VALUE;
        if (i > 0) /* an index from beyond the index buffer reads as zero */
            right = overrun == BY_FIRST_INDEX ? value == VERTEX_0_VALUE : right || value == 0;
        REQUIRE(right, "the point at 0x%x fetched %u", tried[i], value);
    }
    require_guards_intact(&vertex_guards);
    require_guards_intact(&index_guards);
    job_close(&job);
}

static void check_fetch(Robustness robustness, Overrun overrun)
{
    Gpu gpu = {.robustness = robustness};
    gpu_open(&gpu);
    fetch_vertices(&gpu, overrun);
    gpu_close(&gpu);
    figure("%d draws", PROBES);
}

static void check_vertices(void)
{
    check_fetch(ROBUST_ACCESS, BY_FIRST_VERTEX);
}

static void check_index_values(void)
{
    check_fetch(ROBUST_ACCESS, BY_INDEX_VALUE);
}

/* Reading past the index buffer itself is valid only with robustBufferAccess2. */
static void check_index_buffer(void)
{
    check_fetch(ROBUST_ACCESS_2, BY_FIRST_INDEX);
}

const Check robust_checks[] = {
    {"robust-buffers", check_buffers, 20, 1024},
    {"robust-vertices", check_vertices, 20, 1024},
    {"robust-index-values", check_index_values, 20, 1024},
    {"robust-index-buffer", check_index_buffer, 20, 1024},
    {0},
};
