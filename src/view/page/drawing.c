#include "view/page/drawing.h"

#include <inttypes.h>

enum {
	/* A source takes about a fortieth of this, and its task about a fifth. */
	PAGE_BYTES_FOR_SOURCE = 1000
};

static const enum page_frame_kind kinds_of_code[] = {
	[CODE_USER] = FRAME_USER,
	[CODE_KERNEL] = FRAME_KERNEL,
	[CODE_JIT] = FRAME_JIT,
	[CODE_UNMAPPED] = FRAME_USER,
	[CODE_PYTHON] = FRAME_PYTHON,
	[CODE_JAVA] = FRAME_JAVA,
	[CODE_JAVASCRIPT] = FRAME_JAVASCRIPT,
};

struct drawing_limits drawing_limits_of(const struct page_options *options)
{
	size_t size = options->size_max ?: PAGE_SIZE_MAX;

	return (struct drawing_limits){
		.size = size,
		.nodes = options->nodes_max ?: PAGE_NODES_MAX,
		.sources = (uint32_t)(size / PAGE_BYTES_FOR_SOURCE),
	};
}

/* Names tell the functions of an object apart. A diff matches them as its table does. */
static struct error *add_function(struct drawing *drawing, struct interner *keys,
				  const struct page_run *run, size_t index, uint32_t *id)
{
	const struct profile *profile = run->profile;
	const struct profile_function *function = &profile->functions.items[index];
	const struct profile_object *object = &profile->objects.items[function->object];
	const struct diff *diff = drawing->options->diff;
	struct drawn_function drawn = {
		.name = diff ? diff->function_names[run - drawing->runs][index] : function->name,
		.object = object->name,
		.kind = kinds_of_code[object->kind],
		.inlined = function->inlined && !diff,
	};

	/* Such addresses are mostly what a walk by frame pointers found in other registers. */
	if (!function->named && object->kind == CODE_UNMAPPED)
		drawn.name = "[unknown]";
	const uintptr_t key[] = {
		(uintptr_t)drawn.name,
		diff ? drawn.kind == FRAME_KERNEL : (uintptr_t)object->path,
		drawn.inlined,
	};

	if (!function->named && drawn.kind == FRAME_USER)
		drawn.kind = FRAME_UNNAMED;
	TRY_ALLOC(interner_add(keys, key, sizeof(key), id));
	if (*id == drawing->functions.count)
		TRY_ALLOC(vector_push(&drawing->functions, drawn));
	drawing->functions.items[*id].object = drawn.object;
	return NULL;
}

static struct error *add_functions(struct drawing *drawing, struct interner *keys,
				   struct page_run *run)
{
	const struct profile *profile = run->profile;
	AUTO_FREE uint32_t *ids = calloc(profile->functions.count + 1, sizeof(*ids));

	run->function_of_frame = arena_array(&drawing->arena, uint32_t, profile->frames.count + 1);
	TRY_ALLOC(ids && run->function_of_frame);
	for (size_t i = 0; i < profile->functions.count; i++)
		TRY(add_function(drawing, keys, run, i, &ids[i]));
	for (size_t i = 0; i < profile->frames.count; i++)
		run->function_of_frame[i] = ids[profile->frames.items[i].function];
	return NULL;
}

static struct error *add_source(struct drawing *drawing, struct interner *keys,
				struct page_source source, uint32_t *id)
{
	struct profile_label *label = &source.label;

	if (drawing->options->diff) {
		/* Ids differ from run to run. */
		label->pid = label->tid = -1;
		label->task = label->process = label->image = PROFILE_NONE;
	}
	const uintptr_t key[] = {
		source.side,
		label->activity,
		(uint32_t)label->pid,
		(uint32_t)label->tid,
		label->task,
		label->image,
		(uintptr_t)label->comm,
		(uintptr_t)label->process_name,
		(uintptr_t)label->image_name,
		(uintptr_t)label->host,
		(uintptr_t)label->title,
	};

	TRY_ALLOC(interner_add(keys, key, sizeof(key), id));
	if (*id == drawing->sources.count)
		TRY_ALLOC(vector_push(&drawing->sources, source));
	return NULL;
}

struct ranked_source {
	uint64_t weight;
	uint32_t id;
};

struct source_tally {
	struct interner keys;
	VECTOR(struct ranked_source) ranks;
};

static void source_tally_deinit(struct source_tally *tally)
{
	interner_deinit(&tally->keys);
	vector_deinit(&tally->ranks);
}

static struct error *add_sources(struct drawing *drawing, struct source_tally *tally,
				 struct page_run *run)
{
	const struct profile *profile = run->profile;
	AUTO_FREE uint64_t *weights = calloc(profile->labels.count + 1, sizeof(*weights));
	uint32_t first_event = PROFILE_NONE;

