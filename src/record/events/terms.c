#include "record/events/terms.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/events/branch_filter.h"
#include "format/wire.h"
#include "proc/reading.h"
#include "record/events/generic.h"

enum {
	LARGEST_STACK_COPY = 65528
};

/* Steps up to one of `stops`, or over a quoted text, and copies what it passed without blanks. */
static const char *scan_text(const char **at, const char *stops, struct arena *arena)
{
	*at += strspn(*at, " ");
	bool quoted = scan_character(at, '\'');
	const char *start = *at;
	size_t length = strcspn(start, quoted ? "'" : stops);

	*at += length;
	if (quoted && scan_character(at, '\''))
		*at += strspn(*at, " ");
	while (!quoted && length && start[length - 1] == ' ')
		length--;
	return arena_substring(arena, start, length);
}

struct error *terms_split(const char *text, struct arena *arena, struct terms *terms)
{
	if (!*text)
		return NULL;
	do {
		struct term term = { scan_text(&text, ",=", arena), NULL };

		TRY_ALLOC(term.name);
		if (scan_character(&text, '='))
			TRY_ALLOC(term.value = scan_text(&text, ",", arena));
		if (!*term.name || (term.value && !*term.value))
			return error_new(ERROR_ARGUMENT, "a term is empty");
		TRY_ALLOC(vector_push(terms, term));
	} while (scan_character(&text, ','));
	return *text ? error_new(ERROR_ARGUMENT, "expected a comma before \"%s\"", text) : NULL;
}

/* A term without a value means 1. */
static struct error *number_of(const struct term *term, uint64_t least, uint64_t most,
			       uint64_t *number)
{
	*number = 1;
	if (term->value && !text_to_number(term->value, number))
		return error_new(ERROR_ARGUMENT, "%s takes a number, not \"%s\"", term->name,
				 term->value);
	if (*number < least || *number > most)
		return error_new(ERROR_ARGUMENT, "%s goes from %" PRIu64 " to %" PRIu64, term->name,
				 least, most);
	return NULL;
}

static struct error *set_name(const struct term *term, struct event_choice *choice)
{
	choice->name = term->value;
	return NULL;
}

static struct error *set_rate(const struct term *term, struct event_choice *choice)
{
	choice->fixed |= EVENT_FIXED_RATE;
	attr_set(&choice->attr, ATTR_FREQ, !strcmp(term->name, "freq"));
	return number_of(term, 1, INT64_MAX, &choice->attr.sample_period);
}

static struct error *set_inherit(const struct term *term, struct event_choice *choice)
{
	uint64_t on;

	TRY(number_of(term, 0, 1, &on));
	choice->fixed |= EVENT_FIXED_INHERIT;
	attr_set(&choice->attr, ATTR_INHERIT, text_starts_with(term->name, "no-") ? !on : on);
	return NULL;
}

static struct error *set_call_graph(const struct term *term, struct event_choice *choice)
{
	if (!strcmp(term->value, "no") || !strcmp(term->value, "none"))
		choice->call_graph = EVENT_CALL_GRAPH_NONE;
	else if (!strcmp(term->value, "fp"))
		choice->call_graph = EVENT_CALL_GRAPH_FP;
	else if (!strcmp(term->value, "dwarf"))
		choice->call_graph = EVENT_CALL_GRAPH_DWARF;
	else if (!strcmp(term->value, "lbr"))
		choice->call_graph = EVENT_CALL_GRAPH_LBR;
	else
		return error_new(ERROR_ARGUMENT,
				 "call-graph takes fp, dwarf, lbr or no, not \"%s\"", term->value);
	return NULL;
}

static struct error *set_branch_type(const struct term *term, struct event_choice *choice)
{
	choice->fixed |= EVENT_FIXED_BRANCHES;
	choice->attr.branch_sample_type = 0;
	if (!strcmp(term->value, "no"))
		return NULL;
	return branch_filter_parse(term->value, &choice->attr.branch_sample_type);
}

static struct error *set_stack_size(const struct term *term, struct event_choice *choice)
{
	uint64_t size;

	TRY(number_of(term, 1, LARGEST_STACK_COPY, &size));
	choice->stack_size = (uint32_t)ALIGN_UP(size, 8);
	return NULL;
}

static struct error *set_max_stack(const struct term *term, struct event_choice *choice)
{
	uint64_t depth;

	TRY(number_of(term, 1, UINT16_MAX, &depth));
	choice->fixed |= EVENT_FIXED_MAX_STACK;
	choice->attr.sample_max_stack = (uint16_t)depth;
	return NULL;
}

static struct error *refuse(const struct term *term, UNUSED struct event_choice *choice)
{
	return error_with_remedy(error_new(ERROR_UNSUPPORTED, "perf's term %s%s%s is not supported",
					   term->name, term->value ? "=" : "", term->value ?: ""),
				 "Leave it out, or record with perf: perfline reads its files.");
}

static struct error *accept_if_on(const struct term *term, struct event_choice *choice)
{
	return !term->value || !strcmp(term->value, "1") ? NULL : refuse(term, choice);
}

