/* How the screens write the values of sort keys. */
#pragma once

#include "profile/table/table.h"

/* A function's name, marked if it is the kernel's or inlined. Raw, like the next. */
void key_write_function(const struct profile *profile, uint32_t frame, struct output *text);
void key_write_value(const struct table *table, const struct table_row *row, enum sort_key key,
		     struct output *text);
