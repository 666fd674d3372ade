/* A list in the form of /proc/kallsyms. All zeros is an empty one. */
#pragma once

#include "symbols/names/table.h"

struct module_symbol {
	const char *module; /* with its brackets */
	struct table_entry entry;
};

struct kallsyms {
	char *text;
	struct symbol_table kernel;
	VECTOR(struct module_symbol) modules;
	bool hidden; /* every address reads as zero, as for most users */
};

/* Takes over the descriptor, which may be -1. Leaves the list empty if it cannot be read, or memory
 * is short. */
void kallsyms_read(struct kallsyms *kallsyms, int descriptor);
/* The same from allocated bytes, which it takes over. They have room for one more. */
void kallsyms_parse(struct kallsyms *kallsyms, char *text, size_t size);
void kallsyms_deinit(struct kallsyms *kallsyms);

MUST_USE bool kallsyms_address(const struct kallsyms *kallsyms, const char *name,
			       uint64_t *address);
/* Adds a module's symbols to `table`, and gives the lowest address of its code. */
MUST_USE bool kallsyms_fill_module(const struct kallsyms *kallsyms, const char *module,
				   struct symbol_table *table, uint64_t *lowest);
