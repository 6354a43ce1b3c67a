#include "gpu.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(EXIT_FAILURE);
}

void check_result(VkResult result, const char *call)
{
    if (result < VK_SUCCESS)
        fail("VkResult %d from %s", result, call);
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        fail("out of memory");
    return memory;
}

static uint32_t find_queue_family(VkPhysicalDevice physical)
{
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT(families);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if ((families[i].queueFlags & needed) == needed)
            return i;
    fail("no queue family does both graphics and compute");
}

static void create_device(Gpu *gpu, const VkPhysicalDeviceFeatures *features, const void *chain,
                          uint32_t extension_count, const char *const *extensions)
{
    uint32_t family = find_queue_family(gpu->physical);
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo device = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = chain,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = extension_count,
        .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = features,
    };
    CHECK(vkCreateDevice(gpu->physical, &device, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, family, 0, &gpu->queue);

    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .queueFamilyIndex = family,
    };
    CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
    VkCommandBufferAllocateInfo cmd = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = gpu->pool,
        .commandBufferCount = 1,
    };
    CHECK(vkAllocateCommandBuffers(gpu->device, &cmd, &gpu->cmd));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(gpu->device, &fence, NULL, &gpu->fence));
}

static bool create_engine_device(Gpu *gpu)
{
    if (gpu->properties.apiVersion < VK_API_VERSION_1_2)
        return false;
    VkPhysicalDeviceVulkan12Features v12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &v12};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &v11};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
    VkPhysicalDeviceFeatures *v10 = &all.features;
    if (!(v10->samplerAnisotropy && v10->textureCompressionBC && v10->wideLines && v10->largePoints &&
          v10->fragmentStoresAndAtomics && v11.storageBuffer16BitAccess && v12.storageBuffer8BitAccess &&
          v12.shaderFloat16 && v12.shaderInt8))
        return false;
    v10->robustBufferAccess = VK_FALSE;
    create_device(gpu, v10, &v11, 0, NULL);
    return true;
}

/* A driver leaves the features of an extension that it lacks at zero. */
static bool create_objects_device(Gpu *gpu)
{
    static const char *const extensions[] = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME,
                                             VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME};
    if (gpu->properties.apiVersion < VK_API_VERSION_1_3)
        return false;
    VkPhysicalDeviceShaderObjectFeaturesEXT objects = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT};
    VkPhysicalDeviceDescriptorBufferFeaturesEXT buffers = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT, &objects};
    vkGetPhysicalDeviceFeatures2(gpu->physical,
                                 &(VkPhysicalDeviceFeatures2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &buffers});
    if (!objects.shaderObject || !buffers.descriptorBuffer)
        return false;
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &buffers,
                                            .bufferDeviceAddress = true};
    VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &v12,
                                            .synchronization2 = true, .dynamicRendering = true};
    create_device(gpu, NULL, &v13, COUNT(extensions), extensions);
    gpu->buffer_usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    return true;
}

/* Enables what the device has of the core features and of `chain`, if that makes `needed` true. */
static bool create_modern_device(Gpu *gpu, void *chain, const VkBool32 *needed, uint32_t extension_count,
                                 const char *const *extensions)
{
    if (gpu->properties.apiVersion < VK_API_VERSION_1_3)
        return false;
    VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, chain};
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
    if (!*needed)
        return false;
    all.features.robustBufferAccess = v13.robustImageAccess = VK_FALSE;
    create_device(gpu, &all.features, &v11, extension_count, extensions);
    gpu->buffer_usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    return true;
}

static bool create_mesh_device(Gpu *gpu)
{
    VkPhysicalDeviceMeshShaderFeaturesEXT meshes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
    VkPhysicalDeviceFragmentShadingRateFeaturesKHR rates = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, &meshes};
    vkGetPhysicalDeviceFeatures2(gpu->physical,
                                 &(VkPhysicalDeviceFeatures2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &rates});
    /* One of the mesh features needs shading rates beside it. */
    const bool has_rates = meshes.primitiveFragmentShadingRateMeshShader;
    return create_modern_device(
        gpu, has_rates ? (void *)&rates : &meshes, &meshes.taskShader, 1 + has_rates,
        (const char *[]){VK_EXT_MESH_SHADER_EXTENSION_NAME, VK_KHR_FRAGMENT_SHADING_RATE_EXTENSION_NAME});
}

static bool create_cooperative_device(Gpu *gpu)
{
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
    return create_modern_device(gpu, &matrices, &matrices.cooperativeMatrix, 1,
                                (const char *[]){VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME});
}

static bool create_sparse_device(Gpu *gpu)
{
    VkPhysicalDeviceFeatures features;
    vkGetPhysicalDeviceFeatures(gpu->physical, &features);
    return create_modern_device(
        gpu, NULL, &(VkBool32){features.sparseResidencyImage2D && features.shaderResourceResidency}, 0, NULL);
}

static bool create_ray_device(Gpu *gpu)
{
    static const char *const extensions[] = {
        VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME, VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
        VK_KHR_RAY_QUERY_EXTENSION_NAME, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME};
    VkPhysicalDeviceAccelerationStructureFeaturesKHR structures = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR};
    VkPhysicalDeviceRayQueryFeaturesKHR queries = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR,
                                                   &structures};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &queries};
    const bool created =
        create_modern_device(gpu, &pipelines, &pipelines.rayTracingPipeline, COUNT(extensions), extensions);
    gpu->buffer_usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                         VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
    return created;
}

