/* A Vulkan device for one test, reached through the loader, and the resources that the test makes on it.
 *
 * The device has every extension and feature that the driver offers, robustness aside. A warning or an error from the
 * driver or the validation layer fails the test; TEST_VALIDATION=off|on|gpu chooses the layer's mode.
 * Every image is always in VK_IMAGE_LAYOUT_GENERAL, and everything is destroyed when the test ends. */
#pragma once
#include "harness/shader.h"
#include "harness/test.h"

#define EXPECT_VK(call) EXPECT_EQ(call, VK_SUCCESS)
/* An extension's command: TEST_PROC(t, vkCmdDrawMultiEXT)(commands, ...). */
#define TEST_PROC(t, name) ((PFN_##name)test_proc(t, #name))

struct test_gpu_options {
    bool robust;          /* Turns on the robustness features too. */
    bool invalid_usage;   /* The test breaks the API's rules on purpose, so it runs without the validation layer. */
    bool shared_queues;   /* Every queue is internally synchronized. */
    bool expect_messages; /* Warnings and errors fail nothing; the test reads them from `messages`. */
};

struct test_gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device; /* It has every queue of every family. */
    VkQueue queue;   /* The first of family 0. */
    VkCommandPool pool;
    char messages[16384]; /* What the debug callback got, a line each. */
};

/* Opens the device on first use. A test that needs options calls test_gpu_with() before anything else here. */
struct test_gpu *test_gpu(struct test *t);
struct test_gpu *test_gpu_with(struct test *t, const struct test_gpu_options *options);
/* Points the loader at the driver under test, for a test that creates an instance of its own. */
void test_select_driver(void);
PFN_vkVoidFunction test_proc(struct test *t, const char *name);

/* Has the harness destroy an object that the test created without allocation callbacks: TEST_OWN(t, Fence, fence). */
#define TEST_OWN(t, Type, handle) test_own(t, (PFN_vkVoidFunction)vkDestroy##Type, handle)
void test_own(struct test *t, PFN_vkVoidFunction destroy, void *handle);

/* The command buffer being recorded; a new one begins after each submission. */
VkCommandBuffer test_commands(struct test *t);
/* Makes test_commands() this buffer, and returns the one that it was. */
VkCommandBuffer test_switch_commands(struct test *t, VkCommandBuffer commands);
/* Orders everything recorded so far before everything that follows. */
void test_barrier(struct test *t);
/* Submits what was recorded and waits until the host can read the results. The first form expects success. */
void test_submit(struct test *t);
MUST_USE VkResult test_try_submit(struct test *t);

/* Zeroed and mapped memory with a device address. */
VkDeviceMemory test_memory_new(struct test *t, VkDeviceSize size_bytes, void **mapping);

struct test_buffer {
    VkBuffer handle;
    VkDeviceSize size_bytes;
    VkDeviceAddress address;
    void *data; /* Always mapped. */
};

/* A buffer for every use. Without `contents` it holds zeros. */
struct test_buffer *test_buffer_new(struct test *t, size_t size_bytes, const void *contents);
VkBufferView test_buffer_view_new(struct test *t, const struct test_buffer *buffer, VkFormat format);

/* Sizes and counts left at zero are 1. */
struct test_image_desc {
    VkFormat format;
    uint32_t width, height, depth, layers, levels;
    VkSampleCountFlagBits samples;
    VkImageTiling tiling;
    VkImageCreateFlags flags;
    VkImageUsageFlags usage; /* Zero: all that the format allows. */
    /* With `typed` false the view is 3D, a 2D array or 2D, by `depth` and `layers`. */
    bool typed;
    VkImageViewType view_type;
    bool viewless; /* The test makes every view itself. */
};

struct test_image {
    struct test *test;
    struct test_image_desc desc; /* With the defaults filled in. */
    VkImageAspectFlags aspects;
    VkImage handle;
    VkImageView view; /* Of all levels, layers and aspects; null if the usage allows none. */
};

struct test_image *test_image_new(struct test *t, const struct test_image_desc *desc);
/* `info` needs no sType, image or format; a range left at zero is the whole image. */
VkImageView test_view_new(const struct test_image *image, VkImageViewCreateInfo info);
/* `info` needs no sType. */
VkSampler test_sampler_new(struct test *t, VkSamplerCreateInfo info);

/* These move all layers of a level, tightly packed. An `aspect` of zero is colour or depth. Reading submits. */
void test_image_write(const struct test_image *image, VkImageAspectFlags aspect, uint32_t level, const void *texels);
void *test_image_read(const struct test_image *image, VkImageAspectFlags aspect, uint32_t level);

/* The size of a texel, or of a compressed block, in a buffer. */
uint32_t test_texel_bytes(VkFormat format, VkImageAspectFlags aspect);
