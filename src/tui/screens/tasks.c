#include "tui/screens/screen.h"

enum {
	DEEPEST_INDENT = 16
};

static struct error *load(struct browser *browser)
{
	return roster_load(&browser->roster, browser->subject.profile, browser->subject.family,
			   &browser->scope);
}

static struct error *press(struct browser *browser, int key)
{
	struct roster *roster = &browser->roster;

	if (scroll_press(&roster->scroll, key, roster->lines.count, browser->page))
		return NULL;
	if (key == PRESS_ESCAPE || key == PRESS_LEFT)
		return browser_widen(browser);
	if ((key != PRESS_ENTER && key != 't' && key != '+') ||
	    roster->scroll.cursor >= roster->lines.count)
		return NULL;
	const struct roster_line *line = &roster->lines.items[roster->scroll.cursor];

	browser->scope.task = line->task;
	if (line->task.kind == TASK_PROCESS && (key == '+' || !line->own.weight))
		browser->scope.task.kind = TASK_FAMILY;
	browser->screen = SCREEN_FUNCTIONS;
	browser->outline.scroll.cursor = 0;
	return browser_rescope(browser);
}

static void write_task(const struct browser *browser, size_t index, struct output *text)
{
	task_choice_write(&browser->roster.lines.items[index].task, text);
}

static struct error *search(struct browser *browser, bool next)
{
	struct roster *roster = &browser->roster;

	return next ? search_rows(browser, &roster->scroll, roster->lines.count, write_task) : NULL;
}

static struct error *draw(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct roster *roster = &browser->roster;
	size_t end = list_end(browser, &roster->scroll, roster->lines.count);
	struct pen pen = list_heading(browser, canvas, "   Self   Total ");

	pen_text(&pen, " Process");
	for (size_t i = roster->scroll.top; i < end; i++) {
		const struct roster_line *line = &roster->lines.items[i];

		pen = list_row(canvas, &roster->scroll, i);
		pen_percent(&pen, line->own.weight, roster->total.weight);
		pen_percent(&pen, line->inclusive.weight, roster->total.weight);
		pen_samples(&pen, browser, &line->own);
		output_repeat(&text, ' ', 1 + 2 * (size_t)MIN(line->depth, DEEPEST_INDENT));
		write_task(browser, i, &text);
		pen_output(&pen, &text, browser->shift);
	}
	pen_text(status, "A process's total includes the processes that it started.");
	return NULL;
}

const struct screen tasks_screen = { "Enter only this  + with its children  Esc all  / search",
				     load, press, search, draw };
