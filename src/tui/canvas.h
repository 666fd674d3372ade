/* A screen's worth of cells. No text can put a control character into one. */
#pragma once

#include <wchar.h>

#include "base/output.h"

enum style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_CURSOR,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_NOTE,
	STYLE_FLAME,
	STYLE_FLAME_OTHER,
	STYLE_FLAME_KERNEL,
	STYLE_FLAME_MATCH,
	STYLE_COUNT,
};

struct cell {
	/* A character and its accents, ended by 0. Empty in the right half of a wide one. */
	wchar_t text[4];
	enum style style;
};

/* All zeros is an empty canvas. */
struct canvas {
	int width;
	int height;
	struct cell *cells;
	bool failed; /* it ran short of memory */
};

/* A stretch of one row, which is written from left to right and cuts what does not fit. */
struct pen {
	struct canvas *canvas;
	int y;
	int x;
	int end;
	enum style style;
};

/* Blanks it at a new size. */
MUST_USE struct error *canvas_reset(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

/* A pen for a whole row, which it first fills with the style. */
struct pen canvas_row(struct canvas *canvas, int y, enum style style);
/* Takes the next `width` columns from `pen` for a pen of their own, and fills them likewise. */
struct pen pen_take(struct pen *pen, int width, enum style style);

/* Takes raw bytes. A text that is cut ends with ~. */
void pen_text(struct pen *pen, const char *text);
PRINTF(2, 3) void pen_printf(struct pen *pen, const char *format, ...);
/* Writes and empties an output to memory, less its first `skip` characters. */
void pen_output(struct pen *pen, struct output *text, size_t skip);
