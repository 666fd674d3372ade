#include "tui/display.h"

#include "tui/terminal.h"

bool tui_is_possible(void)
{
	return terminal_is_usable();
}

struct error *display_open(struct display *display, const struct tui_options *options)
{
	struct browser *browser = &display->browser;

	browser->outline.keys = options->keys;
	browser->outline.order = options->order_by_inclusive ? ORDER_BY_INCLUSIVE : ORDER_BY_OWN;
	browser->annotate = options->annotate;
	TRY(terminal_open());
	display->is_open = true;
	return NULL;
}

void display_close(struct display *display)
{
	if (!display->is_open)
		return;
	display->is_open = false;
	terminal_close();
	canvas_deinit(&display->canvas);
	browser_deinit(&display->browser);
}

struct error *display_draw(struct display *display)
{
	TRY(terminal_blank(&display->canvas));
	TRY(browser_draw(&display->browser, &display->canvas));
	terminal_show(&display->canvas);
	return NULL;
}

/* The first annotation reads a large recording once more. */
static void show_that_it_works(struct display *display)
{
	struct pen pen = canvas_row(&display->canvas, display->canvas.height - 1, STYLE_BAR);

	pen_text(&pen, "Working...");
	terminal_show(&display->canvas);
}

struct error *display_step(struct display *display, int timeout)
{
	int key = terminal_read(timeout);

	display->browser.wants_quit |= key == TERMINAL_GONE;
	if (key == INPUT_NONE || key == TERMINAL_GONE)
		return NULL;
	if ((key == INPUT_ENTER || key == 'a') && !display->browser.is_typing)
		show_that_it_works(display);
	if (key != TERMINAL_RESIZED)
		TRY(browser_handle_key(&display->browser, key));
	return display_draw(display);
}
