/* A thin layer over Vulkan 1.1. Any Vulkan error fails the check, except inside attempt(). */
#pragma once

#include <pthread.h>
#include <vulkan/vulkan.h>

#include "harness.h"

#define VK(call) check_result((call), #call)
void check_result(VkResult result, const char *call);
const char *result_name(VkResult result);

typedef struct {
    VkResult result;
    char call[48]; /* the function that returned an error */
} Outcome;

/* Runs `body` up to its first Vulkan error. Its Gpu and Job can be closed however far it got. */
Outcome attempt(void (*body)(void *), void *argument);

typedef struct {
    const uint32_t *words;
    size_t size; /* in bytes */
} Spirv;

typedef enum { ROBUST_NONE, ROBUST_ACCESS, ROBUST_ACCESS_2 } Robustness;

/* An instance, a device and its queue. Set the options, zero the rest, and call gpu_open(). */
typedef struct {
    const VkAllocationCallbacks *allocator; /* option */
    Robustness robustness;                  /* option */
    bool all_features;                      /* option: what Vulkan 1.0 offers, except robustness */
    const char *surface_extension;          /* option: of the instance, enabled with VK_KHR_surface */
    const char *extension;                  /* option: the check is unsupported without it */
    void *extension_features;               /* option: filled with what is offered, and enabled */
    bool core_1_3;                          /* option: what Vulkan 1.3 offers, except robustness */

    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkPhysicalDeviceFeatures features; /* enabled */
    VkPhysicalDeviceLimits limits;
    VkPhysicalDeviceMemoryProperties memory;
    VkDeviceSize max_allocation;
    VkDevice device;
    uint32_t family;
    VkQueue queue;
    pthread_mutex_t queue_lock;
} Gpu;

void gpu_open(Gpu *gpu);
void gpu_close(Gpu *gpu);
/* A host-visible, coherent memory type among `allowed`. */
uint32_t host_memory_type(const Gpu *gpu, uint32_t allowed);

/* One thread's command buffer, always recording, and the owner of every object made through it. */
typedef struct {
    Gpu *gpu;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipelineCache cache; /* optional, the caller's; used for the job's pipelines */
    size_t owned_count;
    struct {
        VkObjectType type;
        uint64_t handle;
    } owned[96];
} Job;

void job_open(Job *job, Gpu *gpu);
void job_close(Job *job);
/* Submits what was recorded and returns without waiting. */
VkResult job_submit(Job *job);
/* Submits, waits, and starts a new recording with nothing bound. */
void job_run(Job *job);
/* Has job_close() destroy the object. */
void own(Job *job, VkObjectType type, uint64_t handle);

/* Calls vkCreate<Name> and hands the object to the job. */
#define CREATE(job, Name, TYPE, info, handle)                                                                          \
    do {                                                                                                               \
        VK(vkCreate##Name((job)->gpu->device, info, (job)->gpu->allocator, handle));                                   \
        own(job, VK_OBJECT_TYPE_##TYPE, (uint64_t)*(handle));                                                          \
    } while (0)

typedef struct {
    VkBuffer handle;
    VkDeviceSize size;
    void *data; /* mapped */
} Buffer;

typedef struct {
    VkImage handle;
    VkImageView view;
    VkFormat format;
    uint32_t width, height;
} Image;

VkDeviceMemory make_memory(Job *job, VkDeviceSize size, uint32_t type);
/* The contents are zero. */
Buffer make_buffer(Job *job, VkDeviceSize size);
Buffer make_unbound_buffer(Job *job, VkDeviceSize size);
/* Images are left in the general layout. */
Image make_image(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples,
                 VkImageUsageFlags usage);
Image make_unbound_image(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples,
                         VkImageUsageFlags usage);
void bind_image(Job *job, Image *image, VkDeviceMemory memory, VkDeviceSize offset);
VkSampler make_sampler(Job *job, VkFilter filter);

/* An RGBA8 render target, cleared to zero by its pass and resolved if it is multisampled. */
typedef struct {
    Image image;
    VkSampleCountFlagBits samples;
    VkRenderPass pass;
    VkFramebuffer framebuffer;
} Target;

Target make_target(Job *job, uint32_t width, uint32_t height, VkSampleCountFlagBits samples);
Target make_target_of(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples);
void begin_pass(Job *job, const Target *target);
/* Records a copy of the rows from `first_row` on, as many as the buffer holds. */
void copy_rows(Job *job, const Image *image, uint32_t first_row, const Buffer *to);
/* Ends the pass, runs the job and returns the pixels, which live as long as the job. */
const uint32_t *finish_pass(Job *job, const Target *target);

typedef enum { BLEND_NONE, BLEND_ADD, BLEND_ALPHA } Blend;
typedef enum { TRIANGLES, LINES, POINTS } Primitive;

typedef struct {
    Spirv compute, vertex, fragment; /* the first, or the other two */
    const char *entry;               /* "main" if null */
    uint32_t constant;               /* specialization constant 0 */
    const Target *target;
    bool attribute; /* location 0 is a vec4 from vertex buffer 0 */
    Primitive primitive;
    Blend blend;
    void (*adjust)(VkGraphicsPipelineCreateInfo *info); /* optional: has the last word */
    VkPolygonMode polygon_mode;
} Program;

/* Creates a pipeline and binds it. */
VkPipeline use_program(Job *job, Program program);

/* Bindings 0 to 4 of the one descriptor set; those left null stay unwritten. */
typedef struct {
    const Buffer *storage, *second_storage, *uniform;
    const Image *sampled, *storage_image;
    VkSampler sampler;
} Resources;

void use_resources(Job *job, Resources resources);
/* Instead: a set of one descriptor, whose layout the job's later pipelines get. It is not bound. */
VkDescriptorSet make_lone_descriptor(Job *job, VkDescriptorType type, const VkDescriptorImageInfo *image,
                                     const VkDescriptorBufferInfo *buffer);
void use_vertices(Job *job, const Buffer *vertices);
/* Sets args.a, args.b and args.c of shaders/common.glsl. */
void push(Job *job, uint32_t a, uint32_t b, uint32_t c);
/* Orders everything before against everything after, host reads included. */
void barrier(Job *job);
