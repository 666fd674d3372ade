#include "analysis/model/task_part.h"

void task_part_write(const struct timeline *timeline, uint64_t time, struct output *output)
{
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);
		struct part_entry entry = { PART_ENTRY_ARGUMENTS, image->process->pid, image->start,
					    image->arguments, image->arguments_size };

		if (image->arguments && image->origin != IMAGE_FORKED &&
		    !image_remains(image, time))
			task_part_encode(&entry, output);
	}
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);
		struct part_entry entry = { PART_ENTRY_KERNEL_THREAD, process->pid, process->start,
					    "" };

		if (process->kernel_thread && !image_remains(process->last_image, time))
			task_part_encode(&entry, output);
	}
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

struct error *task_part_load(const struct part *part, struct timeline *timeline,
			     struct notices *notices)
{
	if (!part)
		return NULL;
	if (part->version > TASK_PART_VERSION) {
		TRY_ALLOC(notices_add(notices, "Read the recording with a newer perfline.",
				      "the programs' arguments are stored in a newer format"));
		return NULL;
	}
	struct cursor cursor = cursor_over(part->bytes, part->size, false);

	for (struct part_entry entry; task_part_decode(&cursor, &entry);) {
		if (entry.kind == PART_ENTRY_KERNEL_THREAD)
			timeline_mark_kernel_thread(timeline, entry.pid, entry.time);
		else if (entry.kind == PART_ENTRY_ARGUMENTS)
			TRY(timeline_set_arguments(timeline, entry.pid, entry.time, entry.bytes,
						   entry.size));
	}
	if (cursor.failed)
		TRY_ALLOC(notices_add(notices, NULL,
				      "the programs' arguments are damaged, and some are missing"));
	return pass_on_to_forks(timeline);
}
