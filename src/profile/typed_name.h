/* Which function a user means by a name. */
#pragma once

#include "profile/profile.h"

/* Tries `wanted` as a whole name, then as a word of one, then as any part of one. Gives a name for
 * profile_function_is_called(), or NULL if none has it. It is an error if several names fit. */
MUST_USE struct error *typed_name_find(const struct profile *profile, const char *wanted,
				       const char **name);
