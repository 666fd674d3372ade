/* Work that is done at first need, by one thread, while any others that need it wait.
 * All zeros is work not yet done.
 *
 *	if (once_begin(&object->names_once)) {
 *		load_names(object);
 *		once_end(&object->names_once);
 *	}
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/compiler.h"

struct once {
	atomic_bool done;
	pthread_mutex_t mutex;
};

static inline bool once_is_done(const struct once *once)
{
	return atomic_load_explicit(&once->done, memory_order_acquire);
}

/* Whether another thread is at it now, so that the caller had better do something else first. */
static inline bool once_is_under_way(struct once *once)
{
	if (LIKELY(once_is_done(once)))
		return false;
	if (pthread_mutex_trylock(&once->mutex))
		return true;
	pthread_mutex_unlock(&once->mutex);
	return false;
}

/* True if the caller must do the work. */
static inline bool once_begin(struct once *once)
{
	if (LIKELY(once_is_done(once)))
		return false;
	pthread_mutex_lock(&once->mutex);
	if (!once_is_done(once))
		return true;
	pthread_mutex_unlock(&once->mutex);
	return false;
}

static inline void once_end(struct once *once)
{
	atomic_store_explicit(&once->done, true, memory_order_release);
	pthread_mutex_unlock(&once->mutex);
}

/* Gives the work up, for a later caller to try. */
static inline void once_abandon(struct once *once)
{
	pthread_mutex_unlock(&once->mutex);
}
