/* The names that are drawn: short ones, and where each may be cut further without losing its
 * method.
 */
#include <ctype.h>

#include "types/name_syntax.h"
#include "types/short_names.h"
#include "view/page/drawing.h"

/* In C++ and Rust. A closure means nothing without the function that holds it. */
static const char *last_part(const char *name, const char *end)
{
	const char *own = name;

	for (const char *at = name; (at = name_next_part(name_part_end(at, end), end));) {
		if (name_part_is_closure(at, end))
			break;
		if (!name_part_is_noise(at, name_part_end(at, end)))
			own = at;
	}
	return own;
}

/* In Java, Python and Go, whose closures end in ".func1", ".2" or ".<lambda>". */
static const char *last_member(const char *name)
{
	const char *end = name + MIN(diff_stable_length(name), strcspn(name, " @:[")), *own = name;

	for (const char *at = name; at + 1 < end; at++) {
		const char *word = at + 1;

		if (*at == '(' && at > name && at[-1] != '.')
			break;
		if (name_starts(word, end, "func"))
			word += strlen("func");
		if (*at == '.' && !isdigit((unsigned char)*word) && *word != '<')
			own = at + 1;
	}
	return own;
}

size_t names_scope_length(const char *name)
{
	const char *own =
		strstr(name, "::") ? last_part(name, name + strlen(name)) : last_member(name);

	/* The page counts characters, and not bytes. */
	for (const char *at = name; at < own; at++)
		if (!isascii((unsigned char)*at))
			return 0;
	return (size_t)(own - name);
}

struct error *names_shorten(struct drawing *drawing)
{
	size_t count = drawing->functions.count;
	AUTO_FREE const char **names = (const char **)calloc(count + 1, sizeof(*names));

	TRY_ALLOC(names);
	for (size_t i = 0; i < count; i++)
		names[i] = drawing->functions.items[i].name;
	TRY(short_names_choose(names, count, SHORT_NAME_ROOM, &drawing->short_names));
	for (size_t i = 0; i < count; i++)
		drawing->functions.items[i].short_name = names[i];
	return NULL;
}
