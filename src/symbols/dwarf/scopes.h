/* The functions of one unit, real and inlined, by address. All zeros is an empty table. */
#pragma once

#include "symbols/dwarf/spans.h"
#include "symbols/names/texts.h"

struct unit;

struct dwarf_scope {
	uint32_t entry; /* its offset in the unit */
	uint32_t caller; /* 1 + an earlier index, or 0 for a real function */
	uint32_t call_file;
	uint32_t call_line;
	lazy_text name;
};

struct scopes {
	struct unit *unit; /* whose entries they are */
	VECTOR(struct dwarf_scope) list;
	struct spans spans; /* an owner is 1 + an index */
};

/* Keeps what comes before any damage. */
void scopes_read(struct scopes *scopes, struct unit *unit);
/* Its linkage name, else its name, else NULL. */
const char *scope_name(const struct scopes *scopes, struct dwarf_scope *scope);
void scopes_deinit(struct scopes *scopes);
