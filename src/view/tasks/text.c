#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "view/tasks/tasks.h"

enum {
	START_WIDTH = 11,
	LASTED_WIDTH = 9,
	SAMPLES_WIDTH = 8,
	DEPTH_MAX = 40,
};

static const char *const origins[] = {
	[IMAGE_RUNNING] = "already running",
	[IMAGE_FORKED] = "forked",
	[IMAGE_EXEC_FLAGGED] = "exec, flagged",
	[IMAGE_EXEC_INFERRED] = "exec, inferred",
};

struct life {
	uint64_t start;
	uint64_t end;
	uint64_t samples;
};

/* A life that began before the recording or went on after it lasted more than was seen. */
static void print_life(const struct task_tree *tree, struct life life, uint32_t depth,
		       struct output *output)
{
	const struct recording *recording = tree->analysis->recording;
	uint64_t start = MAX(life.start, tree->start_time);
	uint64_t end = MAX(MIN(life.end, recording->totals.last_time), start);
	uint64_t since = start - tree->start_time;
	char started[32] = "-", lasted[32] = "-";

	if (recording->has_timestamps && life.start)
		snprintf(started, sizeof(started), "%" PRIu64 ".%06" PRIu64, since / NS_PER_SECOND,
			 since % NS_PER_SECOND / NS_PER_US);
	if (recording->has_timestamps && (life.start || end > start))
		snprintf(lasted, sizeof(lasted), "%s%s",
			 life.start && life.end != TIME_NEVER ? "" : ">",
			 text_duration(end - start).text);
	output_printf(output, "%*s  %*s  %*" PRIu64 "  ", START_WIDTH, started, LASTED_WIDTH,
		      lasted, SAMPLES_WIDTH, life.samples);
	output_repeat(output, ' ', 2 * (size_t)MIN(depth, DEPTH_MAX));
}

static void print_arguments(const struct image *image, struct output *output)
{
	const char *end = image->arguments + image->arguments_size;

	output_char(output, ':');
	for (const char *word = image->arguments; word < end; word += strlen(word) + 1) {
		const char *quote = !*word || strchr(word, ' ') ? "'" : "";

		output_printf(output, " %s", quote);
		output_escaped(output, word);
		output_string(output, quote);
	}
}

static void print_image(const struct task_tree *tree, const struct image *image, uint32_t depth,
			struct output *output)
{
	print_life(tree, (struct life){ image->start, image->end, tree->image_samples[image->id] },
		   depth, output);
	output_string(output, "image ");
	output_escaped(output, image->path ?: image->name ?: "[unknown]");
	output_printf(output, " (%s)", origins[image->origin]);
	/* A fork only repeats its parent's. */
	if (image->arguments && image->origin != IMAGE_FORKED)
		print_arguments(image, output);
	output_char(output, '\n');
}

static void print_task(const struct task_tree *tree, const struct task *task, uint32_t depth,
		       struct output *output)
{
	const uint64_t *name_samples = &tree->name_samples[tree->first_names[task->id]];

	print_life(tree, (struct life){ task->start, task->end, tree->task_samples[task->id] },
		   depth, output);
	output_printf(output, "thread %d ", task->tid);
	output_escaped(output, task->name_count ? task_last_name(task) : "[unknown]");
	output_char(output, '\n');
	if (task->name_count == 1 && !task->names->doubtful)
		return;
	for (size_t i = 0; i < task->name_count; i++) {
		const struct task_name *name = &task->names[i];

		print_life(tree,
			   (struct life){ name->time, task_name_end(task, i), name_samples[i] },
			   depth + 1, output);
		output_string(output, "name ");
		output_escaped(output, name->text);
		if (name->doubtful)
			output_string(output, " (renamed; in doubt: may have been an exec)");
		else if (name->by_exec || i)
			output_string(output, name->by_exec ? " (by exec)" : " (renamed)");
		output_char(output, '\n');
	}
}

/* One thread that was never renamed adds nothing to what the images say. */
static bool shows_threads(const struct process *process)
{
	const struct task *task = process->first_task;

	if (!task)
		return false;
	for (size_t i = 0; i < task->name_count; i++)
		if (task->names[i].doubtful || (i && !task->names[i].by_exec))
			return true;
	return task->next || task->tid != process->pid;
}

static void print_process(const struct task_tree *tree, const struct process_line *entry,
			  struct output *output)
{
	const struct process *process = task_tree_process(tree, entry);

	print_life(
		tree,
		(struct life){ process->start, process->end, tree->process_samples[process->id] },
		entry->depth, output);
	output_printf(output, "process %d ", process->pid);
	output_escaped(output, process_shown_name(process) ?: "[unknown]");
	output_string(output, process->kernel_thread ? " (kernel thread)\n" : "\n");
	if (!process->kernel_thread || process->image_count > 1)
		for (const struct image *image = first_shown_image(tree, process); image;
		     image = image->next)
			print_image(tree, image, entry->depth + 1, output);
	if (shows_threads(process))
		for (const struct task *task = process->first_task; task; task = task->next)
			print_task(tree, task, entry->depth + 1, output);
}

static void print_count(struct output *output, uint64_t count, const char *one, const char *several)
{
	output_printf(output, "%" PRIu64 " %s", count, count == 1 ? one : several);
}

static void print_totals(const struct task_tree *tree, struct output *output)
{
	const struct exec_counts *execs = &tree->analysis->execs;
	uint64_t threads = 0;

	vector_for_each(entry, &tree->entries)
		for (const struct task *task = task_tree_process(tree, entry)->first_task; task;
		     task = task->next)
			threads++;
	output_char(output, '\n');
	print_count(output, tree->entries.count, "process, ", "processes, ");
	print_count(output, threads, "thread, ", "threads, ");
	print_count(output, tree->samples, "sample.\n", "samples.\n");
	output_printf(output, "Execs in the recording: %" PRIu64 " flagged, %" PRIu64 " inferred; ",
		      execs->flagged, execs->inferred);
	print_count(output, execs->doubtful, "rename in doubt.\n", "renames in doubt.\n");
}

void task_tree_print(const struct task_tree *tree, struct output *output)
{
	output_printf(output, "%*s  %*s  %*s  Task\n", START_WIDTH, "Start", LASTED_WIDTH, "Lasted",
		      SAMPLES_WIDTH, "Samples");
	vector_for_each(entry, &tree->entries)
		print_process(tree, entry, output);
	print_totals(tree, output);
}
