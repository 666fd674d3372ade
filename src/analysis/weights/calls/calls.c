#include "analysis/weights/calls/calls.h"

#include "analysis/file/selection.h"
#include "analysis/file/stream.h"
#include "analysis/weights/calls/sources.h"
#include "base/cursor.h"

struct calls_reading {
	const struct analysis *analysis;
	struct selection selection;
	struct resolver *resolver;
	struct call_source source;
	VECTOR(bool) tells_of_calls; /* by event */
};

static void reading_deinit(struct calls_reading *reading)
{
	selection_deinit(&reading->selection);
	resolver_destroy(reading->resolver);
	call_source_deinit(&reading->source);
	vector_deinit(&reading->tells_of_calls);
}

/* A file with both kinds would tell of a call twice, so probes go first. */
static struct error *choose_events(struct calls_reading *reading)
{
	const struct schema *schema = &reading->analysis->recording->schema;

	for (int by_branches = 0; by_branches < 2; by_branches++) {
		bool found = false;

		reading->tells_of_calls.count = 0;
		vector_for_each(event, &schema->events) {
			bool tells = by_branches ? event_is_branch_trace(*event)
						 : event_is_probe(*event);

			TRY_ALLOC(vector_push(&reading->tells_of_calls, tells));
			found |= tells;
		}
		reading->source.summary->from_branches = by_branches;
		if (found)
			return NULL;
	}
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "the recording has no calls or returns"),
		"Record with --calls FUNCTION, or turn a hardware trace into branches "
		"with `perf inject --itrace=b`.");
}

static struct error *take_sample(struct calls_reading *reading, const struct raw_record *raw)
{
	struct resolved_sample resolved;
	struct sample sample;

	if (!sample_decode(&reading->analysis->recording->schema, raw, &sample) ||
	    !reading->tells_of_calls.items[sample.origin.event->index])
		return NULL;
	resolver_sample(reading->resolver, &sample, &resolved);
	if (!resolved.moment.task)
		return NULL;
	struct step step = { &resolved.moment, sample.origin.time };

	TRY(selection_try_sample(&reading->selection, reading->resolver, &resolved,
				 &step.selected));
	return reading->source.summary->from_branches
		       ? take_branch(&reading->source, &resolved, step)
		       : take_probe(&reading->source, &resolved, step);
}

static struct error *take_record(struct calls_reading *reading, const struct raw_record *raw)
{
	struct pairing *pairing = reading->source.pairing;
	struct record record;
	struct moment moment;

	if ((raw->type != WIRE_RECORD_LOST && raw->type != WIRE_RECORD_FORK &&
	     raw->type != WIRE_RECORD_EXIT) ||
	    !record_decode(&reading->analysis->recording->schema, raw, &record))
		return NULL;
	if (record.type == WIRE_RECORD_LOST)
		return record.lost.count ? pairing_lose_track(pairing, record.origin.time) : NULL;
	if (!timeline_moment(reading->analysis->model.timeline, record_subject(&record), &moment))
		return NULL;
	return record.type == WIRE_RECORD_FORK ? pairing_fork(pairing, moment.task)
					       : pairing_exit(pairing, moment.task);
}

struct error *analysis_calls(const struct analysis *analysis, const struct calls_options *options,
			     struct call_summary *summary)
{
	const struct recording *recording = analysis->recording;
	CLEANUP(reading_deinit)
	struct calls_reading reading = {
		.analysis = analysis,
		.source = { summary, NULL, &options->filter, recording->header.architecture,
			    recording->form.big_endian != HOST_IS_BIG_ENDIAN,
			    recording_part(recording, PART_ASKED_NAMES) },
	};
	AUTO(stream) struct stream *stream = NULL;
	struct filter of_tasks = options->filter;

	*summary = (struct call_summary){
		.slowest_wanted = options->slowest,
		.wants_tree = options->tree,
		.has_times = recording->has_timestamps,
		.lost_records = recording->totals.lost,
	};
	if (of_tasks.time_spent == TIME_SPENT_CPU || of_tasks.time_spent == TIME_SPENT_WAITING)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "a call is timed by the wall clock"),
			"Leave out --time-spent, or use `perfline report`.");
	of_tasks.symbols = of_tasks.objects = NULL;
	of_tasks.time_spent = TIME_SPENT_DEFAULT;
	TRY(choose_events(&reading));
	TRY(selection_init(&reading.selection, &of_tasks, analysis));
	TRY(resolver_create(&analysis->model, recording->header.architecture, &reading.resolver));
	TRY(pairing_create(summary, &reading.source.pairing));
	TRY(stream_create(analysis, &stream));
	for (;;) {
		const struct raw_record *raw;

		TRY(stream_next(stream, &raw));
		if (!raw)
			break;
		TRY(raw->type == WIRE_RECORD_SAMPLE ? take_sample(&reading, raw)
						    : take_record(&reading, raw));
	}
	TRY(pairing_finish(reading.source.pairing, recording->totals.last_time));
	return summary_tell_namesakes_apart(summary);
}
