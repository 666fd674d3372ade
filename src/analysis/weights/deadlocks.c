#include "analysis/weights/deadlocks.h"

enum {
	MOST_TOLD = 8,
	MOST_NAMED = 6, /* threads of one cycle */
};

static void write_thread(struct output *text, const struct timeline *timeline,
			 const struct lock_wait *wait)
{
	struct moment moment;
	bool is_known = timeline_moment(timeline, (struct when){ wait->time, wait->pid, wait->tid },
					&moment);

	output_printf(text, "%s (%d)", is_known ? moment.name : "thread", wait->tid);
}

static bool tell(const struct lock_wait *cycle, size_t length, const struct timeline *timeline,
		 struct notices *notices)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	write_thread(&text, timeline, cycle);
	if (length == 1)
		output_string(&text, " waits for a mutex that it holds itself");
	for (size_t i = 1; length > 1 && i <= MIN(length, (size_t)MOST_NAMED); i++) {
		output_string(&text, i == 1 ? " waits for a mutex held by " : ", which waits for ");
		write_thread(&text, timeline, &cycle[i % length]);
	}
	if (length > MOST_NAMED)
		output_printf(&text, ", and so on through %zu threads", length);
	const char *told = output_text(&text);

	return told && notices_add(notices, "`perfline waits --stacks` shows their stacks.",
				   "deadlock in process %d: %s", cycle->pid, told);
}

bool deadlocks_add_notices(const struct lock_waits *waits, const struct timeline *timeline,
			   struct notices *notices)
{
	size_t count = 0;

	if (waits->is_damaged &&
	    !notices_add(notices, NULL,
			 "the list of who held mutexes is damaged, so a deadlock may be missing"))
		return false;
	for (size_t at = 0; at < waits->count; at++) {
		size_t length = lock_waits_cycle_length(waits, at);

		if (length && count++ < MOST_TOLD &&
		    !tell(&waits->items[at], length, timeline, notices))
			return false;
	}
	return count <= MOST_TOLD ||
	       notices_add(notices, NULL, "%zu more deadlocks were found", count - MOST_TOLD);
}
