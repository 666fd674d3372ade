#include "base/workers.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

struct job_queue {
	job_function *function;
	void *context;
	size_t jobs;
	atomic_size_t next;
	atomic_bool failed;
	cpu_set_t allowed; /* the caller's CPUs */
};

struct worker {
	struct job_queue *queue;
	unsigned index;
	pthread_t thread;
	bool starts_elsewhere;
	struct error *error;
	size_t failed_job;
};

unsigned workers_count(unsigned wanted)
{
	cpu_set_t allowed;
	long count = wanted;

	if (!count)
		count = sched_getaffinity(0, sizeof(allowed), &allowed)
				? sysconf(_SC_NPROCESSORS_ONLN)
				: CPU_COUNT(&allowed);
	return (unsigned)MIN(MAX(count, 1), WORKERS_MAX);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct job_queue *queue = worker->queue;

	if (worker->starts_elsewhere)
		sched_setaffinity(0, sizeof(queue->allowed), &queue->allowed);
	while (!atomic_load(&queue->failed)) {
		size_t job = atomic_fetch_add(&queue->next, 1);

		if (job >= queue->jobs)
			break;
		worker->error = queue->function(queue->context, job, worker->index);
		if (worker->error) {
			worker->failed_job = job;
			atomic_store(&queue->failed, true);
		}
	}
	return NULL;
}

/* Gives an errno value. `cpus` may be NULL, and only glibc can heed it. */
static int start_on(UNUSED const cpu_set_t *cpus, pthread_t *thread, void *(*function)(void *),
		    void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, previous;
	size_t stack_size = 0;

	/* musl gives a thread 128 KiB, which a demangler can use up. */
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &stack_size);
	pthread_attr_setstacksize(&attributes, MAX(stack_size, 2 * MIB));
#ifdef __GLIBC__
	if (cpus)
		pthread_attr_setaffinity_np(&attributes, sizeof(*cpus), cpus);
#endif
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	int failure = pthread_create(thread, &attributes, function, argument);

	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return failure;
}

struct error *thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
	int failure = start_on(NULL, thread, function, argument);

	if (!failure)
		return NULL;
	return error_with_remedy(error_from_errno(failure, "cannot start a thread"),
				 "Raise the limit that `ulimit -u` shows, or free some memory.");
}

/* In a virtual machine an idle CPU looks taken, so the kernel starts a thread beside its creator.
 * One of the two then waits some milliseconds for the balancer, which is as long as many jobs take.
 * False if there is no other CPU. */
static bool find_other_cpus(cpu_set_t *allowed, cpu_set_t *others)
{
	int own = sched_getcpu();

	if (own < 0 || own >= CPU_SETSIZE || sched_getaffinity(0, sizeof(*allowed), allowed))
		return false;
	*others = *allowed;
	CPU_CLR((size_t)own, others);
	return CPU_COUNT(others);
}

static bool start_worker(struct worker *worker, const cpu_set_t *cpus)
{
	worker->starts_elsewhere = cpus;
	/* A sandbox may refuse to place a thread. */
	return !start_on(cpus, &worker->thread, work, worker) ||
	       (cpus && start_worker(worker, NULL));
}

struct error *workers_for_each(unsigned workers, size_t jobs, job_function *function, void *context)
{
	struct job_queue queue = { .function = function, .context = context, .jobs = jobs };
	struct worker team[WORKERS_MAX] = { { .queue = &queue } };
	size_t wanted = MIN(MIN(workers, jobs), WORKERS_MAX);
	unsigned started = 1;
	cpu_set_t others;
	bool has_others = wanted > 1 && find_other_cpus(&queue.allowed, &others);

	for (; started < wanted; started++) {
		team[started] = (struct worker){ .queue = &queue, .index = started };
		/* Fewer threads only take longer. */
		if (!start_worker(&team[started], has_others ? &others : NULL))
			break;
	}
	work(&team[0]);

	struct worker *first = &team[0];

	for (unsigned i = 1; i < started; i++) {
		pthread_join(team[i].thread, NULL);
		if (team[i].error && (!first->error || team[i].failed_job < first->failed_job)) {
			error_destroy(first->error);
			first = &team[i];
		} else {
			error_destroy(team[i].error);
		}
	}
	return first->error;
}
