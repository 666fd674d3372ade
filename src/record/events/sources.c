#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "proc/mounts.h"
#include "record/events/events.h"

/* From linux/mount.h, which clashes with the C library's headers. */
enum {
	CLOSE_ON_EXEC = 1,
	COMMAND_CREATE = 6,
};

void event_sources_deinit(struct event_sources *sources)
{
	cleanup_close(&sources->tracefs_fd);
	sources->tracefs_fd = -1;
}

/* Gives -1 unless tracefs is there and open to us. Sets `denied` to `path` if it is closed. */
static int open_mounted(const char *path, char denied[PATH_MAX])
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int events =
		fd < 0 ? -1 : openat(fd, "events", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (events >= 0)
		return take_fd(&fd);
	if (fd >= 0 && errno == EACCES && !*denied)
		snprintf(denied, PATH_MAX, "%s", path);
	return -1;
}

/* Linux 5.2 can make a mount that no namespace holds, so there is nothing to clean up. */
static int mount_detached(void)
{
#ifdef SYS_fsopen
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", CLOSE_ON_EXEC);

	if (context >= 0 && !syscall(SYS_fsconfig, context, COMMAND_CREATE, NULL, NULL, 0))
		return (int)syscall(SYS_fsmount, context, CLOSE_ON_EXEC, 0);
#endif
	return -1;
}

static int open_elsewhere(char denied[PATH_MAX])
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	char path[PATH_MAX];
	int fd = -1;

	error_destroy(proc_open(&proc, NULL));
	if (proc.fd >= 0 && proc_find_mount(&proc, mount_has_type, "tracefs", path))
		fd = open_mounted(path, denied);
	return fd < 0 ? mount_detached() : fd;
}

static struct error *no_tracefs(const char *denied)
{
	if (*denied)
		return error_with_remedy(error_new(ERROR_PERMISSION,
						   "tracepoints are closed to this user in %s",
						   denied),
					 "Run with sudo, or open them to your group: "
					 "sudo mount -o remount,mode=750,gid=%u %s",
					 (unsigned)getgid(), denied);
	if (geteuid())
		return error_with_remedy(
			error_new(ERROR_PERMISSION,
				  "tracepoints need tracefs, which is not mounted"),
			"Run with sudo, or mount it for your group: sudo mount -t tracefs -o "
			"mode=750,gid=%u none /sys/kernel/tracing",
			(unsigned)getgid());
	return error_with_remedy(
		error_new(ERROR_UNSUPPORTED, "tracepoints need tracefs, which is not mounted"),
		"Mount it, or in a container pass the host's in: mount -t tracefs none "
		"/sys/kernel/tracing");
}

struct error *event_sources_tracefs(struct event_sources *sources, int *fd)
{
	static const char *const places[] = { "kernel/tracing", "kernel/debug/tracing" };
	char path[PATH_MAX], denied[PATH_MAX] = "";

	for (size_t i = 0; sources->tracefs_fd < 0 && i < ARRAY_SIZE(places); i++) {
		snprintf(path, sizeof(path), "%s/%s", sources->sysfs ?: "/sys", places[i]);
		sources->tracefs_fd = open_mounted(path, denied);
	}
	if (sources->tracefs_fd < 0 && !sources->sysfs)
		sources->tracefs_fd = open_elsewhere(denied);
	*fd = sources->tracefs_fd;
	return *fd < 0 ? no_tracefs(denied) : NULL;
}
