/* Keys, and a cursor in a list that is longer than the screen. */
#pragma once

#include "base/compiler.h"

#define CONTROL(letter) ((letter)&0x1f)

/* A key is a character of Unicode or one of these. */
enum input_key {
	INPUT_NONE = 0,
	INPUT_TAB = '\t',
	INPUT_ENTER = '\n',
	INPUT_ESCAPE = 0x1b,
	INPUT_UP = 0x110000,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_BACKSPACE,
	INPUT_HELP,
};

struct scroll {
	size_t cursor;
	size_t top;
};

/* False if the key is none that moves. */
bool scroll_handle_key(struct scroll *scroll, int key, size_t count, size_t page);
/* Brings the cursor into the list, and onto the page. */
void scroll_fit(struct scroll *scroll, size_t count, size_t page);
