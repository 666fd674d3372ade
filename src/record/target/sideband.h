/* What the kernel has told of births and execs while we attach. It is read from the queue before
 * the flow starts, and stays there for the file. */
#pragma once

#include "base/containers/map.h"
#include "record/source/drain.h"

struct birth {
	pid_t pid;
	pid_t tid;
	pid_t creator; /* a thread */
	uint64_t time;
};

/* Start with all zeros but the first two fields. */
struct sideband {
	struct drain *drain;
	struct queue *queue;
	const struct batch *last_read;
	VECTOR(struct birth) births; /* those of the latest gathering, by time */
	struct map born; /* has each tid that was born */
	struct map first_exec; /* from a pid to its time */
};

/* Drains the rings, and reads what has come since the last call. */
MUST_USE struct error *sideband_gather(struct sideband *sideband);
void sideband_deinit(struct sideband *sideband);
