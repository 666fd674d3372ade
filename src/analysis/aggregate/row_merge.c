/* Equal rows have equal hashes, so each thread takes a range of hashes and adds up the rows in it.
 * Those that are left are numbered in order, and copied. Until then a row is known by its id: its
 * index among the rows of all sources, one after the other. */
#include "analysis/aggregate/row_merge.h"

#include "base/containers/memory.h"

enum {
	ROWS_FOR_A_THREAD = 16384
};

/* Rows of one source, between which no other source's belong. */
struct row_range {
	unsigned source;
	size_t start;
	size_t end;
};

struct merger {
	const struct row_source *sources;
	unsigned count;
	struct profile_rows *rows;
	size_t first_ids[WORKERS_MAX + 1];
	unsigned parts;
	/* By id: 0, or one more than the id of an earlier row that it was added to. */
	uint32_t *heirs;
	VECTOR(struct row_range) stretches;
};

struct known_row {
	struct profile_row *row;
	uint64_t order;
	uint32_t *number;
};

/* The hash in the high half, and the id + 1 in the low. */
struct part_table {
	uint64_t *slots;
	size_t mask;
};

static void merger_deinit(struct merger *merger)
{
	free(merger->heirs);
	vector_deinit(&merger->stretches);
}

static struct known_row row_of(const struct merger *merger, size_t id)
{
	unsigned source = 0;

	while (id >= merger->first_ids[source + 1])
		source++;
	const struct tally *tally = merger->sources[source].tally;

	id -= merger->first_ids[source];
	return (struct known_row){ &tally->rows.items[id], tally->orders.items[id],
				   &merger->sources[source].numbers[id] };
}

static size_t part_of(const struct merger *merger, uint32_t hash)
{
	return (size_t)((uint64_t)hash * merger->parts >> 32);
}

static void add_entry(const struct merger *merger, struct part_table table, uint64_t entry)
{
	size_t at = (size_t)(entry >> 32) & table.mask;

	for (; table.slots[at]; at = (at + 1) & table.mask) {
		uint64_t first = table.slots[at], second = entry;

		if ((first ^ second) >> 32)
			continue;
		struct known_row held = row_of(merger, (uint32_t)first - 1);
		struct known_row added = row_of(merger, (uint32_t)second - 1);

		if (!rows_equal(held.row, added.row))
			continue;
		if (added.order < held.order) {
			row_add_up(added.row, held.row);
			merger->heirs[(uint32_t)first - 1] = (uint32_t)second;
			break;
		}
		row_add_up(held.row, added.row);
		merger->heirs[(uint32_t)second - 1] = (uint32_t)first;
		return;
	}
	table.slots[at] = entry;
}

static size_t rows_in_part(const struct merger *merger, size_t part)
{
	size_t count = 0;

	for (const struct row_source *source = merger->sources;
	     source < merger->sources + merger->count; source++)
		for (size_t i = 0; i < source->tally->rows.count; i++)
			count += part_of(merger, source->numbers[i]) == part;
	return count;
}

static struct error *add_up_part(void *context, size_t part, UNUSED unsigned worker)
{
	const struct merger *merger = context;
	size_t capacity = 64;

	for (size_t rows = rows_in_part(merger, part); rows >= capacity / 4 * 3;)
		capacity *= 2;
	AUTO_FREE uint64_t *slots = memory_large_zeroed(capacity, sizeof(*slots));
	struct part_table table = { slots, capacity - 1 };

	TRY_ALLOC(slots);
	for (unsigned source = 0; source < merger->count; source++) {
		const uint32_t *hashes = merger->sources[source].numbers;
		size_t first = merger->first_ids[source];

		for (size_t id = first; id < merger->first_ids[source + 1];) {
			uint64_t batch[ROW_BATCH];
			size_t count = 0;

			for (; count < ROW_BATCH && id < merger->first_ids[source + 1]; id++) {
				batch[count] = (uint64_t)hashes[id - first] << 32 | (id + 1);
				count += part_of(merger, hashes[id - first]) == part;
			}
			for (size_t i = 0; i < count; i++)
				__builtin_prefetch(&slots[(batch[i] >> 32) & table.mask]);
			for (size_t i = 0; i < count; i++)
				add_entry(merger, table, batch[i]);
		}
	}
	return NULL;
}

/* The source whose next row comes first, or `count` at the end. Sets when another's turn comes. */
static unsigned earliest_source(const struct merger *merger, const size_t *next, uint64_t *until)
{
	unsigned earliest = merger->count;
	uint64_t least = UINT64_MAX;

	*until = UINT64_MAX;
	for (unsigned i = 0; i < merger->count; i++) {
		const struct tally *tally = merger->sources[i].tally;

		if (next[i] == tally->rows.count)
			continue;
		uint64_t order = tally->orders.items[next[i]];

		*until = MIN(*until, MAX(order, least));
		if (order <= least) {
			earliest = i;
			least = order;
		}
	}
	return earliest;
}

static struct error *list_stretches(struct merger *merger)
{
	size_t next[WORKERS_MAX] = { 0 };
	uint64_t until;

	for (unsigned i; (i = earliest_source(merger, next, &until)) < merger->count;) {
		const struct row_source *source = &merger->sources[i];
		const struct tally *tally = source->tally;
		struct row_range stretch = { i, next[i] };

		for (; next[i] < tally->rows.count && tally->orders.items[next[i]] <= until;
		     next[i]++) {
			uint32_t heir = merger->heirs[merger->first_ids[i] + next[i]];

			source->numbers[next[i]] = heir ? *row_of(merger, heir - 1).number
							: (uint32_t)merger->rows->count++;
		}
		stretch.end = next[i];
		TRY_ALLOC(vector_push(&merger->stretches, stretch));
	}
	return NULL;
}

static struct error *copy_stretch(void *context, size_t job, UNUSED unsigned worker)
{
	const struct merger *merger = context;
	const struct row_range *stretch = &merger->stretches.items[job];
	const struct row_source *source = &merger->sources[stretch->source];

	for (size_t i = stretch->start; i < stretch->end; i++)
		if (!merger->heirs[merger->first_ids[stretch->source] + i])
			merger->rows->items[source->numbers[i]] = source->tally->rows.items[i];
	return NULL;
}

struct error *rows_merge(const struct row_source *sources, unsigned count, unsigned threads,
			 struct profile_rows *rows)
{
	CLEANUP(merger_deinit) struct merger merger = { sources, count, rows };

	for (unsigned i = 0; i < count; i++)
		merger.first_ids[i + 1] = merger.first_ids[i] + sources[i].tally->rows.count;
	size_t total = merger.first_ids[count];

	TRY_ALLOC(total < INT32_MAX && vector_reserve(rows, total));
	TRY_ALLOC(merger.heirs = memory_large_zeroed(total, sizeof(*merger.heirs)));
	merger.parts = (unsigned)MIN(threads, total / ROWS_FOR_A_THREAD + 1);
	TRY(workers_for_each(merger.parts, merger.parts, add_up_part, &merger));
	TRY(list_stretches(&merger));
	TRY(workers_for_each(merger.parts, merger.stretches.count, copy_stretch, &merger));
	for (unsigned i = 0; i < count; i++)
		vector_deinit(&sources[i].tally->rows);
	return NULL;
}
