#include "record/target/own_cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/directory.h"
#include "base/text.h"
#include "proc/reading.h"

#define PREFIX "perfline-"
#define INTO_CGROUP (UINT64_C(1) << 33)

enum {
	NAMES_TO_TRY = 64,
	DEEPEST_CGROUP = 32,
	/* A millisecond apart. A task that is exiting can no longer be moved, and takes its time.
	 */
	REMOVAL_ATTEMPTS = 5000,
};

/* As clone3(2) takes it, which not every C library declares. */
struct clone_request {
	uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
	uint64_t set_tid, set_tid_size, cgroup;
};

static int open_folder(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* For a recorder that was killed together with its sweeper. The lock tells of one that lives in
 * another pid namespace, and the kernel removes only what is empty. */
static void remove_abandoned(int parent)
{
	AUTO_CLOSE_DIRECTORY DIR *directory = directory_open(parent, ".");

	for (const struct dirent *entry; (entry = directory_next(directory));) {
		if (!text_starts_with(entry->d_name, PREFIX))
			continue;
		const char *at = entry->d_name + strlen(PREFIX);
		pid_t owner, serial;

		if (!scan_pid(&at, &owner) || !scan_character(&at, '.') ||
		    !scan_pid(&at, &serial) || strcmp(at, ".command") != 0 || !kill(owner, 0) ||
		    errno != ESRCH)
			continue;
		AUTO_CLOSE int fd = open_folder(parent, entry->d_name);

		if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
			unlinkat(parent, entry->d_name, AT_REMOVEDIR);
	}
}

bool own_cgroup_create(struct own_cgroup *cgroup, const struct proc *proc)
{
	AUTO_CLOSE int parent = proc_open_own_cgroup(proc);

	if (parent < 0 || faccessat(parent, "cgroup.procs", W_OK, AT_EACCESS) ||
	    !cgroup_is_like_its_children(parent))
		return false;
	remove_abandoned(parent);
	for (int serial = 0;; serial++) {
		snprintf(cgroup->name, sizeof(cgroup->name), PREFIX "%d.%d.command", getpid(),
			 serial);
		if (!mkdirat(parent, cgroup->name, 0755))
			break;
		if (errno != EEXIST || serial == NAMES_TO_TRY)
			return false;
	}
	cgroup->parent_fd = take_fd(&parent);
	cgroup->fd = open_folder(cgroup->parent_fd, cgroup->name);
	/* Whatever our umask, a command that changes its user may still look at its cgroup. */
	if (cgroup->fd >= 0 && !flock(cgroup->fd, LOCK_SH | LOCK_NB) && !fchmod(cgroup->fd, 0755))
		return true;
	own_cgroup_remove(cgroup);
	return false;
}

static pid_t clone_process(struct clone_request request)
{
	return (pid_t)syscall(SYS_clone3, &request, sizeof(request));
}

pid_t own_cgroup_fork(const struct own_cgroup *cgroup)
{
	return clone_process((struct clone_request){ INTO_CGROUP, .exit_signal = SIGCHLD,
						     .cgroup = (uint64_t)cgroup->fd });
}

bool own_cgroup_cpu_time(const struct own_cgroup *cgroup, uint64_t *time)
{
	static const char key[] = "usage_usec ";
	char text[64];

	if (read_head(cgroup->fd, "cpu.stat", text, sizeof(text)) < 0 ||
	    !text_starts_with(text, key))
		return false;
	*time = strtoull(text + strlen(key), NULL, 10) * NS_PER_US;
	return true;
}

/* From here on all runs in the sweeper too, so nothing allocates or takes a lock. */

static void move_processes(int from, int to)
{
	AUTO_CLOSE int list = openat(from, "cgroup.procs", O_RDONLY | O_CLOEXEC);
	char text[4096];
	ssize_t size = read(list, text, sizeof(text));

	for (const char *line = text, *end;
	     size > 0 && (end = memchr(line, '\n', (size_t)(text + size - line))); line = end + 1) {
		/* 0 stands for a process of another pid namespace, and would move the writer. */
		UNUSED ssize_t written = *line == '0' ? 0 : write(to, line, (size_t)(end - line));
	}
}

/* The command may have made cgroups of its own below. */
static bool remove_tree(int parent, const char *name, int processes, unsigned depth)
{
	if (!unlinkat(parent, name, AT_REMOVEDIR) || errno == ENOENT)
		return true;
	AUTO_CLOSE int folder = open_folder(parent, name);
	uint64_t entries[128];

	move_processes(folder, processes);
	for (long size; depth < DEEPEST_CGROUP &&
			(size = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0;) {
		for (long at = 0; at < size;) {
			const struct directory_entry *entry = (void *)((char *)entries + at);

			if (entry->type == DT_DIR && strcmp(entry->name, ".") != 0 &&
			    strcmp(entry->name, "..") != 0)
				remove_tree(folder, entry->name, processes, depth + 1);
			at += entry->size;
		}
	}
	return !unlinkat(parent, name, AT_REMOVEDIR);
}

static bool remove_patiently(const struct own_cgroup *cgroup)
{
	AUTO_CLOSE int processes = openat(cgroup->parent_fd, "cgroup.procs", O_WRONLY | O_CLOEXEC);

	for (unsigned attempt = 0; attempt < REMOVAL_ATTEMPTS; attempt++) {
		if (remove_tree(cgroup->parent_fd, cgroup->name, processes, 0))
			return true;
		if (errno != EBUSY)
			break;
		nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
	}
	return false;
}

static void close_from_to(unsigned first, unsigned last)
{
	struct rlimit limit;

	/* The system call came with Linux 5.9. */
	if (first > last || !syscall(SYS_close_range, first, last, 0) ||
	    getrlimit(RLIMIT_NOFILE, &limit))
		return;
	for (unsigned fd = first; fd <= last && fd < limit.rlim_cur; fd++)
		close((int)fd);
}

/* It keeps no pipe, terminal or file system of ours busy, and what is aimed at our name or our
 * process group misses it. */
static _Noreturn void run_sweeper(const struct own_cgroup *cgroup, int pipe_fd)
{
	unsigned low = (unsigned)MIN(pipe_fd, cgroup->parent_fd);
	unsigned high = (unsigned)MAX(pipe_fd, cgroup->parent_fd);
	UNUSED int status = chdir("/");
	char nothing;

	prctl(PR_SET_NAME, "cgroup-sweeper");
	if (low)
		close_from_to(0, low - 1);
	close_from_to(low + 1, high - 1);
	close_from_to(high + 1, UINT_MAX);
	if (!TEMP_FAILURE_RETRY(read(pipe_fd, &nothing, 1)))
		remove_patiently(cgroup);
	syscall(SYS_exit_group, 0);
	__builtin_unreachable();
}

bool own_cgroup_guard(struct own_cgroup *cgroup)
{
	sigset_t all, before;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* With no signal at its exit, it is hidden from the wait() of a program that embeds us. */
	pid_t pid = clone_process((struct clone_request){ 0 });

	if (!pid)
		run_sweeper(cgroup, ends[0]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	cgroup->sweeper_fd = ends[1];
	if (pid < 0)
		return false;
	cgroup->sweeper = pid;
	setpgid(pid, pid);
	return true;
}

bool own_cgroup_remove(struct own_cgroup *cgroup)
{
	bool is_gone = cgroup->parent_fd < 0 || remove_patiently(cgroup);

	if (cgroup->sweeper) {
		kill(cgroup->sweeper, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(cgroup->sweeper, NULL, __WALL));
		cgroup->sweeper = 0;
	}
	cleanup_close(&cgroup->sweeper_fd);
	cleanup_close(&cgroup->fd);
	cleanup_close(&cgroup->parent_fd);
	return is_gone;
}
