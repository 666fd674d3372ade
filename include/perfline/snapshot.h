/* Reads running processes from /proc: their threads, names, mappings and command lines. A profiler
 * needs them for the tasks that began before it did.
 *
 *	struct perfline_snapshot *snapshot;
 *	struct perfline_snapshot_options options = { sizeof(options) };
 *
 *	options.pids = &pid;
 *	options.pid_count = 1;
 *	struct perfline_error *error = perfline_snapshot_take(&options, &snapshot);
 *
 * A snapshot is no single instant: each process is as it was when its turn came. Once taken it
 * never changes, so any number of threads may read it. It owns all that its functions give, until
 * it is destroyed. Names, paths and arguments are raw bytes, and need not be UTF-8. */
#ifndef PERFLINE_SNAPSHOT_H
#define PERFLINE_SNAPSHOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <perfline/error.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_snapshot;
struct perfline_snapshot_process;
struct perfline_snapshot_thread;
struct perfline_snapshot_mapping;

enum perfline_snapshot_flag {
	/* Also the mappings that are not executable. */
	PERFLINE_SNAPSHOT_DATA_MAPPINGS = 1 << 0,
	/* Build ids, where the kernel gives them (Linux 6.11). */
	PERFLINE_SNAPSHOT_BUILD_IDS = 1 << 1
};

/* Zero it, and set `size`. Later versions add fields only at the end, with 0 as the default. */
struct perfline_snapshot_options {
	size_t size; /* sizeof(struct perfline_snapshot_options) */
	const char *proc_path; /* NULL for "/proc" */
	/* The processes to read, or NULL for all. A thread's id stands for its process. */
	const pid_t *pids;
	size_t pid_count;
	uint64_t flags; /* of enum perfline_snapshot_flag */
};

/* `options` may be NULL. A process that is gone or may not be read is no error: it is counted.
 * The caller destroys `*snapshot`, which on failure is NULL. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_snapshot_take(const struct perfline_snapshot_options *options,
		       struct perfline_snapshot **snapshot);
/* Accepts NULL. */
PERFLINE_API void perfline_snapshot_destroy(struct perfline_snapshot *snapshot);

/* Processes that did not exist, or ended while they were read. */
PERFLINE_API size_t perfline_snapshot_vanished_count(const struct perfline_snapshot *snapshot);
/* Processes that could not be read, or whose mappings could not. The latter are in the snapshot.
 * Those that hidepid keeps out of the list of all processes cannot be counted. */
PERFLINE_API size_t perfline_snapshot_denied_count(const struct perfline_snapshot *snapshot);

/* Processes go by rising pid, threads by rising tid, and mappings by rising address. Each function
 * that takes an index gives NULL past the end. */
PERFLINE_API size_t perfline_snapshot_process_count(const struct perfline_snapshot *snapshot);
PERFLINE_API const struct perfline_snapshot_process *
perfline_snapshot_process_at(const struct perfline_snapshot *snapshot, size_t index);

PERFLINE_API pid_t perfline_snapshot_process_pid(const struct perfline_snapshot_process *process);
/* 0 if it has no parent in the pid namespace of the /proc directory. */
PERFLINE_API pid_t
perfline_snapshot_process_parent(const struct perfline_snapshot_process *process);
PERFLINE_API const char *
perfline_snapshot_process_name(const struct perfline_snapshot_process *process);
/* A kernel thread has neither mappings nor arguments. */
PERFLINE_API bool
perfline_snapshot_process_is_kernel_thread(const struct perfline_snapshot_process *process);
/* Its first thread has exited. That one is still listed, and any others run on. */
PERFLINE_API bool
perfline_snapshot_process_leader_exited(const struct perfline_snapshot_process *process);
/* It has mappings, but the caller may not read them. */
PERFLINE_API bool
perfline_snapshot_process_mappings_denied(const struct perfline_snapshot_process *process);
/* Like argv, ended by NULL. Never NULL itself. */
PERFLINE_API const char *const *
perfline_snapshot_process_arguments(const struct perfline_snapshot_process *process);

PERFLINE_API size_t
perfline_snapshot_process_thread_count(const struct perfline_snapshot_process *process);
PERFLINE_API const struct perfline_snapshot_thread *
perfline_snapshot_process_thread_at(const struct perfline_snapshot_process *process, size_t index);

PERFLINE_API pid_t perfline_snapshot_thread_tid(const struct perfline_snapshot_thread *thread);
PERFLINE_API const char *
perfline_snapshot_thread_name(const struct perfline_snapshot_thread *thread);

PERFLINE_API size_t
perfline_snapshot_process_mapping_count(const struct perfline_snapshot_process *process);
PERFLINE_API const struct perfline_snapshot_mapping *
perfline_snapshot_process_mapping_at(const struct perfline_snapshot_process *process, size_t index);

PERFLINE_API uint64_t
perfline_snapshot_mapping_start(const struct perfline_snapshot_mapping *mapping);
/* The first address after it. */
PERFLINE_API uint64_t
perfline_snapshot_mapping_end(const struct perfline_snapshot_mapping *mapping);
PERFLINE_API uint64_t
perfline_snapshot_mapping_offset(const struct perfline_snapshot_mapping *mapping);
/* PROT_READ, PROT_WRITE and PROT_EXEC, of <sys/mman.h>. */
PERFLINE_API int
perfline_snapshot_mapping_protection(const struct perfline_snapshot_mapping *mapping);
PERFLINE_API bool
perfline_snapshot_mapping_is_shared(const struct perfline_snapshot_mapping *mapping);
/* As st_dev of stat(2): take it apart with major() and minor(). */
PERFLINE_API uint64_t
perfline_snapshot_mapping_device(const struct perfline_snapshot_mapping *mapping);
PERFLINE_API uint64_t
perfline_snapshot_mapping_inode(const struct perfline_snapshot_mapping *mapping);
/* As the kernel's perf records name it: "/bin/sh", "/tmp/a (deleted)", "[vdso]" or "//anon". */
PERFLINE_API const char *
perfline_snapshot_mapping_path(const struct perfline_snapshot_mapping *mapping);
/* Gives `*size` bytes, or NULL and 0 if it is unknown. */
PERFLINE_API const uint8_t *
perfline_snapshot_mapping_build_id(const struct perfline_snapshot_mapping *mapping, size_t *size);

PERFLINE_END_DECLARATIONS

#endif
