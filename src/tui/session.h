/* A browser on the terminal. */
#pragma once

#include "tui/browser.h"
#include "tui/tui.h"

struct session {
	struct browser browser;
	struct canvas canvas;
	bool is_open;
};

/* Start from all zeros, and call session_close() after a failure too. */
MUST_USE struct error *session_open(struct session *session, const struct tui_options *options);
/* Gives the terminal back. Only the first call counts. */
void session_close(struct session *session);

MUST_USE struct error *session_draw(struct session *session);
/* Waits that many milliseconds for a key, acts on it, and draws the result. */
MUST_USE struct error *session_step(struct session *session, int timeout);
