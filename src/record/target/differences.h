/* The records that bring a timeline up to what /proc shows. Nothing that it knows is told again. */
#pragma once

#include "format/record.h"
#include "record/events/plan.h"
#include "timeline/timeline.h"

struct differences {
	const struct plan *plan;
	const struct event *event; /* whose layout the records get */
	const struct timeline *timeline;
	uint64_t time; /* and their time and CPU */
	uint32_t cpu;
	struct output *records;
	bool are_incomplete; /* a task had gone, or was closed to us */
};

/* Its exec, its mappings, and the names of its known threads. Those that have gone are appended to
 * `gone`. */
MUST_USE struct error *differences_of_process(struct differences *differences, pid_t pid,
					      struct pid_list *gone);
MUST_USE struct error *differences_of_new_thread(struct differences *differences,
						 struct when thread);
/* An exit, if the task that was found gone at that time still lives in the timeline. */
void differences_of_departed(struct differences *differences, struct when task);
