#include "analysis/live/arguments.h"

#include <errno.h>

#include "analysis/live/clock.h"
#include "analysis/live/titles.h"

/* How long an exec may take from its record to its arguments. A zombie has none for ever. */
#define PATIENCE (500 * NS_PER_MS)

struct error *argument_reader_init(struct argument_reader *reader, const char *proc_path,
				   bool kernel_threads_only, int64_t clock_offset)
{
	*reader = (struct argument_reader){
		.kernel_threads_only = kernel_threads_only,
		.clock_offset = clock_offset,
		.buffer = OUTPUT_TO_MEMORY,
	};
	struct error *error = proc_open(&reader->proc, proc_path);

	/* Another namespace's /proc would give a stranger's arguments. */
	if (error || (!proc_path && !proc_is_our_namespace(&reader->proc))) {
		bool ran_short = error ? error->kind == ERROR_NO_MEMORY : errno == ENOMEM;

		error_destroy(error);
		proc_close(&reader->proc);
		reader->proc.fd = -1;
		TRY_ALLOC(!ran_short);
	}
	return NULL;
}

void argument_reader_deinit(struct argument_reader *reader)
{
	proc_close(&reader->proc);
	vector_for_each(reading, &reader->readings)
		free(reading->arguments);
	vector_deinit(&reader->readings);
	vector_deinit(&reader->requests);
	output_deinit(&reader->buffer);
}

struct error *argument_reader_note(struct argument_reader *reader, const struct record *record)
{
	const struct event_attr *attr = &record->origin.event->attr;
	bool was_running = !record->origin.time;
	bool may_be_exec = record->misc & WIRE_MISC_COMM_EXEC || !attr_has(attr, ATTR_COMM_EXEC);

	if (reader->proc.fd < 0 || record->comm.pid <= 0 || record->comm.pid != record->comm.tid)
		return NULL;
	if (!was_running && (!may_be_exec || reader->kernel_threads_only))
		return NULL;
	struct argument_request request = {
		.pid = record->comm.pid,
		.time = record->origin.time,
		.deadline = was_running ? 0 : record_clock_now(reader->clock_offset) + PATIENCE,
		.on_our_clock = is_on_record_clock(attr),
	};

	TRY_ALLOC(vector_push(&reader->requests, request));
	return NULL;
}

void argument_reader_note_mapping(struct argument_reader *reader, const struct record *record)
{
	if (reader->requests.count && vector_last(&reader->requests)->pid == record->mmap.pid)
		vector_last(&reader->requests)->has_mappings = true;
}

static struct error *keep_arguments(struct argument_reader *reader, struct argument_reading reading)
{
	TRY_ALLOC(vector_reserve(&reader->readings, 1));
	reading.size = reader->buffer.size;
	TRY_ALLOC(reading.arguments = malloc(reading.size));
	memcpy(reading.arguments, reader->buffer.bytes, reading.size);
	reader->readings.items[reader->readings.count++] = reading;
	return NULL;
}

static struct error *read_process(struct argument_reader *reader,
				  const struct argument_request *request, bool *again)
{
	CLEANUP(proc_process_close) struct proc_process process = { .task_fd = -1 };
	struct argument_reading reading = { .pid = request->pid };
	struct proc_facts facts = { 0 };

	TRY(proc_process_open(&reader->proc, request->pid, &process));
	if (!request->time && !request->has_mappings)
		TRY(proc_process_facts(&process, &facts));
	if (facts.is_kernel_thread)
		TRY_ALLOC(vector_push(&reader->readings, reading));
	if (facts.is_kernel_thread || reader->kernel_threads_only)
		return NULL;
	reading.began = record_clock_now(reader->clock_offset);
	TRY(proc_command_line(&process, &reader->buffer));
	reading.ended = record_clock_now(reader->clock_offset);
	*again = !reader->buffer.size && reading.began < request->deadline;
	if (!request->on_our_clock)
		reading.began = reading.ended = request->time;
	return reader->buffer.size ? keep_arguments(reader, reading) : NULL;
}

struct error *argument_reader_read(struct argument_reader *reader)
{
	size_t kept = 0;

	vector_for_each(request, &reader->requests) {
		bool again = false;
		struct error *error = read_process(reader, request, &again);

		if (error && error->kind == ERROR_NO_MEMORY)
			return error;
		/* Of a process that is gone or closed to us, the arguments stay unknown. */
		error_destroy(error);
		if (again)
			reader->requests.items[kept++] = *request;
	}
	reader->requests.count = kept;
	return NULL;
}

static struct error *deliver(const struct argument_reading *reading, struct timeline *timeline,
			     size_t *changes)
{
	struct when when = { reading->began, reading->pid, reading->pid };
	struct moment moment;

	if (!reading->arguments) {
		timeline_mark_kernel_thread(timeline, reading->pid, reading->began);
		return NULL;
	}
	if (!timeline_moment(timeline, when, &moment) || moment.image->end <= reading->ended)
		return NULL;
	/* A program may overwrite its arguments, so the first reading is the best. */
	if (moment.image->arguments)
		return NULL;
	TRY(timeline_set_arguments(timeline, reading->pid, reading->began, reading->arguments,
				   reading->size));
	return title_from_arguments(timeline, moment.image, changes);
}

struct error *argument_reader_deliver(struct argument_reader *reader, struct timeline *timeline,
				      uint64_t time, size_t *changes)
{
	struct error *error = NULL;
	size_t kept = 0;

	vector_for_each(reading, &reader->readings) {
		if (error || reading->ended > time) {
			reader->readings.items[kept++] = *reading;
			continue;
		}
		error = deliver(reading, timeline, changes);
		free(reading->arguments);
	}
	reader->readings.count = kept;
	return error;
}
