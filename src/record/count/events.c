#include "record/count/events.h"

#include "base/text.h"
#include "format/events/logical_events.h"
#include "format/wire.h"
#include "record/events/generic.h"

static const char *const tool_events[] = {
	[FROM_DURATION] = "duration_time",
	[FROM_USER_TIME] = "user_time",
	[FROM_SYSTEM_TIME] = "system_time",
};

static const char default_events[] = "context-switches,cpu-migrations,page-faults,cycles,"
				     "instructions,branches,branch-misses";

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static const struct {
	const char *name;
	enum count_kind kind;
} known_events[] = {
	{ "cpu-clock", COUNT_CLOCK },
	{ "task-clock", COUNT_CLOCK },
	{ "cycles", COUNT_CYCLES },
	{ "instructions", COUNT_INSTRUCTIONS },
	{ "stalled-cycles-frontend", COUNT_FRONTEND_STALLS },
	{ "stalled-cycles-backend", COUNT_BACKEND_STALLS },
	{ "branches", COUNT_BRANCHES },
	{ "branch-misses", COUNT_BRANCHES + 1 },
	{ "cache-references", COUNT_CACHE },
	{ "cache-misses", COUNT_CACHE + 1 },
	{ "L1-dcache-loads", COUNT_L1_DATA },
	{ "L1-dcache-load-misses", COUNT_L1_DATA + 1 },
	{ "L1-icache-loads", COUNT_L1_INSTRUCTIONS },
	{ "L1-icache-load-misses", COUNT_L1_INSTRUCTIONS + 1 },
	{ "LLC-loads", COUNT_LAST_LEVEL },
	{ "LLC-load-misses", COUNT_LAST_LEVEL + 1 },
	{ "dTLB-loads", COUNT_DATA_TLB },
	{ "dTLB-load-misses", COUNT_DATA_TLB + 1 },
	{ "iTLB-loads", COUNT_INSTRUCTION_TLB },
	{ "iTLB-load-misses", COUNT_INSTRUCTION_TLB + 1 },
};

static enum count_kind kind_of(const struct event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++) {
		struct event_attr known = { 0 };

		/* The upper half names a PMU. */
		if (generic_event_find(known_events[i].name, &known) && known.type == attr->type &&
		    known.config == (uint32_t)attr->config)
			return known_events[i].kind;
	}
	return COUNT_OTHER;
}

static struct count describe(const struct event_choice *choice, const char *name, const char *unit)
{
	enum count_kind kind = kind_of(&choice->attr);

	return (struct count){
		.event = name,
		.unit = kind == COUNT_CLOCK ? "msec" : unit,
		.scale = kind == COUNT_CLOCK ? 1.0 / NS_PER_MS : choice->scale ?: 1,
		.kind = kind,
		.levels = attr_has(&choice->attr, ATTR_EXCLUDE_USER) * 2U +
			  attr_has(&choice->attr, ATTR_EXCLUDE_KERNEL),
	};
}

/* Only what one name stood for is added up: two PMUs that the user named stay apart. */
static struct error *add_kernel_events(struct counted_events *events, struct event_sources *sources,
				       const char *text)
{
	CLEANUP(schema_deinit) struct schema schema = { 0 };
	size_t first = events->choices.list.count;
	struct event *event;

	TRY(events_parse(&events->choices, sources, text));
	const struct event_choice *choices = events->choices.list.items + first;

	for (size_t i = 0; first + i < events->choices.list.count; i++)
		TRY(schema_add_event(&schema, &choices[i].attr, choices[i].name, &event));
	TRY(schema_find_logical_events(&schema));
	for (size_t i = 0; i < schema.events.count; i++) {
		event = schema.events.items[i];
		if (choices[i].spread_over && event->logical != i) {
			uint32_t owner = events->owners.items[first + event->logical];

			TRY_ALLOC(vector_push(&events->owners, owner));
			continue;
		}
		const char *name =
			arena_string(&events->choices.arena,
				     choices[i].spread_over ? event->logical_name : event->name);
		const char *unit = arena_string(&events->choices.arena, choices[i].unit);

		TRY_ALLOC(name && unit &&
			  vector_push(&events->owners, (uint32_t)events->list.count) &&
			  vector_push(&events->list,
				      (struct stat_event){ FROM_KERNEL,
							   describe(&choices[i], name, unit) }));
	}
	return NULL;
}

static enum count_source tool_event_at(const char *item)
{
	for (enum count_source source = FROM_DURATION; source < ARRAY_SIZE(tool_events); source++)
		if (text_starts_with(item, tool_events[source]) &&
		    strchr(",:", item[strlen(tool_events[source])]))
			return source;
	return FROM_KERNEL;
}

/* The kernel's events go to the parser in runs, since a comma may also part an event's terms. */
static struct error *add_list(struct counted_events *events, struct event_sources *sources,
			      const char *text)
{
	const char *run = text;

	for (const char *item = text, *end; *item; item = end + !!*end) {
		enum count_source source = tool_event_at(item);

		end = strchrnul(item, ',');
		if (source == FROM_KERNEL)
			continue;
		if (item > run) {
			AUTO_FREE char *before = strndup(run, (size_t)(item - 1 - run));

			TRY_ALLOC(before);
			TRY(add_kernel_events(events, sources, before));
		}
		TRY_ALLOC(vector_push(
			&events->list,
			(struct stat_event){ source, { tool_events[source], "ns", 1 } }));
		run = end + !!*end;
	}
	return *run || run == text ? add_kernel_events(events, sources, run) : NULL;
}

struct error *counted_events_init(struct counted_events *events, const char *const *texts,
				  size_t count, unsigned detail, bool counts_cpus)
{
	CLEANUP(event_sources_deinit) struct event_sources sources = EVENT_SOURCES(NULL);

	for (size_t i = 0; i < count; i++)
		TRY(add_list(events, &sources, texts[i]));
	if (!count) {
		TRY(add_list(events, &sources, counts_cpus ? "cpu-clock" : "task-clock"));
		TRY(add_list(events, &sources, default_events));
	}
	for (size_t i = 0; i < MIN(detail, ARRAY_SIZE(detailed_events)); i++)
		TRY(add_list(events, &sources, detailed_events[i]));
	return NULL;
}

void counted_events_deinit(struct counted_events *events)
{
	event_choices_deinit(&events->choices);
	vector_deinit(&events->owners);
	vector_deinit(&events->list);
}

struct error *counted_events_restrict_to_user(struct counted_events *events)
{
	for (size_t i = 0; i < events->choices.list.count; i++) {
		const struct event_choice *choice = &events->choices.list.items[i];
		struct count *count = &events->list.items[events->owners.items[i]].count;
		bool had_own_name = !strcmp(count->event, choice->name);

		if (choice->fixed & EVENT_FIXED_LEVELS)
			continue;
		TRY(events_restrict_to_user(&events->choices, i));
		if (had_own_name)
			count->event = choice->name;
		else if (!count->levels)
			TRY_ALLOC(count->event = arena_printf(
					  &events->choices.arena, "%s%su", count->event,
					  strchr(count->event, ':') ? "" : ":"));
		count->levels = 1;
	}
	return NULL;
}
