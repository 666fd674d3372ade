#include "record/events/events.h"

#include <ctype.h>

#include "base/text.h"
#include "format/wire.h"
#include "proc/reading.h"
#include "record/events/lookup.h"

#define BLANKS " \t\n"
#define ENDS_OF_A_NAME ",{}" BLANKS

enum {
	LONGEST_TEXT = 1 << 20
};

struct event_parser {
	struct event_lookup lookup;
	const char *text;
	const char *at;
};

static void parser_deinit(struct event_parser *parser)
{
	event_lookup_deinit(&parser->lookup);
}

static struct error *expected(const struct event_parser *parser, const char *what)
{
	struct error *error = *parser->at
				      ? error_new(ERROR_ARGUMENT, "expected %s before \"%.40s\"",
						  what, parser->at)
				      : error_new(ERROR_ARGUMENT, "expected %s at the end", what);

	return error_with_remedy(error_with_context(error, "-e \"%.200s\"", parser->text),
				 "Events look like cycles:u, cpu/event=0x3c/, sched:sched_switch "
				 "or '{cycles,instructions}', apart by commas.");
}

static bool take(struct event_parser *parser, char character)
{
	parser->at += strspn(parser->at, BLANKS);
	return scan_character(&parser->at, character);
}

static const char *take_bytes(struct event_parser *parser, size_t length)
{
	parser->at += length;
	return arena_substring(&parser->lookup.scratch, parser->at - length, length);
}

static size_t head_length(const char *at)
{
	size_t length = strcspn(at, "/" ENDS_OF_A_NAME);

	/* A breakpoint's length follows a slash as well. */
	if (text_starts_with(at, "mem:") && at[length] == '/' &&
	    isdigit((unsigned char)at[length + 1]))
		length += 1 + strcspn(at + length + 1, "/" ENDS_OF_A_NAME);
	return length;
}

static size_t terms_length(const char *at)
{
	size_t length = 0;

	for (bool quoted = false; at[length] && (quoted || at[length] != '/'); length++)
		quoted ^= at[length] == '\'';
	return length;
}

static struct error *parse_event(struct event_parser *parser)
{
	struct event_text text = { .tail = "" };
	const char *start = parser->at += strspn(parser->at, BLANKS);

	TRY_ALLOC(text.head = take_bytes(parser, head_length(start)));
	if (!*text.head)
		return expected(parser, "an event");
	if (scan_character(&parser->at, '/')) {
		TRY_ALLOC(text.terms = take_bytes(parser, terms_length(parser->at)));
		if (!scan_character(&parser->at, '/'))
			return expected(parser, "a closing slash");
		scan_character(&parser->at, ':');
		TRY_ALLOC(text.tail = take_bytes(parser, strcspn(parser->at, ENDS_OF_A_NAME)));
	}
	TRY_ALLOC(text.whole = arena_substring(&parser->lookup.scratch, start,
					       (size_t)(parser->at - start)));
	struct error *error = event_lookup_add(&parser->lookup, &text);

	if (!error || text_starts_with(error->message, "unknown event"))
		return error;
	return error_with_context(error, "event \"%s\"", text.whole);
}

/* A group cannot span PMUs. So of the members from `first` on, this moves those that belong with
 * the first to the front, makes it their leader, and gives the index after them. */
static size_t gather_group(struct event_choices *choices, size_t first)
{
	struct event_choice *events = choices->list.items;
	uint32_t pmu = 0;
	size_t end = first;

	for (size_t i = first; i < choices->list.count; i++) {
		struct event_choice member = events[i];

		pmu = pmu ?: member.spread_over;
		if (member.spread_over && member.spread_over != pmu)
			continue;
		memmove(&events[end + 1], &events[end], (i - end) * sizeof(member));
		member.leader = (uint32_t)first;
		events[end++] = member;
	}
	return end;
}

static struct error *form_groups(struct event_choices *choices, size_t first, const char *name,
				 const char *modifiers)
{
	TRY_ALLOC(name = arena_string(&choices->arena, *name ? name : "{anon_group}"));
	for (size_t end; first < choices->list.count; first = end) {
		end = gather_group(choices, first);
		choices->list.items[first].group_name = name;
		for (size_t i = first; i < end; i++) {
			struct event_choice *member = &choices->list.items[i];

			TRY(modifiers_apply(modifiers, i == first, member));
			if (i != first && (attr_has(&member->attr, ATTR_PINNED) ||
					   attr_has(&member->attr, ATTR_EXCLUSIVE)))
				return error_new(ERROR_ARGUMENT,
						 "%s: only a group's leader takes D or e",
						 member->name);
		}
	}
	return NULL;
}

static struct error *parse_event_or_group(struct event_parser *parser)
{
	size_t first = parser->lookup.choices->list.count;

