/* Code takes whole pages, since a page that another thread may be running can never be made writable again. The pages
 * come from regions of 64, so a routine costs one mprotect(), or two where it reuses pages, and freeing it costs no
 * system call. Neighbours with equal rights are one mapping to the kernel, which limits their number. Code that is
 * larger than a region has one of its own. */
#include "program/code/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REGION_PAGES = 64 };

struct program_region {
    struct program_region *next;
    char *memory;
    size_t size_bytes;
    uint64_t taken, sealed; /* A bit for each page: it holds code; it has been made executable. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct program_region *regions;

static size_t page_bytes(void)
{
    return (size_t)getpagesize();
}

static uint64_t pages_for(size_t size_bytes)
{
    size_t count = DIV_ROUND_UP(size_bytes, page_bytes());
    return count >= REGION_PAGES ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static struct program_region *add_region(size_t size_bytes)
{
    struct program_region *region = malloc(sizeof(*region));
    if (!region)
        return NULL;
    size_bytes = MAX(size_bytes, REGION_PAGES * page_bytes());
    char *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        free(region);
        return NULL;
    }
    *region = (struct program_region){regions, memory, size_bytes};
    regions = region;
    return region;
}

/* The first region with room for these pages, and where in it. */
static struct program_region *find_room(uint64_t pages, uint32_t *first)
{
    const uint32_t last = (uint32_t)__builtin_clzll(pages);
    for (struct program_region *region = regions; region; region = region->next) {
        for (*first = 0; region->taken != UINT64_MAX && *first <= last; ++*first) {
            if (!(region->taken & pages << *first))
                return region;
        }
    }
    *first = 0;
    return NULL;
}

static void give_back(struct program_region *region, const char *memory, size_t size_bytes)
{
    pthread_mutex_lock(&lock);
    region->taken &= ~(pages_for(size_bytes) << (size_t)(memory - region->memory) / page_bytes());
    const bool is_empty = !region->taken;
    if (is_empty) {
        struct program_region **link = &regions;
        while (*link != region)
            link = &(*link)->next;
        *link = region->next;
    }
    pthread_mutex_unlock(&lock);
    if (is_empty) {
        munmap(region->memory, region->size_bytes);
        free(region);
    }
}

enum program_code_status program_map_code(const uint8_t *bytes, size_t size_bytes, struct program_mapping *mapping)
{
    const uint64_t pages = pages_for(size_bytes);
    uint32_t first;
    bool is_reused = false;
    pthread_mutex_lock(&lock);
    struct program_region *region = find_room(pages, &first);
    if (!region)
        region = add_region(size_bytes);
    if (region) {
        is_reused = region->sealed & pages << first;
        region->taken |= pages << first;
        region->sealed |= pages << first;
    }
    pthread_mutex_unlock(&lock);
    if (!region)
        return PROGRAM_CODE_REFUSED;

    char *memory = region->memory + first * page_bytes();
    if (!is_reused || !mprotect(memory, size_bytes, PROT_READ | PROT_WRITE)) {
        memcpy(memory, bytes, size_bytes);
        __builtin___clear_cache(memory, memory + size_bytes);
        if (!mprotect(memory, size_bytes, PROT_READ | PROT_EXEC)) {
            *mapping =
                (struct program_mapping){(abi_code_fn *)(uintptr_t)(memory + PROGRAM_ENTRY_OFFSET), size_bytes, region};
            return PROGRAM_CODE_OK;
        }
    }
    const enum program_code_status status = errno == ENOMEM ? PROGRAM_CODE_REFUSED : PROGRAM_CODE_UNAVAILABLE;
    give_back(region, memory, size_bytes);
    return status;
}

void program_unmap_code(struct program_mapping *mapping)
{
    if (mapping->entry)
        give_back(mapping->region, (const char *)(uintptr_t)mapping->entry - PROGRAM_ENTRY_OFFSET, mapping->size_bytes);
    *mapping = (struct program_mapping){0};
}

bool program_may_map_code(void)
{
    static const uint8_t nothing[PROGRAM_ENTRY_OFFSET + 1];
    struct program_mapping probe = {0};
    const enum program_code_status status = program_map_code(nothing, sizeof(nothing), &probe);
    program_unmap_code(&probe);
    return status != PROGRAM_CODE_UNAVAILABLE;
}

/* perf looks for this very file. */
void program_name_code(const struct program_mapping *mapping, const char *name)
{
    if (!util_options()->perf_map)
        return;
    char path[64];
    (void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    dprintf(fd, "%" PRIxPTR " %zx scoria_%s\n", (uintptr_t)mapping->entry, mapping->size_bytes - PROGRAM_ENTRY_OFFSET,
            name);
    close(fd);
}
