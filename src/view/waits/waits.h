/* Shows single waits: the longest, their sums by call site, and the chain behind one. */
#pragma once

#include "analysis/weights/waits/sums.h"
#include "base/output.h"

struct waits_view {
	const struct wait_list *list;
	size_t limit; /* of the rows of each table; 0 for all */
	size_t chain; /* the number of the only wait to show, from 1; or 0 */
	bool with_idle; /* idle waits stand among the others */
	bool stacks; /* each listed wait has its whole stack, and its waker's */
};

MUST_USE struct error *waits_print(const struct waits_view *view, struct output *output);
/* Has every chosen wait, whatever the view's limit. */
MUST_USE struct error *waits_print_json(const struct waits_view *view, struct output *output);

/* Says why call sites have no symbol, for the few objects that have the longest such waits. */
MUST_USE struct error *waits_add_notices(const struct waits_view *view, struct notices *notices);

/* Whether the wait has a row, and so a number. */
static inline bool waits_view_lists(const struct waits_view *view, const struct wait *wait)
{
	return view->with_idle || !wait->is_idle;
}

/* The wait that the view's `chain` means. Without that it is the longest listed, or NULL. */
MUST_USE struct error *waits_view_chained(const struct waits_view *view, const struct wait **wait);
