/* Judges a diff for CI. It fails what grew by more than the limit and by more than noise, and two
 * sides whose commands ended differently. */
#pragma once

#include "view/diff/diff_view.h"

struct gate_options {
	double limit; /* percent */
	const char *functions; /* judged one by one, in place of the total; may be NULL */
	bool any_function; /* judges the total and every function that matters */
	bool counts_runnable;
};

/* `verdicts` gets the reasons, and what passed narrowly. A function that is named and has no
 * samples is an error. */
MUST_USE struct error *gate_judge(const struct diff_view *view, const struct gate_options *options,
				  struct notices *verdicts, bool *fails);
