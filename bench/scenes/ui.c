/* ui: panels of scrolling lists, rebuilt and re-recorded every frame as an immediate-mode GUI is.
 */
#include "bench.h"
#include "shaders.h"
#include "textures.h"

enum { PANEL_COLUMNS = 8, PANEL_ROWS = 5, PANELS = PANEL_COLUMNS * PANEL_ROWS, ITEMS = 24 };
enum { MAX_GLYPHS = 6, MAX_QUADS = PANELS * (2 + ITEMS * (1 + MAX_GLYPHS)) };
enum { ICON_SHEETS = 8, CELLS = 8, GLYPH_SIZE = 16, FONT_SIZE = CELLS * GLYPH_SIZE };

typedef struct {
    float x, y, width, height;
} Box;

typedef struct {
    float x, y, u, v;
    uint32_t color;
} UiVertex;

typedef struct {
    Vec4 tint;
    float scale_x, scale_y, origin_x, origin_y;
} UiConstants;

typedef struct {
    Image target;
    Pass pass;
    Pipeline pipeline;
    VkDescriptorSet font, paper, icons[ICON_SHEETS];
    Buffer vertices, indices;
    uint32_t seed;
    VkCommandBuffer cmd;
    uint32_t quads, drawn_quads;
} Ui;

/* Made-up letters: random strokes between the points of a 3 x 3 grid, with soft edges. */
static void draw_glyph(uint8_t *cell, Rng *rng)
{
    for (int stroke = 0; stroke < 4; stroke++) {
        uint32_t from = rng_below(rng, 9), to = (from + 1 + rng_below(rng, 8)) % 9;
        uint32_t from_row = from / 3, to_row = to / 3;
        Vec3 a = {3.5f + from % 3 * 4, 2.5f + from_row * 5, 0};
        Vec3 line = sub((Vec3){3.5f + to % 3 * 4, 2.5f + to_row * 5, 0}, a);
        for (int y = 0; y < GLYPH_SIZE; y++) {
            for (int x = 0; x < GLYPH_SIZE; x++) {
                Vec3 p = sub((Vec3){x, y, 0}, a);
                Vec3 off = sub(p, scale(line, saturate(dot(p, line) / dot(line, line))));
                uint8_t ink = (uint8_t)(255 * saturate(1.4f - sqrtf(dot(off, off))));
                if (ink > cell[y * FONT_SIZE + x])
                    cell[y * FONT_SIZE + x] = ink;
            }
        }
    }
}

