#include "analysis/live/pool.h"

#include <sys/prctl.h>

struct pool_thread {
	struct pool *pool;
	pthread_t thread;
};

struct pool {
	pthread_mutex_t mutex;
	pthread_cond_t has_jobs;
	pthread_cond_t is_done;
	void (*function)(void *context, size_t job, unsigned worker);
	void *context;
	size_t jobs;
	size_t begun;
	size_t ended;
	unsigned vacancies; /* how many more threads may join the present run */
	bool is_stopping;
	unsigned count;
	struct pool_thread threads[WORKERS_MAX];
};

struct error *pool_create(struct pool **pool)
{
	TRY_ALLOC(*pool = malloc(sizeof(**pool)));
	**pool = (struct pool){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				PTHREAD_COND_INITIALIZER };
	return NULL;
}

void pool_destroy(struct pool *pool)
{
	pthread_mutex_lock(&pool->mutex);
	pool->is_stopping = true;
	pthread_cond_broadcast(&pool->has_jobs);
	pthread_mutex_unlock(&pool->mutex);
	for (unsigned i = 0; i < pool->count; i++)
		pthread_join(pool->threads[i].thread, NULL);
	free(pool);
}

/* Is called with the mutex, and returns with it. */
static void take_jobs(struct pool *pool, unsigned worker)
{
	while (pool->begun < pool->jobs) {
		size_t job = pool->begun++;

		pthread_mutex_unlock(&pool->mutex);
		pool->function(pool->context, job, worker);
		pthread_mutex_lock(&pool->mutex);
		if (++pool->ended == pool->jobs)
			pthread_cond_signal(&pool->is_done);
	}
}

static void *serve(void *context)
{
	struct pool_thread *self = context;
	struct pool *pool = self->pool;

	prctl(PR_SET_NAME, "perfline-unwind");
	LOCKED(&pool->mutex);

	while (!pool->is_stopping) {
		if (pool->vacancies)
			take_jobs(pool, pool->vacancies--);
		else
			pthread_cond_wait(&pool->has_jobs, &pool->mutex);
	}
	return NULL;
}

/* Fewer threads only take longer. */
static void grow(struct pool *pool, unsigned count)
{
	for (; pool->count < count; pool->count++) {
		struct pool_thread *added = &pool->threads[pool->count];

		added->pool = pool;
		struct error *error = thread_start(&added->thread, serve, added);

		if (error) {
			error_destroy(error);
			return;
		}
	}
}

void pool_run(struct pool *pool, unsigned workers, size_t jobs,
	      void (*function)(void *context, size_t job, unsigned worker), void *context)
{
	assert(workers >= 1 && workers <= WORKERS_MAX);
	grow(pool, workers - 1);
	LOCKED(&pool->mutex);

	pool->function = function;
	pool->context = context;
	pool->jobs = jobs;
	pool->begun = pool->ended = 0;
	pool->vacancies = workers - 1;
	pthread_cond_broadcast(&pool->has_jobs);
	take_jobs(pool, 0);
	pool->vacancies = 0;
	while (pool->ended < jobs)
		pthread_cond_wait(&pool->is_done, &pool->mutex);
}
