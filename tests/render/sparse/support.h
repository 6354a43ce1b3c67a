/* Memory for sparse resources, and binding it. */
#pragma once

#include "harness/draw.h"

enum { PAGE_BYTES = 65536, PAGE_WORDS = PAGE_BYTES / 4 };

VkDeviceMemory pages_new(struct test *t, VkMemoryRequirements needs, uint32_t count);
/* Submits what was recorded, and then binds and waits. `info` needs no sType. */
VkResult bind_sparse(struct test *t, VkBindSparseInfo info);
