#include "base/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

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

static bool try_demanglers(const char *name, int options, struct demangled *demangled)
{
	for (size_t i = 0; i < ARRAY_SIZE(demanglers); i++) {
		demangled->length = 0;
		if (demanglers[i](name, options, append, demangled) && demangled->length) {
			demangled->text[demangled->length] = '\0';
			return true;
		}
	}
	return false;
}

bool demangle(const char *name, bool with_parameters, struct demangled *demangled)
{
	if (setjmp(demangled->too_long))
		return false;
	return try_demanglers(
		name, with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS,
		demangled);
}

bool name_may_be_mangled(const char *name)
{
	if (name[0] != '_')
		return name[0] == 'c' && is_ocaml(name);
	return name[1] == 'Z' || name[1] == 'R' || text_starts_with(name, "_GLOBAL_");
}
