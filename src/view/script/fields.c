#include "view/script/fields.h"

#include "base/spelling.h"
#include "base/text.h"
#include "format/wire.h"

enum {
	HARDWARE_BRANCH_INSTRUCTIONS = 4,
	FIELDS_OF_ORIGIN = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT,
	FIELDS_OF_CODE = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO,
};

static const struct known_field {
	const char *name;
	uint32_t field;
	uint64_t needs; /* any of these bits of sample_type */
} known_fields[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID },
	{ "tid", FIELD_TID },
	{ "cpu", FIELD_CPU, WIRE_SAMPLE_CPU },
	{ "misc", FIELD_MISC },
	{ "time", FIELD_TIME, WIRE_SAMPLE_TIME },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE, WIRE_SAMPLE_RAW },
	{ "addr", FIELD_ADDR, WIRE_SAMPLE_ADDR },
	{ "weight", FIELD_WEIGHT, WIRE_SAMPLE_WEIGHT | WIRE_SAMPLE_WEIGHT_STRUCT },
	{ "ip", FIELD_IP },
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", FIELD_IREGS, WIRE_SAMPLE_REGS_INTR },
	{ "uregs", FIELD_UREGS, WIRE_SAMPLE_REGS_USER },
	{ "brstack", FIELD_BRSTACK, WIRE_SAMPLE_BRANCH_STACK },
	{ "brstacksym", FIELD_BRSTACKSYM, WIRE_SAMPLE_BRANCH_STACK },
	{ "brstackoff", FIELD_BRSTACKOFF, WIRE_SAMPLE_BRANCH_STACK },
};

static const char *const fields_of_perf_alone[] = {
	"bpf-output",  "brstackinsn",	 "brstackinsnlen",
	"callindent",  "code_page_size", "data_page_size",
	"data_src",    "flags",		 "ins_lat",
	"insn",	       "insnlen",	 "ipc",
	"machine_pid", "metric",	 "phys_addr",
	"srccode",     "synth",		 "tod",
	"vcpu",
};

static const char *const class_prefixes[] = {
	[EVENT_CLASS_HARDWARE] = "hw:",	     [EVENT_CLASS_SOFTWARE] = "sw:",
	[EVENT_CLASS_TRACEPOINT] = "trace:", [EVENT_CLASS_RAW] = "raw:",
	[EVENT_CLASS_BREAKPOINT] = "break:",
};

static struct error *unknown_field(const char *name)
{
	struct spelling spelling = { .typed = name };
	CLEANUP(output_deinit) struct output names = OUTPUT_TO_MEMORY;
	struct error *error = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		spelling_offer(&spelling, known_fields[i].name);
		output_printf(&names, "%s%s", i ? ", " : "", known_fields[i].name);
	}
	TRY_ALLOC(output_text(&names));
	for (size_t i = 0; i < ARRAY_SIZE(fields_of_perf_alone) && !error; i++)
		if (strcmp(name, fields_of_perf_alone[i]) == 0)
			error = error_new(ERROR_UNSUPPORTED, "perf's field \"%s\" is not supported",
					  name);
	if (!error) {
		error = error_new(ERROR_ARGUMENT, "there is no field \"%s\"", name);
		if (spelling.best)
			return error_with_remedy(error, "Did you mean %s?", spelling.best);
	}
	return error_with_remedy(error, "The fields are %s.", output_text(&names));
}

static struct error *field_by_name(const char *name, uint32_t *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++) {
		if (strcmp(name, known_fields[i].name) == 0) {
			*field = known_fields[i].field;
			return NULL;
		}
	}
	return unknown_field(name);
}

static struct error *parse_change(const char *list, struct field_change *change)
{
	AUTO_FREE char *copy = strdup(list);
	bool has_signs = false;
	char *rest = NULL;

	TRY_ALLOC(copy);
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
		bool has_sign = *word == '+' || *word == '-';
		uint32_t field = 0;

		TRY(field_by_name(word + has_sign, &field));
		*(*word == '-' ? &change->removed : &change->added) |= field;
		has_signs |= has_sign;
		change->replaces_defaults |= !has_sign;
	}
	if (has_signs && change->replaces_defaults)
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "\"%s\" mixes fields with and without a sign",
						   list),
					 "Name every field, or put + or - before each.");
	change->replaces_defaults = !has_signs;
	return NULL;
}

static void apply_change(struct field_change *to, const struct field_change *change)
{
	if (change->replaces_defaults) {
		*to = *change;
		return;
	}
	to->added = (to->added & ~change->removed) | change->added;
	to->removed = (to->removed & ~change->added) | change->removed;
}

struct error *field_choice_parse(struct field_choice *choice, const char *text)
{
	struct field_change change = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(class_prefixes); i++) {
		if (text_starts_with(text, class_prefixes[i])) {
			TRY(parse_change(text + strlen(class_prefixes[i]), &change));
			apply_change(&choice->by_class[i], &change);
			return NULL;
		}
	}
	if (strchr(text, ':'))
		return error_with_remedy(error_new(ERROR_ARGUMENT,
						   "\"%s\" starts with an unknown type of event",
						   text),
					 "The types are hw, sw, trace, raw and break.");
	TRY(parse_change(text, &change));
	if (!change.added && !change.removed)
		return error_new(ERROR_ARGUMENT, "the list of fields is empty");
	for (size_t i = 0; i < EVENT_CLASS_COUNT; i++)
		apply_change(&choice->by_class[i], &change);
	return NULL;
}

static enum event_class class_of(const struct event *event)
{
	switch (event->attr.type) {
	case WIRE_TYPE_HARDWARE:
		return EVENT_CLASS_HARDWARE;
	case WIRE_TYPE_SOFTWARE:
		return EVENT_CLASS_SOFTWARE;
	case WIRE_TYPE_TRACEPOINT:
		return EVENT_CLASS_TRACEPOINT;
	case WIRE_TYPE_RAW:
		return EVENT_CLASS_RAW;
	case WIRE_TYPE_BREAKPOINT:
		return EVENT_CLASS_BREAKPOINT;
	default:
		return EVENT_CLASS_OTHER;
	}
}

bool event_traces_branches(const struct event *event)
{
	return event->attr.type == WIRE_TYPE_HARDWARE && event->attr.sample_period == 1 &&
	       (uint32_t)event->attr.config == HARDWARE_BRANCH_INSTRUCTIONS;
}

static uint32_t default_fields(const struct event *event, bool shows_stack)
{
	uint32_t fields = FIELDS_OF_ORIGIN;

	if (!(event->attr.sample_type & WIRE_SAMPLE_TID))
		fields &= ~(uint32_t)FIELD_TID;
	if (class_of(event) == EVENT_CLASS_TRACEPOINT)
		return fields | FIELD_TRACE | (shows_stack ? FIELDS_OF_CODE : 0);
	if (class_of(event) == EVENT_CLASS_RAW)
		fields |= FIELD_ADDR | FIELD_WEIGHT;
	if (event_traces_branches(event))
		fields |= FIELD_ADDR;
	return fields | FIELD_PERIOD | FIELDS_OF_CODE;
}

uint32_t field_choice_for_event(const struct field_choice *choice, const struct event *event,
				bool shows_stack)
{
	const struct field_change *change = &choice->by_class[class_of(event)];
	uint32_t fields = change->replaces_defaults ? 0 : default_fields(event, shows_stack);

	fields = (fields | change->added) & ~change->removed;
	for (size_t i = 0; i < ARRAY_SIZE(known_fields); i++)
		if (known_fields[i].needs && !(event->attr.sample_type & known_fields[i].needs))
			fields &= ~known_fields[i].field;
	return fields;
}
