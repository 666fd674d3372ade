/* Finds what a mistyped word may have meant. */
#pragma once

#include "base/compiler.h"

/* Start with `struct spelling spelling = { .typed = word }`, and offer it every right word. */
struct spelling {
	const char *typed;
	const char *best; /* NULL while none is close */
	size_t distance;
};

void spelling_offer(struct spelling *spelling, const char *word);
