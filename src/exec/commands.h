/* The command stream: what a command buffer records, with no handle in it.
 *
 * Ownership: a stream copies each command. What a command points to must live until the stream has last run: memory,
 *            shaders, pools and events by Vulkan's rules, and anything else by exec_stream_copy().
 * Failure:   recording returns nothing. A stream that could not grow sets `failed`, and must not be run.
 * State:     only the executor keeps bound state, and each command changes what it names and nothing else. So a
 *            secondary stream, or a generated sequence, simply runs on its primary's state, pass and queries. */
#pragma once
#include "abi/geometry.h"
#include "abi/report.h"
#include "accel/accel.h"
#include "exec/query.h"
#include "exec/ray_pipeline.h"
#include "exec/tokens.h"
#include "exec/transfer.h"
#include "raster/raster.h"
#include "state/rows.h"

/* For exec_stream_is_brief(): the estimate so far, and what it needs of the bound state. */
struct exec_cost {
    uint64_t total;
    uint32_t stages[SHADER_STAGE_COUNT]; /* Of one invocation or workgroup. */
    uint32_t pass_samples;
};

/* A zeroed struct with the first three members set is an empty stream. */
struct exec_stream {
    void *(*allocate)(void *owner, size_t size_bytes); /* Aligned to 16 bytes. */
    void (*free)(void *owner, void *memory);
    void *owner;
    bool failed;

    struct exec_chunk *first, *current;
    struct exec_cost cost;
};

/* Room for what exec_stream_copy() keeps. It is as long as that needs. */
struct exec_cmd_data {
    uint64_t unused;
};

/* Overwrites bytes of one row of the struct state_graphics. */
struct exec_cmd_set_state {
    uint16_t row, offset_bytes, size_bytes;
    _Alignas(8) uint8_t bytes[];
};

/* Overwrites bytes of a bind point's struct abi_resources. */
struct exec_cmd_set_resources {
    uint16_t bind_point, offset_bytes, size_bytes;
    _Alignas(8) uint8_t bytes[];
};

/* A pipeline or a shader object: replaces the shaders of some stages, and some rows of the state. */
struct exec_cmd_bind_shaders {
    uint32_t stage_mask;
    struct program_shader *shaders[SHADER_STAGE_COUNT];
    struct abi_name name;
    const struct state_graphics *state;
    uint64_t row_mask;
    const struct exec_ray_pipeline *rays; /* In place of the shaders of ray stages. */
};

struct exec_cmd_bind_vertex_buffer {
    uint32_t binding;
    struct abi_span span;
};

struct exec_cmd_bind_index_buffer {
    struct abi_span span;
    uint32_t index_bytes;
};

struct exec_cmd_bind_feedback_buffer {
    uint32_t binding;
    struct abi_span span;
};

/* Any direct draw; a multi-draw is one of these for each `draw_index`. */
struct exec_cmd_draw {
    uint32_t first, count; /* Vertices, or indices. */
    uint32_t first_instance, instance_count;
    int32_t vertex_offset;
    uint32_t draw_index;
    bool indexed;
};

struct exec_cmd_draw_indirect {
    const void *commands;
    const uint32_t *count; /* NULL: `max_count` draws. */
    uint32_t max_count, stride_bytes;
    bool indexed;
};

struct exec_cmd_draw_byte_count {
    const uint32_t *counter;
    uint32_t counter_offset_bytes, vertex_stride_bytes;
    uint32_t first_instance, instance_count;
};

/* Without `commands` it is one draw of `groups`. */
struct exec_cmd_draw_meshes {
    const void *commands;
    const uint32_t *count; /* NULL: `max_count` draws. */
    uint32_t max_count, stride_bytes;
    uint32_t groups[3];
};

struct exec_cmd_dispatch {
    uint32_t base[3], count[3];
    const uint32_t *indirect_count; /* Replaces `count` unless NULL. */
};

/* What is not NULL of the last two replaces the size, or everything. */
struct exec_cmd_trace_rays {
    VkTraceRaysIndirectCommand2KHR launch;
    const VkTraceRaysIndirectCommandKHR *indirect_size;
    const void *indirect_launch;
};

struct exec_cmd_build_structures {
    const struct accel_build *builds;
    uint32_t count;
};

struct exec_cmd_copy_structure {
    struct accel_copy copy;
};

struct exec_cmd_query_structure {
    const uint8_t *structure;
    const struct exec_query_pool *pool;
    uint32_t query;
};

