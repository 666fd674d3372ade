#include "record/output/syncer.h"

#include <fcntl.h>
#include <string.h>

#include "base/workers.h"

/* -1 once it is time to stop. */
static int next_file(struct syncer *syncer)
{
	LOCKED(&syncer->lock);

	while (!syncer->count && !syncer->stopping)
		pthread_cond_wait(&syncer->wake, &syncer->lock);
	if (syncer->stopping)
		return -1;
	int fd = syncer->waiting[0];

	memmove(syncer->waiting, syncer->waiting + 1, --syncer->count * sizeof(fd));
	return fd;
}

static void run_syncer(void *context)
{
	for (int fd; (fd = next_file(context)) >= 0; close(fd))
		fdatasync(fd);
}

void syncer_request(struct syncer *syncer, int fd)
{
	/* Without the thread, the kernel writes the file out in its own time. */
	if (!syncer->helper.is_running)
		error_destroy(
			helper_thread_start(&syncer->helper, "perfline-sync", run_syncer, syncer));
	LOCKED(&syncer->lock);

	if (!syncer->helper.is_running || syncer->count == SYNCER_MAX_FILES)
		return;
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0)
		syncer->waiting[syncer->count++] = copy;
	pthread_cond_signal(&syncer->wake);
}

void syncer_deinit(struct syncer *syncer)
{
	pthread_mutex_lock(&syncer->lock);
	syncer->stopping = true;
	pthread_cond_signal(&syncer->wake);
	pthread_mutex_unlock(&syncer->lock);
	helper_thread_join(&syncer->helper);
	while (syncer->count)
		close(syncer->waiting[--syncer->count]);
}
