#include "gpu.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGES (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT)
#define TARGET_FORMAT VK_FORMAT_R8G8B8A8_UNORM

static const VkDescriptorType binding_types[] = {
    VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,         VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
};
enum { BINDINGS = COUNT(binding_types) };

/* Errors */

static _Thread_local jmp_buf *trap;
static _Thread_local Outcome trapped;

const char *result_name(VkResult result)
{
    static _Thread_local char number[32];
#define NAME(value)                                                                                                    \
    case value: return #value
    switch (result) {
        NAME(VK_SUCCESS);
        NAME(VK_TIMEOUT);
        NAME(VK_INCOMPLETE);
        NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        NAME(VK_ERROR_OUT_OF_POOL_MEMORY);
        NAME(VK_ERROR_INITIALIZATION_FAILED);
        NAME(VK_ERROR_DEVICE_LOST);
        NAME(VK_ERROR_LAYER_NOT_PRESENT);
        NAME(VK_ERROR_INCOMPATIBLE_DRIVER);
        NAME(VK_ERROR_UNKNOWN);
    default: snprintf(number, sizeof number, "VkResult %d", result); return number;
    }
#undef NAME
}

void check_result(VkResult result, const char *call)
{
    if (result == VK_SUCCESS)
        return;
    trapped.result = result;
    snprintf(trapped.call, sizeof trapped.call, "%.*s", (int)strcspn(call, "("), call);
    if (trap && result < 0)
        longjmp(*trap, 1);
    fail("%s returned %s", trapped.call, result_name(result));
}

Outcome attempt(void (*body)(void *), void *argument)
{
    jmp_buf landing;
    trapped = (Outcome){.result = VK_SUCCESS};
    if (setjmp(landing) == 0) {
        trap = &landing;
        body(argument);
    }
    trap = NULL;
    return trapped;
}

/* Instance and device */

static VKAPI_ATTR VkBool32 VKAPI_CALL on_validation_error(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                          VkDebugUtilsMessageTypeFlagsEXT types,
                                                          const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity, (void)types, (void)user;
    fail("validation: %s: %s", data->pMessageIdName, data->pMessage);
}

static void open_instance(Gpu *gpu)
{
    const char *extensions[3];
    uint32_t extension_count = 0;
    if (validating())
        extensions[extension_count++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    if (gpu->surface_extension) {
        extensions[extension_count++] = VK_KHR_SURFACE_EXTENSION_NAME;
        extensions[extension_count++] = gpu->surface_extension;
    }
    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = "vkstress",
        .apiVersion = gpu->core_1_3 ? VK_API_VERSION_1_3 : VK_API_VERSION_1_1,
    };
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .enabledLayerCount = validating(),
        .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
        .enabledExtensionCount = extension_count,
        .ppEnabledExtensionNames = extensions,
    };
    VkInstance instance;
    VkResult result = vkCreateInstance(&info, gpu->allocator, &instance);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT && gpu->surface_extension)
        unsupported("no %s", gpu->surface_extension);
    check_result(result, "vkCreateInstance");
    gpu->instance = instance;
    if (!validating())
        return;

    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_validation_error,
    };
    PFN_vkCreateDebugUtilsMessengerEXT create_messenger =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT");
    VK(create_messenger(instance, &messenger, NULL, &gpu->messenger));
}

static void choose_physical_device(Gpu *gpu)
{
    VkPhysicalDevice devices[16];
    uint32_t count = COUNT(devices);
    VK(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
    REQUIRE(count > 0, "the driver offers no device");
    gpu->physical = devices[0];

    VkPhysicalDeviceMaintenance3Properties maintenance = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
    };
    VkPhysicalDeviceProperties2 properties = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
        .pNext = &maintenance,
    };
    vkGetPhysicalDeviceProperties2(gpu->physical, &properties);
    REQUIRE(properties.properties.apiVersion >= VK_API_VERSION_1_1, "the device lacks Vulkan 1.1");
    gpu->limits = properties.properties.limits;
    gpu->max_allocation = maintenance.maxMemoryAllocationSize;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &gpu->memory);

    const VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[16];
    count = COUNT(families);
    vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical, &count, families);
    for (gpu->family = 0; gpu->family < count; gpu->family++)
        if ((families[gpu->family].queueFlags & wanted) == wanted)
            return;
    fail("no queue does both graphics and compute");
}

