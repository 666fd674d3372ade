/* What a recording's samples of V8 lacked, and the notices that say so. */
#pragma once

#include "base/notices.h"

struct v8_tally {
	uint64_t samples; /* with JavaScript */
	uint64_t unknown; /* with a frame that has no name */
	uint64_t lacking_inlined;

	/* Why a process's samples were left as they were. Each tells of the latest. */
	int32_t unknown_major, unknown_minor;
	bool has_other_architecture;
	bool lacks_copies;
	int32_t refused_pid;
	int refusal; /* an errno */
};

MUST_USE bool v8_tally_add_notices(const struct v8_tally *tally, struct notices *notices);