	parser->at += strspn(parser->at, BLANKS);
	size_t name_length = strcspn(parser->at, "/:" ENDS_OF_A_NAME);
	const char *name, *modifiers = "";

	if (parser->at[name_length] != '{')
		return parse_event(parser);
	TRY_ALLOC(name = take_bytes(parser, name_length));
	parser->at++;
	do {
		TRY(parse_event(parser));
	} while (take(parser, ','));
	if (!take(parser, '}'))
		return expected(parser, "a closing brace");
	if (take(parser, ':')) {
		TRY_ALLOC(modifiers = take_bytes(parser, strcspn(parser->at, ENDS_OF_A_NAME)));
		if (!*modifiers)
			return expected(parser, "modifiers");
	}
	return form_groups(parser->lookup.choices, first, name, modifiers);
}

static struct error *parse_list(struct event_parser *parser)
{
	if (strnlen(parser->text, LONGEST_TEXT + 1) > LONGEST_TEXT)
		return error_new(ERROR_LIMIT, "the list of events is longer than %d bytes",
				 LONGEST_TEXT);
	do {
		TRY(parse_event_or_group(parser));
	} while (take(parser, ','));
	return *parser->at ? expected(parser, "a comma") : NULL;
}

static void keep_only(struct event_choices *choices, size_t count)
{
	while (choices->list.count > count)
		free(choices->list.items[--choices->list.count].cpus.items);
}

struct error *events_parse(struct event_choices *choices, struct event_sources *sources,
			   const char *text)
{
	CLEANUP(parser_deinit) struct event_parser parser = { { choices, sources }, text, text };
	size_t before = choices->list.count;
	struct error *error = parse_list(&parser);

	if (error)
		keep_only(choices, before);
	return error;
}

struct error *events_add_default(struct event_choices *choices, struct event_sources *sources)
{
	CLEANUP(pmus_deinit) struct pmus pmus = { 0 };
	size_t first = choices->list.count;

	TRY(pmus_read(&pmus, sources->sysfs));
	TRY(events_parse(choices, sources, pmus.core_count ? "cycles" : "cpu-clock"));
	for (size_t i = first; pmus.core_count && i < choices->list.count; i++) {
		struct event_choice *choice = &choices->list.items[i];

		choice->is_default = true;
		TRY(modifiers_apply("P", true, choice));
	}
	return NULL;
}

struct error *events_use_cpu_clock(struct event_choices *choices)
{
	struct event_sources unused = EVENT_SOURCES(NULL);

	keep_only(choices, 0);
	return events_parse(choices, &unused, "cpu-clock");
}

struct error *events_replace_by_clock(struct event_choices *choices, size_t index)
{
	struct event_choice *choice = &choices->list.items[index];

	choice->attr.type = WIRE_TYPE_SOFTWARE;
	choice->attr.config = WIRE_SOFTWARE_CPU_CLOCK;
	choice->attr.precise_ip = 0;
	choice->most_precise = false;
	/* It stays on the CPUs of its PMU, whose name joins it with those of the other cores. */
	if (choice->spread_over)
		choice->name = arena_printf(&choices->arena, "%.*s/cpu-clock%s",
					    (int)strcspn(choice->name, "/"), choice->name,
					    strrchr(choice->name, '/') ?: "/");
	else
		choice->name =
			arena_printf(&choices->arena, "cpu-clock%s", strchrnul(choice->name, ':'));
	TRY_ALLOC(choice->name);
	return NULL;
}

bool event_drop_extended_type(struct event_choice *choice)
{
	if (!attr_extended_type(&choice->attr))
		return false;
	choice->attr.config &= UINT32_MAX;
	return true;
}

struct error *events_restrict_to_user(struct event_choices *choices, size_t index)
{
	struct event_choice *choice = &choices->list.items[index];
	const char *last_part = choice->name + strlen(choice->name);

	if (attr_has(&choice->attr, ATTR_EXCLUDE_KERNEL))
		return NULL;
	while (last_part > choice->name && !strchr(":/", last_part[-1]))
		last_part--;
	bool has_place = last_part > choice->name && (!*last_part || are_modifiers(last_part));
	/* Readers find a tracepoint's format by its name, which must stay as it is. */
	const char *name = choice->format ? choice->name
					  : arena_printf(&choices->arena, "%s%su", choice->name,
							 has_place ? "" : ":");

	TRY_ALLOC(name);
	choice->name = name;
	attr_set(&choice->attr, ATTR_EXCLUDE_KERNEL, true);
	attr_set(&choice->attr, ATTR_EXCLUDE_HV, true);
	return NULL;
}

void event_choices_deinit(struct event_choices *choices)
{
	keep_only(choices, 0);
	vector_deinit(&choices->list);
	arena_deinit(&choices->arena);
}
