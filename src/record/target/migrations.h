/* A running process can be moved into a cgroup at any time, and the kernel tells nothing of its
 * past. It is read from /proc when it first turns up. */
#pragma once

#include "format/record.h"
#include "record/events/plan.h"

/* Start with all zeros but the first two fields. */
struct migrations {
	const struct plan *plan;
	const struct schema *schema;
	struct map known; /* pids */
};

/* Appends the records of each process that `records` show without having introduced it. */
MUST_USE struct error *migrations_introduce(struct migrations *migrations, const void *records,
					    size_t size, struct output *output);
/* Takes note of the processes that are born in `records`. A child may be sampled into a ring that
 * is drained before its parent's, so give it what has been drained before introducing anyone. */
MUST_USE struct error *migrations_note_births(struct migrations *migrations, const void *records,
					      size_t size);
void migrations_deinit(struct migrations *migrations);
