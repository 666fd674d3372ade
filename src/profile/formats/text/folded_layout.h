/* Where the stack and the count stand on the lines of a folded file. Its first lines say that for
 * all, so that a damaged line is an error and is not read in another way. */
#pragma once

#include "profile/formats/text/lines.h"

enum count_place {
	COUNT_LAST_WORD, /* a;b 12 */
	COUNT_LAST_CELL, /* a;b,12 or "a;b";12 */
	COUNT_FIRST_CELL,
	COUNT_FIRST_WORD, /* as from uniq -c */
	COUNT_PLACES,
};

struct folded_layout {
	enum count_place place;
	uint64_t first_line; /* if a title or the header of a table stands before it; else 0 */
	bool has_two_counts;
	bool has_doubtful_title; /* the first line ends in a number, and is unlike the others */
};

struct folded_line {
	struct text_span stack;
	struct text_span count;
	struct text_span count_before; /* if there are two */
};

struct folded_layout folded_layout_of(const struct import_source *source);
/* Whether it is neither a comment nor an empty line or row. */
bool folded_is_content(struct text_span line);
/* Gives what is wrong with the line, or NULL. */
MUST_USE const char *folded_split(const struct folded_layout *layout, struct text_span line,
				  struct folded_line *parts);
