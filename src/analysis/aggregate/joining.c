#include "analysis/aggregate/joining.h"

#include "analysis/aggregate/naming.h"
#include "analysis/aggregate/row_merge.h"
#include "base/containers/radix.h"

/* A tally on its way into the profile. */
struct share {
	struct tally *tally;
	struct radix_item *sorted_locations;
	uint32_t *locations; /* by its own id: the index in the naming */
	uint32_t *labels;
	uint32_t *rows; /* by its own row: the hash, and then the row in the profile */
	size_t next;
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

/* The words of an order that does not depend on which thread met what first. */
enum order_word {
	BY_OBJECT,
	BY_GENERATION,
	BY_OFFSET,
	BY_RETURN,
	ORDER_WORDS,
};

static inline uint64_t order_word(const struct stack_location *where, enum order_word word)
{
	switch (word) {
	case BY_OBJECT:
		return (uint64_t)where->kind << 33 |
		       (where->object ? object_id(where->object) + UINT64_C(1) : 0);
	case BY_GENERATION:
		return where->generation;
	case BY_OFFSET:
		return stack_location_code_offset(where);
	default:
		return where->is_return;
	}
}

static int compare_locations(const struct stack_location *a, const struct stack_location *b)
{
	bool same_object = a->object == b->object && a->kind == b->kind;
	int order = 0;

	for (enum order_word word = same_object ? BY_GENERATION : BY_OBJECT;
	     !order && word < ORDER_WORDS; word++)
		order = COMPARE(order_word(a, word), order_word(b, word));
	return order;
}

static void sort_from_word(const struct stack_location *list, struct radix_item *items,
			   struct radix_item *spare, size_t count, enum order_word word)
{
	for (size_t i = 0; i < count; i++)
		items[i].key = order_word(&list[items[i].index], word);
	radix_sort(items, spare, count);
	for (size_t i = 0, run; word + 1 < ORDER_WORDS && i < count; i += run) {
		run = radix_run(items + i, count - i);
		if (run > 1)
			sort_from_word(list, items + i, spare, run, word + 1);
	}
}

static struct error *sort_locations(void *context, size_t job, UNUSED unsigned worker)
{
	struct share *share = &((struct joiner *)context)->shares[job];
	const struct tally *tally = share->tally;

	TRY(tally_close(share->tally));
	size_t count = tally->locations.list.count;
	AUTO_FREE struct radix_item *spare = calloc(count + 1, sizeof(*spare));

	share->sorted_locations = calloc(count + 1, sizeof(*share->sorted_locations));
	share->locations = calloc(count + 1, sizeof(uint32_t));
	share->labels = calloc(interner_count(&tally->labels) + 1, sizeof(uint32_t));
	share->rows = calloc(tally->rows.count + 1, sizeof(uint32_t));
	TRY_ALLOC(spare && share->sorted_locations && share->locations && share->labels &&
		  share->rows);
	for (size_t id = 0; id < count; id++)
		share->sorted_locations[id].index = id;
	sort_from_word(tally->locations.list.items, share->sorted_locations, spare, count,
		       BY_OBJECT);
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
		const struct stack_location *least = NULL;
		struct share *owner = NULL;

		for (struct share *share = joiner->shares; share < joiner->shares + joiner->count;
		     share++) {
			if (share->next == share->tally->locations.list.count)
				continue;
			const struct stack_location *next =
				&share->tally->locations.list
					 .items[share->sorted_locations[share->next].index];

			if (!least || compare_locations(next, least) < 0) {
				least = next;
				owner = share;
			}
		}
		if (!least)
			return NULL;
		if (!naming->locations.count ||
		    compare_locations(&vector_last(&naming->locations)->where, least))
			TRY_ALLOC(
				vector_push(&naming->locations, (struct named_location){ *least }));
		owner->locations[owner->sorted_locations[owner->next].index] =
			(uint32_t)naming->locations.count - 1;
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
	size_t location_count = share->tally->locations.list.count;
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
		free(share->sorted_locations);
		free(share->locations);
		free(share->labels);
		free(share->rows);
	}
	vector_deinit(&joiner.naming.locations);
	vector_deinit(&joiner.naming.frames);
	return error;
}
