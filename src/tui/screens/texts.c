/* The screens that are only read: the notes and the help. */
#include "tui/screens/screen.h"

static const char help[] =
	"Everywhere\n"
	"  1 2 3        functions, flame graph, tasks\n"
	"  arrows hjkl  move; also PgUp PgDn Home End, g G, Ctrl-F B D U\n"
	"  < >          scroll long names sideways\n"
	"  / n          search; next match\n"
	"  Tab          next event\n"
	"  w            wall, CPU or waiting time (of a recording with --off-cpu)\n"
	"  Esc          drop the search or a filter; go back\n"
	"  i            notes: what is in doubt, and what to do about it\n"
	"  q            go back, or quit; Q and Ctrl-C quit at once\n"
	"  p z          in top: pause (also f); forget the samples so far\n"
	"Functions\n"
	"  Enter a      annotate\n"
	"  + Space      unfold or fold the callers and callees; also Right and Left\n"
	"  e C          unfold the hottest path; fold everything\n"
	"  s o          order by self, total or name; group by other keys\n"
	"  t d K        show only this command, this object or the kernel\n"
	"Flame graph\n"
	"  + -          zoom in; zoom out\n"
	"  e Enter      follow the hottest path; annotate\n"
	"Tasks\n"
	"  Enter +      show only this task; this process and all that it started\n"
	"Annotation\n"
	"  Enter Esc    follow a call or a jump; come back\n"
	"  H Tab        the hottest instruction; the next hottest (Shift-Tab: back)\n"
	"  s b          show or hide the source; the instructions' bytes\n";

static struct error *handle_key(struct browser *browser, int key)
{
	struct scroll *scroll = &browser->text;
	size_t step = key == INPUT_UP || key == INPUT_DOWN ? 1 : browser->page;

	if (key == INPUT_DOWN || key == INPUT_PAGE_DOWN || key == ' ')
		scroll->top += step;
	else if (key == INPUT_UP || key == INPUT_PAGE_UP)
		scroll->top -= MIN(step, scroll->top);
	else if (key == INPUT_ESCAPE || key == INPUT_LEFT || key == INPUT_ENTER || key == 'q')
		browser->screen = browser->behind_text;
	return NULL;
}

/* The length of the next row: it ends with the line, or else with the last word that fits. */
static size_t row_length(const char *text, size_t width)
{
	size_t length = strcspn(text, "\n");

	if (length <= width)
		return length;
	for (length = width; length > width / 2; length--)
		if (text[length] == ' ')
			return length;
	for (length = width; length > 1 && (text[length] & 0xc0) == 0x80;)
		length--;
	return length;
}

static const char *after_row(const char *text, size_t width)
{
	text += row_length(text, width);
	return text + (*text == '\n' || *text == ' ');
}

static void draw_text(struct browser *browser, struct canvas *canvas, const char *text,
		      struct pen *status)
{
	size_t width = (size_t)MAX(canvas->width, 1), rows = browser->page + 1, count = 0;
	size_t *top = &browser->text.top;

	for (const char *at = text; *at; at = after_row(at, width))
		count++;
	*top = MIN(*top, count - MIN(count, rows));
	for (size_t i = 0; *text && i < *top + rows; i++, text = after_row(text, width)) {
		if (i < *top)
			continue;
		struct pen pen =
			canvas_row(canvas, BROWSER_TOP_ROWS + (int)(i - *top), STYLE_PLAIN);

		pen_printf(&pen, "%.*s", (int)row_length(text, width), text);
	}
	pen_text(status, *text ? "-- more --" : "");
}

static struct error *draw_help(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	draw_text(browser, canvas, help, status);
	return NULL;
}

static void write_notices(const struct notices *notices, struct output *text)
{
	vector_for_each(notice, &notices->list)
		output_printf(text, "%s\n  %s\n", notice->message, notice->remedy ?: "");
}

static struct error *draw_notes(struct browser *browser, struct canvas *canvas, struct pen *status)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	if (browser->pages.count)
		write_notices(&vector_last(&browser->pages)->annotation.notices, &text);
	if (browser->subject.notices)
		write_notices(browser->subject.notices, &text);
	write_notices(&browser->subject.profile->notices, &text);
	doubts_print(&browser->doubts, "", &text);
	TRY_ALLOC(output_text(&text));
	draw_text(browser, canvas, text.size ? text.bytes : "Nothing is in doubt.", status);
	return NULL;
}

const struct screen notes_screen = { "Esc back", .handle_key = handle_key, .draw = draw_notes };
const struct screen help_screen = { "Esc back", .handle_key = handle_key, .draw = draw_help };
