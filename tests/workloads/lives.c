/* Lives through renames, forks and execs. argv[1] chooses how. Each step burns STEP ms in a
 * function of its own, so that a test knows which name belongs with which code. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "burn.h"

enum {
	STEP = 40
};

BURNER(burn_first)
BURNER(burn_renamed)
BURNER(burn_inherited)
BURNER(burn_renamed_by_other)
BURNER(burn_forked)
BURNER(burn_orphan)
BURNER(burn_after_exec)

static pthread_barrier_t barrier;
static char **arguments;

static void *worker(void *unused)
{
	burn_inherited(STEP);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	burn_renamed_by_other(STEP);
	return unused;
}

static void *orphan(void *leader)
{
	MUST(!pthread_join(*(pthread_t *)leader, NULL));
	prctl(PR_SET_NAME, "orphan");
	burn_orphan(STEP);
	MUST(!execl(arguments[2], arguments[2], "last", (char *)NULL));
	return NULL;
}

/* Ends with a worker that outlives the leader, and execs argv[2]. */
static void live_fully(void)
{
	static pthread_t leader, thread;

	burn_first(STEP);
	prctl(PR_SET_NAME, "renamed");
	burn_renamed(STEP);

	pthread_barrier_init(&barrier, NULL, 2);
	MUST(!pthread_create(&thread, NULL, worker, NULL));
	pthread_barrier_wait(&barrier);
	pthread_setname_np(thread, "by other");
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);

	if (!fork()) {
		burn_forked(STEP);
		_exit(0);
	}
	wait(NULL);

	leader = pthread_self();
	MUST(!pthread_create(&thread, NULL, orphan, &leader));
	pthread_exit(NULL);
}

/* Execs argv[2] and itself in turn, argv[3] times, with memory for execve to free. */
static void exec_again(void)
{
	char left[16];

	if (!atoi(arguments[3]))
		return;
	snprintf(left, sizeof(left), "%d", atoi(arguments[3]) - 1);
	mmap(NULL, 2 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	MUST(!execl(arguments[2], arguments[2], "again", arguments[0], left, (char *)NULL));
}

int main(int argc, char **argv)
{
	MUST(argc > 1);
	arguments = argv;
	if (!strcmp(argv[1], "fully"))
		live_fully();
	else if (!strcmp(argv[1], "again"))
		exec_again();
	else
		burn_after_exec(STEP);
	return 0;
}
