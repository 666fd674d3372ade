#include "profile/namesakes.h"

#include "types/short_names.h"

/* All that is known of the functions that share a name in one build. */
struct known_names {
	/* Of real and inlined copies apart: a symbol also tells the kind of clone or constructor.
	 */
	const char *linkage_names[2];
	const char *file;
	uint64_t line;
	uint64_t start;
};

struct name_group {
	struct known_names builds[2];
	bool clashes;
};

/* What is unknown agrees with everything. */
static bool text_agrees(const char **known, const char *text)
{
	*known = *known ?: text;
	return !text || *known == text || !strcmp(*known, text);
}

static bool number_agrees(uint64_t *known, uint64_t number)
{
	*known = *known ?: number;
	return !number || *known == number;
}

static bool is_same_function(struct known_names *known, const struct namesake *function)
{
	const struct function_names *names = &function->names;

	return text_agrees(&known->linkage_names[function->inlined], names->linkage_name) &&
	       text_agrees(&known->file, names->file) && number_agrees(&known->line, names->line) &&
	       number_agrees(&known->start, names->file ? 0 : names->start);
}

bool namesakes_are_same(const struct namesake *a, const struct namesake *b)
{
	struct known_names known = { 0 };

	return is_same_function(&known, a) && is_same_function(&known, b);
}

struct open_name {
	struct namesake *function;
	uint32_t group;
};

/* Leaves in `open` the functions whose shown names clash. */
static struct error *keep_clashes(struct open_name *open, size_t *count)
{
	CLEANUP(interner_deinit) struct interner keys = { 0 };
	AUTO_FREE struct name_group *groups = NULL;
	size_t kept = 0;

	for (struct open_name *at = open; at < open + *count; at++) {
		const uintptr_t key[] = { at->function->object, (uintptr_t)at->function->shown };

		TRY_ALLOC(interner_add(&keys, key, sizeof(key), &at->group));
	}
	if (interner_count(&keys) == *count)
		*count = 0;
	TRY_ALLOC(groups = calloc(*count + 1, sizeof(*groups)));
	for (const struct open_name *at = open; at < open + *count; at++)
		groups[at->group].clashes |= !is_same_function(
			&groups[at->group].builds[at->function->build], at->function);
	for (const struct open_name *at = open; at < open + *count; at++)
		if (groups[at->group].clashes)
			open[kept++] = *at;
	*count = kept;
	return NULL;
}

struct error *namesakes_tell_apart(struct namesake *functions, size_t count,
				   struct interner *strings)
{
	AUTO_FREE struct open_name *open = calloc(count + 1, sizeof(*open));
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	size_t left = 0;

	TRY_ALLOC(open);
	for (size_t i = 0; i < count; i++)
		if ((functions[i].shown = functions[i].names.name))
			open[left++].function = &functions[i];
	for (enum name_detail detail = DETAIL_PARAMETERS; left && detail < DETAIL_COUNT; detail++) {
		TRY(keep_clashes(open, &left));
		for (const struct open_name *at = open; at < open + left; at++) {
			text.size = 0;
			function_write_name(&at->function->names, detail, &text);
			TRY_ALLOC(output_text(&text) &&
				  (at->function->shown = interner_string(strings, text.bytes)));
		}
	}
	return NULL;
}

struct namesake namesake_from(uint32_t object, enum code_kind kind,
			      const struct function_names *names, bool inlined)
{
	struct namesake namesake = { *names, object, inlined };

	if (kind == CODE_JIT)
		namesake.names.start = 0;
	return namesake;
}

struct namesake namesake_of(const struct profile *profile, const struct profile_function *function)
{
	struct function_names names = profile_function_names(function);
	struct namesake namesake =
		namesake_from(function->object, profile->objects.items[function->object].kind,
			      &names, function->inlined);

	if (!function->named)
		namesake.names.name = NULL;
	return namesake;
}

struct error *profile_tell_namesakes_apart(struct profile *profile)
{
	size_t count = profile->functions.count;
	AUTO_FREE struct namesake *all = calloc(count + 1, sizeof(*all));

	TRY_ALLOC(all);
	for (size_t i = 0; i < count; i++)
		all[i] = namesake_of(profile, &profile->functions.items[i]);
	TRY(namesakes_tell_apart(all, count, &profile->strings));
	for (size_t i = 0; i < count; i++)
		profile->functions.items[i].name = all[i].shown ?: profile->functions.items[i].name;
	return NULL;
}

struct error *profile_shorten_names(struct profile *profile)
{
	size_t count = profile->functions.count;
	AUTO_FREE const char **names = (const char **)calloc(count + 1, sizeof(*names));

	TRY_ALLOC(names);
	for (size_t i = 0; i < count; i++)
		names[i] = profile->functions.items[i].name;
	TRY(short_names_choose(names, count, SHORT_NAME_ROOM, &profile->strings));
	for (size_t i = 0; i < count; i++)
		profile->functions.items[i].short_name = names[i];
	return NULL;
}
