/* The disk cache gives back what was stored or nothing, whatever happens to its files. */
#include "program/code/disk_cache.h"
#include "harness/sandbox.h"
#include "program/code/build_id.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, ENTRY_BYTES = 5000 };

static struct util_options *new_cache(struct test *t)
{
    struct util_options *options = test_alloc(t, sizeof(*options));
    (void)snprintf(options->cache_dir, sizeof(options->cache_dir), "%s/made/on/demand", test_directory(t));
    return options;
}

/* All keys are in one shard, and an entry's bytes follow from its number. */
static struct util_digest key_of(uint32_t number)
{
    return (struct util_digest){.low = 5, .high = number};
}

static void store(const struct util_options *cache, uint32_t number, size_t size_bytes)
{
    uint8_t *bytes = malloc(size_bytes);
    EXPECT(bytes);
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = (uint8_t)(i * 7 + number);
    program_disk_cache_store(cache, key_of(number), bytes, size_bytes);
    free(bytes);
}

/* Fails if the entry is there and wrong. */
static bool is_cached(const struct util_options *cache, uint32_t number, size_t expected_bytes)
{
    size_t size_bytes = 0;
    uint8_t *bytes = program_disk_cache_load(cache, key_of(number), &size_bytes);
    if (!bytes)
        return false;
    EXPECT_EQ(size_bytes, expected_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        EXPECT_EQ(bytes[i], (uint8_t)(i * 7 + number));
    free(bytes);
    return true;
}

static char *shard_path(struct test *t, const struct util_options *cache)
{
    return test_format(t, "%s/code-%u/05", cache->cache_dir, geteuid());
}

static char *entry_path(struct test *t, const struct util_options *cache, uint32_t number)
{
    return test_format(t, "%s/%016x%016x", shard_path(t, cache), number, 5);
}

static uint64_t shard_bytes(struct test *t, const struct util_options *cache)
{
    glob_t found;
    uint64_t total = 0;
    if (glob(test_format(t, "%s/*", shard_path(t, cache)), 0, NULL, &found))
        return 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        total += stat(found.gl_pathv[i], &status) ? 0 : (uint64_t)status.st_size;
    }
    globfree(&found);
    return total;
}

TEST(an_entry_comes_back_and_is_private)
{
    struct util_options *cache = new_cache(t);
    umask(0);
    EXPECT(!is_cached(cache, 1, ENTRY_BYTES));
    EXPECT(access(cache->cache_dir, F_OK));
    store(cache, 1, ENTRY_BYTES);
    EXPECT(is_cached(cache, 1, ENTRY_BYTES) && !is_cached(cache, 2, ENTRY_BYTES));
    struct stat status;
    EXPECT(!stat(entry_path(t, cache, 1), &status) && !(status.st_mode & 077));
    EXPECT(!stat(cache->cache_dir, &status) && !(status.st_mode & 077));
    cache->cache_off = true;
    EXPECT(!is_cached(cache, 1, ENTRY_BYTES));
}

TEST(the_default_cache_is_the_users_and_there_may_be_none)
{
    const char *home = test_directory(t), *cache_home = test_directory(t);
    const struct util_options defaults = {0};
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    store(&defaults, 1, ENTRY_BYTES);
    EXPECT(!is_cached(&defaults, 1, ENTRY_BYTES));
    setenv("HOME", home, true);
    store(&defaults, 1, ENTRY_BYTES);
    EXPECT(!access(test_format(t, "%s/.cache/scoria", home), F_OK));
    setenv("XDG_CACHE_HOME", cache_home, true);
    store(&defaults, 1, ENTRY_BYTES);
    EXPECT(!access(test_format(t, "%s/scoria", cache_home), F_OK));
}

TEST(a_truncated_damaged_or_foreign_entry_is_a_miss)
{
    struct util_options *cache = new_cache(t);
    store(cache, 1, ENTRY_BYTES);
    const char *path = entry_path(t, cache, 1);
    size_t size_bytes;
    char *file = test_read_file(t, path, &size_bytes);
    for (size_t at = 0; at < size_bytes; at += at < 40 ? 1 : 499) {
        test_context("byte %zu", at);
        test_write_file(path, file, at);
        EXPECT(!is_cached(cache, 1, ENTRY_BYTES));
        file[at] ^= 4;
        test_write_file(path, file, size_bytes);
        file[at] ^= 4;
        EXPECT(!is_cached(cache, 1, ENTRY_BYTES));
    }
    store(cache, 1, ENTRY_BYTES);
    EXPECT(is_cached(cache, 1, ENTRY_BYTES));

    EXPECT(!rename(path, entry_path(t, cache, 2)));
    EXPECT(!is_cached(cache, 2, ENTRY_BYTES));
    EXPECT(!mkfifo(path, 0600));
    EXPECT(!is_cached(cache, 1, ENTRY_BYTES));
}

