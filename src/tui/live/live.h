/* A recording without a file, whose samples are summed up as they come. For one thread. */
#pragma once

#include "analysis/aggregate/aggregate.h"
#include "record/recorder.h"
#include "tui/live/recent.h"

struct live_options {
	struct recorder_options recorder;
	struct filter filter;
	uint64_t half_life; /* nanoseconds in which a sample loses half its weight; 0 for at once */
	bool whole_names;
};

struct live;

/* Whatever the options point at must outlive it. */
MUST_USE struct error *live_create(const struct live_options *options, struct live **live);
/* Ends the recording and its command. */
void live_destroy(struct live *live);
DEFINE_AUTO(live);

struct recorder *live_recorder(const struct live *live);
MUST_USE struct error *live_start(struct live *live);

/* Whether the recording ends within `timeout` nanoseconds. */
bool live_ends_within(struct live *live, uint64_t timeout);
/* Ends the recording if it still runs, and gives what went wrong with it. */
MUST_USE struct error *live_finish(struct live *live);

/* Makes a new profile of `previous`, faded, and the samples since the last call. `previous` may be
 * NULL. */
MUST_USE struct error *live_advance(struct live *live, const struct recent *previous,
				    struct recent **next);

/* The objects of the code that was sampled. NULL before the first call above. */
struct symbols *live_symbols(struct live *live);
