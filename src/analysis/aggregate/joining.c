#include "analysis/aggregate/joining.h"

#include "analysis/aggregate/naming.h"
#include "analysis/aggregate/row_merge.h"

/* A tally on its way into the profile. */
struct share {
	struct tally *tally;
	VECTOR(struct numbered_location) sorted_locations;
	uint32_t *locations; /* by its own id: the index in the naming */
	uint32_t *labels;
	uint32_t *rows; /* by its own row: the hash, and then the row in the profile */
	size_t next;
};

struct numbered_location {
	struct stack_location where;
	uint32_t id;
};

struct numbered_label {
	const struct tally_label *label;
	uint32_t *id;
};

struct joiner {
	struct share shares[WORKERS_MAX];
	unsigned count;
	struct naming naming;
	struct profile *profile;
};

static int compare_numbered_locations(const void *a, const void *b)
{
	return compare_locations(a, b);
}

static struct error *sort_locations(void *context, size_t job, UNUSED unsigned worker)
{
	struct share *share = &((struct joiner *)context)->shares[job];
	const struct tally *tally = share->tally;

	TRY(tally_close(share->tally));
	size_t count = interner_count(&tally->locations.keys);

	share->locations = calloc(count + 1, sizeof(uint32_t));
	share->labels = calloc(interner_count(&tally->labels) + 1, sizeof(uint32_t));
	share->rows = calloc(tally->rows.count + 1, sizeof(uint32_t));
	TRY_ALLOC(share->locations && share->labels && share->rows);
	for (uint32_t id = 0; id < count; id++) {
		const struct stack_location *where = interner_key(&tally->locations.keys, id);

		TRY_ALLOC(vector_push(&share->sorted_locations,
				      (struct numbered_location){ *where, id }));
	}
	vector_sort(&share->sorted_locations, compare_numbered_locations);
	return NULL;
}

static void rewind_shares(struct joiner *joiner)
{
	for (unsigned i = 0; i < joiner->count; i++)
		joiner->shares[i].next = 0;
}

static struct error *merge_locations(struct joiner *joiner)
{
	struct naming *naming = &joiner->naming;

	for (rewind_shares(joiner);;) {
		const struct numbered_location *least = NULL;
		struct share *owner = NULL;

		for (struct share *share = joiner->shares; share < joiner->shares + joiner->count;
		     share++) {
			if (share->next == share->sorted_locations.count)
				continue;
			const struct numbered_location *next =
				&share->sorted_locations.items[share->next];

			if (!least || compare_locations(&next->where, &least->where) < 0) {
				least = next;
				owner = share;
			}
		}
		if (!least)
			return NULL;
		if (!naming->locations.count ||
		    compare_locations(&vector_last(&naming->locations)->where, &least->where))
			TRY_ALLOC(vector_push(&naming->locations,
					      (struct named_location){ least->where }));
		owner->locations[least->id] = (uint32_t)naming->locations.count - 1;
		owner->next++;
	}
}

static int compare_labels(const void *left, const void *right)
{
	const struct tally_label *a = ((const struct numbered_label *)left)->label;
	const struct tally_label *b = ((const struct numbered_label *)right)->label;
	const struct tally_label *labels[] = { a, b };
	int64_t keys[2][8];

	for (size_t i = 0; i < 2; i++) {
		const struct tally_label *label = labels[i];
		const int64_t key[] = { label->event,
					label->task ? (int64_t)label->task->id : -1,
					label->image ? (int64_t)label->image->id : -1,
					label->pid,
					label->tid,
					label->slice,
					label->cpu,
					label->activity };

		memcpy(keys[i], key, sizeof(key));
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys[0]); i++)
		if (keys[0][i] != keys[1][i])
			return COMPARE(keys[0][i], keys[1][i]);
	int order = strcmp(a->name, b->name) ?: strcmp(a->title ?: "", b->title ?: "");

	order = order ?: strcmp(a->core_type ?: "", b->core_type ?: "");
	order = order ?: strcmp(a->waker ?: "", b->waker ?: "");
	return order ?: strcmp(a->trace ?: "", b->trace ?: "");
}

static struct error *merge_labels(struct joiner *joiner)
{
	AUTO_VECTOR VECTOR(struct numbered_label) all = { 0 };

	for (struct share *share = joiner->shares; share < joiner->shares + joiner->count; share++)
		for (uint32_t id = 0; id < share->tally->wanted.count; id++) {
			struct numbered_label label = { interner_key(&share->tally->labels, id),
							&share->labels[id] };

			if (share->tally->wanted.items[id])
				TRY_ALLOC(vector_push(&all, label));
		}
	vector_sort(&all, compare_labels);
	vector_for_each(item, &all)
		TRY(profile_add_label(
			joiner->profile,
			tally_label_for_profile(joiner->shares[0].tally->plan, item->label),
			item->id));
	return NULL;
}

/* Puts a location's frames after the first `*depth`. False if a row cannot hold them. */
static bool expand_location(const struct naming *naming, uint32_t where, uint32_t *frames,
			    size_t *depth)
{
	const struct named_location *named = &naming->locations.items[where];

	if (*depth + named->count > PROFILE_DEPTH_MAX)
		return false;
	for (uint32_t i = 0; i < named->count; i++)
		frames[(*depth)++] = naming->frames.items[named->first + i];
	return true;
}

