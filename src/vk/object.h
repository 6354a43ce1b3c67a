/* What every Vulkan object shares: host allocation, handles, structure chains, counted lists and messages.
 *
 * Ownership: an object is allocated with the callbacks that its creation was given, else its device's. Its name and
 *            private data come from the device's, since they are set by other calls.
 * Threads:   callbacks run only on the thread that called into the driver, so queues never use these functions. */
#pragma once
#include "util/util.h"
#include "vk/vk_entry_points.h"
#include <stdatomic.h>
#include <vulkan/vk_icd.h>

struct vk_device;
struct vk_instance;

/* What one private data slot holds for an object. */
struct vk_private_value {
    struct vk_private_value *next;
    uint64_t slot, value;
};

/* The first member of every object. */
struct vk_object {
    VK_LOADER_DATA loader; /* The loader's, in a dispatchable object. */
    VkObjectType type;
    char *name; /* Or NULL. */
    struct vk_private_value *private_values;
};

#define VK_DEFINE_CASTS(name, Handle)                                                                                  \
    static inline struct name *name##_from_handle(Handle handle)                                                       \
    {                                                                                                                  \
        return (struct name *)handle;                                                                                  \
    }                                                                                                                  \
    static inline Handle name##_to_handle(struct name *object)                                                         \
    {                                                                                                                  \
        return (Handle)object;                                                                                         \
    }

/* The object behind a handle of any type, as debug names and private data give it. */
static inline struct vk_object *vk_object_from_handle(uint64_t handle)
{
    return (struct vk_object *)(uintptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

/* Has no callbacks, which stands for the C library's heap. */
extern const VkAllocationCallbacks vk_default_allocator;

/* Zeroed memory, aligned to 16 bytes. */
MUST_USE void *vk_host_alloc(const VkAllocationCallbacks *allocator, size_t size_bytes, VkSystemAllocationScope scope);
void vk_host_free(const VkAllocationCallbacks *allocator, void *memory); /* Accepts NULL. */

/* The same for an object's arrays. `allocator` may be NULL, which means the device's. */
MUST_USE void *vk_alloc_array(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t count,
                              size_t item_bytes);
void vk_free(struct vk_device *device, const VkAllocationCallbacks *allocator, void *memory);

/* A zeroed struct that starts with a struct vk_object. Freeing accepts NULL. */
MUST_USE void *vk_object_new(struct vk_device *device, const VkAllocationCallbacks *allocator, size_t size_bytes,
                             VkObjectType type);
void vk_object_free(struct vk_device *device, const VkAllocationCallbacks *allocator, void *object);

/* For an object in zeroed memory that something else owns. */
void vk_object_init(struct vk_object *object, VkObjectType type);
void vk_object_finish(struct vk_device *device, struct vk_object *object);

/* Lays out an object and its arrays in one allocation: returns the array's offset, and adds it to `size_bytes`. */
static inline size_t vk_reserve(size_t *size_bytes, size_t count, size_t item_bytes)
{
    size_t offset_bytes = util_align(*size_bytes, 16);
    *size_bytes = offset_bytes + count * item_bytes;
    return offset_bytes;
}

static inline void *vk_at(void *object, size_t offset_bytes)
{
    return (uint8_t *)object + offset_bytes;
}

/* Says why a call fails, and returns `result`. Refusals that a valid program can meet (no memory, an unsupported
 * format) are only information; the rest are errors, on stderr and to the application's messengers. */
PRINTF_LIKE(3) VkResult vk_fail(struct vk_device *device, VkResult result, const char *format, ...);
PRINTF_LIKE(3) VkResult vk_instance_fail(struct vk_instance *instance, VkResult result, const char *format, ...);
/* vk_fail() with VK_ERROR_OUT_OF_HOST_MEMORY and "no memory for `what`". */
VkResult vk_no_memory(struct vk_device *device, const char *what);

/* Runs the body with `entry` at each structure of a chain, from `first` on. */
#define VK_FOR_EACH_STRUCT(entry, first)                                                                               \
    for (VkBaseOutStructure *entry = (VkBaseOutStructure *)(first); entry; (entry) = (entry)->pNext)

static inline void *vk_find_struct(const void *chain, VkStructureType type)
{
    VK_FOR_EACH_STRUCT(entry, chain) {
        if (entry->sType == type)
            return entry;
    }
    return NULL;
}

/* The structure of this type that extends `info`, or NULL: VK_FIND(info, VkImageFormatListCreateInfo). */
#define VK_FIND(info, Type) ((Type *)vk_find_struct((info)->pNext, VK_STYPE_##Type))

/* The two-call idiom: counts items when the application gave no array, and otherwise fills as many as fit. */
struct vk_list {
    uint8_t *items;
    size_t item_bytes;
    uint32_t *count, capacity;
    VkResult result; /* VK_INCOMPLETE once an item did not fit. */
};

static inline struct vk_list vk_list_start(void *items, size_t item_bytes, uint32_t *count)
{
    struct vk_list list = {items, item_bytes, count, items ? *count : 0, VK_SUCCESS};
    *count = 0;
    return list;
}

#define VK_LIST(items, count) vk_list_start(items, sizeof(*(items)), count)

/* The next item to fill, or NULL. */
static inline void *vk_list_add(struct vk_list *list)
{
    if (list->items && *list->count == list->capacity) {
        list->result = VK_INCOMPLETE;
        return NULL;
    }
    size_t index = (*list->count)++;
    return list->items ? list->items + index * list->item_bytes : NULL;
}
