#include "profile/diff/diff.h"

#include <math.h>

#include "base/containers/map.h"
#include "profile/diff/runs.h"
#include "profile/owner.h"

double diff_sample_weight(const struct profile *profile, uint32_t event)
{
	double weight = 0, samples = 0;

	vector_for_each(row, &profile->rows) {
		const struct profile_label *label = profile_label_of(profile, row);

		if (row->samples && label->event == event && label->activity == ACTIVITY_RUNNING) {
			weight += (double)row->weight;
			samples += (double)row->samples;
		}
	}
	if (samples)
		return weight / samples;
	/* All of the time was only counted. It gets the noise that the default rate would give. */
	if (profile->unsampled_cause && profile->events.items[event].unit == UNIT_NANOSECONDS)
		return NS_PER_MS;
	return INFINITY;
}

/* Samples fall like a Poisson process: n of them, of weight w each, have the variance n w^2.
 * A wait is measured and not sampled, so it adds none. Time that was not sampled is what the
 * samples left of an exact count, so it varies no more than if it had been sampled too. */
void diff_amounts_add(struct diff_amounts *amounts, enum diff_side side,
		      const struct profile_row *row, enum activity activity, double sample_weight)
{
	double weight = (double)row->weight;

	amounts->weight[side] += row->weight;
	amounts->samples[side] += row->samples;
	if (activity == ACTIVITY_RUNNABLE)
		amounts->runnable[side] += row->weight;
	if (activity == ACTIVITY_RUNNING)
		amounts->variance += row->samples ? weight * weight / (double)row->samples
						  : weight * fmin(weight, sample_weight);
}

double diff_change(const struct diff_amounts *amounts)
{
	uint64_t before = amounts->weight[DIFF_BEFORE], after = amounts->weight[DIFF_AFTER];

	return after >= before ? (double)(after - before) : -(double)(before - after);
}

double diff_change_percent(const struct diff_amounts *amounts)
{
	if (!amounts->weight[DIFF_BEFORE])
		return amounts->weight[DIFF_AFTER] ? INFINITY : 0;
	return 100 * diff_change(amounts) / (double)amounts->weight[DIFF_BEFORE];
}

double diff_noise(const struct diff_amounts *amounts)
{
	return (amounts->deviations ?: DIFF_NOISE_DEVIATIONS) * sqrt(amounts->variance);
}

bool diff_is_noise(const struct diff_amounts *amounts)
{
	return fabs(diff_change(amounts)) <= diff_noise(amounts);
}

/* cpu-clock and task-clock both measure time, but cycles and instructions are not alike. */
static bool are_alike(const struct profile_event *a, const struct profile_event *b, bool by_name)
{
	if (a->unit != b->unit)
		return false;
	return by_name ? !strcmp(a->name, b->name) : a->unit == UNIT_NANOSECONDS;
}

/* By event: whether it has rows. In a profile without any, all count, as if they had. */
static bool *find_used_events(const struct profile *profile)
{
	bool *used = calloc(profile->events.count + 1, sizeof(*used));

	if (!used)
		return NULL;
	for (size_t event = 0; event < profile->events.count; event++)
		used[event] = !profile->rows.count;
	vector_for_each(row, &profile->rows)
		used[profile_label_of(profile, row)->event] = true;
	return used;
}

static const char *first_used_name(const struct profile *profile, const bool *used)
{
	for (size_t event = 0; event < profile->events.count; event++)
		if (used[event])
			return profile->events.items[event].name;
	return "nothing";
}

static struct error *choose_events(struct diff *diff)
{
	const struct profile *before = diff->profiles[DIFF_BEFORE];
	const struct profile *after = diff->profiles[DIFF_AFTER];
	AUTO_FREE bool *used_before = find_used_events(before);
	AUTO_FREE bool *used_after = find_used_events(after);

