/* What setup promises the tiles: which bins list a primitive, in what order, and what its planes say. */
#include "compiler/shader.h"
#include "harness/test.h"
#include "setup/setup.h"

enum { STRIDE_WORDS = 8, MAX_TRIANGLES = 100 };

struct scene {
    struct util_arena arena, scratch;
    struct setup_target target;
    uint32_t side_pixels, count;
    _Alignas(16) uint32_t vertices[3 * MAX_TRIANGLES][STRIDE_WORDS];
    struct abi_primitive primitives[MAX_TRIANGLES];
};

static void free_scene(void *argument)
{
    struct scene *scene = argument;
    util_arena_free(&scene->arena);
    util_arena_free(&scene->scratch);
}

static struct scene *scene_new(struct test *t, uint32_t side_pixels, uint32_t layers)
{
    struct scene *scene = test_alloc(t, sizeof(*scene));
    scene->side_pixels = side_pixels;
    setup_target_init(&scene->target, (VkRect2D){.extent = {side_pixels, side_pixels}}, layers, false,
                      VK_FORMAT_D32_SFLOAT);
    test_defer(t, free_scene, scene);
    return scene;
}

/* A right angle at (x, y) with legs of this size. Its depth grows from `depth` by a half along the first. */
static void add_triangle(struct scene *scene, float x, float y, float size, float depth, uint32_t layer)
{
    uint32_t id = scene->count++;
    scene->primitives[id].id = id;
    for (uint32_t corner = 0; corner < 3; corner++) {
        float scale = 2 / (float)scene->side_pixels;
        const float position[] = {(x + (corner == 1 ? size : 0)) * scale - 1,
                                  (y + (corner == 2 ? size : 0)) * scale - 1, depth + (corner == 1 ? 0.5f : 0), 1};
        memcpy(scene->vertices[3 * id + corner], position, sizeof(position));
        scene->vertices[3 * id + corner][4] = layer;
        scene->primitives[id].vertices[corner] = (uint16_t)(3 * id + corner);
    }
}

static const struct setup_bins *bin(struct scene *scene)
{
    float side = (float)scene->side_pixels;
    struct state_graphics graphics = {
        .viewports = {1, {{0, 0, side, side, 0, 1}}, {{.extent = {scene->side_pixels, scene->side_pixels}}}},
        .multisample.samples = 1,
    };
    struct abi_vertex_layout layout = {0};
    util_bit_set(layout.slots, SHADER_SLOT_LAYER);
    struct setup_state state;
    EXPECT(setup_state_init(&state, &scene->arena, &scene->target, &graphics, ABI_TRIANGLES, &layout, NULL));
    struct abi_batch batch = {
        .vertices = scene->vertices[0], .primitives = scene->primitives, .primitive_count = scene->count};
    const struct setup_bins *bins = setup_bin_batch(&scene->arena, &scene->scratch, &state, &batch);
    EXPECT(bins);
    return bins;
}

TEST(sorting_keeps_the_order_of_equal_keys)
{
    const uint32_t counts[] = {0, 1, 20, 3000}, ranges[] = {1, 7, 2048, 2049, 2048 << SETUP_BIN_BITS};
    for (uint32_t i = 0; i < ARRAY_COUNT(counts) * ARRAY_COUNT(ranges); i++) {
        uint32_t count = counts[i % ARRAY_COUNT(counts)], range = ranges[i / ARRAY_COUNT(counts)];
        struct setup_item *items = test_alloc(t, 2 * sizeof(*items) * (count + 1));
        uint32_t *keys = test_alloc(t, sizeof(*keys) * (count + 1));
        for (uint32_t k = 0; k < count; k++) {
            keys[k] = 1000 + test_random_below(t, range);
            items[k] = (struct setup_item){keys[k], k};
        }
        const struct setup_item *sorted = setup_sort_items(items, items + count, count);
        for (uint32_t k = 0; k < count; k++) {
            EXPECT_EQ(sorted[k].key, keys[sorted[k].index]);
            EXPECT(k == 0 || sorted[k - 1].key < sorted[k].key ||
                   (sorted[k - 1].key == sorted[k].key && sorted[k - 1].index < sorted[k].index));
        }
    }
}

/* Every third triangle crosses the near plane, and so takes the other way through setup. */
TEST(bins_list_primitives_in_order_by_layer)
{
    enum { LAYERS = 3 };
    struct scene *scene = scene_new(t, 256, LAYERS);
    for (uint32_t i = 0; i < MAX_TRIANGLES; i++)
        add_triangle(scene, 70, 130, 40, i % 3 ? 0 : -0.25f, i % (LAYERS + 1));
    const struct setup_bins *bins = bin(scene);
    EXPECT_EQ(bins->unclipped_count, MAX_TRIANGLES);
    EXPECT_EQ(bins->bin_count, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++) {
        const struct setup_bin *listed = &bins->bins[layer];
        EXPECT_EQ(listed->key, (layer << SETUP_BIN_BITS) + 2 * 4 + 1);
        EXPECT_EQ(listed->count, MAX_TRIANGLES / (LAYERS + 1));
        for (uint32_t i = 0; i < listed->count; i++)
            EXPECT_EQ(bins->primitives[listed->primitives[i]].planes.id, i * (LAYERS + 1) + layer);
    }
}

TEST(largest_target_has_a_bounded_number_of_bins)
{
    struct scene *scene = scene_new(t, SETUP_MAX_EXTENT_PIXELS, 1);
    add_triangle(scene, 0, 0, SETUP_MAX_EXTENT_PIXELS, 0, 0);
    EXPECT_EQ(bin(scene)->bin_count, 1 << SETUP_BIN_BITS);
}

TEST(planes_are_the_same_with_and_without_clipping)
{
    struct scene *scene = scene_new(t, 256, 1);
    add_triangle(scene, 16, 32, 64, 0.25f, 0);
    add_triangle(scene, 16, 32, 64, -0.25f, 0);
    add_triangle(scene, 16, 32, 64, -0.75f, 0);
    const struct setup_bins *bins = bin(scene);
    EXPECT_EQ(bins->unclipped_count, 2);
    for (uint32_t i = 0; i < 2; i++) {
        const struct abi_planes *planes = &bins->primitives[i].planes;
        double along = (planes->origin_x + 0.5 - 16) / 64, down = (planes->origin_y + 0.5 - 32) / 64;
        EXPECT_NEAR(planes->z.origin, (i ? -0.25 : 0.25) + along / 2, 1e-7);
        EXPECT_NEAR(planes->z.dx, 0.5 / 64, 0);
        EXPECT_NEAR(planes->u.origin, along, 1e-7);
        EXPECT_NEAR(planes->v.origin, down, 1e-7);
        EXPECT_NEAR(planes->v.dy, 1.0 / 64, 0);
        EXPECT_NEAR(planes->q.origin, 1, 0);
    }
}
