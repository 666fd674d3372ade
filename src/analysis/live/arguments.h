/* Reads the arguments of new images, and tells kernel threads from the rest.
 *
 * By the time that an exec's record arrives, the process may have gone on to another program. So a
 * reading is dated, and goes to the image that the timeline later shows for that moment. */
#pragma once

#include "format/record.h"
#include "proc/proc.h"
#include "timeline/timeline.h"

struct argument_request {
	int32_t pid;
	uint64_t time; /* of the record that told of the image */
	uint64_t deadline;
	bool on_our_clock;
	bool has_mappings; /* so it is no kernel thread */
};

struct argument_reading {
	int32_t pid;
	uint64_t began;
	uint64_t ended;
	char *arguments; /* NULL for a kernel thread */
	size_t size;
};

struct argument_reader {
	struct proc proc; /* closed if it cannot be used */
	bool kernel_threads_only;
	int64_t clock_offset; /* for record_clock_now() */
	VECTOR(struct argument_request) requests;
	VECTOR(struct argument_reading) readings;
	struct output buffer;
};

MUST_USE struct error *argument_reader_init(struct argument_reader *reader, const char *proc_path,
					    bool kernel_threads_only, int64_t clock_offset);
void argument_reader_deinit(struct argument_reader *reader);

/* Takes a COMM record as it arrives. */
MUST_USE struct error *argument_reader_note(struct argument_reader *reader,
					    const struct record *record);
/* Likewise a mapping's record, which saves a look at /proc. */
void argument_reader_note_mapping(struct argument_reader *reader, const struct record *record);
/* Reads what has been noted. An exec that has yet to lay out its arguments is left for later. */
MUST_USE struct error *argument_reader_read(struct argument_reader *reader);
/* Gives what was read before `time` to a timeline that is whole up to then. Counts the titles
 * that it finds there in `*changes`. */
MUST_USE struct error *argument_reader_deliver(struct argument_reader *reader,
					       struct timeline *timeline, uint64_t time,
					       size_t *changes);
