#include "tui/model/scroll.h"

bool scroll_handle_key(struct scroll *scroll, int key, size_t count, size_t page)
{
	size_t step = key == CONTROL('d') || key == CONTROL('u') ? page / 2 + 1 : page;

	switch (key) {
	case INPUT_UP:
		scroll->cursor -= scroll->cursor > 0;
		break;
	case INPUT_DOWN:
		scroll->cursor++;
		break;
	case INPUT_PAGE_UP:
	case CONTROL('u'):
		scroll->cursor -= MIN(step, scroll->cursor);
		scroll->top -= MIN(step, scroll->top);
		break;
	case INPUT_PAGE_DOWN:
	case CONTROL('d'):
		scroll->cursor += step;
		scroll->top += step;
		break;
	case INPUT_HOME:
		scroll->cursor = 0;
		break;
	case INPUT_END:
		scroll->cursor = count;
		break;
	default:
		return false;
	}
	scroll_fit(scroll, count, page);
	return true;
}

void scroll_fit(struct scroll *scroll, size_t count, size_t page)
{
	page = MAX(page, 1);
	scroll->cursor = count ? MIN(scroll->cursor, count - 1) : 0;
	scroll->top = MIN(scroll->top, count - MIN(count, page));
	/* After a leap, it shows what is around the cursor. */
	if (scroll->cursor + 1 < scroll->top || scroll->cursor > scroll->top + page)
		scroll->top = MIN(scroll->cursor - MIN(scroll->cursor, page / 2),
				  count - MIN(count, page));
	scroll->top = MIN(scroll->top, scroll->cursor);
	if (scroll->cursor >= scroll->top + page)
		scroll->top = scroll->cursor - page + 1;
}
