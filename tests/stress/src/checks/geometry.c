/* Positions at and beyond the edge of what a clipper and a rasterizer can represent. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "shaders.h"
#include "workload.h"

enum { SIDE = 256, PIXELS = SIDE * SIDE };

typedef struct {
    float x, y, z, w;
} Vertex;

static const Vertex cover[3] = {{-1, -1, 0.5f, 1}, {3, -1, 0.5f, 1}, {-1, 3, 0.5f, 1}};

/* A target on which each fragment leaves a 1, or adds a 1. */
typedef struct {
    Gpu gpu;
    Job job;
    Target target;
    VkPipeline pipeline;
} Canvas;

static void canvas_open(Canvas *canvas, Primitive primitive, Blend blend)
{
    canvas->gpu = (Gpu){0};
    gpu_open(&canvas->gpu);
    job_open(&canvas->job, &canvas->gpu);
    canvas->target = make_target(&canvas->job, SIDE, SIDE, VK_SAMPLE_COUNT_1_BIT);
    canvas->pipeline = use_program(&canvas->job, (Program){
                                                     .vertex = position_vert,
                                                     .fragment = solid_frag,
                                                     .constant = 1,
                                                     .target = &canvas->target,
                                                     .attribute = true,
                                                     .primitive = primitive,
                                                     .blend = blend,
                                                 });
}

static void canvas_close(Canvas *canvas)
{
    job_close(&canvas->job);
    gpu_close(&canvas->gpu);
}

static const uint32_t *canvas_draw(Canvas *canvas, const Vertex *vertices, uint32_t count, const VkRect2D *scissor)
{
    Job *job = &canvas->job;
    Buffer buffer = make_buffer(job, count * sizeof *vertices);
    memcpy(buffer.data, vertices, buffer.size);
    begin_pass(job, &canvas->target);
    if (scissor)
        vkCmdSetScissor(job->commands, 0, 1, scissor);
    vkCmdBindPipeline(job->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, canvas->pipeline);
    use_vertices(job, &buffer);
    vkCmdDraw(job->commands, count, 1, 0, 0);
    return finish_pass(job, &canvas->target);
}

static float wild_coordinate(uint32_t *random)
{
    static const float wild[] = {NAN, INFINITY, FLT_MAX, 1e30f, 0x1p31f, 0x1p23f, 65536, FLT_MIN, FLT_TRUE_MIN, 0};
    uint32_t dice = random_word(random);
    if (dice % 3)
        return random_between(random, -0.5f, 1.5f);
    float value = wild[(dice >> 8) % COUNT(wild)];
    return dice >> 31 ? -value : value;
}

/* What such primitives cover is undefined, but it lies inside the scissor, and the draw goes on. */
static void check_non_finite(void)
{
    enum { WILD = 6000, FROM = 101, TO = 155 };
    static const char *const names[] = {[TRIANGLES] = "triangles", [LINES] = "lines", [POINTS] = "points"};
    static Vertex vertices[WILD + 3];
    uint32_t random = 0;
    for (size_t i = 0; i < WILD; i++) {
        vertices[i].x = wild_coordinate(&random);
        vertices[i].y = wild_coordinate(&random);
        vertices[i].z = wild_coordinate(&random);
        vertices[i].w = wild_coordinate(&random);
    }
    memcpy(&vertices[WILD], cover, sizeof cover);

    for (Primitive primitive = TRIANGLES; primitive <= POINTS; primitive++) {
        stage("%s", names[primitive]);
        Canvas canvas;
        canvas_open(&canvas, primitive, BLEND_NONE);
        bool covered = primitive == TRIANGLES;
        const uint32_t *pixels = canvas_draw(&canvas, vertices, covered ? WILD + 3 : WILD,
                                             &(VkRect2D){{FROM, FROM}, {TO - FROM, TO - FROM}});
        for (uint32_t i = 0; i < PIXELS; i++) {
            uint32_t x = i % SIDE, y = i / SIDE;
            if (x < FROM || x >= TO || y < FROM || y >= TO)
                REQUIRE(pixels[i] == 0, "pixel %u,%u outside the scissor was written", x, y);
            else
                REQUIRE(pixels[i] == 1 || (!covered && pixels[i] == 0), "pixel %u,%u is 0x%08x", x, y, pixels[i]);
        }
        exercise(&canvas.gpu, 1);
        canvas_close(&canvas);
    }
    figure("%d vertices as triangles, lines and points", WILD);
}

