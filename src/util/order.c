#include "util/order.h"

/* A driver that is itself instrumented announces nothing, so that its own atomics are checked. */
#if defined(__has_feature)
static const bool is_instrumented = __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_THREAD__)
static const bool is_instrumented = true;
#else
static const bool is_instrumented = false;
#endif

#define SANITIZER(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))
void sanitizer_release(const void *object) SANITIZER("__tsan_release");
void sanitizer_acquire(const void *object) SANITIZER("__tsan_acquire");
void sanitizer_hide_begin(const char *file, int line) SANITIZER("AnnotateIgnoreSyncBegin");
void sanitizer_hide_end(const char *file, int line) SANITIZER("AnnotateIgnoreSyncEnd");

void util_order_release(const void *object)
{
    if (sanitizer_release && !is_instrumented)
        sanitizer_release(object);
}

void util_order_acquire(const void *object)
{
    if (sanitizer_acquire && !is_instrumented)
        sanitizer_acquire(object);
}

const void *util_order_object(uint64_t identity)
{
    /* Only their addresses are used. Two objects that share one merely seem more ordered than they are. */
    static char stand_ins[4096];
    return &stand_ins[identity % sizeof(stand_ins)];
}

void util_order_hide_begin(void)
{
    if (sanitizer_acquire && sanitizer_hide_begin && !is_instrumented)
        sanitizer_hide_begin(__FILE__, __LINE__);
}

void util_order_hide_end(void)
{
    if (sanitizer_acquire && sanitizer_hide_end && !is_instrumented)
        sanitizer_hide_end(__FILE__, __LINE__);
}
