/* The two kinds of samples that tell of calls, as steps for the pairing. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "analysis/weights/calls/pairing.h"
#include "profile/filter.h"
#include "symbols/disassemble.h"

/* What lies at an address. */
struct code_point {
	struct location location;
	uint32_t function; /* in the summary */
	bool starts_function;
	bool is_decoded; /* an attempt has been made, and the rest holds */
	uint8_t size; /* of the instruction; 0 if it cannot be read */
	enum flow flow;
	bool is_direct;
};

struct call_source {
	struct call_summary *summary;
	struct pairing *pairing;
	const struct filter *filter;
	enum architecture architecture;
	bool swaps_raw_data;
	const struct part *asked_names; /* may be NULL */
	struct interner point_keys;
	VECTOR(struct code_point) points;
	struct disassembler *disassembler;
	struct map resume_addresses; /* by task id: where its last branch in user space went */
};

void call_source_deinit(struct call_source *source);

/* `*point` is NULL where no process's code lies, and holds until the next call. */
MUST_USE struct error *call_source_point(struct call_source *source,
					 const struct resolved_sample *resolved, uint64_t address,
					 struct code_point **point);

bool event_is_probe(const struct event *event);
bool event_is_branch_trace(const struct event *event);

/* `step` has its moment, its time and whether it is selected. */
MUST_USE struct error *take_probe(struct call_source *source,
				  const struct resolved_sample *resolved, struct step step);
MUST_USE struct error *take_branch(struct call_source *source,
				   const struct resolved_sample *resolved, struct step step);
