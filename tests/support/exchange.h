/* Profiles from text and back, for the tests of imports, exports and merges. */
#pragma once

#include "base/output.h"
#include "profile/formats/import.h"

#define IMPORT_ALL ((struct import_options){ .stacks = true, .inlines = true, .lines = true })

MUST_USE struct error *import_bytes(const void *bytes, size_t size, struct import_options options,
				    struct profile **profile);
/* Fails the running test if it cannot be imported. */
struct profile *import_text(const char *text);
/* Compares the profile's folded export. */
void assert_folds_to(struct profile *profile, const char *expected);
