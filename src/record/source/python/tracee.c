#include "record/source/python/tracee.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "proc/proc.h"

#define LATE (300 * NS_PER_US)
#define SHORTEST_INTERVAL (10 * NS_PER_US)

enum {
	/* The kernel's ERESTARTNOHAND: the call starts anew, or gives EINTR if a handler runs. */
	RESTART_UNLESS_HANDLED = 514,
	EVENT_STOP = 128,
};

static long trace(int request, pid_t tid, uintptr_t address, uintptr_t data)
{
	return syscall(SYS_ptrace, request, tid, address, data);
}

bool tracee_interrupt(const struct tracee *tracee)
{
	if (trace(PTRACE_SEIZE, tracee->tid, 0, 0))
		return false;
	/* If it has ended in between, polling finds that out. */
	trace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
	return true;
}

#ifdef __x86_64__
/* Most calls restart by themselves after a stop. Those in ptrace(2), BUGS, such as epoll_wait, fail
 * with EINTR instead, having done nothing. Only close() has done its work by then. */
static void take_registers(struct tracee *tracee, bool may_restart)
{
	struct user_regs_struct r;

	if (trace(PTRACE_GETREGS, tracee->tid, 0, (uintptr_t)&r))
		return;
	tracee->is_in_user_code = (int64_t)r.orig_rax < 0;
	if (may_restart && !tracee->is_in_user_code && (int64_t)r.rax == -EINTR &&
	    r.orig_rax != SYS_close)
		trace(PTRACE_POKEUSER, tracee->tid, offsetof(struct user_regs_struct, rax),
		      (uintptr_t)-RESTART_UNLESS_HANDLED);

	const uint64_t sampled[PYTHON_STOP_REGISTERS] = {
		r.rax,	     r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
		[16] = r.r8, r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
	};

	memcpy(tracee->registers, sampled, sizeof(sampled));
	tracee->thread_pointer = r.fs_base;
	tracee->stack_pointer = r.rsp;
	tracee->instruction_pointer = r.rip;
}
#else
static void take_registers(UNUSED struct tracee *tracee, UNUSED bool may_restart)
{
}
#endif

static bool is_job_control(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool is_own_child(const struct tracee *tracee)
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct proc_facts facts = { 0 };

	if (tracee->tid != tracee->pid)
		return false;
	error_destroy(proc_open(&proc, NULL)	   ?:
			      proc_process_open(&proc, tracee->pid, &process) ?:
								    proc_process_facts(&process, &facts));
	return facts.parent == getpid();
}

static enum tracee_state look_for_end(struct tracee *tracee)
{
	const int options = WEXITED | WNOHANG | __WALL;
	siginfo_t info = { 0 };

	/* A thread that execs takes the id of its process. */
	if (trace(PTRACE_INTERRUPT, tracee->tid, 0, 0)) {
		tracee->tid = tracee->pid;
		return trace(PTRACE_INTERRUPT, tracee->tid, 0, 0) ? TRACEE_GONE : TRACEE_RUNNING;
	}
	if (waitid(P_PID, (id_t)tracee->tid, &info, options | WNOWAIT) || !info.si_pid ||
	    info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		return TRACEE_RUNNING;
	/* Our wait hands it on to its parent. Where we are that too, it would take the status. */
	if (!is_own_child(tracee))
		waitid(P_PID, (id_t)tracee->tid, &info, options);
	return TRACEE_GONE;
}

enum tracee_state tracee_poll(struct tracee *tracee, uint64_t age)
{
	siginfo_t info = { 0 };

	if (trace(PTRACE_GETSIGINFO, tracee->tid, 0, (uintptr_t)&info))
		return age > LATE ? look_for_end(tracee) : TRACEE_RUNNING;
	tracee->signal = info.si_code >> 8 == EVENT_STOP ? 0 : info.si_signo;
	/* Job control makes those calls fail without us as well. */
	take_registers(tracee, !is_job_control(info.si_signo));
	return TRACEE_STOPPED;
}

uint64_t tracee_poll_interval(uint64_t age)
{
	return SHORTEST_INTERVAL + age / 8;
}

bool tracee_release(const struct tracee *tracee)
{
	return !trace(PTRACE_DETACH, tracee->tid, 0, (uintptr_t)tracee->signal);
}
