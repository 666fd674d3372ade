/* What a recording may hold. All lie well above real use; docs/format.md lists them. */
#pragma once

#include "base/error.h"

#define LIMIT_EVENTS 16384
#define LIMIT_IDS (16 * MIB)
#define LIMIT_ATTR_SIZE 4096
#define LIMIT_SECTION_SIZE (1024 * MIB)
#define LIMIT_DIRECTORY_FILES 8192
/* Compressed records may grow to the allowance plus the ratio times their size. */
#define LIMIT_DECOMPRESSED_ALLOWANCE (64 * MIB)
#define LIMIT_DECOMPRESSED_RATIO 4096

/* NULL if `value` is within `limit`. `what` is a noun, such as "the number of events". */
MUST_USE struct error *limit_check(const char *what, uint64_t value, uint64_t limit);
