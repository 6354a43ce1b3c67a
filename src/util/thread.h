/* The driver's threads, which are guests in the application's process. */
#pragma once
#include "util/base.h"
#include <pthread.h>

/* Starts a thread with a name, our floating-point state and a stack of 8 MiB. It blocks every signal but those that its
 * own instructions raise, which the application's handlers must see. It takes the processors and the priority that were
 * last noted, whichever of the application's threads happens to start it. One driver thread passes its own on to
 * another. */
MUST_USE bool util_thread_start(pthread_t *thread, const char *name, void *(*main)(void *), void *argument);

/* Notes how the process is scheduled now, before the application dedicates its threads to other things: the processors
 * that the caller or the main thread may use, and the main thread's priority. First need does so otherwise. */
void util_threads_note_process(void);
/* How many processors were noted. */
uint32_t util_threads_processor_count(void);
