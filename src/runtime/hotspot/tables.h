/* The tables in which HotSpot describes itself to debuggers: gHotSpotVMStructs and gHotSpotVMTypes.
 * They are fixed once libjvm.so has been initialised. */
#pragma once

#include "base/containers/interner.h"
#include "runtime/memory.h"

struct symbol_finder {
	/* Where libjvm.so's variable of that name lies in the process. */
	bool (*find)(void *context, const char *name, uint64_t *address);
	void *context;
};

/* All zeros is empty. */
struct hotspot_tables {
	struct interner names;
	VECTOR(uint64_t) values; /* by the name's id */
};

/* Keeps as much as can be read. False when short of memory. */
MUST_USE bool hotspot_tables_read(struct hotspot_tables *tables, const struct memory_reader *memory,
				  const struct symbol_finder *symbols);
void hotspot_tables_deinit(struct hotspot_tables *tables);

/* "Type::_field" gives a field's offset or a static field's address, and "Type" a type's size.
 * Of several names between bars, the first that exists answers. */
bool hotspot_tables_find(const struct hotspot_tables *tables, const char *names, uint64_t *value);

/* A string with its NUL in at most `size` bytes. */
MUST_USE bool hotspot_read_string(const struct memory_reader *memory, uint64_t address, char *text,
				  size_t size);
