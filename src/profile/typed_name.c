#include "profile/typed_name.h"

#include <ctype.h>

#include "base/text.h"
#include "types/short_names.h"

enum {
	CANDIDATES_SHOWN = 5
};

/* `candidates` are ids of functions. */
static struct error *several_functions(const struct profile *profile, const char *wanted,
				       const size_t *candidates, size_t count)
{
	AUTO_FREE const char **names =
		(const char **)calloc(profile->functions.count + 1, sizeof(*names));
	CLEANUP(interner_deinit) struct interner strings = { 0 };
	CLEANUP(output_deinit) struct output list = OUTPUT_TO_MEMORY;

	TRY_ALLOC(names);
	for (size_t id = 0; id < profile->functions.count; id++)
		names[id] = profile->functions.items[id].plain_name;
	TRY(short_names_choose(names, profile->functions.count, SHORT_NAME_ROOM, &strings));
	for (size_t i = 0; i < MIN(count, CANDIDATES_SHOWN); i++)
		output_printf(&list, "%s%s", i ? ", " : "", names[candidates[i]]);
	TRY_ALLOC(output_text(&list));
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "several functions have \"%s\" in their name", wanted),
		"Name one: %s%s", list.bytes, count > CANDIDATES_SHOWN ? ", ..." : ".");
}

static bool is_of_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

static const char *find_word(const char *name, const char *from, const char *wanted)
{
	for (const char *at = from; *at && (at = strstr(at, wanted)); at++)
		if ((at == name || !is_of_word(at[-1])) && !is_of_word(at[strlen(wanted)]))
			return at;
	return NULL;
}

/* As "count" is of "app::count", and "read" of "read@GLIBC_2.2.5". */
static bool is_whole_word(const char *name, const char *wanted)
{
	return find_word(name, name, wanted);
}

static void remove_empty_arguments(char *text)
{
	for (char *at = text; (at = strstr(at, "<>"));)
		memmove(at, at + strlen("<>"), strlen(at + strlen("<>")) + 1);
}

/* As "format" is of "app::Line::format", and not of "app::format::parse" or "format.func1". */
static bool is_word_and_no_scope(const char *name, const char *wanted)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	short_name_write(name, FORM_SHORTEST, &text);
	if (!output_text(&text))
		return false;
	remove_empty_arguments(text.bytes);
	for (const char *at = text.bytes; (at = find_word(text.bytes, at, wanted)); at++)
		if (at[strlen(wanted)] != '.' &&
		    strncmp(at + strlen(wanted), "::", strlen("::")) != 0)
			return true;
	return false;
}

/* As "Set::add" is of "app::Set<Key>::add", and "Key" is not. */
static bool is_word_outside_arguments(const char *name, const char *wanted)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	short_name_write(name, FORM_SHORTEST, &text);
	if (!output_text(&text))
		return false;
	if (is_whole_word(text.bytes, wanted))
		return true;
	remove_empty_arguments(text.bytes);
	return is_whole_word(text.bytes, wanted);
}

static bool is_part(const char *name, const char *wanted)
{
	return strstr(name, wanted);
}

struct error *typed_name_find(const struct profile *profile, const char *wanted, const char **name)
{
	static bool (*const ways[])(const char *, const char *) = { is_word_and_no_scope,
								    is_word_outside_arguments,
								    is_whole_word, is_part };
	const struct profile_function *functions = profile->functions.items;
	size_t candidates[CANDIDATES_SHOWN + 1], count = 0;

	*name = wanted;
	vector_for_each(function, &profile->functions)
		if (profile_function_is_called(function, wanted))
			return NULL;
	for (size_t way = 0; way < ARRAY_SIZE(ways) && !count; way++) {
		for (size_t id = 0; id < profile->functions.count; id++) {
			const char *plain = functions[id].plain_name;
			size_t known = 0;

			/* "strcmp@plt" must not win over what it jumps to, "__strcmp_evex". */
			if (ways[way] != is_part && text_ends_with(plain, "@plt"))
				continue;
			if (count == ARRAY_SIZE(candidates) || !ways[way](plain, wanted))
				continue;
			while (known < count && functions[candidates[known]].plain_name != plain)
				known++;
			if (known == count)
				candidates[count++] = id;
		}
	}
	*name = count == 1 ? functions[candidates[0]].plain_name : NULL;
	return count > 1 ? several_functions(profile, wanted, candidates, count) : NULL;
}

static bool has_whole_name(const struct profile_function *function, const char *name)
{
	return !strcmp(function->name, name) || !strcmp(function->plain_name, name);
}

static bool has_name_unshortened(const struct profile_function *function, const char *name)
{
	return has_whole_name(function, name) ||
	       (profile_function_is_called(function, name) &&
		!short_name_matches(function->plain_name, name, strlen(name)));
}

typed_name_test *typed_name_test_for(const struct profile *profile, const char *name)
{
	vector_for_each(function, &profile->functions)
		if (has_whole_name(function, name))
			return has_name_unshortened;
	return profile_function_is_called;
}
