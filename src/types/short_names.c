#include "types/short_names.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "base/containers/hash.h"
#include "base/text.h"
#include "types/name_syntax.h"

enum {
	NESTING_MAX = 16,
	/* A standard path of more parts than this keeps only its type or module, and its method. */
	STANDARD_PARTS_MAX = 3,
	HEAD_KEPT = 30,
};

static const struct form {
	unsigned levels; /* of arguments and parameters that are written */
	bool only_first;
	bool scopes;
} forms[FORM_COUNT] = {
	[FORM_FIRST_ARGUMENT] = { 1, .only_first = true },
	[FORM_FIRST_NESTED] = { 2, .only_first = true },
	[FORM_ARGUMENTS] = { 1 },
	[FORM_NESTED] = { 2 },
	[FORM_SCOPES] = { 2, .scopes = true },
};

/* Where in a name the writer is. */
struct place {
	const struct form *form;
	struct output *text;
	unsigned level; /* of lists of arguments or parameters */
	unsigned nesting; /* of all brackets */
};

static void write_span(struct place place, const char *at, const char *end);

static void copy(struct place place, const char *at, const char *end)
{
	output_bytes(place.text, at, (size_t)(end - at));
}

/* Arguments or parameters, from their opening bracket to the end of their closing one. */
static void write_list(struct place place, const char *at, const char *end)
{
	const char *last = end - 1;

	output_char(place.text, *at);
	place.nesting++;
	if (place.level++ >= place.form->levels) {
		output_string(place.text, *at == '<' || at + 1 == last ? "" : "...");
		at = last;
	}
	for (const char *item = at + 1; item < last;) {
		const char *comma = name_item_end(item, last), *stop = comma;

		while (stop > item && stop[-1] == ' ')
			stop--;
		write_span(place, item, stop);
		if (comma == last)
			break;
		output_string(place.text, place.form->only_first ? ", ..." : ", ");
		if (place.form->only_first)
			break;
		item = comma + 1 + (comma[1] == ' ');
	}
	output_char(place.text, *last);
}

/* Square brackets after a word hold a tag of an ABI or a crate, or Go's type arguments. */
static void write_square(struct place place, const char *at, const char *end)
{
	if (name_is_tag(at, end))
		return;
	if (memchr(at, '.', (size_t)(end - at)))
		write_list(place, at, end);
	else
		copy(place, at, end);
}

/* Brackets that hold a name, and no list. */
static void write_group(struct place place, const char *at, const char *end)
{
	place.nesting++;
	output_char(place.text, *at);
	write_span(place, at + 1, end - 1);
	output_char(place.text, end[-1]);
}

static void write_part(struct place place, const char *at, const char *end)
{
	const char *word_end = name_word_end(at, end), *close;

	copy(place, at, word_end);
	if (word_end == at && (close = name_group_end(at, end))) {
		/* Such as <Vec<T> as Drop> and {lambda(int)#1}, which are names themselves. */
		write_group(place, at, close);
		word_end = close;
	}
	for (at = word_end; at < end; at = close) {
		const char *open = at + (name_starts(at, end, "::<") ? strlen("::") : 0);

		if (!(close = name_group_end(open, end)))
			break;
		(*open == '[' ? write_square : write_list)(place, open, close);
	}
	copy(place, at, end);
}

static size_t count_named_parts(const char *at, const char *end)
{
	size_t count = 0;

	for (const char *stop; at; at = name_next_part(stop, end)) {
		stop = name_part_end(at, end);
		count += !name_part_is_noise(at, stop) && !name_part_is_closure(at, stop);
	}
	return count;
}

/* Writes parts that "::" joins, and gives their end. */
static const char *write_path(struct place place, const char *at, const char *end)
{
	size_t left = count_named_parts(at, end), kept = left;
	bool is_first = true;
	const char *stop;

	if (!place.form->scopes && place.nesting)
		kept = 1;
	else if (!place.form->scopes && left > STANDARD_PARTS_MAX && name_is_standard(at, end))
		kept = 2;
	for (bool skips = left > kept;;) {
		const char *next = name_next_part(stop = name_part_end(at, end), end);
		bool is_noise = name_part_is_noise(at, stop) && (next || !is_first);

		if (!is_noise && !name_part_is_closure(at, stop) && left)
			skips = left-- > kept;
		if (!is_noise && !skips) {
			output_string(place.text, is_first ? "" : "::");
			write_part(place, at, stop);
			is_first = false;
		}
		if (!(at = next))
			return stop;
	}
}

static void write_span(struct place place, const char *at, const char *end)
{
	if (place.nesting > NESTING_MAX) {
		output_string(place.text, "...");
		return;
	}
	for (bool starts_word = true; at < end; starts_word = at[-1] == ' ') {
		if (starts_word && !place.form->scopes)
			at = name_after_package(at, end);
		if (name_part_end(at, end) > at) {
			at = write_path(place, at, end);
			continue;
		}
		const char *close = name_group_end(at, end);
		const char *next = close ?: name_is_opener(*at) ? end : at + 1;

		/* An outermost one is Go's receiver, or the file that tells namesakes apart. */
		(close && place.nesting ? write_group : copy)(place, at, next);
		at = next;
	}
}

static size_t character_start(const char *text, size_t position)
{
	for (int i = 0; i < 3 && ((unsigned char)text[position] & 0xc0) == 0x80; i++)
		position--;
	return position;
}

/* What has no structure to go by loses its middle, since the method stands last. */
static void cut_middle(struct output *text, size_t start)
{
	if (text->errno_value || text->size - start <= SHORT_NAME_MAX)
		return;
	size_t head = character_start(text->bytes, start + HEAD_KEPT);
	size_t tail = character_start(text->bytes, text->size - (SHORT_NAME_MAX - HEAD_KEPT - 6));

	memset(text->bytes + head, '.', 3);
	memmove(text->bytes + head + 3, text->bytes + tail, text->size - tail);
	text->size -= tail - head - 3;
}