/* Unusual triangles whose coverage is defined: everything or nothing. */
static void check_extreme(void)
{
    static const struct {
        const char *name;
        uint32_t hits;
        Vertex vertices[3];
    } cases[] = {
        {"10000 viewports wide", 1, {{-1e4f, -1e4f, 0.5f, 1}, {3e4f, -1e4f, 0.5f, 1}, {-1e4f, 3e4f, 0.5f, 1}}},
        {"w = 1e20", 1, {{-1e20f, -1e20f, 0, 1e20f}, {3e20f, -1e20f, 0, 1e20f}, {-1e20f, 3e20f, 0, 1e20f}}},
        {"w = 1e-5", 1, {{-1e-5f, -1e-5f, 0, 1e-5f}, {3e-5f, -1e-5f, 0, 1e-5f}, {-1e-5f, 3e-5f, 0, 1e-5f}}},
        {"two vertices at w = 0", 1, {{-2, -2, 0.5f, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}}},
        {"all vertices at w = 0", 0, {{1, 1, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}}},
        {"behind the eye", 0, {{1, 1, -0.5f, -1}, {-3, 1, -0.5f, -1}, {1, -3, -0.5f, -1}}},
        {"far off screen", 0, {{1e30f, 0, 0, 1}, {2e30f, 1e30f, 0, 1}, {2e30f, -1e30f, 0, 1}}},
    };
    Canvas canvas;
    canvas_open(&canvas, TRIANGLES, BLEND_ADD);
    for (size_t i = 0; i < COUNT(cases); i++) {
        stage("%s", cases[i].name);
        require_pixels(canvas_draw(&canvas, cases[i].vertices, 3, NULL), PIXELS, cases[i].hits);
    }
    canvas_close(&canvas);
    figure("%zu triangles", COUNT(cases));
}

static Vertex pixel_centre(uint32_t x, uint32_t y)
{
    return (Vertex){(float)(2 * x + 1) / SIDE - 1, (float)(2 * y + 1) / SIDE - 1, 0.5f, 1};
}

/* Points and straight lines through pixel centres, given as triangles, cover nothing. */
static void check_degenerate(void)
{
    enum { FLAT = 3 * 3000 };
    static Vertex vertices[FLAT + 3];
    uint32_t random = 0;
    for (size_t first = 0; first < FLAT; first += 3) {
        uint32_t x = 64 + random_word(&random) % 128, dx = random_word(&random) % 17 - 8;
        uint32_t y = 64 + random_word(&random) % 128, dy = random_word(&random) % 17 - 8;
        for (size_t i = first; i < first + 3; i++) {
            uint32_t steps = random_word(&random) % 8;
            vertices[i] = pixel_centre(x + steps * dx, y + steps * dy);
        }
    }
    memcpy(&vertices[FLAT], cover, sizeof cover);
    Canvas canvas;
    canvas_open(&canvas, TRIANGLES, BLEND_ADD);
    require_pixels(canvas_draw(&canvas, vertices, FLAT + 3, NULL), PIXELS, 1);
    canvas_close(&canvas);
    figure("%d triangles", FLAT / 3);
}

enum { CELLS = 32, MESH_VERTICES = 6 * CELLS * CELLS };

typedef struct {
    const char *name;
    float extent; /* of the grid, in normalized device coordinates */
    float rim;    /* scales the outermost vertices */
    float tilt;   /* how fast depth changes across the screen */
    bool perspective, on_centres;
} Mesh;

static float mesh_depth(const Mesh *mesh, float x, float y)
{
    return 0.5f + mesh->tilt * (x + 0.37f * y);
}

