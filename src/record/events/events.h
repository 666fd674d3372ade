/* Turns what perf's -e takes into attributes. docs/events.md has the syntax. */
#pragma once

#include "base/containers/arena.h"
#include "base/error.h"
#include "format/attr.h"
#include "proc/cpus.h"

/* Where events are looked up. Start with EVENT_SOURCES(NULL). Not for several threads at once. */
struct event_sources {
	const char *sysfs; /* NULL for "/sys" */
	int tracefs_fd; /* -1 until it is needed */
};

#define EVENT_SOURCES(sysfs_path) ((struct event_sources){ (sysfs_path), -1 })

void event_sources_deinit(struct event_sources *sources);

/* The root of tracefs, for openat(); it belongs to `sources`. Where tracefs is not mounted, root
 * gets a mount that is attached nowhere, and goes away with the descriptor. */
MUST_USE struct error *event_sources_tracefs(struct event_sources *sources, int *fd);

/* What the user chose for one event, and neither a flag's default nor a fallback may change. */
enum event_fixed {
	EVENT_FIXED_RATE = 1 << 0, /* period= or freq=: `sample_period` and ATTR_FREQ */
	EVENT_FIXED_LEVELS = 1 << 1, /* u, k or h: ATTR_EXCLUDE_USER, _KERNEL and _HV */
	EVENT_FIXED_GUEST = 1 << 2, /* G or H: ATTR_EXCLUDE_GUEST and _HOST */
	EVENT_FIXED_PRECISE = 1 << 3, /* p */
	EVENT_FIXED_INHERIT = 1 << 4, /* inherit or no-inherit: ATTR_INHERIT */
	EVENT_FIXED_MAX_STACK = 1 << 5, /* max-stack=: `sample_max_stack` */
	EVENT_FIXED_BRANCHES = 1 << 6, /* branch_type=: `branch_sample_type` */
};

enum event_call_graph {
	EVENT_CALL_GRAPH_UNSET,
	EVENT_CALL_GRAPH_NONE,
	EVENT_CALL_GRAPH_FP,
	EVENT_CALL_GRAPH_DWARF,
	EVENT_CALL_GRAPH_LBR,
};

struct event_choice {
	/* Which event it is, and what its modifiers and terms say. As in perf, a tracepoint comes
	 * with a period of 1 and with RAW, TIME, CPU and PERIOD in its `sample_type`, and a
	 * breakpoint with a period of 1. Otherwise `sample_period` is 0 unless it is fixed. */
	struct event_attr attr;
	const char *name; /* as perf names it */
	const char *format; /* a tracepoint's file `format`, for struct event; else NULL */
	/* What sysfs says of a PMU's named event: a count times `scale` is in `unit`. Else empty.
	 */
	double scale;
	char unit[16];
	const char *filter; /* a tracepoint's condition, or NULL */
	uint32_t leader; /* the index of its group's leader; its own if it has no group */
	const char *group_name; /* on the leader of a group: its name, or "{anon_group}" */
	unsigned fixed; /* of enum event_fixed */
	bool most_precise; /* P: `precise_ip` is 3; lower it until the kernel accepts */
	bool reads_group; /* S: only the leader samples, and reads the counts of the others */
	bool weak_group; /* W: if the group is refused, open its members apart */
	bool is_default; /* nobody asked for it: if it is refused, take events_use_cpu_clock() */
	enum event_call_graph call_graph; /* call-graph= */
	uint32_t stack_size; /* stack-size=, or 0 */
	/* The only CPUs on which its PMU counts, or none for all. Owned by the list. */
	struct cpu_list cpus;
	uint32_t spread_over; /* the PMU's type, if one name gave an event on each of several */
	bool cpu_wide_only; /* its PMU is outside the cores, and cannot follow a task */
};

/* All zeros is an empty list. */
struct event_choices {
	VECTOR(struct event_choice) list;
	struct arena arena;
};

enum {
	EVENTS_MAX = 4096
};

/* Appends the events of one -e. After an error the list is as it was. */
MUST_USE struct error *events_parse(struct event_choices *choices, struct event_sources *sources,
				    const char *text);
/* Appends cycles (once for each kind of core) where there is a PMU, and cpu-clock where not. */
MUST_USE struct error *events_add_default(struct event_choices *choices,
					  struct event_sources *sources);
/* Replaces the whole list with cpu-clock: a virtual machine may show a PMU that cannot sample. */
MUST_USE struct error *events_use_cpu_clock(struct event_choices *choices);
/* Makes cpu-clock of one event, which keeps its rate and its levels. */
MUST_USE struct error *events_replace_by_clock(struct event_choices *choices, size_t index);
/* Before Linux 6.6, Arm's PMUs refuse an event that names one of them in its `config`. The plain
 * event goes to the PMU of the CPU on which it is opened. False if it is plain already. */
bool event_drop_extended_type(struct event_choice *choice);
/* Leaves out the kernel and the hypervisor, and adds "u" to the name, as perf does for a user
 * who may not sample them. */
MUST_USE struct error *events_restrict_to_user(struct event_choices *choices, size_t index);
void event_choices_deinit(struct event_choices *choices);
