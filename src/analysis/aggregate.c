#include "analysis/aggregate.h"

#include "analysis/aggregate/joining.h"
#include "analysis/selection.h"

struct reader {
	struct resolver *resolver;
	struct chunk_buffer buffer;
};

struct reading {
	const struct analysis *analysis;
	struct tally_plan plan;
	struct selection selection;
	struct reader readers[WORKERS_MAX];
	struct tally tallies[WORKERS_MAX];
};

struct aggregator {
	struct aggregate_options options;
	struct tally_plan plan;
	struct tally tally;
	uint64_t added;
};

static bool counts_time(const struct event_attr *attr)
{
	return attr->type == WIRE_TYPE_SOFTWARE && (attr->config == WIRE_SOFTWARE_CPU_CLOCK ||
						    attr->config == WIRE_SOFTWARE_TASK_CLOCK);
}

/* A profile with the schema's events under the same ids, also where two have one name. */
static struct error *start_profile(const struct schema *schema, struct profile **profile)
{
	TRY(profile_create(profile));
	vector_for_each(item, &schema->events) {
		const struct event *event = *item;
		struct profile_event copy = { interner_string(&(*profile)->strings, event->name),
					      counts_time(&event->attr) ? UNIT_NANOSECONDS
									: UNIT_COUNT };

		TRY_ALLOC(copy.name && vector_push(&(*profile)->events, copy) &&
			  vector_push(&(*profile)->unfiltered_weights, 0));
		(*profile)->stack_copy_size =
			MAX((*profile)->stack_copy_size, event->attr.sample_stack_user);
	}
	return NULL;
}

static struct error *read_chunk(void *context, size_t chunk, unsigned worker)
{
	struct reading *reading = context;
	const struct recording *recording = reading->analysis->recording;
	const struct aggregate_options *options = reading->plan.options;
	struct reader *reader = &reading->readers[worker];
	struct tally_weight weight = { .order = (uint64_t)chunk << 32, .samples = 1 };
	struct resolved_sample resolved;
	struct record_walk walk;
	struct raw_record raw;
	struct sample sample;

	if (!recording->chunks.items[chunk].sample_count)
		return NULL;
	TRY(progress_report(&reading->analysis->progress, "reading samples", chunk,
			    recording->chunks.count));
	TRY(recording_read_chunk(recording, chunk, &reader->buffer, &walk));
	while (record_walk_next(&walk, &raw)) {
		if (raw.type != WIRE_RECORD_SAMPLE ||
		    !sample_decode(&recording->schema, &raw, &sample))
			continue;
		if (reading->selection.spans.count &&
		    !selection_has_time(&reading->selection, sample.origin.time))
			continue;
		resolver_sample(reader->resolver, &sample, &resolved);
		if (options->stacks && !options->no_names)
			TRY(resolver_stack(reader->resolver, &resolved, options->max_depth));
		weight.order++;
		weight.weight = sample.period;
		weight.event = sample.origin.event->index;
		TRY(tally_add(&reading->tallies[worker], &resolved, &weight));
	}
	return NULL;
}

static void describe_recording(const struct reading *reading, struct profile *profile)
{
	const struct analysis *analysis = reading->analysis;
	const struct recording_totals *totals = &analysis->recording->totals;

	if (reading->plan.slice_duration) {
		profile->start_time = reading->plan.start_time;
		profile->slice_duration = reading->plan.slice_duration;
	}
	profile->recorded_samples = totals->samples;
	profile->lost_samples = totals->lost;
	profile->throttles = totals->throttles;
	profile->inferred_execs = analysis->execs.inferred;
	profile->doubtful_execs = analysis->execs.doubtful;
}

static struct error *read_profile(struct reading *reading, struct profile **profile)
{
	const struct analysis *analysis = reading->analysis;
	const struct recording *recording = analysis->recording;
	const struct aggregate_options *options = reading->plan.options;
	unsigned threads = (unsigned)MIN(analysis->threads, MAX(recording->chunks.count, 1));

	TRY(selection_init(&reading->selection, &options->filter, analysis));
	if (options->filter.time_spent == TIME_SPENT_WAITING ||
	    options->filter.time_spent == TIME_SPENT_WALL)
		return error_with_remedy(
			error_new(ERROR_ARGUMENT, "the recording has no waiting time"),
			"Record with --off-cpu.");
	if (options->slices && recording->totals.samples) {
		uint64_t span =
			recording->totals.last_sample_time - recording->totals.first_sample_time;

		reading->plan.start_time = recording->totals.first_sample_time;
		reading->plan.slice_duration = span / options->slices + 1;
	}
	for (unsigned i = 0; i < threads; i++) {
		TRY(tally_init(&reading->tallies[i], &reading->plan));
		TRY(resolver_create(&analysis->model, recording->header.architecture,
				    &reading->readers[i].resolver));
	}
	TRY(workers_for_each(threads, recording->chunks.count, read_chunk, reading));
	TRY(start_profile(&recording->schema, profile));
	TRY(tallies_join(reading->tallies, threads, analysis->threads, &analysis->progress,
			 *profile));
	describe_recording(reading, *profile);
	return profile_filter(*profile, &options->filter);
}

struct error *analysis_profile(const struct analysis *analysis,
			       const struct aggregate_options *options, struct profile **profile)
{
	AUTO_FREE struct reading *reading = calloc(1, sizeof(*reading));
	AUTO(profile) struct profile *result = NULL;

	TRY_ALLOC(reading);
	reading->analysis = analysis;
	reading->plan = (struct tally_plan){
		.options = options,
		.schema = &analysis->recording->schema,
		.host = analysis->recording->header.hostname,
		.prepares_objects = analysis->threads > 1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct error *error = read_profile(reading, &result);

	for (unsigned i = 0; i < analysis->threads; i++) {
		tally_deinit(&reading->tallies[i]);
		resolver_destroy(reading->readers[i].resolver);
		chunk_buffer_deinit(&reading->readers[i].buffer);
	}
	selection_deinit(&reading->selection);
	map_deinit(&reading->plan.prepared);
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
	created->plan = (struct tally_plan){ .options = &created->options, .schema = schema };
	TRY(tally_init(&created->tally, &created->plan));
	*aggregator = TAKE(created);
	return NULL;
}

void aggregator_destroy(struct aggregator *aggregator)
{
	if (aggregator)
		tally_deinit(&aggregator->tally);
	free(aggregator);
}

struct error *aggregator_add(struct aggregator *aggregator, const struct resolved_sample *resolved)
{
	struct tally_weight weight = { aggregator->added++, resolved->sample->period, 1,
				       resolved->sample->origin.event->index };

	return tally_add(&aggregator->tally, resolved, &weight);
}

struct error *aggregator_finish(struct aggregator *aggregator, struct profile **profile)
{
	AUTO(profile) struct profile *result = NULL;

	TRY(start_profile(aggregator->plan.schema, &result));
	TRY(tallies_join(&aggregator->tally, 1, 1, &(struct progress){ 0 }, result));
	TRY(profile_filter(result, &aggregator->options.filter));
	*profile = TAKE(result);
	return NULL;
}
