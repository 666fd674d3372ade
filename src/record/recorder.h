/* Records a command, running tasks, cgroups or CPUs through perf_event_open.
 *
 *	recorder_create()   checks the options, and touches nothing
 *	recorder_start()    opens the events and the file, and starts the command
 *	recorder_wait()     returns once the recording has ended and the file is whole
 *
 * From the start on, threads of the recorder's own drain the rings and write. It installs no signal
 * handler: call recorder_stop() from yours. */
#pragma once

#include <sys/types.h>

#include "base/cleanup.h"
#include "base/notices.h"
#include "format/recording.h"
#include "record/control.h"
#include "record/events/kernel.h"
#include "record/output/pieces/options.h"

enum {
	RECORDER_DEFAULT_FREQUENCY = 999,
	RECORDER_DEFAULT_STACK_COPY = 32768,
	RECORDER_MAX_STACK_COPY = 65528,
};

/* As `frequency`: the highest that the kernel allows. */
#define RECORDER_MAX_FREQUENCY UINT64_MAX

/* Recordings store these numbers: add only at the end. */
enum call_graph {
	CALL_GRAPH_UNWOUND, /* stacks are copied, unwound at once, and written as callchains */
	CALL_GRAPH_FRAME_POINTERS, /* walked by the kernel */
	CALL_GRAPH_RAW, /* the copies are written as they are, for a reader to unwind */
	CALL_GRAPH_NONE,
	CALL_GRAPH_LBR, /* the processor's own stack of calls */
};

/* With all zeros, the command is what is recorded. Lists are as perf takes them: "1,2" or "0-3". */
struct recorder_targets {
	const char *pids;
	const char *tids;
	const char *user; /* a name or a number */
	bool all_cpus;
	const char *cpus; /* alone: all that runs there. With another target: only while there. */
	const char *cgroups;
	/* With `pids`, also their descendants. With a command, until all of those have exited. */
	bool tree;
};

/* An event that the caller has made. The recorder keeps its type, config, period and sample fields,
 * and adds only what all events share: the clock, inheritance, and the fields of the origin. */
struct extra_event {
	struct event_attr attr;
	const char *name;
	const char *format; /* as in struct event */
};

/* A condition for the tracepoints of one -e. */
struct event_filter {
	size_t event; /* its index in `events` */
	const char *condition;
};

struct live_consumer;
struct recorder;

/* All zeros gives the defaults. Whatever is pointed at must outlive the recorder. */
struct recorder_options {
	/* Ended by NULL. With a target, it only says how long to record. May be NULL then. */
	char *const *command;
	struct recorder_targets targets;
	bool no_inherit; /* leaves out the threads and children that the targets start */
	bool no_cgroup; /* leaves the command in our cgroup */

	const char *const *events; /* each as the value of -e */
	size_t event_count;
	const struct event_filter *filters;
	size_t filter_count;
	bool clock_for_cycles; /* cpu-clock stands in for `cycles` where that cannot be sampled */
	const struct extra_event *extra_events;
	size_t extra_event_count;
	bool no_default_event; /* with no `events`, samples none but the extra ones */
	uint64_t frequency;
	uint64_t default_frequency; /* unlike `frequency`, it leaves a tracepoint its period of 1 */
	bool strict_frequency; /* never lowered: neither to the kernel's limit, nor to keep up */
	uint64_t period; /* in place of the frequency */
	uint64_t sample_fields; /* more WIRE_SAMPLE_ bits for each sampling event */
	bool user_only;
	bool kernel_only;
	enum call_graph call_graph;
	uint32_t stack_copy; /* bytes */
	bool no_runtime_frames; /* leaves out Python's, Java's and JavaScript's own frames */
	bool user_callchains; /* stacks lack the kernel's part */
	bool kernel_callchains; /* stacks lack the user's part */
	uint64_t branch_filter; /* records the last branches of these kinds: see branch_filter.h */
	uint64_t interrupt_registers; /* a mask, as in types/registers.h */
	bool switch_events;
	bool off_cpu;
	bool no_wakers; /* with `off_cpu` */

	uint64_t delay; /* nanoseconds before the sampling begins, or CONTROL_UNTIL_ENABLED */
	const char *control; /* as control_open() takes it; may be NULL */
	/* Called from recorder_wait() between a command and its acknowledgement. May be NULL. */
	void (*on_control)(const struct recorder *recorder, const struct control_command *command,
			   bool is_done);
	uint64_t duration; /* nanoseconds of sampling; 0 for no limit */
	size_t ring_size; /* bytes for each CPU; 0 to fit the rate and the locked memory */

	const char *path; /* "-" for standard output; NULL for no file at all */
	struct piece_options pieces;
	int compression; /* zstd's level, or 0 */
	bool no_arguments; /* keeps programs' arguments out of the file */
	char *const *own_command_line; /* for the file's header; may be NULL */
	const struct part *extra_parts;
	size_t extra_part_count;

	/* Hears of every sample in time order, on a thread of the recorder's. May be NULL. */
	const struct live_consumer *consumer;
	/* For a screen that owns the terminal: the command's stdio is /dev/null. */
	bool silence_command;
	const struct kernel *kernel; /* NULL for the real one */
};

struct recorder_totals {
	uint64_t samples;
	uint64_t lost; /* records for which a ring had no room */
	uint64_t throttles;
	uint64_t written_bytes;
};

MUST_USE struct error *recorder_create(const struct recorder_options *options,
				       struct recorder **recorder);
/* Ends the command and the threads if they still run. The file stays as after a kill. */
void recorder_destroy(struct recorder *recorder);
DEFINE_AUTO(recorder);

/* Returns once the sampling has begun. After a failure, an earlier recording is as it was. */
MUST_USE struct error *recorder_start(struct recorder *recorder);

/* Begins the sampling now, where otherwise only the wait would once the delay is over. */
void recorder_skip_delay(struct recorder *recorder);

/* Waits for the end of the command, the targets or the duration, or for recorder_stop(), and then
 * finishes the file. Call it once, after a successful start, on any thread. */
MUST_USE struct error *recorder_wait(struct recorder *recorder);

/* Asks for the end. Safe in a signal handler and on any thread, from create to destroy. A command
 * that still runs is sent `signal`, unless that is 0 because the terminal has sent it already.
 * A second call shortens the wait for the command. */
void recorder_stop(struct recorder *recorder, int signal);
/* Call it with true before this process is suspended, and with false after, or a thread of Python
 * may be suspended with it. Safe where recorder_stop() is. */
void recorder_let_go(struct recorder *recorder, bool lets_go);

/* Asks for a new piece, if it records in pieces. Safe wherever recorder_stop() is. */
void recorder_switch_output(struct recorder *recorder);

/* The figures so far. Safe on any thread. */
struct recorder_totals recorder_totals(const struct recorder *recorder);
/* The events as the file has them. Constant after the start. */
const struct schema *recorder_schema(const struct recorder *recorder);
/* What the user should hear of. Take them after the start, after the wait, or both: each comes
 * once. */
MUST_USE bool recorder_take_notices(struct recorder *recorder, struct notices *into);
/* After the wait: how the command ended, as a shell would say it (128 + a signal's number). It is 0
 * if there was none, or if the recorder ended it. After a failed start: 127 if the command was not
 * found, and 126 if it could not be run. */
int recorder_exit_status(const struct recorder *recorder);
