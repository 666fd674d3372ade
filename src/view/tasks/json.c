#include "base/formats/json.h"

#include "view/tasks/tasks.h"

static void write_life(const struct task_tree *tree, struct json *json, uint64_t start,
		       uint64_t end, uint64_t samples)
{
	bool timed = tree->analysis->recording->has_timestamps;

	json_if_known(json, "start_time", start, timed && start && start != TIME_NEVER);
	json_if_known(json, "end_time", end, timed && end && end != TIME_NEVER);
	json_unsigned(json, "samples", samples);
}

static void write_arguments(struct json *json, const struct image *image)
{
	if (!image->arguments) {
		json_null(json, "arguments");
		return;
	}
	json_begin_array(json, "arguments");
	for (size_t at = 0; at < image->arguments_size; at += strlen(image->arguments + at) + 1)
		json_string(json, NULL, image->arguments + at);
	json_end_array(json);
}

static void write_image(const struct task_tree *tree, struct json *json, const struct image *image)
{
	static const char *const origins[] = {
		[IMAGE_RUNNING] = "running",
		[IMAGE_FORKED] = "fork",
		[IMAGE_EXEC_FLAGGED] = "exec_flagged",
		[IMAGE_EXEC_INFERRED] = "exec_inferred",
	};

	json_begin_object(json, NULL);
	json_string(json, "name", image->name);
	json_string(json, "path", image->path);
	write_arguments(json, image);
	json_string(json, "origin", origins[image->origin]);
	write_life(tree, json, image->start, image->end, tree->image_samples[image->id]);
	json_begin_array(json, "titles");
	for (size_t i = 0; i < image->title_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "title", image->titles[i].text);
		write_life(tree, json, image->titles[i].time, image_title_end(image, i),
			   tree->title_samples[tree->first_titles[image->id] + i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_task(const struct task_tree *tree, struct json *json, const struct task *task)
{
	json_begin_object(json, NULL);
	json_signed(json, "tid", task->tid);
	json_string(json, "name", task->name_count ? task_last_name(task) : NULL);
	write_life(tree, json, task->start, task->end, tree->task_samples[task->id]);
	json_begin_array(json, "names");
	for (size_t i = 0; i < task->name_count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", task->names[i].text);
		json_bool(json, "by_exec", task->names[i].by_exec);
		json_bool(json, "doubtful", task->names[i].doubtful);
		write_life(tree, json, task->names[i].time, task_name_end(task, i),
			   tree->name_samples[tree->first_names[task->id] + i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_process(const struct task_tree *tree, struct json *json,
			  const struct process_line *entry)
{
	const struct process *process = task_tree_process(tree, entry);

	json_begin_object(json, NULL);
	json_unsigned(json, "id", process->id);
	json_id(json, "parent_id", process->parent ? (int32_t)process->parent->id : -1);
	json_unsigned(json, "depth", entry->depth);
	json_signed(json, "pid", process->pid);
	json_id(json, "parent_pid", process->parent_pid);
	json_string(json, "name", process_shown_name(process));
	json_bool(json, "kernel_thread", process->kernel_thread);
	write_life(tree, json, process->start, process->end, tree->process_samples[process->id]);
	json_begin_array(json, "images");
	for (const struct image *image = first_shown_image(tree, process); image;
	     image = image->next)
		write_image(tree, json, image);
	json_end_array(json);
	json_begin_array(json, "threads");
	for (const struct task *task = process->first_task; task; task = task->next)
		write_task(tree, json, task);
	json_end_array(json);
	json_end_object(json);
}

void task_tree_print_json(const struct task_tree *tree, struct output *output)
{
	const struct exec_counts *execs = &tree->analysis->execs;
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	write_life(tree, &json, tree->start_time, tree->analysis->recording->totals.last_time,
		   tree->samples);
	json_begin_object(&json, "execs");
	json_unsigned(&json, "flagged", execs->flagged);
	json_unsigned(&json, "inferred", execs->inferred);
	json_unsigned(&json, "doubtful", execs->doubtful);
	json_end_object(&json);
	json_begin_array(&json, "processes");
	vector_for_each(entry, &tree->entries)
		write_process(tree, &json, entry);
	json_end_array(&json);
	json_end_document(&json);
}
