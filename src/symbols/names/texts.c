#include "symbols/names/texts.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/workers.h"

/* A short mangled name can stand for a text of any length. Past this it stays mangled. */
#define DEMANGLED_MAX (32 * KIB)

struct demangled {
	jmp_buf too_long;
	size_t length;
	char text[DEMANGLED_MAX + 1];
};

const char *texts_keep(struct texts *texts, const char *text)
{
	LOCKED(&texts->lock);

	return interner_string(&texts->interner, text);
}

const char *texts_printf(struct texts *texts, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_format(format, arguments);
	va_end(arguments);
	return text ? texts_keep(texts, text) : NULL;
}

static void append(const char *piece, size_t length, void *context)
{
	struct demangled *demangled = context;

	/* libiberty's callbacks have no way to say stop. */
	if (length > DEMANGLED_MAX - demangled->length)
		longjmp(demangled->too_long, 1);
	memcpy(demangled->text + demangled->length, piece, length);
	demangled->length += length;
}

static bool is_ocaml(const char *name)
{
	return !strncmp(name, "caml", 4) && isupper((unsigned char)name[4]);
}

/* "__" joins modules, and "$" starts a byte in hexadecimal. */
static int ocaml_demangle(const char *name, UNUSED int options, demangle_callbackref emit,
			  void *context)
{
	if (!is_ocaml(name))
		return 0;
	for (const char *at = name + strlen("caml"); *at; at++) {
		char character = *at;

		if (at[0] == '_' && at[1] == '_') {
			character = '.';
			at++;
		} else if (at[0] == '$' && isxdigit((unsigned char)at[1]) &&
			   isxdigit((unsigned char)at[2])) {
			character = (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		}
		emit(&character, 1, context);
	}
	return 1;
}

/* Rust comes first, since its older names are valid C++ names too. */
static int (*const demanglers[])(const char *, int, demangle_callbackref, void *) = {
	rust_demangle_callback,
	cplus_demangle_v3_callback,
	ocaml_demangle,
};

static bool try_demanglers(const char *name, struct demangled *demangled)
{
	for (size_t i = 0; i < ARRAY_SIZE(demanglers); i++) {
		demangled->length = 0;
		if (demanglers[i](name, DMGL_NO_OPTS, append, demangled) && demangled->length) {
			demangled->text[demangled->length] = '\0';
			return true;
		}
	}
	return false;
}

static bool demangle(const char *name, struct demangled *demangled)
{
	if (setjmp(demangled->too_long))
		return false;
	return try_demanglers(name, demangled);
}

bool name_may_be_mangled(const char *name)
{
	if (name[0] != '_')
		return name[0] == 'c' && is_ocaml(name);
	return name[1] == 'Z' || name[1] == 'R' || text_starts_with(name, "_GLOBAL_");
}

const char *texts_demangle(struct texts *texts, const char *name, lazy_text *cache)
{
	if (!name || texts->keep_mangled || !name_may_be_mangled(name))
		return name;
	const char *shown = cache ? atomic_load_explicit(cache, memory_order_acquire) : NULL;
	struct demangled demangled;

	if (shown)
		return shown;
	if (demangle(name, &demangled))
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
