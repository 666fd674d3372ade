/* Ranges of addresses that may nest or overlap, made into a table with one owner for each address.
 * All zeros is an empty table. */
#pragma once

#include "base/containers/vector.h"

struct dwarf_span {
	uint64_t start;
	uint64_t end;
	uint32_t owner; /* above 0 */
	uint32_t depth; /* the deepest wins, and of those the last to start */
};

struct span_edge {
	uint64_t start;
	uint32_t owner; /* from here to the next edge; 0 for none */
};

struct spans {
	VECTOR(struct dwarf_span) added;
	VECTOR(struct span_edge) edges;
};

/* Turns what was added into edges. Short of memory, it leaves the table empty. */
void spans_finish(struct spans *spans);
uint32_t spans_owner(const struct spans *spans, uint64_t address);
void spans_deinit(struct spans *spans);
