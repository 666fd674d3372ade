/* A browser on the terminal. */
#pragma once

#include "tui/browser.h"
#include "tui/tui.h"

struct display {
	struct browser browser;
	struct canvas canvas;
	bool is_open;
};

/* Start from all zeros, and call display_close() after a failure too. */
MUST_USE struct error *display_open(struct display *display, const struct tui_options *options);
/* Gives the terminal back. Only the first call counts. */
void display_close(struct display *display);

MUST_USE struct error *display_draw(struct display *display);
/* Waits that many milliseconds for a key, acts on it, and draws the result. */
MUST_USE struct error *display_step(struct display *display, int timeout);
