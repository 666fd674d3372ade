/* Counts the samples that lack Python's frames or have them second-hand, and says why. */
#pragma once

#include "base/notices.h"
#include "runtime/python/layout.h"

/* All zeros is none. */
struct python_doubts {
	uint64_t samples; /* in Python code, of a CPython that is known */
	uint64_t missed; /* no snapshot was taken */
	uint64_t broken;
	uint64_t cut;
	uint64_t shared; /* took a stop that another had taken */
	struct notices notices;
};

/* Notes an interpreter that cannot be read. `cause` is the errno of opening its memory, or 0. */
MUST_USE bool python_doubts_refuse(struct python_doubts *doubts, const char *path,
				   enum python_verdict verdict, uint32_t version, int cause);
MUST_USE bool python_doubts_tell(const struct python_doubts *doubts, struct notices *notices);