TEST(code_that_another_user_could_have_written_is_not_taken)
{
    struct util_options *cache = new_cache(t);
    store(cache, 1, ENTRY_BYTES);
    const char *paths[] = {entry_path(t, cache, 1), shard_path(t, cache),
                           test_format(t, "%s/code-%u", cache->cache_dir, geteuid())};
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++) {
        test_context("%s", paths[i]);
        EXPECT(!chmod(paths[i], 0720) && !is_cached(cache, 1, ENTRY_BYTES));
        EXPECT(!chmod(paths[i], 0702) && !is_cached(cache, 1, ENTRY_BYTES));
        EXPECT(!chmod(paths[i], 0700));
        if (!geteuid() && !chown(paths[i], NOBODY, NOBODY))
            EXPECT(!is_cached(cache, 1, ENTRY_BYTES) && !chown(paths[i], 0, 0));

        const char *moved = test_format(t, "%s.moved", paths[i]);
        EXPECT(!rename(paths[i], moved) && !symlink(moved, paths[i]) && !is_cached(cache, 1, ENTRY_BYTES));
        EXPECT(!unlink(paths[i]) && !rename(moved, paths[i]) && is_cached(cache, 1, ENTRY_BYTES));
    }
}

static void open_to_group(struct test *t, const char *pattern)
{
    glob_t found;
    EXPECT(!glob(pattern, 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++)
        EXPECT(!chmod(found.gl_pathv[i], 0770));
    globfree(&found);
}

TEST(a_cache_that_is_restored_open_to_others_says_so_and_takes_new_entries_every_time)
{
    struct util_options *cache = new_cache(t);
    const char *log = test_format(t, "%s/log", test_directory(t));
    setenv("TMPDIR", test_directory(t), true);
    setenv("SCORIA_LOG", "warning", true);
    if (test_is_child()) {
        const int saved = dup(STDERR_FILENO), file = creat(log, 0600);
        EXPECT(saved >= 0 && file >= 0 && dup2(file, STDERR_FILENO) >= 0);
        store(cache, 0, ENTRY_BYTES);
        open_to_group(t, test_format(t, "%s/*/*", cache->cache_dir));
        const bool is_taken = is_cached(cache, 0, ENTRY_BYTES);
        EXPECT(dup2(saved, STDERR_FILENO) >= 0 && !is_taken);
        for (uint32_t run = 1; run <= 4; run++) {
            open_to_group(t, test_format(t, "%s/*", cache->cache_dir));
            EXPECT(!is_cached(cache, run - 1, ENTRY_BYTES));
            store(cache, run, ENTRY_BYTES);
            EXPECT(is_cached(cache, run, ENTRY_BYTES));
        }
        _exit(0);
    }
    EXPECT_CONTAINS(test_read_file(t, log, NULL), "does not trust");
    EXPECT_CONTAINS(test_read_file(t, log, NULL), test_format(t, "%s/code-%u-2", cache->cache_dir, geteuid()));
}

TEST(in_another_users_cache_new_entries_go_among_the_temporary_files)
{
    struct util_options *cache = new_cache(t);
    const char *folder = test_directory(t);
    (void)snprintf(cache->cache_dir, sizeof(cache->cache_dir), "cache");
    setenv("TMPDIR", "/proc/self/cwd", true);
    setenv("SCORIA_LOG", "error", true);
    EXPECT(!chmod(folder, 0777));
    if (test_is_child()) {
        EXPECT(!chdir(folder) && !mkdir("cache", 0555) && (geteuid() || !setuid(NOBODY)));
        store(cache, 1, ENTRY_BYTES);
        EXPECT(is_cached(cache, 1, ENTRY_BYTES));
        _exit(0);
    }
    EXPECT(!rmdir(test_format(t, "%s/cache", folder)));
}

TEST(a_full_disk_changes_nothing_and_keeps_no_draft)
{
    struct util_options *cache = new_cache(t);
    test_refuse_call(SYS_write, 0, 0, 0); /* Refuses nothing, but skips the test before it forks. */
    if (test_is_child()) {
        for (int fd = 0; fd <= 3;)
            fd = dup(STDERR_FILENO);
        test_refuse_call(SYS_write, 0, ~3U, ENOSPC); /* Every descriptor that is opened from here on. */
        store(cache, 1, ENTRY_BYTES);
        _exit(0);
    }
    glob_t found;
    EXPECT(!access(shard_path(t, cache), F_OK));
    EXPECT_EQ(glob(test_format(t, "%s/*", shard_path(t, cache)), 0, NULL, &found), GLOB_NOMATCH);
}

TEST(a_build_keeps_its_id_when_it_is_copied)
{
    struct util_digest own, copied, other;
    const char *copy = test_format(t, "%s/copy", test_directory(t));
    size_t size_bytes;
    const char *bytes = test_read_file(t, "/proc/self/exe", &size_bytes);
    test_write_file(copy, bytes, size_bytes);
    EXPECT(program_own_build_id(&own) && program_file_build_id(copy, &copied));
    EXPECT(!memcmp(&own, &copied, sizeof(own)));
    EXPECT(!program_file_build_id("/bin/sh", &other) || memcmp(&own, &other, sizeof(own)) != 0);
    test_write_file(copy, bytes + 1, size_bytes - 1);
    EXPECT(!program_file_build_id(copy, &copied));
}

TEST(a_read_only_cache_still_serves_and_takes_nothing)
{
    struct util_options *cache = new_cache(t);
    const char *folder = test_directory(t);
    (void)snprintf(cache->cache_dir, sizeof(cache->cache_dir), "cache");
    EXPECT(!chmod(folder, 0777));
    if (test_is_child()) {
        /* Permissions do not bind the superuser. */
        EXPECT(!chdir(folder) && (geteuid() || !setuid(NOBODY)));
        store(cache, 1, ENTRY_BYTES);
        EXPECT(!chmod(shard_path(t, cache), 0500));
        store(cache, 2, ENTRY_BYTES);
        EXPECT(is_cached(cache, 1, ENTRY_BYTES) && !is_cached(cache, 2, ENTRY_BYTES));
        _exit(chmod(shard_path(t, cache), 0700));
    }
}

TEST(a_limit_on_file_size_raises_no_signal)
{
    struct util_options *cache = new_cache(t);
    if (test_is_child()) {
        EXPECT(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, 16}));
        store(cache, 1, ENTRY_BYTES);
        _exit(0);
    }
    EXPECT_EQ(shard_bytes(t, cache), 0);
}

