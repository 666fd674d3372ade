#include "types/name_syntax.h"

#include <ctype.h>

#define ANONYMOUS "(anonymous namespace)"

enum {
	RUST_HASH_DIGITS = 16,
	CRATE_HASH_DIGITS_MIN = 8,
};

/* Of two that start alike, the longer comes first. */
static const char *const operator_signs[] = {
	"()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "==", "!=",
	"&&", "||", "++",  "--",  "+=",	 "-=",	"*=", "/=", "%=", "&=", "|=", "^=", "<",
	">",  "+",  "-",   "*",	  "/",	 "%",	"&",  "|",  "^",  "!",	"=",  ",",  NULL,
};
static const char *const standard_roots[] = { "std", "core", "alloc", "__gnu_cxx", NULL };
static const char *const unwritten_namespaces[] = {
	ANONYMOUS, "__cxx11", "__1", "__ndk1", "__detail", "_V2", NULL,
};
/* After "::", any other angle bracket opens Rust's generic arguments. */
static const char *const parts_in_angles[] = { "<impl ", "<lambda", "<init>", "<clinit>", NULL };

static size_t listed_prefix(const char *at, const char *end, const char *const *list)
{
	for (; *list; list++)
		if (name_starts(at, end, *list))
			return strlen(*list);
	return 0;
}

static bool is_of_word(char character)
{
	unsigned char byte = (unsigned char)character;

	return isalnum(byte) || byte == '_' || byte == '$' || byte == '~' || byte >= 0x80;
}

const char *name_word_end(const char *at, const char *end)
{
	const char *start = at;

	while (at < end && is_of_word(*at))
		at++;
	if (at - start != (ptrdiff_t)strlen("operator") || !name_starts(start, end, "operator"))
		return at;
	at += listed_prefix(at, end, operator_signs);
	return at + name_starts(at, end, " <");
}

const char *name_group_end(const char *at, const char *end)
{
	size_t angles = 0, others = 0;

	if (at == end || !name_is_opener(*at))
		return NULL;
	for (const char *start = at; at < end;) {
		if (is_of_word(*at)) {
			at = name_word_end(at, end);
			continue;
		}
		/* Inside other brackets an angle may be a comparison, and so it is in (N)<(3). */
		if (*at == '<')
			angles += !others && (at == start || at[-1] != ')');
		else if (*at == '>')
			angles -= !others && at[-1] != '-';
		else if (name_is_opener(*at))
			others++;
		else if ((*at == ')' || *at == ']' || *at == '}') && !others--)
			return NULL;
		at++;
		if (!angles && !others)
			return at;
	}
	return NULL;
}

const char *name_item_end(const char *at, const char *end)
{
	while (at < end && *at != ',') {
		if (name_is_opener(*at))
			at = name_group_end(at, end) ?: end;
		else
			at = is_of_word(*at) ? name_word_end(at, end) : at + 1;
	}
	return at;
}

const char *name_part_end(const char *at, const char *end)
{
	const char *stop = name_word_end(at, end);

	if (stop == at && at < end && (*at == '<' || *at == '{' || name_starts(at, end, ANONYMOUS)))
		stop = name_group_end(at, end) ?: at;
	while (stop > at) {
		bool is_generic = name_starts(stop, end, "::<") &&
				  !listed_prefix(stop + strlen("::"), end, parts_in_angles);
		const char *close = name_group_end(stop + (is_generic ? strlen("::") : 0), end);

		if (!close)
			break;
		stop = close;
	}
	/* The function that a lambda stands in has its qualifier. */
	return stop > at && name_starts(stop, end, " const::") ? stop + strlen(" const") : stop;
}

const char *name_next_part(const char *at, const char *end)
{
	if (!name_starts(at, end, "::"))
		return NULL;
	at += strlen("::");
	return name_part_end(at, end) > at ? at : NULL;
}

const char *name_after_package(const char *at, const char *end)
{
	const char *after_slash = at, *class = NULL, *stop = at;
	size_t packages = 0;

	if (at == end || !isalpha((unsigned char)*at))
		return at;
	for (; stop < end && (is_of_word(*stop) || strchr("./-%", *stop)); stop++) {
		bool is_capital = stop + 1 < end && isupper((unsigned char)stop[1]);

		/* The class of a lambda ends in a slash and a number. */
		if (*stop == '/' && stop + 1 < end && isalpha((unsigned char)stop[1]))
			after_slash = stop + 1;
		packages += *stop == '.' && !class;
		if (*stop == '.' && !class && is_capital)
			class = stop + 1;
	}
	if (after_slash > at) {
		bool has_member = memchr(after_slash, '.', (size_t)(stop - after_slash)) ||
				  name_starts(stop, end, "::") || name_starts(stop, end, ";::");

		return has_member ? after_slash : at;
	}
	/* One word before a type is Go's package, which says more than those of Java do. */
	if (!class || packages < 2 || !islower((unsigned char)*at))
		return at;
	return class;
}

bool name_is_standard(const char *at, const char *end)
{
	size_t length = listed_prefix(at, end, standard_roots);

	return length && name_word_end(at, end) == at + length;
}

static bool is_hexadecimal(const char *at, const char *end)
{
	while (at < end && isxdigit((unsigned char)*at))
		at++;
	return at == end;
}

bool name_part_is_noise(const char *at, const char *end)
{
	if (end - at == 1 + RUST_HASH_DIGITS && *at == 'h')
		return is_hexadecimal(at + 1, end);
	return at + listed_prefix(at, end, unwritten_namespaces) == end;
}

bool name_part_is_closure(const char *at, const char *end)
{
	return name_starts(at, end, "{") || name_starts(at, end, "<lambda") ||
	       name_starts(at, end, "$_");
}

bool name_is_tag(const char *at, const char *end)
{
	return name_starts(at, end, "[abi:") ||
	       (end - at >= CRATE_HASH_DIGITS_MIN + 2 && is_hexadecimal(at + 1, end - 1));
}