static const struct common_term {
	const char *name;
	struct error *(*apply)(const struct term *term, struct event_choice *choice);
	bool needs_value;
} common_terms[] = {
	{ "name", set_name, true },
	{ "period", set_rate, true },
	{ "freq", set_rate, true },
	{ "call-graph", set_call_graph, true },
	{ "stack-size", set_stack_size, true },
	{ "max-stack", set_max_stack, true },
	{ "inherit", set_inherit },
	{ "no-inherit", set_inherit },
	{ "time", accept_if_on },
	{ "no-overwrite", accept_if_on },
	{ "overwrite", refuse },
	{ "branch_type", set_branch_type, true },
	{ "nr", refuse },
	{ "percore", refuse },
	{ "aux-action", refuse },
	{ "aux-output", refuse },
	{ "aux-sample-size", refuse },
	{ "metric-id", refuse },
};

static struct error *unknown_term(const struct term *term, const struct pmu *pmu,
				  struct arena *arena)
{
	CLEANUP(output_deinit) struct output known = OUTPUT_TO_MEMORY;
	AUTO_VECTOR struct names fields = { 0 };

	if (pmu)
		TRY(pmu_names(pmu, "format", arena, &fields));
	vector_for_each(field, &fields)
		output_printf(&known, "%s, ", *field);
	for (const struct common_term *common = common_terms; common->apply != accept_if_on;
	     common++)
		output_printf(&known, "%s, ", common->name);
	TRY_ALLOC(output_text(&known));
	return error_with_remedy(error_new(ERROR_ARGUMENT, "unknown term \"%s\"", term->name),
				 "It takes %sconfig and config1 to config3%s.", known.bytes,
				 pmu ? ", or an event that `perfline list` shows" : "");
}

static struct error *apply_term(const struct term *term, const struct pmu *pmu, struct arena *arena,
				struct event_choice *choice)
{
	uint64_t *config = config_by_name(&choice->attr, term->name), value;

	if (config)
		return number_of(term, 0, UINT64_MAX, config);
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++) {
		if (strcmp(term->name, common_terms[i].name) != 0)
			continue;
		if (common_terms[i].needs_value && !term->value)
			return error_new(ERROR_ARGUMENT, "%s needs a value", term->name);
		return common_terms[i].apply(term, choice);
	}
	if (pmu && pmu_has_field(pmu, term->name)) {
		TRY(number_of(term, 0, UINT64_MAX, &value));
		return pmu_set_field(pmu, term->name, value, &choice->attr);
	}
	if (!pmu || term->value || !raw_event_config(term->name, &value))
		return unknown_term(term, pmu, arena);
	choice->attr.config = value;
	return NULL;
}

static bool has_term(const struct terms *terms, const char *name)
{
	vector_for_each(term, terms) {
		if (!strcmp(term->name, name))
			return true;
	}
	return false;
}

static struct error *apply_alias(const char *text, const struct terms *given, const struct pmu *pmu,
				 struct arena *arena, struct event_choice *choice)
{
	AUTO_VECTOR struct terms terms = { 0 };

	TRY(terms_split(text, arena, &terms));
	vector_for_each(term, &terms) {
		if (!term->value || strcmp(term->value, "?") != 0)
			TRY(apply_term(term, pmu, arena, choice));
		else if (!has_term(given, term->name))
			return error_new(ERROR_ARGUMENT, "it needs the term %s=NUMBER", term->name);
	}
	return NULL;
}

/* "cpu_core/cycles/": the upper half of `config` says which PMU is to count it (Linux 5.13). */
static bool apply_generic(const char *name, const struct pmu *pmu, struct event_choice *choice)
{
	struct event_attr generic = { 0 };

	if (!pmu->is_core || !generic_event_find(name, &generic) ||
	    (generic.type != WIRE_TYPE_HARDWARE && generic.type != WIRE_TYPE_HW_CACHE))
		return false;
	choice->attr.type = generic.type;
	choice->attr.config = generic.config | (choice->cpus.count ? (uint64_t)pmu->type << 32 : 0);
	return true;
}

/* The event that a term may name, as "cycles" and "event=cycles" do; or "". */
static const char *event_named_by(const struct term *term, const struct pmu *pmu)
{
	uint64_t number;

	if (!term->value)
		return pmu_has_field(pmu, term->name) ? "" : term->name;
	if (!strcmp(term->name, "event") && !text_to_number(term->value, &number))
		return term->value;
	return "";
}

struct error *terms_apply(const struct terms *terms, const struct pmu *pmu, struct arena *arena,
			  struct event_choice *choice)
{
	AUTO_VECTOR struct terms later = { 0 };

	/* Named events and whole configs come first, so that single fields can change them. */
	vector_for_each(term, terms) {
		const char *event = pmu ? event_named_by(term, pmu) : "";
		char alias[PMU_TEXT_SIZE];

		if (pmu && pmu_find_alias(pmu, event, alias)) {
			TRY(apply_alias(alias, terms, pmu, arena, choice));
			pmu_read_unit(pmu, event, choice);
		} else if (config_by_name(&choice->attr, term->name))
			TRY(apply_term(term, pmu, arena, choice));
		else if (!pmu || !apply_generic(event, pmu, choice))
			TRY_ALLOC(vector_push(&later, *term));
	}
	vector_for_each(term, &later)
		TRY(apply_term(term, pmu, arena, choice));
	return NULL;
}