TEST(writers_that_race_and_are_killed_leave_only_whole_entries)
{
    enum { LARGE_BYTES = PROGRAM_DISK_CACHE_SHARD_BYTES / 8, KEYS = 3 };
    struct util_options *cache = new_cache(t);
    for (uint32_t round = 0; round < 10; round++) {
        pid_t writers[2];
        for (size_t i = 0; i < ARRAY_COUNT(writers); i++) {
            writers[i] = fork();
            EXPECT(writers[i] >= 0);
            if (!writers[i])
                alarm(20);
            for (uint32_t number = 0; !writers[i]; number++)
                store(cache, number % KEYS, LARGE_BYTES);
        }
        for (uint32_t hits = 0; hits < 3; usleep(test_random_below(t, 2000)))
            hits += is_cached(cache, test_random_below(t, KEYS), LARGE_BYTES);
        for (size_t i = 0; i < ARRAY_COUNT(writers); i++)
            EXPECT(!kill(writers[i], SIGKILL) && waitpid(writers[i], NULL, 0) == writers[i]);
    }
    store(cache, KEYS, LARGE_BYTES);
    EXPECT(is_cached(cache, KEYS, LARGE_BYTES));
    EXPECT(shard_bytes(t, cache) <= PROGRAM_DISK_CACHE_SHARD_BYTES);
}

TEST(the_entries_used_longest_ago_make_room)
{
    enum { LARGE_BYTES = PROGRAM_DISK_CACHE_SHARD_BYTES / 5, TICK_US = 12000 };
    struct util_options *cache = new_cache(t);
    for (uint32_t number = 0; number < 8; number++) {
        store(cache, number, LARGE_BYTES);
        usleep(TICK_US);
        EXPECT(is_cached(cache, 0, LARGE_BYTES));
        EXPECT(shard_bytes(t, cache) <= PROGRAM_DISK_CACHE_SHARD_BYTES);
    }
    EXPECT(!is_cached(cache, 1, LARGE_BYTES) && is_cached(cache, 6, LARGE_BYTES) && is_cached(cache, 7, LARGE_BYTES));
    store(cache, 9, PROGRAM_DISK_CACHE_SHARD_BYTES);
    EXPECT(!is_cached(cache, 9, 0) && is_cached(cache, 7, LARGE_BYTES));
}
