#include "workload.h"

#include <stdlib.h>
#include <string.h>

#include "shaders.h"

void require_pixels(const uint32_t *pixels, size_t count, uint32_t expected)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE(pixels[i] == expected, "pixel %zu is 0x%08x, not 0x%08x", i, pixels[i], expected);
}

void exercise_with(Job *job, uint32_t seed, Spirv compute)
{
    enum { WORDS = 1024, SIDE = 128 };
    Buffer buffer = make_buffer(job, WORDS * sizeof(uint32_t));
    uint32_t *words = buffer.data;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    use_program(job, (Program){.compute = compute, .constant = seed});
    use_resources(job, (Resources){.storage = &buffer});
    vkCmdDispatch(job->commands, WORDS / 64, 1, 1);

    uint32_t colour = scramble(seed);
    Target target = make_target(job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    use_program(job, (Program){.vertex = cover_vert, .fragment = solid_frag, .constant = colour, .target = &target});
    begin_pass(job, &target);
    vkCmdDraw(job->commands, 3, 1, 0, 0);
    require_pixels(finish_pass(job, &target), SIDE * SIDE, colour);
    for (uint32_t i = 0; i < WORDS; i++)
        REQUIRE(words[i] == scramble(i ^ seed), "computed word %u is 0x%08x, not 0x%08x", i, words[i],
                scramble(i ^ seed));
}

void exercise_job(Job *job, uint32_t seed)
{
    exercise_with(job, seed, hash_comp);
}

void exercise(Gpu *gpu, uint32_t seed)
{
    Job job;
    job_open(&job, gpu);
    exercise_job(&job, seed);
    job_close(&job);
}

void exercise_new_device(uint32_t seed)
{
    Gpu gpu = {0};
    gpu_open(&gpu);
    exercise(&gpu, seed);
    gpu_close(&gpu);
}

/* The scene: random triangles, and below them a strip whose colour is known. */
enum { SCENE_SIDE = 384, STRIP_ROWS = 8, SCENE_VERTICES = 3 * 1500, TEXTURE_SIDE = 64 };
static const uint32_t first_texel = 0xffc08040, strip_colour = 0x40604020;

static Image make_noise_texture(Job *job)
{
    Buffer staging = make_buffer(job, TEXTURE_SIDE * TEXTURE_SIDE * sizeof(uint32_t));
    uint32_t *texels = staging.data, random = 1;
    for (size_t i = 0; i < TEXTURE_SIDE * TEXTURE_SIDE; i++)
        texels[i] = random_word(&random);
    texels[0] = first_texel;
    Image image = make_image(job, VK_FORMAT_R8G8B8A8_UNORM, TEXTURE_SIDE, TEXTURE_SIDE, VK_SAMPLE_COUNT_1_BIT,
                             VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkBufferImageCopy region = {
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
        .imageExtent = {TEXTURE_SIDE, TEXTURE_SIDE, 1},
    };
    vkCmdCopyBufferToImage(job->commands, staging.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
    return image;
}

static Buffer make_scene_vertices(Job *job)
{
    static const float cover[3][4] = {{-1, -1, 0, 1}, {3, -1, 0, 1}, {-1, 3, 0, 1}};
    Buffer buffer = make_buffer(job, (SCENE_VERTICES + 3) * sizeof(float[4]));
    float(*vertices)[4] = buffer.data;
    uint32_t random = 1u << 20;
    for (size_t first = 0; first < SCENE_VERTICES; first += 3) {
        float x = random_between(&random, -1, 1);
        float y = random_between(&random, -1, 1);
        for (size_t i = first; i < first + 3; i++) {
            float w = vertices[i][3] = random_between(&random, 0.5f, 2);
            vertices[i][0] = w * (x + random_between(&random, -0.25f, 0.25f));
            vertices[i][1] = w * (y + random_between(&random, -0.25f, 0.25f));
            vertices[i][2] = w * random_between(&random, -0.1f, 1.1f);
        }
    }
    memcpy(vertices[SCENE_VERTICES], cover, sizeof cover);
    return buffer;
}

static void verify_scene(const uint32_t *pixels)
{
    const size_t strip = SCENE_SIDE * (SCENE_SIDE - STRIP_ROWS);
    size_t changes = 0;
    for (size_t i = 1; i < strip; i++)
        changes += pixels[i] != pixels[i - 1];
    REQUIRE(changes > strip / 2, "the scene is mostly flat: %zu of %zu pixels vary", changes, strip);
    for (size_t i = strip; i < SCENE_SIDE * SCENE_SIDE; i++)
        for (int shift = 0; shift < 32; shift += 8)
            REQUIRE(abs((int)(pixels[i] >> shift & 255) - (int)(strip_colour >> shift & 255)) <= 2,
                    "blended pixel %zu is 0x%08x, not about 0x%08x", i, pixels[i], strip_colour);
}

uint64_t draw_scene(Gpu *gpu)
{
    Job job;
    job_open(&job, gpu);
    Image texture = make_noise_texture(&job);
    Buffer vertices = make_scene_vertices(&job);
    Target target = make_target(&job, SCENE_SIDE, SCENE_SIDE, VK_SAMPLE_COUNT_4_BIT);
    use_program(
        &job,
        (Program){
            .vertex = scene_vert, .fragment = scene_frag, .target = &target, .attribute = true, .blend = BLEND_ALPHA});
    use_resources(&job, (Resources){.sampled = &texture, .sampler = make_sampler(&job, VK_FILTER_LINEAR)});
    use_vertices(&job, &vertices);

    const VkRect2D picture = {{0, 0}, {SCENE_SIDE, SCENE_SIDE - STRIP_ROWS}};
    const VkRect2D strip = {{0, SCENE_SIDE - STRIP_ROWS}, {SCENE_SIDE, STRIP_ROWS}};
    begin_pass(&job, &target);
    vkCmdSetScissor(job.commands, 0, 1, &picture);
    push(&job, 0, 0, 0);
    for (uint32_t first = 0; first < SCENE_VERTICES; first += SCENE_VERTICES / 10)
        vkCmdDraw(job.commands, SCENE_VERTICES / 10, 1, first, 0);
    vkCmdSetScissor(job.commands, 0, 1, &strip);
    push(&job, 1, 0, 0);
    vkCmdDraw(job.commands, 3, 1, SCENE_VERTICES, 0);
    const uint32_t *pixels = finish_pass(&job, &target);
    verify_scene(pixels);

    uint64_t hash = 0;
    for (size_t i = 0; i < SCENE_SIDE * SCENE_SIDE; i++) {
        hash = (hash ^ pixels[i]) * 0x9e3779b97f4a7c15u;
        hash ^= hash >> 29;
    }
    job_close(&job);
    return hash;
}
