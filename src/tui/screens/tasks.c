#include "tui/screens/screen.h"

enum {
	DEEPEST_INDENT = 16
};

static struct error *load(struct browser *browser)
{
	return task_list_load(&browser->task_list, browser->subject.profile,
			      browser->subject.family, &browser->scope);
}

static struct error *handle_key(struct browser *browser, int key)
{
	struct task_list *task_list = &browser->task_list;

	if (scroll_handle_key(&task_list->scroll, key, task_list->lines.count, browser->page))
		return NULL;
	if (key == INPUT_ESCAPE || key == INPUT_LEFT)
		return browser_widen(browser);
	if ((key != INPUT_ENTER && key != 't' && key != '+') ||
	    task_list->scroll.cursor >= task_list->lines.count)
		return NULL;
	const struct task_line *line = &task_list->lines.items[task_list->scroll.cursor];

	browser->scope.task = line->task;
	if (line->task.kind == SORT_PROCESS && (key == '+' || !line->own.weight))
		browser->scope.task.with_family = true;
	browser->screen = SCREEN_FUNCTIONS;
	browser->outline.scroll.cursor = 0;
	return browser_rescope(browser);
}

static void write_task(const struct browser *browser, size_t index, struct output *text)
{
	task_choice_write(&browser->task_list.lines.items[index].task, text);
}

static struct error *search(struct browser *browser, bool next)
{
	struct task_list *task_list = &browser->task_list;

	return next ? search_rows(browser, &task_list->scroll, task_list->lines.count, write_task)
		    : NULL;
}

static struct error *draw(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;
	struct task_list *task_list = &browser->task_list;
	size_t end = list_end(browser, &task_list->scroll, task_list->lines.count);
	struct pen pen = list_heading(browser, canvas, "   Self   Total ");

	pen_text(&pen, " Process");
	for (size_t i = task_list->scroll.top; i < end; i++) {
		const struct task_line *line = &task_list->lines.items[i];

		pen = list_row(canvas, &task_list->scroll, i);
		pen_percent(&pen, line->own.weight, task_list->total.weight);
		pen_percent(&pen, line->inclusive.weight, task_list->total.weight);
		pen_samples(&pen, browser, &line->own);
		output_repeat(&text, ' ', 1 + 2 * (size_t)MIN(line->depth, DEEPEST_INDENT));
		write_task(browser, i, &text);
		pen_output(&pen, &text, browser->shift);
	}
	pen_text(status, "A process's total includes the processes that it started.");
	return NULL;
}

const struct screen tasks_screen = { "Enter only this  + with its children  Esc all  / search",
				     load, handle_key, search, draw };
