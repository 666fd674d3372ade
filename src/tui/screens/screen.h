/* What the browser asks of each screen, and what it offers them. */
#pragma once

#include "tui/browser.h"

struct screen {
	const char *hints; /* its main keys */
	/* Brings its model up to date with the excerpt. May be NULL. */
	struct error *(*load)(struct browser *browser);
	/* Gets the keys that the browser has no use for. */
	struct error *(*handle_key)(struct browser *browser, int key);
	/* Acts on its search: as it is typed, and then again with `next`. May be NULL. */
	struct error *(*search)(struct browser *browser, bool next);
	/* `status` is for a word on what the cursor is at. */
	struct error *(*draw)(struct browser *browser, struct canvas *canvas, struct pen *status);
};

extern const struct screen functions_screen, flame_screen, tasks_screen, code_screen, notes_screen,
	help_screen;

PRINTF(2, 3) void browser_say(struct browser *browser, const char *format, ...);
/* Call this after changing the scope. */
MUST_USE struct error *browser_rescope(struct browser *browser);
/* Gives up the narrowest filter. */
MUST_USE struct error *browser_widen(struct browser *browser);
/* Shows the code of a frame of the subject's profile. */
MUST_USE struct error *browser_open_code(struct browser *browser, uint32_t frame);

static inline const char *browser_search(const struct browser *browser)
{
	return browser->searches[browser->screen];
}

typedef void row_writer(const struct browser *browser, size_t index, struct output *text);

/* Moves the cursor to the next row whose text holds the search. */
MUST_USE struct error *search_rows(struct browser *browser, struct scroll *scroll, size_t count,
				   row_writer *write);

/* A pen for the row of a list's item, with the cursor's mark. The heading is above the first. */
struct pen list_row(struct canvas *canvas, const struct scroll *scroll, size_t index);
/* The end of the items that are on the page, once the cursor has been brought onto it. */
size_t list_end(const struct browser *browser, struct scroll *scroll, size_t count);
/* Eight columns, coloured by the share. */
void pen_percent(struct pen *pen, uint64_t part, uint64_t whole);
/* Nine columns, or none in a live view. */
void pen_samples(struct pen *pen, const struct browser *browser, const struct amount *amount);
/* Starts a heading with `shares`, and the title of the samples. */
struct pen list_heading(const struct browser *browser, struct canvas *canvas, const char *shares);
