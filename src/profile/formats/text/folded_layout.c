#include "profile/formats/text/folded_layout.h"

#include "profile/formats/text/counts.h"

enum {
	TITLE_LINES_MAX = 5
};

bool folded_is_content(struct text_span line)
{
	return span_size(line) && *line.start != '#' && !span_is_of(line, ",;\" \t");
}

static bool split_last_word(struct text_span line, struct folded_line *parts)
{
	parts->count = span_take_last(&line);
	parts->stack = span_trimmed(line);
	return span_size(line) && count_is_meant(parts->count);
}

static bool split_first_word(struct text_span line, struct folded_line *parts)
{
	parts->count = span_take_first(&line);
	parts->stack = span_trimmed(line);
	return span_size(line) && count_is_meant(parts->count);
}

/* Takes a cell of CSV, and the separator after it. A semicolon is one only beside a quote. */
static struct text_span take_cell(struct text_span *rest)
{
	struct text_span cell = span_trimmed(*rest);
	bool is_quoted = span_starts_with(cell, "\"");
	const char *end = cell.start += is_quoted;

	while (end < cell.end && (is_quoted ? *end != '"' : *end != ',') &&
	       (is_quoted || !span_starts_with((struct text_span){ end, cell.end }, ";\"")))
		end++;
	*rest = span_trimmed((struct text_span){ end + (is_quoted && end < cell.end), cell.end });
	rest->start += span_starts_with(*rest, ",") || span_starts_with(*rest, ";");
	return span_trimmed((struct text_span){ cell.start, end });
}

/* Empty cells may stand on both sides. */
static bool split_cells(struct text_span line, struct text_span *first, struct text_span *second)
{
	while (span_starts_with(line, ","))
		line.start++;
	while (span_ends_with(line, ",") || span_ends_with(line, ";"))
		line.end--;
	*first = take_cell(&line);
	*second = take_cell(&line);
	return !span_size(line) && span_size(*first) && span_size(*second);
}

static bool split_last_cell(struct text_span line, struct folded_line *parts)
{
	return split_cells(line, &parts->stack, &parts->count) && count_is_meant(parts->count);
}

static bool split_first_cell(struct text_span line, struct folded_line *parts)
{
	return split_cells(line, &parts->count, &parts->stack) && count_is_meant(parts->count);
}

static const struct {
	bool (*split)(struct text_span line, struct folded_line *parts);
	const char *fault;
} places[COUNT_PLACES] = {
	[COUNT_LAST_WORD] = { split_last_word, "it does not end in a space and a count" },
	[COUNT_LAST_CELL] = { split_last_cell, "it is not two columns, a stack and a count" },
	[COUNT_FIRST_CELL] = { split_first_cell, "it is not two columns, a count and a stack" },
	[COUNT_FIRST_WORD] = { split_first_word, "it does not start with a count and a space" },
};

static bool split_count_before(struct folded_line *parts)
{
	struct folded_line front;

	if (!split_last_word(parts->stack, &front) || !span_is_of(front.count, "0123456789."))
		return false;
	parts->stack = front.stack;
	parts->count_before = front.count;
	return true;
}

/* Where semicolons part the cells, a point is not for fractions. */
static bool may_group_thousands(struct text_span line, struct text_span count)
{
	return span_size(count) > 4 && count.end[-4] == '.' &&
	       memmem(line.start, span_size(line), "\";", 2);
}

const char *folded_split(const struct folded_layout *layout, struct text_span line,
			 struct folded_line *parts)
{
	if (!places[layout->place].split(line, parts)) {
		bool is_table = !layout->place && span_holds(line, ',') && !span_holds(line, ' ');

		return places[is_table ? COUNT_LAST_CELL : layout->place].fault;
	}
	if (layout->place == COUNT_LAST_CELL && may_group_thousands(line, parts->count))
		return "the point in its count may be a decimal one, or stand between thousands";
	if (layout->has_two_counts && !split_count_before(parts))
		return "it has one count, and the first lines have two";
	return NULL;
}

/* Only a stack of several frames shows that the text is no prose. */
static bool find_place(struct line_walk walk, enum count_place *place)
{
	struct folded_line parts;

	for (struct text_span line; lines_next(&walk, &line);) {
		for (*place = 0; folded_is_content(line) && *place < COUNT_PLACES; ++*place)
			if (places[*place].split(line, &parts) && span_holds(parts.stack, ';') &&
			    !span_ends_with(parts.stack, ","))
				return true;
	}
	*place = COUNT_LAST_WORD;
	return false;
}

/* In a table, a header of two words may have a semicolon between them. */
static bool holds_stack(struct text_span line, enum count_place place)
{
	if (place == COUNT_LAST_WORD || place == COUNT_FIRST_WORD || span_holds(line, ','))
		return span_holds(line, ';');
	while (span_size(line)) {
		bool is_quoted = span_starts_with(span_trimmed(line), "\"");

		if (span_holds(take_cell(&line), ';') && is_quoted)
			return true;
	}
	return false;
}

/* A stack without a good count is a fault, and no title. */
static uint64_t find_line_after_title(struct line_walk walk, enum count_place place)
{
	struct text_span line;
	struct folded_line parts;

	for (int skipped = 0; skipped <= TITLE_LINES_MAX && lines_next(&walk, &line);) {
		if (!folded_is_content(line))
			continue;
		if (places[place].split(line, &parts) || holds_stack(line, place))
			return skipped ? walk.number : 0;
		skipped++;
	}
	return 0;
}

/* A name may end in a number, so there are two counts only if every line has them. */
struct folded_layout folded_layout_of(const struct import_source *source)
{
	struct line_walk walk = lines_at_hand(source);
	struct folded_layout layout = { 0 };
	uint64_t lines = 0, with_two = 0, with_callers = 0;
	struct folded_line parts;

	if (find_place(walk, &layout.place))
		layout.first_line = find_line_after_title(walk, layout.place);
	for (struct text_span line; layout.place == COUNT_LAST_WORD && lines_next(&walk, &line);) {
		if (!folded_is_content(line) || !split_last_word(line, &parts))
			continue;
		with_callers += span_holds(parts.stack, ';');
		if (!lines++)
			layout.has_doubtful_title = !with_callers && span_holds(parts.stack, ' ');
		with_two += split_count_before(&parts);
	}
	layout.has_two_counts = lines && with_two == lines;
	layout.has_doubtful_title &=
		lines > 1 && with_callers == lines - 1 && !layout.has_two_counts;
	return layout;
}