	TRY_ALLOC(used_before && used_after);
	for (int by_name = 1; by_name >= 0; by_name--)
		for (uint32_t a = 0; a < before->events.count; a++)
			for (uint32_t b = 0; used_before[a] && b < after->events.count; b++) {
				if (!used_after[b] || !are_alike(&before->events.items[a],
								 &after->events.items[b], by_name))
					continue;
				diff->events[DIFF_BEFORE] = a;
				diff->events[DIFF_AFTER] = b;
				return NULL;
			}
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "cannot compare %s with %s",
			  first_used_name(before, used_before), first_used_name(after, used_after)),
		"Record both runs with the same event, and keep both in one format.");
}

struct diff_tally {
	struct diff *diff;
	struct interner group_names; /* ids are those of `diff->groups` */
	struct map row_by_key;
	/* By row of the diff: the last stack that was added, since recursion must count once. */
	VECTOR(const struct profile_row *) last_added;
	struct run_weights by_run;
	double sample_weight; /* of the side that is being added */
};

static void tally_deinit(struct diff_tally *tally)
{
	interner_deinit(&tally->group_names);
	map_deinit(&tally->row_by_key);
	vector_deinit(&tally->last_added);
	run_weights_deinit(&tally->by_run);
}

static struct error *find_group(struct diff_tally *tally, const struct profile_label *label,
				uint32_t *group)
{
	struct diff *diff = tally->diff;
	const char *name = key_text(diff->options.group_by, label) ?: "[unknown]";

	TRY_ALLOC(interner_add(&tally->group_names, name, strlen(name), group));
	if (*group == diff->groups.count)
		TRY_ALLOC(vector_push(&diff->groups, (struct diff_row){ .group = name }));
	return NULL;
}

/* Equal for functions that match, and never 0. The kernel's read() is not the C library's. */
static struct error *find_key(struct diff *diff, enum diff_side side, uint32_t frame, uint32_t *key)
{
	const struct profile *profile = diff->profiles[side];
	const char *name = diff->function_names[side][profile->frames.items[frame].function];

	TRY_ALLOC(interner_find(&diff->names, name, strlen(name), key));
	*key = (*key + 1) * 2 + (profile_object_of(profile, frame)->kind == CODE_KERNEL);
	return NULL;
}

static struct error *find_row(struct diff_tally *tally, uint32_t group, uint32_t key, size_t *row)
{
	struct diff *diff = tally->diff;
	struct map_entry *entry = map_insert(&tally->row_by_key, map_pair(group, key));

	TRY_ALLOC(entry);
	if (!entry->value) {
		struct diff_row added = { .name = interner_key(&diff->names, key / 2 - 1) };

		if (diff->options.group_by > SORT_NONE)
			added.group = diff->groups.items[group].group;
		TRY_ALLOC(vector_push(&diff->rows, added) && vector_push(&tally->last_added, NULL));
		entry->value = diff->rows.count;
	}
	*row = (size_t)entry->value - 1;
	return NULL;
}

static bool is_listed(const char *list, const struct profile *profile,
		      const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->object];
	struct function_names names = profile_function_names(function);

	return list && filter_has_function(&(struct filter){ .symbols = list }, object->name,
					   object->path, &names);
}

bool diff_has_row(const struct diff *diff, const struct profile *profile,
		  const struct profile_function *function)
{
	return !diff->options.only || is_listed(diff->options.only, profile, function);
}

/* What is known of a function, once its key is not 0. */
struct diff_function {
	uint32_t key;
	bool has_row;
	bool is_named;
};

static struct error *know_function(struct diff *diff, enum diff_side side, uint32_t frame,
				   struct diff_function *function)
{
	const struct profile *profile = diff->profiles[side];
	const struct profile_function *known = profile_function_of(profile, frame);

	function->has_row = diff_has_row(diff, profile, known);
	function->is_named = is_listed(diff->options.named, profile, known);
	return find_key(diff, side, frame, &function->key);
}

static struct error *add_to(struct diff_tally *tally, enum diff_side side,
			    const struct profile_row *row, enum diff_part part, size_t index)
{
	const struct profile_label *label = profile_label_of(tally->diff->profiles[side], row);

	diff_amounts_add(diff_part_amounts(tally->diff, part, index), side, row, label->activity,
			 tally->sample_weight);
	if (!diff_has_runs(tally->diff))
		return NULL;
	return run_weights_add(&tally->by_run, tally->diff, part, index, side, label, row->weight);
}

