#include "analysis/aggregate/aggregate.h"

#include "analysis/aggregate/joining.h"
#include "analysis/file/selection.h"
#include "analysis/weights/unsampled.h"
#include "analysis/weights/wait_coverage.h"
#include "analysis/weights/waits/wakers.h"
#include "format/heads.h"
#include "format/parts/recorder.h"
#include "format/parts/thinned.h"
#include "symbols/runtime/functions.h"

enum {
	PREFETCH_RECORDS = 4
};

struct aggregation {
	const struct analysis *analysis;
	struct tally_plan plan;
	struct selection selection;
	uint64_t spans_read;
	struct wait_coverage coverage;
	struct missed_words unsampled;
	struct resolver *span_resolver;
	struct wakers wakers; /* empty unless they are asked for */
	struct tally tallies[WORKERS_MAX];
};

struct aggregator {
	struct aggregate_options options;
	struct tally_plan plan;
	struct tally tally;
	uint64_t added;
};

/* A profile with the schema's events under the same ids, also where two have one name. Of a
 * logical event, the first gets all the samples. */
static struct error *start_profile(const struct tally_plan *plan, struct profile **profile)
{
	TRY(profile_create(profile));
	vector_for_each(item, &plan->schema->events) {
		const struct event *event = *item;
		enum weight_unit unit =
			attr_counts_time(&event->attr) ? UNIT_NANOSECONDS : UNIT_COUNT;
		struct counted_event counted = event_counted_as(&plan->options->filter, event);
		const char *name = counted.index == event->index ? counted.name : event->name;

		TRY(profile_append_event(*profile, (struct profile_event){ name, unit }));
		(*profile)->stack_copy_size =
			MAX((*profile)->stack_copy_size, event->attr.sample_stack_user);
	}
	return NULL;
}

/* Leaves are scattered all over the code, so each would wait for memory. This guesses that the
 * record some way ahead is a sample of the same event. */
static inline void prefetch_leaf(struct record_walk *ahead, const struct event *event,
				 const struct tally *tally)
{
	struct raw_record raw;
	uint64_t address;

	if (!record_walk_next(ahead, &raw) || raw.size < event->layout.ip + sizeof(address))
		return;
	memcpy(&address, raw.bytes + event->layout.ip, sizeof(address));
	location_table_prefetch(&tally->locations, address);
}

static struct error *read_samples(struct aggregation *reading, struct sample_chunk chunk,
				  uint64_t order)
{
	const struct schema *schema = reading->plan.schema;
	const struct aggregate_options *options = reading->plan.options;
	struct resolver *resolver = chunk.resolver;
	struct tally *tally = &reading->tallies[chunk.worker];
	struct tally_weight weight = { .order = order, .samples = 1 };
	const struct event *event = schema->events.items[0];
	struct record_walk ahead = chunk.walk;
	struct resolved_sample resolved;
	struct raw_record raw;
	struct sample sample;

	for (int i = 0; i < PREFETCH_RECORDS; i++)
		prefetch_leaf(&ahead, event, tally);
	while (record_walk_next(&chunk.walk, &raw)) {
		prefetch_leaf(&ahead, event, tally);
		if (raw.type != WIRE_RECORD_SAMPLE || !sample_decode(schema, &raw, &sample))
			continue;
		if (reading->selection.spans.count &&
		    !selection_has_time(&reading->selection, sample.origin.time))
			continue;
		resolver_sample(resolver, &sample, &resolved);
		if (options->stacks && !options->no_names)
			TRY(resolver_stack(resolver, &resolved, options->max_depth));
		tally->doubtful_samples +=
			missed_is_in_doubt(&reading->analysis->missed, sample.origin.time);
		weight.order++;
		weight.weight = sample.period;
		event = sample.origin.event;
		weight.event = event->index;
		TRY(tally_add(tally, &resolved, &weight));
	}
	return NULL;
}

