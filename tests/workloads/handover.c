/* Threads and processes that wait for each other in known ways. Nothing here depends on timing:
 * each side goes on only once the kernel says that the other sleeps.
 *
 *   chain           "main" wants a mutex that "holder" keeps while it burns, and reads from a child
 *   rounds FIFO     hands a mutex over again and again, and first reads FIFO, unless it is "-" */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define CHECK(condition) ((condition) ? (void)0 : abort())

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static atomic_int is_held, is_wanted, reader;
static int there[2], back[2];

static void await_sleep(int tid)
{
	char path[64], text[256] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	while (!strstr(text, ") S ")) {
		int fd = open(path, O_RDONLY);

		CHECK(read(fd, text, sizeof(text) - 1) > 0 && !close(fd));
	}
}

APART void burn_inside(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 100000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
		 20000000);
}

APART int nap(int ms)
{
	return usleep(ms * 1000) + 1;
}

APART int ask(int fd)
{
	return (int)read(fd, &(char){ 0 }, 1) + 1;
}

APART int answer(int fd)
{
	return (int)write(fd, "x", 1) + 1;
}

APART int hold(int asks)
{
	pthread_mutex_lock(&mutex);
	is_held = 1;
	while (!is_wanted)
		;
	await_sleep(getpid());
	if (asks) {
		burn_inside();
		answer(there[1]);
		ask(back[0]);
	} else {
		nap(10);
	}
	is_held = 0;
	return pthread_mutex_unlock(&mutex) + 1;
}

APART int want(void)
{
	while (!is_held)
		;
	is_wanted = 1;
	pthread_mutex_lock(&mutex);
	is_wanted = 0;
	return pthread_mutex_unlock(&mutex);
}

APART void *await_work(void *unused)
{
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

	prctl(PR_SET_NAME, "pool");
	reader = gettid();
	pthread_mutex_lock(&own);
	for (;;)
		pthread_cond_wait(&work, &own);
	return unused;
}

static void *holder(void *asks)
{
	prctl(PR_SET_NAME, "holder");
	do {
		hold(asks != NULL);
		while (is_wanted)
			nap(1);
	} while (!asks);
	return NULL;
}

static int chain(void)
{
	pthread_t thread;

	if (!fork()) {
		prctl(PR_SET_NAME, "server");
		alarm(30);
		ask(there[0]);
		nap(100);
		answer(back[1]);
		ask(there[0]);
		nap(20);
		_exit(0);
	}
	CHECK(!pthread_create(&thread, NULL, await_work, NULL));
	while (!reader)
		;
	await_sleep(reader);
	CHECK(!pthread_create(&thread, NULL, holder, "asks"));
	want();
	pthread_join(thread, NULL);
	nap(110);
	answer(there[1]);
	return wait(NULL) < 0;
}

static int rounds(const char *fifo)
{
	pthread_t thread;

	if (strcmp(fifo, "-"))
		ask(open(fifo, O_RDWR));
	CHECK(!pthread_create(&thread, NULL, holder, NULL));
	while (!want())
		;
	return 1;
}

int main(int argc, char **argv)
{
	alarm(30);
	prctl(PR_SET_NAME, "main");
	CHECK(argc > 1 && !pipe(there) && !pipe(back));
	return strcmp(argv[1], "rounds") ? chain() : rounds(argv[2]);
}
