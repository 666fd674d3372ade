/* Follows the titles that processes write over their arguments. The kernel tells of no change, so
 * a process is looked at when it is sampled, and once soon after its fork, within a fixed budget.
 *
 * A title counts from the sample that led to its reading. As with arguments, a reading is dated,
 * and is dropped if the timeline later shows that the image had ended by then. */
#pragma once

#include "proc/proc.h"
#include "timeline/timeline.h"

enum {
	TITLE_WATCHES = 1024
};

struct title_watch {
	int32_t pid;
	uint64_t image_start;
	uint64_t due; /* no earlier sample leads to a reading */
	uint64_t interval;
};

struct title_reading {
	struct when since;
	uint64_t ended;
	char text[PROC_TITLE_SIZE];
};

/* Set the first two, and leave the rest zero. */
struct title_reader {
	const struct proc *proc; /* NULL reads nothing */
	int64_t clock_offset; /* for record_clock_now() */
	uint64_t spent_until; /* of the budget */
	struct title_watch watches[TITLE_WATCHES]; /* by pid */
	VECTOR(struct when) forks; /* yet to be looked at */
	VECTOR(struct title_reading) readings;
};

void title_reader_deinit(struct title_reader *reader);

/* Times are on the clock of record_clock_now(). */
MUST_USE struct error *title_reader_note_sample(struct title_reader *reader,
						const struct image *image, uint64_t time);
MUST_USE struct error *title_reader_note_fork(struct title_reader *reader, struct when child);
/* For an image whose arguments have just been read. If it ran before the recording and they are a
 * title, that counts from its start. Counts it in `*changes`. */
MUST_USE struct error *title_from_arguments(struct timeline *timeline, const struct image *image,
					    size_t *changes);
/* Gives what was read before `time` to a timeline that is whole up to then, and has its arguments.
 * Counts the titles that changed in `*changes`. */
MUST_USE struct error *title_reader_deliver(struct title_reader *reader, struct timeline *timeline,
					    uint64_t time, size_t *changes);
