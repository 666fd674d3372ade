/* Makes known numbers of calls in all the ways that a pairing must survive. argv[1] is how many
 * microseconds `timed` takes. It ends by an exec of itself from inside an open call. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "burn.h"

#define CALLED __attribute__((noipa))
/* Keeps the call before it from becoming a jump. */
#define AFTERWARDS() __asm__ volatile("")

static jmp_buf escape;
static long microseconds;
static long long timed_ns, around_timed_ns;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

CALLED void t_leaf(void)
{
}

CALLED void t_timed(void)
{
	if (!microseconds)
		return;
	long long start = now();

	usleep(microseconds);
	timed_ns += now() - start;
}

CALLED void t_recursive(int depth)
{
	if (depth > 1)
		t_recursive(depth - 1);
	AFTERWARDS();
}

CALLED int t_jumped_to(int number)
{
	return number + 1;
}

CALLED int t_jumps(int number)
{
	return t_jumped_to(number * 2);
}

CALLED void t_escapes(void)
{
	_longjmp(escape, 1);
}

CALLED void t_passed_over(void)
{
	t_escapes();
	AFTERWARDS();
}

CALLED void t_catches(void)
{
	if (!_setjmp(escape))
		t_passed_over();
	AFTERWARDS();
}

CALLED void t_handler(int signal)
{
	(void)signal;
	t_leaf();
	AFTERWARDS();
}

CALLED void t_interrupted(void)
{
	raise(SIGUSR1);
	AFTERWARDS();
}

CALLED void *t_thread(void *unused)
{
	for (int i = 0; i < 10; i++)
		t_leaf();
	return unused;
}

CALLED void t_renames(void)
{
	prctl(PR_SET_NAME, "renamed");
	t_leaf();
	AFTERWARDS();
}

CALLED pid_t t_forks(void)
{
	pid_t child = fork();

	t_leaf();
	return child;
}

CALLED void t_exits(void)
{
	_exit(0);
}

CALLED void t_execs(const char *program)
{
	MUST(!execl(program, program, "again", (char *)NULL));
}

int main(int argc, char **argv)
{
	/* Above the frames that the signal will interrupt. */
	char signal_stack[65536];
	pthread_t threads[3];

	MUST(argc == 2);
	if (!strcmp(argv[1], "again")) {
		t_leaf();
		t_exits();
	}
	microseconds = atol(argv[1]);
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = t_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	for (int i = 0; i < 3; i++)
		MUST(!pthread_create(&threads[i], NULL, t_thread, NULL));
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < 5; i++) {
		around_timed_ns -= microseconds ? now() : 0;
		t_timed();
		around_timed_ns += microseconds ? now() : 0;
		MUST(t_jumps(i) == 2 * i + 1);
		t_catches();
		t_interrupted();
	}
	t_recursive(100);
	t_renames();
	if (!t_forks())
		t_exits();
	wait(NULL);
	if (microseconds)
		dprintf(STDOUT_FILENO, "%lld %lld\n", timed_ns, around_timed_ns);
	t_execs(argv[0]);
}
