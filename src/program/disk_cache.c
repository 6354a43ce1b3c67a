/* One file an entry, at CACHE/code-UID/SHARD/KEY.
 *
 * Trust:  code is taken only from a file and folders that this user owns and nobody else may write. Each is checked
 *         after it is opened, and the next is opened through it, so none can be swapped in between.
 * Damage: a file repeats its key and has a digest of its code. It is written under another name and then renamed, so
 *         a reader sees a whole entry or none, and needs no lock.
 * Size:   each shard has a cap of its own, so that making room looks at few files and needs no shared index. The
 *         entries used longest ago go first, and with them what a killed writer left behind. */
#include "program/disk_cache.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, NAME_BYTES = 64 };

struct header {
    struct util_digest key, code_digest;
};

static bool find_cache_path(const struct util_options *options, char *path, size_t path_bytes)
{
    const char *cache_home = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    int length = -1;
    if (options->cache_off)
        return false;
    if (options->cache_dir[0])
        length = snprintf(path, path_bytes, "%s", options->cache_dir);
    else if (cache_home && cache_home[0] == '/')
        length = snprintf(path, path_bytes, "%s/scoria", cache_home);
    else if (home && home[0] == '/')
        length = snprintf(path, path_bytes, "%s/.cache/scoria", home);
    return length > 0 && (size_t)length < path_bytes;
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

/* Opens a file or folder of the given S_IF type, if only this user can have written it. */
static int open_private(int folder, const char *name, mode_t type, struct stat *status)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (!fstat(fd, status) && (status->st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == type && status->st_uid == geteuid())
        return fd;
    close(fd);
    return -1;
}

/* Closes `parent`, which may be -1. */
static int enter_folder(int parent, const char *name, bool create)
{
    if (parent < 0)
        return -1;
    if (create)
        mkdirat(parent, name, 0700);
    struct stat status;
    int fd = open_private(parent, name, S_IFDIR, &status);
    close(parent);
    return fd;
}

/* Returns the key's shard, or -1, and fills in its file's name. */
static int open_shard(const struct util_options *options, struct util_digest key, bool create, char name[NAME_BYTES])
{
    char path[UTIL_PATH_BYTES];
    if (!find_cache_path(options, path, sizeof(path)))
        return -1;
    if (create)
        make_folders(path);
    (void)snprintf(name, NAME_BYTES, "code-%u", geteuid());
    int fd = enter_folder(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), name, create);
    (void)snprintf(name, NAME_BYTES, "%02x", (uint32_t)(key.low % PROGRAM_DISK_CACHE_SHARDS));
    fd = enter_folder(fd, name, create);
    (void)snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return fd;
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
    char name[NAME_BYTES];
    int shard = open_shard(options, key, false, name);
    if (shard < 0)
        return NULL;
    struct stat status;
    int fd = open_private(shard, name, S_IFREG, &status);
    close(shard);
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

/* Returns the bytes that the shard's files take, and the name of the one that was used longest ago. */
static uint64_t measure_shard(int fd, DIR *shard, char oldest_name[NAME_MAX + 1])
{
    uint64_t used_bytes = 0, oldest_ns = UINT64_MAX;
    rewinddir(shard);
    for (const struct dirent *entry; (entry = readdir(shard));) {
        struct stat status;
        if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
            continue;
        used_bytes += util_align((uint64_t)status.st_size, BLOCK_BYTES);
        uint64_t used_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        if (used_ns <= oldest_ns) {
            oldest_ns = used_ns;
            memcpy(oldest_name, entry->d_name, strlen(entry->d_name) + 1);
        }
    }
    return used_bytes;
}

static bool make_room(int fd, DIR *shard, uint64_t file_bytes)
{
    char oldest_name[NAME_MAX + 1] = "";
    while (measure_shard(fd, shard, oldest_name) + file_bytes > PROGRAM_DISK_CACHE_SHARD_BYTES) {
        if (unlinkat(fd, oldest_name, 0))
            return false;
    }
    return true;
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

    char name[NAME_BYTES];
    int fd = open_shard(options, key, true, name);
    if (fd < 0)
        return;
    DIR *shard = fdopendir(fd);
    if (!shard) {
        close(fd);
        return;
    }
    if (make_room(fd, shard, file_bytes))
        write_entry(fd, name, key, bytes, size_bytes);
    closedir(shard);
}
