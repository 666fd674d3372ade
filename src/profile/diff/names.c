#include <stdio.h>

#include "base/text.h"
#include "profile/diff/diff.h"

#define DIGITS "0123456789"

enum {
	RUST_HASH_DIGITS = 16
};

/* What gcc and LLVM append to the copies that they make of a function. */
static const char *const clone_words[] = {
	".constprop",  ".isra", ".part",   ".cold",	   ".lto_priv",
	".localalias", ".llvm", ".__uniq", ".specialized",
};

static size_t clone_word_length(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(clone_words); i++)
		if (text_starts_with(text, clone_words[i]))
			return strlen(clone_words[i]);
	return 0;
}

/* Such as ".isra.0.cold". Names in Go and Java have dots of their own, so all of it must fit. */
static bool is_clone_suffix(const char *text)
{
	for (size_t length; (length = clone_word_length(text));) {
		text += length;
		while (*text == '.' && (length = strspn(text + 1, DIGITS)))
			text += 1 + length;
	}
	return !*text;
}

static bool is_rust_hash(const char *text)
{
	if (!text_starts_with(text, "::h") || strspn(text + 3, DIGITS "abcdef") != RUST_HASH_DIGITS)
		return false;
	return is_clone_suffix(text + 3 + RUST_HASH_DIGITS);
}

static size_t stable_length(const char *name)
{
	const char *end = *name ? name + 1 : name;

	while (*(end += strcspn(end, ".: "))) {
		if (is_clone_suffix(end) || is_rust_hash(end) || text_starts_with(end, " [clone ."))
			break;
		end++;
	}
	return (size_t)(end - name);
}

const char *diff_stable_name(const struct profile *profile, const struct profile_function *function,
			     struct interner *names)
{
	uint32_t id;

	if (!function->named) {
		/* An address means nothing in another build. */
		char name[320];

		snprintf(name, sizeof(name), "[unnamed in %.300s]",
			 profile->objects.items[function->object].name);
		return interner_string(names, name);
	}
	if (!interner_add(names, function->name, stable_length(function->name), &id))
		return NULL;
	return interner_key(names, id);
}
