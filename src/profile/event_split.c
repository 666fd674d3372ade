#include "profile/event_split.h"

enum {
	/* With so few, a view passes over the others' rows sooner than its own are copied. */
	FEW_EVENTS = 16
};

static void renumbering_deinit(struct renumbering *renumbering)
{
	free(renumbering->new_ids);
	vector_deinit(&renumbering->old_ids);
}

void event_split_deinit(struct event_split *split)
{
	free(split->rows);
	free(split->row_ends);
	renumbering_deinit(&split->labels);
	renumbering_deinit(&split->frames);
	renumbering_deinit(&split->functions);
	vector_deinit(&split->stacks);
	vector_deinit(&split->part.rows);
	vector_deinit(&split->part.labels);
	vector_deinit(&split->part.frames);
	vector_deinit(&split->part.functions);
}

static struct error *renumbering_restart(struct renumbering *renumbering, size_t count)
{
	if (!renumbering->new_ids)
		TRY_ALLOC(renumbering->new_ids = calloc(count + 1, sizeof(uint32_t)));
	vector_for_each(id, &renumbering->old_ids)
		renumbering->new_ids[*id] = 0;
	renumbering->old_ids.count = 0;
	return NULL;
}

static struct error *renumbering_keep(struct renumbering *renumbering, uint32_t id)
{
	if (!renumbering->new_ids[id])
		TRY_ALLOC(vector_push(&renumbering->old_ids, id));
	renumbering->new_ids[id] = 1;
	return NULL;
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void renumbering_settle(struct renumbering *renumbering)
{
	vector_sort(&renumbering->old_ids, compare_ids);
	for (uint32_t i = 0; i < renumbering->old_ids.count; i++)
		renumbering->new_ids[renumbering->old_ids.items[i]] = i + 1;
}

/* The part shares all else with the whole. */
static struct error *start(struct event_split *split)
{
	const struct profile *whole = split->whole;
	struct profile *part = &split->part;

	TRY_ALLOC(split->row_ends = calloc(whole->events.count + 1, sizeof(*split->row_ends)));
	TRY_ALLOC(split->rows = calloc(whole->rows.count + 1, sizeof(*split->rows)));
	vector_for_each(row, &whole->rows)
		split->row_ends[profile_label_of(whole, row)->event + 1]++;
	for (size_t event = 0; event < whole->events.count; event++)
		split->row_ends[event + 1] += split->row_ends[event];
	for (uint32_t i = 0; i < whole->rows.count; i++)
		split->rows
			[split->row_ends[profile_label_of(whole, &whole->rows.items[i])->event]++] =
			i;
	*part = *whole;
	memset(&part->rows, 0, sizeof(part->rows));
	memset(&part->labels, 0, sizeof(part->labels));
	memset(&part->frames, 0, sizeof(part->frames));
	memset(&part->functions, 0, sizeof(part->functions));
	memset(&part->samples, 0, sizeof(part->samples));
	part->index = NULL;
	return NULL;
}

struct error *event_split_rows(struct event_split *split, uint32_t event, const uint32_t **rows,
			       size_t *count)
{
	if (!split->rows)
		TRY(start(split));
	size_t first = event ? split->row_ends[event - 1] : 0;

	*rows = split->rows + first;
	*count = split->row_ends[event] - first;
	return NULL;
}

/* Leaves the rows with their old ids, and makes room for their stacks. */
static struct error *choose(struct event_split *split, uint32_t event)
{
	const struct profile *whole = split->whole;
	size_t count, depths = 0;
	const uint32_t *rows;

	TRY(event_split_rows(split, event, &rows, &count));
	TRY(renumbering_restart(&split->labels, whole->labels.count));
	TRY(renumbering_restart(&split->frames, whole->frames.count));
	TRY(renumbering_restart(&split->functions, whole->functions.count));
	split->part.rows.count = split->stacks.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct profile_row *row = &whole->rows.items[rows[i]];

		TRY_ALLOC(vector_push(&split->part.rows, *row));
		TRY(renumbering_keep(&split->labels, row->label));
		for (size_t position = 0; position < row->depth; position++)
			TRY(renumbering_keep(&split->frames, row->frames[position]));
		depths += row->depth;
	}
	vector_for_each(id, &split->frames.old_ids)
		TRY(renumbering_keep(&split->functions, whole->frames.items[*id].function));
	renumbering_settle(&split->labels);
	renumbering_settle(&split->frames);
	renumbering_settle(&split->functions);
	TRY_ALLOC(vector_reserve(&split->stacks, depths));
	return NULL;
}

static struct error *copy_chosen(struct event_split *split)
{
	const struct profile *whole = split->whole;
	struct profile *part = &split->part;

	part->labels.count = part->frames.count = part->functions.count = 0;
	vector_for_each(id, &split->labels.old_ids)
		TRY_ALLOC(vector_push(&part->labels, whole->labels.items[*id]));
	vector_for_each(id, &split->functions.old_ids)
		TRY_ALLOC(vector_push(&part->functions, whole->functions.items[*id]));
	vector_for_each(id, &split->frames.old_ids) {
		struct profile_frame frame = whole->frames.items[*id];

		frame.function = split->functions.new_ids[frame.function] - 1;
		TRY_ALLOC(vector_push(&part->frames, frame));
	}
	vector_for_each(row, &part->rows) {
		uint32_t *stack = split->stacks.items + split->stacks.count;

		for (size_t position = 0; position < row->depth; position++)
			stack[position] = split->frames.new_ids[row->frames[position]] - 1;
		split->stacks.count += row->depth;
		row->frames = stack;
		row->label = split->labels.new_ids[row->label] - 1;
	}
	return NULL;
}

struct error *event_split_take(struct event_split *split, uint32_t event,
			       const struct profile **profile)
{
	*profile = split->whole;
	if (split->whole->events.count <= FEW_EVENTS)
		return NULL;
	TRY(choose(split, event));
	TRY(copy_chosen(split));
	*profile = &split->part;
	return NULL;
}
