/* An application for ThreadSanitizer: racing MODE. Two threads write one word in turn, and each calls the driver
 * between the writes. With objects of their own that is a race, which must be found. With "shared" after the mode they
 * meet at one object, and nothing may be reported. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

static VkDevice device;
static struct objects {
    VkQueue queue;
    VkFence fence;
    VkEvent event;
    VkSemaphore timeline;
} objects[2];
static const char *mode;
static int contested;
static atomic_bool has_written; /* Relaxed, so that it orders nothing. */

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void signal_object(const struct objects *own)
{
    const VkSemaphoreSignalInfo signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, own->timeline, 1};
    if (!strcmp(mode, "event"))
        require(!vkSetEvent(device, own->event));
    else if (!strcmp(mode, "timeline"))
        require(!vkSignalSemaphore(device, &signal));
    else
        require(!vkQueueSubmit(own->queue, 0, NULL, own->fence));
}

static void observe_object(const struct objects *own)
{
    const VkSemaphoreWaitInfo wait = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &own->timeline, &(uint64_t){1}};
    if (!strcmp(mode, "event"))
        require(vkGetEventStatus(device, own->event) == VK_EVENT_SET);
    else if (!strcmp(mode, "timeline"))
        require(!vkWaitSemaphores(device, &wait, UINT64_MAX));
    else
        require(!vkWaitForFences(device, 1, &own->fence, true, UINT64_MAX));
}

static void *write_first(void *unused)
{
    contested = 1;
    signal_object(&objects[0]);
    atomic_store_explicit(&has_written, true, memory_order_relaxed);
    return NULL;
}

static void open_device(void)
{
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstance instance;
    VkPhysicalDevice physical;
    require(!vkCreateInstance(
        &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application}, NULL,
        &instance));
    require(!vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    const VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 2,
                                            .pQueuePriorities = (float[2]){0}};
    const VkPhysicalDeviceVulkan12Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .timelineSemaphore = true};
    require(!vkCreateDevice(physical,
                            &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queues}, NULL,
                            &device));

    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE};
    for (uint32_t i = 0; i < 2; i++) {
        vkGetDeviceQueue(device, 0, i, &objects[i].queue);
        require(
            !vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &objects[i].fence));
        require(
            !vkCreateEvent(device, &(VkEventCreateInfo){VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &objects[i].event));
        require(!vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type},
                                   NULL, &objects[i].timeline));
    }
}

int main(int argc, char **argv)
{
    require(argc > 1);
    mode = argv[1];
    const bool shares = argc > 2;
    open_device();
    pthread_t thread;
    require(!pthread_create(&thread, NULL, write_first, NULL));
    while (!atomic_load_explicit(&has_written, memory_order_relaxed))
        sched_yield();
    if (!shares)
        signal_object(&objects[1]);
    observe_object(&objects[!shares]);
    contested++;
    pthread_join(thread, NULL);
    return contested != 2;
}
