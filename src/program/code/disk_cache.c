/* One file an entry, at CACHE/code-UID/SHARD/KEY.
 *
 * Trust:  code is taken only from a file and folders that this user owns and nobody else may write. Each is checked
 *         after it is opened, and the next is opened through it, so none can be swapped in between. Beside a
 *         folder that fails the check, as one may that a CI job has restored, the next free name is used.
 * Damage: a file repeats its key and has a digest of its code. It is written under another name and then renamed, so
 *         a reader sees a whole entry or none, and needs no lock.
 * Size:   each shard has a cap of its own, so that making room looks at few files and needs no shared index. The
 *         entries used longest ago go first, and with them what a killed writer left behind. A small entry
 *         makes room only now and then, since that costs more than building it did. */
#include "program/code/disk_cache.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    NAME_BYTES = 64,
    PLACES_IN_CACHE = 4,
    PLACE_BYTES = UTIL_PATH_BYTES + NAME_BYTES,
    BYTES_BETWEEN_TRIMS = PROGRAM_DISK_CACHE_SHARD_BYTES / 16,
};

UTIL_BYTES_BEGIN
struct header {
    struct util_digest key, code_digest;
};
UTIL_BYTES_END

static bool find_cache_path(const struct util_options *options, char path[UTIL_PATH_BYTES])
{
    const char *cache_home = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    int length = -1;
    if (options->cache_off)
        return false;
    if (options->cache_dir[0])
        length = snprintf(path, UTIL_PATH_BYTES, "%s", options->cache_dir);
    else if (cache_home && cache_home[0] == '/')
        length = snprintf(path, UTIL_PATH_BYTES, "%s/scoria", cache_home);
    else if (home && home[0] == '/')
        length = snprintf(path, UTIL_PATH_BYTES, "%s/.cache/scoria", home);
    return length > 0 && length < UTIL_PATH_BYTES;
}

