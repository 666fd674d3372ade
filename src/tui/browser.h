/* The state of the interactive view, and what keys do to it. It knows of no terminal: it takes keys
 * and draws on a canvas. */
#pragma once

#include "profile/doubt.h"
#include "tui/canvas.h"
#include "tui/model/code.h"
#include "tui/model/flame.h"
#include "tui/model/outline.h"
#include "tui/model/task_list.h"

/* What is browsed. All that it points to must last until the next one is shown. */
struct subject {
	const char *title;
	const struct profile *profile;
	const struct family *family;
	const struct notices *notices; /* besides the profile's; may be NULL */
	struct symbols *symbols; /* NULL if there is no code to show */
	/* Gives the same samples with their leaves' offsets. NULL if `profile` has those. */
	struct error *(*leaves)(void *context, const struct profile **profile);
	void *context;
	enum time_spent time_spent; /* that the profile holds */
	bool is_live; /* its samples fade, so their numbers say little */
};

enum screen_id {
	SCREEN_FUNCTIONS,
	SCREEN_FLAME,
	SCREEN_TASKS,
	SCREEN_CODE,
	SCREEN_NOTES,
	SCREEN_HELP,
	SCREEN_COUNT,
};

enum {
	SEARCH_SIZE = 128,
	/* Two above a screen's own, and two below. */
	BROWSER_TOP_ROWS = 2,
	BROWSER_OWN_ROWS = 4,
};

/* Set `outline.keys`, `outline.order` and `annotate`, and leave the rest zero. */
struct browser {
	struct subject subject;
	struct annotate_options annotate;
	struct view_scope scope;
	struct excerpt excerpt;
	struct doubts doubts;

	struct outline outline;
	struct flame flame;
	struct task_list task_list;
	VECTOR(struct code_page) pages; /* the last is shown, and the others called it */
	struct scroll text; /* of the notes and the help */

	enum screen_id screen;
	enum screen_id behind_code;
	enum screen_id behind_text;
	bool fresh[SCREEN_COUNT]; /* its model is of the present excerpt */
	char searches[SCREEN_COUNT][SEARCH_SIZE];
	bool is_typing;
	size_t shift; /* the characters that are scrolled out to the left */
	size_t page; /* the rows that a list had when last drawn */
	char message[256]; /* shown until the next key */

	/* For the caller to read. */
	bool is_paused;
	bool wants_zero; /* and to clear */
	bool wants_quit;
};

void browser_deinit(struct browser *browser);

MUST_USE struct error *browser_show(struct browser *browser, const struct subject *subject);
/* `key` is a character or an enum input_key. */
MUST_USE struct error *browser_handle_key(struct browser *browser, int key);
/* The canvas must be blank. */
MUST_USE struct error *browser_draw(struct browser *browser, struct canvas *canvas);
/* Opens the code of the function of that name, or with NULL of the hottest. */
MUST_USE struct error *browser_annotate(struct browser *browser, const char *symbol);
