/* Builds a structure and casts rays at it, on the first Vulkan device and in Embree, and prints a line of JSON for each
 * measurement. Both get the same triangles and rays, and all cores. */
#include <embree3/rtcore.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"
#include "shaders.h"
#include "structures.h"

enum { SIDE = 1024, RAYS = SIDE * SIDE, GROUP = 64, BATCH = 1024, ROUNDS = 5, MAX_THREADS = 256 };

/* The last of `direction` receives the distance to the hit, or infinity. */
typedef struct {
    Vec4 origin, direction;
} Ray;

typedef struct {
    Gpu gpu;
    Geometry geometry;
    Structure bottom, top;
    Pipeline pipeline;
    VkDescriptorSet set;
    Buffer rays;
    RTCDevice device;
    RTCScene scene;
    float distances[RAYS];
    atomic_uint next_batch;
} Contest;

static void build_vulkan(Contest *c)
{
    gpu_begin(&c->gpu);
    cmd_build(&c->gpu, &c->bottom);
    cmd_build(&c->gpu, &c->top);
    gpu_finish(&c->gpu);
}

/* A robust scene is watertight, as Vulkan's must be. */
static void build_embree(Contest *c)
{
    if (c->scene)
        rtcReleaseScene(c->scene);
    c->scene = rtcNewScene(c->device);
    rtcSetSceneFlags(c->scene, RTC_SCENE_FLAG_ROBUST);
    RTCGeometry mesh = rtcNewGeometry(c->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, c->geometry.vertices.data, 0,
                               sizeof(Vertex), c->geometry.vertex_count);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, c->geometry.indices.data, 0,
                               sizeof(uint32_t[3]), c->geometry.index_count / 3);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(c->scene, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(c->scene);
}

static void cast_vulkan(Contest *c)
{
    VkCommandBuffer cmd = gpu_begin(&c->gpu);
    cmd_bind(cmd, &c->pipeline, c->set);
    vkCmdDispatch(cmd, RAYS / GROUP, 1, 1);
    gpu_finish(&c->gpu);
}

static void *cast_batches(void *contest)
{
    Contest *c = contest;
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    for (uint32_t first; (first = atomic_fetch_add(&c->next_batch, 1) * BATCH) < RAYS;) {
        for (uint32_t i = first; i < first + BATCH; i++) {
            const Ray *ray = (const Ray *)c->rays.data + i;
            struct RTCRayHit hit = {{ray->origin.x, ray->origin.y, ray->origin.z, 0, ray->direction.x, ray->direction.y,
                                     ray->direction.z, 0, INFINITY, UINT32_MAX},
                                    .hit.geomID = RTC_INVALID_GEOMETRY_ID};
            rtcIntersect1(c->scene, &context, &hit);
            c->distances[i] = hit.ray.tfar;
        }
    }
    return NULL;
}

static void cast_embree(Contest *c)
{
    pthread_t threads[MAX_THREADS];
    long count = 0;
    c->next_batch = 0;
    while (count < MAX_THREADS && count < sysconf(_SC_NPROCESSORS_ONLN))
        if (pthread_create(&threads[count++], NULL, cast_batches, c))
            fail("cannot start a thread");
    while (count--)
        pthread_join(threads[count], NULL);
}

static double shortest_ms(void (*run)(Contest *), Contest *c)
{
    double shortest = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now_ms();
        run(c);
        shortest = fmin(shortest, now_ms() - start);
    }
    return shortest;
}

static void compare_rays(Contest *c, const char *kind)
{
    const double ours_ms = shortest_ms(cast_vulkan, c), embree_ms = shortest_ms(cast_embree, c);
    uint32_t hits = 0, different = 0;
    for (uint32_t i = 0; i < RAYS; i++) {
        const float distance = ((const Ray *)c->rays.data)[i].direction.w;
        hits += !isinf(distance);
        different += distance != c->distances[i] && !(fabsf(distance - c->distances[i]) < 1e-3f);
    }
    printf("{\"rays\": \"%s\", \"million_a_second\": %.2f, \"embree\": %.2f, \"share\": %.2f, \"hits\": %u, "
           "\"different\": %u}\n",
           kind, RAYS / ours_ms / 1e3, RAYS / embree_ms / 1e3, embree_ms / ours_ms, hits, different);
}

/* In squares of 4 by 4, as a renderer's invocations are. */
static void aim_from_camera(Ray *rays)
{
    for (uint32_t i = 0; i < RAYS; i++) {
        const uint32_t x = i / 16 % (SIDE / 4) * 4 + i % 4, y = i / 16 / (SIDE / 4) * 4 + i / 4 % 4;
        rays[i] =
            (Ray){{0, 0, -14}, vec4(normalize((Vec3){(float)x / SIDE - 0.5f, 0.6f * ((float)y / SIDE - 0.5f), 1}), 0)};
    }
}

static void aim_at_random(Ray *rays, Rng *rng)
{
    for (uint32_t i = 0; i < RAYS; i++) {
        rays[i].origin = vec4(rng_vec3(rng, (Vec3){-6, -3, -6}, (Vec3){6, 3, 6}), 0);
        rays[i].direction = vec4(normalize(rng_vec3(rng, (Vec3){-1, -1, -1}, (Vec3){1, 1, 1})), 0);
    }
}

int main(int argc, char **argv)
{
    char *end = "";
    const unsigned long triangle_count = argc > 1 ? strtoul(argv[1], &end, 10) : 1000000;
    if (argc > 2 || *end || triangle_count < 20000 || triangle_count > 50000000)
        fail("usage: vkrays [TRIANGLES], from 20000 to 50000000");
    Contest *c = allocate(sizeof *c);
    Gpu *gpu = &c->gpu;
    Rng rng = {1};
    if (!gpu_open(gpu, FEATURE_RAYS))
        fail("the device traces no rays");
    c->device = rtcNewDevice(NULL);

    const Mesh tangle = mesh_tangle(&c->geometry, gpu, &rng, (uint32_t)triangle_count);
    c->bottom = structure_of_mesh(gpu, &c->geometry, tangle, VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR);
    c->top = structure_of_instances(gpu, 1);
    structure_set_instance(&c->top, 0, &c->bottom, mat4_place((Vec3){0, 0, 0}, (Vec3){1, 1, 1}, 0, 0), 0);
    const double fast_ms = shortest_ms(build_vulkan, c);
    c->bottom.flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR;
    const double build_ms = shortest_ms(build_vulkan, c);
    printf("{\"triangles\": %u, \"build_ms\": %.0f, \"fast_build_ms\": %.0f, \"embree_ms\": %.0f, \"structure_mb\": "
           "%zu, \"scratch_mb\": %zu}\n",
           tangle.index_count / 3, build_ms, fast_ms, shortest_ms(build_embree, c), c->bottom.storage.size >> 20,
           c->bottom.scratch.size >> 20);

    c->rays = buffer_create(gpu, RAYS * sizeof(Ray), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, NULL);
    c->pipeline = pipeline_create(gpu, (PipelineDesc){&cast_comp, .bindings = {BIND_STRUCTURE, BIND_BUFFER}});
    c->set = set_create(gpu, &c->pipeline, (Binding[]){{.structure = c->top.handle}, {&c->rays}});
    aim_from_camera(c->rays.data);
    compare_rays(c, "camera");
    aim_at_random(c->rays.data, &rng);
    compare_rays(c, "random");

    rtcReleaseScene(c->scene);
    rtcReleaseDevice(c->device);
    gpu_close(gpu);
    free(c);
    return EXIT_SUCCESS;
}
