/* The process tree of a recording: each process's images and titles, each thread's names, and their
 * samples.
 */
#pragma once

#include "analysis/file/analysis.h"
#include "base/output.h"
#include "profile/filter.h"
#include "view/common/process_tree.h"

struct task_tree {
	const struct analysis *analysis;
	struct process_lines entries; /* of process ids; siblings oldest first */
	uint64_t start_time; /* of the first thing that happened; 0 if nothing did */
	uint64_t samples;
	/* Numbers of samples, by id. */
	uint64_t *process_samples;
	uint64_t *image_samples;
	uint64_t *task_samples;
	/* A task's names count from name_samples[first_names[id]] on. */
	uint64_t *name_samples;
	size_t *first_names;
	/* Likewise an image's titles. */
	uint64_t *title_samples;
	size_t *first_titles;
};

/* Counts the samples that the filter lets through. With a filter, it lists only the processes that
 * have some, or that it names by pid. Call task_tree_deinit() after a failure too. */
MUST_USE struct error *task_tree_init(struct task_tree *tree, const struct analysis *analysis,
				      const struct filter *filter);
void task_tree_deinit(struct task_tree *tree);

void task_tree_print(const struct task_tree *tree, struct output *output);
void task_tree_print_json(const struct task_tree *tree, struct output *output);

static inline const struct process *task_tree_process(const struct task_tree *tree,
						      const struct process_line *entry)
{
	return timeline_process(tree->analysis->model.timeline, entry->node);
}

/* A recorded command starts at its exec: nothing at all is known of the image before. */
static inline const struct image *first_shown_image(const struct task_tree *tree,
						    const struct process *process)
{
	const struct image *first = process->first_image;
	bool is_blank = first->origin == IMAGE_RUNNING && !first->name && !first->path &&
			!tree->image_samples[first->id];

	return is_blank && first->next ? first->next : first;
}

/* When a name gave way to the next, or the task ended. */
static inline uint64_t task_name_end(const struct task *task, size_t index)
{
	return index + 1 < task->name_count ? task->names[index + 1].time : task->end;
}