/* A ring holds long runs of one thread's samples. Only the first of a run is resolved. */
static struct error *read_heads(struct aggregation *reading, struct sample_chunk chunk,
				uint64_t order)
{
	const struct schema *schema = reading->plan.schema;
	struct tally *tally = &reading->tallies[chunk.worker];
	struct sample_head heads[TALLY_HEADS_MAX];
	struct resolved_sample resolved;
	struct sample sample;

	while (record_walk_next_sample(&chunk.walk, schema, &sample)) {
		resolver_sample(chunk.resolver, &sample, &resolved);
		if (UNLIKELY(resolved.leaf.foreign)) {
			TRY(tally_add(tally, &resolved,
				      &(struct tally_weight){ order++, sample.period, 1,
							      sample.origin.event->index }));
			continue;
		}
		heads[0] = (struct sample_head){ sample.ip, sample.period, sample.origin.time,
						 resolved.leaf.in_kernel };
		size_t count = 1 + sample_heads_read(schema, &chunk.walk, &sample.origin,
						     resolved.moment.from, resolved.moment.until,
						     heads + 1, TALLY_HEADS_MAX - 1);

		TRY(tally_add_heads(tally, &resolved, heads, count, order));
		order += count;
	}
	return NULL;
}

static struct error *read_run(struct tally *tally, struct resolver *resolver,
			      const struct kept_heads *kept, const struct head_run *run,
			      uint64_t order)
{
	size_t end = run + 1 < kept->runs + kept->run_count ? run[1].first : kept->count;
	struct sample sample = { .origin = { run->event, .pid = run->pid, .tid = run->tid,
					     .cpu = CPU_UNKNOWN } };
	struct sample_head heads[TALLY_HEADS_MAX];
	struct resolved_sample resolved;

	for (size_t next = run->first, count; next < end; next += count) {
		heads[0] = head_unpack(run, kept->heads[next]);
		sample.origin.time = heads->time;
		sample.ip = heads->ip;
		sample.misc = heads->in_kernel ? WIRE_MISC_KERNEL : WIRE_MISC_USER;
		resolver_sample(resolver, &sample, &resolved);
		for (count = 1; count < MIN(end - next, TALLY_HEADS_MAX); count++) {
			heads[count] = head_unpack(run, kept->heads[next + count]);
			if (heads[count].time < resolved.moment.from ||
			    heads[count].time >= resolved.moment.until)
				break;
		}
		TRY(tally_add_heads(tally, &resolved, heads, count, order + next));
	}
	return NULL;
}

static bool takes_heads(const struct aggregation *reading)
{
	return tally_takes_heads(reading->plan.options) && !reading->analysis->missed.gaps.count &&
	       !symbols_have_runtimes(reading->analysis->model.symbols);
}

static struct error *read_chunk(void *context, struct sample_chunk chunk)
{
	struct aggregation *reading = context;
	const struct chunk *surveyed = &reading->analysis->recording->chunks.items[chunk.index];
	const struct kept_heads *kept = surveyed->heads;
	uint64_t order = (uint64_t)chunk.index << 32;

	if (!takes_heads(reading) || !selection_has_chunk(&reading->selection, surveyed))
		return read_samples(reading, chunk, order);
	if (!kept)
		return read_heads(reading, chunk, order);
	for (size_t i = 0; i < kept->run_count; i++)
		TRY(read_run(&reading->tallies[chunk.worker], chunk.resolver, kept, &kept->runs[i],
			     order));
	return NULL;
}

static struct error *read_chunks(struct aggregation *reading, unsigned threads)
{
	struct chunk_loop loop = {
		.threads = threads,
		.spans = reading->selection.spans.items,
		.span_count = reading->selection.spans.count,
		/* A chunk at the edge of a span is read sample by sample. */
		.takes_heads = takes_heads(reading) && !reading->selection.spans.count,
	};

	return analysis_loop_over_chunks(reading->analysis, loop, read_chunk, reading);
}

/* Where a wait that is on at `time` must be cut: at the edge of a slice or of a chosen time. */
static uint64_t next_edge(const struct aggregation *reading, uint64_t time)
{
	const struct tally_plan *plan = &reading->plan;
	uint64_t edge = selection_next_edge(&reading->selection, time);

	if (!plan->slice_duration)
		return edge;
	uint64_t slice = (MAX(time, plan->start_time) - plan->start_time) / plan->slice_duration;

	if (slice + 1 >= plan->options->slices)
		return edge;
	return MIN(edge, plan->start_time + (slice + 1) * plan->slice_duration);
}

