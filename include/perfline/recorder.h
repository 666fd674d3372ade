/* Records a command, running processes or the calling process into a perf.data.
 *
 *	perfline_recorder_start(&options, &recorder);
 *	...
 *	perfline_recorder_stop(recorder);	unless the command or the processes are to end it
 *	perfline_recorder_wait(recorder);
 *	perfline_recorder_destroy(recorder);
 *
 * Threads of the recorder's own do the work meanwhile, with all signals blocked. It installs no
 * signal handler, and raises the soft limit on open files if it needs to. A recorder serves one
 * thread at a time, except where a function says otherwise. The child of a fork must not use it. */
#ifndef PERFLINE_RECORDER_H
#define PERFLINE_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <perfline/error.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_recorder;

enum perfline_call_graph {
	PERFLINE_CALL_GRAPH_UNWOUND = 0, /* by unwind tables, so that any code gets whole stacks */
	PERFLINE_CALL_GRAPH_FRAME_POINTERS = 1, /* cheaper, for code that keeps them */
	PERFLINE_CALL_GRAPH_NONE = 2
};

enum perfline_recorder_flag {
	/* Records the calling process: all its threads but the recorder's own. */
	PERFLINE_RECORDER_SELF = 1 << 0,
	/* Leaves out the threads and the children that start from now on. */
	PERFLINE_RECORDER_NO_INHERIT = 1 << 1,
	/* Takes no samples in the kernel. */
	PERFLINE_RECORDER_USER_ONLY = 1 << 2,
	/* Also records the time that threads spend waiting. */
	PERFLINE_RECORDER_OFF_CPU = 1 << 3,
	/* Keeps programs' arguments out of the file. */
	PERFLINE_RECORDER_NO_ARGUMENTS = 1 << 4
};

/* Set `path`, and exactly one of `command`, `pids` and PERFLINE_RECORDER_SELF. */
struct perfline_recorder_options {
	size_t size; /* sizeof(struct perfline_recorder_options) */
	/* A recording that is already there is renamed to PATH.old. "-" is standard output. */
	const char *path;
	/* Like argv, ended by NULL. It is looked for in $PATH, and runs as a child of the caller,
	 * with its environment and descriptors. Leave the waiting for it to the recorder. */
	const char *const *command;
	const pid_t *pids;
	size_t pid_count;
	/* As `perfline record -e` takes them: "cycles:u,page-faults". NULL for its default. */
	const char *events;
	/* At most one of: samples a second, and events a sample. With neither, 999 a second. */
	uint64_t frequency;
	uint64_t period;
	uint64_t call_graph; /* an enum perfline_call_graph */
	uint64_t flags; /* of enum perfline_recorder_flag */
};

/* Returns once the sampling has begun. The caller destroys `*recorder`. After a failure, a
 * recording that was at the path is as it was. For any thread. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_recorder_start(const struct perfline_recorder_options *options,
			struct perfline_recorder **recorder);

/* Makes perfline_recorder_wait() end the recording, be it running or yet to be called. A command
 * that still runs then gets SIGTERM. Safe on any thread and in a signal handler, until the destroy.
 */
PERFLINE_API void perfline_recorder_stop(struct perfline_recorder *recorder);

/* Waits for the end of the command or the processes, or for a stop, and completes the file.
 * Sampling goes on until then. Call it once. */
PERFLINE_API PERFLINE_MUST_USE struct perfline_error *
perfline_recorder_wait(struct perfline_recorder *recorder);

/* After the wait: how the command ended, as a shell would say it (128 + a signal's number). It is 0
 * if there was none, or if the recorder's signal ended it. */
PERFLINE_API int perfline_recorder_exit_status(const struct perfline_recorder *recorder);

/* What could not be done as asked, and what was lost. The wait adds to those of the start. NULL
 * past the last. A notice holds until the wait or the destroy, and none may be read during the
 * wait. */
PERFLINE_API const struct perfline_notice *
perfline_recorder_notice_at(const struct perfline_recorder *recorder, size_t index);

/* Accepts NULL. Without a wait before it, it ends the command and leaves the file unfinished, as a
 * kill would: what was written can be read. */
PERFLINE_API void perfline_recorder_destroy(struct perfline_recorder *recorder);

PERFLINE_END_DECLARATIONS

#endif
