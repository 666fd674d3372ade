/* What crosses between the public API and the library behind it. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/notices.h"
#include "perfline/error.h"

/* For an enum that is handed out by a cast. */
#define SAME_NUMBER(name) _Static_assert((int)PERFLINE_##name == (int)name, #name)

/* Hands an error, or NULL, to the caller. */
static inline struct perfline_error *public_error(struct error *error)
{
	return (struct perfline_error *)error;
}

/* Copies options that start with their size, whether the caller was built against an older header
 * or a newer one. What `given` lacks is zero, and so is all of it if `given` is NULL. A field that
 * is set and that this version does not know is an error, since it cannot be honoured. */
MUST_USE struct error *options_copy(void *own, size_t own_size, const void *given);

/* An error unless all of `flags` are `known`. */
MUST_USE struct error *options_check_flags(uint64_t flags, uint64_t known);

/* The pids with commas between, as the command takes them, or NULL for none. */
MUST_USE struct error *options_join_pids(const pid_t *pids, size_t count, struct arena *arena,
					 const char **text);

/* `words` is like argv. */
MUST_USE struct error *options_copy_command(const char *const *words, struct arena *arena,
					    char *const **command);

static inline const struct perfline_notice *public_notice_at(const struct notices *notices,
							     size_t index)
{
	return index < notices->list.count ? (const void *)&notices->list.items[index] : NULL;
}
