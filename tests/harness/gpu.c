/* The test's instance, device and command buffer. */
#include "harness/gpu.h"
#include "harness/state.h"
#include "harness_tables.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

struct gpu_state {
    struct test_gpu gpu;
    struct test_gpu_options options;
    VkDebugUtilsMessengerEXT messenger;
    VkCommandBuffer commands; /* Null when nothing is being recorded. */
    VkFence fence;
    pthread_mutex_t message_lock;
};

struct owned_object {
    VkDevice device;
    void (*destroy)(VkDevice, void *, const VkAllocationCallbacks *);
    void *handle;
};

struct name_list {
    const char **names;
    uint32_t count;
};

static struct gpu_state *state_of(struct test *t)
{
    return CONTAINER_OF(test_gpu(t), struct gpu_state, gpu);
}

void test_select_driver(void)
{
    const char *manifest = getenv("TEST_MANIFEST");
    setenv("VK_DRIVER_FILES", manifest ? manifest : TEST_BUILD_DIR "/scoria_icd.json", true);
    setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", true);
    if (*TEST_LAYER_DIR)
        setenv("VK_LAYER_PATH", TEST_LAYER_DIR, true);
}

static bool has_extension(struct name_list list, const char *name)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (!strcmp(list.names[i], name))
            return true;
    return false;
}

/* Of the instance if `physical` is null. Two extensions cannot be enabled beside what replaced them. */
static struct name_list list_extensions(struct test *t, VkPhysicalDevice physical)
{
    uint32_t count = 1024;
    VkExtensionProperties *offered = test_alloc(t, count * sizeof(*offered));
    EXPECT_VK(physical ? vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered)
                       : vkEnumerateInstanceExtensionProperties(NULL, &count, offered));
    struct name_list list = {(const char **)test_alloc(t, count * sizeof(*list.names))};
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(offered[i].extensionName, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME) != 0 &&
            strcmp(offered[i].extensionName, VK_AMD_NEGATIVE_VIEWPORT_HEIGHT_EXTENSION_NAME) != 0)
            list.names[list.count++] = offered[i].extensionName;
    return list;
}

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data, void *context)
{
    struct gpu_state *state = context;
    pthread_mutex_lock(&state->message_lock);
    size_t used = strlen(state->gpu.messages);
    snprintf(state->gpu.messages + used, sizeof(state->gpu.messages) - used, "%s\n", data->pMessage);
    pthread_mutex_unlock(&state->message_lock);

    /* The layer's warnings are advice, such as an output that no stage reads, and are named so. */
    const char *id = data->pMessageIdName ? data->pMessageIdName : "";
    bool is_advice = !strncmp(id, "WARNING-", 8) || !strncmp(id, "Undefined-Value-", 16);
    bool is_serious = severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT ||
                      (severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT && !is_advice);
    if (is_serious && !state->options.expect_messages && !state->options.invalid_usage)
        FAIL("%s: %s", id, data->pMessage);
    return VK_FALSE;
}

static void create_instance(struct test *t, struct gpu_state *state)
{
    const char *mode = getenv("TEST_VALIDATION");
    bool validates = !state->options.invalid_usage && !(mode && !strcmp(mode, "off"));
    bool gpu_assisted = mode && !strcmp(mode, "gpu");
    setenv("VK_KHRONOS_VALIDATION_GPUAV_ENABLE", gpu_assisted ? "true" : "false", true);
    setenv("VK_KHRONOS_VALIDATION_VALIDATE_CORE", gpu_assisted ? "false" : "true", true);
    setenv("VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING", "false", true);

    struct name_list extensions = list_extensions(t, VK_NULL_HANDLE);
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_4},
        .enabledLayerCount = validates,
        .ppEnabledLayerNames = (const char *[]){VALIDATION_LAYER},
        .enabledExtensionCount = extensions.count,
        .ppEnabledExtensionNames = extensions.names,
    };
    VkResult result = vkCreateInstance(&info, NULL, &state->gpu.instance);
    EXPECT_MSG(result != VK_ERROR_LAYER_NOT_PRESENT, "install " VALIDATION_LAYER ", or set TEST_VALIDATION=off");
    EXPECT_VK(result);

    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message,
        .pUserData = state,
    };
    EXPECT_VK(TEST_PROC(t, vkCreateDebugUtilsMessengerEXT)(state->gpu.instance, &messenger, NULL, &state->messenger));
}

static void *chain_features(struct test *t, VkPhysicalDeviceFeatures2 *head, VkStructureType type, size_t size_bytes)
{
    VkBaseOutStructure *features = test_alloc(t, size_bytes);
    *features = (VkBaseOutStructure){type, head->pNext};
    return head->pNext = features;
}

static VkPhysicalDeviceFeatures2 query_features(struct test *t, struct gpu_state *state, struct name_list extensions)
{
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    chain_features(t, &features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                   sizeof(VkPhysicalDeviceVulkan11Features));
    chain_features(t, &features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                   sizeof(VkPhysicalDeviceVulkan12Features));
    VkPhysicalDeviceVulkan13Features *core13 =
        chain_features(t, &features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, sizeof(*core13));
    chain_features(t, &features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
                   sizeof(VkPhysicalDeviceVulkan14Features));
    for (size_t i = 0; i < ARRAY_COUNT(test_feature_rows); i++) {
        const struct test_feature_row *row = &test_feature_rows[i];
        bool is_robustness = row->type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_KHR;
        if (has_extension(extensions, row->extension) && (state->options.robust || !is_robustness))
            chain_features(t, &features, row->type, row->size_bytes);
    }
    vkGetPhysicalDeviceFeatures2(state->gpu.physical, &features);
    features.features.robustBufferAccess &= state->options.robust;
    core13->robustImageAccess &= state->options.robust;
    return features;
}

