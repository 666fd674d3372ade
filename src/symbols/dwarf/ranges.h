/* The addresses that an entry covers. */
#pragma once

#include "symbols/dwarf/unit.h"

struct range_reader {
	struct spans *spans;
	/* Entries may share a list, so this bounds the work: the items that may still be read. */
	size_t allowance;
};

/* Adds a copy of `span` for each range of code. False when short of memory or allowance. */
MUST_USE bool ranges_add(struct range_reader *reader, const struct unit *unit,
			 const struct dwarf_entry *entry, struct dwarf_span span);
