/* Input assembly, against the specification's figures, and wherever a draw is cut into batches. */
#include "draw/assembly.h"
#include "harness/test.h"

static void free_arena(void *arena)
{
    util_arena_free(arena);
}

static struct util_arena *new_arena(struct test *t)
{
    struct util_arena *arena = test_alloc(t, sizeof(*arena));
    test_defer(t, free_arena, arena);
    return arena;
}

/* Lists the vertex index of every corner, assembling `batch` primitives at a time. Returns their number. */
static size_t assemble_all(struct util_arena *arena, const struct draw_topology *topology, const struct draw_call *call,
                           uint32_t batch, uint32_t *corners)
{
    struct draw_elements elements;
    EXPECT(draw_find_elements(&elements, arena, topology, call));
    size_t count = 0;
    for (uint32_t first = 0; first < elements.primitive_count; first += batch) {
        const struct draw_range range = {first, MIN(batch, elements.primitive_count - first), 0, 1};
        struct draw_assembled assembled;
        EXPECT(draw_assemble(&assembled, arena, topology, &elements, range));
        EXPECT_EQ(assembled.primitives.count, range.count);
        EXPECT_EQ(assembled.primitives.ids[range.count - 1], first + range.count - 1);
        for (uint32_t i = 0; i < range.count * topology->corner_count; i++) {
            EXPECT(assembled.primitives.corners[i] < assembled.vertex_count);
            corners[count++] = assembled.vertex_indices[assembled.primitives.corners[i]];
        }
    }
    util_arena_reset(arena);
    return count;
}

TEST(topologies_match_the_figures)
{
    static const struct {
        VkPrimitiveTopology topology;
        uint32_t count;
        bool provoking_last, adjacency;
        const char *corners; /* A digit for each. */
    } cases[] = {
        {VK_PRIMITIVE_TOPOLOGY_LINE_LIST, 5, false, false, "0123"},
        {VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, 4, false, false, "011223"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, 5, false, false, "012132234"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, 5, true, false, "012213234"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, 5, false, false, "120230340"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, 5, true, false, "012023034"},
        {VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY, 9, false, false, "1256"},
        {VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY, 5, false, true, "01231234"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY, 7, false, false, "024"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, 7, false, true, "012543"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, 10, false, true, "012643256840426987"},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, 10, true, false, "024426468"},
        {VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, 9, false, false, "01234567"},
    };
    struct util_arena *arena = new_arena(t);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        const struct state_assembly assembly = {.topology = cases[i].topology, .patch_control_points = 4};
        const struct draw_topology topology = draw_topology(&assembly, cases[i].provoking_last, cases[i].adjacency);
        const struct draw_call call = {.first = 100, .count = cases[i].count};
        for (uint32_t batch = 1; batch <= 3; batch++) {
            test_context("case %zu in batches of %u", i, batch);
            uint32_t corners[32];
            const size_t count = assemble_all(arena, &topology, &call, batch, corners);
            EXPECT_EQ(count, strlen(cases[i].corners));
            for (size_t corner = 0; corner < count; corner++)
                EXPECT_EQ(corners[corner], 100 + cases[i].corners[corner] - '0');
        }
    }
}

enum { INDEX_COUNT = 400 };

