#include "format/pieces/span.h"

#include "base/clock.h"
#include "base/formats/date.h"
#include "base/text.h"

static bool is_relative(const char *text)
{
	return !text || *text == '+' || *text == '-';
}

static struct error *bad_time(const char *text)
{
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "\"%s\" is not a time", text),
		"Give one such as 03:12, \"2026-03-14 03:12:05\" or 2026-03-14T02:12:05Z, or +1.5s "
		"from the start,\nor -5m from the end. Write the year first, and another zone than "
		"this machine's as in +01:00.");
}

static uint64_t distance_from(struct day_span whole, uint64_t time)
{
	return time < whole.since ? whole.since - time : time - MIN(time, whole.until);
}

/* The last day on which the recording saw that time, or else the nearest. */
static uint64_t choose_day(const struct written_date *date, struct day_span whole)
{
	uint64_t best = date_add_days(date, 1);

	for (int days = 0; days >= -2; days--) {
		uint64_t time = date_add_days(date, days);

		if (distance_from(whole, time) < distance_from(whole, best))
			best = time;
	}
	return best;
}

/* Of a local time that comes twice, the one that the recording saw. */
static struct error *choose_repetition(const char *text, struct day_span whole, uint64_t *time,
				       bool *needs_end)
{
	uint64_t other = date_repetition(*time);

	if (other == *time)
		return NULL;
	*needs_end = true;
	if (!distance_from(whole, *time) && !distance_from(whole, other))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "\"%s\" came twice, as summer time ended", text),
			"Give \"%s\" or \"%s\".", date_to_text(MIN(*time, other)).text,
			date_to_text(MAX(*time, other)).text);
	if (distance_from(whole, other) < distance_from(whole, *time))
		*time = other;
	return NULL;
}

/* A time without a day that ends a span is the first such after `since`, unless that is 0. */
static struct error *resolve(const char *text, struct day_span whole, uint64_t since,
			     uint64_t *time, bool *needs_end)
{
	struct written_date date;
	uint64_t duration;

	if (!text)
		return NULL;
	if (is_relative(text)) {
		if (!text_to_duration(text + 1, NS_PER_SECOND, &duration))
			return bad_time(text);
		*needs_end |= *text == '-';
		*time = *text == '+' ? saturating_add(whole.since, duration)
				     : whole.until - MIN(duration, whole.until);
		return NULL;
	}
	if (!date_parse(text, whole.until, &date))
		return bad_time(text);
	*needs_end |= date.lacks_day;
	*time = date.lacks_day ? choose_day(&date, whole) : date.time_of_day;
	if (date.lacks_day && since && date_parse(text, since, &date))
		for (int days = 1; days >= -1 && date_add_days(&date, days) >= since; days--)
			*time = date_add_days(&date, days);
	return date.is_local ? choose_repetition(text, whole, time, needs_end) : NULL;
}

struct error *span_check(const struct recording_options *options, bool *needs_end)
{
	uint64_t now = clock_read(CLOCK_REALTIME), time;

	*needs_end = false;
	TRY(resolve(options->since, (struct day_span){ now, now }, 0, &time, needs_end));
	return resolve(options->until, (struct day_span){ now, now }, 0, &time, needs_end);
}

struct error *span_resolve(const struct recording_options *options, struct day_span whole,
			   struct day_span *span)
{
	bool needs_end = false;

	*span = (struct day_span){ 0, UINT64_MAX };
	TRY(resolve(options->since, whole, 0, &span->since, &needs_end));
	TRY(resolve(options->until, whole, is_relative(options->since) ? 0 : span->since,
		    &span->until, &needs_end));
	if (span->since < span->until || !options->since || !options->until)
		return NULL;
	return error_with_remedy(error_new(ERROR_ARGUMENT, "the span from %s to %s is empty",
					   options->since, options->until),
				 "Give --until a later time than --since.");
}

struct error *span_is_outside(struct day_span span, struct day_span whole)
{
	bool is_gap = span.since > whole.since && span.since < whole.until;

	return error_with_remedy(
		error_new(ERROR_OUTSIDE_SPAN,
			  "nothing was recorded %s%s%s%s%s: it runs from %s to %s",
			  span.since ? "since " : "",
			  span.since ? date_to_text(span.since).text : "",
			  span.since && span.until != UINT64_MAX ? " and " : "",
			  span.until != UINT64_MAX ? "until " : "",
			  span.until != UINT64_MAX ? date_to_text(span.until).text : "",
			  date_to_text(whole.since).text, date_to_text(whole.until).text),
		is_gap ? "`perfline info` lists its gaps." : "Choose a span within that.");
}

struct day_span recording_day_span(const struct recording *recording)
{
	const struct wall_clock *clock = &recording->header.clock;

	return (struct day_span){ wall_clock_time_of_day(clock, recording->covered.first),
				  wall_clock_time_of_day(clock, recording->covered.last) };
}

static bool overlap(struct time_span a, struct time_span b)
{
	return MAX(a.first, b.first) <= MIN(a.last, b.last);
}

bool recording_choose_span(struct recording *recording, struct day_span span)
{
	const struct wall_clock *clock = &recording->header.clock;
	uint64_t until = wall_clock_last_time(clock, span.until);
	struct time_span chosen = { span.since ? wall_clock_first_time(clock, span.since) : 0,
				    span.until == UINT64_MAX ? UINT64_MAX : until - (until > 0) };
	bool has_piece = !recording->pieces.count;

	recording->chosen = chosen;
	recording->has_chosen_span = true;
	vector_for_each(piece, &recording->pieces)
		has_piece |=
			overlap(chosen, (struct time_span){ piece->start_time, piece->end_time });
	return has_piece && overlap(chosen, recording->covered);
}

struct error *recording_apply_span(struct recording *recording,
				   const struct recording_options *options)
{
	struct day_span whole = recording_day_span(recording), span;
	bool has_clock = recording->header.clock.anchors.count;

	if (!options->since && !options->until)
		return NULL;
	if (!recording->has_timestamps)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "it has no timestamps"),
					 "Leave out --since and --until.");
	if (!has_clock && !(is_relative(options->since) && is_relative(options->until)))
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "it does not store the time of day"),
			"Give times such as +1.5s from its start, or -5m from its end. perf stores "
			"the time of day with -k mono.");
	TRY(span_resolve(options, whole, &span));
	if (recording_choose_span(recording, span))
		return NULL;
	if (has_clock)
		return span_is_outside(span, whole);
	return error_with_remedy(error_new(ERROR_OUTSIDE_SPAN,
					   "nothing was recorded in that span: it lasts %s",
					   text_duration(whole.until - whole.since).text),
				 "Choose a span within that.");
}
