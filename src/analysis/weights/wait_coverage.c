#include "analysis/weights/wait_coverage.h"

#include "analysis/weights/deadlocks.h"
#include "base/percent.h"

void wait_coverage_count(struct wait_coverage *coverage, uint64_t duration, bool has_stack,
			 bool is_inferred)
{
	coverage->waited = saturating_add(coverage->waited, duration);
	if (!has_stack)
		coverage->without_stack = saturating_add(coverage->without_stack, duration);
	if (is_inferred)
		coverage->inferred = saturating_add(coverage->inferred, duration);
}

static bool tell_missing_stacks(const struct wait_coverage *coverage,
				const struct waiting_plan *plan, struct notices *notices)
{
	if (plan->lacks_stacks)
		return notices_add(
			notices,
			"For their stacks, record with --off-cpu as root, or with "
			"kernel.perf_event_paranoid at 1.",
			"waits have durations but no stacks: a context switch happens in "
			"the kernel, which was not sampled");
	if (!plan->lacks_privilege || !coverage->without_stack)
		return true;
	return notices_add(
		notices,
		"Record as root, or with kernel.perf_event_paranoid at 1, for the stack "
		"of every wait, with the kernel's frames.",
		"%.1f%% of the waiting time has no stack: without privilege, only threads "
		"that sleep for about 10 ms or more are read",
		percent_of(coverage->without_stack, coverage->waited));
}

bool wait_coverage_tell_inferred(const struct wait_coverage *coverage, struct notices *notices)
{
	return !coverage->inferred ||
	       notices_add(notices, NULL,
			   "%.1f%% of the waiting time has an inferred stack: /proc gives no frame "
			   "pointer, so a caller was found by a scan of the stack",
			   percent_of(coverage->inferred, coverage->waited));
}

bool wait_coverage_add_notices(const struct wait_coverage *coverage,
			       const struct analysis *analysis, const struct waiting_plan *plan,
			       struct notices *notices)
{
	AUTO_VECTOR struct lock_waits locks = { 0 };

	return lock_waits_load(analysis->recording, &locks) &&
	       deadlocks_add_notices(&locks, analysis->model.timeline, notices) &&
	       tell_missing_stacks(coverage, plan, notices) &&
	       wait_coverage_tell_inferred(coverage, notices);
}
