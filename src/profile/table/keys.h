/* What table.c needs of keys.c. */
#pragma once

#include "profile/table/table.h"

/* Fills in the table's groups of labels and of frames. */
MUST_USE struct error *table_find_groups(struct table *table);
