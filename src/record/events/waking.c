#include "record/events/waking.h"

#include <fcntl.h>

#include "base/cursor.h"
#include "proc/reading.h"
#include "record/events/tracefs.h"

enum {
	/* In the head that the fields of every tracepoint begin with. */
	FLAGS_OFFSET = 2,
	RUNNING_TID_OFFSET = 4,
	IN_HARD_INTERRUPT = 0x08,
	IN_SOFT_INTERRUPT = 0x10,
};

/* `field` is the text before its offset in the format. */
static struct error *find_field(struct event_sources *sources, const char *name, const char *field,
				uint64_t *id, uint32_t *offset)
{
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct event_choice choice = { 0 };
	uint64_t number;

	TRY(tracefs_describe(sources, name, &arena, &choice));
	const char *at = strstr(choice.format, field);

	if (at)
		at += strlen(field);
	if (!at || !scan_number(&at, 10, &number))
		return error_new(ERROR_FORMAT, "%s lacks a field", name);
	*id = choice.attr.config;
	*offset = (uint32_t)number;
	return NULL;
}

struct error *waking_tracepoints_find(struct waking_tracepoints *tracepoints)
{
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(NULL);
	struct waking_tracepoints found = { 0 };
	uint32_t unused;

	TRY(find_field(&sources, "sched:sched_waking", " pid;\toffset:", &found.waking_id,
		       &found.woken_offset));
	TRY(find_field(&sources, "timer:hrtimer_start", " softexpires;\toffset:", &found.timer_id,
		       &found.deadline_offset));
	if (is_nested_pid_namespace(AT_FDCWD, "/proc/self/ns/pid"))
		TRY(find_field(&sources, "sched:sched_switch",
			       " prev_pid;\toffset:", &found.switch_id, &unused));
	*tracepoints = found;
	return NULL;
}

bool waking_fields_decode(const struct waking_tracepoints *tracepoints, const struct sample *sample,
			  struct waking_fields *fields)
{
	struct cursor raw = cursor_over(sample->raw, sample->raw_size, false);

	cursor_seek(&raw, FLAGS_OFFSET);
	*fields =
		(struct waking_fields){ cursor_u8(&raw) & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT) };
	cursor_seek(&raw, RUNNING_TID_OFFSET);
	fields->running_tid = cursor_u32(&raw);
	if (sample->origin.event->attr.config == tracepoints->waking_id) {
		cursor_seek(&raw, tracepoints->woken_offset);
		fields->woken_tid = cursor_u32(&raw);
	} else if (sample->origin.event->attr.config == tracepoints->timer_id) {
		cursor_seek(&raw, tracepoints->deadline_offset);
		fields->deadline = cursor_u64(&raw);
	}
	return !raw.failed;
}
