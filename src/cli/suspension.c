#include "cli/suspension.h"

#include <errno.h>
#include <signal.h>

#include "record/recorder.h"

static const int suspending_signals[] = { SIGTSTP, SIGTTIN, SIGTTOU };
static struct sigaction previous_actions[ARRAY_SIZE(suspending_signals)];
static struct recorder *_Atomic guarded;

/* Has the signal do what it would have done without us. */
static void pass_on(int signal, const struct sigaction *previous)
{
	struct sigaction ours;
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	sigaction(signal, previous, &ours);
	raise(signal);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	pthread_sigmask(SIG_BLOCK, &only, NULL);
	sigaction(signal, &ours, NULL);
}

static void on_suspension(int signal)
{
	int errno_value = errno;

	recorder_let_go(guarded, true);
	for (size_t i = 0; i < ARRAY_SIZE(suspending_signals); i++)
		if (suspending_signals[i] == signal)
			pass_on(signal, &previous_actions[i]);
	recorder_let_go(guarded, false);
	errno = errno_value;
}

void suspension_catch(struct recorder *recorder)
{
	const struct sigaction action = { .sa_handler = on_suspension, .sa_flags = SA_RESTART };

	guarded = recorder;
	for (size_t i = 0; i < ARRAY_SIZE(suspending_signals); i++) {
		sigaction(suspending_signals[i], NULL, &previous_actions[i]);
		if (previous_actions[i].sa_handler != SIG_IGN)
			sigaction(suspending_signals[i], &action, NULL);
	}
}

void suspension_release(void)
{
	for (size_t i = 0; guarded && i < ARRAY_SIZE(suspending_signals); i++)
		sigaction(suspending_signals[i], &previous_actions[i], NULL);
	guarded = NULL;
}

void suspension_put_off(bool is_put_off)
{
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(suspending_signals); i++)
		sigaddset(&signals, suspending_signals[i]);
	pthread_sigmask(is_put_off ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}
