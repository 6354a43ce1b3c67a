/* Where a stage's sets and bindings are in descriptor heaps. */
#pragma once
#include "compiler/lower/descriptor/layout.h"

void vk_read_mapping(struct lower_mapping *mapping, const VkDescriptorSetAndBindingMappingEXT *info);
