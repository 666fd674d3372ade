/* Reads running tasks from a /proc directory, by descriptor and each file once.
 *
 * A task may vanish between any two calls, or be closed to us. Those are errors of the kinds
 * ERROR_NOT_FOUND and ERROR_PERMISSION, which a caller counts and goes on from: see proc_skip().
 * No file is ever opened below /proc/TID, where the kernel would build a second set of entries,
 * unless a function says so. */
#pragma once

#include <sys/types.h>

#include "base/containers/vector.h"
#include "base/error.h"
#include "base/output.h"

/* Constant once open, and then safe on any thread. */
struct proc {
	int fd;
};

/* `path` is NULL for "/proc". On failure there is nothing to close, though closing is harmless. */
MUST_USE struct error *proc_open(struct proc *proc, const char *path);
void proc_close(struct proc *proc);

/* All zeros is an empty list. Release it with vector_deinit(). */
struct pid_list {
	pid_t *items;
	size_t count;
	size_t capacity;
};

static inline bool pid_list_has(const struct pid_list *list, pid_t id)
{
	vector_for_each(item, list)
		if (*item == id)
			return true;
	return false;
}

struct proc_skipped {
	size_t vanished;
	size_t denied;
};

/* Counts and consumes an error that says "gone" or "not allowed". Gives any other back. */
MUST_USE struct error *proc_skip(struct proc_skipped *skipped, struct error *error);

/* These replace what `pids` holds, in rising order. */
MUST_USE struct error *proc_list_processes(const struct proc *proc, struct pid_list *pids);
/* Those whose real or effective user is `user`. */
MUST_USE struct error *proc_list_user(const struct proc *proc, uid_t user, struct pid_list *pids,
				      struct proc_skipped *skipped);
/* Those with a thread in the cgroup whose directory is `cgroup_fd`, or in one below it. */
MUST_USE struct error *proc_list_cgroup(const struct proc *proc, int cgroup_fd,
					struct pid_list *pids);

/* Opens a cgroup's directory, as perf_event_open takes it. `name` is relative to the hierarchy
 * that has the perf_event controller (version 1, else version 2), or a full path inside it. */
MUST_USE struct error *proc_open_cgroup(const struct proc *proc, const char *name, int *fd);

/* The directory of our own cgroup of version 2, or -1. */
int proc_open_own_cgroup(const struct proc *proc);
/* Whether a program would read the same limits in a new cgroup below, and be scheduled alike: this
 * one has no limit of its own, and hands no controller down. */
bool cgroup_is_like_its_children(int cgroup_fd);

/* The process that a bare tid belongs to. Opens /proc/TID. */
MUST_USE struct error *proc_process_of(const struct proc *proc, pid_t tid, pid_t *pid);

/* Whether the directory numbers tasks as our own system calls do. It does not after
 * `unshare --pid` without a new mount. */
bool proc_is_our_namespace(const struct proc *proc); /* errno tells if it could not be read */
/* Whether it is mounted with hidepid, so that others' processes may be missing from the lists. */
bool proc_hides_processes(const struct proc *proc);

/* A descriptor for pread() of the address space that the process has now, or -1 and errno. */
int proc_open_memory(const struct proc *proc, pid_t pid);

struct proc_segments {
	uint64_t code_start; /* of the executable */
	uint64_t code_end;
	uint64_t stack_start;
};

/* False if the thread has ended, or is closed to us. */
MUST_USE bool proc_read_segments(const struct proc *proc, pid_t pid, pid_t tid,
				 struct proc_segments *segments);

/* An open process. It stays the same process even if its pid is used again. */
struct proc_process {
	const struct proc *proc;
	pid_t pid;
	int task_fd; /* of /proc/PID/task */
};

/* One system call. `pid` must be a process: see proc_process_of(). */
MUST_USE struct error *proc_process_open(const struct proc *proc, pid_t pid,
					 struct proc_process *process);
/* Harmless after a failed open, and twice. */
void proc_process_close(struct proc_process *process);

/* Replaces what `tids` holds, in rising order. An exited leader is among them. It costs four
 * system calls and one more for each thousand threads, so call it again to find new ones. */
MUST_USE struct error *proc_list_threads(const struct proc_process *process, struct pid_list *tids);
MUST_USE struct error *proc_list_threads_of(const struct proc *proc, pid_t pid,
					    struct pid_list *tids);

enum {
	/* A user's thread has at most 15 bytes of name, but a kernel thread 63. */
	PROC_NAME_SIZE = 64,
	PROC_TITLE_SIZE = 256,
};

/* Byte for byte. Three system calls. */
MUST_USE struct error *proc_thread_name(const struct proc_process *process, pid_t tid,
					char name[PROC_NAME_SIZE]);

struct proc_facts {
	pid_t parent; /* 0 if it has none in this namespace */
	bool is_kernel_thread; /* it has neither mappings nor a command line: do not ask */
	bool leader_exited; /* the other threads, if any, run on */
	char name[PROC_NAME_SIZE]; /* the leader's */
};

/* Three system calls. */
MUST_USE struct error *proc_process_facts(const struct proc_process *process,
					  struct proc_facts *facts);

/* Replaces what the output to memory holds with the arguments, each ended by a NUL, as a live
 * thread has them. Empty if there are none. */
MUST_USE struct error *proc_command_line(const struct proc_process *process,
					 struct output *arguments);
/* The start of the first one, where a title stands, without the spaces that may pad it. Three
 * system calls. False if there is none, or the leader has exited. */
MUST_USE bool proc_first_argument(const struct proc *proc, pid_t pid, char text[PROC_TITLE_SIZE]);
/* Whether a lone argument is words, and no path. */
bool proc_looks_like_title(const char *argument);
/* Cuts off the spaces that may pad it. */
void proc_trim_title(char *text);