bool gpu_open(Gpu *gpu, Feature feature)
{
    VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .apiVersion = feature >= FEATURE_OBJECTS  ? VK_API_VERSION_1_3
                      : feature == FEATURE_ENGINE ? VK_API_VERSION_1_2
                                                  : VK_API_VERSION_1_1,
    };
    VkInstanceCreateInfo instance = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
    };
    CHECK(vkCreateInstance(&instance, NULL, &gpu->instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, &gpu->physical));
    if (count == 0)
        fail("no Vulkan device");
    vkGetPhysicalDeviceProperties(gpu->physical, &gpu->properties);
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &gpu->memory);
    switch (feature) {
    case FEATURE_ENGINE: return create_engine_device(gpu);
    case FEATURE_OBJECTS: return create_objects_device(gpu);
    case FEATURE_MESHES: return create_mesh_device(gpu);
    case FEATURE_COOPERATIVE: return create_cooperative_device(gpu);
    case FEATURE_SPARSE: return create_sparse_device(gpu);
    case FEATURE_RAYS: return create_ray_device(gpu);
    default: break;
    }

    VkPhysicalDeviceDescriptorIndexingFeatures indexing = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES};
    VkPhysicalDeviceFeatures2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &indexing};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &all);
    VkPhysicalDeviceFeatures offered = all.features;
    bool bindless = feature == FEATURE_BINDLESS;
    VkPhysicalDeviceFeatures wanted = {
        .tessellationShader = feature == FEATURE_TESSELLATION,
        .geometryShader = feature == FEATURE_GEOMETRY,
        .textureCompressionASTC_LDR = bindless,
        .textureCompressionBC = bindless,
        .shaderSampledImageArrayDynamicIndexing = bindless,
    };
    if (wanted.tessellationShader > offered.tessellationShader || wanted.geometryShader > offered.geometryShader ||
        wanted.textureCompressionASTC_LDR > offered.textureCompressionASTC_LDR ||
        wanted.textureCompressionBC > offered.textureCompressionBC ||
        bindless > indexing.shaderSampledImageArrayNonUniformIndexing)
        return false;
    indexing =
        (VkPhysicalDeviceDescriptorIndexingFeatures){indexing.sType, .shaderSampledImageArrayNonUniformIndexing = true};
    create_device(gpu, &wanted, bindless ? &indexing : NULL, bindless,
                  (const char *[]){VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME});
    return true;
}

void gpu_close(Gpu *gpu)
{
    if (gpu->device) {
        gpu_release(gpu, 0);
        vkDestroyFence(gpu->device, gpu->fence, NULL);
        vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
        vkDestroyDevice(gpu->device, NULL);
    }
    vkDestroyInstance(gpu->instance, NULL);
}

void gpu_own(Gpu *gpu, VkObjectType type, uint64_t handle)
{
    if (gpu->owned_count == COUNT(gpu->owned))
        fail("too many Vulkan objects");
    gpu->owned[gpu->owned_count++] = (Owned){type, handle};
}

size_t gpu_mark(const Gpu *gpu)
{
    return gpu->owned_count;
}

static void destroy(VkDevice device, Owned object)
{
#define DESTROY(TYPE, Type)                                                                                            \
    case VK_OBJECT_TYPE_##TYPE: vkDestroy##Type(device, (Vk##Type)object.handle, NULL); break

    switch (object.type) {
        DESTROY(BUFFER, Buffer);
        DESTROY(DESCRIPTOR_POOL, DescriptorPool);
        DESTROY(DESCRIPTOR_SET_LAYOUT, DescriptorSetLayout);
        DESTROY(FRAMEBUFFER, Framebuffer);
        DESTROY(IMAGE, Image);
        DESTROY(IMAGE_VIEW, ImageView);
        DESTROY(PIPELINE, Pipeline);
        DESTROY(PIPELINE_LAYOUT, PipelineLayout);
        DESTROY(RENDER_PASS, RenderPass);
        DESTROY(SAMPLER, Sampler);
        DESTROY(SHADER_MODULE, ShaderModule);
    case VK_OBJECT_TYPE_SHADER_EXT:
        ((PFN_vkDestroyShaderEXT)vkGetDeviceProcAddr(device, "vkDestroyShaderEXT"))(device, (VkShaderEXT)object.handle,
                                                                                    NULL);
        break;
    case VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR:
        ((PFN_vkDestroyAccelerationStructureKHR)vkGetDeviceProcAddr(device, "vkDestroyAccelerationStructureKHR"))(
            device, (VkAccelerationStructureKHR)object.handle, NULL);
        break;
    case VK_OBJECT_TYPE_DEVICE_MEMORY: vkFreeMemory(device, (VkDeviceMemory)object.handle, NULL); break;
    default: fail("cannot destroy an object of type %d", object.type);
    }
#undef DESTROY
}

void gpu_release(Gpu *gpu, size_t mark)
{
    while (gpu->owned_count > mark)
        destroy(gpu->device, gpu->owned[--gpu->owned_count]);
}

VkCommandBuffer gpu_begin(Gpu *gpu)
{
    VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    CHECK(vkResetCommandPool(gpu->device, gpu->pool, 0));
    CHECK(vkBeginCommandBuffer(gpu->cmd, &begin));
    return gpu->cmd;
}

void gpu_finish(Gpu *gpu)
{
    cmd_memory_barrier(gpu->cmd, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT);
    CHECK(vkEndCommandBuffer(gpu->cmd));
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &gpu->cmd,
    };
    CHECK(vkQueueSubmit(gpu->queue, 1, &submit, gpu->fence));
    CHECK(vkWaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(gpu->device, 1, &gpu->fence));
}

void cmd_memory_barrier(VkCommandBuffer cmd, VkPipelineStageFlags before, VkPipelineStageFlags after)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
    };
    vkCmdPipelineBarrier(cmd, before, after, 0, 1, &barrier, 0, NULL, 0, NULL);
}
