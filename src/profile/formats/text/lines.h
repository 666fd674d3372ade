/* The lines of a text, as editors, shells and bug trackers leave it: with any line ends, byte order
 * marks and Markdown's fences. No reader sees those, nor the blanks at the end of a line. */
#pragma once

#include "profile/formats/source.h"

struct text_span {
	const char *start;
	const char *end;
};

struct line_walk {
	struct text_span rest;
	bool is_whole; /* else more follows `rest`, and a line without an end waits for it */
	uint64_t number; /* of the last line that was given */
};

/* Turns the rest of a source into UTF-8, if it starts with the mark of UTF-16 or UTF-32. */
MUST_USE struct error *lines_decode(struct import_source *source);

/* Over what has been read of a source, for a look at its first lines. */
struct line_walk lines_at_hand(const struct import_source *source);
MUST_USE bool lines_next(struct line_walk *walk, struct text_span *line);

typedef struct error *line_reader(void *context, struct text_span line, uint64_t number);

/* Consumes the source. An error gets the number of its line. */
MUST_USE struct error *lines_for_each(struct import_source *source, line_reader *read,
				      void *context);

static inline size_t span_size(struct text_span span)
{
	return (size_t)(span.end - span.start);
}

static inline bool span_starts_with(struct text_span span, const char *prefix)
{
	return span_size(span) >= strlen(prefix) && !memcmp(span.start, prefix, strlen(prefix));
}

static inline bool span_ends_with(struct text_span span, const char *suffix)
{
	return span_size(span) >= strlen(suffix) &&
	       !memcmp(span.end - strlen(suffix), suffix, strlen(suffix));
}

static inline bool span_holds(struct text_span span, char character)
{
	return memchr(span.start, character, span_size(span));
}

/* Without the blanks at both ends. */
struct text_span span_trimmed(struct text_span span);
/* Take a word off one end of `rest`. It is empty if there is none. */
struct text_span span_take_first(struct text_span *rest);
struct text_span span_take_last(struct text_span *rest);
/* Whether it is not empty, and has only those characters. */
bool span_is_of(struct text_span span, const char *characters);
/* Digits alone, in base 10 or 16. False on overflow. */
MUST_USE bool span_to_number(struct text_span span, unsigned base, uint64_t *number);
