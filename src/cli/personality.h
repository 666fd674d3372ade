/* All that differs between the program's two names. Started through a link called perf, it has
 * perf's defaults and layouts. Commands read this table, and never test the name. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"

struct personality {
	const char *name;
	const char *version; /* the line of --version */
	const char *where_perf_is; /* the remedy for what only perf does, if not to type `perf` */

	struct recorder_options recording; /* before any flag */
	enum call_graph stacks_by_g;
	enum call_graph stacks_by_dwarf;
	uint32_t stack_copy; /* where `--call-graph` names no size; 0 for the recorder's */
	bool records_machine; /* if given neither a command nor a target */

	/* With no -o or -i, a standard stream that is a pipe goes before perf.data. */
	bool prefers_pipes;
	/* Of `report`, `annotate` and the last line of `record`; and `script` and `report` show
	 * inlined functions exactly where the stacks were copied. */
	bool perf_layouts;
	const struct command *diff; /* in place of ours, or NULL */
};

/* Ours, until it is chosen. */
extern const struct personality *our_personality;

/* Once, at the start. `program` is argv[0], and may be NULL. */
void personality_choose(const char *program);
