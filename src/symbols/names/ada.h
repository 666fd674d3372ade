/* GNAT calls Pack.Work "pack__work", which could as well be a name in C. So only a file that uses
 * GNAT's run-time gets Ada's names, as aliases: perf's formats keep the symbol, as perf does. */
#pragma once

#include "symbols/elf/symtab.h"

/* Adds them to a table that was filled from `symtab`, if that is GNAT's. False when short of
 * memory. */
MUST_USE bool ada_add_aliases(const struct elf_symtab *symtab, struct texts *texts,
			      struct symbol_table *table);
/* Whether `name` is such an alias of `other`. Both are aliases of one function. */
bool ada_is_alias_of(const char *name, size_t length, const char *other, size_t other_length);
