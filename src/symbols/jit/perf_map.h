/* A perf map: lines of "START SIZE NAME", which a runtime appends to /tmp/perf-PID.map. */
#pragma once

#include "symbols/jit/history.h"

/* All zeros reads from the start. */
struct perf_map_reader {
	uint64_t offset; /* of the first line not yet read */
	uint64_t tail_hash; /* of the bytes just before it, to notice a file written anew */
};

/* When the new lines were written: the last at `last`, and the others from `earliest` on. */
struct perf_map_dates {
	uint64_t earliest;
	uint64_t last;
};

/* Adds the whole lines that are new. A line with no newline yet is left for the next call. */
void perf_map_read(struct perf_map_reader *reader, int fd, struct perf_map_dates dates,
		   struct jit_history *history);
/* Nothing more will be written. A last line with no newline may have lost the end of its name, so
 * it counts only for code that has no other. */
void perf_map_finish(const struct perf_map_reader *reader, int fd, struct jit_history *history);
/* Passes over all that the file holds now. */
void perf_map_skip(struct perf_map_reader *reader, int fd);
