/* Symbols by address. Aliases are chosen among and names demangled only when they are looked up,
 * by perf's rules. All zeros is an empty table. Once finished it is safe on any thread. */
#pragma once

#include "base/containers/vector.h"
#include "symbols/names/texts.h"
#include "symbols/symbols.h"

/* In rising order of preference. */
enum binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

#define TABLE_ENTRIES_MAX ((1U << 28) - 1)

struct table_entry {
	uint64_t start;
	const char *name; /* not owned */
	uint32_t size; /* 0 if it reaches to the next */
	uint32_t binding : 2;
	uint32_t dynamic : 1; /* from .dynsym: add these last */
	uint32_t is_label : 1; /* has neither type nor size, and is dropped inside a function */
	/* Set by symbol_table_finish(): 1 + the index of the last earlier entry that covers
	 * `start`, or 0 */
	uint32_t enclosing : 28;
};

struct symbol_table {
	VECTOR(struct table_entry) entries;
	struct texts *texts; /* NULL leaves names mangled */
	lazy_text *shown; /* by entry */
	_Atomic(char *) *aliases; /* by entry, owned: as in a symbol, or empty */
};

/* False when short of memory, which leaves the table empty. */
MUST_USE bool symbol_table_finish(struct symbol_table *table, struct texts *texts);
/* The innermost symbol that covers `address`. */
MUST_USE bool symbol_table_find(const struct symbol_table *table, uint64_t address,
				struct symbol *symbol);
/* Whether it gives `symbol`, `bias` lower, and no other starts inside of that. */
bool symbol_table_has_alone(const struct symbol_table *table, const struct symbol *symbol,
			    uint64_t bias);
/* The first symbol with that name, demangled or not, aliases included. */
MUST_USE bool symbol_table_find_name(const struct symbol_table *table, const char *name,
				     struct symbol *symbol);
void symbol_table_deinit(struct symbol_table *table);
