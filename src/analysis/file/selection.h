/* A filter made ready for the samples of one recording. It is safe on any thread. */
#pragma once

#include "analysis/file/analysis.h"
#include "analysis/resolve/resolver.h"
#include "analysis/weights/waiting.h"
#include "profile/filter.h"

struct selection {
	struct filter filter;
	const char *host;
	bool by_label;
	struct waiting_plan waiting;
	bool by_spans; /* time is to be counted as waiting.h does */
	VECTOR(struct time_span) spans; /* none: all of the time */
	uint64_t *verdicts; /* a cache of filter_has_location(), shared by the threads */
};

MUST_USE struct error *selection_init(struct selection *selection, const struct filter *filter,
				      const struct analysis *analysis);
void selection_deinit(struct selection *selection);

bool selection_has_time(const struct selection *selection, uint64_t time);
/* Whether it has all of the chunk's time. */
bool selection_has_chunk(const struct selection *selection, const struct chunk *chunk);
/* The first time after `time` at which that answer may change, or TIME_NEVER. */
uint64_t selection_next_edge(const struct selection *selection, uint64_t time);
/* Tries all of the filter. A sample of a context switch counts as waiting time. `resolved` has no
 * stack yet, and came from `resolver`. */
MUST_USE struct error *selection_try_sample(const struct selection *selection,
					    struct resolver *resolver,
					    const struct resolved_sample *resolved, bool *passes);

/* Tries the objects and the symbols on the location of a sample's owner. */
bool filter_has_location(const struct filter *filter, struct location location, bool is_return);

/* What a view counts an event's samples under: its logical event, unless the filter leaves that
 * out. So the event of one kind of core can still be asked for by its own name. */
struct counted_event {
	uint32_t index;
	const char *name;
};

struct counted_event event_counted_as(const struct filter *filter, const struct event *event);
