#include "analysis/aggregate/joining.h"

#include "analysis/aggregate/naming.h"

/* A tally on its way into the profile. */
struct share {
	struct tally *tally;
	VECTOR(struct numbered_place) sorted_places;
	uint32_t *places; /* by its own id: the index in the naming */
	uint32_t *labels;
	uint32_t *rows; /* by its own row: the hash, and then the row in the profile */
	size_t next;
};

struct numbered_place {
	struct place place;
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

static int compare_numbered_places(const void *a, const void *b)
{
	return compare_places(a, b);
}

static struct error *sort_places(void *context, size_t job, UNUSED unsigned worker)
{
	struct share *share = &((struct joiner *)context)->shares[job];
	const struct tally *tally = share->tally;

	TRY(tally_close(share->tally));
	size_t count = interner_count(&tally->places.keys);

	share->places = calloc(count + 1, sizeof(uint32_t));
	share->labels = calloc(interner_count(&tally->labels) + 1, sizeof(uint32_t));
	share->rows = calloc(tally->rows.count + 1, sizeof(uint32_t));
	TRY_ALLOC(share->places && share->labels && share->rows);
	for (uint32_t id = 0; id < count; id++) {
		const struct place *place = interner_key(&tally->places.keys, id);

		TRY_ALLOC(
			vector_push(&share->sorted_places, (struct numbered_place){ *place, id }));
	}
	vector_sort(&share->sorted_places, compare_numbered_places);
	return NULL;
}

static void rewind_shares(struct joiner *joiner)
{
	for (unsigned i = 0; i < joiner->count; i++)
		joiner->shares[i].next = 0;
}

static struct error *merge_places(struct joiner *joiner)
{
	struct naming *naming = &joiner->naming;

