#include "analysis/weights/calls/summary.h"

#include "base/statistics.h"
#include "profile/namesakes.h"
#include "types/short_names.h"

struct error *summary_function(struct call_summary *summary, uint32_t object_id,
			       struct called_function function, uint32_t *id)
{
	TRY_ALLOC(function.name = interner_string(&summary->names, function.name));
	const uint64_t key[] = { object_id, (uintptr_t)function.name, function.names.start };

	function.object_id = object_id;
	function.names.name = function.name;
	TRY_ALLOC(vector_reserve(&summary->functions, 1) &&
		  interner_add(&summary->function_keys, key, sizeof(key), id));
	if (*id == summary->functions.count)
		TRY_ALLOC(vector_push(&summary->functions, function));
	return NULL;
}

struct error *summary_node(struct call_summary *summary, uint32_t parent, uint32_t function,
			   uint32_t *id)
{
	struct map_entry *entry = map_insert(&summary->node_ids, map_pair(parent, function));

	TRY_ALLOC(entry);
	if (!entry->value) {
		TRY_ALLOC(vector_push(&summary->nodes, (struct call_node){ parent, function }));
		entry->value = summary->nodes.count;
	}
	*id = (uint32_t)entry->value - 1;
	return NULL;
}

static int compare_slowest_first(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	if (a->duration != b->duration)
		return COMPARE(b->duration, a->duration);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->tid, b->tid);
}

static void trim_slowest(struct call_summary *summary)
{
	vector_sort(&summary->slowest, compare_slowest_first);
	if (summary->slowest.count > summary->slowest_wanted) {
		summary->slowest_bar = summary->slowest.items[summary->slowest_wanted].duration;
		summary->slowest.count = summary->slowest_wanted;
	}
}

struct error *summary_add_call(struct call_summary *summary, const struct call *call)
{
	struct called_function *function = &summary->functions.items[call->function];

	function->totals.count++;
	function->endings[call->ending]++;
	if (call->ending == ENDING_LOST || !summary->has_times || function->hidden)
		return NULL;
	TRY_ALLOC(vector_push(&function->durations, call->duration));
	if (!summary->slowest_wanted || call->duration < summary->slowest_bar)
		return NULL;
	TRY_ALLOC(vector_push(&summary->slowest, *call));
	if (summary->slowest.count / 2 > summary->slowest_wanted)
		trim_slowest(summary);
	return NULL;
}

static int compare_durations(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct error *summary_tell_namesakes_apart(struct call_summary *summary)
{
	struct called_function *functions = summary->functions.items;
	AUTO_FREE struct namesake *all = calloc(summary->functions.count + 1, sizeof(*all));

	TRY_ALLOC(all);
	for (size_t i = 0; i < summary->functions.count; i++)
		all[i] = (struct namesake){ functions[i].names, functions[i].object_id };
	TRY(namesakes_tell_apart(all, summary->functions.count, &summary->names));
	for (size_t i = 0; i < summary->functions.count; i++)
		functions[i].name = all[i].shown;
	return NULL;
}

struct error *summary_shorten_names(struct call_summary *summary)
{
	size_t count = summary->functions.count;
	AUTO_FREE const char **names = (const char **)calloc(count + 1, sizeof(*names));

	TRY_ALLOC(names);
	for (size_t i = 0; i < count; i++)
		names[i] = summary->functions.items[i].name;
	TRY(short_names_choose(names, count, SHORT_NAME_ROOM, &summary->names));
	for (size_t i = 0; i < count; i++)
		summary->functions.items[i].name = names[i];
	return NULL;
}

void summary_finish(struct call_summary *summary)
{
	trim_slowest(summary);
	vector_for_each(function, &summary->functions)
		vector_sort(&function->durations, compare_durations);
}

void summary_deinit(struct call_summary *summary)
{
	vector_for_each(function, &summary->functions)
		vector_deinit(&function->durations);
	vector_deinit(&summary->functions);
	vector_deinit(&summary->nodes);
	vector_deinit(&summary->slowest);
	interner_deinit(&summary->function_keys);
	interner_deinit(&summary->names);
	map_deinit(&summary->node_ids);
}

uint64_t function_percentile(const struct called_function *function, unsigned percent)
{
	size_t count = function->durations.count;

	return count ? function->durations.items[percentile_index(count, percent)] : 0;
}
