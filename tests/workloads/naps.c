/* The main thread works and naps in turn. Another thread blocks until the end. Prints what it
 * measured itself, in nanoseconds: its CPU time, and the time in each kind of nap. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>

#include "burn.h"

BURNER(burn_between_naps)

static sem_t is_idling;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noipa)) long long nap_in_sleep(void)
{
	long long start = now();

	usleep(30000);
	return now() - start;
}

__attribute__((noipa)) long long nap_in_poll(void)
{
	long long start = now();

	poll(NULL, 0, 10);
	return now() - start;
}

__attribute__((noipa)) void *wait_for_ever(void *unused)
{
	pthread_setname_np(pthread_self(), "idler");
	sem_post(&is_idling);
	while (pause())
		;
	return unused;
}

int main(int argc, char **argv)
{
	long long slept = 0, polled = 0;
	pthread_t idler;

	MUST(argc == 2 && !sem_init(&is_idling, 0, 0));
	MUST(!pthread_create(&idler, NULL, wait_for_ever, NULL) && !sem_wait(&is_idling));
	for (int round = 0; round < atoi(argv[1]); round++) {
		burn_between_naps(10);
		slept += nap_in_sleep();
		polled += nap_in_poll();
	}
	printf("%lld %lld %lld\n", thread_cpu_ns(), slept, polled);
	return 0;
}
