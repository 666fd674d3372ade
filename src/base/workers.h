/* Runs work on several threads, and waits for it. No thread outlives a call. */
#pragma once

#include <pthread.h>

#include "base/cleanup.h"
#include "base/error.h"

enum {
	WORKERS_MAX = 64
};

/* `wanted`, or if that is 0 the CPUs that this process may use; from 1 to WORKERS_MAX. */
unsigned workers_count(unsigned wanted);

typedef struct error *job_function(void *context, size_t job, unsigned worker);

/* Calls `function` for each job from 0 up, in rising order on each of at most `workers` threads, of
 * which the caller is one. An error stops the handing out, and that of the lowest job is returned.
 */
MUST_USE struct error *workers_for_each(unsigned workers, size_t jobs, job_function *function,
					void *context);

/* Starts a thread that takes no signals, so that they reach the program's own threads. */
MUST_USE struct error *thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

static inline void cleanup_unlock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds `mutex` to the end of the scope. */
#define LOCKED(mutex) \
	CLEANUP(cleanup_unlock) pthread_mutex_t *locked_ = (pthread_mutex_lock(mutex), (mutex))
