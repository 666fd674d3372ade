/* The interactive views. Each takes over the terminal, and gives it back as it was. */
#pragma once

#include "profile/table/table.h"
#include "tui/live/live.h"
#include "view/annotate/annotate.h"

struct tui_options {
	struct sort_keys keys;
	bool order_by_inclusive;
	struct annotate_options annotate; /* its `whole_names` holds for every screen */
	bool annotates; /* opens on the code of `symbol`, or if that is NULL of the hottest function
			 */
	const char *symbol;
	void (*on_screen)(struct recorder *recorder); /* for top, once it is open; or NULL */
};

/* Whether both standard input and output are a terminal that can show them. */
bool tui_is_possible(void);

MUST_USE struct error *tui_report(const struct analysis_options *input,
				  const struct aggregate_options *wanted,
				  const struct tui_options *options);
/* `live` has been started. `interval` is the nanoseconds between updates. */
MUST_USE struct error *tui_top(struct live *live, uint64_t interval,
			       const struct tui_options *options);
