/* Writes a copy of a recording for `repair` and `inject`. The original is never changed. */
#pragma once

#include "format/recording.h"

/* Either may be "-". Call it before the input is opened, which may take long. */
MUST_USE struct error *copy_check_output(const char *input, const char *output);
MUST_USE struct error *copy_write(const struct recording *recording, const char *output,
				  const struct progress *progress);
