/* The span of a recording that a reader asks for: since and until a time of day, a time after the
 * start, or one before the end. */
#pragma once

#include "format/recording.h"

/* In times of day, with `until` just outside. */
struct day_span {
	uint64_t since;
	uint64_t until;
};

/* Refuses a text that is no time. `*needs_end` says whether either depends on the end. */
MUST_USE struct error *span_check(const struct recording_options *options, bool *needs_end);
/* The span that the options ask for, of a recording that covers `whole`. */
MUST_USE struct error *span_resolve(const struct recording_options *options, struct day_span whole,
				    struct day_span *span);
/* The error for a span in which a recording that covers `whole` has nothing. */
MUST_USE struct error *span_is_outside(struct day_span span, struct day_span whole);

/* What the recording covers. Without a time of day, these are its own times. */
struct day_span recording_day_span(const struct recording *recording);
/* Sets `recording->chosen`. False if the recording has no part in the span. */
MUST_USE bool recording_choose_span(struct recording *recording, struct day_span span);
/* All of the above, for a recording of one file. */
MUST_USE struct error *recording_apply_span(struct recording *recording,
					    const struct recording_options *options);
