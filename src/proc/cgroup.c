#include <errno.h>
#include <fcntl.h>

#include "base/directory.h"
#include "base/text.h"
#include "proc/mounts.h"
#include "proc/reading.h"

enum {
	DEEPEST_CGROUP = 256
};

static bool is_perf_hierarchy(const struct mount *mount, UNUSED const void *context)
{
	return mount_has_type(mount, "cgroup") && mount_has_option(mount, "perf_event");
}

/* The part of a full path that lies inside the hierarchy, or else `name` itself. */
static const char *inside(const char *hierarchy, const char *name)
{
	size_t length = strlen(hierarchy);

	if (text_starts_with(name, hierarchy) && (!name[length] || name[length] == '/'))
		name += length;
	name += strspn(name, "/");
	return *name ? name : ".";
}

struct error *proc_open_cgroup(const struct proc *proc, const char *name, int *fd)
{
	char hierarchy[PATH_MAX];

	*fd = -1;
	if (!*name)
		return error_new(ERROR_ARGUMENT, "the cgroup's name is empty");
	/* Version 2 has the controller, without listing it, unless version 1 took it. */
	if (!proc_find_mount(proc, is_perf_hierarchy, NULL, hierarchy) &&
	    !proc_find_mount(proc, mount_has_type, "cgroup2", hierarchy))
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND,
				  "no cgroup hierarchy for perf events is mounted"),
			"Mount one: sudo mount -t cgroup2 none /sys/fs/cgroup");
	AUTO_CLOSE int root = open(hierarchy, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0)
		*fd = openat(root, inside(hierarchy, name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd >= 0)
		return NULL;
	return error_with_remedy(error_from_errno(errno, "cannot open the cgroup %s", name),
				 "Name a folder below %s. A process's own is in /proc/PID/cgroup.",
				 hierarchy);
}

static struct error *append_listed(int cgroup, const char *file, struct pid_list *pids)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	TRY(read_whole(cgroup, file, &text));
	char *rest = text.bytes;

	for (const char *line; (line = next_line(&rest));) {
		pid_t pid;

		/* A task of another pid namespace is listed as 0. */
		if (scan_pid(&line, &pid) && pid)
			TRY_ALLOC(vector_push(pids, pid));
	}
	return NULL;
}

static struct error *append_members(const struct proc *proc, int cgroup, struct pid_list *pids)
{
	AUTO_VECTOR struct pid_list tids = { 0 };
	struct proc_skipped skipped = { 0 };
	struct error *error = append_listed(cgroup, "cgroup.procs", pids);

	if (!error || error->errno_value != EOPNOTSUPP)
		return error;
	error_destroy(error);

	/* A threaded cgroup lists only threads. */
	TRY(append_listed(cgroup, "cgroup.threads", &tids));
	vector_for_each(tid, &tids) {
		pid_t pid = 0;

		TRY(proc_skip(&skipped, proc_process_of(proc, *tid, &pid)));
		if (pid)
			TRY_ALLOC(vector_push(pids, pid));
	}
	return NULL;
}

static struct error *append_tree(const struct proc *proc, int parent, const char *name,
				 unsigned depth, struct pid_list *pids)
{
	if (depth > DEEPEST_CGROUP)
		return error_new(ERROR_LIMIT, "cgroups are nested more than %d deep",
				 DEEPEST_CGROUP);
	AUTO_CLOSE_DIRECTORY DIR *directory = directory_open(parent, name);

	if (!directory)
		return error_from_errno(errno, "cannot open the cgroup %s", name);
	TRY(append_members(proc, dirfd(directory), pids));
	for (const struct dirent *entry; (entry = directory_next(directory));) {
		struct proc_skipped skipped = { 0 };

		if (entry->d_type != DT_DIR)
			continue;
		struct error *error =
			append_tree(proc, dirfd(directory), entry->d_name, depth + 1, pids);

		/* The files of a cgroup that was removed while they were open give ENODEV. */
		if (error && error->errno_value == ENODEV)
			error_destroy(error);
		else
			TRY(proc_skip(&skipped, error));
	}
	return NULL;
}

struct error *proc_list_cgroup(const struct proc *proc, int cgroup_fd, struct pid_list *pids)
{
	pids->count = 0;
	TRY(append_tree(proc, cgroup_fd, ".", 0, pids));
	pid_list_settle(pids);
	return NULL;
}

static bool is_whole_unified_hierarchy(const struct mount *mount, UNUSED const void *context)
{
	return mount_has_type(mount, "cgroup2") && !strcmp(mount->root, "/");
}

int proc_open_own_cgroup(const struct proc *proc)
{
	char text[2 * PATH_MAX], hierarchy[PATH_MAX];

	if (read_head(proc->fd, "self/cgroup", text, sizeof(text)) < 0 ||
	    !proc_find_mount(proc, is_whole_unified_hierarchy, NULL, hierarchy))
		return -1;
	AUTO_CLOSE int root = open(hierarchy, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *rest = text;

	/* One that lies outside our cgroup namespace starts with "/..". */
	for (const char *line; root >= 0 && (line = next_line(&rest));)
		if (text_starts_with(line, "0::/") && !text_starts_with(line, "0::/.."))
			return openat(root, line[4] ? line + 4 : ".",
				      O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return -1;
}

bool cgroup_is_like_its_children(int cgroup_fd)
{
	/* Each file's first word where nothing is set. */
	static const struct {
		const char *file;
		const char *unset;
	} settings[] = {
		{ "cgroup.subtree_control", "" },
		{ "cpu.max", "max" },
		{ "cpu.weight", "100" },
		{ "cpuset.cpus", "" },
		{ "cpuset.mems", "" },
		{ "io.max", "" },
		{ "memory.high", "max" },
		{ "memory.low", "0" },
		{ "memory.max", "max" },
		{ "memory.min", "0" },
		{ "memory.swap.max", "max" },
		{ "pids.max", "max" },
	};
	char text[64];

	for (size_t index = 0; index < ARRAY_SIZE(settings); index++) {
		if (read_head(cgroup_fd, settings[index].file, text, sizeof(text)) < 0) {
			if (errno != ENOENT)
				return false;
			continue;
		}
		text[strcspn(text, " \n")] = '\0';
		if (strcmp(text, settings[index].unset) != 0)
			return false;
	}
	return true;
}
