#include "format/events/logical_events.h"

#include <fnmatch.h>

#include "base/containers/interner.h"

static const char *const core_pmus[] = { "cpu_core", "cpu_atom", "cpu_lowpower", "armv[789]_*",
					 "apple_*_pmu" };

struct grouping {
	struct interner names;
	struct map firsts; /* by name: the first event of the latest logical event */
	struct map taken; /* by first event and core type */
};

static void grouping_deinit(struct grouping *grouping)
{
	interner_deinit(&grouping->names);
	map_deinit(&grouping->firsts);
	map_deinit(&grouping->taken);
}

static bool is_core_pmu(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_pmus); i++)
		if (!fnmatch(core_pmus[i], name, 0))
			return true;
	return false;
}

/* The name that stands for "PMU/TERMS/MODIFIERS" on all kinds of core. */
static const char *without_pmu(struct arena *arena, const char *terms, const char *last_slash)
{
	const char *modifiers = last_slash + 1 + (last_slash[1] == ':');
	int length = (int)(last_slash - terms), first = (int)strcspn(terms, ",=/");

	if (terms[first] == '=')
		return arena_printf(arena, "cpu/%.*s/%s", length, terms, modifiers);
	if (terms[first] == ',')
		return arena_printf(arena, "%.*s/%.*s/%s", first, terms, length - first - 1,
				    terms + first + 1, modifiers);
	return arena_printf(arena, "%.*s%s%s", length, terms,
			    *modifiers && !memchr(terms, ':', (size_t)length) ? ":" : "",
			    modifiers);
}

/* Sets the event's core type, if it has one, and then `*name` to its name without that. */
static struct error *split_name(struct arena *arena, struct event *event, const char **name)
{
	const char *slash = strchr(event->name, '/'), *last_slash = strrchr(event->name, '/');
	uint32_t pmu_type = attr_extended_type(&event->attr);

	*name = event->name;
	if (slash != last_slash) {
		const char *pmu =
			arena_substring(arena, event->name, (size_t)(slash - event->name));

		TRY_ALLOC(pmu);
		if (is_core_pmu(pmu) ||
		    (pmu_type && !memchr(slash, '=', (size_t)(last_slash - slash)))) {
			event->core_type = pmu;
			TRY_ALLOC(*name = without_pmu(arena, slash + 1, last_slash));
			return NULL;
		}
	}
	/* The user has named it, or the file has lost its names. */
	if (pmu_type)
		TRY_ALLOC(event->core_type = arena_printf(arena, "pmu_%u", pmu_type));
	return NULL;
}

static struct error *join(struct grouping *grouping, struct event *event, const char *name)
{
	uint32_t name_id, core_id;

	TRY_ALLOC(interner_add(&grouping->names, name, strlen(name), &name_id) &&
		  interner_add(&grouping->names, event->core_type, strlen(event->core_type),
			       &core_id));
	struct event *first = map_pointer(&grouping->firsts, name_id);

	if (first && !map_find(&grouping->taken, map_pair(first->index, core_id))) {
		event->logical = first->index;
		event->logical_name = first->logical_name = name;
	} else {
		TRY_ALLOC(map_set_pointer(&grouping->firsts, name_id, event));
	}
	TRY_ALLOC(map_set(&grouping->taken, map_pair(event->logical, core_id), 1));
	return NULL;
}

struct error *schema_find_logical_events(struct schema *schema)
{
	CLEANUP(grouping_deinit) struct grouping grouping = { 0 };

	vector_for_each(each, &schema->events) {
		struct event *event = *each;
		const char *name;

		event->logical = event->index;
		event->logical_name = event->name;
		TRY(split_name(&schema->arena, event, &name));
		if (event->core_type)
			TRY(join(&grouping, event, name));
	}
	return NULL;
}
