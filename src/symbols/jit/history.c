#include "symbols/jit/history.h"

#define CODES_MAX (UINT32_C(1) << 30)

enum {
	GRANULE_BITS = 10, /* at level 0 */
	LEVEL_STEP_BITS = 6,
	LEVELS = 9,
};

static bool covers(const struct jit_code *code, uint64_t address)
{
	return address - code->start < code->size;
}

/* The lowest at which it is no larger than a granule of the next. */
static unsigned level_of(const struct jit_code *code)
{
	unsigned level = 0;

	for (uint64_t rest = (code->size - 1) >> GRANULE_BITS; rest >>= LEVEL_STEP_BITS;)
		level++;
	return level;
}

/* Those of one level lie LEVELS apart. */
static uint64_t granule_at(uint64_t address, unsigned level)
{
	return (address >> (GRANULE_BITS + level * LEVEL_STEP_BITS)) * LEVELS + level;
}

static uint64_t last_granule(const struct jit_code *code, unsigned level)
{
	return granule_at(code->start + code->size - 1, level);
}

static const struct jit_list *list_at(const struct jit_history *history, uint64_t address,
				      unsigned level)
{
	return history->levels >> level & 1
		       ? map_pointer(&history->granules, granule_at(address, level))
		       : NULL;
}

static size_t count_known_by(const struct jit_history *history, const struct jit_list *list,
			     uint64_t time)
{
	return PARTITION_POINT(list->codes.count, i,
			       history->codes.items[list->codes.items[i]].time <= time);
}

/* The nearest codes on each side of a moment. */
struct neighbours {
	const struct jit_code *before;
	const struct jit_code *after;
};

static void find_neighbours(const struct jit_history *history, const struct jit_list *list,
			    uint64_t address, uint64_t time, struct neighbours *found)
{
	size_t known = count_known_by(history, list, time);

	for (size_t i = known; i--;) {
		const struct jit_code *code = &history->codes.items[list->codes.items[i]];

		if (covers(code, address)) {
			if (!found->before || code > found->before)
				found->before = code;
			return;
		}
	}
	for (size_t i = known; !found->before && i < list->codes.count; i++) {
		const struct jit_code *code = &history->codes.items[list->codes.items[i]];

		if (covers(code, address)) {
			if (!found->after || code < found->after)
				found->after = code;
			return;
		}
	}
}

const struct jit_code *jit_history_find(const struct jit_history *history, uint64_t address,
					uint64_t time)
{
	struct neighbours found = { 0 };

	for (unsigned level = 0; history->levels >> level; level++) {
		const struct jit_list *list = list_at(history, address, level);

		if (list)
			find_neighbours(history, list, address, time, &found);
	}
	return found.before ?: found.after;
}

static bool index_code(struct jit_history *history, uint32_t index)
{
	const struct jit_code *code = &history->codes.items[index];
	unsigned level = level_of(code);

	history->levels |= (uint16_t)(1U << level);
	for (uint64_t granule = granule_at(code->start, level);
	     granule <= last_granule(code, level); granule += LEVELS) {
		struct jit_list *list = map_pointer(&history->granules, granule);

		if (!list && (!(list = arena_new(&history->arena, struct jit_list)) ||
			      !map_set_pointer(&history->granules, granule, list)))
			return false;
		if (!vector_push(&list->codes, index))
			return false;
	}
	return true;
}

static bool is_overlaid_in(const struct jit_history *history, const struct jit_list *list,
			   const struct jit_code *code)
{
	for (size_t i = list ? list->codes.count : 0; i--;) {
		const struct jit_code *later = &history->codes.items[list->codes.items[i]];

		if (later <= code)
			break;
		if (covers(code, later->start))
			return true;
	}
	return false;
}

/* For a code that is the latest at its own start: whether a later one starts inside it. */
static bool is_overlaid(const struct jit_history *history, const struct jit_code *code)
{
	/* It would take too long to tell. */
	if (level_of(code))
		return true;
	for (unsigned level = 0; history->levels >> level; level++)
		for (uint64_t granule = granule_at(code->start, level);
		     granule <= last_granule(code, level); granule += LEVELS)
			if (is_overlaid_in(history, map_pointer(&history->granules, granule), code))
				return true;
	return false;
}

bool jit_history_add(struct jit_history *history, struct jit_code code, size_t name_length)
{
	if (!code.size || code.size > UINT64_MAX - code.start || !name_length ||
	    history->codes.count == CODES_MAX)
		return true;
	if (history->codes.count)
		code.time = MAX(code.time, vector_last(&history->codes)->time);
	const struct jit_code *old = jit_history_find(history, code.start, UINT64_MAX);
	bool same_name = old && strnlen(old->name, name_length + 1) == name_length &&
			 !memcmp(old->name, code.name, name_length);

	if (same_name && old->start == code.start && old->size == code.size &&
	    !is_overlaid(history, old))
		return true;
	history->has_undated_reuse |= old && !same_name && !code.time;
	code.name = arena_substring(&history->arena, code.name, name_length);
	return code.name && vector_push(&history->codes, code) &&
	       index_code(history, (uint32_t)history->codes.count - 1);
}

bool jit_history_overlaps(const struct jit_history *history, uint64_t start, uint64_t size)
{
	vector_for_each(code, &history->codes)
		if (covers(code, start) || code->start - start < size)
			return true;
	return false;
}

static void mark_list(const struct jit_history *history, const struct jit_list *list,
		      uint64_t address, bool *marks)
{
	vector_for_each(index, &list->codes)
		marks[*index] |= covers(&history->codes.items[*index], address);
}

void jit_history_mark(const struct jit_history *history, uint64_t address, bool *marks)
{
	for (unsigned level = 0; history->levels >> level; level++) {
		const struct jit_list *list = list_at(history, address, level);

		if (list)
			mark_list(history, list, address, marks);
	}
}

void jit_history_deinit(struct jit_history *history)
{
	map_for_each(entry, &history->granules)
		vector_deinit(&((struct jit_list *)entry->pointer)->codes);
	map_deinit(&history->granules);
	vector_deinit(&history->codes);
	arena_deinit(&history->arena);
}
