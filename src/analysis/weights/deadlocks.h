/* Tells of the deadlocks among waits for mutexes. */
#pragma once

#include "base/notices.h"
#include "format/parts/locks.h"
#include "timeline/timeline.h"

/* Adds a notice for each of the first few. False when short of memory. */
MUST_USE bool deadlocks_add_notices(const struct lock_waits *waits, const struct timeline *timeline,
				    struct notices *notices);
