/* Compiled code on disk, by key. A cache never fails: what cannot be read is a miss, and what cannot be written is
 * forgotten. Any number of threads and processes may use one folder at once. */
#pragma once
#include "util/util.h"

enum { PROGRAM_DISK_CACHE_SHARDS = 64, PROGRAM_DISK_CACHE_SHARD_BYTES = 4 << 20 };

/* Returns what was stored, to be freed with free(), or NULL. The options name the folder. */
MUST_USE uint8_t *program_disk_cache_load(const struct util_options *options, struct util_digest key,
                                          size_t *size_bytes);
void program_disk_cache_store(const struct util_options *options, struct util_digest key, const uint8_t *bytes,
                              size_t size_bytes);