static void create_device(struct test *t, struct gpu_state *state)
{
    static const float priorities[64] = {0};
    const VkDeviceQueueCreateFlags flags =
        state->options.shared_queues ? VK_DEVICE_QUEUE_CREATE_INTERNALLY_SYNCHRONIZED_BIT_KHR : 0;
    VkQueueFamilyProperties families[8];
    VkDeviceQueueCreateInfo queues[ARRAY_COUNT(families)];
    uint32_t family_count = ARRAY_COUNT(families);
    vkGetPhysicalDeviceQueueFamilyProperties(state->gpu.physical, &family_count, families);
    for (uint32_t i = 0; i < family_count; i++)
        queues[i] =
            (VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .flags = flags, .queueFamilyIndex = i,
                                      .queueCount = families[i].queueCount, .pQueuePriorities = priorities};

    struct name_list extensions = list_extensions(t, state->gpu.physical);
    VkPhysicalDeviceFeatures2 features = query_features(t, state, extensions);
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = family_count,
        .pQueueCreateInfos = queues,
        .enabledExtensionCount = extensions.count,
        .ppEnabledExtensionNames = extensions.names,
    };
    EXPECT_VK(vkCreateDevice(state->gpu.physical, &info, NULL, &state->gpu.device));
    vkGetDeviceQueue2(state->gpu.device, &(VkDeviceQueueInfo2){VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, flags},
                      &state->gpu.queue);
}

static void close_gpu(void *test)
{
    struct test *t = test;
    struct gpu_state *state = state_of(t);
    vkDestroyDevice(state->gpu.device, NULL);
    TEST_PROC(t, vkDestroyDebugUtilsMessengerEXT)(state->gpu.instance, state->messenger, NULL);
    vkDestroyInstance(state->gpu.instance, NULL);
}

struct test_gpu *test_gpu_with(struct test *t, const struct test_gpu_options *options)
{
    EXPECT_MSG(!t->gpu, "the device is open already");
    struct gpu_state *state = test_alloc(t, sizeof(*state));
    struct test_gpu *gpu = t->gpu = &state->gpu;
    state->options = *options;
    pthread_mutex_init(&state->message_lock, NULL);

    test_select_driver();
    create_instance(t, state);
    uint32_t count = 1;
    EXPECT_VK(vkEnumeratePhysicalDevices(gpu->instance, &count, &gpu->physical));
    vkGetPhysicalDeviceProperties(gpu->physical, &gpu->properties);
    create_device(t, state);
    test_defer(t, close_gpu, t);
    gpu->messages[0] = 0; /* The loader has introduced itself. */

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    EXPECT_VK(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
    TEST_OWN(t, CommandPool, gpu->pool);
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    EXPECT_VK(vkCreateFence(gpu->device, &fence, NULL, &state->fence));
    TEST_OWN(t, Fence, state->fence);
    return gpu;
}

struct test_gpu *test_gpu(struct test *t)
{
    return t->gpu ? t->gpu : test_gpu_with(t, &(struct test_gpu_options){0});
}

PFN_vkVoidFunction test_proc(struct test *t, const char *name)
{
    PFN_vkVoidFunction function = vkGetInstanceProcAddr(test_gpu(t)->instance, name);
    EXPECT_MSG(function, "there is no %s", name);
    return function;
}

static void destroy_owned(void *argument)
{
    const struct owned_object *object = argument;
    object->destroy(object->device, object->handle, NULL);
}

void test_own(struct test *t, PFN_vkVoidFunction destroy, void *handle)
{
    VkDevice device = test_gpu(t)->device;
    struct owned_object *object = test_alloc(t, sizeof(*object));
    *object = (struct owned_object){device, (__typeof__(object->destroy))destroy, handle};
    test_defer(t, destroy_owned, object);
}

VkCommandBuffer test_commands(struct test *t)
{
    struct gpu_state *state = state_of(t);
    if (!state->commands) {
        VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = state->gpu.pool, .commandBufferCount = 1};
        EXPECT_VK(vkAllocateCommandBuffers(state->gpu.device, &info, &state->commands));
        VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        EXPECT_VK(vkBeginCommandBuffer(state->commands, &begin));
    }
    return state->commands;
}

VkCommandBuffer test_switch_commands(struct test *t, VkCommandBuffer commands)
{
    VkCommandBuffer previous = test_commands(t);
    state_of(t)->commands = commands;
    return previous;
}

void test_barrier(struct test *t)
{
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(test_commands(t), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0,
                         NULL);
}

VkResult test_try_submit(struct test *t)
{
    struct gpu_state *state = state_of(t);
    test_barrier(t);
    VkCommandBuffer commands = state->commands;
    state->commands = VK_NULL_HANDLE;
    EXPECT_VK(vkEndCommandBuffer(commands));

    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    VkResult result = vkQueueSubmit(state->gpu.queue, 1, &submit, state->fence);
    if (result == VK_SUCCESS)
        result = vkWaitForFences(state->gpu.device, 1, &state->fence, VK_TRUE, UINT64_MAX);
    /* The command buffer ends with its pool. GPU-assisted validation still lists a submission for a moment after its
     * fence, and crashes on the next one if that has been freed by then. */
    if (result == VK_SUCCESS)
        EXPECT_VK(vkResetFences(state->gpu.device, 1, &state->fence));
    return result;
}

void test_submit(struct test *t)
{
    EXPECT_VK(test_try_submit(t));
}
