/* A tree of all stacks can have millions of nodes, most of them far thinner than a pixel. This one
 * grows from the heavy rows and from a scattering of the others, until it is full. It then holds
 * every common path, fits the cache, and can be shared by the threads that walk all rows down it.
 * So the weight of every node is exact, and only the choice of the rare ones is left to chance. */
#include "base/containers/map.h"
#include "base/containers/memory.h"
#include "base/workers.h"
#include "profile/owner.h"
#include "view/page/drawing.h"

enum {
	/* A row is heavy if it has this part of its run's weight. */
	HEAVY_PART = 8192,
	FIRST_GROWTH_ROWS = 65536,
	ROWS_IN_JOB = 16384,
	/* Each has tables as large as the profile's. */
	PLACERS_MAX = 8,
	PREFETCH_ROWS = 12,
	SLOTS_FOR_NODE = 4,
	FIRST_SLOTS = 256,
};

static inline uint32_t *slot_of(const struct drawing *drawing, uint32_t parent, uint32_t function)
{
	uint64_t hash = map_pair(parent, function) * UINT64_C(0x9e3779b97f4a7c15);

	for (size_t at = (size_t)(hash >> 36);; at++) {
		uint32_t *slot = &drawing->slots[at & drawing->slot_mask];
		const struct node *node = &drawing->nodes.items[*slot];

		if (!*slot || (node->parent == parent && node->function == function))
			return slot;
	}
}

/* Follows a stack from its root, and gives the number of frames that the tree lacks. */
static inline size_t descend(const struct drawing *drawing, const struct page_run *run,
			     const struct profile_row *row, uint32_t *end)
{
	const struct node *nodes = drawing->nodes.items;
	uint32_t node = drawing->sources.items[run->source_of_label[row->label]].root;
	size_t left = row->depth;

	for (; left; left--) {
		uint32_t function = run->function_of_frame[row->frames[left - 1]];
		/* Paths are added whole, so the likeliest child is the next node. */
		uint32_t child = node + 1;

		if (nodes[child].parent != node || nodes[child].function != function)
			child = *slot_of(drawing, node, function);
		if (!child)
			break;
		node = child;
	}
	*end = node;
	return left;
}

/* A node that follows its parent needs no slot. Most do, which keeps the table in the cache. */
static void index_node(struct drawing *drawing, uint32_t id)
{
	const struct node *node = &drawing->nodes.items[id];

	if (node->parent + 1 == id)
		return;
	*slot_of(drawing, node->parent, node->function) = id;
	drawing->slots_used++;
}

/* allocate() left room for it, for the mark that ends the nodes, and for the slots to double. */
static uint32_t add_node(struct drawing *drawing, uint32_t parent, uint32_t function)
{
	uint32_t id = (uint32_t)drawing->nodes.count++;

	drawing->nodes.items[id] = (struct node){ parent, function };
	drawing->nodes.items[id + 1] = (struct node){ PROFILE_NONE, PROFILE_NONE };
	if (id)
		index_node(drawing, id);
	if (drawing->slots_used > drawing->slot_mask / SLOTS_FOR_NODE) {
		memset(drawing->slots, 0, (drawing->slot_mask + 1) * sizeof(*drawing->slots));
		drawing->slot_mask = 2 * drawing->slot_mask + 1;
		drawing->slots_used = 0;
		for (uint32_t other = 1; other <= id; other++)
			index_node(drawing, other);
	}
	return id;
}

static bool is_full(const struct drawing *drawing)
{
	return drawing->nodes.count >= drawing->limits.nodes;
}

static void grow_by_row(struct drawing *drawing, const struct page_run *run,
			const struct profile_row *row)
{
	uint32_t node;

	if (run->source_of_label[row->label] == PROFILE_NONE || is_full(drawing))
		return;
	for (size_t left = descend(drawing, run, row, &node); left && !is_full(drawing); left--)
		node = add_node(drawing, node, run->function_of_frame[row->frames[left - 1]]);
}

