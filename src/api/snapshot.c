#include "perfline/snapshot.h"

#include <sys/sysmacros.h>

#include "api/boundary.h"
#include "proc/reading.h"
#include "proc/snapshot.h"

#define KNOWN_FLAGS (PERFLINE_SNAPSHOT_DATA_MAPPINGS | PERFLINE_SNAPSHOT_BUILD_IDS)

struct perfline_snapshot {
	struct snapshot inner;
};

static const struct snapshot_process *process_of(const struct perfline_snapshot_process *process)
{
	return (const struct snapshot_process *)process;
}

static const struct snapshot_thread *thread_of(const struct perfline_snapshot_thread *thread)
{
	return (const struct snapshot_thread *)thread;
}

static const struct proc_mapping *mapping_of(const struct perfline_snapshot_mapping *mapping)
{
	return (const struct proc_mapping *)mapping;
}

static struct error *choose_processes(const struct proc *proc,
				      const struct perfline_snapshot_options *options,
				      struct pid_list *pids, struct proc_skipped *skipped)
{
	for (size_t i = 0; i < options->pid_count; i++) {
		pid_t pid = 0;

		TRY(proc_skip(skipped, proc_process_of(proc, options->pids[i], &pid)));
		if (pid)
			TRY_ALLOC(vector_push(pids, pid));
	}
	pid_list_settle(pids);
	return NULL;
}

static struct error *take(struct snapshot *snapshot, const struct perfline_snapshot_options *given)
{
	CLEANUP(proc_close) struct proc proc = { -1 };
	AUTO_VECTOR struct pid_list pids = { 0 };
	struct perfline_snapshot_options options;

	TRY(options_copy(&options, sizeof(options), given));
	TRY(options_check_flags(options.flags, KNOWN_FLAGS));
	if (options.pid_count && !options.pids)
		return error_new(ERROR_ARGUMENT, "pid_count is set, but pids is NULL");
	unsigned flags = (options.flags & PERFLINE_SNAPSHOT_DATA_MAPPINGS ? PROC_MAPS_DATA : 0) |
			 (options.flags & PERFLINE_SNAPSHOT_BUILD_IDS ? PROC_MAPS_BUILD_IDS : 0);

	TRY(proc_open(&proc, options.proc_path));
	TRY(choose_processes(&proc, &options, &pids, &snapshot->skipped));
	return snapshot_take(snapshot, &proc, options.pids ? &pids : NULL, flags);
}

struct perfline_error *perfline_snapshot_take(const struct perfline_snapshot_options *options,
					      struct perfline_snapshot **snapshot)
{
	*snapshot = calloc(1, sizeof(**snapshot));
	struct error *error = *snapshot ? take(&(*snapshot)->inner, options) : error_no_memory();

	if (error)
		perfline_snapshot_destroy(TAKE(*snapshot));
	return public_error(error);
}

void perfline_snapshot_destroy(struct perfline_snapshot *snapshot)
{
	if (snapshot)
		snapshot_deinit(&snapshot->inner);
	free(snapshot);
}

size_t perfline_snapshot_vanished_count(const struct perfline_snapshot *snapshot)
{
	return snapshot->inner.skipped.vanished;
}

size_t perfline_snapshot_denied_count(const struct perfline_snapshot *snapshot)
{
	return snapshot->inner.skipped.denied;
}

size_t perfline_snapshot_process_count(const struct perfline_snapshot *snapshot)
{
	return snapshot->inner.processes.count;
}

const struct perfline_snapshot_process *
perfline_snapshot_process_at(const struct perfline_snapshot *snapshot, size_t index)
{
	return index < snapshot->inner.processes.count
		       ? (const void *)&snapshot->inner.processes.items[index]
		       : NULL;
}

pid_t perfline_snapshot_process_pid(const struct perfline_snapshot_process *process)
{
	return process_of(process)->pid;
}

pid_t perfline_snapshot_process_parent(const struct perfline_snapshot_process *process)
{
	return process_of(process)->facts.parent;
}

const char *perfline_snapshot_process_name(const struct perfline_snapshot_process *process)
{
	return process_of(process)->facts.name;
}

bool perfline_snapshot_process_is_kernel_thread(const struct perfline_snapshot_process *process)
{
	return process_of(process)->facts.is_kernel_thread;
}

bool perfline_snapshot_process_leader_exited(const struct perfline_snapshot_process *process)
{
	return process_of(process)->facts.leader_exited;
}

bool perfline_snapshot_process_mappings_denied(const struct perfline_snapshot_process *process)
{
	return process_of(process)->maps_denied;
}

const char *const *
perfline_snapshot_process_arguments(const struct perfline_snapshot_process *process)
{
	return process_of(process)->arguments;
}

size_t perfline_snapshot_process_thread_count(const struct perfline_snapshot_process *process)
{
	return process_of(process)->thread_count;
}

const struct perfline_snapshot_thread *
perfline_snapshot_process_thread_at(const struct perfline_snapshot_process *process, size_t index)
{
	return index < process_of(process)->thread_count
		       ? (const void *)&process_of(process)->threads[index]
		       : NULL;
}

pid_t perfline_snapshot_thread_tid(const struct perfline_snapshot_thread *thread)
{
	return thread_of(thread)->tid;
}

const char *perfline_snapshot_thread_name(const struct perfline_snapshot_thread *thread)
{
	return thread_of(thread)->name;
}

size_t perfline_snapshot_process_mapping_count(const struct perfline_snapshot_process *process)
{
	return process_of(process)->mapping_count;
}

const struct perfline_snapshot_mapping *
perfline_snapshot_process_mapping_at(const struct perfline_snapshot_process *process, size_t index)
{
	return index < process_of(process)->mapping_count
		       ? (const void *)&process_of(process)->mappings[index]
		       : NULL;
}

uint64_t perfline_snapshot_mapping_start(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->start;
}

uint64_t perfline_snapshot_mapping_end(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->end;
}

uint64_t perfline_snapshot_mapping_offset(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->offset;
}

int perfline_snapshot_mapping_protection(const struct perfline_snapshot_mapping *mapping)
{
	return (int)mapping_of(mapping)->protection;
}

bool perfline_snapshot_mapping_is_shared(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->shared;
}

uint64_t perfline_snapshot_mapping_device(const struct perfline_snapshot_mapping *mapping)
{
	return makedev(mapping_of(mapping)->major, mapping_of(mapping)->minor);
}

uint64_t perfline_snapshot_mapping_inode(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->inode;
}

const char *perfline_snapshot_mapping_path(const struct perfline_snapshot_mapping *mapping)
{
	return mapping_of(mapping)->path;
}

const uint8_t *perfline_snapshot_mapping_build_id(const struct perfline_snapshot_mapping *mapping,
						  size_t *size)
{
	*size = mapping_of(mapping)->build_id.size;
	return *size ? mapping_of(mapping)->build_id.bytes : NULL;
}
