/* A little of everything that a reader shows: two callers of one function, recursion, an inlined
 * function, a named thread and an exec. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "burn.h"

static volatile unsigned long sink;

BURNER(spin_shared)
BURNER(spin_after_exec)

static inline __attribute__((always_inline)) void inlined_sum(void)
{
	for (unsigned turn = 0; turn < 400000; turn++)
		sink += turn;
}

__attribute__((noipa)) static void holds_inlined(long ms)
{
	long long end = thread_cpu_ns() + ms * 1000000LL;

	while (thread_cpu_ns() < end)
		inlined_sum();
}

__attribute__((noipa)) static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin_shared(20);
	sink++;
}

__attribute__((noipa)) static void heavy_caller(void)
{
	spin_shared(60);
	sink++;
}

static void *work(void *unused)
{
	MUST(prctl(PR_SET_NAME, "side worker") == 0);
	holds_inlined(40);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1) {
		spin_after_exec(10);
		return 0;
	}
	heavy_caller();
	recurse(3);
	MUST(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
	if (fork() == 0)
		MUST(execl(argv[0], argv[0], "once more", (char *)NULL) == 0);
	return wait(NULL) < 0;
}
