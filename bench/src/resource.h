/* Buffers, images and samplers. The Gpu owns them all. */
#pragma once

#include "gpu.h"

typedef struct {
    VkBuffer handle;
    size_t size;
    void *data;              /* always mapped and coherent */
    VkDeviceAddress address; /* with FEATURE_OBJECTS and FEATURE_RAYS */
} Buffer;

typedef struct {
    VkFormat format;
    uint32_t width, height;
    VkImageUsageFlags usage;
    uint32_t levels;               /* 0 means 1 */
    VkSampleCountFlagBits samples; /* 0 means 1 */
    VkComponentMapping swizzle;
    uint32_t depth; /* 0 unless the image is 3D */
    bool cube;
    bool sparse; /* every third block of the first level is left unbound */
} ImageDesc;

typedef struct {
    VkImage handle;
    VkImageView view; /* null if the image is only for transfers */
    ImageDesc desc;
} Image;

/* `contents` may be null. */
Buffer buffer_create(Gpu *gpu, size_t size, VkBufferUsageFlags usage, const void *contents);

/* An image with optimal tiling. */
Image image_create(Gpu *gpu, ImageDesc desc);
/* A single-sampled colour or depth attachment that also has `usage`. */
Image attachment_create(Gpu *gpu, VkFormat format, uint32_t width, uint32_t height, VkImageUsageFlags usage);
/* Fills every level from tightly packed `texels` and leaves the image in `layout`. */
void image_upload(Gpu *gpu, const Image *image, const void *texels, VkImageLayout layout);

/* Trilinear; with `compare` it is a shadow sampler. */
VkSampler sampler_create(Gpu *gpu, VkSamplerAddressMode address, bool compare);
VkSampler sampler_create_nearest(Gpu *gpu);
VkSampler sampler_create_anisotropic(Gpu *gpu, float anisotropy);

void cmd_transition(VkCommandBuffer cmd, const Image *image, uint32_t first_level, uint32_t levels, VkImageLayout from,
                    VkImageLayout to);
/* Copies level 0, which must be in the transfer source layout. */
void cmd_read_image(VkCommandBuffer cmd, const Image *image, const Buffer *buffer);

VkBufferImageCopy level_region(const Image *image, uint32_t level, size_t buffer_offset);
uint32_t level_size(uint32_t size, uint32_t level);
uint32_t level_count(uint32_t width, uint32_t height);
uint32_t format_size(VkFormat format);
bool format_is_depth(VkFormat format);
