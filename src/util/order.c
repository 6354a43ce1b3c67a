#include "util/order.h"

/* A driver that is itself instrumented announces nothing, so that its own atomics are checked. */
#if defined(__has_feature)
static const bool is_instrumented = __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_THREAD__)
static const bool is_instrumented = true;
#else
static const bool is_instrumented = false;
#endif

void sanitizer_release(void *token) __asm__("__tsan_release") __attribute__((weak, visibility("default")));
void sanitizer_acquire(void *token) __asm__("__tsan_acquire") __attribute__((weak, visibility("default")));

/* One for all atomics, since a shared semaphore's counter is mapped at several addresses. */
static char token;

void util_order_release(void)
{
    if (sanitizer_release && !is_instrumented)
        sanitizer_release(&token);
}

void util_order_acquire(void)
{
    if (sanitizer_acquire && !is_instrumented)
        sanitizer_acquire(&token);
}
