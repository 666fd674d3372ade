#include "analysis/file/missed.h"

static bool is_new_event(const struct missed *missed, const struct schema *schema, uint64_t event)
{
	vector_for_each(known, &missed->events)
		if (known->event == event)
			return false;
	return event < schema->events.count;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return COMPARE(a->first, b->first) ?: COMPARE(a->last, b->last);
}

struct error *missed_load(struct missed *missed, const struct recording *recording,
			  struct notices *notices)
{
	const struct part *part = recording_part(recording, PART_MISSED);
	uint64_t settled = 0;

	if (!part || part->version > MISSED_PART_VERSION)
		return NULL;
	struct cursor cursor = cursor_over(part->bytes, part->size, false);

	for (struct missed_entry entry; missed_part_decode(&cursor, &entry);) {
		if (entry.kind == MISSED_TASK)
			TRY_ALLOC(vector_push(&missed->tasks, entry.task));
		else if (entry.kind == MISSED_GAP && entry.gap.first <= entry.gap.last)
			TRY_ALLOC(vector_push(&missed->gaps, entry.gap));
		else if (entry.kind == MISSED_EVENT &&
			 is_new_event(missed, &recording->schema, entry.event.event))
			TRY_ALLOC(vector_push(&missed->events, entry.event));
	}
	if (cursor.failed)
		TRY_ALLOC(notices_add(notices, NULL,
				      "the account of what the samples miss is damaged"));
	vector_sort(&missed->gaps, compare_gaps);
	vector_for_each(gap, &missed->gaps) {
		settled = MAX(settled, gap->last);
		settled = gap->settled = MAX(settled, gap->settled);
	}
	return NULL;
}

void missed_deinit(struct missed *missed)
{
	vector_deinit(&missed->events);
	vector_deinit(&missed->tasks);
	vector_deinit(&missed->gaps);
}

bool missed_is_in_doubt(const struct missed *missed, uint64_t time)
{
	size_t begun = PARTITION_POINT(missed->gaps.count, i, missed->gaps.items[i].first < time);

	return begun && time <= missed->gaps.items[begun - 1].settled;
}
