/* Which real functions hold the inlined code of a table's rows. An inlined helper's name alone,
 * such as likely() or operator[], does not tell whose time it is. */
#pragma once

#include "profile/table/table.h"

struct inline_host {
	uint32_t function; /* the one that holds most of the row's own weight */
	uint32_t count; /* of all that hold some; 0 if the row is not inlined */
	uint64_t weight;
};

/* Fills one of `hosts`, which start as zeros, for each of the table's first `count` rows. */
MUST_USE struct error *inline_hosts_find(const struct table *table, struct inline_host *hosts,
					 size_t count);
