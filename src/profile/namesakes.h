/* When are two functions the same? They are if they have one object and one name, and differ in
 * neither linkage name nor declaration, nor, where no declaration is known, in their start. This
 * gives all others different names, so that a view can go by the object and the shown name. */
#pragma once

#include "profile/profile.h"

struct namesake {
	struct function_names names; /* equal names have one address; NULL is left alone */
	uint32_t object;
	bool inlined;
	/* Of which of two builds. They are never compared, but their namesakes get equal detail. */
	uint8_t build;
	const char *shown; /* the result */
};

/* Adds to each name the least detail that tells it apart. New names are kept in `strings`. */
MUST_USE struct error *namesakes_tell_apart(struct namesake *functions, size_t count,
					    struct interner *strings);

/* For one who meets functions one by one: whether two of one object and name are the same. */
bool namesakes_are_same(const struct namesake *a, const struct namesake *b);

/* A runtime compiles a function many times, so in JIT code no start counts. */
struct namesake namesake_from(uint32_t object, enum code_kind kind,
			      const struct function_names *names, bool inlined);
/* The same for a profile's function. */
struct namesake namesake_of(const struct profile *profile, const struct profile_function *function);

/* Sets each function's `name`. Call it after adding functions. */
MUST_USE struct error *profile_tell_namesakes_apart(struct profile *profile);
/* Then sets each one's `short_name`, for a terminal. */
MUST_USE struct error *profile_shorten_names(struct profile *profile);
