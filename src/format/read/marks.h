/* Tells whether an input is still the file that was opened. A recorder only appends, and rewrites
 * its header, so a few bytes from the middle and the end stay as they are unless the file is
 * overwritten. Checking is safe on any thread. */
#pragma once

#include "base/error.h"

enum {
	MARK_PLACES = 2,
	MARK_SIZE = 256,
};

struct input_mark {
	int fd;
	size_t size; /* at each place */
	uint64_t offsets[MARK_PLACES];
	uint8_t bytes[MARK_PLACES][MARK_SIZE];
};

MUST_USE struct error *input_mark_take(struct input_mark *mark, int fd, uint64_t file_size);
/* Call it after reading: whatever was read before a good check is of the original. */
MUST_USE struct error *input_mark_check(const struct input_mark *mark);
