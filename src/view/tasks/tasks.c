#include "view/tasks/tasks.h"

#include "analysis/file/selection.h"
#include "base/workers.h"

struct task_counting {
	struct task_tree *tree;
	struct selection selection;
	pthread_mutex_t lock; /* of the tree's counts */
};

/* Samples in a row that have the same moment. */
struct task_run {
	struct moment moment;
	uint64_t time;
	uint64_t samples;
};

static void counting_deinit(struct task_counting *counting)
{
	selection_deinit(&counting->selection);
}

void task_tree_deinit(struct task_tree *tree)
{
	vector_deinit(&tree->entries);
	free(tree->process_samples);
	free(tree->image_samples);
	free(tree->task_samples);
	free(tree->name_samples);
	free(tree->first_names);
	free(tree->title_samples);
	free(tree->first_titles);
	*tree = (struct task_tree){ 0 };
}

static void add_run(struct task_counting *counting, const struct task_run *run)
{
	const struct task *task = run->moment.task;
	struct task_tree *tree = counting->tree;
	LOCKED(&counting->lock);

	tree->samples += run->samples;
	if (!task)
		return;
	size_t names = PARTITION_POINT(task->name_count, i, task->names[i].time <= run->time);
	const struct image *image = run->moment.image;
	size_t titles = PARTITION_POINT(image->title_count, i, image->titles[i].time <= run->time);

	if (titles)
		tree->title_samples[tree->first_titles[image->id] + titles - 1] += run->samples;
	tree->process_samples[task->process->id] += run->samples;
	tree->image_samples[image->id] += run->samples;
	tree->task_samples[task->id] += run->samples;
	if (task->name_count && run->moment.name != task->placeholder)
		tree->name_samples[tree->first_names[task->id] + (names ? names - 1 : 0)] +=
			run->samples;
}

static struct error *count_chunk(void *context, struct sample_chunk chunk)
{
	struct task_counting *counting = context;
	const struct schema *schema = &counting->tree->analysis->recording->schema;
	struct resolved_sample resolved;
	struct task_run run = { 0 };
	struct sample sample;
	bool passes;

	while (record_walk_next_sample(&chunk.walk, schema, &sample)) {
		resolver_sample(chunk.resolver, &sample, &resolved);
		TRY(selection_try_sample(&counting->selection, chunk.resolver, &resolved, &passes));
		if (!passes)
			continue;
		if (resolved.moment.task != run.moment.task ||
		    resolved.moment.from != run.moment.from) {
			add_run(counting, &run);
			run = (struct task_run){ resolved.moment, sample.origin.time };
		}
		run.samples++;
	}
	add_run(counting, &run);
	return NULL;
}

static struct error *make_room_for_titles(struct task_tree *tree, const struct timeline *timeline)
{
	size_t images = timeline_image_count(timeline), titles = 0;

	TRY_ALLOC(tree->first_titles = calloc(images + 1, sizeof(size_t)));
	for (size_t id = 0; id < images; id++) {
		tree->first_titles[id] = titles;
		titles += timeline_image(timeline, id)->title_count;
	}
	TRY_ALLOC(tree->title_samples = calloc(titles + 1, sizeof(uint64_t)));
	return NULL;
}

static struct error *count_samples(struct task_tree *tree, const struct filter *filter)
{
	CLEANUP(counting_deinit)
	struct task_counting counting = { tree, .lock = PTHREAD_MUTEX_INITIALIZER };
	const struct analysis *analysis = tree->analysis;
	const struct timeline *timeline = analysis->model.timeline;
	size_t tasks = timeline_task_count(timeline), names = 0;

	TRY_ALLOC(tree->first_names = calloc(tasks + 1, sizeof(size_t)));
	for (size_t id = 0; id < tasks; id++) {
		tree->first_names[id] = names;
		names += timeline_task(timeline, id)->name_count;
	}
	tree->process_samples = calloc(timeline_process_count(timeline) + 1, sizeof(uint64_t));
	tree->image_samples = calloc(timeline_image_count(timeline) + 1, sizeof(uint64_t));
	tree->task_samples = calloc(tasks + 1, sizeof(uint64_t));
	tree->name_samples = calloc(names + 1, sizeof(uint64_t));
	TRY_ALLOC(tree->process_samples && tree->image_samples && tree->task_samples &&
		  tree->name_samples);
	TRY(make_room_for_titles(tree, timeline));
	TRY(selection_init(&counting.selection, filter, analysis));
	return analysis_for_each_chunk(analysis, analysis->threads, count_chunk, &counting);
}

static bool is_listed(const struct task_tree *tree, const struct filter *filter,
		      const struct process *process)
{
	bool narrows = filter->events || filter->comms || filter->pids || filter->tids ||
		       filter->cpus || filter->objects || filter->symbols || filter->times ||
		       filter->hosts || tree->analysis->recording->has_chosen_span;

	return !narrows || tree->process_samples[process->id] ||
	       (filter->pids && filter_lists_number(filter->pids, process->pid));
}

static struct error *list_processes(struct task_tree *tree, const struct filter *filter)
{
	const struct timeline *timeline = tree->analysis->model.timeline;
	uint32_t count = (uint32_t)timeline_process_count(timeline);
	AUTO_FREE struct process_node *nodes = calloc((size_t)count + 1, sizeof(*nodes));

	TRY_ALLOC(nodes);
	for (uint32_t id = 0; id < count; id++) {
		const struct process *process = timeline_process(timeline, id);

		nodes[id].parent = process->parent ? process->parent->id : PROCESS_TREE_NONE;
		nodes[id].hidden = !is_listed(tree, filter, process);
	}
	return process_tree_list(nodes, count, NULL, &tree->entries);
}

static uint64_t first_time(const struct recording *recording)
{
	uint64_t first = recording->totals.samples ? recording->totals.first_sample_time : 0;

	vector_for_each(record, &recording->lifecycle)
		if (record->origin.time)
			return first ? MIN(first, record->origin.time) : record->origin.time;
	return first;
}

struct error *task_tree_init(struct task_tree *tree, const struct analysis *analysis,
			     const struct filter *filter)
{
	*tree = (struct task_tree){ analysis, .start_time = first_time(analysis->recording) };
	TRY(count_samples(tree, filter));
	return list_processes(tree, filter);
}
