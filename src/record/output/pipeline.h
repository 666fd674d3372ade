/* The thread that may be slow. It takes batches from the queue through the live stage to its
 * consumers. While it runs, other threads touch only the atomic members. */
#pragma once

#include "format/write/writer.h"
#include "record/blocked/watch.h"
#include "record/helper_thread.h"
#include "record/output/accounts.h"
#include "record/output/destination.h"
#include "record/output/encoder.h"
#include "record/output/pieces/pieces.h"
#include "record/output/wakeups.h"
#include "record/source/duplicates.h"
#include "record/target/migrations.h"
#include "record/target/rescan.h"

struct pipeline_options {
	const struct plan *plan;
	const struct schema *kernel_schema;
	const struct schema *file_schema;
	const struct destination *destination; /* with no descriptor, nothing is written */
	const struct recording_header *header;
	const struct pid_list *watched; /* processes that may have sibling threads; copied */
	bool may_duplicate;
	bool in_own_cgroup; /* the command is sampled there */
	struct counters *counters;
	pid_t command;
	struct python_source *python_source; /* may be NULL */
	struct sleepers *sleepers; /* likewise */
};

/* All zeros is one that has not started. It must not move afterwards. */
struct pipeline {
	struct queue *queue;
	int failure_fd;
	struct helper_thread helper;
	struct live_stage *stage;
	struct writer *writer; /* NULL without a file, and with pieces */
	struct piece_writer *pieces; /* set before pipeline_open(), if they are wanted */
	int sync_fd; /* of the writer, or -1 for a stream */
	struct syncer syncer;
	struct record_encoder encoder; /* feeds the writer */
	struct wakeup_writer wakeups; /* unused without a plan */
	struct duplicates duplicates; /* unused without a schema */
	struct migrations migrations; /* likewise */
	struct rescan rescan;
	struct accounts accounts;
	struct blocked_watch blocked;
	enum missed_cause missed_cause;
	struct output missed_part;
	const struct plan *plan;
	struct pid_list watched;
	uint64_t last_flush;
	uint64_t last_sync;
	uint64_t last_round_start;
	_Atomic uint64_t switch_asked_at;
	const struct schema *schema;
	struct error *error;
	atomic_bool has_failed;
	atomic_bool tells_of_exit; /* set it to have `failure_fd` woken once, at the next exit */
	uint64_t births; /* of tasks, as the kernel told them */
	uint64_t thinned;
	uint32_t thinning_factor; /* the highest */
	_Atomic uint64_t samples;
	_Atomic uint64_t lost;
	_Atomic uint64_t throttles;
	_Atomic uint64_t written_bytes;
};

/* Starts the thread, which waits for the queue's flow. After a failure it wakes `failure_fd`. */
MUST_USE struct error *pipeline_start(struct pipeline *pipeline, struct queue *queue,
				      int failure_fd);
/* Writes the head of the file. Call it before the flow starts. All in `options` but the header
 * must outlive the pipeline. */
MUST_USE struct error *pipeline_open(struct pipeline *pipeline,
				     const struct pipeline_options *options);
/* Takes records that we made, before the flow starts or after the stop. */
MUST_USE struct error *pipeline_add(struct pipeline *pipeline, struct output *records);
/* Likewise. With switches recorded, says that the recording went on until `time`, so that a wait
 * which is still open has an end in any form of the file, also after SIGKILL. */
MUST_USE struct error *pipeline_mark_time(struct pipeline *pipeline, uint64_t time);
/* Closes the queue, and waits until all in it has been taken. */
MUST_USE struct error *pipeline_stop(struct pipeline *pipeline);
/* After the stop: completes the file, with `header` and what the encoder adds to it. */
MUST_USE struct error *pipeline_finish(struct pipeline *pipeline, struct recording_header *header,
				       struct notices *notices);
void pipeline_deinit(struct pipeline *pipeline);
