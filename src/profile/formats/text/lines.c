#include "profile/formats/text/lines.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#define LINE_SIZE_MAX (16 * MIB)
#define DECODED_FILE_MAX (512 * MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *marked_encoding(const struct output *head)
{
	if (head->size >= 4 &&
	    (!memcmp(head->bytes, "\xff\xfe\0\0", 4) || !memcmp(head->bytes, "\0\0\xfe\xff", 4)))
		return *head->bytes ? "UTF-32LE" : "UTF-32BE";
	if (head->size >= 2 && !memcmp(head->bytes, "\xff\xfe", 2))
		return "UTF-16LE";
	return head->size >= 2 && !memcmp(head->bytes, "\xfe\xff", 2) ? "UTF-16BE" : NULL;
}

static struct error *convert(const char *encoding, struct output *text)
{
	CLEANUP(output_deinit) struct output decoded = OUTPUT_TO_MEMORY;
	size_t left = text->size, size = left + left / 2, room = size;
	char *from = text->bytes, *to = output_room(&decoded, size);

	TRY_ALLOC(to);
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return error_from_errno(errno, "cannot decode %s", encoding);
	bool is_whole = iconv(converter, &from, &left, &to, &room) != (size_t)-1;

	iconv_close(converter);
	if (!is_whole)
		return error_new(ERROR_FORMAT, "its %s is damaged at byte %zu", encoding,
				 text->size - left);
	struct output raw = *text;

	decoded.size = size - room;
	*text = decoded;
	decoded = raw;
	return NULL;
}

struct error *lines_decode(struct import_source *source)
{
	const char *encoding = marked_encoding(&source->window);

	if (!encoding)
		return NULL;
	TRY(import_source_fill(source, DECODED_FILE_MAX + 1));
	struct error *error =
		source->window.size > DECODED_FILE_MAX
			? error_new(ERROR_LIMIT, "as %s, it is larger than the limit of 512 MiB",
				    encoding)
			: convert(encoding, &source->window);

	return error ? error_with_remedy(error,
					 "Save it as UTF-8, or use `iconv -c -f %s -t UTF-8`.",
					 encoding)
		     : NULL;
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static struct text_span without_last_blanks(struct text_span span)
{
	while (span.end > span.start && is_blank(span.end[-1]))
		span.end--;
	return span;
}

struct text_span span_trimmed(struct text_span span)
{
	while (span.start < span.end && is_blank(*span.start))
		span.start++;
	return without_last_blanks(span);
}

struct text_span span_take_first(struct text_span *rest)
{
	const char *start = rest->start;

	while (start < rest->end && is_blank(*start))
		start++;
	for (rest->start = start; rest->start < rest->end && !is_blank(*rest->start);)
		rest->start++;
	return (struct text_span){ start, rest->start };
}

struct text_span span_take_last(struct text_span *rest)
{
	const char *end = without_last_blanks(*rest).end;

	for (rest->end = end; rest->end > rest->start && !is_blank(rest->end[-1]);)
		rest->end--;
	return (struct text_span){ rest->end, end };
}

bool span_is_of(struct text_span span, const char *characters)
{
	for (const char *at = span.start; at < span.end; at++)
		if (!*at || !strchr(characters, *at))
			return false;
	return span.start < span.end;
}

bool span_to_number(struct text_span span, unsigned base, uint64_t *number)
{
	*number = 0;
	for (const char *at = span.start; at < span.end; at++) {
		int character = (unsigned char)*at;
		unsigned digit = isdigit(character)    ? (unsigned)(character - '0')
				 : isxdigit(character) ? (unsigned)(tolower(character) - 'a' + 10)
						       : base;

		if (digit >= base || __builtin_mul_overflow(*number, base, number) ||
		    __builtin_add_overflow(*number, digit, number))
			return false;
	}
	return span.start < span.end;
}

struct line_walk lines_at_hand(const struct import_source *source)
{
	const char *start = source->window.bytes;

	return (struct line_walk){ { start, start + source->window.size }, source->ended };
}

/* In blocks, so that a file with only one kind of line end is not searched for the other anew. */
static const char *find_line_end(struct text_span text)
{
	for (size_t size; (size = MIN(span_size(text), 512)); text.start += size) {
		const char *feed = memchr(text.start, '\n', size);
		const char *end =
			memchr(text.start, '\r', feed ? (size_t)(feed - text.start) : size);

		if (end || feed)
			return end ?: feed;
	}
	return text.end;
}

bool lines_next(struct line_walk *walk, struct text_span *line)
{
	struct text_span *rest = &walk->rest;
	const char *end = find_line_end(*rest);

	/* The second half of a CRLF may be yet to come. */
	if (!span_size(*rest) || (!walk->is_whole && rest->end - end < 2))
		return false;
	*line = (struct text_span){ rest->start, end };
	rest->start = end;
	rest->start += span_starts_with(*rest, "\r\n") ? 2 : end < rest->end;
	walk->number++;
	/* Not only on the first line: files are often joined with cat. */
	if (span_starts_with(*line, BYTE_ORDER_MARK))
		line->start += strlen(BYTE_ORDER_MARK);
	*line = without_last_blanks(*line);
	if (span_starts_with(*line, "```") && !span_holds(*line, ' '))
		line->end = line->start;
	return true;
}

static struct error *too_long(uint64_t number)
{
	return error_new(ERROR_LIMIT, "line %" PRIu64 ": it is longer than the limit of 16 MiB",
			 number);
}

struct error *lines_for_each(struct import_source *source, line_reader *read, void *context)
{
	for (uint64_t number = 0;;) {
		struct line_walk walk = lines_at_hand(source);
		struct text_span line;

		for (walk.number = number; lines_next(&walk, &line);) {
			if (span_size(line) > LINE_SIZE_MAX)
				return too_long(walk.number);
			struct error *error = span_holds(line, '\0')
						      ? error_new(ERROR_FORMAT, "it holds a NUL")
						      : read(context, line, walk.number);

			if (error)
				return error_with_context(error, "line %" PRIu64, walk.number);
		}
		number = walk.number;
		if (source->ended)
			return NULL;
		if (span_size(walk.rest) > LINE_SIZE_MAX + strlen("\r\n"))
			return too_long(number + 1);
		import_source_consume(source, (size_t)(walk.rest.start - source->window.bytes));
		TRY(import_source_fill(source, 2 * source->window.size + 1));
	}
}
