#include "cli/signals.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/compiler.h"
#include "cli/leftovers.h"

enum {
	/* The last one is obeyed at once, for a recorder that is stuck writing to a pipe. */
	STOPS_BEFORE_GIVING_UP = 5
};

static stop_function *stop_work;
static void (*switch_work)(void *work);
static void *_Atomic stoppable;
static atomic_uint stops;

static void on_stop(int signal, siginfo_t *info, UNUSED void *context)
{
	void *work = stoppable;

	if (++stops >= STOPS_BEFORE_GIVING_UP)
		leftovers_remove_and_die(signal);
	/* The terminal sends Ctrl-C to the command too. */
	if (work)
		stop_work(work, signal == SIGINT && info->si_code == SI_KERNEL ? 0 : signal);
}

static void on_switch(UNUSED int signal, UNUSED siginfo_t *info, UNUSED void *context)
{
	void *work = stoppable;

	if (work && switch_work)
		switch_work(work);
}

/* Unlike SIG_IGN, a handler is not handed down to the command. */
static void do_nothing(UNUSED int signal, UNUSED siginfo_t *info, UNUSED void *context)
{
}

static struct caught_signal {
	void (*handler)(int signal, siginfo_t *info, void *context);
	int number;
	bool even_if_ignored; /* as SIGINT is in a shell's background job; nohup means it */
	struct sigaction previous;
} caught_signals[] = {
	{ on_stop, SIGINT, true },    { on_stop, SIGTERM, true }, { on_stop, SIGHUP },
	{ do_nothing, SIGPIPE },      { do_nothing, SIGXFSZ },	  { do_nothing, SIGCHLD, true },
	{ on_switch, SIGUSR2, true },
};

void signals_catch(stop_function *stop, void (*switch_output)(void *work), void *work)
{
	stop_work = stop;
	switch_work = switch_output;
	stoppable = work;
	stops = 0;
	for (size_t index = 0; index < ARRAY_SIZE(caught_signals); index++) {
		struct caught_signal *caught = &caught_signals[index];
		struct sigaction action = { .sa_sigaction = caught->handler,
					    .sa_flags = SA_SIGINFO | SA_NOCLDSTOP };

		/* Stopping must also end the wait for a FIFO's reader. */
		if (caught->handler != on_stop)
			action.sa_flags |= SA_RESTART;
		sigaction(caught->number, NULL, &caught->previous);
		if (caught->even_if_ignored || caught->previous.sa_handler != SIG_IGN)
			sigaction(caught->number, &action, NULL);
	}
}

void signals_release(void)
{
	for (size_t index = 0; index < ARRAY_SIZE(caught_signals); index++)
		sigaction(caught_signals[index].number, &caught_signals[index].previous, NULL);
	stoppable = NULL;
}
