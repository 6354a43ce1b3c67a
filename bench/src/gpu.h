/* The device, its one queue and command buffer, and the lifetime of every Vulkan object. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(call) check_result(call, #call)
/* An extension's command: PROC(gpu, vkCmdTraceRaysKHR)(cmd, ...). */
#define PROC(gpu, name) ((PFN_##name)vkGetInstanceProcAddr((gpu)->instance, #name))

/* FEATURE_ENGINE is Vulkan 1.2 with the optional features that desktop engines take for granted.
 * FEATURE_OBJECTS is Vulkan 1.3 with shader objects and descriptor buffers; every buffer then has an address. Those
 * after it are Vulkan 1.3 with all of its features, and the extensions that they name. */
typedef enum {
    FEATURE_NONE,
    FEATURE_TESSELLATION,
    FEATURE_GEOMETRY,
    FEATURE_BINDLESS,
    FEATURE_ENGINE,
    FEATURE_OBJECTS,
    FEATURE_MESHES,
    FEATURE_COOPERATIVE,
    FEATURE_SPARSE,
    FEATURE_RAYS
} Feature;

typedef struct {
    VkObjectType type;
    uint64_t handle;
} Owned;

typedef struct {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer cmd;
    VkFence fence;
    VkBufferUsageFlags buffer_usage; /* that every buffer has */
    Owned owned[1024];
    size_t owned_count;
} Gpu;

_Noreturn void fail(const char *format, ...);
void check_result(VkResult result, const char *call);
/* Zeroed memory; exits if there is none. */
void *allocate(size_t size);

/* Opens the first device. Returns false if it lacks `feature`; gpu_close is due either way. */
bool gpu_open(Gpu *gpu, Feature feature);
void gpu_close(Gpu *gpu);

/* Owned objects form a stack: gpu_release destroys those added since gpu_mark. */
void gpu_own(Gpu *gpu, VkObjectType type, uint64_t handle);
size_t gpu_mark(const Gpu *gpu);
void gpu_release(Gpu *gpu, size_t mark);

VkCommandBuffer gpu_begin(Gpu *gpu);
/* Submits what was recorded since gpu_begin and waits until the host can read its results. */
void gpu_finish(Gpu *gpu);
void cmd_memory_barrier(VkCommandBuffer cmd, VkPipelineStageFlags before, VkPipelineStageFlags after);