static struct error *add_row(struct diff_tally *tally, enum diff_side side,
			     const struct profile_row *row, struct diff_function *functions)
{
	struct diff *diff = tally->diff;
	const struct profile *profile = diff->profiles[side];
	size_t first = diff->options.children ? 0 : profile_own_position(profile, row);
	uint32_t group = PROFILE_NONE;

	for (size_t i = first; i < (diff->options.children ? row->depth : first + 1); i++) {
		uint32_t frame = row->frames[i];
		struct diff_function *function = &functions[profile->frames.items[frame].function];
		size_t at = 0;

		if (!function->key)
			TRY(know_function(diff, side, frame, function));
		if (!function->has_row)
			continue;
		if (group == PROFILE_NONE) {
			TRY(find_group(tally, profile_label_of(profile, row), &group));
			TRY(add_to(tally, side, row, DIFF_TOTAL, 0));
			TRY(add_to(tally, side, row, DIFF_GROUPS, group));
		}
		TRY(find_row(tally, group, function->key, &at));
		diff->rows.items[at].is_named |= function->is_named;
		if (tally->last_added.items[at] == row)
			continue;
		tally->last_added.items[at] = row;
		diff->rows.items[at].object = profile_object_of(profile, frame)->name;
		TRY(add_to(tally, side, row, DIFF_ROWS, at));
	}
	return NULL;
}

static struct error *add_side(struct diff_tally *tally, enum diff_side side)
{
	const struct diff *diff = tally->diff;
	const struct profile *profile = diff->profiles[side];
	AUTO_FREE struct diff_function *functions =
		calloc(profile->functions.count + 1, sizeof(*functions));

	TRY_ALLOC(functions);
	tally->sample_weight = diff_sample_weight(profile, diff->events[side]);
	vector_for_each(last, &tally->last_added)
		*last = NULL;
	vector_for_each(row, &profile->rows) {
		const struct profile_label *label = profile_label_of(profile, row);

		if (label->event == diff->events[side] &&
		    !(diff->options.skips_runnable && label->activity == ACTIVITY_RUNNABLE))
			TRY(add_row(tally, side, row, functions));
	}
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	double change_a = fabs(diff_change(&a->amounts)), change_b = fabs(diff_change(&b->amounts));

	return COMPARE(diff_is_noise(&a->amounts), diff_is_noise(&b->amounts))
		       ?: COMPARE(change_b, change_a)
		       ?: COMPARE(b->amounts.weight[DIFF_AFTER], a->amounts.weight[DIFF_AFTER])
		       ?: strcmp(a->name ?: "", b->name ?: "")
		       ?: strcmp(a->group ?: "", b->group ?: "")
		       ?: strcmp(a->object ?: "", b->object ?: "");
}

struct error *diff_init(struct diff *diff, const struct profile *before,
			const struct profile *after, const struct diff_options *options)
{
	CLEANUP(tally_deinit) struct diff_tally tally = { .diff = diff };

	*diff = (struct diff){ .profiles = { before, after }, .options = *options };
	TRY(choose_events(diff));
	TRY(diff_name_functions(diff));
	TRY(add_side(&tally, DIFF_BEFORE));
	TRY(add_side(&tally, DIFF_AFTER));
	if (diff_has_runs(diff))
		TRY(run_weights_settle(&tally.by_run, diff));
	if (options->group_by <= SORT_NONE)
		diff->groups.count = 0;
	vector_sort(&diff->rows, compare_rows);
	vector_sort(&diff->groups, compare_rows);
	return diff_shorten_names(diff);
}

void diff_deinit(struct diff *diff)
{
	vector_deinit(&diff->rows);
	vector_deinit(&diff->groups);
	free((void *)diff->function_names[DIFF_BEFORE]);
	interner_deinit(&diff->names);
}
