/* A process to attach to. It prints a line once it is ready.
 *
 *   herd idle THREADS      that many threads sleep
 *   herd mapped MAPPINGS   one thread sleeps, with that many executable mappings
 *   herd busy THREADS      each burns under the name busy-N
 *   herd orphan 0          the leader exits, and another thread burns
 *   herd breed THREADS     two threads and their offspring start as many more, a millisecond apart.
 *                          On SIGUSR1 each of those faults FAULTS times, and then the process ends.
 *   herd hosted 0          on SIGUSR1 the leader renames its one thread and maps the code that it
 *                          then runs, after which that thread ends
 *   herd churn THREADS     as many sleep, while short threads come and go
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "burn.h"

enum {
	FAULTS = 5,
	PAGE = 65536,
};

BURNER(herd_burn)

static atomic_long unborn;
static sem_t may_fault, has_faulted;

static void spawn(void *(*run)(void *), long argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, 2 * PAGE);
	MUST(!pthread_create(&thread, &attributes, run, (void *)argument));
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void *rest(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *work(void *number)
{
	char name[16];

	snprintf(name, sizeof(name), "busy-%d", (short)(long)number);
	prctl(PR_SET_NAME, name);
	say_ready();
	herd_burn(60000);
	return NULL;
}

__attribute__((noipa)) void herd_fault(volatile char *pages)
{
	for (int page = 0; page < FAULTS; page++)
		pages[page * PAGE] = 1;
}

/* Every eighth hands the breeding on, so that threads inherit from threads that inherited. */
static void *breed(void *is_breeder)
{
	char *pages = mmap(NULL, FAULTS * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(pages != MAP_FAILED);
	madvise(pages, FAULTS * PAGE, MADV_NOHUGEPAGE);
	prctl(PR_SET_NAME, "bred");
	for (int child = 1; is_breeder && child <= 8 && unborn-- > 0; child++) {
		usleep(1000);
		spawn(breed, child == 8);
	}
	while (sem_wait(&may_fault))
		continue;
	herd_fault(pages);
	sem_post(&has_faulted);
	return NULL;
}

static void run_breeders(long count)
{
	sigset_t signals;
	int received;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	sem_init(&may_fault, 0, 0);
	sem_init(&has_faulted, 0, 0);
	for (long thread = 0; thread < count; thread++)
		spawn(rest, 0);
	unborn = count - 2;
	spawn(breed, true);
	spawn(breed, true);
	say_ready();
	sigwait(&signals, &received);
	for (long thread = 0; thread < count; thread++)
		sem_post(&may_fault);
	for (long thread = 0; thread < count; thread++)
		sem_wait(&has_faulted);
	exit(0);
}

static void *live_briefly(void *unused)
{
	usleep(3000);
	return unused;
}

static void *be_guest(void *code)
{
	prctl(PR_SET_NAME, "guest");
	say_ready();
	while (sem_wait(&may_fault))
		continue;
	for (long long end = thread_cpu_ns() + 30000000; thread_cpu_ns() < end;)
		for (int turn = 0; turn < 10000; turn++)
			(*(double (**)(double))code)(turn);
	return NULL;
}

static void run_host(void)
{
	pthread_t guest;
	sigset_t signals;
	void *code;
	int received;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	sem_init(&may_fault, 0, 0);
	MUST(!pthread_create(&guest, NULL, be_guest, &code));
	sigwait(&signals, &received);
	MUST(!pthread_setname_np(guest, "renamed"));
	MUST(code = dlsym(dlopen("libm.so.6", RTLD_NOW), "cbrt"));
	sem_post(&may_fault);
	rest(NULL);
}

static void map_many(long count)
{
	/* Neighbours differ in their protection, or the kernel would merge them. */
	for (long index = 0; index < count; index++)
		MUST(mmap(NULL, 4096, PROT_EXEC | PROT_READ | (index % 2 ? PROT_WRITE : 0),
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

int main(int argc, char **argv)
{
	MUST(argc == 3);

	const char *mode = argv[1];
	long count = atol(argv[2]);
	bool is_busy = !strcmp(mode, "busy");

	if (!strcmp(mode, "breed"))
		run_breeders(count);
	if (!strcmp(mode, "hosted"))
		run_host();
	if (!strcmp(mode, "orphan")) {
		spawn(work, 0);
		pthread_exit(NULL);
	}
	if (!strcmp(mode, "mapped"))
		map_many(count);
	else
		for (long thread = !is_busy; thread < count; thread++)
			spawn(is_busy ? work : rest, thread);
	if (!is_busy)
		say_ready();
	while (!strcmp(mode, "churn")) {
		spawn(live_briefly, 0);
		usleep(300);
	}
	rest(NULL);
}
