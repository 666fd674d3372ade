/* Opens the events on threads that run already, and that start others meanwhile.
 *
 * A new thread inherits those of its creator's events that are open at that instant: all, some or
 * none. So the threads are listed again until each new one is known to have inherited all. One in
 * doubt gets events of its own, and duplicates.h drops what it then reports twice. */
#pragma once

#include "record/source/sampler.h"
#include "record/target/running.h"

struct pending_thread {
	pid_t pid;
	pid_t tid;
	uint64_t covered_at; /* 0 until then */
	bool was_denied;
};

/* Start with all zeros but the first two fields. */
struct attach {
	struct sampler *sampler;
	struct running *running; /* gets the processes, and the threads that were covered */
	struct pid_list whole; /* the processes whose every thread is wanted */
	size_t named_count; /* how many at the start of those were named */
	struct pid_list partial; /* those of the threads that were named */
	VECTOR(struct pending_thread) pending;
	struct map covered; /* from each tid that was dealt with to the time of that */
	unsigned pass;
	bool may_duplicate; /* some thread may have an event twice */
};

/* Lists the threads, and makes room for their descriptors. */
MUST_USE struct error *attach_prepare(struct attach *attach);
/* Covers them all but `left_out`. */
MUST_USE struct error *attach_cover(struct attach *attach, struct sideband *sideband,
				    const struct pid_list *left_out, struct notices *notices);
/* Says how many children of the named processes are not covered, if any. */
MUST_USE struct error *attach_tell_children(const struct attach *attach, struct sideband *sideband,
					    struct notices *notices);
void attach_deinit(struct attach *attach);
