/* exec: runs command streams.
 *
 * Ownership: an executor holds the working memory of one queue. It borrows the pool and the program context.
 * Threads:   one thread at a time uses an executor; different executors run at once. Any number may run one stream.
 * Order:     a command outside a render pass has finished before the next starts, so barriers there need no command.
 *            Inside a pass, draws are collected and run together, in API order for each pixel. */
#pragma once
#include "exec/commands.h"
#include "exec/query.h"

struct exec_queue;

MUST_USE struct exec_queue *exec_queue_create(struct program_context *programs, struct util_pool *pool);
void exec_queue_destroy(struct exec_queue *queue); /* Accepts NULL. */

/* Runs a primary command buffer's stream, from blank state, with our floating-point state. It stops early when the
 * program context fails, and fails that itself when it runs out of memory: ask program_failure() afterwards. A render
 * pass may stay open from one stream to the next, if both belong to one submission. */
void exec_run(struct exec_queue *queue, const struct exec_stream *stream);

/* Whether the stream is known to end within about the time that waking another thread takes, on a small stack. */
bool exec_stream_is_brief(const struct exec_stream *stream);

/* Whether it stands at an event that is not set. Any thread that keeps the running stream's events alive may ask. */
bool exec_waits_for_host(const struct exec_queue *queue);

/* Names the command, stage and pipeline that the queue is running, for a watchdog on another thread. */
void exec_describe(struct exec_queue *queue, char *text, size_t text_bytes);
