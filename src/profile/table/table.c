#include "profile/table/table.h"

#include "base/containers/memory.h"
#include "base/workers.h"
#include "profile/table/keys.h"

enum {
	FEWEST_STACKS_A_JOB = 4096,
	MOST_STACKS_A_JOB = 32768,
};

/* The sums of one frame group, within one run of stacks that have the same label group. */
struct table_tally {
	struct table_row row;
	uint32_t last_stack; /* one more than the index of the last stack counted; 0 if unused */
};

struct table_counter {
	struct table_tally *tallies; /* by frame group; inside the next */
	void *block;
	uint32_t *used;
	size_t used_count;
	char apart[CACHE_LINE];
};

struct partial_sums {
	VECTOR(struct table_row) rows;
};

struct table_counting {
	struct table *table;
	struct table_counter counters[WORKERS_MAX];
	struct partial_sums *sums; /* by job */
	size_t job_count;
	size_t job_size;
};

static void counting_deinit(struct table_counting *counting)
{
	for (size_t i = 0; i < ARRAY_SIZE(counting->counters); i++) {
		free(counting->counters[i].block);
		free(counting->counters[i].used);
	}
	for (size_t i = 0; counting->sums && i < counting->job_count; i++)
		vector_deinit(&counting->sums[i].rows);
	free(counting->sums);
}

void table_deinit(struct table *table)
{
	vector_deinit(&table->rows);
	vector_deinit(&table->members);
	free(table->label_groups);
	free(table->frame_groups);
	*table = (struct table){ 0 };
}

static struct error *list_members(struct table *table)
{
	const struct profile *profile = table->profile;
	AUTO_FREE size_t *starts = calloc((size_t)table->label_group_count + 1, sizeof(*starts));

	TRY_ALLOC(starts);
	vector_for_each(stack, &profile->rows) {
		if (profile_label_of(profile, stack)->event != table->options.event)
			continue;
		starts[table->label_groups[stack->label] + 1]++;
		amount_add(&table->total, (struct amount){ stack->weight, stack->samples });
	}
	for (uint32_t group = 0; group < table->label_group_count; group++)
		starts[group + 1] += starts[group];
	if (!starts[table->label_group_count])
		return NULL;
	TRY_ALLOC(vector_extend(&table->members, starts[table->label_group_count]));
	for (uint32_t i = 0; i < profile->rows.count; i++) {
		const struct profile_row *stack = &profile->rows.items[i];

		if (profile_label_of(profile, stack)->event == table->options.event)
			table->members.items[starts[table->label_groups[stack->label]]++] = i;
	}
	return NULL;
}

uint32_t table_own_position(const struct table *table, const struct profile_row *stack)
{
	uint32_t own = profile_own_position(table->profile, stack);

	return table->options.own_skips_inlined ? profile_real_position(table->profile, stack, own)
						: own;
}

static inline struct table_row *count_frame(struct table_counter *counter, uint32_t group,
					    const struct profile_row *stack, uint32_t stamp,
					    uint32_t position)
{
	struct table_tally *tally = &counter->tallies[group];
	struct table_row *row = &tally->row;

	if (UNLIKELY(!tally->last_stack)) {
		counter->used[counter->used_count++] = group;
		*row = (struct table_row){ .label = stack->label,
					   .frame = stack->frames[position] };
	}
	if (LIKELY(tally->last_stack != stamp)) {
		tally->last_stack = stamp;
		amount_add(&row->inclusive, (struct amount){ stack->weight, stack->samples });
		row->stacks++;
	}
	row->depth_below = (uint16_t)MAX(row->depth_below, position + 1);
	row->depth_above = (uint16_t)MAX(row->depth_above, stack->depth - position);
	return row;
}

static void count_stack(const struct table *table, struct table_counter *counter, uint32_t index)
{
	const struct profile_row stack = table->profile->rows.items[index];
	const uint32_t *groups = table->frame_groups;
	uint32_t own = table_own_position(table, &stack);
	struct table_row *row =
		count_frame(counter, groups[stack.frames[own]], &stack, index + 1, own);

	amount_add(&row->own, (struct amount){ stack.weight, stack.samples });
	row->depth_below = MAX(row->depth_below, stack.depth);
	row->depth_above = MAX(row->depth_above, stack.depth);
	if (!table->options.inclusive)
		return;
	for (uint32_t position = 0; position < stack.depth; position++)
		count_frame(counter, groups[stack.frames[position]], &stack, index + 1, position);
}