/* A resumed pass begins anew, with attachments that load; a suspended one stores and does not resolve. */
struct exec_cmd_begin_pass {
    struct raster_pass pass;
};

struct exec_cmd_end_pass {
    uint64_t unused;
};

/* One attachment and rectangle of vkCmdClearAttachments. Under multiview, the views replace the layers. */
struct exec_cmd_clear_attachment {
    VkClearAttachment attachment;
    VkClearRect rect;
};

/* Only needed inside a pass. A barrier is local when it is by region and all its stages are framebuffer-space. */
struct exec_cmd_barrier {
    bool framebuffer_local;
};

struct exec_cmd_transfer {
    struct exec_transfer transfer;
};

struct exec_cmd_copy_memory_indirect {
    VkDeviceAddress address; /* Of the first VkCopyMemoryIndirectCommandKHR. */
    uint64_t stride_bytes;
    uint32_t count;
};

struct exec_cmd_copy_to_image_indirect {
    VkDeviceAddress address; /* Of one VkCopyMemoryToImageIndirectCommandKHR. */
    const struct format_image *image;
    VkImageSubresourceLayers subresource;
};

struct exec_cmd_execute {
    const struct exec_stream *secondary;
};

struct exec_cmd_generated {
    const struct exec_token_layout *layout;
    const struct exec_execution_set *set; /* May be NULL. */
    VkDeviceAddress address;              /* Of the sequences. */
    uint64_t size_bytes;
    VkDeviceAddress count_address; /* Zero: `max_count` sequences. */
    uint32_t max_count, max_draw_count;
};

struct exec_cmd_set_event {
    struct exec_event *event;
    bool set;
};

struct exec_cmd_wait_event {
    const struct exec_event *event;
};

/* Under multiview these three fill one query for each view by themselves. */
struct exec_cmd_begin_query {
    const struct exec_query_pool *pool;
    uint32_t query, stream;
};

struct exec_cmd_end_query {
    const struct exec_query_pool *pool;
    uint32_t query;
};

struct exec_cmd_write_timestamp {
    const struct exec_query_pool *pool;
    uint32_t query;
};

struct exec_cmd_reset_queries {
    struct exec_query_range range;
};

struct exec_cmd_copy_queries {
    struct exec_query_read read;
};

/* Begins conditional rendering, or with a NULL predicate ends it. */
struct exec_cmd_set_condition {
    const uint32_t *predicate;
    bool inverted;
};

/* Begins or ends transform feedback. Counters are by binding, and may be NULL. */
struct exec_cmd_set_feedback {
    uint32_t *counters[SHADER_MAX_XFB_BUFFERS];
    bool active;
};

/* Opens one of the application's labels for the trace or, with NULL, closes the innermost. */
struct exec_cmd_set_label {
    const char *text;
};

/* clang-format off */
enum exec_op {
#define COMMAND(name, ...) EXEC_OP_##name,
#include "exec/commands.def"
#undef COMMAND
};
/* clang-format on */

void exec_record(struct exec_stream *stream, enum exec_op op, const void *command, size_t size_bytes);

/* EXEC_RECORD(stream, set_event, .event = event, .set = true) */
#define EXEC_RECORD(stream, name, ...)                                                                                 \
    exec_record(stream, EXEC_OP_##name, &(struct exec_cmd_##name){__VA_ARGS__}, sizeof(struct exec_cmd_##name))

void exec_record_end_pass(struct exec_stream *stream);
/* The offsets count from the start of the struct state_graphics or abi_resources. */
void exec_record_state(struct exec_stream *stream, enum state_row row, size_t offset_bytes, const void *data,
                       size_t size_bytes);
void exec_record_resources(struct exec_stream *stream, enum shader_bind_point bind_point, size_t offset_bytes,
                           const void *data, size_t size_bytes);

/* Memory that lasts until the stream is reset, aligned to 16 bytes: for push descriptors, dynamic buffers and inline
 * updates. It is a copy of `data`, or zero if that is NULL. Returns NULL when the stream has failed. */
MUST_USE void *exec_stream_copy(struct exec_stream *stream, const void *data, size_t size_bytes);

/* Empties the stream and clears `failed`. The first keeps the memory, and the second gives it back. */
void exec_stream_reset(struct exec_stream *stream);
void exec_stream_free(struct exec_stream *stream);
