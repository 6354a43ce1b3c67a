/* Gives the columns of rows.def their meaning. */
#include "state/rows.h"

#define AT(member) offsetof(struct state_graphics, member)
#define SIZE(member) sizeof(((struct state_graphics *)0)->member)
#define RUNS(first, last, count, stride_bytes) AT(first), AT(last) + SIZE(last) - AT(first), count, stride_bytes

#define RUN(first, last) RUNS(first, last, 1, 0)
#define FIELD(member) RUN(member, member)
#define FACES(first, last) RUNS(depth_stencil.front.first, depth_stencil.front.last, 2, SIZE(depth_stencil.front))
#define COLORS(first, last)                                                                                            \
    RUNS(blend.attachments[0].first, blend.attachments[0].last, ABI_MAX_COLOR_ATTACHMENTS, SIZE(blend.attachments[0]))
static_assert(AT(depth_stencil.back) == AT(depth_stencil.front) + SIZE(depth_stencil.front), "the faces are an array");
UTIL_ASSERT_FITS(sizeof(struct state_graphics), 16);

#define BY_EITHER(one, other) VK_DYNAMIC_STATE_##one, VK_DYNAMIC_STATE_##other
#define BY(one) VK_DYNAMIC_STATE_##one, VK_DYNAMIC_STATE_##one
#define NEVER STATE_NOT_DYNAMIC, STATE_NOT_DYNAMIC

const struct state_row_info state_rows[STATE_ROW_COUNT] = {
#define STATE(name, group, fields, dynamic, dirty) {STATE_GROUP_##group, {fields}, {dynamic}, STATE_DIRTY_##dirty},
#include "state/rows.def"
#undef STATE
};

const struct state_graphics state_defaults = {
    .multisample = {.samples = 1, .sample_mask = UINT32_MAX},
    .blend.locations = {0, 1, 2, 3, 4, 5, 6, 7},
};
static_assert(ABI_MAX_COLOR_ATTACHMENTS == 8, "each attachment has its default location");

uint64_t state_rows_in(uint32_t groups)
{
    uint64_t rows = 0;
    for (uint32_t row = 0; row < STATE_ROW_COUNT; row++)
        rows |= (uint64_t)((state_rows[row].group & groups) != 0) << row;
    return rows;
}

uint64_t state_rows_made_dynamic_by(VkDynamicState dynamic)
{
    uint64_t rows = 0;
    for (uint32_t row = 0; row < STATE_ROW_COUNT; row++)
        rows |= (uint64_t)(state_rows[row].dynamic[0] == dynamic || state_rows[row].dynamic[1] == dynamic) << row;
    return rows;
}

static ALWAYS_INLINE bool copy_fields(void *restrict to, const void *restrict from, struct state_fields fields)
{
    bool changed = false;
    for (size_t i = 0, at = fields.offset_bytes; i < fields.count; i++, at += fields.stride_bytes) {
        if (memcmp((uint8_t *)to + at, (const uint8_t *)from + at, fields.size_bytes) != 0) {
            memcpy((uint8_t *)to + at, (const uint8_t *)from + at, fields.size_bytes);
            changed = true;
        }
    }
    return changed;
}

/* This runs for each pipeline that is bound. Written out row by row, most rows take one comparison. */
uint32_t state_copy_rows(struct state_graphics *restrict to, const struct state_graphics *restrict from, uint64_t rows)
{
    uint32_t dirtied = 0;
#define STATE(name, group, fields, dynamic, dirty)                                                                     \
    if (rows >> STATE_##name & 1 && copy_fields(to, from, (struct state_fields){fields}))                              \
        dirtied |= STATE_DIRTY_##dirty;
#include "state/rows.def"
#undef STATE
    return dirtied;
}