static bool has_extension(const Gpu *gpu, const char *name)
{
    uint32_t count;
    VK(vkEnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, NULL));
    VkExtensionProperties *extensions = allocate(count * sizeof *extensions);
    VK(vkEnumerateDeviceExtensionProperties(gpu->physical, NULL, &count, extensions));
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return found;
}

static void query_features(const Gpu *gpu, void *chain)
{
    VkPhysicalDeviceFeatures2 features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
        .pNext = chain,
    };
    vkGetPhysicalDeviceFeatures2(gpu->physical, &features);
}

static bool has_robust_access_2(const Gpu *gpu)
{
    VkPhysicalDeviceRobustness2FeaturesEXT robustness = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
    };
    if (has_extension(gpu, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME))
        query_features(gpu, &robustness);
    return robustness.robustBufferAccess2;
}

void gpu_open(Gpu *gpu)
{
    pthread_mutex_init(&gpu->queue_lock, NULL);
    open_instance(gpu);
    choose_physical_device(gpu);

    bool second = gpu->robustness == ROBUST_ACCESS_2;
    if (second && !has_robust_access_2(gpu))
        unsupported("no robustBufferAccess2");
    if (gpu->extension && !has_extension(gpu, gpu->extension))
        unsupported("no %s", gpu->extension);
    query_features(gpu, gpu->extension_features);
    const char *extensions[2];
    uint32_t extension_count = 0;
    if (second)
        extensions[extension_count++] = VK_EXT_ROBUSTNESS_2_EXTENSION_NAME;
    if (gpu->extension)
        extensions[extension_count++] = gpu->extension;

    VkPhysicalDeviceFeatures offered;
    vkGetPhysicalDeviceFeatures(gpu->physical, &offered);
    if (gpu->all_features)
        gpu->features = offered;
    gpu->features.robustBufferAccess = gpu->robustness != ROBUST_NONE;
    gpu->features.fullDrawIndexUint32 = offered.fullDrawIndexUint32;
    VkPhysicalDeviceRobustness2FeaturesEXT robustness = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
        .pNext = gpu->extension_features,
        .robustBufferAccess2 = VK_TRUE,
    };
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = gpu->family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = second ? &robustness : gpu->extension_features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = extension_count,
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &gpu->features,
    };
    VkPhysicalDeviceVulkan13Features v13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .pNext = &v13};
    VkPhysicalDeviceVulkan11Features v11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            .pNext = &v12};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
    if (gpu->core_1_3) {
        vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
        all.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;
        info.pNext = &all;
        info.pEnabledFeatures = NULL;
    }
    VkDevice device;
    VK(vkCreateDevice(gpu->physical, &info, gpu->allocator, &device));
    gpu->device = device;
    vkGetDeviceQueue(device, gpu->family, 0, &gpu->queue);
}