static struct error *hand_over(struct table_counter *counter, struct partial_sums *sums)
{
	TRY_ALLOC(vector_reserve(&sums->rows, counter->used_count));
	for (size_t i = 0; i < counter->used_count; i++) {
		struct table_tally *tally = &counter->tallies[counter->used[i]];

		sums->rows.items[sums->rows.count++] = tally->row;
		tally->last_stack = 0;
	}
	counter->used_count = 0;
	return NULL;
}

static struct error *count_job(void *context, size_t job, unsigned worker)
{
	struct table_counting *counting = context;
	const struct table *table = counting->table;
	struct table_counter *counter = &counting->counters[worker];
	size_t end = MIN((job + 1) * counting->job_size, table->members.count);
	uint32_t current = PROFILE_NONE;

	if (!counter->block)
		TRY_ALLOC(counter->block =
				  calloc(table->frame_group_count +
						 CACHE_LINE / sizeof(struct table_tally) + 1,
					 sizeof(struct table_tally)));
	counter->tallies = memory_first_line(counter->block);
	if (!counter->used)
		TRY_ALLOC(counter->used = calloc(table->frame_group_count, sizeof(uint32_t)));
	for (size_t i = job * counting->job_size; i < end; i++) {
		uint32_t index = table->members.items[i];
		uint32_t group = table->label_groups[table->profile->rows.items[index].label];

		if (group != current)
			TRY(hand_over(counter, &counting->sums[job]));
		current = group;
		if (i + 8 < end)
			__builtin_prefetch(
				table->profile->rows.items[table->members.items[i + 8]].frames);
		count_stack(table, counter, index);
	}
	return hand_over(counter, &counting->sums[job]);
}

static void add_row(struct table_row *sum, const struct table_row *part)
{
	amount_add(&sum->own, part->own);
	amount_add(&sum->inclusive, part->inclusive);
	sum->stacks += part->stacks;
	sum->depth_below = MAX(sum->depth_below, part->depth_below);
	sum->depth_above = MAX(sum->depth_above, part->depth_above);
}

/* The partial sums come by label group, so an index below `first` is an earlier group's. */
static struct error *add_up(struct table *table, const struct table_counting *counting)
{
	AUTO_FREE size_t *ends = calloc((size_t)table->frame_group_count + 1, sizeof(*ends));
	uint32_t current = PROFILE_NONE;
	size_t first = 0, most = 0;

	for (size_t job = 0; job < counting->job_count; job++)
		most = MAX(most, counting->sums[job].rows.count);
	TRY_ALLOC(ends && vector_reserve(&table->rows, 2 * most));
	for (size_t job = 0; job < counting->job_count; job++) {
		vector_for_each(part, &counting->sums[job].rows) {
			size_t *end = &ends[table->frame_groups[part->frame]];

			if (table->label_groups[part->label] != current)
				first = table->rows.count;
			current = table->label_groups[part->label];
			if (*end > first) {
				add_row(&table->rows.items[*end - 1], part);
			} else {
				TRY_ALLOC(vector_push(&table->rows, *part));
				*end = table->rows.count;
			}
		}
	}
	return NULL;
}

struct error *table_init(struct table *table, const struct profile *profile,
			 const struct table_options *options)
{
	CLEANUP(counting_deinit) struct table_counting counting = { .table = table };
	unsigned threads = workers_count(options->threads);

	*table = (struct table){ .profile = profile, .options = *options };
	TRY(table_find_groups(table));
	TRY(list_members(table));
	counting.job_size = MIN(MAX(table->members.count / threads + 1, FEWEST_STACKS_A_JOB),
				MOST_STACKS_A_JOB);
	counting.job_count = (table->members.count + counting.job_size - 1) / counting.job_size;
	TRY_ALLOC(counting.sums = calloc(counting.job_count + 1, sizeof(*counting.sums)));
	TRY(workers_for_each(threads, counting.job_count, count_job, &counting));
	TRY(add_up(table, &counting));
	return table_sort(table, options->order);
}
