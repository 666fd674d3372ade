/* The text for a location in code, made once and then copied. One cache serves one thread. */
#pragma once

#include "analysis/resolve/resolver.h"
#include "view/script/script.h"

enum location_form {
	LOCATION_FRAME, /* whole lines of a stack */
	LOCATION_SUFFIX, /* what follows an address: " symbol+0x1 (file)" */
	LOCATION_SYMBOL, /* "symbol+0x1" */
	LOCATION_FILE, /* "(file)" */
};

struct location_texts;

MUST_USE struct error *location_texts_create(const struct script_options *options,
					     struct location_texts **locations);
void location_texts_destroy(struct location_texts *locations);

/* `fields` are those of the sample's event. */
MUST_USE struct error *location_texts_print(struct location_texts *locations,
					    const struct resolved_sample *resolved,
					    const struct stack_address *addresses, size_t count,
					    enum location_form form, uint32_t fields,
					    struct output *text);