void gpu_close(Gpu *gpu)
{
    if (gpu->device)
        vkDestroyDevice(gpu->device, gpu->allocator);
    if (gpu->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy_messenger =
            (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(gpu->instance,
                                                                       "vkDestroyDebugUtilsMessengerEXT");
        destroy_messenger(gpu->instance, gpu->messenger, NULL);
    }
    if (gpu->instance)
        vkDestroyInstance(gpu->instance, gpu->allocator);
    pthread_mutex_destroy(&gpu->queue_lock);
    *gpu = (Gpu){0};
}

uint32_t host_memory_type(const Gpu *gpu, uint32_t allowed)
{
    const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    for (uint32_t type = 0; type < gpu->memory.memoryTypeCount; type++)
        if ((allowed >> type & 1) && (gpu->memory.memoryTypes[type].propertyFlags & wanted) == wanted)
            return type;
    unsupported("no host-visible memory type fits");
}

/* Jobs */

void own(Job *job, VkObjectType type, uint64_t handle)
{
    REQUIRE(job->owned_count < COUNT(job->owned), "the check made too many objects in one job");
    job->owned[job->owned_count].type = type;
    job->owned[job->owned_count++].handle = handle;
}

static void destroy(const Gpu *gpu, VkObjectType type, uint64_t handle)
{
#define DESTROY(Name, TYPE)                                                                                            \
    case VK_OBJECT_TYPE_##TYPE: vkDestroy##Name(gpu->device, (Vk##Name)handle, gpu->allocator); break
    switch (type) {
        DESTROY(Buffer, BUFFER);
        DESTROY(CommandPool, COMMAND_POOL);
        DESTROY(DescriptorPool, DESCRIPTOR_POOL);
        DESTROY(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT);
        DESTROY(Fence, FENCE);
        DESTROY(Framebuffer, FRAMEBUFFER);
        DESTROY(Image, IMAGE);
        DESTROY(ImageView, IMAGE_VIEW);
        DESTROY(Pipeline, PIPELINE);
        DESTROY(PipelineLayout, PIPELINE_LAYOUT);
        DESTROY(RenderPass, RENDER_PASS);
        DESTROY(Sampler, SAMPLER);
        DESTROY(ShaderModule, SHADER_MODULE);
    case VK_OBJECT_TYPE_DEVICE_MEMORY: vkFreeMemory(gpu->device, (VkDeviceMemory)handle, gpu->allocator); break;
    default: fail("the harness cannot destroy objects of type %d", type);
    }
#undef DESTROY
}

static void begin_recording(Job *job)
{
    VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VK(vkBeginCommandBuffer(job->commands, &info));
}

static void create_layouts(Job *job, const VkDescriptorType *types, uint32_t count)
{
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t i = 0; i < count; i++) {
        bool input = types[i] == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
        VkShaderStageFlags stages = input ? VK_SHADER_STAGE_FRAGMENT_BIT : STAGES;
        bindings[i] = (VkDescriptorSetLayoutBinding){i, types[i], 1, stages, NULL};
    }
    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = bindings,
    };
    CREATE(job, DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, &set, &job->set_layout);
    VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &job->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){STAGES, 0, 3 * sizeof(uint32_t)},
    };
    CREATE(job, PipelineLayout, PIPELINE_LAYOUT, &layout, &job->layout);
}

void job_open(Job *job, Gpu *gpu)
{
    *job = (Job){.gpu = gpu};
    create_layouts(job, binding_types, BINDINGS);
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CREATE(job, Fence, FENCE, &fence, &job->fence);
    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = gpu->family,
    };
    CREATE(job, CommandPool, COMMAND_POOL, &pool, &job->pool);
    VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = job->pool,
        .commandBufferCount = 1,
    };
    VK(vkAllocateCommandBuffers(gpu->device, &commands, &job->commands));
    begin_recording(job);
}

void job_close(Job *job)
{
    for (size_t i = job->owned_count; i-- > 0;)
        destroy(job->gpu, job->owned[i].type, job->owned[i].handle);
    job->owned_count = 0;
}

VkResult job_submit(Job *job)
{
    barrier(job);
    VK(vkEndCommandBuffer(job->commands));
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &job->commands,
    };
    pthread_mutex_lock(&job->gpu->queue_lock);
    VkResult result = vkQueueSubmit(job->gpu->queue, 1, &info, job->fence);
    pthread_mutex_unlock(&job->gpu->queue_lock);
    return result;
}

void job_run(Job *job)
{
    VkDevice device = job->gpu->device;
    check_result(job_submit(job), "vkQueueSubmit");
    VK(vkWaitForFences(device, 1, &job->fence, VK_TRUE, UINT64_MAX));
    VK(vkResetFences(device, 1, &job->fence));
    VK(vkResetCommandPool(device, job->pool, 0));
    begin_recording(job);
}

/* Buffers and images */

VkDeviceMemory make_memory(Job *job, VkDeviceSize size, uint32_t type)
{
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = size,
        .memoryTypeIndex = type,
    };
    VkDeviceMemory memory;
    VK(vkAllocateMemory(job->gpu->device, &info, job->gpu->allocator, &memory));
    own(job, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory);
    return memory;
}

