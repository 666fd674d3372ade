/* Threads that never go on, each named after the function that it stops in. It prints a line once
 * all have started, and ends after two minutes.
 *
 *	hangs locks KIND    every way to wait for a mutex of that kind
 *	hangs frames        stacks that hold the frame records of calls that have returned
 *	hangs busy          one thread that runs, and one that sleeps in epoll_wait
 *	hangs steps         waits for a byte of input in one function, then for one in another
 *	hangs crowd COUNT   that many threads, at different depths and in different calls */
#include <alloca.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#define APART __attribute__((noipa))
/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")
#define START(function) start(#function, function)

static pthread_mutex_t mutexes[6];
static pthread_barrier_t all_hold;
static sem_t started;
static int never[2];

struct job {
	const char *name;
	void (*run)(void);
};

static APART void *enter(void *argument)
{
	const struct job job = *(struct job *)argument;

	prctl(PR_SET_NAME, job.name);
	sem_post(&started);
	job.run();
	STAY();
	return NULL;
}

static pthread_t start(const char *name, void (*run)(void))
{
	struct job job = { name, run };
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * 1024);
	if (pthread_create(&thread, &small, enter, &job))
		abort();
	sem_wait(&started);
	return thread;
}

static void hold_and_want(int held, int wanted, int has_limit)
{
	pthread_mutex_lock(&mutexes[held]);
	pthread_barrier_wait(&all_hold);
	if (has_limit)
		pthread_mutex_timedlock(&mutexes[wanted], &(struct timespec){ time(NULL) + 600 });
	else
		pthread_mutex_lock(&mutexes[wanted]);
	abort();
}

#define LOCKER(name, ...)                   \
	static APART void name(void)        \
	{                                   \
		hold_and_want(__VA_ARGS__); \
	}

LOCKER(first, 0, 1, 0)
LOCKER(second, 1, 2, 0)
LOCKER(third, 2, 0, 0)
LOCKER(patient, 3, 4, 0)
LOCKER(impatient, 4, 3, 1)

static APART void bystander(void)
{
	pthread_barrier_wait(&all_hold);
	pthread_mutex_lock(&mutexes[1]);
	abort();
}

static APART void holder(void)
{
	pthread_mutex_lock(&mutexes[5]);
	pthread_barrier_wait(&all_hold);
	pause();
	abort();
}

static APART void queuer(void)
{
	pthread_barrier_wait(&all_hold);
	pthread_mutex_lock(&mutexes[5]);
	abort();
}

static pthread_mutex_t forgotten = PTHREAD_MUTEX_INITIALIZER;

static APART void forgetful(void)
{
	pthread_mutex_lock(&forgotten);
}

static APART void orphaned(void)
{
	pthread_mutex_lock(&forgotten);
	abort();
}

static APART void twice(void)
{
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&own);
	pthread_mutex_lock(&own);
	abort();
}

/* stdio's lock sleeps on a futex as a mutex does, and is none. */
static APART void printer(void)
{
	flockfile(stderr);
	abort();
}

static void locks(const char *kind)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	if (!strcmp(kind, "recursive"))
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	if (!strcmp(kind, "checked"))
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	if (!strcmp(kind, "robust"))
		pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	for (int i = 0; i < 5; i++)
		pthread_mutex_init(&mutexes[i], &attributes);
	/* The kernel refuses a cycle of these. */
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&mutexes[5], &attributes);
	pthread_barrier_init(&all_hold, NULL, 9);
	START(first), START(second), START(third), START(bystander);
	START(patient), START(impatient), START(holder), START(queuer), START(queuer);
	pthread_join(START(forgetful), NULL);
	flockfile(stderr);
	START(orphaned), START(twice), START(printer);
}

static APART void litter(int depth)
{
	if (depth)
		litter(depth - 1);
	STAY();
}

/* Neither writes to its buffer, so what earlier calls left there stays. */
static APART void fixed_frame(int blocks)
{
	char buffer[1024];

	if (blocks && read(never[0], buffer, 1))
		abort();
	STAY();
}

static APART void growing_frame(int blocks)
{
	char *buffer = alloca(1024 * (size_t)blocks + 1);

	if (blocks && read(never[0], buffer, 1))
		abort();
	STAY();
}

static APART void decoy(void)
{
	fixed_frame(0);
	growing_frame(0);
	STAY();
}

static APART void jumper(int blocks)
{
	growing_frame(blocks);
}

static void (*volatile by_pointer)(int) = fixed_frame;

#define AFTER(name, earlier, call)   \
	static APART void name(void) \
	{                            \
		earlier;             \
		call;                \
		STAY();              \
	}

AFTER(fixed, litter(20), fixed_frame(1))
AFTER(pointed, litter(20), by_pointer(1))
AFTER(growing, litter(20), growing_frame(1))
AFTER(again, decoy(), growing_frame(1))
AFTER(jumping, litter(20), jumper(1))

static APART void spinner(void)
{
	for (;;)
		STAY();
}

static APART void poller(void)
{
	epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, -1);
	abort();
}

AFTER(first_step, , getchar())
AFTER(second_step, , getchar())

static APART void descend(unsigned depth, unsigned way)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;

	if (depth)
		descend(depth - 1, way);
	else if (way == 0)
		sleep(600);
	else if (way == 1)
		poll(NULL, 0, -1);
	else if (way == 2)
		fixed_frame(1);
	else if (way == 3)
		pthread_mutex_lock(&mutexes[0]);
	else if (!pthread_mutex_lock(&mutex))
		pthread_cond_wait(&condition, &mutex);
	STAY();
}

static APART void member(void)
{
	static _Atomic unsigned members;
	unsigned number = members++;

	descend(number % 12, number % 5);
	abort();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "";

	alarm(120);
	/* Where Yama lets only ancestors read a process. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (pipe(never) || sem_init(&started, 0, 0))
		abort();
	if (!strcmp(mode, "locks"))
		locks(argument);
	if (!strcmp(mode, "frames"))
		START(fixed), START(pointed), START(growing), START(again), START(jumping);
	if (!strcmp(mode, "busy"))
		START(spinner), START(poller);
	if (!strcmp(mode, "steps"))
		first_step(), second_step();
	if (!strcmp(mode, "crowd") && !pthread_mutex_lock(&mutexes[0]))
		for (int count = atoi(argument); count--;)
			START(member);
	puts("started");
	fflush(stdout);
	pause();
	return 1;
}
