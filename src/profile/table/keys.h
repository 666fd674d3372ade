/* What table.c and order.c need of keys.c. */
#pragma once

#include "profile/table/table.h"

/* A label's or a frame's value for one key. Two are equal if all their fields are. */
struct key_value {
	int64_t number; /* orders before the text */
	const char *text; /* NULL comes last */
	uint64_t detail; /* orders after the text */
	uint64_t identity; /* tells apart what looks the same */
};

struct key_value table_row_value(const struct table *table, const struct table_row *row,
				 enum sort_key key);

/* Fills in the table's groups of labels and of frames. */
MUST_USE struct error *table_find_groups(struct table *table);
