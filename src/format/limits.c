#include "format/limits.h"

#include <inttypes.h>

struct error *limit_check(const char *what, uint64_t value, uint64_t limit)
{
	if (value <= limit)
		return NULL;
	return error_with_remedy(error_new(ERROR_LIMIT,
					   "%s is %" PRIu64 ", past the limit of %" PRIu64, what,
					   value, limit),
				 "No recorder writes that much, so the file is likely damaged. "
				 "Copy or record it again.");
}
