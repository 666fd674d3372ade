/* Most rows of a large table weigh the same, and comparing their names pair by pair would take most
 * of a report's time. So the rows are sorted by one word of their keys at a time, and only those
 * that are still equal go on to the next. */
#include <assert.h>

#include "base/containers/radix.h"
#include "profile/table/keys.h"

#define PREFETCH_DISTANCE ((size_t)8)

/* The words of a struct key_value, as they count. A measure has only the first. */
enum value_word {
	WORD_NUMBER,
	WORD_LACKS_TEXT,
	WORD_TEXT, /* as many as it takes */
	WORD_DETAIL,
	WORD_IDENTITY,
};

/* Rows that are equal up to a word. */
struct tie {
	size_t start;
	size_t count;
	size_t key;
	enum value_word word;
	size_t text_offset;
};

struct table_sorting {
	const struct table *table;
	struct sort_keys order;
	struct radix_item *items;
	struct radix_item *spare;
	struct key_value *values; /* by row: for the key that it has come to */
	VECTOR(struct tie) ties;
};

static void sorting_deinit(struct table_sorting *sorting)
{
	free(sorting->items);
	free(sorting->spare);
	free(sorting->values);
	vector_deinit(&sorting->ties);
}

/* Its first eight bytes, in the order of strcmp(). The last is 0 if the text ends among them. */
static uint64_t text_word(const char *text)
{
	uint64_t word = 0;

	for (int i = 0; i < 8 && text[i]; i++)
		word |= (uint64_t)(uint8_t)text[i] << (56 - 8 * i);
	return word;
}

static inline uint64_t word_of(struct table_sorting *sorting, const struct tie *tie, size_t index)
{
	const struct table_row *row = &sorting->table->rows.items[index];
	enum sort_key key = sorting->order.items[tie->key];
	struct key_value *value = &sorting->values[index];

	switch (tie->word) {
	case WORD_NUMBER:
		if (key_is_measure(key))
			return ~key_measure(key, row->own, row->inclusive);
		*value = table_row_value(sorting->table, row, key);
		return (uint64_t)value->number ^ UINT64_C(1) << 63;
	case WORD_LACKS_TEXT:
		return !value->text;
	case WORD_TEXT:
		return text_word(value->text + tie->text_offset);
	case WORD_DETAIL:
		return value->detail;
	default:
		return value->identity;
	}
}

static bool have_same_value(const struct table_sorting *sorting, const struct tie *tie)
{
	const struct radix_item *items = sorting->items + tie->start;
	const struct key_value *first = &sorting->values[items->index];

	for (size_t i = 1; i < tie->count; i++) {
		const struct key_value *value = &sorting->values[items[i].index];

		if (value->text != first->text || value->detail != first->detail ||
		    value->identity != first->identity)
			return false;
	}
	return true;
}

/* Moves rows on, for all of which the word was `word`. False after the last key. */
static bool go_on(const struct table_sorting *sorting, struct tie *tie, uint64_t word)
{
	if (tie->word == WORD_IDENTITY || key_is_measure(sorting->order.items[tie->key]) ||
	    have_same_value(sorting, tie))
		*tie = (struct tie){ tie->start, tie->count, tie->key + 1 };
	else if (tie->word == WORD_LACKS_TEXT && word)
		tie->word = WORD_DETAIL;
	else if (tie->word == WORD_TEXT && (uint8_t)word)
		tie->text_offset += sizeof(word);
	else
		tie->word++;
	return tie->key < sorting->order.count;
}

static struct error *break_tie(struct table_sorting *sorting, struct tie tie)
{
	const struct profile *profile = sorting->table->profile;
	const struct table_row *rows = sorting->table->rows.items;
	struct radix_item *items = sorting->items + tie.start;
	bool needs_frames = tie.word == WORD_NUMBER &&
			    key_kinds[sorting->order.items[tie.key]].source == KEY_OF_FRAME;

	for (size_t i = 0; i < tie.count; i++) {
		if (needs_frames && i + 2 * PREFETCH_DISTANCE < tie.count) {
			const struct radix_item *ahead = &items[i + PREFETCH_DISTANCE];

			__builtin_prefetch(
				&profile->frames.items[rows[ahead[PREFETCH_DISTANCE].index].frame]);
			__builtin_prefetch(profile_function_of(profile, rows[ahead->index].frame));
		}
		items[i].key = word_of(sorting, &tie, items[i].index);
	}
	radix_sort(items, sorting->spare, tie.count);
	for (size_t i = 0; i < tie.count;) {
		struct tie rest = tie;

		rest.start += i;
		rest.count = radix_run(items + i, tie.count - i);
		if (rest.count > 1 && go_on(sorting, &rest, items[i].key))
			TRY_ALLOC(vector_push(&sorting->ties, rest));
		i += rest.count;
	}
	return NULL;
}

/* Follows each cycle of the new order, so that the rows need no second home. */
static void move_rows(struct table_row *rows, struct radix_item *items, size_t count)
{
	for (size_t start = 0; start < count; start++) {
		struct table_row first = rows[start];

		for (size_t to = start, from; items[to].index != to; to = from) {
			from = items[to].index;
			rows[to] = from == start ? first : rows[from];
			items[to].index = to;
		}
		rows[start].rank = (uint32_t)start;
	}
}

struct error *table_sort(struct table *table, struct sort_keys order)
{
	CLEANUP(sorting_deinit) struct table_sorting sorting = { table, order };
	size_t count = table->rows.count;

	for (size_t i = 0; i < order.count; i++)
		assert(key_is_measure(order.items[i]) ||
		       sort_keys_have(&table->options.keys, order.items[i]));
	sort_keys_add(&sorting.order, SORT_OVERHEAD);
	sort_keys_add_all(&sorting.order, &table->options.keys);
	sorting.items = reallocarray(NULL, count + 1, sizeof(*sorting.items));
	sorting.spare = reallocarray(NULL, count + 1, sizeof(*sorting.spare));
	sorting.values = reallocarray(NULL, count + 1, sizeof(*sorting.values));
	TRY_ALLOC(sorting.items && sorting.spare && sorting.values);
	for (size_t i = 0; i < count; i++)
		sorting.items[i].index = i;
	TRY(break_tie(&sorting, (struct tie){ .count = count }));
	while (sorting.ties.count)
		TRY(break_tie(&sorting, sorting.ties.items[--sorting.ties.count]));
	move_rows(table->rows.items, sorting.items, count);
	return NULL;
}