static struct error *read_span(void *context, const struct span *span)
{
	struct aggregation *reading = context;
	const struct aggregate_options *options = reading->plan.options;
	struct sample sample = *span->sample;
	struct tally_weight weight = { 0,
				       0,
				       span->samples,
				       span->event->index,
				       span->activity,
				       .no_stack = !span->has_stack };
	struct resolved_sample resolved;
	bool is_wait = span->activity != ACTIVITY_RUNNING;

	/* Shares are of the kind of time that was asked for. */
	if (!time_spent_counts(options->filter.time_spent, span->activity))
		return NULL;
	if (is_wait)
		wait_coverage_count(&reading->coverage, span->weight, span->has_stack,
				    span_is_inferred(span));
	resolver_sample(reading->span_resolver, &sample, &resolved);
	/* Only its stack tells who owns a wait. */
	if ((options->stacks || is_wait) && !options->no_names && span->has_stack)
		TRY(resolver_stack(reading->span_resolver, &resolved,
				   is_wait ? 0 : options->max_depth));
	uint64_t left = span->weight;

	if (options->by_waker)
		TRY(wakers_label(&reading->wakers, span, &weight.waker));
	if (span->samples && missed_is_in_doubt(&reading->analysis->missed, sample.origin.time))
		reading->tallies[0].doubtful_samples++;
	do {
		uint64_t time = sample.origin.time;
		uint64_t room = is_wait ? next_edge(reading, time) - time : 0;

		weight.order = reading->spans_read++;
		weight.weight = room ? MIN(left, room) : left;
		if (selection_has_time(&reading->selection, time)) {
			TRY(tally_add(&reading->tallies[0], &resolved, &weight));
			weight.samples = 0;
		}
		sample.origin.time += weight.weight;
		left -= weight.weight;
	} while (left);
	return NULL;
}

/* When in its task's life it was used is unknown, so it is spread evenly. */
static struct error *read_unsampled(void *context, const struct unsampled *unsampled)
{
	struct aggregation *reading = context;
	const struct recording_totals *totals = &reading->analysis->recording->totals;
	const struct task *task = unsampled->task;
	struct sample sample = { .origin = { unsampled->event, unsampled->end,
					     .pid = task->process->pid, .tid = task->tid,
					     .cpu = CPU_UNKNOWN } };
	struct tally_weight weight = { .event = unsampled->event->index,
				       .no_stack = true,
				       .not_sampled = true };
	struct resolved_sample resolved;
	uint64_t left = unsampled->weight;

	reading->unsampled = missed_cause_words(unsampled->cause);
	resolver_sample(reading->span_resolver, &sample, &resolved);
	for (uint64_t time = unsampled->start; left;) {
		uint64_t edge = next_edge(reading, time);
		bool is_last = edge <= time || edge >= unsampled->end;

		weight.order = UINT64_MAX / 2 + reading->spans_read++;
		weight.weight = is_last ? left
					: (uint64_t)((double)left * (double)(edge - time) /
						     (double)(unsampled->end - time));
		weight.weight = MIN(weight.weight, left);
		sample.origin.time =
			MIN(MAX(time, totals->first_sample_time), totals->last_sample_time);
		if (weight.weight && selection_has_time(&reading->selection, time))
			TRY(tally_add(&reading->tallies[0], &resolved, &weight));
		left -= weight.weight;
		time = edge;
	}
	return NULL;
}

/* perf's text, and what lists each sample, keep to the real ones. */
static struct error *add_unsampled(struct aggregation *reading)
{
	const struct aggregate_options *options = reading->plan.options;
	const struct analysis *analysis = reading->analysis;

	if (!analysis->missed.events.count || options->perf_names || options->keep_samples ||
	    options->only_samples || reading->selection.by_spans)
		return NULL;
	TRY(resolver_create(&analysis->model, analysis->recording->header.architecture,
			    &reading->span_resolver));
	return unsampled_for_each(analysis, read_unsampled, reading);
}

/* An export that lists or counts samples has no place for the time between them. */
static struct error *mention_unsampled(const struct aggregation *reading, struct profile *profile)
{
	const struct aggregate_options *options = reading->plan.options;

