/* Carries arguments and kernel threads between a timeline and PART_TASKS. An entry names its image
 * or process by pid and start, which hold in any timeline of the same records. */
#pragma once

#include "base/notices.h"
#include "format/parts/tasks.h"
#include "format/recording.h"
#include "timeline/timeline.h"

/* Appends the entries of what timeline_retire() would drop at `time`, or with TIME_NEVER of all. A
 * lack of memory sticks in the output. */
void task_part_write(const struct timeline *timeline, uint64_t time, struct output *output);

/* Gives them to a timeline that is otherwise whole. `part` may be NULL. One that is damaged or of a
 * newer version is a notice, and no error. */
MUST_USE struct error *task_part_load(const struct part *part, struct timeline *timeline,
				      struct notices *notices);
