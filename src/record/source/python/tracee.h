/* Stops one thread with ptrace, for as short as can be, so that the program cannot tell.
 *
 * A thread is traced only from the request to the release. Its stops are never waited for, so a
 * signal that is on its way stays with it, and the kernel delivers it even if we are killed. All
 * calls for one tracee must come from one thread. */
#pragma once

#include <signal.h>

#include "analysis/live/runtimes/python/inbox.h"

/* Elsewhere the kernel forgets an interrupted call's first argument, and it cannot be restarted. */
#ifdef __x86_64__
#define CAN_STOP_THREADS true
#else
#define CAN_STOP_THREADS false
#endif

struct tracee {
	pid_t pid;
	pid_t tid;
	/* Once it has stopped: */
	int signal; /* that it was about to take, or 0 */
	bool is_in_user_code; /* and not at the end of a system call */
	uint64_t thread_pointer;
	uint64_t stack_pointer;
	uint64_t instruction_pointer;
	uint64_t registers[PYTHON_STOP_REGISTERS];
};

enum tracee_state {
	TRACEE_RUNNING,
	TRACEE_STOPPED,
	TRACEE_GONE,
};

/* Asks the thread to stop, and does not wait. False sets errno. */
MUST_USE bool tracee_interrupt(const struct tracee *tracee);
/* `age` is the time since it was asked. Once that is long, this also looks whether the thread has
 * ended, which costs more. */
enum tracee_state tracee_poll(struct tracee *tracee, uint64_t age);
/* How long to sleep before the next poll. */
uint64_t tracee_poll_interval(uint64_t age);
/* False if it was killed meanwhile. Then go on polling, until it is gone. */
MUST_USE bool tracee_release(const struct tracee *tracee);