	if (!options->keep_samples && !options->only_samples)
		return NULL;
	vector_for_each(missed, &reading->analysis->missed.events)
		if (missed->weight) {
			TRY_ALLOC(notices_add(
				&profile->notices,
				"`perfline report` tells how much. Export to pprof, or to "
				"folded with --weight period, to keep it.",
				"the time that was not sampled is left out"));
			break;
		}
	return NULL;
}

static struct error *describe_waits(const struct aggregation *reading, struct profile *profile)
{
	const struct waiting_plan *waiting = &reading->selection.waiting;
	enum time_spent time_spent = reading->plan.options->filter.time_spent;

	profile->has_waits = true;
	vector_for_each(event, &reading->plan.schema->events)
		if ((*event)->logical == waiting->main_event->logical)
			profile->events.items[(*event)->index].unit = UNIT_NANOSECONDS;
	if (!reading->selection.spans.count) {
		profile->start_time = waiting->start_time;
		profile->end_time = MAX(waiting->end_time, waiting->start_time);
	}
	if (reading->analysis->recording->totals.lost)
		TRY_ALLOC(
			notices_add(&profile->notices, "Record with a larger -m.",
				    "the time of threads that ran while records were lost is left "
				    "out, and waits across a loss may hide some running"));
	if (time_spent != TIME_SPENT_CPU)
		TRY_ALLOC(wait_coverage_add_notices(&reading->coverage, reading->analysis, waiting,
						    &profile->notices));
	return NULL;
}

static void plan_slices(struct aggregation *reading)
{
	const struct recording_totals *totals = &reading->analysis->recording->totals;
	uint64_t start = reading->selection.by_spans ? reading->selection.waiting.start_time
						     : totals->first_sample_time;
	uint64_t end = reading->selection.by_spans ? reading->selection.waiting.end_time
						   : totals->last_sample_time;
	const struct selection *selection = &reading->selection;

	if (selection->spans.count == 1) {
		start = MAX(start, selection->spans.items[0].first);
		end = MIN(end, selection->spans.items[0].last);
	}
	if (reading->plan.options->slices && start <= end) {
		reading->plan.start_time = start;
		reading->plan.slice_duration =
			saturating_add((end - start) / reading->plan.options->slices, 1);
	}
}

static void describe_recording(const struct aggregation *reading, struct profile *profile)
{
	const struct analysis *analysis = reading->analysis;
	const struct recording_totals *totals = &analysis->recording->totals;
	struct recorder_part part;

	if (reading->plan.slice_duration) {
		profile->start_time = reading->plan.start_time;
		profile->slice_duration = reading->plan.slice_duration;
	}
	if (recorder_part_decode(recording_part(analysis->recording, PART_RECORDER), &part))
		profile->stack_copy_size = part.stack_copy;
	profile->ending = part.ending;
	profile->threads = analysis->threads;
	profile->recorded_samples = totals->samples;
	profile->lost_samples = totals->lost;
	for (unsigned i = 0; i < analysis->threads; i++)
		profile->doubtful_samples += reading->tallies[i].doubtful_samples;
	profile->unsampled_cause = reading->unsampled.cause;
	profile->unsampled_remedy = reading->unsampled.remedy;
	profile->throttles = totals->throttles;
	profile->thinned_samples = recording_thinned_samples(analysis->recording);
	profile->inferred_execs = analysis->execs.inferred;
	profile->doubtful_execs = analysis->execs.doubtful;
}

static struct error *read_profile(struct aggregation *reading, struct profile **profile)
{
	const struct analysis *analysis = reading->analysis;
	const struct recording *recording = analysis->recording;
	const struct aggregate_options *options = reading->plan.options;
	unsigned threads = (unsigned)MIN(analysis->threads, MAX(recording->chunks.count, 1));

