/* Which function a user means by a name. */
#pragma once

#include "profile/profile.h"

/* Tries `wanted` as a name, whole or short, then as a word outside of one's arguments, as any
 * word, and as any part. Gives a name for profile_function_is_called(), or NULL if none has it. It
 * is an error if several names fit. */
MUST_USE struct error *typed_name_find(const struct profile *profile, const char *wanted,
				       const char **name);

typedef bool typed_name_test(const struct profile_function *function, const char *name);

/* How to tell the functions that `name` means. If it is the whole name of any, it is not taken for
 * the short name of others. */
typed_name_test *typed_name_test_for(const struct profile *profile, const char *name);
