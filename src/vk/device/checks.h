/* SCORIA_CHECK: which faults a shader reports, and the resources that its reports can name. */
#pragma once
#include "program/program.h"
#include "vk/device/device.h"

/* As enum spirv_check: all but what the enabled robustness features make legal, or none without SCORIA_CHECK. */
uint32_t vk_device_checks(const VkDeviceCreateInfo *info);
/* The device's, as the pipeline's robustness and then the stage's change them. */
uint32_t vk_stage_checks(const struct vk_device *device, const void *pipeline_chain, const void *stage_chain);

/* For a buffer or image that has been bound. Without memory for the note, the device is lost. */
void vk_note_resource(struct vk_device *device, const struct vk_object *object, const void *memory,
                      uint64_t size_bytes);
