#include "record/helper_thread.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/workers.h"

static void *enter(void *argument)
{
	struct helper_thread *helper = argument;

	helper->tid = (pid_t)syscall(SYS_gettid);
	sem_post(&helper->has_tid);
	prctl(PR_SET_NAME, helper->name);
	helper->run(helper->context);
	return NULL;
}

struct error *helper_thread_start(struct helper_thread *helper, const char *name,
				  void (*run)(void *context), void *context)
{
	helper->name = name;
	helper->run = run;
	helper->context = context;
	helper->tid = 0;
	sem_init(&helper->has_tid, 0, 0);
	TRY(thread_start(&helper->thread, enter, helper));
	helper->is_running = true;
	return NULL;
}

pid_t helper_thread_tid(const struct helper_thread *helper)
{
	/* One post ends every wait: the tid is set before it, and whoever takes it puts it back. */
	sem_t *has_tid = (sem_t *)&helper->has_tid;

	while (helper->is_running && !helper->tid)
		if (!sem_wait(has_tid))
			sem_post(has_tid);
	return helper->tid;
}

void helper_thread_join(struct helper_thread *helper)
{
	if (helper->is_running)
		pthread_join(helper->thread, NULL);
	helper->is_running = false;
}

/* As sched_setattr(2) takes it. Newer C libraries have a struct sched_attr, and older ones not. */
struct scheduling {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice;
	uint64_t deadline;
	uint64_t period;
};

/* Root may raise its priority, and since Linux 6.12
 * anyone may ask for short time slices, and so gets a busy CPU soon after waking. */
void helper_thread_ask_for_prompt_wakeups(void)
{
	if (sched_getscheduler(0) != SCHED_OTHER)
		return;
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);

	struct scheduling scheduling = {
		.size = sizeof(scheduling),
		.policy = SCHED_OTHER,
		.nice = getpriority(PRIO_PROCESS, 0),
		.slice = 300 * NS_PER_US,
	};

	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}
