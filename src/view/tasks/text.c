#include <errno.h>
#include <inttypes.h>

#include "base/containers/map.h"
#include "base/formats/text_table.h"
#include "base/text.h"
#include "view/tasks/tasks.h"

enum {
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

/* A life that began before the recording or went on after it lasted more than was seen.
 * Gives the last cell of its row. */
static struct output *add_life(const struct task_tree *tree, struct life life, uint32_t depth,
			       struct text_table *table)
{
	const struct recording *recording = tree->analysis->recording;
	uint64_t start = MAX(life.start, tree->start_time);
	uint64_t end = MAX(MIN(life.end, recording->totals.last_time), start);
	uint64_t since = start - tree->start_time;

	if (recording->has_timestamps && life.start)
		output_printf(text_table_cell(table), "%" PRIu64 ".%06" PRIu64,
			      since / NS_PER_SECOND, since % NS_PER_SECOND / NS_PER_US);
	else
		text_table_add(table, "-");
	if (recording->has_timestamps && (life.start || end > start))
		output_printf(text_table_cell(table), "%s%s",
			      life.start && life.end != TIME_NEVER ? "" : ">",
			      text_duration(end - start).text);
	else
		text_table_add(table, "-");
	output_unsigned(text_table_cell(table), life.samples, 0);
	struct output *text = text_table_cell(table);

	output_repeat(text, ' ', 2 * (size_t)MIN(depth, DEPTH_MAX));
	return text;
}

static void write_arguments(const struct image *image, struct output *output)
{
	const char *end = image->arguments + image->arguments_size;

	output_char(output, ':');
	for (const char *word = image->arguments; word < end; word += strlen(word) + 1) {
		const char *quote = !*word || strchr(word, ' ') ? "'" : "";

		output_printf(output, " %s%s%s", quote, word, quote);
	}
}

/* A server goes back and forth between a few titles, so each gets one row, for all of its time. */
static void add_titles(const struct task_tree *tree, const struct image *image, uint32_t depth,
		       struct text_table *table, struct output *output)
{
	uint64_t last_time = tree->analysis->recording->totals.last_time;
	const uint64_t *samples = &tree->title_samples[tree->first_titles[image->id]];
	AUTO_FREE struct life *lives = calloc(image->title_count, sizeof(*lives));
	CLEANUP(map_deinit) struct map firsts = { 0 }; /* by text: one more than its first index */

	for (size_t i = 0; i < image->title_count; i++) {
		const struct image_title *title = &image->titles[i];
		struct map_entry *first = map_insert(&firsts, (uintptr_t)title->text);

		if (!lives || !first) {
			output_fail(output, ENOMEM);
			return;
		}
		if (!first->value) {
			first->value = i + 1;
			lives[i] = (struct life){ title->time, title->time };
		}
		lives[first->value - 1].end +=
			MAX(MIN(image_title_end(image, i), last_time), title->time) - title->time;
		lives[first->value - 1].samples += samples[i];
	}
	for (size_t i = 0; i < image->title_count; i++)
		if (image->titles[i].text &&
		    map_find(&firsts, (uintptr_t)image->titles[i].text)->value == i + 1)
			output_printf(add_life(tree, lives[i], depth, table), "title %s",
				      image->titles[i].text);
}

static void add_image(const struct task_tree *tree, const struct image *image, uint32_t depth,
		      struct text_table *table)
{
	struct life life = { image->start, image->end, tree->image_samples[image->id] };
	struct output *text = add_life(tree, life, depth, table);

	output_printf(text, "image %s (%s)", image->path ?: image->name ?: "[unknown]", origins[image->origin]);
	/* A fork only repeats its parent's. */
	if (image->arguments && image->origin != IMAGE_FORKED)
		write_arguments(image, text);
}

static void add_task(const struct task_tree *tree, const struct task *task, uint32_t depth,
		     struct text_table *table)
{
	const uint64_t *name_samples = &tree->name_samples[tree->first_names[task->id]];
	struct life life = { task->start, task->end, tree->task_samples[task->id] };

	output_printf(add_life(tree, life, depth, table), "thread %d %s", task->tid,
		      task->name_count ? task_last_name(task) : "[unknown]");
	if (task->name_count == 1 && !task->names->doubtful)
		return;
	for (size_t i = 0; i < task->name_count; i++) {
		const struct task_name *name = &task->names[i];
		const char *cause = name->by_exec ? " (by exec)" : i ? " (renamed)" : "";

		if (name->doubtful)
			cause = " (renamed; in doubt: may have been an exec)";
		life = (struct life){ name->time, task_name_end(task, i), name_samples[i] };
		output_printf(add_life(tree, life, depth + 1, table), "name %s%s", name->text,
			      cause);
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

static void add_process(const struct task_tree *tree, const struct process_line *entry,
			struct text_table *table, struct output *output)
{
	const struct process *process = task_tree_process(tree, entry);
	struct life life = { process->start, process->end, tree->process_samples[process->id] };

	output_printf(add_life(tree, life, entry->depth, table), "process %d %s%s", process->pid,
		      process_shown_name(process) ?: "[unknown]",
		      process->kernel_thread ? " (kernel thread)" : "");
	if (!process->kernel_thread || process->image_count > 1)
		for (const struct image *image = first_shown_image(tree, process); image;
		     image = image->next) {
			add_image(tree, image, entry->depth + 1, table);
			if (image->title_count)
				add_titles(tree, image, entry->depth + 2, table, output);
		}
	if (shows_threads(process))
		for (const struct task *task = process->first_task; task; task = task->next)
			add_task(tree, task, entry->depth + 1, table);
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
	struct text_column columns[] = {
		{ "Start", 11 },
		{ "Lasted", 9 },
		{ "Samples", 8 },
		{ "Task", .left = true },
	};
	struct text_table table = TEXT_TABLE(columns);

	vector_for_each(entry, &tree->entries)
		add_process(tree, entry, &table, output);
	text_table_print(&table, output);
	print_totals(tree, output);
}