/* Gives each row the frames of its locations. */
static struct error *translate_rows(void *context, size_t job, UNUSED unsigned worker)
{
	struct joiner *joiner = context;
	const struct naming *naming = &joiner->naming;
	struct share *share = &joiner->shares[job];
	size_t location_count = interner_count(&share->tally->locations.keys);
	size_t headroom = tally_headroom(share->tally->plan->options);
	/* By location: its frame, or PROFILE_NONE if it has several. */
	AUTO_FREE uint32_t *only_frames = calloc(location_count + 1, sizeof(*only_frames));
	AUTO_FREE uint32_t *frames = malloc(2 * (size_t)PROFILE_DEPTH_MAX * sizeof(*frames));

	TRY_ALLOC(only_frames && frames);
	for (size_t id = 0; id < location_count; id++) {
		const struct named_location *named = &naming->locations.items[share->locations[id]];

		only_frames[id] =
			named->count == 1 ? naming->frames.items[named->first] : PROFILE_NONE;
	}
	vector_for_each(row, &share->tally->rows) {
		const uint32_t *end = row->frames + row->depth;
		size_t depth = 0;

		for (const uint32_t *where = row->frames; where < end; where++) {
			if (LIKELY(only_frames[*where] != PROFILE_NONE)) {
				frames[depth++] = only_frames[*where];
			} else if (!expand_location(naming, share->locations[*where], frames,
						    &depth)) {
				row->end = STACK_END_DEPTH_LIMIT;
				break;
			}
		}
		if (depth > PROFILE_DEPTH_MAX) {
			depth = PROFILE_DEPTH_MAX;
			row->end = STACK_END_DEPTH_LIMIT;
		}
		size_t size = depth * sizeof(*frames);

		row->frames = depth <= row->depth + headroom
				      ? memcpy((uint32_t *)end - depth, frames, size)
				      : arena_copy(&share->tally->stacks, frames, size);
		TRY_ALLOC(row->frames);
		row->depth = (uint16_t)depth;
		row->label = share->labels[row->label];
		share->rows[row - share->tally->rows.items] = row_hash(row);
	}
	return NULL;
}

static struct error *merge_rows(struct joiner *joiner, unsigned threads)
{
	struct row_source sources[WORKERS_MAX];

	for (unsigned i = 0; i < joiner->count; i++)
		sources[i] = (struct row_source){ joiner->shares[i].tally, joiner->shares[i].rows };
	return rows_merge(sources, joiner->count, threads, &joiner->profile->rows);
}

/* The share whose next sample comes first in the input. NULL at the end. */
static struct share *earliest_share(struct joiner *joiner)
{
	struct share *earliest = NULL;
	uint64_t least = 0;

	for (struct share *share = joiner->shares; share < joiner->shares + joiner->count;
	     share++) {
		const uint64_t *orders = share->tally->sample_orders.items;

		if (share->next == share->tally->samples.count)
			continue;
		if (!earliest || orders[share->next] < least) {
			earliest = share;
			least = orders[share->next];
		}
	}
	return earliest;
}

static struct error *merge_samples(struct joiner *joiner)
{
	rewind_shares(joiner);
	for (struct share *share; (share = earliest_share(joiner)); share->next++) {
		struct profile_sample sample = share->tally->samples.items[share->next];

		sample.row = share->rows[sample.row];
		TRY_ALLOC(vector_push(&joiner->profile->samples, sample));
	}
	return NULL;
}

static void merge_totals(struct joiner *joiner)
{
	struct profile *profile = joiner->profile;
	uint64_t first_time = TIME_NEVER;

	for (unsigned i = 0; i < joiner->count; i++) {
		struct tally *tally = joiner->shares[i].tally;

		for (size_t event = 0; event < profile->events.count; event++) {
			uint64_t *weight = &profile->unfiltered_weights.items[event];

			*weight = saturating_add(*weight, tally->unfiltered.items[event].weight);
			profile->unfiltered_samples.items[event] +=
				tally->unfiltered.items[event].samples;
		}
		first_time = MIN(first_time, tally->first_time);
		profile->end_time = MAX(profile->end_time, tally->last_time);
		profile->has_stacks |= tally->saw_stacks;
		arena_absorb(&profile->arena, &tally->stacks);
	}
	profile->start_time = MIN(first_time, profile->end_time);
}

static struct error *join(struct joiner *joiner, unsigned threads, const struct progress *progress)
{
	const struct aggregate_options *options = joiner->shares[0].tally->plan->options;

	TRY(workers_for_each(threads, joiner->count, sort_locations, joiner));
	TRY(merge_locations(joiner));
	TRY(naming_run(&joiner->naming, options, threads, progress, joiner->profile));
	TRY(merge_labels(joiner));
	TRY(workers_for_each(threads, joiner->count, translate_rows, joiner));
	TRY(merge_rows(joiner, threads));
	TRY(merge_samples(joiner));
	merge_totals(joiner);
	return NULL;
}

struct error *tallies_join(struct tally *tallies, unsigned count, unsigned threads,
			   const struct progress *progress, struct profile *profile)
{
	struct joiner joiner = { .shares[0].tally = tallies, .count = count, .profile = profile };

	for (unsigned i = 0; i < count; i++)
		joiner.shares[i].tally = &tallies[i];
	struct error *error = join(&joiner, threads, progress);

	for (struct share *share = joiner.shares; share < joiner.shares + count; share++) {
		vector_deinit(&share->sorted_locations);
		free(share->locations);
		free(share->labels);
		free(share->rows);
	}
	vector_deinit(&joiner.naming.locations);
	vector_deinit(&joiner.naming.frames);
	return error;
}
