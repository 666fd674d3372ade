/* The inside of a recorder, for the files that start it, watch it and finish it. */
#pragma once

#include "format/parts/recorder.h"
#include "record/output/pipeline.h"
#include "record/source/drain.h"
#include "record/source/python/reader.h"
#include "record/source/sampler.h"
#include "record/target/survivors.h"
#include "record/target/workload.h"

struct recorder {
	struct recorder_options options;
	struct scope scope;
	struct plan plan;
	struct workload workload;
	struct own_cgroup cgroup;
	struct counters counters;
	struct survivors survivors;
	struct destination destination;
	struct rings rings;
	struct sampler sampler;
	struct python_reader python;
	struct queue queue;
	struct drain *drain;
	struct sleepers *sleepers; /* NULL unless the plan reads them */
	struct pipeline pipeline;
	struct schema kernel_schema;
	struct schema file_schema;
	struct recording_header header;
	struct recorder_part part;
	struct output part_bytes;
	struct arena arena;
	struct notices notices;

	struct control control;
	bool was_told_to_stop;
	uint64_t looks; /* at attached tasks, since the last wake-up */
	uint64_t sampling_since; /* 0 while the delay holds all events back */

	int wakeup_fd;
	atomic_uint stop_requests;
	atomic_int stop_signal;
	bool has_started;
	uint64_t
		start_time; /* of the command, or once all targets were covered; starts the delay */
	int exit_status;
};

/* A time of ours as the records have it, or 0 if the kernel is too old to share our clock. */
static inline uint64_t recorder_record_time(const struct recorder *recorder, uint64_t time)
{
	return plan_has(&recorder->plan, CAPABILITY_CLOCK_ID) ? time : 0;
}

/* Makes the header's parts anew: ours, then the caller's. */
MUST_USE struct error *recorder_set_parts(struct recorder *recorder);
/* The delay is over at `time`. */
void recorder_note_sampling(struct recorder *recorder, uint64_t time);
/* Carries out the commands that have come through the control channel. */
void recorder_obey(struct recorder *recorder);
/* Asks a command that still runs to end, and waits a while for that. */
void recorder_end_command(struct recorder *recorder);
