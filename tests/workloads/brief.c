/* Many tasks that are briefer than a period. Prints the CPU milliseconds of its work, and of all.
 *
 *   brief threads N          one after the other, each for 0.3 ms
 *   brief processes N PATH   likewise, each a run of PATH, which is a copy of this program
 *   brief wake N             all sleep, and then wake together and work for 0.3 ms, three times
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "burn.h"

static atomic_llong worked;
static pthread_barrier_t barrier;

__attribute__((noipa)) void *request(void *unused)
{
	long long start = thread_cpu_ns(), now = start;

	for (; now < start + 300000; now = thread_cpu_ns())
		for (int turn = 0; turn < 20000; turn++)
			__asm__ volatile("");
	worked += now - start;
	return unused;
}

static void *wake(void *unused)
{
	for (int round = 0; round < 3; round++) {
		pthread_barrier_wait(&barrier);
		request(NULL);
	}
	return unused;
}

static double used_ms(int who)
{
	struct rusage used;

	MUST(!getrusage(who, &used));
	return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1e3 +
	       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char **argv)
{
	static pthread_t threads[2000];
	pthread_attr_t small;

	if (argc < 3)
		return request(NULL) != NULL;
	int count = atoi(argv[2]), together = !strcmp(argv[1], "wake");

	MUST(count <= 2000);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 18);
	pthread_barrier_init(&barrier, NULL, (unsigned)count);
	for (int index = 0; index < count; index++) {
		if (argc > 3) {
			if (!fork())
				_exit(execl(argv[3], argv[3], NULL));
			MUST(wait(NULL) > 0);
			continue;
		}
		MUST(!pthread_create(&threads[index], &small, together ? wake : request, NULL));
		MUST(together || !pthread_join(threads[index], NULL));
	}
	for (int index = 0; together && index < count; index++)
		MUST(!pthread_join(threads[index], NULL));
	printf("%f %f\n", (double)worked / 1e6, used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN));
}
