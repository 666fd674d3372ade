/* An expanded tree as text, in the layouts of perf's -g, or as JSON. */
#pragma once

#include "profile/tree/tree.h"
#include "view/report/perf_table.h"

/* `min_weight` is the least that a whole stack needs to be listed, in the flat styles. */
MUST_USE struct error *drawing_print(const struct perf_table *layout, const struct tree *tree,
				     uint64_t min_weight, struct output *output);

/* The root's children, as the elements of an open array. Each has its own as "children". */
void drawing_to_json(const struct tree *tree, uint64_t whole, struct json *json);
