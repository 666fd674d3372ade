/* Threads that sleep between brief spells of work. Unlike workers_for_each(), it waits only for
 * jobs that have begun: on a busy machine a thread can wait longer for a CPU than all the jobs
 * take. */
#pragma once

#include "base/workers.h"

struct pool;

MUST_USE struct error *pool_create(struct pool **pool);
void pool_destroy(struct pool *pool);

/* Calls `function` for each job, on at most `workers` threads. The caller is worker 0. It starts
 * the others when they are first wanted, so they inherit its events, or its lack of them. */
void pool_run(struct pool *pool, unsigned workers, size_t jobs,
	      void (*function)(void *context, size_t job, unsigned worker), void *context);
