/* VkAllocationCallbacks that run out of memory at every possible point. */
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "workload.h"

typedef struct {
    atomic_long calls, live;
    long first_refused, last_refused;
} Ledger;

/* Stored just below each block. */
typedef struct {
    void *base;
    size_t size;
    bool counted;
} Header;

/* The loader and the layers use the same callbacks; only the driver is on trial. */
static bool is_driver(void *caller)
{
    Dl_info info;
    return !dladdr(caller, &info) || !(strstr(info.dli_fname, "libvulkan.so") || strstr(info.dli_fname, "libVkLayer"));
}

static void *take(Ledger *ledger, size_t size, size_t alignment, bool counted)
{
    if (counted) {
        long call = ledger->calls++;
        if (call >= ledger->first_refused && call <= ledger->last_refused)
            return NULL;
        ledger->live++;
    }
    REQUIRE(alignment && !(alignment & (alignment - 1)), "alignment %zu is no power of two", alignment);
    if (alignment < _Alignof(max_align_t))
        alignment = _Alignof(max_align_t);
    char *base = allocate(sizeof(Header) + alignment + size);
    char *block = base + sizeof(Header);
    block += -(uintptr_t)block & (alignment - 1);
    ((Header *)block)[-1] = (Header){base, size, counted};
    if (counted)
        memset(block, 0xa5, size); /* callbacks do not promise zeroed memory */
    return block;
}

static VKAPI_ATTR void VKAPI_CALL on_free(void *user, void *block)
{
    if (!block)
        return;
    Header header = ((Header *)block)[-1];
    ((Ledger *)user)->live -= header.counted;
    free(header.base);
}

static VKAPI_ATTR void *VKAPI_CALL on_allocate(void *user, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    (void)scope;
    return take(user, size, alignment, is_driver(__builtin_return_address(0)));
}

static VKAPI_ATTR void *VKAPI_CALL on_reallocate(void *user, void *old, size_t size, size_t alignment,
                                                 VkSystemAllocationScope scope)
{
    (void)scope;
    void *block = NULL;
    if (size > 0) {
        block = take(user, size, alignment, is_driver(__builtin_return_address(0)));
        if (!block)
            return NULL;
        if (old) {
            size_t old_size = ((Header *)old)[-1].size;
            memcpy(block, old, old_size < size ? old_size : size);
        }
    }
    on_free(user, old);
    return block;
}

typedef struct {
    Gpu gpu;
    Job job;
} Trial;

static void typical_sequence(void *argument)
{
    Trial *trial = argument;
    gpu_open(&trial->gpu);
    job_open(&trial->job, &trial->gpu);
    exercise_job(&trial->job, 1);
}

static bool is_out_of_memory(Outcome outcome)
{
    /* The loader reports a driver that cannot list its devices as a failed initialization. */
    if (outcome.result == VK_ERROR_INITIALIZATION_FAILED)
        return strcmp(outcome.call, "vkEnumeratePhysicalDevices") == 0;
    return outcome.result == VK_ERROR_OUT_OF_HOST_MEMORY || outcome.result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/* Returns whether an error came back; a driver may also do without and give right results. */
static bool run_trial(Ledger *ledger)
{
    VkAllocationCallbacks callbacks = {
        .pUserData = ledger,
        .pfnAllocation = on_allocate,
        .pfnReallocation = on_reallocate,
        .pfnFree = on_free,
    };
    Trial trial = {.gpu.allocator = &callbacks};
    Outcome outcome = attempt(typical_sequence, &trial);
    bool error = outcome.result != VK_SUCCESS;
    REQUIRE(!error || (ledger->calls > ledger->first_refused && is_out_of_memory(outcome)), "%s returned %s",
            outcome.call, result_name(outcome.result));
    if (trial.gpu.device)
        vkDeviceWaitIdle(trial.gpu.device); /* may run out of memory itself */
    job_close(&trial.job);
    gpu_close(&trial.gpu);
    REQUIRE(ledger->live == 0, "%ld allocations leaked after %s", (long)ledger->live, error ? outcome.call : "success");
    return error;
}

static void sweep(bool stays_exhausted)
{
    stage("no allocation refused");
    Ledger plenty = {.first_refused = LONG_MAX};
    run_trial(&plenty);
    REQUIRE(plenty.calls > 0, "the driver never calls the allocation callbacks");
    figure("%ld allocations", (long)plenty.calls);

    Footprint before = footprint();
    long errors = 0;
    for (long n = 0;; n++) {
        stage("allocation %ld refused", n + 1);
        Ledger ledger = {.first_refused = n, .last_refused = stays_exhausted ? LONG_MAX : n};
        errors += run_trial(&ledger);
        if (ledger.calls <= n)
            break;
    }
    stage("after the sweep");
    Footprint after = footprint();
    figure("%ld errors returned, RSS %+.1f MiB", errors, after.rss_mib - before.rss_mib);
    BUDGET(after.threads <= before.threads, "threads were left behind");
    BUDGET(after.fds <= before.fds, "file descriptors were left open");
    BUDGET(after.rss_mib - before.rss_mib <= 16, "RSS grew by more than 16 MiB");
}

static void check_once(void)
{
    sweep(false);
}

static void check_exhausted(void)
{
    sweep(true);
}

const Check allocator_checks[] = {
    {"allocator-fails-once", check_once, 60, 1024},
    {"allocator-exhausted", check_exhausted, 60, 1024},
    {0},
};
