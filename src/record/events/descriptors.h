/* Room for the descriptors of open events. */
#pragma once

#include "base/error.h"

/* Raises the soft limit if so many need it, and gives that limit. */
MUST_USE struct error *descriptors_reserve(uint64_t needed, uint64_t *limit);
/* Whether the hard limit allows so many. */
bool descriptors_are_allowed(uint64_t needed);
