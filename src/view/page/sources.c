/* Who ran: the sources of a drawing, and the groups that they fall into. */
#include <inttypes.h>

#include "view/page/drawing.h"

static const char others[] = "[others]";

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
		source.is_merged,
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

/* The tasks and processes that have a lane. */
struct kept_lanes {
	struct map tasks;
	struct map processes;
};

static void kept_lanes_deinit(struct kept_lanes *kept)
{
	map_deinit(&kept->tasks);
	map_deinit(&kept->processes);
}

/* What is left of a light source. With `kept`, that is enough for it to count in the lanes of its
 * program, process and thread, where those have one. */
static struct page_source merged_source(struct page_source source, const struct kept_lanes *kept)
{
	struct profile_label old = source.label, *label = &source.label;

	source.is_merged = true;
	*label = profile_blank_label(old.event);
	label->activity = old.activity;
	label->comm = label->process_name = label->image_name = others;
	label->host = old.host && !kept ? others : old.host;
	label->title = old.title ? others : NULL;
	if (!kept)
		return source;
	label->image_name = old.image_name;
	if (old.process != PROFILE_NONE && map_find(&kept->processes, old.process)) {
		label->pid = old.pid;
		label->process = old.process;
		label->process_name = old.process_name;
		label->image = old.image;
	}
	if (old.task != PROFILE_NONE && map_find(&kept->tasks, old.task)) {
		label->tid = old.tid;
		label->task = old.task;
	}
	return source;
}

/* Keeps the heaviest sources, and makes the others into as few as the lanes allow. */
static struct error *merge_light_sources(struct drawing *drawing, struct source_tally *tally)
{
	AUTO_FREE uint32_t *ids = calloc(tally->ranks.count, sizeof(*ids));
	AUTO_FREE struct page_source *old = TAKE(drawing->sources.items);
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	CLEANUP(kept_lanes_deinit) struct kept_lanes kept = { 0 };
	size_t most = drawing->limits.sources;

	vector_deinit(&drawing->sources);
	TRY_ALLOC(ids && old);
	vector_sort(&tally->ranks, compare_ranks);
	for (size_t rank = 0; rank < tally->ranks.count; rank++) {
		uint32_t id = tally->ranks.items[rank].id;
		struct page_source source = old[id];

		if (rank < most) {
			TRY_ALLOC(map_insert(&kept.tasks, source.label.task) &&
				  map_insert(&kept.processes, source.label.process));
		} else {
			bool has_room = drawing->sources.count < 2 * most;

			source = merged_source(source, has_room ? &kept : NULL);
			drawing->omitted.sources++;
			drawing->omitted.from_lanes += !has_room;
		}
		TRY(add_source(drawing, &keys, source, &ids[id]));
	}
	drawing_for_each_run(run, drawing)
		for (size_t i = 0; i < run->profile->labels.count; i++)
			if (run->source_of_label[i] != PROFILE_NONE)
				run->source_of_label[i] = ids[run->source_of_label[i]];
	return NULL;
}

static struct error *name_threads(struct drawing *drawing)
{
	vector_for_each(source, &drawing->sources) {
		struct map_entry *entry =
			map_insert(&drawing->thread_names, (uint32_t)source->label.tid);

		TRY_ALLOC(entry);
		entry->pointer = entry->pointer ?: (void *)source->label.comm;
	}
	return NULL;
}

struct error *sources_find(struct drawing *drawing)
{
	CLEANUP(source_tally_deinit) struct source_tally tally = { 0 };

	drawing_for_each_run(run, drawing)
		TRY(add_sources(drawing, &tally, run));
	if (!drawing->sources.count)
		return error_with_remedy(
			error_new(ERROR_NOT_FOUND, "there are no samples to draw"),
			"Loosen the filters, or record for longer or with a higher -F.");
	if (drawing->sources.count > drawing->limits.sources)
		TRY(merge_light_sources(drawing, &tally));
	return drawing->options->timeline ? NULL : name_threads(drawing);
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

unsigned task_life(const struct task *task)
{
	unsigned life = 1;

	while ((task = task->earlier))
		life++;
	return life;
}

unsigned process_life(const struct process *process)
{
	unsigned life = 1;

	while ((process = process->earlier))
		life++;
	return life;
}

const char *drawing_group_name(struct drawing *drawing, enum sort_key grouping,
			       const struct page_source *source)
{
	const struct timeline *timeline = drawing->options->timeline;
	const struct profile_label *label = &source->label;
	const char *name = key_text(grouping, label), *kind = "pid";
	int32_t id = label_field(label, key_kinds[grouping].number);
	unsigned life = 1;

	if (id < 0)
		return name ?: "[unknown]";
	/* A thread stays one group through its renames, and goes by the name of its lane. */
	if (grouping == SORT_THREAD) {
		kind = "tid";
		name = map_pointer(&drawing->thread_names, (uint32_t)id) ?: name;
		if (timeline && label->task != PROFILE_NONE) {
			name = task_last_name(timeline_task(timeline, label->task));
			life = task_life(timeline_task(timeline, label->task));
		}
	} else if (timeline && label->process != PROFILE_NONE) {
		life = process_life(timeline_process(timeline, label->process));
	}
	name = name ?: "[unknown]";
	if (life > 1)
		return arena_printf(&drawing->arena, "%s (%s %" PRId32 "#%u)", name, kind, id,
				    life);
	return arena_printf(&drawing->arena, "%s (%s %" PRId32 ")", name, kind, id);
}