static Vertex mesh_vertex(const Mesh *mesh, int column, int row, uint32_t *random)
{
    float cell = 2 * mesh->extent / CELLS;
    float x = (float)column * cell - mesh->extent, y = (float)row * cell - mesh->extent;
    if (column % CELLS == 0 || row % CELLS == 0) {
        x *= mesh->rim;
        y *= mesh->rim;
    } else { /* little enough that every cell stays convex */
        x += cell * random_between(random, -0.18f, 0.18f);
        y += cell * random_between(random, -0.18f, 0.18f);
    }
    if (mesh->on_centres) {
        x = (2 * floorf(x * SIDE / 2) + 1) / SIDE;
        y = (2 * floorf(y * SIDE / 2) + 1) / SIDE;
    }
    float w = mesh->perspective ? random_between(random, 0.25f, 4) : 1;
    return (Vertex){x * w, y * w, mesh_depth(mesh, x, y) * w, w};
}

static double signed_area(const Vertex *v)
{
    double x[3], y[3];
    for (int i = 0; i < 3; i++) {
        x[i] = (double)v[i].x / v[i].w;
        y[i] = (double)v[i].y / v[i].w;
    }
    return (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
}

static void build_mesh(const Mesh *mesh, uint32_t *random, Vertex *out)
{
    static Vertex grid[CELLS + 1][CELLS + 1];
    for (int row = 0; row <= CELLS; row++)
        for (int column = 0; column <= CELLS; column++)
            grid[row][column] = mesh_vertex(mesh, column, row, random);
    for (int row = 0; row < CELLS; row++) {
        for (int column = 0; column < CELLS; column++, out += 6) {
            static const uint32_t halves[6] = {0, 1, 2, 0, 2, 3};
            const Vertex corners[4] = {grid[row][column], grid[row][column + 1], grid[row + 1][column + 1],
                                       grid[row + 1][column]};
            uint32_t turn = random_word(random);
            for (int i = 0; i < 6; i++)
                out[i] = corners[(turn + halves[i]) % 4];
            REQUIRE(signed_area(out) > 0 && signed_area(out + 3) > 0, "the check's own mesh folds over");
        }
    }
}

static void check_watertight(void)
{
    enum { ROUNDS = 8 };
    static const Mesh meshes[] = {
        {"vertices on pixel centres", 1.5f, 1, 0, false, true},
        {"crossing the side planes", 1.3f, 1, 0, true, false},
        {"rim 100 viewports away", 0.9f, 100, 0, true, false},
        {"crossing the near and far planes", 1.3f, 1, 0.7f, true, false},
    };
    static Vertex vertices[MESH_VERTICES];
    uint32_t random = 0, holes = 0, overlaps = 0;
    for (const Mesh *mesh = meshes; mesh < meshes + COUNT(meshes); mesh++) {
        stage("%s", mesh->name);
        uint32_t wrong_before = holes + overlaps;
        Canvas canvas;
        canvas_open(&canvas, TRIANGLES, BLEND_ADD);
        for (int round = 0; round < ROUNDS; round++) {
            build_mesh(mesh, &random, vertices);
            const uint32_t *pixels = canvas_draw(&canvas, vertices, MESH_VERTICES, NULL);
            for (uint32_t i = 0; i < PIXELS; i++) {
                /* Within half a pixel of the near or far plane, either answer is right. */
                Vertex at = pixel_centre(i % SIDE, i / SIDE);
                float outside = fabsf(mesh_depth(mesh, at.x, at.y) - 0.5f) - 0.5f;
                float margin = mesh->tilt / SIDE;
                holes += outside < -margin && pixels[i] == 0;
                overlaps += pixels[i] > (outside > margin ? 0u : 1u);
            }
        }
        canvas_close(&canvas);
        if (holes + overlaps > wrong_before)
            figure("%s: %u wrong", mesh->name, holes + overlaps - wrong_before);
    }
    stage("all meshes");
    figure("%zu meshes of %d triangles", ROUNDS * COUNT(meshes), MESH_VERTICES / 3);
    REQUIRE(holes + overlaps == 0, "%u pixels missed, %u hit too often", holes, overlaps);
}

const Check geometry_checks[] = {
    {"geometry-non-finite", check_non_finite, 20, 1024},
    {"geometry-extreme", check_extreme, 20, 1024},
    {"geometry-degenerate", check_degenerate, 20, 1024},
    {"geometry-watertight", check_watertight, 20, 1024},
    {0},
};
