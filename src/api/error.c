#include "api/boundary.h"

SAME_NUMBER(ERROR_SYSTEM);
SAME_NUMBER(ERROR_NO_MEMORY);
SAME_NUMBER(ERROR_ARGUMENT);
SAME_NUMBER(ERROR_FORMAT);
SAME_NUMBER(ERROR_LIMIT);
SAME_NUMBER(ERROR_PERMISSION);
SAME_NUMBER(ERROR_UNSUPPORTED);
SAME_NUMBER(ERROR_NOT_FOUND);
SAME_NUMBER(ERROR_CANCELLED);
SAME_NUMBER(ERROR_OUTSIDE_SPAN);

static const struct error *inner(const struct perfline_error *error)
{
	return (const struct error *)error;
}

enum perfline_error_kind perfline_error_get_kind(const struct perfline_error *error)
{
	return (enum perfline_error_kind)inner(error)->kind;
}

int perfline_error_errno(const struct perfline_error *error)
{
	return inner(error)->errno_value;
}

const char *perfline_error_message(const struct perfline_error *error)
{
	return inner(error)->message;
}

const char *perfline_error_remedy(const struct perfline_error *error)
{
	return inner(error)->remedy;
}

void perfline_error_destroy(struct perfline_error *error)
{
	error_destroy((struct error *)error);
}

const char *perfline_notice_message(const struct perfline_notice *notice)
{
	return ((const struct notice *)notice)->message;
}

const char *perfline_notice_remedy(const struct perfline_notice *notice)
{
	return ((const struct notice *)notice)->remedy;
}
