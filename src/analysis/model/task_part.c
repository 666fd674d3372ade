#include "analysis/model/task_part.h"

#include <errno.h>

/* Images share equal arguments, so those are told by their address. */
struct task_writing {
	struct output entries;
	struct map numbers; /* of the entries with arguments, from 1 */
	uint64_t count;
};

static void task_writing_deinit(struct task_writing *writing)
{
	output_deinit(&writing->entries);
	map_deinit(&writing->numbers);
}

static void write_arguments(struct task_writing *writing, const struct image *image)
{
	struct map_entry *number = map_insert(&writing->numbers, (uintptr_t)image->arguments);
	struct part_entry entry = { PART_ENTRY_ARGUMENTS, image->process->pid, image->start,
				    image->arguments, image->arguments_size };

	if (!number) {
		output_fail(&writing->entries, ENOMEM);
	} else if (number->value) {
		task_part_encode_repeat(&entry, writing->count - number->value, &writing->entries);
	} else {
		number->value = ++writing->count;
		task_part_encode(&entry, &writing->entries);
	}
}

static bool is_wanted(const struct image *image, struct image_choice choice)
{
	return image->start >= choice.started_since && image->end > choice.file_start &&
	       !image_remains(image, choice.retired_at);
}

static void write_titles(struct task_writing *writing, const struct image *image,
			 struct image_choice choice)
{
	/* The last one stays with its image. */
	size_t kept = image_remains(image, choice.retired_at);

	for (size_t i = 0; i + kept < image->title_count; i++) {
		const char *text = image->titles[i].text ?: "";
		struct part_entry entry = { PART_ENTRY_TITLE, image->process->pid,
					    image->titles[i].time, text, strlen(text) + 1 };

		if (entry.time >= choice.started_since &&
		    image_title_end(image, i) > choice.file_start)
			task_part_encode(&entry, &writing->entries);
	}
}

void task_part_write(const struct timeline *timeline, struct image_choice choice,
		     struct output *output)
{
	CLEANUP(task_writing_deinit) struct task_writing writing = { OUTPUT_TO_MEMORY };

	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);

		/* A reader gives a fork its parent's, if it sees the fork. */
		if (image->arguments && is_wanted(image, choice) &&
		    (image->origin != IMAGE_FORKED || image->start < choice.file_start))
			write_arguments(&writing, image);
		write_titles(&writing, image, choice);
	}
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);
		struct part_entry entry = { PART_ENTRY_KERNEL_THREAD, process->pid, process->start,
					    "" };

		if (process->kernel_thread && is_wanted(process->last_image, choice))
			task_part_encode(&entry, &writing.entries);
	}
	task_part_pack(&writing.entries, output);
}

/* A fork runs on in its parent's program. Ids rise with time, so parents are served first. */
static struct error *pass_on_to_forks(struct timeline *timeline)
{
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);
		const struct process *parent = image->process->parent;
		struct moment source;

		if (image->origin != IMAGE_FORKED || image->arguments || !parent ||
		    image->end == image->start)
			continue;
		struct when when = { image->start, parent->pid, parent->pid };

		if (timeline_moment(timeline, when, &source) && source.image->arguments)
			TRY(timeline_set_arguments(timeline, image->process->pid, image->start,
						   source.image->arguments,
						   source.image->arguments_size));
	}
	return NULL;
}

struct task_loading {
	const struct part *part;
	struct timeline *timeline;
};

static struct error *load_entry(void *context, const struct part_entry *entry)
{
	const struct task_loading *loading = context;
	uint64_t time = MAX(saturating_add(entry->time, loading->part->time_shift),
			    loading->part->start_time);

	if (entry->kind == PART_ENTRY_KERNEL_THREAD)
		timeline_mark_kernel_thread(loading->timeline, entry->pid, time);
	if (entry->kind == PART_ENTRY_TITLE)
		return timeline_set_title(loading->timeline, entry->pid, time, entry->bytes);
	if (entry->kind != PART_ENTRY_ARGUMENTS)
		return NULL;
	return timeline_set_arguments(loading->timeline, entry->pid, time, entry->bytes,
				      entry->size);
}

struct error *task_parts_load(const struct part *parts, size_t count, struct timeline *timeline,
			      struct notices *notices)
{
	bool is_damaged = false, has_any = false;

	for (size_t i = 0; i < count; i++) {
		if (parts[i].kind != PART_TASKS)
			continue;
		has_any = true;
		if (parts[i].version <= TASK_PART_VERSION)
			TRY(task_part_for_each(parts[i].bytes, parts[i].size, load_entry,
					       &(struct task_loading){ &parts[i], timeline },
					       &is_damaged));
	}
	if (is_damaged)
		TRY_ALLOC(notices_add(notices, NULL,
				      "the programs' arguments are damaged, and some are missing"));
	return has_any ? pass_on_to_forks(timeline) : NULL;
}
