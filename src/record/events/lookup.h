/* Finds the events that one name stands for. */
#pragma once

#include "record/events/terms.h"

/* One event as it was typed: "HEAD", "HEAD/TERMS/" or "HEAD/TERMS/TAIL". */
struct event_text {
	const char *whole;
	const char *head;
	const char *terms; /* NULL without slashes */
	const char *tail; /* modifiers; "" if there are none */
};

struct event_lookup {
	struct event_choices *choices;
	struct event_sources *sources;
	struct pmus pmus;
	bool has_pmus; /* they are read on first need */
	struct arena scratch;
};

void event_lookup_deinit(struct event_lookup *lookup);

/* Appends at least one event, each its own leader. After an error some may have been appended. */
MUST_USE struct error *event_lookup_add(struct event_lookup *lookup, const struct event_text *text);
