#include "record/events/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "format/wire.h"
#include "proc/reading.h"

static void file_of(const char *name, const char *file, char path[PATH_MAX])
{
	size_t system_length = strcspn(name, ":");

	snprintf(path, PATH_MAX, "events/%.*s/%s/%s", (int)system_length, name,
		 name + system_length + 1, file);
}

static struct error *find_in_system(int tracefs, const char *system, const char *pattern,
				    struct arena *arena, struct names *names)
{
	AUTO_VECTOR struct names events = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "events/%s", system);
	TRY(names_in_folder(tracefs, path, arena, &events));
	vector_for_each(event, &events) {
		if (fnmatch(pattern, *event, 0))
			continue;
		const char *name = arena_printf(arena, "%s:%s", system, *event);

		TRY_ALLOC(name);
		/* Control files and ftrace's own events lie here too, and lack an id. */
		file_of(name, "id", path);
		if (!faccessat(tracefs, path, F_OK, 0) || errno == EACCES)
			TRY_ALLOC(vector_push(names, name));
	}
	return NULL;
}

struct error *tracefs_find(struct event_sources *sources, const char *system, const char *event,
			   struct arena *arena, struct names *names)
{
	AUTO_VECTOR struct names systems = { 0 };
	int tracefs;

	TRY(event_sources_tracefs(sources, &tracefs));
	TRY(names_in_folder(tracefs, "events", arena, &systems));
	vector_for_each(name, &systems) {
		if (!fnmatch(system, *name, 0))
			TRY(find_in_system(tracefs, *name, event, arena, names));
	}
	return NULL;
}

static struct error *read_file(int tracefs, const char *name, const char *file, struct output *text)
{
	char path[PATH_MAX];

	file_of(name, file, path);
	struct error *error = read_whole(tracefs, path, text);

	if (error && error->kind == ERROR_PERMISSION)
		return error_with_remedy(error, "Run with sudo.");
	return error;
}

struct error *tracefs_describe(struct event_sources *sources, const char *name, struct arena *arena,
			       struct event_choice *choice)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	int tracefs;

	TRY(event_sources_tracefs(sources, &tracefs));
	TRY(read_file(tracefs, name, "id", &text));
	const char *id = text.bytes;

	if (!scan_number(&id, 10, &choice->attr.config))
		return error_new(ERROR_FORMAT, "tracefs gives no id for %s", name);
	TRY(read_file(tracefs, name, "format", &text));
	TRY_ALLOC(choice->format = arena_string(arena, text.bytes));
	choice->attr.type = WIRE_TYPE_TRACEPOINT;
	choice->attr.sample_period = 1;
	choice->attr.sample_type =
		WIRE_SAMPLE_RAW | WIRE_SAMPLE_TIME | WIRE_SAMPLE_CPU | WIRE_SAMPLE_PERIOD;
	return NULL;
}
