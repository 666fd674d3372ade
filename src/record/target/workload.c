#include "record/target/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/target/exit_fd.h"

/* How long a command may take over each signal. */
#define GRACE (2 * NS_PER_SECOND)
#define SHORT_GRACE (250 * NS_PER_MS)

enum {
	LOOK_INTERVAL_MS = 20,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

static bool redirect(enum workload_output output)
{
	if (output == WORKLOAD_OUTPUT_SHARED)
		return true;
	if (output == WORKLOAD_OUTPUT_TO_STDERR)
		return dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;

	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	return null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
	       dup2(null, STDERR_FILENO) >= 0;
}

/* The caller may have threads, so nothing here allocates or takes a lock. */
static _Noreturn void run_child(int control_fd, char *const *command, enum workload_output output)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(control_fd, &go, 1)) != 1)
		_exit(0);
	if (redirect(output))
		execvp(command[0], command);

	int cause = errno;

	send(control_fd, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

struct error *workload_hold(struct workload *workload, char *const *command,
			    enum workload_output output, const struct own_cgroup *cgroup)
{
	int ends[2];

	/* A socket, because writing to a child that was killed must not raise SIGPIPE. */
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(errno, "cannot start %s", command[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = cgroup ? own_cgroup_fork(cgroup) : fork();

	if (pid < 0)
		return error_from_errno(errno, "cannot start %s", command[0]);
	if (!pid) {
		close(ours);
		run_child(theirs, command, output);
	}
	workload->name = command[0];
	workload->pid = pid;
	workload->control_fd = take_fd(&ours);
	workload->exit_fd = exit_fd_open(pid);
	return NULL;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static bool reap(struct workload *workload, int options)
{
	struct rusage usage = { 0 };
	siginfo_t info = { 0 };
	int status = 0;

	/* Any wait also reports a stop by our own tracing thread, which must be left to that. */
	if (options & WNOHANG &&
	    !waitid(P_PID, (id_t)workload->pid, &info, WEXITED | WNOHANG | WNOWAIT) &&
	    (!info.si_pid || info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED))
		return false;
	if (!TEMP_FAILURE_RETRY(wait4(workload->pid, &status, options, &usage)))
		return false;
	/* Where SIGCHLD is ignored the wait fails, and the status is not to be had. */
	workload->pid = 0;
	workload->cpu_time = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
	workload->user_time = nanoseconds(usage.ru_utime);
	workload->peak_memory = (uint64_t)usage.ru_maxrss * KIB;
	workload->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->exit_status = workload->fatal_signal ? STATUS_SIGNAL_BASE + workload->fatal_signal
						       : WEXITSTATUS(status);
	return true;
}

static struct error *explain_failed_exec(const char *name, int cause)
{
	struct error *error = error_from_errno(cause, "cannot run %s", name);
	bool is_here = !access(name, F_OK);

	if (cause == EACCES)
		return error_with_remedy(error, "Name a program that you may execute.");
	if (cause != ENOENT)
		return error;
	if (is_here && !strchr(name, '/'))
		return error_with_remedy(error, "It is not in $PATH. Write ./%s.", name);
	if (is_here)
		return error_with_remedy(error, "The file exists, but its interpreter does not.");
	if (strchr(name, ' '))
		return error_with_remedy(error, "To record a shell's line, write: -- sh -c 'LINE'");
	return error_with_remedy(error, "Check the name, or give the program's full path.");
}

static void workload_signal(const struct workload *workload, int signal)
{
	if (workload->pid)
		kill(workload->pid, signal);
}

struct error *workload_release(struct workload *workload)
{
	AUTO_CLOSE int control_fd = take_fd(&workload->control_fd);
	int cause = 0;

	if (send(control_fd, "", 1, MSG_NOSIGNAL) != 1) {
		workload_signal(workload, SIGKILL);
		reap(workload, 0);
		return error_new(ERROR_SYSTEM, "%s was killed before it started", workload->name);
	}
	/* A successful exec closes the other end. */
	if (TEMP_FAILURE_RETRY(read(control_fd, &cause, sizeof(cause))) != sizeof(cause))
		return NULL;
	reap(workload, 0);
	return explain_failed_exec(workload->name, cause);
}

bool workload_has_ended(struct workload *workload)
{
	return !workload->pid || reap(workload, WNOHANG);
}

void workload_wait(struct workload *workload)
{
	reap(workload, 0);
}

static bool ends_on(struct workload *workload, int signal, const atomic_uint *stop_requests)
{
	uint64_t start = clock_read(CLOCK_MONOTONIC);

	workload_signal(workload, signal);
	while (!workload_has_ended(workload)) {
		if (clock_read(CLOCK_MONOTONIC) - start >=
		    (*stop_requests > 1 ? SHORT_GRACE : GRACE))
			return false;
		poll(&(struct pollfd){ workload->exit_fd, POLLIN }, 1, LOOK_INTERVAL_MS);
	}
	return true;
}

bool workload_end(struct workload *workload, int signal, const atomic_uint *stop_requests,
		  struct notices *notices)
{
	if (ends_on(workload, signal, stop_requests) ||
	    (signal != SIGTERM && ends_on(workload, SIGTERM, stop_requests)))
		return true;
	UNUSED bool is_told = notices_add(notices, "End it with kill -KILL.",
					  "%s (process %d) has not ended on SIGTERM",
					  workload->name, workload->pid);

	workload->pid = 0;
	return false;
}

void workload_deinit(struct workload *workload)
{
	if (workload->pid && workload->control_fd >= 0) {
		workload_signal(workload, SIGKILL);
		reap(workload, 0);
	}
	cleanup_close(&workload->control_fd);
	cleanup_close(&workload->exit_fd);
	*workload = NO_WORKLOAD;
}