void short_name_write(const char *name, enum name_form form, struct output *text)
{
	size_t start = text->size, length = strlen(name);

	write_span((struct place){ &forms[form], text }, name, name + length);
	if (!forms[form].levels)
		cut_middle(text, start);
	if (form == FORM_TAGGED)
		output_printf(text, " #%06x", (unsigned)hash_bytes(name, length, 0) & 0xffffff);
}

#define SEVERAL UINT32_MAX

/* A whole name, or a form of one. */
struct claim {
	uint32_t owner; /* the id of the whole name, or SEVERAL */
	uint32_t tried; /* of a whole name: the id of its latest form */
	bool is_settled;
};

struct chooser {
	struct interner texts; /* the whole names come first */
	VECTOR(struct claim) claims; /* by text */
	struct output text;
};

static void chooser_deinit(struct chooser *chooser)
{
	interner_deinit(&chooser->texts);
	vector_deinit(&chooser->claims);
	output_deinit(&chooser->text);
}

static struct error *claim_form(struct chooser *chooser, uint32_t owner, enum name_form form)
{
	struct output *text = &chooser->text;
	uint32_t id;

	text->size = 0;
	short_name_write(interner_key(&chooser->texts, owner), form, text);
	TRY_ALLOC(output_text(text) && interner_add(&chooser->texts, text->bytes, text->size, &id));
	if (id == chooser->claims.count)
		TRY_ALLOC(vector_push(&chooser->claims, ((struct claim){ owner })));
	if (chooser->claims.items[id].owner != owner)
		chooser->claims.items[id].owner = SEVERAL;
	chooser->claims.items[owner].tried = id;
	return NULL;
}

/* Names that will stay whole take part too, so that a short name means one function when typed. */
static struct error *try_form(struct chooser *chooser, uint32_t count, enum name_form form)
{
	for (uint32_t id = 0; id < count; id++)
		if (!chooser->claims.items[id].is_settled)
			TRY(claim_form(chooser, id, form));
	for (uint32_t id = 0; id < count; id++) {
		struct claim *claim = &chooser->claims.items[id];
		const struct interned *text = &chooser->texts.keys.items[claim->tried];

		if (claim->is_settled ||
		    (claim->tried != id && chooser->claims.items[claim->tried].owner != id))
			continue;
		/* In a malformed name, two words can run into one that would not be found when
		 * typed. */
		claim->is_settled =
			claim->tried == id ||
			(text->size && (text->size <= SHORT_NAME_MAX || form == FORM_TAGGED) &&
			 short_name_may_match(interner_key(&chooser->texts, id), text->bytes,
					      text->size));
	}
	return NULL;
}

struct error *short_names_choose(const char **names, size_t count, size_t room,
				 struct interner *strings)
{
	CLEANUP(chooser_deinit) struct chooser chooser = { .text = OUTPUT_TO_MEMORY };
	AUTO_FREE uint32_t *ids = calloc(count + 1, sizeof(*ids));

	TRY_ALLOC(ids);
	for (size_t i = 0; i < count; i++) {
		if (!names[i])
			continue;
		TRY_ALLOC(interner_add(&chooser.texts, names[i], strlen(names[i]), &ids[i]));
		if (ids[i] == chooser.claims.count)
			TRY_ALLOC(vector_push(&chooser.claims, ((struct claim){ ids[i] })));
	}
	uint32_t distinct = (uint32_t)chooser.claims.count;
	bool any_long = false;

	vector_for_each(whole, &chooser.texts.keys)
		any_long |= whole->size > room;
	for (enum name_form form = 0; any_long && form < FORM_COUNT; form++)
		TRY(try_form(&chooser, distinct, form));
	for (size_t i = 0; distinct && i < count; i++) {
		if (!names[i])
			continue;
		const struct claim *claim = &chooser.claims.items[ids[i]];
		const struct interned *whole = &chooser.texts.keys.items[ids[i]];
		const struct interned *form = &chooser.texts.keys.items[claim->tried];
		bool shortens = claim->is_settled && whole->size > MAX(room, form->size);

		TRY_ALLOC(names[i] = interner_string(strings, (shortens ? form : whole)->bytes));
	}
	return NULL;
}

bool short_name_may_match(const char *name, const char *typed, size_t length)
{
	const char *end = typed + length, *word = typed, *stop = typed;

	/* The last word before any bracket or cut stands in the name as it is. */
	for (const char *at = typed; at < end && !name_starts(at, end, "..."); at++) {
		if (isalnum((unsigned char)*at) || *at == '_') {
			word = at == stop ? word : at;
			stop = at + 1;
		} else if (*at != ':' && *at != '.' && stop > typed) {
			break;
		}
	}
	return memmem(name, strlen(name), word, (size_t)(stop - word));
}

static bool shows_omission(const char *typed, size_t length)
{
	return memmem(typed, length, "<>", strlen("<>")) ||
	       memmem(typed, length, "...", strlen("..."));
}

bool short_name_matches(const char *name, const char *typed, size_t length)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	/* "errors.New" is a whole name, and nowhere stands for "github.com/pkg/errors.New". */
	if (strnlen(name, SHORT_NAME_ROOM + 1) <= SHORT_NAME_ROOM && !shows_omission(typed, length))
		return false;
	for (enum name_form form = 0; length && form < FORM_COUNT; form++) {
		text.size = 0;
		short_name_write(name, form, &text);
		if (text.size == length && !memcmp(text.bytes, typed, length))
			return true;
	}
	return false;
}
