/* The order of a merge's items by content, in which equal merges are written as equal bytes. */
#pragma once

#include "profile/merge/merge.h"
#include "profile/stack_order.h"

struct merge_order {
	struct ranking events;
	struct ranking labels;
	struct ranking objects;
	struct ranking locations;
	struct ranking rows;
};

/* Start from all zeros. */
MUST_USE struct error *merge_order_init(struct merge_order *order, const struct merge *merge);
void merge_order_deinit(struct merge_order *order);
