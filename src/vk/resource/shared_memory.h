/* Memory with a file descriptor, which another device or process can map. A zeroed struct holds none. */
#pragma once
#include "util/base.h"

struct vk_shared_memory {
    void *data;
    size_t size_bytes;
    int fd; /* Only while there is `data`. */
};

/* Zeros, whose size no holder of the descriptor can change. `name` shows in /proc. */
MUST_USE bool vk_shared_memory_create(struct vk_shared_memory *memory, const char *name, size_t size_bytes);
/* Takes over the descriptor if it succeeds. It fails for a file that is too short. */
MUST_USE bool vk_shared_memory_import(struct vk_shared_memory *memory, int fd, size_t size_bytes);
void vk_shared_memory_free(struct vk_shared_memory *memory);

/* A descriptor for someone else to own, or -1. */
MUST_USE int vk_duplicate_fd(int fd);
