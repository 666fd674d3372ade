/* Carries arguments, titles and kernel threads between a timeline and PART_TASKS. An entry names
 * its image or process by pid and start, which hold in any timeline of the same records. */
#pragma once

#include "base/notices.h"
#include "format/parts/tasks.h"
#include "format/recording.h"
#include "timeline/timeline.h"

struct image_choice {
	uint64_t retired_at; /* only what timeline_retire() would drop then; TIME_NEVER for all */
	uint64_t started_since;
	uint64_t file_start; /* of a piece, whose reader has seen nothing earlier; else 0 */
};

/* Appends entries. A lack of memory sticks in the output. */
void task_part_write(const struct timeline *timeline, struct image_choice choice,
		     struct output *output);

/* Gives those of each PART_TASKS to a timeline that is otherwise whole. A part that is damaged or
 * of a newer version is a notice, and no error. */
MUST_USE struct error *task_parts_load(const struct part *parts, size_t count,
				       struct timeline *timeline, struct notices *notices);
