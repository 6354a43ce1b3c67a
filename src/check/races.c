/* Finds races on shared memory, and reads of what was never written.
 *
 * Each byte remembers its last write and its last read. Two accesses race when they come from different invocations,
 * at least one writes, at least one is not atomic, and neither a barrier that includes both nor a release and an
 * acquire lie between them. So a race is found even though one thread runs the whole workgroup. */
#include "check/races.h"
#include "abi/report.h"

static bool same_subgroup(const struct abi_shared_use *x, const struct abi_shared_use *y)
{
    return (x->invocation - 1) / ABI_LANES == (y->invocation - 1) / ABI_LANES;
}

/* Whether nothing orders the earlier use, or one of those that it stands for, before this one. */
static bool is_concurrent(const struct abi_shared_use *earlier, const struct abi_shared_use *use, uint32_t acquired)
{
    if (!earlier->invocation || earlier->barriers != use->barriers || earlier->releases < acquired)
        return false;
    if (earlier->others & ABI_SHARED_BY_WORKGROUP || !same_subgroup(earlier, use))
        return true;
    return earlier->subgroup_barriers == use->subgroup_barriers &&
           (earlier->others || earlier->invocation != use->invocation);
}

static bool races(const struct abi_shared_use *earlier, const struct abi_shared_use *use, uint32_t acquired)
{
    return !(earlier->is_atomic && use->is_atomic) && is_concurrent(earlier, use, acquired);
}

static void record(struct abi_shared_use *last, struct abi_shared_use use, uint32_t acquired)
{
    if (is_concurrent(last, &use, acquired)) {
        use.others = last->others | (same_subgroup(last, &use) ? ABI_SHARED_BY_SUBGROUP : ABI_SHARED_BY_WORKGROUP);
        use.is_atomic &= last->is_atomic;
    }
    *last = use;
}

uint64_t check_shared_service(struct abi_worker *abi, uint64_t frame, uint64_t size_and_flags, uint32_t lanes)
{
    struct abi_shared_access *access = (struct abi_shared_access *)(uintptr_t)frame;
    const bool writes = size_and_flags & ABI_SHARED_WRITES;
    uint64_t unwritten = 0, racing = 0;
    UTIL_FOR_EACH_BIT(lane, lanes) {
        const struct abi_shared_use use = {(uint16_t)(access->invocations[lane] + 1), (uint16_t)access->barriers[lane],
                                           (uint16_t)access->subgroup_barriers[lane],
                                           (size_and_flags & ABI_SHARED_ATOMIC) != 0,
                                           .releases = access->releases[lane]};
        const uint32_t acquired = access->releases_acquired[lane];
        struct abi_shared_history *history = (struct abi_shared_history *)(uintptr_t)access->histories[lane];
        const struct abi_shared_history first_before = *history, *first = history;
        for (uint32_t i = 0; i < (uint16_t)size_and_flags; i++, history++) {
            /* The bytes of a word mostly share their past, and then their verdict too. */
            if (i && memcmp(history, &first_before, sizeof(*history)) == 0) {
                *history = *first;
                continue;
            }
            const struct abi_shared_use *rival = races(&history->write, &use, acquired)            ? &history->write
                                                 : writes && races(&history->read, &use, acquired) ? &history->read
                                                                                                   : NULL;
            if (rival) {
                racing |= UINT64_C(1) << lane;
                access->rivals[lane] = rival->invocation - 1U;
            }
            if (size_and_flags & ABI_SHARED_READS && !history->write.invocation)
                unwritten |= UINT64_C(1) << lane;
            record(writes ? &history->write : &history->read, use, acquired);
        }
    }
    return unwritten | racing << ABI_LANES;
}
