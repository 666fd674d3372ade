/* Formats that perfline knows and does not read. */
#pragma once

#include "base/error.h"

struct foreign_format;

/* By the start of a file. NULL if it is of none. */
const struct foreign_format *foreign_format_of(const void *head, size_t size);
/* Names the format, and what to do. For NULL it says that the file is of none, with `reason`. */
MUST_USE struct error *foreign_format_error(const struct foreign_format *format,
					    const char *reason);