static void expect_restart_splits(struct test *t, struct util_arena *arena, VkPrimitiveTopology kind,
                                  uint32_t index_bytes)
{
    const uint32_t restart = UINT32_MAX >> (32 - 8 * index_bytes);
    uint32_t values[INDEX_COUNT];
    uint8_t bytes[4 * INDEX_COUNT];
    for (size_t i = 0; i < INDEX_COUNT; i++) {
        /* Some are one bit away from a restart, and some share a place in the table of repeated indices. */
        const uint32_t others[] = {test_random_below(t, 20), restart - 1, 255, test_random_below(t, 4) << 12};
        values[i] = (test_random_below(t, 12) ? others[test_random_below(t, 4)] : restart) & restart;
        memcpy(bytes + i * index_bytes, &values[i], index_bytes);
    }

    const struct draw_topology topology = draw_topology(&(struct state_assembly){kind, 3, 0, true}, false, true);
    uint32_t *expected = test_alloc(t, sizeof(values) * 6), *actual = test_alloc(t, sizeof(values) * 6);
    size_t count = 0;
    for (uint32_t first = 0, end = 0; first < INDEX_COUNT; first = ++end) {
        while (end < INDEX_COUNT && values[end] != restart)
            end++;
        const struct draw_call run = {.first = first, .count = end - first};
        count += assemble_all(arena, &topology, &run, INDEX_COUNT, expected + count);
    }
    for (size_t i = 0; i < count; i++)
        expected[i] = values[expected[i]] - 3;

    const struct draw_call call = {{bytes, sizeof(bytes)}, index_bytes, .count = INDEX_COUNT, .vertex_offset = -3};
    for (uint32_t batch = 1; batch < INDEX_COUNT; batch *= 7) {
        test_context("topology %d, %u-byte indices, batches of %u", kind, index_bytes, batch);
        EXPECT_EQ(assemble_all(arena, &topology, &call, batch, actual), count);
        EXPECT_BYTES(actual, expected, count * sizeof(*actual));
    }
}

TEST(restart_is_like_separate_draws)
{
    struct util_arena *arena = new_arena(t);
    for (VkPrimitiveTopology kind = 0; kind <= VK_PRIMITIVE_TOPOLOGY_PATCH_LIST; kind++) {
        for (uint32_t index_bytes = 1; index_bytes <= 4; index_bytes *= 2)
            expect_restart_splits(t, arena, kind, index_bytes);
    }
}

TEST(indices_past_the_buffer_are_zero)
{
    uint16_t indices[] = {5, 6, 7, 8, 9};
    const struct draw_topology topology =
        draw_topology(&(struct state_assembly){.primitive_restart = true}, false, false);
    struct draw_call call = {{(uint8_t *)indices, 7}, 2, .first = 1, .count = 4, .vertex_offset = 10};
    uint32_t corners[4];
    EXPECT_EQ(assemble_all(new_arena(t), &topology, &call, 3, corners), 4);
    EXPECT_BYTES(corners, ((uint32_t[]){16, 17, 10, 10}), sizeof(corners));

    call.first = UINT32_MAX;
    EXPECT_EQ(assemble_all(new_arena(t), &topology, &call, 3, corners), 4);
    EXPECT_BYTES(corners, ((uint32_t[]){10, 10, 10, 10}), sizeof(corners));
}

/* With the shortest row the indices have no gap. The next leaves one vertex out, which must not be shaded. */
TEST(a_grid_shades_each_of_its_vertices_once)
{
    enum { QUADS = 200 };
    static const uint32_t rows[] = {QUADS + 1, QUADS + 2, 100000};
    const struct draw_topology topology =
        draw_topology(&(struct state_assembly){VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST}, false, false);
    struct util_arena *arena = new_arena(t);
    for (size_t round = 0; round < ARRAY_COUNT(rows); round++) {
        uint32_t indices[6 * QUADS];
        for (uint32_t i = 0; i < 6 * QUADS; i++)
            indices[i] = 7 + i / 6 + (uint32_t[]){0, 1, 0, 0, 1, 1}[i % 6] + (i % 6 > 1 && i % 6 != 4) * rows[round];
        const struct draw_call call = {{(uint8_t *)indices, sizeof(indices)}, 4, .count = 6 * QUADS};

        struct draw_elements elements;
        struct draw_assembled assembled;
        EXPECT(draw_find_elements(&elements, arena, &topology, &call));
        EXPECT(draw_assemble(&assembled, arena, &topology, &elements, (struct draw_range){0, 2 * QUADS, 0, 1}));
        EXPECT_EQ(assembled.vertex_count, 2 * (QUADS + 1));
        for (uint32_t i = 0; i < 6 * QUADS; i++)
            EXPECT_EQ(assembled.vertex_indices[assembled.primitives.corners[i]], indices[i]);
    }
}
