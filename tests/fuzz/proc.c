/* Any text as one file of /proc. The first byte says which. */
#include "proc/cpus.h"
#include "proc/kernel.h"
#include "proc/mounts.h"
#include "proc/snapshot.h"
#include "scratch_tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_snapshot(const struct proc *proc)
{
	CLEANUP(snapshot_deinit) struct snapshot snapshot = { 0 };

	error_destroy(snapshot_take(&snapshot, proc, NULL, PROC_MAPS_DATA));
	vector_for_each(process, &snapshot.processes) {
		for (size_t i = 0; i < process->mapping_count; i++) {
			const struct proc_mapping *mapping = &process->mappings[i];

			if (mapping->start >= mapping->end ||
			    (i && mapping[-1].end >= mapping->end))
				abort();
		}
	}
}

static void read_status(const struct proc *proc)
{
	AUTO_VECTOR struct pid_list pids = { 0 };
	pid_t pid;

	error_destroy(proc_list_user(proc, 0, &pids, &(struct proc_skipped){ 0 }));
	error_destroy(proc_process_of(proc, 7, &pid));
	proc_is_our_namespace(proc);
}

static bool is_wanted(const struct mount *mount, UNUSED const void *context)
{
	return mount_has_option(mount, "rw") && *mount->root;
}

static void read_machine(const struct proc *proc)
{
	CLEANUP(kernel_modules_deinit) struct kernel_modules modules = { 0 };
	AUTO_VECTOR struct cpu_list cpus = { 0 };
	char path[PATH_MAX];

	error_destroy(proc_kernel_text(proc, &(struct kernel_text){ 0 }));
	error_destroy(proc_kernel_modules(proc, &modules));
	error_destroy(cpu_list_online(tree_root, &cpus));
	if (proc_find_mount(proc, is_wanted, NULL, path) && strlen(path) >= PATH_MAX)
		abort();
}

static const struct {
	const char *name;
	const char *usual;
	void (*read)(const struct proc *proc);
} files[] = {
	{ "7/task/7/stat", "7 (a) S 1 7 7 0 -1 0 0", read_snapshot },
	{ "7/task/7/maps", "", read_snapshot },
	{ "7/task/7/cmdline", "", read_snapshot },
	{ "7/task/8/comm", "b\n", read_snapshot },
	{ "7/task/7/status", "", read_status },
	{ "7/status", "", read_status },
	{ "self/status", "", read_status },
	{ "self/mountinfo", "", read_machine },
	{ "kallsyms", "", read_machine },
	{ "modules", "", read_machine },
	{ "devices/system/cpu/online", "0", read_machine },
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(proc_close) struct proc proc = { -1 };

	if (!size)
		return 0;
	for (size_t i = *tree_root ? ARRAY_SIZE(files) : 0; i < ARRAY_SIZE(files); i++)
		put_file(files[i].name, files[i].usual);
	AUTO_FREE char *text = strndup((const char *)bytes + 1, size - 1);
	size_t chosen = (uint8_t)(bytes[0] - 'a') % ARRAY_SIZE(files);

	put_file(files[chosen].name, text);
	if (proc_open(&proc, tree_root))
		abort();
	files[chosen].read(&proc);
	put_file(files[chosen].name, files[chosen].usual);
	return 0;
}
