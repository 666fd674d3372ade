#include "profile/typed_name.h"

#include <ctype.h>

#include "base/output.h"

enum {
	CANDIDATES_SHOWN = 5
};

static struct error *several_functions(const char *wanted, const char *const *candidates,
				       size_t count)
{
	CLEANUP(output_deinit) struct output names = OUTPUT_TO_MEMORY;

	for (size_t i = 0; i < MIN(count, CANDIDATES_SHOWN); i++)
		output_printf(&names, "%s%s", i ? ", " : "", candidates[i]);
	TRY_ALLOC(output_text(&names));
	return error_with_remedy(
		error_new(ERROR_ARGUMENT, "several functions have \"%s\" in their name", wanted),
		"Name one: %s%s", names.bytes, count > CANDIDATES_SHOWN ? ", ..." : ".");
}

static bool is_of_word(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* As "count" is of "app::count", and "read" of "read@GLIBC_2.2.5". */
static bool is_whole_word(const struct profile_function *function, const char *wanted)
{
	const char *name = function->plain_name;

	for (const char *at = name; *at && (at = strstr(at, wanted)); at++)
		if ((at == name || !is_of_word(at[-1])) && !is_of_word(at[strlen(wanted)]))
			return true;
	return false;
}

static bool is_part(const struct profile_function *function, const char *wanted)
{
	return strstr(function->plain_name, wanted);
}

struct error *typed_name_find(const struct profile *profile, const char *wanted, const char **name)
{
	static bool (*const ways[])(const struct profile_function *,
				    const char *) = { is_whole_word, is_part };
	const char *candidates[CANDIDATES_SHOWN + 1];
	size_t count = 0;

	*name = wanted;
	vector_for_each(function, &profile->functions)
		if (profile_function_is_called(function, wanted))
			return NULL;
	for (size_t way = 0; way < ARRAY_SIZE(ways) && !count; way++) {
		vector_for_each(function, &profile->functions) {
			size_t known = 0;

			if (count == ARRAY_SIZE(candidates) || !ways[way](function, wanted))
				continue;
			while (known < count && candidates[known] != function->plain_name)
				known++;
			if (known == count)
				candidates[count++] = function->plain_name;
		}
	}
	*name = count == 1 ? candidates[0] : NULL;
	return count > 1 ? several_functions(wanted, candidates, count) : NULL;
}
