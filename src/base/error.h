/* A function that can fail returns an error, or NULL for success. The caller owns the error. */
#pragma once

#include "base/compiler.h"

enum error_kind {
	ERROR_SYSTEM, /* a system call failed; see `errno_value` */
	ERROR_NO_MEMORY,
	ERROR_ARGUMENT, /* the caller asked for something that makes no sense */
	ERROR_FORMAT, /* the input is foreign or damaged */
	ERROR_LIMIT, /* the input is past a stated limit */
	ERROR_PERMISSION,
	ERROR_UNSUPPORTED,
	ERROR_NOT_FOUND,
	ERROR_CANCELLED,
	ERROR_OUTSIDE_SPAN, /* a recording has nothing from the time that was asked for */
};

/* Both texts may hold users' bytes: escape them on the way to a terminal. */
struct error {
	enum error_kind kind;
	int errno_value; /* 0 if none */
	char *message; /* the cause: lower case, no full stop */
	char *remedy; /* what to do next, in whole sentences; may be NULL */
};

/* None of these returns NULL: short of memory, they give error_no_memory(). */
MUST_USE NEVER_NULL PRINTF(2, 3) struct error *error_new(enum error_kind kind, const char *format,
							 ...);
/* Appends ": " and the text of `errno_value` to the message. */
MUST_USE NEVER_NULL PRINTF(2, 3) struct error *error_from_errno(int errno_value, const char *format,
								...);

extern const struct error out_of_memory;

static inline MUST_USE struct error *error_no_memory(void)
{
	return (struct error *)&out_of_memory;
}

/* These take over `error` and return it. The context goes in front: "context: message". */
MUST_USE NEVER_NULL PRINTF(2, 3) struct error *error_with_remedy(struct error *error,
								 const char *format, ...);
MUST_USE NEVER_NULL PRINTF(2, 3) struct error *error_with_context(struct error *error,
								  const char *format, ...);

/* The analyzer does not read NEVER_NULL, and would follow failures that it takes for success. */
#if defined(__clang_analyzer__) && !defined(DEFINES_ERRORS)
static inline struct error *error_assumed(struct error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define error_new(...) error_assumed(error_new(__VA_ARGS__))
#define error_from_errno(...) error_assumed(error_from_errno(__VA_ARGS__))
#define error_with_remedy(...) error_assumed(error_with_remedy(__VA_ARGS__))
#define error_with_context(...) error_assumed(error_with_context(__VA_ARGS__))
#endif

/* Accepts NULL. */
void error_destroy(struct error *error);

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                                  \
	do {                                       \
		struct error *try_error_ = (call); \
		if (UNLIKELY(try_error_))          \
			return try_error_;         \
	} while (0)

/* Returns error_no_memory() from the calling function if `allocation` is NULL or false. */
#define TRY_ALLOC(allocation)                     \
	do {                                      \
		if (UNLIKELY(!(allocation)))      \
			return error_no_memory(); \
	} while (0)
