/* The part is a run of entries, each of four ULEB128 numbers and then `size` bytes:
 *
 *	kind, pid, time, size
 *
 * A reader skips the kinds that it does not know. */
#include "analysis/model/task_part.h"

#include "base/cursor.h"

enum entry_kind {
	ENTRY_ARGUMENTS = 1, /* of the image that began at `time`, each ended by a NUL */
	ENTRY_KERNEL_THREAD = 2,
};

static void write_entry(struct output *output, enum entry_kind kind, int32_t pid, uint64_t time,
			const char *bytes, size_t size)
{
	output_uleb128(output, kind);
	output_uleb128(output, (uint32_t)pid);
	output_uleb128(output, time);
	output_uleb128(output, size);
	output_bytes(output, bytes, size);
}

void task_part_write(const struct timeline *timeline, struct output *output)
{
	for (size_t id = 0; id < timeline_image_count(timeline); id++) {
		const struct image *image = timeline_image(timeline, id);

		if (image->arguments && image->origin != IMAGE_FORKED)
			write_entry(output, ENTRY_ARGUMENTS, image->process->pid, image->start,
				    image->arguments, image->arguments_size);
	}
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);

		if (process->kernel_thread)
			write_entry(output, ENTRY_KERNEL_THREAD, process->pid, process->start, "",
				    0);
	}
}

static struct error *load_entry(struct cursor *cursor, struct timeline *timeline)
{
	uint64_t kind = cursor_uleb128(cursor);
	int32_t pid = (int32_t)cursor_uleb128(cursor);
	uint64_t time = cursor_uleb128(cursor);
	uint64_t size = cursor_uleb128(cursor);
	const char *bytes = cursor_bytes(cursor, size);

	if (cursor->failed)
		return NULL;
	if (kind == ENTRY_KERNEL_THREAD)
		timeline_mark_kernel_thread(timeline, pid, time);
	if (kind != ENTRY_ARGUMENTS)
		return NULL;
	if (size && !bytes[size - 1])
		return timeline_set_arguments(timeline, pid, time, bytes, (size_t)size);
	cursor_fail(cursor);
	return NULL;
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

	while (cursor_left(&cursor))
		TRY(load_entry(&cursor, timeline));
	if (cursor.failed)
		TRY_ALLOC(notices_add(notices, NULL,
				      "the programs' arguments are damaged, and some are missing"));
	return pass_on_to_forks(timeline);
}