Buffer make_unbound_buffer(Job *job, VkDeviceSize size)
{
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT,
    };
    Buffer buffer = {.size = size};
    CREATE(job, Buffer, BUFFER, &info, &buffer.handle);
    return buffer;
}

Buffer make_buffer(Job *job, VkDeviceSize size)
{
    VkDevice device = job->gpu->device;
    Buffer buffer = make_unbound_buffer(job, size);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory = make_memory(job, needs.size, host_memory_type(job->gpu, needs.memoryTypeBits));
    VK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
    memset(buffer.data, 0, size);
    return buffer;
}

Image make_unbound_image(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples,
                         VkImageUsageFlags usage)
{
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {width, height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = samples,
        .usage = usage,
    };
    Image image = {.format = format, .width = width, .height = height};
    CREATE(job, Image, IMAGE, &info, &image.handle);
    return image;
}

static VkImageAspectFlags format_aspects(VkFormat format)
{
    if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT)
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
           (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

void bind_image(Job *job, Image *image, VkDeviceMemory memory, VkDeviceSize offset)
{
    const VkImageSubresourceRange whole = {format_aspects(image->format), 0, 1, 0, 1};
    VK(vkBindImageMemory(job->gpu->device, image->handle, memory, offset));
    VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image->handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = image->format,
        .subresourceRange = whole,
    };
    CREATE(job, ImageView, IMAGE_VIEW, &view, &image->view);
    VkImageMemoryBarrier transition = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image->handle,
        .subresourceRange = whole,
    };
    vkCmdPipelineBarrier(job->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &transition);
}

Image make_image(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples,
                 VkImageUsageFlags usage)
{
    Image image = make_unbound_image(job, format, width, height, samples, usage);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(job->gpu->device, image.handle, &needs);
    uint32_t type = (uint32_t)__builtin_ctz(needs.memoryTypeBits);
    bind_image(job, &image, make_memory(job, needs.size, type), 0);
    return image;
}

VkSampler make_sampler(Job *job, VkFilter filter)
{
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = filter,
        .minFilter = filter,
    };
    VkSampler sampler;
    CREATE(job, Sampler, SAMPLER, &info, &sampler);
    return sampler;
}

/* Render passes */

Target make_target_of(Job *job, VkFormat format, uint32_t width, uint32_t height, VkSampleCountFlagBits samples)
{
    const VkImageUsageFlags usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    bool resolve = samples != VK_SAMPLE_COUNT_1_BIT;
    Image drawn = make_image(job, format, width, height, samples, usage);
    Target target = {.image = drawn, .samples = samples};
    if (resolve)
        target.image = make_image(job, format, width, height, VK_SAMPLE_COUNT_1_BIT, usage);

    VkAttachmentDescription attachments[2];
    for (int i = 0; i < 2; i++)
        attachments[i] = (VkAttachmentDescription){
            .format = format,
            .samples = i == 0 ? samples : VK_SAMPLE_COUNT_1_BIT,
            .loadOp = i == 0 ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_DONT_CARE,
            .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
            .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
    const VkAttachmentReference references[] = {{0, VK_IMAGE_LAYOUT_GENERAL}, {1, VK_IMAGE_LAYOUT_GENERAL}};
    VkSubpassDescription subpass = {
        .colorAttachmentCount = 1,
        .pColorAttachments = &references[0],
        .pResolveAttachments = resolve ? &references[1] : NULL,
    };
    VkRenderPassCreateInfo pass = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = resolve ? 2 : 1,
        .pAttachments = attachments,
        .subpassCount = 1,
        .pSubpasses = &subpass,
    };
    CREATE(job, RenderPass, RENDER_PASS, &pass, &target.pass);
    VkFramebufferCreateInfo framebuffer = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = target.pass,
        .attachmentCount = pass.attachmentCount,
        .pAttachments = (VkImageView[]){drawn.view, target.image.view},
        .width = width,
        .height = height,
        .layers = 1,
    };
    CREATE(job, Framebuffer, FRAMEBUFFER, &framebuffer, &target.framebuffer);
    return target;
}

