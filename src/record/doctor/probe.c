#include "record/doctor/probe.h"

#include <errno.h>

#include "base/text.h"
#include "format/wire.h"
#include "record/doctor/advice.h"
#include "record/events/kernel.h"

enum {
	PROBE_PERIOD = 1000000
};

/* Gives 0, or the errno. */
static int try_opening(const struct permissions *permissions, const struct event_attr *attr,
		       const struct event_target *target)
{
	if (permissions->sandbox == SANDBOX_KILLS)
		return EPERM;
	AUTO_CLOSE int fd = kernel_open_event(NULL, attr, target);

	return fd < 0 ? errno : 0;
}

static struct probe probe_choice(const struct permissions *permissions,
				 const struct event_choice *choice)
{
	struct event_attr attr = choice->attr;
	struct event_target target = { .cpu = -1, .group_fd = -1 };
	struct probe probe = { ACCESS_FULL };

	if (choice->cpu_wide_only && choice->cpus.count)
		target = (struct event_target){ -1, choice->cpus.items[0], -1 };
	attr.sample_period = attr.sample_period ?: PROBE_PERIOD;
	attr.sample_type |= WIRE_SAMPLE_IP | WIRE_SAMPLE_TID;
	attr_set(&attr, ATTR_DISABLED, true);
	attr_set(&attr, ATTR_EXCLUDE_GUEST, false);
	while (probe.access != ACCESS_NONE) {
		int failure = try_opening(permissions, &attr, &target);

		/* Some PMUs must be told to leave guests out, and others cannot be. */
		if (failure == EOPNOTSUPP && !attr_has(&attr, ATTR_EXCLUDE_GUEST)) {
			attr_set(&attr, ATTR_EXCLUDE_GUEST, true);
			continue;
		}
		if (!failure)
			break;
		struct refused_open refused = { failure, &attr, choice->name, target.task,
						target.cpu };

		error_destroy(probe.obstacle);
		probe.obstacle = cause_of_refusal(permissions, &(struct task_owner){ 0 }, &refused);
		probe.access =
			probe.access == ACCESS_FULL && (failure == EACCES || failure == EPERM)
				? ACCESS_USER
				: ACCESS_NONE;
		attr_set(&attr, ATTR_EXCLUDE_KERNEL, true);
		attr_set(&attr, ATTR_EXCLUDE_HV, true);
	}
	return probe;
}

struct probe probe_event(const struct permissions *permissions, struct event_sources *sources,
			 const char *name)
{
	CLEANUP(event_choices_deinit) struct event_choices choices = { 0 };
	struct error *error = events_parse(&choices, sources, name);

	if (error)
		return (struct probe){ ACCESS_NONE, error };
	struct probe probe = probe_choice(permissions, choices.list.items);

	if (probe.access != ACCESS_NONE || !event_drop_extended_type(choices.list.items))
		return probe;
	error_destroy(probe.obstacle);
	return probe_choice(permissions, choices.list.items);
}

struct error *probe_catalog(struct event_sources *sources, const struct catalog_entry *entries,
			    size_t count, enum event_access *access)
{
	const enum event_access *tried[2] = { NULL, NULL };
	struct permissions permissions;

	permissions_read(&permissions);
	for (size_t i = 0; i < count; i++) {
		bool is_tracepoint = entries[i].kind == EVENT_KIND_TRACEPOINT;
		const enum event_access **like =
			&tried[text_starts_with(entries[i].name, "syscalls:")];

		if (is_tracepoint && *like) {
			access[i] = **like;
			continue;
		}
		struct probe probe = probe_event(&permissions, sources, entries[i].name);

		TRY_ALLOC(probe.obstacle != error_no_memory());
		error_destroy(probe.obstacle);
		access[i] = probe.access;
		/* ftrace's own events have rules of their own. */
		if (is_tracepoint && !text_starts_with(entries[i].name, "ftrace:"))
			*like = &access[i];
	}
	return NULL;
}
