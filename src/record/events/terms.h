/* What follows an event's name: /term=value,.../ and modifiers. */
#pragma once

#include "record/events/pmu.h"

struct term {
	const char *name;
	const char *value; /* NULL if there is none */
};

/* All zeros is an empty list. */
struct terms {
	struct term *items;
	size_t count;
	size_t capacity;
};

/* Appends the terms of "a,b=1,name='x,y'", with their texts in `arena`. */
MUST_USE struct error *terms_split(const char *text, struct arena *arena, struct terms *terms);

/* `pmu` may be NULL. With one, a term may also be one of its fields or named events.
 * The event's name may be left pointing into `terms` or `arena`. */
MUST_USE struct error *terms_apply(const struct terms *terms, const struct pmu *pmu,
				   struct arena *arena, struct event_choice *choice);

bool are_modifiers(const char *text);
/* A group's modifiers add to those of its members. D and e concern only a leader. */
MUST_USE struct error *modifiers_apply(const char *text, bool is_leader,
				       struct event_choice *choice);
