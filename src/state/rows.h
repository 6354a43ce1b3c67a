/* The graphics state as rows, from rows.def. A row is what one command sets, and what a pipeline includes or leaves
 * alone as a whole. A *row mask* is a uint64_t with STATE_BIT() of each. */
#pragma once
#include "state/state.h"

/* clang-format off */
enum state_row {
#define STATE(name, ...) STATE_##name,
#include "state/rows.def"
#undef STATE
    STATE_ROW_COUNT,
};
/* clang-format on */
static_assert(STATE_ROW_COUNT < 64, "a row mask has a bit for each row");

#define STATE_BIT(name) (UINT64_C(1) << STATE_##name)

/* Rows that a pipeline has or lacks together. vk/pipeline/state.c says when, and which library brings each group. */
enum state_group {
    STATE_GROUP_INPUT = 1 << 0,
    STATE_GROUP_TESSELLATION = 1 << 1,
    STATE_GROUP_VIEWPORT = 1 << 2,
    STATE_GROUP_RASTERIZATION = 1 << 3,
    STATE_GROUP_MULTISAMPLE = 1 << 4,
    STATE_GROUP_DEPTH_STENCIL = 1 << 5,
    STATE_GROUP_BLEND = 1 << 6,
    STATE_GROUP_OUTPUT = 1 << 7,
    STATE_GROUP_PASS = 1 << 8, /* No pipeline has these: a pass begins with their defaults, and commands set them. */
};

/* What the next draw must work out again when a row has changed. */
enum state_dirty {
    STATE_DIRTY_LINKAGE = 1 << 0,    /* The keys and routines of the stages before setup, and the two below. */
    STATE_DIRTY_ATTRIBUTES = 1 << 1, /* Where vertices are fetched from. */
    STATE_DIRTY_RASTER = 1 << 2,     /* Setup, the tests and the fragment routine. */
};

/* `count` runs of bytes in struct state_graphics. */
struct state_fields {
    uint16_t offset_bytes, size_bytes, count, stride_bytes;
};

#define STATE_NOT_DYNAMIC VK_DYNAMIC_STATE_MAX_ENUM

struct state_row_info {
    enum state_group group;
    struct state_fields fields;
    VkDynamicState dynamic[2]; /* Either makes the row dynamic. */
    enum state_dirty dirty;
};
extern const struct state_row_info state_rows[STATE_ROW_COUNT];

/* What a row holds until it is set. */
extern const struct state_graphics state_defaults;

/* Row masks. `groups` is any enum state_group; STATE_NOT_DYNAMIC gives the rows that have no dynamic state. */
uint64_t state_rows_in(uint32_t groups);
uint64_t state_rows_made_dynamic_by(VkDynamicState dynamic);

/* Copies these rows and touches no others. Returns the enum state_dirty of those that changed. */
uint32_t state_copy_rows(struct state_graphics *restrict to, const struct state_graphics *restrict from, uint64_t rows);
