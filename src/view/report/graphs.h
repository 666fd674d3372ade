/* The call graphs under a table's rows. They are made on all threads, a batch of rows at a time. */
#pragma once

#include "profile/tree/tree.h"
#include "view/report/perf_table.h"

struct graphs;

/* For the first `count` rows of the table. The table and the layout must outlive it. */
MUST_USE struct error *graphs_create(const struct perf_table *layout, const struct table *table,
				     size_t count, struct graphs **graphs);
void graphs_destroy(struct graphs *graphs);
DEFINE_AUTO(graphs);

/* Appends a row's graph, as text or as the elements of a JSON array. Rows are asked for in rising
 * order. */
MUST_USE struct error *graphs_print(struct graphs *graphs, size_t row, struct output *output);

/* Whether graphs start at the outermost caller. */
bool graphs_put_callers_first(const struct perf_table *layout);
