/* The text for a place in code, made once and then copied. One cache serves one thread. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "view/script/script.h"

enum place_form {
	PLACE_FRAME, /* whole lines of a stack */
	PLACE_SUFFIX, /* what follows an address: " symbol+0x1 (file)" */
	PLACE_SYMBOL, /* "symbol+0x1" */
	PLACE_FILE, /* "(file)" */
};

struct places;

MUST_USE struct error *places_create(const struct script_options *options, struct places **places);
void places_destroy(struct places *places);

/* `fields` are those of the sample's event. */
MUST_USE struct error *places_print(struct places *places, const struct resolved_sample *resolved,
				    const struct site *sites, size_t count, enum place_form form,
				    uint32_t fields, struct output *text);