/* The last place is among the temporary files, under a name that keeps different caches apart. */
static void name_place(const char *cache, uint32_t place, char path[PLACE_BYTES])
{
    const char *temporary = secure_getenv("TMPDIR");
    if (place == 0)
        (void)snprintf(path, PLACE_BYTES, "%s/code-%u", cache, geteuid());
    else if (place < PLACES_IN_CACHE)
        (void)snprintf(path, PLACE_BYTES, "%s/code-%u-%u", cache, geteuid(), place + 1);
    else
        (void)snprintf(path, PLACE_BYTES, "%s/scoria-code-%u-%016" PRIx64,
                       temporary && temporary[0] == '/' ? temporary : P_tmpdir, geteuid(),
                       util_hash(cache, strlen(cache)));
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

enum { MISSING = -1, UNTRUSTED = -2 };

/* Opens a file or folder of the given S_IF type, if only this user can have written it. */
static int open_private(int folder, const char *name, mode_t type, struct stat *status)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == EACCES || errno == ELOOP ? UNTRUSTED : MISSING;
    if (!fstat(fd, status) && (status->st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == type && status->st_uid == geteuid())
        return fd;
    close(fd);
    return UNTRUSTED;
}

static int open_shard_in(char *place, const char *shard_name, bool create)
{
    struct stat status;
    int folder = open_private(AT_FDCWD, place, S_IFDIR, &status);
    if (folder == MISSING && create) {
        make_folders(place);
        folder = open_private(AT_FDCWD, place, S_IFDIR, &status);
    }
    if (folder < 0)
        return folder;
    int shard = open_private(folder, shard_name, S_IFDIR, &status);
    if (shard == MISSING && create) {
        mkdirat(folder, shard_name, 0700);
        shard = open_private(folder, shard_name, S_IFDIR, &status);
    }
    close(folder);
    return shard;
}

static bool is_closed_to_us(const char *cache)
{
    return faccessat(AT_FDCWD, cache, W_OK | X_OK, AT_EACCESS) && errno == EACCES;
}

static void tell_untrusted(const char *what, const char *path, const char *new_place)
{
    static atomic_bool has_told;
    if (!atomic_exchange(&has_told, true))
        util_log(UTIL_LOG_WARNING,
                 "the disk cache does not trust %s %s, which another user owns or may write; new entries go to %s",
                 what, path, new_place);
}

/* Returns the key's shard in the first place that can be trusted, or a negative number. Fills in that place's path. */
static int open_shard(const struct util_options *options, struct util_digest key, bool create, char path[PLACE_BYTES])
{
    char cache[UTIL_PATH_BYTES], shard_name[8];
    if (!find_cache_path(options, cache))
        return MISSING;
    (void)snprintf(shard_name, sizeof(shard_name), "%02x", (uint32_t)(key.low % PROGRAM_DISK_CACHE_SHARDS));
    for (uint32_t place = 0; place <= PLACES_IN_CACHE; place++) {
        name_place(cache, place, path);
        const int shard = open_shard_in(path, shard_name, create);
        const bool cannot_be_made = shard == MISSING && place < PLACES_IN_CACHE && is_closed_to_us(cache);
        if (shard == UNTRUSTED || cannot_be_made)
            continue;
        if (place)
            tell_untrusted("a folder of", cache, path);
        return shard;
    }
    tell_untrusted("a folder of", cache, "no place");
    return UNTRUSTED;
}

static void name_entry(struct util_digest key, char name[NAME_BYTES])
{
    (void)snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

static struct header make_header(struct util_digest key, const uint8_t *bytes, size_t size_bytes)
{
    return (struct header){key, util_digest(bytes, size_bytes)};
}

static uint8_t *read_entry(int fd, struct util_digest key, size_t size_bytes)
{
    struct header header;
    uint8_t *bytes = malloc(size_bytes);
    if (bytes && read(fd, &header, sizeof(header)) == sizeof(header) &&
        read(fd, bytes, size_bytes) == (ssize_t)size_bytes) {
        struct header expected = make_header(key, bytes, size_bytes);
        if (!memcmp(&header, &expected, sizeof(header))) {
            futimens(fd, NULL);
            return bytes;
        }
    }
    free(bytes);
    return NULL;
}

uint8_t *program_disk_cache_load(const struct util_options *options, struct util_digest key, size_t *size_bytes)
{
    char place[PLACE_BYTES], name[NAME_BYTES];
    int shard = open_shard(options, key, false, place);
    if (shard < 0)
        return NULL;
    name_entry(key, name);
    struct stat status;
    int fd = open_private(shard, name, S_IFREG, &status);
    close(shard);
    if (fd == UNTRUSTED)
        tell_untrusted("an entry of", place, "files of their own");
    if (fd < 0)
        return NULL;
    uint8_t *bytes = NULL;
    if (status.st_size > (off_t)sizeof(struct header) && status.st_size <= PROGRAM_DISK_CACHE_SHARD_BYTES) {
        *size_bytes = (size_t)status.st_size - sizeof(struct header);
        bytes = read_entry(fd, key, *size_bytes);
    }
    close(fd);
    return bytes;
}

struct listed {
    uint64_t used_ns, size_bytes;
    char name[NAME_BYTES];
};

struct listing {
    struct listed *files;
    size_t count, capacity;
    uint64_t size_bytes;
};

static bool list_files(DIR *shard, struct listing *listing)
{
    const int folder = dirfd(shard);
    for (const struct dirent *entry; folder >= 0 && (entry = readdir(shard));) {
        struct stat status;
        if (strlen(entry->d_name) >= NAME_BYTES || fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode))
            continue;
        if (listing->count == listing->capacity) {
            listing->capacity = 2 * listing->capacity + 64;
            struct listed *files = reallocarray(listing->files, listing->capacity, sizeof(*files));
            if (!files)
                return false;
            listing->files = files;
        }
        struct listed *file = &listing->files[listing->count++];
        *file = (struct listed){(uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec,
                                util_align((uint64_t)status.st_size, BLOCK_BYTES)};
        memcpy(file->name, entry->d_name, strlen(entry->d_name));
        listing->size_bytes += file->size_bytes;
    }
    return true;
}

static int compare_use(const void *a, const void *b)
{
    const struct listed *x = a, *y = b;
    return (x->used_ns > y->used_ns) - (x->used_ns < y->used_ns);
}

static bool make_room(int shard, uint64_t file_bytes)
{
    const int fd = fcntl(shard, F_DUPFD_CLOEXEC, 0);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    struct listing listing = {.size_bytes = file_bytes};
    const bool is_listed = list_files(folder, &listing);
    closedir(folder);
    if (is_listed && listing.count)
        qsort(listing.files, listing.count, sizeof(*listing.files), compare_use);
    for (size_t i = 0; is_listed && i < listing.count && listing.size_bytes > PROGRAM_DISK_CACHE_SHARD_BYTES; i++) {
        if (!unlinkat(shard, listing.files[i].name, 0) || errno == ENOENT)
            listing.size_bytes -= listing.files[i].size_bytes;
    }
    free(listing.files);
    return is_listed && listing.size_bytes <= PROGRAM_DISK_CACHE_SHARD_BYTES;
}

static void write_entry(int shard, const char *name, struct util_digest key, const uint8_t *bytes, size_t size_bytes)
{
    char draft[NAME_BYTES];
    (void)snprintf(draft, sizeof(draft), "draft-%d-%" PRIx64, getpid(), util_time_ns() ^ key.low);
    int fd = openat(shard, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    struct header header = make_header(key, bytes, size_bytes);
    bool written =
        write(fd, &header, sizeof(header)) == sizeof(header) && write(fd, bytes, size_bytes) == (ssize_t)size_bytes;
    if (close(fd) || !written || renameat(shard, draft, shard, name))
        unlinkat(shard, draft, 0);
}

void program_disk_cache_store(const struct util_options *options, struct util_digest key, const uint8_t *bytes,
                              size_t size_bytes)
{
    /* Writing past the process's limit on file size would raise a signal. */
    struct rlimit limit;
    uint64_t file_bytes = sizeof(struct header) + size_bytes;
    if (file_bytes > PROGRAM_DISK_CACHE_SHARD_BYTES || getrlimit(RLIMIT_FSIZE, &limit) || file_bytes > limit.rlim_cur)
        return;

    char place[PLACE_BYTES], name[NAME_BYTES];
    const int shard = open_shard(options, key, true, place);
    if (shard < 0)
        return;
    name_entry(key, name);
    const bool trims = key.high % BYTES_BETWEEN_TRIMS < util_align(file_bytes, BLOCK_BYTES);
    if (!trims || make_room(shard, file_bytes))
        write_entry(shard, name, key, bytes, size_bytes);
    close(shard);
}
