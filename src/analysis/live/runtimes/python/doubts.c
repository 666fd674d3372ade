#include "analysis/live/runtimes/python/doubts.h"

#include <errno.h>

#include "base/percent.h"

bool python_doubts_refuse(struct python_doubts *doubts, const char *path,
			  enum python_verdict verdict, uint32_t version, int cause)
{
	struct notices *notices = &doubts->notices;
	const char *remedy = "From 3.12, `python -X perf` names its functions itself.";

	if (verdict == PYTHON_UNREADABLE && (cause == EACCES || cause == EPERM))
		return notices_add(notices,
				   "Run with sudo, or grant CAP_SYS_PTRACE. Where "
				   "kernel.yama.ptrace_scope is 1, you may also start the program "
				   "with `perfline record --`.",
				   "%s has only native frames: its memory is closed to you", path);
	if (verdict == PYTHON_UNKNOWN_BUILD)
		return notices_add(
			notices, remedy,
			"%s has only native frames: it is no usual 64-bit build of CPython", path);
	if (verdict != PYTHON_UNKNOWN_VERSION)
		return true;
	return notices_add(notices, remedy,
			   "%s has only native frames: it is %s than the releases of CPython that "
			   "perfline knows, 3.%d to 3.%d",
			   path, version ? "newer or less final" : "older", PYTHON_OLDEST_MINOR,
			   PYTHON_NEWEST_MINOR);
}

bool python_doubts_tell(const struct python_doubts *doubts, struct notices *notices)
{
	const struct {
		uint64_t count;
		double least_percent;
		const char *text;
		const char *remedy;
	} kinds[] = {
		{ doubts->missed, 2,
		  "have only native frames: the Python frames were not read in time",
		  "Record for longer: reading begins up to 100 ms after the first Python starts. "
		  "Without BPF, many are also missed on a busy machine: sudo allows BPF." },
		{ doubts->broken, 0.5, "have only native frames: the Python frames made no sense" },
		{ doubts->cut, 0.5, "lack their outermost Python frames: there were over 1024" },
		{ doubts->shared, 20,
		  "share a nearby sample's stack: stops were thinned out, to cost at most 10% and "
		  "to spare system calls",
		  "Use a lower -F, or run with sudo, which needs no stops." },
	};

	if (!notices_add_all(notices, &doubts->notices))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		double percent = percent_of(kinds[i].count, doubts->samples);

		if (kinds[i].count && percent >= kinds[i].least_percent &&
		    !notices_add(notices, kinds[i].remedy, "%.1f%% of the samples in Python %s",
				 percent, kinds[i].text))
			return false;
	}
	return true;
}
