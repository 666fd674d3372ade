/* The recorder's source of Python's frames: BPF where it is allowed, and otherwise stops. Neither
 * is set up before a Python is seen, and where both fail the recording goes on with a notice. */
#pragma once

#include "record/source/python/bpf.h"
#include "record/source/python/stopper.h"
#include "record/source/python/targets.h"

struct python_reader {
	struct python_source source;
	struct sampler *sampler;
	const struct schema *schema;
	struct python_bpf bpf;
	struct error *bpf_obstacle;
	bool has_seen_python;
	struct python_targets *listener; /* also hears of each process; may be NULL */
	struct python_capture *capture; /* with stops */
	struct stop_permit permit;
	pthread_mutex_t mutex; /* of the rest */
	struct stopper *stopper;
	bool has_ended;
	struct error *stop_obstacle;
};

/* Touches nothing. Both must outlive it, and it must not move. */
void python_reader_init(struct python_reader *reader, struct sampler *sampler,
			const struct schema *kernel_schema);
void python_reader_deinit(struct python_reader *reader);

/* Call it before the sampler opens an event. Gives what the live stage needs, or NULL if the plan
 * has no use for Python's frames. */
struct python_source *python_reader_open(struct python_reader *reader);
/* Call it before the events and rings are closed. Harmless twice. */
void python_reader_stop(struct python_reader *reader);
/* Once the live stage has finished. */
MUST_USE bool python_reader_add_notices(const struct python_reader *reader,
					struct notices *notices);

/* For `doctor`: why that way is closed, or NULL. */
MUST_USE struct error *python_check_bpf(void);
MUST_USE struct error *python_check_stops(const struct proc *proc, bool may_trace);
