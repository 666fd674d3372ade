/* usage: stepper FILE COMMAND...
 * Single-steps a command with all its threads and children, and writes each taken branch to FILE
 * as a perf.data stream, in the form that Intel BTS and `perf inject --itrace=b` give. For x86-64.
 */
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "burn.h"

enum {
	MMAP = 1,
	COMM = 3,
	EXIT = 4,
	FORK = 7,
	SAMPLE = 9,
	ATTR = 64
};
enum {
	USER = 2,
	EXEC = 1 << 13,
	TASKS_MAX = 64
};

#define IN_KERNEL 0xffffffff81000000

struct task {
	int pid, tid;
	struct user_regs_struct regs;
	int from_kernel; /* its next stop is where the kernel sends it */
	int is_held; /* it has stopped before its creator's word of it came */
};

static struct task tasks[TASKS_MAX];
static FILE *file;
static uint64_t ticks = 1000;

static void put(int type, int misc, const struct task *task, const void *body, size_t size,
		const char *text)
{
	static const char zeros[8];
	size_t length = text ? strlen(text) : 0, padding = text ? 8 - length % 8 : 0;
	uint64_t trailer[] = { task ? task->pid | (uint64_t)task->tid << 32 : 0, ++ticks };
	size_t trailer_size = task ? sizeof(trailer) : 0;
	uint64_t header =
		type | (uint64_t)misc << 32 | (8 + size + length + padding + trailer_size) << 48;

	fwrite(&header, 8, 1, file);
	fwrite(body, size, 1, file);
	fwrite(text ?: "", length, 1, file);
	fwrite(zeros, padding, 1, file);
	fwrite(trailer, trailer_size, 1, file);
}

static struct task *task_of(int tid)
{
	struct task *task = tasks;

	while (task->tid && task->tid != tid)
		MUST(++task < tasks + TASKS_MAX);
	task->tid = tid;
	return task;
}

static FILE *open_proc(const struct task *task, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task->pid, task->tid, name);
	FILE *opened = fopen(path, "r");

	MUST(opened);
	return opened;
}

static void put_name(const struct task *task, int misc)
{
	FILE *comm = open_proc(task, "comm");
	char name[32];

	MUST(fscanf(comm, "%31[^\n]", name) == 1);
	put(COMM, misc, task, (int[]){ task->pid, task->tid }, 8, name);
	fclose(comm);
}

static void put_mappings(const struct task *task)
{
	FILE *maps = open_proc(task, "maps");
	char line[4400], rights[8], path[4096];
	unsigned long start, end, offset;

	while (fgets(line, sizeof(line), maps))
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4095[^\n]", &start, &end, rights,
			   &offset, path) == 5 &&
		    rights[2] == 'x')
			put(MMAP, USER, task,
			    (uint64_t[]){ task->pid | (uint64_t)task->tid << 32, start, end - start,
					  offset },
			    32, path);
	fclose(maps);
}

static void put_life(int type, const struct task *task, const struct task *creator)
{
	uint64_t body[] = { task->pid | (uint64_t)creator->pid << 32,
			    task->tid | (uint64_t)creator->tid << 32, ticks + 1 };

	put(type, 0, creator, body, sizeof(body), NULL);
}

/* Only a call, a return or a jump can go further than the longest instruction, or go back. One
 * that goes a little ahead is known by its first bytes. */
static int has_branched(const struct task *task, const struct user_regs_struct *now)
{
	uint64_t distance = now->rip - task->regs.rip;

	if (!distance || distance > 15)
		return distance != 0;
	uint64_t code = ptrace(PTRACE_PEEKTEXT, task->tid, task->regs.rip, 0);
	uint8_t first = code, kind = code >> 11 & 7;

	return first == 0xe8 || first == 0xc3 || first == 0xe9 || first == 0xeb ||
	       (first == 0xff && (kind == 2 || kind == 4));
}

static void note_step(struct task *task)
{
	struct user_regs_struct now;

	if (ptrace(PTRACE_GETREGS, task->tid, 0, &now))
		return;
	int after_sigreturn =
		task->regs.rax == SYS_rt_sigreturn && now.rip - task->regs.rip > 15 &&
		(uint16_t)ptrace(PTRACE_PEEKTEXT, task->tid, task->regs.rip, 0) == 0x050f;

	ticks++;
	if (task->from_kernel || after_sigreturn || has_branched(task, &now)) {
		uint64_t from = task->from_kernel || after_sigreturn ? IN_KERNEL : task->regs.rip;

		put(SAMPLE, from == IN_KERNEL ? 1 : USER, NULL,
		    (uint64_t[]){ from, task->pid | (uint64_t)task->tid << 32, ticks + 1, now.rip },
		    32, NULL);
	}
	if (now.orig_rax == SYS_prctl)
		put_name(task, 0);
	if (now.orig_rax == SYS_mmap && now.rdx & PROT_EXEC)
		put_mappings(task);
	task->regs = now;
	task->from_kernel = 0;
}

/* Gives the signal to resume with. */
static int note_stop(struct task *task, int status)
{
	int event = status >> 16;
	unsigned long tid;

	if (event == PTRACE_EVENT_EXEC) {
		put_name(task, EXEC);
		put_mappings(task);
		task->from_kernel = 1;
	} else if (event) {
		MUST(!ptrace(PTRACE_GETEVENTMSG, task->tid, 0, &tid));
		struct task *child = task_of((int)tid);

		child->pid = event == PTRACE_EVENT_CLONE ? task->pid : child->tid;
		child->from_kernel = 1;
		put_life(FORK, child, task);
		if (child->is_held)
			ptrace(PTRACE_SINGLESTEP, child->tid, 0, 0);
	} else if (WSTOPSIG(status) == SIGTRAP) {
		note_step(task);
	} else if (WSTOPSIG(status) != SIGSTOP) {
		task->from_kernel = 1;
		return WSTOPSIG(status);
	}
	return 0;
}

int main(int argc, char **argv)
{
	/* branch-instructions, each one, with ip, tid, time and addr; sample_id_all and comm_exec.
	 */
	const uint64_t attr[8] = { 64UL << 32, 4, 1, 15, 0, 1 << 18 | 1 << 24 };
	int status;

	MUST(argc > 2 && (file = fopen(argv[1], "we")));
	pid_t pid = fork();

	if (!pid) {
		MUST(!ptrace(PTRACE_TRACEME, 0, 0, 0) && !raise(SIGSTOP));
		MUST(!execv(argv[2], argv + 2));
	}
	fwrite("PERFILE2\x10\0\0\0\0\0\0\0", 16, 1, file);
	put(ATTR, 0, NULL, attr, sizeof(attr), NULL);
	task_of(pid)->pid = pid;
	MUST(waitpid(pid, &status, 0) == pid);
	MUST(!ptrace(PTRACE_SETOPTIONS, pid, 0,
		     PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEEXEC |
			     PTRACE_O_EXITKILL));
	MUST(!ptrace(PTRACE_CONT, pid, 0, 0));
	for (int tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		struct task *task = task_of(tid);

		if (!WIFSTOPPED(status))
			put_life(EXIT, task, task);
		else if (!task->pid)
			task->is_held = 1;
		else
			ptrace(PTRACE_SINGLESTEP, tid, 0, note_stop(task, status));
	}
	return fclose(file) != 0;
}
