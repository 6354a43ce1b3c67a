/* The watchdog: loses the device when a batch's commands run for longer than SCORIA_TIMEOUT_MS. Time spent waiting for
 * semaphores does not count. Without that variable there is no watchdog, and no thread. */
#pragma once
#include "vk/device/device.h"

MUST_USE bool vk_watchdog_create(struct vk_device *device);
void vk_watchdog_destroy(struct vk_device *device);

/* A queue has just set its `busy_since_ns`. */
void vk_watchdog_notify(struct vk_device *device);
