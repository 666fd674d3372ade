/* Makes a public profile of a recording. */
#include <inttypes.h>

#include "api/boundary.h"
#include "api/profile.h"
#include "api/recording.h"
#include "profile/doubt.h"
#include "profile/table/table.h"

static struct error *make_filter(const struct perfline_profile_options *options,
				 struct arena *arena, struct filter *filter)
{
	uint64_t first = options->start_time, last = options->end_time - 1;

	filter->events = options->event;
	TRY(options_join_pids(options->pids, options->pid_count, arena, &filter->pids));
	if (options->end_time && first > last)
		return error_new(ERROR_ARGUMENT, "end_time is not after start_time");
	if (options->end_time)
		TRY_ALLOC(filter->times =
				  arena_printf(arena, "%" PRIu64 "ns,%" PRIu64 "ns", first, last));
	else if (first)
		TRY_ALLOC(filter->times = arena_printf(arena, "%" PRIu64 "ns,", first));
	return NULL;
}

/* The first that has rows, or else the first that was asked for. */
static uint32_t choose_event(const struct profile *inner, const char *wanted)
{
	uint32_t event = PROFILE_NONE;

	vector_for_each(row, &inner->rows)
		event = MIN(event, profile_label_of(inner, row)->event);
	for (uint32_t i = 0; event == PROFILE_NONE && i < inner->events.count; i++)
		if (!wanted || filter_lists_event(wanted, inner->events.items[i].name))
			event = i;
	return event;
}

/* Weights of unlike events cannot be added up. */
static void drop_other_events(struct profile *inner, uint32_t event)
{
	size_t kept = 0;

	vector_for_each(row, &inner->rows)
		if (profile_label_of(inner, row)->event == event)
			inner->rows.items[kept++] = *row;
	inner->rows.count = kept;
	profile_rows_changed(inner);
}

static struct error *add_stacks(struct perfline_profile *profile)
{
	struct profile *inner = profile->inner;

	TRY_ALLOC(profile->stacks =
			  arena_array(&inner->arena, struct perfline_stack, inner->rows.count + 1));
	for (size_t i = 0; i < inner->rows.count; i++) {
		const struct profile_row *row = &inner->rows.items[i];

		profile->stacks[i] = (struct perfline_stack){ profile, row };
		profile->sample_count += row->samples;
		profile->weight = saturating_add(profile->weight, row->weight);
	}
	return NULL;
}

static struct error *add_functions(struct perfline_profile *profile)
{
	CLEANUP(table_deinit) struct table table = { 0 };
	struct table_options options = {
		.keys = { { SORT_DSO, SORT_SYMBOL }, 2 },
		.event = profile->event,
		.inclusive = true,
		.threads = profile->threads,
	};

	TRY(table_init(&table, profile->inner, &options));
	vector_for_each(row, &table.rows) {
		struct perfline_function function = { &profile->frames[row->frame], row->own.weight,
						      row->inclusive.weight };

		TRY_ALLOC(vector_push(&profile->functions, function));
	}
	return NULL;
}

static struct error *build(struct perfline_profile *profile, const struct analysis *analysis,
			   const struct perfline_profile_options *given)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct aggregate_options wanted = { .by_function = true };
	struct perfline_profile_options options;

	TRY(options_copy(&options, sizeof(options), given));
	TRY(frame_flags_apply(options.frame_flags, &wanted));
	TRY(make_filter(&options, &arena, &wanted.filter));
	TRY(analysis_profile(analysis, &wanted, &profile->inner));
	profile->threads = analysis->threads;
	profile->event = choose_event(profile->inner, options.event);
	if (profile->event == PROFILE_NONE)
		return error_new(ERROR_FORMAT, "the recording has no events");
	drop_other_events(profile->inner, profile->event);
	TRY(frames_of_profile(profile->inner, &profile->frames));
	TRY(add_stacks(profile));
	TRY(add_functions(profile));
	TRY_ALLOC(notices_add_all(&profile->notices, &profile->inner->notices));
	return doubts_add_notices(profile->inner, "", &profile->notices);
}

struct perfline_error *perfline_profile_create(const struct perfline_recording *recording,
					       const struct perfline_profile_options *options,
					       struct perfline_profile **profile)
{
	*profile = calloc(1, sizeof(**profile));
	struct error *error =
		*profile ? build(*profile, analysis_of(recording), options) : error_no_memory();

	if (error)
		perfline_profile_destroy(TAKE(*profile));
	return public_error(error);
}

void perfline_profile_destroy(struct perfline_profile *profile)
{
	if (!profile)
		return;
	profile_destroy(profile->inner);
	vector_deinit(&profile->functions);
	notices_deinit(&profile->notices);
	free(profile);
}