Target make_target(Job *job, uint32_t width, uint32_t height, VkSampleCountFlagBits samples)
{
    return make_target_of(job, TARGET_FORMAT, width, height, samples);
}

void begin_pass(Job *job, const Target *target)
{
    static const VkClearValue zeros[3];
    VkRect2D area = {.extent = {target->image.width, target->image.height}};
    VkViewport viewport = {0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1};
    VkRenderPassBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = target->pass,
        .framebuffer = target->framebuffer,
        .renderArea = area,
        .clearValueCount = COUNT(zeros),
        .pClearValues = zeros,
    };
    barrier(job);
    vkCmdBeginRenderPass(job->commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdSetViewport(job->commands, 0, 1, &viewport);
    vkCmdSetScissor(job->commands, 0, 1, &area);
}

void copy_rows(Job *job, const Image *image, uint32_t first_row, const Buffer *to)
{
    uint32_t rows = (uint32_t)(to->size / sizeof(uint32_t) / image->width);
    if (rows > image->height - first_row)
        rows = image->height - first_row;
    VkBufferImageCopy region = {
        .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
        .imageOffset = {0, (int32_t)first_row, 0},
        .imageExtent = {image->width, rows, 1},
    };
    barrier(job);
    vkCmdCopyImageToBuffer(job->commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, to->handle, 1, &region);
}

const uint32_t *finish_pass(Job *job, const Target *target)
{
    vkCmdEndRenderPass(job->commands);
    Buffer pixels = make_buffer(job, sizeof(uint32_t) * target->image.width * target->image.height);
    copy_rows(job, &target->image, 0, &pixels);
    job_run(job);
    return pixels.data;
}

/* Pipelines */

static VkPipelineShaderStageCreateInfo make_stage(Job *job, VkShaderStageFlagBits kind, Spirv code, const char *entry,
                                                  const VkSpecializationInfo *constants)
{
    VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = code.size,
        .pCode = code.words,
    };
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = entry ? entry : "main",
        .pSpecializationInfo = constants,
    };
    CREATE(job, ShaderModule, SHADER_MODULE, &module, &info.module);
    return info;
}

static VkPipeline compute_pipeline(Job *job, const Program *program, const VkSpecializationInfo *constants)
{
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = make_stage(job, VK_SHADER_STAGE_COMPUTE_BIT, program->compute, program->entry, constants),
        .layout = job->layout,
    };
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(job->gpu->device, job->cache, 1, &info, job->gpu->allocator, &pipeline));
    return pipeline;
}

static VkPipeline graphics_pipeline(Job *job, const Program *program, const VkSpecializationInfo *constants)
{
    static const VkPrimitiveTopology topologies[] = {
        [TRIANGLES] = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
        [LINES] = VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        [POINTS] = VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
    };
    VkPipelineShaderStageCreateInfo stages[2];
    stages[0] = make_stage(job, VK_SHADER_STAGE_VERTEX_BIT, program->vertex, program->entry, NULL);
    stages[1] = make_stage(job, VK_SHADER_STAGE_FRAGMENT_BIT, program->fragment, program->entry, constants);
    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = program->attribute,
        .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = 4 * sizeof(float)},
        .vertexAttributeDescriptionCount = program->attribute,
        .pVertexAttributeDescriptions = &(VkVertexInputAttributeDescription){.format = VK_FORMAT_R32G32B32A32_SFLOAT},
    };
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = topologies[program->primitive],
    };
    VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .scissorCount = 1,
    };
    VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .lineWidth = 1,
        .polygonMode = program->polygon_mode,
    };
    VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = program->target->samples,
    };
    bool alpha = program->blend == BLEND_ALPHA;
    VkBlendFactor source = alpha ? VK_BLEND_FACTOR_SRC_ALPHA : VK_BLEND_FACTOR_ONE;
    VkBlendFactor destination = alpha ? VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA : VK_BLEND_FACTOR_ONE;
    VkPipelineColorBlendAttachmentState attachment = {
        .blendEnable = program->blend != BLEND_NONE,
        .srcColorBlendFactor = source,
        .dstColorBlendFactor = destination,
        .srcAlphaBlendFactor = source,
        .dstAlphaBlendFactor = destination,
        .colorWriteMask = 0xf,
    };
    VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &attachment,
    };
    VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = 2,
        .pDynamicStates = (VkDynamicState[]){VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR},
    };
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic,
        .layout = job->layout,
        .renderPass = program->target->pass,
    };
    if (program->adjust)
        program->adjust(&info);
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(job->gpu->device, job->cache, 1, &info, job->gpu->allocator, &pipeline));
    return pipeline;
}

