#include "proc/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "proc/mounts.h"
#include "proc/reading.h"

/* Tgid and Uid stand before Groups, the first line that can be of any length. */
enum {
	STATUS_HEAD_SIZE = 1024
};

struct error *proc_open(struct proc *proc, const char *path)
{
	proc->fd = open(path ?: "/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return proc->fd < 0 ? error_from_errno(errno, "cannot open %s", path ?: "/proc") : NULL;
}

void proc_close(struct proc *proc)
{
	cleanup_close(&proc->fd);
	proc->fd = -1;
}

struct error *proc_skip(struct proc_skipped *skipped, struct error *error)
{
	if (error && error->kind == ERROR_NOT_FOUND)
		skipped->vanished++;
	else if (error && error->kind == ERROR_PERMISSION)
		skipped->denied++;
	else
		return error;
	error_destroy(error);
	return NULL;
}

struct error *proc_list_processes(const struct proc *proc, struct pid_list *pids)
{
	/* A descriptor of its own, so that threads do not share a position. */
	AUTO_CLOSE int fd = openat(proc->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	pids->count = 0;
	int failure = fd < 0 ? errno : append_numbered_entries(fd, pids);

	if (failure)
		return error_from_errno(failure, "cannot list the processes");
	pid_list_settle(pids);
	return NULL;
}

static struct error *belongs_to(const struct proc *proc, pid_t pid, uid_t user, bool *belongs)
{
	char path[48], status[STATUS_HEAD_SIZE];
	uint64_t real, effective;

	snprintf(path, sizeof(path), "%d/task/%d/status", pid, pid);
	ssize_t length = read_head(proc->fd, path, status, sizeof(status));

	if (length <= 0)
		return error_from_errno(length ? errno : ESRCH, "cannot read process %d", pid);
	const char *at = status_field(status, "Uid");

	if (!at || !scan_number(&at, 10, &real) || !scan_character(&at, '\t') ||
	    !scan_number(&at, 10, &effective))
		return error_new(ERROR_FORMAT, "%s names no user", path);
	*belongs = real == user || effective == user;
	return NULL;
}

struct error *proc_list_user(const struct proc *proc, uid_t user, struct pid_list *pids,
			     struct proc_skipped *skipped)
{
	size_t kept = 0;

	TRY(proc_list_processes(proc, pids));
	vector_for_each(pid, pids) {
		bool belongs = false;

		TRY(proc_skip(skipped, belongs_to(proc, *pid, user, &belongs)));
		if (belongs)
			pids->items[kept++] = *pid;
	}
	pids->count = kept;
	return NULL;
}

struct error *unreachable_process(const struct proc *proc, pid_t pid, int errno_value)
{
	bool missing = errno_value == ENOENT || errno_value == ESRCH;
	bool maybe_hidden = missing ? pid > 0 && getpgid(pid) >= 0 : errno_value == EPERM;

	if (maybe_hidden && proc_hides_processes(proc))
		return error_with_remedy(
			error_new(ERROR_PERMISSION,
				  "cannot read process %d: /proc is mounted with hidepid", pid),
			"Run as the user who owns it, or with sudo.");
	if (missing)
		return error_new(ERROR_NOT_FOUND, "there is no process %d", pid);
	return error_from_errno(errno_value, "cannot read process %d", pid);
}

struct error *proc_process_of(const struct proc *proc, pid_t tid, pid_t *pid)
{
	char path[32], status[STATUS_HEAD_SIZE];

	snprintf(path, sizeof(path), "%d/status", tid);
	ssize_t length = read_head(proc->fd, path, status, sizeof(status));

	if (length <= 0)
		return unreachable_process(proc, tid, length ? errno : ESRCH);
	const char *at = status_field(status, "Tgid");

	if (!at || !scan_pid(&at, pid))
		return error_new(ERROR_FORMAT, "%s names no process", path);
	/* A task that is being reaped has lost its numbers. */
	return *pid ? NULL : unreachable_process(proc, tid, ESRCH);
}

bool proc_is_our_namespace(const struct proc *proc)
{
	CLEANUP(output_deinit) struct output status = OUTPUT_TO_MEMORY;
	struct error *error = read_whole(proc->fd, "self/status", &status);
	pid_t pid;

	if (error) {
		errno = error->errno_value;
		error_destroy(error);
		return false;
	}
	errno = 0;
	/* Since Linux 4.1 NSpid has a number for each namespace from the directory's down to ours.
	 * Before, the numbers can only be compared, and may be equal by chance. */
	const char *at = status_field(status.bytes, "NSpid") ?: status_field(status.bytes, "Tgid");

	return at && scan_pid(&at, &pid) && *at == '\n' && pid == getpid();
}

static bool hides_processes(const struct mount *mount, const void *device)
{
	return mount->device == *(const dev_t *)device && strstr(mount->options, "hidepid=");
}

bool proc_hides_processes(const struct proc *proc)
{
	struct stat status;
	char path[PATH_MAX];

	/* Root, and the group that the mount names, see everything all the same. */
	return faccessat(proc->fd, "1/stat", R_OK, 0) && !fstat(proc->fd, &status) &&
	       proc_find_mount(proc, hides_processes, &status.st_dev, path);
}
