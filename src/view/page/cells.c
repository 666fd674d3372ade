/* The stacks as the page gets them: numbers in LEB128.
 *
 *	cell count, node count
 *	for each node but the root: the distance back to its parent, its function
 *	for each batch: its source, slice, cell count and period, and then its cells
 *	a cell: node * 8 + flags; a function if CELL_LEAF; if the source waits, its owner * 2, and
 *		one more if the stack is cut below that; samples and weight if CELL_IRREGULAR
 *
 * A batch is one source in one slice of time, and a cell is the sum of its rows with one placement.
 * A regular cell is one sample of the batch's period. In a diff, an irregular cell has in place of
 * its samples its variance for each unit of weight, times VARIANCE_SCALE. */
#include <math.h>

#include "base/containers/map.h"
#include "base/containers/memory.h"
#include "profile/owner.h"
#include "view/page/drawing.h"

enum {
	CELL_IRREGULAR = 1,
	CELL_LEAF = 2,
	CELL_MERGED = 4,
	CELL_FLAG_BITS = 3,
	/* Three 32-bit and two 64-bit numbers. */
	CELL_BYTES_MAX = 35,
	PREFETCH_ROWS = 16,
	VARIANCE_SCALE = 1024,
};

struct page_cell {
	uint32_t head;
	uint32_t leaf;
	uint32_t owner; /* PROFILE_NONE unless it is a wait */
	uint64_t samples;
	uint64_t weight;
	double variance;
};

struct cell_batch {
	uint32_t source;
	uint32_t slice;
	size_t first; /* in `order` */
	size_t count;
};

struct packer {
	const struct drawing *drawing;
	const struct page_run *run;
	VECTOR(struct cell_batch) batches;
	uint32_t *order; /* the rows, batch by batch */
	VECTOR(struct page_cell) cells; /* of the batch at hand */
	VECTOR(uint32_t) slots; /* a hash table of those: one more than the index */
};

static void packer_deinit(struct packer *packer)
{
	vector_deinit(&packer->batches);
	free(packer->order);
	vector_deinit(&packer->cells);
	vector_deinit(&packer->slots);
}

static struct error *find_batches(struct packer *packer, uint32_t *batch_of_label)
{
	const struct profile *profile = packer->run->profile;
	CLEANUP(map_deinit) struct map known = { 0 };

	for (size_t i = 0; i < profile->labels.count; i++) {
		uint32_t slice = profile->labels.items[i].slice;
		struct cell_batch batch = { packer->run->source_of_label[i] };

		if (slice != PROFILE_NONE && !packer->drawing->options->diff)
			batch.slice = slice >> packer->drawing->limits.slice_shift;
		struct map_entry *entry = map_insert(&known, map_pair(batch.slice, batch.source));

		TRY_ALLOC(entry);
		if (!entry->value) {
			TRY_ALLOC(vector_push(&packer->batches, batch));
			entry->value = packer->batches.count;
		}
		batch_of_label[i] = (uint32_t)entry->value - 1;
	}
	return NULL;
}

static struct error *sort_rows(struct packer *packer)
{
	const struct profile *profile = packer->run->profile;
	AUTO_FREE uint32_t *batch_of_label = calloc(profile->labels.count + 1, sizeof(uint32_t));
	size_t first = 0;

	packer->order = memory_large((profile->rows.count + 1) * sizeof(*packer->order));
	TRY_ALLOC(batch_of_label && packer->order);
	TRY(find_batches(packer, batch_of_label));
	if (!packer->batches.items)
		return NULL;
	vector_for_each(row, &profile->rows)
		packer->batches.items[batch_of_label[row->label]].count++;
	vector_for_each(batch, &packer->batches) {
		batch->first = first;
		first += batch->count;
		batch->count = 0;
	}
	for (uint32_t row = 0; row < profile->rows.count; row++) {
		struct cell_batch *batch =
			&packer->batches.items[batch_of_label[profile->rows.items[row].label]];

		packer->order[batch->first + batch->count++] = row;
	}
	return NULL;
}

