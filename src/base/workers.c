#include "base/workers.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

struct job_queue {
	job_function *function;
	void *context;
	size_t jobs;
	atomic_size_t next;
	atomic_bool failed;
};

struct worker {
	struct job_queue *queue;
	unsigned index;
	pthread_t thread;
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
 */
static bool start_elsewhere(struct worker *worker)
{
	int own = sched_getcpu();
	cpu_set_t allowed, others;

	/* A seccomp filter may kill whoever places a thread. */
	if (own < 0 || own >= CPU_SETSIZE || prctl(PR_GET_SECCOMP) ||
	    sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	others = allowed;
	CPU_CLR((size_t)own, &others);
	if (!CPU_COUNT(&others) || start_on(&others, &worker->thread, work, worker))
		return false;
	pthread_setaffinity_np(worker->thread, sizeof(allowed), &allowed);
	return true;
}

struct error *workers_for_each(unsigned workers, size_t jobs, job_function *function, void *context)
{
	struct job_queue queue = { .function = function, .context = context, .jobs = jobs };
	struct worker team[WORKERS_MAX] = { { .queue = &queue } };
	size_t wanted = MIN(MIN(workers, jobs), WORKERS_MAX);
	unsigned started = 1;

	for (; started < wanted; started++) {
		team[started] = (struct worker){ .queue = &queue, .index = started };
		/* Fewer threads only take longer. */
		if (!start_elsewhere(&team[started]) &&
		    start_on(NULL, &team[started].thread, work, &team[started]))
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
