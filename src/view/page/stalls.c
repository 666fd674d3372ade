/* The page's stalls, longest first, and the stacks and frames that they refer to by number. */
#include "base/text.h"
#include "types/short_names.h"
#include "view/page/drawing.h"

enum {
	/* They may take this part of the page, at about these costs. */
	PAGE_PARTS = 10,
	STALL_BYTES = 250,
	FRAME_BYTES = 150,
	FRAME_NUMBER_BYTES = 5,
};

struct stall_writer {
	const struct wait_list *list;
	struct json *json;
	bool *has_source; /* by task */
	struct map stack_numbers; /* by row: one more than its place in `stacks` */
	struct map frame_numbers; /* likewise */
	VECTOR(const struct profile_row *) stacks;
	VECTOR(uint32_t) frames;
	size_t bytes;
};

static void stall_writer_deinit(struct stall_writer *writer)
{
	free(writer->has_source);
	map_deinit(&writer->stack_numbers);
	map_deinit(&writer->frame_numbers);
	vector_deinit(&writer->stacks);
	vector_deinit(&writer->frames);
}

static struct error *add_frames(struct stall_writer *writer, const struct profile_row *row)
{
	for (size_t i = 0; i < row->depth; i++) {
		struct map_entry *entry = map_insert(&writer->frame_numbers, row->frames[i]);

		TRY_ALLOC(entry);
		writer->bytes += FRAME_NUMBER_BYTES;
		if (entry->value)
			continue;
		TRY_ALLOC(vector_push(&writer->frames, row->frames[i]));
		entry->value = writer->frames.count;
		writer->bytes += FRAME_BYTES;
	}
	return NULL;
}

/* Null for none. */
static struct error *write_stack_number(struct stall_writer *writer, const struct profile_row *row)
{
	if (!row) {
		json_null(writer->json, "stack");
		return NULL;
	}
	struct map_entry *entry = map_insert(&writer->stack_numbers, (uintptr_t)row);

	TRY_ALLOC(entry);
	if (!entry->value) {
		TRY_ALLOC(vector_push(&writer->stacks, row));
		entry->value = writer->stacks.count;
		TRY(add_frames(writer, row));
	}
	json_unsigned(writer->json, "stack", entry->value - 1);
	return NULL;
}

static struct error *write_waker(struct stall_writer *writer, const struct waker *waker)
{
	struct json *json = writer->json;

	if (waker->kind == WAKER_UNKNOWN) {
		json_null(json, "waker");
		return NULL;
	}
	json_begin_object(json, "waker");
	json_string(json, "kind", waker_words[waker->kind].key);
	json_string(json, "name", waker->name);
	json_id(json, "tid", waker->tid);
	json_signed(json, "task", (int32_t)waker->task);
	json_unsigned(json, "stack_age", waker->earlier_by);
	TRY(write_stack_number(writer, waker_shown_stack(waker)));
	json_end_object(json);
	return NULL;
}

static struct error *write_stall(struct stall_writer *writer, const struct wait *wait,
				 uint64_t start_time)
{
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_unsigned(json, "task", wait->task);
	json_signed(json, "start", (int64_t)(wait->start - start_time));
	json_signed(json, "end", (int64_t)(wait_end(wait) - start_time));
	json_string(json, "kind", wait_kind_names[wait->kind]);
	json_bool(json, "open", wait->is_open);
	json_bool(json, "inferred", wait->is_inferred);
	json_string(json, "owner", wait->owner_name);
	TRY(write_stack_number(writer, wait->has_stack ? wait->row : NULL));
	TRY(write_waker(writer, &wait->waker));
	json_end_object(json);
	writer->bytes += STALL_BYTES;
	return NULL;
}

/* Each is [the position of its call site, its frames from the innermost...]. */
static void write_stacks(const struct stall_writer *writer)
{
	struct json *json = writer->json;

	json_begin_array(json, "stacks");
	vector_for_each(row, &writer->stacks) {
		json_begin_array(json, NULL);
		json_unsigned(json, NULL, wait_rules_site(&writer->list->rules, *row));
		for (size_t i = 0; i < (*row)->depth; i++)
			json_unsigned(json, NULL,
				      map_find(&writer->frame_numbers, (*row)->frames[i])->value -
					      1);
		json_end_array(json);
	}
	json_end_array(json);
}

/* Each is [short name, whether it is the kernel's, file or object, line]. */
static struct error *write_frames(const struct stall_writer *writer)
{
	CLEANUP(interner_deinit) struct interner strings = { 0 };
	AUTO_FREE const char **names =
		(const char **)calloc(writer->frames.count + 1, sizeof(*names));
	const struct profile *profile = writer->list->profile;
	struct json *json = writer->json;

	TRY_ALLOC(names);
	for (size_t i = 0; i < writer->frames.count; i++)
		names[i] = profile_function_of(profile, writer->frames.items[i])->name;
	TRY(short_names_choose(names, writer->frames.count, SHORT_NAME_ROOM, &strings));
	json_begin_array(json, "frames");
	for (size_t i = 0; i < writer->frames.count; i++) {
		const struct profile_frame *frame = &profile->frames.items[writer->frames.items[i]];
		const struct profile_object *object =
			profile_object_of(profile, writer->frames.items[i]);

		json_begin_array(json, NULL);
		json_string(json, NULL, names[i]);
		json_bool(json, NULL, object->kind == CODE_KERNEL);
		json_string(json, NULL, frame->file ? text_base_name(frame->file) : object->name);
		json_unsigned(json, NULL, frame->line);
		json_end_array(json);
	}
	json_end_array(json);
	return NULL;
}

struct error *stalls_write(struct drawing *drawing, struct json *json)
{
	CLEANUP(stall_writer_deinit) struct stall_writer writer = { drawing->options->waits, json };

	if (!writer.list) {
		json_null(json, "stalls");
		return NULL;
	}
	TRY_ALLOC(writer.has_source =
			  calloc(timeline_task_count(writer.list->timeline) + 1, sizeof(bool)));
	vector_for_each(source, &drawing->sources)
		if (source->label.task != PROFILE_NONE)
			writer.has_source[source->label.task] = true;
	json_begin_object(json, "stalls");
	json_begin_array(json, "list");
	vector_for_each(wait, &writer.list->chosen) {
		if (!wait_is_stall(*wait))
			continue;
		if ((*wait)->task != PROFILE_NONE && writer.has_source[(*wait)->task] &&
		    writer.bytes < drawing->limits.size / PAGE_PARTS)
			TRY(write_stall(&writer, *wait, drawing->runs->profile->start_time));
		else
			drawing->omitted.stalls++;
	}
	json_end_array(json);
	write_stacks(&writer);
	TRY(write_frames(&writer));
	json_end_object(json);
	return NULL;
}
