/* A live profile as plain text, frame after frame. */
#pragma once

#include "profile/table/table.h"
#include "tui/live/live.h"

struct frames_options {
	struct sort_keys keys;
	bool order_by_inclusive;
	uint64_t interval; /* nanoseconds */
	uint64_t count; /* of frames; 0 for as long as the recording lasts */
	uint64_t rows; /* of each table; 0 for all */
};

MUST_USE struct error *frames_print(struct live *live, const struct frames_options *options,
				    struct output *output);