/* Takes rows from all over, and from both runs in turn, so that no stretch of time is favoured. */
static void grow_scattered(struct drawing *drawing, size_t most, bool only_unplaced)
{
	/* A prime above any count of rows: its multiples meet each row once. */
	const uint64_t stride = UINT64_C(2654435761);
	bool any = true;

	for (uint64_t step = 0; any && step < most && !is_full(drawing); step++) {
		any = false;
		drawing_for_each_run(run, drawing) {
			if (step >= run->profile->rows.count)
				continue;
			size_t row = (size_t)(step * stride % run->profile->rows.count);

			any = true;
			if (!only_unplaced || run->placements[row].leaf != PROFILE_NONE)
				grow_by_row(drawing, run, &run->profile->rows.items[row]);
		}
	}
}

struct placer {
	uint64_t *frame_weights;
	uint64_t *hidden; /* by function */
	double *hidden_variances; /* likewise; NULL unless it is a diff */
	uint32_t *last_row; /* by function: one more than the last row that counted for it */
	uint64_t merged_weight;
	bool lacks_nodes;
};

struct placing {
	const struct drawing *drawing;
	const struct page_run *run;
	struct placer placers[PLACERS_MAX];
};

/* Notes what the page needs to make each function's total exact again. */
static void count_hidden(struct placer *placer, const struct page_run *run, size_t index,
			 size_t missing, uint32_t leaf)
{
	const struct profile_row *row = &run->profile->rows.items[index];
	const uint32_t *function_of = run->function_of_frame, *frames = row->frames;
	uint32_t *last_row = placer->last_row;
	uint64_t *hidden = placer->hidden, weight = row->weight;
	uint32_t mark = (uint32_t)index + 1;
	double *variances = placer->hidden_variances;
	double variance = variances ? page_run_variance(run, row) : 0;

	last_row[leaf] = mark;
	for (size_t i = missing; i < row->depth; i++)
		last_row[function_of[frames[i]]] = mark;
	for (size_t i = 0; i < missing; i++) {
		uint32_t function = function_of[frames[i]];

		if (UNLIKELY(variances != NULL) && last_row[function] != mark)
			variances[function] += variance;
		hidden[function] += last_row[function] != mark ? weight : 0;
		last_row[function] = mark;
	}
	placer->merged_weight += row->weight;
}

static struct error *place_rows(void *context, size_t job, unsigned worker)
{
	struct placing *placing = context;
	struct placer placer = placing->placers[worker];
	const struct page_run *run = placing->run;
	const struct profile_row *rows = run->profile->rows.items;
	size_t end = MIN((job + 1) * ROWS_IN_JOB, run->profile->rows.count);

	for (size_t index = job * ROWS_IN_JOB; index < end; index++) {
		const struct profile_row *row = &rows[index];
		const struct profile_row *ahead = &rows[MIN(index + PREFETCH_ROWS, end - 1)];
		uint32_t node = 0, leaf = PROFILE_NONE, own = 0;
		size_t missing = 0;

		__builtin_prefetch(ahead->frames);
		__builtin_prefetch(ahead->frames + ahead->depth / 2);
		__builtin_prefetch(ahead->frames + ahead->depth - 1);
		if (run->source_of_label[row->label] != PROFILE_NONE) {
			own = profile_own_position(run->profile, row);
			placer.frame_weights[row->frames[own]] += row->weight;
			missing = descend(placing->drawing, run, row, &node);
		}
		/* The leaf is the owner, unless the tree has that. */
		size_t kept = own < missing ? own : 0;

		if (missing) {
			leaf = run->function_of_frame[row->frames[kept]];
			placer.lacks_nodes = true;
		}
		if (missing > 1)
			count_hidden(&placer, run, index, missing, leaf);
		run->placements[index] =
			(struct placement){ node, missing > kept + 1, kept > 0, leaf };
	}
	placing->placers[worker] = placer;
	return NULL;
}

