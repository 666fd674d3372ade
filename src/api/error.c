#include "api/boundary.h"

#define SAME_KIND(name) _Static_assert((int)PERFLINE_##name == (int)name, #name)

SAME_KIND(ERROR_SYSTEM);
SAME_KIND(ERROR_NO_MEMORY);
SAME_KIND(ERROR_ARGUMENT);
SAME_KIND(ERROR_FORMAT);
SAME_KIND(ERROR_LIMIT);
SAME_KIND(ERROR_PERMISSION);
SAME_KIND(ERROR_UNSUPPORTED);
SAME_KIND(ERROR_NOT_FOUND);
SAME_KIND(ERROR_CANCELLED);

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
