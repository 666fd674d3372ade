/* How long work tells its caller where it stands, and learns that it should stop. */
#pragma once

#include "base/error.h"

struct progress {
	/* Called from any worker, maybe from several at once. `total` is 0 if unknown.
	 * False cancels the work. May be NULL. */
	bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
	void *context;
};

static inline MUST_USE struct error *
progress_report(const struct progress *progress, const char *stage, uint64_t done, uint64_t total)
{
	if (!progress->report || progress->report(progress->context, stage, done, total))
		return NULL;
	return error_new(ERROR_CANCELLED, "interrupted");
}
