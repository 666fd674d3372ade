/* stacks MODE: burns time below stacks whose shape is known. Build it without frame pointers. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "burn.h"

#define FUNCTION __attribute__((noipa))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

BURNER(bottom_of_signal)
BURNER(bottom_of_thread)
BURNER(bottom_of_left)
BURNER(bottom_of_right)
BURNER(bottom_of_plunge)
BURNER(on_the_way)

/* Each level takes a little over 1 KiB. */
FUNCTION void descend(int levels, int pause_every, void (*bottom)(long))
{
	char frame[1024];

	memset(frame, 0, sizeof(frame));
	if (pause_every && levels % pause_every == 0)
		on_the_way(4);
	levels ? descend(levels - 1, pause_every, bottom) : bottom(60);
	KEEP(frame);
}

FUNCTION void on_signal(int number)
{
	bottom_of_signal(100);
	KEEP(&number);
}

FUNCTION void send_signal(long unused)
{
	raise(SIGUSR1);
	KEEP(&unused);
}

FUNCTION void *in_thread(void *unused)
{
	descend(3, 0, bottom_of_thread);
	return unused;
}

#define BRANCH(name, pause_every)                            \
	FUNCTION void name(void)                             \
	{                                                    \
		descend(100, pause_every, bottom_of_##name); \
		KEEP(0L);                                    \
	}

BRANCH(left, 8)
BRANCH(right, 8)
BRANCH(plunge, 0)

FUNCTION void nap(long unused)
{
	for (int i = 0; i < 20; i++)
		usleep(200);
	KEEP(&unused);
}

FUNCTION void replace_self(char **argv)
{
	char fewer[16];

	snprintf(fewer, sizeof(fewer), "%d", atoi(argv[2]) - 1);
	if (atoi(argv[2]))
		execl(argv[0], argv[0], argv[1], fewer, NULL);
	KEEP(fewer);
}

static void run_coroutine(void)
{
	static char stack[65536];
	static ucontext_t caller, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, (void (*)(void))in_thread, 0);
	swapcontext(&caller, &coroutine);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	MUST(argc > 1);
	if (!strcmp(argv[1], "nap")) {
		descend(2, 0, nap);
	} else if (!strcmp(argv[1], "exec")) {
		replace_self(argv);
	} else if (!strcmp(argv[1], "coroutine")) {
		run_coroutine();
	} else {
		signal(SIGUSR1, on_signal);
		descend(10, 0, send_signal);
		MUST(!pthread_create(&thread, NULL, in_thread, NULL) &&
		     !pthread_join(thread, NULL));
		left();
		right();
		plunge();
	}
	return 0;
}
