#define DEFINES_ERRORS
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const struct error out_of_memory = {
	.kind = ERROR_NO_MEMORY,
	.errno_value = ENOMEM,
	.message = (char *)"out of memory",
	.remedy = (char *)"Free some memory, or raise the limit that `ulimit -v` shows.",
};

/* Takes over `first`. */
static char *join(char *first, const char *second)
{
	char *text;

	if (!first || asprintf(&text, "%s: %s", first, second) < 0)
		text = NULL;
	free(first);
	return text;
}

static struct error *create(enum error_kind kind, int errno_value, char *message)
{
	struct error *error = message ? malloc(sizeof(*error)) : NULL;

	if (!error) {
		free(message);
		return error_no_memory();
	}
	*error = (struct error){ kind, errno_value, message, NULL };
	return error;
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *message = text_format(format, arguments);
	va_end(arguments);
	return create(kind, 0, message);
}

static enum error_kind kind_of(int errno_value)
{
	switch (errno_value) {
	case ENOMEM:
		return ERROR_NO_MEMORY;
	case EACCES:
	case EPERM:
		return ERROR_PERMISSION;
	case ENOENT:
	case ESRCH:
		return ERROR_NOT_FOUND;
	default:
		return ERROR_SYSTEM;
	}
}

struct error *error_from_errno(int errno_value, const char *format, ...)
{
	char buffer[128];
	va_list arguments;

	va_start(arguments, format);
	char *message = text_format(format, arguments);
	va_end(arguments);
	/* strerror_r() is another function in glibc than in musl. */
	errno = errno_value;
	snprintf(buffer, sizeof(buffer), "%m");
	message = join(message, buffer);
	return create(kind_of(errno_value), errno_value, message);
}

struct error *error_with_remedy(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &out_of_memory)
		return error;
	free(error->remedy);
	va_start(arguments, format);
	error->remedy = text_format(format, arguments);
	va_end(arguments);
	if (error->remedy)
		return error;
	error_destroy(error);
	return error_no_memory();
}

struct error *error_with_context(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &out_of_memory)
		return error;
	va_start(arguments, format);
	char *message = join(text_format(format, arguments), error->message);
	va_end(arguments);
	if (message) {
		free(error->message);
		error->message = message;
	}
	return error;
}

void error_destroy(struct error *error)
{
	if (!error || error == &out_of_memory)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}
