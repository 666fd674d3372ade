/* How the columns of a table's sort keys look. */
#pragma once

#include "profile/table/table.h"

struct key_look {
	const char *title;
	int width; /* unless it is the last */
};

extern const struct key_look key_looks[SORT_KEY_COUNT];

#define DEFAULT_SORT_KEYS ((struct sort_keys){ { SORT_COMM, SORT_DSO, SORT_SYMBOL }, 3 })

/* A function's name, marked if it is the kernel's or inlined. Raw, like the next. */
void key_write_function(const struct profile *profile, uint32_t frame, struct output *text);
void key_write_value(const struct table *table, const struct table_row *row, enum sort_key key,
		     struct output *text);
