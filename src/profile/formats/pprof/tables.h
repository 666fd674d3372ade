/* The tables of a pprof file, which its samples refer to and which may follow them. */
#pragma once

#include "base/containers/map.h"
#include "profile/formats/importer.h"
#include "profile/formats/pprof/wire.h"

struct pprof_entry {
	const uint8_t *bytes;
	uint32_t size;
	/* For a location, once a sample has referred to it: its place in `frames`. */
	uint32_t first;
	uint32_t count;
};

struct pprof_table {
	struct map by_id; /* to the index */
	VECTOR(struct pprof_entry) entries;
};

struct pprof_tables {
	struct importer *importer;
	VECTOR(const char *) strings;
	struct pprof_table mappings;
	struct pprof_table locations;
	struct pprof_table functions;
	VECTOR(uint32_t) frames;
	struct pprof_entry nowhere;
	uint64_t budget; /* the bytes that references may still expand to */
	struct arena arena;
};

MUST_USE struct error *pprof_damage(const char *what);

/* Takes any field of the top message, and ignores those that belong to no table. */
MUST_USE struct error *pprof_tables_add(struct pprof_tables *tables,
					const struct proto_field *field);
void pprof_tables_deinit(struct pprof_tables *tables);

/* The empty string gives NULL. */
MUST_USE struct error *pprof_string(struct pprof_tables *tables, uint64_t index, const char **text);
/* Appends the location's frames to the importer's stack. Id 0 gives a frame without a name. */
MUST_USE struct error *pprof_push_location(struct pprof_tables *tables, uint64_t id);
/* Takes a copy of that stack off the budget. */
MUST_USE struct error *pprof_charge_stack(struct pprof_tables *tables);