VkPipeline use_program(Job *job, Program program)
{
    VkSpecializationInfo constants = {
        .mapEntryCount = 1,
        .pMapEntries = &(VkSpecializationMapEntry){.size = sizeof program.constant},
        .dataSize = sizeof program.constant,
        .pData = &program.constant,
    };
    bool compute = program.compute.words != NULL;
    VkPipeline pipeline = (compute ? compute_pipeline : graphics_pipeline)(job, &program, &constants);
    own(job, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    vkCmdBindPipeline(job->commands, compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
                      pipeline);
    return pipeline;
}

/* Bindings */

static VkDescriptorSet make_set(Job *job, const VkDescriptorType *types, uint32_t count)
{
    VkDescriptorPoolSize sizes[BINDINGS];
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = (VkDescriptorPoolSize){types[i], 1};
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1,
        .poolSizeCount = count,
        .pPoolSizes = sizes,
    };
    VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorSetCount = 1,
        .pSetLayouts = &job->set_layout,
    };
    CREATE(job, DescriptorPool, DESCRIPTOR_POOL, &pool, &info.descriptorPool);
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(job->gpu->device, &info, &set));
    return set;
}

void use_resources(Job *job, Resources resources)
{
    const Buffer *buffers[BINDINGS] = {resources.storage, resources.second_storage, resources.uniform};
    const Image *images[BINDINGS] = {[3] = resources.sampled, [4] = resources.storage_image};
    VkDescriptorSet set = make_set(job, binding_types, BINDINGS);
    for (uint32_t i = 0; i < BINDINGS; i++) {
        if (!buffers[i] && !images[i])
            continue;
        VkDescriptorBufferInfo buffer = {buffers[i] ? buffers[i]->handle : VK_NULL_HANDLE, 0, VK_WHOLE_SIZE};
        VkDescriptorImageInfo image = {resources.sampler, images[i] ? images[i]->view : VK_NULL_HANDLE,
                                       VK_IMAGE_LAYOUT_GENERAL};
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = binding_types[i],
            .pImageInfo = &image,
            .pBufferInfo = &buffer,
        };
        vkUpdateDescriptorSets(job->gpu->device, 1, &write, 0, NULL);
    }
    vkCmdBindDescriptorSets(job->commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->layout, 0, 1, &set, 0, NULL);
    vkCmdBindDescriptorSets(job->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, job->layout, 0, 1, &set, 0, NULL);
}

VkDescriptorSet make_lone_descriptor(Job *job, VkDescriptorType type, const VkDescriptorImageInfo *image,
                                     const VkDescriptorBufferInfo *buffer)
{
    create_layouts(job, &type, 1);
    VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = make_set(job, &type, 1),
        .descriptorCount = 1,
        .descriptorType = type,
        .pImageInfo = image,
        .pBufferInfo = buffer,
    };
    vkUpdateDescriptorSets(job->gpu->device, 1, &write, 0, NULL);
    return write.dstSet;
}

void use_vertices(Job *job, const Buffer *vertices)
{
    vkCmdBindVertexBuffers(job->commands, 0, 1, &vertices->handle, &(VkDeviceSize){0});
}

void push(Job *job, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t words[] = {a, b, c};
    vkCmdPushConstants(job->commands, job->layout, STAGES, 0, sizeof words, words);
}

void barrier(Job *job)
{
    VkMemoryBarrier memory = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(job->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0,
                         NULL);
}
