/* A function that can fail returns an error, or NULL for success. The caller owns the error and
 * destroys it. An error never changes, so any number of threads may read it. */
#ifndef PERFLINE_ERROR_H
#define PERFLINE_ERROR_H

#include <perfline/linkage.h>

PERFLINE_BEGIN_DECLARATIONS

struct perfline_error;

/* Later versions may add kinds. */
enum perfline_error_kind {
	PERFLINE_ERROR_SYSTEM = 0, /* a system call failed */
	PERFLINE_ERROR_NO_MEMORY = 1,
	PERFLINE_ERROR_ARGUMENT = 2, /* the caller asked for something that makes no sense */
	PERFLINE_ERROR_FORMAT = 3, /* the input is foreign or damaged */
	PERFLINE_ERROR_LIMIT = 4, /* the input is past a stated limit */
	PERFLINE_ERROR_PERMISSION = 5,
	PERFLINE_ERROR_UNSUPPORTED = 6,
	PERFLINE_ERROR_NOT_FOUND = 7,
	PERFLINE_ERROR_CANCELLED = 8,
	PERFLINE_ERROR_OUTSIDE_SPAN = 9 /* nothing was recorded at the time that was asked for */
};

PERFLINE_API enum perfline_error_kind perfline_error_get_kind(const struct perfline_error *error);

/* The errno of the system call that failed, or 0 if none did. */
PERFLINE_API int perfline_error_errno(const struct perfline_error *error);

/* The cause, in lower case and with no full stop. Both texts live as long as the error. They may
 * hold any bytes of a file's or a thread's name: escape them on the way to a terminal. */
PERFLINE_API const char *perfline_error_message(const struct perfline_error *error);

/* What to do next, in whole sentences on one or more lines, or NULL. */
PERFLINE_API const char *perfline_error_remedy(const struct perfline_error *error);

/* Accepts NULL. */
PERFLINE_API void perfline_error_destroy(struct perfline_error *error);

/* What the user should hear of, though the work went on: damage that was skipped, samples that were
 * lost, code without names. A notice belongs to the object that gave it, and never changes. Its
 * texts are worded as an error's, and live as long as it does. */
struct perfline_notice;

PERFLINE_API const char *perfline_notice_message(const struct perfline_notice *notice);
/* May be NULL. */
PERFLINE_API const char *perfline_notice_remedy(const struct perfline_notice *notice);

PERFLINE_END_DECLARATIONS

#endif
