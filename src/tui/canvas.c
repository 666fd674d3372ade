#include "tui/canvas.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"

struct error *canvas_reset(struct canvas *canvas, int width, int height)
{
	size_t count = (size_t)MAX(width, 0) * (size_t)MAX(height, 0);

	canvas_deinit(canvas);
	TRY_ALLOC(canvas->cells = calloc(count + 1, sizeof(*canvas->cells)));
	canvas->width = MAX(width, 0);
	canvas->height = MAX(height, 0);
	for (size_t i = 0; i < count; i++)
		canvas->cells[i].text[0] = L' ';
	return NULL;
}

void canvas_deinit(struct canvas *canvas)
{
	free(canvas->cells);
	*canvas = (struct canvas){ 0 };
}

static struct cell *cell_at(const struct pen *pen, int x)
{
	return &pen->canvas->cells[(size_t)pen->y * (size_t)pen->canvas->width + (size_t)x];
}

struct pen pen_take(struct pen *pen, int width, enum style style)
{
	struct pen taken = { pen->canvas, pen->y, pen->x, MIN(pen->x + MAX(width, 0), pen->end),
			     style };

	for (; pen->x < taken.end; pen->x++)
		*cell_at(pen, pen->x) = (struct cell){ { L' ' }, style };
	return taken;
}

struct pen canvas_row(struct canvas *canvas, int y, enum style style)
{
	struct pen pen = { canvas, y, 0, y >= 0 && y < canvas->height ? canvas->width : 0 };

	return pen_take(&pen, canvas->width, style);
}

static void mark_cut(struct pen *pen, int start)
{
	if (pen->x == pen->end && pen->x > start)
		pen->x -= cell_at(pen, pen->x - 1)->text[0] ? 1 : 2;
	while (pen->x < pen->end)
		*cell_at(pen, pen->x++) = (struct cell){ { L'~' }, pen->style };
}

static void add_accent(const struct pen *pen, wchar_t accent)
{
	struct cell *cell = cell_at(pen, pen->x - 1);

	cell -= !cell->text[0];
	size_t length = wcslen(cell->text);

	if (length + 1 < ARRAY_SIZE(cell->text))
		cell->text[length] = accent;
}

static bool put(struct pen *pen, wchar_t character, int width)
{
	if (width > pen->end - pen->x)
		return false;
	*cell_at(pen, pen->x++) = (struct cell){ { character }, pen->style };
	if (width > 1)
		*cell_at(pen, pen->x++) = (struct cell){ .style = pen->style };
	return true;
}

/* For a character that the locale cannot show. */
static bool put_number(struct pen *pen, uint32_t code_point)
{
	char number[16];

	snprintf(number, sizeof(number), "\\u%04x", (unsigned)code_point);
	for (const char *at = number; *at; at++)
		if (!put(pen, (wchar_t)*at, 1))
			return false;
	return true;
}

void pen_text(struct pen *pen, const char *text)
{
	CLEANUP(output_deinit) struct output escaped = OUTPUT_TO_MEMORY;
	int start = pen->x;
	uint32_t code_point;
	size_t length;

	output_escaped(&escaped, text);
	text = output_text(&escaped);
	pen->canvas->failed |= !text;
	for (; text && *text && (length = text_decode(text, &code_point)); text += length) {
		int width = wcwidth((wchar_t)code_point);

		if (!width && pen->x > start) {
			add_accent(pen, (wchar_t)code_point);
		} else if (width > 0 ? !put(pen, (wchar_t)code_point, width)
				     : !put_number(pen, code_point)) {
			mark_cut(pen, start);
			return;
		}
	}
}

void pen_printf(struct pen *pen, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = text_format(format, arguments);

	va_end(arguments);
	pen->canvas->failed |= !text;
	if (text)
		pen_text(pen, text);
}

void pen_output(struct pen *pen, struct output *text, size_t skip)
{
	const char *at = output_text(text);
	uint32_t code_point;

	pen->canvas->failed |= !at;
	if (!at)
		return;
	for (; skip && *at; skip--)
		at += text_decode(at, &code_point) ?: 1;
	pen_text(pen, at);
	text->size = 0;
}
