/* Makes stills: reads a thread's registers, its stack and its Python frames from outside. */
#pragma once

#include "analysis/live/still.h"
#include "proc/sleep.h"
#include "record/source/python/targets.h"

struct still_reader;

struct still_options {
	const struct event *event; /* of the samples */
	struct python_targets *python;
	uint32_t stack_limit;
	int64_t clock_offset; /* for record_clock_now() */
};

/* For one thread at a time. */
MUST_USE struct error *still_reader_create(const struct still_options *options,
					   struct still_reader **reader);
void still_reader_destroy(struct still_reader *reader);
DEFINE_AUTO(still_reader);

/* Both give a still that holds until the next call, or NULL. */

/* Of a thread that proc_read_sleep() has found asleep. There is none if it has run since. */
MUST_USE struct error *still_read_asleep(struct still_reader *reader, struct proc_thread thread,
					 const struct proc_sleep *sleep,
					 const struct still **still);
/* Stops the thread for the reading. Unless that gives a still, the calling thread must end soon,
 * which is what lets go of one that was too slow to stop. */
MUST_USE struct error *still_read_stopped(struct still_reader *reader, struct proc_thread thread,
					  const struct still **still);
