#include "base/notices.h"

#include <stdarg.h>

#include "base/text.h"

bool notices_add(struct notices *notices, const char *remedy, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = text_format(format, arguments);
	va_end(arguments);
	if (!message)
		return false;
	vector_for_each(notice, &notices->list)
		if (!strcmp(notice->message, message))
			return true;
	struct notice notice = {
		.message = arena_string(&notices->arena, message),
		.remedy = remedy ? arena_string(&notices->arena, remedy) : NULL,
	};

	return notice.message && (notice.remedy || !remedy) && vector_push(&notices->list, notice);
}

bool notices_add_all(struct notices *notices, const struct notices *others)
{
	vector_for_each(notice, &others->list)
		if (!notices_add(notices, notice->remedy, "%s", notice->message))
			return false;
	return true;
}

void notices_deinit(struct notices *notices)
{
	vector_deinit(&notices->list);
	arena_deinit(&notices->arena);
}
