/* Users' text is raw bytes. These make it safe to show, and read numbers from it. */
#pragma once

#include <stdarg.h>

#include "base/output.h"

/* The length of the valid UTF-8 character that starts `text`, or 0 if there is none. */
size_t text_decode(const char *text, uint32_t *code_point);

/* Writes `text` with each control character (C0, DEL, C1, bidirectional override) as \n, \t, \r or
 * \xNN, and each byte that is not UTF-8 as \xNN. A backslash stays as it is. */
void output_escaped(struct output *output, const char *text);
/* The same for at most `size` bytes, which end where a character does. */
void output_escaped_part(struct output *output, const char *text, size_t size);
/* Formats one line, and writes it escaped and with its end. */
PRINTF(2, 3) void output_line(struct output *output, const char *format, ...);
/* The bytes that output_escaped() writes for `text`. */
size_t text_escaped_length(const char *text);
/* output_escaped(), padded to `width` bytes as by printf's %*s. */
void output_escaped_padded(struct output *output, const char *text, int width);

/* How many bytes of `text`, once escaped, fit in `room` columns of a terminal, and how many columns
 * they take. It goes by C.UTF-8, whatever the caller's locale. */
size_t text_fit(const char *text, size_t room, size_t *columns);
/* The columns of all that output_escaped() writes for `text`. */
size_t text_escaped_columns(const char *text);

const char *text_base_name(const char *path);
/* Takes "." and "name/.." out of a path, in place, without asking the file system. */
char *text_tidy_path(char *path);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* For qsort(), over an array of strings. */
int text_compare_items(const void *a, const void *b);

/* The ending of a regular noun, of which there are `count`. */
static inline const char *text_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* As vsprintf(), to memory that the caller frees. NULL when short of it. */
MUST_USE PRINTF(1, 0) char *text_format(const char *format, va_list arguments);

/* A whole text as a number: decimal, or hexadecimal after 0x. No sign, spaces or overflow. */
MUST_USE bool text_to_number(const char *text, uint64_t *number);
/* The same, with an optional B, K, M or G after it. */
MUST_USE bool text_to_size(const char *text, uint64_t *bytes);
/* "1.5", "200ms", "3s", "2m", "1h", "10us", "5ns". A bare number counts `bare_unit` nanoseconds. */
MUST_USE bool text_to_duration(const char *text, uint64_t bare_unit, uint64_t *nanoseconds);

/* "812 ns", "1.25 ms", "3.40 s": three significant digits. */
struct duration_text {
	char text[24];
};
struct duration_text text_duration(uint64_t nanoseconds);
