/* What a pass does to its attachments' memory, which programs cannot all observe. */
#include "harness/test.h"
#include "raster/raster.h"

enum { SIDE = 80, SAMPLES = 4, SURFACE_BYTES = SIDE * SIDE, UNTOUCHED = 0x5a };

struct machine {
    struct program_context *programs;
    struct util_pool *pool;
    struct program_worker *workers[UTIL_MAX_THREADS];
    struct raster *raster;
};

static void stop_machine(void *argument)
{
    struct machine *machine = argument;
    EXPECT(!program_failure(machine->programs));
    raster_destroy(machine->raster);
    for (uint32_t seat = 0; seat < util_pool_seats(machine->pool); seat++)
        program_worker_destroy(machine->workers[seat]);
    util_pool_destroy(machine->pool);
    program_context_destroy(machine->programs);
}

static struct raster *start_raster(struct test *t)
{
    struct machine *machine = test_alloc(t, sizeof(*machine));
    machine->programs = program_context_create();
    machine->pool = util_pool_create(NULL);
    EXPECT(machine->programs && machine->pool);
    for (uint32_t seat = 0; seat < util_pool_seats(machine->pool); seat++)
        machine->workers[seat] = program_worker_create(machine->programs);
    machine->raster = raster_create(machine->programs, machine->pool, machine->workers);
    EXPECT(machine->raster);
    test_defer(t, stop_machine, machine);
    return machine->raster;
}

static struct format_surface surface_new(struct test *t, uint32_t samples, uint32_t layers)
{
    size_t layer_bytes = (size_t)SURFACE_BYTES * samples;
    return (struct format_surface){
        .memory = memset(test_alloc(t, layer_bytes * layers), UNTOUCHED, layer_bytes * layers),
        .sheet_stride_bytes = layer_bytes,
        .sample_stride_bytes = SURFACE_BYTES,
        .row_stride_bytes = 4 * SIDE,
        .block_bytes = 1,
        .tiling = FORMAT_TILED,
        .samples = samples,
        .format = VK_FORMAT_R8_UNORM,
    };
}

static void expect_layer(const struct format_surface *surface, uint32_t layer, uint8_t value)
{
    for (size_t i = 0; i < surface->sheet_stride_bytes; i++)
        EXPECT_EQ(surface->memory[layer * surface->sheet_stride_bytes + i], value);
}

static struct raster_pass clearing_pass(struct format_surface surface, VkAttachmentStoreOp store)
{
    return (struct raster_pass){
        .attachments =
            {{.surface = surface, .load = VK_ATTACHMENT_LOAD_OP_CLEAR, .store = store, .clear.color = {{0.2f}}}},
        .area.extent = {SIDE, SIDE},
        .layer_count = 1,
    };
}

TEST(samples_that_are_not_stored_reach_their_image_only_across_a_flush)
{
    struct raster *raster = start_raster(t);
    for (uint32_t flushes = 0; flushes < 2; flushes++) {
        struct raster_pass pass = clearing_pass(surface_new(t, SAMPLES, 1), VK_ATTACHMENT_STORE_OP_DONT_CARE);
        pass.attachments[0].resolve = surface_new(t, 1, 1);
        pass.attachments[0].resolve_mode = VK_RESOLVE_MODE_AVERAGE_BIT;
        raster_begin_pass(raster, &pass);
        if (flushes)
            raster_flush(raster);
        raster_end_pass(raster);
        expect_layer(&pass.attachments[0].resolve, 0, 51);
        expect_layer(&pass.attachments[0].surface, 0, flushes ? 51 : UNTOUCHED);
    }
}

TEST(clears_reach_the_views_of_the_mask_and_no_other_layer)
{
    struct raster *raster = start_raster(t);
    struct raster_pass pass = clearing_pass(surface_new(t, 1, 4), VK_ATTACHMENT_STORE_OP_STORE);
    pass.view_mask = 5;
    raster_begin_pass(raster, &pass);
    raster_flush(raster);
    for (uint32_t layer = 0; layer < 4; layer++)
        expect_layer(&pass.attachments[0].surface, layer, layer % 2 ? UNTOUCHED : 51);
    raster_add_clear(raster, 0, &(VkClearValue){.color = {{1}}}, &(VkClearRect){pass.area, 0, 1});
    raster_end_pass(raster);
    for (uint32_t layer = 0; layer < 4; layer++)
        expect_layer(&pass.attachments[0].surface, layer, layer % 2 ? UNTOUCHED : 255);
}