static struct error *place_run(struct drawing *drawing, struct page_run *run, bool *lacks_nodes)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct placing placing = { drawing, run };
	size_t frames = run->profile->frames.count, functions = drawing->functions.count;
	size_t jobs = (run->profile->rows.count + ROWS_IN_JOB - 1) / ROWS_IN_JOB;
	unsigned workers = workers_count(drawing->options->threads);

	/* A sum of variances depends on its order. */
	if (drawing->options->diff)
		workers = 1;
	workers = (unsigned)MAX(1, MIN(MIN(workers, PLACERS_MAX), jobs));
	for (struct placer *placer = placing.placers; placer < placing.placers + workers;
	     placer++) {
		placer->frame_weights = arena_array(&arena, uint64_t, frames + 1);
		placer->hidden = arena_array(&arena, uint64_t, functions);
		placer->last_row = arena_array(&arena, uint32_t, functions);
		TRY_ALLOC(placer->frame_weights && placer->hidden && placer->last_row);
		if (drawing->options->diff)
			TRY_ALLOC(placer->hidden_variances =
					  arena_array(&arena, double, functions));
	}
	TRY(workers_for_each(workers, jobs, place_rows, &placing));
	TRY_ALLOC(run->frame_weights = arena_array(&drawing->arena, uint64_t, frames + 1));
	run->merged_weight = 0;
	for (struct placer *placer = placing.placers; placer < placing.placers + workers;
	     placer++) {
		for (size_t i = 0; i < frames; i++)
			run->frame_weights[i] += placer->frame_weights[i];
		for (size_t i = 0; i < functions; i++)
			drawing->functions.items[i].hidden[run - drawing->runs] +=
				placer->hidden[i];
		for (size_t i = 0; placer->hidden_variances && i < functions; i++)
			drawing->functions.items[i].hidden_variance += placer->hidden_variances[i];
		run->merged_weight += placer->merged_weight;
		*lacks_nodes |= placer->lacks_nodes;
	}
	return NULL;
}

static struct error *place_all(struct drawing *drawing, bool *lacks_nodes)
{
	vector_for_each(function, &drawing->functions) {
		function->hidden[DIFF_BEFORE] = function->hidden[DIFF_AFTER] = 0;
		function->hidden_variance = 0;
	}
	drawing_for_each_run(run, drawing)
		TRY(place_run(drawing, run, lacks_nodes));
	return NULL;
}

static struct error *add_groups(struct drawing *drawing, enum sort_key grouping)
{
	CLEANUP(interner_deinit) struct interner names = { 0 };

	vector_for_each(source, &drawing->sources) {
		struct drawn_function group = { drawing_group_name(drawing, grouping, source), "",
						FRAME_GROUP };
		uint32_t id;

		TRY_ALLOC(group.name && interner_add(&names, group.name, strlen(group.name), &id));
		source->root = id + 1;
		if (source->root < drawing->nodes.count)
			continue;
		TRY_ALLOC(vector_push(&drawing->functions, group));
		add_node(drawing, 0, (uint32_t)drawing->functions.count - 1);
	}
	return NULL;
}

static struct error *allocate(struct drawing *drawing)
{
	size_t most = drawing->limits.nodes + drawing->sources.count + 2, slots = FIRST_SLOTS;

	while (slots <= SLOTS_FOR_NODE * most)
		slots *= 2;
	drawing->slot_mask = FIRST_SLOTS - 1;
	drawing->slots = calloc(slots, sizeof(*drawing->slots));
	TRY_ALLOC(drawing->slots && vector_reserve(&drawing->nodes, most));
	drawing_for_each_run(run, drawing) {
		size_t rows = run->profile->rows.count + 1;

		TRY_ALLOC(run->placements = memory_large(rows * sizeof(*run->placements)));
	}
	return NULL;
}

struct error *tree_build(struct drawing *drawing, enum sort_key grouping)
{
	bool lacks_nodes = false;

	TRY(allocate(drawing));
	add_node(drawing, 0, PROFILE_NONE);
	if (grouping != SORT_NONE)
		TRY(add_groups(drawing, grouping));
	drawing_for_each_run(run, drawing)
		vector_for_each(row, &run->profile->rows)
			if (row->weight > run->weight / HEAVY_PART)
				grow_by_row(drawing, run, row);
	grow_scattered(drawing, FIRST_GROWTH_ROWS, false);
	TRY(place_all(drawing, &lacks_nodes));
	if (!lacks_nodes || is_full(drawing))
		return NULL;
	grow_scattered(drawing, SIZE_MAX, true);
	return place_all(drawing, &lacks_nodes);
}
