#include "record/helper_thread.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/workers.h"

static void *enter(void *argument)
{
	struct helper_thread *helper = argument;

	helper->tid = (pid_t)syscall(SYS_gettid);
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
	TRY(thread_start(&helper->thread, enter, helper));
	helper->is_running = true;
	return NULL;
}

pid_t helper_thread_tid(const struct helper_thread *helper)
{
	while (helper->is_running && !helper->tid)
		sched_yield();
	return helper->tid;
}

void helper_thread_join(struct helper_thread *helper)
{
	if (helper->is_running)
		pthread_join(helper->thread, NULL);
	helper->is_running = false;
}
