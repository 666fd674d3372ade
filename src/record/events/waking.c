#include "record/events/waking.h"

#include <sys/stat.h>

#include "base/cursor.h"
#include "proc/reading.h"
#include "record/events/tracefs.h"

/* The kernel fixes this inode number. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

enum {
	/* In the head that the fields of every tracepoint begin with. */
	FLAGS_OFFSET = 2,
	RUNNING_TID_OFFSET = 4,
	IN_HARD_INTERRUPT = 0x08,
	IN_SOFT_INTERRUPT = 0x10,
};

static bool is_in_pid_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/pid", &status) && status.st_ino != FIRST_PID_NAMESPACE;
}

struct error *waking_tracepoints_find(struct waking_tracepoints *tracepoints)
{
	static const char field[] = " pid;\toffset:";
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(NULL);
	CLEANUP(arena_deinit) struct arena arena = { 0 };
	struct event_choice waking = { 0 }, switching = { 0 };
	uint64_t offset;

	TRY(tracefs_describe(&sources, "sched:sched_waking", &arena, &waking));
	if (is_in_pid_namespace())
		TRY(tracefs_describe(&sources, "sched:sched_switch", &arena, &switching));
	const char *at = strstr(waking.format, field);

	if (at)
		at += strlen(field);
	if (!at || !scan_number(&at, 10, &offset))
		return error_new(ERROR_FORMAT, "sched:sched_waking does not say whom it wakes");
	*tracepoints = (struct waking_tracepoints){ waking.attr.config, switching.attr.config,
						    (uint32_t)offset };
	return NULL;
}

bool waking_fields_decode(const struct waking_tracepoints *tracepoints, const struct sample *sample,
			  struct waking_fields *fields)
{
	struct cursor raw = cursor_over(sample->raw, sample->raw_size, false);

	cursor_seek(&raw, FLAGS_OFFSET);
	*fields = (struct waking_fields){ cursor_u8(&raw) &
					  (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT) };
	cursor_seek(&raw, RUNNING_TID_OFFSET);
	fields->running_tid = cursor_u32(&raw);
	if (sample->origin.event->attr.config == tracepoints->waking_id) {
		cursor_seek(&raw, tracepoints->woken_offset);
		fields->woken_tid = cursor_u32(&raw);
	}
	return !raw.failed;
}
