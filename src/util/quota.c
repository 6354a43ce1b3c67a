/* The processors and memory that this process may use. A container's share is in its cgroup, not in sysconf(). */
#include "util/cpu.h"
#include "util/options.h"
#include "util/thread.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Reads the numbers at the start of a cgroup file, and returns how many there are. "max" and -1 count as none. */
static int read_numbers(const char *folder, const char *name, uint64_t numbers[2])
{
    char path[2 * UTIL_PATH_BYTES], text[64];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(text, sizeof(text), file);
    fclose(file);

    int count = 0;
    while (at && count < 2 && *at >= '0' && *at <= '9') {
        numbers[count++] = strtoull(at, &at, 10);
        at += *at == ' ';
    }
    return count;
}

static uint64_t cpu_limit(const char *folder)
{
    uint64_t quota[2], period[2];
    if (read_numbers(folder, "cpu.max", quota) == 2 && quota[1])
        return DIV_ROUND_UP(quota[0], quota[1]);
    if (read_numbers(folder, "cpu.cfs_quota_us", quota) && read_numbers(folder, "cpu.cfs_period_us", period) &&
        period[0])
        return DIV_ROUND_UP(quota[0], period[0]);
    return UINT64_MAX;
}

static uint64_t memory_limit(const char *folder)
{
    uint64_t limit[2];
    bool found = read_numbers(folder, "memory.max", limit) || read_numbers(folder, "memory.limit_in_bytes", limit);
    return found ? limit[0] : UINT64_MAX;
}

/* The number after `key` at the start of a line, or `fallback`. */
static uint64_t read_field(const char *folder, const char *name, const char *key, uint64_t fallback)
{
    char path[2 * UTIL_PATH_BYTES], line[128];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return fallback;
    uint64_t number = fallback;
    while (fgets(line, sizeof(line), file)) {
        if (strncmp(line, key, strlen(key)) == 0)
            number = strtoull(line + strlen(key), NULL, 10);
    }
    fclose(file);
    return number;
}

static uint64_t memory_headroom(const char *folder)
{
    uint64_t limit_bytes = memory_limit(folder);
    if (limit_bytes == UINT64_MAX)
        return limit_bytes;
    uint64_t used_bytes =
        read_field(folder, "memory.stat", "anon ", 0) + read_field(folder, "memory.stat", "total_rss ", 0);
    return limit_bytes - MIN(used_bytes, limit_bytes);
}

/* The least limit of our cgroups and their ancestors: in the unified hierarchy, and in version 1's for `controller`. */
static uint64_t least_limit(const char *controller, uint64_t (*limit_of)(const char *folder))
{
    uint64_t least = UINT64_MAX;
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return least;

    char line[UTIL_PATH_BYTES], folder[UTIL_PATH_BYTES + 32];
    while (fgets(line, sizeof(line), file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group || (*controllers && !strstr(controllers, controller)))
            continue;
        int root_length = snprintf(folder, sizeof(folder), "/sys/fs/cgroup/%s", controllers);
        snprintf(folder + root_length, sizeof(folder) - (size_t)root_length, "%s", group[1] ? group : "");
        for (char *cut = folder + strlen(folder); cut; cut = strrchr(folder + root_length, '/')) {
            *cut = '\0';
            uint64_t limit = limit_of(folder);
            least = MIN(least, limit);
        }
    }
    fclose(file);
    return least;
}

uint32_t util_cpu_count(void)
{
    uint64_t count = util_threads_processor_count();
    uint64_t quota = least_limit("cpu", cpu_limit);
    return (uint32_t)CLAMP(MIN(count, quota), 1U, (uint64_t)UTIL_MAX_THREADS);
}

uint64_t util_memory_bytes(void)
{
    uint64_t ram_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t quota_bytes = least_limit("memory", memory_limit);
    return MIN(ram_bytes, quota_bytes);
}

uint64_t util_free_memory_bytes(void)
{
    uint64_t ram_bytes = read_field("/proc", "meminfo", "MemAvailable:", UINT64_MAX >> 10) << 10;
    uint64_t quota_bytes = least_limit("memory", memory_headroom);
    return MIN(ram_bytes, quota_bytes);
}
