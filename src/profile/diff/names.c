#include <stdio.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "profile/diff/diff.h"
#include "profile/namesakes.h"
#include "profile/stack_order.h"
#include "types/short_names.h"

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

size_t diff_stable_length(const char *name)
{
	const char *end = *name ? name + 1 : name;

	while (*(end += strcspn(end, ".: "))) {
		if (is_clone_suffix(end) || is_rust_hash(end) || text_starts_with(end, " [clone ."))
			break;
		end++;
	}
	return (size_t)(end - name);
}

static bool make_stable(struct interner *names, const char **name)
{
	uint32_t id;

	if (*name && !interner_add(names, *name, diff_stable_length(*name), &id))
		return false;
	*name = *name ? interner_key(names, id) : NULL;
	return true;
}

/* Of a symbol, only the parameters of C++ outlast a rebuild. */
static bool is_rust_symbol(const char *symbol)
{
	size_t length = diff_stable_length(symbol), tail = strlen("17hE") + RUST_HASH_DIGITS;

	return text_starts_with(symbol, "_R") ||
	       (length > tail && text_starts_with(symbol + length - tail, "17h"));
}

static struct error *describe(struct diff *diff, enum diff_side side,
			      const struct profile_function *function, struct namesake *stable)
{
	const struct profile_object *object =
		&diff->profiles[side]->objects.items[function->object];
	const char *symbol = function->linkage_name ?: function->plain_name;
	struct function_names *names = &stable->names;
	bool is_rust = is_rust_symbol(symbol);
	char unnamed[320];

	*stable = namesake_of(diff->profiles[side], function);
	/* A library may be renamed, but the kernel's read() is not the C library's. */
	stable->object = object->kind == CODE_KERNEL;
	stable->build = (uint8_t)side;
	if (!function->named) {
		/* An address means nothing in another build. */
		snprintf(unnamed, sizeof(unnamed), "[unnamed in %.300s]", object->name);
		*names = (struct function_names){ unnamed };
	}
	if (is_rust || names->file || symbol[diff_stable_length(symbol)])
		names->start = 0;
	if (is_rust || !text_starts_with(symbol, "_Z"))
		names->linkage_name = NULL;
	TRY_ALLOC(make_stable(&diff->names, &names->name) &&
		  make_stable(&diff->names, &names->linkage_name));
	return NULL;
}

static int compare_lasting(const struct namesake *a, const struct namesake *b)
{
	return FIRST_ORDER(
		COMPARE(a->object, b->object), strcmp(a->names.name, b->names.name),
		strcmp(a->names.linkage_name ?: "", b->names.linkage_name ?: ""),
		strcmp(text_base_name(a->names.file ?: ""), text_base_name(b->names.file ?: "")));
}

static int compare_places(const void *left, const void *right)
{
	const struct namesake *a = *(struct namesake *const *)left,
			      *b = *(struct namesake *const *)right;

	return compare_lasting(a, b)
		       ?: FIRST_ORDER(COMPARE(a->build, b->build),
				      strcmp(a->names.file ?: "", b->names.file ?: ""),
				      COMPARE(a->names.line, b->names.line),
				      COMPARE(a->names.start, b->names.start));
}

/* Lines and addresses move, but keep their order. So where both builds have as many functions that
 * differ only in those, the earlier build's take the later one's. Gives how many it dealt with. */
static size_t pair_places(struct namesake **sorted, size_t count)
{
	size_t places[DIFF_SIDES] = { 0 }, before = 0, end = 0;

	for (; end < count && !compare_lasting(sorted[0], sorted[end]); end++) {
		places[sorted[end]->build] +=
			!end || compare_places(&sorted[end - 1], &sorted[end]);
		before += sorted[end]->build == DIFF_BEFORE;
	}
	for (size_t i = 0, j = before; places[DIFF_BEFORE] == places[DIFF_AFTER] && i < before;
	     i++) {
		bool is_last = compare_places(&sorted[i], &sorted[i + 1]);

		sorted[i]->names = sorted[j]->names;
		while (is_last && ++j < end && !compare_places(&sorted[j - 1], &sorted[j]))
			continue;
	}
	return end;
}

struct error *diff_name_functions(struct diff *diff)
{
	size_t first_after = diff->profiles[DIFF_BEFORE]->functions.count;
	size_t count = first_after + diff->profiles[DIFF_AFTER]->functions.count, next = 0;
	AUTO_FREE struct namesake *all = calloc(count + 1, sizeof(*all));
	AUTO_VECTOR VECTOR(struct namesake *) sorted = { 0 };
	CLEANUP(map_deinit) struct map clashing = { 0 }; /* names with namesakes in one object */

	TRY_ALLOC(all &&
		  (diff->function_names[DIFF_BEFORE] = calloc(count + 1, sizeof(const char *))));
	diff->function_names[DIFF_AFTER] = diff->function_names[DIFF_BEFORE] + first_after;
	for (enum diff_side side = 0; side < DIFF_SIDES; side++)
		vector_for_each(function, &diff->profiles[side]->functions) {
			TRY(describe(diff, side, function, &all[next]));
			TRY_ALLOC(function->name == function->plain_name ||
				  map_insert(&clashing, (uintptr_t)all[next].names.name));
			next++;
		}
	for (struct namesake *function = all; function < all + count; function++) {
		if (map_find(&clashing, (uintptr_t)function->names.name))
			TRY_ALLOC(vector_push(&sorted, function));
		else
			function->names = (struct function_names){ function->names.name };
	}
	vector_sort(&sorted, compare_places);
	for (size_t i = 0; i < sorted.count;)
		i += pair_places(sorted.items + i, sorted.count - i);
	TRY(namesakes_tell_apart(all, count, &diff->names));
	for (size_t i = 0; i < count; i++)
		diff->function_names[DIFF_BEFORE][i] = all[i].shown;
	return NULL;
}

/* Among all functions and not only those with rows, so that a name means the same when typed. */
struct error *diff_shorten_names(struct diff *diff)
{
	size_t rows = diff->rows.count, functions = diff->profiles[DIFF_BEFORE]->functions.count +
						    diff->profiles[DIFF_AFTER]->functions.count;
	AUTO_FREE const char **names = (const char **)calloc(rows + functions + 1, sizeof(*names));

	TRY_ALLOC(names);
	for (size_t i = 0; i < rows; i++)
		names[i] = diff->rows.items[i].name;
	for (size_t i = 0; i < functions; i++)
		names[rows + i] = diff->function_names[DIFF_BEFORE][i];
	if (!diff->options.whole_names)
		TRY(short_names_choose(names, rows + functions, SHORT_NAME_ROOM, &diff->names));
	for (size_t i = 0; i < rows; i++)
		diff->rows.items[i].short_name = names[i];
	return NULL;
}
