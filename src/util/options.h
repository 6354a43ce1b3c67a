/* The SCORIA_* variables, read once. A bad value gets a warning that lists the valid ones, and the default. */
#pragma once
#include "util/cpu.h"
#include "util/log.h"

enum util_tier { UTIL_TIER_AUTO, UTIL_TIER_JIT, UTIL_TIER_DIRECT, UTIL_TIER_INTERP };
enum util_check { UTIL_CHECK_OFF, UTIL_CHECK_REPORT, UTIL_CHECK_FATAL };
enum util_device_type { UTIL_DEVICE_CPU, UTIL_DEVICE_INTEGRATED, UTIL_DEVICE_DISCRETE };
enum { UTIL_MAX_THREADS = 256, UTIL_PATH_BYTES = 1024 };

/* What SCORIA_POISON fills undefined memory with. */
enum { UTIL_POISON_BYTE = 0xcd };

struct util_options {
    uint32_t threads;    /* Zero: one for each processor. */
    uint32_t timeout_ms; /* Zero: no watchdog. */
    enum util_tier tier;
    enum util_isa isa_cap;
    enum util_log_level log_level;
    enum util_check check;
    enum util_device_type device_type;
    bool poison;
    bool perf_map;
    bool cache_off;
    bool has_bad_value;
    uint8_t conformance_version[4];
    /* Empty when unset. */
    char cache_dir[UTIL_PATH_BYTES], dump_dir[UTIL_PATH_BYTES], frames_dir[UTIL_PATH_BYTES];
    char trace_file[UTIL_PATH_BYTES], device_log[UTIL_PATH_BYTES];
};

const struct util_options *util_options(void);

/* Reads the environment anew. */
void util_options_read(struct util_options *options);
