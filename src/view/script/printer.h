/* What the files of this folder share. */
#pragma once

#include "analysis/file/selection.h"
#include "analysis/resolve/resolver.h"
#include "format/events/tracepoints.h"
#include "format/sampled_registers.h"
#include "view/script/locations.h"
#include "view/script/script.h"

struct event_layout {
	uint32_t fields;
	bool shows_stack;
};

/* Constant while it prints. */
struct script {
	const struct analysis *analysis;
	const struct script_options *options;
	struct selection selection;
	struct tracepoints *tracepoints;
	struct event_layout *layouts; /* by event */
	int event_name_width;
};

/* One thread's state. */
struct printer {
	const struct script *script;
	struct resolver *resolver;
	struct location_texts *locations;
	struct output *text;
	uint64_t base_time; /* what --reltime or --deltatime subtracts; 0 until there is one */
	struct script_counts counts;
};

static inline const struct event_layout *layout_of(const struct printer *printer,
						   const struct origin *origin)
{
	return &printer->script->layouts[origin->event->index];
}

/* The start of every line: who, where and when. */
void print_origin(struct printer *printer, const struct origin *origin, const char *name,
		  const struct raw_record *raw);

/* These print nothing for a record that is malformed or not asked for. */
MUST_USE struct error *print_sample(struct printer *printer, const struct raw_record *raw);
void print_side_record(struct printer *printer, const struct raw_record *raw);

MUST_USE struct error *print_branches(struct printer *printer,
				      const struct resolved_sample *resolved, uint32_t fields);
void print_registers(struct output *text, struct sampled_registers registers,
		     enum architecture architecture);
