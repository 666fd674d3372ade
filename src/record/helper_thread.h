/* A thread of the recorder's own, which a recording of this very process leaves out. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "base/error.h"

/* All zeros is one that does not run. It must not move while it does. */
struct helper_thread {
	pthread_t thread;
	bool is_running;
	_Atomic pid_t tid;
	sem_t has_tid;
	const char *name;
	void (*run)(void *context);
	void *context;
};

MUST_USE struct error *helper_thread_start(struct helper_thread *helper, const char *name,
					   void (*run)(void *context), void *context);
/* Waits until the thread has got far enough to tell it. */
pid_t helper_thread_tid(const struct helper_thread *helper);
/* Harmless if it does not run. */
void helper_thread_join(struct helper_thread *helper);

/* For the calling thread, if it cannot wait long: a small ring overflows in a few milliseconds. */
void helper_thread_ask_for_prompt_wakeups(void);
