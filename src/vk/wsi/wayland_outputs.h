#pragma once
#include <stdbool.h>

struct wl_display;

/* Whether the compositor shows its windows to nobody: it has no output, or only those that it calls headless. False if
 * that cannot be found out. */
bool wsi_wayland_is_headless(struct wl_display *display);
