#include "record/events/terms.h"

#define MODIFIERS "ukhpPGHISDWe"
#define MODIFIERS_OF_PERF_ALONE "bRX"

enum {
	MOST_PRECISE = 3
};

bool are_modifiers(const char *text)
{
	return *text && strspn(text, MODIFIERS MODIFIERS_OF_PERF_ALONE) == strlen(text);
}

/* The first of u, k and h leaves out every level, and each then lets its own back in. */
static void include_level(struct event_choice *choice, enum attr_flag exclusion)
{
	if (!(choice->fixed & EVENT_FIXED_LEVELS)) {
		attr_set(&choice->attr, ATTR_EXCLUDE_USER, true);
		attr_set(&choice->attr, ATTR_EXCLUDE_KERNEL, true);
		attr_set(&choice->attr, ATTR_EXCLUDE_HV, true);
	}
	choice->fixed |= EVENT_FIXED_LEVELS;
	attr_set(&choice->attr, exclusion, false);
}

static void include_side(struct event_choice *choice, enum attr_flag exclusion)
{
	if (!(choice->fixed & EVENT_FIXED_GUEST)) {
		attr_set(&choice->attr, ATTR_EXCLUDE_GUEST, true);
		attr_set(&choice->attr, ATTR_EXCLUDE_HOST, true);
	}
	choice->fixed |= EVENT_FIXED_GUEST;
	attr_set(&choice->attr, exclusion, false);
}

static void prefer_host(struct event_choice *choice)
{
	if (!(choice->fixed & EVENT_FIXED_GUEST))
		attr_set(&choice->attr, ATTR_EXCLUDE_GUEST, true);
}

static bool apply_modifier(char letter, bool is_leader, struct event_choice *choice)
{
	switch (letter) {
	case 'u':
		include_level(choice, ATTR_EXCLUDE_USER);
		prefer_host(choice);
		return true;
	case 'k':
		include_level(choice, ATTR_EXCLUDE_KERNEL);
		return true;
	case 'h':
		include_level(choice, ATTR_EXCLUDE_HV);
		return true;
	case 'G':
		include_side(choice, ATTR_EXCLUDE_GUEST);
		return true;
	case 'H':
		include_side(choice, ATTR_EXCLUDE_HOST);
		return true;
	case 'I':
		attr_set(&choice->attr, ATTR_EXCLUDE_IDLE, true);
		return true;
	case 'p':
		choice->attr.precise_ip += !choice->most_precise;
		choice->fixed |= EVENT_FIXED_PRECISE;
		prefer_host(choice);
		return true;
	case 'P':
		choice->attr.precise_ip = MOST_PRECISE;
		choice->most_precise = true;
		return true;
	case 'S':
		choice->reads_group = true;
		return true;
	case 'W':
		choice->weak_group = true;
		return true;
	case 'D':
	case 'e':
		attr_set(&choice->attr, letter == 'D' ? ATTR_PINNED : ATTR_EXCLUSIVE, is_leader);
		return true;
	default:
		return false;
	}
}

struct error *modifiers_apply(const char *text, bool is_leader, struct event_choice *choice)
{
	for (const char *at = text; *at; at++) {
		if (!apply_modifier(*at, is_leader, choice))
			return error_with_remedy(
				strchr(MODIFIERS_OF_PERF_ALONE, *at)
					? error_new(ERROR_UNSUPPORTED,
						    "perf's modifier %c is not supported", *at)
					: error_new(ERROR_ARGUMENT, "unknown modifier in \"%s\"",
						    text),
				"Use the letters " MODIFIERS
				": u is user code, k the kernel, p more precise.");
		if (*at != 'p' && strchr(at + 1, *at))
			return error_new(ERROR_ARGUMENT, "the modifier %c is given twice", *at);
		if (choice->attr.precise_ip > MOST_PRECISE)
			return error_new(ERROR_ARGUMENT, "p is given more than three times");
	}
	return NULL;
}
