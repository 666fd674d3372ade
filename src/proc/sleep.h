/* Where a thread sleeps. Reading that neither wakes nor stops it, but takes the right to trace. */
#pragma once

#include "proc/proc.h"

/* Each call opens its file anew, so a tid that has been used again is another thread. */
struct proc_thread {
	const struct proc *proc;
	pid_t pid;
	pid_t tid;
};

struct proc_sleep {
	int64_t call; /* the system call's number, or -1 outside one, as in a page fault */
	uint64_t arguments[6];
	uint64_t sp;
	uint64_t ip;
	uint64_t turns; /* grows whenever the thread runs */
};

enum sleep_state {
	SLEEP_ASLEEP,
	SLEEP_AWAKE, /* on a CPU, or waiting for one */
	SLEEP_GONE, /* or it never runs in user space */
	SLEEP_DENIED,
};

/* `sleep` holds only for SLEEP_ASLEEP. */
enum sleep_state proc_read_sleep(struct proc_thread thread, struct proc_sleep *sleep);
/* Whether it has not run since the reading that gave `turns`. */
bool proc_has_slept_on(struct proc_thread thread, uint64_t turns);

/* For SLEEP_DENIED. */
#define PROC_SLEEP_REMEDY                                                                   \
	"Run with sudo, or grant CAP_SYS_PTRACE. Where kernel.yama.ptrace_scope is 1, you " \
	"may also start the program with `perfline record --off-cpu --`."

enum stop_cause {
	STOP_NONE,
	STOP_BY_SIGNAL,
	STOP_BY_TRACER,
};

/* A stopped thread reads as asleep, in the system call that the stop has interrupted. */
enum stop_cause proc_stop_cause(struct proc_thread thread);
/* 0 if it has none, or one outside this pid namespace. */
pid_t proc_tracer(struct proc_thread thread);

/* The CPU that it last ran on, or 0. */
uint32_t proc_last_cpu(struct proc_thread thread);
/* Its tid in its own pid namespace, or 0 if it has gone. */
pid_t proc_inner_tid(struct proc_thread thread);
bool proc_has_nested_pid_namespace(struct proc_thread thread);