static inline void add_to_cell(struct packer *packer, struct placement place,
			       const struct profile_row *row, bool waits)
{
	const struct page_run *run = packer->run;
	struct page_cell key = { (uint32_t)place.node << CELL_FLAG_BITS |
					 place.merged * CELL_MERGED,
				 .owner = PROFILE_NONE };

	if (waits) {
		uint32_t frame = row->frames[profile_own_position(run->profile, row)];

		key.owner = packer->drawing->functions.items[run->function_of_frame[frame]].number;
		key.owner = key.owner * 2 + place.cut;
	}
	if (place.leaf != PROFILE_NONE) {
		key.head |= CELL_LEAF;
		key.leaf = packer->drawing->functions.items[place.leaf].number;
	}
	for (size_t at = (size_t)hash_number(map_pair(key.head, key.leaf ^ key.owner));; at++) {
		uint32_t *slot = &packer->slots.items[at & (packer->slots.count - 1)];

		if (!*slot) {
			packer->cells.items[packer->cells.count++] = key;
			*slot = (uint32_t)packer->cells.count;
		}
		struct page_cell *cell = &packer->cells.items[*slot - 1];

		if (cell->head == key.head && cell->leaf == key.leaf && cell->owner == key.owner) {
			cell->samples += row->samples;
			cell->weight += row->weight;
			if (packer->drawing->options->diff)
				cell->variance += page_run_variance(run, row);
			return;
		}
	}
}

static struct error *sum_batch(struct packer *packer, const struct cell_batch *batch)
{
	const struct profile_row *rows = packer->run->profile->rows.items;
	const struct placement *placements = packer->run->placements;
	const uint32_t *order = packer->order + batch->first;
	bool waits =
		packer->drawing->sources.items[batch->source].label.activity != ACTIVITY_RUNNING;
	size_t slots = 4;

	while (slots < 3 * batch->count)
		slots *= 2;
	packer->cells.count = packer->slots.count = 0;
	TRY_ALLOC(vector_reserve(&packer->cells, batch->count) &&
		  vector_extend(&packer->slots, slots));
	for (size_t i = 0; i < batch->count; i++) {
		uint32_t ahead = order[MIN(i + PREFETCH_ROWS, batch->count - 1)];

		__builtin_prefetch(&rows[ahead].weight);
		__builtin_prefetch(&placements[ahead]);
		add_to_cell(packer, placements[order[i]], &rows[order[i]], waits);
	}
	return NULL;
}

/* output_uleb128() without its check for room, which is made once a batch. */
static inline char *put_number(char *at, uint64_t number)
{
	for (; number >= 128; number >>= 7)
		*at++ = (char)(number | 128);
	*at++ = (char)number;
	return at;
}

static uint64_t scaled_variance(const struct page_cell *cell)
{
	double scaled = round(cell->variance / (double)MAX(cell->weight, 1) * VARIANCE_SCALE);

	return scaled < 0x1p63 ? (uint64_t)scaled : INT64_MAX;
}

static void write_batch(const struct packer *packer, const struct cell_batch *batch,
			struct output *output)
{
	uint64_t period = packer->cells.items->weight / MAX(packer->cells.items->samples, 1);

	output_uleb128(output, batch->source);
	output_uleb128(output, batch->slice);
	output_uleb128(output, packer->cells.count);
	output_uleb128(output, period);
	char *at = output_room(output, packer->cells.count * CELL_BYTES_MAX);

	if (!at)
		return;
	vector_for_each(cell, &packer->cells) {
		bool irregular = cell->samples != 1 || cell->weight != period;
		uint64_t count =
			packer->drawing->options->diff ? scaled_variance(cell) : cell->samples;

		at = put_number(at, cell->head | irregular * CELL_IRREGULAR);
		if (cell->head & CELL_LEAF)
			at = put_number(at, cell->leaf);
		if (cell->owner != PROFILE_NONE)
			at = put_number(at, cell->owner);
		if (irregular)
			at = put_number(put_number(at, count), cell->weight);
	}
	output->size = (size_t)(at - output->bytes);
}

static struct error *write_run(const struct drawing *drawing, const struct page_run *run,
			       struct output *output, size_t *cell_count)
{
	CLEANUP(packer_deinit) struct packer packer = { drawing, run };

	TRY(sort_rows(&packer));
	vector_for_each(batch, &packer.batches) {
		if (batch->source == PROFILE_NONE || !batch->count)
			continue;
		TRY(sum_batch(&packer, batch));
		write_batch(&packer, batch, output);
		*cell_count += packer.cells.count;
	}
	return output_flush(output);
}

struct error *cells_write(const struct drawing *drawing, struct output *output)
{
	CLEANUP(output_deinit) struct output batches = OUTPUT_TO_MEMORY;
	size_t cell_count = 0;

	drawing_for_each_run(run, drawing)
		TRY(write_run(drawing, run, &batches, &cell_count));
	output_uleb128(output, cell_count);
	output_uleb128(output, drawing->nodes.count);
	for (size_t id = 1; id < drawing->nodes.count; id++) {
		const struct node *node = &drawing->nodes.items[id];

		output_uleb128(output, id - node->parent);
		output_uleb128(output, drawing->functions.items[node->function].number);
	}
	output_bytes(output, batches.bytes, batches.size);
	return output_flush(output);
}
