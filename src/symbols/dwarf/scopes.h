/* The functions of one unit, real and inlined, by address. All zeros is an empty table. */
#pragma once

#include "symbols/dwarf/spans.h"
#include "symbols/names/texts.h"
#include "symbols/symbols.h"

struct unit;

struct dwarf_scope {
	uint32_t entry; /* its offset in the unit */
	uint32_t caller; /* 1 + an earlier index, or 0 for a real function */
	uint32_t call_file;
	uint32_t call_line;
	_Atomic uint32_t declared_line;
	lazy_text declared_file;
	lazy_text name; /* set after the two above */
};

/* GCC gives a lambda's operator() neither a linkage name nor a declaration, but its class has one.
 */
struct undeclared_member {
	uint64_t start; /* of its entry in the unit */
	uint64_t parent;
};

struct scopes {
	struct unit *unit; /* whose entries they are */
	VECTOR(struct dwarf_scope) list;
	VECTOR(struct undeclared_member) members;
	struct spans spans; /* an owner is 1 + an index */
};

/* Both read at first need, and keep what comes before any damage. */
struct scopes *unit_scopes(struct unit *unit);
const struct lines *unit_lines(struct unit *unit);
/* Sets the frame's declaration, and its function: the linkage name, else the name, else NULL. */
void scope_describe(struct unit *unit, struct dwarf_scope *scope, struct source_frame *frame);
void scopes_deinit(struct scopes *scopes);
