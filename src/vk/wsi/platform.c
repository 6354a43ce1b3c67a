/* What the window systems share: buffers for frames, and libraries opened on first use. */
#include "vk/wsi/platform.h"
#include <dlfcn.h>

bool wsi_buffer_create(const struct wsi_window *window, struct vk_shared_memory *memory, struct format_surface *pixels)
{
    uint32_t texel_bytes = format_info(window->format)->block_bytes;
    size_t stride_bytes = util_align((size_t)window->extent.width * texel_bytes, 4);
    if (!vk_shared_memory_create(memory, "scoria-frame", stride_bytes * window->extent.height))
        return false;
    *pixels = (struct format_surface){memory->data, stride_bytes, texel_bytes};
    return true;
}

void wsi_buffer_fill(const struct wsi_window *window, const struct format_surface *pixels,
                     const struct wsi_frame *frame)
{
    format_copy_rect(pixels, 0, 0, &frame->pixels,
                     (struct format_rect){0, 0, window->extent.width, window->extent.height});
}

bool wsi_load(const char *library, const char *const *names, void *table)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool complete = handle;
    for (void **slot = table; complete && *names; names++, slot++)
        complete = (*slot = dlsym(handle, *names));
    if (!complete)
        util_log(UTIL_LOG_INFO, "cannot use %s: %s", library, dlerror());
    if (handle)
        dlclose(handle);
    return complete;
}