	for (rewind_shares(joiner);;) {
		const struct numbered_place *least = NULL;
		struct share *owner = NULL;

		for (struct share *share = joiner->shares; share < joiner->shares + joiner->count;
		     share++) {
			if (share->next == share->sorted_places.count)
				continue;
			const struct numbered_place *next =
				&share->sorted_places.items[share->next];

			if (!least || compare_places(&next->place, &least->place) < 0) {
				least = next;
				owner = share;
			}
		}
		if (!least)
			return NULL;
		if (!naming->places.count ||
		    compare_places(&vector_last(&naming->places)->place, &least->place))
			TRY_ALLOC(
				vector_push(&naming->places, (struct named_place){ least->place }));
		owner->places[least->id] = (uint32_t)naming->places.count - 1;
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
	return strcmp(a->name, b->name);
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

/* Gives a row the frames of its places, in new memory if inlined functions make it longer. */
static struct error *expand_row(const struct naming *naming, struct share *share,
				struct profile_row *row)
{
	const uint32_t *places = row->frames;
	uint32_t *frames = (uint32_t *)row->frames;
	size_t depth = 0;
	size_t taken = 0;

	for (; taken < row->depth; taken++) {
		uint32_t count = naming->places.items[share->places[places[taken]]].count;

		if (depth + count > PROFILE_DEPTH_MAX) {
			row->end = STACK_END_DEPTH_LIMIT;
			break;
		}
		depth += count;
	}
	if (depth > taken)
		TRY_ALLOC(frames = arena_alloc(&share->tally->stacks, depth * sizeof(*frames)));
	row->frames = frames;
	row->depth = (uint16_t)depth;
	for (size_t i = 0; i < taken; i++) {
		const struct named_place *named = &naming->places.items[share->places[places[i]]];

		for (uint32_t k = 0; k < named->count; k++)
			*frames++ = naming->frames.items[named->first + k];
	}
	return NULL;
}

static struct error *translate_rows(void *context, size_t job, UNUSED unsigned worker)
{
	struct joiner *joiner = context;
	const struct naming *naming = &joiner->naming;
	struct share *share = &joiner->shares[job];
	size_t place_count = interner_count(&share->tally->places.keys);
	/* By place: its frame, or PROFILE_NONE if it has several. */
	AUTO_FREE uint32_t *only_frames = calloc(place_count + 1, sizeof(*only_frames));
	AUTO_VECTOR VECTOR(uint32_t) frames = { 0 };

	TRY_ALLOC(only_frames);
	for (size_t id = 0; id < place_count; id++) {
		const struct named_place *named = &naming->places.items[share->places[id]];

		only_frames[id] =
			named->count == 1 ? naming->frames.items[named->first] : PROFILE_NONE;
	}
	vector_for_each(row, &share->tally->rows) {
		bool expands = false;

		TRY_ALLOC(vector_reserve(&frames, (size_t)row->depth + 1) && frames.items);
		for (size_t i = 0; i < row->depth; i++) {
			frames.items[i] = only_frames[row->frames[i]];
			expands |= frames.items[i] == PROFILE_NONE;
		}
		if (expands)
			TRY(expand_row(naming, share, row));
		else
			memcpy((uint32_t *)row->frames, frames.items,
			       row->depth * sizeof(uint32_t));
		row->label = share->labels[row->label];
		share->rows[row - share->tally->rows.items] = row_hash(row);
	}
	return NULL;
}

/* The share whose next row, or next sample, comes first in the input. NULL at the end. */
static struct share *earliest_share(struct joiner *joiner, bool of_samples)
{
	struct share *earliest = NULL;
	uint64_t least = 0;

	for (struct share *share = joiner->shares; share < joiner->shares + joiner->count;
	     share++) {
		const struct tally *tally = share->tally;
		const uint64_t *orders =
			of_samples ? tally->sample_orders.items : tally->orders.items;

		if (share->next == (of_samples ? tally->samples.count : tally->rows.count))
			continue;
		if (!earliest || orders[share->next] < least) {
			earliest = share;
			least = orders[share->next];
		}
	}
	return earliest;
}

static struct error *merge_rows(struct joiner *joiner)
{
	CLEANUP(row_index_deinit) struct row_index index = { 0 };
	struct profile_rows *rows = &joiner->profile->rows;
	size_t total = 0;

	for (unsigned i = 0; i < joiner->count; i++)
		total += joiner->shares[i].tally->rows.count;
	TRY_ALLOC(row_index_reserve(&index, total) && vector_reserve(rows, total));
	rewind_shares(joiner);
	for (size_t done = 0, count; done < total; done += count) {
		const struct profile_row *batch[ROW_BATCH];
		uint32_t hashes[ROW_BATCH], *numbers[ROW_BATCH];
		struct share *share;

		for (count = 0; count < ROW_BATCH && (share = earliest_share(joiner, false));
		     count++) {
			batch[count] = &share->tally->rows.items[share->next];
			numbers[count] = &share->rows[share->next++];
			hashes[count] = *numbers[count];
			__builtin_prefetch(batch[count]->frames);
		}
		row_index_prefetch(&index, rows, hashes, count);
		for (size_t i = 0; i < count; i++) {
			const struct profile_row *row =
				row_index_add(&index, rows, batch[i], hashes[i], NULL);

			TRY_ALLOC(row);
			*numbers[i] = (uint32_t)(row - rows->items);
		}
	}
	for (unsigned i = 0; i < joiner->count; i++)
		vector_deinit(&joiner->shares[i].tally->rows);
	return NULL;
}

static struct error *merge_samples(struct joiner *joiner)
{
	rewind_shares(joiner);
	for (struct share *share; (share = earliest_share(joiner, true)); share->next++) {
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

	TRY(workers_for_each(threads, joiner->count, sort_places, joiner));
	TRY(merge_places(joiner));
	TRY(naming_run(&joiner->naming, options, threads, progress, joiner->profile));
	TRY(merge_labels(joiner));
	TRY(workers_for_each(threads, joiner->count, translate_rows, joiner));
	TRY(merge_rows(joiner));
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
		vector_deinit(&share->sorted_places);
		free(share->places);
		free(share->labels);
		free(share->rows);
	}
	vector_deinit(&joiner.naming.places);
	vector_deinit(&joiner.naming.frames);
	return error;
}