static Image create_font(Gpu *gpu, Rng *rng)
{
    uint8_t texels[FONT_SIZE * FONT_SIZE] = {0};
    for (int i = 0; i < CELLS * CELLS; i++)
        draw_glyph(&texels[(i / CELLS * FONT_SIZE + i % CELLS) * GLYPH_SIZE], rng);
    ImageDesc desc = {
        VK_FORMAT_R8_UNORM,
        FONT_SIZE,
        FONT_SIZE,
        VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .swizzle = {VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_ONE, VK_COMPONENT_SWIZZLE_ONE,
                    VK_COMPONENT_SWIZZLE_R},
    };
    Image font = image_create(gpu, desc);
    image_upload(gpu, &font, texels, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    return font;
}

static VkDescriptorSet create_sheet(Bench *bench, Ui *ui, VkSampler sampler, Pattern *pattern)
{
    VkExtent2D size = random_extent(&bench->rng, 96);
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    Image image =
        image_create(&bench->gpu, (ImageDesc){VK_FORMAT_R8G8B8A8_UNORM, size.width, size.height, .usage = usage});
    uint32_t texels[192 * 192];
    pattern_paint(texels, size.width, size.height, pattern, &bench->rng);
    image_upload(&bench->gpu, &image, texels, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    return set_create(&bench->gpu, &ui->pipeline, &(Binding){.image = &image, sampler});
}

static void setup(Bench *bench, void *state)
{
    Ui *ui = state;
    Gpu *gpu = &bench->gpu;
    ui->seed = rng_next(&bench->rng);
    ui->target = bench_output_target(bench, WIDTH, HEIGHT);
    ui->pass = pass_create(gpu, (PassDesc){.colors = {&ui->target}, .clear.float32 = {0.04f, 0.047f, 0.067f, 1}});
    PipelineDesc desc = {
        .pass = &ui->pass,
        .vertex = &ui_vert,
        .fragment = &ui_frag,
        .bindings = {BIND_TEXTURE},
        .push_size = sizeof(UiConstants),
        .attributes = {VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R8G8B8A8_UNORM},
        .stride = sizeof(UiVertex),
        .blend = BLEND_ALPHA,
    };
    ui->pipeline = pipeline_create(gpu, desc);

    VkSampler sampler = sampler_create(gpu, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, false);
    Image font = create_font(gpu, &bench->rng);
    ui->font = set_create(gpu, &ui->pipeline, &(Binding){.image = &font, sampler});
    ui->paper = create_sheet(bench, ui, sampler, pattern_grime);
    for (int i = 0; i < ICON_SHEETS; i++)
        ui->icons[i] = create_sheet(bench, ui, sampler, pattern_confetti);

    ui->vertices = buffer_create(gpu, MAX_QUADS * 4 * sizeof(UiVertex), VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, NULL);
    ui->indices = buffer_create(gpu, MAX_QUADS * 6 * sizeof(uint16_t), VK_BUFFER_USAGE_INDEX_BUFFER_BIT, NULL);
    static const uint16_t corners[] = {0, 1, 2, 2, 1, 3};
    for (int i = 0; i < MAX_QUADS * 6; i++)
        ((uint16_t *)ui->indices.data)[i] = i / 6 * 4 + corners[i % 6];
}

static void add_quad(Ui *ui, Box box, Box uv, Vec4 color)
{
    UiVertex *out = (UiVertex *)ui->vertices.data + 4 * ui->quads++;
    uint32_t packed = pack_rgba8(color);
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 2; x++)
            *out++ = (UiVertex){box.x + x * box.width, box.y + y * box.height, uv.x + x * uv.width,
                                uv.y + y * uv.height, packed};
}

static Box random_cell(Rng *rng)
{
    uint32_t cell = rng_below(rng, CELLS * CELLS);
    uint32_t column = cell % CELLS, row = cell / CELLS;
    return (Box){(float)column / CELLS, (float)row / CELLS, 1.0f / CELLS, 1.0f / CELLS};
}

/* Draws the quads added since the last call, moved by (x, y). */
static void flush(Ui *ui, VkDescriptorSet texture, Vec3 tint, float x, float y)
{
    cmd_bind_set(ui->cmd, &ui->pipeline, texture);
    cmd_push(ui->cmd, &ui->pipeline, &(UiConstants){vec4(tint, 1), 2.0f / WIDTH, 2.0f / HEIGHT, x, y});
    vkCmdDrawIndexed(ui->cmd, 6 * (ui->quads - ui->drawn_quads), 1, 6 * ui->drawn_quads, 0, 0);
    ui->drawn_quads = ui->quads;
}

static void clip(Ui *ui, int x, int y, uint32_t width, uint32_t height)
{
    vkCmdSetScissor(ui->cmd, 0, 1, &(VkRect2D){{x, y}, {width, height}});
}

static void draw_item(Ui *ui, Rng *rng, Vec3 accent, float x, float y)
{
    const Vec3 white = {1, 1, 1};
    add_quad(ui, (Box){0, 0, 15, 15}, random_cell(rng), vec4(white, 1));
    flush(ui, ui->icons[rng_below(rng, ICON_SHEETS)], white, x, y);
    uint32_t glyphs = 2 + rng_below(rng, MAX_GLYPHS - 1);
    for (uint32_t i = 0; i < glyphs; i++)
        add_quad(ui, (Box){19 + 14 * i, 0, 15, 15}, random_cell(rng), vec4(white, 0.95f));
    flush(ui, ui->font, mix(white, accent, rng_range(rng, 0, 0.5f)), x, y);
}

static void draw_panel(Ui *ui, Rng *rng, int x, int y, float time)
{
    const int width = WIDTH / PANEL_COLUMNS - 8, height = HEIGHT / PANEL_ROWS - 8, title = 18;
    const Box whole = {0, 0, 1, 1};
    Vec3 accent = hue(rng_range(rng, 0, 1));
    clip(ui, x, y, width, height);
    add_quad(ui, (Box){0, 0, width, height}, whole, (Vec4){0.25f, 0.27f, 0.36f, 0.8f});
    flush(ui, ui->paper, mix((Vec3){1, 1, 1}, accent, 0.3f), x, y);
    add_quad(ui, (Box){0, 0, width, title}, whole, (Vec4){1, 1, 1, 0.9f + 0.1f * sinf(time)});
    flush(ui, ui->paper, accent, x, y);

    /* Offsets of 1/8 + n/4 pixels are exact in any rasterizer, and keep edges off pixel centres. */
    float scroll = 0.125f + roundf(24 + 24 * sinf(2 * time + rng_range(rng, 0, TAU))) / 4;
    for (int item = 0; item < ITEMS; item++) {
        int left = x + 6 + item % 2 * width / 2;
        clip(ui, left, y + title, 96, height - title);
        draw_item(ui, rng, accent, left + 0.125f, y + title + 4 + (item >> 1) * 16 - scroll);
    }
}

static void frame(Bench *bench, void *state, Frame frame)
{
    Ui *ui = state;
    Rng rng = {ui->seed};
    ui->quads = ui->drawn_quads = 0;
    ui->cmd = gpu_begin(&bench->gpu);
    cmd_begin_pass(ui->cmd, &ui->pass);
    cmd_bind(ui->cmd, &ui->pipeline, VK_NULL_HANDLE);
    cmd_bind_vertices(ui->cmd, &ui->vertices);
    vkCmdBindIndexBuffer(ui->cmd, ui->indices.handle, 0, VK_INDEX_TYPE_UINT16);
    for (int i = 0; i < PANELS; i++)
        draw_panel(ui, &rng, 4 + i % PANEL_COLUMNS * WIDTH / PANEL_COLUMNS, 4 + i / PANEL_COLUMNS * HEIGHT / PANEL_ROWS,
                   frame.time);
    vkCmdEndRenderPass(ui->cmd);
    bench_present(bench, &ui->target);
}

const Scene scene_ui = {"ui", .state_size = sizeof(Ui), setup, frame};
