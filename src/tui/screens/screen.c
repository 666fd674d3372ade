#include "tui/screens/screen.h"

#include <inttypes.h>

/* perf's thresholds for red and green. */
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

struct error *search_rows(struct browser *browser, struct scroll *scroll, size_t count,
			  row_writer *write)
{
	CLEANUP(output_deinit) struct output text = OUTPUT_TO_MEMORY;

	for (size_t step = 1; step <= count; step++) {
		size_t index = (scroll->cursor + step) % count;

		text.size = 0;
		write(browser, index, &text);
		TRY_ALLOC(output_text(&text));
		if (strcasestr(text.bytes, browser_search(browser))) {
			scroll->cursor = index;
			return NULL;
		}
	}
	browser_say(browser, "\"%s\" is not here", browser_search(browser));
	return NULL;
}

struct pen list_row(struct canvas *canvas, const struct scroll *scroll, size_t index)
{
	bool is_current = index == scroll->cursor;
	struct pen pen = canvas_row(canvas, BROWSER_TOP_ROWS + 1 + (int)(index - scroll->top),
				    is_current ? STYLE_CURSOR : STYLE_PLAIN);

	pen_text(&pen, is_current ? ">" : " ");
	return pen;
}

size_t list_end(const struct browser *browser, struct scroll *scroll, size_t count)
{
	scroll_fit(scroll, count, browser->page);
	return MIN(count, scroll->top + browser->page);
}

void pen_percent(struct pen *pen, uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, whole);
	enum style style = pen->style;

	if (style != STYLE_CURSOR && percent >= WARM_PERCENT)
		style = percent >= HOT_PERCENT ? STYLE_HOT : STYLE_WARM;
	struct pen cell = pen_take(pen, 8, style);

	pen_printf(&cell, "%6.2f%%", percent);
}

void pen_samples(struct pen *pen, const struct browser *browser, const struct amount *amount)
{
	if (browser->subject.is_live)
		return;
	if (amount)
		pen_printf(pen, "%8" PRIu64 " ", amount->samples);
	else
		pen_take(pen, 9, pen->style);
}

struct pen list_heading(const struct browser *browser, struct canvas *canvas, const char *shares)
{
	struct pen pen = canvas_row(canvas, BROWSER_TOP_ROWS, STYLE_HEADING);

	pen_printf(&pen, " %s%s", shares, browser->subject.is_live ? "" : " Samples ");
	return pen;
}
