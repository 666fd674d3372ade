/* PART_TASKS: what the recorder learned of tasks and no record of the kernel's can hold. */
#pragma once

#include "base/notices.h"
#include "base/output.h"
#include "format/recording.h"
#include "timeline/timeline.h"

enum {
	TASK_PART_VERSION = 1
};

/* Appends the images' arguments and the kernel threads. A lack of memory sticks in the output. */
void task_part_write(const struct timeline *timeline, struct output *output);

/* Gives them to a timeline that is otherwise whole. `part` may be NULL. One that is damaged or of a
 * newer version is a notice, and no error. */
MUST_USE struct error *task_part_load(const struct part *part, struct timeline *timeline,
				      struct notices *notices);
