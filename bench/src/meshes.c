#include "meshes.h"

Geometry geometry_create(Gpu *gpu, uint32_t max_triangles)
{
    size_t max_vertices = max_triangles * 2 / 3;
    return (Geometry){
        .vertices = buffer_create(gpu, max_vertices * sizeof(Vertex), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL),
        .indices = buffer_create(gpu, max_triangles * 3 * sizeof(uint32_t), VK_BUFFER_USAGE_INDEX_BUFFER_BIT, NULL),
    };
}

/* Adds a grid's triangles to `mesh`; returns its vertices, column by column, to be filled in. */
static Vertex *add_grid(Geometry *geometry, Mesh *mesh, uint32_t columns, uint32_t rows)
{
    uint32_t base = geometry->vertex_count;
    uint32_t *index = (uint32_t *)geometry->indices.data + geometry->index_count;
    geometry->vertex_count += (columns + 1) * (rows + 1);
    geometry->index_count += columns * rows * 6;
    mesh->index_count += columns * rows * 6;
    if (geometry->vertex_count * sizeof(Vertex) > geometry->vertices.size ||
        geometry->index_count * sizeof(uint32_t) > geometry->indices.size)
        fail("the meshes outgrew their buffers");

    for (uint32_t column = 0; column < columns; column++) {
        for (uint32_t row = 0; row < rows; row++) {
            uint32_t a = base + column * (rows + 1) + row, b = a + rows + 1;
            const uint32_t corners[] = {a, b, b + 1, a, b + 1, a + 1};
            for (size_t i = 0; i < COUNT(corners); i++)
                *index++ = corners[i];
        }
    }
    return (Vertex *)geometry->vertices.data + base;
}

Mesh mesh_box(Geometry *geometry)
{
    static const Vec3 faces[6][2] = {
        {{0, 0, 1}, {1, 0, 0}},  {{0, 0, -1}, {-1, 0, 0}}, {{1, 0, 0}, {0, 0, -1}},
        {{-1, 0, 0}, {0, 0, 1}}, {{0, 1, 0}, {1, 0, 0}},   {{0, -1, 0}, {1, 0, 0}},
    };
    Mesh mesh = {geometry->index_count, 0};
    for (size_t face = 0; face < COUNT(faces); face++) {
        Vec3 normal = faces[face][0], tangent = faces[face][1], up = cross(normal, tangent);
        Vertex *vertex = add_grid(geometry, &mesh, 1, 1);
        for (int u = 0; u < 2; u++) {
            for (int v = 0; v < 2; v++) {
                Vec3 position = add(normal, add(scale(tangent, 2 * u - 1), scale(up, 2 * v - 1)));
                *vertex++ = (Vertex){position, normal, tangent, u, v};
            }
        }
    }
    return mesh;
}

Mesh mesh_plane(Geometry *geometry, uint32_t cells)
{
    Mesh mesh = {geometry->index_count, 0};
    Vertex *vertex = add_grid(geometry, &mesh, cells, cells);
    for (uint32_t column = 0; column <= cells; column++) {
        for (uint32_t row = 0; row <= cells; row++) {
            float u = (float)column / cells, v = (float)row / cells;
            *vertex++ = (Vertex){{2 * u - 1, 0, 1 - 2 * v}, {0, 1, 0}, {1, 0, 0}, u, v};
        }
    }
    return mesh;
}

Mesh mesh_sphere(Geometry *geometry, uint32_t columns, uint32_t rows)
{
    Mesh mesh = {geometry->index_count, 0};
    Vertex *vertex = add_grid(geometry, &mesh, columns, rows);
    for (uint32_t column = 0; column <= columns; column++) {
        float longitude = TAU * (column % columns) / columns;
        float s = sinf(longitude), c = cosf(longitude);
        for (uint32_t row = 0; row <= rows; row++) {
            float v = (float)row / rows, latitude = (v - 0.5f) * TAU / 2;
            Vec3 normal = {cosf(latitude) * s, sinf(latitude), cosf(latitude) * c};
            *vertex++ = (Vertex){normal, normal, {c, 0, -s}, 2.0f * column / columns, v};
        }
    }
    return mesh;
}

static Vec3 knot_point(const int turns[2], float angle)
{
    float radius = 0.66f + 0.26f * cosf(turns[1] * angle);
    return (Vec3){radius * cosf(turns[0] * angle), 0.32f * sinf(turns[1] * angle), radius * sinf(turns[0] * angle)};
}

Mesh mesh_knot(Geometry *geometry, Rng *rng, uint32_t columns, uint32_t rows)
{
    static const int knots[][2] = {{2, 3}, {2, 5}, {3, 2}, {3, 4}};
    const int *turns = knots[rng_below(rng, COUNT(knots))];
    float thickness = rng_range(rng, 0.12f, 0.15f);
    uint32_t ribs = columns / (10 + rng_below(rng, 6));

    Mesh mesh = {geometry->index_count, 0};
    Vertex *vertex = add_grid(geometry, &mesh, columns, rows);
    for (uint32_t column = 0; column <= columns; column++) {
        float angle = TAU * (column % columns) / columns;
        Vec3 centre = knot_point(turns, angle);
        Vec3 tangent = normalize(sub(knot_point(turns, angle + 0.01f), centre));
        Vec3 side = normalize(cross(tangent, (Vec3){0, 1, 0})), up = cross(side, tangent);
        float radius = thickness * (1 + 0.07f * sinf(ribs * angle));
        Vec3 tilt = scale(tangent, -0.005f * ribs * cosf(ribs * angle));
        for (uint32_t row = 0; row <= rows; row++) {
            float around = TAU * (row % rows) / rows;
            Vec3 out = add(scale(side, cosf(around)), scale(up, sinf(around)));
            *vertex++ = (Vertex){add(centre, scale(out, radius)), normalize(add(out, tilt)), tangent,
                                 8.0f * column / columns, (float)row / rows};
        }
    }
    return mesh;
}