	TRY(selection_init(&reading->selection, &options->filter, analysis));
	plan_slices(reading);
	if (options->by_trace) {
		TRY(tracepoints_create(recording, &reading->plan.tracepoints));
		tracepoints_name_functions(reading->plan.tracepoints, analysis_name_kernel_function,
					   (void *)analysis);
	}
	if (options->by_waker && !reading->selection.by_spans)
		return error_with_remedy(error_new(ERROR_ARGUMENT, "the recording has no wakers"),
					 "Record with --off-cpu.");
	if (options->by_waker)
		TRY(wakers_load(&reading->wakers, analysis));
	/* Spans follow from the order of a thread's records. */
	if (reading->selection.by_spans) {
		threads = 1;
		TRY(resolver_create(&analysis->model, recording->header.architecture,
				    &reading->span_resolver));
	}
	for (unsigned i = 0; i < threads; i++)
		TRY(tally_init(&reading->tallies[i], &reading->plan));
	if (reading->selection.by_spans)
		TRY(waiting_for_each(analysis, &reading->selection.waiting, read_span, reading));
	else
		TRY(read_chunks(reading, threads));
	TRY(add_unsampled(reading));
	TRY(start_profile(&reading->plan, profile));
	TRY(tallies_join(reading->tallies, threads, analysis->threads, &analysis->progress,
			 *profile));
	if (reading->selection.by_spans)
		TRY(describe_waits(reading, *profile));
	if (options->by_waker)
		TRY_ALLOC(wakers_add_notices(&reading->wakers, &(*profile)->notices));
	TRY(mention_unsampled(reading, *profile));
	describe_recording(reading, *profile);
	TRY_ALLOC(symbols_add_notices(analysis->model.symbols, &(*profile)->notices));
	return NULL;
}

struct error *analysis_profile(const struct analysis *analysis,
			       const struct aggregate_options *options, struct profile **profile)
{
	AUTO_FREE struct aggregation *reading = calloc(1, sizeof(*reading));
	AUTO(profile) struct profile *result = NULL;

	TRY_ALLOC(reading);
	reading->analysis = analysis;
	reading->plan = (struct tally_plan){
		.options = options,
		.schema = &analysis->recording->schema,
		.host = analysis->recording->header.hostname,
		.loading.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct error *error = read_profile(reading, &result);

	for (unsigned i = 0; i < analysis->threads; i++)
		tally_deinit(&reading->tallies[i]);
	resolver_destroy(reading->span_resolver);
	wakers_deinit(&reading->wakers);
	if (reading->plan.tracepoints)
		tracepoints_destroy(reading->plan.tracepoints);
	selection_deinit(&reading->selection);
	map_deinit(&reading->plan.loading.states);
	if (!error)
		*profile = TAKE(result);
	return error;
}

struct error *aggregator_create(const struct schema *schema,
				const struct aggregate_options *options,
				struct aggregator **aggregator)
{
	AUTO(aggregator) struct aggregator *created = calloc(1, sizeof(*created));

	TRY_ALLOC(created);
	created->options = *options;
	created->plan = (struct tally_plan){ .options = &created->options,
					     .schema = schema,
					     .loading.lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(tally_init(&created->tally, &created->plan));
	*aggregator = TAKE(created);
	return NULL;
}

void aggregator_destroy(struct aggregator *aggregator)
{
	if (!aggregator)
		return;
	tally_deinit(&aggregator->tally);
	map_deinit(&aggregator->plan.loading.states);
	free(aggregator);
}

struct error *aggregator_add(struct aggregator *aggregator, const struct resolved_sample *resolved)
{
	struct tally_weight weight = { 0, resolved->sample->period, 1,
				       resolved->sample->origin.event->index };

	return aggregator_add_weight(aggregator, resolved, &weight);
}

struct error *aggregator_add_weight(struct aggregator *aggregator,
				    const struct resolved_sample *resolved,
				    const struct tally_weight *weight)
{
	struct tally_weight ordered = *weight;

	ordered.order = aggregator->added++;
	return tally_add(&aggregator->tally, resolved, &ordered);
}

struct error *aggregator_finish(struct aggregator *aggregator, struct profile **profile)
{
	AUTO(profile) struct profile *result = NULL;

	TRY(start_profile(&aggregator->plan, &result));
	TRY(tallies_join(&aggregator->tally, 1, 1, &(struct progress){ 0 }, result));
	*profile = TAKE(result);
	return NULL;
}
