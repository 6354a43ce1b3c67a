/* SCORIA_FRAMES: presented frames as PNG files. */
#pragma once
#include "vk/wsi/platform.h"

/* Writes DIRECTORY/frame-PID-NUMBER.png, which appears only once it is complete. Only the first failure is logged, and
 * none reaches the application. Any thread. */
void wsi_save_frame(const char *directory, const struct wsi_window *window, const struct format_surface *pixels);
