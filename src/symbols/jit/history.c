#include "symbols/jit/history.h"

#define GRANULE 1024
#define LARGE (64 * KIB)
#define CODES_MAX (UINT32_C(1) << 30)

static bool covers(const struct jit_code *code, uint64_t address)
{
	return address - code->start < code->size;
}

static uint64_t last_granule(const struct jit_code *code)
{
	return (code->start + code->size - 1) / GRANULE;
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
	const struct jit_list *list = map_pointer(&history->granules, address / GRANULE);
	struct neighbours found = { 0 };

	if (list)
		find_neighbours(history, list, address, time, &found);
	find_neighbours(history, &history->large, address, time, &found);
	return found.before ?: found.after;
}

static bool index_code(struct jit_history *history, uint32_t index)
{
	const struct jit_code *code = &history->codes.items[index];

	if (code->size > LARGE)
		return vector_push(&history->large.codes, index);
	for (uint64_t granule = code->start / GRANULE; granule <= last_granule(code); granule++) {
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
	if (code->size > LARGE || is_overlaid_in(history, &history->large, code))
		return true;
	for (uint64_t granule = code->start / GRANULE; granule <= last_granule(code); granule++)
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
	const struct jit_list *list = map_pointer(&history->granules, address / GRANULE);

	if (list)
		mark_list(history, list, address, marks);
	mark_list(history, &history->large, address, marks);
}

void jit_history_deinit(struct jit_history *history)
{
	map_for_each(entry, &history->granules)
		vector_deinit(&((struct jit_list *)entry->pointer)->codes);
	map_deinit(&history->granules);
	vector_deinit(&history->large.codes);
	vector_deinit(&history->codes);
	arena_deinit(&history->arena);
}
