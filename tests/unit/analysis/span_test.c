#include "format/pieces/span.h"

#include <stdlib.h>
#include <time.h>

#include "support/test.h"

#define MINUTE (60 * NS_PER_SECOND)
/* 2026-10-25 01:00 UTC, by `date -u -d`: in Europe's middle, 03:00 becomes 02:00. */
#define CHANGE (UINT64_C(1792890000) * NS_PER_SECOND)

TEST(a_local_time_that_comes_twice_is_the_recorded_one_or_is_refused)
{
	const struct day_span before = { CHANGE - 120 * MINUTE, CHANGE };
	const struct day_span after = { CHANGE, CHANGE + 120 * MINUTE };
	const struct day_span both = { before.since, after.until };
	struct recording_options options = { .since = "2026-10-25 02:30" };
	struct day_span span;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	assert_ok(span_resolve(&options, before, &span));
	assert_int_equal(span.since, CHANGE - 30 * MINUTE);
	assert_ok(span_resolve(&options, after, &span));
	assert_int_equal(span.since, CHANGE + 30 * MINUTE);
	assert_fails(span_resolve(&options, both, &span), ERROR_ARGUMENT, "came twice");
	options.since = "02:30 CEST";
	assert_ok(span_resolve(&options, both, &span));
	assert_int_equal(span.since, CHANGE - 30 * MINUTE);
	options.since = "03:30";
	assert_ok(span_resolve(&options, both, &span));
	assert_int_equal(span.since, CHANGE + 90 * MINUTE);
	unsetenv("TZ");
	tzset();
}
