#include "record/events/catalog.h"

#include "base/output.h"
#include "base/spelling.h"
#include "format/wire.h"
#include "record/events/generic.h"
#include "record/events/tracefs.h"

enum {
	MOST_SUGGESTIONS = 4,
	SHORTEST_FRAGMENT = 3,
};

static struct error *add_entry(struct event_catalog *catalog, struct catalog_entry entry)
{
	TRY_ALLOC(entry.name && vector_push(&catalog->list, entry));
	return NULL;
}

static struct error *add_generic(struct event_catalog *catalog)
{
	char name[CACHE_EVENT_NAME_SIZE];

	for (const struct generic_event *event = generic_events; event->name; event++) {
		enum event_kind kind = event->type == WIRE_TYPE_HARDWARE ? EVENT_KIND_HARDWARE
									 : EVENT_KIND_SOFTWARE;

		TRY(add_entry(catalog, (struct catalog_entry){ kind, event->name, event->alias,
							       event->description }));
	}
	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++) {
		if (cache_event_name(i, name))
			TRY(add_entry(catalog, (struct catalog_entry){
						       EVENT_KIND_CACHE,
						       arena_string(&catalog->arena, name) }));
	}
	return NULL;
}

static struct error *add_aliases(struct event_catalog *catalog, const struct pmu *pmu)
{
	AUTO_VECTOR struct names names = { 0 };

	TRY(pmu_names(pmu, "events", &catalog->arena, &names));
	vector_for_each(name, &names) {
		struct catalog_entry entry = { EVENT_KIND_PMU };
		char terms[PMU_TEXT_SIZE];

		if (!pmu_find_alias(pmu, *name, terms))
			continue;
		entry.name = arena_printf(&catalog->arena, "%s/%s/", pmu->name, *name);
		TRY_ALLOC(entry.description = arena_string(&catalog->arena, terms));
		TRY(add_entry(catalog, entry));
	}
	return NULL;
}

struct error *event_catalog_read(struct event_catalog *catalog, struct event_sources *sources)
{
	CLEANUP(pmus_deinit) struct pmus pmus = { 0 };
	AUTO_VECTOR struct names tracepoints = { 0 };

	TRY(add_generic(catalog));
	TRY(pmus_read(&pmus, sources->sysfs));
	vector_for_each(pmu, &pmus.list)
		TRY(add_aliases(catalog, pmu));
	catalog->no_tracepoints = tracefs_find(sources, "*", "*", &catalog->arena, &tracepoints);
	vector_for_each(name, &tracepoints)
		TRY(add_entry(catalog, (struct catalog_entry){ EVENT_KIND_TRACEPOINT, *name }));
	return NULL;
}

void event_catalog_deinit(struct event_catalog *catalog)
{
	vector_deinit(&catalog->list);
	error_destroy(TAKE(catalog->no_tracepoints));
	arena_deinit(&catalog->arena);
}

/* The nearest spelling, and the first few names that contain `name`. */
static void suggest(const struct event_catalog *catalog, const char *name, struct output *text)
{
	struct spelling spelling = { .typed = name };
	size_t count = 0;

	vector_for_each(entry, &catalog->list) {
		spelling_offer(&spelling, entry->name);
		if (entry->alias)
			spelling_offer(&spelling, entry->alias);
	}
	if (spelling.best)
		output_printf(text, "Did you mean %s", spelling.best);
	count += !!spelling.best;
	vector_for_each(entry, &catalog->list) {
		if (count < MOST_SUGGESTIONS && entry->name != spelling.best &&
		    strlen(name) >= SHORTEST_FRAGMENT && strcasestr(entry->name, name))
			output_printf(text, "%s%s", count++ ? " or " : "Did you mean ",
				      entry->name);
	}
	if (count)
		output_string(text, "? ");
}

struct error *unknown_event(struct event_sources *sources, const char *name)
{
	CLEANUP(event_catalog_deinit) struct event_catalog catalog = { 0 };
	CLEANUP(output_deinit) struct output suggestions = OUTPUT_TO_MEMORY;

	TRY(event_catalog_read(&catalog, sources));
	suggest(&catalog, name, &suggestions);
	return error_with_remedy(error_new(ERROR_ARGUMENT, "unknown event \"%s\"", name),
				 "%sRun `perfline list` to see the events of this machine.",
				 output_text(&suggestions) ?: "");
}
