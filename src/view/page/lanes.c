/* The page's processes, with their images, threads and renames. */
#include "view/page/drawing.h"

enum {
	COMMAND_BYTES_MAX = 200,
	/* Commands and renames stop at the first of these parts of the page, the rest at the
	 * second. */
	PAGE_PARTS_WITH_DETAIL = 6,
	PAGE_PARTS = 4,
};

static const char *const origin_names[] = {
	[IMAGE_RUNNING] = "running before the recording",
	[IMAGE_FORKED] = "fork",
	[IMAGE_EXEC_FLAGGED] = "exec",
	[IMAGE_EXEC_INFERRED] = "exec (inferred)",
};

struct lane_writer {
	struct drawing *drawing;
	struct json *json;
	size_t first_byte;
	const bool *sampled; /* by task */
	const bool *sampled_images;
};

static bool has_room(const struct lane_writer *writer, size_t parts)
{
	return writer->json->output->size - writer->first_byte <
	       writer->drawing->limits.size / parts;
}

/* Only what happened between the first sample and the last gets a mark. */
static bool is_in_view(const struct lane_writer *writer, uint64_t time)
{
	const struct profile *profile = writer->drawing->runs->profile;

	return time && time >= profile->start_time && time <= profile->end_time;
}

/* A life is cut to that time. */
static void write_time(const struct lane_writer *writer, const char *key, uint64_t time)
{
	const struct profile *profile = writer->drawing->runs->profile;

	time = MIN(MAX(time, profile->start_time), profile->end_time);
	json_unsigned(writer->json, key, time - profile->start_time);
}

static void begin_life(const struct lane_writer *writer, uint32_t id, const char *name,
		       uint64_t start, uint64_t end)
{
	json_begin_object(writer->json, NULL);
	json_unsigned(writer->json, "id", id);
	json_string(writer->json, "name", name ?: "[unknown]");
	write_time(writer, "start", start);
	write_time(writer, "end", end);
}

static void write_titles(const struct lane_writer *writer, const struct image *image)
{
	const struct profile *profile = writer->drawing->runs->profile;
	struct json *json = writer->json;

	json_begin_array(json, "titles");
	for (size_t i = 0; i < image->title_count; i++) {
		const struct image_title *title = &image->titles[i];
		uint64_t end = image_title_end(image, i);

		if (!title->text || end <= profile->start_time || title->time > profile->end_time)
			continue;
		if (!has_room(writer, PAGE_PARTS_WITH_DETAIL)) {
			writer->drawing->omitted.marks++;
			continue;
		}
		json_begin_object(json, NULL);
		json_string(json, "text", title->text);
		write_time(writer, "start", title->time);
		write_time(writer, "end", end);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_image(const struct lane_writer *writer, const struct image *image,
			unsigned ordinal)
{
	char command[COMMAND_BYTES_MAX + sizeof("...")] = "";
	size_t length = 0;

	if (image->arguments && image->arguments_size && has_room(writer, PAGE_PARTS_WITH_DETAIL))
		length = image->arguments_size - 1;
	for (size_t i = 0; i < MIN(length, COMMAND_BYTES_MAX); i++)
		command[i] = image->arguments[i] ?: ' ';
	if (length > COMMAND_BYTES_MAX)
		memcpy(command + COMMAND_BYTES_MAX, "...", sizeof("..."));
	begin_life(writer, image->id, image->name, image->start, image->end);
	json_unsigned(writer->json, "ordinal", ordinal);
	json_string(writer->json, "program", image_program_name(image));
	json_bool(writer->json, "began_in_view", is_in_view(writer, image->start));
	json_string(writer->json, "origin", origin_names[image->origin]);
	json_string(writer->json, "command", command);
	write_titles(writer, image);
	json_end_object(writer->json);
}

static void write_task(const struct lane_writer *writer, const struct task *task)
{
	struct json *json = writer->json;

	begin_life(writer, task->id, task_last_name(task), task->start, task->end);
	json_signed(json, "tid", task->tid);
	json_unsigned(json, "life", task_life(task));
	json_begin_array(json, "renames");
	for (size_t i = 1; i < task->name_count; i++) {
		const struct task_name *rename = &task->names[i];

		if (rename->by_exec || rename->text == rename[-1].text ||
		    !is_in_view(writer, rename->time))
			continue;
		if (!has_room(writer, PAGE_PARTS_WITH_DETAIL)) {
			writer->drawing->omitted.marks++;
			continue;
		}
		json_begin_object(json, NULL);
		write_time(writer, "time", rename->time);
		json_string(json, "from", rename[-1].text);
		json_string(json, "to", rename->text);
		json_bool(json, "doubtful", rename->doubtful);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static bool wants_lane(const struct lane_writer *writer, const struct task *task)
{
	return writer->sampled[task->id] ||
	       (writer->drawing->options->unsampled_tasks && task->creator && task->start &&
		has_room(writer, PAGE_PARTS_WITH_DETAIL));
}

static void write_process(const struct lane_writer *writer, const struct process *process)
{
	const struct profile *profile = writer->drawing->runs->profile;
	struct json *json = writer->json;

	begin_life(writer, process->id, process_shown_name(process), process->start, process->end);
	json_signed(json, "pid", process->pid);
	json_unsigned(json, "life", process_life(process));
	json_begin_array(json, "tasks");
	for (const struct task *task = process->first_task; task; task = task->next)
		if (wants_lane(writer, task))
			write_task(writer, task);
	json_end_array(json);
	json_begin_array(json, "images");
	for (unsigned i = 0; i < process->image_count; i++) {
		const struct image *image = process->images[i];

		if (!writer->sampled_images[image->id] &&
		    (image->end <= profile->start_time || image->start > profile->end_time))
			continue;
		if (has_room(writer, PAGE_PARTS))
			write_image(writer, image, i + 1);
		else
			writer->drawing->omitted.marks++;
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_processes(const struct lane_writer *writer, const struct timeline *timeline)
{
	for (size_t id = 0; id < timeline_process_count(timeline); id++) {
		const struct process *process = timeline_process(timeline, id);
		const struct task *task = process->first_task;

		while (task && !wants_lane(writer, task))
			task = task->next;
		if (task && has_room(writer, PAGE_PARTS))
			write_process(writer, process);
		else if (task)
			writer->drawing->omitted.processes++;
	}
}

struct error *lanes_write(struct drawing *drawing, struct json *json)
{
	const struct timeline *timeline = drawing->options->timeline;

	json_begin_array(json, "processes");
	if (timeline && drawing->runs->profile->slice_duration) {
		AUTO_FREE bool *sampled =
			calloc(timeline_task_count(timeline) + 1, sizeof(*sampled));
		AUTO_FREE bool *images =
			calloc(timeline_image_count(timeline) + 1, sizeof(*images));

		TRY_ALLOC(sampled && images);
		vector_for_each(source, &drawing->sources) {
			if (source->label.task != PROFILE_NONE)
				sampled[source->label.task] = true;
			if (source->label.image != PROFILE_NONE)
				images[source->label.image] = true;
		}
		write_processes(
			&(struct lane_writer){ drawing, json, json->output->size, sampled, images },
			timeline);
	}
	json_end_array(json);
	return NULL;
}
