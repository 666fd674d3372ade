#include "symbols/names/texts.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/workers.h"

const char *texts_keep_part(struct texts *texts, const char *text, size_t length)
{
	LOCKED(&texts->lock);
	uint32_t id;

	return interner_add(&texts->interner, text, length, &id)
		       ? interner_key(&texts->interner, id)
		       : NULL;
}

const char *texts_keep(struct texts *texts, const char *text)
{
	return text ? texts_keep_part(texts, text, strlen(text)) : NULL;
}

const char *texts_printf(struct texts *texts, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_format(format, arguments);
	va_end(arguments);
	return text ? texts_keep(texts, text) : NULL;
}

const char *texts_demangle(struct texts *texts, const char *name, lazy_text *cache)
{
	if (!name || texts->keep_mangled || !name_may_be_mangled(name))
		return name;
	const char *shown = cache ? atomic_load_explicit(cache, memory_order_acquire) : NULL;
	struct demangled demangled;

	if (shown)
		return shown;
	if (demangle(name, false, &demangled))
		shown = texts_keep(texts, demangled.text);
	shown = shown ?: name;
	if (cache)
		atomic_store_explicit(cache, shown, memory_order_release);
	return shown;
}

void texts_deinit(struct texts *texts)
{
	interner_deinit(&texts->interner);
}
