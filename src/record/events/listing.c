#include "record/events/listing.h"

#include <fnmatch.h>

#include "base/formats/json.h"
#include "base/formats/text_table.h"
#include "record/doctor/probe.h"

enum {
	NAME_COLUMNS = 41
};

static const struct {
	const char *name;
	const char *short_name;
	const char *heading;
} kinds[EVENT_KIND_COUNT] = {
	[EVENT_KIND_HARDWARE] = { "hardware", "hw", "Hardware events" },
	[EVENT_KIND_SOFTWARE] = { "software", "sw", "Software events" },
	[EVENT_KIND_CACHE] = { "cache", "hwcache", "Cache events" },
	[EVENT_KIND_PMU] = { "pmu", "pmu", "Events of this machine's PMUs" },
	[EVENT_KIND_TRACEPOINT] = { "tracepoint", "tracepoints", "Tracepoints" },
};

static const struct {
	const char *key;
	const char *mark;
} accesses[] = {
	[ACCESS_NONE] = { "none", "[cannot be sampled]" },
	[ACCESS_USER] = { "user", "[user code only]" },
	[ACCESS_FULL] = { "full", NULL },
};

struct event_listing {
	const struct catalog_entry *entries;
	const enum event_access *access;
	size_t count;
};

static bool name_matches(const char *name, const char *pattern)
{
	if (!name)
		return false;
	return strpbrk(pattern, "*?[") ? !fnmatch(pattern, name, FNM_CASEFOLD)
				       : strcasestr(name, pattern) != NULL;
}

static bool matches(const struct catalog_entry *entry, const char *pattern)
{
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		if (!strcmp(pattern, kinds[kind].name) || !strcmp(pattern, kinds[kind].short_name))
			return entry->kind == kind;
	}
	return name_matches(entry->name, pattern) || name_matches(entry->alias, pattern);
}

static bool is_wanted(const struct catalog_entry *entry, const char *const *patterns)
{
	for (const char *const *pattern = patterns; *pattern; pattern++) {
		if (matches(entry, *pattern))
			return true;
	}
	return !*patterns;
}

static bool may_want_tracepoints(const char *const *patterns)
{
	for (const char *const *pattern = patterns; *pattern; pattern++) {
		if (strchr(*pattern, ':'))
			return true;
	}
	return is_wanted(&(struct catalog_entry){ EVENT_KIND_TRACEPOINT, "" }, patterns);
}

static void print_text(const struct event_listing *listing, struct output *output)
{
	struct text_column columns[] = { { .width = NAME_COLUMNS, NAME_COLUMNS, .left = true },
					 { .left = true } };
	struct text_table table = TEXT_TABLE(columns);

	for (size_t i = 0; i < listing->count; i++) {
		const struct catalog_entry *entry = &listing->entries[i];
		const char *mark = accesses[listing->access[i]].mark;

		if (!i || entry[-1].kind != entry->kind)
			output_printf(output, "%s%s:\n", i ? "\n" : "", kinds[entry->kind].heading);
		output_printf(text_table_cell(&table), "  %s%s%s", entry->name,
			      entry->alias ? " or " : "", entry->alias ?: "");
		output_printf(text_table_cell(&table), "%s%s%s", entry->description ?: "",
			      entry->description && mark ? " " : "", mark ?: "");
		text_table_print(&table, output);
	}
}

static void print_json(const struct event_listing *listing, struct output *output)
{
	struct json json = { .output = output };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	for (size_t i = 0; i < listing->count; i++) {
		const struct catalog_entry *entry = &listing->entries[i];

		json_begin_object(&json, NULL);
		json_string(&json, "name", entry->name);
		json_string(&json, "alias", entry->alias);
		json_string(&json, "kind", kinds[entry->kind].name);
		json_string(&json, "description", entry->description);
		json_string(&json, "access", accesses[listing->access[i]].key);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_document(&json);
}

static size_t keep_wanted(struct event_catalog *catalog, const char *const *patterns)
{
	size_t kept = 0;

	vector_for_each(entry, &catalog->list) {
		if (is_wanted(entry, patterns))
			catalog->list.items[kept++] = *entry;
	}
	return kept;
}

static size_t keep_accessible(struct catalog_entry *entries, enum event_access *access,
			      size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		entries[kept] = entries[i];
		access[kept] = access[i];
		kept += access[i] != ACCESS_NONE;
	}
	return kept;
}

struct error *events_print_listing(struct event_sources *sources,
				   const struct listing_options *options, struct output *output,
				   struct notices *notices)
{
	CLEANUP(event_catalog_deinit) struct event_catalog catalog = { 0 };

	TRY(event_catalog_read(&catalog, sources));
	const struct error *missing =
		may_want_tracepoints(options->patterns) ? catalog.no_tracepoints : NULL;
	size_t count = keep_wanted(&catalog, options->patterns);

	if (!count)
		return missing ? TAKE(catalog.no_tracepoints)
			       : unknown_event(sources, options->patterns[0]);
	if (missing)
		TRY_ALLOC(notices_add(notices, missing->remedy, "%s", missing->message));
	enum event_access *access = arena_array(&catalog.arena, enum event_access, count);

	TRY_ALLOC(access);
	TRY(probe_catalog(sources, catalog.list.items, count, access));
	struct event_listing listing = { catalog.list.items, access, count };

	if (!options->all)
		listing.count = keep_accessible(catalog.list.items, access, count);
	if (listing.count < count)
		TRY_ALLOC(notices_add(notices, "--all shows them, and `perfline doctor` says why.",
				      "left out %zu that this user cannot sample on this machine",
				      count - listing.count));
	(options->json ? print_json : print_text)(&listing, output);
	return NULL;
}
