#include "tui/session.h"

#include "tui/terminal.h"

bool tui_is_possible(void)
{
	return terminal_is_usable();
}

struct error *session_open(struct session *session, const struct tui_options *options)
{
	struct browser *browser = &session->browser;

	browser->outline.keys = options->keys;
	browser->outline.order = options->order_by_inclusive ? ORDER_BY_INCLUSIVE : ORDER_BY_OWN;
	browser->annotate = options->annotate;
	TRY(terminal_open());
	session->is_open = true;
	return NULL;
}

void session_close(struct session *session)
{
	if (!session->is_open)
		return;
	session->is_open = false;
	terminal_close();
	canvas_deinit(&session->canvas);
	browser_deinit(&session->browser);
}

struct error *session_draw(struct session *session)
{
	TRY(terminal_blank(&session->canvas));
	TRY(browser_draw(&session->browser, &session->canvas));
	terminal_show(&session->canvas);
	return NULL;
}

/* The first annotation reads a large recording once more. */
static void show_that_it_works(struct session *session)
{
	struct pen pen = canvas_row(&session->canvas, session->canvas.height - 1, STYLE_BAR);

	pen_text(&pen, "Working...");
	terminal_show(&session->canvas);
}

struct error *session_step(struct session *session, int timeout)
{
	int key = terminal_read(timeout);

	session->browser.wants_quit |= key == TERMINAL_GONE;
	if (key == PRESS_NONE || key == TERMINAL_GONE)
		return NULL;
	if ((key == PRESS_ENTER || key == 'a') && !session->browser.is_typing)
		show_that_it_works(session);
	if (key != TERMINAL_RESIZED)
		TRY(browser_press(&session->browser, key));
	return session_draw(session);
}
