#include "vk/resource/shared_memory.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool vk_shared_memory_import(struct vk_shared_memory *memory, int fd, size_t size_bytes)
{
    struct stat status;
    if (fstat(fd, &status) || !S_ISREG(status.st_mode) || (uint64_t)status.st_size < size_bytes)
        return false;
    void *data = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED)
        return false;
    *memory = (struct vk_shared_memory){data, size_bytes, fd};
    return true;
}

bool vk_shared_memory_create(struct vk_shared_memory *memory, const char *name, size_t size_bytes)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return false;
    /* If the file could shrink, another process could turn our next access into SIGBUS. */
    if (!ftruncate(fd, (off_t)size_bytes) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) &&
        vk_shared_memory_import(memory, fd, size_bytes))
        return true;
    close(fd);
    return false;
}

void vk_shared_memory_free(struct vk_shared_memory *memory)
{
    if (!memory->data)
        return;
    munmap(memory->data, memory->size_bytes);
    close(memory->fd);
    *memory = (struct vk_shared_memory){0};
}

int vk_duplicate_fd(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}
