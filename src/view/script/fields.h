/* Which fields `script` prints for an event: perf's defaults, changed by -F. */
#pragma once

#include "base/error.h"
#include "format/schema.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME = 1 << 5,
	FIELD_PERIOD = 1 << 6,
	FIELD_EVENT = 1 << 7,
	FIELD_TRACE = 1 << 8,
	FIELD_ADDR = 1 << 9,
	FIELD_WEIGHT = 1 << 10,
	FIELD_IP = 1 << 11,
	FIELD_SYM = 1 << 12,
	FIELD_SYMOFF = 1 << 13,
	FIELD_DSO = 1 << 14,
	FIELD_SRCLINE = 1 << 15,
	FIELD_UREGS = 1 << 16,
	FIELD_BRSTACK = 1 << 17,
	FIELD_BRSTACKSYM = 1 << 18,
	FIELD_BRSTACKOFF = 1 << 19,
	FIELD_IREGS = 1 << 20,
};

enum event_class {
	EVENT_CLASS_HARDWARE,
	EVENT_CLASS_SOFTWARE,
	EVENT_CLASS_TRACEPOINT,
	EVENT_CLASS_RAW,
	EVENT_CLASS_BREAKPOINT,
	EVENT_CLASS_OTHER,
	EVENT_CLASS_COUNT,
};

/* All zeros asks for the defaults. */
struct field_choice {
	struct field_change {
		bool replaces_defaults;
		uint32_t added;
		uint32_t removed;
	} by_class[EVENT_CLASS_COUNT];
};

/* Applies one -F: "comm,tid", "+srcline,-period" or "trace:time,event". */
MUST_USE struct error *field_choice_parse(struct field_choice *choice, const char *text);

/* The fields to print for `event`, less those that its samples do not hold. */
uint32_t field_choice_for_event(const struct field_choice *choice, const struct event *event,
				bool shows_stack);

/* Each sample of such an event is one branch, from its ip to its addr. */
bool event_traces_branches(const struct event *event);
