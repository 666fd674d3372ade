/* The memory of a running process. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "proc/proc.h"

int proc_open_memory(const struct proc *proc, pid_t pid)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct error *error = proc_list_threads_of(proc, pid, &tids);
	int cause = error && error->errno_value ? error->errno_value : ESRCH;
	char path[48], byte;

	error_destroy(error);
	/* A leader that has exited has no memory, and then reads as empty instead of failing. */
	vector_for_each(tid, &tids) {
		snprintf(path, sizeof(path), "%d/task/%d/mem", pid, *tid);
		AUTO_CLOSE int fd = openat(proc->fd, path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0 && pread(fd, &byte, 1, 0))
			return take_fd(&fd);
		if (fd < 0 && errno != ESRCH && errno != ENOENT) {
			cause = errno;
			break;
		}
	}
	errno = cause;
	return -1;
}