	run->source_of_label = arena_array(&drawing->arena, uint32_t, profile->labels.count + 1);
	TRY_ALLOC(weights && run->source_of_label);
	vector_for_each(row, &profile->rows)
		weights[row->label] += row->weight;
	for (size_t i = 0; i < profile->labels.count; i++)
		if (weights[i])
			first_event = MIN(first_event, profile->labels.items[i].event);
	if (!drawing->options->diff)
		run->event = first_event;
	for (size_t i = 0; i < profile->labels.count; i++) {
		struct page_source source = { profile->labels.items[i],
					      (enum diff_side)(run - drawing->runs) };
		uint32_t *id = &run->source_of_label[i];

		*id = PROFILE_NONE;
		run->has_other_events |= weights[i] && source.label.event != run->event;
		if (!weights[i] || source.label.event != run->event)
			continue;
		TRY(add_source(drawing, &tally->keys, source, id));
		if (*id == tally->ranks.count)
			TRY_ALLOC(vector_push(&tally->ranks, (struct ranked_source){ .id = *id }));
		tally->ranks.items[*id].weight += weights[i];
		run->weight += weights[i];
	}
	return NULL;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct ranked_source *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->id, b->id);
}

/* Keeps the heaviest sources, and makes the others into one that has no lane. */
static struct error *merge_light_sources(struct drawing *drawing, struct source_tally *tally)
{
	AUTO_FREE uint32_t *ids = calloc(tally->ranks.count, sizeof(*ids));
	AUTO_FREE struct page_source *old = TAKE(drawing->sources.items);
	CLEANUP(interner_deinit) struct interner keys = { 0 };

	vector_deinit(&drawing->sources);
	TRY_ALLOC(ids && old);
	vector_sort(&tally->ranks, compare_ranks);
	for (size_t rank = 0; rank < tally->ranks.count; rank++) {
		uint32_t id = tally->ranks.items[rank].id;
		struct page_source source = old[id];
		struct profile_label *label = &source.label;

		if (rank >= drawing->limits.sources) {
			*label = profile_blank_label(label->event);
			label->activity = old[id].label.activity;
			label->comm = label->process_name = label->image_name = "[others]";
			label->host = old[id].label.host ? label->comm : NULL;
			drawing->omitted.sources++;
		}
		TRY(add_source(drawing, &keys, source, &ids[id]));
	}
	drawing_for_each_run(run, drawing)
		for (size_t i = 0; i < run->profile->labels.count; i++)
			if (run->source_of_label[i] != PROFILE_NONE)
				run->source_of_label[i] = ids[run->source_of_label[i]];
	return NULL;
}

struct error *drawing_init(struct drawing *drawing, const struct page_options *options,
			   struct drawing_limits limits)
{
	CLEANUP(interner_deinit) struct interner function_keys = { 0 };
	CLEANUP(source_tally_deinit) struct source_tally tally = { 0 };

	*drawing = (struct drawing){ options, limits, { { options->profile } }, .run_count = 1 };
	if (options->diff) {
		drawing->run_count = DIFF_SIDES;
		for (size_t side = 0; side < DIFF_SIDES; side++)
			drawing->runs[side] = (struct page_run){ options->diff->profiles[side],
								 options->diff->events[side] };
	}
	drawing_for_each_run(run, drawing) {
		TRY(add_functions(drawing, &function_keys, run));
		TRY(add_sources(drawing, &tally, run));
	}
	if (!drawing->sources.count)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "there are no samples to draw"),
			"Loosen the filters, or record for longer or with a higher -F.");
	return drawing->sources.count > limits.sources ? merge_light_sources(drawing, &tally)
						       : NULL;
}

void drawing_deinit(struct drawing *drawing)
{
	drawing_for_each_run(run, drawing)
		free(run->placements);
	vector_deinit(&drawing->functions);
	vector_deinit(&drawing->sources);
	vector_deinit(&drawing->nodes);
	free(drawing->slots);
	arena_deinit(&drawing->arena);
}

enum sort_key drawing_grouping(const struct drawing *drawing)
{
	const struct page_source *first = drawing->sources.items;

	if (drawing->options->group_by)
		return drawing->options->group_by;
	/* The two programs of a diff may well have two names. */
	if (!drawing->options->diff)
		vector_for_each(source, &drawing->sources)
			if (source->label.image_name != first->label.image_name)
				return SORT_PROGRAM;
	return SORT_NONE;
}

const char *drawing_group_name(struct drawing *drawing, enum sort_key grouping,
			       const struct page_source *source)
{
	const char *name = key_text(grouping, &source->label) ?: "[unknown]";
	int32_t id = label_field(&source->label, key_kinds[grouping].number);

	if (id >= 0)
		return arena_printf(&drawing->arena, "%s (%s %" PRId32 ")", name,
				    grouping == SORT_THREAD ? "tid" : "pid", id);
	return name;
}
