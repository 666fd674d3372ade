/* Keys, and a cursor in a list that is longer than the screen. */
#pragma once

#include "base/compiler.h"

#define CONTROL(letter) ((letter)&0x1f)

/* A key is a character of Unicode or one of these. */
enum press {
	PRESS_NONE = 0,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_BACKSPACE,
	PRESS_HELP,
};

struct scroll {
	size_t cursor;
	size_t top;
};

/* False if the key is none that moves. */
bool scroll_press(struct scroll *scroll, int key, size_t count, size_t page);
/* Brings the cursor into the list, and onto the page. */
void scroll_fit(struct scroll *scroll, size_t count, size_t page);
