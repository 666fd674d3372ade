/* The terminal, through ncurses. There is one, from terminal_open() to terminal_close(). A signal
 * that ends the program in between gives the terminal back first. */
#pragma once

#include "tui/canvas.h"
#include "tui/model/scroll.h"

enum {
	TERMINAL_RESIZED = -1,
	TERMINAL_GONE = -2, /* it hung up, or a signal asks the program to end */
};

bool terminal_is_usable(void);
MUST_USE struct error *terminal_open(void);
/* Hands a signal that asked for the end on to the handler that it had before. */
void terminal_close(void);

/* Blanks the canvas at the terminal's size. */
MUST_USE struct error *terminal_blank(struct canvas *canvas);
void terminal_show(const struct canvas *canvas);
/* A key, one of the above, or INPUT_NONE after that many milliseconds. */
int terminal_read(int timeout);
