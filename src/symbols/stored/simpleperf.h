/* The symbols that simpleperf stores in a recording, for each file that had samples. */
#pragma once

#include "symbols/names/table.h"

struct simpleperf_names;

/* The symbols of one object. All zeros is none. */
struct simpleperf_table {
	const struct symbol_table *symbols;
	uint64_t bias; /* what makes an offset of an address in `symbols` */
};

/* Keeps what comes before any damage, and then sets `*damaged`. NULL when short of memory. */
struct simpleperf_names *simpleperf_names_create(const struct simpleperf_section *section,
						 struct texts *texts, bool *damaged);
void simpleperf_names_destroy(struct simpleperf_names *names);

/* `key` is that of the object's first mapping, whole. */
struct simpleperf_table simpleperf_names_find(const struct simpleperf_names *names,
					      enum object_kind kind, const struct object_key *key);
MUST_USE bool simpleperf_table_find(const struct simpleperf_table *table, uint64_t offset,
				    struct symbol *symbol);
